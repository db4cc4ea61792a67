/* The views that are a listing of the text report as it stands, and the list of keys. */
#include "browse/mp-panes.h"

#include "analyze/mp-latency.h"
#include "base/mp-error.h"
#include "browse/mp-answers.h"
#include "write/compare/mp-comparison-summary.h"
#include "write/listings/mp-listings.h"

enum {
    MAX_LATENCIES = 500
};

static const char *const HELP[][2] = {
    { "Moving", NULL },
    { "arrows, h j k l", "move; Left and Right also scroll, or fold and unfold" },
    { "PgUp PgDn, ^B ^F, ^U ^D", "a page, or half a page" },
    { "Home End, g G", "the first row, the last row" },
    { "/  n  N", "search as you type; the next match, the one before" },
    { "Enter", "the chosen function's callers and callees" },
    { "Backspace, Esc", "go back" },
    { "q", "quit" },
    { "Views", NULL },
    { "o", "the functions" },
    { "t  i", "the call tree, the inverted tree; p opens the hottest path" },
    { "F", "the flame graph; z zooms in, Z zooms out" },
    { "a  c", "the chosen function's annotated source, its cycle" },
    { "L  w", "latencies; the summary, warnings and whole command" },
    { "Settings", NULL },
    { "m  b  T", "choose the metric, the grouping, a thread" },
    { "s  x", "the next sort order; full or short names" },
    { "f  d  H", "focus on, ignore (drop) or hide the chosen function" },
    { "u", "undo the last filter, metric, grouping or thread" },
};

static void write_help(MpBrowsing *browsing G_GNUC_UNUSED, MpDocument *document)
{
    for (gsize i = 0; i < G_N_ELEMENTS(HELP); i++) {
        if (HELP[i][1] == NULL)
            mp_document_line(document, MP_TONE_STRONG, "%s", HELP[i][0]);
        else
            mp_document_line(document, MP_TONE_PLAIN, " %-*s %s", i < 8 ? 24 : 8, HELP[i][0],
                             HELP[i][1]);
    }
}

MpPane *mp_pane_help(MpBrowsing *browsing, guint32 item G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return mp_pane_of_document(browsing, g_strdup("Keys"), write_help);
}

static void write_sentences(MpDocument *document, GArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++) {
        const MpSentence *sentence = &g_array_index(sentences, MpSentence, i);

        mp_document_line(document, sentence->tone, "%s", sentence->text);
    }
    g_array_unref(sentences);
}

static void write_summary(MpBrowsing *browsing, MpDocument *document)
{
    const MpComparison *comparison = browsing->now->comparison;
    g_autoptr(GString) flags = g_string_new(NULL);

    if (comparison != NULL) {
        const GArray *causes = mp_answer_causes(browsing);

        write_sentences(document,
                        mp_comparison_findings(&(MpComparisonReport){ comparison, NULL, causes }));
        write_sentences(document, mp_comparison_basis(comparison));
        mp_document_warnings(document, browsing->input->comparison->warnings);
    } else {
        mp_list_summary(browsing->now->report, document);
    }
    mp_browsing_append_flags(browsing, flags);
    if (flags->len > 0)
        mp_document_line(document, MP_TONE_PLAIN, "The options for these settings:%s", flags->str);
}

MpPane *mp_pane_summary(MpBrowsing *browsing, guint32 item G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    return mp_pane_of_document(browsing, g_strdup("Summary"), write_summary);
}

static void write_latency(MpBrowsing *browsing, MpDocument *document)
{
    const MpComparison *comparison = browsing->now->comparison;

    if (comparison != NULL) {
        g_auto(MpRowSelection) selection = mp_comparison_select(
            &(MpComparisonReport){ comparison, .latency = TRUE, .top = MAX_LATENCIES }, 0);

        mp_write_latency_changes(comparison, selection.rows, document);
    } else {
        mp_list_latency(browsing->now->report, document, &(MpQuery){ .top = MAX_LATENCIES }, TRUE);
    }
}

MpPane *mp_pane_latency(MpBrowsing *browsing, guint32 item G_GNUC_UNUSED, GError **error)
{
    if (!mp_profile_has_latency(mp_browsing_report(browsing)->profile)) {
        mp_fail(error, MP_ERROR_USAGE, "the profile does not say how long calls took");
        return NULL;
    }

    MpPane *pane = mp_pane_of_document(browsing, g_strdup("Latencies"), write_latency);
    g_string_append(pane->flags, " --latency");
    return pane;
}
