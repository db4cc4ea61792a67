#include "write/mp-table.h"

#include <math.h>

enum {
    COLUMN_GAP = 2,
    MAX_HELD_BYTES = 12 << 20, /* some 100,000 rows; after them, columns can only widen */
};

/* A cell of text that waits for its column's width. Its bytes follow it. */
typedef struct {
    guint32 len, width;
    guint16 indent;
    guint8 tone, column;
} HeldCell;

struct MpTable {
    MpDocument *document;
    const MpTableColumn *columns;
    guint n_columns;
    MpUnit unit;
    gsize *widths;
    guint last_shown;
    GString *escaped;
    GString *held;

    guint column;
    gboolean row_started;
    MpTone tone;
    guint indent;
    const char *prefix;
};

gboolean mp_table_is_for_people(const MpTable *table)
{
    return table->document->style != MP_STYLE_CSV;
}

static const char *heading(const MpTable *table, guint column)
{
    return mp_table_is_for_people(table) ? table->columns[column].title
                                         : table->columns[column].key;
}

gboolean mp_table_wants_cell(const MpTable *table)
{
    return heading(table, table->column) != NULL;
}

void mp_table_tone(MpTable *table, MpTone tone)
{
    table->tone = tone;
}

void mp_table_indent(MpTable *table, guint columns)
{
    table->indent = columns;
}

void mp_table_prefix(MpTable *table, const char *prefix)
{
    table->prefix = prefix;
}

/* Blank cells are not held, but for the last of a row, which ends it. */
static void hold_cell(MpTable *table, MpText prefix, MpText text)
{
    gboolean last = table->column == table->last_shown;

    if (text.len == 0 && !last)
        return;
    prefix.len = text.len > 0 ? prefix.len : 0;

    HeldCell cell = { .len = (guint32)(prefix.len + text.len),
                      .indent = (guint16)table->indent,
                      .tone = (guint8)table->tone,
                      .column = (guint8)table->column };
    gsize start = table->held->len;
    char *bytes =
        g_string_set_size(table->held, start + sizeof cell + cell.len)->str + start + sizeof cell;

    memcpy(mempcpy(bytes, prefix.data, prefix.len), text.data, text.len);
    if (!last || !table->columns[cell.column].left) {
        cell.width = (guint32)(cell.indent + mp_display_width((MpText){ bytes, cell.len }));
        table->widths[cell.column] = MAX(table->widths[cell.column], cell.width);
    }
    memcpy(bytes - sizeof cell, &cell, sizeof cell);
}

static void put_held_rows(MpTable *table)
{
    MpOutput *out = table->document->out;
    g_autofree gsize *starts = g_new0(gsize, table->n_columns + 1);
    gsize at = 0; /* the screen column that has been reached */
    HeldCell cell;

    for (guint i = 0; i < table->n_columns; i++)
        starts[i + 1] = starts[i] + (heading(table, i) != NULL ? table->widths[i] + COLUMN_GAP : 0);
    for (gsize next = 0; next < table->held->len; next += sizeof cell + cell.len) {
        memcpy(&cell, table->held->str + next, sizeof cell);

        gboolean left = table->columns[cell.column].left;
        gsize start = starts[cell.column] + (left ? 0 : table->widths[cell.column] - cell.width);
        if (cell.len > 0) {
            mp_put_repeated(out, ' ', start + cell.indent - at);
            if (cell.tone != MP_TONE_PLAIN)
                mp_put(out, mp_document_tone_start(table->document, cell.tone));
            mp_put_text(out, (MpText){ table->held->str + next + sizeof cell, cell.len });
            if (cell.tone != MP_TONE_PLAIN)
                mp_put(out, mp_document_tone_end(table->document, cell.tone));
        }
        at = cell.column == table->last_shown ? 0 : start + cell.width;
        if (cell.column == table->last_shown)
            mp_put_char(out, '\n');
    }
    g_string_truncate(table->held, 0);
}

static void put_markdown_cell(MpTable *table, MpText prefix, MpText text)
{
    MpOutput *out = table->document->out;
    gboolean stressed =
        text.len > 0 && (table->tone == MP_TONE_STRONG || table->tone == MP_TONE_BAD);

    mp_put(out, table->row_started ? " " : "| ");
    for (guint i = 0; i < table->indent; i += 2)
        mp_put(out, "&emsp;");
    mp_put(out, stressed ? "**" : "");
    mp_put_escaped(out, text.len > 0 ? prefix.data : NULL, MP_ESCAPE_MARKDOWN);
    mp_put_text(out, text);
    mp_put(out, stressed ? "** |" : " |");
}

void mp_cell_figure(MpTable *table, MpText figure)
{
    if (!mp_table_wants_cell(table)) {
        /* Nothing to write. */
    } else if (table->document->style == MP_STYLE_TEXT) {
        hold_cell(table, mp_text(table->prefix), figure);
    } else if (table->document->style == MP_STYLE_MARKDOWN) {
        put_markdown_cell(table, mp_text(table->prefix), figure);
    } else {
        mp_put(table->document->out, table->row_started ? "," : "");
        mp_put_text(table->document->out, figure);
    }
    table->row_started |= heading(table, table->column) != NULL;
    table->column++;
    table->tone = MP_TONE_PLAIN;
    table->indent = 0;
    table->prefix = NULL;
}

void mp_cell_blank(MpTable *table)
{
    mp_cell_figure(table, mp_text(NULL));
}

void mp_cell_text(MpTable *table, const char *text)
{
    static const MpEscape ESCAPES[] = { MP_ESCAPE_TERMINAL, MP_ESCAPE_MARKDOWN, MP_ESCAPE_CSV };
    MpStyle style = table->document->style;
    MpText cell = mp_text(mp_table_wants_cell(table) ? text : NULL);

    if (style != MP_STYLE_TEXT || !mp_text_is_plain(cell)) {
        mp_escape(g_string_truncate(table->escaped, 0), cell, ESCAPES[style]);
        cell = (MpText){ table->escaped->str, table->escaped->len };
    }
    mp_cell_figure(table, cell);
}

void mp_cell_count(MpTable *table, gint64 count)
{
    MpNumberText room;

    if (count == MP_UNKNOWN || !mp_table_wants_cell(table))
        mp_cell_blank(table);
    else if (mp_table_is_for_people(table))
        mp_cell_figure(table, mp_format_grouped(&room, count));
    else
        mp_cell_figure(table, mp_format_integer(&room, count));
}

static void put_cost(MpTable *table, MpCost cost, MpText (*format)(MpNumberText *, MpCost, MpUnit))
{
    MpNumberText room;

    if (!mp_table_wants_cell(table))
        mp_cell_blank(table);
    else if (mp_table_is_for_people(table))
        mp_cell_figure(table, format(&room, cost, table->unit));
    else
        mp_cell_figure(table, mp_format_plain(&room, cost, table->unit.decimals));
}

void mp_cell_cost(MpTable *table, MpCost cost)
{
    put_cost(table, cost, mp_format_cost);
}

void mp_cell_mean(MpTable *table, MpCost cost)
{
    put_cost(table, cost, mp_format_mean);
}

void mp_cell_percent(MpTable *table, double percent)
{
    MpNumberText room;

    if (!mp_table_wants_cell(table) || !isfinite(percent))
        mp_cell_blank(table);
    else if (mp_table_is_for_people(table))
        mp_cell_figure(table, mp_format_grouped_fixed(&room, percent, 1));
    else
        mp_cell_figure(table, mp_format_plain(&room, round(percent * 1e4), 4));
}

void mp_table_end_row(MpTable *table)
{
    while (table->column < table->n_columns)
        mp_cell_blank(table);
    if (table->document->style != MP_STYLE_TEXT)
        mp_put_char(table->document->out, '\n');
    else if (table->held->len > MAX_HELD_BYTES)
        put_held_rows(table);
    table->column = 0;
    table->row_started = FALSE;
}

void mp_table_gap(MpTable *table)
{
    if (mp_table_is_for_people(table))
        mp_table_end_row(table);
}

static void put_headings(MpTable *table)
{
    for (guint i = 0; i < table->n_columns; i++) {
        mp_table_tone(table, MP_TONE_FAINT);
        mp_cell_text(table, heading(table, i));
    }
    mp_table_end_row(table);
    if (table->document->style != MP_STYLE_MARKDOWN)
        return;
    for (guint i = 0; i < table->n_columns; i++)
        mp_cell_figure(table, mp_text(table->columns[i].left ? ":--" : "--:"));
    mp_table_end_row(table);
}

void mp_table_write(MpDocument *document, const MpTableColumn *columns, guint n_columns,
                    MpUnit unit, MpRowsFunc rows, gpointer data)
{
    g_autofree gsize *widths = g_new0(gsize, n_columns);
    g_autoptr(GString) escaped = g_string_new(NULL);
    g_autoptr(GString) held = g_string_new(NULL);
    MpTable table = { .document = document,
                      .columns = columns,
                      .n_columns = n_columns,
                      .unit = unit,
                      .widths = widths,
                      .escaped = escaped,
                      .held = held };

    for (guint i = 0; i < n_columns; i++)
        table.last_shown = heading(&table, i) != NULL ? i : table.last_shown;
    if (document->after_table || (document->started && document->style == MP_STYLE_MARKDOWN))
        mp_put_char(document->out, '\n');
    put_headings(&table);
    rows(&table, data);
    put_held_rows(&table);
    document->started = document->after_table = TRUE;
}
