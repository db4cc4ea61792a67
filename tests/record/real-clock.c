/* Prints the nanoseconds that passed inside its one scope, and around it. */
#include <mprofc/record.h>

#include <stdio.h>
#include <time.h>

static long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(void)
{
    long long before = now(), inside = 0;
    mprofc_scope scope = mprofc_begin("computes", NULL, NULL);

    for (long long start = now(); inside < 5000000;)
        inside = now() - start;
    mprofc_end(scope);
    printf("%lld %lld\n", inside, now() - before);
    return 0;
}
