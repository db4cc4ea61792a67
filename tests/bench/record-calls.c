/*
 * Makes CALLS calls of small functions, four deep. It is built plain, with -finstrument-functions,
 * with -DSCOPES, or with -DCLOCKS, which reads the clock twice in each call and records nothing.
 * With -DINTERPRETER the calls are recursive and in random order.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#if defined SCOPES
#include <mprofc/record.h>
#define MEASURE() MPROFC_SCOPE(__func__)
#elif defined CLOCKS
#include <time.h>

static volatile uint64_t reading;

static inline void read_clock(const int *unused)
{
    (void)unused;
#ifdef __x86_64__
    reading = __builtin_ia32_rdtsc();
#else
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    reading = (uint64_t)now.tv_nsec;
#endif
}

#define MEASURE() __attribute__((cleanup(read_clock))) const int guard = (read_clock(NULL), 0)
#else
#define MEASURE() (void)0
#endif

enum {
    CALLS_PER_ROUND = 10
};

__attribute__((noinline)) static uint64_t shift(uint64_t value)
{
    MEASURE();
    return value ^ (value >> 29);
}

__attribute__((noinline)) static uint64_t multiply(uint64_t value)
{
    MEASURE();
    return value * 0x9e3779b97f4a7c15;
}

__attribute__((noinline)) static uint64_t mix(uint64_t value)
{
    MEASURE();
    return shift(multiply(value)) + 1;
}

__attribute__((noinline)) static uint64_t mix_twice(uint64_t value)
{
    MEASURE();
    return mix(mix(value)) + 1;
}

__attribute__((noinline)) static uint64_t run_round(uint64_t value)
{
    MEASURE();
    return multiply(mix_twice(shift(value))) + 1;
}

#ifdef INTERPRETER
/* Twelve functions that call each other at random, which fills the tree with merged recursion. */
static void call_any(long calls);

#define DEFINE(name)                                                                               \
    __attribute__((noinline)) static void name(long calls)                                         \
    {                                                                                              \
        call_any((calls - 1) / 2);                                                                 \
        call_any(calls / 2);                                                                       \
    }
#define ALL(X) X(a) X(b) X(c) X(d) X(e) X(f) X(g) X(h) X(i) X(j) X(k) X(l)
#define LIST(name) name,
ALL(DEFINE)

__attribute__((no_instrument_function)) static void call_any(long calls)
{
    static void (*const functions[])(long) = { ALL(LIST) };
    static uint32_t seed;

    if (calls > 0)
        functions[((seed = seed * 1103515245 + 12345) >> 16) % 12](calls);
}
#endif

int main(int argc, char **argv)
{
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    uint64_t value = 1;

#ifdef INTERPRETER
    call_any(calls);
    calls = 0;
#endif
    for (long i = 0; i < calls; i += CALLS_PER_ROUND)
        value = run_round(value);
    printf("%llx\n", (unsigned long long)value);
    return 0;
}
