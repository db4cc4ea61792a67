/*
 * An arc from outside its callee's cycle keeps its cost. What is then missing of the callee's
 * inclusive cost is shared among the arcs from within the cycle, and self calls get nothing. Any
 * remainder is cost that the function had as a root, and goes on an arc from outside.
 */
#include "view/mp-call-costs.h"

#include "base/mp-memory.h"

#include <math.h>

/* Arcs that are timed apart disagree a little. A remainder below this share is taken for that. */
#define NOISE 0.01L

typedef struct {
    MpCallCosts *costs;
    MpMetricCosts *out;
    const MpAnalysis *analysis;
    const MpComponents *components;
    const MpCallers *callers;
    gboolean takes_calls; /* all analyses have the same calls, which must be added only once */
} Fit;

static gint64 round_cost(MpCost cost)
{
    return (gint64)roundl(CLAMP(cost, (MpCost)-G_MAXINT64, (MpCost)G_MAXINT64));
}

static gboolean is_inner(const Fit *fit, MpArc arc)
{
    return fit->components->of[arc.caller] == fit->components->of[arc.callee];
}

/* An inner arc's weight in sharing the missing cost: its measured cost, or else its calls. */
static MpCost inner_weight(const Fit *fit, guint32 index)
{
    const MpAnalysis *analysis = fit->analysis;
    MpArc arc = analysis->arcs->items[index];

    if (arc.caller == arc.callee)
        return 0;
    if (analysis->metric->evidence == MP_EVIDENCE_ESTIMATED)
        return (MpCost)arc.calls;
    if (analysis->metric->evidence == MP_EVIDENCE_ARCS)
        return (MpCost)mp_metric_get(analysis->metric, MP_COLUMN_ARC, index);
    return mp_analysis_arc_cost(analysis, index);
}

/* What to multiply the weights of the inner arcs into @callee by. */
static MpCost scale_of_weights(const Fit *fit, MpFunctionId callee)
{
    const MpAnalysis *analysis = fit->analysis;
    MpCost missing = mp_analysis_inclusive(analysis, callee);
    MpCost weights = 0;

    for (guint32 i = fit->callers->first[callee]; i < fit->callers->first[callee + 1]; i++) {
        guint32 index = fit->callers->indexes[i];

        if (is_inner(fit, analysis->arcs->items[index]))
            weights += inner_weight(fit, index);
        else
            missing -= mp_analysis_arc_cost(analysis, index);
    }
    if (weights == 0 || missing / weights < 0)
        return 0;
    return analysis->metric->evidence == MP_EVIDENCE_ESTIMATED ? missing / weights
                                                               : MIN(missing / weights, 1);
}

static gboolean add_arc(const Fit *fit, MpArc arc, gint64 cost)
{
    arc.calls = fit->takes_calls ? arc.calls : 0;
    return mp_column_add(&fit->out->arc_costs, mp_arcs_append(&fit->costs->arcs, arc), cost);
}

/* Sums are rounded, and not each arc, so that the arcs add up to the rounded whole. */
static gboolean fit_arcs_into(const Fit *fit, MpFunctionId callee)
{
    const MpAnalysis *analysis = fit->analysis;
    guint32 first = fit->callers->first[callee];
    guint32 end = fit->callers->first[callee + 1];
    MpCost scale = scale_of_weights(fit, callee);
    MpCost inclusive = mp_analysis_inclusive(analysis, callee);
    MpCost sum = 0;
    MpArc from_outside = { fit->costs->outside, callee, MAX(analysis->calls[callee], 0) };

    for (guint32 i = first; i < end; i++) {
        guint32 index = fit->callers->indexes[i];
        MpArc arc = analysis->arcs->items[index];
        MpCost before = roundl(sum);

        sum += is_inner(fit, arc) ? inner_weight(fit, index) * scale
                                  : mp_analysis_arc_cost(analysis, index);
        if (arc.caller != callee)
            from_outside.calls = MAX(from_outside.calls - arc.calls, 0);
        if (!add_arc(fit, arc, round_cost(roundl(sum) - before)))
            return FALSE;
    }

    gint64 remainder = round_cost(roundl(inclusive) - roundl(sum));
    if (analysis->metric->evidence != MP_EVIDENCE_STACKS && from_outside.calls == 0 &&
        (MpCost)remainder <= MAX(inclusive * NOISE, 1))
        remainder = 0;
    fit->out->inclusive[callee] = round_cost(inclusive);
    return (remainder == 0 && from_outside.calls == 0) || add_arc(fit, from_outside, remainder);
}

static gboolean add_metric(MpCallCosts *costs, const MpAnalysis *analysis, gboolean takes_calls)
{
    g_autoptr(MpComponents) components = mp_components_find(analysis->arcs, analysis->n_functions);
    g_autoptr(MpCallers) callers = mp_callers_new(analysis->arcs, analysis->n_functions);
    MpMetricCosts *out = &costs->metrics[costs->n_metrics++];
    Fit fit = { costs, out, analysis, components, callers, takes_calls };
    g_autofree MpColumn **columns = MP_NEW_ARRAY(MpColumn *, costs->n_metrics);

    out->metric = analysis->metric;
    out->inclusive = MP_NEW_ARRAY(gint64, analysis->n_functions);
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        costs->active[id] |= analysis->active[id];
        if (!fit_arcs_into(&fit, id))
            return FALSE;
    }
    for (guint i = 0; i < costs->n_metrics; i++)
        columns[i] = &costs->metrics[i].arc_costs;
    mp_arcs_merge(&costs->arcs, costs->outside + 1, columns, costs->n_metrics);
    return TRUE;
}

/* A root that nothing calls needs no arc from outside: viewers add up the arcs out of it. */
static void drop_needless_arcs(MpCallCosts *costs)
{
    MpArcs *arcs = &costs->arcs;
    g_autofree guint8 *called = MP_NEW_ARRAY(guint8, costs->outside);
    guint32 kept = arcs->first[costs->outside];

    for (guint32 i = 0; i < kept; i++)
        called[arcs->items[i].callee] = TRUE;
    for (guint32 i = kept; i < arcs->count; i++) {
        if (!called[arcs->items[i].callee] && arcs->items[i].calls == 0)
            continue;
        for (guint m = 0; m < costs->n_metrics; m++)
            costs->metrics[m].arc_costs.costs[kept] = costs->metrics[m].arc_costs.costs[i];
        arcs->items[kept++] = arcs->items[i];
    }
    arcs->count = arcs->merged_count = arcs->first[costs->outside + 1] = kept;
}

MpCallCosts *mp_call_costs_new(const MpAnalysis *first)
{
    const MpProfile *profile = first->profile;
    g_autoptr(MpCallCosts) costs = g_new0(MpCallCosts, 1);

    costs->outside = profile->n_functions;
    costs->active = MP_NEW_ARRAY(guint8, profile->n_functions);
    costs->metrics = g_new0(MpMetricCosts, profile->metrics->len);
    if (!add_metric(costs, first, TRUE))
        return NULL;
    for (guint i = 0; i < profile->metrics->len; i++) {
        if (mp_profile_metric(profile, i) == first->metric)
            continue;

        g_autoptr(MpAnalysis) analysis = mp_analysis_new(profile, mp_profile_metric(profile, i));
        if (!add_metric(costs, analysis, FALSE))
            return NULL;
    }
    drop_needless_arcs(costs);
    return g_steal_pointer(&costs);
}

void mp_call_costs_free(MpCallCosts *costs)
{
    for (guint i = 0; i < costs->n_metrics; i++) {
        mp_column_clear(&costs->metrics[i].arc_costs);
        g_free(costs->metrics[i].inclusive);
    }
    mp_arcs_clear(&costs->arcs);
    g_free(costs->metrics);
    g_free(costs->active);
    g_free(costs);
}
