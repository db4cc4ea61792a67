/* A pprof profile's sample types as metrics, and how many samples lie behind their values. */
#pragma once
#include "read/mp-sample.h"
#include "read/stacks/mp-pprof-scan.h"

/* For one sample type. */
typedef struct {
    gint64 factor;   /* from the file's unit to the metric's */
    guint32 counter; /* the type whose value, in periods, counts this one's samples; or MP_NONE */
    gboolean has_negatives;
    double mean_weight; /* of a sample, as a comment of mprofc gives it; or 0 */
} MpPprofType;

/* Adds a metric for each sample type, fills @out_types, and applies mprofc's own comments. */
gboolean mp_pprof_add_metrics(MpReading *reading, const MpPprofFile *file, MpPprofType *out_types,
                              GError **error);

/* Adds the @values of @count samples to the stack that @builder has placed. FALSE on overflow. */
gboolean mp_pprof_add_values(MpSampleBuilder *builder, MpPprofType *types, const gint64 *values,
                             gint64 count);

/* After the last sample: counts the samples, and avoids a default metric that is all zeros. */
void mp_pprof_finish_metrics(const MpReading *reading, const MpPprofType *types);
