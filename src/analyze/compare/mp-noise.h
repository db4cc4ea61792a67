/* How far chance alone moves a figure. docs/gating.md gives the model and the reasons for it. */
#pragma once
#include "analyze/compare/mp-side.h"
#include "analyze/compare/mp-student.h"

/* With fewer inputs than this on a side, drift is assumed. */
#define MP_RUNS_TO_MEASURE 3

/* How one figure varied over a side's runs: variances for one run, 0 where they are not known. */
typedef struct {
    double raw;
    double own; /* once each run's speed is divided out */
} MpVariance;

/* A step in deriving figures from self costs. Slots begin as the functions; more may follow. */
typedef struct {
    guint32 from, to;
    MpCost fraction; /* of @from's figure, which is added to @to's */
} MpTransfer;

/* The hypothesis that a new figure is at most @factor times the old one, plus @offset. */
typedef struct {
    MpCost mean[MP_N_SIDES];
    MpVariance spread[MP_N_SIDES];
    MpCost factor; /* 0 for a cap */
    MpCost offset;
    gboolean is_total;
    double share; /* of the total, if the cap is one: a run's speed cancels from it. Else 0 */
} MpHypothesis;

/* Variances of the amount by which a hypothesis is exceeded. */
typedef struct {
    double sampling;
    double drift;
    double df; /* INFINITY where nothing was estimated */
} MpUncertainty;

typedef struct {
    guint inputs;
    double runs;         /* fewer than there were, if they weigh unequally */
    double sample_cost;  /* what one sample adds to a mean */
    double speed;        /* variance of a run's total, over the square of its mean */
    MpVariance *spreads; /* of self cost, by function; NULL with one input */
} MpSideNoise;

typedef struct {
    gboolean is_exact;
    gboolean is_measured;

    /* Of a run's speed, as fractions. */
    double seen;    /* what the runs show, however few they are */
    double assumed; /* the least that is used unless it is measured */
    double drift;   /* the one of those that is used */

    MpSideNoise sides[MP_N_SIDES];

    /* Private. */
    double total[MP_N_SIDES];
    double own_drift; /* a typical function's, squared */
    guint peers;      /* how many functions that was taken from */
    MpCritical two_sided;
} MpNoise;

MpNoise *mp_noise_new(MpSide *const sides[MP_N_SIDES], gboolean is_exact, double assumed_drift);

/* Estimates how much a typical function drifts from @peers, an MpHypothesis for each large one. */
void mp_noise_set_peers(MpNoise *noise, const GArray *peers);
void mp_noise_free(MpNoise *noise);

/*
 * Returns: (transfer full) (nullable): the spread of each of @n_slots figures, which @transfers,
 * MpTransfer in order or NULL, derive in each run; NULL if the side has one input.
 */
MpVariance *mp_side_variances(const MpSide *side, const GArray *transfers, guint32 n_slots);

static inline MpVariance mp_variance_at(const MpVariance *spreads, guint32 slot)
{
    return spreads != NULL && slot != MP_NONE ? spreads[slot] : (MpVariance){ 0 };
}

static inline MpCost mp_hypothesis_limit(const MpHypothesis *hypothesis)
{
    return hypothesis->factor * hypothesis->mean[MP_BASE] + hypothesis->offset;
}

MpUncertainty mp_noise_weigh(const MpNoise *noise, const MpHypothesis *hypothesis);

/* The change, either way, that chance exceeds one time in twenty. @hypothesis's factor is 1. */
double mp_noise_of_change(MpNoise *noise, const MpHypothesis *hypothesis);
