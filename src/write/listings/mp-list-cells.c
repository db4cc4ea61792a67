#include "write/listings/mp-listings.h"

#include <math.h>

void mp_list_heading(const MpReport *report, MpDocument *document, const char *title)
{
    const MpMetric *metric = report->metric;
    gboolean unit_says_it = g_str_has_suffix(metric->name, metric->unit.name);
    gboolean cells_have_units =
        strcmp(metric->unit.name, MP_NANOSECONDS) == 0 || strcmp(metric->unit.name, MP_BYTES) == 0;

    if (strcmp(metric->name, MP_COUNT) == 0 && strcmp(metric->unit.name, MP_NANOSECONDS) == 0)
        mp_document_heading(document, "%s (time)", title);
    else if ((cells_have_units && strcmp(metric->name, MP_COUNT) != 0) ||
             strcmp(metric->unit.name, MP_COUNT) == 0)
        mp_document_heading(document, "%s (%s)", title, metric->name);
    else if (unit_says_it || strcmp(metric->name, MP_COUNT) == 0)
        mp_document_heading(document, "%s (%s)", title, metric->unit.name);
    else
        mp_document_heading(document, "%s (%s, %s)", title, metric->name, metric->unit.name);
}

void mp_cell_function(MpTable *table, const MpReport *report, MpFunctionId function,
                      const MpNumbering *numbering, GString *scratch)
{
    guint32 cycle = report->analysis->cycle_of[function];

    if (!mp_table_wants_cell(table)) {
        mp_cell_blank(table);
        return;
    }

    const char *name = mp_report_name(report, function);
    if ((cycle == 0 && numbering == NULL) || !mp_table_is_for_people(table)) {
        mp_cell_text(table, name);
        return;
    }
    mp_append_text(g_string_truncate(scratch, 0), mp_pooled_text(name));
    if (cycle != 0)
        mp_append_integer(scratch, " <cycle ", cycle, ">");
    if (numbering != NULL)
        mp_append_integer(scratch, " [", numbering->of_function[function], "]");
    mp_cell_text(table, scratch->str);
}

void mp_cell_calls(MpTable *table, gint64 first, char joiner, gint64 second)
{
    if (first == MP_UNKNOWN || second <= 0 || !mp_table_is_for_people(table)) {
        mp_cell_count(table, first);
        return;
    }

    MpNumberText room;
    char both[2 * sizeof room];
    char *end = g_stpcpy(both, mp_format_grouped(&room, first).data);

    *end++ = joiner;
    end = g_stpcpy(end, mp_format_grouped(&room, second).data);
    mp_cell_figure(table, mp_text_between(both, end));
}

void mp_cell_share(MpTable *table, const MpReport *report, MpCost cost)
{
    double percent = mp_report_percent(report, cost);

    if (fabs(percent) >= 5)
        mp_table_tone(table, MP_TONE_WARNING);
    else if (fabs(percent) < 0.05)
        mp_table_tone(table, MP_TONE_FAINT);
    mp_cell_percent(table, percent);
}

gboolean mp_report_has_calls(const MpReport *report)
{
    for (MpFunctionId id = 0; id < report->analysis->n_functions; id++) {
        if (report->analysis->active[id] && report->analysis->calls[id] != MP_UNKNOWN)
            return TRUE;
    }
    return FALSE;
}

void mp_list_left_out(const MpReport *report, MpDocument *document, const MpSelection *selection)
{
    g_autofree char *self =
        mp_describe_cost((MpCost)selection->left_out_self, report->metric->unit);
    MpNumberText room;

    if (selection->left_out > 0) {
        mp_document_line(document, MP_TONE_FAINT, "(%s more function%s, with a self cost of %s)",
                         mp_format_grouped(&room, selection->left_out).data,
                         mp_plural(selection->left_out), self);
    }
}

void mp_cells_inclusive(MpTable *table, const MpReport *report, const MpBounds *bounds,
                        MpFunctionId function)
{
    mp_table_prefix(table, bounds->is_estimate[function] ? "~" : NULL);
    mp_cell_cost(table, mp_analysis_inclusive(report->analysis, function));
    mp_cell_cost(table, bounds->least != NULL ? (MpCost)bounds->least[function] : 0);
    mp_cell_cost(table, bounds->most != NULL ? (MpCost)bounds->most[function] : 0);
}
