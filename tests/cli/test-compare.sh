#!/bin/bash
# mprofc diff and mprofc check: their inputs, figures and formats.
# shellcheck source=compare-lib.sh
. "$(dirname "$0")/compare-lib.sh"

test_diff_splits_a_change_and_names_the_caller() {
    graph base 5 500
    graph more 14 1400
    graph slower_calls 5 1400
    graph both 15 3500
    same "$(query '[.total.base, .total.new, .verdict, .functions[0].name]' diff base more)" \
        '[10000,10900,null,"parse"]'
    same "$(query 'fn("parse") | [.base, .new]' diff base more)" \
        '[{"self":1000,"inclusive":1000,"calls":10},{"self":1900,"inclusive":1900,"calls":19}]'
    same "$(query 'fn("parse").cause | [.[]]' diff base more)" '[900,0,"load"]'
    same "$(query 'fn("parse").cause | [.[]]' diff base slower_calls)" '[0,900,"load"]'
    same "$(query 'fn("parse").cause | [.[]]' diff base both)" '[1000,2000,"load"]'
    exits 0 mprofc diff more base
    has out 'Cause: parse, -900, called less (19 to 10 calls); all of it through load.'
}

test_rows_are_chosen_and_sorted() {
    graph base 5 500
    graph new 14 1400
    same "$(query '[.functions[].name, .omitted[]]' diff base new --threshold 1%)" \
        '["parse",3,9000,9000]'
    same "$(query '[.functions[].name]' diff base new --sort name --top 2)" '["load","main"]'
    same "$(query '.functions[3].name' diff base new --sort inclusive)" save
}

test_rows_add_up_with_the_cost_in_no_function() {
    prof base exact 'none|unattributed=30' 'function|1|f' 'self|1|100'
    prof new exact 'none|unattributed=90' 'function|1|f' 'self|1|110'
    same "$(query '[.total.change, .functions[].change.self, .unattributed[]]' diff base new)" \
        '[70,10,30,90,60,0]'
    exits 0 mprofc diff base new
    same "$(tail -n 1 out | xargs)" '30 90 +60 +200.0% (in no function)'
    same "$(grep -e ^Cause -e ^Also out)" 'Cause: cost in no function, +60.'
    same "$(query '[.causes[] | [.status, .change]]' diff base new)" '[["unattributed",60],[null,10]]'
    exits 0 mprofc diff base new -f csv
    has out '(in no function),unattributed,30,90,60,'
}

# work is shared out by calls: a's part of it is 1/4 before, and all of it after.
test_estimates_are_marked() {
    local functions=(counts-calls 'function|1|main' 'function|2|a' 'function|3|b' 'function|4|work')
    prof base exact estimated "${functions[@]}" 'self|4|400' 'arc|1|2|1' 'arc|1|3|1' 'arc|2|4|1' 'arc|3|4|3'
    prof new exact estimated "${functions[@]}" 'self|4|400' 'arc|1|2|1' 'arc|1|3|1' 'arc|2|4|4'
    same "$(query '[fn("a", "b", "main", "work") | select(.inclusive_is_estimate).name] | sort' \
        diff base new)" '["a","b"]'
    exits 0 mprofc diff base new
    same "$(grep ' a$' out | xargs)" '0 0 0 ~100 400 ~+300 1 1 a'
    same "$(grep ' main$' out | xargs)" '0 0 0 400 400 0 0 0 main'
    has out '~ marks'
    exits 0 mprofc diff new new
    lacks out '~'
}

test_a_verdict_spends_no_row_on_nothing() {
    folded base 'main;outer;work 100' 'main;other;rest 50'
    folded new 'main;outer;work 101' 'main;other;rest 50'
    exits 0 mprofc check --exact base new
    has out outer
    lacks out other
    has out '(1 more function)'
    exits 0 mprofc check --exact base new --top 10
    has out other
}

test_every_format() {
    local format
    graph base.prof 5 500
    graph new.prof 15 3500
    for format in text markdown csv junit; do
        exits 1 mprofc check "${STRICT[@]}" base.prof new.prof --format "$format"
        golden "compare/check.$format" out
    done
    exits 0 mprofc diff base.prof new.prof
    golden compare/diff.text out
    refuses 'found "junit"' mprofc diff base.prof new.prof --format junit
    exits 1 mprofc check base.prof new.prof -o verdict.html
    has err 'regressed; see verdict.html'
}

test_json_fits_the_schema() {
    scaled base 100
    scaled new 110
    echo 'main;fresh 7' >>new
    budget '[rule a]' 'match=^a$' 'max-self=50%'
    exits 3 mprofc check "${STRICT[@]}" --budget budget base new -o both.json
    exits 0 mprofc check --budget budget new -o alone.json
    latency calls 1024 1280
    mprofc diff calls calls -o latency.json
    mprofc diff --exact base new -o diff.json
    for file in both alone diff latency; do fits_schema comparison "$file.json"; done
}

test_names_stay_text() {
    need xmllint
    folded base '=a<b>&"|*x* 100'
    folded new '=a<b>&"|*x* 200'
    exits 1 mprofc check --exact "${STRICT[@]}" base new -f junit
    same "$(xmllint --xpath 'string(//testcase[2]/@name)' out)" '=a<b>&"|*x*'
    exits 1 mprofc check --exact "${STRICT[@]}" base new -f markdown
    lacks out '<b>'
    exits 0 mprofc diff base new -f csv
    ! grep -q '^"\?=' out || fail 'a formula'
}

test_figures_are_means() {
    folded one 'main 1001'
    mprofc one one one one one -o five.prof
    same "$(query '.total | [.base, .new]' diff five.prof one)" '[1001,1001]'
    mprofc --exact one --iterations 100 -o fast.prof
    mprofc --exact one --iterations 50 -o slow.prof
    same "$(query '[.per, .total.base, .total.new, .verdict]' check fast.prof slow.prof)" \
        '["iteration",10.01,20.02,"regressed"]'
    refuses 'only fast.prof was saved with --iterations' mprofc check fast.prof one
}

test_options_may_come_anywhere_around_vs() {
    folded a 'main 10'
    folded b 'main 20'
    folded c 'main 60'
    same "$(query '[.total.base, .total.new]' diff a -n 1 b --vs --exact c -n 2 b)" '[15,40]'
    refuses 'expected two sides' mprofc diff a b c
    refuses 'expected a run after --vs' mprofc diff a --vs
    refuses 'only two sides' mprofc diff a --vs b --vs c
    refuses 'expected a percentage' mprofc check a b --max-increase 5
    refuses 'only one side can read standard input' mprofc diff - -
}

test_one_unit_over_an_exact_limit_fails() {
    local limit at
    folded base 'main 1000000000000000'
    for limit in 0:000 0.1:001 5:050 7:070; do
        at=1${limit#*:}000000000000
        folded at "main $at"
        folded over "main $((at + 1))"
        exits 0 mprofc check --exact --max-increase "${limit%:*}%" base at
        exits 1 mprofc check --exact --max-increase "${limit%:*}%" base over
    done
}

test_drift_is_assumed_then_measured() {
    local percent
    for percent in 99 100 101 119 120 121 150; do scaled "$percent" "$percent"; done
    same "$(query '[.verdict, .drift[]]' check 100 120)" '["inconclusive",10,false]'
    exits 1 mprofc check 100 150
    exits 1 mprofc check --drift 2% 100 120
    same "$(query '[.verdict, .drift.measured, .moved_together]' check 99 100 101 --vs 119 120 121)" \
        '["regressed",true,true]'
    same "$(query .verdict check 99 100 150 --vs 119 120 150)" inconclusive
    exits 0 mprofc diff 100 120
    has out 'the machine may be the cause'
    has out 'assumed to be 10.0%'
    scaled one 100 400
    same "$(query .moved_together diff 100 one)" false
}

# Totals of 80, 100 and 120 have a standard deviation of 20, and those of 99, 100 and 101 one of 1.
test_drift_on_one_side_is_told_as_it_is() {
    local total
    for total in 80 99 100 101 120; do prof "$total" timed none 'function|1|f' "self|1|$total"; done
    exits 0 mprofc diff 80 100 120 --vs 100
    has out 'seen to be 20.0% from run to run, which is more than the assumed 10.0%'
    has out 'give 3 or more runs of the new build to'
    exits 0 mprofc diff 100 --vs 99 100 101
    has out 'assumed to be 10.0% from run to run'
    has out 'give 3 or more runs of the base to'
    mprofc 99 100 101 -o sum.prof
    exits 0 mprofc diff sum.prof 100
    has out 'give 3 or more runs of each build, not saved as one sum, to'
}

test_a_metric_that_summing_dropped_is_explained() {
    mkdir parts
    printf 'events: Ir Dr\nfn=f\n1 5 6\n' >parts/1
    printf 'events: Ir\nfn=f\n1 5\n' >parts/2
    refuses 'only the metrics that every input has' mprofc -m Dr parts/1 parts/2
    refuses 'only the metrics that every input has' mprofc diff -m Dr parts parts
    refuses 'no metric is called "Dw"' mprofc -m Dw parts/1
    lacks err 'every input'
}

test_weights_are_samples_of_their_common_divisor_only_if_there_are_many() {
    folded base 'a 2000000' 'b 3000000'
    folded new 'a 5000000' 'b 3000000'
    exits 1 mprofc check base new
    same "$(query '[.verdict, .inputs[].samples]' check --period 1000000 base new)" '["inconclusive",5,8]'
}

test_a_burst_in_one_run_is_no_regression() {
    scaled calm 100
    scaled burst 100 1000
    same "$(query .verdict check "${STRICT[@]}" calm calm calm calm --vs calm burst calm calm)" \
        inconclusive
    { cat calm && echo 'main;d;collect 90000'; } >burst
    exits 3 mprofc check "${STRICT[@]}" calm calm calm calm --vs calm burst calm calm
    has out 'depends on one run'
}

test_functions_are_judged_from_their_share() {
    folded base 'main;big 9000' 'main;mid 950' 'main;small 50'
    folded new 'main;big 8900' 'main;mid 1010' 'main;small 90'
    exits 0 mprofc check --exact base new
    same "$(query '[.total.verdict, fn("big", "mid", "small").verdict] | sort' \
        check --exact "${STRICT[@]}" base new)" '[null,"pass","pass","regressed"]'
    same "$(query 'fn("small").verdict' check --exact "${STRICT[@]}" --min-share 0.9% base new)" \
        regressed
}

test_different_workloads_are_inconclusive() {
    folded base 'main 1000'
    folded half 'main 500'
    folded crashed 'main 499'
    same "$(query .verdict check --exact base half)" pass
    same "$(query '[.verdict, .warnings[].code]' check --exact base crashed)" \
        '["inconclusive","total-halved"]'
    cp "$DATA/logs/lean/lake-build.log" all.log
    sed 's/Demo\.Queue/Demo.Stack/' all.log >other.log
    same "$(query .verdict check --drift 0 all.log all.log)" pass
    same "$(query .verdict check --drift 0 --group-by category all.log other.log)" inconclusive
}

test_it_never_passes_by_accident() {
    folded good 'main;a 100' 'main;b 51'
    folded bad 'main;a 100' 'main;b 5x' 'main;c 3'
    graph counted 5 500
    prof idle exact none
    : >empty
    mprofc --keep-going bad -o saved.prof 2>err
    mprofc good --focus a -o focused.prof
    mprofc good --unit ms -o timed.prof
    refuses empty mprofc check good empty
    refuses 'no cost' mprofc check counted idle
    refuses 'the filters leave none' mprofc check --focus nothing good good
    refuses 'bad:3' mprofc check good bad
    refuses damaged mprofc check --keep-going good bad
    refuses damaged mprofc check good saved.prof
    refuses 'differ in metric' mprofc check good counted
    refuses 'differ in unit' mprofc check good timed.prof
    refuses 'focused.prof has --focus a' mprofc check good focused.prof
    refuses 'inputs before it measure' mprofc check good counted --vs good
    exits 0 mprofc diff --keep-going good bad
    exits 0 mprofc diff idle counted
}

test_like_warnings_are_given_once() {
    for run in 1 2 3; do prof "$run" exact none "warning|odd|run $run" 'function|1|f' 'self|1|5'; done
    exits 0 mprofc diff 1 2 3 --vs 3
    same "$(grep -c 'run [123]' out)" 1
}

test_a_small_function_is_assumed_to_drift_more() {
    folded base 'main;large 400001' 'main;small 15000' 'main 585000'
    folded new 'main;large 800001' 'main;small 30000' 'main 585000'
    same "$(query '[fn("large", "small").verdict]' check "${STRICT[@]}" base new)" \
        '["regressed","inconclusive"]'
}

test_folders_must_hold_as_many_profiles() {
    mkdir base new
    folded base/1 'main 101'
    folded base/2 'main 101'
    cp base/* new
    echo 'Notes on these runs.' >new/README
    exits 0 mprofc check --exact base new
    cp base/1 new/3
    refuses 'the 3 profiles in new are summed as one run, and base has only 2' mprofc check base new
    same "$(query '.warnings[].code' diff base new)" folders-differ
    refuses 'as in "new/*"' mprofc check base/1 new
    refuses 'as in "base/*"' mprofc check base new/1
    refuses 'base/1 has only 1' mprofc check new base/1 --vs new
    same "$(query '[.verdict, .total.new]' check --exact base/1 --vs new/?)" '["pass",101]'
    mprofc new -o run.prof
    same "$(query '[.verdict, .total.new]' check --exact base/1 run.prof)" '["regressed",303]'
    budget '[rule r]' 'max-total=200'
    same "$(query '.warnings[].code' check --budget budget new)" folder-summed
}

test_the_sides_share_no_default_file() {
    cp "$DATA"/gmon/x86_64-pie/{workload,gmon.out} .
    cp workload other
    refuses 'both sides would read gmon.out' mprofc diff workload other
    refuses 'expected two sides' mprofc diff workload gmon.out
    same "$(query .total.change diff workload gmon.out --vs other gmon.out)" 0
}

test_filters_apply_to_both_sides() {
    prof base exact none 'function|1|a||/b1/x.c' 'function|2|b||/b1/y.c' 'self|1|10' 'self|2|20'
    prof new exact none 'function|1|c||/b2/x.c' 'function|2|b||/b2/y.c' 'self|1|15' 'self|2|20'
    same "$(query '.functions[0] | [.name, .change.self]' diff --group-by file base new)" \
        '["/b2/x.c",5]'
    same "$(query '[.verdict, .total.new]' check --focus '^b$' base new)" '["pass",20]'
}

test_a_saved_filter_is_not_applied_again() {
    prof run exact arcs counts-calls 'function|1|main||m.c' 'function|2|a||a.c' 'function|3|b||a.c' \
        'self|1|10' 'self|2|2000' 'self|3|1000' 'inclusive|2|3000' 'inclusive|3|2000' \
        'arc|1|2|1|3000' 'arc|2|3|1|2000' 'arc|3|2|1|1000'
    local option
    for option in '--focus=^b$' '--ignore=^b$' --group-by=file; do
        mprofc run "$option" -o saved.prof
        same "$(query '[.total.new - .total.base, .functions[].change.self] | unique' \
            diff saved.prof run "$option")" '[0]'
    done
    mprofc run --focus '^b$' -o saved.prof
    refuses 'filters' mprofc diff saved.prof run --focus '^b$' --focus main
}

test_a_saved_filter_can_be_narrowed() {
    folded run 'main;a 100' 'main;b 300' 'main;c 600'
    mprofc run --focus '^a$' --focus '^b$' -o both.prof
    same "$(query .total both.prof --focus '^a$')" 100
    mprofc run --ignore '^a$' -o rest.prof
    same "$(query '[.total.base, .total.new]' diff rest.prof run --ignore '^a$' --ignore '^b$')" '[600,600]'
}

test_call_counts_do_not_say_whose_calls_became_slower() {
    local calls=(counts-calls 'function|1|cheap' 'function|2|slow' 'function|3|work' 'arc|2|3|1')
    prof base exact estimated "${calls[@]}" 'arc|1|3|9' 'self|3|1000'
    prof slower_calls exact estimated "${calls[@]}" 'arc|1|3|9' 'self|3|2000'
    prof more exact estimated "${calls[@]}" 'arc|1|3|19' 'self|3|2000'
    same "$(query 'fn("work").cause.caller' diff base slower_calls)" null
    same "$(query 'fn("work").cause.caller' diff base more)" cheap
}

test_a_build_that_was_only_replayed_is_inconclusive() {
    same "$(query .verdict check --drift 0 "$DATA"/logs/lean/lake-{build,replay}.log)" inconclusive
}

test_a_function_has_one_base_one_noise_and_one_call_count() {
    local run
    for run in 0 1 2; do
        folded "base$run" "main;a $((5000 + run))" 'main;a;helper 3000' 'main;b 90000'
        folded "new$run" "main;a $((16000 + run))" 'main;b 90000'
    done
    same "$(query '(.judgements[] | select(.name == "a") | [.base, .new, .noise]) ==
        (fn("a") | [.base.self, .new.self, .noise.self])' check "${STRICT[@]}" base? --vs new?)" true
    prof base exact arcs counts-calls 'function|1|main' 'function|2|f' 'self|2|110' 'arc|1|2|1|110' 'arc|2|2|10|0'
    prof new exact arcs counts-calls 'function|1|main' 'function|2|f' 'self|2|220' 'arc|1|2|2|220' 'arc|2|2|20|0'
    exits 0 mprofc diff base new
    has out 'called more (1 to 2 calls, and 10 to 20 from itself)'
}

# Only b's calls of work can have become slower, but call counts give a half of that to a.
test_a_change_that_filters_may_have_let_in_is_inconclusive() {
    local calls=(counts-calls 'function|1|a' 'function|2|b' 'function|3|work' 'arc|1|3|1' 'arc|2|3|1')
    prof base exact estimated "${calls[@]}" 'self|3|1000'
    prof new exact estimated "${calls[@]}" 'self|3|2000'
    prof own exact estimated "${calls[@]}" 'self|3|1000' 'self|1|300'
    exits 3 mprofc check --focus '^a$' base new
    exits 1 mprofc check --focus '^a$' base own
    exits 0 mprofc check --focus '^a$' base base
    budget '[rule all]' max-increase=500% '[rule a]' 'match=^a$' max-increase=5%
    exits 3 mprofc check --budget budget base new
    exits 1 mprofc check --budget budget base own
}

test_junit_has_the_cause_and_warnings_in_its_cases() {
    need xmllint
    prof base exact none 'function|1|f' 'self|1|100'
    prof new exact none 'warning|odd|something is odd' 'function|1|f' 'self|1|200'
    exits 1 mprofc check base new -o verdict.xml -o verdict.md
    xmllint --xpath 'string(//testcase/failure)' verdict.xml >case
    has case 'Cause: f, +100.'
    has case 'something is odd'
    has verdict.md 'Verdict: regressed'
    budget '[rule r]' 'max-total=300'
    exits 0 mprofc check --budget budget new -f junit
    same "$(xmllint --xpath 'string(//testcase/system-out)' out | head -n 1)" \
        'Rule r (max-total) is at 200, within the cap of 300.'
    scaled noisy 100
    exits 3 mprofc check noisy noisy -f junit
    has out 'errors="1" skipped="0"'
    exits 0 mprofc check --allow-inconclusive noisy noisy -f junit
    has out 'errors="0" skipped="1"'
}

test_latency_is_compared() {
    latency base 1024 1280
    latency new 4096 5120
    exits 0 mprofc diff --latency base new -f csv
    same "$(cut -d, -f 1,2,4,5,7- out | tr -d '\r' | tail -n 2 | xargs)" \
        'f,p90,96,112,96,112, f,p99,1024,1280,4096,5120,slower'
    same "$(query 'fn("f").latency.p99 | [.base.low, .new.high]' diff base new)" '[1024,5120]'
    graph none 5 500
    refuses 'none has no latency histograms' mprofc diff --latency base none
}

test_names_are_short_for_people() {
    local long='void a::b::lexer<std::vector<int> >::scan(int, char)'
    folded base "main;$long 100"
    folded new "main;$long 200"
    exits 1 mprofc check --exact "${STRICT[@]}" base new
    lacks out 'std::vector'
    exits 1 mprofc check --exact --full-names base new
    has out "Cause: $long"
    same "$(query '.causes[0].name, .functions[0].name' diff --exact base new | uniq)" "$long"
}

run_tests "$@"
