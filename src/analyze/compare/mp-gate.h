/* Holds a comparison to its limits. */
#pragma once
#include "analyze/compare/mp-test.h"

#define MP_DEFAULT_ALPHA 0.02
#define MP_DEFAULT_BETA 0.025

/* Increases are shares, and all zero for one that was not given. */
typedef struct {
    MpAmount max_increase;
    MpAmount max_function_increase;
    double min_share;       /* in percent */
    const MpBudget *budget; /* or NULL */

    /* Zeros are the defaults. A caller that looks after each round gives each look a share. */
    MpErrorRates rates;

    /* Optional: each run's wall-clock seconds, as doubles. If they grew, the total cannot pass. */
    GArray *elapsed[MP_N_SIDES];
} MpLimits;

typedef struct {
    MpVerdict verdict;
    MpVerdict total_verdict;
    GArray *judgements;           /* MpJudgement: the worst verdict first */
    GPtrArray *workload_warnings; /* MpWarning: why the sides may not have done the same work */
} MpGate;

/*
 * Also sets the verdicts and the noise of @comparison's rows, and the bounds of its total. It and
 * the budget must outlive the gate. Fails on a limit that cannot be checked, such as a rule that
 * matches nothing.
 */
MpGate *mp_gate_new(MpComparison *comparison, const MpLimits *limits, GError **error);
void mp_gate_free(MpGate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGate, mp_gate_free)
