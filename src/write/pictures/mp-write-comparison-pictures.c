/* A comparison as a flame graph coloured by change, alone or in a page. Items are rows. */
#include "write/compare/mp-comparison-summary.h"
#include "write/pictures/mp-page.h"
#include "write/pictures/mp-picture.h"
#include "write/pictures/mp-svg.h"

/* Each is a share of the room that is left. */
#define ROWS_SHARE 0.6
#define FLAME_SHARE 0.7

typedef struct {
    MpPage *page;
    const MpComparison *comparison;
} Writer;

/* Returns: (transfer full): lines for @first, @second and @warnings. The last two may be NULL. */
static GPtrArray *caption_of(const GArray *first, const GArray *second, const GPtrArray *warnings)
{
    MpDocument caption = { .lines = g_ptr_array_new_with_free_func(g_free) };

    for (const GArray *part = first; part != NULL; part = part == first ? second : NULL) {
        for (guint i = 0; i < part->len; i++)
            mp_document_line(&caption, MP_TONE_PLAIN, "%s",
                             g_array_index(part, MpSentence, i).text);
    }
    if (warnings != NULL)
        mp_document_warnings(&caption, warnings);
    return caption.lines;
}

static const char *row_name(guint32 row, gpointer data)
{
    const MpComparison *comparison = data;

    return mp_row_name(comparison, &comparison->rows[row]);
}

gboolean mp_write_comparison_svg(const MpComparisonReport *report, MpOutput *out,
                                 GError **error G_GNUC_UNUSED)
{
    const MpComparison *comparison = report->comparison;
    MpFlameOptions options = mp_svg_flame_options(report->threshold);
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    g_autoptr(MpFlame) flame = mp_flame_of_comparison(comparison, &options, warnings);
    g_autoptr(GArray) findings = mp_comparison_findings(report);
    g_autoptr(GArray) basis = mp_comparison_basis(comparison);
    g_autoptr(GPtrArray) caption = caption_of(findings, basis, warnings);

    mp_svg_write(&(MpSvg){ flame, caption, comparison->metric.unit,
                           mp_comparison_has_base(comparison), row_name, (gpointer)comparison },
                 out);
    return TRUE;
}

static gboolean accept_row(guint32 index, gpointer data)
{
    const Writer *writer = data;
    const MpComparison *comparison = writer->comparison;
    const MpRow *row = &comparison->rows[index];

    return mp_page_add_function(writer->page, index, mp_row_name(comparison, row),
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

/* Returns how many of the first rows were written. */
static guint32 put_rows(Writer *writer, const MpComparisonReport *report)
{
    const MpComparison *comparison = writer->comparison;
    MpComparisonReport by_self = *report;

    by_self.sort = MP_SORT_SELF;

    g_auto(MpRowSelection) wanted = mp_comparison_select(&by_self, 0);
    MpJson *json = &writer->page->json;
    MpCost omitted = 0;
    guint32 count = 0;

    mp_json_begin_array(json, "changes");
    for (; count < wanted.rows->len && accept_row(count, writer); count++) {
        const MpRow *row = &comparison->rows[count];

        mp_json_begin_array(json, NULL);
        mp_json_integer(json, NULL, mp_page_id(writer->page, count));
        put_side(writer, row, MP_BASE);
        put_side(writer, row, MP_NEW);
        mp_page_put_cost(writer->page, NULL, round(100 * row->noise) / 100);
        mp_json_string(json, NULL, mp_verdict_name(row->verdict));
        if (mp_row_is_estimate(&wanted, row, mp_row_is_on(row, MP_NEW) ? MP_NEW : MP_BASE))
            mp_json_integer(json, NULL, 1);
        mp_json_end_array(json);
    }
    mp_json_end_array(json);
    for (guint32 i = count; i < comparison->n_rows; i++)
        omitted += mp_row_change(comparison, &comparison->rows[i]);
    mp_json_integer(json, "omittedFunctions", comparison->n_rows - count);
    mp_page_put_cost(writer->page, "omittedCost", omitted);
    return count;
}

static void put_arc(const Writer *writer, const MpCallSite *site, guint32 callee)
{
    MpJson *json = &writer->page->json;

    mp_json_begin_array(json, NULL);
    mp_json_integer(json, NULL, mp_page_id(writer->page, site->caller));
    mp_json_integer(json, NULL, mp_page_id(writer->page, callee));
    for (int side = MP_NEW; side >= MP_BASE; side--) {
        const MpSide *from = writer->comparison->sides[side];

        if (from == NULL)
            continue;
        mp_page_put_cost(writer->page, NULL, site->cost[side]);
        mp_json_cost(json, NULL, from->profile->counts_calls ? site->calls[side] : NAN, 0);
    }
    mp_json_end_array(json);
}

/* The arcs into the rows that changed most go in first. */
static void put_arcs(Writer *writer, guint32 n_listed)
{
    const MpComparison *comparison = writer->comparison;
    gint64 omitted = 0;

    mp_json_begin_array(&writer->page->json, "arcs");
    for (guint32 callee = 0; callee < comparison->n_rows; callee++) {
        g_autoptr(GArray) sites = mp_row_callers(comparison, &comparison->rows[callee]);

        for (guint i = 0; i < sites->len; i++) {
            const MpCallSite *site = &g_array_index(sites, MpCallSite, i);

            if (MIN(callee, site->caller) < n_listed && mp_page_has_room(writer->page) &&
                accept_row(callee, writer) && accept_row(site->caller, writer))
                put_arc(writer, site, callee);
            else
                omitted++;
        }
    }
    mp_json_end_array(&writer->page->json);
    mp_json_integer(&writer->page->json, "omittedArcs", omitted);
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
    g_autoptr(GPtrArray) lines = caption_of(basis, NULL, NULL);
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    Writer writer = { page, comparison };
    MpMetric metric = comparison->metric;

    metric.evidence = comparison->sides[MP_NEW]->metric->evidence;
    mp_json_begin_object(&page->json, NULL);
    mp_page_put_metric(page, &metric);
    mp_page_put_cost(page, "total", comparison->total[MP_NEW]);
    mp_page_put_cost(page, "unattributed", comparison->unattributed[MP_NEW]);
    if (mp_comparison_has_base(comparison)) {
        mp_page_put_cost(page, "baseTotal", comparison->total[MP_BASE]);
        mp_page_put_cost(page, "baseUnattributed", comparison->unattributed[MP_BASE]);
    }
    mp_page_put_lines(page, "method", lines);
    mp_page_reserve(page, MP_PAGE_BYTES, ROWS_SHARE);

    guint32 n_listed = put_rows(&writer, report);
    mp_page_reserve(page, MP_PAGE_BYTES, FLAME_SHARE);
    put_flame(&writer, warnings);
    mp_page_reserve(page, MP_PAGE_BYTES, 1);
    put_arcs(&writer, n_listed);
    mp_json_warnings(&page->json, warnings);
    mp_json_end_object(&page->json);
}

static void put_findings(MpJson *json, const GArray *findings)
{
    static const char *const TONES[] = {
        [MP_TONE_PLAIN] = "",  [MP_TONE_STRONG] = "strong",   [MP_TONE_FAINT] = "faint",
        [MP_TONE_BAD] = "bad", [MP_TONE_WARNING] = "warning", [MP_TONE_GOOD] = "good",
    };

    mp_json_begin_array(json, "findings");
    for (guint i = 0; i < findings->len; i++) {
        const MpSentence *sentence = &g_array_index(findings, MpSentence, i);
        g_autofree char *text = mp_escaped(sentence->text, MP_ESCAPE_TERMINAL);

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
    g_autoptr(GPtrArray) summary = caption_of(findings, NULL, comparison->warnings);
    g_autofree char *title =
        mp_comparison_has_base(comparison)
            ? g_strdup_printf("%s → %s", comparison->sides[MP_BASE]->title, new_side->title)
            : g_strdup(new_side->title);

    mp_json_string(&page->json, "title", title);
    mp_json_string(&page->json, "source", new_side->profile->source);
    mp_json_string(&page->json, "verdict",
                   report->gate != NULL ? mp_verdict_name(report->gate->verdict) : NULL);
    put_findings(&page->json, findings);
    mp_json_begin_array(&page->json, "metrics");
    put_metric(page, report);
    mp_json_end_array(&page->json);
    mp_page_write(page, title, summary, out);
    return TRUE;
}
