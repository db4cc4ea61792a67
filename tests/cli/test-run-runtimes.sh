#!/bin/bash
# --run with Python and Java.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

HERE=$DATA/runtimes

test_python_is_chosen_from_the_command() {
    need python3
    local command
    cp "$HERE/work.py" .
    cat <(echo '#!/usr/bin/env python3') work.py >script
    chmod +x script
    for command in 'python3 work.py' 'python3 -m work' "python3 -c 'import work'" ./script; do
        same "$(query '[.warnings, (fn("countdown") | .calls, .self_calls)]' --run "$command")" '[[],1,12]'
        has err 'measuring with python'
        lacks query.json sitecustomize
    done
}

test_python_threads_and_children_count() {
    need python3
    same "$(query '[.warnings, fn("work").calls, (fn("run") | select(.file | endswith("children.py")).calls)]' \
        --run "python3 $HERE/children.py")" '[[],20,2]'
}

test_python_thread_starts_keep_their_callers() {
    need python3
    cat >launch.py <<'END'
import threading
def later():
    pass
def launch():
    threading.Thread().start()
    later()
launch()
END
    exits 0 mprofc --run 'python3 launch.py' --callers '^launch$'
    same "$(grep -Ec '1/1 +(start|later)' out)" 2
}

test_python_functions_with_one_name_and_line_add_up() {
    need python3
    cat >same.py <<'END'
import time
def nap():
    time.sleep(0.05)
def apart():
    (lambda: nap())(); (lambda: nap())()
def nested():
    (lambda: list(map(lambda _: nap(), "a")))()
apart(); nested(); nap(); nap()
END
    # The lambdas of a line take at least as long as their naps, and no longer than their caller.
    # shellcheck disable=SC2016
    same "$(query '[(fn("apart"), fn("nested")).inclusive] as $callers
        | [.functions[] | select(.name | startswith("<lambda> (same.py"))] | sort_by(.name)
        | [.[].calls, .[0].inclusive >= 1e8, .[0].inclusive <= $callers[0],
           .[1].inclusive >= 5e7, .[1].inclusive <= $callers[1]]' --run 'python3 same.py')" \
        '[2,1,true,true,true,true]'
}

test_python_ends_a_terminated_child_that_is_blocked() {
    need python3
    timeout 120 mprofc --run "python3 $HERE/asleep.py" -o run.prof
    same "$(query '[.warnings, fn("work").calls]' run.prof)" '[[],1]'
}

test_python_child_that_cannot_save_still_ends() {
    need python3
    local ending
    for ending in 'os._exit(0)' 'os.kill(os.getpid(), 15)'; do
        cat >limited.py <<END
import os, resource
if os.fork() == 0:
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
    $ending
assert os.wait()[1] in (0, 15)
END
        same "$(query '[.warnings[].code]' --run 'python3 limited.py')" '["missing-processes"]'
    done
}

test_python_keeps_the_users_modules() {
    need python3
    mkdir site
    echo 'import sys; sys.marker = 1' >site/sitecustomize.py
    echo 'marker = 2' >profile.py
    PYTHONPATH=site exits 0 mprofc --run "python3 -c 'import sys, profile; assert sys.marker + profile.marker == 3'"
}

test_python_failures() {
    need python3
    FAIL=1 refuses 'failed with exit status 7' mprofc --run "python3 $HERE/work.py"
    refuses 'ZeroDivisionError' mprofc check --run 'python3 -c 1' 'python3 -c 1/0'
    refuses 'signal 15' mprofc --run "python3 -c 'import os; os.kill(os.getpid(), 15); input()'"
    refuses 'without -E, -I or -S' mprofc --run 'python3 -I -c 1'
    same "$(query '[.warnings[].code]' --run "python3 -c 'import os; os.wait() if os.fork() else os.kill(os.getpid(), 9)'")" \
        '["missing-processes"]'
}

test_python_check_compares_calls() {
    need python3
    echo 'import sys; [len("") for _ in range(int(sys.argv[1]))]' >count.py
    query '.functions[] | select(.name | test("builtins.len"))' check --run --runs 2 --warmup 0 \
        'python3 count.py 100' 'python3 count.py 100100' >row
    same "$(jq '.new.calls - .base.calls' row)" 100000
}

# Makes and enters a repository whose program imports a module.
python_project() {
    need python3
    new_repository project
    echo 'import work' >main.py
    echo 'len("")' >work.py
    git add .
    git commit -qm first
}

# calls NAME COMMAND: the calls of a function in the base and in the working tree.
calls() {
    query "[.functions[] | select(.name | test(\"$1\")) | .base.calls, .new.calls] | map(. // 0)" \
        diff --run --runs 1 --base main "$2"
}

test_both_trees_use_the_working_trees_virtual_environment() {
    python_project
    python3 -m venv --without-pip .venv
    python3 -m venv --without-pip ../outside
    echo 'abs(1); abs(2)' >work.py
    local python
    for python in .venv/bin/python "$PWD/.venv/bin/python" ../outside/bin/python; do
        same "$(calls builtins.abs "$python main.py")" '[0,2]'
    done
    echo 'import work' >../outside/main.py
    printf '#!/bin/sh\nexec python3 main.py\n' >../outside/start
    chmod +x ../outside/start
    exits 0 mprofc diff --run --runs 1 --with python --base main "$PWD/../outside/start"
}

test_old_bytecode_does_not_favour_the_working_tree() {
    python_project
    python3 -m compileall -q work.py
    PYTHONDONTWRITEBYTECODE=1 calls 'builtins.compile' 'python3 main.py' >../compiled
    same "$(cat ../compiled)" '[]'
    rm -r __pycache__
    PYTHONDONTWRITEBYTECODE=1 exits 0 mprofc diff --run --runs 1 --base main 'python3 main.py'
    [[ ! -e __pycache__ ]] || fail 'bytecode was written into the working tree'
}

test_python_behind_a_wrapper_gets_a_hint() {
    need python3
    need_perf
    printf '#!/bin/sh\nexec %s -c "import argparse, asyncio"\n' \
        "$(python3 -c 'import sys; print(sys.executable)')" >start
    chmod +x start
    exits 0 mprofc --run ./start
    has out 'add --with python'
}

test_java_threads_children_and_deep_stacks_count() {
    need java javac
    javac -encoding UTF-8 -d . "$HERE/Work.java"
    exits 0 mprofc --run --with java "sh -c 'java demo.Work >first & java demo.Work; wait'" -o run.prof
    same "$(query '[.warnings, fn("demo.Work.main").inclusive >= fn("demo.Work.deep").inclusive]' run.prof)" '[[],true]'
    same "$(query '.functions | length' --where 'comm=wörker 😀' --group-by thread run.prof)" 2
    lacks first jfr
}

test_java_failures() {
    need java javac
    javac -encoding UTF-8 -d . "$HERE/Work.java"
    refuses 'failed with exit status 7' mprofc --run 'java demo.Work fail'
    has err 'measuring with java'
    refuses 'a JVM was killed or halted' mprofc --run --with java "sh -c 'java demo.Work halt & java -version; wait'"
}

run_tests "$@"
