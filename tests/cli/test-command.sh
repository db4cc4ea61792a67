#!/bin/bash
# Finding inputs, writing outputs, limits, and the terminal.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALC=$DATA/mercury/calc

test_usage_errors() {
    refuses 'unknown or ambiguous option --colour; see mprofc --help' mprofc --colour=always
    refuses '--top: expected a number above 0, found "few"' mprofc --top few
    refuses '-m: expected NAME, found nothing' mprofc -m
    refuses '--flat takes no value' mprofc --flat=yes
    refuses '--format: expected one of text, mprof' mprofc -fyaml
    refuses '--input-format: expected one of mercury, prof' mprofc --input-format yaml
    refuses '--threshold: expected an amount in nanoseconds, found one in bytes' mprofc "$CALC" --threshold 1KiB
    refuses 'a CSV file is one table' mprofc "$CALC" --flat --tree -f csv
    refuses 'no profile was named' mprofc
    refuses 'a subcommand goes before the options' mprofc --top 3 diff a b
}

test_an_executable_brings_no_stale_profile_along() {
    cp "$DATA"/gmon/x86_64-pie/{workload,gmon.out} .
    echo 'main;f 3' >run.folded
    : >empty
    refuses 'only a gmon.out needs, and run.folded is not one' mprofc workload run.folded
    refuses 'only a gmon.out needs, and run.folded is not one' mprofc run.folded workload
    refuses 'calc is not one' mprofc workload "$CALC"
    refuses 'empty: ' mprofc workload empty
    mprofc workload -o saved.prof
    mkdir folder
    cp saved.prof folder
    refuses 'saved.prof is not one' mprofc workload saved.prof
    refuses 'folder is not one' mprofc workload folder
    same "$(query .total saved.prof workload)" "$((2 * $(query .total workload)))"
}

test_an_executable_alone_is_pointed_to_the_profile_that_there_is() {
    cp "$DATA/gmon/x86_64-pie/workload" .
    refuses 'build it with -pg' mprofc workload
    mprofc "$CALC" -o prog.prof
    refuses 'to read the prog.prof that is here, name that alone' mprofc workload
}

test_output_spares_every_kind_of_input() {
    cp "$CALC"/* "$DATA/gmon/x86_64-pie/gmon.out" .
    printf '[rule r]\nmax-total=1h\n' >budget
    echo '0000000000001000 T main' >symbols
    refuses 'calc.prof is an input' mprofc calc.prof -o calc.prof
    refuses 'Prof.Counts is an input' mprofc . -o Prof.Counts
    refuses 'budget is an input' mprofc check --budget budget . -o budget
    refuses 'symbols is an input' mprofc --symbols symbols gmon.out -o symbols
    cp Prof.Decl declarations
    refuses 'Prof.CallPair is an input' mprofc mprof -o ./Prof.CallPair
    refuses 'Prof.Snapshots is an input' mprofc mprof -s -o Prof.Snapshots
    refuses 'declarations is an input' mprofc mprof -D declarations -o declarations
    refuses 'calc.prof is an input' mprofc mprof calc.prof -o calc.prof
}

test_a_label_that_no_stack_has_is_refused() {
    refuses 'expected a label (the profile has none)' mprofc "$CALC" --where comm=calc
    refuses 'found "flie"' mprofc "$CALC" --focus parse --group-by flie
    echo 'main;f 3' >run.folded
    exits 0 mprofc run.folded --focus nothing --group-by comm
}

test_missing_and_empty_files() {
    : >empty
    refuses 'missing.prof: cannot open: No such file or directory' mprofc missing.prof
    refuses 'empty: expected a profile, found an empty file' mprofc empty
    refuses 'standard input: expected a profile, found an empty file' mprofc -
    exits 0 mprofc empty "$CALC" -f json
    has err 'empty is empty; skipped'
    mkdir nothing
    refuses 'nothing: the folder holds no profile' mprofc nothing
}

test_pipes_folders_and_the_default() {
    mprofc "$CALC" -o prog.prof
    same "$(query .samples)" 100
    same "$(gzip <prog.prof | query .samples -)" 100
    same "$(query '[.samples, .runs]' <(cat prog.prof) prog.prof)" '[200,2]'
    mkdir parts
    cp prog.prof parts/a
    cp prog.prof parts/b
    echo 'Nothing to see here.' >parts/README
    same "$(query '[.samples, .runs]' parts)" '[200,1]'
}

test_the_number_of_jobs_changes_nothing() {
    local i jobs
    for i in $(seq 40); do
        printf 'main;f%d;g%d %d\nmain %d\n' $((i % 7)) $((i % 5)) "$i" "$i" | gzip >"run$i.gz"
    done
    mprofc -j1 run*.gz -f json >one
    for jobs in 2 3 16; do
        mprofc -j$jobs run*.gz -f json | cmp - one
    done
    echo 'main;f 1x' | gzip >>run17.gz
    echo 'main;f 1y' | gzip >>run30.gz
    refuses run17.gz:3: mprofc -j8 run*.gz
}

test_decompressing_on_another_thread_changes_nothing() {
    seq 300000 | awk '{ print "main;f" $1 % 1000, $1 }' >run.folded
    gzip -k run.folded
    mprofc -j2 run.folded.gz -f csv | cmp - <(mprofc run.folded -f csv)
    head -c -2000 run.folded.gz >cut.gz
    refuses 'expected more gzip data' mprofc -j2 cut.gz
    sed '150000s/$/x/' run.folded | gzip >bad.gz
    refuses bad.gz:150000: mprofc -j2 bad.gz
}

test_the_extension_picks_the_format() {
    mprofc "$CALC" -o a.json
    mprofc "$CALC" -o a.MD
    mprofc "$CALC" -o b.json -f csv
    mprofc "$CALC" -o a.unknown
    same "$(jq .mprofc a.json)" 1
    has a.MD '### Flat profile'
    has b.json name,self_percent
    has a.unknown 'self %'
}

test_an_output_never_takes_the_place_of_an_input() {
    mprofc "$CALC" -o base.prof
    refuses 'base.prof is an input' mprofc base.prof -f json -o base.prof
    refuses './base.prof is an input' mprofc diff base.prof "$CALC" -f text -o ./base.prof
    refuses 'a.png names a format that is not written here' mprofc base.prof -o a.png
    refuses 'a.dot names a format that is not written here' mprofc diff base.prof "$CALC" -o a.dot
    mprofc base.prof "$CALC" -o base.prof
    same "$(query .runs base.prof)" 2
}

test_a_full_disk_is_an_error_and_loses_nothing() {
    exits 2 bash -c "mprofc '$CALC' >/dev/full"
    has err 'standard output: cannot write: No space left on device'
    refuses '/dev/full: cannot write: No space left on device' mprofc "$CALC" -o /dev/full
    mkdir kept
    echo precious >kept/report.json
    refuses 'kept/report.json: cannot write: File too large' bash -c "ulimit -f 1; exec mprofc '$CALC' -o kept/report.json"
    same "$(ls -A kept; cat kept/report.json)" $'report.json\nprecious'
}

test_output_goes_through_a_link_and_keeps_its_mode() {
    : >real.json
    chmod 600 real.json
    ln -s real.json link.json
    mprofc "$CALC" -o link.json
    same "$(stat -c %a real.json) $(readlink link.json) $(jq .samples real.json)" '600 real.json 100'
}

test_a_reader_that_stops_early_causes_no_message() {
    seq 20000 | sed 's/.*/main;f& &/' >run.folded
    mprofc run.folded 2>err | head -n 1 >out
    same "$(cat err)" ''
}

# The sanitizers reserve more address space than that.
limited() {
    if (ulimit -v 4000000 && mprofc --version) >/dev/null 2>&1; then
        ulimit -v 4000000
    fi
    "$@"
}

test_an_endless_line_is_refused() {
    refuses 'expected a line of at most 64 MiB' limited bash -c "tr '\\0' a </dev/zero | mprofc -"
    { echo 'mprofc-profile 1' && head -c 70000000 /dev/zero | tr '\0' a; } | gzip -1 >bomb.gz
    refuses 'bomb.gz:2: expected a line of at most 64 MiB' limited mprofc --keep-going bomb.gz
}

test_a_lack_of_memory_is_an_error_and_loses_nothing() {
    local limit status refusals=0
    (ulimit -v 60000 && mprofc --version) >out 2>&1 || skip 'mprofc cannot run under a low limit'
    seq 200000 | sed 's/.*/main;f&;g& &/' >run.folded
    mkdir kept
    for limit in 60000 80000 100000 120000 140000; do
        echo precious >kept/report.json
        status=0
        (ulimit -v $limit && exec mprofc run.folded -o kept/report.json) 2>err || status=$?
        same "$(ls -A kept)" report.json
        ((status != 0)) || continue
        same "$status $(cat kept/report.json)" '2 precious'
        has err 'mprofc: out of memory'
        refusals=$((refusals + 1))
    done
    ((refusals > 0))
}

test_a_signal_to_stop_leaves_no_draft() {
    local status=0
    printf 'int rename(void) { extern int raise(int); return raise(15); }\n' >stop.c
    "${CC:-cc}" -shared -fPIC -w -o stop.so stop.c
    mkdir kept
    ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/stop.so mprofc "$CALC" -o kept/report.json ||
        status=$?
    same "$status $(ls -A kept)" '143 '
}

# on_terminal COMMAND: leaves what a terminal would get in ./out.
on_terminal() {
    need script
    TERM=xterm SHELL=/bin/bash script -qec "$1" /dev/null >out
}

test_colour_and_pager_are_for_terminals() {
    export PAGER='sed s/^/paged:/'
    unset NO_COLOR
    on_terminal "mprofc '$CALC'"
    has out $'paged:\033[1mFlat profile'
    on_terminal "NO_COLOR=1 mprofc '$CALC' --no-pager"
    lacks out $'\033'
    lacks out paged:
    on_terminal "PAGER=no-such-pager mprofc '$CALC'"
    has out 'Flat profile'
    on_terminal "mprofc '$CALC' -f json"
    lacks out paged:
    mprofc "$CALC" >out
    lacks out $'\033'
}

test_progress_shows_once_reading_takes_a_second() {
    on_terminal "{ seq 9999 | sed 's/.*/main;f& 1/'; sleep 2; echo 'main 1'; } | mprofc - -o report.json"
    has out $'\rreading '
    same "$(jq .total report.json)" 10000
}

run_tests "$@"
