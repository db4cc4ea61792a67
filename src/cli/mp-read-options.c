#include "cli/mp-read-options.h"

#include "read/mp-readers.h"

#include <math.h>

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

/* An empty @text leaves @out_time as it is. A bare number is in seconds, as perf takes it. */
static gboolean parse_time(MpText text, gint64 *out_time)
{
    g_autofree char *copy = mp_text_dup(text);
    MpAmount amount;

    if (text.len == 0)
        return TRUE;
    if (!mp_amount_parse(copy, &amount, NULL))
        return FALSE;
    if (amount.unit == NULL && mp_is_digit(text.data[text.len - 1]))
        amount = (MpAmount){ amount.value * 1e9, MP_NANOSECONDS };
    *out_time = amount.value < 9e18 ? llround(amount.value) : G_MAXINT64;
    return g_strcmp0(amount.unit, MP_NANOSECONDS) == 0;
}

static gboolean apply_time(gpointer field, const char *value, GError **error)
{
    MpTimeRange *range = field;
    const char *dots = strstr(value, "..");

    *range = (MpTimeRange){ value, 0, G_MAXINT64 };
    if (dots == NULL || !parse_time(mp_text_between(value, dots), &range->start) ||
        !parse_time(mp_text(dots + 2), &range->end))
        return mp_fail(error, MP_ERROR_USAGE,
                       "expected a range such as 2s..5s, 2s.. or ..500ms, found \"%s\"", value);
    return range->start < range->end ||
           mp_fail(error, MP_ERROR_USAGE, "expected an end after the start, found \"%s\"", value);
}

static gboolean show_inlined(gpointer field, const char *value G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
    *(MpInlineMode *)field = MP_INLINE_SHOW;
    return TRUE;
}

static gboolean fold_inlined(gpointer field, const char *value G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
    *(MpInlineMode *)field = MP_INLINE_FOLD;
    return TRUE;
}

static gboolean apply_folder(gpointer field, const char *value, GError **error)
{
    if (!g_file_test(value, G_FILE_TEST_IS_DIR))
        return mp_fail(error, MP_ERROR_USAGE, "expected a folder, found \"%s\"", value);
    return mp_option_string(field, value, error);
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
    { "time", 0, "FROM..TO", apply_time, READ(time),
      "only the samples in a range, such as 2s..5s" },
    { "inline", 0, NULL, show_inlined, READ(inlining), "show inlined functions" },
    { "no-inline", 0, NULL, fold_inlined, READ(inlining), "count them as part of their callers" },
    { "symfs", 0, "DIR", apply_folder, READ(symfs), "look for perf.data's programs under DIR" },
    { "symbols", 0, "FILE", mp_option_string, READ(symbols),
      "take a gmon.out's symbols from nm's output" },
    { "no-verify", 0, NULL, mp_option_set, READ(no_verify),
      "read a gmon.out that seems of another build" },
    { "jobs", 'j', "N", apply_jobs, READ(jobs), "use N threads (default: one for each core)" },
    { 0 },
};
