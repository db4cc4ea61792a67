/* A comparison as a page. Items are rows. */
#include "base/mp-sort.h"
#include "write/compare/mp-comparison-summary.h"
#include "write/pictures/mp-page.h"
#include "write/pictures/mp-picture.h"

/* Each is a share of the room that is left. */
#define ROWS_SHARE 0.6
#define FLAME_SHARE 0.7

typedef struct {
    MpPage *page;
    const MpComparison *comparison;
} Writer;

static gboolean accept_row(guint32 index, gpointer data)
{
    const Writer *writer = data;
    const MpComparison *comparison = writer->comparison;
    const MpRow *row = &comparison->rows[index];

    return mp_page_add_function(writer->page, index, mp_row_name(comparison, row),
                                mp_row_full_name(comparison, row),
                                &comparison->labels->functions[row->label]);
}

static void put_side(const Writer *writer, const MpRow *row, MpSideId side)
{
    MpJson *json = &writer->page->json;

    if (!mp_row_is_on(row, side)) {
        mp_json_null(json, NULL);
        return;
    }

    MpFigures figures = mp_row_figures(writer->comparison, row, side);
    mp_json_begin_array(json, NULL);
    mp_page_put_cost(writer->page, NULL, figures.self);
    mp_page_put_cost(writer->page, NULL, figures.inclusive);
    mp_json_cost(json, NULL, figures.calls, 0);
    mp_json_end_array(json);
}

static void put_row(const Writer *writer, const MpRowSelection *selection, guint32 index)
{
    const MpRow *row = &writer->comparison->rows[index];
    MpJson *json = &writer->page->json;

    mp_page_begin_row(writer->page, index);
    put_side(writer, row, MP_BASE);
    put_side(writer, row, MP_NEW);
    mp_page_put_cost(writer->page, NULL, round(100 * mp_row_noise(writer->comparison, row)) / 100);
    mp_json_string(json, NULL, mp_verdict_name(row->verdict));
    if (mp_row_has_estimate(selection, row))
        mp_json_integer(json, NULL, 1);
    mp_json_end_array(json);
}

static void put_rows(Writer *writer, const MpComparisonReport *report)
{
    const MpComparison *comparison = writer->comparison;
    MpComparisonReport ranked = *report;

    /* If not all rows fit, leave out the smallest, and not the last by name. */
    if (report->sort == MP_SORT_NAME && report->top == 0)
        ranked.sort = MP_SORT_SELF;

    g_auto(MpRowSelection) wanted = mp_comparison_select(&ranked, 0);
    const guint32 *indexes = (const guint32 *)(void *)wanted.rows->data;
    MpJson *json = &writer->page->json;
    MpCost omitted = 0;
    guint32 count = 0;

    mp_json_begin_array(json, "changes");
    for (; count < wanted.rows->len && accept_row(indexes[count], writer); count++)
        put_row(writer, &wanted, indexes[count]);
    mp_json_end_array(json);
    for (guint32 i = 0; i < comparison->n_rows; i++) {
        if (!mp_page_has_row(writer->page, i))
            omitted += mp_row_change(comparison, &comparison->rows[i]);
    }
    mp_json_integer(json, "omittedFunctions", comparison->n_rows - count);
    mp_page_put_cost(writer->page, "omittedCost", omitted);
}

/* An arc of one side, between two rows. */
typedef struct {
    guint32 callee, caller;
    MpSideId side;
    guint32 index;
} SideArc;

static int compare_ends(gconstpointer first, gconstpointer second)
{
    const SideArc *a = first;
    const SideArc *b = second;

    if (a->callee != b->callee)
        return a->callee < b->callee ? -1 : 1;
    return MP_COMPARE(a->caller, b->caller);
}

/* Returns: (transfer full): the SideArc items of both sides; those into the first row first. */
static GArray *list_arcs(const MpComparison *comparison)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(SideArc));

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        for (guint32 i = 0; side != NULL && i < side->analysis->arcs->count; i++) {
            MpArc ends = side->analysis->arcs->items[i];
            SideArc arc = { side->row_of[ends.callee], side->row_of[ends.caller], id, i };

            if (arc.callee != MP_NONE && arc.caller != MP_NONE)
                g_array_append_val(list, arc);
        }
    }
    g_array_sort(list, compare_ends);
    return list;
}

/* Writes the @count arcs at @arcs, which have the same ends, as one. */
static void put_arc(const Writer *writer, const SideArc *arcs, guint count)
{
    MpJson *json = &writer->page->json;
    gboolean overcounted = FALSE;

    for (guint i = 0; i < count; i++)
        overcounted |= mp_analysis_arc_is_overcounted(
            writer->comparison->sides[arcs[i].side]->analysis, arcs[i].index);
    mp_json_begin_array(json, NULL);
    mp_json_integer(json, NULL, mp_page_id(writer->page, arcs->caller));
    mp_json_integer(json, NULL, mp_page_id(writer->page, arcs->callee));
    mp_json_integer(json, NULL, overcounted);
    for (int id = MP_NEW; id >= MP_BASE && writer->comparison->sides[id] != NULL; id--) {
        const MpSide *side = writer->comparison->sides[id];
        MpCost cost = 0, calls = 0;

        for (guint i = 0; i < count; i++) {
            if (arcs[i].side != (MpSideId)id)
                continue;
            cost += mp_shown_arc_cost(side->analysis, arcs[i].index);
            calls += (MpCost)side->analysis->arcs->items[arcs[i].index].calls;
        }
        mp_page_put_cost(writer->page, NULL, mp_side_mean(side, cost));
        mp_json_cost(json, NULL, side->profile->counts_calls ? mp_side_mean(side, calls) : NAN, 0);
    }
    mp_json_end_array(json);
}

static void put_arcs(Writer *writer)
{
    MpSide *const *sides = writer->comparison->sides;
    g_autoptr(GArray) list = list_arcs(writer->comparison);
    MpPage *page = writer->page;

    mp_json_boolean(&page->json, "arcsAreShares",
                    mp_arcs_are_shares(sides[MP_NEW]->analysis) ||
                        (sides[MP_BASE] != NULL && mp_arcs_are_shares(sides[MP_BASE]->analysis)));
    mp_json_begin_array(&page->json, "arcs");
    for (guint i = 0, count; i < list->len; i += count) {
        const SideArc *arc = &g_array_index(list, SideArc, i);

        count = 1;
        while (i + count < list->len && compare_ends(arc, arc + count) == 0)
            count++;
        if ((mp_page_has_row(page, arc->caller) || mp_page_has_row(page, arc->callee)) &&
            mp_page_has_room(page) && accept_row(arc->callee, writer) &&
            accept_row(arc->caller, writer))
            put_arc(writer, arc, count);
        else
            mp_page_omit_arc(page, arc->caller, arc->callee);
    }
    mp_json_end_array(&page->json);
}

static void put_flame(Writer *writer, GPtrArray *warnings)
{
    gboolean compared = mp_comparison_has_base(writer->comparison);
    MpFlameOptions options = mp_page_flame_options(writer->page, 0, compared);

    options.accept = accept_row;
    options.data = writer;

    g_autoptr(MpFlame) flame = mp_flame_of_comparison(writer->comparison, &options, warnings);
    mp_page_put_flame(writer->page, flame, compared);
}

static void put_metric(MpPage *page, const MpComparisonReport *report)
{
    const MpComparison *comparison = report->comparison;
    g_autoptr(GArray) basis = mp_comparison_basis(comparison);
    g_autoptr(GPtrArray) lines = mp_caption_of_sentences(basis, NULL);
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    Writer writer = { page, comparison };
    MpMetric metric = comparison->metric;

    metric.evidence = comparison->sides[MP_NEW]->metric->evidence;
    mp_page_begin_metric(page, &metric);
    mp_page_put_cost(page, "total", comparison->total[MP_NEW]);
    mp_page_put_cost(page, "unattributed", comparison->unattributed[MP_NEW]);
    if (mp_comparison_has_base(comparison)) {
        mp_page_put_cost(page, "baseTotal", comparison->total[MP_BASE]);
        mp_page_put_cost(page, "baseUnattributed", comparison->unattributed[MP_BASE]);
    }
    mp_json_strings(&page->json, "method", lines);
    mp_page_reserve(page, MP_PAGE_BYTES, ROWS_SHARE);
    put_rows(&writer, report);
    mp_page_reserve(page, MP_PAGE_BYTES, FLAME_SHARE);
    put_flame(&writer, warnings);
    mp_page_reserve(page, MP_PAGE_BYTES, 1);
    put_arcs(&writer);
    mp_page_end_metric(page, warnings);
}

static void put_sentences(MpJson *json, const char *key, const GArray *sentences)
{
    static const char *const TONES[] = {
        [MP_TONE_PLAIN] = "",  [MP_TONE_STRONG] = "strong",   [MP_TONE_FAINT] = "faint",
        [MP_TONE_BAD] = "bad", [MP_TONE_WARNING] = "warning", [MP_TONE_GOOD] = "good",
    };

    mp_json_begin_array(json, key);
    for (guint i = 0; i < sentences->len; i++) {
        const MpSentence *sentence = &g_array_index(sentences, MpSentence, i);
        g_autofree char *text = mp_escaped(sentence->text, MP_ESCAPE_MIDLINE);

        mp_json_begin_object(json, NULL);
        mp_json_string(json, "tone", TONES[sentence->tone]);
        mp_json_string(json, "text", text);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}

gboolean mp_write_comparison_html(const MpComparisonReport *report, MpOutput *out,
                                  GError **error G_GNUC_UNUSED)
{
    const MpComparison *comparison = report->comparison;
    const MpSide *new_side = comparison->sides[MP_NEW];
    g_autoptr(MpPage) page = mp_page_new(comparison->n_rows);
    g_autoptr(GArray) findings = mp_comparison_findings(report);
    g_autoptr(GArray) causes = mp_comparison_causes(report);
    g_autoptr(GPtrArray) summary = mp_caption_of_sentences(findings, comparison->warnings);
    g_autofree char *title =
        mp_comparison_has_base(comparison)
            ? g_strdup_printf("%s → %s", comparison->sides[MP_BASE]->title, new_side->title)
            : g_strdup(new_side->title);

    mp_json_string(&page->json, "title", title);
    mp_json_string(&page->json, "source", new_side->profile->source);
    mp_json_string(&page->json, "verdict",
                   report->gate != NULL ? mp_verdict_name(report->gate->verdict) : NULL);
    put_sentences(&page->json, "findings", findings);
    put_sentences(&page->json, "causes", causes);
    mp_page_put_query(page, report->sort, FALSE);
    mp_json_begin_array(&page->json, "metrics");
    put_metric(page, report);
    mp_json_end_array(&page->json);
    mp_page_write(page, title, summary, out);
    return TRUE;
}
