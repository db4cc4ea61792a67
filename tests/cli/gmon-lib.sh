# shellcheck shell=bash
# Programs and profiles, for the tests and the benchmark of gmon.out.

use_sample() {
    cp "$DATA"/gmon/{x86_64-pie/{workload,gmon.out},workload.c} .
}

# host_gmon LAYOUT: make-gmon, for the programs that this machine's compiler builds.
host_gmon() {
    local order=little
    [[ $(printf '\1\0' | od -An -tu2) == *256 ]] && order=big
    make-gmon $(($(getconf LONG_BIT) / 8)) "$order" "$1"
}

# stub_program COUNT OUTPUT: an executable with the functions f0, f1, ... of 64 bytes each.
# Every seventh is local.
stub_program() {
    awk -v count="$1" 'BEGIN {
        print ".section .note.GNU-stack,\"\",%progbits\n.text\n.balign 64"
        for (i = 0; i < count; i++) {
            if (i % 7 != 3)
                print ".globl f" i
            print ".type f" i ",%function\nf" i ": .skip 64\n.size f" i ",64"
        }
        print ".globl main\n.type main,%function\nmain: .skip 64\n.size main,64"
    }' >"$2.s"
    "${CC:-cc}" -pie "$2.s" -o "$2"
}

# random_script PROGRAM FUNCTIONS ARCS BACKWARD SEED: a script for make-gmon, of a stub_program.
# Of a thousand arcs, about BACKWARD lead to an earlier function, and so may close a cycle.
random_script() {
    nm -t d "$1" | awk -v count="$2" -v arcs="$3" -v backward="$4" -v state="$5" '
        function random(limit) {
            state = state * 48271 % 2147483647
            return state % limit
        }
        $3 == "f0" { base = $1 + 0 }
        END {
            bins = 16 * count - random(3)
            print "histogram", base, base + 64 * count, bins, 100
            for (i = 0; i < count; i++)
                print "bin", random(bins), 1 + random(random(4) == 0 ? 900 : 9)
            for (i = 0; i < arcs; i++) {
                caller = random(count)
                callee = caller + random(count - caller)
                if (random(1000) < backward)
                    callee = caller - random(caller < 40 ? caller + 1 : 40)
                print "arc", base + 64 * caller + 16 + 16 * random(3), base + 64 * callee + 8,
                    random(random(3) == 0 ? 5000 : 4)
            }
        }'
}
