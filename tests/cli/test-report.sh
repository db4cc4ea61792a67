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
    mprofc "$V1" --metric Ir --annotate . --lines --inverted -o b.json 2>err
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

# run calls heavy, which calls run again, and that calls tiny.
cycle() {
    printf '%s\n' 'events: Ir' fl=a.c fn=main '1 10' cfn=run 'calls=1 1' '1 7028' \
        fn=run '2 10' cfn=heavy 'calls=1 1' '2 7018' fn=heavy '3 7000' "cfn=run'2" 'calls=1 1' '3 18' \
        "fn=run'2" '2 10' cfn=tiny 'calls=1 1' '2 8' fn=tiny '4 8' >cycle.callgrind
}

test_measured_calls_in_a_cycle_are_shown_and_ranked() {
    cycle
    mprofc cycle.callgrind --callers '^run$' >out
    same "$(sed -n '/^\[/,$p' out | awk 'NR > 1 { print $1, $3 }')" $'7,018 heavy\n8 tiny'
    same "$(query '[.arcs[] | select(has("cost_in_cycle")) | [.cost, .cost_in_cycle]] | sort' cycle.callgrind)" '[[0,18],[0,7018]]'
    mprofc cycle.callgrind --callers '^run$' -f csv | grep -x 'run,heavy,1,0,7018'
    same "$(query '[.arcs[] | select(has("cost_in_cycle")).cost_in_cycle] | unique' "$CALC")" '[null]'
}

test_a_tree_marks_its_estimates() {
    stacks
    same "$(query '[.tree[].is_estimate] | unique' run.folded --tree)" '[false]'
    same "$(query '[.tree[] | select(.is_estimate | not).name]' "$CALC" --tree)" '["main/2"]'
    mprofc "$CALC" --tree | grep -E '~300 ms +~300 ms +list.map/3'
}

test_a_sum_of_calls_that_overlap_is_not_shown() {
    printf 'f;%s;f;%s;f;%s;f;leaf 10\n' a b c >run.folded
    mprofc run.folded --callers '^f$' --top 1 | grep -E '^ +\(3 more callees\)'
}

test_sampling_error_follows_the_weights_of_samples() {
    local i
    for ((i = 0; i < 100; i++)); do printf 'app 1 1.0: 1000000 cpu-clock:\n\t1 work (/app)\n\n'; done >run.perf
    printf 'app 1 1.0: 900000000 cpu-clock:\n\t2 other (/app)\n\n' >>run.perf
    same "$(query '[fn("work", "other").self_error]' run.perf --bounds)" '[10000000,900000000]'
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

# sources NAME:PATH...: a profile in which each function has cost on line 1 of its file.
sources() {
    local each cost=10
    echo 'events: Ir' >lines.callgrind
    for each in "$@"; do
        printf 'fl=%s\nfn=%s\n1 %d\n' "${each#*:}" "${each%%:*}" $((cost--)) >>lines.callgrind
    done
}

shown() {
    query '[.lines[] | select(.self > 0).source]' lines.callgrind --annotate . --source-dir src
}

test_a_folder_is_asked_for_only_for_a_file() {
    local name
    for name in node:internal/fs '<frozen importlib._bootstrap>' '[eval]' php:internal; do
        sources "f:$name"
        exits 0 mprofc lines.callgrind --annotate . -f csv
        has err "$name is not a file"
        lacks err --source-dir
    done
    sources 'f:[id]/page.js'
    exits 0 mprofc lines.callgrind --annotate . -f csv
    has err --source-dir
}

test_annotation_never_shows_another_file_of_the_same_name() {
    mkdir -p src/lib elsewhere
    echo 'int parse(void);' >src/util.c
    sources parse:/gone/app/util.c hash:/gone/lib/util.c
    same "$(shown)" '["int parse(void);",null]'
    has err 'src/util.c may be another file of that name'
    echo 'int hash(void);' >src/lib/util.c
    same "$(shown)" '["int parse(void);","int hash(void);"]'

    # One file alone: its functions tell.
    sources hash:/gone/other/util.c
    same "$(shown)" '[null]'

    # Two files, and nothing to tell them apart.
    sources 0x10:/gone/a/util.c 0x20:/gone/b/util.c
    same "$(shown)" '[null,null]'

    # The recorded file itself is still there.
    echo 'the real one' >elsewhere/util.c
    sources "0x10:$PWD/elsewhere/util.c"
    same "$(shown)" '["the real one"]'

    # Two libraries recorded only the base name.
    printf '%s\n' 'events: Ir' ob=a.so fl=util.c fn=parse '1 9' ob=b.so fl=util.c fn=hash '1 8' >lines.callgrind
    same "$(shown)" '["int parse(void);",null]'
}

test_a_source_that_has_shrunk_is_not_shown() {
    seq 4 >main.c
    same "$(query '[.lines[].source] | unique' "$V1" -m Ir --annotate '^main$')" '[null]'
    has err 'main.c is shorter than when it was profiled'
}

test_hottest_lines() {
    printf '%s\n' 'events: Ir' fl=a.c fn=f '0 5' '1 10' '2 60' fn=g '3 25' >lines.callgrind
    printf '%s\n' 'f() {' '    loop(); }' 'g() {}' >a.c
    same "$(query '[.hot_lines[] | [.line, .self]]' lines.callgrind --lines)" '[[2,60],[3,25],[1,10]]'
    mprofc lines.callgrind --lines --top 2 >out
    grep -E '^ +60.0 +60 +a.c:2 +loop\(\); } +f$' out
    grep -E '^ +15.0 +15 +\(on other lines' out
    same "$(mprofc lines.callgrind --lines --threshold 30% -f csv | tail -n +2)" 'f,a.c,2,60,60,"loop(); }"'
    same "$(query '.warnings[].code' "$CALC" --lines)" no-lines
}

test_no_line_is_a_workflow_command() {
    local format
    printf '%s\n' '::error::a;##[error]b;::ns::c 5' $'x;\302\240::warning::d 3' >::run.folded
    for format in text markdown csv json mprof gprof prof callgrind folded dot svg html; do
        mprofc ::run.folded --hide '##[x]' -f $format >>all 2>&1
    done
    mprofc ::run.folded --tree -f csv >>all
    mprofc ::run.folded --callers . -f csv >>all
    if grep -aE $'^([[:space:]]|\302\240)*::|##\\[' all; then
        fail 'GitHub Actions would obey these lines'
    fi

    # Where the format has escapes, the name is kept; in the middle of a line it needs none.
    mprofc ::run.folded -o saved.prof
    same "$(query '[.functions[].name | select(startswith("##"))]' saved.prof)" '["##[error]b"]'
    mprofc ::run.folded --flat --full-names | grep ' ::ns::c$'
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

test_several_outputs_equal_single_ones() {
    local format
    mprofc "$V1" -o all.prof -o all.svg -o all.txt -o all.json 2>err
    for format in prof svg txt json; do
        mprofc "$V1" -o one.$format 2>err
        cmp one.$format all.$format
    done
}

run_tests "$@"
