#include "analyze/compare/mp-test.h"

#include <math.h>

static const double ALPHA = 0.05;
static const double MAX_NEEDED = 1e12;

/* A new function that makes less than this part of an increase goes unsaid. */
static const double NOTABLE_NEW_FUNCTION = 0.25;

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

static guint32 notable_new_function(const MpComparison *comparison, const MpNetCost *net_cost,
                                    const MpHypothesis *hypothesis)
{
    MpCost increase = hypothesis->mean[MP_NEW] - hypothesis->mean[MP_BASE];
    guint32 row = net_cost->hottest[MP_NEW];

    if (row == MP_NONE || increase <= 0)
        return MP_NONE;
    return mp_row_change(comparison, &comparison->rows[row]) >= increase * NOTABLE_NEW_FUNCTION
               ? row
               : MP_NONE;
}

MpTest mp_test_new(const MpComparison *comparison, MpJudgement judgement, const MpNetCost *net_cost,
                   MpCost amount)
{
    MpTest test = { .is_over = exceeds(comparison, &judgement, net_cost->sum, amount) };
    MpHypothesis *hypothesis = &test.hypothesis;
    MpCost fraction = (MpCost)judgement.allowance.value / 100;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        hypothesis->mean[id] = judgement.value[id] = net_cost->sum[id] / divisor_of(comparison, id);
        hypothesis->spread[id] = net_cost->spread[id];
    }
    hypothesis->factor = judgement.is_cap ? 0 : 1;
    if (!judgement.allowance.is_share) {
        hypothesis->offset = amount;
    } else if (!judgement.is_cap) {
        hypothesis->factor += fraction;
    } else {
        hypothesis->offset = fraction * comparison->total[MP_NEW];
        hypothesis->share = (double)MIN(fraction, 1);
    }
    judgement.limit = mp_hypothesis_limit(hypothesis);
    judgement.new_function = notable_new_function(comparison, net_cost, hypothesis);
    judgement.runs_needed = judgement.samples_needed = MP_UNKNOWN;
    test.judgement = judgement;
    return test;
}

void mp_test_set_bounds(const MpComparison *comparison, MpTest *test, MpCost least, MpCost most)
{
    MpJudgement *judgement = &test->judgement;
    MpCost amount = test->hypothesis.offset;

    judgement->least = least / divisor_of(comparison, MP_NEW);
    judgement->most = most / divisor_of(comparison, MP_NEW);
    judgement->is_within_bounds =
        exceeds(comparison, judgement, (MpCost[MP_N_SIDES]){ [MP_NEW] = most }, amount) &&
        !exceeds(comparison, judgement, (MpCost[MP_N_SIDES]){ [MP_NEW] = least }, amount);
}

MpNetCost mp_net_cost_of_total(const MpComparison *comparison)
{
    MpNetCost net_cost = { .hottest = { MP_NONE, MP_NONE } };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (comparison->sides[id] != NULL)
            net_cost.sum[id] = (MpCost)comparison->sides[id]->metric->total;
    }
    return net_cost;
}

/* Supposes that more of the same would show the same excess. */
static void find_runs_needed(const MpComparison *comparison, MpTest *test,
                             MpUncertainty uncertainty, MpCritical *critical)
{
    const MpSideNoise *sides = comparison->noise->sides;
    MpJudgement *judgement = &test->judgement;
    double n_sides = judgement->is_cap ? 1 : 2;
    double runs = judgement->is_cap ? sides[MP_NEW].runs
                                    : 2 / (1 / sides[MP_BASE].runs + 1 / sides[MP_NEW].runs);
    double excess = (double)(judgement->value[MP_NEW] - judgement->limit);
    double for_one_run = (uncertainty.sampling + uncertainty.drift) * runs / (excess * excess);
    double needed = fmax(ceil(for_one_run * pow(mp_critical_value(critical, INFINITY), 2)),
                         floor(runs + 1e-9) + 1);

    while (needed >= MP_RUNS_TO_MEASURE && needed < MP_MAX_DF &&
           needed < for_one_run * pow(mp_critical_value(critical, n_sides * (needed - 1)), 2))
        needed++;
    judgement->runs_needed = (gint64)fmin(needed, MAX_NEEDED);

    const MpSide *side = comparison->sides[MP_NEW];
    double room = pow(excess / mp_critical_value(critical, uncertainty.df), 2) - uncertainty.drift;
    if (room > 0 && side->samples > 0) {
        double samples = side->samples / (double)MAX(side->profile->runs, 1);
        judgement->samples_needed =
            (gint64)fmin(ceil(samples * uncertainty.sampling / room), MAX_NEEDED);
    }
}

static void decide(const MpComparison *comparison, MpTest *test, MpCritical *critical)
{
    MpJudgement *judgement = &test->judgement;
    MpUncertainty uncertainty = judgement->quantity != MP_QUANTITY_CALLS
                                    ? mp_noise_weigh(comparison->noise, &test->hypothesis)
                                    : (MpUncertainty){ .df = INFINITY };

    judgement->noise = mp_critical_value(critical, uncertainty.df) *
                       sqrt(uncertainty.sampling + uncertainty.drift);
    if (!test->is_over && !judgement->is_within_bounds) {
        judgement->verdict = MP_VERDICT_PASS;
    } else if (judgement->lacks_base || judgement->is_within_bounds) {
        judgement->verdict = MP_VERDICT_INCONCLUSIVE;
    } else if (judgement->noise == 0 ||
               judgement->value[MP_NEW] - judgement->limit > judgement->noise) {
        judgement->verdict = MP_VERDICT_REGRESSED;
    } else {
        judgement->verdict = MP_VERDICT_INCONCLUSIVE;
        find_runs_needed(comparison, test, uncertainty, critical);
    }
}

/* The total decides, so it gets half of the chance however many functions there are. */
void mp_tests_decide(const MpComparison *comparison, GArray *tests)
{
    guint totals = 0;
    guint parts = 0;

    for (guint i = 0; i < tests->len; i++) {
        const MpTest *test = &g_array_index(tests, MpTest, i);

        if (test->judgement.quantity != MP_QUANTITY_CALLS)
            (*(test->hypothesis.is_total ? &totals : &parts))++;
    }

    double alpha = totals > 0 && parts > 0 ? ALPHA / 2 : ALPHA;
    MpCritical for_totals = { alpha / MAX(totals, 1) };
    MpCritical for_parts = { alpha / MAX(parts, 1) };
    for (guint i = 0; i < tests->len; i++) {
        MpTest *test = &g_array_index(tests, MpTest, i);
        decide(comparison, test, test->hypothesis.is_total ? &for_totals : &for_parts);
    }
}
