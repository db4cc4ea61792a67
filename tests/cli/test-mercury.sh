#!/bin/bash
# Mercury's files, and mprofc mprof. data/mercury/calc is written so that its figures are plain
# arithmetic, in samples of 10 ms: main 1, parse 10, eval 20, apply 25, map 40, write 4. map is
# called 10 times by parse and 30 by apply, and eval and apply call each other.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALC=$DATA/mercury/calc

copy_run() {
    mkdir -p "${1:-.}"
    cp "$CALC"/* "${1:-.}"
    chmod u+w "${1:-.}"/*
}

same_as_clean() {
    same "$(query . "$@")" "$(query . "$CALC")"
}

test_costs_are_shared_by_calls() {
    same "$(query '[.total, .samples, .evidence, .metric.unit]' "$CALC")" '[1000000000,100,"estimated","nanoseconds"]'
    same "$(query '[fn("main/2", "calc.parse/3", "calc.eval/2", "calc.apply/3") | .inclusive / 1e7]' "$CALC")" '[100,20,20,55]'
    same "$(query 'fn("calc.parse/3") | [.calls, .self_calls, .category]' "$CALC")" '[1,50,"calc"]'
    same "$(query '.cycles[] | [.self / 1e7, .inclusive / 1e7, .calls, .internal_calls]' "$CALC")" '[45,75,4,36]'
    same "$(query 'fn("io.write/3").aliases' "$CALC")" '["mercury__io__print_3_p_0"]'
    same "$(query '[fn("calc.unused/1")]' "$CALC")" '[]'
}

test_static_arcs_close_cycles_and_carry_nothing() {
    same "$(query '[.cycles[].members | length]' "$CALC/calc.prof")" '[2,2]'
    same "$(query '[.arcs[] | select(.calls == 0) | .cost]' "$CALC/calc.prof")" '[0]'
    same "$(query 'fn("main/2").inclusive' "$CALC/calc.prof")" 1000000000
    cd "$CALC"
    same "$(mprofc mprof -c calc.prof | grep -o 'cycle [0-9]' | sort -u | wc -l)" 2
    same "$(mprofc mprof -c -L calc.prof | grep -o 'cycle [0-9]' | sort -u | wc -l)" 2
    same "$(mprofc mprof -c -d calc.prof | grep -o 'cycle [0-9]' | sort -u | wc -l)" 1
}

test_a_run_can_be_named_in_many_ways() {
    copy_run
    same_as_clean
    same_as_clean Prof.*
    same_as_clean Prof.Counts
    mkdir profs
    mv calc.prof profs
    : >profs/empty.prof
    same "$(query '[.runs, (.cycles | length), .warnings[0].code]' profs/*.prof)" '[1,2,"file-skipped"]'
}

test_runs_are_summed_by_label() {
    copy_run moved
    sed -i -E 's/\b(4[0-9]{3})\b/77\1/g' moved/Prof.{Decl,CallPair,Counts}
    same "$(query '[.runs, .samples, (.functions | length), fn("calc.apply/3").calls]' "$CALC" moved)" '[2,200,6,40]'
}

test_runs_at_different_rates_keep_their_samples() {
    copy_run
    sed -i s/0.010000/0.050000/ Prof.Counts
    mprofc . "$CALC" -o sum.prof
    same "$(query '[.total, .samples]' sum.prof)" '[6000000000,200]'
}

test_times_by_unlike_clocks_are_warned_of() {
    cp -r "$DATA/mercury/calc" cpu
    cp -r cpu real
    chmod -R u+w real
    sed -i '1s/^[a-z-]*/real-time/' real/Prof.Counts
    same "$(query '[.warnings[].code]' cpu real)" '["metrics-differ"]'
    same "$(query '[.warnings[].code]' real real)" '[]'
}

test_every_count_file_is_a_metric() {
    copy_run
    rm Prof.Counts
    printf 'memory-words 0.001000 kilowords\n4352 600\n4352 200\n' >Prof.MemoryWords
    printf 'memory-cells 0.001000 kilocells\n4352 400\n' >Prof.MemoryCells
    same "$(query '[.metrics[].name, .total, .metric.kind]')" '["memory-words","memory-cells",800,"exact"]'
    same "$(query 'fn("calc.parse/3").inclusive' -m memory-cells)" 100
    same "$(query .metric.name Prof.MemoryCells)" memory-cells
    refuses 'the profile has: memory-words, memory-cells' mprofc -m time
    refuses 'shares no metric' mprofc . "$CALC"
    mprofc mprof -m -M >out
    has out '*** profiling memory-cells ***'
    has out '100.0       0.40     0.40       40    10.00    10.00'
    mprofc mprof -M -C Prof.MemoryWords >out
    has out k-words
}

test_a_count_file_of_another_build_is_skipped_or_refused() {
    copy_run
    printf 'memory-words 0.001000 kilowords\n9000 5\n9008 5\n4096 1\n' >Prof.MemoryWords
    same "$(query '[.metrics[].name, .warnings[].code]')" '["time","file-skipped"]'
    refuses 'Prof.MemoryWords:2: expected declared addresses' mprofc -m memory-words
    refuses 'left over from another build' mprofc mprof -m
}

test_without_counts_calls_are_listed() {
    copy_run
    rm Prof.Counts
    same "$(query '[.total, fn("list.map/3").calls, .warnings[].code]')" '[0,40,"no-cost"]'
    exits 0 mprofc mprof
    has err 'no Prof.Counts'
    refuses 'missing: cannot open' mprofc mprof -C missing
}

test_undeclared_addresses_keep_their_cost() {
    copy_run
    echo '4096 7777 3' >>Prof.CallPair
    printf '7777 5\n8888 2\n' >>Prof.Counts
    same "$(query '[.samples, fn("unknown__7777", "unknown__8888").self / 1e7, fn("main/2").inclusive / 1e7]')" '[107,5,2,105]'
}

test_addresses_in_any_notation() {
    local format file
    # In bare hexadecimal 4096 is 1000, all digits, and 4160 is 1040.
    for format in %x 0x%X -%d; do
        copy_run
        awk -v f="$format" '{ printf f "\t%s\n", $1, $2 }' "$CALC/Prof.Decl" >Prof.Decl
        awk -v f="$format" '{ printf f " " f " %d\n", $1, $2, $3 }' "$CALC/Prof.CallPair" >Prof.CallPair
        awk -v f="$format" 'NR == 1 { print; next } { printf f " %d\n", $1, $2 }' "$CALC/Prof.Counts" >Prof.Counts
        same_as_clean
    done
    for file in Prof.Decl Prof.CallPair Prof.Counts; do
        tr ' \t' '\n' <"$CALC/$file" >"$file"
    done
    same_as_clean
}

test_files_as_people_save_them() {
    local file filter
    for filter in 'sed s/$/\r/' 'sed 1s/^/\xef\xbb\xbf/' 'iconv -t UTF-16' gzip 'sed G' \
        'sed s/^/2026-01-31T12:00:00.1234567Z\x20/'; do
        for file in Prof.Decl Prof.CallPair Prof.Counts; do
            $filter <"$CALC/$file" >"$file"
        done
        same_as_clean
    done
    gzip Prof.*
    same_as_clean
}

# damaged FILE SED-SCRIPT MESSAGE
damaged() {
    copy_run
    sed -i "$2" "$1"
    refuses "$3" mprofc -o report.json
    [[ ! -e report.json ]] || fail 'a report was written'
}

test_damage_is_named() {
    damaged Prof.Counts '3s/10$/ten/' 'Prof.Counts:3: expected a count from 0 to 2^63-1, found "ten"'
    damaged Prof.Counts '3s/10$/-10/' 'Prof.Counts:3: expected a count from 0 to 2^63-1, found "-10"'
    damaged Prof.Counts '3s/10$/9223372036854775808/' 'Prof.Counts:3: expected a count'
    damaged Prof.Counts '3s/10$/9223372036854775807/' 'Prof.Counts:3: expected figures that add up'
    damaged Prof.Counts '1s/0.010000/fast/' 'Prof.Counts:1: expected the size of one count, found "fast"'
    damaged Prof.Counts 1d 'Prof.Counts:1: expected'
    damaged Prof.Counts d 'Prof.Counts:1: expected a header and counts, found an empty file'
    damaged Prof.CallPair '2s/ 4$//' 'Prof.CallPair:2: expected a count from 0 to 2^63-1, found nothing'
    damaged Prof.CallPair '8s/ 30$//' 'Prof.CallPair:8: expected a count from 0 to 2^63-1, found nothing'
    damaged Prof.CallPair '1,2s/[14]$/9223372036854775807/' 'Prof.CallPair:2: expected figures that add up'
    damaged Prof.CallPair '4s/^4160/parse/' 'Prof.CallPair:4: expected an address, found "parse"'
    damaged Prof.Decl '2s/^4160/here/' 'Prof.Decl:2: expected an address, found "here"'
    damaged Prof.Decl d 'Prof.Decl:1: expected an address and a label, found an empty file'
    rm Prof.Decl
    refuses 'Prof.Decl: cannot open: No such file' mprofc
}

test_a_cut_file_is_not_believed() {
    copy_run
    head -c -2 "$CALC/Prof.CallPair" >Prof.CallPair
    same "$(query '.warnings[].code')" cut-short
    gzip <"$CALC/Prof.CallPair" | head -c -12 >Prof.CallPair
    refuses 'expected more gzip data, found the end of the file' mprofc
}

test_keep_going_uses_what_is_intact() {
    copy_run
    sed -i '3s/10$/ten/' Prof.Counts
    sed -i '2s/ 4$//' Prof.CallPair
    same "$(query '[.samples, (.arcs | length), .warnings[].code]' --keep-going)" '[90,7,"damaged","damaged"]'
}

# million LAST-CALLEE: procedure i calls i + 1, and each allocates one word.
million() {
    seq 1000000 | awk '{ print $1 "\tp" $1 "_0_p_0" }' >Prof.Decl
    seq 999999 | awk '{ print $1, $1 + 1, 1 }' >Prof.CallPair
    echo "1000000 $1 1" >>Prof.CallPair
    { echo 'memory-words 0.001000 kilowords' && seq 1000000 | sed 's/$/ 1/'; } >Prof.MemoryWords
}

test_a_chain_of_a_million_calls() {
    million 1000000
    same "$(query '.functions[0] | [.name, .inclusive, .inclusive_min]' --top 1 --sort inclusive --bounds)" '["p1/0",1000000,1000000]'
}

test_a_cycle_of_a_million_members() {
    million 1
    same "$(query '.cycles[] | [.self, .internal_calls]' --top 1)" '[1000000,1000000]'
}

test_mprof_layout() {
    (cd "$CALC" && mprofc mprof -c) >graph
    golden mercury/mprof-c.txt graph
    mprofc --format mprof "$CALC" | cmp - graph
    ln -s "$BUILD_DIR/mprofc" mprof
    copy_run
    ./mprof --no-demangle -v >flat 2>err
    golden mercury/mprof.txt flat
    has err 'analysing 7 procedures and 8 arcs'
    mv Prof.Decl d
    mv Prof.CallPair p
    same "$(query .samples mprof -D d -P p)" 100
}

# Of leaf's 4,000, a has a quarter. A quarter of leaf's cost is its own.
test_mprof_layout_has_measured_arcs_where_no_calls_were_counted() {
    printf '%s\n' 'a;leaf 400' 'a;leaf;x 600' 'b;leaf 600' 'b;leaf;x 2400' >run.folded
    mprofc --format mprof run.folded | awk '$3 == "0/0" { print $1, $2, $4 }' >rows
    has rows '0.25 1.00 a'
    has rows '0.75 3.00 b'
    has rows '0.25 1.00 leaf'
}

test_heap_snapshots() {
    local flags
    copy_run
    for flags in '' -T '-b -r' '--no-snapshots-recalc-size --no-demangle'; do
        echo "mprof -s $flags"
        # shellcheck disable=SC2086 # the flags are meant to be split
        mprofc mprof -s $flags
    done >listings
    golden mercury/snapshots.txt listings
    head -n 4 Prof.Snapshots >short
    refuses 'short:4: expected "end", found nothing' mprofc mprof -s --snapshots-file short
}

run_tests "$@"
