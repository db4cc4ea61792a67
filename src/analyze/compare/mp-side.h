/* One side of a comparison: the sum of a build's runs, and each run's own costs. */
#pragma once
#include "analyze/filter/mp-transform.h"
#include "analyze/mp-analysis.h"
#include "model/mp-matching.h"

typedef enum {
    MP_BASE,
    MP_NEW,
    MP_N_SIDES,
} MpSideId;

typedef struct {
    MpFunctionId function;
    double cost;
} MpSelfCost;

typedef struct {
    MpFunctionId function;
    GArray *buckets; /* see mp-histogram.h */
} MpFunctionLatency;

/*
 * One input, which may be a saved sum of several runs. It does not change once it is made. Costs
 * are in whole units of the metric, and functions are those of the side's profile.
 */
typedef struct {
    double runs;
    double divisor; /* its iterations, or else its runs */
    double total, unattributed;
    GArray *costs;     /* MpSelfCost, where that is not 0 */
    GArray *calls;     /* likewise, calls from other functions; empty unless they were asked for */
    GArray *latencies; /* MpFunctionLatency */
} MpObservation;

typedef struct {
    char *title;
    MpProfile *profile;   /* the sum; NULL while there is no run */
    GArray *observations; /* MpObservation */
    GArray *spans;        /* MpSpan, by function */
    GPtrArray *runs; /* MpProfile: each input before any filter; empty unless they were asked for */
    GHashTable *files; /* the set of source files, before any filter */
    double samples;    /* in all runs together; 0 if that is not known */

    /* Set by mp_side_seal. */
    MpMetric *metric;
    gint64 divisor; /* turns a sum into a mean: the iterations, or else the runs */

    /* Set by the comparison. */
    MpAnalysis *analysis;
    guint32 *row_of; /* by function: its row, or MP_NONE. No two functions share one */

    /* Private. */
    char *metric_name;
    GHashTable *run_ids;   /* the first input that had each */
    MpFunctionId *leaders; /* as given to mp_side_merge, or NULL */
    double *table;         /* see mp_side_runs */
} MpSide;

/* How each run is taken. */
typedef struct {
    const char *metric;    /* or NULL for the inputs' own default */
    gboolean wants_intact; /* a profile that is damaged, cut, crashed or empty is an error */
    gboolean keeps_calls;  /* of each run, for mp_side_count_calls */
    gboolean keeps_runs;   /* see MpSide.runs */
    MpTransformOptions transform;
} MpLoadOptions;

MpSide *mp_side_new(const char *title);
void mp_side_free(MpSide *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSide, mp_side_free)

/* Takes @run, a sealed profile, filters it and adds it. @name is for messages. */
gboolean mp_side_add(MpSide *side, MpProfile *run, const char *name, const MpLoadOptions *load,
                     GError **error);

/* Makes the side ready to be compared. There must have been a run. */
gboolean mp_side_seal(MpSide *side, GError **error);

/*
 * A comparison takes its sides. To get a verdict on the runs so far and then add more, give it
 * copies. Returns: (transfer full): a sealed copy of @side, which has a run.
 */
MpSide *mp_side_copy(MpSide *side, GError **error);

/* Takes @leaders, and makes each function f a part of @leaders[f], which is its own leader. */
gboolean mp_side_merge(MpSide *side, MpFunctionId *leaders, GError **error);

/* The function that an observation's @function has become a part of. */
static inline MpFunctionId mp_side_leader(const MpSide *side, MpFunctionId function)
{
    return side->leaders != NULL ? side->leaders[function] : function;
}

static inline const MpObservation *mp_side_observation(const MpSide *side, guint index)
{
    return &g_array_index(side->observations, MpObservation, index);
}

/* Makes the table that the functions below read. It comes after any merging. */
void mp_side_tabulate(MpSide *side);

/* The length of the arrays that mp_side_runs gives. */
static inline gsize mp_side_stride(const MpSide *side)
{
    return side->observations->len + 1;
}

/*
 * Returns: (transfer none): the self cost of @function in each input, as a mean of stored costs;
 * and last, the variance of its overall mean that is due to sampling.
 */
static inline const double *mp_side_runs(const MpSide *side, MpFunctionId function)
{
    return side->table + function * mp_side_stride(side);
}

static inline const double *mp_side_total_runs(const MpSide *side)
{
    return mp_side_runs(side, side->profile->n_functions);
}

static inline const double *mp_side_unattributed_runs(const MpSide *side)
{
    return mp_side_runs(side, side->profile->n_functions + 1);
}

/* Adds @fraction of @from to @to. Both are like mp_side_runs. */
static inline void mp_side_add_runs(const MpSide *side, double *to, const double *from,
                                    double fraction)
{
    for (gsize i = 0; i < mp_side_stride(side); i++)
        to[i] += fraction * from[i];
}

/* Fills @runs, zeros laid out as mp_side_runs, with the calls to @members (by function). */
void mp_side_count_calls(const MpSide *side, const guint8 *members, double *runs);

/* Whether every function costs the same in all inputs. */
gboolean mp_side_runs_agree(const MpSide *side);

/* @sum, a figure of all the side's runs together, as one of a run or of an iteration. */
static inline MpCost mp_side_mean(const MpSide *side, MpCost sum)
{
    return sum / (MpCost)side->divisor;
}

/* Whether filters worked on it in proportion, because it has no stacks. It has been analysed. */
gboolean mp_side_is_filtered_graph(const MpSide *side);
