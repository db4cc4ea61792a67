#!/bin/bash
# Options, and finding the inputs.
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

test_nothing_drops_out_of_a_folder_unseen() {
    mkdir runs
    echo 'main;f 1001' >runs/a.folded
    printf '\3757zXZ\0' >runs/b.folded.xz
    refuses 'runs/b.folded.xz: expected a profile that mprofc reads, found data compressed' mprofc runs
    rm runs/b.folded.xz
    ln -s gone runs/link
    refuses 'runs/link: cannot follow the link' mprofc runs
    rm runs/link
    printf 'PK\3\4' >runs/more.zip
    cp -r "$CALC" runs/calc
    mkdir runs/src
    same "$(query '[.total, (.warnings[].message | split(":")[0])]' runs)" '[1001,"runs/calc","runs/more.zip"]'
    chmod -R u+w runs
    rm -r runs/a.folded runs/calc
    refuses 'the folder holds no profile; runs/more.zip' mprofc runs
}

test_an_option_that_a_format_cannot_apply_is_refused() {
    mkdir runs
    echo 'main;f 3' >runs/a.folded
    refuses '--time: runs/a.folded is in the folded format, which has no time' mprofc runs --time 1s..
    refuses 'does not record inlined functions' mprofc "$CALC" --inline
    refuses 'names no programs' mprofc "$CALC" --symfs .
    exits 0 mprofc "$CALC" --no-inline
    refuses '--symfs: expected a folder' mprofc "$CALC" --symfs nowhere
    for range in 2s 1kB..2kB 5%.. 2k.. a..b; do
        refuses '--time: expected a range such as' mprofc "$CALC" --time "$range"
    done
    refuses 'expected an end after the start' mprofc "$CALC" --time 2..1500ms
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

run_tests "$@"
