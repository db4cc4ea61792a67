#include "read/mercury/mp-address-map.h"

#include "base/mp-memory.h"

enum {
    CACHE_LINE_BYTES = 64,
    MAX_MEAN_PER_BUCKET = 3,
};

G_STATIC_ASSERT(sizeof(MpAddressBucket) == CACHE_LINE_BYTES);

void mp_address_map_init(MpAddressMap *map, gsize expected)
{
    guint32 n_buckets = (guint32)(expected / MP_BUCKET_ADDRESSES * 2 + 16);
    char *memory = mp_array_alloc((gsize)n_buckets + 1, sizeof(MpAddressBucket));

    *map = (MpAddressMap){ .memory = memory,
                           .buckets = (gpointer)(memory + -(guintptr)memory % CACHE_LINE_BYTES),
                           .n_buckets = n_buckets };
}

void mp_address_map_clear(MpAddressMap *map)
{
    g_clear_pointer(&map->memory, g_free);
}

static void place(MpAddressMap *map, guint64 address, guint32 id_plus_one)
{
    guint32 at = mp_address_map_home(map, address);

    while (map->buckets[at].count == MP_BUCKET_ADDRESSES)
        at = mp_address_map_after(map, at);

    MpAddressBucket *bucket = &map->buckets[at];
    bucket->addresses[bucket->count] = address;
    bucket->ids_plus_one[bucket->count++] = id_plus_one;
    map->count++;
}

void mp_address_map_insert(MpAddressMap *map, guint64 address, MpFunctionId function)
{
    if (map->count >= (gsize)map->n_buckets * MAX_MEAN_PER_BUCKET) {
        MpAddressMap old = *map;

        mp_address_map_init(map, 2 * old.count);
        for (const MpAddressBucket *bucket = old.buckets; bucket < old.buckets + old.n_buckets;
             bucket++) {
            for (guint32 i = 0; i < bucket->count; i++)
                place(map, bucket->addresses[i], bucket->ids_plus_one[i]);
        }
        mp_address_map_clear(&old);
    }
    place(map, address, function + 1);
}
