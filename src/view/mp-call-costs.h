/*
 * One call graph with a whole cost on each arc, for every metric of a profile, whatever
 * its evidence. Viewers of such graphs take a function's inclusive cost to be the sum of the arcs
 * into it, so the costs are fitted to make that true under recursion too.
 */
#pragma once
#include "analyze/mp-analysis.h"

typedef struct {
    const MpMetric *metric;
    MpColumn arc_costs;
    gint64 *inclusive; /* by function; estimates are rounded */
} MpMetricCosts;

typedef struct {
    MpArcs arcs;          /* merged */
    MpFunctionId outside; /* one past the last function: the caller of calls from nowhere known */
    guint8 *active;       /* by function */
    MpMetricCosts *metrics;
    guint n_metrics;
} MpCallCosts;

/* The metric of @first comes first. NULL if the costs of the arcs add up past 2^63-1. */
MpCallCosts *mp_call_costs_new(const MpAnalysis *first);
void mp_call_costs_free(MpCallCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpCallCosts, mp_call_costs_free)
