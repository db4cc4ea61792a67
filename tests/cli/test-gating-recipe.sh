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

# project ROUNDS FLAGS: a committed base, and a working tree that is built with FLAGS.
project() {
    need git make
    mkdir ci
    block sh 1 >ci/compare.sh
    sed "s/: 100;/: $1;/" "$DATA/compare/workload.c" >workload.c
    printf 'bench-program: workload.c\n\t%s -O1 -fno-omit-frame-pointer -o $@ workload.c' \
        "${CC:-cc}" >Makefile
    git init -q .
    git add .
    git -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -qm base
    echo " $2" >>Makefile
}

test_github_with_perf() {
    need perf
    perf record -q -N -e cpu-clock -o perf.data true || skip 'perf cannot record here'
    rm perf.data
    project 100 -DCHECKSUM_PASSES=40
    export BASE=HEAD GITHUB_STEP_SUMMARY=summary
    mapfile -t steps < <(block yaml 1 | sed -n 's/^ *run: //p')
    exits 1 sh -ec "${steps[0]}"
    exits 0 sh -ec "${steps[1]}"
    has summary '### Verdict: regressed'
    has summary 'Cause: checksum'
}

gitlab_with_callgrind() {
    need valgrind
    project 5 "$2"
    RECORD=$(block sh 2) awk '/perf record/ { $0 = ENVIRON["RECORD"] } 1' ci/compare.sh |
        sed 's/in 1 2 3 4 5;/in 1;/' >changed
    mv changed ci/compare.sh
    export CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD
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
