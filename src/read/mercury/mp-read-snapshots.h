/* Mercury's Prof.Snapshots. */
#pragma once
#include "base/mp-input.h"
#include "model/mp-snapshots.h"

typedef struct {
    gboolean include_runtime;  /* count the runtime's own structures */
    gboolean no_recalculation; /* take words as recorded, not from the collector's size classes */
} MpSnapshotReadOptions;

MpSnapshots *mp_read_snapshots(MpInput *input, const MpSnapshotReadOptions *options,
                               GError **error);
