#include "cli/mp-read-options.h"

#include "read/mp-readers.h"

enum {
    MAX_JOBS = 256
};

static gboolean apply_input_format(gpointer field, const char *value, GError **error)
{
    return mp_readers_check_name(value, error) && mp_option_string(field, value, error);
}

static gboolean apply_period(gpointer field, const char *value, GError **error)
{
    const MpAmount *period = field;

    if (!mp_option_amount(field, value, error))
        return FALSE;
    if (period->is_share || period->value == 0)
        return mp_fail(error, MP_ERROR_USAGE, "expected a cost above 0, found \"%s\"", value);
    return TRUE;
}

static gboolean apply_jobs(gpointer field, const char *value, GError **error)
{
    gint64 jobs;

    if (!mp_option_positive(&jobs, value, error))
        return FALSE;
    *(guint *)field = (guint)MIN(jobs, MAX_JOBS);
    return TRUE;
}

gboolean mp_check_metric_option(const MpProfile *profile, const char *name, GError **error)
{
    g_autoptr(GError) failure = NULL;

    return mp_profile_choose_metric(profile, name, &failure) != NULL ||
           mp_fail(error, MP_ERROR_USAGE, "%s%s", failure->message,
                   (profile->facts & MP_FACT_METRIC_DROPPED) != 0
                       ? "; a sum keeps only the metrics that every input has, in the same unit"
                       : "");
}

#define READ(field) offsetof(MpReadOptions, field)

const MpOption mp_read_options[] = {
    { "input-format", 0, "NAME", apply_input_format, READ(format),
      "read as this, whatever the content suggests" },
    { "keep-going", 0, NULL, mp_option_set, READ(keep_going),
      "use the intact part of a damaged input" },
    { "unit", 0, "NAME", mp_option_string, READ(unit),
      "say what a plain count counts: ms, bytes, ..." },
    { "period", 0, "N", apply_period, READ(period), "say what one sample costs" },
    { "exact", 0, NULL, mp_option_set, READ(exact),
      "say that costs are counted, and have no noise" },
    { "symbols", 0, "FILE", mp_option_string, READ(symbols),
      "take a gmon.out's symbols from nm's output" },
    { "no-verify", 0, NULL, mp_option_set, READ(no_verify),
      "read a gmon.out that seems of another build" },
    { "jobs", 'j', "N", apply_jobs, READ(jobs), "use N threads (default: one for each core)" },
    { 0 },
};
