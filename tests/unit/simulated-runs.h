/* Seeded recordings of an imaginary program, judged in process. For tests and benchmarks. */
#pragma once
#include "write/compare/mp-comparison-writers.h"

#include <math.h>

/* Noises are standard deviations of logarithms, growths are fractions. Zeros are the defaults. */
typedef struct {
    guint runs;      /* of each build; 5 */
    guint functions; /* 200. One, f0, has @share of the total, and the rest follow Zipf's law */
    guint samples;   /* in a run; 20,000 */
    double share;    /* 0.1 */

    double machine_noise; /* from run to run, the same for all functions */
    double own_noise;     /* of each function */
    double f0_noise;      /* more of that, for f0 */
    double hiccups;       /* the probability that a run is 1.2 to 3 times slower */
    double pair_noise;    /* more machine noise, the same for a run of each build */

    double growth;      /* of every function */
    double f0_growth;   /* of f0 */
    double most_growth; /* of two functions in three, other than f0 */

    double function_limit; /* in percent; none */
    gboolean base_is_sum;  /* its runs are saved as one */
    gboolean paired;
} Scenario;

/* Counts of trials. */
typedef struct {
    guint verdicts[MP_VERDICT_REGRESSED + 1];
    guint named; /* regressed, with f0 as the first cause */
} Outcomes;

static inline double random_normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return radius * cos(2 * G_PI * g_rand_double(random));
}

/* Above a mean of 30, the normal distribution is near enough. */
static inline gint64 random_poisson(GRand *random, double mean)
{
    if (mean > 30)
        return MAX(llround(mean + sqrt(mean) * random_normal(random)), 0);

    double least = exp(-mean);
    double product = g_rand_double(random);
    gint64 count = 0;
    for (; product > least; count++)
        product *= g_rand_double(random);
    return count;
}

/* Adds a run to @profile, which may be NULL, and returns it. */
static inline MpProfile *simulate_run(const Scenario *scenario, MpSideId id, double slowness,
                                      GRand *random, MpProfile *profile)
{
    static const MpMetric SAMPLES = { "samples", { MP_COUNT }, MP_KIND_SAMPLED, .period = 1 };
    double harmonic = 0;

    if (profile == NULL)
        mp_profile_add_metric(profile = mp_profile_new(), &SAMPLES);
    else
        profile->runs++;
    slowness *= exp(scenario->machine_noise * random_normal(random));
    if (g_rand_double(random) < scenario->hiccups)
        slowness *= g_rand_double_range(random, 1.2, 3);
    for (guint rank = 1; rank < scenario->functions; rank++)
        harmonic += 1.0 / rank;
    for (guint rank = 0; rank < scenario->functions; rank++) {
        double share = rank == 0 ? scenario->share : (1 - scenario->share) / rank / harmonic;
        double noise = hypot(scenario->own_noise, rank == 0 ? scenario->f0_noise : 0);
        double growth = rank == 0 ? scenario->f0_growth : rank % 3 != 1 ? scenario->most_growth : 0;
        char name[16];

        if (id == MP_NEW)
            share *= (1 + scenario->growth) * (1 + growth);
        if (noise > 0)
            share *= exp(noise * random_normal(random));
        g_snprintf(name, sizeof name, "f%u", rank);

        MpFunctionId function = mp_profile_intern(profile, &(MpFunctionKey){ mp_text(name) });
        if (!mp_metric_add(mp_profile_metric(profile, 0), MP_COLUMN_SELF, function,
                           random_poisson(random, scenario->samples * share * slowness)))
            g_error("overflow");
    }
    return profile;
}

static inline void must_add(MpSide *side, MpProfile *run)
{
    g_autoptr(GError) error = NULL;

    if (!mp_profile_seal(run, &error) ||
        !mp_side_add(side, run, "run", &(MpLoadOptions){ 0 }, &error) ||
        !mp_side_seal(side, &error))
        g_error("%s", error->message);
}

static inline void simulate_trial(const Scenario *scenario, GRand *random, Outcomes *outcomes)
{
    const MpLimits limits = { .max_function_increase = { .value = scenario->function_limit,
                                                         .is_share = scenario->function_limit > 0 },
                              .min_share = 1 };
    MpSide *base = mp_side_new("base");
    MpSide *new_side = mp_side_new("new");
    MpProfile *sum = NULL;

    for (guint run = 0; run < scenario->runs; run++) {
        double slowness = exp(scenario->pair_noise * random_normal(random));

        sum = simulate_run(scenario, MP_BASE, slowness, random, sum);
        if (!scenario->base_is_sum || run + 1 == scenario->runs)
            must_add(base, g_steal_pointer(&sum));
        must_add(new_side, simulate_run(scenario, MP_NEW, slowness, random, NULL));
    }

    g_autoptr(MpComparison) comparison = mp_comparison_new(
        base, new_side, &(MpComparisonOptions){ .drift = 0.1, .paired = scenario->paired }, NULL);
    g_autoptr(MpGate) gate = mp_gate_new(comparison, &limits, NULL);
    outcomes->verdicts[gate->verdict]++;
    if (gate->verdict != MP_VERDICT_REGRESSED)
        return;

    g_autoptr(GArray) causes = mp_comparison_report_causes(comparison, gate);
    if (causes->len > 0 &&
        strcmp(mp_row_name(comparison, &comparison->rows[g_array_index(causes, MpCause, 0).row]),
               "f0") == 0)
        outcomes->named++;
}

static inline Outcomes simulate(Scenario scenario, guint trials)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20261225);
    Outcomes outcomes = { { 0 } };

    scenario.runs = scenario.runs > 0 ? scenario.runs : 5;
    scenario.functions = scenario.functions > 0 ? scenario.functions : 200;
    scenario.samples = scenario.samples > 0 ? scenario.samples : 20000;
    scenario.share = scenario.share > 0 ? scenario.share : 0.1;
    for (guint trial = 0; trial < trials; trial++)
        simulate_trial(&scenario, random, &outcomes);
    return outcomes;
}
