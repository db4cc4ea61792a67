/*
 * Self costs with the moves between functions taken out, so that extracting, inlining or renaming
 * a function is no regression. The cost of a function that only one side has goes to its callers,
 * or if it has none, to its category. A function's old cost is also raised by what it may have
 * taken over from others.
 */
#pragma once
#include "analyze/compare/mp-comparison.h"

/* What one function or category is judged on. A row that there is not is MP_NONE. */
typedef struct {
    MpCost sum[MP_N_SIDES]; /* over each side's runs */
    MpVariance spread[MP_N_SIDES];
    guint32 hottest[MP_N_SIDES]; /* the row that adds most, of those on that side alone */
} MpNetCost;

typedef struct {
    const char *name; /* or NULL */
    MpNetCost net_cost;
    MpCost appeared; /* the mean cost of its new functions that have no caller to go to */

    /* Private; means. */
    MpCost vanished, decreases, old_cost;
} MpCategoryChange;

typedef struct MpMoves MpMoves;

/* @comparison has a base, and must outlive the moves. */
MpMoves *mp_moves_new(const MpComparison *comparison);
void mp_moves_free(MpMoves *moves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpMoves, mp_moves_free)

/* The net cost of a row that is on both sides. */
MpNetCost mp_moves_net_cost(const MpMoves *moves, guint32 row);

/* Returns: (transfer none): every MpCategoryChange. */
const GArray *mp_moves_categories(const MpMoves *moves);
