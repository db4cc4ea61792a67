#include "browse/mp-pane.h"

enum {
    CONTEXT_ROWS = 3, /* kept in sight above and below the cursor */
    SIDEWAYS_STEP = 16,
};

gpointer mp_pane_new(gsize size, const MpPaneClass *class, MpBrowsing *browsing, char *title)
{
    MpPane *pane = g_malloc0(size);

    *pane = (MpPane){
        .class = class, .browsing = browsing, .title = title, .flags = g_string_new(NULL)
    };
    return pane;
}

void mp_pane_free(MpPane *pane)
{
    if (pane->class->clear != NULL)
        pane->class->clear(pane);
    g_clear_pointer(&pane->shown, g_array_unref);
    g_clear_pointer(&pane->lines, g_ptr_array_unref);
    g_string_free(pane->flags, TRUE);
    g_free(pane->title);
    g_free(pane);
}

void mp_pane_add_column(MpPane *pane, const char *title)
{
    if (pane->n_columns > 0)
        pane->columns[pane->n_columns - 1].left = FALSE;
    pane->columns[pane->n_columns++] = (MpTableColumn){ title, NULL, TRUE };
}

static guint32 item_on(const MpPane *pane, guint row)
{
    return pane->class->item != NULL && row < pane->n_rows ? pane->class->item(pane, row) : MP_NONE;
}

guint32 mp_pane_item(const MpPane *pane)
{
    return item_on(pane, pane->cursor);
}

void mp_pane_go_to(MpPane *pane, guint row)
{
    pane->cursor = row;
    if (pane->class->reveal != NULL)
        pane->class->reveal(pane);
}

gboolean mp_pane_go_to_item(MpPane *pane, guint32 item)
{
    for (guint row = 0; item != MP_NONE && row < pane->n_rows; row++) {
        if (item_on(pane, row) == item) {
            mp_pane_go_to(pane, row);
            return TRUE;
        }
    }
    return FALSE;
}

/* A position counts only the rows that are not folded away. */
static guint n_positions(const MpPane *pane)
{
    return pane->shown != NULL ? pane->shown->len : pane->n_rows;
}

static guint row_at(const MpPane *pane, guint position)
{
    return pane->shown != NULL ? g_array_index(pane->shown, guint, position) : position;
}

static guint cursor_position(const MpPane *pane)
{
    guint position = pane->shown != NULL ? 0 : pane->cursor;

    while (position + 1 < n_positions(pane) && row_at(pane, position) < pane->cursor)
        position++;
    return position;
}

static gint64 distance_of(const MpPane *pane, gunichar key)
{
    switch (key) {
    case MP_KEY_UP:
        return -1;
    case MP_KEY_DOWN:
        return 1;
    case MP_KEY_PAGE_UP:
        return -pane->height;
    case MP_KEY_PAGE_DOWN:
        return pane->height;
    case MP_KEY_CONTROL('U'):
        return -pane->height / 2;
    case MP_KEY_CONTROL('D'):
        return pane->height / 2;
    case MP_KEY_HOME:
        return -(gint64)pane->n_rows;
    case MP_KEY_END:
        return pane->n_rows;
    default:
        return 0;
    }
}

gboolean mp_pane_move(MpPane *pane, gunichar key)
{
    gint64 distance = distance_of(pane, key);
    gint64 last = (gint64)n_positions(pane) - 1;

    if (key == MP_KEY_LEFT || key == MP_KEY_RIGHT) {
        pane->scrolled =
            MAX(pane->scrolled + (key == MP_KEY_LEFT ? -SIDEWAYS_STEP : SIDEWAYS_STEP), 0);
        return TRUE;
    }
    if (distance == 0 || last < 0)
        return FALSE;

    gboolean scrolls = ABS(distance) > 1;
    gint64 target = cursor_position(pane) + distance;
    pane->cursor = row_at(pane, (guint)CLAMP(target, 0, last));
    if (scrolls)
        pane->first = (guint)CLAMP(pane->first + distance, 0, last);
    return TRUE;
}

static gboolean row_has(const MpPane *pane, guint row, const char *text, gboolean in_full_name)
{
    guint32 item = item_on(pane, row);
    const char *name = pane->class->text != NULL ? pane->class->text(pane, row)
                       : item == MP_NONE         ? ""
                       : in_full_name            ? mp_browsing_full_name(pane->browsing, item)
                                                 : mp_browsing_name(pane->browsing, item);

    return strcasestr(name, text) != NULL;
}

/* A full name also holds the types of the arguments, so it is tried only if no shown name fits. */
gboolean mp_pane_search(MpPane *pane, const char *text, guint start, int step)
{
    for (gboolean in_full_name = FALSE; in_full_name <= TRUE; in_full_name++) {
        for (guint i = 0; i < pane->n_rows; i++) {
            guint row = (start + (step > 0 ? i : pane->n_rows - i)) % pane->n_rows;

            if (row_has(pane, row, text, in_full_name)) {
                mp_pane_go_to(pane, row);
                return TRUE;
            }
        }
    }
    return FALSE;
}

guint mp_pane_scroll(MpPane *pane, int height)
{
    gint64 position = cursor_position(pane);
    gint64 count = n_positions(pane);
    gint64 context = MIN(CONTEXT_ROWS, (height - 1) / 2);
    gint64 first = CLAMP((gint64)pane->first, position + context - height + 1, position - context);

    pane->height = height;
    pane->first = (guint)MAX(MIN(first, count - height), 0);
    return (guint)MIN(height, count - pane->first);
}

guint mp_pane_row_on_screen(const MpPane *pane, guint index)
{
    return row_at(pane, pane->first + index);
}

static void draw_line(const MpPane *pane, int screen_row, MpText line, gboolean is_cursor)
{
    MpPen pen = mp_pen_at(screen_row);

    pen.column = -pane->scrolled;
    pen.reversed = is_cursor;
    mp_pen_document_line(&pen, line);
    if (is_cursor)
        mp_pen_fill(&pen);
}

static void put_rows(MpTable *table, gpointer data)
{
    MpPane *pane = data;

    for (guint i = 0, count = mp_pane_scroll(pane, pane->height); i < count; i++) {
        pane->class->put_row(pane, table, mp_pane_row_on_screen(pane, i));
        mp_table_end_row(table);
    }
}

void mp_pane_draw_table(MpPane *pane, MpArea area)
{
    g_autoptr(MpOutput) out = mp_output_new_memory();
    MpDocument document = { .out = out, .column_widths = pane->widths };
    guint count = mp_pane_scroll(pane, area.height - 1);

    mp_output_set_colour(out, TRUE);
    mp_table_write(&document, pane->columns, pane->n_columns,
                   mp_browsing_metric(pane->browsing)->unit, put_rows, pane);

    MpText text = mp_output_text(out);
    draw_line(pane, area.top, mp_text_take_line(&text), FALSE);
    for (guint i = 0; i < count; i++)
        draw_line(pane, area.top + 1 + (int)i, mp_text_take_line(&text),
                  mp_pane_row_on_screen(pane, i) == pane->cursor);
}

static const char *line_on(const MpPane *pane, guint row)
{
    return pane->lines->pdata[row];
}

static void draw_lines(MpPane *pane, MpArea area)
{
    for (guint i = 0, count = mp_pane_scroll(pane, area.height); i < count; i++) {
        guint row = mp_pane_row_on_screen(pane, i);

        draw_line(pane, area.top + (int)i, mp_text(pane->lines->pdata[row]), row == pane->cursor);
    }
}

/* Sentences are broken at spaces. A row of a table, which has runs of spaces, is left whole. */
static void add_wrapped(GPtrArray *lines, MpText line)
{
    gsize width = (gsize)mp_terminal_columns();
    MpText words = line;
    gboolean is_sentence = memmem(line.data, line.len, "  ", 2) == NULL;

    mp_document_take_tone(&words);

    MpText tone = mp_text_between(line.data, words.data);
    do {
        const char *space =
            is_sentence && words.len > width ? memrchr(words.data, ' ', width) : NULL;
        MpText part = mp_text_between(words.data, space != NULL ? space + 1 : mp_text_end(words));

        g_ptr_array_add(
            lines, g_strdup_printf("%.*s%.*s", (int)tone.len, tone.data, (int)part.len, part.data));
        words = mp_text_between(mp_text_end(part), mp_text_end(words));
    } while (words.len > 0);
}

MpPane *mp_pane_of_document(MpBrowsing *browsing, char *title,
                            void (*write)(MpBrowsing *browsing, MpDocument *document))
{
    static const MpPaneClass CLASS = { draw_lines, .text = line_on };
    MpPane *pane = mp_pane_new(sizeof *pane, &CLASS, browsing, title);
    g_autoptr(MpOutput) out = mp_output_new_memory();

    mp_output_set_colour(out, TRUE);
    write(browsing, &(MpDocument){ .out = out });
    pane->lines = g_ptr_array_new_with_free_func(g_free);
    for (MpText rest = mp_output_text(out); rest.len > 0;) {
        add_wrapped(pane->lines, mp_text_take_line(&rest));
    }
    pane->n_rows = pane->lines->len;
    return pane;
}
