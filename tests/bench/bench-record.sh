#!/bin/bash
# What recording adds to each call, beside uftrace and beside two reads of the clock.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CALLS=10000000
STOPPED_CALLS=200000000
RECORDER=("-L$BUILD_DIR/.libs" "-Wl,-rpath,$BUILD_DIR/.libs" -lmprofc-record)

build() {
    local name=$1
    shift
    ${CC:-cc} -O2 "-I$SOURCE_DIR/src/record/include" -o "$name" \
        "$SOURCE_DIR/tests/bench/record-calls.c" "$@"
}

# timed LABEL COMMAND...: a row, whose CPU time is kept for `added`.
timed() {
    CPU=
    row "$@"
    [[ -z $CPU ]] || echo "$CPU $1" >>rows
}

# added CALLS: what each row since the last time adds to the last of them, for each call.
added() {
    note 'ns added to a call' "$(awk -v calls="$1" '
        { cpu[NR] = $1; label[NR] = substr($0, length($1) + 2) }
        END {
            for (i = 1; i < NR; i++)
                printf "%s%s %.1f", (i > 1 ? "; " : ""), label[i], (cpu[i] - cpu[NR]) * 1e9 / calls
        }' rows)"
    rm rows
}

build plain
build clocks -DCLOCKS
build scopes -DSCOPES "${RECORDER[@]}"
build hooks -finstrument-functions "${RECORDER[@]}"
build traced -finstrument-functions

work 'recording 10,000,000 calls'
timed 'mprofc-record, instrumented' ./hooks $CALLS
timed 'mprofc-record, MPROFC_SCOPE' ./scopes $CALLS
timed 'uftrace' uftrace record --no-libcall --no-event ./traced $CALLS
timed 'two clock reads' ./clocks $CALLS
timed 'not recorded' ./plain $CALLS
added $CALLS

build plain-interpreter -DINTERPRETER
build hooks-interpreter -DINTERPRETER -finstrument-functions "${RECORDER[@]}"
build traced-interpreter -DINTERPRETER -finstrument-functions

work 'recording 10,000,000 random calls among 12 functions'
timed 'mprofc-record, instrumented' ./hooks-interpreter $CALLS
timed 'uftrace' uftrace record --no-libcall --no-event ./traced-interpreter $CALLS
timed 'not recorded' ./plain-interpreter $CALLS
added $CALLS

work 'stopped, 200,000,000 calls'
export MPROFC_START=0
timed 'mprofc-record, instrumented' ./hooks $STOPPED_CALLS
timed 'mprofc-record, MPROFC_SCOPE' ./scopes $STOPPED_CALLS
timed "glibc's empty hooks" ./traced $STOPPED_CALLS
timed 'not recorded' ./plain $STOPPED_CALLS
added $STOPPED_CALLS
