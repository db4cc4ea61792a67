#!/usr/bin/env bash
# Real recordings by perf and Go, and what pprof and gprof2dot make of the files that are written.
# shellcheck source=tests/cli/lib.sh
source "$(dirname "$0")/lib.sh"

GRAPH=$DATA/stacks/graph.prof
export CGO_ENABLED=0

# lacking REASON: skips the test, or fails it where REQUIRE_PEERS is set.
lacking() {
    [[ -z ${REQUIRE_PEERS:-} ]] || fail "$1"
    skip "$1"
}

# record FILE PERF-OPTION...
record() {
    need perf c++
    [[ -x workload ]] || c++ -g -O0 -fno-omit-frame-pointer -o workload "$DATA/stacks/workload.cc"
    perf record -q --no-buildid-cache -o "$@" ./workload 2>err || lacking 'perf may not record here'
}

# figures ARGUMENT...: "SELF INCLUSIVE NAME" for each function with cost, sorted.
figures() {
    query '.functions[] | select(.inclusive != 0) | "\(.self) \(.inclusive) \(.name)"' "$@" | sort
}

# pprof_figures UNIT ARGUMENT...: the same from pprof.
pprof_figures() {
    go tool pprof -top -nodefraction=0 -symbolize=none -unit="$1" "${@:2}" 2>err |
        sed -En '/flat%/,$ s/^ *(-?[0-9]+)[a-zA-Z]* +\S+ +\S+ +(-?[0-9]+)[a-zA-Z]* +\S+ +/\1 \2 /p' |
        sed -E 's/ \((partial-)?inline\)$//' | sort
}

test_recording_agrees_with_perf_report() {
    record perf.data -e cpu-clock -c 500000 -g
    perf report -i perf.data --stdio --children -g none --sort symbol >listing 2>err
    local name share
    for name in even odd main; do
        share=$(awk -v name="$name" '$4 == name { print $1 + 0 }' listing)
        same "$(query "(fn(\"$name\").inclusive * 100 / .total - $share | fabs) < 0.011")" true
    done
    same "$(query '[.metric.name, .metric.unit, .evidence, .total == .samples * 500000]')" \
        '["cpu-clock","nanoseconds","stacks",true]'
    same "$(query '[.functions[].name | select(startswith("work("))] | sort')" \
        '["work(double)","work(int)"]'
}

test_any_fields_give_the_same_figures() {
    local chains fields
    for chains in -g --no-inherit; do
        record run.data -e cpu-clock,task-clock "$chains"
        figures run.data --metric task-clock.samples >want
        for fields in +pid +misc +insn event,ip,sym,dso comm,tid,event,ip,sym,symoff,dso \
            time,period,event,ip,sym,dso; do
            perf script -i run.data --no-demangle --header --show-task-events --ns -F "$fields" >text
            figures text --metric task-clock.samples | diff want -
        done
    done
}

test_inlined_frames_belong_to_their_host() {
    need addr2line
    record run.data -e cpu-clock -F 200 --call-graph dwarf
    perf script -i run.data | grep '(inlined)' >inlined || lacking 'this perf finds no inlined frames'
    same "$(query '[fn("spin") | .object | endswith("/workload")]' run.data)" '[true]'
}

test_recording_from_a_pipe_compressed_or_oddly_named() {
    record run.data -e cpu-clock -g
    figures run.data >want
    gzip <run.data >packed
    cp run.data './-a b; touch x'
    figures packed | diff want -
    figures - <run.data | diff want -
    figures './-a b; touch x' | diff want -
    [[ ! -e x ]]
}

test_moved_program_is_pointed_out() {
    record run.data -e cpu-clock -g --no-buildid
    rm workload
    same "$(query '[.warnings[].code] | index("unknown-frames") != null' run.data)" true
}

test_a_configured_order_of_frames_changes_nothing() {
    record run.data -e cpu-clock -g
    figures run.data >want
    printf '[call-graph]\norder = caller\n' >.perfconfig
    HOME=$PWD figures run.data | diff want -
    PERF_CONFIG=$PWD/.perfconfig figures run.data | diff want -
}

test_a_configured_cache_still_names_a_program_that_is_gone() {
    need perf c++
    printf '[buildid]\ndir = %s/cache\n' "$PWD" >config
    export PERF_CONFIG=$PWD/config
    record run.data -e cpu-clock -g
    figures run.data >want
    has want 'work(int)'
    perf buildid-cache --add workload
    rm workload
    figures run.data | diff want -
}

test_deep_stacks_are_unwound_to_their_end() {
    need perf cc
    cat >deep.c <<'END'
static volatile long sink;
void spin(void) { for (long i = 0; i < 50000000; i++) sink += i; }
void descend(int depth) { depth > 0 ? descend(depth - 1) : spin(); }
int main(void) { descend(200); return 0; }
END
    cc -O0 -o workload deep.c
    record run.data -e cpu-clock -F 500 --call-graph dwarf,16384
    perf script -i run.data >text
    grep -q descend text || lacking 'this perf cannot unwind'
    same "$(query 'fn("main").inclusive >= fn("spin").self' run.data)" true
}

test_cut_recording_is_refused() {
    record run.data -e cpu-clock -g
    head -c 2000 run.data >cut.data
    refuses 'cut.data: byte 2000: expected the rest of the recording' mprofc cut.data
}

test_missing_or_failing_perf() {
    printf 'PERFILE2\020\0\0\0\0\0\0\0' >run.data
    mkdir bin
    refuses 'run.data: cannot run perf' env PATH="$PWD/bin" "$BUILD_DIR/mprofc" run.data

    printf '#!/bin/sh\nprintf "w 1/1 5 e:\\n\\t1 f (/w)\\n\\n"\necho "bad\nnews" >&2\nexit 3\n' >bin/perf
    chmod +x bin/perf
    PATH=$PWD/bin:$PATH
    refuses 'run.data: perf script failed with exit status 3: bad news' mprofc run.data
    refuses 'exit status 3' bash -c "trap '' CHLD; exec mprofc run.data"
    same "$(query '[.total, .warnings[].code]' run.data --keep-going)" '[5,"damaged"]'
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
}

test_pprof_shows_the_figures_of_a_graph() {
    need go
    exits 0 mprofc "$GRAPH" --output graph.pb.gz
    has err inferred
    pprof_figures ns graph.pb.gz >got
    has got '2000 20000 parse(int)'
    figures "$GRAPH" | diff - got
    pprof_figures B -sample_index=memory graph.pb.gz | diff <(figures "$GRAPH" --metric memory) -
}

test_pprof_shows_the_figures_and_labels_of_a_recording() {
    need go
    record run.data -e cpu-clock -g
    mprofc run.data --output run.pb.gz 2>err
    pprof_figures ns run.pb.gz | diff <(figures run.data) -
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

test_stacks_are_not_called_inferred_and_never_trimmed() {
    printf 'main;a 6\nmain;b 3\n' >run.folded
    exits 0 mprofc run.folded --format folded --top 1
    diff run.folded out
    [[ ! -s err ]]
}

run_tests "$@"
