/*
 * From a procedure's address to its function. Unlike MpIndex it holds the keys itself, so a lookup
 * touches one cache line.
 */
#pragma once
#include "model/mp-function.h"

typedef struct {
    guint64 address;
    guint32 id_plus_one;
} MpAddressSlot;

typedef struct {
    MpAddressSlot *slots;
    gsize mask;
    gsize count;
} MpAddressMap;

/* Starts an empty map, with room for about @expected addresses. */
void mp_address_map_init(MpAddressMap *map, gsize expected);
void mp_address_map_clear(MpAddressMap *map);

static inline gsize mp_address_map_home(const MpAddressMap *map, guint64 address)
{
    return (gsize)mp_hash_mix(0, address) & map->mask;
}

static inline void mp_address_map_prefetch(const MpAddressMap *map, guint64 address)
{
    __builtin_prefetch(&map->slots[mp_address_map_home(map, address)]);
}

/* Returns the function at @address, or MP_NONE. */
static inline MpFunctionId mp_address_map_find(const MpAddressMap *map, guint64 address)
{
    gsize position = mp_address_map_home(map, address);

    while (map->slots[position].address != address && map->slots[position].id_plus_one != 0)
        position = (position + 1) & map->mask;
    return map->slots[position].id_plus_one - 1;
}

/* @address must not be there yet. */
void mp_address_map_insert(MpAddressMap *map, guint64 address, MpFunctionId function);
