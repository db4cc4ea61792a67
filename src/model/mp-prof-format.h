/* What the reader and the writer of prog.prof share. mprofc-profile(5) specifies the format. */
#pragma once
#include "model/mp-profile.h"

#define MP_PROF_MAGIC "mprofc-profile"
#define MP_PROF_VERSION 1
#define MP_PROF_MAX_DECIMALS 9

static inline const char *mp_clock_name(MpClock clock)
{
    return clock == MP_CLOCK_WALL ? "wall" : "boot";
}

static inline const char *mp_mangling_name(MpMangling mangling)
{
    static const char *const NAMES[] = { "native", "mercury", "none" };

    return NAMES[mangling];
}
