# shellcheck shell=bash
# What the command-line tests share. A test file defines functions named test_*, and ends with
# run_tests. Each runs in an empty folder of its own, and fails if any of its commands does, even
# within $(...) or <(...). Bash drops the status of those, so failures and skips are kept in files.
# By hand: BUILD_DIR=_build bash tests/cli/NAME.sh [test_name...]

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=$(cd "${BUILD_DIR:-.}" && pwd)
export SOURCE_DIR BUILD_DIR
export DATA=$SOURCE_DIR/tests/data
export PATH=$BUILD_DIR:$PATH
export LC_ALL=C
unset MAKEFLAGS MFLAGS # the make that runs the tests is not the parent of theirs

# The sanitizers' own exit status is 1, which would pass for the verdict "regressed".
export ASAN_OPTIONS=exitcode=99${ASAN_OPTIONS:+:$ASAN_OPTIONS}
export UBSAN_OPTIONS=exitcode=99${UBSAN_OPTIONS:+:$UBSAN_OPTIONS}

fail() {
    echo "$*" >>"$FAILURES"
    exit 1
}

skip() {
    [[ -s $FAILURES ]] || echo "$*" >"$SKIP_REASON"
    exit 0
}

# unavailable REASON: skips the test, or fails it where REQUIRE_PEERS is set.
unavailable() {
    [[ -z ${REQUIRE_PEERS:-} ]] || fail "$1"
    skip "$1"
}

# need PROGRAM...
need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || unavailable "$program is not installed"
    done
}

need_perf() {
    need perf
    perf record -q -N --no-bpf-event -e cpu-clock -g -o /dev/null true ||
        unavailable 'perf cannot record here'
}

# new_repository FOLDER: makes and enters it, without the user's git configuration.
new_repository() {
    need git
    export GIT_CONFIG_GLOBAL=$PWD/gitconfig
    git config --global user.name test
    git config --global user.email test@example.org
    git init -q -b main "$1"
    cd "$1" || exit
}

# same GOT WANT
same() {
    [[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

# has FILE TEXT, and lacks FILE TEXT
has() {
    grep -aqF -- "$2" "$1" || fail "$1 lacks: $2"$'\n'"$(head -n 40 "$1")"
}

lacks() {
    [[ -e $1 ]] || fail "there is no $1"
    ! grep -aqF -- "$2" "$1" || fail "$1 has: $2"
}

# has_lines FILE WANTED: WANTED has lines, and each is one of FILE's.
has_lines() {
    [[ -s $2 ]] || fail "$2 is empty"
    ! grep -vxF -f "$1" "$2" || fail "$1 lacks the lines above"
}

# exits STATUS COMMAND...: leaves the command's output in ./out and ./err.
exits() {
    local want=$1 got=0
    shift
    "$@" >out 2>err || got=$?
    [[ $got == "$want" ]] || fail "exit status $got, not $want: $*"$'\n'"$(head -n 40 err)"
}

# refuses TEXT COMMAND...: exit status 2, no report, and TEXT in the message.
refuses() {
    local text=$1
    shift
    exits 2 "$@"
    has err "$text"
    [[ ! -s out ]] || fail "a report was written in spite of the error: $*"
}

# query FILTER ARGUMENT...: what jq's FILTER finds in mprofc's JSON. `fn("main")` is a function.
# It must find something. The JSON is left in ./query.json. Two queries may run at once.
query() {
    local filter=$1 json=.query-$BASHPID
    shift
    mprofc "$@" --format json >"$json" 2>err || [[ $? == [13] && ${1:-} == check ]] ||
        fail "mprofc $*"$'\n'"$(cat err)"
    jq -cr "def fn(\$n): .functions[] | select(.name == \$n or .symbol == \$n); $filter" "$json" |
        grep -a '' || fail "no result of $filter: $*"
    mv "$json" query.json
}

# figures ARGUMENT...: "SELF INCLUSIVE NAME" for each function with cost, sorted.
figures() {
    query '.functions[] | select(.inclusive != 0) | "\(.self) \(.inclusive) \(.name)"' "$@" | sort
}

# fits_schema NAME FILE: FILE is valid under data/NAME.schema.json.
fits_schema() {
    need jsonschema
    PYTHONWARNINGS=ignore jsonschema -i "$2" "$SOURCE_DIR/data/$1.schema.json"
}

# golden NAME FILE: FILE equals tests/golden/NAME. `make renew-goldens` rewrites those.
golden() {
    local path=$SOURCE_DIR/tests/golden/$1
    if [[ -n ${RENEW_GOLDENS:-} ]]; then
        mkdir -p "$(dirname "$path")"
        cp "$2" "$path"
    fi
    diff -u "$path" "$2" >&2
}

# note_failure STATUS LINE: within <(...) or $(...), a reader may stop early, so SIGPIPE is none.
note_failure() {
    (($1 == 141 && BASH_SUBSHELL > 1)) ||
        echo "${BASH_SOURCE[1]##*/}:$2: status $1: $BASH_COMMAND" >>"$FAILURES"
}

run_tests() {
    local names=("$@") number=0 failed=0 name status scratch
    ((${#names[@]} > 0)) || mapfile -t names < <(compgen -A function test_)
    scratch=$(mktemp -d)
    echo "1..${#names[@]}"
    for name in "${names[@]}"; do
        number=$((number + 1))
        mkdir "$scratch/$name"
        FAILURES=$scratch/$name.failures SKIP_REASON=$scratch/$name.skipped
        : >"$FAILURES"
        (
            set -Eeuo pipefail
            trap 'note_failure $? $LINENO' ERR
            cd "$scratch/$name"
            "$name"
        ) >"$scratch/log" 2>&1 </dev/null
        status=$?
        if [[ -e $SKIP_REASON ]]; then
            echo "ok $number - $name # SKIP $(cat "$SKIP_REASON")"
        elif [[ $status == 0 && ! -s $FAILURES ]]; then
            echo "ok $number - $name"
        else
            echo "not ok $number - $name"
            sed 's/^/# /' "$scratch/log" "$FAILURES"
            failed=1
        fi
    done
    chmod -R u+rwX "$scratch"
    rm -rf "$scratch"
    return "$failed"
}
