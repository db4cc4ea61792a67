#include "cli/mp-run-options.h"

#include "run/mp-runner.h"

static gboolean apply_with(gpointer field, const char *value, GError **error)
{
    return mp_profiler_check_name(value, error) && mp_option_string(field, value, error);
}

static gboolean apply_build(gpointer field, const char *value, GError **error)
{
    MpRunOptions *options = field;

    if (options->n_builds == MP_MAX_BUILD_COMMANDS)
        return mp_fail(error, MP_ERROR_USAGE, "expected at most %d commands",
                       MP_MAX_BUILD_COMMANDS);
    return mp_option_string(&options->builds[options->n_builds++], value, error) &&
           mp_command_check_syntax(value, error);
}

static gboolean apply_warmup(gpointer field, const char *value, GError **error)
{
    MpRunOptions *options = field;

    options->has_warmup = TRUE;
    return g_ascii_string_to_signed(value, 10, 0, G_MAXINT, &options->warmup, NULL) ||
           mp_fail(error, MP_ERROR_USAGE, "expected a number from 0 up, found \"%s\"", value);
}

static gboolean apply_max_time(gpointer field, const char *value, GError **error)
{
    static const struct {
        const char *name;
        double microseconds;
    } UNITS[] = { { "", 1e6 },  { "ms", 1e3 },  { "s", 1e6 },
                  { "m", 6e7 }, { "min", 6e7 }, { "h", 3.6e9 } };
    char *unit;
    double number = g_ascii_strtod(value, &unit);

    for (gsize i = 0; number > 0 && i < G_N_ELEMENTS(UNITS); i++) {
        if (strcmp(unit, UNITS[i].name) == 0) {
            *(gint64 *)field = (gint64)CLAMP(number * UNITS[i].microseconds, 1, 1e18);
            return TRUE;
        }
    }
    return mp_fail(error, MP_ERROR_USAGE, "expected a time such as 90s, 10m or 1h, found \"%s\"",
                   value);
}

#define FIELD(name) offsetof(MpRunOptions, name)

const MpOption mp_run_options[] = {
    { "run", 0, NULL, mp_option_set, FIELD(enabled), "each operand is a command to measure" },
    { "with", 0, "NAME", apply_with, FIELD(with),
      "perf, callgrind, recorder, gmon, dhat, node,\npython or java (default: one that suits)" },
    { "build", 0, "COMMAND", apply_build, 0, "run COMMAND in each tree first" },
    { "runs", 0, "N", mp_option_positive, FIELD(runs), "measure each command N times" },
    { "warmup", 0, "N", apply_warmup, 0, "first run each command N times, unmeasured" },
    { "max-time", 0, "TIME", apply_max_time, FIELD(max_time),
      "add no more runs after TIME (default: 5m;\nnone with --runs, or for history)" },
    { "save", 0, "DIR", mp_option_string, FIELD(save), "keep each run in DIR" },
    { 0 },
};

const MpOption mp_base_options[] = {
    { "base", 0, "REV", mp_option_once, FIELD(base), "compare the working tree with that commit" },
    { 0 },
};

gboolean mp_run_options_check(const MpRunOptions *options, GError **error)
{
    const char *given = options->base != NULL   ? "base"
                        : options->with != NULL ? "with"
                        : options->n_builds > 0 ? "build"
                        : options->save != NULL ? "save"
                        : options->runs > 0     ? "runs"
                        : options->has_warmup   ? "warmup"
                        : options->max_time > 0 ? "max-time"
                                                : NULL;

    return options->enabled || given == NULL ||
           mp_fail(error, MP_ERROR_USAGE, "--%s needs --run", given);
}

gboolean mp_run_check_one_command(gsize n_operands, GError **error)
{
    return n_operands == 1 ||
           mp_fail(error, MP_ERROR_USAGE,
                   "--run: expected one command in one word, such as './prog input'; "
                   "found %zu words",
                   n_operands);
}

gboolean mp_run_options_build(const MpRunOptions *options, const MpTree *tree, GError **error)
{
    for (guint i = 0; i < options->n_builds; i++) {
        if (!mp_build(options->builds[i], tree, error))
            return FALSE;
    }
    return TRUE;
}
