/*
 * The figures on a line of a Callgrind file, where nearly all of the time to read one goes. Text
 * is scanned in place, and every line ends in LF. Each function that takes a field moves past it
 * and the blanks after it; if it returns FALSE it has not moved.
 */
#pragma once
#include "base/mp-text.h"

static inline gboolean mp_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline const char *mp_skip_blanks(const char *at)
{
    while (mp_is_blank(*at))
        at++;
    return at;
}

/* Moves past the digits at @at. Their value wraps around if there are more than 19. */
static inline const char *mp_scan_decimal(const char *at, guint64 *out_value)
{
    guint64 value = 0;

    for (guint digit; (digit = (guchar)*at - (guint)'0') <= 9; at++)
        value = value * 10 + digit;
    *out_value = value;
    return at;
}

/* The field at @at, up to a blank or the end of the line. */
MpText mp_field_at(const char *at);

/* For the functions below: these take every spelling, and return the next field or NULL. */
const char *mp_field_parse_cost(const char *at, gint64 *out_cost);
const char *mp_field_parse_position(const char *at, guint64 *position);

/* Whether the digits from @start to @end are a whole field, and too few to overflow. */
static inline gboolean mp_field_is_plain(const char *start, const char *end)
{
    return (gsize)(end - start - 1) < 18 && (*end == '\n' || *end == ' ');
}

/* Takes a cost: decimal or hexadecimal, perhaps negative, or "." for 0. */
static inline gboolean mp_field_take_cost(const char **at, gint64 *out_cost)
{
    guint64 value;
    const char *end = mp_scan_decimal(*at, &value);

    if (G_LIKELY(mp_field_is_plain(*at, end))) {
        *out_cost = (gint64)value;
        *at = mp_skip_blanks(end);
        return TRUE;
    }
    end = mp_field_parse_cost(*at, out_cost);
    *at = end != NULL ? end : *at;
    return end != NULL;
}

/* Takes a position, which may be relative to the one in @position: "12", "0x4f", "+3" or "*". */
static inline gboolean mp_field_take_position(const char **at, guint64 *position)
{
    char sign = **at;
    gboolean relative = sign == '+' || sign == '-' || sign == '*';
    const char *digits = *at + (relative ? 1 : 0);
    guint64 value;
    const char *end = mp_scan_decimal(digits, &value);

    if (G_LIKELY(sign == '*' ? end == digits && mp_field_is_plain(*at, end)
                             : mp_field_is_plain(digits, end))) {
        *position = (relative ? *position : 0) + (sign == '-' ? -value : value);
        *at = mp_skip_blanks(end);
        return TRUE;
    }
    end = mp_field_parse_position(*at, position);
    *at = end != NULL ? end : *at;
    return end != NULL;
}
