#include "view/mp-source-lines.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "view/mp-sources.h"

enum {
    CONTEXT_LINES = 3
};

static void add_line(GArray *lines, MpAnnotatedLine line, const GPtrArray *source)
{
    line.text = source != NULL ? g_strdup(source->pdata[line.at.number - 1]) : NULL;
    g_array_append_val(lines, line);
}

/* Adds the lines without cost from @from up to @to. */
static void add_context(GArray *lines, MpLine near, const GPtrArray *source, gint64 from, gint64 to)
{
    for (gint64 n = MAX(from, 1); source != NULL && n < to && n <= source->len; n++)
        add_line(lines, (MpAnnotatedLine){ .at = { near.function, (guint32)n, near.file } },
                 source);
}

static void add_with_context(GArray *lines, const GArray *costly, MpSources *sources,
                             GPtrArray *warnings)
{
    gint64 listed_to = 0;

    for (guint i = 0; i < costly->len; i++) {
        const MpAnnotatedLine *line = &g_array_index(costly, MpAnnotatedLine, i);
        const GPtrArray *source = mp_sources_get(sources, &line->at, warnings);
        gboolean more = i + 1 < costly->len && line[1].at.function == line->at.function &&
                        line[1].at.file == line->at.file;
        gint64 number = line->at.number;

        add_context(lines, line->at, source, MAX(listed_to, number - CONTEXT_LINES), number);
        add_line(lines, *line, source);
        listed_to = MIN(number + 1 + CONTEXT_LINES, more ? line[1].at.number : G_MAXINT64);
        add_context(lines, line->at, source, number + 1, listed_to);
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
    return MP_COMPARE(a->number, b->number);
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

static MpAnnotatedLine line_at(const MpReport *report, guint32 index)
{
    MpLine at = g_array_index(report->profile->lines, MpLine, index);

    return (MpAnnotatedLine){ at, mp_metric_get(report->metric, MP_COLUMN_LINE, index),
                              called_from(report->analysis, at.function, index), NULL };
}

static GArray *new_lines(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(MpAnnotatedLine));

    g_array_set_clear_func(lines, clear_line);
    return lines;
}

static void warn_of_no_lines(MpReport *report, const char *which)
{
    mp_warn(report->warnings, "no-lines", "the profile has no costs by line%s; %s", which,
            report->profile->filter_kinds != 0
                ? "grouping drops them, and so does a filter that takes part of a function's cost"
                : "not every profiler records them, and a compiled program needs -g for them; "
                  "Lean's come from lake build or lean --json");
}

GArray *mp_source_lines_new(MpReport *report, const MpSelection *selection,
                            const GPtrArray *folders)
{
    g_autoptr(GArray) sorted =
        mp_sort_lines(report->profile, selection->functions, selection->count);
    g_autoptr(MpSources) sources = mp_sources_new(report, folders);
    g_autoptr(GArray) costly = new_lines();
    GArray *lines = new_lines();

    for (guint i = 0; i < sorted->len; i++) {
        MpAnnotatedLine line = line_at(report, g_array_index(sorted, guint32, i));

        if (line.self != 0 || line.called != 0)
            g_array_append_val(costly, line);
    }
    if (costly->len == 0 && selection->count > 0)
        warn_of_no_lines(report, " for these functions");
    add_with_context(lines, costly, sources, report->warnings);
    return lines;
}

static guint64 self_key(guint32 line, guint index G_GNUC_UNUSED, gconstpointer metric)
{
    return mp_descending_integer(ABS(mp_metric_get(metric, MP_COLUMN_LINE, line)));
}

GArray *mp_hot_lines_new(MpReport *report, const MpQuery *query, const GPtrArray *folders)
{
    const MpProfile *profile = report->profile;
    g_autofree MpFunctionId *functions = mp_profile_sort_functions(profile);
    g_autoptr(GArray) sorted = mp_sort_lines(profile, functions, profile->n_functions);
    g_autoptr(MpSources) sources = mp_sources_new(report, folders);
    GArray *lines = new_lines();
    gboolean any = FALSE;

    mp_sort((guint32 *)(void *)sorted->data, sorted->len,
            &(MpOrder){ .n_numbers = 1, .number = self_key, .data = report->metric });
    for (guint i = 0; i < sorted->len && (query->top == 0 || lines->len < query->top); i++) {
        MpAnnotatedLine line = line_at(report, g_array_index(sorted, guint32, i));

        if (line.self == 0 || line.at.number == 0)
            continue;
        any = TRUE;
        if (mp_query_passes(query, (MpCost)line.self))
            add_line(lines, line, mp_sources_get(sources, &line.at, NULL));
    }
    if (!any)
        warn_of_no_lines(report, "");
    return lines;
}
