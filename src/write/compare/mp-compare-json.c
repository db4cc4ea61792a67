/* A comparison for programs. data/comparison.schema.json describes it. */
#include "write/compare/mp-comparison-summary.h"

#include "write/compare/mp-judgement-text.h"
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
                   row != MP_NONE ? mp_row_full_name(comparison, &comparison->rows[row]) : NULL);
}

/* @change as a fraction of @base, to six decimals. */
static void put_fraction(MpJson *json, const char *key, double change, MpCost base)
{
    double fraction = change / fabs((double)base);

    mp_json_cost(json, key, isfinite(fraction) ? round(fraction * 1e6) + 0.0 : NAN, 6);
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
    mp_json_cost(json, "samples", side->samples > 0 ? side->samples : NAN, 0);
    mp_json_begin_array(json, "totals");
    for (guint i = 0; i < side->observations->len; i++)
        put_cost(writing, NULL, mp_side_total_runs(side)[i]);
    mp_json_end_array(json);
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
    mp_json_strings(json, "filters", filters);
    if (noise->is_absent) {
        mp_json_null(json, "drift");
    } else {
        mp_json_begin_object(json, "drift");
        mp_json_cost(json, "percent", round(mp_noise_drift(noise) * 1e6), 4);
        mp_json_boolean(json, "measured", noise->is_measured);
        mp_json_end_object(json);
    }
    mp_json_boolean(json, "moved_together", comparison->moved_together);
    mp_json_string(json, "order",
                   comparison->is_sequential    ? "sequential"
                   : comparison->is_interleaved ? "interleaved"
                                                : NULL);
    put_fraction(json, "speed_change", mp_noise_has_speeds(noise) ? noise->speed_change : NAN, 1);

    g_autoptr(GPtrArray) others = mp_comparison_other_metrics(comparison);
    mp_json_strings(json, "other_metrics", others);
}

static void put_total(const Writing *writing, const MpGate *gate)
{
    const MpComparison *comparison = writing->comparison;
    MpJson *json = writing->json;

    mp_json_begin_object(json, "total");
    put_compared(writing, "base", comparison->total[MP_BASE]);
    put_cost(writing, "new", comparison->total[MP_NEW]);
    put_compared(writing, "change", comparison->total[MP_NEW] - comparison->total[MP_BASE]);
    put_fraction(json, "change_min", comparison->total_bounds.lower, comparison->total[MP_BASE]);
    put_fraction(json, "change_max", comparison->total_bounds.upper, comparison->total[MP_BASE]);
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

static void put_breakdown(const Writing *writing, MpBreakdown breakdown)
{
    put_cost(writing, "from_calls", breakdown.from_calls);
    put_cost(writing, "from_per_call", breakdown.from_per_call);
    put_row_name(writing, "caller", breakdown.caller);
}

static void put_cause(const Writing *writing, MpCause cause)
{
    const MpComparison *comparison = writing->comparison;
    const MpRow *row = cause.row != MP_NONE ? &comparison->rows[cause.row] : NULL;
    MpJson *json = writing->json;

    mp_json_begin_object(json, NULL);
    if (row != NULL)
        put_row_name(writing, "name", cause.row);
    else
        mp_json_string(json, "name", "(in no function)");
    put_cost(writing, "change", cause.change);
    mp_json_string(json, "status", row != NULL ? mp_row_status(comparison, row) : "unattributed");
    mp_json_boolean(json, "at_equal_speed", mp_causes_are_adjusted(comparison));
    put_breakdown(writing, row != NULL ? mp_row_breakdown(comparison, row)
                                       : (MpBreakdown){ NAN, NAN, .caller = MP_NONE });
    mp_json_end_object(json);
}

static void put_latency(const Writing *writing, const MpRow *row)
{
    MpJson *json = writing->json;

    mp_json_begin_object(json, "latency");
    for (gsize p = 0; p < G_N_ELEMENTS(MP_PERCENTILES); p++) {
        g_autofree char *key = g_strdup_printf("p%u", MP_PERCENTILES[p]);

        mp_json_begin_object(json, key);
        for (MpSideId id = 0; id < MP_N_SIDES; id++) {
            MpPercentile percentile =
                mp_row_percentile(writing->comparison, row, id, MP_PERCENTILES[p]);

            mp_json_begin_object(json, SIDE_NAMES[id]);
            mp_json_cost(json, "estimate", round(percentile.estimate), 0);
            mp_json_cost(json, "low", percentile.lower, 0);
            mp_json_cost(json, "high", isinf(percentile.upper) ? NAN : percentile.upper, 0);
            mp_json_end_object(json);
        }
        mp_json_end_object(json);
    }
    mp_json_end_object(json);
}

static void put_changes(const Writing *writing, const MpRow *row)
{
    const MpComparison *comparison = writing->comparison;
    MpFigures before = mp_row_figures(comparison, row, MP_BASE);
    MpFigures after = mp_row_figures(comparison, row, MP_NEW);
    MpJson *json = writing->json;

    put_figures(writing, "change",
                (MpFigures){ after.self - before.self, after.inclusive - before.inclusive,
                             mp_row_calls_change(comparison, row) });
    mp_json_begin_object(json, "noise");
    put_cost(writing, "self", mp_row_noise(comparison, row));
    put_cost(writing, "inclusive", mp_row_inclusive_noise(comparison, row));
    mp_json_end_object(json);
    mp_json_begin_object(json, "cause");
    put_breakdown(writing, mp_row_breakdown(comparison, row));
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
    mp_json_string(json, "short_name", mp_names_short(comparison->names, row->label));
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
    if (mp_row_has_latency(comparison, row))
        put_latency(writing, row);
    mp_json_string(json, "verdict", mp_verdict_name(row->verdict));
    mp_json_end_object(json);
}

static void put_judgement(const Writing *writing, const MpJudgement *judgement)
{
    static const char *const SUBJECTS[] = { "total", "function", "category", "rule" };
    static const char *const QUANTITIES[] = { "self", "inclusive", "calls", "latency" };
    static const char *const REASONS[] = { NULL,       "noise", "outlier", "estimate", "no-base",
                                           "workload", "order", "speed",   "too-small" };
    const MpComparison *comparison = writing->comparison;
    guint decimals = mp_quantity_unit(judgement->quantity, comparison->metric.unit).decimals;
    MpCost base = judgement->is_cap ? NAN : judgement->net[MP_BASE];
    g_autofree char *advice = mp_judgement_advise(comparison, judgement);
    g_autofree char *message = mp_judgement_describe(comparison, judgement);
    MpJson *json = writing->json;

    mp_json_begin_object(json, NULL);
    mp_json_string(json, "subject", SUBJECTS[judgement->subject]);
    mp_json_string(json, "name", judgement->name);
    mp_json_string(json, "key", judgement->key);
    mp_json_string(json, "quantity", QUANTITIES[judgement->quantity]);
    mp_json_cost(json, "base", judgement->is_cap ? NAN : judgement->value[MP_BASE], decimals);
    mp_json_cost(json, "new", judgement->value[MP_NEW], decimals);
    mp_json_cost(json, "limit",
                 judgement->limit - judgement->net[MP_NEW] + judgement->value[MP_NEW], decimals);
    mp_json_cost(json, "net_change", judgement->net[MP_NEW] - base, decimals);
    put_fraction(json, "change_min", judgement->bounds.lower, base);
    put_fraction(json, "change_max", judgement->bounds.upper, base);
    put_fraction(json, "change_at_equal_speed", judgement->adjusted.estimate, base);
    mp_json_cost(json, "noise", judgement->noise, decimals);
    put_row_name(writing, "new_function", judgement->new_function);
    mp_json_string(json, "verdict", mp_verdict_name(judgement->verdict));
    mp_json_string(json, "reason", REASONS[judgement->reason]);
    mp_json_integer(json, "runs_needed", judgement->runs_needed);
    mp_json_integer(json, "samples_needed", judgement->samples_needed);
    mp_json_string(json, "message", message);
    mp_json_string(json, "advice", advice);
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
    mp_json_begin_array(json, "causes");
    for (guint i = 0; i < report->causes->len; i++)
        put_cause(&writing, g_array_index(report->causes, MpCause, i));
    mp_json_end_array(json);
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
