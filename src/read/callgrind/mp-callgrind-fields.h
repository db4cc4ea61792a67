/*
 * The figures on a line of a Callgrind file, where nearly all of the time to read one goes. Text
 * is scanned in place, and every line ends in LF. Each function that takes a field moves past it
 * and the blanks after it; if it returns FALSE it has not moved.
 */
#pragma once
#include "base/mp-text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

/* From @at to the end of the line, without the line end. */
static inline MpText mp_rest_of_line(const char *at)
{
    MpText rest = mp_text_between(at, rawmemchr(at, '\n'));

    while (rest.len > 0 && rest.data[rest.len - 1] == '\r')
        rest.len--;
    return rest;
}

/* The field at @at, up to a blank or the end of the line. */
MpText mp_field_at(const char *at);

/* Takes a cost: decimal or hexadecimal, perhaps negative, or "." for 0. */
gboolean mp_field_take_cost(const char **at, gint64 *out_cost);

/* Takes a position, which may be relative to the one in @position: "12", "0x4f", "+3" or "*". */
gboolean mp_field_take_position(const char **at, guint64 *position);

#ifdef __SSE2__

/* A bit for each byte of a line that is of that class. */
typedef struct {
    guint64 ends, digits, spaces, stars, signs;
} MpByteClasses;

static inline guint64 mp_bits_of(__m128i hits, int offset)
{
    return (guint64)(guint)_mm_movemask_epi8(hits) << offset;
}

/* Adds the 16 bytes at @offset in @line. */
static inline void mp_classify_bytes(MpByteClasses *classes, const char *line, int offset)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)(line + offset));
    __m128i nine_on_top = _mm_add_epi8(bytes, _mm_set1_epi8(G_MAXINT8 - '9'));

    classes->ends |= mp_bits_of(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')), offset);
    classes->digits |=
        mp_bits_of(_mm_cmpgt_epi8(nine_on_top, _mm_set1_epi8(G_MAXINT8 - 10)), offset);
    classes->spaces |= mp_bits_of(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(' ')), offset);
    classes->stars |= mp_bits_of(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('*')), offset);
    classes->signs |= mp_bits_of(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('+')),
                                              _mm_cmpeq_epi8(bytes, _mm_set1_epi8('-'))),
                                 offset);
}

/*
 * Takes the costs of a whole cost line, if it is of the usual kind: short, with single spaces, and
 * decimal. Its positions are checked but not worked out. A byte at a time, the lengths of fields
 * defeat the branch predictor; here they are bits in a mask.
 * Returns: (nullable): the line's LF; NULL if it has to be taken field by field.
 */
static inline const char *mp_line_take_costs(const char *line, guint n_positions, guint max_costs,
                                             gint64 *costs, guint *out_count)
{
    MpByteClasses classes = { 0 };

    mp_classify_bytes(&classes, line, 0);
    for (int offset = 16; classes.ends == 0 && offset < 48; offset += 16)
        mp_classify_bytes(&classes, line, offset);

    guint64 within = ~classes.ends & (classes.ends - 1);
    guint64 digits = classes.digits & within;
    guint64 spaces = classes.spaces & within;
    guint64 stars = classes.stars & within;
    guint64 signs = classes.signs & within;
    guint64 fields = (spaces << 1 | 1) & within;
    guint64 left = fields;
    guint count = 0;

    for (guint i = 1; i < n_positions; i++)
        left &= left - 1;
    if (left == 0)
        return NULL;
    left &= left - 1;

    guint64 unknown_bytes = within ^ (digits | spaces | stars | signs);
    guint64 misplaced = (fields & spaces) | ((stars | signs) & ~(fields ^ left)) |
                        (signs << 1 & ~digits) | (stars << 1 & digits);
    guint64 runs = digits & digits >> 1;
    runs &= runs >> 2;
    guint64 nine_digits = runs & runs >> 4 & digits >> 8;
    if ((unknown_bytes | misplaced | nine_digits) != 0)
        return NULL;
    for (; left != 0; left &= left - 1) {
        int start = __builtin_ctzll(left);
        int len = __builtin_ctzll(~(digits >> start));

        if (count == max_costs)
            return NULL;
        costs[count++] = (gint64)mp_digits_value(line + start, (guint)len);
    }
    *out_count = count;
    return line + __builtin_ctzll(classes.ends);
}

#else
#define mp_line_take_costs(line, n_positions, max_costs, costs, out_count) NULL
#endif
