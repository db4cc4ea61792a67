/*
 * With a limit L on an increase, a test is regressed if the growth is over L and no growth is ruled
 * out. It passes if the growth is within L and 2L is ruled out. A cap has no such zone of
 * tolerance: the figure must be proven to lie on one side of it. A function is regressed only if it
 * is proven to be over its limit, and passes if it is not over.
 */
#include "analyze/compare/mp-test.h"

#include <math.h>

enum {
    MAX_PRACTICAL_RUNS = 50,
    MAX_PRACTICAL_SAMPLES = 100000000,
};

/* A new function is mentioned if it makes at least this part of an increase. */
static const double NOTABLE_NEW_FUNCTION = 0.25;

/* A function's unproven growth of less than this part of the total is too small to judge. */
static const double NEGLIGIBLE_SHARE = 0.01;

static MpCost divisor_of(const MpComparison *comparison, MpSideId id)
{
    const MpSide *side = comparison->sides[id];

    return side != NULL ? (MpCost)side->divisor : 1;
}

/* Works on the sums, with no division, so that on exact counts one unit decides. */
static gboolean exceeds(const MpComparison *comparison, const MpJudgement *judgement,
                        const MpCost *sum, MpCost amount)
{
    MpCost parts = roundl(judgement->allowance.value * MP_PERCENT_PARTS);
    MpCost before = sum[MP_BASE] * divisor_of(comparison, MP_NEW);
    MpCost growth = sum[MP_NEW] * divisor_of(comparison, MP_BASE) - before;

    if (judgement->is_cap && judgement->allowance.is_share)
        return sum[MP_NEW] * 100 * MP_PERCENT_PARTS >
               (MpCost)comparison->sides[MP_NEW]->metric->total * parts;
    if (judgement->is_cap)
        return sum[MP_NEW] > amount * divisor_of(comparison, MP_NEW);
    if (judgement->allowance.is_share)
        return growth * 100 * MP_PERCENT_PARTS > fabsl(before) * parts;
    return growth > amount * divisor_of(comparison, MP_BASE) * divisor_of(comparison, MP_NEW);
}

static guint32 notable_new_function(const MpComparison *comparison, guint32 row, MpCost increase)
{
    if (row == MP_NONE || increase <= 0)
        return MP_NONE;
    return mp_row_change(comparison, &comparison->rows[row]) >= increase * NOTABLE_NEW_FUNCTION
               ? row
               : MP_NONE;
}

MpTest mp_test_new(const MpComparison *comparison, MpJudgement judgement, const MpNetCost *cost,
                   MpCost amount)
{
    MpTest test = { .figure = mp_net_cost_figure(comparison, cost),
                    .factor = judgement.is_cap ? 0 : 1,
                    .is_over = exceeds(comparison, &judgement, cost->sum, amount) };
    MpCost fraction = (MpCost)judgement.allowance.value / 100;

    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        judgement.value[id] = judgement.net[id] = test.figure.mean[id];
    if (!judgement.allowance.is_share)
        test.offset = amount;
    else if (!judgement.is_cap)
        test.factor += fraction;
    else
        test.offset = fraction * comparison->total[MP_NEW];
    judgement.limit = test.factor * judgement.net[MP_BASE] + test.offset;
    judgement.new_function = notable_new_function(comparison, cost->hottest[MP_NEW],
                                                  judgement.net[MP_NEW] - judgement.net[MP_BASE]);
    judgement.adjusted = (MpAdjustedChange){ NAN, NAN };
    judgement.runs_needed = judgement.samples_needed = MP_UNKNOWN;
    test.judgement = judgement;
    return test;
}

MpNetCost mp_net_cost_of_total(const MpComparison *comparison)
{
    MpNetCost cost = { .kind = MP_FIGURE_TOTAL, .hottest = { MP_NONE, MP_NONE } };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (comparison->sides[id] != NULL) {
            cost.sum[id] = (MpCost)comparison->sides[id]->metric->total;
            cost.runs[id] = mp_side_total_runs(comparison->sides[id]);
        }
    }
    return cost;
}

/* One test while it is being decided. */
typedef struct {
    const MpComparison *comparison;
    MpTest *test;
    MpCritical *alpha, *beta;
    MpChange change; /* from the figure that a regression must be proven to be over */
    double excess;   /* of the new figure over the limit */
} Decision;

static gboolean is_of_function(const MpTest *test)
{
    return test->judgement.subject == MP_SUBJECT_FUNCTION ||
           test->judgement.subject == MP_SUBJECT_CATEGORY;
}

/* Whether a regression must be proven to be over the limit, and not only over the base. */
static gboolean is_strict(const MpTest *test)
{
    return test->judgement.is_cap || is_of_function(test);
}

static MpChange null_hypothesis(const MpTest *test, MpChange change)
{
    if (test->judgement.is_cap) {
        g_free(change.before.items);
        change.before = (MpSeries){ .mean = (double)test->offset };
    } else if (is_strict(test)) {
        mp_series_scale(&change.before, (double)test->factor);
    }
    return change;
}

static double excess_of(const MpTest *test, const MpChange *change)
{
    double limit = is_strict(test)
                       ? change->before.mean
                       : (double)test->factor * change->before.mean + (double)test->offset;

    return change->after.mean - limit;
}

/* Whether it would be within the limit but for one slow run of the new build. */
static gboolean is_over_by_outlier(const MpTest *test, const MpChange *change)
{
    double effect = mp_series_outlier_effect(&change->after);

    return effect > 0 && excess_of(test, change) <= effect;
}

/* Whether it would be over the limit but for one slow run of the base. */
static gboolean is_within_by_outlier(const MpTest *test, const MpChange *change)
{
    double effect =
        mp_series_outlier_effect(&change->before) * (is_strict(test) ? 1 : (double)test->factor);

    return effect > 0 && excess_of(test, change) + effect > 0;
}

/* How far the estimate is from what a regression has to rule out. */
static double room_below(const Decision *decision)
{
    return mp_change_estimate(&decision->change) - decision->test->slack_below;
}

/* Likewise for a pass. */
static double room_above(const Decision *decision)
{
    const MpJudgement *judgement = &decision->test->judgement;
    double allowed = judgement->is_cap ? 0 : (double)(judgement->limit - judgement->net[MP_BASE]);

    return allowed - decision->excess - decision->test->slack_above;
}

/* Returns whether the runs, with the machine's speed divided out, prove a regression. */
static gboolean test_at_equal_speed(const Decision *decision, MpAdjustedChange *out)
{
    const MpNoise *noise = decision->comparison->noise;
    const MpTest *test = decision->test;

    if (!mp_noise_has_speeds(noise) || test->judgement.is_cap ||
        !mp_figure_is_cost(test->figure.kind))
        return FALSE;

    MpChange measured = mp_noise_change_at_equal_speed(noise, &test->figure);
    double estimate = mp_change_estimate(&measured);
    g_auto(MpChange) change = null_hypothesis(test, measured);
    if (excess_of(test, &change) <= 0 || is_over_by_outlier(test, &change))
        return FALSE;

    /* If most functions got faster, the others only seem to have grown. */
    if (change.after.mean <= change.before.mean * (1 + noise->common_rise))
        return FALSE;

    double margin = mp_change_margin_below(&change, decision->alpha) + test->slack_below;
    double scale =
        measured.before.mean > 0 ? (double)test->figure.mean[MP_BASE] / measured.before.mean : 1;
    *out = (MpAdjustedChange){ estimate * scale, (estimate - margin) * scale };
    return mp_change_estimate(&change) > margin;
}

/* Supposes that more runs would show the same change and the same variances. */
static void find_what_would_settle(const Decision *decision)
{
    const MpSide *side = decision->comparison->sides[MP_NEW];
    MpJudgement *judgement = &decision->test->judgement;
    const MpChange *change = &decision->change;
    MpCritical *level = decision->test->is_over ? decision->alpha : decision->beta;
    double room = decision->test->is_over ? room_below(decision) : room_above(decision);
    double error = mp_change_margin(change, NULL);
    double runs =
        MIN(mp_series_effective_runs(&change->before), mp_series_effective_runs(&change->after));

    for (gint64 needed = MAX((gint64)(runs + 1e-9) + 1, MP_RUNS_TO_MEASURE);
         needed <= MAX_PRACTICAL_RUNS; needed++) {
        if (mp_critical_value(level, (double)needed - 1) * error * sqrt(runs / (double)needed) <
            room) {
            judgement->runs_needed = needed;
            break;
        }
    }

    double sampling = change->before.sampling_variance + change->after.sampling_variance;
    double critical = mp_change_margin(change, level) / error;
    double room_for_sampling = pow(room / critical, 2) - MAX(error * error - sampling, 0);
    double samples =
        side->samples / (double)MAX(side->profile->runs, 1) * sampling / room_for_sampling;
    if (sampling > room_for_sampling && samples > 0 && samples <= MAX_PRACTICAL_SAMPLES)
        judgement->samples_needed = (gint64)ceil(samples);
}

/* Such a function is over its limit. Among many small ones, some always are by chance. */
static gboolean is_too_small(const Decision *decision)
{
    const MpComparison *comparison = decision->comparison;
    const MpJudgement *judgement = &decision->test->judgement;
    double growth = (double)(judgement->net[MP_NEW] - judgement->net[MP_BASE]);
    double sampling = mp_critical_value(decision->alpha, INFINITY) *
                      mp_noise_sampling_error(comparison->noise, &decision->test->figure);

    return judgement->bounds.lower <= 0 && judgement->noise > 0 &&
           (growth <= sampling || growth < NEGLIGIBLE_SHARE * (double)comparison->total[MP_BASE]);
}

static MpReason find_reason(const Decision *decision)
{
    const MpTest *test = decision->test;

    if (test->is_over ? test->slack_below > 0 && room_below(decision) <= 0
                      : test->slack_above > 0 && room_above(decision) < 0)
        return MP_REASON_ESTIMATE;
    if (is_of_function(test) && test->is_over && is_too_small(decision))
        return MP_REASON_TOO_SMALL;
    if (test->is_over ? is_over_by_outlier(test, &decision->change)
                      : is_within_by_outlier(test, &decision->change))
        return MP_REASON_OUTLIER;
    return MP_REASON_NOISE;
}

static MpVerdict test_as_measured(const Decision *decision)
{
    const MpTest *test = decision->test;
    MpJudgement *judgement = &decision->test->judgement;
    double below = mp_change_margin_below(&decision->change, decision->alpha);
    double above = mp_change_margin_above(&decision->change, decision->beta);
    double estimate =
        (double)(judgement->net[MP_NEW] - (judgement->is_cap ? 0 : judgement->net[MP_BASE]));

    judgement->noise = below;
    judgement->bounds =
        (MpInterval){ estimate - below - test->slack_below, estimate + above + test->slack_above };
    if (test->is_over) {
        gboolean is_proven = below + test->slack_below == 0 || room_below(decision) > below;

        return is_proven && !is_over_by_outlier(test, &decision->change) ? MP_VERDICT_REGRESSED
                                                                         : MP_VERDICT_INCONCLUSIVE;
    }
    if (is_of_function(test))
        return MP_VERDICT_PASS;

    gboolean is_proven = above + test->slack_above == 0 || room_above(decision) >= above;
    return is_proven && !is_within_by_outlier(test, &decision->change) ? MP_VERDICT_PASS
                                                                       : MP_VERDICT_INCONCLUSIVE;
}

/*
 * Runs that were not made in turn do not show how much the machine changed between the builds. A
 * verdict then stands only if it is the same whether or not the change of speed is the machine's.
 */
static gboolean depends_on_order(const Decision *decision, gboolean regressed_at_equal_speed)
{
    const MpComparison *comparison = decision->comparison;
    const MpJudgement *judgement = &decision->test->judgement;

    if (!comparison->is_sequential || judgement->is_cap ||
        judgement->quantity == MP_QUANTITY_CALLS || comparison->noise->is_exact)
        return FALSE;
    if (judgement->verdict != MP_VERDICT_REGRESSED && regressed_at_equal_speed)
        return TRUE;
    if (comparison->moved_together &&
        (judgement->verdict != MP_VERDICT_PASS || decision->test->figure.kind == MP_FIGURE_TOTAL))
        return fabsl(judgement->net[MP_NEW] - judgement->net[MP_BASE]) >
               judgement->limit - judgement->net[MP_BASE];
    return judgement->verdict == MP_VERDICT_REGRESSED &&
           mp_figure_is_cost(decision->test->figure.kind) &&
           comparison->noise->speed_change > MP_NOTABLE_SPEED_CHANGE && !regressed_at_equal_speed;
}

static void decide(const MpComparison *comparison, MpTest *test, MpCritical *alpha,
                   MpCritical *beta)
{
    MpJudgement *judgement = &test->judgement;
    g_auto(MpChange) change =
        null_hypothesis(test, mp_noise_change(comparison->noise, &test->figure));
    const Decision decision = { comparison, test, alpha, beta, change, excess_of(test, &change) };
    MpAdjustedChange adjusted;
    gboolean regressed_at_equal_speed = test_at_equal_speed(&decision, &adjusted);

    judgement->verdict = test_as_measured(&decision);
    if (test->lacks_base && test->is_over) {
        judgement->reason = MP_REASON_NO_BASE;
    } else if (judgement->verdict != MP_VERDICT_REGRESSED && regressed_at_equal_speed &&
               comparison->noise->fell_by_chance) {
        judgement->verdict = MP_VERDICT_REGRESSED;
        judgement->adjusted = adjusted;
    } else if (depends_on_order(&decision, regressed_at_equal_speed)) {
        judgement->reason = MP_REASON_ORDER;
    } else if (judgement->verdict == MP_VERDICT_PASS && regressed_at_equal_speed &&
               !comparison->noise->fell_clearly) {
        judgement->reason = MP_REASON_SPEED;
    } else if (judgement->verdict == MP_VERDICT_INCONCLUSIVE) {
        judgement->reason = find_reason(&decision);
    }
    if (judgement->reason == MP_REASON_NOISE)
        find_what_would_settle(&decision);
    if (judgement->reason != MP_REASON_NONE)
        judgement->verdict =
            judgement->reason == MP_REASON_TOO_SMALL ? MP_VERDICT_NONE : MP_VERDICT_INCONCLUSIVE;
}

/*
 * Alpha is shared out by Bonferroni's rule. Each test is made twice, as measured and at equal
 * speed. The functions are tested against their limits, which unchanged code is well within, so
 * they get an alpha of their own. A pass needs every test to pass, so beta is not shared out.
 */
void mp_tests_decide(const MpComparison *comparison, GArray *tests, MpErrorRates rates)
{
    guint counts[2] = { 0 };

    for (guint i = 0; i < tests->len; i++)
        counts[is_of_function(&g_array_index(tests, MpTest, i))]++;

    MpCritical alphas[2] = { { rates.alpha / 2 / MAX(counts[0], 1) },
                             { rates.alpha / 2 / MAX(counts[1], 1) } };
    MpCritical beta = { rates.beta };
    for (guint i = 0; i < tests->len; i++) {
        MpTest *test = &g_array_index(tests, MpTest, i);

        decide(comparison, test, &alphas[is_of_function(test)], &beta);
    }
}
