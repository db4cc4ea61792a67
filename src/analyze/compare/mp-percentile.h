/* Percentiles of the time that calls took, from the histograms of one side. */
#pragma once
#include "analyze/compare/mp-side.h"

/* In nanoseconds. All three are NaN if there were no calls. */
typedef struct {
    double estimate;
    double lower, upper; /* allow for wide buckets and few calls. @upper may be infinite */
} MpPercentile;

MpPercentile mp_percentile_of(const GArray *buckets, guint percent);

/*
 * The percentile of all calls to @members, which is by function. @out_runs, which is like
 * mp_side_runs, gets the estimate for each input.
 */
MpPercentile mp_side_percentile(const MpSide *side, const guint8 *members, guint percent,
                                double *out_runs);
