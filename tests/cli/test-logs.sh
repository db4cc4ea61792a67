# shellcheck shell=bash
# Logs of real runs of Lean, Poly/ML, Jittor and CBQN. Totals are checked against sums by awk or jq.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

LOGS=$DATA/logs
CODES='[.warnings[].code] | join(" ")'

# The sum, in nanoseconds, of the rows of the cumulative blocks on standard input.
sum_of_blocks() {
    awk '/^\t/ { sum += $NF * ($NF ~ /ms$/ ? 1e6 : 1e9) } END { printf "%.0f", sum }'
}

# sum_of_roots FACTOR: the sum of the values of the trace trees on standard input.
sum_of_roots() {
    sed 's/.*info:[^ ]* [^ ]*\.lean:[0-9:]* //' | awk -F '[][]' -v factor="$1" '
        /^\[[A-Za-z.]*\] \[[0-9.]*\] / { sum += $4 * factor } END { printf "%.0f", sum }'
}

test_lean_total_is_that_of_the_blocks() {
    local name log
    for name in profile-default profile-5ms.stderr profile-messages set-option lake-build \
        lake-replay lake-ansi; do
        log=$LOGS/lean/$name.log
        same "$(query .total "$log")" "$(sum_of_blocks <"$log")"
    done
}

test_lean_items_and_the_rest_of_their_category() {
    local log=$LOGS/lean/profile-default.log
    same "$(query '[.functions[] | select(.category == "tactic execution") | [.name, .self / 1e6]]
        | sort' "$log")" \
        "$(jq -c . <<<'[["tactic execution (below threshold)", 186],
            ["tactic execution of Lean.Parser.Tactic.decide", 787],
            ["tactic execution of Lean.Parser.Tactic.simp", 197]]')"
    same "$(query "$CODES" "$log")" ''
    same "$(query "$CODES" "$LOGS/lean/profile-5ms.stdout.log")" no-block
}

test_lean_items_without_their_block_never_pass() {
    local items=$LOGS/lean/profile-5ms.stdout.log
    cat "$items" "$LOGS/lean/profile-5ms.stderr.log" >whole.log
    exits 3 mprofc check whole.log "$items"
    has out 'it lacks the totals'
    exits 3 mprofc check "$items" whole.log
    cat "$items" "$items" "$items" >tripled.log
    exits 1 mprofc check "$items" tripled.log
    exits 3 mprofc check --max-increase 90% "$items" "$items"
}

test_polyml_counts_of_unknown_mode_are_not_called_samples() {
    exits 0 mprofc "$LOGS/polyml/alloc.log"
    has out 'Poly/ML profile, 246,276 in '
    has out 'does not say what it counts'
}

test_lean_streams_saved_apart_are_one_run() {
    local out=$LOGS/lean/profile-5ms.stdout.log err=$LOGS/lean/profile-5ms.stderr.log want
    local figures='[.runs, .total, .functions, .warnings]'
    cat "$out" "$err" >merged.log
    want=$(query "$figures" merged.log)
    mkdir run
    cp "$out" run/b.txt
    gzip <"$err" >run/a.gz
    same "$(query "$figures" "$out" "$err")" "$want"
    same "$(query "$figures" "$err" "$out")" "$want"
    same "$(query "$figures" run)" "$want"

    # Lean ran twice into each file.
    cat "$out" "$out" >out.log
    cat "$err" "$err" >err.log
    same "$(query '[(.total, .functions[].self) / 2]' out.log err.log)" \
        "$(query '[.total, .functions[].self]' merged.log)"
}

test_lean_streams_are_paired_by_name() {
    echo 'simp took 2ms' >a.out
    echo 'type checking took 5ms' >b.out
    printf 'cumulative profiling times:\n\tsimp 3ms\n' >a.err
    printf 'cumulative profiling times:\n\ttype checking 7ms\n' >b.err
    cat a.out a.err >whole.log
    same "$(query '[.runs, .total, .warnings]' b.out whole.log a.out a.err b.err)" '[3,13000000,[]]'
}

test_lean_items_keep_their_lines() {
    local listing
    mkdir Demo
    printf '%s\n' 'theorem slow : True := by decide' 'theorem other : True := by omega' >Demo/Arith.lean
    mprofc "$LOGS/lean/lake-build.log" -o saved.prof
    for listing in "$LOGS/lean/lake-build.log" saved.prof; do
        mprofc "$listing" --annotate '^type checking' >out
        grep -Eq ' 528 ms +1 +theorem slow' out || fail "$(cat out)"
        grep -Eq ' 208 ms +2 +theorem other' out || fail "$(cat out)" # 195 ms and 13.3 ms
    done
    mprofc "$LOGS/lean/profile-messages.log" --annotate '^simp$' >out 2>err
    grep -Eq ' 19.3 ms +8$' out || fail "$(cat out)"

    # Items that exceed their row are scaled down on their lines too.
    printf '%s\n' 'info: A.lean:3:0: simp took 2ms' 'simp took 2ms' 'info: A.lean:9:0: simp took 12ms' \
        'info: stderr:' 'cumulative profiling times:' $'\tsimp 8ms' >scaled.log
    mprofc scaled.log --annotate simp 2>err | awk '/ ms +[0-9]+$/ { print $2, $4 }' >out
    same "$(cat out)" $'2.00 3\n6.00 9'
}

test_lean_trees_keep_their_lines() {
    printf '%s\n' 'info: A.lean:4:0: [Elab.command] [0.005000] ✅️ def f := 1' \
        '  [Meta.whnf] [0.003000] ✅️ x' >trace.log
    mprofc trace.log --annotate 'def f' >out 2>err
    grep -Eq ' 2.00 ms +3.00 ms +4$' out || fail "$(cat out)"
}

test_a_deeply_nested_message_is_read() {
    { printf '{"caption":"","data":"simp took 2ms","extra":' && head -c 500000 /dev/zero | tr '\0' '[' &&
        head -c 500000 /dev/zero | tr '\0' ']' && echo '}'; } >run.log
    same "$(query .total --input-format lean run.log)" 2000000
}

test_lake_modules_are_files() {
    local log=$LOGS/lean/lake-build.log
    same "$(query 'fn("Demo.Arith").self' --group-by file "$log")" \
        "$(sed -n '/Built Demo.Arith/,/Built Demo.Facts/p' "$log" | sum_of_blocks)"
    same "$(query '[.functions[].file] | unique' "$LOGS/lean/lake-ansi.log")" \
        '["Demo.Arith","Demo.Facts","Demo.Queue"]'
    same "$(query '[.functions[].file] | unique' "$LOGS/lean/profile-messages.log")" \
        '["Small.lean"]'
}

test_lake_replays_count_once() {
    cat "$LOGS/lean/lake-build.log" "$LOGS/lean/lake-replay.log" >both.log
    same "$(query .total both.log)" "$(sum_of_blocks <"$LOGS/lean/lake-build.log")"
    same "$(query "$CODES" both.log)" replayed
}

test_lean_trace_total_is_that_of_the_roots() {
    local name log
    for name in trace-seconds set-option lake-ansi; do
        log=$LOGS/lean/$name.log
        same "$(query .total --metric trace "$log")" "$(sum_of_roots 1e9 <"$log")"
    done
    log=$LOGS/lean/trace-heartbeats.log
    same "$(query '"\(.total) \(.metric.unit)"' "$log")" "$(sum_of_roots 1 <"$log") heartbeats"
    log=$LOGS/lean/trace-messages.log
    same "$(query .total "$log")" "$(jq -r .data "$log" | sum_of_roots 1e9)"
}

test_lean_trace_names_the_slow_theorem() {
    same "$(query 'fn("Elab.async: elaborating proof of sumTo_ge") | [.category, .inclusive]' \
        "$LOGS/lean/trace-seconds.log")" '["Elab.async",89085000]'
}

test_both_lean_profilers_are_two_metrics() {
    local log=$LOGS/lean/set-option.log
    same "$(query '[.metrics[].name, .evidence]' "$log")" '["time","trace","none"]'
    same "$(query .evidence --metric trace "$log")" stacks
}

test_firefox_total_is_that_of_the_weights() {
    local name json
    for name in firefox firefox-pp; do
        json=$LOGS/lean/$name.json
        same "$(query .total "$json")" \
            "$(jq '[.threads[].samples.weight[] * 1e6 | round] | add' "$json")"
    done
    same "$(query '[.metric.unit, fn("Kernel").self, fn("runFrontend").self]' \
        "$LOGS/lean/firefox-heartbeats.json")" '["heartbeats",36493,0]'
}

test_polyml_leaves_out_the_collectors_subtotal() {
    local name log
    for name in time time-5.9 thread alloc longint mutex live same-name repl; do
        log=$LOGS/polyml/$name.log
        same "$(query .total "$log")" \
            "$(awk '/^Total / { sum += $2 } /\(total\)/ { sum -= $1 } END { print sum }' "$log")"
    done
    same "$(query '[fn("garbage collection", "Sort").self]' --group-by category \
        "$LOGS/polyml/time.log")" '[123,25]'
}

test_polyml_ticks_are_not_added_to_words() {
    local logs=$LOGS/polyml
    refuses 'cannot be summed' mprofc "$logs/time.log" "$logs/alloc.log"
    refuses 'cannot be summed' mprofc "$logs/alloc.log" "$logs/time.log"
    refuses 'shares no metric' mprofc "$logs/time.log" "$logs/live.log"
    printf '       150 fib(1)\nTotal 150\n' >no-collection.log
    same "$(query .total "$logs/time.log" no-collection.log)" 368
    cat "$logs/alloc.log" "$logs/time.log" >both.log
    same "$(query .total --metric time both.log) $(query .total both.log)" '218 246276'
}

test_isabelle_kinds_are_metrics() {
    local log=$LOGS/polyml/isabelle-layouts.log
    exits 0 mprofc "$log"
    has out 'Poly/ML profile, 110 samples in 9 functions'
    same "$(query '[.metric.name, .total]' "$log")" '["time",110]'
    same "$(query '[.metric.unit, .total]' --metric memory-words "$log")" '["words",157290]'
}

test_polyml_as_it_runs() {
    need poly
    cat >lists.sml <<'END'
fun build 0 = [] | build n = n :: build (n - 1);
val _ = print "working...";
val _ = PolyML.Profiling.profile PolyML.Profiling.ProfileAllocations build 1000;
END
    poly --script lists.sml >run.log
    # A list cell is three words.
    same "$(query '[.metric.unit, fn("build(1)").self]' --unit words run.log)" '["words",3000]'
}

test_jittor_calls_and_times() {
    local figures='[.functions[] | [.name, .calls, .self / 1e3]] | sort'
    same "$(query "$figures" "$LOGS/jittor/repeated.log")" \
        '[["backward",150,170200],["forward",150,29700]]'
    same "$(query '[fn("wide counts", "ops[0] cnt: x").calls] | sort' \
        "$LOGS/jittor/edge.log")" '[1,220000000]'
    same "$(query 'fn("step").self' "$LOGS/jittor/train.log")" 324000000
    same "$(query 'fn("step").self' "$LOGS/jittor/train-no-sum.log")" 275000000
    same "$(query "$CODES" "$LOGS/jittor/train.log")" nested-scopes
}

test_jittor_runs_in_one_log_are_as_in_two() {
    local name log figures='[.runs, .total, [.functions[] | .name, .calls, .self]]'
    for name in train repeated; do
        log=$LOGS/jittor/$name.log
        cat "$log" "$log" >twice.log
        same "$(query "$figures" twice.log)" "$(query "$figures" "$log" "$log")"
    done
    grep -hv ^epoch "$LOGS"/jittor/train{,-no-sum}.log >twice.log
    same "$(query "$figures" twice.log)" "$(query "$figures" "$LOGS"/jittor/train{,-no-sum}.log)"
}

test_cbqn_totals_and_halves() {
    local name log
    for name in primes primes-2021; do
        log=$LOGS/cbqn/$name.log
        same "$(query '"\(.total) \([.functions[].calls] | add)"' "$log")" "$(awk '/: m=/ {
            time += $3 + $6; calls += substr($2, 3) + substr($5, 3)
        } END { printf "%.0f %d", time * 1e6, calls }' "$log")"
    done
    log=$LOGS/cbqn/primes.log
    same "$(query '[fn("⌊") | [.variant, .calls, .self]] | sort' "$log")" \
        '[["dyadic",4,2000],["monadic",902,39414000]]'
    same "$(query '[fn("+", "`", "˙", "⍟") | [.symbol, .category]] | unique' "$log")" \
        '[["+","function"],["`","1-modifier"],["˙","1-modifier"],["⍟","2-modifier"]]'
}

test_cbqn_wrapped_counters() {
    sed "s/^'⊔': .*/'⊔': m=-1 1.000ms | d=7 18446744073709.551ms/" "$LOGS/cbqn/primes.log" >run.log
    same "$(query '[fn("⊔") | [.calls, .self]] | sort' run.log)" '[[7,0],[4294967295,1000000]]'
    same "$(query "$CODES" run.log)" wrapped-counter
}

test_cbqn_table_must_be_whole() {
    head -n 30 "$LOGS/cbqn/primes.log" >cut.log
    refuses 'cut.log:30: expected a row for every primitive' mprofc cut.log
    grep -v ÷ "$LOGS/cbqn/primes.log" >gap.log
    refuses 'found none for ÷' mprofc gap.log
    sed 'a another process speaks' "$LOGS/cbqn/primes.log" >mixed.log
    same "$(query .total mixed.log)" "$(query .total "$LOGS/cbqn/primes.log")"
}

# Enough other output that tables lie across the reader's blocks, with lines that look like rows.
test_other_output_changes_nothing() {
    local name log want
    for name in lean/lake-build lean/trace-seconds polyml/repl jittor/train cbqn/primes; do
        log=$LOGS/$name.log
        want=$(query '.total * 300' "$log")
        awk '{ text = text $0 "\n" } END {
            for (i = 0; i < 300; i++) {
                printf "request %d took 5ms\n[INFO] [17.000001] up\n         3 files\nTotal 7\n", i
                printf "+: m=1 9.000ms | d=0 0.000ms\nSimpleProfiler [step] is on\n%s", text
            } }' "$log" >noisy.log
        # Equal blocks of one scope are a running total that stands still.
        [[ $name != jittor/* ]] || want=$((want / 300))
        same "$(query .total noisy.log)" "$want"
        sed 's/^/\x1b[32m/; s/$/\x1b[0m\r/' noisy.log | gzip >colour.log.gz
        same "$(query .total colour.log.gz)" "$want"
    done
}

test_a_saved_log_reports_the_same() {
    local name
    for name in lean/set-option jittor/edge cbqn/primes polyml/isabelle-layouts; do
        mprofc "$LOGS/$name.log" -o saved.prof 2>err
        same "$(query 'del(.warnings)' saved.prof)" "$(query 'del(.warnings)' "$LOGS/$name.log")"
    done
}

test_a_cut_log_is_refused_or_is_no_more_than_the_whole() {
    local name log whole size cut
    for name in lean/lake-build.log lean/trace-seconds.log lean/firefox.json polyml/time.log \
        jittor/train.log cbqn/primes.log; do
        log=$LOGS/$name
        whole=$(query .total "$log")
        size=$(wc -c <"$log")
        for ((cut = size / 13; cut < size; cut += size / 13)); do
            head -c "$cut" "$log" >cut.log
            if mprofc -f json cut.log >out 2>err; then
                same "$(jq ".total <= $whole" out)" true
            else
                grep -Eq '^mprofc: cut.log:( byte )?[0-9]+: expected' err || fail "$(cat err)"
            fi
        done
    done
}

run_tests "$@"
