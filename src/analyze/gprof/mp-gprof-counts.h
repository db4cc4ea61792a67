/* The samples and calls of a gmon.out, charged to symbols as gprof charges them. */
#pragma once
#include "analyze/gprof/mp-gprof-selection.h"
#include "model/mp-arcs.h"
#include "model/mp-gmon.h"

typedef struct {
    double *samples; /* by symbol */
    double total;    /* with those in no symbol, and without those of symbols not selected */
    MpArcs arcs;     /* merged */
    guint32 *ages;   /* by arc: lower for a pair that came earlier in the input */
} MpGprofCounts;

/* Also takes out of @gmon the arcs that are not selected. Fails if the calls overflow. */
MpGprofCounts *mp_gprof_counts_new(MpGmon *gmon, const MpGprofSymbols *symbols,
                                   const MpGprofSelection *selection, GError **error);
void mp_gprof_counts_free(MpGprofCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGprofCounts, mp_gprof_counts_free)
