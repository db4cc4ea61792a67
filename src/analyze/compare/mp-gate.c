#include "analyze/compare/mp-gate.h"

#include "analyze/compare/mp-rules.h"
#include "analyze/compare/mp-workload.h"
#include "base/mp-memory.h"

#include <math.h>

/* A move of less than this part of a function's cost goes unsaid. */
static const double NOTABLE_MOVE = 0.01;

static const MpAmount DEFAULT_MAX_INCREASE = { .value = 5, .is_share = TRUE };

static MpTest *add_trial(MpCheckList *docket, MpJudgement judgement, const MpAccount *account)
{
    MpTest trial = mp_test_new(docket->comparison, judgement, account, 0);

    g_array_append_val(docket->trials, trial);
    return &g_array_index(docket->trials, MpTest, docket->trials->len - 1);
}

static void try_total(MpCheckList *docket, const MpLimits *limits)
{
    MpAmount given = limits->max_increase;
    MpAccount account = mp_account_of_total(docket->comparison);
    MpJudgement judgement = { .subject = MP_SUBJECT_TOTAL,
                              .row = MP_NONE,
                              .quantity = MP_QUANTITY_INCLUSIVE,
                              .allowance = given.is_share ? given : DEFAULT_MAX_INCREASE };

    if (given.is_share || !docket->total_has_own_limit)
        add_trial(docket, judgement, &account)->claim.is_total = TRUE;
}

static gboolean is_large_enough(const MpCheckList *docket, const MpLimits *limits, MpSideId id,
                                MpCost mean)
{
    return mean > 0 &&
           mean * 100 * MP_PERCENT_PARTS >=
               docket->comparison->total[id] * roundl(limits->min_share * MP_PERCENT_PARTS);
}

static void try_function(MpCheckList *docket, const MpLimits *limits, const MpMoves *moves,
                         guint32 index)
{
    const MpComparison *comparison = docket->comparison;
    const MpRow *row = &comparison->rows[index];
    MpAccount account = mp_moves_account(moves, index);
    MpJudgement judgement = { .subject = MP_SUBJECT_FUNCTION,
                              .row = index,
                              .allowance = limits->max_function_increase };
    gboolean large = FALSE;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        large |= is_large_enough(docket, limits, id, mp_side_mean(side, account.sum[id]));
        judgement.has_moved_cost |=
            fabsl(account.sum[id] - (MpCost)side->analysis->self[row->function[id]]) >
            fabsl(account.sum[id]) * NOTABLE_MOVE;
    }
    if (large) {
        judgement.name = mp_row_name(comparison, row);
        add_trial(docket, judgement, &account);
    }
}

static void try_functions(MpCheckList *docket, const MpLimits *limits)
{
    const MpComparison *comparison = docket->comparison;
    g_autoptr(MpMoves) moves = mp_moves_new(comparison);
    const GArray *categories = mp_moves_categories(moves);

    for (guint32 i = 0; i < comparison->n_rows; i++) {
        if (mp_row_is_on_both(&comparison->rows[i]) && !docket->has_own_limit[i])
            try_function(docket, limits, moves, i);
    }
    for (guint i = 0; i < categories->len; i++) {
        const MpCategoryChange *category = &g_array_index(categories, MpCategoryChange, i);
        MpJudgement judgement = { .subject = MP_SUBJECT_CATEGORY,
                                  .name = category->name,
                                  .row = MP_NONE,
                                  .allowance = limits->max_function_increase,
                                  .has_moved_cost = TRUE };

        /* A category that is new as a whole may be a renamed one, so the total answers for it. */
        if (is_large_enough(docket, limits, MP_NEW, category->appeared) &&
            category->account.sum[MP_BASE] > 0)
            add_trial(docket, judgement, &category->account);
    }
}

static int compare_judgements(gconstpointer first, gconstpointer second)
{
    const MpJudgement *a = first;
    const MpJudgement *b = second;
    MpCost x = a->value[MP_NEW] - a->value[MP_BASE];
    MpCost y = b->value[MP_NEW] - b->value[MP_BASE];

    if (a->verdict != b->verdict)
        return a->verdict > b->verdict ? -1 : 1;
    if (a->subject != b->subject)
        return a->subject < b->subject ? -1 : 1;
    return a->subject == MP_SUBJECT_RULE ? 0 : (x < y) - (x > y); /* the sort is stable */
}

static void raise_verdict(MpVerdict *verdict, MpVerdict to)
{
    *verdict = MAX(*verdict, to);
}

static MpGate *conclude(const MpCheckList *docket)
{
    MpComparison *comparison = docket->comparison;
    MpGate *gate = g_new(MpGate, 1);

    *gate = (MpGate){ .verdict = MP_VERDICT_PASS,
                      .judgements = g_array_new(FALSE, FALSE, sizeof(MpJudgement)),
                      .doubts = mp_warnings_new() };

    gboolean differ =
        mp_comparison_has_base(comparison) && mp_check_workloads(comparison, gate->doubts);
    for (guint i = 0; i < docket->trials->len; i++) {
        const MpTest *trial = &g_array_index(docket->trials, MpTest, i);
        MpJudgement judgement = trial->judgement;

        if (!judgement.is_cap && gate->doubts->len > 0 &&
            (trial->claim.is_total || (differ && trial->is_over))) {
            judgement.verdict = MP_VERDICT_INCONCLUSIVE;
            judgement.runs_needed = judgement.samples_needed = MP_UNKNOWN;
        }
        raise_verdict(&gate->verdict, judgement.verdict);
        if (trial->claim.is_total)
            raise_verdict(&gate->total_verdict, judgement.verdict);
        if (judgement.row != MP_NONE)
            raise_verdict(&comparison->rows[judgement.row].verdict, judgement.verdict);
        g_array_append_val(gate->judgements, judgement);
    }
    g_array_sort(gate->judgements, compare_judgements);
    mp_warnings_extend(comparison->warnings, gate->doubts);
    return gate;
}

MpGate *mp_gate_new(MpComparison *comparison, const MpLimits *limits, GError **error)
{
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(MpTest));
    g_autofree guint8 *has_own_limit = MP_NEW_ARRAY(guint8, comparison->n_rows);
    MpCheckList docket = { comparison, trials, has_own_limit };

    for (guint i = 0; limits->budget != NULL && i < limits->budget->rules->len; i++) {
        if (!mp_rule_try(&docket, limits->budget->rules->pdata[i], error))
            return NULL;
    }
    if (mp_comparison_has_base(comparison)) {
        try_total(&docket, limits);
        if (limits->max_function_increase.is_share)
            try_functions(&docket, limits);
    } else if (limits->max_increase.is_share || limits->max_function_increase.is_share) {
        mp_fail(error, MP_ERROR_USAGE, "%s needs a baseline",
                limits->max_increase.is_share ? "--max-increase" : "--max-function-increase");
        return NULL;
    }
    mp_tests_decide(comparison, trials);
    return conclude(&docket);
}

void mp_gate_free(MpGate *gate)
{
    g_array_unref(gate->judgements);
    g_ptr_array_unref(gate->doubts);
    g_free(gate);
}
