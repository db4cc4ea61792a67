/*
 * The figures of one line, laid out in place. A long listing has millions of them, and passing each
 * through MpOutput on its own took half of the time.
 */
#pragma once
#include "base/mp-output.h"

#include <math.h>

/* No line has more figures than this has room for. */
typedef struct {
    gsize len;
    char bytes[8 * sizeof(MpNumberText)];
} MpGprofLine;

/* Adds up to 64 spaces, and returns the end of them. */
static inline char *mp_gprof_line_skip(MpGprofLine *line, gsize count)
{
    memset(line->bytes + line->len, ' ', count <= 16 ? 16 : 64);
    line->len += count;
    return line->bytes + line->len;
}

/* As mp_put_padded. */
static inline void mp_gprof_line_text(MpGprofLine *line, MpText text, int width)
{
    gsize padding = MAX(text.len, (gsize)ABS(width)) - text.len;

    memcpy(mp_gprof_line_skip(line, width > 0 ? padding : 0), text.data, text.len);
    line->len += text.len;
    mp_gprof_line_skip(line, width < 0 ? padding : 0);
}

static inline void mp_gprof_spell_backwards(char *end, guint32 value)
{
    do
        *--end = (char)('0' + value % 10);
    while ((value /= 10) > 0);
}

/* "%*d", for a @width of 7 or more, or of -7. */
static inline void mp_gprof_line_count(MpGprofLine *line, gint64 count, int width)
{
    MpNumberText room;

    if (count < 0 || count >= 10000000) {
        mp_gprof_line_text(line, mp_format_integer(&room, count), width);
        return;
    }

    char *end = mp_gprof_line_skip(line, (gsize)ABS(width));
    for (gint64 power = 1000000; width < 0 && power > MAX(count, 1); power /= 10)
        end--;
    mp_gprof_spell_backwards(end, (guint32)count);
}

/* "%*.2f ", for a @width of 6 or more. Near a half, only printf's exact rounding will do. */
static inline void mp_gprof_line_figure(MpGprofLine *line, double value, int width)
{
    double scaled = 100 * value + 0.5;
    gboolean fits = !signbit(value) && scaled < (width > 6 ? 1000000 : 100000);
    guint32 hundredths = fits ? (guint32)scaled : 0;
    MpNumberText room;

    if (!fits || fabs(scaled - hundredths - 0.5) > 0.5 - 1e-6) {
        mp_gprof_line_text(line, mp_format_fixed(&room, value, 2), width);
        mp_gprof_line_skip(line, 1);
        return;
    }

    char *point = mp_gprof_line_skip(line, (gsize)width + 1) - 4;
    point[0] = '.';
    point[1] = (char)('0' + hundredths / 10 % 10);
    point[2] = (char)('0' + hundredths % 10);
    mp_gprof_spell_backwards(point, hundredths / 100);
}

/* Writes what the line has, and then @name, and empties it. */
static inline void mp_gprof_line_put(MpGprofLine *line, MpText name, MpOutput *out)
{
    mp_put_text(out, (MpText){ line->bytes, line->len });
    mp_put_text(out, name);
    line->len = 0;
}
