/*
 * From a procedure's address to its function. Unlike MpIndex it holds the keys itself, in buckets
 * of one cache line, so nearly every lookup has one miss and no branch that is hard to predict.
 */
#pragma once
#include "model/mp-function.h"

#define MP_BUCKET_ADDRESSES 5

typedef struct {
    guint64 addresses[MP_BUCKET_ADDRESSES];
    guint32 ids_plus_one[MP_BUCKET_ADDRESSES];
    guint32 count; /* what does not fit is in the buckets that follow */
} MpAddressBucket;

typedef struct {
    gpointer memory;
    MpAddressBucket *buckets; /* in @memory, aligned */
    guint32 n_buckets;
    gsize count;
} MpAddressMap;

/* Starts an empty map, with room for about @expected addresses. */
void mp_address_map_init(MpAddressMap *map, gsize expected);
void mp_address_map_clear(MpAddressMap *map);

static inline guint32 mp_address_map_home(const MpAddressMap *map, guint64 address)
{
    return (guint32)((guint64)mp_hash_pair(address, 0) * map->n_buckets >> 32);
}

static inline guint32 mp_address_map_after(const MpAddressMap *map, guint32 position)
{
    return position + 1 < map->n_buckets ? position + 1 : 0;
}

static inline void mp_address_map_prefetch(const MpAddressMap *map, guint64 address)
{
    mp_prefetch(&map->buckets[mp_address_map_home(map, address)]);
}

/* Returns the function at @address, or MP_NONE. */
static inline MpFunctionId mp_address_map_find(const MpAddressMap *map, guint64 address)
{
    for (guint32 at = mp_address_map_home(map, address);; at = mp_address_map_after(map, at)) {
        const MpAddressBucket *bucket = &map->buckets[at];
        guint32 id_plus_one = 0;

#pragma GCC unroll 8
        for (int i = 0; i < MP_BUCKET_ADDRESSES; i++)
            id_plus_one |= bucket->ids_plus_one[i] & -(guint32)(bucket->addresses[i] == address);
        if (id_plus_one != 0 || bucket->count < MP_BUCKET_ADDRESSES)
            return id_plus_one - 1;
    }
}

/* @address must not be there yet. */
void mp_address_map_insert(MpAddressMap *map, guint64 address, MpFunctionId function);
