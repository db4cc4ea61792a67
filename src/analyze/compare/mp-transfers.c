#include "analyze/compare/mp-transfers.h"

#include "base/mp-sort.h"

#include <stdlib.h>

typedef struct {
    const MpComparison *comparison;
    const guint32 *category_of;
    const MpSide *side;
    const MpCallers *callers;
    GArray *transfers;
    guint32 *depths; /* by function: arcs from the nearest one that both sides have, or MP_NONE */
} Routing;

static gboolean is_shared(const Routing *routing, MpFunctionId function)
{
    guint32 row = routing->side->row_of[function];

    return row != MP_NONE && mp_row_is_on_both(&routing->comparison->rows[row]);
}

static gboolean is_alone(const Routing *routing, MpFunctionId function)
{
    return routing->side->row_of[function] != MP_NONE && !is_shared(routing, function);
}

/* With MP_NONE for @to, the cost goes to the function's category. */
static void transfer(Routing *routing, MpFunctionId from, MpFunctionId to, MpCost fraction)
{
    const MpSide *side = routing->side;

    if (to == MP_NONE)
        to = side->profile->n_functions + routing->category_of[side->row_of[from]];
    g_array_append_val(routing->transfers, ((MpTransfer){ from, to, fraction }));
}

/* Each sample goes to the nearest frame that both sides have. */
static void route_by_stacks(Routing *routing)
{
    const MpSide *side = routing->side;
    const MpStacks *stacks = &side->profile->stacks;
    g_autofree MpFunctionId *owners = MP_NEW_ARRAY(MpFunctionId, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];
        gint64 cost = mp_metric_get(side->metric, MP_COLUMN_NODE, id);

        if (mp_node_is_root(node)) {
            owners[id] = MP_NONE;
            continue;
        }
        owners[id] = is_shared(routing, node.item) ? node.item : owners[node.parent];
        if (cost != 0 && is_alone(routing, node.item) && side->analysis->self[node.item] != 0)
            transfer(routing, node.item, owners[id],
                     (MpCost)cost / (MpCost)side->analysis->self[node.item]);
    }
}

static void find_depths(Routing *routing)
{
    const MpArcs *arcs = routing->side->analysis->arcs;
    guint32 count = routing->side->profile->n_functions;
    g_autofree MpFunctionId *queue = MP_NEW_ARRAY(MpFunctionId, count);
    guint32 end = 0;

    for (MpFunctionId id = 0; id < count; id++) {
        routing->depths[id] = is_shared(routing, id) ? 0 : MP_NONE;
        if (routing->depths[id] == 0)
            queue[end++] = id;
    }
    for (guint32 next = 0; next < end; next++) {
        for (guint32 i = arcs->first[queue[next]]; i < arcs->first[queue[next] + 1]; i++) {
            MpFunctionId callee = arcs->items[i].callee;

            if (routing->depths[callee] == MP_NONE && is_alone(routing, callee)) {
                routing->depths[callee] = routing->depths[queue[next]] + 1;
                queue[end++] = callee;
            }
        }
    }
}

/* Callees first, and in a cycle the deepest first: cost is passed on after all of it has come. */
static int compare_order(const void *first, const void *second, void *data)
{
    const Routing *routing = data;
    const MpComponents *components = routing->side->analysis->components;
    MpFunctionId a = *(const MpFunctionId *)first;
    MpFunctionId b = *(const MpFunctionId *)second;

    if (components != NULL && components->of[a] != components->of[b])
        return components->of[a] < components->of[b] ? -1 : 1;
    if (routing->depths[a] != routing->depths[b])
        return routing->depths[a] > routing->depths[b] ? -1 : 1;
    return MP_COMPARE(a, b);
}

/* How much of its callee's cost the arc at @index accounts for. Arcs in a cycle carry none. */
static MpCost arc_weight(const Routing *routing, guint32 index)
{
    const MpAnalysis *analysis = routing->side->analysis;
    MpArc arc = analysis->arcs->items[index];

    if (routing->side->row_of[arc.caller] == MP_NONE ||
        (mp_analysis_arc_is_inner(analysis, arc) &&
         routing->depths[arc.caller] >= routing->depths[arc.callee]))
        return 0;
    if (analysis->cycle_of[arc.callee] != 0)
        return analysis->profile->counts_calls ? (MpCost)arc.calls : 1;
    return MAX(mp_analysis_arc_cost(analysis, index), 0);
}

static void route_to_callers(Routing *routing, MpFunctionId function)
{
    const guint32 *start = routing->callers->indexes + routing->callers->first[function];
    const guint32 *end = routing->callers->indexes + routing->callers->first[function + 1];
    MpCost all = 0;

    for (const guint32 *index = start; index < end; index++)
        all += arc_weight(routing, *index);
    if (all == 0)
        transfer(routing, function, MP_NONE, 1);
    for (const guint32 *index = start; index < end && all > 0; index++) {
        MpCost weight = arc_weight(routing, *index);

        if (weight > 0)
            transfer(routing, function, routing->side->analysis->arcs->items[*index].caller,
                     weight / all);
    }
}

static void route_by_arcs(Routing *routing)
{
    guint32 count = routing->side->profile->n_functions;
    g_autofree guint32 *depths = MP_NEW_ARRAY(guint32, count);
    g_autofree MpFunctionId *order = MP_NEW_ARRAY(MpFunctionId, count);
    guint32 n_ordered = 0;

    routing->depths = depths;
    find_depths(routing);
    for (MpFunctionId id = 0; id < count; id++) {
        if (is_alone(routing, id))
            order[n_ordered++] = id;
    }
    qsort_r(order, n_ordered, sizeof *order, compare_order, routing);
    for (guint32 i = 0; i < n_ordered; i++)
        route_to_callers(routing, order[i]);
    routing->depths = NULL;
}

GArray *mp_find_transfers(const MpComparison *comparison, MpSideId id, const guint32 *category_of)
{
    Routing routing = { comparison, category_of, comparison->sides[id], comparison->callers[id],
                        g_array_new(FALSE, FALSE, sizeof(MpTransfer)) };

    if (routing.side->metric->evidence == MP_EVIDENCE_STACKS)
        route_by_stacks(&routing);
    else
        route_by_arcs(&routing);
    return routing.transfers;
}
