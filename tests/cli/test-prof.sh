#!/bin/bash
# prog.prof. The files in tests/frozen/ are of version 1, and are never renewed.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

V1=$SOURCE_DIR/tests/frozen/profile-v1.prof

test_version_1_is_read_whole() {
    mprofc "$V1" --format prof | cmp - "$V1"
}

test_the_json_report_of_version_1_only_gains_keys() {
    sed /^filter/d "$V1" | mprofc - --metric Ir --bounds --format json >now.json 2>err
    jq -e --slurpfile frozen "$SOURCE_DIR/tests/frozen/report-v1.json" \
        '. as $now | $frozen[0] | . as $was | [paths(type != "object" and type != "array")]
         | all(. as $path | ($now | getpath($path)) == ($was | getpath($path)))' now.json
    fits_schema report "$SOURCE_DIR/tests/frozen/report-v1.json"
}

# area has 10 calls in 10 iterations.
test_a_budget_of_version_1_is_read_whole() {
    local budget=$SOURCE_DIR/tests/frozen/budget-v1.ini
    exits 0 mprofc check --drift 0 --budget "$budget" "$V1" "$V1"
    sed 's/^node\t3\t2\t1\t10/node\t3\t2\t1\t11/' "$V1" >more.prof
    exits 1 mprofc check --budget "$budget" "$V1" more.prof
}

test_figures_of_each_metric() {
    same "$(query '[.total, .evidence, fn("main").inclusive]' "$V1" -m Ir)" '[887,"arcs",880]'
    same "$(query '[.total, .samples, fn("main").self]' "$V1" -m weight)" '[2,8,0.75]'
    same "$(query '[.metric.name, .total, fn("main").inclusive]' "$V1" --overhead 0)" '["time",7505,5500]'
}

# area has 10 calls at 2.5. main has 2 at 2.5, and makes 10 at 1.
test_recorded_overhead_is_taken_off() {
    same "$(query '[fn("geo::area(double, double)", "main").self]' "$V1")" '[4475,985]'
    same "$(query '.total + .overhead_removed' "$V1")" 7505
    same "$(query '[fn("geo::area(double, double)", "main").self]' "$V1" --overhead 460ns)" '[0,80]'
}

test_a_profile_saved_with_its_overhead_is_not_compared_with_one_without() {
    mprofc "$V1" --overhead 0 -o raw.prof 2>err
    refuses filters mprofc check "$V1" raw.prof
}

test_saving_never_trims() {
    mprofc "$V1" --top 1 --threshold 50% -o saved.prof 2>err
    cmp saved.prof "$V1"
}

test_unknown_records_and_keys_are_skipped() {
    sed -e '3i later\tkind\t1' -e '/^metric\tIr/s/$/\tlater=1/' "$V1" | mprofc - -f prof | cmp - "$V1"
}

test_a_later_version_is_refused_by_number() {
    sed '1s/1/2/' "$V1" >later.prof
    refuses 'later.prof:1: expected version 1 of the format, found version 2' mprofc --keep-going later.prof
}

test_every_cut_is_noticed() {
    local size
    for ((size = $(wc -c <"$V1") - 2; size > 15; size -= 7)); do
        head -c "$size" "$V1" >cut.prof
        refuses cut.prof: mprofc cut.prof
    done
    head -n -2 "$V1" >cut.prof
    same "$(query '[.total, .warnings[].code]' cut.prof --keep-going --overhead 0)" '[5505,"example","damaged"]'
}

# damaged SED-SCRIPT MESSAGE
damaged() {
    sed "$1" "$V1" >bad.prof
    refuses "$2" mprofc bad.prof
}

test_damage_is_named() {
    damaged '13s/600/six/' 'bad.prof:13: expected a cost that fits 64 bits, found "six"'
    damaged '13s/$/\t1/' 'bad.prof:13: expected one cost for each metric'
    damaged '13s/\t/ /g' 'bad.prof:13: expected fields separated by tabs'
    damaged '13s/\t1\t/\t9\t/' 'bad.prof:13: expected the id of an earlier function, found "9"'
    damaged '13s/\t0\t/\t5\t/' "bad.prof:13: expected 0, since that metric's evidence"
    damaged '13s/600/9223372036854775807/' 'bad.prof:20: expected figures that add up'
    damaged 19d 'bad.prof:19: expected the id of an earlier function'
    damaged '19s/xe9/q/' 'bad.prof:19: expected text with no escapes but'
    damaged '13i <<<<<<< HEAD' "bad.prof:13: expected a record's kind"
    damaged "\$r $V1" 'bad.prof:37: expected nothing after "end"'
}

test_what_cannot_be_summed_is_refused() {
    sed /^filter/d "$V1" >other.prof
    refuses 'other.prof: was saved with other filters' mprofc "$V1" other.prof
    sed /^iterations/d "$V1" >other.prof
    refuses 'only they were saved with --iterations' mprofc "$V1" other.prof
    sed 's/exact\tarcs/exact\testimated/' "$V1" >other.prof
    refuses 'its evidence for Ir is "estimated", and theirs is "arcs"' mprofc "$V1" other.prof
}

# area has 10 calls at 2.5 in one, and 10 at 4.5 in the other.
test_as_much_overhead_comes_off_a_sum_as_off_its_parts() {
    sed 's/\toverhead=2.5/\toverhead=4.5/' "$V1" >other.prof
    same "$(query '[fn("geo::area(double, double)").self]' "$V1" other.prof)" "[$((9000 - 25 - 45))]"
}

test_a_sum_has_no_last_call() {
    same "$(query '[.runs, .iterations, (fn("geo::area(double, double)").latency.buckets[0] | .calls, .last_call)]' "$V1" "$V1")" '[4,20,10,null]'
}

test_facts_and_origin_are_summed_and_saved() {
    local name
    for name in a:100 b:300; do
        tr ' ' '\t' >"${name%:*}.prof" <<END
recorded wall ${name#*:} $((${name#*:} + 50))
command ./prog
machine ${name%:*}
fact $([[ $name == a:* ]] && echo crashed || echo replayed)
label-unit size bytes
metric time nanoseconds sampled stacks kind-is-guessed=1 samples=2 overhead-removed=7
function 1 work
inlined 1
root 1 size 16
node 2 1 1 0 30
squares 2 1 5e+20
end
END
        sed -i '1i mprofc-profile 1' "${name%:*}.prof"
    done
    mprofc a.prof b.prof -o sum.prof
    tr '\t' ' ' <sum.prof >saved
    for name in 'recorded wall 100 350' 'command ./prog' 'fact crashed' 'fact replayed' 'inlined 1' \
        'label-unit size bytes' kind-is-guessed=1 overhead-removed=14 'squares 2 1 1e+21'; do
        has saved "$name"
    done
    lacks saved machine
}

test_runs_sampled_at_two_rates_keep_their_own_weights() {
    local period
    for period in 10 100; do
        printf 'mprofc-profile 1\nmetric\tt\tcount\tsampled\tstacks\tperiod=%d\n' $period >$period.prof
        printf 'function\t1\twork\nroot\t1\nnode\t2\t1\t1\t0\t%d\nend\n' $((3 * period)) >>$period.prof
    done
    mprofc 10.prof 100.prof -o sum.prof
    has sum.prof $'squares\t2\t1\t'$((3 * 10 * 10 + 3 * 100 * 100))
}

run_tests "$@"
