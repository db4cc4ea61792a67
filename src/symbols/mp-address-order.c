#include "symbols/mp-address-order.h"

#include "base/mp-memory.h"

void mp_address_order_init(MpAddressOrder *order, const GArray *items)
{
    gsize item_size = g_array_get_element_size((GArray *)items);
    guint32 count = items->len;
    guint64 *addresses = MP_NEW_ARRAY(guint64, count);

    *order = (MpAddressOrder){ .addresses = addresses, .count = count };
    if (count == 0)
        return;
    for (guint32 i = 0; i < count; i++)
        memcpy(&addresses[i], items->data + i * item_size, sizeof *addresses);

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
