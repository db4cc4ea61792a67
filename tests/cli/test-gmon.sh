#!/bin/bash
# Reading gmon.out: real runs, and each way in which gprof misleads.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=gmon-lib.sh
. "$(dirname "$0")/gmon-lib.sh"
PATH=$BUILD_DIR/tests/cli:$PATH

CODES='[.warnings[].code] | join(" ")'
CALLS='[fn("leaf"), fn("countdown"), fn("local_helper"), fn("pong") | .calls + .self_calls]'
# shellcheck disable=SC2016
ARCS='(.functions | map({(.id | tostring): .name}) | add) as $n |
      [.arcs[] | "\($n[.caller | tostring])>\($n[.callee | tostring])"] | sort | join(" ")'

# build SOURCE FLAG...: a.out, and the gmon.out of a short run.
build() {
    need gcc
    gcc -g -pg "$@" -o a.out
    ./a.out 20000 >/dev/null
}

test_samples_of_every_target() {
    local target total leaf
    while read -r target total leaf; do
        same "$(query "[.total, fn(\"leaf\").self, fn(\"main\").inclusive | . / 1e7 | round] +
                       $CALLS + [.evidence, .samples, fn(\"leaf\").file, .warnings]" \
            "$DATA/gmon/$target/workload")" \
            "[$total,$leaf,$total,100,40,4,15,\"estimated\",$total,\"workload.c\",[]]"
    done <<'END'
x86_64-pie 86 40
i386 189 90
arm-thumb 103 46
powerpc-be 153 72
END
}

test_finds_the_executable() {
    mkdir run
    cp "$DATA/gmon/i386/gmon.out" run
    refuses "name the executable first" mprofc run/gmon.out
    cp "$DATA/gmon/i386/workload" a.out
    same "$(query .samples run/gmon.out)" 189
    gzip <run/gmon.out | mprofc a.out - >out
    has out "189 samples"
    mv a.out run
    same "$(query .samples run/gmon.out)" 189
    same "$(query .samples run)" 189
}

test_sums_runs_alike_on_any_number_of_threads() {
    use_sample
    local runs=()
    for _ in {1..40}; do runs+=(gmon.out); done
    same "$(query '[.runs, .samples, fn("leaf").calls]' workload "${runs[@]}")" "[40,3440,4000]"
    mprofc workload "${runs[@]}" -f prof -j 1 >one
    mprofc workload "${runs[@]}" -f prof -j 4 | cmp - one
}

test_files_are_summed_each_at_its_own_rate() {
    use_sample
    printf 'histogram 0 0x1538 1360 1000\nbin 1162 40\n' | make-gmon 8 little tagged >fast
    same "$(query '[fn("leaf").self, .samples]' workload gmon.out fast)" "[440000000,126]"
    same "$(query '[fn("leaf").self, .samples]' workload fast gmon.out)" "[440000000,126]"
}

test_symbols_from_nm() {
    need nm
    local target flags
    for target in x86_64-pie powerpc-be arm-thumb; do
        query '[.total, (fn("leaf"), fn("ring_c") | .self)]' "$DATA/gmon/$target/workload" >want
        for flags in -n -S -Sl; do
            nm "$flags" "$DATA/gmon/$target/workload" >symbols
            query '[.total, (fn("leaf"), fn("ring_c") | .self)]' --symbols symbols \
                "$DATA/gmon/$target/gmon.out" | cmp - want
            same "$(query "$CALLS" --symbols symbols "$DATA/gmon/$target/gmon.out")" "[100,40,4,15]"
        done
    done
    printf '00001000 T f\nhello there world\n' >symbols
    refuses 'symbols:2: expected a line of nm' mprofc --symbols symbols "$DATA/gmon/i386/gmon.out"
}

test_real_c_and_cxx_programs() {
    need g++
    build "$DATA/gmon/workload.c" -O0
    same "$(query "$CALLS + [(.cycles | length), .warnings]")" "[100,40,4,15,2,[]]"
    local level
    for level in -O2 -O0; do
        g++ -g -pg "$level" "$DATA/gmon/shapes.cc" -o a.out
        ./a.out >/dev/null
        same "$(query 'fn("geometry::scale(int)") | [.calls, (.file | endswith("/shapes.cc"))]')" \
            "[500,true]"
        same "$(query '.functions | max_by(.self).name | .[:8]')" "measure("
    done
    same "$(query 'fn("geometry::Square::Square(double)") | [.calls, (.aliases | length)]')" "[500,1]"
}

test_clones_aliases_and_tail_calls() {
    build "$DATA/gmon/clones.c" -O2
    same "$(query '.functions | max_by(.self) | [.name[:4], .calls]')" '["hot.",1]'
    same "$(query 'fn("work") | [.calls, .aliases]')" '[1,["other_name"]]'
    [[ $(uname -m) != x86_64 ]] || query "$ARCS" | grep -q 'main>middle middle>work'
    build "$DATA/gmon/clones.c" -O2 -fno-optimize-sibling-calls
    same "$(query "$CODES")" ""
    query "$ARCS" | grep -q 'middle>work'
}

test_a_chain_of_tail_calls_has_its_real_callers() {
    [[ $(uname -m) == x86_64 ]] || skip "only x86 code is looked into"
    cat >chain.c <<'END'
#define F __attribute__((noipa)) void
volatile int sink;
F third(void) { sink++; }
F second(void) { sink++; third(); }
F first(void) { sink++; second(); }
F odd(int n);
F even(int n) { sink++; if (n > 0) odd(n - 1); }
F odd(int n) { sink++; if (n > 0) even(n - 1); }
int main(void) { for (int i = 0; i < 3; i++) first(); if (LOOP) even(10); return 0; }
END
    build chain.c -O2 -DLOOP=0
    same "$(query "$ARCS")" 'first>second main>first second>third'
    same "$(query '[fn("third").calls, .warnings[].code] - ["no-cost"]')" '[3]'
    build chain.c -O2 -DLOOP=1
    query "$CODES" | grep -q tail-calls
}

test_calls_into_a_profiled_library() {
    local flags
    echo 'void a(void) {} void b(void) {} void c(void) {}' >lib.c
    echo 'void a(void), b(void), c(void); void own(void) {}
          int main(void) { for (int i = 0; i < 5; i++) { own(); a(); b(); c(); } }' >app.c
    need gcc
    gcc -pg -shared -fPIC lib.c -o libw.so
    for flags in -pie -no-pie; do
        build app.c ./libw.so "$flags"
        same "$(query '[fn("own", "<shared libraries>").calls, .warnings[].code] - ["no-cost"]')" '[5,15]'
    done
}

test_a_function_missing_from_a_list_without_sizes_keeps_its_cost() {
    need nm
    use_sample
    nm workload >all
    grep -v local_helper all >some
    local figures='[.total, ([.functions[] | [.self / 1e7, .calls]] | sort)]'
    same "$(query "$figures" --symbols some gmon.out)" "$(query "$figures" --symbols all gmon.out)"
    same "$(query "$CODES" --symbols some gmon.out)" missing-symbols
    same "$(query "$CODES" --symbols all gmon.out)" ""
}

# loaded_at ADDRESS END: a profile of the sample, whose code ends at 0x1538, as loaded at ADDRESS.
loaded_at() {
    printf '%s\n' "histogram $1 $(($1 + $2)) 1360 100" 'bin 1160 9' \
        "arc $(($1 + 0x1260)) $(($1 + 0x121d)) 7" | make-gmon 8 little tagged
}

test_an_image_loaded_at_another_address() {
    use_sample
    loaded_at 0 0x1538 >plain
    loaded_at 0x55d0c0de1000 0x1538 >moved
    loaded_at 0x55d0c0de1000 0x1578 >other
    same "$(query 'fn("leaf") | [.self, .calls]' workload moved)" '[90000000,7]'
    mprofc workload moved -f prof | cmp - <(mprofc workload plain -f prof)
    refuses 'from another build' mprofc workload other
}

test_static_program_shows_the_time_of_mcount() {
    cat >calls.c <<'END'
__attribute__((noinline)) void empty(void) { __asm__ volatile(""); }
int main(void) { for (int i = 0; i < 30000000; i++) empty(); }
END
    build calls.c -O1 -static
    same "$(query '[fn("empty").calls, ([.functions[] | select(.name | test("mcount")).self] |
                   add > 0), .warnings]')" "[30000000,true,[]]"
    mprofc >out
    lacks out "shared libraries are not sampled"
}

test_local_functions_with_one_name_stay_apart() {
    mkdir one two
    echo 'static void helper(void) {} void one(void) { helper(); }' >one/part.c
    echo 'static void helper(void) {} void two(void) { helper(); helper(); }' >two/part.c
    echo 'void one(void), two(void); int main(void) { one(); two(); }' >main.c
    local debug
    for debug in -g -g0; do
        build main.c one/part.c two/part.c "$debug"
        same "$(query '[fn("helper").calls] | sort')" "[1,2]"
    done
}

test_stripped_programs() {
    need strip objcopy
    use_sample
    strip -x workload -o no-locals 2>/dev/null || skip "strip does not read x86-64 files"
    same "$(query "[.unattributed, fn(\"0x11e3\").calls, ($CODES)]" no-locals gmon.out)" \
        '[110000000,4,"missing-symbols"]'

    strip workload -o bare
    same "$(query "[(fn(\"0x1213\") | .self, .calls), ($CODES)]" bare gmon.out)" \
        '[400000000,100,"stripped"]'

    mkdir .debug
    objcopy --only-keep-debug workload .debug/workload.debug
    objcopy --add-gnu-debuglink=.debug/workload.debug bare linked
    mprofc workload gmon.out -f prof >want
    mprofc linked gmon.out -f prof | cmp - want
    cp "$DATA/gmon/i386/workload" .debug/workload.debug
    same "$(query "$CODES" linked gmon.out)" stripped

    build "$DATA/gmon/workload.c" -rdynamic -s
    same "$(query "[fn(\"leaf\") | .calls, .aliases] + [$CODES]")" '[100,[],"stripped"]'
}

test_ppc64_descriptors_lead_to_the_code() {
    need clang
    cat >descriptors.s <<'END'
    .text
    .skip 192
    .section .opd,"aw"
    .globl first
    .type first,@function
first: .quad 64, 0, 0
    .size first,64
    .type second,@function
second: .quad 128, 0, 0
    .size second,24
END
    clang --target=powerpc64-linux-gnu -c descriptors.s -o a.out || skip "clang lacks ppc64"
    printf 'histogram 64 192 32 100\nbin 2 3\nbin 30 5\narc 96 140 7\n' |
        make-gmon 8 big tagged >gmon.out
    same "$(query '[fn("first"), fn("second") | .self, .calls]')" "[30000000,0,50000000,7]"
}

test_another_build_is_refused() {
    build "$DATA/gmon/workload.c" -O0
    local flags
    for flags in -O1 -no-pie; do
        gcc -pg "$flags" "$DATA/gmon/workload.c" -o other
        refuses "seems to be from another build than other" mprofc other gmon.out
        has err --no-verify
        query "$CODES" other gmon.out --no-verify | grep -q other-build
    done
}

test_reordered_build_of_the_same_size_is_refused() {
    need nm
    stub_program 20 a.out
    sed -i 's/\.skip 64/.skip 320/; s/,64$/,320/' a.out.s
    "${CC:-cc}" -pie a.out.s -o a.out
    nm -t d a.out | awk '$3 ~ /^f[0-9]/ { print "arc", $1 + 16, $1 + 200, 1 }' | host_gmon tagged >gmon.out
    refuses "expected calls to the start of functions, found 20 of 20 elsewhere" mprofc
}

test_another_target_is_named() {
    use_sample
    refuses "64-bit little-endian, found 32-bit little-endian" \
        mprofc workload "$DATA/gmon/i386/gmon.out"
    refuses "found 32-bit big-endian" mprofc workload "$DATA/gmon/powerpc-be/gmon.out"
}

test_damage() {
    use_sample
    head -c 2980 gmon.out >part
    refuses "part: byte 2970: expected a whole call record" mprofc workload part
    same "$(query "[.samples, ($CODES)]" workload part --keep-going)" '[86,"damaged"]'
    head -c 20 gmon.out >header
    exits 0 mprofc workload header
    cat out err | grep -q "holds no data"
    head -c 9000 workload >short
    refuses "short: " mprofc short gmon.out
}

test_no_time_comes_with_its_causes() {
    use_sample
    printf 'histogram 0 0x1538 1360 100\narc 0x1260 0x121d 7\n' | make-gmon 8 little tagged >idle
    query '.warnings[0].message' workload idle | grep -q '0 samples.*too short.*shared libraries'
}

test_threads_and_forks_are_warned_of() {
    cat >both.c <<'END'
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static void *work(void *data) { return data; }
int main(void)
{
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    work(0);
    if (fork() > 0)
        wait(0);
}
END
    GMON_OUT_PREFIX=run build both.c -pthread
    same "$(query '[.runs, (.warnings[].code | select(. != "no-cost"))]' a.out run.*)" \
        '[2,"threads","forks"]'
}

# Each function is one byte longer than the last, so that they start at every place in a slot.
test_caller_is_right_wherever_it_starts() {
    [[ $(uname -m) == x86_64 ]] || skip "the padding is x86 code"
    local i pointer want
    for pointer in "" "(*pointer)"; do
        want=()
        echo 'volatile int sink; void leaf(void) { sink++; } void (*pointer)(void) = leaf;' >slots.c
        for i in {10..41}; do
            echo "void f$i(void) { ${pointer:-leaf}(); __asm__(\".skip $((i / 2)), 0x90\"); }"
            want+=("f$i>leaf")
        done >>slots.c
        echo "int main(void) { $(printf 'f%d(); ' {10..41}) }" >>slots.c
        build slots.c -O1 -fno-inline -fno-pie -no-pie
        same "$(query "$ARCS" | sed 's/ main>.*//')" "${want[*]}"
    done
}

# At -Os, each call is the last thing in its function, and the next function follows at once.
test_an_indirect_call_is_its_makers_even_at_the_end() {
    [[ $(uname -m) == x86_64 ]] || skip "the padding is x86 code"
    local i flags want=()
    echo 'volatile int sink; void leaf(void) { sink++; } void (*volatile pointer)(void) = leaf;' >slots.c
    for i in {10..41}; do
        echo "void f$i(void) { __asm__(\".skip $i, 0x90\"); pointer(); } void g$i(void) { sink++; }"
        want+=("f$i>leaf")
    done >>slots.c
    echo "int main(void) { $(printf 'f%d(); ' {10..41}) $(printf 'g%d(); ' {10..41}) }" >>slots.c
    for flags in '-fno-pie -no-pie' '-fpie -pie'; do
        # shellcheck disable=SC2086
        build slots.c -Os -fno-inline -fno-ipa-icf -fno-optimize-sibling-calls $flags
        same "$(query "$ARCS" | sed 's/ main>.*//')" "${want[*]}"
    done
}

test_a_profile_older_than_its_executable_is_warned_of() {
    use_sample
    same "$(query "$CODES" workload)" ''
    touch -d '1 minute ago' gmon.out
    same "$(query "$CODES" workload)" stale-profile
}

test_costs_by_line() {
    use_sample
    exits 0 mprofc workload --annotate '^countdown$'
    grep -q '100 ms .* 37 .*BURN(10)' out
}

run_tests "$@"
