#!/bin/bash
# --run: commands, profilers, rounds and signals.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

# build NAME FLAG...
build() {
    "${CC:-cc}" -O1 -g -pthread -o "$1" "$DATA/run/work.c" "${@:2}"
}

# script NAME LINE...
script() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
    chmod +x "$1"
}

# fake NAME KIND COST: a program that writes its own profile, and adds its name to ./order. COST is
# arithmetic, in which n is the number of runs so far.
fake() {
    # shellcheck disable=SC2016
    script "$1" "echo $1 >>order" 'n=$(wc -l <order)' \
        "printf 'mprofc-profile 1\nmetric\tt\tcount\t$2\tnone\nfunction\t1\tf\nself\t1\t%s\nend\n' \$(($3)) >\"\$MPROFC_OUTPUT\""
}

# Unless the metric is named, a pass also depends on how long the runs take on the clock.
FAKE=(--run --with recorder --metric t)

test_rounds_are_balanced_after_a_warm_up() {
    fake a timed '1000 + n % 3'
    fake b timed '1000 + n % 3'
    exits 0 mprofc check "${FAKE[@]}" ./a ./b
    same "$(xargs <order)" 'a b a b b a b a a b b a a b'
    has out 'Base: ./a, 6 runs'
    has err 'round 6'
    has err '% so far'
    rm order
    exits 0 mprofc diff "${FAKE[@]}" --warmup 0 --runs 3 ./a ./b
    same "$(xargs <order)" 'a b b a b a'
    rm order
    exits 0 mprofc diff "${FAKE[@]}" --warmup 2 ./a ./b
    same "$(wc -l <order)" 24
}

test_a_report_runs_once_or_sums() {
    fake a exact 1000
    same "$(query .total "${FAKE[@]}" ./a) $(wc -l <order)" '1000 1'
    same "$(query .total "${FAKE[@]}" --runs 3 ./a) $(wc -l <order)" '3000 5'
}

# The machine's speed changes by up to three times, but only between rounds.
test_pairs_see_through_a_machine_that_changes() {
    fake a timed '1000 * (1 + (n - 1) / 2 % 3) + n'
    cp a b
    exits 0 mprofc check "${FAKE[@]}" --save runs ./a ./b
    has out 'Base: ./a, 14 runs'
    exits 3 mprofc check runs/*-base-* --vs runs/*-new-*
}

test_counts_that_repeat_need_two_rounds() {
    fake a exact 1000
    fake b exact 1051
    exits 1 mprofc check "${FAKE[@]}" ./a ./b
    has out 'New: ./b, 2 runs'
    fake b exact '1000 + n'
    exits 0 mprofc check "${FAKE[@]}" ./a ./b
    has out 'New: ./b, 6 runs'
    has out 'The counts differ from run to run'
}

test_time_runs_out() {
    fake a timed 1000
    exits 3 mprofc check "${FAKE[@]}" --max-time 0.001ms ./a ./a
    has out 'the time was up after 1 round'
    exits 0 mprofc check "${FAKE[@]}" --max-time 0.001ms --allow-inconclusive ./a ./a
}

test_it_stops_when_more_runs_cannot_help() {
    fake a timed 1000
    fake b timed 100
    exits 3 mprofc check "${FAKE[@]}" ./a ./b
    has out 'New: ./b, 6 runs'
}

test_a_budget_needs_no_base() {
    fake a exact 1000
    printf '[rule all]\nmax-total=999\n' >budget
    exits 1 mprofc check "${FAKE[@]}" --budget budget ./a
}

test_no_repeated_option_drops_a_step_or_a_limit() {
    fake a exact 1000
    exits 0 mprofc "${FAKE[@]}" --build 'cp a b' --build 'cp b c' ./c
    refuses 'false: failed' mprofc "${FAKE[@]}" --build false --build true ./a
    printf '[rule all]\nmax-total=%s\n' 10 >tight
    printf '[rule all]\nmax-total=%s\n' 2000 >loose
    refuses '--budget: expected one, found "tight" and "loose"' \
        mprofc check "${FAKE[@]}" --budget tight --budget loose ./a
    refuses 'found "t" and "u"' mprofc check "${FAKE[@]}" -m u ./a ./a
    refuses 'found "v1" and "v2"' mprofc check "${FAKE[@]}" --base v1 --base v2 ./a
}

test_an_output_that_cannot_be_made_is_found_before_measuring() {
    fake a exact 1000
    : >order
    refuses 'reports/a.txt: cannot write' mprofc "${FAKE[@]}" ./a -o reports/a.txt
    refuses 'reports/a.xml: cannot write' mprofc check "${FAKE[@]}" --warmup 0 ./a ./a -o reports/a.xml
    build prog
    refuses 'prog is a program' mprofc diff "${FAKE[@]}" --warmup 0 ./a ./a -o prog
    same "$(<order)" ''
    exits 0 mprofc check "${FAKE[@]}" --build 'mkdir reports' ./a ./a -o reports/a.xml
    same "$(ls -A reports)" a.xml
}

test_words_are_split_and_never_expanded() {
    fake a exact 1
    # shellcheck disable=SC2016
    script words 'printf "<%s>" "$NAME" "$@" >seen' 'echo noise; echo noise >&2; cat; exec ./a'
    echo input | exits 0 mprofc "${FAKE[@]}" "NAME='x y' ./words 'a | b' c\\ d \$HOME \"\$(touch made)\" *"
    same "$(cat seen)" "<x y><a | b><c d><\$HOME><\$(touch made)><*>"
    lacks out noise
    lacks err noise
}

test_mistakes_are_named() {
    fake a exact 1
    refuses 'one command in one word' mprofc --run ./a input
    refuses 'expected two commands' mprofc check --run ./a
    refuses 'a quote is not closed' mprofc --run "./a 'x"
    refuses 'it is empty' mprofc --run ''
    refuses "sh -c './a <input'" mprofc --run './a <input'
    refuses 'no shell runs' mprofc --run --build 'make && make more' ./a
    refuses './b: no such program' mprofc --run ./b
    refuses 'put ./ before' mprofc --run a
    refuses 'expected one of recorder' mprofc --run --with vtune ./a
    refuses 'expected a time' mprofc --run --max-time soon ./a
    refuses '--base needs --run' mprofc check --base main ./a
    refuses 'link the program with' mprofc "${FAKE[@]}" true
    refuses 'cannot save runs there' mprofc "${FAKE[@]}" --save a/runs ./a
    [[ ! -e order ]] || fail 'a command was run'
}

test_a_failure_shows_the_end_of_the_output() {
    script bad 'seq 100000' "printf '::error::\\033[2J\\n' >&2" 'exit 7'
    refuses './bad: failed with exit status 7' mprofc "${FAKE[@]}" ./bad
    has err '| 100000'
    lacks err '| 99000'
    lacks err $'\033'
    refuses './bad: failed with exit status 7' mprofc "${FAKE[@]}" --build ./bad true
    script killed 'echo last words' 'kill -KILL $$'
    refuses 'was killed by signal 9' mprofc "${FAKE[@]}" ./killed
    has err '| last words'
}

test_profilers_pass_failures_on() {
    need_perf
    need valgrind
    local with
    for with in perf callgrind; do
        refuses 'exit status 7' mprofc --run --with $with "sh -c 'exit 7'"
        refuses 'signal 15' mprofc --run --with $with "sh -c 'kill \$\$'"
    done
}

# One descendant ignores the signal, and has left the session.
test_a_signal_leaves_nothing_behind() {
    local signal pids status
    mkdir tmp
    mkfifo ready
    script slow "setsid bash -c 'trap \"\" TERM; echo \$\$ \$PPID >ready; exec sleep 600' &" wait
    set -m
    for signal in INT TERM; do
        TMPDIR=$PWD/tmp env --default-signal mprofc "${FAKE[@]}" ./slow 2>err &
        read -ra pids <ready
        kill -$signal $!
        status=0
        wait $! || status=$?
        same "$(kill -l $status)" $signal
        [[ ! -e /proc/${pids[0]} && ! -e /proc/${pids[1]} ]] || fail 'a process is left'
        same "$(ls -A tmp)" ''
    done
}

test_work_that_outlives_the_command_prevents_a_pass() {
    fake a exact 1000
    script leaves 'sleep 600 &' 'echo $! >pid' 'exec ./a'
    exits 3 mprofc check "${FAKE[@]}" --warmup 0 --runs 1 ./a ./leaves
    has out 'left processes running'
    [[ ! -e /proc/$(cat pid) ]] || fail 'the process is left'
}

test_perf_chooses_its_stacks_and_follows_children() {
    need_perf
    [[ $(uname -m) == x86_64 ]] || skip 'frame pointers are recognised in x86 code only'
    build framed -O0
    build bare -fomit-frame-pointer
    script wrapper './framed 5000 thread && ./bare 5000 fork'
    same "$(query 'fn("work").inclusive >= fn("scan").self + fn("emit").self' --run './framed 5000')" true
    has err 'measuring with perf and frame pointers'
    same "$(query 'fn("main").inclusive >= fn("work").inclusive' --run './bare 20000')" true
    has err 'measuring with perf and DWARF stacks'
    exits 0 mprofc --run --group-by object --flat ./wrapper
    has out framed
    has out bare
}

# A frame of 20,000 bytes is more than perf copies.
test_advice_on_short_stacks_can_be_followed() {
    need_perf
    [[ $(uname -m) == x86_64 ]] || skip 'frame pointers are recognised in x86 code only'
    local compile=("${CC:-cc}" -O1 -g -o prog "$DATA/perf-data/workload.c" -lm)
    "${compile[@]}" -fomit-frame-pointer
    exits 0 mprofc --run './prog large'
    has out 'too low; use --with callgrind, or build with -fno-omit-frame-pointer'
    lacks out --call-graph
    "${compile[@]}" -O0 -fno-omit-frame-pointer
    same "$(query 'fn("main").inclusive >= fn("hot").inclusive' --run './prog large')" true
}

test_perf_does_without_the_stacks_of_the_kernel() {
    need_perf
    mkdir bin
    script bin/perf '[[ $* == *--user-callchains* ]] || exit 255' "exec $(type -P perf) \"\${@/%=cpu-clock/=cpu-clock:u}\""
    build prog -O0
    same "$(PATH=$PWD/bin:$PATH query 'fn("work").inclusive > fn("work").self' --run './prog 5000')" true
    has err 'measuring with perf'
}

test_a_short_command_is_sampled_faster() {
    need_perf
    mkdir bin
    # shellcheck disable=SC2016
    script bin/perf 'printf "%s\n" "$@" >>words' "exec $(type -P perf) \"\$@\""
    script wrapper 'exit 0'
    PATH=$PWD/bin:$PATH exits 0 mprofc --run --warmup 1 ./wrapper
    has err 'DWARF stacks'
    (($(sed -n 's/^--freq=//p' words | sort -n | tail -n 1) > 4000)) || fail "$(grep freq words)"
}

test_time_that_is_not_sampled_still_counts() {
    need_perf
    mkdir bin
    # As for a user who may not sample the kernel.
    script bin/perf "exec $(type -P perf) \"\${@/%=cpu-clock/=cpu-clock:u}\""
    build prog -O0
    build instrumented -pg
    same "$(PATH=$PWD/bin:$PATH query 'fn("[kernel]").self > fn("scan").self' --run -m cpu-clock './prog 5000 kernel')" true
    same "$(query '[fn("[kernel]")]' --run --metric cpu-clock:u './prog 5000 kernel')" '[]'
    same "$(query 'fn("[shared libraries and kernel]").self > 0' --run './instrumented 5000 kernel')" true
}

test_without_perf_it_is_callgrind_or_advice() {
    need valgrind
    mkdir bin
    script bin/perf 'echo No permission to enable cpu-clock event. >&2' 'exit 255'
    build prog
    PATH=$PWD/bin:$PATH exits 0 mprofc --run './prog 1'
    has err 'measuring with callgrind, since perf cannot record here'
    PATH=$PWD/bin:$PATH refuses 'No permission' mprofc --run --with perf './prog 1'
    ln -s "$(command -v mprofc)" bin/mprofc
    refuses 'install valgrind' env PATH="$PWD/bin" mprofc --run './prog 1'
    has err 'install perf'
}

test_callgrind_counts_all_work_once() {
    need valgrind
    local mode times one
    build prog
    one=$(query 'fn("scan").self' --run --with callgrind './prog 3')
    script wrapper './prog 3 fork' './prog 3'
    for mode in './prog 3 thread:2' './prog 3 fork:2' './prog 3 exec:3' ./wrapper:3; do
        times=${mode#*:}
        same "$mode $(query 'fn("scan").self' --run --with callgrind "${mode%:*}")" "$mode $((one * times))"
    done
}

# The parent allocates 1,000 bytes, and each child 10. With an argument, it forks first.
build_forker() {
    cat >forker.c <<'END'
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void in_parent(void) { free(malloc(1000)); }
void in_child(void) { free(malloc(10)); }
int main(int argc, char **argv)
{
    if (argc == 1)
        in_parent();
    for (int i = 0; i < (argc == 1 ? 3 : 1); i++) {
        if (FORK() == 0)
            in_child(), exit(0);
        wait(0);
    }
    if (argc > 1)
        in_parent();
}
END
    "${CC:-cc}" -g -D_GNU_SOURCE -DFORK="${FORK:-fork}" -o forker forker.c "$@"
}

test_dhat_counts_what_children_inherit_once() {
    need valgrind
    build_forker
    exits 0 mprofc --run --with dhat ./forker -o run.prof
    same "$(query '[.total, fn("in_child").inclusive, .runs, .warnings[].code]' run.prof)" '[1030,30,1,"forks"]'
    exits 0 mprofc run.prof --annotate '^in_parent$'
    has out '1,000 B     4  void in_parent'
    exits 3 mprofc check --run --with dhat ./forker ./forker
    same "$(query '[.total, .warnings]' --run --with dhat './forker first')" '[1010,[]]'
    exits 0 mprofc check --run --with dhat './forker first' './forker first'
    script wrapper ./forker ./forker
    same "$(query '[fn("in_parent").inclusive, fn("in_child").inclusive]' --run --with dhat ./wrapper)" '[2000,60]'
}

test_gmon_counts_what_children_inherit_once() {
    local calls='[fn("in_parent").calls, fn("in_child").calls]'
    build_forker -pg
    same "$(query "$calls" --run ./forker)" '[1,3]'
    script wrapper ./forker ./forker
    same "$(query "$calls" --run --with gmon ./wrapper)" '[2,6]'
}

test_runs_of_a_static_program_are_not_forks() {
    echo 'void f(void) {} int main(void) { f(); }' >alone.c
    "${CC:-cc}" -pg -static -o alone alone.c || skip 'there is no static C library'
    same "$(query 'fn("f").calls' --run --with gmon "sh -c './alone; ./alone' ./alone")" 2
}

test_callgrind_sees_a_fork_without_handlers() {
    need valgrind
    FORK=_Fork build_forker -Werror=implicit-function-declaration || skip 'the C library has no _Fork'
    same "$(query 'fn("in_parent").calls' --run --with callgrind ./forker)" 1
}

test_the_length_of_a_name_changes_no_count() {
    need valgrind
    build a
    cp a a-much-longer-name
    same "$(query '[.verdict, .total.change]' check --run --with callgrind --max-increase 0% './a 1' './a-much-longer-name 1')" '["pass",0]'
    has query.json '"runs": 2'
}

test_gmon_is_chosen_and_found_behind_a_wrapper() {
    mkdir bin
    build bin/prog -pg
    build bin/other -pg -DEXTRA=10
    same "$(query 'fn("scan").calls' --run 'bin/prog 7')" 7
    has err 'measuring with gmon'
    # shellcheck disable=SC2016
    script bin/wrapper 'cd "$(dirname "$0")"' './prog 7' './other 5'
    same "$(query '[([fn("scan").calls] | add), fn("extra").calls]' --run --with gmon bin/wrapper)" '[12,5]'
    same "$(find . -name 'gmon*')" ''
}

test_the_recorder_is_chosen_and_its_processes_summed() {
    build prog -finstrument-functions -L"$LIBRARIES" -Wl,-rpath,"$LIBRARIES" -lmprofc-record
    same "$(query 'fn("scan").calls' --run './prog 7 fork')" 14
    has err 'measuring with recorder'
    script wrapper './prog 7' './prog 5'
    same "$(query '[fn("scan").calls, .warnings]' --run --with recorder ./wrapper)" '[12,[]]'
    [[ ! -e prog.prof ]] || fail 'a profile was left in the working folder'
}

run_tests "$@"
