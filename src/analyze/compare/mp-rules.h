/* Turns the rules of a budget into tests. */
#pragma once
#include "analyze/compare/mp-test.h"

/* The tests so far, and what they exempt from the limits on the command line. */
typedef struct {
    MpComparison *comparison;
    GArray *tests;         /* MpTest */
    GPtrArray *runs;       /* the arrays that those tests point to */
    guint8 *has_own_limit; /* by row: a rule limits its increase */
    gboolean total_has_own_limit;
} MpCheckList;

/* Adds a test for each limit of @rule. Fails on one that cannot be checked. */
gboolean mp_rule_add_tests(MpCheckList *checks, const MpRule *rule, GError **error);

/* How far a change in a figure of a filtered call graph may be due to what was filtered out. */
double mp_filter_slack(const MpComparison *comparison, MpFigureKind kind);
