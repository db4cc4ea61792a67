/*
 * Every limit becomes a trial first, and none is decided until all are known: the chance of a
 * false alarm is shared out among them.
 */
#include "analyze/compare/mp-gate.h"

#include "analyze/compare/mp-coverage.h"
#include "analyze/compare/mp-moved.h"
#include "analyze/mp-match.h"
#include "base/mp-memory.h"

#include <math.h>

static const double FALSE_ALARM_CHANCE = 0.05;
static const double MAX_NEEDED = 1e12;

/* The parts, of a cost and of its increase, below which a move or a new function goes unsaid. */
static const double NOTABLE_MOVE = 0.01;
static const double NOTABLE_NEWCOMER = 0.25;

static const MpAmount DEFAULT_MAX_INCREASE = { .value = 5, .is_share = TRUE };

/* Percentages are compared in millionths, so that 0.1% is exact. */
static const MpCost PERCENT_PARTS = 1e6;

typedef struct {
    MpJudgement judgement;
    MpClaim claim;
    gboolean is_over;

} Trial;

typedef struct {
    MpComparison *comparison;
    const MpLimits *limits;
    GArray *trials;
    guint8 *has_own_limit; /* by row: a rule limits its increase */
    gboolean total_has_own_limit;
} Judging;

static MpCost divisor_of(const Judging *judging, MpSideId id)
{
    const MpSide *side = judging->comparison->sides[id];

    return side != NULL ? (MpCost)side->divisor : 1;
}

/* Works on the sums, with no division, so that on exact counts one unit decides. */
static gboolean exceeds(const Judging *judging, const MpJudgement *judgement, const MpCost *sum,
                        MpCost amount)
{
    MpCost parts = roundl(judgement->allowance.value * PERCENT_PARTS);
    MpCost before = sum[MP_BASE] * divisor_of(judging, MP_NEW);
    MpCost growth = sum[MP_NEW] * divisor_of(judging, MP_BASE) - before;

    if (judgement->is_cap && judgement->allowance.is_share)
        return sum[MP_NEW] * 100 * PERCENT_PARTS >
               (MpCost)judging->comparison->sides[MP_NEW]->metric->total * parts;
    if (judgement->is_cap)
        return sum[MP_NEW] > amount * divisor_of(judging, MP_NEW);
    if (judgement->allowance.is_share)
        return growth * 100 * PERCENT_PARTS > fabsl(before) * parts;
    return growth > amount * divisor_of(judging, MP_BASE) * divisor_of(judging, MP_NEW);
}

static guint32 notable_newcomer(const MpComparison *comparison, const MpAccount *account,
                                const MpClaim *claim)
{
    MpCost increase = claim->mean[MP_NEW] - claim->mean[MP_BASE];
    guint32 row = account->dearest[MP_NEW];

    if (row == MP_NONE || increase <= 0)
        return MP_NONE;
    return mp_row_change(comparison, &comparison->rows[row]) >= increase * NOTABLE_NEWCOMER
               ? row
               : MP_NONE;
}

/* @amount is the allowance as a stored figure, unless that is a percentage. */
static Trial *add_trial(Judging *judging, MpJudgement judgement, const MpAccount *account,
                        MpCost amount)
{
    Trial trial = { .is_over = exceeds(judging, &judgement, account->sum, amount) };
    MpClaim *claim = &trial.claim;
    MpCost fraction = (MpCost)judgement.allowance.value / 100;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        claim->mean[id] = judgement.value[id] = account->sum[id] / divisor_of(judging, id);
        claim->spread[id] = account->spread[id];
    }
    claim->factor = judgement.is_cap ? 0 : 1;
    if (!judgement.allowance.is_share) {
        claim->offset = amount;
    } else if (!judgement.is_cap) {
        claim->factor += fraction;
    } else {
        claim->offset = fraction * judging->comparison->total[MP_NEW];
        claim->share = (double)MIN(fraction, 1);
    }
    judgement.limit = mp_claim_limit(claim);
    judgement.newcomer = notable_newcomer(judging->comparison, account, claim);
    judgement.runs_needed = judgement.samples_needed = MP_UNKNOWN;
    trial.judgement = judgement;
    g_array_append_val(judging->trials, trial);
    return &g_array_index(judging->trials, Trial, judging->trials->len - 1);
}

static MpAccount account_of_total(const MpComparison *comparison)
{
    MpAccount account = { .dearest = { MP_NONE, MP_NONE } };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (comparison->sides[id] != NULL)
            account.sum[id] = (MpCost)comparison->sides[id]->metric->total;
    }
    return account;
}

static void try_total(Judging *judging)
{
    MpAmount given = judging->limits->max_increase;
    MpAccount account = account_of_total(judging->comparison);
    MpJudgement judgement = { .subject = MP_SUBJECT_TOTAL,
                              .row = MP_NONE,
                              .quantity = MP_QUANTITY_INCLUSIVE,
                              .allowance = given.is_share ? given : DEFAULT_MAX_INCREASE };

    if (given.is_share || !judging->total_has_own_limit)
        add_trial(judging, judgement, &account, 0)->claim.is_total = TRUE;
}

static gboolean is_large_enough(const Judging *judging, MpSideId id, MpCost mean)
{
    return mean > 0 &&
           mean * 100 * PERCENT_PARTS >=
               judging->comparison->total[id] * roundl(judging->limits->min_share * PERCENT_PARTS);
}

static void try_function(Judging *judging, const MpMoves *moves, guint32 index)
{
    const MpComparison *comparison = judging->comparison;
    const MpRow *row = &comparison->rows[index];
    MpAccount account = mp_moves_account(moves, index);
    MpJudgement judgement = { .subject = MP_SUBJECT_FUNCTION,
                              .row = index,
                              .allowance = judging->limits->max_function_increase };
    gboolean large = FALSE;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        large |= is_large_enough(judging, id, mp_side_mean(side, account.sum[id]));
        judgement.has_moved_cost |=
            fabsl(account.sum[id] - (MpCost)side->analysis->self[row->function[id]]) >
            fabsl(account.sum[id]) * NOTABLE_MOVE;
    }
    if (large) {
        judgement.name = mp_row_name(comparison, row);
        add_trial(judging, judgement, &account, 0);
    }
}

static void try_functions(Judging *judging)
{
    const MpComparison *comparison = judging->comparison;
    g_autoptr(MpMoves) moves = mp_moves_new(comparison);
    const GArray *categories = mp_moves_categories(moves);

    for (guint32 i = 0; i < comparison->n_rows; i++) {
        if (mp_row_is_on_both(&comparison->rows[i]) && !judging->has_own_limit[i])
            try_function(judging, moves, i);
    }
    for (guint i = 0; i < categories->len; i++) {
        const MpCategory *category = &g_array_index(categories, MpCategory, i);
        MpJudgement judgement = { .subject = MP_SUBJECT_CATEGORY,
                                  .name = category->name,
                                  .row = MP_NONE,
                                  .allowance = judging->limits->max_function_increase,
                                  .has_moved_cost = TRUE };

        /* A category that is new as a whole may be a renamed one, so the total answers for it. */
        if (is_large_enough(judging, MP_NEW, category->appeared) &&
            category->account.sum[MP_BASE] > 0)
            add_trial(judging, judgement, &category->account, 0);
    }
}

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
static void allow_for_estimate(Judging *judging, Trial *trial, MpCoverage coverage, MpCost amount)
{
    MpJudgement *judgement = &trial->judgement;

    if (!judgement->is_cap) {
        mp_warn(judging->comparison->warnings, "estimate-judged",
                "rule %s: %s is judged on inclusive costs that are only estimates; a profile with "
                "stacks would measure them",
                judgement->name, judgement->key);
        return;
    }
    judgement->least = coverage.least / divisor_of(judging, MP_NEW);
    judgement->most = coverage.most / divisor_of(judging, MP_NEW);
    judgement->is_unsure =
        exceeds(judging, judgement, (MpCost[MP_N_SIDES]){ [MP_NEW] = coverage.most }, amount) &&
        !exceeds(judging, judgement, (MpCost[MP_N_SIDES]){ [MP_NEW] = coverage.least }, amount);
}

static gboolean try_limit(Judging *judging, const MpRule *rule, const MpRuleLimit *limit,
                          const Scope *scope, GError **error)
{
    const MpComparison *comparison = judging->comparison;
    gboolean of_calls = limit->quantity == MP_QUANTITY_CALLS;
    gboolean of_total = rule->match == NULL && !of_calls;
    MpAccount account = account_of_total(comparison);
    g_autoptr(GError) failure = NULL;
    MpCoverage coverage = { 0 };
    MpCost amount;

    if (!limit->is_cap && !mp_comparison_has_base(comparison))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s needs a baseline", limit->key);
    if (!mp_amount_resolve(limit->amount, of_calls ? (MpUnit){ MP_COUNT } : comparison->metric.unit,
                           0, &amount, &failure))
        return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s: %s", limit->key, failure->message);
    for (MpSideId id = 0; id < MP_N_SIDES && !of_total; id++) {
        if (comparison->sides[id] == NULL)
            continue;

        coverage = mp_coverage_measure(comparison->sides[id], scope->members[id], limit->quantity);
        if (isnan(coverage.sum) && (id == MP_NEW || !limit->is_cap)) {
            return mp_fail_at(error, MP_ERROR_USAGE, limit->at, "%s: %s does not count calls",
                              limit->key, comparison->sides[id]->title);
        }
        account.sum[id] = isnan(coverage.sum) ? 0 : coverage.sum;
        if (limit->is_cap && coverage.least != coverage.most)
            account.sum[id] = MAX(coverage.sum, coverage.least);
        account.spread[id] = coverage.spread;
    }

    MpJudgement judgement = { .subject = MP_SUBJECT_RULE,
                              .name = rule->name,
                              .key = limit->key,
                              .row = scope->only_row,
                              .quantity = limit->quantity,
                              .allowance = limit->amount,
                              .is_cap = limit->is_cap };
    Trial *trial = add_trial(judging, judgement, &account, amount);
    trial->claim.is_total = of_total;
    if (coverage.least != coverage.most)
        allow_for_estimate(judging, trial, coverage, amount);
    trial->judgement.lacks_base = !limit->is_cap && limit->amount.is_share && !scope->any[MP_BASE];
    judging->total_has_own_limit |= of_total && !limit->is_cap;
    return TRUE;
}

static void exempt_rows(Judging *judging, const guint8 *matched)
{
    for (guint32 i = 0; i < judging->comparison->n_rows; i++)
        judging->has_own_limit[i] |= matched[judging->comparison->rows[i].label];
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

static gboolean try_rule(Judging *judging, const MpRule *rule, GError **error)
{
    g_autoptr(GPtrArray) misses = mp_warnings_new();
    g_autofree guint8 *matched = NULL;
    g_auto(Scope) scope = { .only_row = MP_NONE };

    if (rule->match != NULL) {
        g_autoptr(GPtrArray) patterns = g_ptr_array_new();

        g_ptr_array_add(patterns, (gpointer)g_regex_get_pattern(rule->match));
        matched =
            mp_match_functions(judging->comparison->labels, "match", patterns, TRUE, misses, error);
        if (matched == NULL)
            return FALSE;
    }
    find_scope(judging->comparison, matched, &scope);
    if (matched != NULL && !scope.any[MP_NEW] && !rule->optional)
        return fail_to_match(rule, misses, error);
    for (guint i = 0; i < rule->limits->len; i++) {
        const MpRuleLimit *limit = &g_array_index(rule->limits, MpRuleLimit, i);

        if (!try_limit(judging, rule, limit, &scope, error))
            return FALSE;
        if (matched != NULL && !limit->is_cap && limit->quantity != MP_QUANTITY_CALLS)
            exempt_rows(judging, matched);
    }
    return TRUE;
}

/* Supposes that more of the same would show the same excess. */
static void find_what_settles(const MpComparison *comparison, Trial *trial, MpUncertainty doubt,
                              MpCritical *critical)
{
    const MpSideNoise *sides = comparison->noise->sides;
    MpJudgement *judgement = &trial->judgement;
    double n_sides = judgement->is_cap ? 1 : 2;
    double runs = judgement->is_cap ? sides[MP_NEW].runs
                                    : 2 / (1 / sides[MP_BASE].runs + 1 / sides[MP_NEW].runs);
    double excess = (double)(judgement->value[MP_NEW] - judgement->limit);
    double for_one_run = (doubt.sampling + doubt.drift) * runs / (excess * excess);
    double needed = fmax(ceil(for_one_run * pow(mp_critical_value(critical, INFINITY), 2)),
                         floor(runs + 1e-9) + 1);

    while (needed >= MP_RUNS_TO_MEASURE && needed < MP_MAX_FREEDOM &&
           needed < for_one_run * pow(mp_critical_value(critical, n_sides * (needed - 1)), 2))
        needed++;
    judgement->runs_needed = (gint64)fmin(needed, MAX_NEEDED);

    const MpSide *side = comparison->sides[MP_NEW];
    double room = pow(excess / mp_critical_value(critical, doubt.freedom), 2) - doubt.drift;
    if (room > 0 && side->samples > 0) {
        double samples = side->samples / (double)MAX(side->profile->runs, 1);
        judgement->samples_needed = (gint64)fmin(ceil(samples * doubt.sampling / room), MAX_NEEDED);
    }
}

static void decide(const MpComparison *comparison, Trial *trial, MpCritical *critical)
{
    MpJudgement *judgement = &trial->judgement;
    MpUncertainty doubt = judgement->quantity != MP_QUANTITY_CALLS
                              ? mp_noise_weigh(comparison->noise, &trial->claim)
                              : (MpUncertainty){ .freedom = INFINITY };

    judgement->noise =
        mp_critical_value(critical, doubt.freedom) * sqrt(doubt.sampling + doubt.drift);
    if (!trial->is_over && !judgement->is_unsure) {
        judgement->verdict = MP_VERDICT_PASS;
    } else if (judgement->lacks_base || judgement->is_unsure) {
        judgement->verdict = MP_VERDICT_INCONCLUSIVE;
    } else if (judgement->noise == 0 ||
               judgement->value[MP_NEW] - judgement->limit > judgement->noise) {
        judgement->verdict = MP_VERDICT_REGRESSED;
    } else {
        judgement->verdict = MP_VERDICT_INCONCLUSIVE;
        find_what_settles(comparison, trial, doubt, critical);
    }
}

/* The total decides, so it gets half of the chance however many functions there are. */
static void decide_all(Judging *judging)
{
    guint totals = 0;
    guint parts = 0;

    for (guint i = 0; i < judging->trials->len; i++) {
        const Trial *trial = &g_array_index(judging->trials, Trial, i);

        if (trial->judgement.quantity != MP_QUANTITY_CALLS)
            (*(trial->claim.is_total ? &totals : &parts))++;
    }

    double chance = totals > 0 && parts > 0 ? FALSE_ALARM_CHANCE / 2 : FALSE_ALARM_CHANCE;
    MpCritical for_totals = { chance / MAX(totals, 1) };
    MpCritical for_parts = { chance / MAX(parts, 1) };
    for (guint i = 0; i < judging->trials->len; i++) {
        Trial *trial = &g_array_index(judging->trials, Trial, i);
        decide(judging->comparison, trial, trial->claim.is_total ? &for_totals : &for_parts);
    }
}

/* Returns: (nullable): the first, in order, of the modules that @side has and @other lacks. */
static const char *find_extra_module(const MpSide *side, const MpSide *other)
{
    const char *first = NULL;
    GHashTableIter iter;
    gpointer module;

    g_hash_table_iter_init(&iter, side->modules);
    while (g_hash_table_iter_next(&iter, &module, NULL)) {
        if (!g_hash_table_contains(other->modules, module) &&
            (first == NULL || strcmp(module, first) < 0))
            first = module;
    }
    return first;
}

/* Returns whether the sides did different work, so that no increase means anything. */
static gboolean find_doubts(const MpComparison *comparison, GPtrArray *doubts)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];
        const char *module = find_extra_module(side, comparison->sides[MP_NEW - id]);

        if (module != NULL)
            mp_warn(doubts, "modules-differ", "the builds are of different modules: only %s has %s",
                    side->title, module);
    }

    if (mp_warnings_contain(comparison->sides[MP_NEW]->profile->warnings, "all-replayed"))
        mp_warn(doubts, "nothing-built",
                "the new side built nothing, so it measured nothing; clear Lake's cache");

    gboolean differ = doubts->len > 0;
    if (comparison->total[MP_NEW] * 2 < comparison->total[MP_BASE])
        mp_warn(doubts, "total-halved",
                "the total fell by more than half, as it does when a benchmark crashes; if the "
                "gain is real, renew the baseline");
    return differ;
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

static MpGate *conclude(Judging *judging)
{
    MpComparison *comparison = judging->comparison;
    MpGate *gate = g_new(MpGate, 1);

    *gate = (MpGate){ .verdict = MP_VERDICT_PASS,
                      .judgements = g_array_new(FALSE, FALSE, sizeof(MpJudgement)),
                      .doubts = mp_warnings_new() };

    gboolean differ = mp_comparison_has_base(comparison) && find_doubts(comparison, gate->doubts);
    for (guint i = 0; i < judging->trials->len; i++) {
        const Trial *trial = &g_array_index(judging->trials, Trial, i);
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
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(Trial));
    g_autofree guint8 *has_own_limit = MP_NEW_ARRAY(guint8, comparison->n_rows);
    Judging judging = { comparison, limits, trials, has_own_limit };

    for (guint i = 0; limits->budget != NULL && i < limits->budget->rules->len; i++) {
        if (!try_rule(&judging, limits->budget->rules->pdata[i], error))
            return NULL;
    }
    if (mp_comparison_has_base(comparison)) {
        try_total(&judging);
        if (limits->max_function_increase.is_share)
            try_functions(&judging);
    } else if (limits->max_increase.is_share || limits->max_function_increase.is_share) {
        mp_fail(error, MP_ERROR_USAGE, "%s needs a baseline",
                limits->max_increase.is_share ? "--max-increase" : "--max-function-increase");
        return NULL;
    }
    decide_all(&judging);
    return conclude(&judging);
}

void mp_gate_free(MpGate *gate)
{
    g_array_unref(gate->judgements);
    g_ptr_array_unref(gate->doubts);
    g_free(gate);
}
