#!/bin/bash
# What the recorder records, and where it puts it.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

FEATURES=$BUILT/features
compile "$FEATURES" cc -O2 -DSCOPES "$PROGRAMS/features.c"

# prints_error TEXT COMMAND...: succeeds, with just one line on standard error.
prints_error() {
    local text=$1
    shift
    exits 0 "$@"
    has err "$text"
    same "$(wc -l <err)" 1
}

test_example_blames_the_costly_caller() {
    quietly "$BUILD_DIR/data/example"
    same "$(query '[fn("next_prime").inclusive > 10 * fn("nth_prime").inclusive,
        fn("evaluate").calls, fn("parse_sum").calls]' prog.prof -m divisions)" '[true,200,1200]'
}

# The sum of the squares below 3000 is 8995500500.
test_each_clock_is_charged() {
    MPROFC_METRICS=cpu-time,time quietly "$FEATURES" times
    same "$(query '[.metric.name, fn("waits", "computes").self]' prog.prof)" '["cpu-time",1000,8995500500]'
    same "$(query '[fn("waits", "computes").self]' prog.prof -m time)" '[50000000,8995500500]'
}

# An empty scope lies between two readings of each clock.
test_overhead_is_measured() {
    MPROFC_METRICS=cpu-time,time quietly "$FEATURES" slow_clocks
    same "$(grep -cP '^metric\t.*\toverhead=7\.000\tcaller-overhead=7\.0' prog.prof)" 2
}

# The scope is read between two pairs of readings, so no delay can put it outside their bounds.
test_the_cycle_counter_gives_nanoseconds() {
    local inside around
    compile program cc -O2 "$PROGRAMS/real-clock.c"
    quietly ./program
    read -r inside around <out
    same "$(query ".total | . > $inside * 0.8 and . < $around * 1.25" prog.prof --overhead 0)" true
}

test_buckets_hold_every_call_and_are_narrow() {
    quietly "$FEATURES" times
    buckets_are_right
}

test_names_are_copied_and_escaped() {
    quietly "$FEATURES" names
    recorded 'tab\x09here 1' 'line\x0aend 1' 'back\\slash 1' 'café 1' '\xff\xed\xa0\x80 1' \
        '(unnamed) 2' 'op0 (fast) 2' 'op1 (fast) 2' 'op0 (slow) 1' 'op1 (slow) 1'
    same "$(query 'fn("café").category' prog.prof)" 'ends in a space '
    same "$(grep ^work prog.prof | cut -f 3,4 | paste -s)" $'200\tbytes\t200\tbytes\t100\tbytes\t100\tbytes'
}

test_ends_need_not_match() {
    quietly "$FEATURES" unbalanced
    recorded 'outer 1' 'outer;inner 1' 'second 1' 'second;leaf 1'
}

test_start_stop_reset_and_write() {
    quietly "$FEATURES" control
    PROFILE=both.prof recorded 'first 1' 'second 1'
    recorded 'third 1'
}

test_can_start_stopped() {
    MPROFC_START=0 quietly "$FEATURES" leaf
    [[ ! -e prog.prof ]]
    MPROFC_START=0 quietly "$FEATURES" control
    recorded 'third 1'
}

test_counters() {
    quietly "$FEATURES" counters
    same "$(query '[.total, fn("counts").self, .metric.kind]' prog.prof -m c0)" '[6,1,"exact"]'
    same "$(query .total prog.prof -m c200)" 201
    has prog.prof $'\t9223372036854775807'
    has prog.prof $'warning\tcounts-dropped'
}

# random_calls_are_exact WALKERS: in a counted metric and in time, against the program's own counts.
random_calls_are_exact() {
    local metric
    WALKERS=$1 quietly "$FEATURES" random_calls
    sort out >wanted
    for metric in steps time; do
        # shellcheck disable=SC2016 # jq's variable
        query '(.functions | map({key: (.id | tostring), value: .name}) | from_entries) as $names |
            "total \(.total)", (.functions[] | "\(.name) \(.self) \(.inclusive)"),
            (.arcs[] | select(.caller != .callee) |
                "\($names[.caller | tostring])>\($names[.callee | tostring]) \(.calls)")' \
            prog.prof -m $metric | sort | diff wanted -
    done
}

test_folded_recursion_keeps_costs_exact() {
    random_calls_are_exact 6
    lacks prog.prof warning
}

test_contexts_do_not_multiply() {
    random_calls_are_exact 26
    has prog.prof $'warning\tmerged-recursion'
    lacks prog.prof too-many-contexts
    (($(grep -c ^node prog.prof) < 40000))
}

# Past the maximum there is at most one context for each caller and callee.
test_a_full_tree_still_counts() {
    local maximum
    for maximum in 1 50 500; do
        MPROFC_MAX_CONTEXTS=$maximum random_calls_are_exact 26
        has prog.prof $'warning\ttoo-many-contexts'
        (($(grep -c ^node prog.prof) <= maximum + 27 * 26))
    done
}

test_failed_allocations() {
    quietly "$FEATURES" short_of_memory
    has prog.prof $'fact\tdamaged'
    has prog.prof $'warning\trecorder-out-of-memory'
    same "$(query 'fn("outer").inclusive' prog.prof -m steps)" 5001
    rm prog.prof
    prints_error 'cannot write prog.prof: Cannot allocate memory' "$FEATURES" no_memory
    has prog.prof $'warning\tunfinished'
}

test_bad_settings() {
    MPROFC_METRICS=tiem MPROFC_START=yes MPROFC_MAX_CONTEXTS=-1 \
        prints_error 'MPROFC_METRICS: expected some of time,' "$FEATURES" leaf
    recorded 'leaf 1'
    has prog.prof $'warning\tbad-setting'
    MPROFC_METRICS=allocations prints_error 'mprofc-record-alloc is not linked in' "$FEATURES" leaf
}

test_output_names() {
    mkdir elsewhere
    MPROFC_OUTPUT='100%%-%p.prof' quietly "$FEATURES" moves
    PROFILE=100%-$(cat out).prof recorded 'leaf 1'
    MPROFC_OUTPUT='' quietly "$FEATURES" leaf
    [[ ! -e prog.prof ]]
    ln -s elsewhere/real.prof prog.prof
    quietly "$FEATURES" leaf
    [[ -L prog.prof && -s elsewhere/real.prof ]]
    MPROFC_OUTPUT=/dev/stdout "$FEATURES" leaf | cat >piped.prof
    PROFILE=piped.prof recorded 'leaf 1'
}

test_unwritable_outputs() {
    mkfifo unread
    MPROFC_OUTPUT=unread prints_error 'cannot write unread' "$FEATURES" leaf
    MPROFC_OUTPUT=$'no\nsuch/file' prints_error 'No such file' "$FEATURES" leaf
    MPROFC_OUTPUT=. prints_error 'Is a directory' "$FEATURES" leaf
    MPROFC_OUTPUT=$(printf 'a/%.0s' {1..3000}) prints_error 'too long' "$FEATURES" leaf
    MPROFC_OUTPUT=no/file quietly "$FEATURES" broken_stderr
    echo old >prog.prof
    prints_error 'File too large' "$FEATURES" small_files
    has prog.prof $'warning\tunfinished'
    same "$(echo .mprofc*)" '.mprofc*'
}

test_says_why_nothing_was_recorded() {
    echo 'int main(void) { return 0; }' >empty.c
    compile empty cc empty.c -Wl,--no-as-needed
    quietly ./empty
    has prog.prof $'warning\tno-cost'
    mprofc prog.prof >/dev/null
}

test_allocations() {
    local link
    for link in -Bdynamic -Bstatic; do
        compile program cc -O2 "$PROGRAMS/allocations.c" "-Wl,$link" -lmprofc-record-alloc \
            -lmprofc-record -Wl,-Bdynamic,--as-needed
        MPROFC_METRICS=allocated-bytes quietly ./program
        same "$(query '[.functions | sort_by(.self)[] | "\(.name) \(.self)"] | join(" ")' prog.prof)" \
            'refused 0 malloc 100 calloc 200 realloc 300 aligned_alloc 400 memalign 500 posix_memalign 600 valloc 700'
        same "$(query '[.total, fn("realloc").self]' prog.prof -m allocations)" '[8,2]'
    done
}

# A program, a library that it links with and one that it loads, each with a static `helper`.
write_modules() {
    local name
    for name in linked plugin; do
        echo "static void helper(void) {} void $name(void) { helper(); }" >$name.c
        cc -shared -fPIC -finstrument-functions $name.c -o lib$name.so
    done
    cat >main.c <<'END'
#include <dlfcn.h>
#include <stdlib.h>
void linked(void);
static void helper(void) { void (*volatile call)(void) = linked; call(); }
int main(int argc, char **argv)
{
    void *library = dlopen("./libplugin.so", RTLD_NOW);
    helper();
    ((void (*)(void))dlsym(library, "plugin"))();
    dlclose(library);
    return argc > 1 ? system(argv[1]) : 0;
}
END
}

identities() {
    grep ^function prog.prof | cut -f 3,5,6 | tr '\t' : | sort | paste -sd ' '
}

test_names_outlive_the_build() {
    local flags=(-finstrument-functions main.c -L. "-Wl,-rpath,$PWD" -llinked)
    local want='helper:linked.c:liblinked.so helper:main.c: helper:plugin.c:libplugin.so'
    want+=' linked::liblinked.so main:: plugin::libplugin.so'
    write_modules
    compile one cc "${flags[@]}"
    quietly ./one 'rm one'
    same "$(identities)" "$want"
    compile two cc -O2 "${flags[@]}"
    quietly ./two
    same "$(identities)" "$want"
    compile fixed cc -fno-pie -no-pie "${flags[@]}"
    quietly ./fixed
    # Here the address of `linked` is that of a stub in the program.
    same "$(identities)" "${want/linked::liblinked.so/linked::}"
}

test_static_functions_with_the_same_name_and_file_stay_apart() {
    mkdir a b
    echo 'static void work(void) {} void first(void) { work(); work(); work(); }' >a/util.c
    echo 'static void work(void) {} void second(void) { work(); }' >b/util.c
    echo 'void first(void), second(void);
        int main(int argc, char **argv) { (void)argv; if (argc == 1) first(); second(); }' >main.c
    compile program cc -finstrument-functions main.c a/util.c b/util.c
    quietly ./program
    recorded 'main 1' 'main;first 1' 'main;first;work 3' 'main;second 1' 'main;second;work (2) 1'
    quietly ./program alone
    recorded 'main 1' 'main;second 1' 'main;second;work (2) 1'
}

test_missing_symbols_are_not_guessed() {
    write_modules
    compile program cc -finstrument-functions main.c -L. "-Wl,-rpath,$PWD" -llinked
    quietly ./program 'rm libplugin.so && cp liblinked.so libplugin.so'
    same "$(grep -cP '^function\t\d+\t0x[0-9a-f]+\t\t\tlibplugin.so' prog.prof)" 2
    has prog.prof $'warning\tno-symbols'
    compile program cc -s -finstrument-functions "$PROGRAMS/flow.c"
    quietly ./program calls
    has prog.prof $'warning\tno-symbols'
}

test_disabled_leaves_no_trace() {
    local compiler
    need g++ clang clang++
    for compiler in gcc clang 'g++ -x c++' 'clang++ -x c++'; do
        $compiler -DMPROFC_DISABLE "${FLAGS[@]}" -c "$SOURCE_DIR/tests/frozen/recorder-v1.c" -o off.o
        nm off.o >symbols
        lacks symbols mprofc
    done
}

test_installed_libraries() {
    need pkg-config g++
    MAKEFLAGS='' make -s -C "$BUILD_DIR" DESTDIR="$PWD/root" install-libLTLIBRARIES \
        install-pkgconfigDATA install-pkgincludeHEADERS
    local folder flags
    folder=$(dirname "$(find "$PWD/root" -name libmprofc-record.so)")
    read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_LIBDIR=$folder/pkgconfig \
        pkg-config --cflags --libs mprofc-record-alloc)
    g++ -DSCOPES "$PROGRAMS/exceptions.cc" -Wl,--as-needed "${flags[@]}" -o program
    LD_LIBRARY_PATH=$folder MPROFC_METRICS=allocated-bytes quietly ./program
    same "$(query 'fn("allocates").self' prog.prof)" 100000

    same "$(nm -D --defined-only "$folder/libmprofc-record.so" | grep -o '\(__cyg\|mpr\).*' |
        paste -sd ' ')" "$(echo __cyg_profile_func_{enter,exit} mprofc_{begin,count,end} \
        mprofc_private_{active,allocated,enter} mprofc_{reset,start,stop,work,write})"
    readelf -d "$folder/libmprofc-record.so" | grep NEEDED >needed
    ! grep -vE 'lib(c|dl|pthread)\.so|ld-' needed || fail 'it needs more than the C library'
}

# The libraries of such a build are not for installing: they need the sanitizer's own.
! is_sanitized || unset -f test_installed_libraries

run_tests "$@"
