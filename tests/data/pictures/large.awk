# awk -v functions=N -v padding=P -v shape=stacks|graph -f large.awk
# Prints a profile of N functions, whose names are P characters longer than they need be: folded
# stacks, four for each function; or a graph of three metrics, with four arcs for each function.

# Park and Miller's generator, which gives the same numbers in every awk.
function below(limit) {
    seed = seed * 16807 % 2147483647
    return seed % limit
}

function name(f) {
    return "project::module" f % 97 "::function" f pad
}

function caller(f) {
    return int(f / (3 + below(4)))
}

function cost() {
    return 1 + int(100000 / (1 + below(20000)))
}

function print_stacks(f, copy, stack, at) {
    for (f = 0; f < functions; f++) {
        for (copy = 0; copy < 4; copy++) {
            stack = name(f)
            for (at = f; at > 0; stack = name(at) ";" stack)
                at = caller(at)
            print stack, cost()
        }
    }
}

function print_graph(f, copy) {
    OFS = "\t"
    print "mprofc-profile 1\ncounts-calls"
    print "metric", "time", "nanoseconds", "timed", "estimated"
    print "metric", "memory", "bytes", "exact", "estimated"
    print "metric", "misses", "count", "exact", "estimated"
    for (f = 0; f < functions; f++) {
        print "function", f + 1, name(f), "", "src/file" f % 997 ".cc"
        print "self", f + 1, cost() * 1000, cost() * 16, cost()
        for (copy = 0; copy < 4 && f > 0; copy++)
            print "arc", caller(f) + 1, f + 1, cost()
    }
    print "end"
}

BEGIN {
    seed = 1
    while (length(pad) < padding)
        pad = pad "x"
    if (shape == "graph")
        print_graph()
    else
        print_stacks()
}
