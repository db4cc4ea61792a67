/*
 * Costs are first put on a scale where the noise is about the same at every level: a square root
 * for few samples, which turns into a logarithm for many. The noise is measured from the
 * differences between neighbours, which a few steps hardly affect.
 */
#include "analyze/history/mp-trend.h"

#include "analyze/compare/mp-quantile.h"
#include "analyze/history/mp-segment.h"

#include <math.h>

enum {
    PEER_DF = 6,
    MAX_CREEP_GAP = 4, /* unchanged points between steps that are one creep */
    MIN_CREEP_POINTS = 4,
};

/* The drift that the scale is made for, and Anscombe's offset, in samples. */
static const double SCALE_DRIFT = 0.03;
static const double SCALE_OFFSET = 0.375;

/* In standard deviations: a point or a difference beyond the noise, and the upper quartile. */
static const double OUTLIER = 3.5;
static const double UPPER_QUARTILE = 1.15;

/* A step this many times as high as those around it is not a part of their creep. */
static const double STANDS_OUT = 4;

/* The ends of a creep are fitted too. In simulation, this restores the coverage of its bounds. */
static const double CREEP_VARIANCE = 1.8;

double mp_trend_df(guint count, gboolean has_peers)
{
    return 0.6 * (count - 1) + (has_peers ? PEER_DF : 0);
}

/* Each point may start a rise or a fall, and the intervals are worth about two tests of each. */
double mp_trend_critical(guint count, gboolean has_peers, double alpha)
{
    return mp_critical_value(&(MpCritical){ alpha / (4.0 * count) }, mp_trend_df(count, has_peers));
}

static double to_scale(const MpTrendModel *model, double cost)
{
    return 2 / SCALE_DRIFT *
           asinh(SCALE_DRIFT * sqrt(MAX(cost, 0) / model->quantum + SCALE_OFFSET));
}

static double to_cost(const MpTrendModel *model, double value)
{
    double root = sinh(MAX(value, 0) * SCALE_DRIFT / 2) / SCALE_DRIFT;
    double samples = root * root - SCALE_OFFSET;

    return samples > 1e-6 ? samples * model->quantum : 0;
}

/* The cost of one unit of the scale, at @cost. */
static double slope_at(const MpTrendModel *model, double cost)
{
    double samples = cost / model->quantum + SCALE_OFFSET;

    return model->quantum * sqrt(samples * (1 + SCALE_DRIFT * SCALE_DRIFT * samples));
}

/* Noise makes two points in three a peak or a dip. Commits do not. */
static gboolean seldom_turns(const double *costs, guint count)
{
    guint turns = 0;

    for (guint i = 1; i + 1 < count; i++)
        turns += (costs[i] - costs[i - 1]) * (costs[i + 1] - costs[i]) < 0;
    return turns <= MAX(count / 4, 1);
}

/* On the scale. Points before a function existed say nothing of its noise. */
static double measure_noise(const MpTrend *trend, double least, double *scratch)
{
    const double *weights = trend->model.weights;
    guint count = 0, kept = 0;
    double squares = 0;

    for (guint i = 1; i < trend->model.count; i++) {
        if (trend->costs[i] > 0 || trend->costs[i - 1] > 0)
            scratch[count++] = (trend->scaled[i] - trend->scaled[i - 1]) /
                               sqrt(1 / weights[i] + 1 / weights[i - 1]);
    }
    if (count < 3)
        return 0;

    double slope = mp_quantile(scratch, count, 0.5);
    for (guint i = 0; i < count; i++)
        scratch[i] = fabs(scratch[i] - slope);

    double limit = OUTLIER * MAX(mp_quantile(scratch, count, 0.75) / UPPER_QUARTILE, least);
    for (guint i = 0; i < count; i++) {
        kept += scratch[i] <= limit;
        squares += scratch[i] <= limit ? scratch[i] * scratch[i] : 0;
    }
    return sqrt(squares / MAX(kept - 1.0, 1));
}

static void find_noise(MpTrend *trend)
{
    const MpTrendModel *model = &trend->model;
    g_autofree double *scratch = g_new(double, model->count);
    guint count = 0;

    for (guint i = 0; i < model->count; i++) {
        if (trend->costs[i] > 0)
            scratch[count++] = trend->costs[i];
    }

    double level = MAX(mp_quantile(scratch, count, 0.5), model->quantum);
    double slope = slope_at(model, level);
    double sampling = model->quantum * (model->is_sampled ? level : model->quantum);
    double least = sqrt(sampling + pow(model->min_drift * level, 2)) / slope;

    trend->is_noiseless = model->is_exact && seldom_turns(trend->costs, model->count);

    double seen = trend->is_noiseless ? 0 : measure_noise(trend, least, scratch);
    trend->sigma = MAX(seen, least);
    trend->noise = trend->sigma * slope / level;
    trend->seen_noise = seen * slope / level;
    trend->drift = sqrt(MAX(pow(seen * slope, 2) - sampling, 0)) / level;
}

static double median_around(const MpTrendModel *model, const double *values, guint index)
{
    guint reach = MIN(model->stray_points, MIN(index, model->count - 1 - index));
    double window[2 * MP_MAX_STRAY_POINTS + 1];

    memcpy(window, values + index - reach, (2 * reach + 1) * sizeof *window);
    return mp_quantile(window, 2 * reach + 1, 0.5);
}

/* Tukey's rule for the point at @end, whose neighbours lie in the direction @inward. */
static double median_at_end(const double *end, const double *smooth, gssize inward)
{
    double three[] = { *end, smooth[inward], 3 * smooth[inward] - 2 * smooth[2 * inward] };

    return mp_quantile(three, 3, 0.5);
}

/* Hampel's filter. A running median keeps steps and ramps, and loses stray points. */
static void remove_outliers(MpTrend *trend)
{
    const MpTrendModel *model = &trend->model;
    guint last = model->count - 1;
    double *values = trend->scaled;
    g_autofree double *smooth = g_new0(double, model->count);

    for (guint i = 1; i < last; i++)
        smooth[i] = median_around(model, values, i);
    smooth[0] = median_at_end(values, smooth, 1);
    smooth[last] = median_at_end(values + last, smooth + last, -1);
    if (fabs(values[last] - smooth[last]) * sqrt(model->weights[last]) >
        model->critical * trend->sigma)
        trend->last_excess = trend->costs[last] - to_cost(model, smooth[last - 1]);
    for (guint i = 0; i <= last; i++) {
        if (pow(values[i] - smooth[i], 2) * model->weights[i] <= pow(OUTLIER * trend->sigma, 2))
            continue;
        values[i] = smooth[i == 0 ? 1 : MIN(i, last - 1)];
        trend->largest_stray =
            MAX(trend->largest_stray, trend->costs[i] - to_cost(model, values[i]));
    }
}

/* Weighted least squares, for the two levels. */
void mp_trend_measure(const MpTrend *trend, MpShift *shift)
{
    const MpTrendModel *model = &trend->model;
    double aa = 0, ab = 0, bb = 0, az = 0, bz = 0;

    if (trend->is_noiseless) {
        shift->before = trend->costs[shift->from];
        shift->after = trend->costs[shift->to];
        shift->variance = 0;
        return;
    }
    for (guint i = shift->first; i <= shift->last; i++) {
        double b = mp_shift_progress(shift, i), a = 1 - b, w = model->weights[i];

        aa += w * a * a;
        ab += w * a * b;
        bb += w * b * b;
        az += w * a * trend->scaled[i];
        bz += w * b * trend->scaled[i];
    }

    double determinant = aa * bb - ab * ab;
    shift->before = to_cost(model, (bb * az - ab * bz) / determinant);
    shift->after = to_cost(model, (aa * bz - ab * az) / determinant);

    double x = slope_at(model, shift->before), y = slope_at(model, shift->after);
    shift->variance =
        trend->sigma * trend->sigma * (x * x * bb + 2 * x * y * ab + y * y * aa) / determinant;
    if (!mp_shift_is_step(shift))
        shift->variance *= CREEP_VARIANCE;
}

static void measure_all(MpTrend *trend)
{
    mp_shifts_set_windows(trend->shifts, trend->model.count);
    for (guint i = 0; i < trend->shifts->len; i++)
        mp_trend_measure(trend, mp_trend_shift(trend, i));
}

/* Adds the shifts from @start up to @end to @result: as one creep, if enough points change. */
static void add_joined(GArray *result, const MpShift *start, const MpShift *end)
{
    guint changing = 0;

    for (const MpShift *shift = start; shift < end; shift++)
        changing += shift->to - shift->from;
    if (changing < MIN_CREEP_POINTS)
        g_array_append_vals(result, start, (guint)(end - start));
    else
        g_array_append_val(result,
                           ((MpShift){ start->from, end[-1].to, 0, 0, end[-1].to, end[-1].to }));
}

/* Likewise, but a step that stands out from the others stays a step. */
static void add_chain(GArray *result, const MpShift *start, const MpShift *end)
{
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));

    for (const MpShift *shift = start; shift < end; shift++) {
        double rate = fabs(mp_shift_change(shift)) / (shift->to - shift->from);

        for (guint i = shift->from; i < shift->to; i++)
            g_array_append_val(rates, rate);
    }

    double usual = mp_array_quantile(rates, 0.5);
    for (const MpShift *shift = start; shift < end; shift++) {
        if (mp_shift_is_step(shift) && fabs(mp_shift_change(shift)) > STANDS_OUT * usual) {
            add_joined(result, start, shift);
            g_array_append_val(result, *shift);
            start = shift + 1;
        }
    }
    add_joined(result, start, end);
}

typedef gboolean (*LinkFunc)(const MpTrendModel *model, const MpShift *a, const MpShift *b);

static gboolean are_close(const MpTrendModel *model G_GNUC_UNUSED, const MpShift *a,
                          const MpShift *b)
{
    return mp_shift_change(a) * mp_shift_change(b) > 0 && b->from <= a->to + MAX_CREEP_GAP;
}

static gboolean are_small(const MpTrendModel *model, const MpShift *a, const MpShift *b)
{
    return MAX(fabs(mp_shift_change(a)), fabs(mp_shift_change(b))) < model->threshold;
}

/* With little noise, each commit of an uneven creep is a step of its own. */
static void join_into_creep(MpTrend *trend, LinkFunc are_linked,
                            void (*add)(GArray *, const MpShift *, const MpShift *))
{
    g_autoptr(GArray) old = g_steal_pointer(&trend->shifts);
    const MpShift *shifts = &g_array_index(old, MpShift, 0);

    trend->shifts = g_array_new(FALSE, FALSE, sizeof(MpShift));
    for (guint start = 0, end = 1; start < old->len; start = end++) {
        while (end < old->len && are_linked(&trend->model, &shifts[end - 1], &shifts[end]))
            end++;
        add(trend->shifts, shifts + start, shifts + end);
    }
    measure_all(trend);
}

MpTrend *mp_trend_new(const MpTrendModel *model, const double *costs)
{
    MpTrend *trend = g_new(MpTrend, 1);

    *trend = (MpTrend){ .model = *model, .costs = costs, .scaled = g_new0(double, model->count) };
    for (guint i = 0; i < model->count; i++)
        trend->scaled[i] = to_scale(model, costs[i]);
    find_noise(trend);
    if (model->stray_points > 0)
        remove_outliers(trend);
    trend->shifts = mp_segment(model, trend->scaled, trend->sigma);
    if (trend->shifts->len > 0) {
        measure_all(trend);
        join_into_creep(trend, are_close, add_chain);
        join_into_creep(trend, are_small, add_joined);
    }
    return trend;
}

void mp_trend_free(MpTrend *trend)
{
    g_array_unref(trend->shifts);
    g_free(trend->scaled);
    g_free(trend);
}

void mp_trend_fit(const MpTrend *trend, double *levels)
{
    const MpTrendModel *model = &trend->model;
    double sum = 0;

    if (trend->is_noiseless) {
        memcpy(levels, trend->costs, model->count * sizeof *levels);
        return;
    }
    for (guint i = 0; i < model->count; i++)
        sum += trend->scaled[i];

    double mean = to_cost(model, sum / model->count);
    for (guint i = 0; i < model->count; i++)
        levels[i] = mean;
    for (guint s = 0; s < trend->shifts->len; s++) {
        const MpShift *shift = mp_trend_shift(trend, s);

        for (guint i = s == 0 ? 0 : shift->from + 1; i <= shift->last; i++)
            levels[i] = shift->before + mp_shift_change(shift) * mp_shift_progress(shift, i);
    }
}
