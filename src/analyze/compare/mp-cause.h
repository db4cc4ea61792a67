/* Why a cost changed. */
#pragma once
#include "analyze/compare/mp-comparison.h"

typedef struct {
    /* These two add up to the change of self cost. NaN unless both sides count its calls. */
    MpCost from_calls;        /* the change in calls, at the old cost of each */
    MpCost from_per_call;     /* the change in the cost of a call, over the new calls */
    MpCost calls[MP_N_SIDES]; /* recursive ones included */

    guint32 caller;      /* the row whose calls account for most of the change, or MP_NONE */
    double caller_share; /* how much of it, up to 1 */
} MpCause;

MpCause mp_cause_find(const MpComparison *comparison, const MpRow *row);

/*
 * Returns: (transfer full): the rows, as guint32, that are most to blame for the change, the worst
 * first; none if chance or a move of cost explains each. With @rises_only a fall is never named.
 */
GArray *mp_find_causes(const MpComparison *comparison, gboolean rises_only);

/* Whether most of the total's change, beyond noise, is in the cost that belongs to no function. */
gboolean mp_unattributed_is_cause(const MpComparison *comparison, gboolean rises_only);

/* Whether the total moved, and every function with it in proportion, as on a slower machine. */
gboolean mp_moved_together(const MpComparison *comparison);
