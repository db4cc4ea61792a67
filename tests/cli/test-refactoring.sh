#!/bin/bash
# A function that is renamed, cloned, inlined or extracted is no regression, and hides none.
# shellcheck source=compare-lib.sh
. "$(dirname "$0")/compare-lib.sh"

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

test_a_cause_is_net_of_cost_that_moved() {
    folded base 'main;parse 500' 'main;parse;checksum 300' 'main;log 100'
    folded new 'main;parse 500' 'main;parse;adler 380' 'main;log 120'
    same "$(query '[.causes[] | [.name, .change]]' check --exact base new)" '[["adler",80],["log",20]]'
    exits 1 mprofc check --exact base new
    same "$(sed -n 2p out)" 'Cause: adler (new), +80 net of cost that moved; all of it through parse.'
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
