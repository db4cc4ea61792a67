#include "symbols/mp-address-map.h"

#include "base/mp-memory.h"

void mp_address_map_init(MpAddressMap *map, gsize expected)
{
    gsize size = 64;

    while (size / 8 * 5 < expected)
        size *= 2;
    *map = (MpAddressMap){ .slots = MP_NEW_ARRAY(MpAddressSlot, size), .mask = size - 1 };
}

void mp_address_map_clear(MpAddressMap *map)
{
    g_clear_pointer(&map->slots, g_free);
}

static void place(MpAddressMap *map, MpAddressSlot slot)
{
    gsize position = mp_address_map_home(map, slot.address);

    while (map->slots[position].id_plus_one != 0)
        position = (position + 1) & map->mask;
    map->slots[position] = slot;
    map->count++;
}

void mp_address_map_insert(MpAddressMap *map, guint64 address, MpFunctionId function)
{
    if (map->count > map->mask / 8 * 5) {
        MpAddressMap old = *map;

        mp_address_map_init(map, old.mask + 1);
        for (gsize i = 0; i <= old.mask; i++) {
            if (old.slots[i].id_plus_one != 0)
                place(map, old.slots[i]);
        }
        mp_address_map_clear(&old);
    }
    place(map, (MpAddressSlot){ address, function + 1 });
}
