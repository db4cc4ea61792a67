/* What a set of functions costs together, with no cost counted twice. */
#pragma once
#include "analyze/compare/mp-budget.h"
#include "analyze/compare/mp-noise.h"

typedef struct {
    MpCost sum; /* over the side's runs; NaN for calls that are not known */
    MpVariance spread;
    MpCost least, most; /* what the sum can be; both are the sum unless that is an estimate */
} MpSetCost;

/* @members is by function. */
MpSetCost mp_set_cost_measure(const MpSide *side, const guint8 *members, MpQuantity quantity);

/* The total, with no spread. */
MpSetCost mp_set_cost_of_total(const MpSide *side);
