/* Which functions of two builds are the same. */
#pragma once
#include "model/mp-normal-name.h"
#include "model/mp-profile.h"

/* The first and the last of a build's runs that had a function. */
typedef struct {
    guint32 first, last;
} MpSpan;

typedef struct {
    const MpProfile *profile; /* the sum of its runs; NULL for no build */
    const MpSpan *spans;      /* by function; NULL as for one run */
    guint32 n_runs;
    guint32 *row_of; /* the result, for the caller to free. By function: its row, or MP_NONE */
} MpBuild;

/*
 * Gives the same row to the same function in the older and the newer of @builds. Several functions
 * of one build can share a row: clones, JIT tiers, or the lines of one Python function. Those that
 * a profile says nothing of get none. Returns the number of rows.
 */
guint32 mp_match_builds(MpBuild builds[2]);
