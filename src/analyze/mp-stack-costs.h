/* Inclusive costs and arcs from stacks. A sample counts once for each function and each arc. */
#pragma once
#include "model/mp-profile.h"

/* What is filled in. The arrays are by function, and are added to. */
typedef struct {
    gint64 *inclusive;
    gint64 *entries;     /* calls of outermost frames */
    MpArcs *arcs;        /* empty at first; merged afterwards */
    MpColumn *arc_costs; /* by arc */
} MpStackCosts;

void mp_stack_costs_derive(const MpProfile *profile, const MpMetric *metric,
                           const MpStackCosts *out_costs);
