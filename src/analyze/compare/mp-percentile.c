#include "analyze/compare/mp-percentile.h"

#include "analyze/mp-latency.h"

#include <math.h>

/* For a 95% interval of the rank, by the normal approximation to the binomial distribution. */
static const double RANK_ERRORS = 1.96;

/* The bucket of the call with @rank, counted from 1, and how far into that bucket's calls it is. */
static const MpBucket *find_rank(const GArray *buckets, double rank, double *out_position)
{
    const MpBucket *found = NULL;

    for (guint i = 0; i < buckets->len && (found == NULL || rank > 0); i++) {
        const MpBucket *bucket = &g_array_index(buckets, MpBucket, i);

        if (bucket->calls == 0)
            continue;
        found = bucket;
        *out_position = CLAMP((rank - 0.5) / (double)bucket->calls, 0, 1);
        rank -= (double)bucket->calls;
    }
    return found;
}

MpPercentile mp_percentile_of(const GArray *buckets, guint percent)
{
    double calls = buckets != NULL ? (double)mp_latency_whole(buckets).calls : 0;
    if (buckets == NULL || calls == 0)
        return (MpPercentile){ NAN, NAN, NAN };

    double rank = ceil(calls * percent / 100);
    double error = floor(RANK_ERRORS * sqrt(calls * percent * (100 - percent)) / 100);
    double position = 0;
    const MpBucket *lowest = find_rank(buckets, rank - error, &position);
    const MpBucket *highest = find_rank(buckets, rank + error, &position);
    const MpBucket *bucket = find_rank(buckets, rank, &position);
    double width = bucket->high != MP_UNKNOWN ? (double)(bucket->high - bucket->low) : 0;

    return (MpPercentile){ (double)bucket->low + position * width, (double)lowest->low,
                           highest->high != MP_UNKNOWN ? (double)highest->high : INFINITY };
}

/* Stops at a count of calls that would overflow, which no real histogram has. */
static void add_buckets(GArray *into, const GArray *buckets)
{
    for (guint i = 0; i < buckets->len; i++) {
        MpBucket bucket = g_array_index(buckets, MpBucket, i);

        bucket.time = MP_UNKNOWN;
        if (!mp_histogram_add(into, bucket))
            return;
    }
}

MpPercentile mp_side_percentile(const MpSide *side, const guint8 *members, guint percent,
                                double *out_runs)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(MpBucket));
    g_autoptr(GArray) of_input = g_array_new(FALSE, FALSE, sizeof(MpBucket));

    for (guint input = 0; input < side->observations->len; input++) {
        const GArray *latencies = mp_side_observation(side, input)->latencies;

        g_array_set_size(of_input, 0);
        for (guint i = 0; i < latencies->len; i++) {
            const MpFunctionLatency *latency = &g_array_index(latencies, MpFunctionLatency, i);

            if (members[mp_side_leader(side, latency->function)])
                add_buckets(of_input, latency->buckets);
        }
        out_runs[input] = mp_percentile_of(of_input, percent).estimate;
        add_buckets(all, of_input);
    }

    MpPercentile percentile = mp_percentile_of(all, percent);
    for (guint input = 0; input < side->observations->len; input++)
        out_runs[input] = isnan(out_runs[input]) ? percentile.estimate : out_runs[input];
    return percentile;
}
