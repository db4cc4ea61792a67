#!/bin/bash
# Real files of Node, compilers, speedscope, samply, DHAT and GHC, and --run with node and dhat.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

FILES=$DATA/formats

test_kinds_and_totals() {
    local file want
    while read -r file want; do
        same "$(query '"\(.metric.name) \(.metric.kind) \(.total)"' "$FILES/$file")" "$want"
    done <<EOF
app.cpuprofile time sampled 262327628
app.heapprofile live-bytes sampled $(jq '[.head | recurse(.children[]).selfSize] | add' "$FILES/app.heapprofile")
uftrace.json time timed 78173283
py-spy-threads.speedscope.json time sampled 2660000000
pyinstrument.speedscope.json time sampled 368634589
dhat.out.json bytes exact $(jq '[.pps[].tb] | add' "$FILES/dhat.out.json")
app.prof time sampled 291000000
app-ticks.prof time sampled 328000000
app-json.prof time sampled 669000000
EOF
}

test_a_filter_invents_no_number_of_samples() {
    same "$(query .samples "$FILES/pyinstrument.speedscope.json" --hide self)" null
}

test_the_alignment_of_sizes_is_no_sampling_period() {
    jq 'del(.samples)' "$FILES/app.heapprofile" >old.heapprofile
    same "$(query .samples old.heapprofile)" \
        "$(jq '[.head | recurse(.children[]) | select(.selfSize > 0)] | length' old.heapprofile)"
}

test_any_order_of_keys_after_a_long_one_in_a_compressed_pipe() {
    local file
    for file in "$FILES"/*{.json,profile,json.prof}; do
        jq '{padding: [range(30000)]} + walk(if type == "object" then to_entries | reverse | from_entries else . end)' \
            "$file" | gzip | mprofc - -f folded | sort >got
        mprofc "$file" -f folded | sort | cmp - got
        head -c -20 "$file" >short
        refuses 'found the end of the file' mprofc short
    done
}

test_trace_agrees_with_uftrace_report() {
    local self unit calls name
    while read -r _ _ self unit calls name; do
        same "$(query "fn(\"$name\") | \"\(.self / $([[ $unit == ms ]] && echo 1000 || echo 1) | floor) \(.calls + .self_calls)\"" \
            "$FILES/uftrace.json")" "$((10#${self/./})) $calls"
    done < <(tail -n +3 "$FILES/uftrace-report.txt")
}

test_a_trace_that_stops_early_cannot_pass() {
    echo '[{"ph":"B","name":"a","ts":0},{"ph":"X","name":"b","ts":1,"dur":5},' >killed.json
    same "$(query '[.total, .warnings[].code]' killed.json)" '[6000,"unclosed-spans"]'
    refuses 'cut short' mprofc check killed.json killed.json
}

# Line 1 calls line 2, which calls line 1 again.
test_lines_of_cmake_count_once_under_recursion() {
    jq -n '[[0, 10, 1], [1, 6, 2], [2, 3, 1]] |
        map({ph: "X", name: "f\(.[2])", ts: .[0], dur: .[1], args: {location: "a.cmake:\(.[2])"}})' >cmake.json
    mprofc cmake.json -o saved.prof
    same "$(query '[.lines[] | [.line, .self, .called]]' saved.prof --annotate f)" '[[1,7000,3000],[2,3000,3000]]'
}

# clang_trace FOLDER END: a.h includes b.h, which ends at END, and f<1> needs f<0>.
clang_trace() {
    jq -n --arg folder "$1" --argjson stop "$2" '{beginningOfTime: 1, traceEvents: [
        ["Source", 2, $stop, "\($folder)/b.h"], ["Source", 1, 20, "\($folder)/a.h"],
        ["InstantiateFunction", 32, 35, "f<0>"], ["InstantiateFunction", 30, 40, "f<1>"],
        ["OptFunction", 50, 54, "_Z1gi"], ["Frontend", 0, 60]
    ] | map({ph: "X", name: .[0], ts: .[1], dur: (.[2] - .[1]), args: {detail: .[3]}})}'
}

test_details_of_a_trace_are_functions_on_request() {
    clang_trace /old 7 >old.json
    same "$(figures old.json)" $'10000 10000 InstantiateFunction\n19000 19000 Source\n27000 60000 Frontend\n4000 4000 OptFunction'
    mprofc old.json >out
    has out '--group-by detail'
    figures old.json --group-by detail >got
    diff - got <<EOF
14000 19000 a.h (Source)
27000 60000 Frontend
3000 3000 f<0> (InstantiateFunction)
4000 4000 g(int) (OptFunction)
5000 5000 b.h (Source)
7000 10000 f<1> (InstantiateFunction)
EOF

    jq '.traceEvents |= map(if .name == "Source" then .ph = "b", {ph: "e", name, ts: (.ts + .dur)} else . end)' \
        old.json >clang-19.json
    figures clang-19.json --group-by detail | diff got -

    jq -n '[{ph: "E", name: "x", ts: 0}, {ph: "B", name: "a", ts: 1, args: {detail: "d"}},
        {ph: "E", name: "a", ts: 3}, {ph: "i", ts: 9}]' >late.json
    same "$(figures late.json --group-by detail)" '2000 2000 d (a)'

    clang_trace /new 9 >new.json
    mprofc old.json --group-by detail -o old.prof
    same "$(query '[.functions[] | select(.base.self != .new.self) | [.name, .new.self - .base.self]] | sort' \
        diff old.prof new.json --group-by detail)" '[["a.h (Source)",-2000],["b.h (Source)",2000]]'
}

test_headers_and_templates_of_a_real_clang() {
    need clang++
    echo 'template <int N> struct Box { int items[N]; };' >box.h
    printf '#include "box.h"\nBox<3> box;\n' >main.cpp
    clang++ -c -ftime-trace -ftime-trace-granularity=0 main.cpp
    mprofc main.json --group-by detail --flat >out
    has out 'box.h (Source)'
    has out ' (InstantiateClass)'
    same "$(query .total main.json --group-by detail)" "$(query .total main.json)"
}

test_functions_of_one_name_stay_apart_and_match_after_a_move() {
    jq '(.nodes[].callFrame | select(.functionName == "ping" or .functionName == "pong")).functionName = "run"' \
        "$FILES/app.cpuprofile" >old.cpuprofile
    jq '.nodes[].callFrame.lineNumber |= if . < 0 then . else . + 7 end' old.cpuprofile >new.cpuprofile
    same "$(query '[fn("run").name] | sort' old.cpuprofile)" '["run (app.js:18:14)","run (app.js:19:14)"]'
    exits 0 mprofc diff old.cpuprofile new.cpuprofile
    lacks out '(new)'
    lacks out 'app.js:'
    lacks out '(vanished)'
}

test_threads_of_a_node_process_are_one_run() {
    cp "$FILES/app.cpuprofile" CPU.20260101.120000.41.0.001.cpuprofile
    cp "$FILES/app.cpuprofile" CPU.20260101.120001.41.1.002.cpuprofile
    cp "$FILES/app.cpuprofile" CPU.20260101.120002.42.0.001.cpuprofile
    same "$(query '[.runs, .total]' CPU.* --metric samples --where 'thread=^0$')" '[2,454]'
}

# samply's addresses count from the first segment, which is not at 0 in such a program.
test_addresses_of_samply_get_names() {
    need nm readelf
    "${CC:-cc}" -g -no-pie -pthread -Wl,--build-id -o allocate "$FILES/allocate.c"
    jq -n --arg path "$PWD/allocate" --arg id "$(readelf -n allocate | awk '/Build ID/ { print $3 }')" \
        --argjson address $((0x$(nm allocate | awk '$3 == "in_main" { print $1 }') - \
        $(readelf -lW allocate | awk '$1 == "LOAD" { print $3; exit }'))) \
        '{meta: {symbolicated: false}, libs: [{path: $path, codeId: $id}], threads: [{
            stringArray: ["0x1", "0x2"], resourceTable: {lib: [0]}, samples: {stack: [0, 1]},
            funcTable: {name: [0, 1], resource: [0, 0]}, stackTable: {frame: [0, 1], prefix: [null, null]},
            frameTable: {func: [0, 1], address: [$address, $address + 1]}}]}' >profile.json
    same "$(query '[.functions[] | .name, .self]' profile.json)" '["in_main",2]'
    same "$(query '.hot_lines[0].line' profile.json --lines)" \
        "$(awk '/void in_main/ { print NR + 1 }' "$FILES/allocate.c")"
    "${CC:-cc}" -O1 -pthread -Wl,--build-id -o allocate "$FILES/allocate.c"
    same "$(query '[.functions[].name, .warnings[].code]' profile.json)" '["0x1","0x2","changed-object"]'
}

test_ghc_text_has_entries_and_a_cut_is_an_error() {
    local file
    for file in app.prof app-ticks.prof app-json.prof; do
        same "$(query 'fn("helper") | [.calls, .file]' "$FILES/$file")" '[111,"App.hs"]'
        head -n 24 "$FILES/$file" >short.prof
        refuses short.prof mprofc short.prof
    done
}

test_ghc_without_entries_has_no_calls() {
    sed -E 's/( [0-9]{3}) +[0-9]+ /\1 0 /' "$FILES/app.prof" >uncounted.prof
    same "$(query 'fn("helper").calls' uncounted.prof)" null
}

test_run_with_dhat() {
    need valgrind
    "${CC:-cc}" -g -fno-builtin -pthread -o allocate "$FILES/allocate.c"
    exits 1 mprofc check --run --with dhat --save runs './allocate 1000' './allocate 2000'
    same "$(query '[fn("in_main", "in_thread", "in_child").inclusive / .runs]' runs/*-base-*)" '[10000,1000,1000]'
    exits 0 mprofc check runs/*-new-* --vs runs/*-base-*
}

test_run_with_dhat_keeps_classes_apart() {
    need valgrind c++
    cat >two.cpp <<'END'
#define CLASS(Name, bytes) \
    struct Name { \
        __attribute__((always_inline)) static char *allocate() { return new char[bytes]; } \
        __attribute__((noinline)) static void use() { char *volatile p = allocate(); delete[] p; } \
    }
CLASS(Small, 10);
CLASS(Large, 700);
int main() { Small::use(); Large::use(); }
END
    c++ -g -O1 -o two two.cpp
    same "$(query '[fn("Small::use()", "Large::use()").self]' --run --with dhat --hide '^operator new' ./two)" '[10,700]'
}

test_run_chooses_node_and_sees_children_and_workers() {
    need node
    same "$(query '[fn("inMain", "inChild", "inWorker", "inPool").inclusive > 0, .warnings[].code]' \
        --run "node $FILES/family.js")" '[true,true,true,true]'
    has err 'measuring with node'
    exits 3 mprofc check --run --runs 1 --warmup 0 'node -e 1' "node -e 'const w = require(\"child_process\").spawnSync(\"node\", [\"-e\", \"process.kill(process.pid, 9)\"])'" --max-increase 100000%
    has out 'killed before it wrote its profile'
}

run_tests "$@"
