/*
 * A profile as a page, with every metric. The chosen one comes first and has most of the room.
 * Within a metric, functions, frames and arcs each go in hottest first until their share is used.
 */
#include "write/listings/mp-listings.h"
#include "write/mp-writers.h"
#include "write/pictures/mp-page.h"
#include "write/pictures/mp-picture.h"

#include "analyze/mp-match.h"
#include "base/mp-memory.h"
#include "view/mp-source-lines.h"

/* Only so many of the hottest functions get bounds, which are slow to find, and source. */
enum {
    MAX_BOUNDED_FUNCTIONS = 500,
    MAX_ANNOTATED_FUNCTIONS = 200,
};

/* Each is a share of the room that is left. */
#define CHOSEN_METRIC_SHARE 0.7
#define FUNCTIONS_SHARE 0.6
#define SOURCE_SHARE 0.4
#define FLAME_SHARE 0.7

typedef struct {
    MpPage *page;
    MpReport *report;
    const guint8 *annotated; /* by function: --annotate matches it; or NULL */
} Section;

static gboolean accept_function(guint32 id, gpointer data)
{
    const Section *section = data;

    return mp_page_add_function(section->page, id, mp_report_display_name(section->report, id),
                                mp_report_name(section->report, id),
                                &section->report->profile->functions[id]);
}

/* Returns: (transfer full): the functions of @selection, by the larger of their two costs. */
static GArray *rank_functions(const MpAnalysis *analysis, const MpSelection *selection)
{
    g_autofree double *weights = MP_NEW_ARRAY(double, selection->count);

    for (guint32 i = 0; i < selection->count; i++) {
        MpFunctionId id = selection->functions[i];

        weights[i] = MAX(fabs((double)analysis->self[id]),
                         fabs(mp_cost_sort_key(mp_analysis_inclusive(analysis, id))));
    }

    GArray *ranked = mp_rank_weights(weights, selection->count, 0);
    for (guint i = 0; i < ranked->len; i++)
        g_array_index(ranked, guint32, i) = selection->functions[g_array_index(ranked, guint32, i)];
    return ranked;
}

/* The row is model.js's RowData. Fields that most functions lack come last, and are left off. */
static void put_function(const Section *section, MpFunctionId id, const MpBounds *bounds)
{
    static const MpField FIELDS[] = { MP_FIELD_SELF,         MP_FIELD_INCLUSIVE,
                                      MP_FIELD_SELF_ERROR,   MP_FIELD_CALLS,
                                      MP_FIELD_SELF_CALLS,   MP_FIELD_CYCLE,
                                      MP_FIELD_IS_ESTIMATE,  MP_FIELD_INCLUSIVE_MIN,
                                      MP_FIELD_INCLUSIVE_MAX };
    const MpAnalysis *analysis = section->report->analysis;
    MpJson *json = &section->page->json;
    MpField last =
        bounds->is_estimate[id]
            ? (bounds->least != NULL ? MP_FIELD_INCLUSIVE_MAX : MP_FIELD_IS_ESTIMATE)
        : analysis->calls[id] != MP_UNKNOWN || analysis->cycle_of[id] != 0 ? MP_FIELD_CYCLE
        : section->report->self_errors != NULL && analysis->self[id] != 0  ? MP_FIELD_SELF_ERROR
                                                                           : MP_FIELD_INCLUSIVE;

    mp_page_begin_row(section->page, id);
    for (gsize i = 0; i == 0 || FIELDS[i - 1] != last; i++)
        mp_json_field(json, NULL, section->report, bounds, FIELDS[i], id);
    mp_json_end_array(json);
}

static void put_functions(const Section *section)
{
    const MpAnalysis *analysis = section->report->analysis;
    MpQuery query = section->report->query;

    query.errors = TRUE;

    g_autoptr(MpSelection) selection =
        mp_report_select(section->report, &query, MP_SORT_SELF, NULL);
    g_autoptr(GArray) ranked = rank_functions(analysis, selection);
    const MpFunctionId *ids = (const MpFunctionId *)ranked->data;
    g_autoptr(MpBounds) marks = mp_bounds_new(analysis, ids, ranked->len, FALSE);
    g_autoptr(MpBounds) bounds =
        mp_bounds_new(analysis, ids, MIN(ranked->len, MAX_BOUNDED_FUNCTIONS), TRUE);
    MpJson *json = &section->page->json;

    mp_names_expect(section->report->names, ranked->len);
    mp_json_begin_array(json, "functions");
    for (guint i = 0; i < ranked->len; i++) {
        if (mp_page_has_room(section->page) && accept_function(ids[i], (gpointer)section)) {
            put_function(section, ids[i], i < MAX_BOUNDED_FUNCTIONS ? bounds : marks);
        } else {
            selection->left_out++;
            selection->left_out_self += analysis->self[ids[i]];
        }
    }
    mp_json_end_array(json);
    mp_json_integer(json, "omittedFunctions", selection->left_out);
    mp_page_put_cost(section->page, "omittedCost", (MpCost)selection->left_out_self);
}

/* The lines are model.js's LineData. */
static void put_source(const Section *section)
{
    MpReport *report = section->report;
    MpQuery query = { .top = MAX_ANNOTATED_FUNCTIONS };
    g_autofree guint8 *wanted = MP_NEW_ARRAY(guint8, report->profile->n_functions);
    MpPage *page = section->page;
    guint written = 0;

    for (MpFunctionId id = 0; id < report->profile->n_functions; id++)
        wanted[id] = section->annotated[id] && mp_page_has_row(page, id);

    g_autoptr(MpSelection) selection = mp_report_select(report, &query, MP_SORT_SELF, wanted);
    g_autoptr(GArray) lines = mp_source_lines_new(report, selection, report->options->source_dirs);
    mp_json_begin_array(&page->json, "lines");
    for (; written < lines->len && mp_page_has_room(page); written++) {
        const MpAnnotatedLine *line = &g_array_index(lines, MpAnnotatedLine, written);

        mp_json_begin_array(&page->json, NULL);
        mp_json_integer(&page->json, NULL, mp_page_id(page, line->at.function));
        mp_page_put_place(page, line->at.file);
        mp_json_integer(&page->json, NULL, line->at.number);
        mp_page_put_cost(page, NULL, (MpCost)line->self);
        mp_page_put_cost(page, NULL, (MpCost)line->called);
        mp_page_put_text(page, line->text);
        mp_json_end_array(&page->json);
    }
    mp_json_end_array(&page->json);
    mp_json_integer(&page->json, "omittedLines", lines->len - written);
    mp_json_integer(&page->json, "omittedSources", selection->left_out);
}

static void put_cycles(const Section *section)
{
    const MpAnalysis *analysis = section->report->analysis;
    MpJson *json = &section->page->json;

    mp_json_integer(json, "cycleCount", analysis->n_cycles);
    mp_json_begin_array(json, "cycles");
    for (guint32 c = 0; c < analysis->n_cycles && mp_page_has_room(section->page); c++) {
        mp_json_begin_array(json, NULL);
        mp_json_integer(json, NULL, analysis->cycles[c].n_members);
        mp_page_put_cost(section->page, NULL, analysis->cycles[c].inclusive);
        mp_json_boolean(json, NULL, mp_bounds_cycle_is_estimate(analysis, c));
        mp_json_end_array(json);
    }
    mp_json_end_array(json);
}

static void put_flame(Section *section)
{
    MpFlameOptions options =
        mp_page_flame_options(section->page, section->report->query.threshold, FALSE);

    options.accept = accept_function;
    options.data = section;

    g_autoptr(MpFlame) flame = mp_flame_of_report(section->report, &options);
    mp_page_put_flame(section->page, flame, FALSE);
}

/* An arc goes in if either end is listed, so that a listed function has all its neighbours. */
static void put_arcs(Section *section)
{
    const MpAnalysis *analysis = section->report->analysis;
    const MpArcs *arcs = analysis->arcs;
    g_autofree double *weights = MP_NEW_ARRAY(double, arcs->count);
    MpPage *page = section->page;

    for (guint32 i = 0; i < arcs->count; i++)
        weights[i] = mp_shown_arc_weight(analysis, i);

    g_autoptr(GArray) ranked = mp_rank_weights(weights, arcs->count, 0);
    mp_json_boolean(&page->json, "arcsAreShares", mp_arcs_are_shares(analysis));
    mp_json_begin_array(&page->json, "arcs");
    for (guint i = 0; i < ranked->len; i++) {
        guint32 index = g_array_index(ranked, guint32, i);
        MpArc arc = arcs->items[index];

        if (!(mp_page_has_row(page, arc.caller) || mp_page_has_row(page, arc.callee)) ||
            !mp_page_has_room(page) || !accept_function(arc.caller, section) ||
            !accept_function(arc.callee, section)) {
            mp_page_omit_arc(page, arc.caller, arc.callee);
            continue;
        }
        mp_json_begin_array(&page->json, NULL);
        mp_json_integer(&page->json, NULL, mp_page_id(page, arc.caller));
        mp_json_integer(&page->json, NULL, mp_page_id(page, arc.callee));
        mp_json_integer(&page->json, NULL, mp_analysis_arc_is_overcounted(analysis, index));
        mp_page_put_cost(page, NULL, mp_shown_arc_cost(analysis, index));
        if (analysis->profile->counts_calls)
            mp_json_integer(&page->json, NULL, arc.calls);
        mp_json_end_array(&page->json);
    }
    mp_json_end_array(&page->json);
}

static void put_method(const Section *section)
{
    /* The page gives the bounds of estimates without being asked. */
    MpQuery query = { .bounds = section->report->metric->evidence == MP_EVIDENCE_ESTIMATED };
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    mp_list_method(section->report, &query, &(MpDocument){ .lines = lines });
    mp_json_strings(&section->page->json, "method", lines);
}

/* Takes @share of the room that the page has left. */
static void put_metric(MpPage *page, MpReport *report, const guint8 *annotated, double share)
{
    Section section = { page, report, annotated };

    mp_page_reserve(page, MP_PAGE_BYTES, share);

    gsize end = page->max_size;
    mp_page_begin_metric(page, report->metric);
    mp_page_put_cost(page, "total", (MpCost)report->metric->total);
    mp_page_put_cost(page, "unattributed", (MpCost)report->metric->unattributed);
    mp_json_integer(&page->json, "samples", report->samples);
    put_method(&section);
    mp_page_reserve(page, end, FUNCTIONS_SHARE);
    put_functions(&section);
    mp_page_reserve(page, end, SOURCE_SHARE);
    if (annotated != NULL)
        put_source(&section);
    mp_page_reserve(page, end, FLAME_SHARE);
    put_cycles(&section);
    put_flame(&section);
    mp_page_reserve(page, end, 1);
    put_arcs(&section);
    mp_page_end_metric(page, report->warnings);
}

/* A threshold that is not a share is in the chosen metric's unit, so it applies to that alone. */
static gboolean put_other_metric(MpPage *page, const MpReport *chosen, const MpMetric *metric,
                                 const guint8 *annotated, double share, GError **error)
{
    MpReportOptions options = *chosen->options;

    options.metric = metric->name;
    if (!options.threshold.is_share)
        options.threshold = (MpAmount){ 0 };

    g_autoptr(MpReport) report = mp_report_new(chosen->profile, chosen->title, &options, error);
    if (report != NULL)
        put_metric(page, report, annotated, share);
    return report != NULL;
}

static gboolean write_html(MpReport *report, MpOutput *out, GError **error)
{
    const MpProfile *profile = report->profile;
    const MpReportOptions *options = report->options;
    g_autofree guint8 *annotated = NULL;

    if (options->annotate != NULL) {
        annotated = mp_match_functions(profile, "--annotate", options->annotate,
                                       !options->no_demangle, report->warnings, error);
        if (annotated == NULL)
            return FALSE;
    }

    g_autoptr(MpPage) page = mp_page_new(profile->n_functions);
    g_autoptr(GPtrArray) summary = mp_caption_of_report(report);
    guint others = profile->metrics->len - 1;

    mp_json_string(&page->json, "title", report->title);
    mp_json_string(&page->json, "source", profile->source);
    mp_json_integer(&page->json, "runs", profile->runs);
    mp_page_put_query(page, report->query.sort, report->query.inverted);
    mp_json_begin_array(&page->json, "metrics");
    put_metric(page, report, annotated, others > 0 ? CHOSEN_METRIC_SHARE : 1);
    for (guint i = 0; i < profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(profile, i);

        if (metric != report->metric &&
            !put_other_metric(page, report, metric, annotated, 1.0 / others--, error))
            return FALSE;
    }
    mp_json_end_array(&page->json);
    mp_page_write(page, report->title, summary, out);
    return TRUE;
}

const MpWriter mp_html_writer = { .name = "html",
                                  .extensions = ".html .htm",
                                  .write = write_html,
                                  .write_comparison = mp_write_comparison_html };
