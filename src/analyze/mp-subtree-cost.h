/* How much of the cost of one component of a call graph lies under some of its members. */
#pragma once
#include "analyze/mp-analysis.h"

typedef struct {
    gboolean any;       /* of its members were chosen; else all but @whole is 0 */
    MpCost whole;       /* the component's inclusive cost */
    MpCost own;         /* the self cost of those members, and their calls out of the component */
    MpCost least, most; /* with what the other members do on their behalf */
} MpSubtreeCost;

/* @chosen is by function. @analysis has components. */
MpSubtreeCost mp_subtree_cost_measure(const MpAnalysis *analysis, guint32 component,
                                      const guint8 *chosen);

/* The part of the other members' cost that is known to lie under the chosen ones. */
static inline MpCost mp_subtree_cost_spill(MpSubtreeCost subtree)
{
    return subtree.least > subtree.own
               ? (subtree.least - subtree.own) / (subtree.whole - subtree.own)
               : 0;
}
