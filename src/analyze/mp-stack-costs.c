/*
 * One pass over the stack tree in preorder, where a subtree is a run of positions. Its cost goes to
 * a function or an arc only if it starts past the last subtree that did, so recursion counts
 * nothing twice.
 */
#include "analyze/mp-stack-costs.h"

enum {
    PREFETCH_DISTANCE = 12
};

/* What lies at or under a node. Nodes with no cost or calls there are not counted. */
typedef struct {
    gint64 cost;
    guint32 size;
    guint32 next_child_at; /* while they are being listed */
} Subtree;

/* Returns: (transfer full): each node's. */
static Subtree *measure_subtrees(const MpStacks *stacks, MpColumn costs)
{
    Subtree *subtrees = MP_NEW_ARRAY(Subtree, stacks->count);
    MpColumn calls = stacks->calls;

    for (MpNodeId id = stacks->count; id-- > 0;) {
        Subtree *subtree = &subtrees[id];
        MpNode node = stacks->nodes[id];
        gint64 cost = mp_column_get(&costs, id);

        if (subtree->size == 0 && cost == 0 && mp_column_get(&calls, id) == 0)
            continue;
        subtree->cost += cost;
        subtree->size++;
        if (!mp_node_is_root(node)) {
            subtrees[node.parent].cost += subtree->cost;
            subtrees[node.parent].size += subtree->size;
        }
    }
    return subtrees;
}

/* Returns: (transfer full): for each node, the arc that leads to it, or MP_NONE. */
static guint32 *collect_arcs(const MpStacks *stacks, const Subtree *subtrees, MpArcs *arcs,
                             gint64 *entries)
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
        if (mp_node_is_root(node) || subtrees[id].size == 0)
            continue;
        if (mp_node_is_root(stacks->nodes[node.parent])) {
            entries[node.item] += calls;
        } else {
            arc_of[id] = mp_arcs_intern(arcs, &index, stacks->nodes[node.parent].item, node.item);
            arcs->items[arc_of[id]].calls += calls;
        }
    }
    return arc_of;
}

/* Puts the nodes that are counted in @order. Returns how many. */
static guint32 list_in_preorder(const MpStacks *stacks, Subtree *subtrees, MpNodeId *order)
{
    guint32 next_root_at = 0;

    for (MpNodeId id = 0, count = stacks->count; id < count; id++) {
        MpNode node = stacks->nodes[id];
        guint32 *next =
            mp_node_is_root(node) ? &next_root_at : &subtrees[node.parent].next_child_at;
        guint32 at = *next;

        if (subtrees[id].size == 0)
            continue;
        order[at] = id;
        subtrees[id].next_child_at = at + 1;
        *next = at + subtrees[id].size;
    }
    return next_root_at;
}

/* @end is where the last subtree that was added to @sum ended. */
static inline void add_unless_within(gint64 *sum, guint32 *end, guint32 at, Subtree subtree)
{
    if (at >= *end) {
        *end = at + subtree.size;
        *sum += subtree.cost;
    }
}

static void add_up_subtrees(MpAnalysis *analysis, gint64 *entries, gboolean with_arcs)
{
    const MpStacks *stacks = &analysis->profile->stacks;
    MpArcs *arcs = &analysis->own_arcs;
    MpColumn *arc_costs = &analysis->own_arc_costs;
    g_autofree Subtree *subtrees =
        measure_subtrees(stacks, analysis->metric->columns[MP_COLUMN_NODE]);
    g_autofree guint32 *arc_of = with_arcs ? collect_arcs(stacks, subtrees, arcs, entries) : NULL;
    g_autofree MpNodeId *order = mp_array_reserve(NULL, stacks->count, sizeof(MpNodeId));
    g_autofree guint32 *function_ends = MP_NEW_ARRAY(guint32, analysis->n_functions);
    g_autofree guint32 *arc_ends = MP_NEW_ARRAY(guint32, arcs->count);
    guint32 count = list_in_preorder(stacks, subtrees, order);

    mp_column_reserve(arc_costs, arcs->count);
    for (guint32 at = 0; at < count; at++) {
        MpNodeId id = order[at];
        MpNode node = stacks->nodes[id];

        if (at + 4 * PREFETCH_DISTANCE < count) {
            mp_prefetch(&stacks->nodes[order[at + 4 * PREFETCH_DISTANCE]]);
            mp_prefetch(&subtrees[order[at + 4 * PREFETCH_DISTANCE]]);
        }
        if (mp_node_is_root(node))
            continue;
        add_unless_within(&analysis->measured[node.item], &function_ends[node.item], at,
                          subtrees[id]);
        if (arc_of != NULL && arc_of[id] != MP_NONE)
            add_unless_within(&arc_costs->costs[arc_of[id]], &arc_ends[arc_of[id]], at,
                              subtrees[id]);
    }
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        gint64 correction = mp_metric_get(analysis->metric, MP_COLUMN_CORRECTION, id);

        analysis->active[id] |= function_ends[id] > 0;
        if (correction != 0)
            analysis->measured[id] = (gint64)CLAMP((MpCost)analysis->measured[id] + correction,
                                                   analysis->self[id], analysis->metric->total);
    }
}

static void count_calls_without_arcs(MpAnalysis *analysis, gint64 *entries)
{
    const MpStacks *stacks = &analysis->profile->stacks;

    for (MpNodeId id = 0; id < MIN(stacks->count, stacks->calls.capacity); id++) {
        MpNode node = stacks->nodes[id];
        if (mp_node_is_root(node))
            continue;

        MpNode caller = stacks->nodes[node.parent];
        gboolean recurses = !mp_node_is_root(caller) && caller.item == node.item;
        (recurses ? analysis->self_calls : entries)[node.item] += stacks->calls.costs[id];
    }
}

/* Merging copies the arcs, so it waits until the memory of the pass is free. */
void mp_stack_costs_derive(MpAnalysis *analysis, gint64 *entries, gboolean with_arcs)
{
    MpColumn *arc_costs = &analysis->own_arc_costs;

    add_up_subtrees(analysis, entries, with_arcs);
    if (!with_arcs)
        count_calls_without_arcs(analysis, entries);
    mp_arcs_merge(&analysis->own_arcs, analysis->n_functions, &arc_costs, 1);
}
