/* Inclusive costs and arcs from stacks. A sample counts once for each function and each arc. */
#pragma once
#include "model/mp-profile.h"

/* What is filled in. The arrays are by function, and are added to. */
typedef struct {
    gint64 *inclusive;
    gint64 *entries;     /* calls of outermost frames */
    guint8 *active;      /* set for each function on a stack that has cost */
    gboolean with_arcs;  /* else there are no arcs, and no entries */
    MpArcs *arcs;        /* empty at first; merged afterwards */
    MpColumn *arc_costs; /* by arc */
} MpStackCosts;

void mp_stack_costs_derive(const MpProfile *profile, const MpMetric *metric,
                           const MpStackCosts *out_costs);
