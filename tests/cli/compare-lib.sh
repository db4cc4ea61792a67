# shellcheck shell=bash
# Small profiles for the tests of diff and check, whose expected figures come from arithmetic.
# shellcheck source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# folded FILE LINE...: the first line is a stack of no weight, by which the format is recognised.
folded() {
    printf '%s\n' 'x;y 0' "${@:2}" >"$1"
}

# prof FILE KIND EVIDENCE RECORD...: a saved profile; records have "|" for tabs.
prof() {
    printf '%s\n' 'mprofc-profile 1' "metric|Ir|count|$2|$3" "${@:4}" end | tr '|' '\t' >"$1"
}

# graph FILE CALLS COST: main calls load and save, which both call parse; save 5 times, for 500.
graph() {
    prof "$1" exact arcs counts-calls 'function|1|main' 'function|2|load' 'function|3|save' \
        'function|4|parse' 'self|1|6000' 'self|2|2000' 'self|3|1000' "self|4|$(($3 + 500))" \
        "arc|1|2|1|$(($3 + 2000))" 'arc|1|3|1|1500' "arc|2|4|$2|$3" 'arc|3|4|5|500'
}

# scaled FILE PERCENT [PERCENT-OF-d]: four functions, 100,003 samples at 100%.
scaled() {
    folded "$1" "main;a $((400 * $2 + 1))" "main;b $((300 * $2 + 1))" "main;c $((200 * $2 + 1))" \
        "main;d $((100 * ${3:-$2}))"
}

# budget LINE...
budget() {
    printf '%s\n' "$@" >budget
}

# latency FILE LOW HIGH: f has 970 calls of about 100 ns, and 30 from LOW to HIGH.
latency() {
    prof "$1" exact none 'function|1|f' 'self|1|5' 'bucket|1|96|112|970|-|-' "bucket|1|$2|$3|30|-|-"
}

# shellcheck disable=SC2034 # for those who source this
STRICT=(--max-function-increase 5%)
