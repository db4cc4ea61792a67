/*
 * Writes the samples of an imaginary program, as folded stacks or as `perf script` text.
 * Usage: make-stacks folded|perf SAMPLES
 * Stacks are walks down a random call graph in which a few callees are hot, as in real programs.
 * They come in no order, and repeat after DISTINCT of them, so a longer file has the same stacks.
 */
#include "base/mp-index.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LAYER = 500, /* functions at each depth; gprof2dot overflows its stack on long cycles */
    DISTINCT = 50000,
    MIN_DEPTH = 8,
    MAX_DEPTH = 40
};

/* Fills in the stack, root first. Returns its depth. */
static guint walk(guint seed, guint *stack)
{
    guint depth = MIN_DEPTH + mp_hash_pair(seed, MAX_DEPTH) % (MAX_DEPTH - MIN_DEPTH);

    stack[0] = 0;
    for (guint i = 1; i < depth; i++) {
        guint32 percent = mp_hash_pair(seed, i) % 100;
        guint callee = percent < 75 ? 0 : percent < 90 ? 1 : 2 + percent % 4;

        stack[i] = i * LAYER + mp_hash_pair(stack[i - 1], callee) % LAYER;
    }
    return depth;
}

static void put_name(guint function)
{
    static const char *const VERBS[] = { "parse", "visit_node", "get", "allocate_buffer", "emit" };

    if (function == 0)
        (void)fputs("main", stdout);
    else
        printf("module%u::%s_%u", function % 97, VERBS[function % G_N_ELEMENTS(VERBS)], function);
}

static void put_folded(guint sample, const guint *stack, guint depth)
{
    for (guint i = 0; i < depth; i++) {
        put_name(stack[i]);
        putchar(i + 1 < depth ? ';' : ' ');
    }
    printf("%u\n", 1 + sample % 7);
}

/* A caller is at its call of the callee; the leaf is anywhere in its code. */
static void put_perf(guint sample, const guint *stack, guint depth)
{
    printf("server %5u %5u.%06u: %10u cycles: \n", 4000 + sample % 4, 1000 + sample / 4000,
           sample % 4000 * 250, 700000 + mp_hash_pair(sample, 0) % 100000);
    for (guint i = depth; i-- > 0;) {
        guint offset = i + 1 < depth ? stack[i + 1] % 251 : sample % DISTINCT % 8 * 4;

        printf("\t%16x ", 0x10000 + stack[i] * 256 + offset);
        put_name(stack[i]);
        printf("+0x%x (/usr/lib/libpart%u.so)\n", offset, stack[i] % 13);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    gint64 samples;

    if (argc != 3 || !mp_text_to_count(mp_text(argv[2]), &samples)) {
        (void)fputs("usage: make-stacks folded|perf SAMPLES\n", stderr);
        return EXIT_FAILURE;
    }
    for (guint sample = 0; sample < samples; sample++) {
        guint stack[MAX_DEPTH];
        guint depth = walk(sample % DISTINCT, stack);

        (strcmp(argv[1], "perf") == 0 ? put_perf : put_folded)(sample, stack, depth);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
