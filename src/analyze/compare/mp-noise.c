/*
 * A function's cost in a run is its true cost, times the machine's slowness in that run, times a
 * drift of its own, as counted by samples.
 */
#include "analyze/compare/mp-noise.h"

#include "analyze/compare/mp-quantile.h"
#include "analyze/compare/mp-speed.h"

#include <math.h>

enum {
    MAX_EXTRA_DF = 4,
    MAX_LEFT_OUT = 2,
};

/* The functions over this share show how much a typical one drifts. */
static const double PEER_SHARE = 0.01;

/* Where drift is assumed, a function of about this share adds as much again of its own. */
static const double TYPICAL_SHARE = 0.1;
static const double MAX_OWN_TO_ASSUMED = 2.5;

static const double CLEAR_ALPHA = 0.001;
static const double MIN_REST = 0.1;
static const double MIN_COMMON_CHANGE = 0.03;
static const double SAMPLING_ERRORS = 3;

/* No machine is this many times slower from one run to the next. */
static const double MAX_MACHINE_FACTOR = 20;

static guint inputs_of(const MpNoise *noise, MpSideId id)
{
    return noise->sides[id]->observations->len;
}

static double sampling_variance(const MpNoise *noise, const MpFigure *figure, MpSideId id)
{
    return figure->runs[id] != NULL ? figure->runs[id][inputs_of(noise, id)] : 0;
}

/* @slowness may be NULL. The figure's mean may include a constant that its runs do not. */
static MpSeries series_of(const MpNoise *noise, const MpFigure *figure, MpSideId id,
                          const double *slowness)
{
    const MpSide *side = noise->sides[id];
    const double *runs = figure->runs[id];
    MpSeries series = { (double)figure->mean[id], sampling_variance(noise, figure, id) };
    double mean = 0;

    if (runs == NULL)
        return series;
    series.count = inputs_of(noise, id);
    series.items = g_new(MpMeasurement, series.count);

    /* Values are taken from the first, so that equal ones have deviations of exactly 0. */
    double first = slowness != NULL ? runs[0] / slowness[0] : runs[0];
    for (guint i = 0; i < series.count; i++) {
        const MpObservation *input = mp_side_observation(side, i);
        double value = slowness != NULL ? runs[i] / slowness[i] : runs[i];

        series.items[i] =
            (MpMeasurement){ value - first, input->divisor / (double)side->divisor, input->runs };
        series.mean += series.items[i].weight * (value - runs[i]);
        mean += series.items[i].weight * (value - first);
    }
    for (guint i = 0; i < series.count; i++)
        series.items[i].deviation -= mean;
    return series;
}

static double share_of(const MpNoise *noise, const MpFigure *figure, MpSideId id)
{
    const MpSide *side = noise->sides[id];
    double total = side != NULL ? (double)mp_side_mean(side, (MpCost)side->metric->total) : 0;

    return total > 0 ? (double)figure->mean[id] / total : 0;
}

/*
 * The luck of caches and branch predictors averages out over a whole program, but not over a small
 * part of it. So the variance of a part's own drift goes inversely with its share.
 */
static double assumed_drift_of(const MpNoise *noise, const MpFigure *figure)
{
    if (figure->kind == MP_FIGURE_LATENCY)
        return noise->assumed_drift;
    if (noise->is_exact || figure->kind == MP_FIGURE_CALLS)
        return 0;

    double share = MAX(share_of(noise, figure, MP_BASE), share_of(noise, figure, MP_NEW));
    double own = share > 0 ? MAX(TYPICAL_SHARE * (1 - share) / share, 0) : INFINITY;
    return noise->assumed_drift * sqrt(1 + MIN(own, MAX_OWN_TO_ASSUMED * MAX_OWN_TO_ASSUMED));
}

MpChange mp_noise_change(const MpNoise *noise, const MpFigure *figure)
{
    return (MpChange){ .before = series_of(noise, figure, MP_BASE, NULL),
                       .after = series_of(noise, figure, MP_NEW, NULL),
                       .assumed_drift = assumed_drift_of(noise, figure),
                       .paired = noise->paired };
}

/* A few runs of one function may agree by luck. Its peers give a floor, and degrees of freedom. */
MpChange mp_noise_change_at_equal_speed(const MpNoise *noise, const MpFigure *figure)
{
    gboolean has_peers = figure->kind == MP_FIGURE_PART && noise->n_peers > 1;

    return (MpChange){ .before = series_of(noise, figure, MP_BASE, noise->slowness[MP_BASE]),
                       .after = series_of(noise, figure, MP_NEW, noise->slowness[MP_NEW]),
                       .min_drift = has_peers ? noise->own_drift : 0,
                       .extra_df = has_peers ? MIN(noise->n_peers - 1, MAX_EXTRA_DF) : 0,
                       .paired = noise->paired };
}

double mp_noise_sampling_error(const MpNoise *noise, const MpFigure *figure)
{
    return sqrt(sampling_variance(noise, figure, MP_BASE) +
                sampling_variance(noise, figure, MP_NEW));
}

/* The square of the drift that is left without sampling error, pooled over both series. */
static double squared_drift(const MpChange *change)
{
    const MpSeries *both[] = { &change->before, &change->after };
    double sum = 0, df = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(both); i++) {
        const MpSeries *series = both[i];

        if (series->count < 2 || series->mean == 0)
            continue;
        sum += (mp_series_variance(series) -
                series->sampling_variance * mp_series_effective_runs(series)) /
               (series->mean * series->mean) * (series->count - 1);
        df += series->count - 1;
    }
    return sum > 0 ? sum / df : 0;
}

MpFigure mp_noise_total(const MpNoise *noise)
{
    MpFigure total = { MP_FIGURE_TOTAL };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (noise->sides[id] != NULL) {
            total.mean[id] =
                mp_side_mean(noise->sides[id], (MpCost)noise->sides[id]->metric->total);
            total.runs[id] = mp_side_total_runs(noise->sides[id]);
        }
    }
    return total;
}

MpNoise *mp_noise_new(MpSide *const sides[MP_N_SIDES], double assumed_drift, gboolean paired)
{
    MpNoise *noise = g_new(MpNoise, 1);

    *noise = (MpNoise){ sides, TRUE, TRUE, TRUE, paired, assumed_drift };
    for (MpSideId id = sides[MP_BASE] != NULL ? MP_BASE : MP_NEW; id < MP_N_SIDES; id++) {
        noise->is_exact &=
            sides[id]->metric->kind == MP_KIND_EXACT && !sides[id]->metric->kind_is_guessed;
        noise->is_absent &= noise->is_exact && mp_side_runs_agree(sides[id]);
        noise->is_measured &= inputs_of(noise, id) >= MP_RUNS_TO_MEASURE;
    }

    MpFigure total = mp_noise_total(noise);
    g_auto(MpChange) change = mp_noise_change(noise, &total);
    noise->seen_drift = sqrt(squared_drift(&change));
    return noise;
}

void mp_noise_free(MpNoise *noise)
{
    g_free(noise->slowness[MP_BASE]);
    g_free(noise->slowness[MP_NEW]);
    g_free(noise);
}

double mp_noise_drift(const MpNoise *noise)
{
    return noise->is_measured || noise->is_exact ? noise->seen_drift
                                                 : MAX(noise->seen_drift, noise->assumed_drift);
}

static gboolean offer(const MpNoise *noise, MpSpeeds *speeds, const MpFigure *function,
                      GArray *costs)
{
    double samples = INFINITY;

    g_array_set_size(costs, 0);
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        double variance = sampling_variance(noise, function, id) *
                          (double)MAX(noise->sides[id]->profile->runs, 1);

        g_array_append_vals(costs, function->runs[id], inputs_of(noise, id));
        if (variance > 0)
            samples = MIN(samples, (double)(function->mean[id] * function->mean[id]) / variance);
    }
    return mp_speeds_add(
        speeds, (const double *)costs->data, samples,
        MIN(share_of(noise, function, MP_BASE), share_of(noise, function, MP_NEW)));
}

/* Takes @slowness, with the base's inputs first. Scales it so that the base keeps its total. */
static void set_slowness(MpNoise *noise, double *slowness)
{
    MpFigure total = mp_noise_total(noise);
    MpSeries adjusted = series_of(noise, &total, MP_BASE, slowness);
    MpFigure factors = { MP_FIGURE_TOTAL };
    const double *next = slowness;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        factors.runs[id] = noise->slowness[id] = g_new0(double, inputs_of(noise, id) + 1);
        for (guint i = 0; i < inputs_of(noise, id); i++) {
            noise->slowness[id][i] = *next++ * adjusted.mean / (double)total.mean[MP_BASE];
            factors.mean[id] += noise->slowness[id][i] *
                                mp_side_observation(noise->sides[id], i)->divisor /
                                (double)noise->sides[id]->divisor;
        }
    }
    g_free(adjusted.items);
    g_free(slowness);

    g_auto(MpChange) change = mp_noise_change(noise, &factors);
    MpCritical level = { MP_INTERVAL_ALPHA };
    noise->speed_change = mp_change_estimate(&change) / change.before.mean;
    noise->fell_by_chance =
        mp_change_estimate(&change) + mp_change_margin_above(&change, &level) >= 0;
    noise->fell_clearly = mp_change_estimate(&change) +
                              mp_change_margin_above(&change, &(MpCritical){ CLEAR_ALPHA }) <
                          0;
    noise->rose_by_chance =
        mp_change_estimate(&change) - mp_change_margin_below(&change, &level) <= 0;
}

/* @used is the MpFigure of each function that the speeds were estimated from. */
static void describe_functions(MpNoise *noise, const GArray *used)
{
    g_autoptr(GArray) drifts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) rises = g_array_new(FALSE, FALSE, sizeof(double));

    for (guint i = 0; i < used->len; i++) {
        const MpFigure *function = &g_array_index(used, MpFigure, i);
        g_auto(MpChange) change = mp_noise_change_at_equal_speed(noise, function);
        double drift = sqrt(squared_drift(&change));
        double rise =
            (mp_change_estimate(&change) - mp_change_margin(&change, NULL)) / change.before.mean;

        g_array_append_val(rises, rise);
        if (share_of(noise, function, MP_BASE) > PEER_SHARE)
            g_array_append_val(drifts, drift);
    }
    noise->common_rise = fmax(mp_array_quantile(rises, 0.75), 0);
    noise->own_drift = mp_array_quantile(drifts, 0.5);
    noise->n_peers = drifts->len;
}

void mp_noise_estimate_speeds(MpNoise *noise, const GArray *functions)
{
    g_autoptr(MpSpeeds) speeds =
        mp_speeds_new(inputs_of(noise, MP_BASE) + inputs_of(noise, MP_NEW));
    g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(MpFigure));
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(double));

    for (guint i = 0; i < functions->len; i++) {
        const MpFigure *function = &g_array_index(functions, MpFunctionChange, i).self;

        if (function->mean[MP_BASE] > 0 && function->mean[MP_NEW] > 0 &&
            offer(noise, speeds, function, costs))
            g_array_append_vals(used, function, 1);
    }

    double *slowness = mp_speeds_estimate(speeds);
    if (slowness != NULL) {
        set_slowness(noise, slowness);
        describe_functions(noise, used);
    }
}

static gboolean strays(double cost, double change, double growth, double sampling_error)
{
    double miss = fabs(change - cost * growth);

    return miss > fabs(cost * growth) / 2 && miss > SAMPLING_ERRORS * sampling_error;
}

/* Functions too small to stray alone can do so together. The largest changes are left out. */
static gboolean rest_strays(const MpNoise *noise, const GArray *functions, double growth)
{
    MpFigure rest = mp_noise_total(noise);
    double variance = pow(mp_noise_sampling_error(noise, &rest), 2);

    for (guint i = 0; i < MAX_LEFT_OUT && i + 1 < functions->len; i++) {
        const MpFigure *function = &g_array_index(functions, MpFunctionChange, i).self;

        rest.mean[MP_BASE] -= function->mean[MP_BASE];
        rest.mean[MP_NEW] -= function->mean[MP_NEW];
        variance -= pow(mp_noise_sampling_error(noise, function), 2);
        if (rest.mean[MP_BASE] > MIN_REST * mp_noise_total(noise).mean[MP_BASE] &&
            strays((double)rest.mean[MP_BASE], (double)(rest.mean[MP_NEW] - rest.mean[MP_BASE]),
                   growth, sqrt(MAX(variance, 0))))
            return TRUE;
    }
    return FALSE;
}

/*
 * Each function is expected to change as the total did. It strays if it misses that by more than
 * half, and by more than sampling explains. The machine is never the cause of more calls.
 */
gboolean mp_noise_moved_together(const MpNoise *noise, const GArray *functions, guint least)
{
    MpFigure total = mp_noise_total(noise);
    double before = (double)total.mean[MP_BASE], after = (double)total.mean[MP_NEW];
    double growth = before > 0 ? after / before - 1 : 0;
    double strayed = 0;
    guint in_proportion = 0;

    if (before <= 0 || MAX(before, after) > MAX_MACHINE_FACTOR * MIN(before, after) ||
        fabs(after - before) < MAX(before * MIN_COMMON_CHANGE,
                                   SAMPLING_ERRORS * mp_noise_sampling_error(noise, &total)))
        return FALSE;

    for (guint i = 0; i < functions->len; i++) {
        const MpFunctionChange *function = &g_array_index(functions, MpFunctionChange, i);
        double cost = (double)function->self.mean[MP_BASE];
        double change = (double)function->self.mean[MP_NEW] - cost;
        double expected = cost * growth;

        if (strays(cost, change, growth, mp_noise_sampling_error(noise, &function->self)))
            strayed += fabs(change - expected);
        else if (cost * (function->calls_ratio - 1) * expected > expected * expected / 2)
            strayed += fabs(expected);
        else if (cost >= before * PEER_SHARE)
            in_proportion++;
    }
    return in_proportion >= least && strayed < fabs(after - before) / 4 &&
           !rest_strays(noise, functions, growth);
}
