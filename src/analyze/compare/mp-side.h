/* One side of a comparison: the sum of its runs, and enough of each run to tell how they vary. */
#pragma once
#include "analyze/filter/mp-transform.h"
#include "analyze/mp-analysis.h"

typedef enum {
    MP_BASE,
    MP_NEW,
    MP_N_SIDES,
} MpSideId;

typedef struct {
    MpFunctionId function;
    double cost;
} MpSelfCost;

/* One input, which may be a saved sum of several runs. Costs are in whole units of the metric. */
typedef struct {
    double runs;
    double divisor; /* its iterations, or else its runs */
    double total;
    GArray *costs; /* MpSelfCost, where that is not 0 */
} MpObservation;

/* The first and the last observation that had a function. */
typedef struct {
    guint32 first, last;
} MpSpan;

typedef struct {
    char *title;
    MpProfile *profile;   /* the sum; NULL while there is no run */
    GArray *observations; /* MpObservation */
    GArray *spans;        /* MpSpan, by function */
    GHashTable *files;    /* the set of source files, before any filter */
    double samples;       /* in all runs together; 0 if the metric is not sampled */

    /* Set by mp_side_seal. */
    MpMetric *metric;
    gint64 divisor; /* turns a sum into a mean: the iterations, or else the runs */

    /* Set by the comparison. */
    MpAnalysis *analysis;
    guint32 *row_of; /* by function: its row, or MP_NONE. No two functions share one */

    /* Private. */
    char *metric_name;
} MpSide;

/* How each run is taken. */
typedef struct {
    const char *metric;    /* or NULL for the inputs' own default */
    gboolean wants_intact; /* a damaged profile, or one with no cost, is an error */
    MpTransformOptions transform;
} MpLoadOptions;

MpSide *mp_side_new(const char *title);
void mp_side_free(MpSide *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSide, mp_side_free)

/* Takes @run, a sealed profile, filters it and adds it. @name is for messages. */
gboolean mp_side_add(MpSide *side, MpProfile *run, const char *name, const MpLoadOptions *load,
                     GError **error);

/* Ends the adding. There must have been a run. */
gboolean mp_side_seal(MpSide *side, GError **error);

/* Makes each function f a part of @leaders[f], which is its own leader. */
gboolean mp_side_merge(MpSide *side, const MpFunctionId *leaders, GError **error);

/* @sum, a figure of all the side's runs together, as one of a run or of an iteration. */
static inline MpCost mp_side_mean(const MpSide *side, MpCost sum)
{
    return sum / (MpCost)side->divisor;
}

/* Whether filters worked on it in proportion, for want of stacks. It has been analysed. */
gboolean mp_side_is_filtered_graph(const MpSide *side);
