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
