/*
 * Self costs with the moves between functions taken out, so that extracting, inlining or renaming
 * a function is no regression. The cost of a function that only one side has goes to its callers,
 * or if it has none, to its category. A function's old cost is also raised by what it may have
 * taken over from others.
 */
#pragma once
#include "analyze/compare/mp-comparison.h"

/* What one function, category or rule is judged on. */
typedef struct {
    MpFigureKind kind;
    MpCost sum[MP_N_SIDES];         /* over each side's runs */
    const double *runs[MP_N_SIDES]; /* as in MpFigure */
    guint32 hottest[MP_N_SIDES];    /* of the rows on that side alone that add to it; or MP_NONE */
} MpNetCost;

MpFigure mp_net_cost_figure(const MpComparison *comparison, const MpNetCost *cost);

typedef struct {
    const char *name; /* or NULL */

    /*
     * The new side has the category's new functions with no known caller. The base has the cost
     * that they may have taken over: from functions that vanished, or that cost less than before.
     */
    MpNetCost net_cost;

    /* Private; means. */
    MpCost appeared, vanished, decreases;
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
