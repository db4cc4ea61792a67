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

UNTRACED static long long read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

UNTRACED static void sleep_for(long milliseconds)
{
    const struct timespec span = { 0, milliseconds * 1000000 };

    nanosleep(&span, NULL);
}

__attribute__((unused)) static void leaf(void)
{
    TRACE();
}
