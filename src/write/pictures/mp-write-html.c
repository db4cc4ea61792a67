/*
 * A profile as a page, with every metric. The chosen one comes first and has most of the room.
 * Within a metric, functions, frames and arcs each go in hottest first until their share is used.
 */
#include "write/listings/mp-listings.h"
#include "write/mp-writers.h"
#include "write/pictures/mp-page.h"
#include "write/pictures/mp-picture.h"

#include "base/mp-memory.h"

/* Bounds are slow to find, so only this many of the hottest functions get them. */
enum {
    MAX_BOUNDED_FUNCTIONS = 500
};

/* Each is a share of the room that is left. */
#define CHOSEN_METRIC_SHARE 0.7
#define FUNCTIONS_SHARE 0.6
#define FLAME_SHARE 0.7

typedef struct {
    MpPage *page;
    MpReport *report;
    guint8 *listed; /* by function */
} Section;

static gboolean accept_function(guint32 id, gpointer data)
{
    const Section *section = data;

    return mp_page_add_function(section->page, id, mp_report_name(section->report, id),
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
    static const MpField FIELDS[] = { MP_FIELD_SELF,          MP_FIELD_INCLUSIVE,
                                      MP_FIELD_CALLS,         MP_FIELD_SELF_CALLS,
                                      MP_FIELD_CYCLE,         MP_FIELD_IS_ESTIMATE,
                                      MP_FIELD_INCLUSIVE_MIN, MP_FIELD_INCLUSIVE_MAX };
    const MpAnalysis *analysis = section->report->analysis;
    MpJson *json = &section->page->json;
    MpField last = bounds->is_estimate[id]
                       ? (bounds->least != NULL ? MP_FIELD_INCLUSIVE_MAX : MP_FIELD_IS_ESTIMATE)
                   : analysis->calls[id] != MP_UNKNOWN || analysis->cycle_of[id] != 0
                       ? MP_FIELD_CYCLE
                       : MP_FIELD_INCLUSIVE;

    mp_json_begin_array(json, NULL);
    mp_json_integer(json, NULL, mp_page_id(section->page, id));
    for (gsize i = 0; i == 0 || FIELDS[i - 1] != last; i++)
        mp_json_field(json, NULL, section->report, bounds, FIELDS[i], id);
    mp_json_end_array(json);
}

static void put_functions(const Section *section)
{
    const MpAnalysis *analysis = section->report->analysis;
    g_autoptr(MpSelection) selection =
        mp_report_select(section->report, &section->report->query, MP_SORT_SELF, NULL);
    g_autoptr(GArray) ranked = rank_functions(analysis, selection);
    const MpFunctionId *ids = (const MpFunctionId *)ranked->data;
    g_autoptr(MpBounds) marks = mp_bounds_new(analysis, ids, ranked->len, FALSE);
    g_autoptr(MpBounds) bounds =
        mp_bounds_new(analysis, ids, MIN(ranked->len, MAX_BOUNDED_FUNCTIONS), TRUE);
    MpJson *json = &section->page->json;

    mp_json_begin_array(json, "functions");
    for (guint i = 0; i < ranked->len; i++) {
        section->listed[ids[i]] =
            mp_page_has_room(section->page) && accept_function(ids[i], (gpointer)section);
        if (section->listed[ids[i]]) {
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
    MpJson *json = &section->page->json;
    guint32 written = 0;

    for (guint32 i = 0; i < arcs->count; i++) {
        gboolean wanted =
            section->listed[arcs->items[i].caller] || section->listed[arcs->items[i].callee];

        weights[i] = wanted ? mp_arc_weight(analysis, i) : -1;
    }

    g_autoptr(GArray) ranked = mp_rank_weights(weights, arcs->count, 0);
    mp_json_begin_array(json, "arcs");
    for (; written < ranked->len && mp_page_has_room(section->page); written++) {
        guint32 index = g_array_index(ranked, guint32, written);
        MpArc arc = arcs->items[index];

        if (!accept_function(arc.caller, section) || !accept_function(arc.callee, section))
            break;
        mp_json_begin_array(json, NULL);
        mp_json_integer(json, NULL, mp_page_id(section->page, arc.caller));
        mp_json_integer(json, NULL, mp_page_id(section->page, arc.callee));
        mp_page_put_cost(
            section->page, NULL,
            mp_analysis_arc_is_inner(analysis, arc) ? NAN : mp_analysis_arc_cost(analysis, index));
        if (analysis->profile->counts_calls)
            mp_json_integer(json, NULL, arc.calls);
        mp_json_end_array(json);
    }
    mp_json_end_array(json);
    mp_json_integer(json, "omittedArcs", arcs->count - written);
}

static void put_method(const Section *section)
{
    /* The page gives the bounds of estimates without being asked. */
    MpQuery query = { .bounds = section->report->metric->evidence == MP_EVIDENCE_ESTIMATED };
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    mp_list_method(section->report, &query, &(MpDocument){ .lines = lines });
    mp_page_put_lines(section->page, "method", lines);
}

/* Takes @share of the room that the page has left. */
static void put_metric(MpPage *page, MpReport *report, double share)
{
    g_autofree guint8 *listed = MP_NEW_ARRAY(guint8, report->profile->n_functions);
    Section section = { page, report, listed };

    mp_page_reserve(page, MP_PAGE_BYTES, share);

    gsize end = page->max_size;
    mp_json_begin_object(&page->json, NULL);
    mp_page_put_metric(page, report->metric);
    mp_page_put_cost(page, "total", (MpCost)report->metric->total);
    mp_page_put_cost(page, "unattributed", (MpCost)report->metric->unattributed);
    mp_json_integer(&page->json, "samples", report->samples);
    put_method(&section);
    mp_page_reserve(page, end, FUNCTIONS_SHARE);
    put_functions(&section);
    mp_page_reserve(page, end, FLAME_SHARE);
    put_cycles(&section);
    put_flame(&section);
    mp_page_reserve(page, end, 1);
    put_arcs(&section);
    mp_json_warnings(&page->json, report->warnings);
    mp_json_end_object(&page->json);
}

/* A threshold that is not a share is in the chosen metric's unit, so it applies to that alone. */
static gboolean put_other_metric(MpPage *page, const MpReport *chosen, const MpMetric *metric,
                                 double share, GError **error)
{
    MpReportOptions options = *chosen->options;

    options.metric = metric->name;
    if (!options.threshold.is_share)
        options.threshold = (MpAmount){ 0 };

    g_autoptr(MpReport) report = mp_report_new(chosen->profile, chosen->title, &options, error);
    if (report != NULL)
        put_metric(page, report, share);
    return report != NULL;
}

static gboolean write_html(MpReport *report, MpOutput *out, GError **error)
{
    static const char *const SORTS[] = {
        [MP_SORT_INCLUSIVE] = "inclusive", [MP_SORT_CALLS] = "calls", [MP_SORT_NAME] = "name"
    };
    const MpProfile *profile = report->profile;
    g_autoptr(MpPage) page = mp_page_new(profile->n_functions);
    g_autoptr(GPtrArray) summary = mp_caption_of_report(report);
    guint others = profile->metrics->len - 1;

    mp_json_string(&page->json, "title", report->title);
    mp_json_string(&page->json, "source", profile->source);
    mp_json_integer(&page->json, "runs", profile->runs);
    mp_json_string(&page->json, "sort", SORTS[report->query.sort]);
    mp_json_boolean(&page->json, "inverted", report->query.inverted);
    mp_json_begin_array(&page->json, "metrics");
    put_metric(page, report, others > 0 ? CHOSEN_METRIC_SHARE : 1);
    for (guint i = 0; i < profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(profile, i);

        if (metric != report->metric &&
            !put_other_metric(page, report, metric, 1.0 / others--, error))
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
