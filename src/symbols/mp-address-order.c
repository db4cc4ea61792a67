#include "symbols/mp-address-order.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

static guint64 address_of(gconstpointer item)
{
    return *(const guint64 *)item;
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    return MP_COMPARE(address_of(a), address_of(b));
}

/* Unlike qsort, g_array_sort is documented to be stable. */
void mp_sort_by_address(GArray *items)
{
    g_array_sort(items, compare_addresses);
}

guint mp_count_below(const GArray *items, guint64 address)
{
    gsize item_size = g_array_get_element_size((GArray *)items);
    guint low = 0;

    for (guint high = items->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (address_of(items->data + middle * item_size) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void mp_address_order_init(MpAddressOrder *order, const GArray *items)
{
    gsize item_size = g_array_get_element_size((GArray *)items);
    guint32 count = items->len;
    guint64 *addresses = MP_NEW_ARRAY(guint64, count);

    *order = (MpAddressOrder){ .addresses = addresses, .count = count };
    if (count == 0)
        return;
    for (guint32 i = 0; i < count; i++)
        addresses[i] = address_of(items->data + i * item_size);

    guint64 span = addresses[count - 1] - addresses[0];
    while (span >> order->shift > 2 * (guint64)count)
        order->shift++;

    gsize buckets = (gsize)(span >> order->shift) + 1;
    order->first = MP_NEW_ARRAY(guint32, buckets + 1);
    for (guint32 i = 0; i < count; i++)
        order->first[((addresses[i] - addresses[0]) >> order->shift) + 1]++;
    for (gsize bucket = 1; bucket <= buckets; bucket++)
        order->first[bucket] += order->first[bucket - 1];
}

void mp_address_order_clear(MpAddressOrder *order)
{
    g_clear_pointer(&order->addresses, g_free);
    g_clear_pointer(&order->first, g_free);
}
