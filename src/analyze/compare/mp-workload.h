/* Signs that two sides did not do the same work. */
#pragma once
#include "analyze/compare/mp-comparison.h"

/*
 * Adds an MpWarning to @workload_warnings, which is empty, for each sign. Returns whether they are
 * so sure that no increase means anything. @comparison has a base.
 */
gboolean mp_check_workloads(const MpComparison *comparison, GPtrArray *workload_warnings);
