#include "analyze/compare/mp-test.h"

#include <math.h>

static const double FALSE_ALARM_CHANCE = 0.05;
static const double MAX_NEEDED = 1e12;

/* A new function that makes less than this part of an increase goes unsaid. */
static const double NOTABLE_NEWCOMER = 0.25;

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

MpTest mp_test_new(const MpComparison *comparison, MpJudgement judgement, const MpAccount *account,
                   MpCost amount)
{
    MpTest trial = { .is_over = exceeds(comparison, &judgement, account->sum, amount) };
    MpClaim *claim = &trial.claim;
    MpCost fraction = (MpCost)judgement.allowance.value / 100;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        claim->mean[id] = judgement.value[id] = account->sum[id] / divisor_of(comparison, id);
        claim->spread[id] = account->spread[id];
    }
    claim->factor = judgement.is_cap ? 0 : 1;
    if (!judgement.allowance.is_share) {
        claim->offset = amount;
    } else if (!judgement.is_cap) {
        claim->factor += fraction;
    } else {
        claim->offset = fraction * comparison->total[MP_NEW];
        claim->share = (double)MIN(fraction, 1);
    }
    judgement.limit = mp_claim_limit(claim);
    judgement.newcomer = notable_newcomer(comparison, account, claim);
    judgement.runs_needed = judgement.samples_needed = MP_UNKNOWN;
    trial.judgement = judgement;
    return trial;
}

void mp_test_set_bounds(const MpComparison *comparison, MpTest *trial, MpCost least, MpCost most)
{
    MpJudgement *judgement = &trial->judgement;
    MpCost amount = trial->claim.offset;

    judgement->least = least / divisor_of(comparison, MP_NEW);
    judgement->most = most / divisor_of(comparison, MP_NEW);
    judgement->is_unsure =
        exceeds(comparison, judgement, (MpCost[MP_N_SIDES]){ [MP_NEW] = most }, amount) &&
        !exceeds(comparison, judgement, (MpCost[MP_N_SIDES]){ [MP_NEW] = least }, amount);
}

MpAccount mp_account_of_total(const MpComparison *comparison)
{
    MpAccount account = { .dearest = { MP_NONE, MP_NONE } };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (comparison->sides[id] != NULL)
            account.sum[id] = (MpCost)comparison->sides[id]->metric->total;
    }
    return account;
}

/* Supposes that more of the same would show the same excess. */
static void find_what_settles(const MpComparison *comparison, MpTest *trial, MpUncertainty doubt,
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

static void decide(const MpComparison *comparison, MpTest *trial, MpCritical *critical)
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
void mp_tests_decide(const MpComparison *comparison, GArray *trials)
{
    guint totals = 0;
    guint parts = 0;

    for (guint i = 0; i < trials->len; i++) {
        const MpTest *trial = &g_array_index(trials, MpTest, i);

        if (trial->judgement.quantity != MP_QUANTITY_CALLS)
            (*(trial->claim.is_total ? &totals : &parts))++;
    }

    double chance = totals > 0 && parts > 0 ? FALSE_ALARM_CHANCE / 2 : FALSE_ALARM_CHANCE;
    MpCritical for_totals = { chance / MAX(totals, 1) };
    MpCritical for_parts = { chance / MAX(parts, 1) };
    for (guint i = 0; i < trials->len; i++) {
        MpTest *trial = &g_array_index(trials, MpTest, i);
        decide(comparison, trial, trial->claim.is_total ? &for_totals : &for_parts);
    }
}
