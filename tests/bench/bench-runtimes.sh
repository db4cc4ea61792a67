#!/usr/bin/env bash
# pstats beside Python's own module, and a flight recording beside jfr print.
# shellcheck source=tests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

if command -v python3 >/dev/null; then
    python3 - <<'END'
import cProfile, random

random.seed(1)
count = 50000
for start in range(0, count, 100):
    source = ""
    for i in range(start, start + 100):
        calls = "; ".join(f"f{random.randrange(count)}(0)" for _ in range(4))
        source += f"def f{i}(go):\n    if go: {calls}\n"
    exec(compile(source, f"/src/package/module{start}.py", "exec"))
cProfile.run("for i in range(count): globals()[f'f{i}'](1)", "input")
END
    work "pstats, 50,000 functions, $(megabytes input)"
    row mprofc mprofc --flat input
    REPEATS=2 row "Python's pstats" python3 -c \
        'import pstats; pstats.Stats("input").sort_stats("tottime").print_stats()'
    floor input
else
    work pstats
    note python3 'not installed'
fi

if command -v javac >/dev/null; then
    cat >Compile.java <<'END'
public class Compile {
    public static void main(String[] args) {
        for (long end = System.nanoTime() + 8_000_000_000L; System.nanoTime() < end;)
            javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", "out", "Compile.java");
    }
}
END
    javac Compile.java
    java -XX:StartFlightRecording=settings=profile,filename=one.jfr Compile >/dev/null
    for _ in {1..30}; do cat one.jfr; done >input.jfr
    work "Java flight recording of javac, 30 chunks, $(megabytes input.jfr)"
    row mprofc mprofc --flat input.jfr
    REPEATS=1 row 'jfr print' jfr print --events jdk.ExecutionSample --stack-depth 64 input.jfr
    floor input.jfr
else
    work 'Java flight recording'
    note javac 'not installed'
fi
