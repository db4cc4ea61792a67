#!/bin/bash
# Filters and grouping. See test-mercury.sh for the figures of data/mercury/calc.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALC=$DATA/mercury/calc
V1=$SOURCE_DIR/tests/frozen/profile-v1.prof

stacks() {
    printf '%s\n' 'main;parse;alloc 10' 'main;parse 20' 'main;eval;eval;alloc 30' 'main;eval 40' >run.folded
}

test_filters_on_stacks() {
    stacks
    same "$(query '[.total, .filtered_out, fn("eval").inclusive]' run.folded --focus alloc)" '[40,60,30]'
    same "$(query .total run.folded --focus parse --focus alloc --ignore eval)" 30
    same "$(query '[.total, fn("parse", "eval").self]' run.folded --hide alloc)" '[100,30,70]'
    mprofc run.folded --focus alloc >out
    has out 'With --focus alloc, 40.0% of the whole 100 is left.'
    lacks out proportion
}

test_filters_on_a_graph_say_that_they_estimate() {
    same "$(query '[.total, fn("list.map/3").self] | map(. / 1e7)' "$CALC" --focus parse)" '[20,10]'
    same "$(query '[fn("calc.parse/3", "calc.apply/3").self / 1e7]' "$CALC" --hide map)" '[20,55]'
    mprofc "$CALC" --ignore parse -o rest.prof
    mprofc rest.prof >out
    has out '80.0% of the whole 1.00 s is left'
    has out 'filters work in proportion'
    same "$(query 'fn("main/2").inclusive / 1e7' rest.prof)" 80
}

test_a_filtered_graph_has_no_exact_figure() {
    same "$(query '[.functions[] | [.inclusive_is_estimate, .inclusive_min, .inclusive_max]] | unique' "$CALC" --hide map --bounds)" \
        '[[true,0,1000000000]]'
    same "$(query 'fn("calc") | [.inclusive_min, .inclusive_max] | map(. / 1e7)' "$CALC" --group-by category --bounds)" '[55,100]'
}

test_members_reached_only_through_an_ignored_one_go_with_it() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\tn\tcount\texact\testimated' \
        $'function\t1\tmain' $'function\t2\ta' $'function\t3\tb' $'function\t4\tc' \
        $'self\t2\t1' $'self\t3\t10' $'self\t4\t100' \
        $'arc\t1\t2\t1' $'arc\t2\t3\t1' $'arc\t3\t4\t1' $'arc\t4\t2\t1' end >ring.prof
    same "$(query '[.total, fn("main").inclusive]' ring.prof --ignore '^b$')" '[1,1]'
    same "$(query '[.total, fn("main").inclusive]' ring.prof --focus '^b$')" '[110,110]'
}

# As in Python: exec runs the script, a module that it imports, and a small string for model.
test_one_call_that_costs_more_than_the_focus_is_not_under_it() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\tn\tcount\texact\tarcs' >hub.prof
    printf '%s\n' 'function 1 exec' 'function 2 script' 'function 3 model' 'function 4 import' \
        'function 5 module' 'function 6 lazy' 'entries 1 1' \
        'self 1 300' 'self 2 10' 'self 3 100' 'self 4 90' 'self 5 9000' 'self 6 500' \
        'inclusive 1 10000' 'inclusive 2 10000' 'inclusive 3 400' 'inclusive 4 9590' \
        'inclusive 5 9500' 'inclusive 6 500' \
        'arc 1 2 1 10000' 'arc 2 3 1 400' 'arc 3 1 1 300' 'arc 2 4 1 9590' 'arc 5 4 1 500' \
        'arc 4 1 2 9500' 'arc 1 5 1 9500' 'arc 1 6 1 500' 'arc 6 4 1 0' end | tr ' ' '\t' >>hub.prof
    same "$(query '[.functions[] | [.name, .self]] | sort' hub.prof --focus model)" \
        '[["exec",300],["model",100],["script",0]]'
    same "$(query '[.total, fn("module").calls]' hub.prof --ignore model)" '[9600,1]'
}

# The outer frame of f has the calls that it makes, and the inner one the time that they cost it.
test_overhead_comes_off_a_folded_recursion_as_a_whole() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\ttime\tnanoseconds\ttimed\tstacks\tcaller-overhead=10' \
        $'function\t1\tf' $'function\t2\tg' $'root\t1' $'node\t2\t1\t1\t1\t100' \
        $'node\t3\t2\t1\t20\t900' $'node\t4\t2\t2\t30\t50' end >folded.prof
    same "$(query '[fn("f", "g").self]' folded.prof)" '[500,50]'
}

test_a_pattern_that_matches_nothing_is_reported() {
    exits 0 mprofc "$CALC" --hide Prase
    has out "--hide 'Prase' matches nothing; near misses: calc.parse/3"
    refuses '--focus: expected a regular expression, found "a("' mprofc "$CALC" --focus 'a('
}

test_labels_and_groups() {
    same "$(query '[.functions[] | [.name, .self]]' "$V1" --overhead 0 --group-by thread)" '[["main",5505],["worker",2000]]'
    same "$(query .total "$V1" --overhead 0 --where 'thread=^w')" 2000
    same "$(query '[.functions[] | [.name, .self / 1e7]]' "$CALC" --group-by category)" '[["calc",55],["list",40],["io",4],["(none)",1]]'
    same "$(query '[.functions[].name]' "$V1" -m Ir --group-by file)" '["geo.cc","main.c","(none)"]'
    refuses 'a label (the profile has thread), found "pid"' mprofc "$V1" --group-by pid
    refuses '--where: expected LABEL=RE' mprofc "$V1" --where thread
}

test_grouping_by_function_joins_those_of_one_name() {
    sed 's/^function\t2\t.*/function\t2\tmain\t\tother.c/' "$V1" >twins.prof
    same "$(query '[.functions[1:][] | [.name, .self]]' twins.prof -m Ir)" '[["main (main.c)",300],["main (other.c)",-20]]'
    same "$(query '[.functions[] | [.name, .self, .file]]' twins.prof -m Ir --group-by function)" \
        '[["geo::area(double, double)",600,"geo.cc"],["main",280,null]]'
    printf '%s\n' 'main;f 1' 'main;f;f.cold 2' 'main;g.isra.0 4' >clones.folded
    same "$(query '[.functions[] | [.name, .self]]' clones.folded --group-by function)" '[["g",4],["f",3],["main",0]]'
}

# folded ARGUMENT...: the filtered stacks, sorted, on one line.
folded() {
    mprofc "$@" -f folded 2>err | sort | paste -sd,
}

test_root_leaf_and_recursion() {
    stacks
    same "$(folded run.folded --root eval)" 'eval 40,eval;eval;alloc 30'
    same "$(folded run.folded --leaf eval)" 'main;eval 70,main;parse 20,main;parse;alloc 10'
    same "$(folded run.folded --root eval --leaf 'main|alloc' --collapse-recursion)" 'eval 40,eval;alloc 30'
    same "$(query '[.total, ([.functions[].name] | sort)] | .[0] /= 1e7' "$CALC" --root parse)" '[20,["calc.parse/3","list.map/3"]]'
    same "$(query '[.total, fn("calc.parse/3", "list.map/3").self] | map(. / 1e7)' "$CALC" --leaf parse)" '[100,20,30]'
    same "$(query 'fn("calc.parse/3") | [.calls, .self_calls]' "$CALC" --root parse --collapse-recursion)" '[1,0]'
}

test_renaming() {
    printf '%s\n' 'main;step_1;a_a 1' 'main;step_2 2' 'main;step 4' 'main;_ZN3geo5Shape4areaEd 8' >run.folded
    same "$(folded run.folded --focus step --rename 's/_\d+$//' --rename 's|A|[&]|gi')" 'm[a]in;step 6,m[a]in;step;[a]_[a] 1'
    same "$(query 'fn("geo").self' run.folded --rename 's/^(\w+)::.*/\1/')" 8
    same "$(query 'fn("area").self' run.folded --rename 's/^Shape::area$/area/')" 8
    same "$(query '.warnings[].code' run.folded --rename s/absent/x/)" no-match
    refuses '--rename: expected s/RE/TEXT/' mprofc run.folded --rename s/a/b
    refuses '--rename: expected a regular expression' mprofc run.folded --rename 's/(/b/'
    same "$(query 'fn("calc") | [.self, .inclusive] | map(. / 1e7)' "$CALC" --rename 's/^calc\..*/calc/')" '[55,95]'
}

test_new_filters_apply_once_to_both_builds() {
    local options=(--exact --rename 's/^/x/' --root eval --leaf alloc --collapse-recursion)
    stacks
    mprofc run.folded "${options[@]}" -o base.prof
    sed 's/alloc 30/alloc;more 35/' run.folded >new.folded
    mprofc diff base.prof new.folded "${options[@]}" -f csv >out
    has out xalloc,
    lacks out xxalloc
    lacks out main
    lacks out more
}

test_patterns_match_short_names() {
    printf '%s\n' 'main;void std::sort<int*>(int*);a::b::Less::operator()(int) const 1' \
        'main;std::string a::name<int>();a::b::Sum::operator+(int) 2' 'main;a::b::Sum::operator+=(int) 4' \
        'main;a::b::Sum::at(int) 8' 'main;a::b::Sum::at(long) 16' 'main;| 32' 'main;+ 64' >run.folded
    same "$(query .total run.folded --focus '^std::')" 1
    same "$(query .total run.folded --focus '^Sum::at$')" 24
    same "$(query .total run.folded --focus 'Sum::at(long)')" 16
    same "$(query .total run.folded --focus 'operator+')" 2
    same "$(query .total run.folded --focus 'Less::operator()')" 1
    same "$(query .total run.folded --focus '|')" 32
    same "$(query .total run.folded --focus '+')" 64
    same "$(query '[.total, .warnings[].code]' run.folded --ignore 'operator*')" '[127,"no-match"]'
    same "$(query '.warnings[].message' run.folded --hide 'Sum::att')" \
        "--hide 'Sum::att' matches nothing; near misses: Sum::at(int), Sum::at(long), Sum::operator+"
}

test_a_pattern_matches_all_of_a_file_or_none_of_it() {
    printf '%s\n' 'events: Ir' 'ob=/lib/libx.so' 'fl=/src/lex/scan.c' 'fn=next' '1 1' 'fn=peek' '1 2' \
        'ob=/bin/prog' 'fl=/src/main.c' 'fn=next' '1 4' 'fn=a.b' '1 8' 'fl=/src/a.b' 'fn=f' '1 16' >run.callgrind
    local path
    for path in scan.c 'scan\.c' lex/ libx.so; do
        same "$(query '[.total, .warnings]' run.callgrind --focus "$path")" '[3,[]]'
    done
    same "$(query '[.total, .warnings[].code]' run.callgrind --ignore scan)" '[31,"no-match"]'
    same "$(query .total run.callgrind --focus 'next (scan.c)')" 1
    same "$(query .total run.callgrind --focus 'next.*scan')" 1
    same "$(query .total run.callgrind --focus a.b)" 8
}

test_grouping_by_function_joins_generic_instances() {
    printf '%s\n' 'main;_ZN3app4sort17h0123456789abcdefE 1' 'main;_ZN3app4sort17hfedcba9876543210E 2' >run.folded
    same "$(query '[.functions[] | [.name, .self]]' run.folded --group-by function)" '[["app::sort",3],["main",0]]'
}

# perf_sample THREAD NAME PERIOD FRAME...
perf_sample() {
    printf '%s %s 1.0: %s cpu-clock:\n' "$2" "$1" "$3"
    printf '\t1 %s (/x)\n' "${@:4}"
    echo
}

test_sampling_error_follows_the_samples_through_filters() {
    {
        perf_sample 7 worker 3000 leaf work main
        perf_sample 7 worker 4000 work main
        perf_sample 8 other 12000 other main
    } >run.perf
    same "$(query '[fn("leaf", "work", "other").self_error]' run.perf --bounds)" '[3000,4000,12000]'
    same "$(query 'fn("work").self_error' run.perf --bounds --hide leaf)" 5000
    same "$(query 'fn("work").self_error' run.perf --bounds --leaf work --where thread=worker)" 5000
    same "$(query '[.functions[] | [.name, .self_error]]' run.perf --bounds --group-by thread)" '[["8 (other)",12000],["7 (worker)",5000]]'
    same "$(query '.functions[0].self_error' run.perf --bounds --group-by object)" 13000
    refuses 'names no source files' mprofc run.perf --group-by file
}

test_a_correction_outlasts_the_removal_of_overhead() {
    printf '%s\n' 'mprofc-profile 1' counts-calls $'metric\ttime\tnanoseconds\ttimed\tstacks\toverhead=100' \
        $'function\t1\tf' $'function\t2\tg' $'root\t1' $'node\t2\t1\t1\t1\t200' $'node\t3\t2\t2\t4\t800' \
        $'correction\t1\t-200' end >merged.prof
    same "$(query 'fn("f").inclusive' merged.prof --overhead 0)" 800
    same "$(query 'fn("f").inclusive' merged.prof)" 400

    # What happens to other functions leaves it true.
    same "$(query 'fn("f").inclusive' merged.prof --rename s/g/h/)" 400
    sed -i '$i function\t3\tg.cold\nnode\t4\t1\t3\t1\t150' merged.prof
    same "$(query 'fn("f").new.inclusive' diff merged.prof merged.prof)" 400
}

test_a_name_matches_without_its_symbol_version() {
    {
        perf_sample 7 prog 1 pow@@GLIBC_2.29 main
        perf_sample 7 prog 2 pow@GLIBC_2.2.5 main
        perf_sample 7 prog 4 pow@plt main
        perf_sample 7 prog 8 powf@@GLIBC_2.27 main
    } >run.perf
    same "$(query .total run.perf --focus '^pow$')" 3
}

test_a_filtered_cycle_is_an_estimate_as_a_whole() {
    mprofc "$DATA/pictures/cycle.callgrind" --call-graph >out
    grep -Eq ' [0-9]+ +[0-9+]+  <cycle 1 as a whole>' out
    mprofc "$DATA/pictures/cycle.callgrind" --call-graph --ignore third >out
    grep -Eq ' ~35 +[0-9+]+  <cycle 1 as a whole>' out
}

run_tests "$@"
