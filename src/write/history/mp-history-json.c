/* A history for programs. data/history.schema.json describes it. */
#include "write/history/mp-history-writers.h"

void mp_history_put_cost(const MpHistoryReport *report, MpJson *json, const char *key, double cost)
{
    mp_json_cost(json, key, mp_history_stored_cost(report, cost), report->unit.decimals);
}

static void put_point(const MpHistoryReport *report, MpJson *json, guint index)
{
    const MpHistory *history = report->history;
    const MpPoint *point = mp_history_point(history, index);

    mp_json_begin_object(json, NULL);
    mp_json_string(json, "name", point->name);
    mp_json_string(json, "commit", point->commit);
    mp_json_string(json, "parent", point->parent);
    mp_json_string(json, "subject", point->subject);
    mp_json_integer(json, "time", point->time);
    mp_json_string(json, "machine", point->machine);
    mp_json_integer(json, "runs", point->runs);
    mp_history_put_cost(report, json, "total", history->totals[index]);
    mp_history_put_cost(report, json, "total_at_equal_speed", mp_history_total(history, index));
    mp_json_end_object(json);
}

static void put_cause(const MpHistoryReport *report, MpJson *json, const MpFindingCause *cause)
{
    const MpShift *shift = &cause->shift;

    mp_json_begin_object(json, NULL);
    mp_json_string(json, "name", mp_history_name(report->history, cause->track, FALSE));
    mp_json_string(json, "short_name", mp_history_name(report->history, cause->track, TRUE));
    mp_history_put_cost(report, json, "change", cause->change);
    mp_history_put_cost(report, json, "noise", mp_history_margin(report->history, shift));
    mp_history_put_cost(report, json, "base", shift->before);
    mp_history_put_cost(report, json, "new", shift->after);
    mp_json_end_object(json);
}

static void put_fraction(MpJson *json, const char *key, const MpFinding *finding, double change)
{
    mp_json_cost(json, key, mp_finding_fraction(finding, change) * 1e6, 6);
}

static void put_finding(const MpHistoryReport *report, MpJson *json, const MpFinding *finding)
{
    const MpShift *shift = &finding->shift;
    double change = mp_shift_change(shift), margin = mp_history_margin(report->history, shift);

    mp_json_begin_object(json, NULL);
    mp_json_string(json, "kind", mp_finding_kind_name(finding->kind));
    mp_json_integer(json, "from", shift->from);
    mp_json_integer(json, "to", shift->to);
    mp_json_integer(json, "to_min", mp_shift_is_step(shift) ? shift->earliest : MP_UNKNOWN);
    mp_json_integer(json, "to_max", mp_shift_is_step(shift) ? shift->latest : MP_UNKNOWN);
    put_fraction(json, "change", finding, change);
    put_fraction(json, "change_min", finding, change - margin);
    put_fraction(json, "change_max", finding, change + margin);
    mp_history_put_cost(report, json, "base", shift->before);
    mp_history_put_cost(report, json, "new", shift->after);
    mp_json_boolean(json, "new_machine", finding->is_new_machine);
    mp_json_begin_array(json, "causes");
    for (guint i = 0; i < mp_finding_count_causes(report, finding); i++)
        put_cause(report, json, mp_finding_cause(finding, i));
    mp_json_end_array(json);
    mp_json_end_object(json);
}

void mp_history_put_json(const MpHistoryReport *report, MpJson *json)
{
    const MpHistory *history = report->history;
    const MpProfile *functions = history->timeline->functions;

    mp_json_integer(json, "mprofc", 1);
    mp_json_metric(json, "metric", mp_timeline_metric(history->timeline));
    mp_json_string(json, "per", functions->iterations > 0 ? "iteration" : "run");
    mp_json_strings(json, "filters", functions->filters);
    mp_history_put_cost(report, json, "threshold", history->threshold);
    mp_json_begin_array(json, "points");
    for (guint i = 0; i < history->n_points; i++)
        put_point(report, json, i);
    mp_json_end_array(json);
    mp_json_begin_array(json, "changes");
    for (guint i = 0; i < report->findings->len; i++)
        put_finding(report, json, report->findings->pdata[i]);
    mp_json_end_array(json);
    mp_json_integer(json, "omitted_changes", history->findings->len - report->findings->len);
    mp_json_warnings(json, history->timeline->warnings);
}

static void write_json(const MpHistoryReport *report, MpOutput *out)
{
    MpJson *json = &(MpJson){ .out = out };

    mp_json_begin_object(json, NULL);
    mp_history_put_json(report, json);
    mp_json_end_object(json);
}

const MpWriter mp_history_json_writer = { "json", ".json", .write_history = write_json };
