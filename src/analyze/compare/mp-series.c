/*
 * The margin is Banerjee's for the Behrens-Fisher problem: each series has its own Student's t, and
 * the two add in quadrature. It holds whatever the two variances are.
 *
 * A t bound has a flaw that matters in a gate: a very slow run widens it by more than it raises the
 * mean, and so hides a regression. But if a series proves growth, so does any series that is higher
 * throughout. So the lower bound is the best one over all ways to clip the later series from above,
 * and the upper bound the best over all ways to clip it from below. The later variance is never
 * taken below the earlier one, which keeps the error rate within alpha. The unit tests check that
 * rate.
 */
#include "analyze/compare/mp-series.h"

#include <math.h>

enum {
    SEARCH_STEPS = 48,
    RUNS_TO_CLIP_BASE = 4, /* with fewer, too little would be left to measure a variance */
};

static const double GOLDEN_SECTION = 0.381966011250105;

/* A series after clipping. */
typedef struct {
    double shift; /* of the mean */
    double variance;
} Moments;

static double square(double value)
{
    return value * value;
}

void mp_change_clear(MpChange *change)
{
    g_free(change->before.items);
    g_free(change->after.items);
}

void mp_series_scale(MpSeries *series, double factor)
{
    series->mean *= factor;
    series->sampling_variance *= square(factor);
    for (guint i = 0; i < series->count; i++)
        series->items[i].deviation *= factor;
}

static Moments moments_within(const MpSeries *series, double low, double high)
{
    Moments moments = { 0 };

    if (series->count < 2)
        return moments;

    const MpMeasurement *end = series->items + series->count;
    for (const MpMeasurement *item = series->items; item < end; item++)
        moments.shift += item->weight * (CLAMP(item->deviation, low, high) - item->deviation);
    for (const MpMeasurement *item = series->items; item < end; item++)
        moments.variance += item->runs * square(CLAMP(item->deviation, low, high) - moments.shift);
    moments.variance /= series->count - 1;
    return moments;
}

double mp_series_variance(const MpSeries *series)
{
    return moments_within(series, -INFINITY, INFINITY).variance;
}

double mp_series_effective_runs(const MpSeries *series)
{
    double sum = 0;

    for (guint i = 0; i < series->count; i++)
        sum += square(series->items[i].weight) / series->items[i].runs;
    return series->count > 0 ? 1 / sum : INFINITY;
}

typedef struct {
    double lowest, second_highest, highest;
} Extremes;

static Extremes extremes_of(const MpSeries *series)
{
    Extremes found = { INFINITY, -INFINITY, -INFINITY };

    for (guint i = 0; i < series->count; i++) {
        double deviation = series->items[i].deviation;

        found.lowest = MIN(found.lowest, deviation);
        found.second_highest = MAX(found.second_highest, MIN(found.highest, deviation));
        found.highest = MAX(found.highest, deviation);
    }
    return found;
}

/* Dixon's criterion: an outlier is further from the other values than they are from each other. */
static Moments moments_without_outlier(const MpSeries *series)
{
    Extremes extremes = extremes_of(series);

    return moments_within(series, -INFINITY,
                          series->count >= MP_RUNS_TO_MEASURE
                              ? 2 * extremes.second_highest - extremes.lowest
                              : INFINITY);
}

double mp_series_outlier_effect(const MpSeries *series)
{
    return -moments_without_outlier(series).shift;
}

/* Drift multiplies, and a difference over the logarithmic mean is the logarithm of the ratio. */
static double logarithmic_mean(double a, double b)
{
    if (a <= 0 || b <= 0 || fabs(a - b) < a * 1e-6)
        return (fabs(a) + fabs(b)) / 2;
    return (a - b) / log(a / b);
}

/* What does not depend on the clipping. Critical values are squared. */
typedef struct {
    double for_measured; /* the critical value for the series' own variance */
    double for_known;    /* and for a variance that is known or assumed */
    double drift;
    double sampling_variance;
    double runs;
    gboolean is_measured;
} Terms;

typedef struct {
    const MpChange *change;
    Terms before, after;
    Moments earlier;
} Problem;

static Terms terms_of(const MpChange *change, const MpSeries *series, MpCritical *level)
{
    gboolean is_measured = series->count >= MP_RUNS_TO_MEASURE;
    guint extra_df = is_measured ? change->extra_df : 0;
    double df =
        is_measured || change->assumed_drift == 0 ? (double)series->count - 1 + extra_df : INFINITY;
    Terms terms = { 1,
                    1,
                    is_measured ? change->min_drift : change->assumed_drift,
                    series->sampling_variance,
                    mp_series_effective_runs(series),
                    is_measured };

    if (level != NULL) {
        terms.for_measured = square(mp_critical_value(level, df));
        terms.for_known = square(mp_critical_value(level, extra_df > 0 ? df : INFINITY));
    }
    return terms;
}

static Problem problem_of(const MpChange *change, MpCritical *level, Moments earlier)
{
    return (Problem){ change, terms_of(change, &change->before, level),
                      terms_of(change, &change->after, level), earlier };
}

/* @least is a variance for one run that the series is taken to have at least. */
static double squared_margin(const Terms *terms, double variance, double least, double scale)
{
    double known = terms->sampling_variance + square(terms->drift * scale) / terms->runs;

    return MAX(terms->for_measured * variance / terms->runs,
               terms->for_known * MAX(known, least / terms->runs));
}

static double margin_with(const Problem *problem, Moments later)
{
    const MpChange *change = problem->change;
    Moments earlier = problem->earlier;
    double scale =
        logarithmic_mean(change->before.mean + earlier.shift, change->after.mean + later.shift);

    return sqrt(squared_margin(&problem->before, earlier.variance,
                               problem->before.is_measured ? 0 : later.variance, scale) +
                squared_margin(&problem->after, later.variance, earlier.variance, scale));
}

/* @direction is 1 for the upper bound, which clips from below at @clip, and -1 for the lower. */
static double clipped_margin(const Problem *problem, int direction, double clip)
{
    Moments later = moments_within(&problem->change->after, direction > 0 ? clip : -INFINITY,
                                   direction > 0 ? INFINITY : clip);

    return direction * (later.shift - problem->earlier.shift) + margin_with(problem, later);
}

/* A golden-section search. The margin is convex in the measurements, so it has one minimum. */
static double least_margin(const Problem *problem, int direction)
{
    Extremes extremes = extremes_of(&problem->change->after);
    double low = extremes.lowest, high = extremes.highest;

    if (!(low < high))
        return clipped_margin(problem, direction, 0);

    double at_ends =
        MIN(clipped_margin(problem, direction, low), clipped_margin(problem, direction, high));
    for (guint step = 0; step < SEARCH_STEPS; step++) {
        double left = low + (high - low) * GOLDEN_SECTION;
        double right = high - (high - low) * GOLDEN_SECTION;

        if (clipped_margin(problem, direction, left) < clipped_margin(problem, direction, right))
            high = right;
        else
            low = left;
    }
    return MIN(at_ends, clipped_margin(problem, direction, low));
}

/*
 * With nothing to hold its variance up, clipping can turn a t-test into a sign test. So differences
 * are used only once so many have been made that equal signs are well beyond chance.
 */
static gboolean uses_pairs(const MpChange *change, const MpCritical *level)
{
    guint count = change->after.count;

    return change->paired && count == change->before.count && level != NULL &&
           count >= MP_RUNS_TO_MEASURE && exp2(-(double)count) <= level->alpha / 8;
}

static MpChange differences_of(const MpChange *change)
{
    MpChange differences = *change;
    MpSeries *series = &differences.after;

    differences.before = (MpSeries){ .mean = change->before.mean };
    differences.min_drift *= G_SQRT2;
    series->sampling_variance += change->before.sampling_variance;
    series->items = g_memdup2(series->items, series->count * sizeof *series->items);
    for (guint i = 0; i < series->count; i++)
        series->items[i].deviation -= change->before.items[i].deviation;
    return differences;
}

static double one_sided_margin(const MpChange *change, MpCritical *level, int direction)
{
    if (uses_pairs(change, level)) {
        g_auto(MpChange) differences = differences_of(change);
        Problem problem = problem_of(&differences, level, (Moments){ 0 });

        return least_margin(&problem, direction);
    }

    const MpSeries *before = &change->before;
    Problem problem = problem_of(change, level,
                                 direction > 0 && before->count >= RUNS_TO_CLIP_BASE
                                     ? moments_without_outlier(before)
                                     : moments_within(before, -INFINITY, INFINITY));
    return least_margin(&problem, direction);
}

double mp_change_margin_below(const MpChange *change, MpCritical *level)
{
    return one_sided_margin(change, level, -1);
}

double mp_change_margin_above(const MpChange *change, MpCritical *level)
{
    return one_sided_margin(change, level, 1);
}

double mp_change_margin(const MpChange *change, MpCritical *level)
{
    Problem problem =
        problem_of(change, level, moments_within(&change->before, -INFINITY, INFINITY));

    return margin_with(&problem, moments_within(&change->after, -INFINITY, INFINITY));
}
