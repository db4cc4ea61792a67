#!/bin/bash
# A program written against version 1 of the recorder. These expectations are never renewed.
# shellcheck source=../record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

PROGRAM=$SOURCE_DIR/tests/frozen/recorder-v1.c

check_run() {
    quietly ./program
    same "$(cat out)" ENOENT
    PROFILE=first.prof recorded 'run 1' 'run;parse (strict) 10' 'run;op1 1' 'run;op2 2' \
        'run;op1;parse (strict) 1' 'run;op2;parse (strict) 2'
    same "$(query '[.total, fn("op1").inclusive, fn("op1").category, fn("parse").category]' \
        first.prof --metric slow-paths)" '[12,2,"interpreter","front end"]'
    grep -qP '^work\t\d+\t60\tbytes$' first.prof
    recorded 'op3 1' 'op3;parse (strict) 1'
}

test_as_c() {
    compile program cc -std=c11 -pedantic -O2 "$PROGRAM"
    check_run
}

test_as_cxx() {
    need c++
    compile program c++ -std=c++11 -pedantic -O2 -x c++ "$PROGRAM"
    check_run
}

test_disabled() {
    cc -std=c11 -pedantic -DMPROFC_DISABLE "${FLAGS[@]}" "$PROGRAM" -o program
    quietly ./program
    same "$(cat out)" 0
    [[ ! -e prog.prof && ! -e first.prof ]]
}

run_tests "$@"
