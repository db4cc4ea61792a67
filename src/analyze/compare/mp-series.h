/*
 * Confidence bounds on the change between two series of measurements. This is plain statistics,
 * with no profile in it. docs/gating.md gives the method and the reasons for it.
 */
#pragma once
#include "analyze/compare/mp-student.h"

/* With fewer measurements than this, a series' variance is assumed. */
#define MP_RUNS_TO_MEASURE 3

typedef struct {
    double deviation; /* from the mean of its series */
    double weight;    /* its part in that mean; the weights add up to 1 */
    double runs;      /* how many runs it is the mean of */
} MpMeasurement;

/* With no measurements, it is a constant. */
typedef struct {
    double mean;
    double sampling_variance; /* of the mean; known from the sample counts */
    MpMeasurement *items;     /* owned */
    guint count;
} MpSeries;

/* A drift is a standard deviation from run to run, as a fraction of the mean. */
typedef struct {
    MpSeries before, after;
    double assumed_drift; /* of a series that is too short to measure */
    double min_drift;     /* of any other */
    guint extra_df;       /* the degrees of freedom that @min_drift brings */
    gboolean paired;      /* the measurements at each index were made together */
} MpChange;

void mp_change_clear(MpChange *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpChange, mp_change_clear)

static inline double mp_change_estimate(const MpChange *change)
{
    return change->after.mean - change->before.mean;
}

/*
 * Each gives the distance from the estimate to a one-sided bound, which is wrong with a probability
 * of at most @level's alpha; 0 if there is no noise. Raising a later measurement lowers neither
 * bound, and one high outlier among the earlier ones does not lower the upper bound.
 */
double mp_change_margin_below(const MpChange *change, MpCritical *level);
double mp_change_margin_above(const MpChange *change, MpCritical *level);

/* The plain margin, which is symmetric and much faster. With a NULL @level, the standard error. */
double mp_change_margin(const MpChange *change, MpCritical *level);

void mp_series_scale(MpSeries *series, double factor);

/* The sample variance of one run; 0 for fewer than two measurements. */
double mp_series_variance(const MpSeries *series);

/* How many runs of equal weight would give as good a mean. */
double mp_series_effective_runs(const MpSeries *series);

/* How much of the mean is due to one high outlier; 0 if there is none. */
double mp_series_outlier_effect(const MpSeries *series);
