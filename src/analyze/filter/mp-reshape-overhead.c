#include "analyze/filter/mp-reshape.h"

#include "base/mp-memory.h"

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

static void remove_from_stacks(const MpStacks *stacks, MpMetric *metric)
{
    g_autofree double *allowances = MP_NEW_ARRAY(double, stacks->count);

    for (MpNodeId id = stacks->count; id-- > 0;) {
        MpNode node = stacks->nodes[id];
        double calls = (double)mp_column_get(&stacks->calls, id);

        metric->overhead_removed += take_off(&metric->columns[MP_COLUMN_NODE], id,
                                             allowances[id] + calls * metric->overhead);
        if (!mp_node_is_root(node))
            allowances[node.parent] += calls * metric->caller_overhead;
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

void mp_reshape_remove_overhead(MpProfile *profile)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (metric->overhead == 0 && metric->caller_overhead == 0)
            continue;
        if (metric->evidence == MP_EVIDENCE_STACKS)
            remove_from_stacks(&profile->stacks, metric);
        else
            remove_from_functions(profile, metric);
        metric->overhead = metric->caller_overhead = 0;
    }
}
