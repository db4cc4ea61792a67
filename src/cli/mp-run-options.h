/* The options of --run. */
#pragma once
#include "cli/mp-options.h"
#include "run/mp-command.h"

#define MP_MAX_BUILD_COMMANDS 16

/* All zero is the default. Strings may be NULL. */
typedef struct {
    gboolean enabled;
    const char *with, *save, *base;
    const char *builds[MP_MAX_BUILD_COMMANDS];
    guint n_builds;
    gint64 runs;
    gint64 warmup; /* if has_warmup */
    gboolean has_warmup;
    gint64 max_time;            /* microseconds */
    const GArray *destinations; /* no option: the command sets it, to be checked before measuring */
} MpRunOptions;

/* For an MpRunOptions: all but --base, and --base. */
extern const MpOption mp_run_options[];
extern const MpOption mp_base_options[];

/* Fails if one of the others was given without --run. */
gboolean mp_run_options_check(const MpRunOptions *options, GError **error);

/* Fails unless there is just one operand. */
gboolean mp_run_check_one_command(gsize n_operands, GError **error);

/* Runs the commands of --build in order, in @tree, or with NULL in the working folder. */
gboolean mp_run_options_build(const MpRunOptions *options, const MpTree *tree, GError **error);
