#include "view/mp-source-lines.h"
#include "write/listings/mp-listings.h"

typedef struct {
    const MpReport *report;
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
    mp_cell_text(table, line->number == 0 && mp_table_is_for_people(table) ? "(on no known line)"
                                                                           : text + indent);
}

static void put_rows(MpTable *table, gpointer data)
{
    const Source *source = data;
    MpNumberText room;

    for (const MpAnnotatedLine *line = source->lines; line < source->lines + source->count;
         line++) {
        if (line > source->lines && line->text != NULL && line->number > line[-1].number + 1)
            mp_table_gap(table);
        mp_cell_text(table, mp_report_name(source->report, line->function));
        mp_cell_text(table, line->file);
        mp_cell_share(table, source->report, line->self != 0 ? (MpCost)line->self : NAN);
        put_margin_cost(table, line->self);
        put_margin_cost(table, line->called);
        mp_cell_figure(table,
                       line->number > 0 ? mp_format_integer(&room, line->number) : mp_text(""));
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
            g_strdup_printf("%s in %s", mp_report_name(report, first->function),
                            first->file != NULL ? first->file : "an unknown file");

        while (end < lines->len && all[end].function == first->function &&
               all[end].file == first->file)
            end++;
        mp_list_heading(report, document, title);
        mp_table_write(document, columns, G_N_ELEMENTS(columns), unit, put_rows,
                       &(Source){ report, first, end - start });
    }
}
