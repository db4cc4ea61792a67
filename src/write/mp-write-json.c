/* The report for programs. data/report.schema.json describes it. */
#include "write/mp-json.h"
#include "write/mp-writers.h"

#include "base/mp-memory.h"

#include <stdlib.h>

typedef struct {
    MpJson json;
    MpReport *report;
    const MpSelection *selection;
    const guint32 *ids;
    guint decimals;
} Writing;

static void put_cost(Writing *writing, const char *key, MpCost cost)
{
    mp_json_cost(&writing->json, key, cost, writing->decimals);
}

static void put_summary(Writing *writing)
{
    const MpProfile *profile = writing->report->profile;
    const MpMetric *metric = writing->report->metric;
    MpJson *json = &writing->json;

    mp_json_integer(json, "mprofc", 1);
    mp_json_metric(json, "metric", metric);
    mp_json_begin_array(json, "metrics");
    for (guint i = 0; i < profile->metrics->len; i++)
        mp_json_metric(json, NULL, mp_profile_metric(profile, i));
    mp_json_end_array(json);
    mp_json_string(json, "evidence", mp_evidence_name(metric->evidence));
    put_cost(writing, "total", (MpCost)metric->total);
    mp_json_integer(json, "samples", mp_profile_samples(profile, metric));
    mp_json_integer(json, "runs", profile->runs);
    mp_json_integer(json, "iterations", profile->iterations > 0 ? profile->iterations : MP_UNKNOWN);
    mp_json_begin_array(json, "filters");
    for (guint i = 0; i < profile->filters->len; i++)
        mp_json_string(json, NULL, profile->filters->pdata[i]);
    mp_json_end_array(json);
    put_cost(writing, "filtered_out", (MpCost)metric->filtered_out);
    put_cost(writing, "unattributed", (MpCost)metric->unattributed);
}

static void put_function(Writing *writing, MpFunctionId id)
{
    const MpAnalysis *analysis = writing->report->analysis;
    const MpFunction *function = &analysis->profile->functions[id];
    MpJson *json = &writing->json;

    mp_json_begin_object(json, NULL);
    mp_json_integer(json, "id", writing->ids[id]);
    mp_json_string(json, "name", mp_report_name(writing->report, id));
    mp_json_string(json, "symbol", function->symbol);
    mp_json_string(json, "variant", function->variant);
    mp_json_begin_array(json, "aliases");
    for (guint i = 0; function->details != NULL && i < function->details->aliases->len; i++)
        mp_json_string(json, NULL, function->details->aliases->pdata[i]);
    mp_json_end_array(json);
    mp_json_string(json, "object", function->object);
    mp_json_string(json, "file", function->file);
    mp_json_string(json, "category", function->category);
    put_cost(writing, "self", (MpCost)analysis->self[id]);
    put_cost(writing, "inclusive", mp_analysis_inclusive(analysis, id));
    mp_json_integer(json, "calls", analysis->calls[id]);
    mp_json_integer(json, "self_calls", analysis->self_calls[id]);
    mp_json_integer(json, "cycle",
                    analysis->cycle_of[id] != 0 ? (gint64)analysis->cycle_of[id] : MP_UNKNOWN);
    mp_json_end_object(json);
}

static void put_functions(Writing *writing)
{
    MpJson *json = &writing->json;

    mp_json_begin_array(json, "functions");
    for (guint32 i = 0; i < writing->selection->count; i++)
        put_function(writing, writing->selection->functions[i]);
    mp_json_end_array(json);
    mp_json_begin_object(json, "omitted");
    mp_json_integer(json, "functions", writing->selection->left_out);
    put_cost(writing, "self", (MpCost)writing->selection->left_out_self);
    mp_json_end_object(json);
}

static int compare_keys(const void *first, const void *second)
{
    guint64 a = *(const guint64 *)first;
    guint64 b = *(const guint64 *)second;

    return (a > b) - (a < b);
}

/* @keys holds a function's id above whatever goes with it, so that sorting orders by id. */
static void add_key(GArray *keys, guint32 id, guint32 payload)
{
    guint64 key = (guint64)id << 32 | payload;

    g_array_append_val(keys, key);
}

static void put_arcs(Writing *writing, const guint8 *listed)
{
    const MpAnalysis *analysis = writing->report->analysis;
    const MpArcs *arcs = analysis->arcs;
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(guint64));
    MpJson *json = &writing->json;

    mp_json_begin_array(json, "arcs");
    for (guint32 f = 0; f < writing->selection->count; f++) {
        MpFunctionId caller = writing->selection->functions[f];

        g_array_set_size(keys, 0);
        for (guint32 i = arcs->first[caller]; i < arcs->first[caller + 1]; i++) {
            if (listed[arcs->items[i].callee])
                add_key(keys, writing->ids[arcs->items[i].callee], i);
        }
        g_array_sort(keys, compare_keys);
        for (guint k = 0; k < keys->len; k++) {
            guint32 index = (guint32)g_array_index(keys, guint64, k);

            mp_json_begin_object(json, NULL);
            mp_json_integer(json, "caller", writing->ids[caller]);
            mp_json_integer(json, "callee", writing->ids[arcs->items[index].callee]);
            mp_json_integer(json, "calls", mp_analysis_arc_calls(analysis, index));
            put_cost(writing, "cost", mp_analysis_arc_cost(analysis, index));
            mp_json_end_object(json);
        }
    }
    mp_json_end_array(json);
}

static void put_cycles(Writing *writing, const guint8 *listed)
{
    const MpAnalysis *analysis = writing->report->analysis;
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(guint64));
    MpJson *json = &writing->json;

    mp_json_begin_array(json, "cycles");
    for (guint32 c = 0; c < analysis->n_cycles; c++) {
        const MpCycle *cycle = &analysis->cycles[c];

        g_array_set_size(keys, 0);
        for (guint32 m = 0; m < cycle->n_members; m++) {
            if (listed[cycle->members[m]])
                add_key(keys, writing->ids[cycle->members[m]], 0);
        }
        if (keys->len == 0)
            continue;
        g_array_sort(keys, compare_keys);
        mp_json_begin_object(json, NULL);
        mp_json_integer(json, "id", c + 1);
        mp_json_begin_array(json, "members");
        for (guint k = 0; k < keys->len; k++)
            mp_json_integer(json, NULL, (gint64)(g_array_index(keys, guint64, k) >> 32));
        mp_json_end_array(json);
        put_cost(writing, "self", (MpCost)cycle->self);
        put_cost(writing, "inclusive", cycle->inclusive);
        mp_json_integer(json, "calls", cycle->calls);
        mp_json_integer(json, "internal_calls", cycle->internal_calls);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}

static gboolean write_json(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    gboolean graph_only = report->options->call_graph && !report->options->flat;
    g_autoptr(MpSelection) selection =
        mp_report_select(report, graph_only ? MP_SORT_INCLUSIVE : MP_SORT_SELF, NULL);
    g_autofree guint8 *listed = MP_NEW_ARRAY(guint8, report->profile->n_functions);
    Writing writing = { .json.out = out,
                        .report = report,
                        .selection = selection,
                        .ids = mp_report_numbering(report)->of_function,
                        .decimals = report->metric->unit.decimals };

    for (guint32 i = 0; i < selection->count; i++)
        listed[selection->functions[i]] = TRUE;
    mp_json_begin_object(&writing.json, NULL);
    put_summary(&writing);
    put_functions(&writing);
    put_arcs(&writing, listed);
    put_cycles(&writing, listed);
    mp_json_warnings(&writing.json, report->warnings);
    mp_json_end_object(&writing.json);
    return TRUE;
}

const MpWriter mp_json_writer = { .name = "json", .extensions = ".json", .write = write_json };
