/* Heap snapshots, as mprof -s lists them. */
#pragma once
#include "base/mp-output.h"
#include "model/mp-snapshots.h"

typedef struct {
    gboolean by_type; /* group by type, not by procedure */
    gboolean brief;   /* just the groups */
    gboolean no_demangle;
} MpSnapshotWriteOptions;

void mp_write_snapshots(const MpSnapshots *snapshots, const MpSnapshotWriteOptions *options,
                        MpOutput *out);
