#!/bin/bash
# Filters and grouping. See test-mercury.sh for the figures of data/mercury/calc.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALC=$DATA/mercury/calc
V1=$SOURCE_DIR/tests/frozen/profile-v1.prof

stacks() {
    printf '%s\n' 'main;parse;alloc 10' 'main;parse 20' 'main;eval;eval;alloc 30' 'main;eval 40' >run.folded
}

test_filters_on_stacks() {
    stacks
    same "$(query '[.total, .filtered_out, fn("eval").inclusive]' run.folded --focus alloc)" '[40,60,30]'
    same "$(query .total run.folded --focus parse --focus alloc --ignore eval)" 30
    same "$(query '[.total, fn("parse", "eval").self]' run.folded --hide alloc)" '[100,30,70]'
    mprofc run.folded --focus alloc >out
    has out 'With --focus alloc, 40.0% of the whole 100 is left.'
    lacks out proportion
}

test_filters_on_a_graph_say_that_they_estimate() {
    same "$(query '[.total, fn("list.map/3").self] | map(. / 1e7)' "$CALC" --focus parse)" '[20,10]'
    same "$(query '[fn("calc.parse/3", "calc.apply/3").self / 1e7]' "$CALC" --hide map)" '[20,55]'
    mprofc "$CALC" --ignore parse -o rest.prof
    mprofc rest.prof >out
    has out '80.0% of the whole 1.00 s is left'
    has out 'filters work in proportion'
    same "$(query 'fn("main/2").inclusive / 1e7' rest.prof)" 80
}

test_a_filtered_graph_has_no_exact_figure() {
    same "$(query '[.functions[] | [.inclusive_is_estimate, .inclusive_min, .inclusive_max]] | unique' "$CALC" --hide map --bounds)" \
        '[[true,0,1000000000]]'
    same "$(query 'fn("calc") | [.inclusive_min, .inclusive_max] | map(. / 1e7)' "$CALC" --group-by category --bounds)" '[55,100]'
}

test_members_reached_only_through_an_ignored_one_go_with_it() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\tn\tcount\texact\testimated' \
        $'function\t1\tmain' $'function\t2\ta' $'function\t3\tb' $'function\t4\tc' \
        $'self\t2\t1' $'self\t3\t10' $'self\t4\t100' \
        $'arc\t1\t2\t1' $'arc\t2\t3\t1' $'arc\t3\t4\t1' $'arc\t4\t2\t1' end >ring.prof
    same "$(query '[.total, fn("main").inclusive]' ring.prof --ignore '^b$')" '[1,1]'
    same "$(query '[.total, fn("main").inclusive]' ring.prof --focus '^b$')" '[110,110]'
}

# The outer frame of f has the calls that it makes, and the inner one the time that they cost it.
test_overhead_comes_off_a_folded_recursion_as_a_whole() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\ttime\tnanoseconds\ttimed\tstacks\tcaller-overhead=10' \
        $'function\t1\tf' $'function\t2\tg' $'root\t1' $'node\t2\t1\t1\t1\t100' \
        $'node\t3\t2\t1\t20\t900' $'node\t4\t2\t2\t30\t50' end >folded.prof
    same "$(query '[fn("f", "g").self]' folded.prof)" '[500,50]'
}

test_a_pattern_that_matches_nothing_is_reported() {
    exits 0 mprofc "$CALC" --hide Prase
    has out "--hide 'Prase' matches nothing; near misses: calc.parse/3"
    refuses '--focus: expected a regular expression, found "a("' mprofc "$CALC" --focus 'a('
}

test_labels_and_groups() {
    same "$(query '[.functions[] | [.name, .self]]' "$V1" --overhead 0 --group-by thread)" '[["main",5505],["worker",2000]]'
    same "$(query .total "$V1" --overhead 0 --where 'thread=^w')" 2000
    same "$(query '[.functions[] | [.name, .self / 1e7]]' "$CALC" --group-by category)" '[["calc",55],["list",40],["io",4],["(none)",1]]'
    same "$(query '[.functions[].name]' "$V1" -m Ir --group-by file)" '["geo.cc","main.c","(none)"]'
    refuses 'a label (the profile has thread), found "pid"' mprofc "$V1" --group-by pid
    refuses '--where: expected LABEL=RE' mprofc "$V1" --where thread
}

test_grouping_by_function_joins_those_of_one_name() {
    sed 's/^function\t2\t.*/function\t2\tmain\t\tother.c/' "$V1" >twins.prof
    same "$(query '[.functions[1:][] | [.name, .self]]' twins.prof -m Ir)" '[["main (main.c)",300],["main (other.c)",-20]]'
    same "$(query '[.functions[] | [.name, .self, .file]]' twins.prof -m Ir --group-by function)" \
        '[["geo::area(double, double)",600,"geo.cc"],["main",280,null]]'
    printf '%s\n' 'main;f 1' 'main;f;f.cold 2' 'main;g.isra.0 4' >clones.folded
    same "$(query '[.functions[] | [.name, .self]]' clones.folded --group-by function)" '[["g",4],["f",3],["main",0]]'
}

run_tests "$@"
