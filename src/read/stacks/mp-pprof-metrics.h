/* pprof's sample types, as metrics. */
#pragma once
#include "read/stacks/mp-pprof-scan.h"

/* Adds one for each type. @out_factors gets, for each, how many base units the file's unit is. */
gboolean mp_pprof_add_metrics(MpReading *reading, const MpPprofFile *file, gint64 *out_factors,
                              GError **error);

/* Once the costs are in: works out how many samples each has, and which is to be reported. */
void mp_pprof_finish_metrics(const MpReading *reading);
