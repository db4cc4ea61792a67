#include "analyze/mp-latency.h"

#include <math.h>

enum {
    COARSE_BUCKETS = 7,
    COARSE_STEP_BITS = 5
};

gboolean mp_profile_has_latency(const MpProfile *profile)
{
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        if (mp_function_latency(&profile->functions[id]) != NULL)
            return TRUE;
    }
    return FALSE;
}

/* Buckets are of one run here, so the later of two last calls is the last. */
static void absorb(MpBucket *into, const MpBucket *bucket)
{
    gboolean timed = into->time != MP_UNKNOWN && bucket->time != MP_UNKNOWN;
    gboolean ordered = into->last_call != MP_UNKNOWN && bucket->last_call != MP_UNKNOWN;

    if (bucket->calls == 0)
        return;
    into->calls += bucket->calls;
    into->time = timed ? into->time + bucket->time : MP_UNKNOWN;
    into->last_call = ordered ? MAX(into->last_call, bucket->last_call) : MP_UNKNOWN;
}

MpBucket mp_latency_whole(const GArray *buckets)
{
    MpBucket whole = { .high = MP_UNKNOWN };

    for (guint i = 0; i < buckets->len; i++)
        absorb(&whole, &g_array_index(buckets, MpBucket, i));
    return whole;
}

const MpBucket *mp_latency_percentile(const GArray *buckets, guint percent)
{
    gint64 calls = mp_latency_whole(buckets).calls;
    gint64 rank = calls / 100 * percent + (calls % 100 * percent + 99) / 100;

    for (guint i = 0; i < buckets->len && rank > 0; i++) {
        rank -= g_array_index(buckets, MpBucket, i).calls;
        if (rank <= 0)
            return &g_array_index(buckets, MpBucket, i);
    }
    return NULL;
}

GArray *mp_latency_coarse(const GArray *buckets)
{
    GArray *coarse = g_array_new(FALSE, FALSE, sizeof(MpBucket));
    MpBucket current = { 0 };
    guint next = 0;

    for (int step = 1; step <= COARSE_BUCKETS; step++) {
        gint64 bound = step < COARSE_BUCKETS ? (gint64)1 << step * COARSE_STEP_BITS : G_MAXINT64;
        gboolean crossed = FALSE;

        for (; next < buckets->len && g_array_index(buckets, MpBucket, next).low < bound; next++) {
            const MpBucket *bucket = &g_array_index(buckets, MpBucket, next);

            crossed = step < COARSE_BUCKETS && (bucket->high == MP_UNKNOWN || bucket->high > bound);
            if (crossed)
                break;
            absorb(&current, bucket);
        }
        if (crossed)
            continue;
        current.high = step < COARSE_BUCKETS ? bound : MP_UNKNOWN;
        if (current.calls == 0)
            current.last_call = MP_UNKNOWN;
        g_array_append_val(coarse, current);
        current = (MpBucket){ .low = bound };
    }
    return coarse;
}

double mp_work_per_second(const MpAnalysis *analysis, MpFunctionId function)
{
    const MpDetails *details = analysis->profile->functions[function].details;
    MpUnit unit = analysis->metric->unit;

    if (details == NULL || details->work == MP_UNKNOWN)
        return NAN;

    double time = strcmp(unit.name, MP_NANOSECONDS) == 0
                      ? (double)mp_analysis_inclusive(analysis, function) /
                            (double)mp_power_of_ten(unit.decimals)
                      : (double)mp_latency_whole(details->latency).time;
    return time > 0 ? (double)details->work * 1e9 / time : NAN;
}
