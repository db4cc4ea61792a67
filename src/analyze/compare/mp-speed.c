/*
 * The model is log cost = the function's level + the run's slowness + a residual. Tukey's median
 * polish gives a first fit, which a minority of changed functions cannot pull away. Weighted means
 * then refine it. A function weighs less the larger its residuals are, so one that changed or is
 * noisy hardly counts. The weights are capped, so that no few functions decide.
 */
#include "analyze/compare/mp-speed.h"

#include "analyze/compare/mp-quantile.h"

#include <math.h>

enum {
    MIN_FUNCTIONS = 4,
    MIN_SAMPLES = 10,
    MEDIAN_ROUNDS = 2,
    WEIGHTED_ROUNDS = 3,
};

static const double MIN_SHARE = 0.001;

/* Keeps the weights finite where the runs agree exactly. */
static const double MIN_VARIANCE = 1e-12;

struct MpSpeeds {
    guint n_runs;
    GArray *logs;     /* double: by function, and then by run */
    GArray *sampling; /* double, by function: the variance of its logs that sampling explains */
};

MpSpeeds *mp_speeds_new(guint n_runs)
{
    MpSpeeds *speeds = g_new(MpSpeeds, 1);

    *speeds = (MpSpeeds){ n_runs, g_array_new(FALSE, FALSE, sizeof(double)),
                          g_array_new(FALSE, FALSE, sizeof(double)) };
    return speeds;
}

void mp_speeds_free(MpSpeeds *speeds)
{
    g_array_unref(speeds->logs);
    g_array_unref(speeds->sampling);
    g_free(speeds);
}

static void append(GArray *values, double value)
{
    g_array_append_val(values, value);
}

gboolean mp_speeds_add(MpSpeeds *speeds, const double *costs, double samples, double share)
{
    if (samples < MIN_SAMPLES || share < MIN_SHARE)
        return FALSE;
    for (guint run = 0; run < speeds->n_runs; run++) {
        if (costs[run] <= 0)
            return FALSE;
    }
    for (guint run = 0; run < speeds->n_runs; run++)
        append(speeds->logs, log(costs[run]));
    append(speeds->sampling, 1 / samples);
    return TRUE;
}

static double log_cost(const MpSpeeds *speeds, guint function, guint run)
{
    return g_array_index(speeds->logs, double, (gsize)function * speeds->n_runs + run);
}

static void fit_levels(const MpSpeeds *speeds, const double *slowness, double *levels)
{
    for (guint function = 0; function < speeds->sampling->len; function++) {
        levels[function] = 0;
        for (guint run = 0; run < speeds->n_runs; run++)
            levels[function] += (log_cost(speeds, function, run) - slowness[run]) / speeds->n_runs;
    }
}

static void fit_by_medians(const MpSpeeds *speeds, const double *levels, double *slowness)
{
    guint count = speeds->sampling->len;
    g_autofree double *values = g_new(double, count);

    for (guint run = 0; run < speeds->n_runs; run++) {
        for (guint function = 0; function < count; function++)
            values[function] = log_cost(speeds, function, run) - levels[function];
        slowness[run] =
            (mp_select(values, count, (count - 1) / 2) + mp_select(values, count, count / 2)) / 2;
    }
}

static void fit_by_weights(const MpSpeeds *speeds, const double *levels, double *slowness)
{
    guint count = speeds->sampling->len;
    g_autofree double *weights = g_new(double, count);
    g_autoptr(GArray) variances = g_array_new(FALSE, FALSE, sizeof(double));
    double all = 0;

    for (guint function = 0; function < count; function++) {
        double variance = 0;

        for (guint run = 0; run < speeds->n_runs; run++)
            variance += pow(log_cost(speeds, function, run) - levels[function] - slowness[run], 2);
        weights[function] =
            MAX(variance / speeds->n_runs, g_array_index(speeds->sampling, double, function));
        append(variances, weights[function]);
    }

    /* No weight is above that of the best few functions. */
    double least =
        MAX(mp_array_quantile(variances, MIN(0.5, (MIN_FUNCTIONS + 0.5) / count)), MIN_VARIANCE);
    for (guint function = 0; function < count; function++) {
        weights[function] = 1 / MAX(weights[function], least);
        all += weights[function];
    }
    for (guint run = 0; run < speeds->n_runs; run++) {
        slowness[run] = 0;
        for (guint function = 0; function < count; function++)
            slowness[run] +=
                weights[function] / all * (log_cost(speeds, function, run) - levels[function]);
    }
}

double *mp_speeds_estimate(const MpSpeeds *speeds)
{
    if (speeds->sampling->len < MIN_FUNCTIONS)
        return NULL;

    g_autofree double *levels = g_new0(double, speeds->sampling->len);
    double *slowness = g_new0(double, speeds->n_runs);
    for (guint round = 0; round < MEDIAN_ROUNDS + WEIGHTED_ROUNDS; round++) {
        fit_levels(speeds, slowness, levels);
        (round < MEDIAN_ROUNDS ? fit_by_medians : fit_by_weights)(speeds, levels, slowness);
    }
    for (guint run = 0; run < speeds->n_runs; run++)
        slowness[run] = exp(slowness[run]);
    return slowness;
}
