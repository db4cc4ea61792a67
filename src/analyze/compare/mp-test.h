/*
 * Every limit becomes a test first, and none is decided until all are known: the chance of a
 * false alarm is shared out among them.
 */
#pragma once
#include "analyze/compare/mp-budget.h"
#include "analyze/compare/mp-moved.h"

/* Percentages are compared in millionths, so that 0.1% is exact. */
#define MP_PERCENT_PARTS 1e6L

typedef enum {
    MP_SUBJECT_TOTAL,
    MP_SUBJECT_FUNCTION,
    MP_SUBJECT_CATEGORY, /* new functions with no caller to answer for them */
    MP_SUBJECT_RULE,
} MpSubject;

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
    gboolean has_moved_cost; /* the figures are not the function's own: see mp-moved.h */
    MpCost value[MP_N_SIDES];
    gboolean lacks_base; /* there is nothing to have increased from */
    gboolean
        is_within_bounds; /* the new figure is an estimate, and the cap lies within its bounds: */
    MpCost least, most;
    MpCost limit; /* the most that the new figure may be */
    double noise; /* how far over the limit chance may take it */
    MpVerdict verdict;
    gint64 runs_needed;    /* on each side, to settle what is inconclusive; else MP_UNKNOWN */
    gint64 samples_needed; /* in each run, where more of those alone would do; else MP_UNKNOWN */
} MpJudgement;

typedef struct {
    MpJudgement judgement;
    MpHypothesis hypothesis;
    gboolean is_over; /* noise aside */
} MpTest;

/*
 * Holds @net_cost to the allowance of @judgement, which says what is tried and has no figures yet.
 * @amount is that allowance as a stored figure, unless it is a percentage.
 */
MpTest mp_test_new(const MpComparison *comparison, MpJudgement judgement, const MpNetCost *net_cost,
                   MpCost amount);

/* For a cap on an estimate, whose sum over the new side's runs is from @least to @most. */
void mp_test_set_bounds(const MpComparison *comparison, MpTest *test, MpCost least, MpCost most);

/* Gives each of @tests, MpTest items, its verdict. */
void mp_tests_decide(const MpComparison *comparison, GArray *tests);

MpNetCost mp_net_cost_of_total(const MpComparison *comparison);
