#include "analyze/compare/mp-rules.h"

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

/* A cap is held to an estimate's bounds. An increase has only the estimates to go by. */
static void allow_for_estimate(MpCheckList *checks, MpTest *test, MpSetCost set_cost)
{
    const MpJudgement *judgement = &test->judgement;

    if (judgement->is_cap) {
        mp_test_set_bounds(checks->comparison, test, set_cost.least, set_cost.most);
        return;
    }
    mp_warn(checks->comparison->warnings, "estimate-judged",
            "rule %s: %s is judged on costs that are only estimates; a profile with "
            "stacks would measure them",
            judgement->name, judgement->key);
}

static gboolean check_limit(MpCheckList *checks, const MpRule *rule, const MpRuleLimit *limit,
                            const Scope *scope, GError **error)
{
    const MpComparison *comparison = checks->comparison;
    gboolean of_calls = limit->quantity == MP_QUANTITY_CALLS;
    gboolean of_total = rule->match == NULL && !of_calls;
    MpNetCost net_cost = mp_net_cost_of_total(comparison);
    g_autoptr(GError) failure = NULL;
    MpSetCost set_cost = mp_set_cost_of_total(comparison->sides[MP_NEW]);
    MpCost amount;

    if (!limit->is_cap && !mp_comparison_has_base(comparison))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s needs a baseline", limit->key);
    if (!mp_amount_resolve(limit->amount, of_calls ? (MpUnit){ MP_COUNT } : comparison->metric.unit,
                           0, &amount, &failure))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s: %s", limit->key, failure->message);
    for (MpSideId id = 0; id < MP_N_SIDES && !of_total; id++) {
        if (comparison->sides[id] == NULL)
            continue;

        set_cost = mp_set_cost_measure(comparison->sides[id], scope->members[id], limit->quantity);
        if (isnan(set_cost.sum) && (id == MP_NEW || !limit->is_cap)) {
            return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s: %s does not count calls",
                              limit->key, comparison->sides[id]->title);
        }
        net_cost.sum[id] = isnan(set_cost.sum) ? 0 : set_cost.sum;
        net_cost.spread[id] = set_cost.spread;
    }

    MpJudgement judgement = { .subject = MP_SUBJECT_RULE,
                              .name = rule->name,
                              .key = limit->key,
                              .row = scope->only_row,
                              .quantity = limit->quantity,
                              .allowance = limit->amount,
                              .is_cap = limit->is_cap };
    MpTest test = mp_test_new(comparison, judgement, &net_cost, amount);
    test.hypothesis.is_total = of_total;
    if (set_cost.least != set_cost.most)
        allow_for_estimate(checks, &test, set_cost);
    test.judgement.lacks_base = !limit->is_cap && limit->amount.is_share && !scope->any[MP_BASE];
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
        if (matched != NULL && !limit->is_cap && limit->quantity != MP_QUANTITY_CALLS)
            exempt_rows(checks, matched);
    }
    return TRUE;
}
