/* The options of --run. */
#pragma once
#include "cli/mp-options.h"

/* All zero is the default. Strings may be NULL. */
typedef struct {
    gboolean enabled;
    const char *with, *build, *save, *base;
    gint64 runs;
    gint64 warmup; /* if has_warmup */
    gboolean has_warmup;
    gint64 max_time; /* microseconds */
} MpRunOptions;

/* For an MpRunOptions: all but --base, and --base. */
extern const MpOption mp_run_options[];
extern const MpOption mp_base_options[];

/* Fails if one of the others was given without --run. */
gboolean mp_run_options_check(const MpRunOptions *options, GError **error);

/* Fails unless there is just one operand. */
gboolean mp_run_check_one_command(gsize n_operands, GError **error);
