#!/bin/bash
# How often mprofc check --run is right with real perf runs, and how soon. TRIALS is per row.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

TRIALS=${TRIALS:-100}
ROUNDS=3000

# Where perf may read the kernel's symbols, as root's does, that takes longer than this program
# runs, and doubles the time of a trial. Most users' may not, so that right is given up here.
AS_USER=(setpriv --bounding-set=-syslog)
"${AS_USER[@]}" true 2>/dev/null || AS_USER=(env)

# build NAME FLAG...
build() {
    "${CC:-cc}" -O1 -fno-omit-frame-pointer -pthread -o "$1" "$SOURCE_DIR/tests/data/run/work.c" "${@:2}"
}

median() {
    sort -n | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# try_mprofc PROGRAM: leaves the median time to a verdict in SECONDS_TAKEN.
try_mprofc() {
    local counts=(0 0 0 0) named=0 trial start status text
    : >seconds
    for ((trial = 0; trial < TRIALS; trial++)); do
        start=$EPOCHREALTIME status=0
        "${AS_USER[@]}" mprofc check --run --with perf "./base $ROUNDS" "./$1 $ROUNDS" \
            >verdict 2>errors || status=$?
        awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.2f\n", end - start }' >>seconds
        ((status != 2)) || { cat errors >&2 && exit 2; }
        counts[status]=$((counts[status] + 1))
        if ((status == 1)) && grep -q '^Cause: extra' verdict; then named=$((named + 1)); fi
    done
    SECONDS_TAKEN=$(median <seconds)
    text="${counts[0]} pass, ${counts[3]} inconclusive, ${counts[1]} regressed"
    [[ $1 == same ]] || text+=", $named with the function named"
    note "mprofc, $TRIALS trials, no kernel symbols" "$text; median $SECONDS_TAKEN s to a verdict"
}

# try_hyperfine PROGRAM: it gives a ratio and its deviation, and leaves the verdict to the reader.
try_hyperfine() {
    local trials=$(((TRIALS + 9) / 10)) trial start runs
    if ! command -v hyperfine >/dev/null; then
        note hyperfine 'not installed'
        return
    fi
    start=$EPOCHREALTIME
    hyperfine -N --runs 5 "./base $ROUNDS" "./$1 $ROUNDS" &>/dev/null
    runs=$(awk -v start="$start" -v end="$EPOCHREALTIME" -v allowed="$SECONDS_TAKEN" \
        'BEGIN { print int(5 * allowed / (end - start)) + 1 }')
    for ((trial = 0; trial < trials; trial++)); do
        hyperfine -N --warmup 1 --runs "$runs" --export-csv times.csv "./base $ROUNDS" "./$1 $ROUNDS" &>/dev/null
        awk -F, 'NR > 1 { mean[NR] = $2; squares += ($3 / $2) ^ 2 }
            END { ratio = mean[3] / mean[2]; print ratio, ratio * sqrt(squares) }' times.csv
    done >ratios
    note "hyperfine, $trials trials of the same time" "$(sort -n ratios | awk '
        NR == 1 { lowest = $1 } { highest = $1; over += $1 > 1.05; clear += $1 - $2 > 1 }
        END { printf "ratios from %.2f to %.2f; %d over 1.05; %d slower by more than the deviation shown; no cause",
            lowest, highest, over, clear }')"
}

# try_both CONDITION
try_both() {
    work "check --run, $1, unchanged build"
    try_mprofc same
    try_hyperfine same
    work "check --run, $1, a function adds 10%"
    try_mprofc slow
    try_hyperfine slow
}

# On every processor, work that comes and goes. It ends when the file `busy` is removed.
start_load() {
    local job
    touch busy
    for ((job = 0; job < $(nproc); job++)); do
        while [[ -e busy ]]; do
            head -c $((RANDOM * 500)) /dev/urandom | gzip >/dev/null
            sleep "0.0$((RANDOM % 10))"
        done &
    done
}

if ! perf record -q -N --no-bpf-event -e cpu-clock -o /dev/null true 2>/dev/null; then
    work 'check --run'
    note perf 'cannot record here'
    exit
fi
build base
build same
build slow -DEXTRA=10
try_both idle
trap 'rm -f busy; wait' EXIT
start_load
try_both 'beside a competing load'
