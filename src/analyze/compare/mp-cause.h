/* Why a cost changed. */
#pragma once
#include "analyze/compare/mp-comparison.h"

/* What is behind the change in one function's self cost. */
typedef struct {
    /* These two add up to that change. NaN unless both sides count its calls. */
    MpCost from_calls; /* the change in calls, recursive ones included, at the old cost of each */
    MpCost from_per_call; /* the change in the cost of a call, over the new calls */
    MpCost recursive_calls[MP_N_SIDES];

    guint32 caller;      /* the row whose calls account for most of the change, or MP_NONE */
    double caller_share; /* how much of it, up to 1 */
} MpBreakdown;

MpBreakdown mp_row_breakdown(const MpComparison *comparison, const MpRow *row);

/* A function that is responsible for a part of the total's change. */
typedef struct {
    guint32 row;   /* MP_NONE for the cost that is in no function */
    MpCost change; /* net of cost that only moved, and at equal speed if mp_causes_are_adjusted */
} MpCause;

/*
 * Returns: (transfer full): MpCause items, the largest first; none if noise or a move of cost
 * explains every change. They all go the way that the total went, or with @rises_only, up.
 */
GArray *mp_find_causes(const MpComparison *comparison, gboolean rises_only);

/* Whether the machine's speed seems to have differed, and is divided out of the causes. */
gboolean mp_causes_are_adjusted(const MpComparison *comparison);
