/* The rows of --tree: the hottest nodes of the call tree, from the top down or the bottom up. */
#pragma once
#include "analyze/mp-unroll.h"
#include "view/mp-report.h"

typedef struct {
    MpFunctionId function; /* MP_NONE for the row that sums up siblings which are left out */
    guint32 left_out;      /* how many those are */
    guint32 parent;        /* an index into the rows, or MP_NONE */
    guint32 depth;
    gint64 cost;          /* of all the stacks that pass this way */
    gint64 self;          /* from the top down, of those that end here; else MP_UNKNOWN */
    gint64 calls;         /* or MP_UNKNOWN */
    gboolean is_estimate; /* @cost is a share that was inferred from a graph */
    gboolean self_is_estimate;
} MpTreeRow;

/* As mp_call_tree_new, and warns in @report if the tree is only inferred. */
MpCallTree *mp_report_call_tree(MpReport *report, guint32 max_nodes);

/* Returns: (transfer full): MpTreeRow items, each parent before its children, hottest first. */
GArray *mp_tree_view_new(MpReport *report, const MpQuery *query);
