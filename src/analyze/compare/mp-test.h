/*
 * Every limit becomes a statistical test first. None is decided until all are known, because they
 * share the probability of a false alarm.
 */
#pragma once
#include "analyze/compare/mp-budget.h"
#include "analyze/compare/mp-moved.h"

/* Percentages are compared in millionths, so that 0.1% is exact. */
#define MP_PERCENT_PARTS 1e6L

typedef enum {
    MP_SUBJECT_TOTAL,
    MP_SUBJECT_FUNCTION,
    MP_SUBJECT_CATEGORY, /* its new functions that have no known caller */
    MP_SUBJECT_RULE,
} MpSubject;

/* Why a judgement is neither a pass nor a regression. */
typedef enum {
    MP_REASON_NONE,
    MP_REASON_NOISE,
    MP_REASON_OUTLIER,  /* which side of the limit it is on depends on one run */
    MP_REASON_ESTIMATE, /* the figure is known only within bounds, however many runs there are */
    MP_REASON_NO_BASE,  /* there is nothing to have increased from */
    MP_REASON_WORKLOAD, /* the sides may not have done the same work */
    MP_REASON_ORDER, /* one side was recorded before the other, and the machine may have changed */
    MP_REASON_SPEED, /* it regressed if the machine got faster, and not if most of the code did */
    MP_REASON_TOO_SMALL, /* a function that gets no verdict, and so does not prevent a pass */
} MpReason;

/* One figure held to one limit. Figures are means. */
typedef struct {
    MpSubject subject;
    const char *name;     /* of the function, category or rule; NULL for the total or no category */
    const char *key;      /* of a rule's limit, as in "max-self"; else NULL */
    guint32 row;          /* a function's; else MP_NONE */
    guint32 new_function; /* the row of the hottest new function that is counted in; or MP_NONE */
    MpQuantity quantity;
    MpAmount allowance; /* the cap or the increase, as it was given */
    gboolean is_cap;

    MpCost value[MP_N_SIDES]; /* a function's are its own, as in its row */
    MpCost net[MP_N_SIDES];   /* what is judged: the same, but for cost that moved */
    MpCost limit;             /* the most that net[MP_NEW] may be */
    MpInterval bounds;        /* of the change in the net figure; for a cap, of the figure itself */
    double noise;             /* the part of the distance to the lower bound that is due to noise */
    MpAdjustedChange adjusted; /* NaN unless the verdict rests on it */

    MpVerdict verdict;
    MpReason reason;
    gint64 runs_needed; /* of each build, if a practical number would settle it; else MP_UNKNOWN */
    gint64 samples_needed; /* likewise in each run, if more samples alone would settle it */
} MpJudgement;

typedef struct {
    MpJudgement judgement;
    MpFigure figure;
    MpCost factor, offset; /* the limit is the base times the one, plus the other */
    gboolean is_over;      /* noise aside */
    gboolean lacks_base;
    double slack_below, slack_above; /* how far the bounds widen because a figure is an estimate */
} MpTest;

/* The probabilities of the two wrong verdicts. */
typedef struct {
    double alpha; /* that unchanged code is regressed, over all the tests together */
    double beta;  /* that something passes which grew by twice its limit */
} MpErrorRates;

/*
 * Holds @cost to the allowance of @judgement, which says what is tested and has no figures yet.
 * @amount is that allowance as a stored figure, unless it is a percentage.
 */
MpTest mp_test_new(const MpComparison *comparison, MpJudgement judgement, const MpNetCost *cost,
                   MpCost amount);

/* Gives each of @tests, MpTest items, its verdict. */
void mp_tests_decide(const MpComparison *comparison, GArray *tests, MpErrorRates rates);

MpNetCost mp_net_cost_of_total(const MpComparison *comparison);
