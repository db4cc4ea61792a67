#!/usr/bin/env bash
# Trace Event files beside jq, which only parses them.
# shellcheck source=tests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

# trace STYLE: 50 MB of calls among 2,000 functions. clang writes whole spans, children first, so
# they must be sorted; uftrace writes beginnings and ends in order.
trace() {
    awk -v style="$1" '
    function put(text) { print text ","; bytes += length(text) + 2 }
    function call(id, depth,    start, i) {
        start = now += 1 + int(rand() * 9)
        if (style == "uftrace")
            put(sprintf("{\"ts\":%.3f,\"ph\":\"B\",\"pid\":4242,\"name\":\"function_%d\"}", start / 7, id))
        for (i = 0; i < 3 && depth < 8; i++)
            if (rand() < 0.6)
                call((id * 7 + i + 1) % 2000, depth + 1)
        now += 1 + int(rand() * 9)
        if (style == "uftrace")
            put(sprintf("{\"ts\":%.3f,\"ph\":\"E\",\"pid\":4242,\"name\":\"function_%d\"}", now / 7, id))
        else
            put(sprintf("{\"pid\":4242,\"tid\":4242,\"ph\":\"X\",\"ts\":%d,\"dur\":%d,\"name\":\"function_%d\"}",
                start, now - start, id))
    }
    BEGIN {
        srand(1)
        print "{\"traceEvents\":["
        while (bytes < 50e6)
            call(int(rand() * 4), 0)
        print "{\"ph\":\"M\",\"pid\":4242,\"name\":\"process_name\",\"args\":{\"name\":\"bench\"}}]}"
    }'
}

for style in clang uftrace; do
    trace $style >input
    work "Trace Event as $style orders it, $(megabytes input)"
    row mprofc mprofc --flat input
    REPEATS=1 row 'jq empty, which only parses it' jq empty input
    floor input
done
