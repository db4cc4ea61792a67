#!/bin/bash
# mprofc gprof, mostly against GNU gprof itself, and --format gprof.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=gmon-lib.sh
. "$(dirname "$0")/gmon-lib.sh"
PATH=$BUILD_DIR/tests/cli:$PATH

need_gprof_for_sample() {
    need gprof
    use_sample
    gprof -b workload 2>/dev/null | cmp -s - "$DATA/gmon/x86_64-pie/gprof-b.txt" ||
        skip "this gprof does not read x86-64 files"
}

# agrees ARGUMENT...: gprof -b prints the same bytes.
agrees() {
    gprof -b "$@" >want 2>/dev/null
    exits 0 mprofc gprof -b "$@"
    diff want out >difference || fail "gprof -b $*"$'\n'"$(head -n 20 difference)"
}

test_samples_equal_their_own_targets_gprof() {
    local folder
    for folder in "$DATA"/gmon/*/; do
        exits 0 mprofc gprof -b "$folder/workload" "$folder/gmon.out"
        cmp out "$folder/gprof-b.txt"
        same "$(cat err)" ""
    done
}

test_flags_agree_with_gprof() {
    need_gprof_for_sample
    need nm
    nm workload >symbols
    local flags
    while read -ra flags; do
        agrees "${flags[@]}" workload
    done <<'END'
-z
-a
-p
-q
-P
-Q
-P -Q
-pleaf -pping
-Pleaf
-Pleaf -pleaf
-qping
-Qping
-qmain/ping
-Qmain/
-e ping
-E ping
-f ring_a
-F ring_a
-F ping -E ring_b
-k ping/pong
-k /leaf
-pworkload.c
-pworkload.c:15
-pworkload.c:leaf
-p36
-i
-i -p
-w 120
-w 1
-O magic
-S symbols -z
-l
-l -z
-l -a
-l -qping
-l -pworkload.c:37
-A
-A -l
-A -p
-Aleaf
--flat-profile=leaf --no-static --display-unused-functions
--graph=pong --no-graph=ring_b --width=60 --no-demangle
--flat --line
END
    agrees workload gmon.out gmon.out
}

test_real_programs_agree_with_gprof() {
    need gprof gcc g++
    local build
    while read -ra build; do
        "${build[@]:1}" -g -pg "$DATA/gmon/${build[0]}" -o a.out
        ./a.out 20000 >/dev/null
        agrees
        agrees -z
        agrees -a --no-demangle
    done <<'END'
workload.c gcc -O0
workload.c gcc -O2 -no-pie
clones.c gcc -O2
shapes.cc g++ -O0
shapes.cc g++ -O2
END
    agrees -l -p
    exits 0 mprofc gprof -b -pgeometry::scale
    same "$(grep -c ' 500 .*geometry::scale(' out)" 2
    lacks out Square
}

test_random_graphs_agree_with_gprof() {
    need gprof nm
    stub_program 60 a.out
    local seed
    for seed in {1..24}; do
        random_script a.out 60 $((40 + 8 * seed)) $((seed % 4 * 80)) "$seed" | host_gmon tagged >gmon.out
        agrees
        agrees -z -E f20
        agrees -F f5 -F f9
        agrees -a -Pf7 -q -e f11
    done
}

test_bsd_layouts_agree_with_gprof() {
    need gprof nm
    stub_program 30 a.out
    local layout
    for layout in bsd 4.4bsd; do
        random_script a.out 30 80 100 5 | host_gmon "$layout" >gmon.out
        agrees
        agrees -O "$layout" a.out gmon.out gmon.out
        mprofc gprof -s -O "$layout" a.out gmon.out gmon.out
        gprof -b a.out gmon.sum | cmp - want
        exits 1 mprofc gprof -O magic
    done
}

test_index_numbers_from_10000_are_cut_as_gprof_cuts_them() {
    need nm
    stub_program 10100 a.out
    random_script a.out 10100 40000 0 1 | host_gmon tagged >gmon.out
    exits 0 mprofc gprof -bq
    grep -q '^\[10000 .* \[10000\]$' out
}

test_deep_chain_needs_no_stack() {
    use_sample
    awk 'BEGIN { for (i = 0; i <= 200000; i++) printf "%016x T f%d\n", 4096 + 16 * i, i }' >symbols
    awk 'BEGIN {
        print "histogram 4096", 4096 + 16 * 200000, 200000, 100 "\nbin 199999 100"
        for (i = 1; i < 200000; i++)
            print "arc", 4096 + 16 * (i - 1), 4096 + 16 * i + 4, 1
    }' | make-gmon 8 little tagged >gmon.out
    ulimit -s 1024
    mprofc gprof -bq -S symbols workload | grep -q '100.0    0.00    1.00                 f0 \['
}

test_sum_never_wraps() {
    use_sample
    make-gmon 8 little tagged >big <<'END'
histogram 0 0x1538 1360 100
bin 1162 60000
arc 0x1260 0x121d 4000000000
END
    exits 0 mprofc gprof -s workload big big big
    same "$(cat out)" ""
    same "$(query 'fn("leaf") | [.self, .calls]' workload gmon.sum)" "[1800000000000,12000000000]"
    same "$(query .warnings workload gmon.sum)" "[]"
    mprofc gprof -s workload gmon.sum gmon.out
    mprofc gprof -b workload big big big gmon.out >direct
    mprofc gprof -b workload gmon.sum | cmp - direct
    exits 1 mprofc gprof -s -O bsd workload <(printf 'histogram 0 0x1538 1360 100\nbin 1 60000\n' |
        make-gmon 8 little bsd) <(printf 'histogram 0 0x1538 1360 100\nbin 1 60000\n' |
        make-gmon 8 little bsd)
    has err "65,535"
    need_gprof_for_sample
    gprof -b workload gmon.sum | cmp - direct
}

test_other_flags_are_refused_by_name() {
    use_sample
    local flag
    for flag in -B -c -C -d -D -J -L -m -n -N -r -R -t -T -x -y -Z --traditional \
        --inline-file-names --static-call-graph --no-time; do
        exits 1 mprofc gprof "$flag" workload
        has err "$flag: this flag of gprof's is not supported"
        same "$(cat out)" ""
    done
    exits 1 mprofc gprof -O prof workload
    exits 1 mprofc gprof --demangle=java workload
    exits 0 mprofc gprof -v
    has out mprofc
}

test_says_what_gprof_does_not() {
    use_sample
    exits 0 mprofc gprof -bp -pnosuch workload
    has err '"nosuch" matches no symbol'
    exits 0 mprofc gprof -b workload gmon.out
    printf 'histogram 0 0x1538 1360 1000\n' | make-gmon 8 little tagged >fast
    exits 1 mprofc gprof workload gmon.out fast
    has err "expected samples of 1/100 seconds as before, found 1/1000"
    printf 'histogram 0x1000 0x2538 1360 100\n' | make-gmon 8 little tagged >shifted
    exits 1 mprofc gprof workload gmon.out shifted
    has err "overlap"
    printf 'histogram 0 0x1600 1408 100\n' | make-gmon 8 little tagged >other
    exits 0 mprofc gprof -b workload other
    has err "another build"
    has out "no time accumulated"
    exits 1 mprofc gprof -q workload other
    has err "missing call-graph data"
    printf 'arc 0x1260 0x121d 7\n' | make-gmon 8 little tagged >calls
    exits 0 mprofc gprof -b workload calls
    has out "0.00    0.00       7         leaf"
    exits 1 mprofc gprof -p workload calls
    has err "missing histogram"
    exits 1 mprofc gprof nosuch
}

test_finds_moved_sources() {
    use_sample
    mkdir moved
    mv workload.c moved
    exits 0 mprofc gprof -A workload
    has err "name its folder with -I"
    exits 0 mprofc gprof -A -I nowhere:moved workload
    has out "         100 -> void leaf("
    has out "       ##### -> void never_called("
    GPROF_PATH=moved mprofc gprof -A workload | cmp - out
}

test_is_gprof_under_that_name() {
    use_sample
    mv workload a.out
    ln -s "$BUILD_DIR/mprofc" gprof
    echo "-b 'a.out'" >arguments
    ./gprof @arguments - <gmon.out | cmp - "$DATA/gmon/x86_64-pie/gprof-b.txt"
    exits 0 ./gprof
    has out "Call graph (explanation follows)"
    has out "The flat profile has a row"
}

test_any_profile_in_the_layout() {
    use_sample
    printf 'main;a;leaf 90\nmain;b;leaf 10\nmain;b 20\n' >stacks.folded
    exits 0 mprofc stacks.folded --format gprof
    golden gprof-stacks.txt out
    exits 0 mprofc workload --format gprof --flat --top 2
    has out " 46.51      0.40     0.40      100     4.00     4.00  leaf"
    lacks out countdown
    lacks out "Call graph"
    exits 0 mprofc workload --format gprof --call-graph
    has out "0.11    0.15       2+27      <cycle 1 as a whole> [4]"
    printf 'main;\033[2Jx 1\n' >hostile.folded
    exits 0 mprofc hostile.folded --format gprof
    lacks out $'\033'
}

test_gprof2dot_accepts_the_listings() {
    need gprof2dot
    use_sample
    mprofc gprof workload | gprof2dot -f prof >graph 2>err
    grep -q 'leaf.*46\.' graph
    lacks err unrecognized
    mprofc workload --format gprof | gprof2dot -f prof >graph 2>err
    grep -q 'leaf.*46\.51%' graph
    lacks err unrecognized
}

run_tests "$@"
