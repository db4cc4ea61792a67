#!/bin/bash
# mprofc history, on files.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../browser/find.sh
. "$SOURCE_DIR/tests/browser/find.sh"

CHANGES='[.changes[] | [.kind, .from, .to, .change, (.causes[] | .name, .change)]]'
KINDS='[.changes[] | [.kind, .to, .causes[].name]]'

# points COUNT CODE: writes p00, p01 and so on, as folded stacks with a total of 20,000. CODE is awk,
# which may change the array `cost`, by stack, and `speed`, for the point `i`.
points() {
    rm -f p[0-9]*
    awk -v count="$1" 'BEGIN {
        for (i = 0; i < count; i++) {
            split("", cost)
            speed = 1
            cost["main"] = 1000; cost["main;parse"] = 2000; cost["main;parse;lex"] = 3000
            cost["main;check"] = 4000; cost["main;emit"] = 4500; cost["main;emit;write"] = 5500
            '"$2"'
            file = sprintf("p%02d", i)
            for (stack in cost)
                if (cost[stack] > 0) printf "%s %d\n", stack, cost[stack] * speed + 0.5 >file
            close(file)
        }
    }'
}

NOISE='speed = 1 + (i * 7 % 11 - 5) / 60;'
STEP='if (i >= 7) cost["main;parse"] += 500;'
CREEP='if (i > 11) cost["main;check"] += 120 * ((i < 17 ? i : 17) - 11);'

exact() {
    query "$1" history --exact "${@:2}" p[0-9]*
}

test_a_step_and_a_creep_in_every_format() {
    local format
    points 20 "$STEP $CREEP"
    same "$(exact "$CHANGES")" '[["step",6,7,0.025,"parse",500],["creep",11,17,0.035122,"check",720]]'
    same "$(exact '.points[7] | [.name, .commit, .total]')" '["p07",null,20500]'
    fits_schema history query.json
    for format in text markdown csv; do
        mprofc history --exact p[0-9]* --format $format >out
        golden history/exact.$format out
    done
    refuses 'expected one of text, json, csv, markdown, html' mprofc history p[0-9]* -f svg
}

test_a_step_far_below_the_noise_of_the_machine() {
    points 30 "$NOISE"
    same "$(query .changes history p[0-9]*)" '[]'
    points 30 "$NOISE $STEP"
    same "$(query "$KINDS" history p[0-9]*)" '[["step",7,"parse"]]'
    same "$(jq '.changes[0] | .change_min < 0.025 and 0.025 < .change_max and .change_min > 0.02' query.json)" true

    # Counts that vary as times do are treated as times.
    same "$(exact "$KINDS")" '[["step",7,"parse"]]'
}

test_the_suggested_comparison_runs() {
    points 30 "$NOISE $STEP"
    mkdir runs
    mv p[0-9]* runs
    mprofc history runs/* | sed -n 's/^To compare: //p' >suggested
    same "$(cat suggested)" 'mprofc diff runs/{p06,p05,p04} --vs runs/{p07,p08,p09}'
    exits 0 bash suggested
    has out 'Cause: parse'

    mprofc history runs/* --rename 's/^parse$/read it/' --unit ms | sed -n 's/^To compare: //p' >suggested
    exits 0 bash suggested
    grep -q '^Cause: read it, +[0-9.]* m\?s' out
}

test_everything_moving_together_is_uniform() {
    points 30 "$NOISE $STEP if (i >= 20) speed *= 1.5"
    same "$(query "$KINDS" history p[0-9]*)" '[["step",7,"parse"],["uniform",20]]'
    points 10 'if (i >= 4) speed = 1.1'
    same "$(exact "$CHANGES")" '[["uniform",3,4,0.1]]'
}

test_uneven_and_tiny_steps_add_up_to_creep() {
    points 20 'cost["main;check"] += 100 * (i > 3) + 250 * (i > 4) + 80 * (i > 7) + 170 * (i > 9)'
    same "$(exact "$CHANGES")" '[["creep",3,10,0.03,"check",600]]'
    points 60 'cost["main;check"] += 10 * int(i / 8)'
    same "$(exact "$CHANGES")" '[["creep",7,56,0.0035,"check",70]]'
    points 30 'cost["main;check"] += 20 * i + 900 * (i >= 15)'
    same "$(exact "$KINDS")" '[["creep",14,"check"],["step",15,"check"],["creep",29,"check"]]'
}

test_a_change_spread_over_small_functions() {
    points 8 'for (f = 0; f < 100; f++) cost["main;f" f] = 5 + 3 * (i >= 4)'
    same "$(exact "$CHANGES")" '[["step",3,4,0.014634]]'
}

test_one_point_is_a_step_only_in_exact_counts() {
    points 12 'if (i == 5) cost["main;parse"] *= 2'
    same "$(exact "$KINDS")" '[["step",5,"parse"],["step",6,"parse"]]'
    same "$(query '[.changes, .warnings]' history p[0-9]*)" '[[],[]]'
    points 12 "$NOISE"' if (i == 11) cost["main;parse"] *= 2'
    same "$(query '[.changes, .warnings[].code]' history p[0-9]*)" '[[],"last-point"]'
}

test_functions_are_followed_through_new_names() {
    local rename='{ cost["main;" name] = cost["main;check"]; delete cost["main;check"] }'
    points 20 "$CREEP"' name = "check.isra." i; '"$rename"
    same "$(exact "$CHANGES")" '[["creep",11,17,0.036,"check",720]]'
    points 20 "$CREEP"' name = i < 9 ? "verify" : "validate"; if (i < 14) '"$rename"
    same "$(exact "$CHANGES")" '[["creep",11,17,0.036,"check",720]]'
}

test_history_and_diff_give_a_function_one_name() {
    local each point
    for each in 'cache.cold=cache.cold' 'cache.cold cache=cache' 'cache cache.cold=cache' 'cache.isra.0=cache'; do
        for point in 0 1 2 3; do
            tr ' ' '\n' <<<"${each%=*}" | sed "s/.*/main;& $((point < 2 ? 100 : 900))/" >p$point
            echo 'main 1000' >>p$point
        done
        same "$(exact '.changes[].causes[].name')" "${each#*=}"
        same "$(query '.functions[0].name' diff --exact p0 p3)" "${each#*=}"
    done

    # An edit moves the line of a definition, so that is no part of the name.
    for point in 0 1 2 3; do
        printf '%b\n' 'mprofc-profile 1' 'metric\tn\tcount\texact\tnone' \
            "function\t1\tinit\t:1$point\ta.py" 'function\t2\tinit\t:5\tb.py' \
            "self\t1\t$((point < 2 ? 100 : 900))" 'self\t2\t1000' end >p$point
    done
    same "$(exact '.changes[].causes[].name')" 'init (a.py)'
    same "$(query '.functions[0].name' diff p0 p3)" 'init (a.py)'
}

test_cost_that_only_moved_is_no_change() {
    local extract='if (i >= 5) { cost["main;emit"] -= 1500; cost["main;emit;helper"] = 1500 + more }'
    points 12 "$extract"
    same "$(exact .changes)" '[]'
    points 12 "more = 400; $extract"
    same "$(exact "$CHANGES")" '[["step",4,5,0.02,"helper",400]]'
    points 12 "$NOISE"' if (i >= 5) { cost["main;emit"] -= 150; cost["main;emit;helper"] = 150 }'
    same "$(query .changes history p[0-9]*)" '[]'
    points 12 'if (i >= 5) { cost["main;parse"] += 3000; delete cost["main;parse;lex"] }'
    same "$(exact .changes)" '[]'
    points 12 'if (i >= 5) cost["main;log"] = 600'
    same "$(exact "$CHANGES")" '[["step",4,5,0.03,"log",600]]'
}

test_filters_top_and_threshold() {
    points 20 "$STEP $CREEP"
    same "$(exact "$CHANGES" --focus parse)" '[["step",6,7,0.1,"parse",500]]'
    same "$(exact "$KINDS" --hide parse)" '[["step",7,"main"],["creep",17,"check"]]'
    same "$(exact "[$KINDS, .omitted_changes]" --top 1)" '[[["creep",17,"check"]],1]'
    same "$(exact "$KINDS" --threshold 3%)" '[["creep",17,"check"]]'
    refuses 'the filters leave no cost' mprofc history p[0-9]* --focus nothing
    refuses p00 mprofc history p[0-9]* --metric nothing
    points 8 'if (i >= 5) cost["main;log"] = 600'
    same "$(exact "$CHANGES" --focus log)" '[["step",4,5,null,"log",600]]'
}

test_a_damaged_point_is_an_error_or_left_out() {
    local damage
    for damage in 'echo main -x >>p03' ': >p03' 'echo hello >p03' 'echo main 0 >p03'; do
        points 12 "$STEP"
        eval "$damage"
        refuses p03 mprofc history p[0-9]*
        same "$(exact '[(.points | length), .points[.changes[0].to].name]' --keep-going)" '[11,"p07"]'
        jq -r '.warnings[] | select(.code == "run-left-out").message' query.json >warnings
        has warnings p03
    done
    refuses missing mprofc history --keep-going p[0-9]* missing
    refuses 'p04 is an input' mprofc history --keep-going p[0-9]* -o p04
}

test_too_few_points() {
    points 5 ''
    refuses 'needs at least 6, or 3 of exact counts, and this has 5' mprofc history p[0-9]*
    refuses 'this has 2' mprofc history --exact p00 p01
    same "$(query .changes history --exact p00 p01 p02)" '[]'
    refuses 'expected at least 6 runs' mprofc history
    mkdir folder
    mv p[0-9]* folder
    refuses 'give folder/*' mprofc history folder
}

test_the_example_of_the_manual() {
    local page=$SOURCE_DIR/man/mprofc-history.1
    points 20 "$STEP $CREEP"
    sed -n '/^\$ mprofc history --exact p/,/^\.Ed/p' "$page" | sed '1d; $d' | grep -v '^\.\.\.' >shown
    mprofc history --exact p[0-9]* >out
    has_lines out shown
}

test_the_page_in_chromium() {
    find_browser chromium >missing || unavailable "$(cat missing)"
    points 20 "$STEP $CREEP"' cost["main;<img src=x></script>"] = 10'
    mprofc history --exact p[0-9]* -o history.html
    node "$SOURCE_DIR/tests/browser/history.js"
}

test_pauses_at_the_ends_are_no_steps() {
    local pauses='if (i == 4) cost["main;check"] += 2000; if (i == 6) cost["main;emit"] += 1800;'
    local ends='if (i < 2) cost["main"] += 600; if (i > 9) cost["main;parse"] += 700;'
    points 12 "$NOISE $pauses $ends"
    sed -i '1i [mprofc];timed 0' p[0-9]*
    same "$(query "$KINDS" history p[0-9]*)" '[]'
    points 12 "$NOISE $ends"
    sed -i '1i [mprofc];timed 0' p[0-9]*
    same "$(query "$KINDS" history p[0-9]*)" '[["step",2,"main"],["step",10,"parse"]]'
}

run_tests "$@"
