#!/usr/bin/env bash
# perf.data beside `perf report`, on a threaded C++ program full of templates.
# shellcheck source=tests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

# perf keeps its build-id cache here, and neither program asks a server for symbols.
export HOME=$PWD
unset DEBUGINFOD_URLS

# record PERIOD SAMPLES PERF-OPTION: the period is in nanoseconds.
# A virtual machine drops ticks at periods much below 100,000, and so gives fewer samples.
record() {
    perf record -q --no-bpf-event -e cpu-clock -c "$1" -m 1024 "$3" -o perf.data \
        ./templates $(($1 * $2 / 1000000))
}

# rows TITLE
rows() {
    work "perf.data, $(mprofc --format json perf.data 2>/dev/null | jq .samples) $1, $(megabytes perf.data)"
    row mprofc mprofc --flat perf.data
    REPEATS=2 row 'perf report' perf report --stdio --children -g none
    row 'mprofc, with source lines' mprofc --annotate count_keys perf.data
    floor perf.data
}

if ! perf record -q --no-bpf-event -e cpu-clock -o perf.data true 2>/dev/null; then
    work perf.data
    note 'perf record' 'not installed, or not allowed'
    exit
fi
c++ -O2 -g -fno-omit-frame-pointer -pthread -o templates "$SOURCE_DIR/tests/data/perf-data/templates.cc"

record 100000 750000 -g
rows 'samples with frame pointers'

record 500000 18000 --call-graph=dwarf
rows 'samples with DWARF stacks and inlined frames'

# perf does not wait for the addr2line that finds its inlined frames, so the row above leaves it out.
perf stat -x , -e task-clock -o counted perf report --stdio --children -g none >/dev/null 2>&1
note 'perf report with its addr2line' "$(awk -F , '/task-clock/ { printf "%.1f s of CPU", $1 / 1000 }' counted)"
