#include "read/mp-callgrind-fields.h"

MpText mp_field_at(const char *at)
{
    const char *end = at;

    while (*end != '\n' && !mp_is_blank(*end))
        end++;
    return mp_text_between(at, end);
}

static gboolean parse_number(MpText text, guint64 *out_value)
{
    gint64 count = 0;

    if (mp_text_has_prefix(text, "0x"))
        return mp_text_to_hex(text, out_value);

    gboolean parsed = mp_text_to_count(text, &count);
    *out_value = (guint64)count;
    return parsed;
}

const char *mp_field_parse_cost(const char *at, gint64 *out_cost)
{
    MpText field = mp_field_at(at);
    guint64 value = 0;

    if (!mp_text_is(field, ".")) {
        mp_text_take_prefix(&field, "-");
        if (!parse_number(field, &value) || value > G_MAXINT64)
            return NULL;
    }
    *out_cost = *at == '-' ? -(gint64)value : (gint64)value;
    return mp_skip_blanks(mp_text_end(field));
}

/* A range, "10-12", "10:12" or "10+2", stands for its start. */
const char *mp_field_parse_position(const char *at, guint64 *position)
{
    MpText field = mp_field_at(at);
    gboolean relative = *at == '+' || *at == '-' || *at == '*';
    MpText start = { at + (relative ? 1 : 0), 0 };
    guint64 value = 0;
    guint64 range_end;

    while (g_ascii_isalnum(start.data[start.len]))
        start.len++;
    if (*at == '*' ? start.len > 0 : !parse_number(start, &value))
        return NULL;

    MpText range = mp_text_between(mp_text_end(start), mp_text_end(field));
    if (range.len > 0 && ((range.data[0] != '-' && range.data[0] != ':' && range.data[0] != '+') ||
                          !parse_number(mp_text_skip(range, 1), &range_end)))
        return NULL;
    *position = (relative ? *position : 0) + (*at == '-' ? -value : value);
    return mp_skip_blanks(mp_text_end(field));
}
