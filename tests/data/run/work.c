/*
 * work ROUNDS [MODE]: eight functions of equal cost, to be measured. -DEXTRA=N adds the function
 * `extra`, which costs N% of those together. MODE adds work in other threads or processes, or
 * in the kernel.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef EXTRA
#define EXTRA 0
#endif

static volatile unsigned long sink;
static long rounds;

/* Each step waits for the one before, so that its cost does not depend on where the code lies. */
#define STEP(name, steps)                                                                          \
    __attribute__((noinline)) void name(void)                                                      \
    {                                                                                              \
        volatile unsigned long seed = __LINE__;                                                    \
        unsigned long value = seed;                                                                \
        for (int i = 0; i < (steps); i++)                                                          \
            value = value * value + 12345;                                                         \
        sink = value;                                                                              \
    }

STEP(scan, 1000)
STEP(parse, 1000)
STEP(check, 1000)
STEP(lower, 1000)
STEP(fold, 1000)
STEP(allocate, 1000)
STEP(schedule, 1000)
STEP(emit, 1000)
STEP(extra, 80 * EXTRA)

__attribute__((noinline)) void *work(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        scan(), parse(), check(), lower(), fold(), allocate(), schedule(), emit();
        if (EXTRA > 0)
            extra();
    }
    return unused;
}

static void read_zeros(void)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);

    for (long i = 0; i < rounds; i++)
        sink = (unsigned long)read(zeros, buffer, sizeof buffer);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[2] : "";
    pthread_t thread;

    rounds = atol(argv[1]);
    free(calloc(1000, (size_t)rounds));
    work(NULL);
    if (strcmp(mode, "kernel") == 0)
        read_zeros();
    if (strcmp(mode, "thread") == 0 && pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
    if (strcmp(mode, "fork") == 0 && fork() == 0)
        work(NULL);
    wait(NULL);
    if (strcmp(mode, "exec") == 0)
        execl(argv[0], argv[0], argv[1], "fork", (char *)NULL);
    return 0;
}
