#include "analyze/compare/mp-set-cost.h"

#include "analyze/mp-bounds.h"
#include "base/mp-memory.h"

#include <math.h>

/* Each cover_ function adds to @covered the part of each function's self cost that counts. */

static MpCost cover_stacks(const MpSide *side, const guint8 *members, MpCost *covered)
{
    const MpStacks *stacks = &side->profile->stacks;
    g_autofree guint8 *under = MP_NEW_ARRAY(guint8, stacks->count);
    gint64 sum = 0;

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];
        gint64 cost = mp_metric_get(side->metric, MP_COLUMN_NODE, id);

        under[id] = !mp_node_is_root(node) && (under[node.parent] || members[node.item]);
        if (under[id]) {
            covered[node.item] += (MpCost)cost;
            sum += cost;
        }
    }
    return (MpCost)sum;
}

/* How much of the cost of one component of a call graph lies under some of its members. */
typedef struct {
    gboolean any;       /* of its members were chosen; else all but @whole is 0 */
    MpCost whole;       /* the component's inclusive cost */
    MpCost own;         /* the self cost of those members, and their calls out of the component */
    MpCost least, most; /* with what the other members do on their behalf */
} SubtreeCost;

/* Members may run within one another or side by side, and the graph does not say which. */
static SubtreeCost measure_subtree(const MpAnalysis *analysis, guint32 component,
                                   const guint8 *chosen)
{
    const MpComponents *components = analysis->components;
    const MpFunctionId *members = components->members + components->first[component];
    SubtreeCost subtree = { .whole = mp_analysis_component_cost(analysis, members[0]) };

    for (guint32 m = 0; m < mp_component_size(components, component); m++) {
        if (!chosen[members[m]])
            continue;

        MpCost inclusive = mp_analysis_inclusive(analysis, members[m]);
        MpCost own = analysis->cycle_of[members[m]] != 0
                         ? mp_analysis_own_cost(analysis, members[m])
                         : inclusive;
        gboolean is_estimate = mp_bounds_member_is_estimate(analysis, members[m]);
        MpCost least = is_estimate ? MIN(own, inclusive) : inclusive;

        subtree.own += own;
        subtree.least = subtree.any ? MAX(subtree.least, least) : least;
        subtree.most += is_estimate ? subtree.whole : inclusive;
        subtree.any = TRUE;
    }
    if (subtree.any) {
        subtree.whole = MAX(subtree.whole, subtree.least);
        subtree.least = CLAMP(subtree.own, subtree.least, subtree.whole);
        subtree.most = CLAMP(subtree.most, subtree.least, subtree.whole);
    }
    return subtree;
}

/* The part of the other members' cost that is known to lie under the chosen ones. */
static MpCost spill_of(SubtreeCost subtree)
{
    return subtree.least > subtree.own
               ? (subtree.least - subtree.own) / (subtree.whole - subtree.own)
               : 0;
}

/* Cost that has come through a member: in proportion, and the least and most that it can be. */
typedef struct {
    MpCost likely, least, most;
} Flow;

/* @inside is how much of a component's @whole cost came through a member, and @cost is an arc's. */
static void pass_on(Flow *inflow, MpCost cost, MpCost part, Flow inside, MpCost whole)
{
    inflow->likely += cost * part;
    inflow->least += MAX(cost - (whole - inside.least), 0);
    inflow->most += CLAMP(inside.most, 0, MAX(cost, 0));
}

/* Returns what the component's members add: the part of their cost that came through no other. */
static Flow cover_component(const MpAnalysis *analysis, guint32 component, const guint8 *members,
                            Flow *inflows, MpCost *covered)
{
    const MpComponents *components = analysis->components;
    const MpArcs *arcs = analysis->arcs;
    SubtreeCost under = measure_subtree(analysis, component, members);
    MpCost room = MAX(under.whole, 0);
    Flow in = { CLAMP(inflows[component].likely, 0, room), MIN(inflows[component].least, room),
                MIN(inflows[component].most, room) };
    Flow inside = { .least = MAX(in.least, under.least), .most = MIN(in.most + under.most, room) };
    MpCost inherited = room > 0 ? in.likely / room : 0;
    MpCost of_others = inherited + (1 - inherited) * spill_of(under);

    for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
        MpFunctionId id = components->members[m];
        MpCost part = members[id] ? 1 : of_others;

        covered[id] += part * (MpCost)analysis->self[id];
        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++) {
            MpCost cost = mp_analysis_arc_cost(analysis, i);
            Flow *inflow = &inflows[components->of[arcs->items[i].callee]];

            if (members[id])
                pass_on(inflow, cost, 1, (Flow){ cost, cost, cost }, cost);
            else
                pass_on(inflow, cost, part, inside, MAX(room, cost));
        }
    }
    if (!under.any)
        return (Flow){ 0 };
    return (Flow){ under.least * (1 - inherited), under.least - CLAMP(under.least, 0, in.most),
                   MIN(under.most, under.whole - in.least) };
}

/* Callers first. The bounds hold only if the arcs were measured. */
static Flow cover_graph(const MpSide *side, const guint8 *members, MpCost *covered)
{
    guint32 count = side->analysis->components->count;
    g_autofree Flow *inflows = MP_NEW_ARRAY(Flow, count);
    Flow sum = { 0 };

    for (guint32 component = count; component-- > 0;) {
        Flow added = cover_component(side->analysis, component, members, inflows, covered);

        sum = (Flow){ sum.likely + added.likely, sum.least + added.least, sum.most + added.most };
    }
    return sum;
}

static MpCost cover_members(const MpSide *side, const guint8 *members, MpQuantity quantity,
                            MpCost *covered)
{
    const MpAnalysis *analysis = side->analysis;
    MpCost sum = 0;

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (!members[id])
            continue;
        covered[id] = (MpCost)analysis->self[id];
        sum += quantity == MP_QUANTITY_SELF ? covered[id] : mp_analysis_inclusive(analysis, id);
    }
    return sum;
}

static MpCost count_calls(const MpAnalysis *analysis, const guint8 *members)
{
    MpCost sum = 0;

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (members[id])
            sum += analysis->calls[id] != MP_UNKNOWN ? (MpCost)analysis->calls[id] : NAN;
    }
    return sum;
}

/* Each run is taken to cover the same part of each function's cost as their sum does. */
static void add_runs(const MpSide *side, const MpCost *covered, double *runs)
{
    for (MpFunctionId id = 0; id < side->profile->n_functions; id++) {
        MpCost self = (MpCost)side->analysis->self[id];

        if (covered[id] != 0 && self != 0)
            mp_side_add_runs(side, runs, mp_side_runs(side, id), (double)(covered[id] / self));
    }
}

/* A set costs at least what any member does, and at most what they all do. */
static void widen_to_bounds(const MpSide *side, const guint8 *members, MpSetCost *set_cost)
{
    g_autofree MpFunctionId *listed = MP_NEW_ARRAY(MpFunctionId, side->profile->n_functions);
    guint32 count = 0;
    gboolean any_estimate = FALSE;
    MpCost least = 0, most = 0;

    for (MpFunctionId id = 0; id < side->profile->n_functions; id++) {
        if (members[id])
            listed[count++] = id;
    }

    g_autoptr(MpBounds) bounds = mp_bounds_new(side->analysis, listed, count, TRUE);
    for (guint32 i = 0; i < count; i++) {
        any_estimate |= bounds->is_estimate[listed[i]];
        least = MAX(least, (MpCost)bounds->proven[listed[i]]);
        most += (MpCost)bounds->most[listed[i]];
    }
    if (any_estimate) {
        set_cost->least = least;
        set_cost->most = MAX(MIN(most, (MpCost)side->metric->total), MAX(least, set_cost->sum));
    }
}

static MpCost within_total(const MpSide *side, MpCost cost)
{
    return MIN(roundl(cost), (MpCost)side->metric->total);
}

static MpSetCost exactly(MpCost sum)
{
    return (MpSetCost){ .sum = sum, .least = sum, .most = sum };
}

static MpSetCost bound_graph(const MpSide *side, const guint8 *members, Flow flow)
{
    MpSetCost set_cost = exactly(within_total(side, flow.likely));

    if (side->metric->evidence != MP_EVIDENCE_ARCS || mp_profile_is_narrowed(side->profile)) {
        widen_to_bounds(side, members, &set_cost);
    } else {
        set_cost.least = within_total(side, flow.least);
        set_cost.most = MAX(within_total(side, flow.most), set_cost.least);
    }
    set_cost.sum = CLAMP(set_cost.sum, set_cost.least, set_cost.most);
    return set_cost;
}

/* Filters share a graph's self costs out in proportion, so any of what they took may belong. */
static MpSetCost bound_self(const MpSide *side, MpCost sum)
{
    if (!mp_side_is_filtered_graph(side))
        return exactly(sum);

    MpCost whole = (MpCost)side->metric->total + (MpCost)MAX(side->metric->filtered_out, 0);
    MpCost most = side->profile->filter_kinds & MP_FILTER_HIDE
                      ? whole
                      : sum + (MpCost)MAX(side->metric->filtered_out, 0);
    return (MpSetCost){ .sum = sum, .least = MIN(sum, 0), .most = MAX(most, sum) };
}

MpSetCost mp_set_cost_of_total(const MpSide *side)
{
    MpCost total = (MpCost)side->metric->total;

    return side->metric->filtered_out > 0 ? bound_self(side, total) : exactly(total);
}

MpSetCost mp_set_cost_measure(const MpSide *side, const guint8 *members, MpQuantity quantity,
                              double *runs)
{
    if (quantity == MP_QUANTITY_CALLS)
        return exactly(count_calls(side->analysis, members));

    g_autofree MpCost *covered = MP_NEW_ARRAY(MpCost, side->profile->n_functions);
    MpSetCost set_cost;
    if (quantity == MP_QUANTITY_SELF)
        set_cost = bound_self(side, cover_members(side, members, quantity, covered));
    else if (side->metric->evidence == MP_EVIDENCE_NONE)
        set_cost = exactly(within_total(side, cover_members(side, members, quantity, covered)));
    else if (side->metric->evidence == MP_EVIDENCE_STACKS)
        set_cost = exactly(within_total(side, cover_stacks(side, members, covered)));
    else
        set_cost = bound_graph(side, members, cover_graph(side, members, covered));
    if (runs != NULL)
        add_runs(side, covered, runs);
    return set_cost;
}
