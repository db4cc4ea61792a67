# shellcheck shell=bash
# What the recorder's tests share.
# shellcheck source=../cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.sh"

unset "${!MPROFC_@}"
export PROGRAMS=$SOURCE_DIR/tests/record
RECORD=$SOURCE_DIR/src/record
FLAGS=(-D_GNU_SOURCE "-I$RECORD/include" -pthread -Wall -Wextra -Wshadow -Werror)
BUILT=$(mktemp -d)
trap 'rm -rf "$BUILT"' EXIT

# build_library FOLDER COMPILER FLAG...: both libraries, from their sources.
build_library() {
    local folder=$1 source sources=()
    shift
    mkdir -p "$folder"
    for source in "$RECORD"/*.c; do
        [[ $source == */mprec-alloc.c ]] || sources+=("$source")
    done
    (
        cd "$folder" || exit
        "$@" "${FLAGS[@]}" -fPIC -fvisibility=hidden -c "${sources[@]}"
        ar cr libmprofc-record.a ./*.o
        "$@" -shared -o libmprofc-record.so ./*.o -pthread -ldl \
            "-Wl,--version-script=$RECORD/mprec-versions.map"
        "$@" "${FLAGS[@]}" -fPIC -c "$RECORD/mprec-alloc.c"
        ar cr libmprofc-record-alloc.a mprec-alloc.o
        "$@" -shared -o libmprofc-record-alloc.so mprec-alloc.o -L. -lmprofc-record -ldl
    )
}

is_sanitized() {
    grep -q '^CFLAGS = .*-fsanitize=' "$BUILD_DIR/Makefile"
}

# Programs link with the build's own libraries, unless those need a sanitizer's run-time support.
LIBRARIES=$BUILD_DIR/.libs
if is_sanitized || [[ ! -e $LIBRARIES/libmprofc-record.so || ! -e $LIBRARIES/libmprofc-record.a ]]; then
    LIBRARIES=$BUILT/plain
    build_library "$LIBRARIES" cc -O2
fi

# compile OUTPUT COMPILER ARGUMENT...
compile() {
    local output=$1
    shift
    "$@" "${FLAGS[@]}" -o "$output" "-L$LIBRARIES" "-Wl,-rpath,$LIBRARIES" -lmprofc-record -ldl
}

# stacks [FILE]: each stack in a profile that mprofc accepts, with its calls on all threads.
stacks() {
    mprofc "${1:-prog.prof}" >/dev/null 2>stacks.err || fail "$(cat stacks.err)"
    awk -F '\t' '
        $1 == "function" { name[$2] = $3 ($4 == "" ? "" : " (" $4 ")") }
        $1 == "node" { path[$2] = path[$3] ";" name[$4]; calls[substr(path[$2], 2)] += $5 }
        END { for (stack in calls) print stack, calls[stack] }' "${1:-prog.prof}" | sort
}

# recorded LINE...: those are all the stacks of prog.prof, or of $PROFILE.
recorded() {
    stacks "${PROFILE:-prog.prof}" >stacks.txt
    same "$(cat stacks.txt)" "$(printf '%s\n' "$@" | sort)"
}

# quietly COMMAND...: succeeds with nothing on standard error.
quietly() {
    exits 0 "$@"
    same "$(cat err)" ''
}

# buckets_are_right: they hold every call in prog.prof, and are narrow.
buckets_are_right() {
    awk -F '\t' '
        $1 == "node" { calls[$4] += $5; nodes++ }
        $1 == "bucket" {
            if ($6 < $3 * $5 || $6 >= $4 * $5 || ($3 >= 4 && $4 > 1.25 * $3)) exit 1
            for (bound = 32; bound <= 2 ^ 30; bound *= 32) if ($3 < bound && bound < $4) exit 1
            seen[$2] += $5
            if ($7 > last[$2]) last[$2] = $7
        }
        END {
            for (f in calls) if (seen[f] != calls[f] || last[f] != calls[f]) exit 1
            if (!nodes) exit 1
        }' prog.prof
}
