#include "write/gprof/mp-gprof-names.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

enum {
    INDEX_COLUMNS = 3,
    INDEX_TAG_WIDTH = 5,
    ROWS_AHEAD = 6,
};

typedef struct {
    const MpGprofListing *listing;
    const guint32 *numbers;
    GString *line, *scratch;
    gint64 column; /* as gprof counts it, without the spaces around a tag */
} Index;

const char *mp_gprof_symbol_key(guint32 row, guint index G_GNUC_UNUSED, gconstpointer figures)
{
    return ((const MpGprofFigures *)figures)->rows[row].symbol;
}

void mp_gprof_prefetch_rows(const MpGprofFigures *figures, const guint32 *next, gsize left)
{
    if (left > 2 * ROWS_AHEAD) {
        mp_prefetch(&figures->rows[next[2 * ROWS_AHEAD]]);
        mp_prefetch(&figures->rows[next[2 * ROWS_AHEAD]].in_index);
        mp_prefetch(figures->rows[next[ROWS_AHEAD]].symbol);
    }
}

void mp_gprof_append_name(const MpGprofListing *listing, MpFunctionId function, gboolean for_index,
                          GString *out)
{
    gsize start = out->len;

    listing->name(function, for_index, out, listing->name_data);

    MpText name = { out->str + start, out->len - start };
    if (!mp_text_is_plain(name)) {
        g_autofree char *raw = mp_text_dup(name);

        mp_escape(g_string_truncate(out, start), mp_text(raw), MP_ESCAPE_MIDLINE);
    }
}

void mp_gprof_append_tag(const MpGprofRow *row, guint32 number, GString *out)
{
    if (row->in_graph)
        mp_append_integer(out, "[", number, "]");
    else
        mp_append_integer(out, "(", number, ")");
}

void mp_gprof_append_cycle(guint32 number, GString *out)
{
    mp_append_integer(out, "<cycle ", number, ">");
}

static void append_cell(Index *index, guint32 row, gint64 start)
{
    const MpGprofFigures *figures = index->listing->figures;
    GString *tag = g_string_truncate(index->scratch, 0);
    GString *line = index->line;

    mp_gprof_append_tag(&figures->rows[row], index->numbers[row], tag);
    for (index->column += (gint64)tag->len; index->column < start + INDEX_TAG_WIDTH;
         index->column++)
        g_string_append_c(line, ' ');
    mp_append_text(g_string_append_c(line, ' '), mp_string_text(tag));

    gsize name_start = g_string_append_c(line, ' ')->len;
    if (row < figures->n_functions)
        mp_gprof_append_name(index->listing, row, TRUE, line);
    else
        mp_gprof_append_cycle(figures->rows[row].cycle, line);
    index->column += (gint64)(line->len - name_start);
}

void mp_gprof_put_index(const MpGprofListing *listing, const guint32 *numbers, MpOutput *out)
{
    const MpGprofFigures *figures = listing->figures;
    g_autofree guint32 *rows =
        MP_NEW_ARRAY(guint32, (gsize)figures->n_functions + figures->n_cycles);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    gint64 width = (listing->width - 1) / INDEX_COLUMNS;
    guint32 count = 0;

    for (MpFunctionId id = 0; id < figures->n_functions; id++) {
        if (figures->rows[id].in_index || listing->lists_unused)
            rows[count++] = id;
    }
    mp_sort(rows, count, &(MpOrder){ .n_texts = 1, .text = mp_gprof_symbol_key, .data = figures });
    for (guint32 i = 0; i < figures->n_cycles; i++)
        rows[count++] = figures->n_functions + i;

    gsize lines = ((gsize)count + INDEX_COLUMNS - 1) / INDEX_COLUMNS;
    mp_put(out, "Index by function name\n\n");
    for (gsize first = 0; first < lines; first++) {
        Index index = { listing, numbers, g_string_truncate(line, 0), scratch, 0 };
        gint64 start = 0;

        for (gsize i = first; i < count; i += lines, start += width) {
            mp_gprof_prefetch_rows(figures, rows + i, count - i);
            append_cell(&index, rows[i], start);
        }
        g_string_append_c(line, '\n');
        mp_put_text(out, mp_string_text(line));
    }
}
