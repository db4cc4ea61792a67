#!/bin/bash
# gmon.out beside GNU gprof: a large call graph, a small real run, and a sum of many runs.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../cli/gmon-lib.sh
. "$SOURCE_DIR/tests/cli/gmon-lib.sh"

stub_program 50000 large
random_script large 50000 220000 10 1 | host_gmon tagged >large.gmon
work "gmon.out, 50,000 functions and 220,000 arcs, whole listing"
row 'mprofc gprof -b' mprofc gprof -b large large.gmon
row 'mprofc' mprofc --flat --call-graph large large.gmon
row 'mprofc --top 20' mprofc --top 20 large large.gmon
REPEATS=1 row 'gprof -b' gprof -b large large.gmon
floor large large.gmon

small=("$SOURCE_DIR"/tests/data/gmon/x86_64-pie/{workload,gmon.out})
work "gmon.out, 11 functions"
REPEATS=50 row 'mprofc gprof -b' mprofc gprof -b "${small[@]}"
REPEATS=50 row 'gprof -b' gprof -b "${small[@]}"

stub_program 2000 medium
random_script medium 2000 8000 10 2 | host_gmon tagged >run.0
for ((i = 1; i < 1000; i++)); do ln run.0 "run.$i"; done
work "gmon.out, sum of 1,000 runs of 2,000 functions"
row 'mprofc --flat' mprofc --flat medium run.*
row 'mprofc --flat --jobs 1' mprofc --flat --jobs 1 medium run.*
row 'mprofc gprof -bp' mprofc gprof -bp medium run.*
REPEATS=1 row 'gprof -bp' gprof -bp medium run.*
floor run.*
