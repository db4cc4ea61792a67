# shellcheck shell=bash
# Callgrind files of 50 MB or more, in the two shapes that get so large, beside callgrind_annotate.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

AWK_HELPERS='
    function pick(n) { seed = seed * 16807 % 2147483647; return seed % n }
    function name(kind, id, text) {
        if ((kind, id) in named) return "(" id ")"
        named[kind, id]
        return "(" id ") " text
    }'

# A file as --dump-instr=yes --cache-sim=yes writes it, for 20,000 functions.
callgrind_file() {
    awk "$AWK_HELPERS"'
        function file(f) { return name("fl", int(f / 20) + 1, "/src/module" int(f / 20) ".cc") }
        function fn(f) { return name("fn", f + 1, "app::Class" int(f / 20) "::method" f "(int, char const*)") }
        function costs(n,   kind) {
            kind = pick(8)
            if (kind < 4) return n
            return kind < 6 ? n " " n : kind < 7 ? n " 0 " n : n " " n " 0 " pick(9) " " pick(90) " 0 1"
        }
        BEGIN {
            print "# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\npositions: instr line"
            print "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\n\nob=(1) /usr/bin/app"
            seed = 1
            for (f = 0; f < 20000; f++) {
                n = 1 + pick(10 ^ (1 + pick(6)))
                printf "\nfl=%s\nfn=%s\n0x%x %d %d\n", file(f), fn(f), 4096 + f * 512, 500 + pick(900), n
                for (i = pick(320); i > 0; i--) {
                    step = pick(6)
                    print "+" 1 + pick(7), (step < 3 ? "*" : step < 5 ? "+" step : "-2"), costs(n)
                    if (pick(16) == 0) n = 1 + pick(10 ^ (1 + pick(6)))
                    if (pick(20) > 0 || f == 19999) continue
                    callee = f + 1 + pick(19999 - f)
                    printf "cfi=%s\ncfn=%s\ncalls=%d 0x%x 500 \n", file(callee), fn(callee), n, 4096 + callee * 512
                    print "* *", n * 40, n * 9, n * 5, pick(90), pick(900), pick(90), 3, 1
                }
            }
        }'
}

# xdebug_file REQUESTS: a block for each call, among 2,000 functions of which some recurse.
xdebug_file() {
    awk -v requests="$1" "$AWK_HELPERS"'
        function file(f) { return name("fl", int(f / 10) + 1, "/var/www/Class" int(f / 10) ".php") }
        function fn(f) { return name("fn", f + 1, "App\\Class" int(f / 10) "->method" f) }
        function call(f, depth,   i, callee, cost, self, total, calls) {
            total = self = 20 + pick(900)
            for (i = 0; i < (depth < 6 ? 1 + f % 5 : 0); i++) {
                callee = (f * 7 + i * 131 + 1) % 2000
                total += cost = call(callee, depth + 1)
                calls = calls "cfl=" file(callee) "\ncfn=" fn(callee) "\ncalls=1 0 0\n" 12 + i " " cost " " pick(3) * 64 "\n"
            }
            print "fl=" file(f) "\nfn=" fn(f) "\n10 " self " " pick(3) * 32 "\n" calls
            return total
        }
        BEGIN {
            seed = 1
            print "version: 1\ncreator: xdebug 3.2.0 (PHP 8.2.7)\ncmd: index.php\npart: 1"
            print "positions: line\n\nevents: Time_(10ns) Memory_(bytes)\n"
            for (r = 0; r < requests; r++) sum += call(r % 2000, 0)
            printf "summary: %.0f 0\n", sum
        }'
}

# beside_annotate TITLE FILE
beside_annotate() {
    work "$1, $(megabytes "$2")"
    row mprofc mprofc --flat "$2"
    row 'mprofc, call graph too' mprofc --flat --call-graph "$2"
    REPEATS=1 row callgrind_annotate callgrind_annotate --auto=no "$2"
    floor "$2"
}

callgrind_file >callgrind.out
beside_annotate 'Callgrind, 9 events' callgrind.out

xdebug_file 700 >xdebug.out
beside_annotate Xdebug xdebug.out

# The same functions and calls in ten times the bytes: memory should stay as it was.
sed '1,/^events:/d' callgrind.out >body
for _ in {1..9}; do cat body; done >>callgrind.out
work "Callgrind, $(megabytes callgrind.out)"
row mprofc mprofc --flat callgrind.out
floor callgrind.out
