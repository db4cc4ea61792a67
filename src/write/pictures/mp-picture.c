#include "write/pictures/mp-picture.h"

#include "write/compare/mp-comparison-summary.h"
#include "write/listings/mp-listings.h"

/* Where the longest start of @text that fits in @columns ends. */
static const char *end_of_fit(const char *text, gsize columns)
{
    while (*text != '\0') {
        const char *next = g_utf8_next_char(text);
        gsize width = MAX(mp_display_width(mp_text_between(text, next)), 1);

        if (width > columns)
            break;
        columns -= width;
        text = next;
    }
    return text;
}

void mp_fit_name(GString *out, const char *name, gsize columns)
{
    /* A character takes at most four bytes, so what lies past these can never be shown. */
    MpText start = { name, strnlen(name, 4 * (columns + 2)) };

    g_string_truncate(out, 0);
    mp_escape(out, start, MP_ESCAPE_MIDLINE);
    if (out->len <= columns || *end_of_fit(out->str, columns) == '\0')
        return;
    g_string_truncate(out, (gsize)(end_of_fit(out->str, MAX(columns, 1) - 1) - out->str));
    g_string_append(out, "…");
}

/* What follows the last "::" or "/" that is outside brackets and before any space. */
static const char *without_scope(const char *name)
{
    const char *rest = name;
    int depth = 0;

    for (const char *at = name; *at != '\0' && (depth > 0 || *at != ' '); at++) {
        depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
        if (depth == 0 && (g_str_has_prefix(at, "::") || *at == '/')) {
            const char *next = at + (*at == '/' ? 1 : 2);

            rest = g_ascii_isalpha(*next) || *next == '_' || *next == '~' ? next : rest;
        }
    }
    return rest;
}

void mp_fit_label(GString *out, const char *name, gsize columns)
{
    mp_fit_name(out, name, columns);
    if (g_str_has_suffix(out->str, "…") && without_scope(name) != name) {
        mp_fit_name(out, without_scope(name), columns);
        if (mp_display_width(mp_string_text(out)) < columns)
            g_string_prepend(out, "…");
    }
}

GPtrArray *mp_wrap_text(const char *text, gsize columns)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    while (*text != '\0') {
        const char *end = end_of_fit(text, MAX(columns, 2));
        const char *space = *end != '\0' ? g_strrstr_len(text, end + 1 - text, " ") : NULL;

        if (space != NULL && space - text > (end - text) / 2)
            end = space;
        g_ptr_array_add(lines, mp_text_dup(mp_text_between(text, end)));
        text = *end == ' ' ? end + 1 : end;
    }
    return lines;
}

GPtrArray *mp_caption_of_report(MpReport *report)
{
    MpDocument caption = { .lines = g_ptr_array_new_with_free_func(g_free) };

    mp_list_summary(report, &caption);
    return caption.lines;
}

GPtrArray *mp_caption_of_sentences(const GArray *sentences, const GPtrArray *warnings)
{
    MpDocument caption = { .lines = g_ptr_array_new_with_free_func(g_free) };

    for (guint i = 0; i < sentences->len; i++)
        mp_document_line(&caption, MP_TONE_PLAIN, "%s",
                         g_array_index(sentences, MpSentence, i).text);
    if (warnings != NULL)
        mp_document_warnings(&caption, warnings);
    return caption.lines;
}

MpCost mp_shown_arc_cost(const MpAnalysis *analysis, guint32 index)
{
    return mp_analysis_arc_is_inner(analysis, analysis->arcs->items[index])
               ? mp_analysis_inner_arc_cost(analysis, index)
               : mp_analysis_arc_cost(analysis, index);
}

double mp_shown_arc_weight(const MpAnalysis *analysis, guint32 index)
{
    MpCost cost = mp_shown_arc_cost(analysis, index);

    return isnan(cost) ? mp_arc_weight(analysis, index) : fabs((double)cost);
}

gboolean mp_arcs_are_shares(const MpAnalysis *analysis)
{
    MpEvidence evidence = analysis->metric->evidence;

    return evidence == MP_EVIDENCE_ESTIMATED ||
           (evidence == MP_EVIDENCE_ARCS && mp_profile_is_narrowed(analysis->profile));
}

char *mp_describe_share(MpCost cost, MpCost whole, MpUnit unit)
{
    g_autofree char *amount = mp_describe_cost(cost, unit);
    double percent = whole != 0 ? (double)(100 * cost / fabsl(whole)) : 0;
    MpNumberText room;

    return g_strdup_printf("%s (%s%%)", amount, mp_format_fixed(&room, percent, 1).data);
}
