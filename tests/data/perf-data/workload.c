/* Spends its time in ways that are hard to name or to unwind. The argument chooses one. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile long sink;

static inline __attribute__((always_inline)) void spin(long count)
{
    // clang-format off
    for (long i = 0; i < count; i++) sink += i; /* the hot line */
    // clang-format on
}

NOINLINE void hot(void)
{
    spin(40000000); /* the inlined call */
    sink++;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

NOINLINE void use_libraries(void)
{
    static char *words[20000];
    struct timespec now;

    for (int i = 0; i < 20000; i++)
        words[i] = strdup("0123456789" + rand() % 10);
    qsort(words, 20000, sizeof *words, compare);
    for (int i = 0; i < 500000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    for (int i = 0; i < 50000; i++)
        sink += getppid();
}

NOINLINE void descend(int depth)
{
    depth > 0 ? descend(depth - 1) : hot();
    sink++;
}

NOINLINE void handle(int signal)
{
    hot();
    sink += signal;
}

NOINLINE void with_large_frame(void)
{
    volatile char room[20000];

    for (size_t i = 0; i < sizeof room; i++)
        room[i] = 0;
    hot();
    sink += room[0];
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";

    if (strcmp(how, "deep") == 0) {
        descend(200);
    } else if (strcmp(how, "signal") == 0) {
        signal(SIGUSR1, handle);
        raise(SIGUSR1);
    } else if (strcmp(how, "large") == 0) {
        with_large_frame();
    } else {
        if (strcmp(how, "fork") == 0 && fork() > 0)
            wait(NULL);
        hot();
        use_libraries();
    }
    return 0;
}
