"""compare.py pstats|jfr FILE...: fails unless mprofc's figures are those of Python or of `jfr`."""
import collections
import datetime
import json
import pstats
import re
import subprocess
import sys


def run(*command):
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def report(*arguments):
    return run("mprofc", "--format", "json", *arguments)


def compare_pstats(path):
    ours = report(path)
    rows = {(f["file"] or "", f["variant"] or ":0", f["symbol"]): f for f in ours["functions"]}
    stats = pstats.Stats(path)
    assert abs(ours["total"] - stats.total_tt * 1e9) <= len(rows)
    for key, (_, calls, self, cumulative, callers) in stats.stats.items():
        file, line, name = key
        if not isinstance(name, str) or " at 0x" in name or calls == 0:
            continue
        row = rows[file.strip("~"), f":{line}", name]
        own = callers.get(key, 0)
        assert row["self_calls"] == (own if isinstance(own, int) else own[0]), key
        assert row["calls"] + row["self_calls"] == calls, key
        assert abs(row["self"] - self * 1e9) <= 1, key
        assert abs(row["inclusive"] - min(cumulative * 1e9, ours["total"])) <= 1, key


def name_of(frame):
    owner = re.sub(r"[+./]\d.*", "", frame["method"]["type"]["name"]).replace("/", ".")
    # A bridge method differs only in its return type, and is one with the method that it calls.
    return f"{owner}.{frame['method']['name']}", frame["method"]["descriptor"].split(")")[0]


def compare_events(events, weight, *arguments):
    self, inclusive = collections.Counter(), collections.Counter()
    for event in events:
        stack = [name_of(frame) for frame in (event["stackTrace"] or {"frames": []})["frames"]]
        self.update({name: weight(event) for name in stack[:1]})
        inclusive.update({name: weight(event) for name in stack})
    ours = report(*arguments)
    assert ours["total"] == sum(map(weight, events))
    assert sorted((f["symbol"], f["self"], f["inclusive"]) for f in ours["functions"]) == sorted(
        (name[0], self[name], cost) for name, cost in inclusive.items() if cost
    )


def nanoseconds(event):
    whole, fraction = re.match(r"(.{19})\.?(\d*)", event["startTime"]).groups()
    seconds = int(datetime.datetime.fromisoformat(whole).timestamp())
    return seconds * 10**9 + int(fraction.ljust(9, "0"))


def compare_jfr(path):
    kinds = "jdk.ExecutionSample", "jdk.ObjectAllocationSample"
    events = ",".join(kinds)
    printed = run("jfr", "print", "--json", "--stack-depth", "9999", "--events", events, path)
    samples, allocations = (
        [event["values"] for event in printed["recording"]["events"] if event["type"] == kind]
        for kind in kinds
    )
    assert samples
    compare_events(samples, lambda event: 1, path)
    if allocations:
        compare_events(allocations, lambda event: event["weight"], path, "--metric", "allocated")

    for thread in {event["sampledThread"]["osThreadId"] for event in samples}:
        chosen = [event for event in samples if event["sampledThread"]["osThreadId"] == thread]
        compare_events(chosen, lambda event: 1, path, "--where", f"thread={thread}")

    # The range starts in the widest gap between two samples, so that rounding cannot matter.
    times = sorted(map(nanoseconds, samples))
    start = sum(max(zip(times, times[1:]), key=lambda pair: pair[1] - pair[0])) // 2
    later = [event for event in samples if nanoseconds(event) >= start]
    compare_events(later, lambda event: 1, path, "--time", f"{start - times[0]}ns..")


for argument in sys.argv[2:]:
    {"pstats": compare_pstats, "jfr": compare_jfr}[sys.argv[1]](argument)
