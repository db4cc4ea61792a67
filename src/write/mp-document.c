#include "write/mp-document.h"

#define TONE_END "\033[0m"

static const char *const CODES[] = {
    [MP_TONE_PLAIN] = "",         [MP_TONE_STRONG] = "\033[1m",   [MP_TONE_FAINT] = "\033[2m",
    [MP_TONE_BAD] = "\033[1;31m", [MP_TONE_WARNING] = "\033[33m", [MP_TONE_GOOD] = "\033[32m",
};

MpTone mp_document_take_tone(MpText *text)
{
    for (MpTone tone = MP_TONE_STRONG; tone < G_N_ELEMENTS(CODES); tone++) {
        if (mp_text_take_prefix(text, CODES[tone]))
            return tone;
    }
    mp_text_take_prefix(text, TONE_END);
    return MP_TONE_PLAIN;
}

const char *mp_document_tone_start(const MpDocument *document, MpTone tone)
{
    return document->style == MP_STYLE_TEXT && mp_output_has_colour(document->out) ? CODES[tone]
                                                                                   : "";
}

const char *mp_document_tone_end(const MpDocument *document, MpTone tone)
{
    return *mp_document_tone_start(document, tone) != '\0' ? TONE_END : "";
}

static void put_line(MpDocument *document, gboolean is_heading, MpTone tone, const char *text)
{
    MpOutput *out = document->out;
    gboolean markdown = document->style == MP_STYLE_MARKDOWN;
    const char *stress = !is_heading && (tone == MP_TONE_STRONG || tone == MP_TONE_BAD) ? "**" : "";

    if (document->lines != NULL)
        g_ptr_array_add(document->lines, mp_escaped(text, MP_ESCAPE_TERMINAL));
    if (document->style == MP_STYLE_CSV || out == NULL)
        return;
    if (document->started && (markdown || is_heading || document->after_table)) {
        mp_put_char(out, '\n');
        document->n_lines++;
    }
    if (markdown) {
        mp_put(out, is_heading ? "### " : stress);
        mp_put_escaped(out, text, MP_ESCAPE_MARKDOWN);
        mp_put(out, stress);
    } else {
        mp_put(out, mp_document_tone_start(document, tone));
        mp_put_escaped(out, text, MP_ESCAPE_TERMINAL);
        mp_put(out, mp_document_tone_end(document, tone));
    }
    mp_put_char(out, '\n');
    document->n_lines++;
    document->started = TRUE;
    document->after_table = FALSE;
}

void mp_document_heading(MpDocument *document, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    put_line(document, TRUE, MP_TONE_STRONG, text);
}

void mp_document_line(MpDocument *document, MpTone tone, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    put_line(document, FALSE, tone, text);
}

void mp_document_warnings(MpDocument *document, const GPtrArray *warnings)
{
    g_autoptr(GPtrArray) lines = mp_warnings_lines(warnings);

    for (guint i = 0; i < lines->len; i++)
        mp_document_line(document, MP_TONE_WARNING, "Warning: %s.", (const char *)lines->pdata[i]);
}
