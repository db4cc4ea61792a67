/* The figures of one metric: calls, cycles and inclusive costs, by the best evidence it has. */
#pragma once
#include "analyze/mp-propagate.h"
#include "model/mp-profile.h"

typedef struct {
    const MpFunctionId *members; /* in no useful order */
    guint32 n_members;
    gint64 self;
    MpCost inclusive;
    gint64 calls;             /* from outside the cycle, or MP_UNKNOWN */
    gint64 internal_calls;    /* from one member to another, or MP_UNKNOWN */
    gboolean has_inner_costs; /* the cost of those calls was measured */
} MpCycle;

/* Arrays are by function unless they say otherwise. */
typedef struct {
    const MpProfile *profile;
    const MpMetric *metric;
    guint32 n_functions;
    const gint64 *self;
    gint64 *calls;      /* from other functions or from nowhere known; or MP_UNKNOWN */
    gint64 *self_calls; /* direct recursion; or MP_UNKNOWN */
    guint8 *active;     /* it has cost, calls or arcs, and so belongs in a listing */
    const MpArcs *arcs; /* the profile's, or derived from its stacks; merged */
    guint32 *cycle_of;  /* 0, or the cycle's number: its index plus 1 */
    MpCycle *cycles;    /* hottest first; none where there are stacks */
    guint32 n_cycles;
    MpComponents *components;   /* NULL unless the evidence is estimated or arcs */
    MpPropagation *propagation; /* NULL unless costs had to be shared out by calls */

    /* Private. */
    gint64 *measured;
    MpArcs own_arcs;
    MpColumn own_arc_costs;
} MpAnalysis;

/* @profile is sealed, and must outlive the analysis. @metric is one of its own. */
MpAnalysis *mp_analysis_new(const MpProfile *profile, const MpMetric *metric);

/* For a flat listing: arcs are not derived from stacks. */
MpAnalysis *mp_analysis_new_flat(const MpProfile *profile, const MpMetric *metric);

void mp_analysis_free(MpAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpAnalysis, mp_analysis_free)

static inline MpCost mp_analysis_inclusive(const MpAnalysis *analysis, MpFunctionId function)
{
    if (analysis->propagation == NULL)
        return (MpCost)analysis->measured[function];
    return (MpCost)analysis->self[function] + analysis->propagation->children[function];
}

/* The self cost of @function, plus its calls that leave its cycle. These add up to the cycle's. */
MpCost mp_analysis_own_cost(const MpAnalysis *analysis, MpFunctionId function);

/* The inclusive cost of the cycle that @member is in, or else its own. */
static inline MpCost mp_analysis_component_cost(const MpAnalysis *analysis, MpFunctionId member)
{
    guint32 cycle = analysis->cycle_of[member];

    return cycle != 0 ? analysis->cycles[cycle - 1].inclusive
                      : mp_analysis_inclusive(analysis, member);
}

/* Whether an arc is a self call or stays within a cycle, and so carries nothing. */
static inline gboolean mp_analysis_arc_is_inner(const MpAnalysis *analysis, MpArc arc)
{
    return arc.caller == arc.callee ||
           (analysis->cycle_of[arc.caller] != 0 &&
            analysis->cycle_of[arc.caller] == analysis->cycle_of[arc.callee]);
}

/* The inclusive cost that the arc at @index carries. */
MpCost mp_analysis_arc_cost(const MpAnalysis *analysis, guint32 index);

/*
 * What was measured on an arc from one member of a cycle to another, up to the cycle's cost; NAN if
 * it was not, and for any other arc. Under recursion it counts the same work once for each level.
 */
MpCost mp_analysis_inner_arc_cost(const MpAnalysis *analysis, guint32 index);

/*
 * Whether that cost is only an estimate, because recursion counted the same work on the arc more
 * than once. It is then cut to the cycle's cost, or is more than one end of the arc costs.
 */
gboolean mp_analysis_arc_is_overcounted(const MpAnalysis *analysis, guint32 index);

/* The calls of the arc at @index, or MP_UNKNOWN. */
static inline gint64 mp_analysis_arc_calls(const MpAnalysis *analysis, guint32 index)
{
    return analysis->profile->counts_calls ? analysis->arcs->items[index].calls : MP_UNKNOWN;
}

/*
 * Returns: (transfer full): by function, whether it was called from nowhere known or by nothing.
 * A cycle with no known way in may have been entered at any member, so all of them are roots, and
 * every function is reached from a root. @components are those of @arcs.
 */
guint8 *mp_find_roots(const MpProfile *profile, const MpArcs *arcs, const MpComponents *components);

/*
 * Returns: (transfer full) (nullable): by function, the standard error of its self cost that is
 * due to sampling, from the weights of its own samples. NULL if the metric is not sampled.
 */
double *mp_analysis_self_errors(const MpAnalysis *analysis);

/* Estimates that differ only by the order of summing come out equal here, and so sort alike. */
double mp_cost_sort_key(MpCost cost);
