/* What can be read off a function's latency histogram. See model/mp-histogram.h. */
#pragma once
#include "analyze/mp-analysis.h"

/* Returns: (transfer none) (nullable): the buckets of @function, if it has any. */
static inline const GArray *mp_function_latency(const MpFunction *function)
{
    return function->details != NULL && function->details->latency->len > 0
               ? function->details->latency
               : NULL;
}

/* Whether any function has a histogram. */
gboolean mp_profile_has_latency(const MpProfile *profile);

/* All the buckets as one. Its time is MP_UNKNOWN if any of theirs is. */
MpBucket mp_latency_whole(const GArray *buckets);

/* Returns: (nullable): the bucket of the call that @percent of all calls are no slower than. */
const MpBucket *mp_latency_percentile(const GArray *buckets, guint percent);

/*
 * Returns: (transfer full): @buckets folded into seven, with bounds at 2^5, 2^10 ... 2^30
 * nanoseconds; fewer if one of them lies across such a bound.
 */
GArray *mp_latency_coarse(const GArray *buckets);

/* How much work @function got done in a second of its calls; NaN if that is not known. */
double mp_work_per_second(const MpAnalysis *analysis, MpFunctionId function);
