/*
 * One walk of the stack tree, which keeps count of how often each function and each arc is on the
 * path. A subtree's cost goes to a function or an arc only where it comes on the path for the
 * first time, so recursion counts nothing twice.
 */
#include "analyze/mp-stack-costs.h"

#include "base/mp-memory.h"

/* Returns: (transfer full): for each node, the arc that leads to it, or MP_NONE. */
static guint32 *collect_arcs(const MpStacks *stacks, const MpColumn *costs, const MpStackCosts *out)
{
    g_auto(MpIndex) index = { 0 };
    g_autofree guint8 *live = mp_stacks_live_nodes(stacks, costs);
    guint32 *arc_of = MP_NEW_ARRAY(guint32, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];
        gint64 calls = mp_column_get(&stacks->calls, id);

        arc_of[id] = MP_NONE;
        if (mp_node_is_root(node) || !live[id])
            continue;
        if (mp_node_is_root(stacks->nodes[node.parent])) {
            out->entries[node.item] += calls;
        } else {
            arc_of[id] =
                mp_arcs_intern(out->arcs, &index, stacks->nodes[node.parent].item, node.item);
            out->arcs->items[arc_of[id]].calls += calls;
        }
    }
    return arc_of;
}

void mp_stack_costs_derive(const MpProfile *profile, const MpMetric *metric,
                           const MpStackCosts *out_costs)
{
    const MpStacks *stacks = &profile->stacks;
    const MpColumn *costs = &metric->columns[MP_COLUMN_NODE];
    g_autofree gint64 *sums = mp_stacks_subtree_sums(stacks, costs);
    g_autofree guint32 *arc_of = collect_arcs(stacks, costs, out_costs);
    g_autofree guint32 *function_depths = MP_NEW_ARRAY(guint32, profile->n_functions);
    g_autofree guint32 *arc_depths = MP_NEW_ARRAY(guint32, out_costs->arcs->count);
    g_autoptr(MpWalk) walk = mp_walk_new(stacks, NULL);
    MpNodeId id;
    gboolean entering;

    mp_column_reserve(out_costs->arc_costs, out_costs->arcs->count);
    while (mp_walk_next(walk, &id, &entering)) {
        MpFunctionId function = stacks->nodes[id].item;
        guint32 arc = arc_of[id];

        if (mp_node_is_root(stacks->nodes[id]))
            continue;
        if (!entering) {
            function_depths[function]--;
            if (arc != MP_NONE)
                arc_depths[arc]--;
            continue;
        }
        if (function_depths[function]++ == 0)
            out_costs->inclusive[function] += sums[id];
        if (arc != MP_NONE && arc_depths[arc]++ == 0)
            out_costs->arc_costs->costs[arc] += sums[id];
    }
    mp_arcs_merge(out_costs->arcs, profile->n_functions, &out_costs->arc_costs, 1);
}
