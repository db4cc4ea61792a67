#!/bin/bash
# Decompressing and decoding files, and reading them side by side.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

test_gzip_members_are_joined_and_padding_is_ignored() {
    { printf 'a;b 1\na;' | gzip && gzip </dev/null && echo 'c 20' | gzip && head -c 512 /dev/zero; } >run.gz
    same "$(query '[.total, fn("c").self]' run.gz)" '[21,20]'
}

test_bytes_after_gzip_data_are_damage() {
    local tail
    echo 'a;b 7' | gzip >whole.gz
    for tail in '' 'a;c 1'; do
        { cat whole.gz && echo "$tail"; } >run.gz
        refuses "run.gz: byte $(wc -c <whole.gz): expected more gzip data, found other bytes" mprofc run.gz
        same "$(query '[.total, .warnings[].code]' run.gz --keep-going)" '[7,"damaged"]'
    done
}

test_a_wrong_gzip_checksum_is_damage() {
    { echo 'a;b 7' | gzip | head -c -8 && echo 'a;b 8' | gzip | tail -c 8; } >run.gz
    refuses 'found incorrect data check' mprofc run.gz
}

test_a_line_that_gitlab_broke_is_joined() {
    printf '2026-01-31T12:00:00.123456Z %s\n' '01O main;a 100' '01O main;b 3' '01O+00' '00O+main;c 5' >log
    same "$(query '[fn("a", "b", "c").self], .warnings' log)" $'[100,300,5]\n[]'
}

test_lines_may_end_in_cr_alone() {
    local file
    printf 'w 1 1.5: 2 e:\n\t1 f (/w)\n\t2 main (/w)\n\nw 1 2.5: 3 e:\n\t2 main (/w)\n\n' >perf.txt
    printf 'events: Ir\nfn=main\n1 5\ncfn=f\ncalls=1 2\n1 7\nfn=f\n2 7\ntotals: 12\n' >callgrind.out
    printf 'Loading\n         2 f(1)\n         3 g(1)\nTotal 5\n' >poly.log
    seq 100000 | awk '{ print "main;f" $1 % 100, $1 }' >long.folded
    for file in perf.txt callgrind.out poly.log long.folded "$SOURCE_DIR/tests/frozen/profile-v1.prof"; do
        mprofc - -f prof <"$file" >want
        tr '\n' '\r' <"$file" | mprofc - -f prof | cmp - want
        sed 's/^/2026-01-31T12:00:00Z /' "$file" | tr '\n' '\r' | iconv -f UTF-8 -t UTF-16 | gzip >saved
        mprofc - -f prof <saved | cmp - want
    done
}

test_lines_are_counted_past_a_long_run_of_bare_crs() {
    { seq 20000 | sed 's/^/a;b /' | tr '\n' '\r' && seq 200000 | sed 's/^/a;b /; s/$/\r/' && echo 'a;b x'; } >run
    refuses 'run:220001: expected' mprofc run
}

# A pprof file with no LF in it, whose one sample has the value 13, a CR.
test_a_cr_in_a_binary_format_is_data() {
    printf '\x12\x02\x10\x0d\x32\x00\x32\x01n\x8a\x00\x04\x08\x01\x10\x01' >run.pb
    same "$(query .total run.pb --input-format pprof)" 13
}

# A thread's stack is as large as the limit on stacks, so here none fits in the address space.
test_files_are_read_where_no_thread_can_start() {
    seq 300000 | sed 's/.*/a;b 1/' | gzip >run.gz
    { ulimit -s 3000000 && ulimit -v 2000000 && mprofc --version; } >out 2>&1 ||
        skip 'mprofc cannot run under those limits'
    timeout 60 mprofc -j2 run.gz run.gz -f json >report.json
    same "$(jq .total report.json)" 600000
}

test_json_that_does_not_fit_in_memory_is_not_called_damaged() {
    { printf '{"threads":[{"stringArray":[' && seq 5000000 | sed 's/.*/[],/' && echo '[]]}]}'; } >big.json
    { ulimit -v 300000 && mprofc --version; } >out 2>&1 || skip 'mprofc cannot run under that limit'
    refuses 'big.json: cannot hold its JSON: Cannot allocate memory' mprofc big.json
}

run_tests "$@"
