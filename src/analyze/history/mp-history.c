/*
 * Each cost is the product of the machine's slowness and the function's own level. The slowness is
 * estimated and divided out. Then each function is a series, and so are the slowness and the sum of
 * the functions in which nothing was found. Together those cover the total.
 */
#include "analyze/history/mp-history.h"

#include "analyze/compare/mp-noise.h"
#include "analyze/compare/mp-quantile.h"
#include "analyze/history/mp-findings.h"
#include "analyze/history/mp-slowness.h"
#include "base/mp-error.h"

#include <math.h>

enum {
    FAINT_SAMPLES = 20,
    STRAY_POINTS = 3,       /* of a function; a machine is often busy for longer */
    MIN_UNIFORM_POINTS = 3, /* on each side */
};

/* The probability of a false finding: in any function, and again in the total or in the speed. */
static const double ALPHA = 0.01;

/* Without samples, the part of the total that is too small to matter. */
static const double NEGLIGIBLE = 1e-6;

/* No clock is steadier than this. Counts that vary by more are treated as times. */
static const double MIN_DRIFT = 0.002;

const char *mp_finding_kind_name(MpFindingKind kind)
{
    static const char *const NAMES[] = { "step", "creep", "uniform" };

    return NAMES[kind];
}

const char *mp_history_name(const MpHistory *history, guint32 track, gboolean for_people)
{
    MpFunctionId label = history->tracks->items[track].label;

    if (label == MP_NONE)
        return "(in no function)";
    return (for_people && !history->full_names ? mp_names_short : mp_names_get)(history->names,
                                                                                label);
}

double mp_history_margin(const MpHistory *history, const MpShift *shift)
{
    return history->critical * sqrt(shift->variance);
}

static double median_of_positive(const double *values, guint count)
{
    g_autofree double *positive = g_new(double, count);
    guint found = 0;

    for (guint i = 0; i < count; i++) {
        if (values[i] > 0)
            positive[found++] = values[i];
    }
    return mp_quantile(positive, found, 0.5);
}

/*
 * Fills @weights. More runs than usual earn no more weight, since they do not even out what differs
 * from one build or one day to the next.
 */
static MpTrendModel make_model(const MpHistory *history, double total, double *weights)
{
    MpTrendModel model = { history->n_points, weights, .threshold = history->threshold };
    g_autofree double *quanta = g_new(double, model.count);

    for (guint i = 0; i < model.count; i++) {
        const MpPoint *point = mp_history_point(history, i);

        quanta[i] = point->samples > 0 ? history->totals[i] / point->samples : 0;
        weights[i] = (double)point->runs;
    }

    double quantum = median_of_positive(quanta, model.count);
    double runs = median_of_positive(weights, model.count);
    for (guint i = 0; i < model.count; i++)
        weights[i] = MIN(1, quanta[i] > 0 ? quantum / quanta[i] : weights[i] / runs);
    model.is_exact = mp_timeline_is_exact(history->timeline);
    model.is_sampled = quantum > 0 && !model.is_exact;
    model.quantum = model.is_sampled ? quantum : total * NEGLIGIBLE;
    model.critical = mp_trend_critical(model.count, TRUE, ALPHA);

    g_autoptr(MpTrend) trend = mp_trend_new(&model, history->totals);
    model.is_exact &= trend->drift <= MIN_DRIFT || model.count < MP_MIN_POINTS;
    model.min_drift = model.is_exact ? 0 : MIN_DRIFT;
    model.stray_points = model.is_exact ? 0 : STRAY_POINTS;
    return model;
}

/* Returns: (transfer full): the changes of speed, as MpShift items. Fills @levels with its fit. */
static GArray *find_uniform(const MpHistory *history, const MpTrendModel *of_costs, double *levels)
{
    const MpTrendModel model = { of_costs->count,
                                 of_costs->weights,
                                 NEGLIGIBLE,
                                 .min_drift = MIN_DRIFT,
                                 .stray_points = MP_MAX_STRAY_POINTS,
                                 .threshold = MP_NOTABLE_SPEED_CHANGE,
                                 .critical = mp_trend_critical(of_costs->count, FALSE, ALPHA) };
    GArray *shifts = g_array_new(FALSE, FALSE, sizeof(MpShift));

    if (history->slowness == NULL)
        return shifts;

    g_autoptr(MpTrend) trend = mp_trend_new(&model, history->slowness);
    mp_trend_fit(trend, levels);
    for (guint i = 0; i < trend->shifts->len; i++) {
        const MpShift *shift = mp_trend_shift(trend, i);

        /* At the ends, a short spell of a busy machine does not show as outliers. */
        if (fabs(mp_shift_change(shift)) >= model.threshold * shift->before &&
            shift->to >= MIN_UNIFORM_POINTS && shift->from + MIN_UNIFORM_POINTS < model.count)
            g_array_append_val(shifts, *shift);
    }
    return shifts;
}

static void divide(double *costs, const double *by, guint count)
{
    for (guint i = 0; i < count; i++)
        costs[i] /= by[i];
}

static gboolean ever_reaches(const double *costs, guint count, double least)
{
    for (guint i = 0; i < count; i++) {
        if (costs[i] >= least && costs[i] > 0)
            return TRUE;
    }
    return FALSE;
}

/* One point cannot be told from a stray one, but it is the newest commit that people ask about. */
static void warn_of_last_point(const MpHistory *history, MpTrend *const *trends, double total)
{
    guint32 worst = MP_NONE;
    double most = MAX(history->threshold, total * MP_NOTABLE_SPEED_CHANGE);

    for (guint32 track = 0; track < history->tracks->count; track++) {
        if (trends[track] != NULL && trends[track]->last_excess > most) {
            most = trends[track]->last_excess;
            worst = track;
        }
    }
    if (worst != MP_NONE)
        mp_warn(history->timeline->warnings, "last-point",
                "%s is far above its level in the last point, %s, by %.1f%% of the total; one more "
                "point will show whether that is a step",
                mp_history_name(history, worst, TRUE),
                mp_history_point(history, history->n_points - 1)->name, most / total * 100);
}

/*
 * On a clock, a pause of the whole process is charged to whichever function was running. Returns
 * the length of those pauses: the largest stray cost that two functions have had.
 */
static double measure_pauses(MpTrend *const *trends, guint32 count)
{
    double first = 0, second = 0;

    for (guint32 track = 0; track < count; track++) {
        double stray = trends[track] != NULL ? trends[track]->largest_stray : 0;

        second = MAX(second, MIN(first, stray));
        first = MAX(first, stray);
    }
    return second;
}

/* Two pauses in a row at an end of the series do not show as outliers, but as a step. */
static void drop_pauses(MpTrend *trend, guint n_points, double pause)
{
    for (guint i = trend != NULL ? trend->shifts->len : 0; i-- > 0;) {
        const MpShift *shift = mp_trend_shift(trend, i);
        double change = mp_shift_change(shift);
        guint high_points = change > 0 ? n_points - shift->to : shift->to;

        if (high_points < STRAY_POINTS && mp_shift_is_step(shift) && fabs(change) <= pause)
            g_array_remove_index(trend->shifts, i);
    }
}

static void test_tracks(MpHistory *history, const MpTrendModel *of_total, const GArray *uniform,
                        double total)
{
    const MpTracks *tracks = history->tracks;
    guint count = history->n_points;
    g_autofree MpTrend **trends = g_new0(MpTrend *, tracks->count + 1);
    g_autofree double *rest = g_memdup2(history->totals, count * sizeof(double));
    MpTrendModel model = *of_total;
    gboolean has_peers = model.is_exact || history->slowness != NULL;

    if (history->slowness != NULL)
        divide(rest, history->slowness, count);
    for (guint32 track = 0; track < tracks->count; track++) {
        if (history->slowness != NULL)
            divide(tracks->items[track].costs, history->slowness, count);
        if (ever_reaches(tracks->items[track].costs, count, history->threshold))
            history->n_tested++;
    }
    model.critical = mp_trend_critical(count, has_peers, ALPHA / MAX(history->n_tested, 1));
    for (guint32 track = 0; track < tracks->count; track++) {
        const double *costs = tracks->items[track].costs;

        if (ever_reaches(costs, count, history->threshold))
            trends[track] = mp_trend_new(&model, costs);
    }

    double pause = model.is_sampled ? 0 : measure_pauses(trends, tracks->count);
    for (guint32 track = 0; track < tracks->count; track++) {
        const double *costs = tracks->items[track].costs;

        drop_pauses(trends[track], count, pause);
        if (!mp_trend_matters(trends[track], history->threshold))
            continue;
        for (guint i = 0; i < count; i++)
            rest[i] -= costs[i];
    }
    model.critical = mp_trend_critical(count, has_peers, ALPHA);
    trends[tracks->count] = mp_trend_new(&model, rest);
    drop_pauses(trends[tracks->count], count, pause);
    mp_findings_gather(history, trends, uniform);
    warn_of_last_point(history, trends, total);
    for (guint32 track = 0; track <= tracks->count; track++)
        g_clear_pointer(&trends[track], mp_trend_free);
}

static void analyse(MpHistory *history, const MpHistoryOptions *options, double total)
{
    guint count = history->n_points;
    g_autofree double *weights = g_new(double, count);
    g_autofree double *levels = g_new0(double, count);
    MpTrendModel model = make_model(history, total, weights);
    g_autoptr(MpTrend) of_total = mp_trend_new(&model, history->totals);

    history->noise = of_total->seen_noise;
    history->is_exact = model.is_exact;
    history->tracks = mp_tracks_new(history->timeline, history->threshold,
                                    model.is_sampled ? FAINT_SAMPLES * model.quantum : 0);
    history->names = mp_names_new(history->tracks->labels, NULL, !options->no_demangle);
    if (!model.is_exact)
        history->slowness = mp_slowness_estimate(history->tracks, total, &model);

    g_autoptr(GArray) uniform = find_uniform(history, &model, levels);
    test_tracks(history, &model, uniform, total);

    /* What is shown has only the noise divided out, and keeps the lasting changes of speed. */
    for (guint i = 0; history->slowness != NULL && i < count; i++)
        history->slowness[i] /= levels[i];
    for (guint32 track = 0; history->slowness != NULL && track < history->tracks->count; track++) {
        for (guint i = 0; i < count; i++)
            history->tracks->items[track].costs[i] *= levels[i];
    }
}

static void clear_finding(gpointer finding)
{
    g_array_unref(((MpFinding *)finding)->causes);
}

MpHistory *mp_history_new(MpTimeline *timeline, const MpHistoryOptions *options, GError **error)
{
    g_autoptr(MpHistory) history = g_new(MpHistory, 1);
    guint count = timeline->points->len;
    MpCost threshold;

    *history = (MpHistory){ timeline, count, g_new(double, count),
                            .findings = g_array_new(FALSE, FALSE, sizeof(MpFinding)),
                            .full_names = options->full_names };
    g_array_set_clear_func(history->findings, clear_finding);
    if (!mp_timeline_check_count(timeline, count, error))
        return NULL;
    for (guint i = 0; i < count; i++)
        history->totals[i] =
            mp_history_point(history, i)->total / mp_history_point(history, i)->divisor;

    double total = median_of_positive(history->totals, count);
    if (total == 0) {
        mp_fail(error, MP_ERROR_EMPTY, "the filters leave no cost in any point");
        return NULL;
    }
    if (!mp_amount_resolve(options->threshold, (MpUnit){ mp_timeline_metric(timeline)->unit.name },
                           total, &threshold, error)) {
        g_prefix_error(error, "--threshold: ");
        return NULL;
    }
    history->threshold = (double)threshold;
    history->critical =
        mp_critical_value(&(MpCritical){ MP_INTERVAL_ALPHA }, mp_trend_df(count, TRUE));
    analyse(history, options, total);
    return g_steal_pointer(&history);
}

void mp_history_free(MpHistory *history)
{
    g_clear_pointer(&history->names, mp_names_free);
    g_clear_pointer(&history->tracks, mp_tracks_free);
    g_array_unref(history->findings);
    g_free(history->totals);
    g_free(history->slowness);
    mp_timeline_free(history->timeline);
    g_free(history);
}
