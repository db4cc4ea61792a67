#!/bin/bash
# The quality of the verdict of mprofc check: in a seeded simulation, and on real recordings.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

RECORDINGS=20
STRICT=(--max-function-increase 10%)

# count_verdicts LABEL OPTION...: checks each line of operands that comes in.
count_verdicts() {
    local label=$1 operands counts=(0 0 0 0) named=0 status text
    shift
    while read -ra operands; do
        status=0
        mprofc check "$@" "${operands[@]}" >verdict 2>errors || status=$?
        ((status != 2)) || { cat errors >&2 && exit "$status"; }
        counts[status]=$((counts[status] + 1))
        if ((status == 1)) && grep -q '^Cause: checksum' verdict; then named=$((named + 1)); fi
    done
    text="${counts[0]} pass, ${counts[3]} inconclusive, ${counts[1]} regressed"
    [[ $label == unchanged* ]] || text+=", $named with it named first"
    note "$label" "$text"
}

# pairs NEW-PREFIX
pairs() {
    local i j
    for ((i = 1; i <= RECORDINGS; i++)); do
        for ((j = 1; j <= RECORDINGS; j++)); do
            ((i == j)) || echo "same$i.prof $1$j.prof"
        done
    done
}

# fives NEW-PREFIX: 200 draws of two groups of five that share no recording.
fives() {
    awk -v count="$RECORDINGS" -v prefix="$1" 'BEGIN {
        srand(1)
        for (draw = 0; draw < 200; draw++) {
            split("", taken)
            for (n = 0; n < 10; n++) {
                do i = int(rand() * count) + 1; while (i in taken)
                taken[i] = 1
                printf "%s%s%d.prof ", n == 5 ? "--vs " : "", n < 5 ? "same" : prefix, i
            }
            print ""
        }
    }'
}

# Five recordings in a row against another five in a row, which slow changes of speed tell apart.
blocks() {
    local i j
    for ((i = 1; i + 4 <= RECORDINGS; i++)); do
        for ((j = 1; j + 4 <= RECORDINGS; j++)); do
            ((i - j < 5 && j - i < 5)) ||
                echo "$(seq -s ' ' -f 'same%g.prof' "$i" $((i + 4))) --vs" \
                    "$(seq -s ' ' -f 'same%g.prof' "$j" $((j + 4)))"
        done
    done
}

build() {
    "${CC:-cc}" -O1 -g -fno-omit-frame-pointer "${@:2}" -o "$1" \
        "$SOURCE_DIR/tests/data/compare/workload.c"
}

try_perf() {
    local i program
    work "perf, $RECORDINGS recordings of each build"
    if ! perf record -q -e cpu-clock -o perf.data true 2>/dev/null; then
        note perf 'cannot record here'
        return
    fi
    for ((i = 1; i <= RECORDINGS; i++)); do
        for program in same slow; do
            perf record -q -N -e cpu-clock -F 4999 -g -o perf.data "./$program" 600
            mprofc perf.data -o "$program$i.prof" 2>/dev/null
        done
    done
    note 'the slow build' "$(mprofc diff same*.prof --vs slow*.prof | grep -m 1 -o '[+-][0-9.]*%' | head -n 1) in all"
    note 'drift' "$(mprofc diff same?.prof --vs same??.prof 2>&1 | grep -o 'measured at [0-9.]*%')"
    pairs same | count_verdicts 'unchanged, single runs'
    fives same | count_verdicts 'unchanged, fives'
    fives same | count_verdicts 'unchanged, fives, functions too' "${STRICT[@]}"
    blocks | count_verdicts 'unchanged, fives in a row, functions too' "${STRICT[@]}"
    fives slow | count_verdicts 'one function doubled, fives'
    fives slow | count_verdicts 'one function doubled, fives, functions too' "${STRICT[@]}"
}

try_callgrind() {
    local program
    work 'callgrind'
    if ! command -v valgrind >/dev/null; then
        note valgrind 'not installed'
        return
    fi
    cp same also
    for program in same also slow; do
        valgrind -q --tool=callgrind --callgrind-out-file="$program.out" "./$program" 20
    done
    echo same.out also.out | count_verdicts 'unchanged, limits of 0.1%' \
        --max-increase 0.1% --max-function-increase 0.1%
    echo same.out slow.out | count_verdicts 'one function doubled'
}

simulate Simulated simulate-gate
build same
build slow -DCHECKSUM_PASSES=4
try_perf
try_callgrind
