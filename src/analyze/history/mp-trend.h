/*
 * The steps and the creep in one series of costs. This is plain statistics, with no profile in it.
 * mprofc-history(1) gives the method.
 */
#pragma once
#include "analyze/compare/mp-student.h"

#define MP_MAX_STRAY_POINTS 4

/* What is known of a series before it is looked at. */
typedef struct {
    guint count;
    const double *weights; /* by point: up to 1, and lower for one that was measured less well */
    double quantum;        /* the cost of one sample; without samples, a cost too small to matter */
    gboolean is_sampled;
    gboolean is_exact;  /* so it may have no noise at all */
    double min_drift;   /* the least noise beyond sampling, as a fraction of the cost */
    double threshold;   /* smaller steps matter only if they add up */
    double critical;    /* from mp_trend_critical */
    guint stray_points; /* so many in a row may be outliers; up to MP_MAX_STRAY_POINTS */
} MpTrendModel;

/* A move from one level to another, which is a step if @to is @from + 1, and otherwise creep. */
typedef struct {
    guint from, to;
    guint first, last;      /* the levels hold from @first to @from, and from @to to @last */
    guint earliest, latest; /* the 95% bounds on a step's @to */
    double before, after;
    double variance; /* of the change */
} MpShift;

static inline double mp_shift_change(const MpShift *shift)
{
    return shift->after - shift->before;
}

static inline gboolean mp_shift_is_step(const MpShift *shift)
{
    return shift->to == shift->from + 1;
}

typedef struct {
    GArray *shifts;    /* MpShift, in order */
    double noise;      /* the standard deviation of a typical point, as a fraction of its cost */
    double seen_noise; /* likewise, as the series shows it, and without the least that is assumed */
    double drift;      /* the part of that which the series shows beyond sampling */
    double last_excess;   /* how far the last point is from the others, if far beyond noise; or 0 */
    double largest_stray; /* how far the highest outlier is above its neighbours; or 0 */

    /* Private. */
    MpTrendModel model;
    const double *costs;
    double *scaled; /* so that the noise is about the same at every level; without outliers */
    double sigma;   /* of those */
    gboolean is_noiseless;
} MpTrend;

/*
 * The degrees of freedom of the noise in a series of @count points. Peers are series that show how
 * much noise to expect.
 */
double mp_trend_df(guint count, gboolean has_peers);

/* How many standard errors make a change, if noise alone may give one with probability @alpha. */
double mp_trend_critical(guint count, gboolean has_peers, double alpha);

/* @costs and the model's weights must outlive the trend. There are at least three points. */
MpTrend *mp_trend_new(const MpTrendModel *model, const double *costs);
void mp_trend_free(MpTrend *trend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpTrend, mp_trend_free)

static inline MpShift *mp_trend_shift(const MpTrend *trend, guint index)
{
    return &g_array_index(trend->shifts, MpShift, index);
}

/* Sets the levels and the variance of @shift, for the points that it names. */
void mp_trend_measure(const MpTrend *trend, MpShift *shift);

/* Fills @levels, by point, with the costs less their noise. */
void mp_trend_fit(const MpTrend *trend, double *levels);
