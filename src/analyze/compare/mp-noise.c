/*
 * A function's cost in a run is its true cost, times the run's speed, times a drift of its own,
 * as counted by samples. The speed is estimated once, from the totals, and sampling error is
 * known; so only the function's own drift rests on its own few figures. Wherever there are two
 * ways to estimate a variance the larger is taken, since a false alarm is the worse mistake.
 */
#include "analyze/compare/mp-noise.h"

#include "base/mp-memory.h"

#include <math.h>

enum {
    MAX_BORROWED_DF = 4
};

/* Where drift is assumed, a function of about this share adds as much again of its own. */
static const double TYPICAL_SHARE = 0.1;
static const double MAX_OWN_TO_ASSUMED = 2.5;

/* Sums over the inputs, each weighed by its runs. */
typedef struct {
    double sum, squares;
} Moments;

static const MpObservation *observation_at(const MpSide *side, guint index)
{
    return &g_array_index(side->observations, MpObservation, index);
}

static double square(double value)
{
    return value * value;
}

static void add_moment(Moments *moments, double value, double runs)
{
    moments->sum += runs * value;
    moments->squares += runs * value * value;
}

static double variance(const MpSide *side, Moments moments)
{
    double scatter = moments.squares - square(moments.sum) / (double)MAX(side->profile->runs, 1);

    /* What is left of equal figures is rounding. */
    return scatter > moments.squares * 1e-14 ? scatter / (side->observations->len - 1) : 0;
}

/* Turns a cost of @observation into a mean of stored costs. */
static double mean_factor(const MpSide *side, const MpObservation *observation)
{
    return (double)mp_power_of_ten(side->metric->unit.decimals) / observation->divisor;
}

static void derive_figures(const MpObservation *observation, const GArray *transfers,
                           double *figures)
{
    for (guint i = 0; i < observation->costs->len; i++) {
        MpSelfCost self = g_array_index(observation->costs, MpSelfCost, i);
        figures[self.function] += self.cost;
    }
    for (guint i = 0; transfers != NULL && i < transfers->len; i++) {
        const MpTransfer *transfer = &g_array_index(transfers, MpTransfer, i);
        figures[transfer->to] += (double)transfer->fraction * figures[transfer->from];
    }
}

MpVariance *mp_side_variances(const MpSide *side, const GArray *transfers, guint32 n_slots)
{
    if (side->observations->len < 2)
        return NULL;

    g_autofree double *figures = MP_NEW_ARRAY(double, n_slots);
    g_autofree Moments *raw = MP_NEW_ARRAY(Moments, n_slots);
    g_autofree Moments *own = MP_NEW_ARRAY(Moments, n_slots);
    MpVariance *spreads = MP_NEW_ARRAY(MpVariance, n_slots);
    double total = (double)mp_side_mean(side, (MpCost)side->metric->total);

    for (guint o = 0; o < side->observations->len; o++) {
        const MpObservation *observation = observation_at(side, o);
        double factor = mean_factor(side, observation);
        double at_usual_speed = observation->total > 0 ? total / observation->total : factor;

        derive_figures(observation, transfers, figures);
        for (guint32 slot = 0; slot < n_slots; slot++) {
            add_moment(&raw[slot], figures[slot] * factor, observation->runs);
            add_moment(&own[slot], figures[slot] * at_usual_speed, observation->runs);
            figures[slot] = 0;
        }
    }
    for (guint32 slot = 0; slot < n_slots; slot++)
        spreads[slot] = (MpVariance){ variance(side, raw[slot]), variance(side, own[slot]) };
    return spreads;
}

static double relative(double spread, MpCost mean)
{
    return mean != 0 ? spread / square((double)mean) : 0;
}

static MpSideNoise describe_side(const MpSide *side, MpCost total)
{
    Moments totals = { 0 };
    double concentration = 0;

    for (guint o = 0; o < side->observations->len; o++) {
        const MpObservation *observation = observation_at(side, o);

        add_moment(&totals, observation->total * mean_factor(side, observation), observation->runs);
        concentration += square(observation->divisor / (double)side->divisor) / observation->runs;
    }
    return (MpSideNoise){
        .inputs = side->observations->len,
        .runs = 1 / concentration,
        .sample_cost = side->samples > 0 ? fabs((double)total) / side->samples : 0,
        .speed = side->observations->len > 1 ? relative(variance(side, totals), total) : 0,
        .spreads = mp_side_variances(side, NULL, side->profile->n_functions),
    };
}

/* The sides that a hypothesis rests on: both, or for a cap the new one. */
typedef struct {
    const MpNoise *noise;
    MpSideId first;
    double df;
    double reciprocal_runs; /* summed */
    gboolean is_measured;
} Basis;

static Basis basis_from(const MpNoise *noise, MpSideId first)
{
    Basis basis = { .noise = noise, .first = first, .is_measured = TRUE };

    for (MpSideId id = first; id < MP_N_SIDES; id++) {
        basis.df += noise->sides[id].inputs - 1;
        basis.reciprocal_runs += 1 / noise->sides[id].runs;
        basis.is_measured &= noise->sides[id].inputs >= MP_RUNS_TO_MEASURE;
    }
    return basis;
}

/*
 * From each side's relative variance for one run, that of the ratio of their means. Pooling is
 * too hopeful if the side with fewer runs is the noisier, so Welch's sum is a floor.
 */
static double combine(const Basis *basis, double base, double new_side)
{
    const double variances[MP_N_SIDES] = { base, new_side };
    double pooled = 0;
    double apart = 0;

    for (MpSideId id = basis->first; id < MP_N_SIDES && basis->df > 0; id++) {
        pooled += variances[id] * (basis->noise->sides[id].inputs - 1) / basis->df;
        apart += variances[id] / basis->noise->sides[id].runs;
    }
    return fmax(pooled * basis->reciprocal_runs, apart);
}

/* The part of a relative variance for one run that sampling accounts for. */
static double sampling_part(const MpNoise *noise, MpSideId id, double mean)
{
    return mean != 0 ? noise->sides[id].sample_cost * noise->sides[id].runs / fabs(mean) : 0;
}

/* As combine, for what is left once sampling error is taken off. */
static double beyond_sampling(const Basis *basis, const double variances[MP_N_SIDES],
                              const double means[MP_N_SIDES])
{
    const MpNoise *noise = basis->noise;

    return combine(basis, variances[MP_BASE] - sampling_part(noise, MP_BASE, means[MP_BASE]),
                   variances[MP_NEW] - sampling_part(noise, MP_NEW, means[MP_NEW]));
}

static double speed_variance(const Basis *basis)
{
    const MpNoise *noise = basis->noise;
    const double speeds[] = { noise->sides[MP_BASE].speed, noise->sides[MP_NEW].speed };

    return fmax(beyond_sampling(basis, speeds, noise->total), 0);
}

static double own_variance(const Basis *basis, const MpHypothesis *hypothesis)
{
    double variances[MP_N_SIDES];
    double means[MP_N_SIDES];

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        means[id] = (double)hypothesis->mean[id];
        variances[id] = relative(hypothesis->spread[id].own, hypothesis->mean[id]);
    }
    return fmax(beyond_sampling(basis, variances, means), 0);
}

static int compare_doubles(gconstpointer first, gconstpointer second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;

    return (a > b) - (a < b);
}

/* A few runs of one function may agree by luck, so the median of its peers is a floor. */
void mp_noise_set_peers(MpNoise *noise, const GArray *peers)
{
    g_autoptr(GArray) variances = g_array_new(FALSE, FALSE, sizeof(double));
    Basis basis = basis_from(noise, noise->sides[MP_BASE].inputs > 0 ? MP_BASE : MP_NEW);

    for (guint i = 0; i < peers->len; i++) {
        double own = own_variance(&basis, &g_array_index(peers, MpHypothesis, i));

        own /= basis.reciprocal_runs;
        g_array_append_val(variances, own);
    }
    g_array_sort(variances, compare_doubles);
    noise->peers = variances->len;
    noise->own_drift =
        variances->len > 0 ? g_array_index(variances, double, variances->len / 2) : 0;
}

MpNoise *mp_noise_new(MpSide *const sides[MP_N_SIDES], gboolean is_exact, double assumed_drift)
{
    MpNoise *noise = g_new0(MpNoise, 1);
    MpSideId first = sides[MP_BASE] != NULL ? MP_BASE : MP_NEW;

    noise->is_exact = is_exact;
    noise->assumed = assumed_drift;
    noise->two_sided.alpha = 0.025;
    for (MpSideId id = first; id < MP_N_SIDES; id++) {
        MpCost total = mp_side_mean(sides[id], (MpCost)sides[id]->metric->total);

        noise->total[id] = (double)total;
        noise->sides[id] = describe_side(sides[id], total);
    }

    Basis basis = basis_from(noise, first);
    noise->seen = sqrt(speed_variance(&basis) / basis.reciprocal_runs);
    noise->is_measured = basis.is_measured;
    noise->drift =
        basis.is_measured || noise->is_exact ? noise->seen : fmax(noise->seen, assumed_drift);
    return noise;
}

void mp_noise_free(MpNoise *noise)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        g_free(noise->sides[id].spreads);
    g_free(noise);
}

/* Counts are Poisson. The variance is of those seen, or of those that the hypothesis allows. */
static double sampling_variance(const MpNoise *noise, const MpHypothesis *hypothesis)
{
    double new_cost = noise->sides[MP_NEW].sample_cost;
    double base_cost = noise->sides[MP_BASE].sample_cost * (double)hypothesis->factor;
    double found = fabs((double)hypothesis->mean[MP_NEW]);
    double allowed = fabs((double)mp_hypothesis_limit(hypothesis));

    return fmax(new_cost * found + base_cost * allowed, new_cost * allowed + base_cost * found);
}

/* Drift multiplies. A difference over the logarithmic mean is the logarithm of the ratio. */
static double drifting_cost(const MpHypothesis *hypothesis)
{
    double found = (double)hypothesis->mean[MP_NEW];
    double allowed = (double)mp_hypothesis_limit(hypothesis);

    if (found <= 0 || allowed <= 0 || fabs(found - allowed) < found * 1e-6)
        return (fabs(found) + fabs(allowed)) / 2;
    return (found - allowed) / log(found / allowed);
}

/* What a plain Welch test would use. It covers a cost that comes in bursts. */
static double raw_variance(const Basis *basis, const MpHypothesis *hypothesis)
{
    double sum = 0;

    for (MpSideId id = basis->first; id < MP_N_SIDES && hypothesis->share == 0; id++) {
        sum += (id == MP_BASE ? square((double)hypothesis->factor) : 1) *
               hypothesis->spread[id].raw / basis->noise->sides[id].runs;
    }
    return sum;
}

/* Satterthwaite's rule, for the sum of the two estimates. */
static double joint_df(const Basis *basis, double speed, double own)
{
    guint borrowed = MIN(MAX(basis->noise->peers, 1) - 1, MAX_BORROWED_DF);

    if (speed + own == 0)
        return basis->df;
    return square(speed + own) / (square(speed) / basis->df + square(own) / (basis->df + borrowed));
}

/*
 * For one run, and relative. The luck of caches and predictors averages out over a whole program,
 * but not over a small part of it, so a part's own variance goes inversely with its share.
 */
static double assumed_variance(const MpNoise *noise, const MpHypothesis *hypothesis)
{
    double share = 0;

    for (MpSideId id = hypothesis->factor != 0 ? MP_BASE : MP_NEW; id < MP_N_SIDES; id++)
        share =
            fmax(share, noise->total[id] > 0 ? (double)hypothesis->mean[id] / noise->total[id] : 1);

    double own = share > 0 ? fmax(TYPICAL_SHARE * (1 - share) / share, 0) : INFINITY;
    return square(noise->assumed) *
           (square(1 - hypothesis->share) + fmin(own, square(MAX_OWN_TO_ASSUMED)));
}

MpUncertainty mp_noise_weigh(const MpNoise *noise, const MpHypothesis *hypothesis)
{
    if (noise->is_exact)
        return (MpUncertainty){ .df = INFINITY };

    Basis basis = basis_from(noise, hypothesis->factor != 0 ? MP_BASE : MP_NEW);
    double scale = square(drifting_cost(hypothesis));
    double sampling = sampling_variance(noise, hypothesis);
    double speed = hypothesis->share == 0 ? scale * speed_variance(&basis) : 0;
    double own =
        scale * fmax(own_variance(&basis, hypothesis), noise->own_drift * basis.reciprocal_runs);

    if (hypothesis->is_total)
        own = 0;

    double drift = fmax(speed + own, raw_variance(&basis, hypothesis) - sampling);
    if (!basis.is_measured) {
        double assumed = assumed_variance(noise, hypothesis) * basis.reciprocal_runs;
        return (MpUncertainty){ sampling, fmax(drift, scale * assumed), INFINITY };
    }
    return (MpUncertainty){ sampling, drift,
                            hypothesis->is_total ? basis.df
                                                 : joint_df(&basis, speed, own + sampling) };
}

double mp_noise_of_change(MpNoise *noise, const MpHypothesis *hypothesis)
{
    MpUncertainty uncertainty = mp_noise_weigh(noise, hypothesis);

    return mp_critical_value(&noise->two_sided, uncertainty.df) *
           sqrt(uncertainty.sampling + uncertainty.drift);
}
