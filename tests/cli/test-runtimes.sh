#!/bin/bash
# Python's pstats, Java's flight recordings and Massif's snapshots, beside their own tools.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

HERE=$DATA/runtimes

# marshal EXPRESSION: its value, as Python saves it.
marshal() {
    python3 -c "import marshal, sys; sys.stdout.buffer.write(marshal.dumps($1))"
}

make_jfr() {
    python3 "$HERE/make-jfr.py" "$@"
}

# snapshot NUMBER BYTES KIND [LINE...]: taken NUMBER seconds into the run.
snapshot() {
    ((${1} > 0)) || printf '%s\n' 'desc: (none)' 'cmd: ./prog' 'time_unit: ms'
    printf '%s\n' "snapshot=$1" "time=${1}000" "mem_heap_B=$2" mem_heap_extra_B=8 mem_stacks_B=0 \
        "heap_tree=$3" "${@:4}"
}

folded() {
    mprofc --format folded "$@" | grep -vF '[mprofc]'
}

test_pstats_agrees_with_python() {
    need python3
    python3 -m cProfile -o c.prof "$HERE/work.py"
    python3 -m profile -o pure.prof "$HERE/work.py"
    python3 -c "import pstats; pstats.Stats('c.prof', '$HERE/app.pstats').dump_stats('merged.prof')"
    python3 "$HERE/compare.py" pstats c.prof pure.prof merged.prof "$HERE/app-pure.prof"
    same "$(query '[.metric.kind, .evidence, ([fn("area") | [.name, .calls]] | sort)]' c.prof)" \
        '["timed","arcs",[["area (work.py:13)",3],["area (work.py:8)",13]]]'
    same "$(query .evidence pure.prof)" estimated
}

test_pstats_arcs_are_measured() {
    # By calls, the cheap caller would get 90 of 112 parts. Python prints 0.009140098 for its arc.
    mprofc "$HERE/app.pstats" --callers helper >out
    grep -qE '9\.14 ms +90/112 +cheap_caller' out
    grep -qE '180 ms +10/112 +costly_caller' out
}

test_pstats_functions_match_when_lines_and_addresses_move() {
    need python3
    marshal "{('a.py', 3, 'f'): (1, 1, .5, .5, {}), ('~', 0, '<new at 0x7f10>'): (2**40, 2**40, 1, 1, {})}" >old
    marshal "{('a.py', 9, 'f'): (1, 1, .5, .5, {}), ('~', 0, '<new at 0x7e28>'): (1, 1, 1, 1, {})}" >new
    same "$(query '[.functions[].name] | sort' diff old new)" '["<new>","f"]'
    same "$(query 'fn("<new>").calls' old)" $((2 ** 40))
}

test_bad_pstats() {
    need python3
    local size
    for size in 3 40 8000 16428; do
        head -c $size "$HERE/app.pstats" >cut.prof
        refuses "byte $size: expected the rest of a Python object" mprofc cut.prof
    done
    cat "$HERE/app.pstats" "$HERE/app.pstats" >twice
    refuses 'byte 16429: expected the end of the file' mprofc twice
    marshal "{('a.py', 1, 'f'): (1, 1, float('nan'), 1., {}), ('a.py', 2, 'g'): (1, 1, 1., 1., {})}" >nan
    refuses "expected a function's calls, times and callers" mprofc nan
    same "$(query '[.total, .warnings[0].code]' --keep-going nan)" '[1000000000,"damaged"]'
    printf '{)\3r\5\0\0\0' >reference
    refuses 'byte 3: expected a reference to an earlier object' mprofc reference
    python3 -c 'print("{)\3" + ")\1" * 3000)' >deep
    refuses 'at most 2,000 deep' mprofc deep
    marshal '{}' >empty
    same "$(query '.warnings[0].code' empty)" no-cost
}

test_jfr_agrees_with_jfr_print() {
    need python3 java javac jfr
    javac -encoding UTF-8 -d . "$HERE/Work.java"
    java -XX:StartFlightRecording=settings=profile,filename=run.jfr demo.Work chunks >/dev/null
    python3 "$HERE/compare.py" jfr run.jfr
    same "$(query '[.metric.kind, [.warnings[].code], ([fn("demo.Work.spin").name] | sort)]' run.jfr)" \
        '["sampled",["truncated-stacks"],["demo.Work.spin (int)","demo.Work.spin (long, java.lang.String[])"]]'
    same "$(query .total --metric time run.jfr)" "$(query '.total * 10000000' run.jfr)"
}

test_jfr_of_two_chunks() {
    # As `jfr print` gives them.
    same "$(query '[.total, (fn("App.helper", "App.pong") | .self, .inclusive)]' "$HERE/app-chunks.jfr.gz")" \
        '[395,299,299,0,59]'
    same "$(query .total --where comm=worker "$HERE/app-chunks.jfr.gz")" 92
    has <(mprofc "$HERE/app-chunks.jfr.gz" --lines) App.java:4
}

test_jfr_layouts_come_from_the_file() {
    need python3
    make_jfr samples=5 >run.jfr
    same "$(folded run.jfr)" 'App.main;App.größe 5'
    same "$(query 'fn("App.größe") | [.variant, .file]' run.jfr)" '["(int, java.lang.String[][])","App.java"]'
    same "$(query .total --time 1ms..3ms run.jfr)" 2
    same "$(query .total - < <(cat run.jfr run.jfr))" 10

    # Times count from the metric's own first sample, even if that is in a later chunk.
    make_jfr samples=0 allocated=4096 | cat - run.jfr >mixed.jfr
    same "$(query .total --time ..2ms mixed.jfr)" 2
    same "$(query 'fn("App.main").inclusive' --metric allocated mixed.jfr)" 4096

    # An allocation is one sample, whatever it weighs.
    make_jfr allocated=24 >>mixed.jfr
    same "$(query '[.total, .samples]' --metric allocated mixed.jfr)" '[4120,2]'
}

test_jfr_periods_and_losses_do_not_hide_a_regression() {
    need python3
    make_jfr samples=9000 period=10 >old.jfr
    make_jfr samples=9000 period=20 >new.jfr
    make_jfr samples=9000 period=10 lost=1 >lost.jfr
    refuses 'differ in the period of their samples' mprofc check old.jfr new.jfr
    exits 1 mprofc check --metric time old.jfr new.jfr
    same "$(query '[.total, .warnings[0].code]' --metric time - < <(cat old.jfr new.jfr))" \
        '[270000000000,"period-changed"]'
    exits 3 mprofc check --max-increase 50% old.jfr lost.jfr
    has out 'only a part of the cost'
}

test_bad_jfr() {
    need python3
    local size
    cp "$HERE/small.jfr" whole.jfr
    for size in 4 60 300 -1; do
        head -c $size whole.jfr >cut.jfr
        refuses 'it is cut short' mprofc cut.jfr
    done
    cat whole.jfr cut.jfr >second.jfr
    refuses 'it is cut short' mprofc second.jfr
    same "$(query .total --keep-going second.jfr)" 3
    refuses 'cut short cannot be judged' mprofc check --keep-going whole.jfr second.jfr
    refuses 'its JVM was killed' mprofc <(make_jfr open=1)
    same "$(query .total <(make_jfr nesting=30))" 3
    refuses 'nested at most 32 deep' mprofc <(make_jfr nesting=100000)
    refuses 'at most 1,000,000 frames' mprofc <(make_jfr frames=1000000)
    refuses 'expected a chunk that starts with FLR' mprofc <(cat whole.jfr "$HERE/work.py")
}

test_massif_agrees_with_ms_print() {
    need valgrind ms_print c++
    local name
    c++ -gdwarf-4 -o heap "$HERE/heap.cc"
    valgrind -q --tool=massif --threshold=0 --massif-out-file=peak ./heap
    ms_print --threshold=0 peak >printed
    for name in 'take(int)' 'take(double)'; do
        same "$(query "fn(\"$name\").self" peak)" \
            "$(grep '^->' printed | grep -F "$name" | tr -d '(),B' | sort -nk2 | awk 'END { print $2 }')"
    done
    same "$(query '[.metric.kind, (fn("countdown(int)") | .inclusive, .file), fn("main").inclusive]' peak)" \
        '["exact",30000,"heap.cc",57000]'

    valgrind -q --tool=massif --massif-out-file=grown ./heap grow
    same "$(query .total grown)" "$(sed -n 's/^mem_heap_B=//p' grown | sort -n | tail -n 1)"
    exits 1 mprofc check peak grown
}

test_massif_frames() {
    {
        snapshot 0 0 empty
        snapshot 1 100 peak 'n4: 100 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.' \
            ' n2: 60 0x1: f(int (*)(int)) (vector.h:3)' '  n0: 40 0x2: (below main) (in /lib (x86)/c.so)' \
            "  n0: 20 in 2 places, all below massif's threshold (1.00%)" \
            ' n0: 25 0x3: f(int (*)(int)) (a.cc:9)' ' n0: 10 0x4: ???' \
            " n0: 5 in 1 place, below massif's threshold (1.00%)"
        snapshot 2 30 detailed 'n1: 30 (heap allocation functions)' ' n0: 30 0x5: g (a.cc:1)'
    } >run
    same "$(query '[.total, (.functions[] | [.name, .self, .inclusive, .file // .object])]' run)" \
        '[100,["f(int (*)(int))",85,85,"a.cc"],["[unknown]",10,10,null],["(below main)",0,40,"/lib (x86)/c.so"]]'
    same "$(folded --time 2s.. run)" 'g 30'
    refuses 'record with --time-unit=ms' mprofc --time 2s.. "$HERE/massif.out.stacks"

    # Nothing is freed after this growth, so Massif marks no new peak.
    snapshot 3 150 empty >>run
    same "$(query '[.total, .warnings[0].code]' run)" '[150,"no-peak-tree"]'
}

test_bad_massif() {
    local peak
    peak=$(grep -n heap_tree=peak "$HERE/massif.out.stacks" | cut -d : -f 1)
    refuses 'it is cut short' mprofc <(head -n 3 "$HERE/massif.out.stacks")
    refuses 'it is cut short' mprofc <(head -n $((peak - 2)) "$HERE/massif.out.stacks")
    refuses 'it is cut short' mprofc <(head -n $((peak + 5)) "$HERE/massif.out.stacks")
    refuses 'it is cut short' mprofc <(head -n $((peak - 7)) "$HERE/massif.out.stacks")
    refuses 'expected the peak snapshot' mprofc <(snapshot 0 9 empty && snapshot 1 5 empty)
    refuses 'cut short' mprofc <(snapshot 0 9 peak 'n1: 9 (heap)' ' n0: 9 0x1: main (a.c:1)' | head -c -11)
    refuses ':11: expected at most 9 bytes' mprofc <(snapshot 0 9 peak 'n1: 9 (heap)' ' n0: 10 0x1: f')
    snapshot 0 9 peak 'n1: 9 0x1: f'{1..10002} >deep
    refuses 'at most 10,000 deep' mprofc deep
}

run_tests "$@"
