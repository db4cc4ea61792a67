/* Any profile in Callgrind's format: an event for each metric, and a block for each function. */
#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-callgrind-format.h"
#include "write/mp-call-costs.h"
#include "write/mp-writers.h"

#include <stdlib.h>

#define OUTSIDE_NAME "<spontaneous>"

typedef struct {
    MpReport *report;
    const MpProfile *profile;
    MpOutput *out;
    const MpCallCosts *costs;
    const MpComponents *components;
    const char **names; /* by function, and last for the outside */
    guint32 *ranks;     /* by function: the place of its block */
    guint32 *lines;     /* indexes of the profile's lines, in the order of the blocks */
    guint32 lines_written;
    GHashTable *object_ids, *file_ids, *function_ids;
    GHashTable *files_with_lines;              /* the set of those that get a line other than 0 */
    const char *object, *function_file, *file; /* the current ones */
    gboolean placeholders;                     /* whether calls are marked as not counted */
    gint64 *row;                               /* a cost for each metric */
} Writing;

static const MpFunction *function_at(const Writing *writing, MpFunctionId id)
{
    static const MpFunction OUTSIDE = { 0 };

    return id == writing->costs->outside ? &OUTSIDE : &writing->profile->functions[id];
}

/*
 * Viewers do not demangle, and tell namesakes apart by file and object. Only those that they could
 * not, such as the modes of a Mercury predicate, get the marks that they have in listings.
 */
static void choose_names(Writing *writing, MpStrings *pool)
{
    const MpProfile *profile = writing->profile;
    MpMangling mangling =
        writing->report->options->no_demangle ? MP_MANGLING_NONE : profile->mangling;
    g_autoptr(MpNames) marked =
        mp_names_new(profile, writing->costs->active, mangling != MP_MANGLING_NONE);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const MpFunction *function = &profile->functions[id];
        gpointer other;

        if (!writing->costs->active[id])
            continue;
        mp_plain_name(function, mangling, g_string_truncate(name, 0));
        writing->names[id] = mp_strings_intern(pool, mp_text(name->str));

        char *key = g_strdup_printf("%p %p %s", (const void *)function->object,
                                    (const void *)function->file, name->str);
        if (g_hash_table_lookup_extended(taken, key, NULL, &other)) {
            MpFunctionId both[] = { id, GPOINTER_TO_UINT(other) };

            for (gsize i = 0; i < G_N_ELEMENTS(both); i++)
                writing->names[both[i]] =
                    mp_strings_intern(pool, mp_text(mp_names_get(marked, both[i])));
        }
        g_hash_table_insert(taken, key, GUINT_TO_POINTER(id));
    }
    writing->names[profile->n_functions] = OUTSIDE_NAME;
}

/* @name is interned, or NULL. It always gets an id, lest a name like "(1)" be taken for one. */
static void put_name(Writing *writing, const char *key, GHashTable *ids, const char *name)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, name));
    gboolean is_new = id == 0;

    if (is_new) {
        id = g_hash_table_size(ids) + 1;
        g_hash_table_insert(ids, (gpointer)name, GUINT_TO_POINTER(id));
    }
    mp_put(writing->out, key);
    mp_put(writing->out, "=(");
    mp_put_integer(writing->out, id);
    mp_put(writing->out, is_new ? ") " : ")");
    if (is_new) {
        gboolean blank = mp_text_trim(mp_text(name)).len == 0;

        mp_put_escaped(writing->out, blank ? MP_CALLGRIND_UNKNOWN : name, MP_ESCAPE_TERMINAL);
    }
    mp_put_char(writing->out, '\n');
}

static gboolean row_has_cost(const Writing *writing)
{
    for (guint m = 0; m < writing->costs->n_metrics; m++) {
        if (writing->row[m] != 0)
            return TRUE;
    }
    return FALSE;
}

/* Ends a line with the row, less the zeros at its end. */
static void put_row(Writing *writing)
{
    guint count = writing->costs->n_metrics;

    while (count > 1 && writing->row[count - 1] == 0)
        count--;
    for (guint m = 0; m < count; m++) {
        mp_put_char(writing->out, ' ');
        mp_put_integer(writing->out, writing->row[m]);
    }
    mp_put_char(writing->out, '\n');
}

static void put_totals(Writing *writing, const char *key)
{
    mp_put(writing->out, key);
    for (guint m = 0; m < writing->costs->n_metrics; m++) {
        mp_put_char(writing->out, ' ');
        mp_put_integer(writing->out, writing->costs->metrics[m].metric->total);
    }
    mp_put_char(writing->out, '\n');
}

/* Returns: (transfer full): @metric's name as one word that is not in @taken, an array of such. */
static char *event_name(const MpMetric *metric, GPtrArray *taken)
{
    GString *name = g_string_new(NULL);

    mp_escape(name, mp_text(metric->name), MP_ESCAPE_TERMINAL);
    g_strdelimit(name->str, " =", '_');
    if (name->len == 0 || name->str[0] == ':')
        g_string_prepend_c(name, '_');
    while (g_ptr_array_find_with_equal_func(taken, name->str, g_str_equal, NULL))
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

static void put_event(Writing *writing, const MpMetric *metric, const char *name)
{
    MpOutput *out = writing->out;

    mp_put_format(out, "event: %s : ", name);
    if (metric->description != NULL && metric->unit.decimals == 0 &&
        strcmp(metric->unit.name, MP_COUNT) == 0) {
        mp_put_escaped(out, metric->description, MP_ESCAPE_TERMINAL);
    } else {
        mp_put_format(out, "%s (", name);
        mp_put_escaped(out, metric->unit.name, MP_ESCAPE_TERMINAL);
        if (metric->unit.decimals > 0)
            mp_put_format(out, " times %" G_GINT64_FORMAT, mp_power_of_ten(metric->unit.decimals));
        mp_put_char(out, ')');
    }
    mp_put_format(out, "\n" MP_CALLGRIND_METRIC " %s %s %u %" G_GINT64_FORMAT " ", name,
                  mp_kind_name(metric->kind), metric->unit.decimals, metric->period);
    mp_put_escaped(out, metric->unit.name, MP_ESCAPE_TERMINAL);
    mp_put_char(out, '\n');
}

static void put_header(Writing *writing)
{
    MpOutput *out = writing->out;
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);

    mp_put(out, MP_CALLGRIND_MAGIC "\nversion: 1\ncreator: mprofc\ncmd: ");
    mp_put_escaped(out, writing->report->title, MP_ESCAPE_TERMINAL);
    mp_put_char(out, '\n');
    if (writing->report->metric->evidence == MP_EVIDENCE_ESTIMATED)
        mp_put(out, "desc: Inclusive costs: estimated from call counts\n");
    if (!writing->profile->counts_calls)
        mp_put(out, "desc: Calls: not counted, and so given as 1\n");
    mp_put(out, "positions: line\n");
    for (guint m = 0; m < writing->costs->n_metrics; m++) {
        const MpMetric *metric = writing->costs->metrics[m].metric;

        g_ptr_array_add(events, event_name(metric, events));
        put_event(writing, metric, g_ptr_array_index(events, m));
    }
    mp_put(out, "events:");
    for (guint m = 0; m < events->len; m++)
        mp_put_format(out, " %s", (const char *)g_ptr_array_index(events, m));
    mp_put_char(out, '\n');
    put_totals(writing, "summary:");
}

static const MpLine *line_at(const Writing *writing, guint32 index)
{
    return &g_array_index(writing->profile->lines, MpLine, index);
}

/* By block, and within one with the function's own file first. */
static int compare_lines(const void *first, const void *second, void *data)
{
    const Writing *writing = data;
    const MpLine *a = line_at(writing, *(const guint32 *)first);
    const MpLine *b = line_at(writing, *(const guint32 *)second);
    const char *own = function_at(writing, a->function)->file;

    if (a->function != b->function)
        return writing->ranks[a->function] < writing->ranks[b->function] ? -1 : 1;
    if (a->file != b->file)
        return a->file == own ? -1 : b->file == own ? 1 : g_strcmp0(a->file, b->file);
    return (a->number > b->number) - (a->number < b->number);
}

/* Self cost that is on no known line goes on line 0. The function's lines end at @end. */
static void put_unplaced_cost(Writing *writing, MpFunctionId id, guint32 end)
{
    for (guint m = 0; m < writing->costs->n_metrics; m++) {
        const MpMetric *metric = writing->costs->metrics[m].metric;
        MpCost cost =
            (MpCost)(id == writing->costs->outside ? metric->unattributed
                                                   : mp_metric_get(metric, MP_COLUMN_SELF, id));

        for (guint32 i = writing->lines_written; i < end; i++)
            cost -= (MpCost)mp_metric_get(metric, MP_COLUMN_LINE, writing->lines[i]);
        writing->row[m] = (gint64)CLAMP(cost, (MpCost)-G_MAXINT64, (MpCost)G_MAXINT64);
    }
    if (row_has_cost(writing) || end == writing->lines_written) {
        mp_put_char(writing->out, '0');
        put_row(writing);
    }
}

/* callgrind_annotate trips over a source file that has only line 0, so that gets an idle line 1. */
static void put_idle_line(Writing *writing)
{
    if (writing->file == NULL ||
        !g_hash_table_add(writing->files_with_lines, (gpointer)writing->file))
        return;
    mp_put_char(writing->out, '1');
    for (guint m = 0; m < writing->costs->n_metrics; m++)
        mp_put(writing->out, " 0");
    mp_put_char(writing->out, '\n');
}

/* Fills the row with the costs of the line at @index. Returns whether it has any. */
static gboolean load_line(Writing *writing, guint32 index)
{
    for (guint m = 0; m < writing->costs->n_metrics; m++)
        writing->row[m] = mp_metric_get(writing->costs->metrics[m].metric, MP_COLUMN_LINE, index);
    return row_has_cost(writing);
}

static void put_lines(Writing *writing, guint32 end)
{
    for (; writing->lines_written < end; writing->lines_written++) {
        guint32 index = writing->lines[writing->lines_written];
        const MpLine *line = line_at(writing, index);

        if (!load_line(writing, index))
            continue;
        if (line->file != writing->file)
            put_name(writing, "fi", writing->file_ids, writing->file = line->file);
        mp_put_integer(writing->out, line->number);
        put_row(writing);
    }
}

/* callgrind_annotate takes the cost after "calls=0" for self cost, so such a call is given as 1. */
static void put_call(Writing *writing, guint32 index)
{
    MpArc arc = writing->costs->arcs.items[index];
    const MpFunction *callee = function_at(writing, arc.callee);

    if (writing->placeholders != (arc.calls == 0)) {
        writing->placeholders = arc.calls == 0;
        mp_put(writing->out,
               writing->placeholders ? MP_CALLGRIND_UNCOUNTED "\n" : MP_CALLGRIND_COUNTED "\n");
    }
    if (callee->object != writing->object)
        put_name(writing, "cob", writing->object_ids, callee->object);
    if (callee->file != writing->file)
        put_name(writing, "cfi", writing->file_ids, callee->file);
    put_name(writing, "cfn", writing->function_ids, writing->names[arc.callee]);
    for (guint m = 0; m < writing->costs->n_metrics; m++)
        writing->row[m] = mp_column_get(&writing->costs->metrics[m].arc_costs, index);

    gboolean is_static = writing->profile->counts_calls && !row_has_cost(writing);
    mp_put(writing->out, "calls=");
    mp_put_integer(writing->out, is_static ? arc.calls : MAX(arc.calls, 1));
    mp_put(writing->out, " 0\n0");
    put_row(writing);
}

/* States the inclusive costs if mprofc, reading the arcs, would come to others. */
static void put_inclusive(Writing *writing, MpFunctionId id)
{
    const MpArcs *arcs = &writing->costs->arcs;
    const guint32 *component_of = writing->components->of;
    gboolean differs = FALSE;

    for (guint m = 0; m < writing->costs->n_metrics; m++) {
        const MpMetricCosts *costs = &writing->costs->metrics[m];
        MpCost sum = (MpCost)mp_metric_get(costs->metric, MP_COLUMN_SELF, id);

        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++) {
            if (component_of[arcs->items[i].callee] != component_of[id])
                sum += (MpCost)mp_column_get(&costs->arc_costs, i);
        }
        writing->row[m] = costs->inclusive[id];
        differs |= sum != (MpCost)costs->inclusive[id];
    }
    if (differs) {
        mp_put(writing->out, MP_CALLGRIND_INCLUSIVE);
        put_row(writing);
    }
}

/* Calls come before any inlined file, since callgrind_annotate makes a function of each. */
static void put_block(Writing *writing, MpFunctionId id)
{
    const MpFunction *function = function_at(writing, id);
    const MpArcs *arcs = &writing->costs->arcs;
    gboolean is_first = g_hash_table_size(writing->function_ids) == 0;
    guint32 end = writing->lines_written;

    while (end < writing->profile->lines->len &&
           line_at(writing, writing->lines[end])->function == id)
        end++;
    if (id != writing->costs->outside && !writing->costs->active[id]) {
        writing->lines_written = end;
        return;
    }

    mp_put_char(writing->out, '\n');
    if (function->object != writing->object)
        put_name(writing, "ob", writing->object_ids, writing->object = function->object);
    if (is_first || function->file != writing->file || function->file != writing->function_file)
        put_name(writing, "fl", writing->file_ids, function->file);
    writing->file = writing->function_file = function->file;
    put_name(writing, "fn", writing->function_ids, writing->names[id]);
    if (id == writing->costs->outside)
        mp_put(writing->out, MP_CALLGRIND_OUTSIDE "\n");
    else
        put_inclusive(writing, id);
    put_unplaced_cost(writing, id, end);
    put_idle_line(writing);
    for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++)
        put_call(writing, i);
    put_lines(writing, end);
}

static gboolean has_outside(const MpCallCosts *costs)
{
    for (guint m = 0; m < costs->n_metrics; m++) {
        if (costs->metrics[m].metric->unattributed != 0)
            return TRUE;
    }
    return costs->arcs.first[costs->outside] < costs->arcs.count;
}

static void put_blocks(Writing *writing)
{
    const MpProfile *profile = writing->profile;
    g_autofree MpFunctionId *order = mp_profile_sort_functions(profile);
    g_autofree guint32 *ranks = MP_NEW_ARRAY(guint32, profile->n_functions);
    g_autofree guint32 *lines = MP_NEW_ARRAY(guint32, profile->lines->len);
    g_autoptr(GHashTable) files_with_lines = g_hash_table_new(NULL, NULL);

    writing->files_with_lines = files_with_lines;
    writing->ranks = ranks;
    writing->lines = lines;
    for (guint32 i = 0; i < profile->n_functions; i++)
        ranks[order[i]] = i;
    for (guint32 i = 0; i < profile->lines->len; i++) {
        lines[i] = i;
        if (line_at(writing, i)->number != 0 && load_line(writing, i))
            g_hash_table_add(files_with_lines, (gpointer)line_at(writing, i)->file);
    }
    qsort_r(lines, profile->lines->len, sizeof *lines, compare_lines, writing);

    for (guint32 i = 0; i < profile->n_functions; i++)
        put_block(writing, order[i]);
    if (has_outside(writing->costs))
        put_block(writing, writing->costs->outside);
}

static gboolean write_callgrind(MpReport *report, MpOutput *out, GError **error)
{
    g_autoptr(MpCallCosts) costs = mp_call_costs_new(report->analysis);
    if (costs == NULL) {
        return mp_fail(error, MP_ERROR_TOO_LARGE, "%s: the costs of the calls add up past 2^63-1",
                       report->title);
    }

    g_autoptr(MpComponents) components = mp_components_find(&costs->arcs, costs->outside + 1);
    g_autoptr(MpStrings) pool = mp_strings_new();
    g_autofree const char **names = MP_NEW_ARRAY(const char *, (gsize)costs->outside + 1);
    g_autofree gint64 *row = g_new(gint64, costs->n_metrics);
    g_autoptr(GHashTable) object_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) file_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) function_ids = g_hash_table_new(NULL, NULL);
    Writing writing = { .report = report,
                        .profile = report->profile,
                        .out = out,
                        .costs = costs,
                        .components = components,
                        .names = names,
                        .object_ids = object_ids,
                        .file_ids = file_ids,
                        .function_ids = function_ids,
                        .row = row };

    choose_names(&writing, pool);
    put_header(&writing);
    put_blocks(&writing);
    mp_put_char(out, '\n');
    put_totals(&writing, "totals:");
    return TRUE;
}

const MpWriter mp_callgrind_writer = { .name = "callgrind",
                                       .extensions = ".callgrind callgrind.out",
                                       .saves = TRUE,
                                       .needs_lines = TRUE,
                                       .write = write_callgrind };
