/* A comparison for programs. data/comparison.schema.json describes it. */
#include "write/compare/mp-comparison-summary.h"

#include "analyze/compare/mp-cause.h"
#include "write/mp-json.h"

#include <math.h>

static const char *const SIDE_NAMES[MP_N_SIDES] = { "base", "new" };

typedef struct {
    MpJson *json;
    const MpComparison *comparison;
} Writing;

static void put_cost(const Writing *writing, const char *key, MpCost cost)
{
    mp_json_cost(writing->json, key, cost, writing->comparison->metric.unit.decimals);
}

/* A figure that takes both sides, and so is null without a base. */
static void put_compared(const Writing *writing, const char *key, MpCost cost)
{
    put_cost(writing, key, mp_comparison_has_base(writing->comparison) ? cost : NAN);
}

static void put_row_name(const Writing *writing, const char *key, guint32 row)
{
    const MpComparison *comparison = writing->comparison;

    mp_json_string(writing->json, key,
                   row != MP_NONE ? mp_row_name(comparison, &comparison->rows[row]) : NULL);
}

static void put_side(const Writing *writing, MpSideId id)
{
    const MpSide *side = writing->comparison->sides[id];
    MpJson *json = writing->json;

    if (side == NULL) {
        mp_json_null(json, SIDE_NAMES[id]);
        return;
    }
    mp_json_begin_object(json, SIDE_NAMES[id]);
    mp_json_string(json, "title", side->title);
    mp_json_integer(json, "runs", side->profile->runs);
    mp_json_integer(json, "iterations",
                    side->profile->iterations > 0 ? side->profile->iterations : MP_UNKNOWN);
    mp_json_cost(json, "samples", side->metric->kind == MP_KIND_SAMPLED ? side->samples : NAN, 0);
    mp_json_end_object(json);
}

static void put_basis(const Writing *writing)
{
    const MpComparison *comparison = writing->comparison;
    const GPtrArray *filters = comparison->sides[MP_NEW]->profile->filters;
    const MpNoise *noise = comparison->noise;
    MpJson *json = writing->json;

    mp_json_string(json, "evidence", mp_evidence_name(comparison->metric.evidence));
    mp_json_string(json, "per", comparison->per_iteration ? "iteration" : "run");
    mp_json_begin_object(json, "inputs");
    put_side(writing, MP_BASE);
    put_side(writing, MP_NEW);
    mp_json_end_object(json);
    mp_json_begin_array(json, "filters");
    for (guint i = 0; i < filters->len; i++)
        mp_json_string(json, NULL, filters->pdata[i]);
    mp_json_end_array(json);
    if (noise->is_exact) {
        mp_json_null(json, "drift");
    } else {
        mp_json_begin_object(json, "drift");
        mp_json_cost(json, "percent", round(noise->drift * 1e6), 4);
        mp_json_boolean(json, "measured", noise->is_measured);
        mp_json_end_object(json);
    }
    mp_json_boolean(json, "moved_together", mp_moved_together(comparison));
}

static void put_total(const Writing *writing, const MpGate *gate)
{
    const MpComparison *comparison = writing->comparison;
    MpJson *json = writing->json;

    mp_json_begin_object(json, "total");
    put_compared(writing, "base", comparison->total[MP_BASE]);
    put_cost(writing, "new", comparison->total[MP_NEW]);
    put_compared(writing, "change", comparison->total[MP_NEW] - comparison->total[MP_BASE]);
    put_compared(writing, "noise", comparison->total_noise);
    mp_json_string(json, "verdict", gate != NULL ? mp_verdict_name(gate->total_verdict) : NULL);
    mp_json_end_object(json);
}

static void put_unattributed(const Writing *writing)
{
    const MpCost *costs = writing->comparison->unattributed;

    mp_json_begin_object(writing->json, "unattributed");
    put_compared(writing, "base", costs[MP_BASE]);
    put_cost(writing, "new", costs[MP_NEW]);
    put_compared(writing, "change", costs[MP_NEW] - costs[MP_BASE]);
    put_compared(writing, "noise", writing->comparison->unattributed_noise);
    mp_json_end_object(writing->json);
}

static void put_figures(const Writing *writing, const char *key, MpFigures figures)
{
    mp_json_begin_object(writing->json, key);
    put_cost(writing, "self", figures.self);
    put_cost(writing, "inclusive", figures.inclusive);
    mp_json_cost(writing->json, "calls", figures.calls, 0);
    mp_json_end_object(writing->json);
}

static void put_changes(const Writing *writing, const MpRow *row)
{
    const MpComparison *comparison = writing->comparison;
    MpFigures before = mp_row_figures(comparison, row, MP_BASE);
    MpFigures after = mp_row_figures(comparison, row, MP_NEW);
    MpCause cause = mp_cause_find(comparison, row);
    MpJson *json = writing->json;

    put_figures(writing, "change",
                (MpFigures){ after.self - before.self, after.inclusive - before.inclusive,
                             mp_row_calls_change(comparison, row) });
    mp_json_begin_object(json, "noise");
    put_cost(writing, "self", row->noise);
    put_cost(writing, "inclusive", mp_row_inclusive_noise(comparison, row));
    mp_json_end_object(json);
    mp_json_begin_object(json, "cause");
    put_cost(writing, "from_calls", cause.from_calls);
    put_cost(writing, "from_per_call", cause.from_per_call);
    put_row_name(writing, "caller", cause.caller);
    mp_json_end_object(json);
}

static void put_function(const Writing *writing, const MpRowSelection *selection, guint32 index)
{
    const MpComparison *comparison = writing->comparison;
    const MpRow *row = &comparison->rows[index];
    const MpFunction *label = &comparison->labels->functions[row->label];
    MpJson *json = writing->json;

    mp_json_begin_object(json, NULL);
    put_row_name(writing, "name", index);
    mp_json_string(json, "symbol", label->symbol);
    mp_json_string(json, "object", label->object);
    mp_json_string(json, "file", label->file);
    mp_json_string(json, "category", label->category);
    mp_json_string(json, "status", mp_row_status(comparison, row));
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (mp_row_is_on(row, id))
            put_figures(writing, SIDE_NAMES[id], mp_row_figures(comparison, row, id));
        else
            mp_json_null(json, SIDE_NAMES[id]);
    }
    mp_json_boolean(json, "inclusive_is_estimate", mp_row_has_estimate(selection, row));
    if (mp_comparison_has_base(comparison)) {
        put_changes(writing, row);
    } else {
        mp_json_null(json, "change");
        mp_json_null(json, "noise");
        mp_json_null(json, "cause");
    }
    mp_json_string(json, "verdict", mp_verdict_name(row->verdict));
    mp_json_end_object(json);
}

static void put_judgement(const Writing *writing, const MpJudgement *judgement)
{
    static const char *const SUBJECTS[] = { "total", "function", "category", "rule" };
    static const char *const QUANTITIES[] = { "self", "inclusive", "calls" };
    const MpComparison *comparison = writing->comparison;
    guint decimals =
        judgement->quantity == MP_QUANTITY_CALLS ? 0 : comparison->metric.unit.decimals;
    g_autofree char *message = mp_judgement_describe(comparison, judgement);
    MpJson *json = writing->json;

    mp_json_begin_object(json, NULL);
    mp_json_string(json, "subject", SUBJECTS[judgement->subject]);
    mp_json_string(json, "name", judgement->name);
    mp_json_string(json, "key", judgement->key);
    mp_json_string(json, "quantity", QUANTITIES[judgement->quantity]);
    mp_json_cost(json, "base", judgement->is_cap ? NAN : judgement->value[MP_BASE], decimals);
    mp_json_cost(json, "new", judgement->value[MP_NEW], decimals);
    mp_json_cost(json, "limit", judgement->limit, decimals);
    mp_json_cost(json, "noise", judgement->noise, decimals);
    put_row_name(writing, "new_function", judgement->new_function);
    mp_json_string(json, "verdict", mp_verdict_name(judgement->verdict));
    mp_json_integer(json, "runs_needed", judgement->runs_needed);
    mp_json_integer(json, "samples_needed", judgement->samples_needed);
    mp_json_string(json, "message", message);
    mp_json_end_object(json);
}

gboolean mp_write_comparison_json(const MpComparisonReport *report, MpOutput *out,
                                  GError **error G_GNUC_UNUSED)
{
    MpJson *json = &(MpJson){ .out = out };
    const MpGate *gate = report->gate;
    const Writing writing = { json, report->comparison };
    g_auto(MpRowSelection) selection = mp_comparison_select(report, 0);

    mp_json_begin_object(json, NULL);
    mp_json_integer(json, "mprofc", 1);
    mp_json_string(json, "verdict", gate != NULL ? mp_verdict_name(gate->verdict) : NULL);
    mp_json_metric(json, "metric", &report->comparison->metric);
    put_basis(&writing);
    put_total(&writing, gate);
    put_unattributed(&writing);
    mp_json_begin_array(json, "judgements");
    for (guint i = 0; gate != NULL && i < gate->judgements->len; i++)
        put_judgement(&writing, &g_array_index(gate->judgements, MpJudgement, i));
    mp_json_end_array(json);
    mp_json_begin_array(json, "functions");
    for (guint i = 0; i < selection.rows->len; i++)
        put_function(&writing, &selection, g_array_index(selection.rows, guint32, i));
    mp_json_end_array(json);
    mp_json_begin_object(json, "omitted");
    mp_json_integer(json, "functions", selection.left_out);
    put_compared(&writing, "base", selection.left_out_self[MP_BASE]);
    put_cost(&writing, "new", selection.left_out_self[MP_NEW]);
    mp_json_end_object(json);
    mp_json_warnings(json, report->comparison->warnings);
    mp_json_end_object(json);
    return TRUE;
}
