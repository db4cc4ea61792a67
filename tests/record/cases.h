/*
 * What the recorder's test programs share. Each is a table of cases, and runs the one that its
 * argument names. It is built with -finstrument-functions or with -DSCOPES, to the same effect.
 */
#pragma once
#include <mprofc/record.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef SCOPES
#define TRACE() MPROFC_SCOPE(__func__)
#else
#define TRACE() (void)0
#endif

#define UNTRACED __attribute__((no_instrument_function, unused))
#define NOINLINE __attribute__((noinline))

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, __LINE__, #condition);    \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

typedef struct {
    const char *name;
    void (*run)(void);
} Case;

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

UNTRACED static int run_case(const Case *cases, const char *name)
{
    while (cases->name != NULL && strcmp(cases->name, name) != 0)
        cases++;
    CHECK(cases->name != NULL);
    cases->run();
    return 0;
}

/*
 * The recorder reads these clocks, so times are exact whatever the machine is doing. They advance
 * only in spend(), and by clock_tick for each reading. With -DREAL_CLOCKS the recorder uses the
 * cycle counter, and so its fast path, and a test can check only counts.
 */
__attribute__((unused)) static long long wall_time, cpu_time, clock_tick, n_date_readings;

#ifndef REAL_CLOCKS
UNTRACED int clock_gettime(clockid_t clock, struct timespec *now)
{
    long long time = __atomic_add_fetch(clock == CLOCK_MONOTONIC ? &wall_time : &cpu_time,
                                        clock_tick, __ATOMIC_RELAXED);

    __atomic_add_fetch(&n_date_readings, clock == CLOCK_REALTIME, __ATOMIC_RELAXED);
    now->tv_sec = time / 1000000000;
    now->tv_nsec = time % 1000000000;
    return 0;
}
#endif

UNTRACED static void spend(long long wall, long long cpu)
{
    __atomic_add_fetch(&wall_time, wall, __ATOMIC_RELAXED);
    __atomic_add_fetch(&cpu_time, cpu, __ATOMIC_RELAXED);
}

__attribute__((unused)) static void leaf(void)
{
    TRACE();
}
