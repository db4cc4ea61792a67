/* One function's source, with costs in the margin. */
#include "browse/mp-panes.h"

#include "base/mp-error.h"
#include "view/mp-source-lines.h"
#include "write/listings/mp-listings.h"

typedef struct {
    MpPane pane;
    GArray *lines; /* MpAnnotatedLine */
} Source;

static const MpAnnotatedLine *line_at(const MpPane *pane, guint row)
{
    return &g_array_index(((const Source *)pane)->lines, MpAnnotatedLine, row);
}

static guint32 item_on(const MpPane *pane, guint row)
{
    return mp_browsing_item_of(pane->browsing, line_at(pane, row)->at.function);
}

static const char *text_on(const MpPane *pane, guint row)
{
    const MpAnnotatedLine *line = line_at(pane, row);

    return line->at.number == 0 ? "(on no known line)"
           : line->text != NULL ? line->text
                                : "(the source was not found)";
}

/* Inlined code brings in other files, so a file is named wherever it changes. */
static void put_row(const MpPane *pane, MpTable *table, guint row)
{
    const MpAnnotatedLine *line = line_at(pane, row);
    gboolean names_file =
        row > 0 && line->at.file != NULL && line->at.file != line_at(pane, row - 1)->at.file;
    GString *text = g_string_append(mp_table_scratch(table), text_on(pane, row));
    MpNumberText room;

    mp_cell_share(table, pane->browsing->now->report, line->self != 0 ? (MpCost)line->self : NAN);
    mp_cell_cost(table, line->self != 0 ? (MpCost)line->self : NAN);
    mp_cell_cost(table, line->called != 0 ? (MpCost)line->called : NAN);
    mp_cell_figure(table,
                   line->at.number > 0 ? mp_format_integer(&room, line->at.number) : mp_text(""));
    if (names_file)
        g_string_printf(text, "[%s] %s", mp_base_name(line->at.file), text_on(pane, row));
    mp_table_tone(table, line->self == 0 && line->called == 0 ? MP_TONE_FAINT : MP_TONE_PLAIN);
    mp_cell_text(table, text->str);
}

static void draw(MpPane *pane, MpArea area)
{
    const char *file = line_at(pane, pane->cursor)->at.file;

    pane->columns[pane->n_columns - 1].title = file != NULL ? mp_base_name(file) : "source";
    mp_pane_draw_table(pane, area);
}

static gboolean take_key(MpPane *pane, gunichar key)
{
    for (guint row = 0; key == 'p' && row < pane->n_rows; row++) {
        const MpAnnotatedLine *line = line_at(pane, row);
        const MpAnnotatedLine *best = line_at(pane, pane->cursor);

        if (line->self + line->called > best->self + best->called)
            pane->cursor = row;
    }
    return key == 'p';
}

static void clear_source(MpPane *pane)
{
    g_array_unref(((Source *)pane)->lines);
}

MpPane *mp_pane_source(MpBrowsing *browsing, guint32 item, GError **error)
{
    static const MpPaneClass CLASS = {
        draw, item_on, take_key, .put_row = put_row, .clear = clear_source, .text = text_on
    };
    MpReport *report = mp_browsing_report(browsing);
    MpFunctionId function = mp_browsing_function_of(browsing, item);
    const MpSelection selection = { .functions = &function, .count = function != MP_NONE ? 1 : 0 };
    guint n_warnings = report->warnings->len;
    g_autoptr(GArray) lines = mp_source_lines_new(report, &selection, report->options->source_dirs);

    /* They are about this one function, and the pane says the same. */
    g_ptr_array_set_size(report->warnings, (gint)n_warnings);
    if (lines->len == 0) {
        mp_fail(error, MP_ERROR_USAGE, "the profile has no costs by source line for this function");
        return NULL;
    }

    Source *source = mp_pane_new(sizeof *source, &CLASS, browsing, NULL);
    MpPane *pane = &source->pane;
    source->lines = g_steal_pointer(&lines);
    pane->n_rows = source->lines->len;
    pane->keys = "p hottest line  Left, Right scroll  Enter callers  Esc back";
    mp_pane_name_subject(
        pane, browsing->now->comparison != NULL ? "Source, in all new runs, of" : "Source of",
        "--annotate", item);
    if (browsing->now->comparison != NULL)
        g_string_truncate(pane->flags, 0);
    mp_pane_add_column(pane, "self %");
    mp_pane_add_column(pane, "self");
    mp_pane_add_column(pane,
                       mp_metric_has(report->metric, MP_COLUMN_LINE_CALLED) ? "in callees" : NULL);
    mp_pane_add_column(pane, "line");
    mp_pane_add_column(pane, "source");
    take_key(pane, 'p');
    return pane;
}
