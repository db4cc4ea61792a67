#include "analyze/mp-subtree-cost.h"

#include "analyze/mp-bounds.h"

static MpCost own_cost(const MpAnalysis *analysis, MpFunctionId member)
{
    MpCost cost = (MpCost)analysis->self[member];

    if (analysis->cycle_of[member] == 0)
        return mp_analysis_inclusive(analysis, member);
    for (guint32 i = analysis->arcs->first[member]; i < analysis->arcs->first[member + 1]; i++)
        cost += mp_analysis_arc_cost(analysis, i);
    return cost;
}

/* Members may run within one another or side by side, and the graph does not say which. */
MpSubtreeCost mp_subtree_cost_measure(const MpAnalysis *analysis, guint32 component,
                                      const guint8 *chosen)
{
    const MpComponents *components = analysis->components;
    const MpFunctionId *members = components->members + components->first[component];
    MpSubtreeCost subtree = { .whole = mp_analysis_component_cost(analysis, members[0]) };

    for (guint32 m = 0; m < mp_component_size(components, component); m++) {
        if (!chosen[members[m]])
            continue;

        MpCost inclusive = mp_analysis_inclusive(analysis, members[m]);
        subtree.own += own_cost(analysis, members[m]);
        subtree.least = subtree.any ? MAX(subtree.least, inclusive) : inclusive;
        subtree.most +=
            mp_bounds_member_is_estimate(analysis, members[m]) ? subtree.whole : inclusive;
        subtree.any = TRUE;
    }
    if (subtree.any) {
        subtree.whole = MAX(subtree.whole, subtree.least);
        subtree.least = CLAMP(subtree.own, subtree.least, subtree.whole);
        subtree.most = CLAMP(subtree.most, subtree.least, subtree.whole);
    }
    return subtree;
}
