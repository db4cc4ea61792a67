# shellcheck shell=bash
# Profiles that valgrind and pprof really write, and mprofc's own in the tools that read them.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# record FILE VALGRIND-OPTION...: parity.c under Callgrind.
record() {
    local file=$1
    shift
    need valgrind
    [[ -x parity ]] || "${CC:-cc}" -gdwarf-4 -O0 -o parity "$DATA/callgrind/parity.c"
    valgrind -q --tool=callgrind --callgrind-out-file="$file" "$@" ./parity
}

# annotated NAME FILE OPTION...: the sum of callgrind_annotate's rows for a function.
annotated() {
    local name=$1 file=$2
    shift 2
    need callgrind_annotate
    callgrind_annotate --auto=no --threshold=100 --show-percs=no "$@" "$file" 2>peer.err |
        awk -v name="$name" '{ sub(/ \[[^]]*\]$/, ""); gsub(",", "", $1) }
            $NF ~ ":" name "$" { sum += $1 } END { printf "%.0f\n", sum }'
}

OURS='[fn("main", "even", "odd", "fib") | [.name, .self, .inclusive, .calls, .self_calls]] | sort'
EVERY='[.total, .metrics, ([.functions[] | [.name, .file, .object, .self, .inclusive, .calls]] | sort)]'

test_recursion_levels_fold_into_one_function() {
    record run
    same "$(query .total run)" "$(sed -n 's/^totals: //p' run)"
    same "$(query '[fn("even", "odd", "fib") | [.calls, .self_calls]]' run)" '[[101,0],[100,0],[1,1972]]'
    same "$(query '[.functions[].name | select(test("\u0027"))], .warnings' run)" $'[]\n[]'
    for name in even odd fib; do
        same "$(query "fn(\"$name\").self" run)" "$(annotated "$name('2)?" run)"
    done

    # even is called first and calls nothing but odd, so all that both cost is within it.
    same "$(query 'fn("even").inclusive' run)" "$(query 'fn("even").self + fn("odd").self' run)"
    same "$(query 'fn("odd") | .inclusive > .self and .inclusive < 1e6' run)" true
    same "$(query 'fn("fib") | .inclusive == .self' run)" true
    same "$(query 'fn("main").inclusive' run)" "$(query '[fn("main", "even", "odd", "fib").self] | add' run)"
}

test_recording_options_change_no_figure() {
    record plain
    record detailed --dump-instr=yes --collect-jumps=yes --cache-sim=yes --branch-sim=yes
    record contexts --separate-callers=3 --separate-recs=5 --compress-strings=no --compress-pos=no
    record parts --combine-dumps=yes --dump-every-bb=5000
    mkdir dumps
    record dumps/run --dump-every-bb=5000 --separate-threads=yes
    (($(grep -c '^totals:' parts) > 3))
    gzip -k plain
    for run in detailed contexts parts dumps plain.gz; do
        same "$(query "$OURS" "$run")" "$(query "$OURS" plain)"
    done
    same "$(query .total parts)" "$(awk '/^totals:/ { sum += $2 } END { print sum }' parts)"
    same "$(query .total detailed -m L1m)" "$(awk '/^totals:/ { print $5 + $6 + $7 }' detailed)"
}

test_a_cycle_without_levels_is_exact_only_as_a_whole() {
    record run --separate-recs=1
    same "$(query '.cycles[0].inclusive' run)" "$(query 'fn("even").self + fn("odd").self' run)"
    same "$(query 'fn("odd") | .inclusive_is_estimate and .inclusive_min == .self' run --bounds)" true
    mprofc --flat run >out
    has out 'only as a whole'
}

# record_knots FILE VALGRIND-OPTION...
record_knots() {
    local file=$1
    shift
    need valgrind
    [[ -x knots ]] || "${CC:-cc}" -gdwarf-4 -O0 -pthread -o knots "$DATA/callgrind/knots.c"
    valgrind -q --tool=callgrind --callgrind-out-file="$file" "$@" ./knots
}

test_a_caller_that_waits_through_dumps_keeps_all_its_cost() {
    record_knots whole
    mkdir dumps
    record_knots dumps/run --dump-every-bb=20000
    same "$(query 'fn("alternate", "phases").inclusive' dumps)" \
        "$(query 'fn("alternate", "phases").inclusive' whole)"
}

test_the_dumps_and_threads_of_a_process_are_one_run() {
    record_knots whole
    mkdir first second
    record_knots first/run --dump-every-bb=20000 --separate-threads=yes
    record_knots second/run --dump-every-bb=50000
    gzip second/run.1
    same "$(query .runs first/*)" 1
    same "$(query .runs first/* second/* whole)" 3
    same "$(query .runs whole whole)" 2
    exits 0 mprofc check first/* --vs whole --max-increase 1%
    exits 0 mprofc check whole --vs second/* --max-increase 1%
    exits 0 mprofc check first second --max-increase 1%
    printf '[rule all]\nmax-total=%d\n' $(($(query .total whole) * 9 / 10)) >budget
    exits 1 mprofc check --budget budget --vs first/*

    # In containers, every run has the same process id.
    cp whole other
    cp whole whole.1
    same "$(query .runs whole other whole.1)" 3
}

test_files_for_each_thread_keep_their_thread() {
    local first second
    record_knots run --separate-threads=yes
    record_knots combined --separate-threads=yes --combine-dumps=yes
    first=$(sed -n 's/^totals: //p' run-01)
    second=$(sed -n 's/^totals: //p' run-02)
    same "$(query '[fn("1", "2").self]' run-* --group-by thread)" "[$first,$second]"
    same "$(query '[.total, .warnings]' run-* --where 'thread=^2$')" "[$second,[]]"
    same "$(query "$EVERY" run-* --where 'thread=^2$')" "$(query "$EVERY" run-02)"
    same "$(query '[.total, fn("main").name]' combined --where 'thread=^2$')" "[$second]"
    same "$(query 'fn("2").self' combined --group-by thread)" "$second"
    same "$(query '[.functions[] | select(.self > 0).name]' run-* --focus '^main$' --group-by thread)" '["1"]'
    mprofc run-* --where 'thread=^2$' >out
    has out "With --where 'thread=^2\$'."
    query '.warnings[0].message' run-* --where thread=99 | grep -q 'no thread'
}

test_a_derived_event_has_the_cost_in_no_function() {
    printf '%s\n' 'event: Sum = Ir + 10 Bcm' 'events: Ir Bcm' fn=f '1 5 1' fn=outside '# mprofc outside' '0 7 2' >run
    same "$(query .total run --metric Sum)" $((5 + 7 + 10 * (1 + 2)))
}

test_a_number_in_a_runs_name_is_no_dumps() {
    record run.2 --dump-after=main
    same "$(grep '^part:' run.2)" 'part: 2'
    same "$(query .runs run.2 ./run.2.1)" 1
    printf '[rule all]\nmax-total=%d\n' $(($(query .total run.*) - 1)) >budget
    exits 1 mprofc check --budget budget run.*
}

test_a_line_holds_no_more_than_its_function() {
    record_knots run
    same "$(query '([.lines[] | .self + .called] | max) / fn("ping").inclusive | . > 0.99 and . <= 1' \
        run --annotate '^ping$')" true
    same "$(query '([.lines[].called] | max) / fn("pong").inclusive | . > 0.99 and . <= 1' \
        run --annotate '^pong$')" true
    mprofc run --annotate '^main$' --focus '^phases$' >out
    has out 'a filter that takes part'
}

test_a_threads_work_is_not_that_of_its_starter() {
    record_knots run
    local start
    start=$(query 'fn("start").inclusive' run)
    same "$(query ".total / $start | . > 0.9 and . < 1.1" run --focus '^start$')" true
}

# main > a > b > a > b, at 10 each: the two calls from a to b cost 30 and 10, and b costs only 30.
test_a_call_that_counts_work_twice_is_marked() {
    printf '%s\n' 'events: Ir' fn=main cfn=a 'calls=1 0' '0 40' fn=a '0 10' cfn=b 'calls=1 0' '0 30' \
        fn=b '0 10' "cfn=a'2" 'calls=1 0' '0 20' "fn=a'2" '0 10' "cfn=b'2" 'calls=1 0' '0 10' \
        "fn=b'2" '0 10' | sed '1i # callgrind format\ncreator: callgrind-3.19.0' >run
    mprofc run --callers '^b$' >out
    same "$(awk '$3 == "a" { print $1 }' out | xargs)" '~40 20'
}

test_a_budget_counts_a_cycle_once() {
    record run
    local even
    even=$(query 'fn("even").inclusive' run)
    printf '[rule both]\nmatch=^(even|odd)$\nmax-inclusive=%d\n' "$even" >budget
    exits 0 mprofc check --budget budget run
    has out 'Verdict: pass'
    printf '[rule both]\nmatch=^(even|odd)$\nmax-inclusive=%d\n' $((even - 1)) >budget
    exits 1 mprofc check --budget budget run
}

test_rare_lines_are_passed_over() {
    record plain
    record rare --mangle-names=no --compress-strings=no --dump-bbs=yes
    same "$(query '[fn("even", "fib") | [.self, .calls]]' rare)" "$(query '[fn("even", "fib") | [.self, .calls]]' plain)"
    same "$(query 'fn("main").inclusive' rare)" "$(query 'fn("main").inclusive' plain)"
}

test_massif_by_call() {
    need valgrind
    echo '#include <stdlib.h>
        int main(void) { for (int i = 0; i < 7; i++) free(malloc(100)); }' >heap.c
    "${CC:-cc}" -gdwarf-4 -fno-builtin -o heap heap.c
    valgrind -q --tool=massif --xtree-memory=full --xtree-memory-file=run --massif-out-file=massif ./heap
    same "$(query '[.metric.unit, fn("main").self, .warnings]' -m totB run)" '["bytes",700,[]]'
    same "$(query '.warnings[0].message' run)" 'curB is 0 throughout; try --metric totB'
}

test_cachegrind() {
    record run
    valgrind -q --tool=cachegrind --cachegrind-out-file=cache ./parity 2>err
    same "$(query .total cache)" "$(awk '/^summary:/ { print $2 }' cache)"
    same "$(query 'fn("fib") | [.self, .calls]' cache)" "$(query '[fn("fib").self, null]' run)"
    sed '$d' cache >short
    refuses 'expected a line with "summary:"' mprofc short
}

test_a_cut_file_is_refused_unless_asked() {
    record run
    for percent in 5 20 41 67 83 99; do
        head -c $(($(wc -c <run) * percent / 100)) run >short
        refuses 'short:' mprofc short
        same "$(query ".total <= $(query .total run) and .warnings[0].code == \"damaged\"" --keep-going short)" true
    done
}

test_pprof_export_has_the_figures_of_its_source() {
    need go
    printf 'main;parse;scan 30\nmain;parse 5\nmain;emit;scan 12\n' >run.folded
    mprofc run.folded -o run.pb.gz
    CGO_ENABLED=0 go tool pprof -callgrind -output=exported run.pb.gz 2>err
    has exported calls=0
    local figures='[.total, ([.functions[] | [.name, .self, .inclusive, .calls]] | sort)]'
    same "$(query "$figures" exported)" "$(query "$figures" run.folded)"
}

test_a_written_file_reads_back_the_same() {
    record run --cache-sim=yes
    mprofc run -o copy.callgrind
    for metric in Ir D1mw; do
        same "$(query "$EVERY" -m "$metric" copy.callgrind)" "$(query "$EVERY" -m "$metric" run)"
    done
    for name in main even odd fib; do
        same "$(annotated "$name" copy.callgrind --show=Ir)" "$(query "fn(\"$name\").self" run)"
    done
    same "$(annotated fib copy.callgrind --show=Ir --inclusive=yes)" "$(query 'fn("fib").inclusive' run)"
    [[ ! -s peer.err ]]
    mprofc copy.callgrind -m Dr -f callgrind >out
    has out 'events: Dr Ir Dw'
}

# a is a root and a callee, calls itself, and is in a cycle with b. Some samples have no frames.
write_recursive_stacks() {
    printf '%s\n' 'main;a 1' 'main;a;a 2' 'main;a;b 4' 'main;a;b;a 8' 'main;b;a;c 16' 'a;c 32' ' 64' >run.folded
    mprofc run.folded -o run.callgrind
}

test_callgrind_annotate_shows_the_costs_of_recursive_stacks() {
    write_recursive_stacks
    golden callgrind/stacks.callgrind run.callgrind
    for row in 'main 0 31' 'a 11 63' 'b 4 28' 'c 48 48'; do
        read -r name self inclusive <<<"$row"
        same "$(annotated "$name" run.callgrind)" "$self"
        same "$(annotated "$name" run.callgrind --inclusive=yes)" "$inclusive"
    done
    [[ ! -s peer.err ]]
    same "$(query "$EVERY" run.callgrind)" "$(query "$EVERY" run.folded)"
}

test_callgrind_annotate_takes_sources_with_no_lines() {
    need callgrind_annotate
    echo 'int parse(void);' >parse.c
    printf '%s\n' 'mprofc-profile 1' 'metric|Ir|count|exact|none' 'metric|Dr|count|exact|none' \
        'function|1|parse||parse.c' 'self|1|5' end | tr '|' '\t' >run.prof
    mprofc run.prof -o run.callgrind
    exits 0 callgrind_annotate run.callgrind
    same "$(cat err)" ''
    has out '<counts for unidentified lines in parse.c>'
    same "$(annotated parse run.callgrind)" 5
    same "$(query "$EVERY" run.callgrind)" "$(query "$EVERY" run.prof)"
}

test_gprof2dot_shows_the_same_shares() {
    need gprof2dot
    printf 'main;parse;scan 30\nmain;parse 5\nmain;emit;scan 10\nmain;emit 5\n' >run.folded
    mprofc run.folded -f callgrind | gprof2dot -f callgrind >out 2>err
    has out 'label="main\n100.00%\n(0.00%)'
    has out 'label="parse\n70.00%\n(10.00%)'
    has out 'label="emit\n30.00%\n(10.00%)'
    has out 'label="scan\n80.00%\n(80.00%)'
    [[ ! -s err ]]
}

test_estimates_are_written_whole_and_said_to_be_estimates() {
    "${CC:-cc}" -pg -O0 -o parity "$DATA/callgrind/parity.c"
    ./parity
    mprofc parity -o run.callgrind 2>err
    has run.callgrind 'desc: Inclusive costs: estimated'
    local figures='[.total, .metric, ([.functions[] | [.name, .self, (.inclusive | round), .calls]] | sort)]'
    same "$(query "$figures" run.callgrind)" "$(query "$figures" parity)"
}

test_names_and_fractions_survive_writing() {
    printf '(1);_Z1fi;f\0472 1.25\n(1);_Z1fi 2.5\n' >run.folded
    mprofc run.folded -o run.callgrind
    has run.callgrind ') f(int)'
    same "$(query "$EVERY" run.callgrind)" "$(query "$EVERY" run.folded)"
    mprofc run.folded --no-demangle -f callgrind >out
    has out ') _Z1fi'
}

# foreign TEXT BYTES: a file of those bytes is refused with TEXT.
foreign() {
    printf '%b' "$2" >file
    refuses "$1" mprofc file
}

test_foreign_files_are_named() {
    local zero='\0\0\0\0'
    foreign 'gperftools CPU profile; convert it with: pprof -proto' \
        "$zero$zero\\03\\0\\0\\0$zero$zero$zero\\020\\047\\0\\0$zero$zero$zero"
    foreign 'gperftools CPU' "$zero\\0\\0\\0\\03$zero\\0\\0\\047\\020$zero"
    foreign 'Go profile in text' 'heap profile: 1: 16 [2: 32] @ heap/1048576\n'
    foreign 'V8 heap snapshot' '{"snapshot":{"meta":{"node_fields":["type"]}}}'
    foreign xzcat '\03757zXZ\0'

    printf 'main;f 1\n' >run.folded
    mprofc run.folded -o report.json
    refuses 'JSON report by mprofc' mprofc report.json
    tar cf runs.tar run.folded
    refuses 'tar archive' mprofc runs.tar
    printf '\177ELF\2\1\1' | gzip >program.gz
    refuses 'ELF executable' mprofc - <program.gz
}

test_stacks_that_start_like_a_foreign_file_are_read() {
    local start
    for start in 'BZh' 'heap profile: ' 'NYTProf ' 'Flat profile:' 'v8-version' 'heap_v2/'; do
        printf '%sx;f 3\n' "$start" >run.folded
        same "$(query .total run.folded)" 3
    done
}

run_tests "$@"
