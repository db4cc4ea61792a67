/* The paths of real calls through one cycle, and how much of its cost ends on each. */
#pragma once
#include "analyze/mp-analysis.h"

/* Cost that enters a cycle at @function. */
typedef struct {
    MpFunctionId function;
    double weight;
} MpCycleEntry;

/* One path from an entry. Paths come in preorder, so a subtree is a run of them. */
typedef struct {
    MpFunctionId function;
    guint32 parent; /* MP_NONE where a path starts */
    guint32 arc;    /* from the parent's function */
    guint32 entry;  /* its index; MP_NONE if no call leads here from any entry */
    guint32 end;    /* of the subtree */
    double weight;  /* the part of the function's own cost, in absolute value, that arose here */
} MpCyclePath;

/* The member at which a run most likely starts: where cost enters that no call carries. */
MpFunctionId mp_cycle_head(const MpAnalysis *analysis, const MpCycle *cycle);

/* Working memory for all the cycles of one analysis. */
typedef struct MpCycleUnroller MpCycleUnroller;

MpCycleUnroller *mp_cycle_unroller_new(const MpAnalysis *analysis);
void mp_cycle_unroller_free(MpCycleUnroller *unroller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpCycleUnroller, mp_cycle_unroller_free)

/*
 * Each of @entries, an array of MpCycleEntry into one cycle, gets a path to every member that it
 * can reach. Further paths are added if they carry at least @lightest, and are taken off @budget.
 * Returns: (transfer none) (nullable): MpCyclePath items, until the next call; NULL if the budget
 * runs out.
 */
const GArray *mp_unroll_cycle(MpCycleUnroller *unroller, const GArray *entries, double lightest,
                              gsize *budget);

/* Likewise for a cycle that is not a part of a tree: it has a budget of its own, and never fails.
 */
const GArray *mp_unroll_cycle_alone(MpCycleUnroller *unroller, const GArray *entries);
