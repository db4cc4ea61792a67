/* Sorting and searching arrays of structures that start with a guint64 address. */
#pragma once
#include "base/mp-index.h"

/* Items with one address keep their order. */
void mp_sort_by_address(GArray *array);

/* How many of the sorted @items start below @address. */
guint mp_count_below(const GArray *items, guint64 address);

/* For many searches: takes about one step for each, where the addresses are evenly spread. */
typedef struct {
    guint64 *addresses;
    guint32 count;

    /* Private: the addresses in bucket b are those from first[b] up to first[b + 1]. */
    guint32 *first;
    guint shift;
} MpAddressOrder;

/* @items must be sorted. */
void mp_address_order_init(MpAddressOrder *order, const GArray *items);
void mp_address_order_clear(MpAddressOrder *order);

/* Whether @address is past the first and before the last. @out_bucket then gets its bucket. */
static inline gboolean mp_address_order_bucket(const MpAddressOrder *order, guint64 address,
                                               gsize *out_bucket)
{
    if (order->count == 0 || address < order->addresses[0] ||
        address >= order->addresses[order->count - 1])
        return FALSE;
    *out_bucket = (gsize)((address - order->addresses[0]) >> order->shift);
    return TRUE;
}

/*
 * For a loop of lookups: starts the first step of one for @later, and the second for @sooner.
 * Returns an index at or near that which @sooner will find.
 */
static inline guint32 mp_address_order_prefetch(const MpAddressOrder *order, guint64 later,
                                                guint64 sooner)
{
    gsize bucket;

    if (mp_address_order_bucket(order, later, &bucket))
        mp_prefetch(&order->first[bucket]);
    if (!mp_address_order_bucket(order, sooner, &bucket))
        return 0;
    mp_prefetch(&order->addresses[order->first[bucket]]);
    return order->first[bucket + 1] - 1;
}

/* The index of the last address that is at or below @address, or MP_NONE. */
static inline guint32 mp_address_order_find(const MpAddressOrder *order, guint64 address)
{
    gsize bucket;

    if (!mp_address_order_bucket(order, address, &bucket))
        return order->count == 0 || address < order->addresses[0] ? MP_NONE : order->count - 1;

    guint32 low = order->first[bucket];
    for (guint32 high = order->first[bucket + 1]; low < high;) {
        guint32 middle = low + (high - low) / 2;

        if (order->addresses[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}
