#include "write/compare/mp-phrases.h"

#include <math.h>

enum {
    MAX_NAME_BYTES = 160
};

char *mp_shorten_name(const char *name)
{
    int len = MAX_NAME_BYTES;

    if (strlen(name) <= MAX_NAME_BYTES)
        return g_strdup(name);
    while (len > 0 && ((guchar)name[len] & 0xc0) == 0x80)
        len--;
    return g_strdup_printf("%.*s...", len, name);
}

MpText mp_format_growth(MpNumberText *room, MpCost before, MpCost after)
{
    MpNumberText figure;

    if (before == 0)
        return mp_text(NULL);

    double percent = (double)((after - before) / fabsl(before) * 100);
    const char *sign = percent > 0 ? "+" : percent < 0 ? "-" : "";
    g_snprintf(room->bytes, sizeof room->bytes, "%s%.90s%%", sign,
               mp_format_grouped_fixed(&figure, fabs(percent), 1).data);
    return mp_text(room->bytes);
}

gboolean mp_mean_wants_decimals(MpCost mean)
{
    return mean != roundl(mean) && fabsl(mean) < 100;
}

void mp_append_cost(GString *out, const char *before, MpCost cost, MpUnit unit)
{
    MpNumberText room;
    MpText figure =
        (mp_mean_wants_decimals(cost) ? mp_format_mean : mp_format_cost)(&room, cost, unit);

    g_string_append_printf(out, "%s%s", before, figure.data);
    if (mp_unit_base(mp_text(unit.name), &(gint64){ 0 }) == NULL &&
        strcmp(unit.name, MP_COUNT) != 0)
        g_string_append_printf(out, " %s", unit.name);
}

void mp_append_change(GString *out, const char *before, MpCost change, MpUnit unit)
{
    mp_append_cost(g_string_append(out, before), change > 0 ? "+" : "", change, unit);
}

void mp_append_percent(GString *out, const char *before, double fraction)
{
    MpNumberText room;

    g_string_append_printf(out, "%s%s%%", before, mp_format_fixed(&room, fraction * 100, 1).data);
}

void mp_append_row_name(GString *out, const char *before, const MpComparison *comparison,
                        guint32 row)
{
    g_autofree char *name = mp_shorten_name(mp_row_name(comparison, &comparison->rows[row]));

    g_string_append_printf(out, "%s%s", before, name);
}

void mp_append_growth(GString *out, const char *before, double change, MpCost base, MpUnit unit)
{
    MpNumberText room;

    if (base == 0)
        mp_append_change(out, before, change, unit);
    else
        mp_append_text(g_string_append(out, before), mp_format_growth(&room, base, base + change));
}

void mp_append_move(GString *out, const char *before, const MpCost values[MP_N_SIDES], MpUnit unit)
{
    mp_append_cost(g_string_append(out, before), "from ", values[MP_BASE], unit);
    mp_append_cost(out, " to ", values[MP_NEW], unit);
    if (values[MP_BASE] != 0) {
        mp_append_growth(out, " (", (double)(values[MP_NEW] - values[MP_BASE]), values[MP_BASE],
                         unit);
        g_string_append_c(out, ')');
    }
}

void mp_append_change_bounds(GString *out, MpInterval bounds, MpCost base, MpUnit unit)
{
    g_string_append(out, "; the true change is ");
    mp_append_growth(out, isinf(bounds.upper) ? "at least " : "between ",
                     fmax(bounds.lower, -fabs((double)base)), base, unit);
    if (!isinf(bounds.upper))
        mp_append_growth(out, " and ", bounds.upper, base, unit);
}

char *mp_end_sentence(GString *out)
{
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}
