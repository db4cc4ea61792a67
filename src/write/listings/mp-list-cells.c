#include "write/listings/mp-listings.h"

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

const char *mp_table_name(const MpTable *table, const MpReport *report, MpFunctionId function)
{
    return (mp_table_is_for_people(table) ? mp_report_display_name : mp_report_name)(report,
                                                                                     function);
}

void mp_cell_estimate(MpTable *table, MpCost cost, gboolean is_estimate)
{
    mp_table_prefix(table, is_estimate ? "~" : NULL);
    mp_cell_cost(table, cost);
}

void mp_cell_cut(MpTable *table, const char *text, glong columns)
{
    if (text == NULL || !mp_table_is_for_people(table) || !g_utf8_validate(text, -1, NULL) ||
        g_utf8_strlen(text, -1) <= columns) {
        mp_cell_text(table, text);
        return;
    }

    g_autofree char *start = g_utf8_substring(text, 0, columns - 1);
    g_autofree char *cut = g_strconcat(start, "…", NULL);
    mp_cell_text(table, cut);
}

void mp_cell_object(MpTable *table, const char *object, glong columns)
{
    GString *name = mp_table_scratch(table);

    if (object != NULL)
        mp_append_object_name(name, object);
    mp_table_tone(table, MP_TONE_FAINT);
    mp_cell_cut(table, name->str, columns);
}

void mp_append_function(GString *text, const MpReport *report, MpFunctionId function)
{
    guint32 cycle = report->analysis->cycle_of[function];

    mp_append_text(text, mp_pooled_text(mp_report_display_name(report, function)));
    if (report->has_inlined && report->profile->functions[function].inlined)
        g_string_append(text, " (inlined)");
    if (cycle != 0)
        mp_append_integer(text, " <cycle ", cycle, ">");
}

void mp_cell_function(MpTable *table, MpReport *report, MpFunctionId function, gboolean numbered)
{
    GString *text = mp_table_scratch(table);

    mp_append_function(text, report, function);
    if (numbered)
        mp_append_integer(text, " [", mp_report_numbering(report)->of_function[function], "]");
    mp_cell_text(table, text->str);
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

char *mp_describe_more(gint64 count, const char *noun)
{
    MpNumberText room;

    return g_strdup_printf("(%s more %s%s)", mp_format_grouped(&room, count).data, noun,
                           mp_plural(count));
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

MpTableColumn mp_field_column(const MpReport *report, const MpQuery *query, MpField field)
{
    const MpFieldInfo *info = &mp_fields[field];
    gboolean says_nothing =
        field == MP_FIELD_INCLUSIVE
            ? report->metric->evidence == MP_EVIDENCE_NONE
            : (field == MP_FIELD_CALLS || field == MP_FIELD_SELF_PER_CALL) && !report->has_calls;

    if (field == MP_FIELD_SELF_ERROR
            ? report->self_errors == NULL || !(query->bounds || query->errors)
            : info->needs_bounds && !query->bounds)
        return (MpTableColumn){ 0 };
    return (MpTableColumn){ says_nothing ? NULL : info->title, info->key,
                            info->type == MP_TYPE_TEXT };
}

void mp_cell_field(MpTable *table, const MpReport *report, const MpBounds *bounds, MpField field,
                   MpFunctionId function)
{
    const MpAnalysis *analysis = report->analysis;
    MpFieldType type = mp_fields[field].type;

    if (!mp_table_wants_cell(table)) {
        mp_cell_blank(table);
    } else if (type == MP_TYPE_TEXT) {
        mp_cell_text(table, mp_field_text(report, field, function));
    } else if (field == MP_FIELD_CALLS) {
        mp_cell_calls(table, analysis->calls[function], '+', analysis->self_calls[function]);
    } else if (type == MP_TYPE_PERCENT) {
        mp_cell_share(table, report, (MpCost)analysis->self[function]);
    } else {
        MpCost value = mp_field_number(report, bounds, field, function);

        if (field == MP_FIELD_SELF_ERROR ||
            (field == MP_FIELD_INCLUSIVE && bounds->is_estimate[function]))
            mp_table_prefix(table, field == MP_FIELD_SELF_ERROR ? "±" : "~");
        if (type == MP_TYPE_FLAG)
            mp_cell_figure(table, mp_text(value != 0 ? "true" : "false"));
        else if (type == MP_TYPE_COUNT)
            mp_cell_count(table, isnan(value) ? MP_UNKNOWN : (gint64)value);
        else
            (type == MP_TYPE_MEAN ? mp_cell_mean : mp_cell_cost)(table, value);
    }
}
