#!/bin/bash
# What a report shows when no listing is named, and how it shows names.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# sample THREAD COUNT FUNCTION:OBJECT...: perf's text, innermost frame first.
sample() {
    local thread=$1 count=$2 frame
    shift 2
    printf 'app 1/%d 1.0: %d cycles:\n' "$thread" "$count"
    for frame in "$@"; do printf '\t1 %s (%s)\n' "${frame%:*}" "${frame##*:}"; done
    echo
}

# 200 cold functions, in folded stacks.
cold() {
    seq 200 | sed 's/.*/main;cold& 1/'
}

# section TITLE FILE: the rows of a table.
section() {
    sed -n "/^$1/,/^\$/p" "$2" | sed '1,2d; /^$/d; s/  */ /g; s/^ //'
}

test_a_large_profile_gets_an_overview() {
    local i
    for ((i = 1; i <= 60; i++)); do
        sample $((i % 7)) $((i * 100)) "f$i:/lib/lib$((i % 9)).so" "g$((i % 5)):/app" main:/app
    done >app.perf
    sample 1 90000 'copy:[kernel.kallsyms]' 'read:[ext4]' 'time:[vdso]' main:/app >>app.perf
    mprofc app.perf >out
    golden report/overview.text out
    grep -E ' \[kernel\] +copy$' out
    for i in text markdown; do
        (($(mprofc app.perf -f $i | wc -l) <= 105)) || fail "the overview in $i is too long"
    done
    mprofc app.perf --flat >out
    grep -E ' \[ext4\] \[kernel\] +read$' out
    grep -E ' \[vdso\] +time$' out
}

test_all_and_named_listings_are_whole() {
    cold >run.folded
    same "$(mprofc run.folded --flat | grep -c cold)" 200
    same "$(mprofc run.folded --all | grep -c cold)" 600
    same "$(mprofc run.folded -f csv | grep -c cold)" 200
    mprofc run.folded --top 30 >out
    same "$(section 'Hottest functions' out | grep -c cold)" 30
    has out 'leaves out 171 functions with 85.0% of the cost'
}

test_a_small_profile_is_shown_whole() {
    cold | head -n 5 >run.folded
    diff <(mprofc run.folded) <(mprofc run.folded --all)
}

test_the_hottest_path_goes_through_recursion() {
    {
        cold
        printf 'main;eval;%shot 100\n' '' 'eval;' 'apply;eval;' 'map;apply;eval;' 'eval;eval;'
        echo 'main;eval;warm 300'
    } >run.folded
    mprofc run.folded >out
    same "$(section 'Hottest call path' out)" $'100.0 1,000 0 main\n80.0 800 0 eval\n50.0 500 500 hot'
}

test_a_long_path_keeps_the_frames_where_cost_leaves() {
    {
        cold
        echo "main;$(seq -s';' -f 'f%g' 20) 300"
        echo "main;$(seq -s';' -f 'f%g' 60) 500"
    } >run.folded
    mprofc run.folded >out
    section 'Hottest call path' out >rows
    same "$(sed -n '1,4p;$p' rows)" $'100.0 1,000 0 main\n(19 more frames)\n80.0 800 300 f20\n(30 more frames)\n50.0 500 500 f60'
}

# call is entered twice: by main, for protect, which only calls it again; and then for work.
test_the_path_of_a_graph_leaves_a_loop_and_its_cycle_is_listed() {
    {
        printf '%s\n' 'events: Ir' fn=main '1 0' cfn=call 'calls=1 1' '1 800' \
            fn=call '1 5' cfn=protect 'calls=1 1' '1 795' fn=protect '1 5' "cfn=call'2" 'calls=1 1' '1 790' \
            "fn=call'2" '1 5' cfn=work 'calls=1 1' '1 785' fn=work '1 785'
        seq 200 | sed 's/.*/fn=cold&\n1 1/'
    } >run.callgrind
    mprofc run.callgrind >out
    same "$(section 'Hottest call path' out)" $'80.0 800 0 main\n80.0 800 10 call <cycle 1>\n78.5 785 785 work'
    same "$(section Cycles out)" '1 80.0 15 800 2 call, protect'
}

# In the ring a, b, c, all of c's cost and its callee's must pass through b, which has little itself.
test_the_path_through_a_counted_cycle_is_that_of_the_tree() {
    local start
    for start in 'arc 1 2 1' 'entries 2 1'; do
        {
            printf '%s\n' counts-calls 'metric n count exact estimated' 'function 1 main' 'function 2 a' \
                'function 3 b' 'function 4 c' 'function 5 leaf' 'self 2 90' 'self 3 10' 'self 4 200' \
                'self 5 500' "$start" 'arc 2 3 9' 'arc 3 4 9' 'arc 4 2 8' 'arc 4 5 1'
            seq 6 205 | sed 's/.*/function & cold&\nself & 1/'
            echo end
        } | tr ' ' '\t' | sed '1i mprofc-profile 1' >ring.prof
        mprofc ring.prof >overview
        mprofc ring.prof --tree --threshold 2% >tree
        section 'Hottest call path' overview | tr -d '~' >rows
        same "$(grep -v main rows | cut -d' ' -f2-4 | xargs)" '800 90 a 710 10 b 700 200 c 500 500 leaf'
        diff rows <(section 'Call tree' tree | tr -d '~' | grep -v more)
    done
}

test_people_get_short_names_and_programs_full_ones() {
    local format full='lexer<std::vector<int, std::allocator<int> > >::scan'
    echo 'main;_ZN5lexerISt6vectorIiSaIiEEE4scanEv 5' >run.folded
    for format in text markdown; do
        mprofc run.folded --all --tree -f $format >out
        lacks out allocator
    done
    mprofc run.folded | grep -F 'lexer<…>::scan'
    mprofc run.folded --full-names | grep -F "$full"
    mprofc run.folded --tree -f csv | grep -F "$full"
    same "$(query '.functions[0].short_name' run.folded)" 'lexer<…>::scan'
    query '.functions[0].name' run.folded | grep -F "$full"
}

test_inlined_functions_are_marked() {
    sample 1 5 small:inlined big:/app >app.perf
    same "$(query '[fn("small", "big").inlined]' app.perf)" '[true,false]'
    same "$(mprofc app.perf --flat --call-graph --tree | grep -c 'small (inlined)')" 4
}

run_tests "$@"
