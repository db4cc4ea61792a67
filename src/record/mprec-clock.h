/* The clocks, in nanoseconds. */
#pragma once
#include "mprec-host.h"

#include <time.h>

#if defined __x86_64__ && !defined MPREC_NO_CYCLE_COUNTER
#define MPREC_CYCLE_COUNTER
#endif

typedef enum {
    WALL_CLOCK,
    CPU_CLOCK,
    N_CLOCKS,
} Clock;

/* Nanoseconds for 2^64 cycles, or 0 if the cycle counter is not used. */
extern MPREC_HIDDEN uint64_t mprec_cycle_length;

/* Times the cycle counter, if it is invariant and faster than 1 GHz. That takes 0.5 ms. */
void mprec_clock_init(void);

/* Returns 0 if there is no such clock. */
MPREC_INLINE uint64_t mprec_clock_read(clockid_t id)
{
    struct timespec now;

    if (clock_gettime(id, &now) != 0)
        return 0;
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The wall time, if mprec_cycle_length is not 0. */
MPREC_INLINE uint64_t mprec_clock_cycles(void)
{
#ifdef MPREC_CYCLE_COUNTER
    return (uint64_t)((__uint128_t)__builtin_ia32_rdtsc() * mprec_cycle_length >> 64);
#else
    return 0;
#endif
}

MPREC_INLINE uint64_t mprec_clock_wall(void)
{
    return MPREC_LIKELY(mprec_cycle_length != 0) ? mprec_clock_cycles()
                                                 : mprec_clock_read(CLOCK_MONOTONIC);
}

/* Two cores' counters may differ a little, so a later reading can be the lower. */
MPREC_INLINE uint64_t mprec_clock_span(uint64_t from, uint64_t to)
{
    /* The next reading waits for all earlier work, so a branch is cheaper here than a selection. */
    if (MPREC_UNLIKELY(to < from)) {
        __asm__ volatile("");
        return 0;
    }
    return to - from;
}
