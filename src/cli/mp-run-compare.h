/* diff --run and check --run: rounds of both commands, until there is an answer. */
#pragma once
#include "analyze/compare/mp-gate.h"
#include "cli/mp-run-options.h"
#include "read/mp-reader.h"

typedef struct {
    const MpRunOptions *run;
    char *const *operands; /* NULL-terminated */
    const MpReadOptions *read;
    const MpLoadOptions *load;
    MpComparisonOptions comparison;
    const MpLimits *limits; /* NULL for diff */
} MpRunRequest;

/* Returns: (transfer full): the comparison at the last look. With limits, @out_gate is its gate. */
MpComparison *mp_run_compare(const MpRunRequest *request, MpGate **out_gate, GError **error);
