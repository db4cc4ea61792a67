/* At -O2, GCC makes hot into hot.isra.0, and middle ends by jumping to work. */
#include <stdio.h>

struct pair {
    int n, unused;
};

static volatile unsigned sink;

static __attribute__((noinline)) void hot(struct pair *pair)
{
    for (int i = 0, n = pair->n; i < n; i++)
        sink = sink * 1664525u + 1013904223u;
}

__attribute__((noinline)) void work(void)
{
    sink++;
}

void other_name(void) __attribute__((weak, alias("work")));

__attribute__((noinline)) void middle(void)
{
    sink++;
    work();
}

int main(int argc, char **argv)
{
    struct pair pair = { 100000000 * argc, argv[0][0] };

    hot(&pair);
    middle();
    printf("%u\n", sink);
    return 0;
}
