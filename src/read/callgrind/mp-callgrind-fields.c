#include "read/callgrind/mp-callgrind-fields.h"

MpText mp_field_at(const char *at)
{
    const char *end = at;

    while (*end != '\n' && !mp_is_blank(*end))
        end++;
    return mp_text_between(at, end);
}

/* Moves past a number, decimal and below 2^63 or hexadecimal. NULL if there is none. */
static inline const char *scan_number(const char *at, guint64 *out_value)
{
    const char *end = mp_scan_decimal(at, out_value);
    gint64 count;

    if (end == at + 1 && at[0] == '0' && at[1] == 'x') {
        for (end++; g_ascii_isxdigit(*end); end++) {
            if (*out_value >> 60 != 0)
                return NULL;
            *out_value =
                *out_value << 4 | (guint)((*end & 0xf) + (*end >> 6) * 9); /* letters have bit 6 */
        }
        return end > at + 2 ? end : NULL;
    }
    return (gsize)(end - at - 1) < 18 || mp_text_to_count(mp_text_between(at, end), &count) ? end
                                                                                            : NULL;
}

/* Moves @at to the next field, if one ends at @end. */
static inline gboolean end_field(const char **at, const char *end)
{
    if (end == NULL || (*end != '\n' && !mp_is_blank(*end)))
        return FALSE;
    *at = mp_skip_blanks(end);
    return TRUE;
}

gboolean mp_field_take_cost(const char **at, gint64 *out_cost)
{
    gboolean negative = **at == '-';
    guint64 value = 0;
    const char *end = **at == '.' ? *at + 1 : scan_number(*at + (negative ? 1 : 0), &value);

    *out_cost = (gint64)(negative ? -value : value);
    return value <= G_MAXINT64 && end_field(at, end);
}

/* A range, "10-12", "10:12" or "10+2", stands for its start. */
gboolean mp_field_take_position(const char **at, guint64 *position)
{
    char sign = **at;
    gboolean relative = sign == '+' || sign == '-' || sign == '*';
    const char *end = *at + (relative ? 1 : 0);
    guint64 value = 0;
    guint64 range_end;

    if (sign != '*')
        end = scan_number(end, &value);
    if (end != NULL && (*end == '-' || *end == ':' || *end == '+'))
        end = scan_number(end + 1, &range_end);
    if (!end_field(at, end))
        return FALSE;
    *position = (relative ? *position : 0) + (sign == '-' ? -value : value);
    return TRUE;
}
