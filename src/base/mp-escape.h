/* Keeps names as data in every output: they cannot end a string, a cell or a tag. */
#pragma once
#include "base/mp-text.h"

/*
 * Except in JSON and FIELD, control characters, direction overrides and bytes that are not UTF-8
 * are first written as escapes, such as `\x1b` or `\u202e`.
 *
 * No text can become a command to GitHub Actions, which obeys a line of a job's output that holds
 * "##[" or starts with "::". The bracket is always escaped, and so are colons that may start a
 * line.
 */
typedef enum {
    MP_ESCAPE_TERMINAL,
    MP_ESCAPE_MIDLINE,  /* as TERMINAL, for text that never starts a line */
    MP_ESCAPE_JSON,     /* inside quotes; also safe inside an HTML <script> */
    MP_ESCAPE_CSV,      /* a whole cell: quoted if need be, and never a formula */
    MP_ESCAPE_MARKDOWN, /* running text or a table cell */
    MP_ESCAPE_XML,      /* text or an attribute; also HTML and SVG */
    MP_ESCAPE_DOT,      /* inside quotes */
    MP_ESCAPE_FIELD,    /* a field of mprofc's own format, from which every byte comes back */
} MpEscape;

/* Appends @text to @out. */
void mp_escape(GString *out, MpText text, MpEscape how);

/* Returns: (transfer full): @text, escaped. */
char *mp_escaped(const char *text, MpEscape how);

/* Returns: (transfer full): @text, quoted for a shell unless it needs no quotes. */
char *mp_shell_word(const char *text);

/* Appends " OPTION VALUE" to a command for a shell. @value may be NULL. */
void mp_append_option(GString *command, const char *option, const char *value);

/* Undoes MP_ESCAPE_FIELD into @out. Fails on a backslash that starts no escape. */
gboolean mp_unescape_field(GString *out, MpText text);

/* TRUE only if @text is printable ASCII, a column to a byte, and needs no escape for a terminal. */
gboolean mp_text_is_plain(MpText text);

/* The terminal columns that @text takes. It must be valid UTF-8, as escaped text is. */
gsize mp_display_width(MpText text);
