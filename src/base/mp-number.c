#include "base/mp-number.h"

#include <math.h>

enum {
    SIGNIFICANT_DIGITS = 12,
    MAX_FRACTION_DIGITS = 6
};

gint64 mp_power_of_ten(guint exponent)
{
    gint64 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* Writes @digits / 10^@decimals, from the end of @room backwards. */
static inline MpText format_digits(MpNumberText *room, gboolean negative, guint64 digits,
                                   guint decimals, gboolean grouped)
{
    char *end = room->bytes + sizeof room->bytes - 1;
    char *at = end;

    *end = '\0';
    for (guint i = 0; i < decimals; i++, digits /= 10)
        *--at = (char)('0' + digits % 10);
    if (decimals > 0)
        *--at = '.';
    for (; digits >= 1000; digits /= 1000) {
        guint group = (guint)(digits % 1000);

        *--at = (char)('0' + group % 10);
        *--at = (char)('0' + group / 10 % 10);
        *--at = (char)('0' + group / 100);
        if (grouped)
            *--at = ',';
    }
    do
        *--at = (char)('0' + digits % 10);
    while ((digits /= 10) > 0);
    if (negative)
        *--at = '-';
    return mp_text_between(at, end);
}

static guint64 magnitude(gint64 value)
{
    return value < 0 ? -(guint64)value : (guint64)value;
}

MpText mp_format_integer(MpNumberText *room, gint64 value)
{
    return format_digits(room, value < 0, magnitude(value), 0, FALSE);
}

MpText mp_format_grouped(MpNumberText *room, gint64 value)
{
    return format_digits(room, value < 0, magnitude(value), 0, TRUE);
}

void mp_append_count(GString *out, const char *before, gint64 count, const char *noun)
{
    MpNumberText room;

    g_string_append_printf(out, "%s%s %s%s", before, mp_format_grouped(&room, count).data, noun,
                           mp_plural(count));
}

static MpText format_with_printf(MpNumberText *room, double value, guint decimals)
{
    char format[8];

    g_snprintf(format, sizeof format, "%%.%uf", decimals);
    return mp_text(g_ascii_formatd(room->bytes, sizeof room->bytes, format, value));
}

MpText mp_format_fixed(MpNumberText *room, double value, guint decimals)
{
    double scaled = fabs(value) * (double)mp_power_of_ten(decimals);

    if (!(scaled < 1e12))
        return format_with_printf(room, value, decimals);

    /* Near a half, the product's own rounding could decide the digit. */
    guint64 whole = (guint64)scaled;
    double fraction = scaled - (double)whole;
    if (fabs(fraction - 0.5) < 1e-3)
        return format_with_printf(room, value, decimals);
    return format_digits(room, signbit(value) != 0, whole + (fraction > 0.5 ? 1 : 0), decimals,
                         FALSE);
}

MpText mp_format_grouped_fixed(MpNumberText *room, double value, guint decimals)
{
    double scaled = round(fabs(value) * (double)mp_power_of_ten(decimals));

    if (!(scaled < 1e19))
        return format_with_printf(room, CLAMP(value, -1e60, 1e60), 0);
    return format_digits(room, value < 0 && scaled > 0, (guint64)scaled, decimals, TRUE);
}

static MpText drop_trailing_zeros(MpNumberText *room, MpText text)
{
    if (memchr(text.data, '.', text.len) != NULL) {
        while (mp_text_take_suffix(&text, "0")) {
        }
        mp_text_take_suffix(&text, ".");
        room->bytes[mp_text_end(text) - room->bytes] = '\0';
    }
    return text;
}

MpText mp_format_plain(MpNumberText *room, MpCost value, guint decimals)
{
    MpCost size = value < 0 ? -value : value;

    if (!(size < 1e19L))
        return format_with_printf(room, (double)value / (double)mp_power_of_ten(decimals), 0);

    guint64 digits = (guint64)size;
    if ((MpCost)digits != size) {
        guint extra = MAX_FRACTION_DIGITS;

        while (extra > 0 && size >= (MpCost)mp_power_of_ten(SIGNIFICANT_DIGITS - extra))
            extra--;
        digits = (guint64)(size * (MpCost)mp_power_of_ten(extra) + 0.5L);
        decimals += extra;
    }
    return drop_trailing_zeros(
        room, format_digits(room, value < 0 && digits > 0, digits, decimals, FALSE));
}
