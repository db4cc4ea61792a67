/* The report for programs. data/report.schema.json describes it. */
#include "view/mp-call-graph.h"
#include "view/mp-groups.h"
#include "view/mp-request.h"
#include "view/mp-source-lines.h"
#include "view/mp-tree-view.h"
#include "write/compare/mp-comparison-writers.h"
#include "write/mp-json.h"

#include "analyze/mp-latency.h"
#include "base/mp-memory.h"
#include "base/mp-sort.h"

typedef struct {
    MpJson json;
    MpReport *report;
    const MpSelection *selection;
    const guint32 *ids;
    const MpBounds *bounds;
    const guint8 *matched; /* by --callers, or NULL */
    guint decimals;
} Writer;

static void put_cost(Writer *writer, const char *key, MpCost cost)
{
    mp_json_cost(&writer->json, key, cost, writer->decimals);
}

static void put_summary(Writer *writer)
{
    const MpProfile *profile = writer->report->profile;
    const MpMetric *metric = writer->report->metric;
    MpJson *json = &writer->json;

    mp_json_integer(json, "mprofc", 1);
    mp_json_metric(json, "metric", metric);
    mp_json_begin_array(json, "metrics");
    for (guint i = 0; i < profile->metrics->len; i++)
        mp_json_metric(json, NULL, mp_profile_metric(profile, i));
    mp_json_end_array(json);
    mp_json_string(json, "evidence", mp_evidence_name(metric->evidence));
    put_cost(writer, "total", (MpCost)metric->total);
    mp_json_integer(json, "samples", writer->report->samples);
    mp_json_integer(json, "runs", profile->runs);
    mp_json_integer(json, "iterations", profile->iterations > 0 ? profile->iterations : MP_UNKNOWN);
    mp_json_strings(json, "filters", profile->filters);
    put_cost(writer, "filtered_out", (MpCost)metric->filtered_out);
    put_cost(writer, "overhead_removed", (MpCost)metric->overhead_removed);
    put_cost(writer, "unattributed", (MpCost)metric->unattributed);
}

static void put_categories(Writer *writer)
{
    g_autoptr(GArray) categories = mp_report_groups(writer->report, MP_GROUP_BY_CATEGORY);
    MpJson *json = &writer->json;

    mp_json_begin_array(json, "categories");
    for (guint i = 0; i < categories->len; i++) {
        mp_json_begin_object(json, NULL);
        mp_json_string(json, "name", g_array_index(categories, MpGroup, i).name);
        put_cost(writer, "self", (MpCost)g_array_index(categories, MpGroup, i).self);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}

static void put_buckets(MpJson *json, const char *key, const GArray *buckets)
{
    mp_json_begin_array(json, key);
    for (guint i = 0; i < buckets->len; i++) {
        const MpBucket *bucket = &g_array_index(buckets, MpBucket, i);

        mp_json_begin_object(json, NULL);
        mp_json_integer(json, "low", bucket->low);
        mp_json_integer(json, "high", bucket->high);
        mp_json_integer(json, "calls", bucket->calls);
        mp_json_integer(json, "time", bucket->time);
        mp_json_integer(json, "last_call", bucket->last_call);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}

static void put_percentile(MpJson *json, const char *key, const MpBucket *bucket)
{
    if (bucket == NULL) {
        mp_json_null(json, key);
        return;
    }
    mp_json_begin_object(json, key);
    mp_json_integer(json, "low", bucket->low);
    mp_json_integer(json, "high", bucket->high);
    mp_json_end_object(json);
}

static void put_details(Writer *writer, MpFunctionId id, const MpDetails *details)
{
    MpJson *json = &writer->json;

    if (details->work != MP_UNKNOWN) {
        mp_json_begin_object(json, "work");
        mp_json_integer(json, "amount", details->work);
        mp_json_string(json, "unit", details->work_unit);
        mp_json_cost(json, "per_second", mp_work_per_second(writer->report->analysis, id), 0);
        mp_json_end_object(json);
    }
    if (details->latency->len > 0) {
        g_autoptr(GArray) coarse = mp_latency_coarse(details->latency);

        mp_json_begin_object(json, "latency");
        put_percentile(json, "p50", mp_latency_percentile(details->latency, 50));
        put_percentile(json, "p90", mp_latency_percentile(details->latency, 90));
        put_percentile(json, "p99", mp_latency_percentile(details->latency, 99));
        put_buckets(json, "buckets", coarse);
        put_buckets(json, "histogram", details->latency);
        mp_json_end_object(json);
    }
}

static void put_function(Writer *writer, MpFunctionId id)
{
    const MpDetails *details = writer->report->profile->functions[id].details;
    MpJson *json = &writer->json;

    mp_json_begin_object(json, NULL);
    mp_json_integer(json, "id", writer->ids[id]);
    for (MpField field = 0; field < MP_N_FIELDS; field++) {
        const MpFieldInfo *info = &mp_fields[field];

        if (info->key != NULL && info->type != MP_TYPE_PERCENT &&
            (!info->needs_bounds || writer->selection->query.bounds))
            mp_json_field(json, info->key, writer->report, writer->bounds, field, id);
    }
    mp_json_strings(json, "aliases", details != NULL ? details->aliases : NULL);
    if (details != NULL)
        put_details(writer, id, details);
    mp_json_end_object(json);
}

static void put_functions(Writer *writer)
{
    MpJson *json = &writer->json;

    mp_json_begin_array(json, "functions");
    mp_names_expect(writer->report->names, writer->selection->count);
    for (guint32 i = 0; i < writer->selection->count; i++)
        put_function(writer, writer->selection->functions[i]);
    mp_json_end_array(json);
    mp_json_begin_object(json, "omitted");
    mp_json_integer(json, "functions", writer->selection->left_out);
    put_cost(writer, "self", (MpCost)writer->selection->left_out_self);
    mp_json_end_object(json);
}

static guint64 callee_key(guint32 arc, guint index G_GNUC_UNUSED, gconstpointer data)
{
    const Writer *writer = data;

    return writer->ids[writer->report->analysis->arcs->items[arc].callee];
}

static void put_arcs(Writer *writer, const guint8 *listed)
{
    const MpAnalysis *analysis = writer->report->analysis;
    const MpArcs *arcs = analysis->arcs;
    g_autofree guint32 *found = MP_NEW_ARRAY(guint32, analysis->n_functions);
    MpJson *json = &writer->json;

    mp_json_begin_array(json, "arcs");
    for (guint32 f = 0; f < writer->selection->count; f++) {
        MpFunctionId caller = writer->selection->functions[f];
        guint32 count = 0;

        for (guint32 i = arcs->first[caller]; i < arcs->first[caller + 1]; i++) {
            if (listed[arcs->items[i].callee] &&
                (writer->matched == NULL || writer->matched[caller] ||
                 writer->matched[arcs->items[i].callee]))
                found[count++] = i;
        }
        if (count > 1)
            mp_sort(found, count,
                    &(MpOrder){ .n_numbers = 1, .number = callee_key, .data = writer });
        for (guint32 i = 0; i < count; i++) {
            mp_json_begin_object(json, NULL);
            mp_json_integer(json, "caller", writer->ids[caller]);
            mp_json_integer(json, "callee", writer->ids[arcs->items[found[i]].callee]);
            mp_json_integer(json, "calls", mp_analysis_arc_calls(analysis, found[i]));
            put_cost(writer, "cost", mp_analysis_arc_cost(analysis, found[i]));
            if (mp_analysis_arc_is_inner(analysis, arcs->items[found[i]]))
                put_cost(writer, "cost_in_cycle", mp_analysis_inner_arc_cost(analysis, found[i]));
            mp_json_end_object(json);
        }
    }
    mp_json_end_array(json);
}

static void put_cycle(Writer *writer, guint32 index, const guint8 *listed)
{
    const MpCycle *cycle = &writer->report->analysis->cycles[index];
    MpNeighbours members = mp_report_neighbours(writer->report, &(MpQuery){ 0 },
                                                (MpEntry){ MP_NONE, index }, MP_MEMBERS);
    MpJson *json = &writer->json;
    guint first = 0;

    while (first < members.count && !listed[members.items[first].function])
        first++;
    if (first == members.count)
        return;
    mp_json_begin_object(json, NULL);
    mp_json_integer(json, "id", index + 1);
    mp_json_integer(json, "size", cycle->n_members);
    mp_json_begin_array(json, "members");
    for (guint m = first; m < members.count; m++) {
        if (listed[members.items[m].function])
            mp_json_integer(json, NULL, writer->ids[members.items[m].function]);
    }
    mp_json_end_array(json);
    put_cost(writer, "self", (MpCost)cycle->self);
    put_cost(writer, "inclusive", cycle->inclusive);
    mp_json_integer(json, "calls", cycle->calls);
    mp_json_integer(json, "internal_calls", cycle->internal_calls);
    mp_json_end_object(json);
}

static void put_tree(Writer *writer, const GArray *rows)
{
    MpJson *json = &writer->json;

    mp_json_begin_array(json, "tree");
    for (guint i = 0; i < rows->len; i++) {
        const MpTreeRow *row = &g_array_index(rows, MpTreeRow, i);
        gboolean named = row->function != MP_NONE;

        mp_json_begin_object(json, NULL);
        mp_json_integer(json, "parent", row->parent != MP_NONE ? (gint64)row->parent : MP_UNKNOWN);
        mp_json_integer(json, "depth", row->depth);
        mp_json_integer(json, "function", named ? (gint64)writer->ids[row->function] : MP_UNKNOWN);
        mp_json_string(json, "name", named ? mp_report_name(writer->report, row->function) : NULL);
        put_cost(writer, "cost", (MpCost)row->cost);
        put_cost(writer, "self", mp_known(row->self));
        mp_json_integer(json, "calls", row->calls);
        mp_json_boolean(json, "is_estimate", row->is_estimate);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}

static void put_lines(Writer *writer, const char *key, const GArray *lines)
{
    gboolean knows_calls = mp_metric_has(writer->report->metric, MP_COLUMN_LINE_CALLED);
    MpJson *json = &writer->json;

    mp_json_begin_array(json, key);
    for (guint i = 0; i < lines->len; i++) {
        const MpAnnotatedLine *line = &g_array_index(lines, MpAnnotatedLine, i);

        mp_json_begin_object(json, NULL);
        mp_json_integer(json, "function", writer->ids[line->at.function]);
        mp_json_string(json, "file", line->at.file);
        mp_json_integer(json, "line", line->at.number > 0 ? (gint64)line->at.number : MP_UNKNOWN);
        put_cost(writer, "self", (MpCost)line->self);
        put_cost(writer, "called", knows_calls ? (MpCost)line->called : NAN);
        mp_json_string(json, "source", line->text);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}

/* Returns: (transfer full) (nullable): the @matched functions and those at their arcs' far ends. */
static guint8 *with_neighbours(const MpAnalysis *analysis, const guint8 *matched)
{
    guint8 *wanted = matched != NULL ? g_memdup2(matched, MAX(analysis->n_functions, 1)) : NULL;

    for (guint32 i = 0; matched != NULL && i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];

        if (matched[arc.caller] || matched[arc.callee])
            wanted[arc.caller] = wanted[arc.callee] = TRUE;
    }
    return wanted;
}

static gboolean write_json(MpReport *report, MpOutput *out, GError **error)
{
    const MpReportOptions *options = report->options;
    g_auto(MpRequest) request = { 0 };
    MpQuery query = report->query;

    query.full_names = TRUE;
    if (!mp_request_prepare(&request, report, error))
        return FALSE;

    gboolean graph_only = (options->call_graph || request.callers != NULL) && !options->flat;
    g_autofree guint8 *wanted = with_neighbours(report->analysis, request.callers);
    g_autoptr(MpSelection) selection =
        mp_report_select(report, &query, graph_only ? MP_SORT_INCLUSIVE : MP_SORT_SELF, wanted);
    g_autofree guint8 *listed = mp_selection_marks(selection, report);
    Writer writer = { .json.out = out,
                      .report = report,
                      .selection = selection,
                      .ids = mp_report_numbering(report)->of_function,
                      .bounds = mp_report_bounds(report, selection),
                      .matched = request.callers,

                      .decimals = report->metric->unit.decimals };

    mp_json_begin_object(&writer.json, NULL);
    put_summary(&writer);
    put_categories(&writer);
    put_functions(&writer);
    put_arcs(&writer, listed);
    mp_json_begin_array(&writer.json, "cycles");
    for (guint32 c = 0; c < report->analysis->n_cycles; c++)
        put_cycle(&writer, c, listed);
    mp_json_end_array(&writer.json);
    if (request.tree != NULL)
        put_tree(&writer, request.tree);
    if (request.source != NULL)
        put_lines(&writer, "lines", request.source);
    if (request.hot_lines != NULL)
        put_lines(&writer, "hot_lines", request.hot_lines);
    mp_json_warnings(&writer.json, report->warnings);
    mp_json_end_object(&writer.json);
    return TRUE;
}

const MpWriter mp_json_writer = { .name = "json",
                                  .extensions = ".json",
                                  .write = write_json,
                                  .write_comparison = mp_write_comparison_json };
