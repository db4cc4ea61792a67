#!/bin/bash
# Runs the shell commands of the CI recipe in docs/gating.md, on a repository with a regression.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

PAGE=$SOURCE_DIR/docs/gating.md

# block LANGUAGE N: the page's Nth fenced block in that language.
block() {
    awk -v fence="\`\`\`$1" -v wanted="$2" \
        '/^```/ { inside = $0 == fence && ++seen == wanted; next } inside' "$PAGE"
}

# project ROUNDS FLAGS: a merge commit, as for a pull request whose branch builds with FLAGS. The
# target has moved on since the branch began, and became slower too.
project() {
    need git make
    export GIT_CONFIG_GLOBAL=$PWD/.gitconfig
    git config --global user.name test
    git config --global user.email test@example.org
    mkdir ci
    block sh 1 >ci/compare.sh
    cp "$DATA/compare/workload.c" .
    printf 'bench-program: workload.c\n\t%s -O1 -fno-omit-frame-pointer -o $@ workload.c' \
        "${CC:-cc}" >Makefile
    sed -i "s/: 100;/: $(($1 / 2));/" workload.c
    git init -q -b main .
    git add .
    git commit -qm start
    git checkout -qb branch
    echo " $2" >>Makefile
    git commit -qam change
    git checkout -q main
    sed -i "s/: $(($1 / 2));/: $1;/" workload.c
    git commit -qam 'someone else'
    git merge -q --no-ff -m merge branch
}

test_github_with_perf() {
    need perf
    perf record -q -N -e cpu-clock -o perf.data true || skip 'perf cannot record here'
    rm perf.data
    project 100 -DCHECKSUM_PASSES=40
    export GITHUB_STEP_SUMMARY=summary
    mapfile -t steps < <(block yaml 1 | sed -n 's/^ *run: //p')
    exits 1 sh -ec "${steps[0]}"
    exits 0 sh -ec "${steps[1]}"
    has summary '### Verdict: regressed'
    has summary 'Cause: checksum'
}

test_github_blames_nobody_elses_commit() {
    use_callgrind ''
    exits 0 sh -ec "$(block yaml 1 | sed -n 's/^ *run: //p' | head -n 1)"
}

# use_callgrind FLAGS
use_callgrind() {
    need valgrind
    project 5 "$1"
    RECORD=$(block sh 2) awk '/perf record/ { $0 = ENVIRON["RECORD"] } 1' ci/compare.sh |
        sed 's/in 1 2 3 4 5;/in 1;/' >changed
    mv changed ci/compare.sh
}

# gitlab_with_callgrind STATUS FLAGS
gitlab_with_callgrind() {
    use_callgrind "$2"
    export CI_MERGE_REQUEST_TARGET_BRANCH_SHA=HEAD^1 CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD~2
    exits "$1" sh -ec "$(block yaml 2 | sed -n '/script:/,/artifacts:/s/^ *- //p')"
}

test_gitlab_blames_the_caller() {
    gitlab_with_callgrind 1 -DLOOKUPS=100
    has out 'called more (55 to 505 calls)'
    has out 'all of it through query'
    has verdict.xml '<failure message="lookup went'
}

test_gitlab_passes_unchanged_code() {
    gitlab_with_callgrind 0 ''
    has verdict.xml 'failures="0" errors="0" skipped="0"'
}

run_tests "$@"
