#!/bin/bash
# The recorder in whole processes: signals, children, plugins, and several copies of the library.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

APP=$BUILT/app
compile "$APP" cc -O1 -finstrument-functions "$PROGRAMS/endings.c"
MPROFC_OUTPUT=$BUILT/base.prof "$APP" ten
ulimit -c 0

# dies_of SIGNAL COMMAND...: whatever signals the test was started with ignored.
dies_of() {
    local signal=$1
    shift
    exits $((128 + $(kill -l "$signal"))) env --default-signal "$@"
}

# leaf_calls ARGUMENT...: in a report of one run.
leaf_calls() {
    query 'if .runs == 1 then [fn("leaf").calls] | add // 0 else "\(.runs) runs" end' "$@"
}

warnings() {
    query '[.warnings[].code] - ["no-cost"] | unique | join(" ")' "$@"
}

# check_exits STATUS FILE...: against a complete run, with any growth allowed.
check_exits() {
    mprofc "${@:2}" -o saved.prof
    exits "$1" mprofc check --exact --max-increase 100000% "$BUILT/base.prof" saved.prof
}

test_termination_saves_and_kills() {
    local signal
    for signal in TERM INT HUP; do
        dies_of $signal "$APP" raises "$(kill -l $signal)"
        same "$(leaf_calls prog.prof) $(warnings prog.prof)" '10 terminated'
        check_exits 0 prog.prof
    done
}

test_a_crash_is_marked() {
    local signal
    for signal in ABRT SEGV FPE QUIT; do
        dies_of $signal "$APP" raises "$(kill -l $signal)"
        same "$(leaf_calls prog.prof)" 10
        has prog.prof "crashed with SIG$signal"
        check_exits 2 prog.prof
    done
    dies_of SEGV "$APP" faults
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '10 crashed'
    (ulimit -s 512 && dies_of SEGV "$APP" overflows)
    same "$(query 'fn("overflows").self_calls > 100' prog.prof)" true
}

test_another_thread_cannot_hide_a_crash() {
    for _ in {1..10}; do
        dies_of ABRT "$APP" exits_during_a_crash
        same "$(warnings prog.prof)" crashed
    done
}

test_a_killed_run_leaves_no_older_profile() {
    quietly "$APP" ten
    dies_of KILL "$APP" raises 9
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '0 unfinished'
    check_exits 2 prog.prof
}

test_signals_that_are_not_ours() {
    quietly env --ignore-signal=HUP "$APP" raises "$(kill -l HUP)"
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '15 '
    quietly "$APP" chains
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '10 '
    MPROFC_SIGNALS=0 dies_of TERM "$APP" raises 15
    same "$(warnings prog.prof)" unfinished
}

test_signals_inside_the_recorder() {
    for _ in {1..10}; do
        MPROFC_WRITE_SIGNAL=USR1 dies_of TERM "$APP" busy
        same "$(query 'fn("work").calls' prog.prof) $(warnings prog.prof)" '1 terminated'
        same "$(echo .mprofc*)" '.mprofc*'
    done
}

test_a_signal_asks_for_a_profile() {
    MPROFC_WRITE_SIGNAL=SIGUSR2 quietly "$APP" raises "$(kill -l USR2)"
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '15 '
    MPROFC_OUTPUT=/dev/stdout MPROFC_WRITE_SIGNAL=$(kill -l RTMIN) quietly "$APP" raises "$(kill -l RTMIN)"
    sed '/^end$/q' out >first.prof
    same "$(leaf_calls first.prof) $(warnings first.prof)" '10 still-running'
}

test_periodic_profiles() {
    MPROFC_WRITE_PERIOD=5ms dies_of KILL "$APP" serves
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '10 still-running'
    check_exits 2 prog.prof
    MPROFC_WRITE_PERIOD=1.5m quietly "$APP" main_thread_ends
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '10 '
}

test_bad_settings() {
    local setting
    for setting in MPROFC_WRITE_PERIOD={0,-1,1h,1e99,99999999999999999999999} \
        MPROFC_WRITE_SIGNAL={KILL,11,USR,999} MPROFC_SIGNALS=no MPROFC_RUN=a/b; do
        exits 0 env "$setting" "$APP" ten
        has err "${setting%=*}: expected"
        same "$(leaf_calls prog.prof)" 10
    done
}

test_children_are_one_run() {
    quietly "$APP" family
    local files=(prog.prof*)
    same "${#files[@]}" 6
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '1121 '
    same "$(leaf_calls prog.prof*) $(leaf_calls prog.prof.* prog.prof)" '1121 1121'
    same "$(query .total prog.prof -m jobs)" 3
    same "$(leaf_calls prog.prof --where 'process=app child 1')" 100
    same "$(query .runs prog.prof* prog.prof*)" 2
    check_exits 0 prog.prof
    gzip prog.prof*
    same "$(leaf_calls prog.prof.gz)" 1121
}

test_part_of_a_run_does_not_pass() {
    mkdir elsewhere
    quietly "$APP" family
    cp prog.prof elsewhere
    same "$(leaf_calls elsewhere/prog.prof) $(warnings elsewhere/prog.prof)" '1 missing-processes'
    check_exits 3 elsewhere/prog.prof
    check_exits 3 - <prog.prof
    check_exits 3 prog.prof.*
    child_dies_of 9 unfinished
    child_dies_of 6 crashed
}

child_dies_of() {
    quietly "$APP" child_raises "$1"
    same "$(warnings prog.prof)" "$2"
    check_exits 2 prog.prof
}

test_children_of_earlier_runs_are_left_out() {
    mkdir run
    MPROFC_OUTPUT=run/prog.prof quietly "$APP" family
    cp run/prog.prof run/base.prof
    MPROFC_OUTPUT=run/prog.prof quietly "$APP" runs_command "$APP ten"
    same "$(leaf_calls run/base.prof) $(leaf_calls run/prog.prof)" '1121 11'
    rm run/base.prof
    same "$(leaf_calls run/prog.prof*) $(leaf_calls run) $(warnings run)" '11 11 earlier-run'
}

test_started_programs_join_the_run() {
    mkdir elsewhere
    quietly "$APP" runs_command "cd elsewhere && $APP ten"
    same "$(leaf_calls prog.prof) $(echo elsewhere/*)" '11 elsewhere/*'
    quietly "$APP" runs_command "env -i $APP ten"
    same "$(leaf_calls prog.prof)" 11
    quietly "$APP" runs_command "MPROFC_OUTPUT=own.prof $APP ten"
    same "$(leaf_calls prog.prof) $(leaf_calls own.prof)" '1 10'
    quietly "$APP" runs_command "$APP ten && rm prog.prof"
    same "$(leaf_calls prog.prof)" 11
    quietly "$APP" passes_environment
    same "$(cat out) $(warnings prog.prof)" 'argument hello '
}

# The pipe stays open until the last process has ended.
test_children_that_outlive_their_parent() {
    "$APP" becomes_daemon | cat
    same "$(leaf_calls prog.prof)" 11
    check_exits 3 - <prog.prof
    "$APP" many_children | cat
    same "$(leaf_calls prog.prof) $(warnings prog.prof)" '40 '
    grep -qP '^process\t0\t0*40\t' prog.prof
}

test_names_with_the_process_id() {
    MPROFC_OUTPUT=100%%.%p.prof quietly "$APP" family
    same "$(leaf_calls ./*.prof) $(leaf_calls "$(grep -lP '^process\t0\t' ./*.prof)")" '1121 1121'
    MPROFC_OUTPUT=100%%.%p.prof quietly "$APP" ten
    same "$(query .runs ./*.prof)" 2
}

test_a_named_run_has_many_programs() {
    mkdir run
    MPROFC_RUN=nightly MPROFC_OUTPUT=run/prog.prof sh -c "$APP ten & $APP family; wait"
    same "$(leaf_calls run) $(leaf_calls run/*) $(warnings run)" '1131 1131 '
}

# write_plugins COMPILER FLAG...: two with the same layout, and a program that loads them in turn.
write_plugins() {
    local name
    for name in alpha omega; do
        printf '#include "cases.h"\nvoid %s(void) { TRACE(); }\n' $name >$name.c
        "$@" "${FLAGS[@]}" "-I$PROGRAMS" -shared -fPIC $name.c -o $name.so
    done
    cat >main.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
static void use(const char *file, const char *name, int calls)
{
    void *plugin = dlopen(file, RTLD_NOW);
    void (*call)(void) = (void (*)(void))dlsym(plugin, name);
    printf("%p\n", (void *)call);
    while (calls-- > 0)
        call();
    dlclose(plugin);
}
int main(void)
{
    for (int i = 0; i < 3; i++) {
        use("./alpha.so", "alpha", 1);
        use("./omega.so", "omega", 100);
    }
}
END
}

test_a_plugin_in_the_place_of_another() {
    local compiler kind
    need gcc clang
    for compiler in gcc clang; do
        for kind in -DSCOPES -finstrument-functions; do
            write_plugins $compiler $kind -Wl,--build-id=none
            compile program $compiler -finstrument-functions main.c
            quietly ./program
            recorded 'main 1' 'main;use 6' 'main;use;alpha 3' 'main;use;omega 300'
            same "$(grep -c ^node prog.prof)" 4
            [[ $(tail -n 2 out | uniq | wc -l) == 1 ]] || fail 'they were not at one address'
        done
    done
}

test_copies_of_the_library_make_one_profile() {
    local shared=('-Wl,--no-as-needed' "-L$LIBRARIES" "-Wl,-rpath,$LIBRARIES" -lmprofc-record)
    write_plugins cc -DSCOPES "${shared[@]}"
    cc -finstrument-functions main.c "$LIBRARIES/libmprofc-record.a" -pthread -ldl -o program
    quietly ./program
    recorded 'main 1' 'main;use 6' 'main;use;alpha 3' 'main;use;omega 300'

    # Each plugin has the static library to itself, and the program has none.
    build_library pic cc -O1
    write_plugins cc -DSCOPES '-Wl,--exclude-libs,ALL,-u,mprofc_write' pic/libmprofc-record.a
    cc main.c -ldl -o program
    quietly ./program
    recorded 'alpha 3' 'omega 300'
    same "$(echo prog.prof*)" prog.prof
}

test_a_plugin_catches_exceptions_in_a_c_program() {
    need g++
    write_plugins cc
    echo 'extern "C" void alpha() { try { throw 1; } catch (int) {} }' >alpha.cc
    g++ -shared -fPIC -finstrument-functions alpha.cc -o alpha.so
    compile program cc -finstrument-functions main.c
    quietly ./program
    recorded 'main 1' 'main;use 6' 'main;use;alpha 3'
}

run_tests "$@"
