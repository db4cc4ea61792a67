#!/bin/bash
# Writing to files, pipes and the terminal, with nothing lost.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALC=$DATA/mercury/calc

test_output_never_replaces_any_kind_of_input() {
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

test_a_recording_is_never_replaced() {
    cp "$DATA"/gmon/x86_64-pie/{workload,gmon.out} .
    cp workload a.out
    mkdir runs
    echo 'main;f 3' | tee run.folded >runs/a.folded
    cp -r . ../before
    refuses 'run.folded is an input' mprofc run.folded -f prof -o run.folded
    refuses 'gmon.out is an input' mprofc workload -f prof -o gmon.out
    refuses 'a.out is a program' mprofc gmon.out -o a.out
    refuses 'runs/a.folded is an input' mprofc runs -f text -o runs/a.folded
    refuses 'runs/a.folded is an input' mprofc diff runs run.folded -f text -o runs/a.folded
    refuses 'run.folded is an input' bash -c 'mprofc - -o run.folded <run.folded'
    diff -r -x out -x err . ../before
}

test_a_saved_profile_is_replaced_only_by_a_sum_that_holds_all_of_it() {
    printf 'events: Ir Dr\nfn=a\n1 7 1\nfn=b\n1 93 1\n' >both
    printf 'events: Ir\nfn=a\n1 1\n' >one
    mprofc both -o sum.prof
    refuses 'the result is filtered' mprofc sum.prof --focus '^a$' -o sum.prof
    refuses 'lack some of its metrics' mprofc sum.prof one -o sum.prof
    sed '$i nonsense\tline\nself\t99\tx' sum.prof >damaged.prof
    refuses 'its damaged parts' mprofc damaged.prof --keep-going -o damaged.prof
    mprofc sum.prof both -o sum.prof
    same "$(query '[.total, .runs]' sum.prof)" '[200,2]'

    mprofc both --focus '^a$' -o a.prof
    cp a.prof more.prof
    mprofc a.prof more.prof --focus '^a$' -o a.prof
    same "$(query .total a.prof)" 14
}

test_a_folder_never_sums_its_own_output() {
    local name
    mkdir runs
    echo 'main;f 601' >runs/a.folded
    for name in all.prof all.folded all.callgrind all.pb.gz; do
        refuses 'would be counted with them next time' mprofc runs -o "runs/$name"
    done
    for _ in 1 2; do
        mprofc runs -o runs/report.json -o runs/report.txt -o runs/report.md -o runs/report.csv \
            -o runs/report.html -o runs/report.svg -o runs/report.dot -o runs/.all.prof
        same "$(jq -c '[.total, .warnings]' runs/report.json)" '[601,[]]'
    done
}

test_each_output_is_written() {
    mprofc "$CALC" -o a.json -o b.md -o plain -o - -f csv >out
    same "$(jq .samples a.json)" 100
    has b.md '### Flat profile'
    has plain name,self_percent
    cmp plain out
    exits 0 mprofc check --drift 0 --exact "$CALC" "$CALC" -o c.json -o c.xml
    same "$(jq -r .verdict c.json)" pass
    has c.xml '<testsuite'
    refuses './a.json is named twice' mprofc "$CALC" -o a.json -o ./a.json
    cp a.json kept
    refuses 'nowhere/b.md: cannot write' mprofc "$CALC" --top 1 -o a.json -o nowhere/b.md
    cmp a.json kept
}

test_a_warning_is_printed_once() {
    touch empty{1..5}
    exits 0 mprofc empty1 "$CALC"
    same "$(cat out err | grep -c 'empty1 is empty')" 1
    exits 0 mprofc empty? "$CALC" -f json
    same "$(cat err)" 'mprofc: warning: empty1 is empty; skipped (and 4 more like it)'
    same "$(jq '.warnings | length' out)" 5
}

test_messages_are_no_commands_to_github_actions() {
    local name
    for name in '::error::a' $'b\n::error::b' $'c\r::error::c' '##[error]d'; do
        : >"$name"
        exits 0 mprofc "$name" "$CALC" -f json
        mv err warning
        exits 2 mprofc "$name"
        cat warning err | tr '\r' '\n' >lines
        ! grep -E '^ *::|##\[' lines || fail 'GitHub Actions would obey these lines'
    done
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

test_output_keeps_a_link_that_leads_to_no_file() {
    mkdir reports
    ln -s new.json reports/link.json
    ln -s loop loop
    mprofc "$CALC" -o reports/link.json
    same "$(readlink reports/link.json) $(jq .samples reports/new.json)" 'new.json 100'
    refuses 'loop: cannot write: Too many levels of symbolic links' mprofc "$CALC" -o loop
}

test_output_to_a_descriptor_keeps_what_others_write_there() {
    local name
    ln -s /proc/self/fd/1 stdout
    for name in stdout /dev/fd/1; do
        { echo before && mprofc "$CALC" -o "$name" && echo after; } >log
        same "$(cat log)" "before"$'\n'"$(mprofc "$CALC")"$'\n'"after"
    done
}

test_non_blocking_pipes_are_waited_for() {
    need python3
    local unblock='import os; os.set_blocking(0, False); os.set_blocking(1, False)'
    seq 20000 | sed 's/.*/main;f& &/' >run.folded
    { sleep 0.5 && cat run.folded; } | { python3 -c "$unblock" && mprofc - --format folded; } |
        { sleep 1 && sort; } >out
    sort run.folded | cmp - out
}

test_a_reader_that_stops_early_causes_no_message() {
    seq 20000 | sed 's/.*/main;f& &/' >run.folded
    mprofc run.folded 2>err | head -n 1 >out
    same "$(cat err)" ''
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

test_a_signal_to_stop_leaves_no_temporary_file() {
    printf 'int rename(void) { extern int raise(int); return raise(15); }\n' >stop.c
    "${CC:-cc}" -shared -fPIC -w -o stop.so stop.c
    mkdir kept
    ASAN_OPTIONS+=:verify_asan_link_order=0 LD_PRELOAD=$PWD/stop.so \
        exits 143 mprofc "$CALC" -o kept/a.json -o kept/b.md
    same "$(ls -A kept)" ''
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
    # The input goes on, at no cost, until the bar has been seen.
    on_terminal "{ echo 'main;f 10000'; timeout 100 sh -c 'until grep -q reading out; do
        yes a\;b 0 | head -n 20000; done'; } | mprofc - -o report.json"
    has out $'\rreading '
    same "$(jq .total report.json)" 10000
}

run_tests "$@"
