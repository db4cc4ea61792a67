#include "base/mp-unit.h"

#include "base/mp-error.h"

#include <math.h>

typedef struct {
    const char *base;
    gint64 factor;
    const char *names[7]; /* the first is the one shown */
} Scale;

#define KIB ((gint64)1024)
#define SECOND ((gint64)1000000000)

static const Scale TIME_SCALES[] = {
    { MP_NANOSECONDS, 1, { "ns", "nsec", "nanosecond", "nanoseconds" } },
    { MP_NANOSECONDS, 1000, { "µs", "us", "μs", "usec", "microsecond", "microseconds" } },
    { MP_NANOSECONDS, 1000000, { "ms", "msec", "millisecond", "milliseconds" } },
    { MP_NANOSECONDS, SECOND, { "s", "sec", "second", "seconds" } },
};

static const Scale SIZE_SCALES[] = {
    { MP_BYTES, 1, { "B", "byte", "bytes" } },
    { MP_BYTES, KIB, { "KiB", "kibibytes" } },
    { MP_BYTES, KIB << 10, { "MiB", "mebibytes" } },
    { MP_BYTES, KIB << 20, { "GiB", "gibibytes" } },
    { MP_BYTES, KIB << 30, { "TiB", "tebibytes" } },
};

/* Read, but never shown. */
static const Scale OTHER_SCALES[] = {
    { MP_NANOSECONDS, 60 * SECOND, { "min", "minute", "minutes" } },
    { MP_NANOSECONDS, 3600 * SECOND, { "h", "hour", "hours" } },
    { MP_BYTES, 1000, { "kB", "KB", "kilobytes" } },
    { MP_BYTES, 1000000, { "MB", "megabytes" } },
    { MP_BYTES, 1000000000, { "GB", "gigabytes" } },
};

static const Scale *find_scale(const Scale *scales, gsize count, MpText name)
{
    for (gsize i = 0; i < count; i++) {
        for (const char *const *known = scales[i].names; *known != NULL; known++) {
            if (mp_text_is(name, *known))
                return &scales[i];
        }
    }
    return NULL;
}

const char *mp_unit_base(MpText name, gint64 *out_factor)
{
    const Scale *scale = find_scale(TIME_SCALES, G_N_ELEMENTS(TIME_SCALES), name);

    if (scale == NULL)
        scale = find_scale(SIZE_SCALES, G_N_ELEMENTS(SIZE_SCALES), name);
    if (scale == NULL)
        scale = find_scale(OTHER_SCALES, G_N_ELEMENTS(OTHER_SCALES), name);
    *out_factor = scale != NULL ? scale->factor : 1;
    return scale != NULL ? scale->base : NULL;
}

static gint64 multiplier(MpText suffix)
{
    if (suffix.len == 0 || mp_text_is(suffix, "%"))
        return 1;
    if (mp_text_is(suffix, "k") || mp_text_is(suffix, "K"))
        return 1000;
    if (mp_text_is(suffix, "M"))
        return 1000000;
    return mp_text_is(suffix, "G") ? 1000000000 : 0;
}

gboolean mp_amount_parse(const char *text, MpAmount *out_amount, GError **error)
{
    MpText whole = mp_text_trim(mp_text(text));
    gsize len = strspn(whole.data, "0123456789.");
    MpText suffix = mp_text_trim(mp_text_skip(whole, len));
    gint64 factor;
    const char *unit = mp_unit_base(suffix, &factor);
    double value;

    if (unit == NULL)
        factor = multiplier(suffix);
    if (factor == 0 || !mp_text_to_double((MpText){ whole.data, len }, &value)) {
        return mp_fail(error, MP_ERROR_USAGE,
                       "expected an amount such as 500, 10ms, 2MiB or 1%%, found \"%s\"", text);
    }

    /* "1.1s" is a whole number of nanoseconds, though 1.1 is not a double. */
    value *= (double)factor;
    if (fabs(value - round(value)) < value * 1e-15)
        value = round(value);
    *out_amount = (MpAmount){ value, unit, mp_text_is(suffix, "%") };
    return TRUE;
}

gboolean mp_amount_resolve(MpAmount amount, MpUnit unit, MpCost total, MpCost *out_cost,
                           GError **error)
{
    if (amount.unit != NULL && strcmp(amount.unit, unit.name) != 0) {
        return mp_fail(error, MP_ERROR_USAGE, "expected an amount in %s, found one in %s",
                       unit.name, amount.unit);
    }
    *out_cost = amount.is_share ? fabsl(total) * amount.value / 100
                                : (MpCost)(amount.value * (double)mp_power_of_ten(unit.decimals));
    return TRUE;
}

/* Three significant digits, in the largest of @scales that leaves a whole part. */
static MpText format_scaled(MpNumberText *room, double value, const Scale *scales, gsize count)
{
    gsize i = count - 1;

    if (value == 0)
        return mp_format_integer(room, 0);
    while (i > 0 && fabs(value) < (double)scales[i].factor * 0.9995)
        i--;
    value /= (double)scales[i].factor;

    guint decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    MpNumberText figure;
    if (i == 0 && value == round(value))
        decimals = 0;

    char *end = g_stpcpy(room->bytes, mp_format_grouped_fixed(&figure, value, decimals).data);
    *end++ = ' ';
    return mp_text_between(room->bytes, g_stpcpy(end, scales[i].names[0]));
}

static MpText format_figure(MpNumberText *room, MpCost cost, MpUnit unit, guint decimals)
{
    double value = (double)cost / (double)mp_power_of_ten(unit.decimals);

    if (strcmp(unit.name, MP_NANOSECONDS) == 0)
        return format_scaled(room, value, TIME_SCALES, G_N_ELEMENTS(TIME_SCALES));
    if (strcmp(unit.name, MP_BYTES) == 0)
        return format_scaled(room, value, SIZE_SCALES, G_N_ELEMENTS(SIZE_SCALES));
    if (decimals == 0 && fabs(value) > 1e15 && fabsl(cost) <= (MpCost)G_MAXINT64)
        return mp_format_grouped(room, (gint64)cost);
    return mp_format_grouped_fixed(room, value, decimals);
}

MpText mp_format_cost(MpNumberText *room, MpCost cost, MpUnit unit)
{
    return format_figure(room, cost, unit, unit.decimals);
}

MpText mp_format_mean(MpNumberText *room, MpCost cost, MpUnit unit)
{
    return format_figure(room, cost, unit, MAX(unit.decimals, fabsl(cost) < 1000 ? 2U : 0U));
}

char *mp_describe_cost(MpCost cost, MpUnit unit)
{
    MpNumberText room;
    MpText figure = mp_format_cost(&room, cost, unit);
    gboolean has_unit = memchr(figure.data, ' ', figure.len) != NULL;

    if (cost == 0 && strcmp(unit.name, MP_NANOSECONDS) == 0)
        return g_strdup("0 s");
    if (has_unit || strcmp(unit.name, MP_COUNT) == 0)
        return mp_text_dup(figure);
    return g_strconcat(figure.data, " ", unit.name, NULL);
}
