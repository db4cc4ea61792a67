#include "analyze/filter/mp-reshape.h"

#include <math.h>

/* Returns what was taken off. */
static gint64 take_off(MpColumn *column, gsize index, double allowance)
{
    gint64 cost = MAX(mp_column_get(column, index), 0);
    gint64 taken = allowance < (double)cost ? MIN(llround(allowance), cost) : cost;

    if (taken > 0) {
        column->costs[index] -= taken;
        column->magnitude -= taken;
    }
    return taken;
}

/* Returns: (transfer full): for each node, the outermost frame of its function on its stack. */
static MpNodeId *find_outermost_frames(const MpProfile *profile)
{
    const MpStacks *stacks = &profile->stacks;
    g_autoptr(MpWalk) walk = mp_walk_new(stacks, NULL);
    g_autofree MpNodeId *open = MP_NEW_ARRAY(MpNodeId, profile->n_functions); /* or 0, a root */
    MpNodeId *outermost = MP_NEW_ARRAY(MpNodeId, stacks->count);
    MpNodeId id;
    gboolean entering;

    while (mp_walk_next(walk, &id, &entering)) {
        MpNode node = stacks->nodes[id];

        if (mp_node_is_root(node)) {
            outermost[id] = id;
        } else if (entering) {
            open[node.item] = outermost[id] = open[node.item] != 0 ? open[node.item] : id;
        } else if (open[node.item] == id) {
            open[node.item] = 0;
        }
    }
    return outermost;
}

/*
 * Where recursion was folded, a frame's calls and its time may lie at different depths. So the
 * frames of one recursion pool their allowances, and each gives up the same part of its cost.
 */
static void remove_from_stacks(const MpProfile *profile, MpMetric *metric)
{
    const MpStacks *stacks = &profile->stacks;
    MpColumn *costs = &metric->columns[MP_COLUMN_NODE];
    g_autofree MpNodeId *outermost = find_outermost_frames(profile);
    g_autofree double *allowances = MP_NEW_ARRAY(double, stacks->count);
    g_autofree double *pooled = MP_NEW_ARRAY(double, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        double calls = (double)mp_column_get(&stacks->calls, id);

        pooled[outermost[id]] += (double)MAX(mp_column_get(costs, id), 0);
        allowances[outermost[id]] += calls * metric->overhead;
        if (!mp_node_is_root(stacks->nodes[id]))
            allowances[outermost[stacks->nodes[id].parent]] += calls * metric->caller_overhead;
    }
    for (MpNodeId id = 0; id < stacks->count; id++) {
        double cost = (double)mp_column_get(costs, id);

        if (cost > 0)
            metric->overhead_removed +=
                take_off(costs, id, allowances[outermost[id]] * (cost / pooled[outermost[id]]));
    }
}

/* An arc's cost holds the overhead of all the calls under it, which is shared out by calls. */
static void remove_from_arcs(const MpProfile *profile, MpMetric *metric, const double *taken)
{
    g_autoptr(MpComponents) components = mp_components_find(&profile->arcs, profile->n_functions);
    g_autoptr(MpPropagation) shares = mp_propagate(
        &(MpPropagationInput){ .arcs = &profile->arcs, .components = components, .self = taken });

    for (guint32 i = 0; i < profile->arcs.count; i++) {
        MpArc arc = profile->arcs.items[i];
        const MpComponentCost *callee = &shares->components[components->of[arc.callee]];

        if (components->of[arc.caller] != components->of[arc.callee])
            take_off(&metric->columns[MP_COLUMN_ARC], i,
                     (callee->self + callee->children) * mp_component_share(callee, arc.calls));
    }
}

static void remove_from_functions(const MpProfile *profile, MpMetric *metric)
{
    g_autofree double *amounts = MP_NEW_ARRAY(double, profile->n_functions);

    for (guint32 i = 0; i < profile->arcs.count; i++) {
        MpArc arc = profile->arcs.items[i];

        amounts[arc.callee] += (double)arc.calls * metric->overhead;
        amounts[arc.caller] += (double)arc.calls * metric->caller_overhead;
    }
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        double entries = (double)MAX(profile->functions[id].entries, 0);
        gint64 taken = take_off(&metric->columns[MP_COLUMN_SELF], id,
                                amounts[id] + entries * metric->overhead);

        metric->overhead_removed += taken;
        amounts[id] = (double)taken;
    }
    if (mp_metric_has(metric, MP_COLUMN_ARC))
        remove_from_arcs(profile, metric, amounts);
    mp_column_clear(&metric->columns[MP_COLUMN_INCLUSIVE]);
}

/* Returns: (transfer full): by function, the inclusive cost that the stacks alone give. */
static gint64 *uncorrected_costs(const MpProfile *profile, MpMetric *metric)
{
    MpColumn corrections = metric->columns[MP_COLUMN_CORRECTION];

    metric->columns[MP_COLUMN_CORRECTION] = (MpColumn){ 0 };

    g_autoptr(MpAnalysis) analysis = mp_analysis_new_flat(profile, metric);
    metric->columns[MP_COLUMN_CORRECTION] = corrections;
    return g_steal_pointer(&analysis->measured);
}

/* A correction shrinks in proportion to the inclusive cost that it corrects. */
static void remove_from_corrected_stacks(const MpProfile *profile, MpMetric *metric)
{
    gint64 *corrections = metric->columns[MP_COLUMN_CORRECTION].costs;
    g_autofree gint64 *before = uncorrected_costs(profile, metric);

    remove_from_stacks(profile, metric);

    g_autofree gint64 *after = uncorrected_costs(profile, metric);
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        if (before[id] > 0 && mp_metric_get(metric, MP_COLUMN_CORRECTION, id) != 0)
            corrections[id] = mp_part_of(corrections[id], (double)after[id] / (double)before[id]);
    }
}

gboolean mp_remove_overhead(MpProfile *profile, GError **error)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (metric->overhead == 0 && metric->caller_overhead == 0)
            continue;
        if (metric->evidence != MP_EVIDENCE_STACKS)
            remove_from_functions(profile, metric);
        else if (mp_metric_has(metric, MP_COLUMN_CORRECTION))
            remove_from_corrected_stacks(profile, metric);
        else
            remove_from_stacks(profile, metric);
        metric->overhead = metric->caller_overhead = 0;
    }
    return mp_profile_seal(profile, error);
}
