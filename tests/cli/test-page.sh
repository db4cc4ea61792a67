#!/bin/bash
# The HTML report in real browsers. This makes the pages that tests/browser/page.js then uses.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../browser/find.sh
. "$SOURCE_DIR/tests/browser/find.sh"

# page NAME ARGUMENT...: writes NAME.html, and NAME.json to hold it to.
page() {
    local name=$1
    shift
    mprofc "$@" -o "$name.html" || [[ $? == 1 ]]
    mprofc "$@" -o "$name.json" || [[ $? == 1 ]]
}

make_profile_pages() {
    page stacks "$DATA/pictures/stacks.folded"
    page top "$DATA/pictures/stacks.folded" --top 2 --sort name --inverted
    page hostile "$DATA/pictures/hostile.folded"
    page graph "$DATA/pictures/graph.prof" --bounds
    page memory "$DATA/pictures/graph.prof" -m memory
    printf 'mprofc-profile 1\nmetric\ttime\tnanoseconds\ttimed\tstacks\nend\n' >empty.prof
    page empty empty.prof
    awk 'BEGIN { for (i = 0; i < 30000; i++) printf "f%d;", i % 7; print "bottom 5" }' >deep.folded
    page deep deep.folded
    page cycle "$DATA/pictures/cycle.callgrind"
    sed 's/^1 60$/1 200/' "$DATA/pictures/cycle.callgrind" >overcounted.callgrind
    page overcounted overcounted.callgrind
    page overcounted-diff diff "$DATA/pictures/cycle.callgrind" overcounted.callgrind
    page warned "$DATA/pictures/cycle.callgrind" --annotate . --hide "no such name $(seq -s ' ' 90)"
    sed 's/^end$/arc\t6\t4\t100\nend/' "$DATA/pictures/graph.prof" >shared-cycle.prof
    page shared-cycle shared-cycle.prof
    page names "$DATA/pictures/names.prof"
    page full-names "$DATA/pictures/names.prof" --full-names
    printf '%s\n' 'int odd(int n)' '{' '    return n && even(n - 1); /* </script> */' '}' >parity.c
    page annotated "$DATA/pictures/cycle.callgrind" --annotate '^(odd|even)$'
    awk -v name="$(printf 'x%.0s' {1..2100})" 'BEGIN { print "a;" name "1 7\nb;" name "2 5" }' >long
    page long long
    echo "$(printf 'Long%.0s' {1..20})::the_name_that_matters(int) 1" >scoped.folded
    page scoped scoped.folded --full-names

    # The hot functions lie 60 frames down: one in a wide frame, and one in 200 thin ones.
    awk 'BEGIN { for (i = 0; i < 60; i++) top = top "level" i ";"
                 print top "wide 1000"
                 for (i = 0; i < 200; i++) print top "path" i ";scattered;below 5" }' >buried.folded
    page buried buried.folded
    page pruned buried.folded --threshold 10 --sort inclusive
    page short buried.folded --top 1
}

# estimated COST UNATTRIBUTED: a and b share the COST of leaf by their calls, one to three.
estimated() {
    printf '%s\n' 'mprofc-profile 1' "metric|n|count|exact|estimated|unattributed=$2" counts-calls \
        'function|1|a' 'function|2|b' 'function|3|leaf' "self|3|$1" 'arc|1|3|1' 'arc|2|3|3' end |
        tr '|' '\t'
}

make_comparison_pages() {
    local base=$DATA/pictures/stacks.folded new=$DATA/pictures/changed.folded
    page diff diff --exact "$base" "$new"
    page regressed check --exact "$base" "$new"
    page pass check --exact "$base" "$base"
    page hostile-check check --exact "$base" "$DATA/pictures/hostile.folded"
    printf '[rule all]\nmax-total = 1200\n' >budget.ini
    page budget check --exact --budget budget.ini "$new"
    estimated 40 5 >before.prof
    estimated 80 9 >after.prof
    page estimated diff before.prof after.prof
    sed 's/^arc\t2\t4\t90/arc\t2\t4\t900/; s/^self\t6\t10000000/self\t6\t15000000/' \
        "$DATA/pictures/graph.prof" >more-calls.prof
    for sort in inclusive calls name; do
        page "by-$sort" diff --exact "$DATA/pictures/graph.prof" more-calls.prof --sort $sort --top 3
    done
    sed 's/^3 40$/3 90/' "$DATA/pictures/cycle.callgrind" >slower.callgrind
    page slower check "$DATA/pictures/cycle.callgrind" slower.callgrind
}

make_large_pages() {
    awk -v functions=12000 -v padding=900 -v shape=graph -f "$DATA/pictures/large.awk" >large.prof
    mprofc large.prof -o large.html
    mprofc large.prof --top 1 -o large.json
    awk -v padding="$(printf 'x%.0s' {1..100})" \
        'BEGIN { for (i = 0; i < 25000; i++) print "main;function" i padding, i + 1 }' >many.folded
    mprofc many.folded -o many.html
    mprofc many.folded --top 1 -o many.json
}

browse() {
    find_browser "$1" >missing || unavailable "$(cat missing)"
    make_profile_pages
    make_comparison_pages
    make_large_pages
    node "$SOURCE_DIR/tests/browser/page.js" "$1"
}

test_the_page_in_chromium() {
    browse chromium
}

test_the_page_in_firefox() {
    browse firefox
}

run_tests "$@"
