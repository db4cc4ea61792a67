/* The second pass over a recording, which adds its samples to the profile. */
#pragma once
#include "read/perf-data/mp-perf-chain.h"

gboolean mp_perf_read_samples(MpReading *reading, const MpChainContext *context,
                              MpSymbolizer *symbolizer, GError **error);
