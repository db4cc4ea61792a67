/*
 * workload ROUNDS: a mix of arithmetic, memory traffic and library calls, to be recorded.
 * -DCHECKSUM_PASSES=N makes checksum more expensive per call; -DLOOKUPS=N has query call lookup more.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef CHECKSUM_PASSES
#define CHECKSUM_PASSES 2
#endif
#ifndef LOOKUPS
#define LOOKUPS 10
#endif
#define KEPT __attribute__((noinline))

enum { TABLE = 1 << 20, ITEMS = 2000 };

static unsigned table[TABLE];
static unsigned items[ITEMS];
static volatile unsigned state = 1;

KEPT static void generate(void)
{
    for (int i = 0; i < ITEMS * 16; i++)
        items[i % ITEMS] = state = state * 1664525 + 1013904223;
}

KEPT static int compare(const void *a, const void *b)
{
    unsigned x = *(const unsigned *)a, y = *(const unsigned *)b;

    return (x > y) - (x < y);
}

KEPT static unsigned checksum(void)
{
    unsigned sum = 0;

    for (int i = 0; i < CHECKSUM_PASSES * ITEMS * 24; i++)
        sum = (sum << 5 | sum >> 27) * 31 + items[i % ITEMS];
    return sum;
}

KEPT static unsigned lookup(unsigned key)
{
    for (int i = 0; i < 200; i++)
        key = key * 2654435761U + table[(key >> 8) % TABLE]++;
    return key;
}

KEPT static unsigned query(void)
{
    unsigned found = 0;

    for (int i = 0; i < LOOKUPS; i++)
        found += lookup(items[i]);
    return found;
}

KEPT static unsigned render(void)
{
    char text[32];
    unsigned length = lookup(state);

    for (int i = 0; i < ITEMS; i++)
        length += (unsigned)snprintf(text, sizeof text, "%u", items[i]);
    return length;
}

int main(int argc, char **argv)
{
    unsigned result = 0;

    for (int round = argc > 1 ? atoi(argv[1]) : 100; round > 0; round--) {
        generate();
        qsort(items, ITEMS, sizeof *items, compare);
        result += checksum() + query() + render();
    }
    state = result;
    return 0;
}
