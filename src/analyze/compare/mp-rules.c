#include "analyze/compare/mp-rules.h"

#include "analyze/compare/mp-percentile.h"
#include "analyze/compare/mp-set-cost.h"
#include "analyze/mp-match.h"
#include "base/mp-memory.h"

#include <math.h>

/* The functions of each side that a rule is about. */
typedef struct {
    guint8 *members[MP_N_SIDES];
    gboolean any[MP_N_SIDES];
    guint32 only_row; /* MP_NONE if there are several */
} Scope;

static void clear_scope(Scope *scope)
{
    g_free(scope->members[MP_BASE]);
    g_free(scope->members[MP_NEW]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, clear_scope)

static void find_scope(const MpComparison *comparison, const guint8 *matched, Scope *scope)
{
    guint32 count = 0;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (comparison->sides[id] != NULL)
            scope->members[id] = MP_NEW_ARRAY(guint8, comparison->sides[id]->profile->n_functions);
    }
    for (guint32 i = 0; i < comparison->n_rows; i++) {
        const MpRow *row = &comparison->rows[i];

        if (matched != NULL && !matched[row->label])
            continue;
        scope->only_row = count++ == 0 && matched != NULL ? i : MP_NONE;
        for (MpSideId id = 0; id < MP_N_SIDES; id++) {
            if (scope->members[id] != NULL && mp_row_is_on(row, id))
                scope->any[id] = scope->members[id][row->function[id]] = TRUE;
        }
    }
}

/* With measured arcs, the total that passes a filter is measured too. */
double mp_filter_slack(const MpComparison *comparison, MpFigureKind kind)
{
    MpCost filtered_out[MP_N_SIDES];

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        if (!mp_side_is_filtered_graph(side) ||
            (kind == MP_FIGURE_TOTAL && side->metric->evidence == MP_EVIDENCE_ARCS))
            return 0;
        filtered_out[id] = mp_side_mean(side, (MpCost)side->metric->filtered_out);
    }
    return fabs((double)(filtered_out[MP_NEW] - filtered_out[MP_BASE]));
}

/* What a rule's limit is applied to. */
typedef struct {
    MpNetCost cost;
    MpSetCost sets[MP_N_SIDES];
} Measured;

static MpSetCost measure_latency(const MpSide *side, const guint8 *members, guint percent,
                                 double *runs)
{
    MpPercentile percentile = mp_side_percentile(side, members, percent, runs);
    MpCost divisor = (MpCost)side->divisor;

    return (MpSetCost){ percentile.estimate * divisor, percentile.lower * divisor,
                        percentile.upper * divisor };
}

/* A share does not depend on the speed of a run, so each run's cost is taken at the mean total. */
static void divide_by_totals(const MpSide *side, double *runs)
{
    const double *totals = mp_side_total_runs(side);

    for (guint i = 0; i < side->observations->len; i++)
        runs[i] *= (double)mp_side_mean(side, (MpCost)side->metric->total) / totals[i];
}

static gboolean measure_side(MpCheckList *checks, const MpRuleLimit *limit, const Scope *scope,
                             MpSideId id, Measured *measured, GError **error)
{
    const MpSide *side = checks->comparison->sides[id];
    gboolean of_latency = limit->quantity == MP_QUANTITY_LATENCY;
    MpSetCost *set = &measured->sets[id];

    if (!scope->any[id])
        return TRUE;

    double *runs = g_new0(double, mp_side_stride(side));
    g_ptr_array_add(checks->runs, runs);
    *set = of_latency ? measure_latency(side, scope->members[id], limit->percentile, runs)
                      : mp_set_cost_measure(side, scope->members[id], limit->quantity, runs);
    if (isnan(set->sum))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s: %s %s", limit->key, side->title,
                          of_latency ? "has no latency histogram for these functions"
                                     : "does not count calls");
    if (limit->quantity == MP_QUANTITY_CALLS)
        mp_side_count_calls(side, scope->members[id], runs);
    if (limit->is_cap && limit->amount.is_share)
        divide_by_totals(side, runs);
    measured->cost.sum[id] = set->sum;
    measured->cost.runs[id] = runs;
    return TRUE;
}

/*
 * A cap is held to the bounds of an estimate, and so is a percentile. The estimates of an inclusive
 * cost err alike on both sides, so its increase is uncertain only as far as its bounds moved apart.
 */
static void allow_for_estimates(const MpComparison *comparison, const Measured *measured,
                                MpTest *test)
{
    double below[MP_N_SIDES] = { 0 }, above[MP_N_SIDES] = { 0 };

    for (MpSideId id = test->judgement.is_cap ? MP_NEW : MP_BASE; id < MP_N_SIDES; id++) {
        const MpSetCost *set = &measured->sets[id];

        below[id] = (double)mp_side_mean(comparison->sides[id], set->sum - set->least);
        above[id] = (double)mp_side_mean(comparison->sides[id], set->most - set->sum);
    }
    if (test->judgement.is_cap || test->figure.kind == MP_FIGURE_LATENCY) {
        test->slack_below = below[MP_NEW] + above[MP_BASE];
        test->slack_above = above[MP_NEW] + below[MP_BASE];
    } else if (mp_side_is_filtered_graph(comparison->sides[MP_NEW])) {
        test->slack_below = test->slack_above = test->judgement.quantity != MP_QUANTITY_CALLS
                                                    ? mp_filter_slack(comparison, test->figure.kind)
                                                    : 0;
    } else if (below[MP_BASE] + above[MP_BASE] + below[MP_NEW] + above[MP_NEW] > 0) {
        test->slack_below = test->slack_above =
            fabs(below[MP_NEW] + above[MP_NEW] - below[MP_BASE] - above[MP_BASE]);
        mp_warn(comparison->warnings, "estimate-judged",
                "rule %s: %s is judged on costs that are only estimates; a profile with "
                "stacks would measure them",
                test->judgement.name, test->judgement.key);
    }
}

static gboolean check_limit(MpCheckList *checks, const MpRule *rule, const MpRuleLimit *limit,
                            const Scope *scope, GError **error)
{
    static const MpFigureKind KINDS[] = { [MP_QUANTITY_SELF] = MP_FIGURE_PART,
                                          [MP_QUANTITY_INCLUSIVE] = MP_FIGURE_PART,
                                          [MP_QUANTITY_CALLS] = MP_FIGURE_CALLS,
                                          [MP_QUANTITY_LATENCY] = MP_FIGURE_LATENCY };
    const MpComparison *comparison = checks->comparison;
    gboolean of_total = rule->match == NULL && limit->quantity != MP_QUANTITY_CALLS;
    Measured measured = { mp_net_cost_of_total(comparison) };
    g_autoptr(GError) failure = NULL;
    MpCost amount;

    if (!limit->is_cap && !mp_comparison_has_base(comparison))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s needs a baseline", limit->key);
    if (!mp_amount_resolve(limit->amount,
                           mp_quantity_unit(limit->quantity, comparison->metric.unit), 0, &amount,
                           &failure))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s: %s", limit->key, failure->message);
    if (!of_total)
        measured.cost = (MpNetCost){ KINDS[limit->quantity], .hottest = { MP_NONE, MP_NONE } };
    for (MpSideId id = limit->is_cap ? MP_NEW : MP_BASE; id < MP_N_SIDES; id++) {
        if (of_total)
            measured.sets[id] = mp_set_cost_of_total(comparison->sides[id]);
        else if (!measure_side(checks, limit, scope, id, &measured, error))
            return FALSE;
    }

    MpJudgement judgement = { .subject = MP_SUBJECT_RULE,
                              .name = rule->name,
                              .key = limit->key,
                              .row = scope->only_row,
                              .quantity = limit->quantity,
                              .allowance = limit->amount,
                              .is_cap = limit->is_cap };
    MpTest test = mp_test_new(comparison, judgement, &measured.cost, amount);
    allow_for_estimates(comparison, &measured, &test);
    test.lacks_base = !limit->is_cap && limit->amount.is_share && !scope->any[MP_BASE];
    g_array_append_val(checks->tests, test);
    checks->total_has_own_limit |= of_total && !limit->is_cap;
    return TRUE;
}

static void exempt_rows(MpCheckList *checks, const guint8 *matched)
{
    for (guint32 i = 0; i < checks->comparison->n_rows; i++)
        checks->has_own_limit[i] |= matched[checks->comparison->rows[i].label];
}

static gboolean fail_to_match(const MpRule *rule, const GPtrArray *misses, GError **error)
{
    const char *hint = "; add optional=true to allow that";

    if (misses->len > 0) {
        return mp_fail_at(error, MP_ERROR_USAGE, rule->at, "rule %s: %s%s", rule->name,
                          ((const MpWarning *)misses->pdata[0])->message, hint);
    }
    return mp_fail_at(error, MP_ERROR_USAGE, rule->at,
                      "rule %s: match '%s' matches only in the baseline%s", rule->name,
                      g_regex_get_pattern(rule->match), hint);
}

gboolean mp_rule_add_tests(MpCheckList *checks, const MpRule *rule, GError **error)
{
    g_autoptr(GPtrArray) misses = mp_warnings_new();
    g_autofree guint8 *matched = NULL;
    g_auto(Scope) scope = { .only_row = MP_NONE };

    if (rule->match != NULL) {
        g_autoptr(GPtrArray) patterns = g_ptr_array_new();

        g_ptr_array_add(patterns, (gpointer)g_regex_get_pattern(rule->match));
        matched =
            mp_match_functions(checks->comparison->labels, "match", patterns, TRUE, misses, error);
        if (matched == NULL)
            return FALSE;
    }
    find_scope(checks->comparison, matched, &scope);
    if (matched != NULL && !scope.any[MP_NEW] && !rule->optional)
        return fail_to_match(rule, misses, error);
    for (guint i = 0; i < rule->limits->len; i++) {
        const MpRuleLimit *limit = &g_array_index(rule->limits, MpRuleLimit, i);

        if (!check_limit(checks, rule, limit, &scope, error))
            return FALSE;
        if (matched != NULL && !limit->is_cap && limit->quantity <= MP_QUANTITY_INCLUSIVE)
            exempt_rows(checks, matched);
    }
    return TRUE;
}
