/* A call tree laid out as a flame graph, with no more frames than a picture can hold. */
#pragma once
#include "analyze/compare/mp-comparison.h"
#include "view/mp-report.h"

typedef struct {
    guint32 item;  /* as in the tree; MP_NONE for the top, and for a frame of pruned callees */
    guint32 depth; /* 0 for the top */
    double left;   /* from 0 to the top's width */
    double width;  /* the total; but a negative cost takes room too, and so does one that is gone */
    double self;
    double total;
    double base_self; /* these two are 0 unless two profiles are compared */
    double base_total;
} MpFlameNode;

typedef struct {
    double smallest;       /* narrower frames are pruned */
    double smallest_share; /* likewise, as a share of the whole width */
    guint32 max_frames;    /* not counting those that stand for pruned ones */
    guint32 max_depth;

    /* Or NULL. Asked of each frame, widest first; one that it refuses is pruned. */
    gboolean (*accept)(guint32 item, gpointer data);
    gpointer data;
} MpFlameOptions;

/*
 * Each frame is followed by its callees, widest first. Those that were pruned are summed in one
 * last callee, so every total is that of the whole tree.
 */
typedef struct {
    MpFlameNode *frames;
    guint32 count;
    guint32 depth; /* of the deepest frame */
    guint32 pruned;
    double pruned_width;
    gboolean inferred; /* see MpCallTree */
} MpFlame;

/* Node 0 of @stacks is its only root. Costs are self costs by node; @base_costs may be NULL. */
MpFlame *mp_flame_new(const MpStacks *stacks, const double *costs, const double *base_costs,
                      const MpFlameOptions *options);

/* Items are functions. Warns in @report if the stacks had to be inferred. */
MpFlame *mp_flame_of_report(MpReport *report, const MpFlameOptions *options);

/* Likewise, inverted: functions by self cost, each followed by its callers. */
MpFlame *mp_flame_of_inverted_report(MpReport *report, const MpFlameOptions *options);

/* Items are rows. Adds to @warnings the comparison's, and one if stacks had to be inferred. */
MpFlame *mp_flame_of_comparison(const MpComparison *comparison, const MpFlameOptions *options,
                                GPtrArray *warnings);

void mp_flame_free(MpFlame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpFlame, mp_flame_free)
