# shellcheck shell=bash
# What the benchmarks share. Each is run by tests/bench/run in an empty folder, makes its inputs
# there, and prints rows of the one table.

set -euo pipefail
SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export SOURCE_DIR LC_ALL=C
export PATH=$BUILD_DIR:$BUILD_DIR/tests/bench:$PATH

# work TITLE: starts a group of rows. Its first row is the one that the others are compared with.
work() {
    WORK=$1
    FIRST_CPU=
}

# row LABEL COMMAND...: the best of REPEATS runs, by default 3. Leaves the figure in CPU.
row() {
    local label=$1 figures wall peak
    shift
    if ! command -v "$1" >/dev/null; then
        note "$label" "not installed"
        return
    fi
    figures=$(measure "${REPEATS:-3}" "$@")
    read -r CPU wall peak <<<"$figures"
    FIRST_CPU=${FIRST_CPU:-$CPU}
    printf '| %s | %s | %s | %s | %s | %s |%s\n' "$WORK" "$label" "$CPU" "$wall" "$peak" \
        "$(ratio "$CPU" "$FIRST_CPU")" "$(beside_baseline "$@")"
    WORK=
}

ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'
}

# beside_baseline COMMAND...: a last cell, with the CPU time of an mprofc command over that of the
# program that BASELINE names. The two take turns, so that a slow minute affects both.
beside_baseline() {
    local round ours theirs
    [[ -n ${BASELINE:-} && $1 == mprofc ]] || return 0
    for ((round = 0; round < ${REPEATS:-3} + 2; round++)); do
        theirs=$(measure 1 "$BASELINE" "${@:2}" 2>/dev/null) || return 0
        ours=$(measure 1 "$@")
        echo "${ours%% *} ${theirs%% *}"
    done | awk 'NR == 1 || $1 < a { a = $1 } NR == 1 || $2 < b { b = $2 } END { if (NR) printf " %.2f |", a / b }'
}

# floor FILE...: what it costs just to get the same bytes.
floor() {
    row 'wc -l' wc -l "$@"
}

# note LABEL TEXT: a row for a result that is not a time.
note() {
    printf '| %s | %s: %s | | | | |\n' "$WORK" "$1" "$2"
    WORK=
}

# simulate PREFIX PROGRAM: a note for each line of group, title and outcomes that PROGRAM prints.
simulate() {
    local group last='' title outcomes
    while IFS=$'\t' read -r group title outcomes; do
        [[ $group == "$last" ]] || work "$1, $group"
        last=$group
        note "$title" "$outcomes"
    done < <("$2")
}

# megabytes FILE...
megabytes() {
    cat "$@" | wc -c | awk '{ printf "%.0f MB", $1 / 1e6 }'
}
