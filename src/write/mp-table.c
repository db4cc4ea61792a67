#include "write/mp-table.h"

#include <math.h>

enum {
    COLUMN_GAP = 2,
    MAX_HELD_BYTES = 12 << 20, /* some 100,000 rows; after them, columns can only widen */
    STRIDE = 16,               /* short cells and gaps are copied in one move of this size */
};

/* A cell of text that waits for its column's width. Its bytes follow it. */
typedef struct {
    guint32 len, width;
    guint16 indent;
    guint8 tone, column;
} HeldCell;

typedef MpText (*Formatter)(MpNumberText *room, MpCost value, MpUnit unit);

typedef struct {
    gboolean shown;
    gboolean left;
    gsize width;
    gsize start;

    /* Its last figure. In a sorted listing, most are the same as the one above. */
    Formatter format;
    MpCost value;
    MpText figure;
    gsize figure_width;
    MpNumberText room;
} Column;

struct MpTable {
    MpDocument *document;
    Column *columns;
    guint n_columns;
    MpUnit unit;
    guint last_shown;
    GString *scratch, *escaped;
    GString *held;

    guint column;
    gboolean row_started; /* in text, by something other than blanks */
    MpTone tone;
    guint indent;
    const char *prefix;
};

gboolean mp_table_is_for_people(const MpTable *table)
{
    return table->document->style != MP_STYLE_CSV;
}

gboolean mp_table_wants_cell(const MpTable *table)
{
    return table->columns[table->column].shown;
}

guint mp_table_next_column(MpTable *table)
{
    while (table->column < table->n_columns && !mp_table_wants_cell(table))
        table->column++;
    return table->column;
}

void mp_table_skip_to(MpTable *table, guint column)
{
    while (table->column < column)
        mp_cell_blank(table);
}

GString *mp_table_scratch(MpTable *table)
{
    return g_string_truncate(table->scratch, 0);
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

/* No character of mprofc's own is wider or narrower than a letter. */
static gsize figure_width(MpText figure)
{
    gsize width = 0;

    for (gsize i = 0; i < figure.len; i++)
        width += (figure.data[i] & 0xc0) != 0x80 ? 1 : 0;
    return width;
}

static void hold_cell(MpTable *table, MpText text, gsize width)
{
    MpText prefix = mp_text(text.len > 0 ? table->prefix : NULL);
    Column *column = &table->columns[table->column];
    GString *held = table->held;
    HeldCell cell = { .len = (guint32)(prefix.len + text.len),
                      .width = (guint32)(table->indent + figure_width(prefix) + width),
                      .indent = (guint16)table->indent,
                      .tone = (guint8)table->tone,
                      .column = (guint8)table->column };
    gsize start = held->len;
    gsize end = start + sizeof cell + cell.len;

    if (end + STRIDE >= held->allocated_len)
        g_string_set_size(held, end + STRIDE);
    held->len = end;
    column->width = MAX(column->width, cell.width);

    char *bytes = mempcpy(held->str + start, &cell, sizeof cell);
    if (prefix.len > 0)
        bytes = mempcpy(bytes, prefix.data, prefix.len);
    memcpy(bytes, text.data, text.len);
}

/* Both @bytes and what is written may be overrun by STRIDE. */
static inline void put_after_gap(MpOutput *out, gsize gap, const char *bytes, gsize len)
{
    char *at = mp_output_room(out, gap + len + STRIDE);

    for (gsize i = 0; i < gap; i += STRIDE)
        memset(at + i, ' ', STRIDE);
    for (gsize i = 0; i < len; i += STRIDE)
        memcpy(at + gap + i, bytes + i, STRIDE);
    mp_output_advance(out, at + gap + len);
}

static void put_held_rows(MpTable *table)
{
    MpOutput *out = table->document->out;
    gboolean coloured = mp_output_has_colour(out);
    gsize at = 0; /* the screen column that has been reached */
    HeldCell cell;

    for (Column *column = table->columns; column < table->columns + table->last_shown; column++)
        column[1].start = column->start + (column->shown ? column->width + COLUMN_GAP : 0);
    for (gsize next = 0; next < table->held->len; next += sizeof cell + cell.len) {
        const char *bytes = table->held->str + next + sizeof cell;

        memcpy(&cell, bytes - sizeof cell, sizeof cell);

        const Column *column = &table->columns[cell.column];
        gsize start = column->start + (column->left ? 0 : column->width - cell.width);
        if (cell.len > 0 && coloured && cell.tone != MP_TONE_PLAIN) {
            mp_put_repeated(out, ' ', start + cell.indent - at);
            mp_put(out, mp_document_tone_start(table->document, cell.tone));
            mp_put_text(out, (MpText){ bytes, cell.len });
            mp_put(out, mp_document_tone_end(table->document, cell.tone));
        } else if (cell.len > 0) {
            put_after_gap(out, start + cell.indent - at, bytes, cell.len);
        }
        at = cell.column == table->last_shown ? 0 : start + cell.width;
        if (cell.column == table->last_shown)
            mp_put_char(out, '\n');
    }
    g_string_truncate(table->held, 0);
}

static void put_markdown_cell(MpTable *table, MpText text)
{
    MpOutput *out = table->document->out;
    gboolean stressed =
        text.len > 0 && (table->tone == MP_TONE_STRONG || table->tone == MP_TONE_BAD);

    mp_put(out, table->row_started ? " " : "| ");
    for (guint i = 0; i < table->indent; i += 2)
        mp_put(out, "&emsp;");
    mp_put(out, stressed ? "**" : "");
    mp_put_escaped(out, text.len > 0 ? table->prefix : NULL, MP_ESCAPE_MARKDOWN);
    mp_put_text(out, text);
    mp_put(out, stressed ? "** |" : " |");
}

/* @text is escaped. In text, a blank cell is held only if it is the one that ends a row. */
static inline void put_cell(MpTable *table, MpText text, gsize width)
{
    if (!mp_table_wants_cell(table)) {
        /* Nothing to write. */
    } else if (table->document->style == MP_STYLE_TEXT) {
        if (text.len > 0 || table->column == table->last_shown)
            hold_cell(table, text, width);
        table->row_started |= text.len > 0 && g_ascii_isgraph(text.data[text.len - 1]);
    } else if (table->document->style == MP_STYLE_MARKDOWN) {
        put_markdown_cell(table, text);
        table->row_started = TRUE;
    } else {
        mp_put(table->document->out, table->row_started ? "," : "");
        mp_put_text(table->document->out, text);
        table->row_started = TRUE;
    }
    table->column++;
    table->tone = MP_TONE_PLAIN;
    table->indent = 0;
    table->prefix = NULL;
}

void mp_cell_figure(MpTable *table, MpText figure)
{
    put_cell(table, figure, figure_width(figure));
}

void mp_cell_blank(MpTable *table)
{
    put_cell(table, mp_text(NULL), 0);
}

void mp_cell_text(MpTable *table, const char *text)
{
    static const MpEscape ESCAPES[] = { MP_ESCAPE_TERMINAL, MP_ESCAPE_MARKDOWN, MP_ESCAPE_CSV };
    MpStyle style = table->document->style;
    MpText cell = mp_text(mp_table_wants_cell(table) ? text : NULL);

    if (cell.len == 0 || (style == MP_STYLE_TEXT && mp_text_is_plain(cell))) {
        put_cell(table, cell, cell.len);
        return;
    }
    mp_escape(g_string_truncate(table->escaped, 0), cell,
              style == MP_STYLE_TEXT && table->row_started ? MP_ESCAPE_MIDLINE : ESCAPES[style]);
    cell = mp_string_text(table->escaped);
    put_cell(table, cell, style == MP_STYLE_TEXT ? mp_display_width(cell) : 0);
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

static inline void put_formatted(MpTable *table, MpCost value, Formatter format)
{
    Column *column = &table->columns[table->column];

    if (!isfinite(value)) {
        mp_cell_blank(table);
        return;
    }
    if (column->shown && (column->format != format || column->value != value)) {
        column->format = format;
        column->value = value;
        column->figure = format(&column->room, value, table->unit);
        column->figure_width = figure_width(column->figure);
    }
    put_cell(table, column->figure, column->figure_width);
}

static MpText format_plain_cost(MpNumberText *room, MpCost cost, MpUnit unit)
{
    return mp_format_plain(room, cost, unit.decimals);
}

void mp_cell_cost(MpTable *table, MpCost cost)
{
    put_formatted(table, cost, mp_table_is_for_people(table) ? mp_format_cost : format_plain_cost);
}

void mp_cell_mean(MpTable *table, MpCost cost)
{
    put_formatted(table, cost, mp_table_is_for_people(table) ? mp_format_mean : format_plain_cost);
}

static MpText format_percent(MpNumberText *room, MpCost percent, MpUnit unit G_GNUC_UNUSED)
{
    return mp_format_grouped_fixed(room, (double)percent, 1);
}

static MpText format_plain_percent(MpNumberText *room, MpCost percent, MpUnit unit G_GNUC_UNUSED)
{
    return mp_format_plain(room, round((double)percent * 1e4), 4);
}

void mp_cell_percent(MpTable *table, double percent)
{
    put_formatted(table, percent,
                  mp_table_is_for_people(table) ? format_percent : format_plain_percent);
}

void mp_table_end_row(MpTable *table)
{
    mp_table_skip_to(table, table->last_shown + 1);
    if (table->document->style != MP_STYLE_TEXT)
        mp_put_char(table->document->out, '\n');
    else if (table->held->len > MAX_HELD_BYTES)
        put_held_rows(table);
    table->document->n_lines++;
    table->column = 0;
    table->row_started = FALSE;
}

void mp_table_gap(MpTable *table)
{
    if (mp_table_is_for_people(table))
        mp_table_end_row(table);
}

static const char *heading(const MpTable *table, MpTableColumn column)
{
    return mp_table_is_for_people(table) ? column.title : column.key;
}

static void put_headings(MpTable *table, const MpTableColumn *columns)
{
    for (guint i = 0; i < table->n_columns; i++) {
        mp_table_tone(table, MP_TONE_FAINT);
        mp_cell_text(table, heading(table, columns[i]));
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
    g_autofree Column *states = g_new0(Column, n_columns);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GString) escaped = g_string_new(NULL);
    g_autoptr(GString) held = g_string_new(NULL);
    MpTable table = { .document = document,
                      .columns = states,
                      .n_columns = n_columns,
                      .unit = unit,
                      .scratch = scratch,
                      .escaped = escaped,
                      .held = held };

    for (guint i = 0; i < n_columns; i++) {
        states[i].shown = heading(&table, columns[i]) != NULL;
        states[i].left = columns[i].left;
        states[i].width = document->column_widths != NULL ? document->column_widths[i] : 0;
        table.last_shown = states[i].shown ? i : table.last_shown;
    }
    if (document->after_table || (document->started && document->style == MP_STYLE_MARKDOWN)) {
        mp_put_char(document->out, '\n');
        document->n_lines++;
    }
    put_headings(&table, columns);
    rows(&table, data);
    put_held_rows(&table);
    for (guint i = 0; document->column_widths != NULL && i < n_columns; i++)
        document->column_widths[i] = states[i].width;
    document->started = document->after_table = TRUE;
}
