#!/usr/bin/env bash
# Real recordings by perf and Go, and what pprof and gprof2dot make of the files that are written.
# shellcheck source=tests/cli/lib.sh
source "$(dirname "$0")/lib.sh"

GRAPH=$DATA/stacks/graph.prof
export CGO_ENABLED=0

# record FILE PERF-OPTION...
record() {
    need_perf
    need c++
    [[ -x workload ]] || c++ -g -O0 -fno-omit-frame-pointer -o workload "$DATA/stacks/workload.cc"
    perf record -q --no-buildid-cache -o "$@" ./workload
}

# pprof_figures UNIT ARGUMENT...: what `figures` gives, from pprof.
pprof_figures() {
    go tool pprof -top -nodefraction=0 -symbolize=none -unit="$1" "${@:2}" 2>err |
        sed -En '/flat%/,$ s/^ *(-?[0-9]+)[a-zA-Z]* +\S+ +\S+ +(-?[0-9]+)[a-zA-Z]* +\S+ +/\1 \2 /p' |
        sed -E 's/ \((partial-)?inline\)$//' | sort
}

# script FILE [OPTION...]: the command that the manual gives.
script() {
    perf script --no-demangle --header --show-lost-events -F +pid,+ip,+sym,+dso -i "$@"
}

test_text_agrees_with_perf_report() {
    record run.data -e cpu-clock -c 500000 -g
    script run.data >text
    perf report -i run.data --stdio --children -g none --sort symbol >listing 2>err
    local name share
    for name in even odd main; do
        share=$(awk -v name="$name" '$4 == name { print $1 + 0 }' listing)
        same "$(query "(fn(\"$name\").inclusive * 100 / .total - $share | fabs) < 0.011" text)" true
    done
    same "$(query '[.metric.name, .metric.unit, .total == .samples * 500000]' text)" \
        '["cpu-clock","nanoseconds",true]'
}

test_any_fields_give_the_same_figures() {
    local chains fields
    for chains in -g --no-inherit; do
        record run.data -e cpu-clock,task-clock -F 500 --data --data-page-size --sample-cpu "$chains"
        script run.data >text
        figures text --metric task-clock.samples >want
        has want 'work(int)'
        for fields in +misc +insn +addr,+data_page_size event,ip,sym,dso \
            comm,tid,event,ip,sym,symoff,dso time,period,event,ip,sym,dso; do
            perf script -i run.data --no-demangle --show-task-events --ns -F "$fields" >text
            figures text --metric task-clock.samples | diff want -
        done
    done
}

test_a_configured_order_of_frames_changes_nothing() {
    record run.data -e cpu-clock -F 200 --call-graph dwarf
    script run.data >text
    printf '[call-graph]\norder = caller\n' >config
    PERF_CONFIG=$PWD/config script run.data >reversed
    if cmp -s text reversed; then unavailable 'this perf ignores the order'; fi
    figures reversed | diff <(figures text) -
}

test_no_inline_agrees_with_perf() {
    need addr2line
    record run.data -e cpu-clock -F 200 --call-graph dwarf
    script run.data >text
    grep -q 'spin.*(inlined)' text || unavailable 'this perf finds no inlined frames'
    same "$(query '[fn("spin") | .object | endswith("/workload")]' text)" '[true]'
    script run.data --no-inline >plain
    local own='[fn("spin", "work(int)", "work(double)", "main") | [.name, .self, .inclusive]]'
    same "$(query "$own" text --no-inline)" "$(query "$own" plain)"
}

# The range is set by the samples, since a busy machine may leave none in a fixed one.
test_time_ranges_agree_with_perf() {
    local times seconds
    record run.data -e cpu-clock -g
    script run.data --ns >text
    mapfile -t seconds < <(perf script -i run.data --ns -G -F time | tr -d ' :' | sed -n '1p; 20p; 60p')
    times=("${seconds[@]/./}")
    script run.data --time "${seconds[1]},${seconds[2]}" >part
    figures text --time "$((10#${times[1]} - 10#${times[0]}))ns..$((10#${times[2]} - 10#${times[0]} + 1))ns" |
        diff <(figures part) -
}

test_cut_gzip_keeps_only_whole_records() {
    awk 'BEGIN { for (i = 0; i < 9000; i++)
        printf "w 1 %d.5: 1 e:\n\t%x f (/w)\n\t%x main (/w)\n\n", i, i * 7919, i * 31 }' | gzip >whole.gz
    head -c 30000 whole.gz >cut.gz
    refuses cut.gz mprofc cut.gz
    same "$(query '.total > 0 and .total == fn("main").inclusive' cut.gz --keep-going)" true
}

test_recursion_counts_once() {
    printf 'main;a;b;a;b;a 6\nmain;a;b 3\nmain 1\n' >run.folded
    same "$(figures run.folded)" $'1 10 main\n3 9 b\n6 9 a'
}

test_go_profiles_agree_with_pprof() {
    need go
    cp "$DATA/stacks/workload.go" .
    go run workload.go
    figures cpu.pprof >got
    has got main.fib
    pprof_figures ns cpu.pprof | diff - got
    figures heap.pprof --metric alloc_space >got
    has got main.grow
    pprof_figures B -sample_index=alloc_space heap.pprof | diff - got
    figures cpu.pprof --no-inline | diff <(pprof_figures ns -noinlines cpu.pprof) -

    mprofc heap.pprof --metric alloc_space --output again.pb.gz
    go tool pprof -tags -sample_index=alloc_space heap.pprof >want 2>err
    has want 'bytes:'
    go tool pprof -tags again.pb.gz 2>err | diff want -

    go tool pprof -proto -diff_base cpu.pprof cpu.pprof >none.pb.gz 2>err
    same "$(query '[.total, .samples]' none.pb.gz)" "$(query '[0, 2 * .samples]' cpu.pprof)"
}

test_pprof_shows_the_figures_of_a_graph() {
    need go
    exits 0 mprofc "$GRAPH" --output graph.pb.gz
    has err inferred
    same "$(query '[.metric.kind, .warnings[].code]' graph.pb.gz)" \
        "$(query '[.metric.kind, "inferred-stacks"]' "$GRAPH")"
    pprof_figures ns graph.pb.gz >got
    has got '2000 20000 parse(int)'
    figures "$GRAPH" | diff - got
    pprof_figures B -sample_index=memory graph.pb.gz | diff <(figures "$GRAPH" --metric memory) -
}

test_pprof_shows_the_figures_and_labels_of_a_recording() {
    need go
    record run.data -e cpu-clock -g
    script run.data >text
    mprofc text --output run.pb.gz 2>err
    pprof_figures ns run.pb.gz | diff <(figures text) -
    go tool pprof -tags run.pb.gz >tags 2>err
    has tags workload
}

test_gprof2dot_shows_the_figures_of_a_graph() {
    need gprof2dot
    exits 0 mprofc "$GRAPH" --output graph.folded
    has err inferred
    gprof2dot --format collapse --node-thres 0 graph.folded >graph.dot
    has graph.dot 'parse(int)\n64.52%\n(6.45%)'
    has graph.dot 'main\n100.00%\n(3.23%)'
}

test_exports_keep_the_unit_and_the_number_of_samples() {
    local file describe='[.metric, .total, .samples]'
    printf 'p 1 1.%s: %s cycles:\n\t1 %s (/p)\n\t2 main (/p)\n\n' 1 1000 a 2 2000 a 3 3000 b >cycles.perf
    for file in "$DATA"/formats/{app.{cpu,heap}profile,py-spy-threads.speedscope.json,dhat.out.json,uftrace.json} cycles.perf; do
        mprofc "$file" -o run.folded -o run.pb.gz
        same "$(query "$describe" run.pb.gz)" "$(query "$describe" "$file")"
        same "$(query "$describe" run.folded)" "$(query "$describe" "$file")"
        same "$(query '.total | .new - .base' diff "$file" run.folded)" 0
    done
    same "$(cat run.folded run.folded | query '[.total, .samples]' -)" '[12000,6]'
    same "$(grep -v ';b ' run.folded | query '[.total, .samples]' -)" '[3000,2]'
}

test_a_profile_is_the_same_as_its_pprof_export() {
    local file functions='[.functions[] | select(.self > 0) | [.name, .symbol, .variant, .file, .self]] | sort'
    printf '%s\n' 'mprofc-profile 1' 'metric|t|count|exact|none' 'function|1|f||a.c' 'function|2|f||b.c' \
        'function|3|_Z1gi' 'function|4|h|(int)' 'function|5|h|(long)' 'function|6|a\\b' 'function|7|a\x0ab' \
        'self|'{'1|1','2|2','3|4','4|8','5|16','6|32','7|64'} end | tr '|' '\t' >names.prof
    for file in names.prof "$DATA/formats/app.cpuprofile"; do
        mprofc "$file" -o run.pb.gz
        same "$(query "$functions" run.pb.gz)" "$(query "$functions" "$file")"
        same "$(query '[.functions[] | select(.change.self != 0).name]' diff "$file" run.pb.gz)" '[]'
    done
}

test_stacks_are_not_called_inferred_and_never_trimmed() {
    printf 'main;a 6\nmain;b 3\n' >run.folded
    exits 0 mprofc run.folded --format folded --top 1
    diff run.folded out
    [[ ! -s err ]]
}

run_tests "$@"
