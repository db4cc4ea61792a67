#!/bin/bash
# The rules of a budget file.
# shellcheck source=compare-lib.sh
. "$(dirname "$0")/compare-lib.sh"

test_rules_that_hold_show_their_figures() {
    graph new 14 1400
    budget '[rule p]' 'match=parse' 'max-self=2000' 'max-calls=20'
    exits 0 mprofc check --budget budget new
    has out 'Rule p (max-self) is at 1,900, within the cap of 2,000.'
    has out 'Rule p (max-calls) is at 19, within the cap of 20.'
}

test_a_filtered_graph_is_not_judged_as_exact() {
    graph run 5 500
    same "$(query '[.warnings[].code]' diff run run --focus load)" '["filters-estimate"]'
    budget '[rule parse]' match=parse max-self=600
    same "$(query .verdict check --budget budget run --focus load)" inconclusive
    budget '[rule all]' max-total=3000
    same "$(query .verdict check --budget budget run --focus load)" inconclusive
    same "$(query .verdict check --budget budget run --hide load || true)" regressed
}

# a is the only way into the cycle, so it costs all of it, though its own share is a tenth.
test_a_rule_on_a_cycles_entry_takes_the_whole_cycle() {
    prof run exact estimated counts-calls 'function|1|main' 'function|2|a' 'function|3|b' \
        'self|2|100' 'self|3|900' 'arc|1|2|1' 'arc|2|3|1' 'arc|3|2|1'
    budget '[rule a]' 'match=^a$' max-inclusive=999
    exits 1 mprofc check --budget budget run
    has out 'is at 1,000'
}

test_caps_need_no_baseline() {
    local key match at
    graph new 14 1400
    while read -r key at match; do
        budget '[rule r]' "${match:+match=$match}" "$key=$at"
        exits 0 mprofc check --budget budget new
        budget '[rule r]' "${match:+match=$match}" "$key=$((at - 1))"
        exits 1 mprofc check --budget budget new
    done <<'END'
max-total 10900
max-calls 21
max-self 3900 ^(load|parse)$
max-inclusive 3400 ^\w+d$
max-inclusive 3900 ^(load|parse)$
max-calls 19 parse
END
    folded new 'main;a;b 20' 'main;b;a 10' 'main 70'
    budget '[rule r]' 'match=^[ab]$' 'max-share=30%' 'max-inclusive=30ms'
    exits 0 mprofc check --exact --unit ms --budget budget new
    budget '[rule r]' 'match=^[ab]$' 'max-inclusive=29.9%'
    exits 1 mprofc check --exact --budget budget --vs new new
}

test_calls_that_differ_between_runs_have_noise() {
    local calls
    for calls in 5 14 25 16; do graph "$calls" "$calls" 500; done
    budget '[rule p]' 'match=parse' 'max-calls-increase=5%'
    exits 3 mprofc check --budget budget 5 14 25 --vs 5 16 25
    exits 1 mprofc check --budget budget 14 14 14 --vs 16 16 16
}

test_a_cap_knows_noise() {
    scaled new 100
    budget '[rule r]' 'max-total=95k'
    same "$(query .verdict check --budget budget new)" inconclusive
    exits 1 mprofc check --budget budget new new new
}

test_rules_have_increases_of_their_own() {
    graph base 5 500
    graph new 14 1400
    budget '[rule all]' 'max-increase=9%' '[rule p]' 'match=parse' 'max-self-increase=900'
    exits 0 mprofc check "${STRICT[@]}" --budget budget base new
    exits 1 mprofc check --max-increase 5% --budget budget base new
    refuses 'budget:2: max-increase needs a baseline' mprofc check --budget budget new
    budget '[rule p]' 'match=parse' 'max-calls-increase=89%'
    exits 1 mprofc check --max-increase 50% --budget budget base new
    has out 'Rule p (max-calls-increase) went from 10 to 19 (+90.0%)'
}

test_a_rule_that_cannot_be_checked_is_an_error() {
    folded base 'main;parse 100'
    folded new 'main;read 100'
    budget '[rule r]' 'match=^pasre$' 'max-self=1'
    refuses 'budget:1: rule r' mprofc check --budget budget base
    budget '[rule r]' 'match=parse' 'max-self=1'
    refuses 'only in the baseline' mprofc check --budget budget base new
    refuses '--max-increase needs a baseline' mprofc check --max-increase 1% --budget budget base
    echo optional=true >>budget
    exits 0 mprofc check --exact --budget budget base new
    budget '[rule r]' 'max-total=1ms'
    refuses 'budget:2: max-total: expected an amount in count' mprofc check --budget budget base
    budget '[rule r]' 'max-calls=1'
    refuses 'does not count calls' mprofc check --budget budget base
}

# In data/mercury/calc, parse is estimated at 200 ms, and costs from 100 to 500 ms.
test_a_cap_on_an_estimate_is_held_to_its_bounds() {
    local cap
    for cap in 50ms:regressed 150ms:inconclusive 400ms:inconclusive 500ms:pass; do
        printf '[rule a]\nmatch=parse\nmax-inclusive=%s\n' "${cap%:*}" >budget
        same "$(query .verdict check --exact --budget budget "$DATA/mercury/calc")" "${cap#*:}"
    done
}

test_a_budget_limits_percentiles() {
    local rule status
    latency base 1024 1280
    latency new 4096 5120
    while read -r status rule; do
        budget '[rule r]' match=f "$rule"
        exits "$status" mprofc check --budget budget base base base --vs new new new
    done <<'END'
0 max-p99=6us
3 max-p99=4.5us
1 max-p99=4us
0 max-p50=120ns
1 max-p99-increase=50%
0 max-p99-increase=5us
0 max-p90-increase=20%
3 max-p90-increase=1%
END
    graph none 5 500
    budget '[rule r]' match=parse max-p99=1s
    refuses 'has no latency histogram' mprofc check --budget budget none
}

run_tests "$@"
