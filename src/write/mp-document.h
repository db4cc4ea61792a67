/* Headings, sentences and tables, as text for a terminal, as Markdown or as CSV. */
#pragma once
#include "base/mp-output.h"
#include "base/mp-unit.h"
#include "model/mp-warnings.h"

typedef enum {
    MP_STYLE_TEXT,
    MP_STYLE_MARKDOWN,
    MP_STYLE_CSV, /* has tables and nothing else */
} MpStyle;

typedef enum {
    MP_TONE_PLAIN,
    MP_TONE_STRONG,
    MP_TONE_FAINT,
    MP_TONE_BAD,
    MP_TONE_WARNING,
    MP_TONE_GOOD,
} MpTone;

/* All text given to a document is escaped by it. Private fields start at zero. */
typedef struct {
    MpOutput *out;
    MpStyle style;
    GPtrArray *lines; /* in place of @out: collects the lines, for a picture's caption */

    gsize *column_widths; /* or NULL: a table's least widths, which it raises to those it used */

    guint n_lines; /* how many have been written */

    /* Private. */
    gboolean started;
    gboolean after_table;
} MpDocument;

void mp_document_heading(MpDocument *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line of text, or one Markdown paragraph. */
void mp_document_line(MpDocument *document, MpTone tone, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A line for each MpWarning, or for many of one kind. */
void mp_document_warnings(MpDocument *document, const GPtrArray *warnings);

/* The terminal codes that start and end @tone, or "" if @document has no colour. */
const char *mp_document_tone_start(const MpDocument *document, MpTone tone);
const char *mp_document_tone_end(const MpDocument *document, MpTone tone);

/* Takes such a code off the start of @text, if it has one. Returns the tone of what follows. */
MpTone mp_document_take_tone(MpText *text);
