#include "read/logs/mp-log.h"

enum {
    MAX_DIGITS = 18 /* that always fit a gint64 */
};

MpMetric *mp_log_metric(MpLog *log, const char *producer, const MpMetric *like)
{
    MpMetric *metric = mp_profile_find_metric(log->profile, like->name);
    g_autofree char *longer_name = NULL;
    MpMetric named = *like;

    if (!g_ptr_array_find_with_equal_func(log->producers, producer, g_str_equal, NULL))
        g_ptr_array_add(log->producers, (gpointer)producer);
    if (metric != NULL && strcmp(metric->unit.name, like->unit.name) != 0) {
        longer_name = g_strconcat(like->name, "-", like->unit.name, NULL);
        named.name = longer_name;
        metric = mp_profile_find_metric(log->profile, named.name);
    }
    return metric != NULL ? metric : mp_profile_add_metric(log->profile, &named);
}

MpMetric *mp_log_time_metric(MpLog *log, const char *producer)
{
    static const MpMetric TIME = { .name = "time",
                                   .unit = { MP_NANOSECONDS, 0 },
                                   .kind = MP_KIND_TIMED,
                                   .evidence = MP_EVIDENCE_NONE };

    return mp_log_metric(log, producer, &TIME);
}

MpFunctionId mp_log_function(MpLog *log, const MpFunctionKey *key, MpText category)
{
    MpFunctionId id = mp_profile_intern(log->profile, key);
    MpFunction *function = &log->profile->functions[id];

    if (function->category == NULL && category.len > 0)
        function->category = mp_profile_string(log->profile, category);
    return id;
}

static void report(MpLog *log, GError *damage)
{
    log->damaged = TRUE;
    if (log->error == NULL)
        mp_reading_skip(log->reading, damage, &log->error);
    else
        g_error_free(damage);
}

void mp_log_damage(MpLog *log, gsize line, const char *format, ...)
{
    va_list arguments;
    GError *damage = NULL;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    mp_fail_at(&damage, MP_ERROR_MALFORMED, mp_log_position(log, line), "%s", message);
    report(log, damage);
}

void mp_log_expected(MpLog *log, const char *expected, MpText found)
{
    GError *damage = NULL;

    mp_fail_expected(&damage, mp_input_position(log->reading->input), expected, found);
    report(log, damage);
}

void mp_log_check_overflow(MpLog *log, gboolean fits)
{
    if (!fits && log->error == NULL)
        mp_fail_overflow(&log->error, mp_input_position(log->reading->input));
}

/* Appends the digits that @rest starts with to @value. Returns how many; 0 if they do not fit. */
static int take_digits(MpText *rest, gint64 *value)
{
    int count = 0;

    for (; rest->len > 0 && mp_is_digit(rest->data[0]); *rest = mp_text_skip(*rest, 1)) {
        if (*value >= G_MAXINT64 / 10 || ++count > 2 * MAX_DIGITS)
            return 0;
        *value = *value * 10 + (rest->data[0] - '0');
    }
    return count;
}

gboolean mp_log_parse_decimal(MpText text, int scale, gint64 *out_value)
{
    gint64 digits = 0, exponent;

    if (take_digits(&text, &digits) == 0)
        return FALSE;
    if (mp_text_take_prefix(&text, ".")) {
        int decimals = take_digits(&text, &digits);

        if (decimals == 0)
            return FALSE;
        scale -= decimals;
    }
    if (text.len > 0) {
        if (!(mp_text_take_prefix(&text, "e+") || mp_text_take_prefix(&text, "e")) ||
            !mp_text_to_integer(text, &exponent) || ABS(exponent) > DBL_MAX_10_EXP)
            return FALSE;
        scale += (int)exponent;
    }
    if (scale >= 0) {
        return scale <= MAX_DIGITS &&
               !__builtin_mul_overflow(digits, mp_power_of_ten((guint)scale), out_value);
    }

    gint64 tenths = -scale > MAX_DIGITS ? 0 : digits / mp_power_of_ten((guint)(-scale - 1));
    *out_value = tenths / 10 + (tenths % 10 >= 5 ? 1 : 0);
    return TRUE;
}

MpText mp_log_take_last_word(MpText *rest)
{
    const char *space = mp_text_find_last(*rest, ' ');

    if (space == NULL)
        return mp_text("");

    MpText word = mp_text_between(space + 1, mp_text_end(*rest));
    *rest = mp_text_between(rest->data, space);
    return word;
}

gint64 mp_log_share(gint64 total, gint64 part, gint64 whole)
{
    if (part == whole)
        return total;

    MpCost share = (MpCost)total * (MpCost)part / (MpCost)whole + 0.5L;
    return share < (MpCost)total ? (gint64)share : total;
}
