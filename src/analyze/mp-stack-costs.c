/*
 * One pass over the stack tree in preorder, where a subtree is a run of positions. Its cost goes to
 * a function or an arc only if it starts past the last subtree that did, so recursion counts
 * nothing twice.
 */
#include "analyze/mp-stack-costs.h"

#include "base/mp-memory.h"

enum {
    PREFETCH_DISTANCE = 12
};

/* Returns: (transfer full): for each node, the arc that leads to it, or MP_NONE. */
static guint32 *collect_arcs(const MpStacks *stacks, const guint8 *live, const MpStackCosts *out)
{
    g_auto(MpIndex) index = { 0 };
    guint32 *arc_of = MP_NEW_ARRAY(guint32, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];
        gint64 calls = mp_column_get(&stacks->calls, id);

        if (id + PREFETCH_DISTANCE < stacks->count) {
            MpNode ahead = stacks->nodes[id + PREFETCH_DISTANCE];

            if (!mp_node_is_root(ahead))
                mp_index_prefetch(&index,
                                  mp_hash_pair(stacks->nodes[ahead.parent].item, ahead.item));
        }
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

/* Returns: (transfer full): the nodes in preorder. @sizes, all zero, gets each subtree's. */
static MpNodeId *list_in_preorder(const MpStacks *stacks, guint32 *sizes)
{
    g_autofree guint32 *next_child_at = MP_NEW_ARRAY(guint32, stacks->count);
    MpNodeId *order = MP_NEW_ARRAY(MpNodeId, stacks->count);
    guint32 next_root_at = 0;

    for (MpNodeId id = stacks->count; id-- > 0;) {
        sizes[id]++;
        if (!mp_node_is_root(stacks->nodes[id]))
            sizes[stacks->nodes[id].parent] += sizes[id];
    }
    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];
        guint32 *at = mp_node_is_root(node) ? &next_root_at : &next_child_at[node.parent];

        order[*at] = id;
        next_child_at[id] = *at + 1;
        *at += sizes[id];
    }
    return order;
}

void mp_stack_costs_derive(const MpProfile *profile, const MpMetric *metric,
                           const MpStackCosts *out_costs)
{
    const MpStacks *stacks = &profile->stacks;
    const MpColumn *costs = &metric->columns[MP_COLUMN_NODE];
    g_autofree gint64 *sums = mp_stacks_subtree_sums(stacks, costs);
    g_autofree guint8 *live = mp_stacks_live_nodes(stacks, costs);
    g_autofree guint32 *arc_of =
        out_costs->with_arcs ? collect_arcs(stacks, live, out_costs) : NULL;
    g_autofree guint32 *sizes = MP_NEW_ARRAY(guint32, stacks->count);
    g_autofree MpNodeId *order = list_in_preorder(stacks, sizes);
    g_autofree guint32 *function_ends = MP_NEW_ARRAY(guint32, profile->n_functions);
    g_autofree guint32 *arc_ends = MP_NEW_ARRAY(guint32, out_costs->arcs->count);

    mp_column_reserve(out_costs->arc_costs, out_costs->arcs->count);
    for (guint32 at = 0; at < stacks->count; at++) {
        MpNodeId id = order[at];
        MpFunctionId function = stacks->nodes[id].item;
        guint32 arc = arc_of != NULL ? arc_of[id] : MP_NONE;

        if (mp_node_is_root(stacks->nodes[id]) || !live[id])
            continue;
        out_costs->active[function] = TRUE;
        if (at >= function_ends[function]) {
            function_ends[function] = at + sizes[id];
            out_costs->inclusive[function] += sums[id];
        }
        if (arc != MP_NONE && at >= arc_ends[arc]) {
            arc_ends[arc] = at + sizes[id];
            out_costs->arc_costs->costs[arc] += sums[id];
        }
    }
    mp_arcs_merge(out_costs->arcs, profile->n_functions, &out_costs->arc_costs, 1);
}
