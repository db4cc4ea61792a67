/*
 * The steps of mp_transform. Each changes a sealed profile in place, which then needs sealing
 * again, and returns FALSE only if a sum overflows. Arrays are by function.
 */
#pragma once
#include "analyze/mp-analysis.h"

/* What to do to stacks. Every part may be NULL. */
typedef struct {
    const guint8 *kept_roots;        /* by node */
    const guint8 *focus;             /* keep only stacks with one of these */
    const guint8 *ignore;            /* drop stacks with one of these */
    const guint8 *hide;              /* drop these frames */
    const MpFunctionId *groups;      /* put another function in each one's place */
    const MpFunctionId *root_groups; /* by node: put one frame in the place of each whole stack */
    guint8 *trimmed;                 /* set for each function that loses any of its stacks */
} MpStackReshaping;

gboolean mp_reshape_stacks(MpProfile *profile, const MpStackReshaping *how);

/* The rest are for metrics without stacks, and work in proportion. */

/* Keeps the cost that passes through a function in @matched, or with @keep FALSE all the rest. */
gboolean mp_reshape_graph_through(MpProfile *profile, const guint8 *matched, gboolean keep,
                                  guint8 *trimmed);

/* Gives the cost and the callees of each function in @hidden to its callers. */
gboolean mp_reshape_graph_hide(MpProfile *profile, const guint8 *hidden);

/* Puts @groups[f] in the place of each function f. */
gboolean mp_reshape_graph_group(MpProfile *profile, const MpFunctionId *groups);

/* Takes each metric's overhead off its costs, stacks or not, and never below zero. */
void mp_reshape_remove_overhead(MpProfile *profile);
