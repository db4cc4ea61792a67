/* The two sides that a command line names, found and read. */
#pragma once
#include "analyze/compare/mp-side.h"
#include "cli/mp-destination.h"

typedef struct {
    GPtrArray *operands[MP_N_SIDES]; /* paths; the base's may be empty */
    MpReadOptions *read;
    const MpLoadOptions *load;
    GPtrArray *warnings;
    const GArray *destinations; /* MpDestination; none may replace an input */
    gboolean has_budget;
} MpSidesRequest;

/*
 * Whether two @operands make one run and not two sides: an executable and its gmon file do, and so
 * do two dumps of one process, unless the command @needs_base.
 */
gboolean mp_operands_are_one_run(const GPtrArray *operands, const MpReadOptions *options,
                                 gboolean needs_base);

/* Sets @out_sides, sealed, which the caller frees even on failure. */
gboolean mp_sides_load(const MpSidesRequest *request, MpSide *out_sides[MP_N_SIDES],
                       GError **error);
