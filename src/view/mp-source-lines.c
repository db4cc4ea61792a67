#include "view/mp-source-lines.h"

#include "base/mp-input.h"
#include "base/mp-memory.h"

enum {
    CONTEXT_LINES = 3,
    TAB_COLUMNS = 8,
    MAX_SHOWN_BYTES = 400,
};

typedef struct {
    MpReport *report;
    const GPtrArray *folders;
    GHashTable *sources; /* a file's interned name to its lines, or to NULL if it is missing */
    GArray *lines;
} Annotation;

static char *expand_tabs(MpText line)
{
    GString *text = g_string_new(NULL);

    for (gsize i = 0; i < MIN(line.len, MAX_SHOWN_BYTES); i++) {
        do
            g_string_append_c(text, line.data[i] == '\t' ? ' ' : line.data[i]);
        while (line.data[i] == '\t' && text->len % TAB_COLUMNS != 0);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static GPtrArray *read_source(const char *path)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);
    MpText line;

    if (input == NULL)
        return NULL;

    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    while (mp_input_next_line(input, &line))
        g_ptr_array_add(lines, expand_tabs(line));
    return lines;
}

/* Under a --source-dir, the longest end of the recorded path that is there wins. */
static GPtrArray *find_source(const GPtrArray *folders, const char *file)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(file), "\\", '/');

    for (const char *tail = slashed; folders != NULL && tail != NULL;
         tail = strchr(tail + 1, '/')) {
        for (guint i = 0; i < folders->len; i++) {
            g_autofree char *path = g_build_filename(folders->pdata[i], tail, NULL);
            GPtrArray *lines = read_source(path);

            if (lines != NULL)
                return lines;
        }
    }
    return read_source(file);
}

static const GPtrArray *source_of(const Annotation *annotation, const char *file)
{
    gpointer lines = NULL;

    if (file == NULL || g_hash_table_lookup_extended(annotation->sources, file, NULL, &lines))
        return lines;
    lines = find_source(annotation->folders, file);
    g_hash_table_insert(annotation->sources, (gpointer)file, lines);
    if (lines == NULL) {
        mp_warn(annotation->report->warnings, "source-missing",
                "%s was not found; name its folder with --source-dir", file);
    }
    return lines;
}

static void add_line(const Annotation *annotation, MpAnnotatedLine line, const GPtrArray *source)
{
    if (source != NULL && line.number > source->len) {
        mp_warn(annotation->report->warnings, "source-changed",
                "%s is shorter than when it was profiled, so its lines may not match", line.file);
    } else if (source != NULL && line.number > 0) {
        line.text = g_strdup(source->pdata[line.number - 1]);
    }
    g_array_append_val(annotation->lines, line);
}

/* Adds the lines without cost from @from up to @to. */
static void add_context(const Annotation *annotation, const MpAnnotatedLine *near,
                        const GPtrArray *source, gint64 from, gint64 to)
{
    for (gint64 n = MAX(from, 1); source != NULL && near->number > 0 && n < to && n <= source->len;
         n++)
        add_line(annotation,
                 (MpAnnotatedLine){ near->function, near->file, (guint32)n, 0, 0, NULL }, source);
}

static gboolean same_listing(const MpAnnotatedLine *a, const MpAnnotatedLine *b)
{
    return a->function == b->function && a->file == b->file;
}

static void add_with_context(const Annotation *annotation, const GArray *costly)
{
    gint64 listed_to = 0;

    for (guint i = 0; i < costly->len; i++) {
        const MpAnnotatedLine *line = &g_array_index(costly, MpAnnotatedLine, i);
        const GPtrArray *source = line->number > 0 ? source_of(annotation, line->file) : NULL;
        gboolean more = i + 1 < costly->len && same_listing(line, line + 1);
        gint64 number = line->number;

        add_context(annotation, line, source, MAX(listed_to, number - CONTEXT_LINES), number);
        add_line(annotation, *line, source);
        listed_to = MIN(number + 1 + CONTEXT_LINES, more ? line[1].number : G_MAXINT64);
        add_context(annotation, line, source, number + 1, listed_to);
        listed_to = more && number > 0 ? listed_to : 0;
    }
}

typedef struct {
    const MpProfile *profile;
    const guint32 *ranks;
} Order;

static int compare_lines(gconstpointer first, gconstpointer second, gpointer data)
{
    const Order *order = data;
    const MpLine *a = &g_array_index(order->profile->lines, MpLine, *(const guint32 *)first);
    const MpLine *b = &g_array_index(order->profile->lines, MpLine, *(const guint32 *)second);
    const char *own_file = order->profile->functions[a->function].file;

    if (a->function != b->function)
        return order->ranks[a->function] < order->ranks[b->function] ? -1 : 1;
    if (a->file != b->file)
        return a->file == own_file ? -1 : b->file == own_file ? 1 : g_strcmp0(a->file, b->file);
    return (a->number > b->number) - (a->number < b->number);
}

GArray *mp_sort_lines(const MpProfile *profile, const MpFunctionId *functions, guint32 count)
{
    g_autofree guint32 *ranks = MP_NEW_ARRAY(guint32, profile->n_functions);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(guint32));

    for (guint32 i = 0; i < count; i++)
        ranks[functions[i]] = i + 1;
    for (guint32 i = 0; i < profile->lines->len; i++) {
        if (ranks[g_array_index(profile->lines, MpLine, i).function] != 0)
            g_array_append_val(lines, i);
    }
    g_array_sort_with_data(lines, compare_lines, &(Order){ profile, ranks });
    return lines;
}

static void clear_line(gpointer line)
{
    g_free(((MpAnnotatedLine *)line)->text);
}

static void free_source(gpointer lines)
{
    if (lines != NULL)
        g_ptr_array_unref(lines);
}

/* Under recursion, the calls that one line made at several levels can hold the same work. */
static gint64 called_from(const MpAnalysis *analysis, MpFunctionId function, guint line)
{
    const MpMetric *metric = analysis->metric;
    gint64 called = mp_metric_get(metric, MP_COLUMN_LINE_CALLED, line);

    if (analysis->components == NULL || metric->columns[MP_COLUMN_SELF].magnitude > metric->total)
        return called;

    MpCost most = mp_bounds_member_is_estimate(analysis, function)
                      ? mp_analysis_component_cost(analysis, function)
                      : mp_analysis_inclusive(analysis, function);
    return (gint64)CLAMP(most - (MpCost)mp_metric_get(metric, MP_COLUMN_LINE, line), 0,
                         (MpCost)called);
}

GArray *mp_source_lines_new(MpReport *report, const MpSelection *selection,
                            const GPtrArray *folders)
{
    const MpProfile *profile = report->profile;
    g_autoptr(GArray) sorted = mp_sort_lines(profile, selection->functions, selection->count);
    g_autoptr(GArray) costly = g_array_new(FALSE, FALSE, sizeof(MpAnnotatedLine));
    g_autoptr(GHashTable) sources = g_hash_table_new_full(NULL, NULL, NULL, free_source);
    Annotation annotation = { report, folders, sources,
                              g_array_new(FALSE, FALSE, sizeof(MpAnnotatedLine)) };

    for (guint s = 0; s < sorted->len; s++) {
        guint32 i = g_array_index(sorted, guint32, s);
        MpLine known = g_array_index(profile->lines, MpLine, i);
        MpAnnotatedLine line = { known.function,
                                 known.file,
                                 known.number,
                                 mp_metric_get(report->metric, MP_COLUMN_LINE, i),
                                 called_from(report->analysis, known.function, i),
                                 NULL };

        if (line.self != 0 || line.called != 0)
            g_array_append_val(costly, line);
    }
    if (costly->len == 0 && selection->count > 0 && profile->filter_kinds != 0) {
        mp_warn(report->warnings, "no-lines",
                "there are no costs by line for these functions: grouping drops them, and so does "
                "a filter that takes part of a function's cost");
    } else if (costly->len == 0 && selection->count > 0) {
        mp_warn(report->warnings, "no-lines",
                "the profile has no costs by line for these functions; those come from callgrind, "
                "pprof, perf script -F +srcline, or the gmon.out of a program built with -g");
    }
    g_array_set_clear_func(annotation.lines, clear_line);
    add_with_context(&annotation, costly);
    return annotation.lines;
}
