/* Inclusive costs and arcs from stacks. A sample counts once for each function and each arc. */
#pragma once
#include "analyze/mp-analysis.h"

/*
 * Fills in the inclusive costs and the active functions of @analysis. With @with_arcs, also its
 * arcs and their costs. The calls that those do not hold go to @entries, or to its self calls.
 */
void mp_stack_costs_derive(MpAnalysis *analysis, gint64 *entries, gboolean with_arcs);
