#!/bin/bash
# The checks of lib.sh can fail, also where bash drops a status.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

test_a_result_is_what_the_commands_did() {
    local want commands
    while IFS=: read -r want commands; do
        printf '. %q\ntest_it() { %s; }\nrun_tests\n' "$SOURCE_DIR/tests/cli/lib.sh" "$commands" >inner
        REQUIRE_PEERS='' bash inner >result || true
        same "$commands: $(sed -n '2 { s/.*SKIP.*/skipped/; s/ 1 - .*//; p }' result)" "$commands: $want"
    done <<'END'
ok:same "$(echo 'a;b 3' | query .total -)" 3
not ok:false; true
not ok:same "$(query .total missing)" "$(query .total missing)"
not ok:echo 'a;b 3' | query 'fn("c").self' -
not ok:same "$(ls missing)" ''
not ok:local text=$(cat missing)
not ok:diff <(mprofc missing) <(mprofc missing)
not ok:lacks missing text
not ok:true "$(false)"; skip later
skipped:same "$(need no-such-program)" text
END
}

run_tests "$@"
