#include "symbols/symbolizer/mp-ranges.h"

static guint32 first_open_at(const MpRange *items, guint32 index, guint64 address)
{
    while (index != MP_NONE && items[index].end <= address)
        index = items[index].outer;
    return index;
}

void mp_ranges_link(GArray *ranges)
{
    MpRange *items = (MpRange *)ranges->data;

    for (guint32 i = 0; i < ranges->len; i++)
        items[i].outer = first_open_at(items, i > 0 ? i - 1 : MP_NONE, items[i].start);
}

const MpRange *mp_ranges_find(const GArray *ranges, guint64 address)
{
    const MpRange *items = (const MpRange *)ranges->data;
    guint count = mp_count_below(ranges, address + 1);
    guint32 index = first_open_at(items, count > 0 ? count - 1 : MP_NONE, address);

    return index != MP_NONE ? &items[index] : NULL;
}
