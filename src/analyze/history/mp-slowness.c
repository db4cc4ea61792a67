/*
 * The first estimate is that of a comparison, which takes each function to have one level. In a
 * long history most have had several, and their changes leak into it. So each function's own
 * changes are then found, and the speed is estimated again from what they leave unexplained.
 */
#include "analyze/history/mp-slowness.h"

#include "analyze/compare/mp-quantile.h"
#include "analyze/compare/mp-speed.h"
#include "base/mp-sort.h"

#include <math.h>

enum {
    ROUNDS = 3,
    MIN_SAMPLES = 10,
    MIN_REFERENCES = 4, /* no weight is above that of this many, so no few functions decide */
    DRIFT_PEERS = 9,
};

/* A function, or a pool of them, that has enough cost to show the speed. */
typedef struct {
    const double *costs;
    double *levels; /* by point: its fitted cost at equal speed */
    double weight;
    double drift;
} Reference;

typedef struct {
    double value, weight;
} Vote;

static void add_reference(GArray *references, MpSpeeds *speeds, const MpTrendModel *model,
                          const double *costs, double total)
{
    double mean = 0;

    for (guint i = 0; i < model->count; i++)
        mean += costs[i] / model->count;
    mp_speeds_add(speeds, costs, model->is_sampled ? mean / model->quantum : INFINITY,
                  mean / total);
    if (mean >= MIN_SAMPLES * model->quantum)
        g_array_append_val(references, ((Reference){ costs, g_new(double, model->count) }));
}

static void fit_references(GArray *references, const MpTrendModel *model, const double *slowness)
{
    g_autofree double *costs = g_new(double, model->count);
    g_autofree double *weights = g_new(double, references->len);

    for (guint w = 0; w < references->len; w++) {
        Reference *reference = &g_array_index(references, Reference, w);

        for (guint i = 0; i < model->count; i++)
            costs[i] = reference->costs[i] / slowness[i];

        g_autoptr(MpTrend) trend = mp_trend_new(model, costs);
        mp_trend_fit(trend, reference->levels);
        reference->drift = trend->drift;
        weights[w] = reference->weight = 1 / (trend->noise * trend->noise);
    }

    double most =
        mp_quantile(weights, references->len,
                    MAX(0.5, (references->len - MIN_REFERENCES + 0.5) / (references->len - 1)));
    for (guint w = 0; w < references->len; w++) {
        Reference *reference = &g_array_index(references, Reference, w);

        reference->weight = MIN(reference->weight, most);
    }
}

static int compare_votes(const void *first, const void *second)
{
    double a = ((const Vote *)first)->value, b = ((const Vote *)second)->value;

    return MP_COMPARE(a, b);
}

/* The weighted median, or 0 unless a clear majority is on one side of that. */
static double count_votes(Vote *votes, guint count, double all)
{
    double up = 0, down = 0, below = 0;

    for (guint i = 0; i < count; i++) {
        up += votes[i].value > 0 ? votes[i].weight : 0;
        down += votes[i].value < 0 ? votes[i].weight : 0;
    }
    if (MAX(up, down) <= 0.6 * all)
        return 0;
    qsort(votes, count, sizeof *votes, compare_votes);
    for (;; votes++) {
        below += votes->weight;
        if (below >= all / 2)
            return votes->value;
    }
}

/*
 * The change in the logarithm of the slowness, up to point @i. A change that most functions seem to
 * have of their own is the machine's too. NaN if no function is at both points.
 */
static double change_at(const GArray *references, const MpTrendModel *model, guint i)
{
    Vote votes[MP_LEADING_TRACKS + MP_POOLS];
    guint count = 0;
    double sum = 0, all = 0;

    for (guint w = 0; w < references->len; w++) {
        const Reference *reference = &g_array_index(references, Reference, w);
        const double *costs = reference->costs, *levels = reference->levels;

        if (MIN(costs[i - 1], costs[i]) <= 0 ||
            MIN(levels[i - 1], levels[i]) < MIN_SAMPLES * model->quantum)
            continue;

        double own = log(levels[i] / levels[i - 1]);
        sum += reference->weight * (log(costs[i] / costs[i - 1]) - own);
        all += reference->weight;
        votes[count++] = (Vote){ own, reference->weight };
    }
    return count > 0 ? sum / all + count_votes(votes, count, all) : NAN;
}

static void estimate_again(const GArray *references, const MpTrendModel *model, double *slowness)
{
    g_autofree double *logs = g_new0(double, model->count);
    double mean = 0;

    for (guint i = 1; i < model->count; i++) {
        double change = change_at(references, model, i);

        logs[i] = logs[i - 1] + (isnan(change) ? log(slowness[i] / slowness[i - 1]) : change);
        mean += logs[i] / model->count;
    }
    for (guint i = 0; i < model->count; i++)
        slowness[i] = exp(logs[i] - mean);
}

double *mp_slowness_estimate(const MpTracks *tracks, double total, MpTrendModel *model)
{
    g_autoptr(MpSpeeds) speeds = mp_speeds_new(model->count);
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    double drifts[DRIFT_PEERS];

    for (guint32 i = 0; i < MIN(tracks->count, MP_LEADING_TRACKS); i++)
        add_reference(references, speeds, model, tracks->items[i].costs, total);
    for (guint i = 0; i < MP_POOLS; i++)
        add_reference(references, speeds, model, tracks->pools[i], total);

    double *slowness = references->len >= MIN_REFERENCES ? mp_speeds_estimate(speeds) : NULL;
    for (guint round = 0; slowness != NULL && round < ROUNDS; round++) {
        fit_references(references, model, slowness);
        estimate_again(references, model, slowness);
    }
    for (guint w = 0; w < references->len; w++) {
        if (w < DRIFT_PEERS)
            drifts[w] = g_array_index(references, Reference, w).drift;
        g_free(g_array_index(references, Reference, w).levels);
    }
    model->min_drift =
        MAX(model->min_drift, mp_quantile(drifts, MIN(references->len, DRIFT_PEERS), 0.5));
    return slowness;
}
