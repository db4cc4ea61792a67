/* Turns the rules of a budget into tests. */
#pragma once
#include "analyze/compare/mp-test.h"

/* The tests so far, and what they spare the limits on the command line. */
typedef struct {
    MpComparison *comparison;
    GArray *tests;         /* MpTest */
    guint8 *has_own_limit; /* by row: a rule limits its increase */
    gboolean total_has_own_limit;
} MpCheckList;

/* Adds a test for each limit of @rule. Fails on one that cannot be checked. */
gboolean mp_rule_add_tests(MpCheckList *checks, const MpRule *rule, GError **error);
