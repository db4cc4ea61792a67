#!/bin/bash
# The verdicts of mprofc check, and what it says of them. tests/unit/test-gate.c has the statistics.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# run FILE KIND PERCENT [PERCENT-OF-e] [RECORD...]: five functions, 100,000 in all at 100%.
run() {
    local costs=($((400 * $3)) $((250 * $3)) $((150 * $3)) $((100 * $3)) $((${4:-100} * $3))) id=0 name
    {
        printf '%s\n' 'mprofc-profile 1' "metric|time|count|${2/,/|none|}$([[ $2 == *,* ]] || echo '|none')" "${@:5}"
        for name in a b c d e; do
            id=$((id + 1))
            printf '%s\n' "function|$id|$name" "self|$id|${costs[id - 1]}"
        done
        echo end
    } | tr '|' '\t' >"$1"
}

# runs PREFIX PERCENT-OF-e FIRST-TIME TIME-STEP PERCENT...: timed runs. A FIRST-TIME of 0 is unknown.
runs() {
    local number=0 percent time records
    for percent in "${@:5}"; do
        time=$(($3 + number * $4))
        records=()
        (($3 == 0)) || records=("recorded|wall|$time|$((time + 1))")
        run "$1$((++number))" timed "$percent" "$2" "${records[@]}"
    done
}

test_a_pass_says_what_it_rules_out() {
    runs base 100 0 0 100 101 99
    runs new 100 0 0 101 102 100

    # The upper bound is at most 1% + t(2) sqrt(2 / 3)%, which is 4.5%.
    same "$(query '[.verdict, .total.change_min < 0, (.total.change_max | . > 0.03 and . < 0.046)]' \
        check base? --vs new?)" '["pass",true,true]'
    same "$(query '.inputs.new.totals' check base? --vs new?)" '[101000,102000,100000]'
    exits 0 mprofc check base? --vs new?
    grep -q '^Verdict: pass.* growth of more than [34]\..% in the total is ruled out' out
}

test_inconclusive_fails_unless_it_is_allowed() {
    runs base 100 0 0 60 100 140
    runs new 100 0 0 55 105 135
    exits 3 mprofc check base? --vs new?
    has out 'CPU time or instruction counts'
    has out '--iterations'
    lacks out 'record about'
    exits 0 mprofc check --allow-inconclusive base? --vs new?
    has out 'Verdict: inconclusive'
    runs new 100 0 0 600 610 620
    exits 1 mprofc check --allow-inconclusive base? --vs new?
}

test_the_advice_works() {
    local limit
    runs base 100 0 0 95 100 105
    exits 3 mprofc check base? --vs base?
    limit=$(grep -o 'widen the limit to [0-9]*%' out)
    exits 0 mprofc check --max-increase "${limit##* }" base? --vs base?

    # The error is 5% sqrt(2 / n). With t(4) = 2.78 that is 8.8%, and with t(3) = 3.18 it is 11.3%.
    same "$(query '.judgements[0].runs_needed' check base? --vs base?)" 5
}

test_more_samples_are_advised_if_they_would_do() {
    local samples
    printf 'a;b 100\n' >base
    samples=$(query '.judgements[0].samples_needed' check --drift 0 base base)
    printf 'a;b %s\n' $((samples + 1)) >base
    exits 0 mprofc check --drift 0 base base
    printf 'a;b %s\n' $((samples - 10)) >base
    exits 3 mprofc check --drift 0 base base
}

test_the_speed_of_the_machine_is_divided_out() {
    runs base 100 0 0 90 100 115 95 110
    runs new 200 0 0 85 100 105 90 95
    same "$(query '[.verdict, .judgements[0].change_at_equal_speed, .causes[].name]' \
        check base? --vs new?)" '["regressed",0.1,"e"]'
    exits 1 mprofc check base? --vs new?
    has out "with the machine's speed divided out, that is +10.0%"
    runs new 100 0 0 85 100 115 90 95
    exits 3 mprofc check base? --vs new?
}

test_a_function_that_did_not_get_faster_with_the_rest_is_no_regression() {
    runs base 100 0 0 100 101 99 100 100
    runs new 200 0 0 70 71 69 70 70
    exits 0 mprofc check base? --vs new?
}

test_builds_recorded_one_after_the_other_may_differ_by_the_machine() {
    runs base 100 10 10 100 101 99
    runs later 100 100 10 120 121 119
    runs between 100 15 10 120 121 119
    runs one 300 100 10 100 101 99
    runs hidden 200 100 10 90 91 89
    runs same 100 100 10 100 101 99
    same "$(query '[.verdict, .order, .judgements[0].reason]' check base? --vs later?)" \
        '["inconclusive","sequential","order"]'
    exits 3 mprofc check later? --vs base?
    exits 1 mprofc check base? --vs between?
    exits 1 mprofc check base? --vs one?
    exits 3 mprofc check base? --vs hidden?
    exits 0 mprofc check base? --vs same?
}

test_a_function_too_small_to_judge_allows_a_pass() {
    local number
    for number in 1 2 3; do
        printf 'main;big 10000\nmain;small %s\n' $((110 + number)) >"base$number"
        printf 'main;big 10000\nmain;small %s\n' $((130 + number)) >"new$number"
    done
    exits 0 mprofc check --max-function-increase 5% base? --vs new?
    has out 'Too small to judge: 1 function.'
}

test_counts_that_differ_between_runs_have_noise() {
    local percent
    for percent in 90 100 110 97 107 117; do run "$percent" exact "$percent"; done
    exits 3 mprofc check 90 100 110 --vs 97 107 117
    lacks out 'no noise'
    exits 1 mprofc check 100 100 100 --vs 107 107 107
    has out 'no noise'
}

test_no_verdict_rests_on_a_guessed_kind() {
    local kind
    for kind in exact sampled; do
        run base "$kind,kind-is-guessed=1" 100
        run new "$kind,kind-is-guessed=1" 125
        exits 3 mprofc check base new
        has out '--exact'
        exits 3 mprofc check base base
        exits 1 mprofc check --exact base new
    done

    # Callgrind's format would take this name for an exact count, and this unit is no count.
    local side
    for side in Ir:count A:bytes; do
        printf 'mprofc-profile 1\nmetric\t%s\t%s\texact\tnone\tkind-is-guessed=1\nfunction\t1\tf\nself\t1\t100\nend\n' \
            "${side%:*}" "${side#*:}" >guessed
        mprofc guessed -f callgrind >exported
        exits 3 mprofc check exported exported
    done
}

test_an_incomplete_profile_never_passes() {
    local fact
    run whole exact 100
    run slower exact 120
    printf '[rule r]\nmax-total=110k\n' >budget
    for fact in cut crashed; do
        run part exact 100 100 "fact|$fact"
        refuses "$fact" mprofc check whole part
        refuses "$fact" mprofc check part whole
        exits 0 mprofc diff whole part
    done
    for fact in missing-processes lost-samples; do
        run part exact 100 100 "fact|$fact"
        run slower-part exact 120 100 "fact|$fact"
        exits 3 mprofc check whole part
        exits 3 mprofc check part slower
        exits 3 mprofc check --budget budget part
        exits 1 mprofc check --budget budget slower-part
    done
}

test_processes_are_not_repeated_runs() {
    run parent exact 100 100 'run-id|x'
    run child exact 3 100 'run-id|x'
    refuses 'parent and child are parts of one run' mprofc check parent --vs parent child
    exits 0 mprofc check parent --vs parent parent
}

test_metrics_that_were_not_judged_are_named() {
    printf 'events: Ir Dr Dw\nfn=f\n1 5 6 0\n' >run
    exits 0 mprofc check run run
    has out 'Only Ir was judged. Also recorded, for --metric: Dr.'
}

run_tests "$@"
