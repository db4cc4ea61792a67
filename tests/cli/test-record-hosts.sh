#!/bin/bash
# The recorder must not hurt its host, or lose count: by compiler, by level, and under sanitizers.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

check_flow() {
    quietly ./flow calls
    recorded 'calls 1' 'calls;early 10' 'calls;early;leaf 5' 'calls;callback 1' \
        'calls;many_arguments 10' 'calls;many_arguments;leaf 10' 'calls;large_frame 1' \
        'calls;large_frame;leaf 1'

    # fibonacci(20) makes 2 * fibonacci(21) - 1 calls.
    quietly ./flow recursion
    recorded 'recursion 1' 'recursion;fibonacci 1' 'recursion;fibonacci;fibonacci 21890' \
        'recursion;is_even 1' 'recursion;is_even;is_odd 1' \
        'recursion;is_even;is_odd;is_even 5000' 'recursion;is_even;is_odd;is_even;is_odd 4999'

    quietly ./flow jumps
    recorded 'jumps 1' 'jumps;middle 1001' 'jumps;middle;thrower 1001' 'jumps;large_frame 1' \
        'jumps;large_frame;leaf 1' 'jumps;leaf 1'

    exits 7 ./flow exits
    recorded 'exits 1' 'exits;quit 1'

    quietly ./flow keeps_errno
}

# self_times FUNCTION...
self_times() {
    query "[fn($(printf '"%s",' "$@") empty).self] | join(\" \")" prog.prof
}

check_jump_times() {
    exits 7 ./flow exits
    same "$(self_times quit)" 20000
    quietly ./flow unseen_jump
    recorded 'unseen_jump 1' 'unseen_jump;descends 1' 'unseen_jump;descends;descends 3' 'unseen_jump;leaf 1'
    same "$(self_times unseen_jump descends)" '1 100'
    same "$(grep -cP '^node\t\d+\t\d+\t\d+\t1\t100$' prog.prof)" 1
    on_x86_64 || return 0
    quietly ./flow jump_times
    same "$(self_times jump_times spends_and_jumps)" '3000 3'
}

on_x86_64() {
    [[ $(uname -m) == x86_64 ]]
}

check_coroutines() {
    quietly ./coroutines take_turns
    on_x86_64 || return 0
    recorded 'take_turns 1' 'take_turns;resume 16' 'take_turns;leaf 2' 'first 2' 'first;yield 6' \
        'first;leaf 6' 'second 2' 'second;yield 8'
    same "$(self_times yield resume)" "$((14 + 12 * 10)) $((16 * 1100))"

    quietly ./coroutines changes_threads
    recorded 'resume 4' 'first 1' 'first;yield 3' 'first;leaf 3'
    quietly ./coroutines resets
    recorded 'resume 1' 'leaf 1' 'yield 1'
    quietly ./coroutines nested
    recorded 'nested 1' 'nested;resume 1' 'nested;leaf 1' 'outer 1' 'outer;leaf 1' 'inner 1'
    quietly ./coroutines share_a_stack
    recorded 'resume 6' 'first 1' 'first;yield 3' 'first;leaf 2' 'second 1' 'second;yield 3'
}

check_threads() {
    quietly ./processes threads
    stacks >stacks.txt
    same "$(grep -v '^spins;leaf [1-9]' stacks.txt | paste -sd ,)" \
        'blocks 1,blocks;leaf 1,finishes 8,finishes;leaf 80000,quits 1,quits;leaf 1,spins 1,threads 1'
    same "$(query 'fn("blocks").self' prog.prof)" 20000
    same "$(grep ^root prog.prof | cut -f 4 | sort -V | paste -sd ,)" \
        "main,quitter,$(printf 'thread %s\n' 1 {3..11} | paste -sd ,)"

    quietly ./processes one_thread
    recorded 'leaf 1'

    quietly ./processes control_while_running
    stacks during.prof | grep -qx 'brief 1'
}

check_forks() {
    quietly ./processes forks
    recorded 'forks 1' 'forks;leaf 2' 'brief 1'
    PROFILE=prog.prof.$(cat out) recorded 'forks 0' 'forks;in_child 1'
}

check_signals() {
    local steps handled
    quietly ./processes signals
    read -r steps handled <out
    stacks >stacks.txt
    grep -qx "signals;step $steps" stacks.txt
    grep -qx "signals;leaf $steps" stacks.txt
    same "$(query '[fn("on_signal", "leaf").calls]' prog.prof)" "[$handled,$((steps + handled))]"
    [[ $(grep -c '^signals' stacks.txt) == "$(wc -l <stacks.txt)" ]]
}

check_signal_jumps() {
    quietly ./processes signal_stack
    recorded 'signal_stack 1' 'signal_stack;raises 1' 'signal_stack;raises;step 1' \
        'signal_stack;raises;on_signal 1' 'signal_stack;raises;on_signal;leaf 1'

    quietly ./processes signal_jumps
    stacks >stacks.txt
    grep -qx 'signal_jumps;afterwards 1' stacks.txt
}

check_exceptions() {
    quietly ./exceptions
    stacks | sed -E 's/_ZN6shapes[0-9]+([a-z]+)E[iv]/\1/g' >stacks.txt
    same "$(grep ^main stacks.txt | sort | paste -sd ,)" \
        'main 1,main;allocates 100,main;middle 100,main;middle;thrower 100'
    same "$(self_times main thrower _ZN6shapes7throwerEi)" '100000 100'
    has stacks.txt Global
    has stacks.txt leaf
}

# check_all C-COMPILER C++-COMPILER FLAG...
check_all() {
    local c=$1 cxx=$2 way
    shift 2
    need "$c" "$cxx"
    for way in -DSCOPES -finstrument-functions; do
        compile flow "$c" "$@" "$way" "$PROGRAMS/flow.c"
        compile processes "$c" "$@" "$way" "$PROGRAMS/processes.c"
        compile coroutines "$c" "$@" "$way" "$PROGRAMS/coroutines.c"
        compile exceptions "$cxx" "$@" "$way" "$PROGRAMS/exceptions.cc"
        check_flow
        check_jump_times
        check_coroutines
        check_threads
        check_forks
        check_signals
        check_signal_jumps
        check_exceptions
    done
}

test_gcc_O0() {
    check_all gcc g++ -O0
}

test_gcc_O2() {
    check_all gcc g++ -O2
}

test_clang_O0() {
    check_all clang clang++ -O0
}

test_clang_O2() {
    check_all clang clang++ -O2
}

# Without the dynamic loader, the wrappers have no function of libc to pass their calls to.
test_fully_static_program() {
    compile flow cc -O2 -static -finstrument-functions "$PROGRAMS/flow.c"
    compile coroutines cc -O2 -static -finstrument-functions "$PROGRAMS/coroutines.c"
    compile endings cc -O2 -static -finstrument-functions "$PROGRAMS/endings.c"
    check_flow
    check_coroutines
    quietly ./endings family
    same "$(query 'fn("leaf").calls' prog.prof)" 1121
}

# With the cycle counter, the library takes its fast path.
test_real_clocks() {
    local kind
    LIBRARIES=$PWD/library
    build_library "$LIBRARIES" cc -O2
    for kind in -DSCOPES -finstrument-functions; do
        compile flow cc -O2 -DREAL_CLOCKS "$kind" "$PROGRAMS/flow.c"
        compile processes cc -O2 -DREAL_CLOCKS "$kind" "$PROGRAMS/processes.c"
        check_flow
        check_forks
        check_signals
        check_signal_jumps
        quietly ./flow recursion
        buckets_are_right
    done
}

# The first function, a, is on the stack for all of the time but main's own.
test_real_clocks_in_merged_recursion() {
    compile program cc -O2 -DINTERPRETER -finstrument-functions "$SOURCE_DIR/tests/bench/record-calls.c"
    MPROFC_MAX_CONTEXTS=3200 quietly ./program 200000
    has prog.prof merged-recursion
    buckets_are_right
    same "$(query '[([.functions[] | .calls + .self_calls] | add), fn("main").inclusive == .total,
        fn("a").inclusive == .total - fn("main").self]' prog.prof --overhead 0)" '[200001,true,true]'
}

test_a_library_built_by_clang() {
    need clang
    LIBRARIES=$PWD/library
    build_library "$LIBRARIES" clang -O2
    check_all clang clang++ -O1
}

test_fortified_jumps_and_static_cxx_library() {
    need g++
    compile flow cc -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -finstrument-functions "$PROGRAMS/flow.c"
    check_jump_times
    compile exceptions g++ -static-libstdc++ -finstrument-functions "$PROGRAMS/exceptions.cc"
    check_exceptions
}

# need_sanitizer COMPILER FLAG: some kernels' address layouts defeat some sanitizers.
need_sanitizer() {
    need "$1"
    echo 'int main(void) { return 0; }' >empty.c
    { "$@" empty.c -o empty && ./empty; } || unavailable "$* does not work here"
}

test_thread_sanitizer() {
    local flags=(gcc -O1 -g -fsanitize=thread) way
    need_sanitizer "${flags[@]}"
    LIBRARIES=$PWD/library
    build_library "$LIBRARIES" "${flags[@]}" -Wno-tsan
    export TSAN_OPTIONS=atexit_sleep_ms=0
    for way in -DSCOPES -finstrument-functions; do
        compile processes "${flags[@]}" "$way" "$PROGRAMS/processes.c"
        check_threads
        check_forks
        check_signals
    done
}

# This one also does without the cycle counter.
test_address_sanitizer() {
    local flags=(gcc -g '-fsanitize=address,undefined' -fno-sanitize-recover=all) name
    need_sanitizer "${flags[@]}"
    LIBRARIES=$PWD/library
    build_library "$LIBRARIES" "${flags[@]}" -DMPREC_NO_CYCLE_COUNTER
    compile flow "${flags[@]}" -finstrument-functions "$PROGRAMS/flow.c"
    compile processes "${flags[@]}" -finstrument-functions "$PROGRAMS/processes.c"
    compile features "${flags[@]}" -DSCOPES "$PROGRAMS/features.c"
    check_flow
    check_threads
    check_forks
    check_signals
    for name in names unbalanced control counters random_calls; do
        quietly ./features "$name"
    done
}

test_many_ended_threads_share_a_tree() {
    compile processes cc -DSCOPES "$PROGRAMS/processes.c"
    quietly ./processes many_threads
    recorded 'brief 600'
    same "$(grep -c ^root prog.prof)" 257
    has prog.prof 'other threads'
}

run_tests "$@"
