#include "model/mp-histogram.h"

static gboolean lies_below(const MpBucket *a, const MpBucket *b)
{
    return a->high != MP_UNKNOWN && a->high <= b->low;
}

static void join(MpBucket *into, const MpBucket *other)
{
    gboolean open = into->high == MP_UNKNOWN || other->high == MP_UNKNOWN;
    gboolean timed = into->time != MP_UNKNOWN && other->time != MP_UNKNOWN;

    into->low = MIN(into->low, other->low);
    into->high = open ? MP_UNKNOWN : MAX(into->high, other->high);
    into->calls += other->calls;
    into->time = timed ? into->time + other->time : MP_UNKNOWN;
    into->last_call = MP_UNKNOWN;
}

static gboolean sums_fit(const GArray *buckets, const MpBucket *added)
{
    gint64 calls = added->calls;
    gint64 time = MAX(added->time, 0);

    for (guint i = 0; i < buckets->len; i++) {
        const MpBucket *bucket = &g_array_index(buckets, MpBucket, i);

        if (__builtin_add_overflow(calls, bucket->calls, &calls) ||
            __builtin_add_overflow(time, MAX(bucket->time, 0), &time))
            return FALSE;
    }
    return TRUE;
}

gboolean mp_histogram_add(GArray *buckets, MpBucket bucket)
{
    guint i = 0;

    if (!sums_fit(buckets, &bucket))
        return FALSE;
    while (i < buckets->len && lies_below(&g_array_index(buckets, MpBucket, i), &bucket))
        i++;
    while (i < buckets->len && !lies_below(&bucket, &g_array_index(buckets, MpBucket, i))) {
        join(&bucket, &g_array_index(buckets, MpBucket, i));
        g_array_remove_index(buckets, i);
    }
    g_array_insert_val(buckets, i, bucket);
    return TRUE;
}

void mp_histogram_forget_last_calls(GArray *buckets)
{
    for (guint i = 0; i < buckets->len; i++)
        g_array_index(buckets, MpBucket, i).last_call = MP_UNKNOWN;
}
