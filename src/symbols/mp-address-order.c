#include "symbols/mp-address-order.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

static guint64 address_of(gconstpointer item)
{
    return *(const guint64 *)item;
}

typedef struct {
    const char *data;
    gsize item_size;
} Items;

static guint64 address_key(guint32 item, guint key G_GNUC_UNUSED, gconstpointer data)
{
    const Items *items = data;

    return address_of(items->data + item * items->item_size);
}

/* The kernel's list of symbols is long, and is usually sorted already. */
void mp_sort_by_address(GArray *array)
{
    gsize size = g_array_get_element_size(array);
    guint sorted = 1;

    while (sorted < array->len &&
           address_of(array->data + (sorted - 1) * size) <= address_of(array->data + sorted * size))
        sorted++;
    if (sorted >= array->len)
        return;

    g_autofree char *unsorted = g_memdup2(array->data, array->len * size);
    g_autofree guint32 *order = g_new(guint32, array->len);
    for (guint32 i = 0; i < array->len; i++)
        order[i] = i;
    mp_sort(
        order, array->len,
        &(MpOrder){ .n_numbers = 1, .number = address_key, .data = &(Items){ unsorted, size } });
    for (guint32 i = 0; i < array->len; i++)
        memcpy(array->data + i * size, unsorted + order[i] * size, size);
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
