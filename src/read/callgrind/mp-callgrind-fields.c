#include "read/callgrind/mp-callgrind-fields.h"

MpText mp_field_at(const char *at)
{
    const char *end = at;

    while (*end != '\n' && !mp_is_blank(*end))
        end++;
    return mp_text_between(at, end);
}

/* Moves past a number, decimal and below 2^63 or hexadecimal. NULL if there is none. */
static const char *scan_number(const char *at, guint64 *out_value)
{
    const char *end = at + 2;
    guint64 value = 0;

    if (at[0] != '0' || at[1] != 'x') {
        gint64 count;

        end = mp_scan_decimal(at, out_value);
        return mp_text_to_count(mp_text_between(at, end), &count) ? end : NULL;
    }
    for (; g_ascii_isxdigit(*end); end++) {
        if (value >> 60 != 0)
            return NULL;
        value = value << 4 | (guint)((*end & 0xf) + (*end >> 6) * 9); /* letters have bit 6 */
    }
    *out_value = value;
    return end > at + 2 ? end : NULL;
}

/* NULL unless a field ends at @end. */
static const char *next_field(const char *end)
{
    return end != NULL && (*end == '\n' || mp_is_blank(*end)) ? mp_skip_blanks(end) : NULL;
}

const char *mp_field_parse_cost(const char *at, gint64 *out_cost)
{
    guint64 value = 0;
    const char *end = *at == '.' ? at + 1 : scan_number(at + (*at == '-' ? 1 : 0), &value);

    if (value > G_MAXINT64)
        return NULL;
    *out_cost = *at == '-' ? -(gint64)value : (gint64)value;
    return next_field(end);
}

/* A range, "10-12", "10:12" or "10+2", stands for its start. */
const char *mp_field_parse_position(const char *at, guint64 *position)
{
    gboolean relative = *at == '+' || *at == '-' || *at == '*';
    const char *end = at + (relative ? 1 : 0);
    guint64 value = 0;
    guint64 range_end;

    if (*at != '*')
        end = scan_number(end, &value);
    if (end != NULL && (*end == '-' || *end == ':' || *end == '+'))
        end = scan_number(end + 1, &range_end);
    end = next_field(end);
    if (end != NULL)
        *position = (relative ? *position : 0) + (*at == '-' ? -value : value);
    return end;
}
