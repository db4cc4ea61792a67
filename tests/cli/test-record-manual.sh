#!/bin/bash
# The examples in the recorder's manual, and the README's ways to record, compile and run as shown.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

# example PAGE NUMBER: the text of that display among the page's examples.
example() {
    sed -n '/^\.Sh EXAMPLES/,/^\.Sh SEE/p' "$SOURCE_DIR/man/$1" |
        awk -v wanted="$2" '/^\.Ed/ { inside = 0 } inside; /^\.Bd/ { inside = ++seen == wanted }' |
        sed 's/^\\&//; s/\\e/\\/g'
}

# Runs the commands on standard input as if the library were installed, with output in ./out.
run_commands() {
    need pkg-config
    sed "s|@libdir@|$LIBRARIES|; s|@includedir@|$RECORD/include|" "$RECORD/mprofc-record.pc.in" >mprofc-record.pc
    cat >commands
    PKG_CONFIG_PATH=$PWD LD_LIBRARY_PATH=$LIBRARIES exits 0 bash -e commands
}

# run_readme_example WORD: the README's block of commands that has WORD, on a program with a hot spot.
run_readme_example() {
    echo 'volatile long sink; __attribute__((noinline)) void work(void) { while (++sink < 100000000); }
        int main(void) { work(); return 0; }' >prog.c
    awk -v RS= -v word="$1" '/^    / && index($0, word)' "$SOURCE_DIR/README.md" | run_commands
    has out work
}

test_a_program_is_recorded_unchanged() {
    echo 'void work(void) {} int main(void) { work(); work(); return 0; }' >prog.c
    example mprofc-record.3 1 | run_commands
    recorded 'main 1' 'main;work 2'
    same "$(query .metric.name prog.prof)" cpu-time
}

test_a_test_suite_is_one_run() {
    echo 'void work(void) {} int main(void) { work(); return 0; }' >prog.c
    compile prog cc -finstrument-functions prog.c
    echo './prog; cd run; ../prog' >tests.sh
    example mprofc-record.3 2 | run_commands
    same "$(query '[.runs, fn("work").calls]' run)" '[1,2]'
}

# shellcheck disable=SC2016 # the commands are for run_commands
test_the_link_flags_keep_the_library_where_no_object_needs_it() {
    echo 'void work(void) {}' >work.c
    echo 'void work(void); int main(void) { work(); return 0; }' >prog.c
    echo 'cc -O2 -flto -finstrument-functions prog.c work.c -Wl,--as-needed \
        $(pkg-config --libs mprofc-record) && ./a.out' | run_commands
    recorded 'main 1' 'main;work 1'
    echo 'cc -shared -fPIC -finstrument-functions work.c -o libwork.so
        cc prog.c ./libwork.so -Wl,--as-needed $(pkg-config --libs mprofc-record) && ./a.out' |
        run_commands
    recorded 'work 1'
}

test_scopes_work_and_counts() {
    example mprofc_begin.3 1 >prog.c
    example mprofc_begin.3 2 | run_commands
    has out a,b,c
    same "$(query '[fn("a,b,c", "d,e").inclusive, fn("scan").work.amount]' prog.prof -m commas)" '[2,1,8]'
}

# solve(n) is the Fibonacci number F(n), and takes 2 F(n + 1) - 1 calls.
test_part_of_a_run() {
    example mprofc_start.3 1 >prog.c
    example mprofc_start.3 2 | run_commands
    same "$(head -n 1 out)" 6765
    same "$(query 'fn("solve") | .calls + .self_calls' solve.prof)" $((2 * 10946 - 1))
    [[ ! -e prog.prof ]]
}

test_the_readme_records_with_the_library() {
    run_readme_example finstrument-functions
    recorded 'main 1' 'main;work 1'
}

test_the_readme_records_with_perf() {
    export HOME=$PWD # for perf's cache
    need_perf
    run_readme_example 'perf record'
    same "$(query '.functions[0].name' perf.data)" work
}

run_tests "$@"
