#!/bin/bash
# mprofc diff and mprofc check. Expected figures come from arithmetic on the inputs.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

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

STRICT=(--max-function-increase 5%)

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

test_rules_that_hold_show_their_figures() {
    graph new 14 1400
    budget '[rule p]' 'match=parse' 'max-self=2000' 'max-calls=20'
    exits 0 mprofc check --budget budget new
    has out 'Rule p (max-self) is at 1,900, within the cap of 2,000.'
    has out 'Rule p (max-calls) is at 19, within the cap of 20.'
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

test_clones_merge_without_counting_twice() {
    folded base 'main;f 10' 'main;f;f.part.0 20' 'main;f;g;f.cold 5' 'main;h.isra.0 7'
    folded new 'main;f.llvm.123 30' 'main;f.llvm.123;g;f.llvm.123 5' 'main;h.constprop.1 7'
    same "$(query 'fn("f", "h") | [.base.inclusive, .new.inclusive]' diff base new | sort | xargs)" \
        '[35,35] [7,7]'
    prof base exact arcs counts-calls 'function|1|main' 'function|2|f' 'function|3|f.part.0' \
        'self|2|10' 'self|3|20' 'arc|1|2|4|30' 'arc|2|3|3|20'
    same "$(query 'fn("f").base | [.[]]' diff base base)" '[30,30,4]'
}

test_merged_clones_keep_their_bounds() {
    prof run exact estimated counts-calls 'function|1|main' 'function|2|work' 'function|3|f' \
        'function|4|f.constprop.0' 'self|1|100' 'self|3|10' 'self|4|20' \
        'arc|1|2|1' 'arc|2|3|4' 'arc|2|4|3'
    same "$(query 'fn("work") | [.new.inclusive, .inclusive_is_estimate]' diff run run)" '[30,false]'
    printf '[rule r]\nmatch = ^work$\nmax-inclusive = 31\n' >budget
    same "$(query .verdict check --budget budget run)" pass
}

test_python_lines_are_one_function() {
    folded base 'run (/a/app.py:3);go (/a/app.py:9) 5' 'run (/a/app.py:4) 2' 'run (/a/b.py:4) 1'
    folded new 'run (/z/app.py:13);go (/z/app.py:19) 5' 'run (/z/app.py:13) 2' 'run (/z/b.py:1) 1'
    same "$(query '[.functions[] | [.name, .base.inclusive, .new.inclusive]] | sort' diff base new)" \
        '[["go (/z/app.py)",5,5],["run (/z/app.py)",7,7],["run (/z/b.py)",1,1]]'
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

test_cost_that_moved_passes() {
    local side
    folded plain 'main;a 600' 'main;b 300' 'main;b;copy 100'
    folded extracted 'main;a 100' 'main;a;x 200' 'main;a;x;y 300' 'main;b 300' 'main;b;copy 100'
    folded renamed 'main;z 600' 'main;b 300' 'main;b;copy 100'
    folded shared 'main;a 200' 'main;a;copy 400' 'main;b 300' 'main;b;copy 100'
    folded rerooted 'start;a 600' 'start;b 300' 'start;b;copy 100'
    for side in extracted renamed shared rerooted; do
        same "$(query .verdict check --exact --max-function-increase 0% plain "$side")" pass
        same "$(query .verdict check --exact --max-function-increase 0% "$side" plain)" pass
        exits 0 mprofc diff --exact plain "$side"
        lacks out Cause
    done
}

# perf_text FILE STACK...: each is "leaf caller... period", as perf script prints a sample.
perf_text() {
    printf '%s\n' "${@:2}" | awk '{
        print "prog 1 1.0: " $NF " instructions:"
        for (i = 1; i < NF; i++) print "\t1000 " $i " (/bin/prog)"
        print "" }' >"$1"
}

# The stacks of a leaf with no frame pointer, hash, lack its caller, index.
test_cost_may_move_past_a_caller_that_perf_skipped() {
    local side
    perf_text inlined 'index main 600' 'other main 400' 'hash other main 10'
    perf_text extracted 'index main 100' 'leaf main 500' 'other main 400' 'hash other main 10'
    perf_text shared 'index main 100' 'hash main 500' 'other main 400' 'hash other main 10'
    perf_text added 'index main 590' 'leaf main 40' 'other main 400' 'hash other main 10'
    for side in extracted shared; do
        mprofc "$side" -o saved.prof
        same "$(query .verdict check --exact --max-function-increase 0% inlined saved.prof)" pass
        same "$(query .verdict check --exact --max-function-increase 0% "$side" inlined)" pass
    done
    exits 1 mprofc check --exact "${STRICT[@]}" inlined added
    has out 'Cause: leaf (new), +30'
}

test_a_lambda_may_renumber_the_others() {
    local f side
    # shellcheck disable=SC2016 # clang's names
    for f in 'main;run<{lambda()#%s}> %s\n' 'main;run<$_%s> %s\n' 'main;_ZZ4mainENKUlvE%s_clEv %s\n'; do
        # shellcheck disable=SC2059 # the format is the variable
        {
            printf "$f" 1 300 2 600 3 100 >base
            printf "$f" 2 300 3 600 4 100 >shifted
            printf "$f" 2 300 3 600 4 140 >last-slower
            printf "$f" 2 300 3 800 4 100 >slower
        }
        same "$(query .verdict check --exact --max-function-increase 0% base shifted)" pass
        same "$(query .verdict check --exact --max-function-increase 0% shifted base)" pass
        for side in slower last-slower; do
            exits 1 mprofc check --exact --max-increase 99% --max-function-increase 5% base "$side"
        done
    done
}

# The names are c++filt's, with and without --no-params, which is how perf prints them.
test_a_symbol_matches_its_demangled_name() {
    local side
    folded symbols 'main;_ZN3geo4passERd.isra.0 100' 'main;_Z4foldIiET_S0_ 200' \
        'main;_Z1fi 30' 'main;_Z1fd 40' 'main;g 5' 'main;_Z1gi 6'
    folded whole 'main;geo::pass(double&) 100' 'main;int fold<int>(int) 200' \
        'main;f(int) 30' 'main;f(double) 40' 'main;g 5' 'main;g(int) 6'
    folded bare 'main;geo::pass 100' 'main;fold<int> 200' 'main;f 70' 'main;g 5' 'main;_Z1gi 6'
    for side in whole:7 bare:6; do
        same "$(query '[.functions[] | select(.base == .new)] | length' diff "${side%:*}" symbols)" "${side#*:}"
        same "$(query '[.functions[] | select(.base != .new)]' diff symbols "${side%:*}")" '[]'
    done
}

test_a_new_function_counts_against_its_caller() {
    folded base 'main;a 100' 'main;b 900'
    folded new 'main;a 100' 'main;a;audit 40' 'main;b 900'
    exits 1 mprofc check --exact "${STRICT[@]}" base new
    has out 'a went from 100 to 100 (0.0%); with the new function audit, that is +40.0%'
    has out 'Cause: audit (new), +40'
}

test_cost_that_moved_into_a_cycle_passes() {
    prof base exact estimated counts-calls 'function|1|main' 'function|2|a' 'self|1|100' \
        'self|2|900' 'arc|1|2|1'
    prof new exact estimated counts-calls 'function|1|main' 'function|2|a' 'function|3|x' \
        'function|4|y' 'self|1|100' 'self|2|200' 'self|3|300' 'self|4|400' 'arc|1|2|1' \
        'arc|2|3|5' 'arc|3|4|7' 'arc|4|3|2' 'arc|4|2|1'
    same "$(query .verdict check --max-function-increase 0% base new)" pass
    same "$(query .verdict check --max-function-increase 0% new base)" pass
}

test_a_rename_in_a_flat_profile_hides_nothing() {
    folded base 'a 300' 'b 100' 'c 6000'
    folded inlined 'b 400' 'c 6000'
    folded worse 'z 300' 'b 200' 'c 6000'
    folded added 'a 300' 'b 100' 'c 6000' 'd 700'
    exits 0 mprofc check --exact "${STRICT[@]}" base inlined
    exits 0 mprofc check --exact "${STRICT[@]}" inlined base
    same "$(query 'fn("b").verdict' check --exact "${STRICT[@]}" base worse)" regressed
    same "$(query '.judgements[0] | [.subject, .new_function, .verdict]' \
        check --exact "${STRICT[@]}" --max-increase 50% base added)" '["category","d","regressed"]'
}

# lean FILE ITEM-LINE...: 900 ms of tactics in all.
lean() {
    printf '%s\n' "${@:2}" 'cumulative profiling times:' $'\ttactic execution 900ms' \
        $'\ttype checking 500ms' >"$1"
}

test_lean_items_may_cross_the_threshold() {
    local simp='tactic execution of Lean.Parser.Tactic.simp took 101ms' side
    lean none
    lean once "$simp"
    lean often "$simp" "$simp" "$simp" "$simp" "$simp" "$simp"
    for side in none once; do
        same "$(query .verdict check --drift 0 "${STRICT[@]}" "$side" often)" pass
        same "$(query .verdict check --drift 0 "${STRICT[@]}" often "$side")" pass
    done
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

test_a_renamed_helper_excuses_no_caller() {
    local evidence names=(counts-calls 'function|1|main' 'function|2|load' 'function|3|save')
    for evidence in arcs estimated; do
        prof base exact "$evidence" "${names[@]}" 'function|4|old' 'self|2|100' 'self|3|500' \
            'self|4|1000' 'arc|1|2|1|600' 'arc|1|3|1|1000' 'arc|2|4|1|500' 'arc|3|4|1|500'
        prof new exact "$evidence" "${names[@]}" 'function|4|new' 'self|2|500' 'self|3|100' \
            'self|4|1000' 'arc|1|2|1|1000' 'arc|1|3|1|600' 'arc|2|4|1|500' 'arc|3|4|1|500'
        exits 1 mprofc check base new "${STRICT[@]}"
    done
}

test_call_counts_do_not_say_whose_calls_became_slower() {
    local calls=(counts-calls 'function|1|cheap' 'function|2|slow' 'function|3|work' 'arc|2|3|1')
    prof base exact estimated "${calls[@]}" 'arc|1|3|9' 'self|3|1000'
    prof slower_calls exact estimated "${calls[@]}" 'arc|1|3|9' 'self|3|2000'
    prof more exact estimated "${calls[@]}" 'arc|1|3|19' 'self|3|2000'
    same "$(query 'fn("work").cause.caller' diff base slower_calls)" null
    same "$(query 'fn("work").cause.caller' diff base more)" cheap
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

# Of the 100 that the helper cost, 10 were for load and 90 for save; its arcs suggest otherwise.
test_a_shared_function_may_be_inlined_or_extracted() {
    local names=(counts-calls 'function|1|main' 'function|2|load' 'function|3|save' 'function|4|io')
    prof apart exact arcs "${names[@]}" 'function|5|helper' 'self|2|50' 'self|3|50' 'self|4|900' \
        'self|5|100' 'arc|1|2|1|960' 'arc|1|3|1|140' 'arc|2|5|1|910' 'arc|3|5|1|90' 'arc|5|4|1|900'
    prof inlined exact arcs "${names[@]}" 'self|2|60' 'self|3|140' 'self|4|900' 'arc|1|2|1|960' \
        'arc|1|3|1|140' 'arc|2|4|1|900'
    prof slower exact arcs "${names[@]}" 'self|2|60' 'self|3|170' 'self|4|900' 'arc|1|2|1|960' \
        'arc|1|3|1|170' 'arc|2|4|1|900'
    exits 0 mprofc check apart inlined "${STRICT[@]}"
    exits 0 mprofc check inlined apart "${STRICT[@]}"
    exits 1 mprofc check apart slower "${STRICT[@]}"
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

test_a_build_that_was_only_replayed_is_inconclusive() {
    same "$(query .verdict check --drift 0 "$DATA"/logs/lean/lake-{build,replay}.log)" inconclusive
}

test_a_cause_is_net_of_cost_that_moved() {
    folded base 'main;parse 500' 'main;parse;checksum 300' 'main;log 100'
    folded new 'main;parse 500' 'main;parse;adler 380' 'main;log 120'
    same "$(query '[.causes[] | [.name, .change]]' check --exact base new)" '[["adler",80],["log",20]]'
    exits 1 mprofc check --exact base new
    same "$(sed -n 2p out)" 'Cause: adler (new), +80 net of cost that moved; all of it through parse.'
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

test_a_new_function_with_no_caller_is_judged() {
    folded base 'aes_2_encrypt 2000' 'main 100000'
    folded renamed 'aes_5_encrypt 2000' 'main 100000'
    folded slower 'aes_5_encrypt 6000' 'main 100000'
    exits 0 mprofc check --exact "${STRICT[@]}" base renamed
    exits 1 mprofc check --exact "${STRICT[@]}" base slower
    has out 'such as aes_5_encrypt, cost 6,000, and can have taken over 2,000'
}

# By its calls, x seems to have cost half as much for b as for a. In truth it was all for b, through y.
test_a_chain_of_functions_may_be_inlined() {
    local names=(counts-calls 'function|1|main' 'function|2|a' 'function|3|b' 'arc|1|2|1' 'arc|1|3|1')
    prof apart exact estimated "${names[@]}" 'function|4|x' 'function|5|y' 'self|2|100' 'self|3|100' \
        'self|4|900' 'arc|2|4|2' 'arc|3|5|1' 'arc|5|4|1'
    prof inlined exact estimated "${names[@]}" 'self|2|100' 'self|3|1000'
    exits 0 mprofc check apart inlined "${STRICT[@]}"
    exits 0 mprofc check inlined apart "${STRICT[@]}"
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

test_runs_from_two_folders_and_processes_are_summed_by_function() {
    local run
    for run in 1 2; do
        prof "$run" exact none "function|1|init||/ci/$run/net/util.c|/ci/$run/app" \
            "function|2|init||/ci/$run/db/u.c|/ci/$run/app" "function|3|hot|||/tmp/perf-$run.map" \
            "function|4|A\$\$Lambda\$$run/0x0$run.run" 'self|1|1' 'self|2|10' 'self|3|100' 'self|4|1000'
    done
    same "$(query '[.functions[].self]' 1 2)" '[2000,200,20,2]'
    prof 1 exact none 'function|1|main||/s/main.c' 'function|2|init||/s/net/util.c' 'self|1|5' 'self|2|1'
    prof 2 exact none 'function|1|main||/s/main.c' 'function|2|init||/s/db/util.c' 'self|1|5' 'self|2|2'
    same "$(query '[.functions[].self]' 1 2)" '[10,2,1]'
    prof 1 exact none 'function|1|main||/tmp/a/main.c' 'self|1|5'
    prof 2 exact none 'function|1|main||/tmp/b/main.c' 'function|2|added||/tmp/b/main.c' 'self|1|5' 'self|2|1'
    same "$(query '[.functions[].self]' 1 2 2)" '[15,2]'
    for run in 1 2; do
        prof "$run" exact none "function|1|main|||/bin/test-$run" "function|2|f||lib$run/util.c" 'self|1|5' 'self|2|1'
    done
    same "$(query '[.functions[].self]' 1 2)" '[5,5,1,1]'
    for run in 1 2; do folded "$run" "A\$\$Lambda\$7/0x1$run.run 10" "A\$\$Lambda\$8/0x2$run.run 3"; done
    same "$(query '[.functions[].self | select(. > 0)]' 1 2)" '[20,6]'
}

run_tests "$@"
