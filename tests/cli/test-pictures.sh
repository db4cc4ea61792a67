#!/bin/bash
# dot, svg, and what can be said of html with no browser.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

PICTURES=$DATA/pictures
HOSTILE='</script><img src=x onerror=alert(1)>'

# large FUNCTIONS PADDING SHAPE
large() {
    awk -v functions="$1" -v padding="$2" -v shape="$3" -f "$PICTURES/large.awk" >large
}

# laid_out ARGUMENT...: has Graphviz read mprofc's graph, which must give it nothing to say.
laid_out() {
    mprofc "$@" -o graph.dot
    exits 0 dot -Tjson graph.dot
    same "$(cat err)" ''
    mv out graph.json
}

count_nodes() {
    grep -c '^ *f[0-9]* \[' "$1"
}

# xpath FILE EXPRESSION: `rect("main: ")` is the first frame whose tooltip starts so.
xpath() {
    local title='//*[local-name()="g"]/*[starts-with(., \1)]/../*[local-name()="rect"]'
    xmllint --xpath "string($(sed -E "s|rect\\((\"[^\"]*\")\\)|$title|" <<<"$2"))" "$1"
}

# page_data FILE FILTER: what jq's FILTER finds in the page's report.
page_data() {
    sed -n 's|^<script type="application/json" id="data-report">\(.*\)</script>$|\1|p' "$1" |
        jq -c "$2"
}

test_dot_golden() {
    cp "$PICTURES/graph.prof" .
    mprofc graph.prof -f dot >out
    golden pictures/graph.dot out
}

test_dot_has_the_arcs_of_the_json_and_boxes_cycles() {
    need dot jq
    laid_out "$PICTURES/graph.prof"
    # shellcheck disable=SC2016
    same "$(jq -c '[.objects[].label | split("\\n")[0]] as $n
                   | [.edges[] | [$n[.tail], $n[.head]]] | sort' graph.json)" \
        "$(query '(.functions | map({key: "\(.id)", value: .name}) | from_entries) as $n
                  | [.arcs[] | [$n["\(.caller)"], $n["\(.callee)"]]] | sort' "$PICTURES/graph.prof")"
    same "$(jq -c '[.objects[.objects[0].nodes[]].label | split("\\n")[0]] | sort' graph.json)" \
        '["even","odd"]'
    mprofc "$PICTURES/graph.prof" --bounds -f dot >out
    has out 'cheap\n~58.0 ms (58.0%)\nfrom 4.00 ms (4.0%) to 64.0 ms (64.0%)'
}

test_dot_is_pruned_unless_told_otherwise() {
    need dot
    large 2000 0 graph
    laid_out large
    same "$(count_nodes graph.dot)" 60
    has graph.dot 'Not drawn: 1,940 functions, with a self cost of'
    mprofc large --top 100 -o top.dot
    same "$(count_nodes top.dot)" 100
    mprofc large --threshold 0% -o all.gv
    same "$(count_nodes all.gv)" 2000
    lacks all.gv 'Not drawn'
    mprofc "$PICTURES/stacks.folded" --threshold 50% -o half.dot
    same "$(count_nodes half.dot)" 3
    has half.dot 'Not drawn: 5 functions, with a self cost of 530 (53.0%).'
}

test_dot_keeps_the_cheap_way_into_a_hot_cycle() {
    {
        printf 'mprofc-profile 1\ncounts-calls\nmetric\ttime\tnanoseconds\ttimed\testimated\n'
        printf 'function\t%s\t%s\n' 1 main 2 door 3 room
        for id in {4..50}; do printf 'function\t%s\tf%s\nself\t%s\t1\n' "$id" "$id" "$id"; done
        printf 'self\t3\t100000\narc\t1\t2\t1\narc\t2\t3\t5\narc\t3\t2\t4\nend\n'
    } >cycle.prof
    mprofc cycle.prof -o graph.dot
    same "$(count_nodes graph.dot)" 3
    has graph.dot 'label="door'
}

test_names_stay_text_in_dot() {
    need dot jq xmllint
    printf 'main;%030000d 7\n' 1 | cat "$PICTURES/hostile.folded" - >names.folded
    laid_out names.folded
    same "$(jq -c '[(.objects, .edges) | length]' graph.json)" '[9,8]'
    jq -r '.objects[]._ldraw_[].text // empty' graph.json >drawn
    has drawn "$HOSTILE"
    has drawn '"] a -> b [label="\N'
    has drawn ']]>&amp'
    dot -Tsvg graph.dot | xmllint --nonet --noout -
}

test_svg_golden() {
    cp "$PICTURES/stacks.folded" .
    mprofc stacks.folded -f svg >out
    golden pictures/stacks.svg out
}

# The graph is 1,176 pixels wide, from x = 12, and frames stand half a pixel apart.
test_svg_frames_are_as_wide_as_their_cost() {
    need xmllint
    mprofc "$PICTURES/stacks.folded" -o flame.svg
    same "$(xpath flame.svg 'rect("parse: 600 (60.0%)")/@width')" 705.10
    same "$(xpath flame.svg 'rect("eval: 379 (37.9%)")/@x')" 717.60
    mprofc "$PICTURES/stacks.folded" --inverted -o flame.svg
    same "$(xpath flame.svg 'rect("malloc: 400 (40.0%)")/@width')" 469.90
    same "$(xpath flame.svg 'rect("lex: 150 (15.0%)")/@x')" 306.00
}

test_svg_accounts_for_what_it_prunes() {
    mprofc "$PICTURES/stacks.folded" --threshold 10% -o flame.svg
    has flame.svg '5 frames too thin or deep to draw, which cost 150 (15.0%).'
    has flame.svg '<title>main: 1,000 (100.0%)'
    printf 'main;big 1000000\nmain;tiny 1\nmain;small 2\n' >thin.folded
    mprofc thin.folded --inverted -o flame.svg
    has flame.svg '2 frames too thin or deep to draw, which cost 3 (0.0%).'
}

test_svg_of_a_graph_says_that_it_is_inferred() {
    exits 0 mprofc "$PICTURES/graph.prof" -f svg
    has err 'inferred'
    has out 'inferred'
    has out '<title>leaf: ~54.0 ms (54.0%)'
}

test_names_stay_text_in_svg_and_html() {
    need xmllint
    cp "$PICTURES/hostile.folded" '<img>.folded'
    mprofc '<img>.folded' -o flame.svg
    same "$(xpath flame.svg "rect(\"$HOSTILE: \")/../*[3]")" "$HOSTILE"
    same "$(xpath flame.svg 'count(//*[local-name()="script" or local-name()="img"])')" 0
    mprofc '<img>.folded' -o page.html
    same "$(grep -o '</script' page.html | wc -l)" 4
    lacks page.html '<!--'
    has page.html '<title>&#60;img&#62;.folded'
}

test_pictures_have_short_names() {
    local format
    for format in dot svg; do
        mprofc "$PICTURES/names.prof" -o "short.$format"
        mprofc "$PICTURES/names.prof" -o "full.$format" --full-names
        has "short.$format" '::scan'
        has "short.$format" 'peek (inlined)'
        lacks "short.$format" wchar_t
        has "full.$format" wchar_t
    done
}

test_dot_shows_what_was_measured_within_a_cycle() {
    mprofc "$PICTURES/cycle.callgrind" -o graph.dot
    same "$(grep style=dashed graph.dot | grep -Eo 'label=" [0-9]+' | cut -c9- | xargs)" '60 35 25 25'
}

test_a_page_has_source_only_if_asked() {
    printf '%s\n' 'odd even third' 'private text' '' '' >parity.c
    mprofc "$PICTURES/cycle.callgrind" -o plain.html
    mprofc "$PICTURES/cycle.callgrind" -o annotated.html --annotate odd
    lacks plain.html 'private text'
    has annotated.html 'private text'
    refuses --annotate mprofc "$PICTURES/cycle.callgrind" -f html --annotate 'a('
}

test_svg_of_a_diff_is_coloured_by_change() {
    need xmllint
    mprofc diff --exact "$PICTURES/stacks.folded" "$PICTURES/changed.folded" -o flame.svg
    same "$(xpath flame.svg 'rect("cache: 0 → 51 (new)")/@fill')" '#f8695c'
    same "$(xpath flame.svg 'rect("operator[]: 1 → 0 (-100.0%)")/@fill')" '#54a0fa'
    same "$(xpath flame.svg 'rect("add: 99 → 99 (0.0%)")/@fill')" '#e2e5ea'
}

test_a_diff_draws_the_mean_of_its_runs() {
    cp "$PICTURES/stacks.folded" again.folded
    mprofc diff --exact "$PICTURES/stacks.folded" again.folded --vs "$PICTURES/changed.folded" \
        -o flame.svg
    has flame.svg '<title>parse: 600 → 1,200 (+100.0%)'
}

test_a_profile_with_no_cost_gives_pictures_that_say_so() {
    need dot xmllint
    printf 'mprofc-profile 1\nmetric\ttime\tnanoseconds\ttimed\tstacks\nend\n' >empty.prof
    laid_out empty.prof
    has graph.dot 'has no cost'
    mprofc empty.prof -o flame.svg
    xmllint --noout flame.svg
    has flame.svg 'has no cost'
}

test_the_page_refers_to_nothing_else() {
    mprofc "$PICTURES/graph.prof" -o page.html
    same "$(grep -Eo '(src|href)="[^"]*"|https?://|url\(|@import|^import ' page.html)" 'href="data:,"'
}

test_a_large_page_keeps_its_size_and_its_sums() {
    need jq
    large 50000 150 graph
    mprofc large -o page.html
    (($(wc -c <page.html) < 10000000)) || fail "the page has $(wc -c <page.html) bytes"
    same "$(page_data page.html '[.metrics[] | (.functions | length) + .omittedFunctions,
                                  ([.functions[][1]] | add) + .omittedCost - .total,
                                  ([.frames[][2]] | add) - .total]')" \
        '[50000,0,0,50000,0,0,50000,0,0]'
}

run_tests "$@"
