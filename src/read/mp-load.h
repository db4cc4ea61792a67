/* Reads runs, in parallel where there are cores for it. The result never depends on how many. */
#pragma once
#include "read/mp-runs.h"

/* Takes @profile, the sealed profile of @run. Called in order, on the caller's thread. */
typedef gboolean (*MpRunFunc)(MpProfile *profile, const MpRun *run, gpointer data, GError **error);

/*
 * Reads each of @runs for @func. An empty file is skipped, with a warning in @warnings; if all
 * are empty, that is the error.
 */
gboolean mp_load_each(const GPtrArray *runs, const MpReadOptions *options, GPtrArray *warnings,
                      MpRunFunc func, gpointer data, GError **error);

/* Returns: (transfer full): the sealed sum of @runs. */
MpProfile *mp_load_sum(const GPtrArray *runs, const MpReadOptions *options, GError **error);
