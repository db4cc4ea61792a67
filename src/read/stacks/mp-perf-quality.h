/* Faults of a recording that perf does not report: frames without names, and incomplete stacks. */
#pragma once
#include "read/mp-sample.h"

/* All zero is nothing seen. */
typedef struct {
    gint64 samples, frameless, unchained, cut, too_deep, reversed;
    gint64 frames, unknown_frames, unknown_leaves;
    guint8 *traits; /* by function */
    gsize n_traits;
} MpPerfQuality;

/* @is_chain: the frames are a call chain, and not just the place of the sample. */
void mp_perf_quality_count(MpPerfQuality *quality, const MpSampleBuilder *sample,
                           gboolean is_chain);

/* Warns of what is common enough to mislead, with the way to record better. */
void mp_perf_quality_warn(const MpPerfQuality *quality, const char *path, GPtrArray *warnings);

void mp_perf_quality_clear(MpPerfQuality *quality);
