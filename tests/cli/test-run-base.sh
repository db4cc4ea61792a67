#!/bin/bash
# --base, --build and --save, on local repositories.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

CHECK=(mprofc check --run --with recorder)

# Makes ./project and enters it. Its program reports the cost that its build copied from lib/cost.
project() {
    export TMPDIR=$PWD/tmp
    mkdir tmp
    new_repository project
    git config --global protocol.file.allow always
    mkdir lib
    echo 1000 >lib/cost
    printf '%s\n' built out err >.gitignore
    cat >prog <<'END'
#!/bin/sh
printf 'mprofc-profile 1\nmetric\tt\tcount\texact\tnone\nfunction\t1\tf\nself\t1\t%s\nend\n' \
    "$(cat "$(dirname "$0")/built" "$@" | head -n 1)" >"$MPROFC_OUTPUT"
END
    chmod +x prog
    git add .
    # shellcheck disable=SC2016
    git commit -qm 'first: $(touch made) [x]'
}

BUILD=(--build 'cp lib/cost built')

# Every file of the repository, with its content and its time.
snapshot() {
    find . -type f ! -name built ! -name out ! -name err -printf '%p %T@ ' -exec cksum {} \; | sort
}

test_the_working_tree_is_compared_and_left_alone() {
    project
    exits 0 "${CHECK[@]}" --base main "${BUILD[@]}" ./prog
    echo 1 >staged
    git add staged
    echo 1100 >lib/cost
    snapshot >../before
    GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index \
        exits 1 "${CHECK[@]}" --base main "${BUILD[@]}" ./prog
    has out 'from 1,000 to 1,100'
    has out "Base: ./prog at main ($(git rev-parse --short=12 main))"
    snapshot | diff ../before -
    same "$(ls -A "$TMPDIR")" ''
}

test_paths_into_the_working_tree_lead_to_the_base() {
    project
    echo 1100 >lib/cost
    echo 1 >untracked
    ln -s project ../link
    exits 1 "${CHECK[@]}" --base main "${BUILD[@]}" "$PWD/prog $PWD/untracked"
    exits 1 "${CHECK[@]}" --base main "${BUILD[@]}" "sh ${PWD%project}link/prog"
    PATH=$PWD:$PATH exits 1 "${CHECK[@]}" --base main "${BUILD[@]}" prog
    cd lib
    exits 1 "${CHECK[@]}" --base main --build 'cp cost ../built' ../prog
}

test_a_build_into_the_working_tree_is_moved_to_the_base() {
    project
    echo 1100 >lib/cost
    exits 1 "${CHECK[@]}" --base main --build "cp lib/cost $PWD/built" ./prog
    same "$(cat built)" 1100
}

# Each of these would compare one program with itself.
test_a_program_that_both_trees_share_is_refused() {
    project
    local compile=("${CC:-cc}" -pthread -finstrument-functions "$DATA/run/work.c" -L"$LIBRARIES"
        "-Wl,-rpath,$LIBRARIES" -lmprofc-record -o)
    printf '#!/bin/sh\nexec %s 1\n' "$PWD/built" >inside
    printf '#!/bin/sh\nexec %s 1\n' "$TMPDIR/shared" >outside
    chmod +x inside outside
    git add .
    git commit -qm wrappers
    refuses "ran the working tree's built" "${CHECK[@]}" --base main --build "${compile[*]} built" ./inside
    refuses "the base's build had replaced" "${CHECK[@]}" --base main --build "${compile[*]} $TMPDIR/shared" ./outside
}

test_the_tree_has_tags_and_a_path_of_equal_length() {
    project
    git tag -a -m release v1
    git commit -q --allow-empty -m second
    TMPDIR=/tmp exits 0 "${CHECK[@]}" --base v1 ./prog --build \
        "sh -c 'cp lib/cost built; echo \$(git describe --dirty --abbrev=0) \$(pwd -P | wc -c) \$(git rev-list --count HEAD) >>$PWD/../seen'"
    same "$(xargs <../seen)" "v1 $(pwd -P | wc -c) 2 v1 $(pwd -P | wc -c) 1"
}

test_submodules_are_at_the_base_commit() {
    project
    git init -q -b main ../inner
    git init -q -b main ../outer
    echo 1000 >../inner/cost
    git -C ../inner add cost
    git -C ../inner commit -qm first
    git -C ../outer submodule -q add ../inner
    git -C ../outer commit -qm first
    git submodule -q add --name 'a.b' ../outer 'sub dir'
    git submodule -q update --init --recursive
    git commit -qm submodule
    echo 1100 >'sub dir/inner/cost'
    git -C 'sub dir/inner' commit -qam slower
    git -C 'sub dir' commit -qam slower
    git commit -qam slower
    snapshot >../before
    exits 1 "${CHECK[@]}" --base HEAD~ --build 'cp "sub dir/inner/cost" built' ./prog
    has out 'from 1,000 to 1,100'
    snapshot | diff ../before -

    git update-index --cacheinfo "160000,$(git rev-parse HEAD),sub dir"
    git commit -qm unknown
    refuses "fetch origin $(git rev-parse HEAD~)" "${CHECK[@]}" --base HEAD ./prog
}

test_a_shallow_clone_is_told_what_to_fetch() {
    project
    git checkout -qb topic
    echo 1100 >lib/cost
    git commit -qam slower
    git clone -q --depth 1 "file://$PWD" ../shallow
    cd ../shallow
    refuses 'git fetch --deepen' "${CHECK[@]}" --base HEAD^1 ./prog
    refuses 'git fetch --depth=1 origin main' "${CHECK[@]}" --base main ./prog
    git fetch -q --depth=1 origin main
    exits 1 "${CHECK[@]}" --base FETCH_HEAD "${BUILD[@]}" ./prog
}

test_failures_name_their_tree() {
    project
    # shellcheck disable=SC2016
    refuses 'no such commit' "${CHECK[@]}" --base '$(touch made)' ./prog
    refuses 'no such commit' "${CHECK[@]}" --base --output=made ./prog
    [[ ! -e made ]] || fail 'a revision was obeyed'
    cp prog new
    refuses 'in main, which has only committed files and no --build: ./new' "${CHECK[@]}" --base main ./new
    refuses 'in main, which has only committed files: cp new built: failed' \
        "${CHECK[@]}" --base main --build 'cp new built' ./prog
    has err '| cp:'
    same "$(ls -A "$TMPDIR")" ''
    cd "$TMPDIR"
    GIT_CEILING_DIRECTORIES=${PWD%/*} refuses 'not a git repository' "${CHECK[@]}" --base main true
}

test_a_signal_during_the_build_removes_the_tree() {
    project
    mkfifo ../ready
    touch untracked
    "${CHECK[@]}" --base main ./prog --build "sh -c 'test -e untracked ||
        { mkdir -p a/b; chmod 0 a; echo >$TMPDIR/../ready; sleep 600; }'" 2>../log &
    read -r <../ready
    kill $!
    exits 143 wait $!
    same "$(ls -A "$TMPDIR")" ''
}

test_saved_runs_say_where_they_are_from() {
    project
    local base
    base=$(git rev-parse HEAD)
    echo 1100 >lib/cost
    git commit -qam slower
    exits 1 "${CHECK[@]}" --base HEAD~ "${BUILD[@]}" --save ../runs ./prog
    bash -c "$(sed -n 's/.*to look again: //p' err)" >again
    has again 'from 1,000 to 1,100'
    same "$(grep -h ^commit ../runs/*-base-* | xargs)" "commit $base commit $base"
    same "$(grep -h ^commit ../runs/*-new-* | uniq)" "commit	$(git rev-parse HEAD)"
    same "$(grep -cE "^(command	./prog|machine	$(uname -n) .*|recorded	wall	.*)$" ../runs/*-001.prof)" 3
    has "../runs/commits/$base" "subject=first: \$(touch made) [x]"
    has "../runs/commits/$(git rev-parse HEAD)" "parent=$base"
    has "../runs/commits/$(git rev-parse HEAD)" depth=2

    echo 1200 >lib/cost
    for _ in 1 2 3 4; do
        mprofc --run --with recorder --runs 3 --save ../together ./prog &>/dev/null &
    done
    wait
    same "$(cat ../together/*.prof | grep -c '^commit.*-dirty$')" 12
}

test_the_examples_of_the_manual_run() {
    need valgrind make
    project
    cp "$DATA/run/work.c" prog.c
    git rm -qf prog
    printf 'LDLIBS = -pthread\nprog: prog.c\n' >Makefile
    git add .
    git commit -qm program
    sed -n '/^\.Sh EXAMPLES/,/^\.Sh SEE/ { s/^\.Dl //; s/\\e$/\\/; /^\(mprofc\|  \)/p }' \
        "$SOURCE_DIR/man/mprofc-run.7" >examples
    make -s
    exits 0 bash -e examples
    has out 'Verdict: pass'
    has out 'Call graph'
}

run_tests "$@"
