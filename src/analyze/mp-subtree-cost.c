#include "analyze/mp-subtree-cost.h"

#include "analyze/mp-bounds.h"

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
