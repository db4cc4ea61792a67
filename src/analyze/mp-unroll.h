/* One metric as a call tree, for the formats and views that are made of stacks. */
#pragma once
#include "analyze/mp-analysis.h"

/* Node 0 is the only root; it has no labels, and holds the cost that is in no function. */
typedef struct {
    MpStacks stacks; /* its calls are filled in if @has_calls */
    MpColumn costs;  /* by node: self cost */
    gboolean has_calls;
    gboolean inferred; /* the input had no stacks, so these are shares of its graph */
} MpCallTree;

/* The warning for a writer to give of a tree that is inferred. */
#define MP_WARNING_INFERRED_STACKS "inferred-stacks"
#define MP_INFERRED_STACKS_MESSAGE                                                                 \
    "the input has no stacks, so these are inferred by sharing each function's cost among its "    \
    "callers"

/*
 * Where there are stacks, gives those, with their labels merged. Otherwise unrolls the graph: a
 * function appears under each path to it, with a share of its cost in proportion to what that path
 * carries. Every step of a path is a call that was recorded, within cycles too, and the shares are
 * fitted to measured inclusive costs. Every function's self cost is kept to the unit. Where that
 * would take more than about @max_nodes beyond two for each function, cheap paths are pooled, and
 * inclusive costs become approximate. Every node has cost or calls at or under it.
 */
MpCallTree *mp_call_tree_new(const MpAnalysis *analysis, guint32 max_nodes);
void mp_call_tree_free(MpCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpCallTree, mp_call_tree_free)
