#!/bin/bash
# Listings, rows and filters. See test-mercury.sh for the figures of data/mercury/calc.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALC=$DATA/mercury/calc
V1=$SOURCE_DIR/tests/frozen/profile-v1.prof

stacks() {
    printf '%s\n' 'main;parse;alloc 10' 'main;parse 20' 'main;eval;eval;alloc 30' 'main;eval 40' >run.folded
}

test_goldens() {
    local format
    cp -r "$CALC" calc
    for format in text markdown csv json; do
        mprofc calc --format $format >report
        golden report/calc.$format report
    done
    mprofc calc --bounds --threshold 15% --flat --call-graph --tree >report
    golden report/views.text report
}

test_json_fits_the_schema() {
    mprofc "$CALC" --bounds --tree --top 3 -o a.json 2>err
    fits_schema report a.json
    mprofc "$V1" --metric Ir --annotate . --inverted -o b.json 2>err
    fits_schema report b.json
    jq 'del(.total)' a.json >wrong.json
    ! fits_schema report wrong.json || fail 'the schema takes anything'
}

test_a_last_row_accounts_for_the_rest() {
    same "$(query '[.functions[].name, .omitted]' "$CALC" --top 2)" '["list.map/3","calc.apply/3",{"functions":4,"self":350000000}]'
    same "$(query '.functions | length' "$CALC" --threshold 100ms)" 4
    same "$(query '.functions | length' "$CALC" --threshold 20%)" 3
    same "$(mprofc "$CALC" -f csv -n 2 | awk -F, 'NR > 1 { sum += $3 } END { print sum / 1e7 }')" 100
    mprofc "$CALC" --flat -n 2 | tail -n 1 | grep -E '35.0 +100.0 +350 ms +\(4 more functions\)'
}

test_sort_orders() {
    same "$(query '.functions[0].name' "$CALC" --sort inclusive)" main/2
    same "$(query '.functions[0].name' "$CALC" --sort calls)" calc.parse/3
    same "$(query '[.functions[].name]' "$CALC" --sort name -n 2)" '["calc.apply/3","list.map/3"]'
    same "$(query '.functions[0].name' "$CALC" --no-demangle)" mercury__list__map_3_p_0
}

test_bounds_and_sampling_error() {
    same "$(query 'fn("calc.parse/3") | [.inclusive_min / 1e7, .inclusive_max / 1e7, .inclusive_is_estimate]' "$CALC" --bounds)" '[10,50,true]'
    same "$(query 'fn("main/2") | [.inclusive_min == .inclusive_max, .inclusive_is_estimate]' "$CALC" --bounds)" '[true,false]'
    same "$(query 'fn("calc.apply/3").self_error' "$CALC" --bounds)" 50000000
}

test_callers() {
    mprofc "$CALC" --callers 'map' >out
    same "$(grep -c '^\[' out)" 1
    same "$(mprofc "$CALC" --callers map -f csv | tail -n +2)" $'calc.apply/3,list.map/3,30,300000000\ncalc.parse/3,list.map/3,10,100000000'
    same "$(query '[(.functions | length), (.arcs | length)]' "$CALC" --callers map)" '[3,2]'
}

test_trees() {
    stacks
    same "$(query '[.tree[] | [.depth, .name, .cost]]' run.folded --tree --threshold 30)" \
        '[[0,"main",100],[1,"eval",70],[2,"eval",30],[3,"alloc",30],[1,"parse",30],[2,null,10]]'
    same "$(query '[.tree[] | [.depth, .name, .cost]][0:6]' run.folded --inverted)" \
        '[[0,"alloc",40],[1,"eval",30],[2,"eval",30],[3,"main",30],[1,"parse",10],[2,"main",10]]'
    same "$(query '.warnings[].code' "$CALC" --tree)" inferred-stacks
}

test_the_flat_listing_is_the_same_alone() {
    stacks
    diff <(mprofc run.folded --flat -f csv) <(mprofc run.folded -f csv)
    printf 'parse 1000\neval 9000\n' >lone.folded
    same "$(query '[.total, .evidence]' lone.folded)" '[10000,"stacks"]'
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

test_a_filtered_graph_marks_every_figure_as_an_estimate() {
    same "$(query '[.functions[] | [.inclusive_is_estimate, .inclusive_min, .inclusive_max]] | unique' "$CALC" --hide map --bounds)" \
        '[[true,0,1000000000]]'
    same "$(query 'fn("calc") | [.inclusive_min, .inclusive_max] | map(. / 1e7)' "$CALC" --group-by category --bounds)" '[55,100]'
}

test_members_behind_an_ignored_one_go_with_it() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\tn\tcount\texact\testimated' \
        $'function\t1\tmain' $'function\t2\ta' $'function\t3\tb' $'function\t4\tc' \
        $'self\t2\t1' $'self\t3\t10' $'self\t4\t100' \
        $'arc\t1\t2\t1' $'arc\t2\t3\t1' $'arc\t3\t4\t1' $'arc\t4\t2\t1' end >cycle.prof
    same "$(query '[.total, fn("main").inclusive]' cycle.prof --ignore '^b$')" '[1,1]'
    same "$(query '[.total, fn("main").inclusive]' cycle.prof --focus '^b$')" '[110,110]'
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
    has err "--hide 'Prase' matches nothing; near misses: calc.parse/3"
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

test_grouping_by_function_joins_functions_with_the_same_name() {
    sed 's/^function\t2\t.*/function\t2\tmain\t\tother.c/' "$V1" >twins.prof
    same "$(query '[.functions[1:][] | [.name, .self]]' twins.prof -m Ir)" '[["main (main.c)",300],["main (other.c)",-20]]'
    same "$(query '[.functions[] | [.name, .self, .file]]' twins.prof -m Ir --group-by function)" \
        '[["geo::area(double, double)",600,"geo.cc"],["main",280,null]]'
    printf '%s\n' 'main;f 1' 'main;f;f.cold 2' 'main;g.isra.0 4' >clones.folded
    same "$(query '[.functions[] | [.name, .self]]' clones.folded --group-by function)" '[["g",4],["f",3],["main",0]]'
}

test_latency() {
    same "$(query '.functions[0].latency | [.p50.high, .p90.high, .p99.low, .p99.high, [.buckets[].calls]]' "$V1")" \
        '[32,1280,1073741824,null,[5,0,4,0,0,0,1]]'
    same "$(query '.functions[0].work.per_second | floor' "$V1" --overhead 0)" $((4096 * 10 ** 9 / 4500))
    cp "$V1" v1.prof
    mprofc v1.prof --latency >out 2>err
    golden report/latency.text out
    same "$(mprofc v1.prof --latency -f csv 2>err | wc -l)" 8
    same "$(query '.warnings[].code' "$CALC" --latency)" no-latency
}

test_annotation() {
    mkdir -p moved
    seq 20 | sed 's/.*/\tline &;/' >moved/main.c
    mprofc "$V1" -m Ir --annotate '^main$' --source-dir moved >out 2>err
    grep -E '^ +33.8 +300 +4 +line 4;$' out
    grep -E '^ +600 +5 +line 5;$' out
    has out 'line 8;'
    lacks out 'line 9;'
    same "$(query '[.lines[] | [.line, .self, .source]], .warnings[-1].code' "$V1" -m Ir --annotate area)" $'[[12,600,null]]\nsource-missing'
}

test_inputs_can_be_described() {
    stacks
    same "$(query '[.total, .samples, .metric.unit]' run.folded --unit ms --period 5)" '[100000000,20,"nanoseconds"]'
    same "$(query '[.samples, .metric.kind, .iterations]' run.folded --exact --iterations 4)" '[null,"exact",4]'
    same "$(query '[.total, .samples]' run.folded --period 4ms)" '[400000000,100]'
    refuses 'the input says that time is in nanoseconds' mprofc "$CALC" --unit words
    refuses 'does not count calls' mprofc run.folded --unit ms --overhead 1ns
}

test_names_stay_text() {
    local format
    printf 'main;=1+1 5\nmain;a\033[2Jb|<i> 7\nmain;解析;x 9\n' >run.folded
    for format in text markdown csv json mprof; do
        mprofc run.folded -f $format -o $format
        lacks $format $'\033'
    done
    has csv "'=1+1,"
    has markdown 'b\|\<i\>'
    same "$(jq -r '.functions[1].name' json)" $'a\033[2Jb|<i>'
}

run_tests "$@"
