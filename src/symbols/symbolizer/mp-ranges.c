#include "symbols/symbolizer/mp-ranges.h"

#include "base/mp-sort.h"
#include "symbols/mp-address-order.h"

static guint64 start_of(guint32 item, guint key G_GNUC_UNUSED, gconstpointer items)
{
    return ((const MpRange *)items)[item].start;
}

/* The kernel's list of symbols is long, and is usually sorted already. */
void mp_ranges_sort(GArray *ranges)
{
    const MpRange *items = (const MpRange *)ranges->data;
    guint sorted = 1;

    while (sorted < ranges->len && items[sorted - 1].start <= items[sorted].start)
        sorted++;
    if (sorted >= ranges->len)
        return;

    g_autofree MpRange *unsorted = g_memdup2(items, ranges->len * sizeof *items);
    g_autofree guint32 *order = g_new(guint32, ranges->len);
    for (guint32 i = 0; i < ranges->len; i++)
        order[i] = i;
    mp_sort(order, ranges->len, &(MpOrder){ .n_numbers = 1, .number = start_of, .data = unsorted });
    for (guint32 i = 0; i < ranges->len; i++)
        g_array_index(ranges, MpRange, i) = unsorted[order[i]];
}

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
