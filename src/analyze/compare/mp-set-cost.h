/* What a set of functions costs together, with no cost counted twice. */
#pragma once
#include "analyze/compare/mp-budget.h"
#include "analyze/compare/mp-side.h"

typedef struct {
    MpCost sum;         /* over the side's runs; NaN for calls that are not known */
    MpCost least, most; /* its bounds; both equal the sum unless that is an estimate */
} MpSetCost;

/* @members is by function. Adds each input's cost to @runs, unless NULL; see mp_side_runs. */
MpSetCost mp_set_cost_measure(const MpSide *side, const guint8 *members, MpQuantity quantity,
                              double *runs);

MpSetCost mp_set_cost_of_total(const MpSide *side);
