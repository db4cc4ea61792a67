/* Holds a comparison to its limits. */
#pragma once
#include "analyze/compare/mp-budget.h"
#include "analyze/compare/mp-comparison.h"

typedef enum {
    MP_SUBJECT_TOTAL,
    MP_SUBJECT_FUNCTION,
    MP_SUBJECT_CATEGORY, /* new functions with no caller to answer for them */
    MP_SUBJECT_RULE,
} MpSubject;

/* One figure held to one limit. Figures are means. */
typedef struct {
    MpSubject subject;
    const char *name; /* of the function, category or rule; NULL for the total or no category */
    const char *key;  /* of a rule's limit, as in "max-self"; else NULL */
    guint32 row;      /* a function's; else MP_NONE */
    guint32 newcomer; /* the row of the dearest new function that is counted in; or MP_NONE */
    MpQuantity quantity;
    MpAmount allowance; /* the cap or the increase, as it was given */
    gboolean is_cap;
    gboolean has_moved_cost; /* the figures are not the function's own: see mp-moved.h */
    MpCost value[MP_N_SIDES];
    gboolean lacks_base; /* there is nothing to have increased from */
    gboolean is_unsure;  /* the new figure is an estimate, and the cap lies within its bounds: */
    MpCost least, most;
    MpCost limit; /* the most that the new figure may be */
    double noise; /* how far over the limit chance may take it */
    MpVerdict verdict;
    gint64 runs_needed;    /* on each side, to settle what is inconclusive; else MP_UNKNOWN */
    gint64 samples_needed; /* in each run, where more of those alone would do; else MP_UNKNOWN */
} MpJudgement;

/* Increases are shares, and all zero for one that was not given. */
typedef struct {
    MpAmount max_increase;
    MpAmount max_function_increase;
    double min_share;       /* in percent */
    const MpBudget *budget; /* or NULL */
} MpLimits;

typedef struct {
    MpVerdict verdict;
    MpVerdict total_verdict;
    GArray *judgements; /* MpJudgement: the worst verdict first */
    GPtrArray *doubts;  /* MpWarning: why the sides may not have done the same work */
} MpGate;

/*
 * Also sets the verdicts of @comparison's rows. It and the budget must outlive the gate. Fails on a
 * limit that cannot be checked, such as a rule that matches nothing.
 */
MpGate *mp_gate_new(MpComparison *comparison, const MpLimits *limits, GError **error);
void mp_gate_free(MpGate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGate, mp_gate_free)
