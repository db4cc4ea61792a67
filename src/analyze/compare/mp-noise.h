/* The noise in two sides' runs. It turns a figure into the two series that mp-series.h bounds. */
#pragma once
#include "analyze/compare/mp-series.h"
#include "analyze/compare/mp-side.h"

/* The error rate of each bound of a 95% confidence interval. */
#define MP_INTERVAL_ALPHA 0.025

/* A smaller change in the machine's speed is not worth allowing for. */
#define MP_NOTABLE_SPEED_CHANGE 0.01

typedef enum {
    MP_FIGURE_TOTAL,
    MP_FIGURE_PART,    /* of the total: a function, or a set of them */
    MP_FIGURE_CALLS,   /* counted, whatever the metric is */
    MP_FIGURE_LATENCY, /* read from a clock, whatever the metric is */
} MpFigureKind;

static inline gboolean mp_figure_is_cost(MpFigureKind kind)
{
    return kind == MP_FIGURE_TOTAL || kind == MP_FIGURE_PART;
}

/* One figure, on both sides. */
typedef struct {
    MpFigureKind kind;
    MpCost mean[MP_N_SIDES];
    const double *runs[MP_N_SIDES]; /* as from mp_side_runs; NULL if it has no noise there */
} MpFigure;

typedef struct {
    MpFigure self;
    double calls_ratio; /* new over old; 1 if that is not known */
} MpFunctionChange;

/* A drift is a standard deviation from run to run, as a fraction of the mean. */
typedef struct {
    MpSide *const *sides;
    gboolean is_exact;    /* the metric is known to be counted */
    gboolean is_absent;   /* it is exact, and the runs of each side agree in every function */
    gboolean is_measured; /* each side has enough inputs for that */
    gboolean paired;
    double assumed_drift;
    double seen_drift; /* of the total, however few the runs are */

    /* Set by mp_noise_estimate_speeds, if it can. */
    double *slowness[MP_N_SIDES]; /* by input: what the machine multiplied its costs by */
    double speed_change;          /* the new side's mean factor over the base's, less 1 */
    gboolean fell_by_chance;      /* any fall in that factor is within the noise between runs */
    gboolean rose_by_chance;      /* likewise, any rise */
    gboolean fell_clearly;        /* that fall is far beyond the noise */
    double common_rise;           /* what a quarter of the functions grew by, at equal speed */
    double own_drift;             /* of a typical function, at equal speed */
    guint n_peers;                /* how many functions that was taken from */
} MpNoise;

/* @sides have been tabulated, and must outlive the noise. The base may be NULL. */
MpNoise *mp_noise_new(MpSide *const sides[MP_N_SIDES], double assumed_drift, gboolean paired);
void mp_noise_free(MpNoise *noise);

/*
 * @functions is an MpFunctionChange for each function, the largest change first. The noise is
 * measured, and there is a base.
 */
void mp_noise_estimate_speeds(MpNoise *noise, const GArray *functions);

/* Whether the total moved, and @functions with it in proportion, of which @least are not small. */
gboolean mp_noise_moved_together(const MpNoise *noise, const GArray *functions, guint least);

static inline gboolean mp_noise_has_speeds(const MpNoise *noise)
{
    return noise->slowness[MP_NEW] != NULL;
}

MpFigure mp_noise_total(const MpNoise *noise);

/* The drift of the total that is used: the one seen, or the one assumed. */
double mp_noise_drift(const MpNoise *noise);

/* Returns: (transfer full): the series of @figure, as it was measured. */
MpChange mp_noise_change(const MpNoise *noise, const MpFigure *figure);

/* Returns: (transfer full): likewise, with each run's speed divided out. There are speeds. */
MpChange mp_noise_change_at_equal_speed(const MpNoise *noise, const MpFigure *figure);

/* The standard error of the change in @figure that its sample counts alone explain. */
double mp_noise_sampling_error(const MpNoise *noise, const MpFigure *figure);
