/* Two sides, function by function. Figures are means: for one run, or for one iteration. */
#pragma once
#include "analyze/compare/mp-noise.h"
#include "symbols/mp-names.h"

/* In rising order of weight: the verdict on several things is the greatest of theirs. */
typedef enum {
    MP_VERDICT_NONE, /* not judged */
    MP_VERDICT_PASS,
    MP_VERDICT_INCONCLUSIVE,
    MP_VERDICT_REGRESSED,
} MpVerdict;

/* Costs are stored costs, as in the metric. Where a side lacks the function, they are 0. */
typedef struct {
    MpCost self;
    MpCost inclusive;
    MpCost calls; /* NaN if they are not known */
} MpFigures;

/* One function, as it is in both builds. */
typedef struct {
    MpFunctionId function[MP_N_SIDES]; /* in each side's profile; MP_NONE if that lacks it */
    MpFunctionId label;                /* in the comparison's labels */
    MpVerdict verdict;
    double noise; /* of its self cost; NaN until a gate sets it. See mp_row_noise */
} MpRow;

typedef struct {
    double drift; /* from run to run, as a fraction; used where it cannot be measured */
    gboolean no_demangle;
    gboolean full_names;
    gboolean paired; /* the two sides' inputs at each index were recorded one after the other */
} MpComparisonOptions;

typedef struct {
    double lower, upper;
} MpInterval;

/* A change with the machine's speed divided out, and its lower bound. */
typedef struct {
    double estimate, lower;
} MpAdjustedChange;

typedef struct {
    MpSide *sides[MP_N_SIDES]; /* the base is NULL where only a budget's caps are checked */
    MpMetric metric;           /* the name, the unit and the noisier side's kind; no costs */
    MpCost total[MP_N_SIDES];
    MpCost unattributed[MP_N_SIDES]; /* the part of the total that is in no row */
    MpInterval total_bounds;         /* of the total's change. A gate puts its own in their place */
    double total_noise;              /* the distance to the bound on the side of no change */
    double unattributed_noise;
    gboolean is_sequential;  /* the recordings say that one side was wholly before the other */
    gboolean is_interleaved; /* they say that it was not */
    gboolean moved_together; /* every function changed in proportion, as on a slower machine */
    MpRow *rows;             /* the largest change of self cost first */
    guint32 n_rows;
    gboolean per_iteration;
    gboolean full_names;
    MpProfile *labels; /* a function for each row, which says what to call it */
    MpNames *names;
    MpNoise *noise;
    MpCritical *interval_level; /* for each bound of a 95% interval */
    GPtrArray *warnings;        /* MpWarning */

    /* Private. */
    MpCallers *callers[MP_N_SIDES];
} MpComparison;

/*
 * Takes @base, which may be NULL, and @new_side; both are sealed. Fails if they differ in metric,
 * unit or filters, or if only one has iterations.
 */
MpComparison *mp_comparison_new(MpSide *base, MpSide *new_side, const MpComparisonOptions *options,
                                GError **error);
void mp_comparison_free(MpComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpComparison, mp_comparison_free)

static inline gboolean mp_comparison_has_base(const MpComparison *comparison)
{
    return comparison->sides[MP_BASE] != NULL;
}

/* Whether either side has @fact. There is a base. */
static inline gboolean mp_comparison_has_fact(const MpComparison *comparison, MpFacts fact)
{
    return ((comparison->sides[MP_BASE]->profile->facts |
             comparison->sides[MP_NEW]->profile->facts) &
            fact) != 0;
}

static inline gboolean mp_row_is_on(const MpRow *row, MpSideId side)
{
    return row->function[side] != MP_NONE;
}

static inline gboolean mp_row_is_on_both(const MpRow *row)
{
    return mp_row_is_on(row, MP_BASE) && mp_row_is_on(row, MP_NEW);
}

/* Returns: (transfer none): the name for programs, not yet escaped. */
static inline const char *mp_row_full_name(const MpComparison *comparison, const MpRow *row)
{
    return mp_names_get(comparison->names, row->label);
}

/* Likewise for people: the short name, unless they asked for full ones. */
static inline const char *mp_row_name(const MpComparison *comparison, const MpRow *row)
{
    return (comparison->full_names ? mp_names_get : mp_names_short)(comparison->names, row->label);
}

MpFigures mp_row_figures(const MpComparison *comparison, const MpRow *row, MpSideId side);

/* The new self cost less the old. */
MpCost mp_row_change(const MpComparison *comparison, const MpRow *row);

/* Likewise for calls; NaN if they are not known. */
MpCost mp_row_calls_change(const MpComparison *comparison, const MpRow *row);

/* Half the width of a 95% confidence interval for the change in @figure. */
double mp_figure_noise(const MpComparison *comparison, const MpFigure *figure);

/* The row's self cost, with its value in each run. */
MpFigure mp_row_figure(const MpComparison *comparison, const MpRow *row);

/*
 * A change of self cost up to this may be noise. It is half the width of a 95% confidence interval,
 * or for a row that a gate has judged, the margin of that test.
 */
double mp_row_noise(const MpComparison *comparison, const MpRow *row);

/* Likewise for its inclusive cost. */
double mp_row_inclusive_noise(const MpComparison *comparison, const MpRow *row);

/* The cost that is in no function. There is a base. */
MpFigure mp_unattributed_figure(const MpComparison *comparison);

/* Sets total_bounds and total_noise. */
void mp_comparison_set_total_bounds(MpComparison *comparison, MpInterval bounds);

/* The calls from one row to another. */
typedef struct {
    guint32 other; /* the row at the other end */
    gboolean is_on[MP_N_SIDES];
    MpCost cost[MP_N_SIDES];
    MpCost calls[MP_N_SIDES]; /* 0 if they are not known */
} MpCallSite;

/* Returns: (transfer full): an MpCallSite for each other row that calls @row, in row order. */
GArray *mp_row_callers(const MpComparison *comparison, const MpRow *row);

/* Likewise for each other row that @row calls. */
GArray *mp_row_callees(const MpComparison *comparison, const MpRow *row);

/*
 * Finds or adds the function of @labels that stands for @function in every build. @varies says
 * that it also had another symbol.
 */
MpFunctionId mp_intern_label(MpProfile *labels, const MpFunction *function, gboolean varies,
                             GString *scratch);

/* "pass", "inconclusive" or "regressed"; NULL for none. */
const char *mp_verdict_name(MpVerdict verdict);
