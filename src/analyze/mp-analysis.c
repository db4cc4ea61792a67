#include "analyze/mp-analysis.h"

#include "analyze/mp-stack-costs.h"

#include <math.h>
#include <stdlib.h>

enum {
    PREFETCH_DISTANCE = 32
};

guint8 *mp_find_roots(const MpProfile *profile, const MpArcs *arcs, const MpComponents *components)
{
    const guint32 *component_of = components->of;
    g_autofree guint8 *called = MP_NEW_ARRAY(guint8, components->count);
    guint8 *is_root = MP_NEW_ARRAY(guint8, profile->n_functions);

    for (guint32 i = 0; i < arcs->count; i++) {
        MpArc arc = arcs->items[i];

        called[component_of[arc.callee]] |= component_of[arc.caller] != component_of[arc.callee];
    }
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        is_root[id] = profile->functions[id].entries > 0;
        called[component_of[id]] |= is_root[id];
    }
    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        is_root[id] |= !called[component_of[id]];
    return is_root;
}

double mp_cost_sort_key(MpCost cost)
{
    const guint64 noise = (1 << 12) - 1; /* of the 52 bits of a double's fraction */
    double key = (double)cost;
    guint64 bits;

    memcpy(&bits, &key, sizeof bits);
    bits = (bits + noise / 2 + 1) & ~noise;
    memcpy(&key, &bits, sizeof key);
    return key;
}

/* @entries holds the calls that came by no arc. */
static void count_calls(MpAnalysis *analysis, const gint64 *entries)
{
    const MpProfile *profile = analysis->profile;
    const MpArcs *arcs = analysis->arcs;
    gboolean counted = profile->counts_calls && analysis->metric->evidence != MP_EVIDENCE_NONE;

    for (guint32 i = 0; i < arcs->count; i++) {
        MpArc arc = arcs->items[i];

        if (i + PREFETCH_DISTANCE < arcs->count)
            mp_prefetch(&analysis->calls[arcs->items[i + PREFETCH_DISTANCE].callee]);
        (arc.caller == arc.callee ? analysis->self_calls : analysis->calls)[arc.callee] +=
            arc.calls;
        analysis->active[arc.caller] = analysis->active[arc.callee] = TRUE;
    }
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        analysis->calls[id] += entries[id];
        analysis->active[id] |= analysis->self[id] != 0 || entries[id] != 0;
        if (counted)
            continue;
        analysis->self_calls[id] = MP_UNKNOWN;
        if (arcs->count > 0 || profile->functions[id].entries == MP_UNKNOWN)
            analysis->calls[id] = MP_UNKNOWN;
    }
}

static void estimate_by_calls(MpAnalysis *analysis, const gint64 *entries)
{
    g_autofree double *self = MP_NEW_ARRAY(double, analysis->n_functions);

    for (MpFunctionId id = 0; id < analysis->n_functions; id++)
        self[id] = (double)analysis->self[id];
    analysis->propagation = mp_propagate(&(MpPropagationInput){ .arcs = analysis->arcs,
                                                                .components = analysis->components,
                                                                .self = self,
                                                                .entries = entries });
}

/* Profilers that time each arc apart can count more than there was. */
static MpCost cap_at_total(const MpMetric *metric, MpCost cost)
{
    gboolean has_negatives = metric->columns[MP_COLUMN_SELF].magnitude > metric->total;

    return has_negatives ? CLAMP(cost, (MpCost)-G_MAXINT64, (MpCost)G_MAXINT64)
                         : CLAMP(cost, (MpCost)-G_MAXINT64, (MpCost)metric->total);
}

MpCost mp_analysis_own_cost(const MpAnalysis *analysis, MpFunctionId function)
{
    const MpArcs *arcs = analysis->arcs;
    MpCost cost = (MpCost)analysis->self[function];

    if (analysis->propagation != NULL || analysis->components == NULL)
        return mp_analysis_inclusive(analysis, function);
    for (guint32 i = arcs->first[function]; i < arcs->first[function + 1]; i++) {
        if (analysis->components->of[arcs->items[i].callee] != analysis->components->of[function])
            cost += (MpCost)mp_metric_get(analysis->metric, MP_COLUMN_ARC, i);
    }
    return cost;
}

/* A member's calls within its cycle can only count too much, so the cycle's cost caps them. */
static MpCost estimate_from_arcs(const MpAnalysis *analysis, MpFunctionId function)
{
    MpCost own = mp_analysis_own_cost(analysis, function), cost = own;

    if (analysis->cycle_of[function] == 0)
        return own;
    for (guint32 i = analysis->arcs->first[function]; i < analysis->arcs->first[function + 1]; i++)
        cost += fmaxl(mp_analysis_inner_arc_cost(analysis, i), 0);
    return MAX(own, MIN(cost, mp_analysis_component_cost(analysis, function)));
}

static void take_measured_costs(MpAnalysis *analysis)
{
    const MpMetric *metric = analysis->metric;

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        MpCost cost = (MpCost)mp_metric_get(metric, MP_COLUMN_INCLUSIVE, id);

        if (cost == 0)
            cost = analysis->components != NULL ? estimate_from_arcs(analysis, id)
                                                : (MpCost)analysis->self[id];
        analysis->measured[id] = (gint64)cap_at_total(metric, cost);
    }
}

static MpCycle describe_cycle(const MpAnalysis *analysis, guint32 component)
{
    const MpComponents *components = analysis->components;
    const MpArcs *arcs = analysis->arcs;
    MpCycle cycle = { .members = components->members + components->first[component],
                      .n_members = mp_component_size(components, component) };

    for (guint32 m = 0; m < cycle.n_members; m++) {
        MpFunctionId member = cycle.members[m];

        cycle.self += analysis->self[member];
        cycle.inclusive += mp_analysis_own_cost(analysis, member);
        cycle.calls += MAX(analysis->calls[member], 0);
        for (guint32 i = arcs->first[member]; i < arcs->first[member + 1]; i++) {
            MpFunctionId callee = arcs->items[i].callee;

            if (callee == member || components->of[callee] != component)
                continue;
            cycle.internal_calls += arcs->items[i].calls;
            cycle.has_inner_costs |= analysis->metric->evidence == MP_EVIDENCE_ARCS &&
                                     mp_metric_get(analysis->metric, MP_COLUMN_ARC, i) != 0;
        }
    }
    cycle.inclusive = cap_at_total(analysis->metric, cycle.inclusive);
    cycle.calls -= cycle.internal_calls;
    if (!analysis->profile->counts_calls)
        cycle.calls = cycle.internal_calls = MP_UNKNOWN;
    return cycle;
}

static const MpFunction *first_by_identity(const MpProfile *profile, const MpCycle *cycle)
{
    const MpFunction *first = &profile->functions[cycle->members[0]];

    for (guint32 m = 1; m < cycle->n_members; m++) {
        if (mp_function_compare(&profile->functions[cycle->members[m]], first) < 0)
            first = &profile->functions[cycle->members[m]];
    }
    return first;
}

static int compare_cycles(const void *first, const void *second, void *profile)
{
    const MpCycle *a = first;
    const MpCycle *b = second;
    double x = mp_cost_sort_key(a->inclusive);
    double y = mp_cost_sort_key(b->inclusive);

    if (x != y)
        return x > y ? -1 : 1;
    if (a->n_members != b->n_members)
        return a->n_members > b->n_members ? -1 : 1;
    return mp_function_compare(first_by_identity(profile, a), first_by_identity(profile, b));
}

static void list_cycles(MpAnalysis *analysis)
{
    const MpComponents *components = analysis->components;
    GArray *cycles = g_array_sized_new(FALSE, FALSE, sizeof(MpCycle), 1);

    for (guint32 component = 0; component < components->count; component++) {
        if (mp_component_size(components, component) > 1) {
            MpCycle cycle = describe_cycle(analysis, component);
            g_array_append_val(cycles, cycle);
        }
    }
    qsort_r(cycles->data, cycles->len, sizeof(MpCycle), compare_cycles, (void *)analysis->profile);
    analysis->n_cycles = cycles->len;
    analysis->cycles = (MpCycle *)(void *)g_array_free(cycles, FALSE);

    for (guint32 i = 0; i < analysis->n_cycles; i++) {
        for (guint32 m = 0; m < analysis->cycles[i].n_members; m++)
            analysis->cycle_of[analysis->cycles[i].members[m]] = i + 1;
    }
}

static MpAnalysis *analyse(const MpProfile *profile, const MpMetric *metric, gboolean with_arcs)
{
    guint32 count = profile->n_functions;
    MpAnalysis *analysis = g_new(MpAnalysis, 1);
    g_autofree gint64 *entries = MP_NEW_ARRAY(gint64, count);

    *analysis = (MpAnalysis){ .profile = profile,
                              .metric = metric,
                              .n_functions = count,
                              .self = metric->columns[MP_COLUMN_SELF].costs,
                              .calls = MP_NEW_ARRAY(gint64, count),
                              .self_calls = MP_NEW_ARRAY(gint64, count),
                              .active = MP_NEW_ARRAY(guint8, count),
                              .arcs = &analysis->own_arcs,
                              .cycle_of = MP_NEW_ARRAY(guint32, count),
                              .measured = MP_NEW_ARRAY(gint64, count) };
    for (MpFunctionId id = 0; id < count; id++) {
        if (profile->functions[id].entries > 0)
            entries[id] = profile->functions[id].entries;
    }

    if (metric->evidence == MP_EVIDENCE_STACKS) {
        mp_stack_costs_derive(analysis, entries, with_arcs);
    } else if (metric->evidence == MP_EVIDENCE_NONE) {
        mp_arcs_merge(&analysis->own_arcs, count, NULL, 0);
    } else {
        analysis->arcs = &profile->arcs;
        analysis->components = mp_components_find(analysis->arcs, count);
    }
    count_calls(analysis, entries);
    if (metric->evidence == MP_EVIDENCE_ESTIMATED && !mp_metric_has(metric, MP_COLUMN_ARC))
        estimate_by_calls(analysis, entries);
    if (analysis->components != NULL)
        list_cycles(analysis);
    if (analysis->propagation == NULL && metric->evidence != MP_EVIDENCE_STACKS)
        take_measured_costs(analysis);
    return analysis;
}

MpAnalysis *mp_analysis_new(const MpProfile *profile, const MpMetric *metric)
{
    return analyse(profile, metric, TRUE);
}

MpAnalysis *mp_analysis_new_flat(const MpProfile *profile, const MpMetric *metric)
{
    return analyse(profile, metric, FALSE);
}

void mp_analysis_free(MpAnalysis *analysis)
{
    g_free(analysis->calls);
    g_free(analysis->self_calls);
    g_free(analysis->active);
    g_free(analysis->cycle_of);
    g_free(analysis->cycles);
    g_free(analysis->measured);
    g_clear_pointer(&analysis->components, mp_components_free);
    g_clear_pointer(&analysis->propagation, mp_propagation_free);
    mp_arcs_clear(&analysis->own_arcs);
    mp_column_clear(&analysis->own_arc_costs);
    g_free(analysis);
}

MpCost mp_analysis_arc_cost(const MpAnalysis *analysis, guint32 index)
{
    MpArc arc = analysis->arcs->items[index];

    if (mp_analysis_arc_is_inner(analysis, arc))
        return 0;
    if (analysis->metric->evidence == MP_EVIDENCE_STACKS)
        return (MpCost)mp_column_get(&analysis->own_arc_costs, index);
    if (analysis->propagation == NULL)
        return cap_at_total(analysis->metric,
                            (MpCost)mp_metric_get(analysis->metric, MP_COLUMN_ARC, index));

    const MpComponentCost *callee =
        &analysis->propagation->components[analysis->components->of[arc.callee]];
    return (callee->self + callee->children) * mp_component_share(callee, arc.calls);
}

MpCost mp_analysis_inner_arc_cost(const MpAnalysis *analysis, guint32 index)
{
    MpArc arc = analysis->arcs->items[index];

    if (arc.caller == arc.callee || !mp_analysis_arc_is_inner(analysis, arc))
        return NAN;

    const MpCycle *cycle = &analysis->cycles[analysis->cycle_of[arc.caller] - 1];
    MpCost cost = (MpCost)mp_metric_get(analysis->metric, MP_COLUMN_ARC, index);
    return cycle->has_inner_costs ? MIN(cost, fabsl(cycle->inclusive)) : NAN;
}

gboolean mp_analysis_arc_is_overcounted(const MpAnalysis *analysis, guint32 index)
{
    MpArc arc = analysis->arcs->items[index];
    MpCost cost = mp_analysis_inner_arc_cost(analysis, index);

    return !isnan(cost) && (cost < (MpCost)mp_metric_get(analysis->metric, MP_COLUMN_ARC, index) ||
                            cost > fabsl(mp_analysis_inclusive(analysis, arc.caller)) ||
                            cost > fabsl(mp_analysis_inclusive(analysis, arc.callee)));
}

double *mp_analysis_self_errors(const MpAnalysis *analysis)
{
    const MpMetric *metric = analysis->metric;
    const MpStacks *stacks = &analysis->profile->stacks;
    if (metric->kind != MP_KIND_SAMPLED)
        return NULL;

    double weight = mp_profile_mean_weight(analysis->profile, metric);
    double *errors = MP_NEW_ARRAY(double, analysis->n_functions); /* variances at first */
    for (MpNodeId id = 0; metric->evidence == MP_EVIDENCE_STACKS && id < stacks->count; id++) {
        if (!mp_node_is_root(stacks->nodes[id]))
            errors[stacks->nodes[id].item] += mp_metric_node_variance(metric, id, weight);
    }
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (metric->evidence != MP_EVIDENCE_STACKS)
            errors[id] = (double)ABS(analysis->self[id]) * weight;
        errors[id] = sqrt(errors[id]);
    }
    return errors;
}
