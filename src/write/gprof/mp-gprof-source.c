#include "write/gprof/mp-gprof-source.h"

#include "base/mp-input.h"
#include "base/mp-sort.h"
#include "write/gprof/mp-gprof-listing.h"

enum {
    MARGIN_WIDTH = 16,
    TOP_LINES = 10,
};

/* A line that has code. */
typedef struct {
    guint32 number;
    guint32 symbol; /* the first that is on it */
    gint64 calls;
} Line;

typedef struct {
    const char *path;
    guint32 place; /* of its first symbol in the executable's table */
    gint64 calls;
    GArray *lines; /* Line, by number */
} File;

static void free_file(gpointer data)
{
    g_array_unref(((File *)data)->lines);
    g_free(data);
}

static int compare_files(gconstpointer first, gconstpointer second)
{
    const File *a = *(File *const *)first;
    const File *b = *(File *const *)second;

    return a->place != b->place ? (a->place < b->place ? 1 : -1) : strcmp(a->path, b->path);
}

static int compare_numbers(gconstpointer first, gconstpointer second)
{
    const Line *a = first;
    const Line *b = second;

    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return MP_COMPARE(a->symbol, b->symbol);
}

static int compare_calls(gconstpointer first, gconstpointer second)
{
    const Line *a = first;
    const Line *b = second;

    return a->calls != b->calls ? (a->calls > b->calls ? -1 : 1) : compare_numbers(a, b);
}

static void merge_lines(GArray *lines)
{
    guint kept = 0;

    g_array_sort(lines, compare_numbers);
    for (guint i = 0; i < lines->len; i++) {
        Line line = g_array_index(lines, Line, i);

        if (kept > 0 && g_array_index(lines, Line, kept - 1).number == line.number)
            g_array_index(lines, Line, kept - 1).calls += line.calls;
        else
            g_array_index(lines, Line, kept++) = line;
    }
    g_array_set_size(lines, kept);
}

/* gprof lists the file that it met last first. */
static GPtrArray *list_files(const MpGprofSources *sources)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    GPtrArray *files = g_ptr_array_new_with_free_func(free_file);

    for (guint32 i = 0; i < sources->symbols->count; i++) {
        const MpGprofSymbol *symbol = &sources->symbols->items[i];
        if (symbol->file == NULL || !mp_gprof_selects(sources->selection, MP_GPROF_SOURCE, i))
            continue;

        Line line = { symbol->line, i, sources->figures->rows[i].calls };
        File *file = g_hash_table_lookup(by_path, symbol->file);
        if (file == NULL) {
            file = g_new(File, 1);
            *file = (File){ symbol->file, MP_NONE, 0, g_array_new(FALSE, FALSE, sizeof(Line)) };
            g_hash_table_insert(by_path, (gpointer)symbol->file, file);
            g_ptr_array_add(files, file);
        }
        file->place = MIN(file->place, symbol->place);
        file->calls += line.calls;
        g_array_append_val(file->lines, line);
    }
    g_ptr_array_sort(files, compare_files);
    return files;
}

/* Tries the path as it is, then below each folder, and then its last part in each. */
static MpInput *open_source(const char *path, const GPtrArray *folders)
{
    g_autofree char *base = g_path_get_basename(path);
    MpInput *input = mp_input_open_if_regular(path);

    for (guint part = 0; part < 2; part++) {
        for (guint i = 0; input == NULL && i < folders->len; i++) {
            g_autofree char *moved =
                g_build_filename(folders->pdata[i], part == 0 ? path : base, NULL);

            input = mp_input_open_if_regular(moved);
        }
    }
    return input;
}

/* Tabs and form feeds lay out source, and all other control characters are written as escapes. */
static void put_source_line(MpText text, GString *scratch, MpOutput *out)
{
    const char *start = text.data;

    g_string_truncate(scratch, 0);
    for (const char *at = start; at < mp_text_end(text); at++) {
        if (*at == '\t' || *at == '\f') {
            mp_escape(scratch, mp_text_between(start, at), MP_ESCAPE_TERMINAL);
            g_string_append_c(scratch, *at);
            start = at + 1;
        }
    }
    mp_escape(scratch, mp_text_between(start, mp_text_end(text)), MP_ESCAPE_TERMINAL);
    mp_put_text(out, mp_string_text(scratch));
    mp_put_char(out, '\n');
}

/* Returns how many lines have a count: those on which a function starts. */
static guint put_annotated(const MpGprofSources *sources, const File *file, MpInput *input,
                           MpOutput *out)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    guint counted = 0;
    guint next = 0;

    for (MpText text; mp_input_next_line(input, &text);) {
        const Line *line = NULL;
        MpNumberText room;

        if (next < file->lines->len && g_array_index(file->lines, Line, next).number == input->line)
            line = &g_array_index(file->lines, Line, next++);
        if (line != NULL && sources->symbols->items[line->symbol].is_function) {
            mp_put_padded(
                out, line->calls > 0 ? mp_format_integer(&room, line->calls) : mp_text("#####"),
                MARGIN_WIDTH - 4);
            mp_put(out, " -> ");
            counted++;
        } else {
            mp_put_repeated(out, ' ', MARGIN_WIDTH);
        }
        put_source_line(text, scratch, out);
    }
    return counted;
}

static void put_summary(File *file, guint counted, MpOutput *out)
{
    guint count = file->lines->len;

    g_array_sort(file->lines, compare_calls);
    mp_put_format(out, "\n\nTop %d Lines:\n\n     Line      Count\n\n", TOP_LINES);
    for (guint i = 0; i < MIN(count, TOP_LINES); i++) {
        Line line = g_array_index(file->lines, Line, i);

        if (line.calls > 0)
            mp_put_format(out, "%9u %10" G_GINT64_FORMAT "\n", line.number, line.calls);
    }
    mp_put_format(out, "\nExecution Summary:\n\n%9u   Executable lines in this file\n", count);
    mp_put_format(out, "%9u   Lines executed\n", counted);
    mp_put_padded_fixed(out, 100.0 * counted / count, 9, 2);
    mp_put(out, "   Percent of the file executed\n\n");
    mp_put_padded_integer(out, file->calls, 9);
    mp_put(out, "   Total number of line executions\n");
    mp_put_padded_fixed(out, (double)file->calls / count, 9, 2);
    mp_put(out, "   Average executions per line\n");
}

void mp_gprof_put_sources(const MpGprofSources *sources, MpOutput *out, GPtrArray *warnings)
{
    g_autoptr(GPtrArray) files = list_files(sources);
    guint pages = sources->pages;

    if (files->len == 0)
        mp_warn(warnings, "no-source", "no function has a source line; build the program with -g");
    for (guint i = 0; i < files->len; i++) {
        File *file = files->pdata[i];
        if (file->calls == 0 && !sources->lists_unused)
            continue;

        g_autoptr(MpInput) input = open_source(file->path, sources->folders);
        if (input == NULL) {
            mp_warn(warnings, "no-source", "%s was not found; name its folder with -I", file->path);
            continue;
        }
        if (pages > sources->pages)
            mp_put_char(out, '\n');
        mp_put(mp_gprof_start_page(out, &pages), "*** File ");
        mp_put_escaped(out, file->path, MP_ESCAPE_TERMINAL);
        mp_put(out, ":\n");
        merge_lines(file->lines);
        put_summary(file, put_annotated(sources, file, input, out), out);
    }
}
