/* How long the calls of one function took. */
#pragma once
#include "base/mp-number.h"

/* The calls that took at least @low nanoseconds, and less than @high. */
typedef struct {
    gint64 low;
    gint64 high; /* or MP_UNKNOWN: no upper bound */
    gint64 calls;
    gint64 time;      /* of those calls together, or MP_UNKNOWN */
    gint64 last_call; /* which of the function's calls, from 1, came here last; or MP_UNKNOWN */
} MpBucket;

/*
 * Adds @bucket to @buckets, an array of MpBucket in rising order that never overlap: those that
 * would are joined, and their last call becomes unknown. FALSE on overflow.
 */
G_GNUC_WARN_UNUSED_RESULT gboolean mp_histogram_add(GArray *buckets, MpBucket bucket);

/* Calls are numbered within one run, so a sum of runs has no last call. */
void mp_histogram_forget_last_calls(GArray *buckets);
