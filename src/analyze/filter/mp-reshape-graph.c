/*
 * Filters on a graph assume, as estimates do, that every call to a function costs alike. Then the
 * part of a function's cost that has come through a match is the mean of its callers' parts,
 * weighted by what their arcs carry; and the part that will go through one lower down follows from
 * its callees' likewise.
 */
#include "analyze/filter/mp-reshape.h"

#include "analyze/mp-subtree-cost.h"

#include <math.h>

typedef struct {
    const guint8 *named;   /* by the pattern */
    const guint8 *matched; /* those, and the members of their cycles that run only under them */
    gboolean keep;
} Filter;

/* What a component receives from above. */
typedef struct {
    double cost, cost_through;
    double calls, calls_through;
} Inflow;

static double inherited_part(const MpAnalysis *analysis, const guint8 *matched, guint32 component,
                             Inflow inflow)
{
    const MpComponents *components = analysis->components;
    const MpFunctionId *members = components->members + components->first[component];
    double cost = MAX(inflow.cost, fabs((double)mp_analysis_component_cost(analysis, members[0])));
    gboolean any_matched = FALSE;

    for (guint32 m = 0; m < mp_component_size(components, component); m++)
        any_matched |= matched[members[m]];
    if (inflow.cost == 0 && inflow.calls == 0)
        return any_matched ? 1 : 0; /* it is where the run started */
    if (inflow.cost > 0)
        return inflow.cost_through / cost;
    return inflow.calls_through / inflow.calls;
}

/*
 * Where a cycle's matched members have measured inclusive costs, those say how much the other
 * members did under them. Returns: (transfer full): by component, what must be added for that, as
 * a part of the others' cost that did not enter the cycle at a match. It may be negative.
 */
static double *find_corrections(const MpAnalysis *analysis, const Filter *filter)
{
    const MpComponents *components = analysis->components;
    g_autofree double *at_matches = MP_NEW_ARRAY(double, components->count);
    double *corrections = MP_NEW_ARRAY(double, components->count);

    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpFunctionId callee = analysis->arcs->items[i].callee;

        if (filter->matched[callee])
            at_matches[components->of[callee]] += (double)mp_analysis_arc_cost(analysis, i);
    }
    for (guint32 c = 0; c < analysis->n_cycles; c++) {
        guint32 component = components->of[analysis->cycles[c].members[0]];
        MpSubtreeCost subtree = mp_subtree_cost_measure(analysis, component, filter->matched);
        MpSubtreeCost named = mp_subtree_cost_measure(analysis, component, filter->named);
        double direct = subtree.whole > 0 ? at_matches[component] / (double)subtree.whole : 1;
        double missed = (double)mp_subtree_cost_spill(subtree) - direct;

        if (direct < 1 && (missed > 0 || subtree.least == named.most))
            corrections[component] = missed / (1 - direct);
    }
    return corrections;
}

/* Returns: (transfer full): by function, the part of its cost that is at or under a match. */
static double *find_parts_through(const MpAnalysis *analysis, const guint8 *matched,
                                  const double *corrections)
{
    const MpComponents *components = analysis->components;
    const MpArcs *arcs = analysis->arcs;
    g_autofree Inflow *inflows = MP_NEW_ARRAY(Inflow, components->count);
    double *through = MP_NEW_ARRAY(double, analysis->n_functions);

    for (guint32 component = components->count; component-- > 0;) {
        double inherited = inherited_part(analysis, matched, component, inflows[component]);

        for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
            MpFunctionId member = components->members[m];

            through[member] =
                matched[member] ? 1 : inherited + (1 - inherited) * corrections[component];
            for (guint32 i = arcs->first[member]; i < arcs->first[member + 1]; i++) {
                MpArc arc = arcs->items[i];
                Inflow *inflow = &inflows[components->of[arc.callee]];
                double cost = fabs((double)mp_analysis_arc_cost(analysis, i));
                double part = matched[arc.callee] ? 1 : through[member];
                double calls = analysis->profile->counts_calls ? (double)arc.calls : 1;

                inflow->cost += cost;
                inflow->cost_through += cost * part;
                inflow->calls += calls;
                inflow->calls_through += calls * part;
            }
        }
    }
    return through;
}

/* What lies ahead of a call that has not yet passed a match. */
typedef struct {
    double part;
    gboolean reaches;
} Downstream;

static Downstream downstream_of(const MpAnalysis *analysis, const guint8 *matched,
                                const Downstream *downstream, MpFunctionId callee)
{
    return matched[callee] ? (Downstream){ 1, TRUE } : downstream[analysis->components->of[callee]];
}

static Downstream *find_downstream(const MpAnalysis *analysis, const guint8 *matched,
                                   const double *corrections)
{
    const MpComponents *components = analysis->components;
    const MpArcs *arcs = analysis->arcs;
    Downstream *downstream = MP_NEW_ARRAY(Downstream, components->count);

    for (guint32 component = 0; component < components->count; component++) {
        double cost = 0, cost_through = 0;

        for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
            MpFunctionId member = components->members[m];
            double part = matched[member] ? 1 : corrections[component];

            downstream[component].reaches |= matched[member];
            cost += fabs((double)analysis->self[member]);
            cost_through += part * fabs((double)analysis->self[member]);
            for (guint32 i = arcs->first[member]; i < arcs->first[member + 1]; i++) {
                Downstream ahead =
                    downstream_of(analysis, matched, downstream, arcs->items[i].callee);
                double carried = fabs((double)mp_analysis_arc_cost(analysis, i));

                downstream[component].reaches |= ahead.reaches;
                cost += carried;
                cost_through += carried * (part + (1 - part) * ahead.part);
            }
        }
        downstream[component].part = cost > 0 ? cost_through / cost : 0;
    }
    return downstream;
}

static void filter_arcs(MpReshape *reshape, const MpAnalysis *analysis, const Filter *filter,
                        const double *corrections, const double *through)
{
    g_autofree Downstream *downstream = find_downstream(analysis, filter->matched, corrections);

    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];
        Downstream ahead = downstream_of(analysis, filter->matched, downstream, arc.callee);
        double clear = 1 - through[arc.caller];
        double cost_part = filter->keep ? 1 - clear * (1 - ahead.part) : clear * (1 - ahead.part);
        double call_part = filter->keep ? (ahead.reaches ? 1 : 1 - clear)
                                        : (filter->matched[arc.callee] ? 0 : clear);

        arc.calls = arc.calls > 0 ? MAX(mp_part_of(arc.calls, call_part), 1) : 0;
        if (call_part > 1e-12)
            mp_reshape_add_arc(reshape, arc, mp_analysis_arc_cost(analysis, i) * cost_part);
    }
}

/*
 * Returns: (transfer full): @matched, and the other members of their cycles that only a match leads
 * to. Cycles further down go by their arcs: a thread's work hangs from a call that did not carry
 * it.
 */
static guint8 *with_dominated_members(const MpAnalysis *analysis, const guint8 *matched)
{
    const MpArcs *arcs = analysis->arcs;
    const MpComponents *components = analysis->components;
    guint32 count = analysis->n_functions;
    g_autofree guint8 *is_root = mp_find_roots(analysis->profile, arcs, components);
    g_autofree guint8 *reached = MP_NEW_ARRAY(guint8, count);
    g_autofree MpFunctionId *queue = MP_NEW_ARRAY(MpFunctionId, count);
    g_autofree guint8 *has_match = MP_NEW_ARRAY(guint8, components->count);
    guint8 *behind = MP_NEW_ARRAY(guint8, count);
    guint32 end = 0;

    for (MpFunctionId id = 0; id < count; id++) {
        has_match[components->of[id]] |= matched[id];
        reached[id] = is_root[id] && !matched[id];
        if (reached[id])
            queue[end++] = id;
    }
    for (guint32 next = 0; next < end; next++) {
        for (guint32 i = arcs->first[queue[next]]; i < arcs->first[queue[next] + 1]; i++) {
            MpFunctionId callee = arcs->items[i].callee;

            if (!reached[callee] && !matched[callee])
                queue[end++] = callee;
            reached[callee] = !matched[callee];
        }
    }
    for (MpFunctionId id = 0; id < count; id++)
        behind[id] = !reached[id] && has_match[components->of[id]];
    return behind;
}

void mp_reshape_graph_select(MpReshape *reshape)
{
    const MpAnalysis *analysis = reshape->analysis;
    if (reshape->kept_roots != NULL) { /* a graph has no labels, so nothing is kept */
        memset(reshape->trimmed, TRUE, reshape->gives_calls ? analysis->n_functions : 0);
        return;
    }

    gboolean keep = reshape->focus != NULL, has_arcs = analysis->components != NULL;
    const guint8 *named = keep ? reshape->focus : reshape->ignore;
    g_autofree guint8 *matched = has_arcs ? with_dominated_members(analysis, named) : NULL;
    Filter filter = { named, matched, keep };
    g_autofree double *corrections = has_arcs ? find_corrections(analysis, &filter) : NULL;
    g_autofree double *through =
        has_arcs ? find_parts_through(analysis, matched, corrections) : NULL;

    reshape->metric->unattributed = keep ? 0 : analysis->metric->unattributed;
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        double part = has_arcs ? through[id] : named[id];
        gint64 self_through = mp_part_of(analysis->self[id], part);

        mp_reshape_add_cost(reshape, MP_COLUMN_SELF, id,
                            keep ? self_through : analysis->self[id] - self_through);
        if (reshape->gives_calls)
            reshape->trimmed[id] |= keep ? part < 1 - 1e-12 : part > 1e-12;
    }
    if (has_arcs)
        filter_arcs(reshape, analysis, &filter, corrections, through);
}
