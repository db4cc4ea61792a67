#!/bin/bash
# Runs the recipes of docs/gating.md, on a local repository with a merge commit.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# block LANGUAGE N: the page's Nth fenced block in that language.
block() {
    awk -v fence="\`\`\`$1" -v wanted="$2" \
        '/^```/ { inside = $0 == fence && ++seen == wanted; next } inside' "$SOURCE_DIR/docs/gating.md"
}

# recipe N: the command of the Nth YAML block, which is folded over two lines.
recipe() {
    block yaml "$1" | grep -A 2 -e '>-$' | tail -n 2 | tr '\n' ' '
}

# commit SUBJECT ROUNDS FLAGS: the program's input is its number of rounds.
commit() {
    printf 'prog: work.c Makefile\n\t%s -O1 -pthread -include rounds.h -o $@ work.c %s\n' \
        "${CC:-cc}" "$3" >Makefile
    echo "long rounds_of(const char *input) { return $2; }" >rounds.h
    git add Makefile rounds.h work.c
    git commit -q --allow-empty -m "$1"
}

repository() {
    need make
    new_repository origin
    sed 's/atol(argv\[1\])/rounds_of(argv[1])/' "$DATA/run/work.c" >work.c
}

# pull_request ROUNDS FLAGS DEPTH: enters a clone of the merge of a branch that builds with FLAGS.
# The target has moved on since the branch began, and became slower too.
pull_request() {
    repository
    commit start $(($1 / 2)) ''
    git checkout -qb branch
    commit change $(($1 / 2)) "$2"
    git checkout -q main
    commit 'someone else' "$1" ''
    git merge -q --no-ff -m merge branch
    git clone -q --depth "$3" "file://$PWD" ../job
    cd ../job
    export GITHUB_STEP_SUMMARY=$PWD/../step_summary_1
}

# As in a container.
forbid_perf() {
    need valgrind
    mkdir bin
    ln -s "$(type -P false)" bin/perf
    PATH=$PWD/bin:$PATH
}

test_github_with_perf() {
    need_perf
    pull_request 4000 -DEXTRA=200 2
    exits 1 sh -ec "$(recipe 1)"
    has err 'measuring with perf'
    has "$GITHUB_STEP_SUMMARY" '### Verdict: regressed'
    has "$GITHUB_STEP_SUMMARY" 'Cause: extra'
    has verdict.xml '<failure'
}

test_github_blames_nobody_elses_commit() {
    forbid_perf
    pull_request 100 -DUNUSED 2
    exits 0 sh -ec "$(recipe 1)"
    has "$GITHUB_STEP_SUMMARY" '### Verdict: pass'
    has verdict.xml 'failures="0" errors="0" skipped="0"'
}

test_gitlab_on_the_merged_result() {
    forbid_perf
    pull_request 100 -DEXTRA=10 100
    export CI_MERGE_REQUEST_TARGET_BRANCH_SHA=HEAD^1 CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD~2
    exits 1 sh -ec "$(recipe 2)"
    has out 'Cause: extra (new)'
    lacks out 'Also: scan'
    has verdict.md '### Verdict: regressed'
    has verdict.xml '<failure'
}

test_gitlab_on_the_branch() {
    forbid_perf
    pull_request 100 -DUNUSED 100
    git checkout -q HEAD^2
    export CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD~1
    exits 0 sh -ec "$(recipe 2)"
}

test_bisect_skips_a_commit_that_does_not_build() {
    forbid_perf
    repository
    commit start 100 ''
    git tag v1.0
    commit harmless 100 -DUNUSED
    commit broken 100 --no-such-flag
    commit mended 100 ''
    commit culprit 100 -DEXTRA=10
    commit later 100 '-DEXTRA=10 -DUNUSED'
    exits 0 sh -ec "$(block sh 1)"
    same "$(git log -1 --format=%s refs/bisect/bad)" culprit
    git bisect log >steps
    grep -q '^# skip: .* broken' steps
}

run_tests "$@"
