#include "model/mp-snapshots.h"

static void clear_snapshot(gpointer snapshot)
{
    g_array_unref(((MpSnapshot *)snapshot)->sites);
}

MpSnapshots *mp_snapshots_new(void)
{
    MpSnapshots *snapshots = g_new(MpSnapshots, 1);

    snapshots->strings = mp_strings_new();
    snapshots->items = g_array_new(FALSE, FALSE, sizeof(MpSnapshot));
    g_array_set_clear_func(snapshots->items, clear_snapshot);
    return snapshots;
}

void mp_snapshots_free(MpSnapshots *snapshots)
{
    g_array_unref(snapshots->items);
    mp_strings_free(snapshots->strings);
    g_free(snapshots);
}

MpSnapshot *mp_snapshots_add(MpSnapshots *snapshots, MpText name)
{
    MpSnapshot snapshot = { .name = mp_strings_copy(snapshots->strings, name),
                            .sites = g_array_new(FALSE, FALSE, sizeof(MpSite)) };

    g_array_append_val(snapshots->items, snapshot);
    return &g_array_index(snapshots->items, MpSnapshot, snapshots->items->len - 1);
}
