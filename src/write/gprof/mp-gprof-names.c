#include "write/gprof/mp-gprof-names.h"

#include "base/mp-memory.h"

#include <stdlib.h>

enum {
    INDEX_COLUMNS = 3,
    INDEX_TAG_WIDTH = 5,
};

typedef struct {
    const char *symbol;
    guint32 row;
} Key;

typedef struct {
    const MpGprofListing *listing;
    const guint32 *numbers;
    GString *line, *scratch;
    gint64 column; /* as gprof counts it, without the spaces around a tag */
} Index;

void mp_gprof_append_name(const MpGprofListing *listing, MpFunctionId function, gboolean for_index,
                          GString *scratch, GString *out)
{
    listing->name(function, for_index, g_string_truncate(scratch, 0), listing->name_data);

    MpText name = { scratch->str, scratch->len };
    if (mp_text_is_plain(name))
        g_string_append_len(out, name.data, (gssize)name.len);
    else
        mp_escape(out, name, MP_ESCAPE_TERMINAL);
}

static GString *append_number(GString *out, guint32 number)
{
    MpNumberText room;
    MpText digits = mp_format_integer(&room, number);

    for (gsize i = 0; i < digits.len; i++)
        g_string_append_c(out, digits.data[i]);
    return out;
}

void mp_gprof_append_tag(const MpGprofRow *row, guint32 number, GString *out)
{
    g_string_append_c(out, row->in_graph ? '[' : '(');
    g_string_append_c(append_number(out, number), row->in_graph ? ']' : ')');
}

void mp_gprof_append_cycle(guint32 number, GString *out)
{
    g_string_append_c(append_number(g_string_append(out, "<cycle "), number), '>');
}

static int compare_keys(const void *first, const void *second)
{
    const Key *a = first;
    const Key *b = second;
    int order = strcmp(a->symbol, b->symbol);

    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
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
    g_string_append_len(g_string_append_c(line, ' '), tag->str, (gssize)tag->len);

    gsize name_start = g_string_append_c(line, ' ')->len;
    if (row < figures->n_functions)
        mp_gprof_append_name(index->listing, row, TRUE, index->scratch, line);
    else
        mp_gprof_append_cycle(figures->rows[row].cycle, line);
    index->column += (gint64)(line->len - name_start);
}

void mp_gprof_put_index(const MpGprofListing *listing, const guint32 *numbers, MpOutput *out)
{
    const MpGprofFigures *figures = listing->figures;
    g_autofree Key *keys = MP_NEW_ARRAY(Key, (gsize)figures->n_functions + figures->n_cycles);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    gint64 width = (listing->width - 1) / INDEX_COLUMNS;
    gsize count = 0;

    for (MpFunctionId id = 0; id < figures->n_functions; id++) {
        if (figures->rows[id].in_index || listing->lists_unused)
            keys[count++] = (Key){ figures->rows[id].symbol, id };
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    for (guint32 i = 0; i < figures->n_cycles; i++)
        keys[count++].row = figures->n_functions + i;

    gsize lines = (count + INDEX_COLUMNS - 1) / INDEX_COLUMNS;
    mp_put(out, "Index by function name\n\n");
    for (gsize first = 0; first < lines; first++) {
        Index index = { listing, numbers, g_string_truncate(line, 0), scratch, 0 };
        gint64 start = 0;

        for (gsize i = first; i < count; i += lines, start += width)
            append_cell(&index, keys[i].row, start);
        g_string_append_c(line, '\n');
        mp_put_text(out, (MpText){ line->str, line->len });
    }
}
