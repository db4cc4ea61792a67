#!/bin/bash
# Filters, bounds and trees on a call graph and on one ten times as large, and short C++ names.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# graph SHAPE SIZE: each function calls the next and three others. In a "cycle" those are anywhere,
# and in a "ladder" further down. A "measured" cycle has a cost on each arc.
graph() {
    awk -v shape="$1" -v count="$2" 'BEGIN {
        srand(1)
        print "mprofc-profile 1\ncounts-calls"
        printf "metric\tn\tcount\texact\t%s\n", shape == "measured" ? "arcs" : "estimated"
        for (i = 1; i <= count; i++) printf "function\t%d\tf%d\n", i, i
        for (i = 1; i <= count; i++) printf "self\t%d\t%d\n", i, 1 + rand() * 1000
        for (i = 1; i < count; i++) {
            for (k = 0; k < 4; k++) {
                low = shape == "ladder" ? i + 1 : 2
                callee = k == 0 ? i + 1 : low + int(rand() * (count - low))
                printf "arc\t%d\t%d\t%d", i, callee, 1 + rand() * 9
                print shape == "measured" ? "\t" 1 + int(rand() * 5000) : ""
            }
        }
        print "end"
    }' >"$1-$2.prof"
}

# growth LABEL SHAPE ARGUMENT...
growth() {
    local size cpu peak text='' times=()
    for size in 1000 10000 100000; do
        [[ -e $2-$size.prof ]] || graph "$2" $size
        read -r cpu _ peak <<<"$(measure $((size < 100000 ? 5 : 2)) mprofc "$2-$size.prof" "${@:3}")"
        times+=("$cpu")
        text+="${text:+, }$cpu s"
    done
    note "$1" "$text and $peak MiB: $(awk "BEGIN {
        printf \"%.1f and %.1f\", ${times[1]} / ${times[0]}, ${times[2]} / ${times[1]} }") times"
}

FLAT=(--flat --top 20)
work '1,000, 10,000 and 100,000 functions'
growth 'no filter, on a cycle' cycle "${FLAT[@]}"
growth '--hide of half a cycle' cycle "${FLAT[@]}" --hide '[02468]$'
growth '--hide of half a measured cycle' measured "${FLAT[@]}" --hide '[02468]$'
growth '--hide of half an acyclic graph' ladder "${FLAT[@]}" --hide '[02468]$'
growth '--focus within a cycle' cycle "${FLAT[@]}" --focus '^f77$'
growth '--root within a measured cycle' measured "${FLAT[@]}" --root '^f77$'
growth '--bounds of all of a cycle' cycle --flat --bounds
growth '--bounds of all of an acyclic graph' ladder --flat --bounds
growth '--tree of a measured cycle' measured --tree

# Ten instances of each of 10,000 templates.
awk 'BEGIN {
    for (i = 0; i < 100000; i++)
        printf "main;_ZN3app6detail11Parser%05dISt6vectorISt4pairI5Node%dlESaIS4_EEE4scanERKS6_ %d\n",
            i / 10, i % 10, 1 + i
}' >templates.folded
work '100,000 C++ templates, the first 20'
row 'mprofc --flat' mprofc templates.folded "${FLAT[@]}"
row 'with --full-names' mprofc templates.folded "${FLAT[@]}" --full-names
row 'with --hide' mprofc templates.folded "${FLAT[@]}" --hide '^Parser0'
row 'all rows' mprofc templates.folded --flat
