/*
 * Writes the samples of an imaginary program, as folded stacks, `perf script` text or the Firefox
 * Profiler's JSON.
 * Usage: make-stacks folded|perf|firefox SAMPLES
 * Stacks are walks down a random call graph in which a few callees are hot, as in real programs.
 * They come in no order, and repeat after DISTINCT of them, so a longer file has the same stacks.
 */
#include "base/mp-index.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LAYER = 500, /* functions at each depth; gprof2dot overflows its stack on long cycles */
    DISTINCT = 50000,
    FIREFOX_STACKS = 400000,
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

static void put_column(const char *name, guint count, guint (*item)(guint), const char *suffix)
{
    printf(",\"%s\":[", name);
    for (guint i = 0; i < count; i++) {
        if (item(i) == MP_NONE)
            printf("%snull", i > 0 ? "," : "");
        else
            printf("%s%u%s", i > 0 ? "," : "", item(i), suffix);
    }
    putchar(']');
}

static guint itself(guint index)
{
    return index;
}

static guint parent_of(guint stack)
{
    return stack > 0 ? (stack - 1) * 2 / 3 : MP_NONE;
}

static guint function_of(guint stack)
{
    return stack > 0 ? mp_hash_pair(stack, 0) % (MAX_DEPTH * LAYER) : 0;
}

static guint stack_of(guint sample)
{
    return mp_hash_pair(sample, 1) % FIREFOX_STACKS;
}

static guint small(guint index)
{
    return mp_hash_pair(index, 2) % 8 + 1;
}

/* With the columns that samply writes, of which mprofc needs about half. */
static void put_firefox(guint samples)
{
    printf("{\"meta\":{\"preprocessedProfileVersion\":48},\"threads\":[{\"name\":\"server\"");
    printf(",\"frameTable\":{\"length\":%d", MAX_DEPTH * LAYER);
    put_column("func", MAX_DEPTH * LAYER, itself, "");
    printf("},\"funcTable\":{\"length\":%d", MAX_DEPTH * LAYER);
    put_column("name", MAX_DEPTH * LAYER, itself, "");
    printf("},\"stackTable\":{\"length\":%d", FIREFOX_STACKS);
    put_column("prefix", FIREFOX_STACKS, parent_of, "");
    put_column("frame", FIREFOX_STACKS, function_of, "");
    put_column("category", FIREFOX_STACKS, small, "");
    put_column("subcategory", FIREFOX_STACKS, small, "");
    printf("},\"samples\":{\"length\":%u", samples);
    put_column("stack", samples, stack_of, "");
    put_column("time", samples, itself, ".248791");
    put_column("weight", samples, small, "");
    put_column("threadCPUDelta", samples, small, "48");
    printf("},\"stringArray\":[");
    for (guint i = 0; i < MAX_DEPTH * LAYER; i++) {
        (void)fputs(i > 0 ? "\",\"" : "\"", stdout);
        put_name(i);
    }
    puts("\"]}]}");
}

int main(int argc, char **argv)
{
    gint64 samples;

    if (argc != 3 || !mp_text_to_count(mp_text(argv[2]), &samples)) {
        (void)fputs("usage: make-stacks folded|perf|firefox SAMPLES\n", stderr);
        return EXIT_FAILURE;
    }
    if (strcmp(argv[1], "firefox") == 0)
        put_firefox((guint)samples);
    for (guint sample = 0; sample < samples && strcmp(argv[1], "firefox") != 0; sample++) {
        guint stack[MAX_DEPTH];
        guint depth = walk(sample % DISTINCT, stack);

        (strcmp(argv[1], "perf") == 0 ? put_perf : put_folded)(sample, stack, depth);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
