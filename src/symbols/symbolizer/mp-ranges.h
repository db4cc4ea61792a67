/* Ranges of addresses that may lie inside each other, such as symbols or inlined calls. */
#pragma once
#include "symbols/mp-address-order.h"

typedef struct {
    guint64 start, end;
    const char *name; /* these two are the user's */
    guint32 tag;
    guint32 outer; /* private: the latest earlier range that is still open at @start, or MP_NONE */
} MpRange;

static inline GArray *mp_ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(MpRange));
}

/* Makes @ranges, sorted by address, ready for mp_ranges_find. */
void mp_ranges_link(GArray *ranges);

/* Returns: (nullable): the last of the ranges that hold @address, which is the innermost. */
const MpRange *mp_ranges_find(const GArray *ranges, guint64 address);
