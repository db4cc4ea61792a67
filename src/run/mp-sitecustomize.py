"""Runs cProfile in each Python process and thread. Python imports this as it starts.

`python -m cProfile` would see neither threads nor children, and hides the exit status.
"""

from __future__ import annotations

import _thread
import atexit
import cProfile
import importlib.machinery
import marshal
import os
import sys
import threading
import time

TYPE_CHECKING = False  # importing typing or signal would hide what they cost the program
if TYPE_CHECKING:
    import signal
    from typing import Any, Callable, Iterable

    Function = Callable[..., Any]
    Key = tuple[str, int, str]  # a file, a line and a name
else:
    import _signal as signal

FOLDER = os.environ["MPROFC_FOLDER"]
profiles: list[cProfile.Profile] = []  # of this process, the main thread's first
stem = ""
forked_at = 0.0

# The wrappers in this file, and the functions that they call on behalf of the program.
WRAPPED = {("start_thread", "start"), ("kill", "<built-in method posix.kill>")}


class ThreadState(threading.local):
    profile: cProfile.Profile | None = None  # in a thread that `threading` did not start, none
    signal_mask: Iterable[int] = ()


thread = ThreadState()


def new_profile() -> cProfile.Profile:
    thread.profile = cProfile.Profile()
    profiles.append(thread.profile)
    return thread.profile


def write(number: int, data: bytes) -> bool:
    """The program may have given up its rights, or outlived the folder. It must still end."""
    try:
        with open(f"{stem}-{number}.pstats", "wb") as file:
            file.write(data)
    except OSError:
        return False
    return True


def start() -> None:
    """The file stays empty if the process is killed, which tells mprofc that work is missing."""
    global stem
    stem = f"{FOLDER}/{os.getpid()}-{time.time()}"
    profile = new_profile()
    write(0, b"")
    profile.enable()


def stop() -> list[cProfile.Profile]:
    stopped, profiles[:] = profiles[:], []
    for profile in stopped:
        profile.disable()
    return stopped


def key_of(entry: Any) -> Key:
    code = entry.code
    if isinstance(code, str):
        return "~", 0, code
    return code.co_filename, code.co_firstlineno, code.co_name


def cumulative_time(group: list[Any], entries: dict[int, Any]) -> float:
    """Of functions that count as one. Where one runs within another, that time counts once."""
    if len(group) == 1:
        return float(group[0].totaltime)
    times = {id(entry.code): entry.totaltime for entry in group}
    least = max(*times.values(), sum(entry.inlinetime for entry in group))
    within, waiting = set(times), list(times)
    while waiting:
        caller = waiting.pop()
        for call in entries[caller].calls or ():
            callee = id(call.code)
            if callee in times and callee != caller:
                times[callee] = max(times[callee] - call.totaltime, 0)
            elif callee not in within:
                within.add(callee)
                waiting.append(callee)
    return float(max(sum(times.values()), least))


def add_up(parts: list[Any]) -> tuple[int, int, float, float]:
    calls = sum(part.callcount for part in parts)
    return (
        calls,
        calls - sum(part.reccallcount for part in parts),
        sum(part.inlinetime for part in parts),
        sum(part.totaltime for part in parts),
    )


def statistics(profile: Any) -> dict[Key, Any]:
    """cProfile's own snapshot keeps only one of the functions that share a key.

    Two lambdas on one line do, and so do the methods that `dataclasses` generates.
    """
    entries = {id(entry.code): entry for entry in profile.getstats()}
    groups: dict[Key, list[Any]] = {}
    callers: dict[Key, dict[Key, list[Any]]] = {}
    for entry in entries.values():
        groups.setdefault(key_of(entry), []).append(entry)
        for call in entry.calls or ():
            callers.setdefault(key_of(call), {}).setdefault(key_of(entry), []).append(call)

    stats = {}
    for key, group in groups.items():
        arcs = callers.get(key, {})
        for caller in list(arcs):
            if caller[0] == __file__ and (caller[2], key[2]) in WRAPPED:
                arcs.update(callers.get(caller, {}))
        calls, primitive_calls, own, _ = add_up(group)
        figures = primitive_calls, calls, own, cumulative_time(group, entries)
        stats[key] = (*figures, {by: add_up(arcs[by]) for by in arcs if by[0] != __file__})
    return stats


def save() -> None:
    end = time.perf_counter()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    for number, profile in reversed(list(enumerate(stop()))):
        stats = statistics(profile)
        if number == 0 and forked_at:
            # cProfile does not time the functions that were running when it was turned on.
            rest = max(end - forked_at - sum(entry[2] for entry in stats.values()), 0)
            stats["~", 0, "<callers of fork>"] = (1, 1, rest, rest, {})
        stats = {key: entry for key, entry in stats.items() if key[0] != __file__}
        if not write(number, marshal.dumps(stats)):
            break  # the main thread's file stays empty
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def saving_first(function: Function) -> Function:
    """For a function that ends the process without atexit. An exec may fail, and return."""

    def wrapper(*arguments: object, **keywords: object) -> object:
        save()
        try:
            return function(*arguments, **keywords)
        finally:
            start()

    return wrapper


def terminate(number: int, frame: object) -> None:
    """A pool of processes ends its workers with SIGTERM."""
    save()
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def kill(pid: int, number: int, original: Function = os.kill) -> None:
    """Python runs no handler for a signal that comes just before it blocks, until it wakes.

    So `terminate` could leave a worker waiting for ever. The sender wakes it until it has ended.
    """
    original(pid, number)
    if number == signal.SIGTERM and pid != os.getpid():
        prepare_for_threads()
        try:
            _thread.start_new_thread(wake, (pid, original))
        except RuntimeError:  # no thread starts while Python shuts down
            wake(pid, original, attempts=3)


def wake(pid: int, send: Function, attempts: int = 12) -> None:
    try:
        for attempt in range(attempts):
            time.sleep(0.01 * 2**attempt)
            if not any(name.startswith(f"{pid}-") for name in os.listdir(FOLDER)):
                return
            send(pid, signal.SIGURG)
    except OSError:  # it has ended
        pass


def before_fork() -> None:
    """Python would forget a signal that reached the child before it was ready."""
    thread.signal_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])


def after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, thread.signal_mask)


def after_fork_in_child() -> None:
    global forked_at
    stop()
    if sys._getframe(1).f_globals.get("__name__") != "subprocess":
        start()
        forked_at = time.perf_counter()
    after_fork()


def route_events_by_thread() -> None:
    """From 3.12 on, a profile gets the events of all threads, and takes them for one stack."""
    monitoring = vars(sys)["monitoring"]
    events = [event for event in vars(monitoring.events).values() if event]
    tools = [monitoring.PROFILER_ID] * len(events)

    # `map` hides these calls from the profile, which would see them begin and never return.
    callbacks = [*map(monitoring.register_callback, tools, events, [None] * len(events))]
    [*map(monitoring.register_callback, tools, events, [*map(router, callbacks)])]


def router(callback: Function | None) -> Function | None:
    if callback is None or not hasattr(callback, "__self__"):
        return callback
    method = getattr(cProfile.Profile, callback.__name__)
    return lambda *arguments: thread.profile and method(thread.profile, *arguments)


def prepare_for_threads() -> None:
    if sys.version_info >= (3, 12) and len(profiles) == 1:
        route_events_by_thread()


def start_thread(self: threading.Thread, original: Function = threading.Thread.start) -> None:
    prepare_for_threads()
    original(self)


def run_thread(
    self: threading.Thread, original: Function = vars(threading.Thread)["_bootstrap_inner"]
) -> None:
    if sys.version_info >= (3, 12):
        new_profile()
        original(self)
    else:
        new_profile().runcall(original, self)


def load_hidden_sitecustomize() -> None:
    sys.path.remove(os.path.dirname(__file__))
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        module = type(sys)("sitecustomize")
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


sys.modules.pop("profile", None)  # which cProfile imports; the program may have one of its own
load_hidden_sitecustomize()
setattr(threading.Thread, "start", start_thread)
setattr(threading.Thread, "_bootstrap_inner", run_thread)
for ending in "_exit", "execv", "execve":
    setattr(os, ending, saving_first(getattr(os, ending)))
os.register_at_fork(
    before=before_fork, after_in_parent=after_fork, after_in_child=after_fork_in_child
)
if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
    signal.signal(signal.SIGTERM, terminate)
    signal.signal(signal.SIGURG, lambda number, frame: None)
setattr(os, "kill", kill)
atexit.register(save)
start()
