#include "view/mp-source-lines.h"
#include "write/listings/mp-listings.h"

enum {
    MAX_SOURCE_COLUMNS = 50
};

typedef struct {
    MpReport *report;
    const MpAnnotatedLine *lines;
    guint count;
} Source;

static void put_margin_cost(MpTable *table, gint64 cost)
{
    mp_cell_cost(table, cost != 0 || !mp_table_is_for_people(table) ? (MpCost)cost : NAN);
}

static void put_text(MpTable *table, const MpAnnotatedLine *line)
{
    const char *text = line->text != NULL ? line->text : "";
    guint indent = mp_table_is_for_people(table) ? (guint)strspn(text, " ") : 0;

    mp_table_indent(table, indent);
    mp_table_tone(table, line->self == 0 && line->called == 0 ? MP_TONE_FAINT : MP_TONE_PLAIN);
    mp_cell_text(table, line->at.number == 0 && mp_table_is_for_people(table) ? "(on no known line)"
                                                                              : text + indent);
}

static void put_rows(MpTable *table, gpointer data)
{
    const Source *source = data;
    MpNumberText room;

    for (const MpAnnotatedLine *line = source->lines; line < source->lines + source->count;
         line++) {
        if (line > source->lines && line->text != NULL && line->at.number > line[-1].at.number + 1)
            mp_table_gap(table);
        mp_cell_text(table, mp_report_name(source->report, line->at.function));
        mp_cell_text(table, line->at.file);
        mp_cell_share(table, source->report, line->self != 0 ? (MpCost)line->self : NAN);
        put_margin_cost(table, line->self);
        put_margin_cost(table, line->called);
        mp_cell_figure(table, line->at.number > 0 ? mp_format_integer(&room, line->at.number)
                                                  : mp_text(""));
        put_text(table, line);
        mp_table_end_row(table);
    }
}

void mp_list_source(MpReport *report, MpDocument *document, const GArray *lines)
{
    const MpTableColumn columns[] = {
        { NULL, "name", TRUE },
        { NULL, "file", TRUE },
        { "self %", NULL, FALSE },
        { "self", "self", FALSE },
        { mp_metric_has(report->metric, MP_COLUMN_LINE_CALLED) ? "in callees" : NULL, "called",
          FALSE },
        { "line", "line", FALSE },
        { "source", "source", TRUE },
    };
    const MpAnnotatedLine *all = (const MpAnnotatedLine *)(const void *)lines->data;
    MpUnit unit = report->metric->unit;

    if (document->style == MP_STYLE_CSV) {
        mp_table_write(document, columns, G_N_ELEMENTS(columns), unit, put_rows,
                       &(Source){ report, all, lines->len });
        return;
    }
    for (guint start = 0, end = 0; start < lines->len; start = end) {
        const MpAnnotatedLine *first = &all[start];
        g_autofree char *title =
            g_strdup_printf("%s in %s", mp_report_display_name(report, first->at.function),
                            first->at.file != NULL ? first->at.file : "an unknown file");

        while (end < lines->len && all[end].at.function == first->at.function &&
               all[end].at.file == first->at.file)
            end++;
        mp_list_heading(report, document, title);
        mp_table_write(document, columns, G_N_ELEMENTS(columns), unit, put_rows,
                       &(Source){ report, first, end - start });
    }
}

static void put_hot_lines(MpTable *table, gpointer data)
{
    const Source *source = data;
    gint64 rest = source->report->metric->total;

    for (guint i = 0; i < source->count; i++) {
        const MpAnnotatedLine *line = &source->lines[i];
        g_autofree char *place = g_strdup_printf(
            "%s:%u", mp_base_name(line->at.file != NULL ? line->at.file : "?"), line->at.number);

        mp_cell_text(table, mp_report_name(source->report, line->at.function));
        mp_cell_text(table, line->at.file);
        mp_cell_count(table, line->at.number);
        mp_cell_share(table, source->report, (MpCost)line->self);
        mp_cell_cost(table, (MpCost)line->self);
        mp_cell_text(table, place);
        mp_cell_cut(table, line->text != NULL ? line->text + strspn(line->text, " ") : NULL,
                    MAX_SOURCE_COLUMNS);
        mp_cell_function(table, source->report, line->at.function, FALSE);
        mp_table_end_row(table);
        rest -= line->self;
    }
    if (rest != 0 && mp_table_is_for_people(table)) {
        mp_table_skip_to(table, 3);
        mp_cell_share(table, source->report, (MpCost)rest);
        mp_cell_cost(table, (MpCost)rest);
        mp_table_skip_to(table, 7);
        mp_table_tone(table, MP_TONE_FAINT);
        mp_cell_text(table, "(on other lines, or on no known line)");
        mp_table_end_row(table);
    }
}

void mp_list_hot_lines(MpReport *report, MpDocument *document, const GArray *lines)
{
    Source source = { report, (const MpAnnotatedLine *)(const void *)lines->data, lines->len };
    gboolean has_text = FALSE;

    for (guint i = 0; i < source.count; i++)
        has_text |= source.lines[i].text != NULL;

    const MpTableColumn columns[] = {
        { NULL, "name", TRUE },
        { NULL, "file", TRUE },
        { NULL, "line", FALSE },
        { "self %", "self_percent", FALSE },
        { "self", "self", FALSE },
        { "line", NULL, TRUE },
        { has_text ? "source" : NULL, "source", TRUE },
        { "function", NULL, TRUE },
    };
    if (lines->len == 0 && document->style != MP_STYLE_CSV)
        return;
    mp_list_heading(report, document, "Hottest lines");
    mp_table_write(document, columns, G_N_ELEMENTS(columns), report->metric->unit, put_hot_lines,
                   &source);
}
