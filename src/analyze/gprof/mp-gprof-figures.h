/* Every figure of a listing in gprof's layout: by gprof's own rules, or from any analysis. */
#pragma once
#include "analyze/gprof/mp-gprof-counts.h"
#include "analyze/mp-analysis.h"

typedef struct {
    double self, children;
} MpGprofTimes;

/* A function, or a cycle as a whole. */
typedef struct {
    const char *symbol; /* breaks ties; NULL for a cycle */
    MpGprofTimes flat;
    MpGprofTimes graph; /* less than @flat where only the time under some callers counts */
    gint64 calls;
    gint64 self_calls; /* for a cycle, those from one member to another */
    guint32 cycle;     /* its number, or 0 */
    guint8 in_flat;
    guint8 in_graph; /* else its index number is in round brackets, and it has no entry */
    guint8 no_entry; /* it is a line, which has none in any case */
    guint8 in_index;
} MpGprofRow;

typedef struct {
    guint32 n_functions, n_cycles;
    MpGprofRow *rows; /* the functions, and then the cycles by number */
    double flat_total, graph_total;

    /* Those of cycle n are members[first_member[n - 1]] up to members[first_member[n]]. */
    guint32 *first_member;
    MpFunctionId *members;

    const MpArcs *arcs;
    MpCallers *callers; /* oldest arc first */
    MpGprofTimes *arc_times;
} MpGprofFigures;

/* @counts and @symbols must outlive the figures, and likewise @analysis. */
MpGprofFigures *mp_gprof_figures_new(const MpGprofCounts *counts, const MpGprofSymbols *symbols,
                                     const MpGprofSelection *selection);
MpGprofFigures *mp_gprof_figures_from_analysis(const MpAnalysis *analysis);

void mp_gprof_figures_free(MpGprofFigures *figures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGprofFigures, mp_gprof_figures_free)

/* The row of @function's cycle, or else its own. */
static inline MpGprofRow *mp_gprof_whole(const MpGprofFigures *figures, MpFunctionId function)
{
    guint32 cycle = figures->rows[function].cycle;

    return &figures->rows[cycle != 0 ? figures->n_functions + cycle - 1 : function];
}
