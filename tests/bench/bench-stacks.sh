#!/usr/bin/env bash
# perf text and folded stacks beside gprof2dot, pprof's format beside pprof, and Firefox's
# beside jq.
# shellcheck source=tests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

# text_rows TITLE FORMAT PEER-FORMAT SAMPLES
text_rows() {
    make-stacks "$2" "$4" >input
    work "$1, $(megabytes input)"
    row mprofc mprofc --flat input
    REPEATS=1 row gprof2dot gprof2dot --format "$3" input
    floor input
    for _ in {1..10}; do cat input; done >longer
    REPEATS=1 row 'mprofc, ten times as long' mprofc --flat longer
    rm longer
}

text_rows 'perf text' perf perf 50000
text_rows 'folded stacks' folded collapse 100000

mprofc input --output input.pb.gz
work "pprof, 50,000 stacks"
row mprofc mprofc --flat input.pb.gz
if command -v go >/dev/null; then
    REPEATS=2 row 'pprof -top' "$(CGO_ENABLED=0 go tool -n pprof)" -top input.pb.gz
else
    note 'pprof -top' 'not installed'
fi
row 'gzip -t' gzip -t input.pb.gz

make-stacks firefox 1150000 >input
work "Firefox Profiler JSON, $(megabytes input)"
row mprofc mprofc --flat input
REPEATS=1 row 'jq empty, which only parses it' jq empty input
floor input
