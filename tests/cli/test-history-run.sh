#!/bin/bash
# mprofc history on a repository: --run, and the folder of --save.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

RUN=(--run --with recorder --build 'sh build')
FOUND='[.points[.changes[].to].subject]'
SUBJECTS='[.points[].subject] | join(" ")'

# commit SUBJECT COST: all have one date, as after a rebase.
commit() {
    echo "$2" >cost
    git add .
    GIT_COMMITTER_DATE='2026-01-01T12:00:00Z' git commit -q --allow-empty -m "$1"
}

# Makes ./project and enters it. Its program reports the cost that it was built with, in a metric of
# the kind $KIND. Each build adds its commit's subject to $LOG.
project() {
    export TMPDIR=$PWD/tmp LOG=$PWD/log KIND=exact
    mkdir tmp
    new_repository project
    printf '%s\n' built out err query.json >.gitignore
    cat >build <<'END'
git log -1 --format=%s >>"$LOG"
grep '^[0-9]' cost >built || { echo 'cost:1: not a number' >&2; exit 1; }
END
    cat >prog <<'END'
#!/bin/sh
printf 'mprofc-profile 1\nmetric\tt\tcount\t%s\tnone\nfunction\t1\tf\nself\t1\t%s\nend\n' \
    "$KIND" "$(cat built)" >"$MPROFC_OUTPUT"
END
    chmod +x prog
    for i in 0 1 2 3 4 5; do commit "c$i" $((i < 3 ? 1000 : 1100)); done
}

test_a_range_is_measured_out_of_order_and_resumed() {
    project
    same "$(query "$FOUND" history "${RUN[@]}" --commits main --save ../runs ./prog)" '["c3"]'
    same "$(jq -r '.points[3].commit' query.json)" "$(git rev-parse main~2)"
    fits_schema history query.json
    same "$(xargs <"$LOG")" 'c0 c4 c2 c1 c5 c3'
    same "$(git status --porcelain)$(ls -A "$TMPDIR")" ''

    : >"$LOG"
    commit c6 1300
    same "$(query "$FOUND" history "${RUN[@]}" --commits main --save ../runs ./prog)" '["c3","c6"]'
    has err 'already has 6 of the 7 commits'
    same "$(xargs <"$LOG")" c6
    same "$(query '[.points[].runs]' history "${RUN[@]}" --runs 2 --commits main~3..main --save ../runs ./prog)" '[2,2,2]'
    cd ..
    same "$(query '[.points[].runs]' history runs)" '[1,1,1,1,2,2,2]'
}

test_runs_of_another_profiler_are_not_resumed() {
    project
    mprofc history "${RUN[@]}" --commits main --save ../runs ./prog >out 2>err
    sed -i 's/^profiler\trecorder$/profiler\tperf/' ../runs/*-00[12].prof
    : >"$LOG"
    same "$(query '[.points[].runs]' history "${RUN[@]}" --commits main --save ../runs ./prog)" '[1,1,1,1,1,1]'
    same "$(xargs <"$LOG")" 'c0 c4'
}

test_noisy_commands_get_three_runs() {
    project
    KIND=timed
    same "$(query '[.points[].runs]' history "${RUN[@]}" --commits main ./prog)" '[3,3,3,3,3,3]'
}

test_a_commit_that_does_not_build_is_skipped() {
    project
    commit broken oops
    commit mended 1500
    same "$(query "$FOUND" history "${RUN[@]}" --commits main~4..main ./prog)" '["mended"]'
    jq -r '.warnings[] | .code + " " + .message' query.json >out
    has out "commit-skipped skipped $(git rev-parse --short=10 main^) (broken), which does not build"
    exits 0 mprofc history "${RUN[@]}" --commits main~4..main ./prog
    has out "at or before $(git rev-parse --short=10 main): mended"
    has out "$(git rev-parse --short=10 main~2)..$(git rev-parse --short=10 main) were not measured"
    refuses 'cost:1: not a number' mprofc history "${RUN[@]}" --commits main~2..main^ --save ../runs ./prog
    has err 'no commit could be measured'
}

test_mistakes_are_found_before_any_build() {
    project
    refuses 'needs --commits' mprofc history "${RUN[@]}" ./prog
    refuses 'one command in one word' mprofc history "${RUN[@]}" --commits main ./prog input
    refuses 'nothing..main: no such commit' mprofc history "${RUN[@]}" --commits nothing..main ./prog
    refuses 'this has 2' mprofc history "${RUN[@]}" --commits main~2..main ./prog
    [[ ! -e $LOG ]]
}

# save REVISION [COMMAND]: as a CI job would, in a checkout of its own.
save() {
    local clone
    clone=$(mktemp -d)
    git branch -f "job-${clone##*.}" "$1"
    git clone -q ${DEPTH:+--depth "$DEPTH"} -b "job-${clone##*.}" "file://$PWD" "$clone"
    (cd "$clone" && mprofc "${RUN[@]}" --save "${TMPDIR%tmp}runs" "${2:-./prog}") >/dev/null 2>&1
}

test_jobs_that_save_at_once_make_one_history() {
    local back
    project
    for back in 2 5 0 3 3 1 4; do save main~$back & done
    wait
    same "$(query "[($SUBJECTS), [.points[].runs]]" history ../runs)" '["c0 c1 c2 c3 c4 c5",[1,1,2,1,1,1]]'
    same "$(query "$SUBJECTS" history ../runs --commits main~3..main)" 'c3 c4 c5'
}

test_shallow_clones_are_ordered_by_their_parents() {
    local back
    project
    for back in 1 3 0 2; do DEPTH=2 save main~$back; done
    same "$(query "$SUBJECTS" history ../runs)" 'c2 c3 c4 c5'
}

test_other_branches_commands_and_uncommitted_runs_stay_out() {
    project
    mprofc history "${RUN[@]}" --commits main --save ../runs ./prog >out 2>err
    git checkout -q -b topic main~3
    commit experiment 9000
    save topic
    echo 5000 >cost
    mprofc "${RUN[@]}" --save ../runs ./prog >out 2>err
    same "$(query "[$FOUND, .warnings[].code]" history ../runs)" '[["c3"],"other-branches","uncommitted"]'
    save main './prog large'
    refuses 'choose one with --command' mprofc history ../runs
    same "$(query "$FOUND" history ../runs --command ./prog)" '["c3"]'
}

test_a_damaged_saved_run_is_measured_again_under_keep_going() {
    local runs
    project
    mprofc history "${RUN[@]}" --commits main --save ../runs ./prog >out 2>err
    runs=(../runs/*.prof)
    sed -i '$d' "${runs[0]}"
    refuses "${runs[0]}" mprofc history ../runs
    same "$(query "$SUBJECTS" history ../runs --keep-going)" 'c1 c2 c3 c4 c5'
    same "$(query '.points | length' history "${RUN[@]}" --commits main --save ../runs --keep-going ./prog)" 6
}

test_a_change_of_processor_is_not_blamed_on_a_commit() {
    local back file
    project
    KIND=timed
    mprofc history "${RUN[@]}" --runs 1 --commits main --save ../runs ./prog >out 2>err
    for back in 0 1 2 3 4 5; do
        file=$(grep -l "$(git rev-parse main~$back)" ../runs/*.prof)
        sed -i "s/^machine\t.*/machine\thost$back (Slow)/" "$file"
    done
    same "$(query '[.changes[] | .kind, .new_machine]' history ../runs)" '["step",false]'
    sed -i -E '/host[345]/s/Slow/Fast/' ../runs/*.prof
    same "$(query '[.changes[] | .kind, .new_machine]' history ../runs)" '["uniform",true]'
    mprofc history ../runs >out
    has out 'The machine changed from host3 (Fast) to host2 (Slow).'

    # Where only the host is known, a new one for each job says nothing.
    sed -i -E '/^machine/s/ \(.*//' ../runs/*.prof
    same "$(query '[.changes[].kind]' history ../runs)" '["step"]'
}

test_subjects_stay_text() {
    project
    commit $'=1+1 </script><b>*x* | ##[error] \033[2J' 2000
    mprofc history "${RUN[@]}" --commits main~3..main ./prog -o h.txt -o h.md -o h.csv -o h.html 2>err
    has h.txt '\x1b[2J'
    lacks h.txt '##['
    lacks h.md '<b>*x*'
    lacks h.csv ',=1+1'
    lacks h.html '</script><b>'
}

run_tests "$@"
