#include "mprec-clock.h"

uint64_t mprec_cycle_length;

#ifdef MPREC_CYCLE_COUNTER
#include <cpuid.h>

enum {
    TIMING_NANOSECONDS = 500000,
    TRIES = 16,
    INVARIANT_TSC = 1 << 8,
};

#define POWER_MANAGEMENT_LEAF 0x80000007

typedef struct {
    uint64_t cycles;
    uint64_t nanoseconds;
} ClockPair;

/* Of several tries, the fastest is the one that was not interrupted. */
static ClockPair read_both_clocks(void)
{
    uint64_t least = UINT64_MAX;
    ClockPair pair = { 0 };

    for (int i = 0; i < TRIES; i++) {
        uint64_t before = __builtin_ia32_rdtsc();
        uint64_t nanoseconds = mprec_clock_read(CLOCK_MONOTONIC);
        uint64_t taken = __builtin_ia32_rdtsc() - before;

        if (taken < least) {
            least = taken;
            pair = (ClockPair){ before + taken / 2, nanoseconds };
        }
    }
    return pair;
}

void mprec_clock_init(void)
{
    unsigned eax, ebx, ecx, edx;

    if (!__get_cpuid(POWER_MANAGEMENT_LEAF, &eax, &ebx, &ecx, &edx) || !(edx & INVARIANT_TSC))
        return;

    const struct timespec pause = { .tv_nsec = TIMING_NANOSECONDS };
    ClockPair first = read_both_clocks();
    nanosleep(&pause, NULL);
    ClockPair last = read_both_clocks();
    uint64_t nanoseconds = mprec_clock_span(first.nanoseconds, last.nanoseconds);

    if (nanoseconds >= TIMING_NANOSECONDS && last.cycles > first.cycles + nanoseconds)
        mprec_cycle_length =
            (uint64_t)(((__uint128_t)nanoseconds << 64) / (last.cycles - first.cycles));
}
#endif
