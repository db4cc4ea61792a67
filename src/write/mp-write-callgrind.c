/* Any profile in Callgrind's format: an event for each metric, and a block for each function. */
#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-callgrind-format.h"
#include "view/mp-call-costs.h"
#include "view/mp-source-lines.h"
#include "write/mp-writers.h"

#define OUTSIDE_NAME "<spontaneous>"

typedef struct {
    MpReport *report;
    const MpProfile *profile;
    MpOutput *out;
    const MpCallCosts *costs;
    const MpComponents *components;
    const char **names; /* by function, and last for the outside */
    guint32 *lines;     /* indexes of the profile's lines, in the order of the blocks */
    guint32 lines_written;
    GHashTable *object_ids, *file_ids, *function_ids;
    GHashTable *files_with_lines;              /* the set of those that get a line other than 0 */
    const char *object, *function_file, *file; /* the current ones */
    gboolean placeholders;                     /* whether calls are marked as not counted */
    gint64 *row;                               /* a cost for each metric */
} Writer;

static const MpFunction *function_at(const Writer *writer, MpFunctionId id)
{
    static const MpFunction OUTSIDE = { 0 };

    return id == writer->costs->outside ? &OUTSIDE : &writer->profile->functions[id];
}

/*
 * Viewers do not demangle, and tell functions with the same name apart by file and object. Where
 * that is not enough, as for the modes of a Mercury predicate, names get the listings' suffixes.
 */
static void choose_names(Writer *writer, MpStrings *pool)
{
    const MpProfile *profile = writer->profile;
    MpMangling mangling =
        writer->report->options->no_demangle ? MP_MANGLING_NONE : profile->mangling;
    g_autoptr(MpNames) marked =
        mp_names_new(profile, writer->costs->active, mangling != MP_MANGLING_NONE);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const MpFunction *function = &profile->functions[id];
        gpointer other;

        if (!writer->costs->active[id])
            continue;
        mp_plain_name(function, mangling, g_string_truncate(name, 0));
        writer->names[id] = mp_strings_intern(pool, mp_text(name->str));

        char *key = g_strdup_printf("%p %p %s", (const void *)function->object,
                                    (const void *)function->file, name->str);
        if (g_hash_table_lookup_extended(taken, key, NULL, &other)) {
            MpFunctionId both[] = { id, GPOINTER_TO_UINT(other) };

            for (gsize i = 0; i < G_N_ELEMENTS(both); i++)
                writer->names[both[i]] =
                    mp_strings_intern(pool, mp_text(mp_names_get(marked, both[i])));
        }
        g_hash_table_insert(taken, key, GUINT_TO_POINTER(id));
    }
    writer->names[profile->n_functions] = OUTSIDE_NAME;
}

/* @name is interned, or NULL. It always gets an id, or a name like "(1)" would be read as one. */
static void put_name(Writer *writer, const char *key, GHashTable *ids, const char *name)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, name));
    gboolean is_new = id == 0;

    if (is_new) {
        id = g_hash_table_size(ids) + 1;
        g_hash_table_insert(ids, (gpointer)name, GUINT_TO_POINTER(id));
    }
    mp_put(writer->out, key);
    mp_put(writer->out, "=(");
    mp_put_integer(writer->out, id);
    mp_put(writer->out, is_new ? ") " : ")");
    if (is_new) {
        gboolean blank = mp_text_trim(mp_text(name)).len == 0;

        mp_put_escaped(writer->out, blank ? MP_CALLGRIND_UNKNOWN : name, MP_ESCAPE_MIDLINE);
    }
    mp_put_char(writer->out, '\n');
}

static gboolean row_has_cost(const Writer *writer)
{
    for (guint m = 0; m < writer->costs->n_metrics; m++) {
        if (writer->row[m] != 0)
            return TRUE;
    }
    return FALSE;
}

/* Ends a line with the row, less the zeros at its end. */
static void put_row(Writer *writer)
{
    guint count = writer->costs->n_metrics;

    while (count > 1 && writer->row[count - 1] == 0)
        count--;
    for (guint m = 0; m < count; m++) {
        mp_put_char(writer->out, ' ');
        mp_put_integer(writer->out, writer->row[m]);
    }
    mp_put_char(writer->out, '\n');
}

static void put_totals(Writer *writer, const char *key)
{
    mp_put(writer->out, key);
    for (guint m = 0; m < writer->costs->n_metrics; m++) {
        mp_put_char(writer->out, ' ');
        mp_put_integer(writer->out, writer->costs->metrics[m].metric->total);
    }
    mp_put_char(writer->out, '\n');
}

/* Returns: (transfer full): @metric's name as one word that is not in @taken, an array of such. */
static char *event_name(const MpMetric *metric, GPtrArray *taken)
{
    GString *name = g_string_new(NULL);

    mp_escape(name, mp_text(metric->name), MP_ESCAPE_MIDLINE);
    g_strdelimit(name->str, " =", '_');
    if (name->len == 0 || name->str[0] == ':')
        g_string_prepend_c(name, '_');
    while (g_ptr_array_find_with_equal_func(taken, name->str, g_str_equal, NULL))
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

static void put_event(Writer *writer, const MpMetric *metric, const char *name)
{
    MpOutput *out = writer->out;

    mp_put_format(out, "event: %s : ", name);
    if (metric->description != NULL && metric->unit.decimals == 0 &&
        strcmp(metric->unit.name, MP_COUNT) == 0) {
        mp_put_escaped(out, metric->description, MP_ESCAPE_MIDLINE);
    } else {
        mp_put_format(out, "%s (", name);
        mp_put_escaped(out, metric->unit.name, MP_ESCAPE_MIDLINE);
        if (metric->unit.decimals > 0)
            mp_put_format(out, " times %" G_GINT64_FORMAT, mp_power_of_ten(metric->unit.decimals));
        mp_put_char(out, ')');
    }
    mp_put_char(out, '\n');

    mp_put_format(out, MP_CALLGRIND_METRIC " %s %s%s %u %" G_GINT64_FORMAT " ", name,
                  mp_kind_name(metric->kind), metric->kind_is_guessed ? "?" : "",
                  metric->unit.decimals, metric->period);
    mp_put_escaped(out, metric->unit.name, MP_ESCAPE_MIDLINE);
    mp_put_char(out, '\n');
}

static void put_header(Writer *writer)
{
    MpOutput *out = writer->out;
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);

    mp_put(out, MP_CALLGRIND_MAGIC "\nversion: 1\ncreator: mprofc\ncmd: ");
    mp_put_escaped(out, writer->report->title, MP_ESCAPE_MIDLINE);
    mp_put_char(out, '\n');
    if (writer->report->metric->evidence == MP_EVIDENCE_ESTIMATED)
        mp_put(out, "desc: Inclusive costs: estimated from call counts\n");
    if (!writer->profile->counts_calls)
        mp_put(out, "desc: Calls: not counted, and so given as 1\n");
    mp_put(out, "positions: line\n");
    for (guint m = 0; m < writer->costs->n_metrics; m++) {
        const MpMetric *metric = writer->costs->metrics[m].metric;

        g_ptr_array_add(events, event_name(metric, events));
        put_event(writer, metric, g_ptr_array_index(events, m));
    }
    mp_put(out, "events:");
    for (guint m = 0; m < events->len; m++)
        mp_put_format(out, " %s", (const char *)g_ptr_array_index(events, m));
    mp_put_char(out, '\n');
    put_totals(writer, "summary:");
}

static const MpLine *line_at(const Writer *writer, guint32 index)
{
    return &g_array_index(writer->profile->lines, MpLine, index);
}

/* Self cost that is on no known line goes on line 0. The function's lines end at @end. */
static void put_unplaced_cost(Writer *writer, MpFunctionId id, guint32 end)
{
    for (guint m = 0; m < writer->costs->n_metrics; m++) {
        const MpMetric *metric = writer->costs->metrics[m].metric;
        MpCost cost =
            (MpCost)(id == writer->costs->outside ? metric->unattributed
                                                  : mp_metric_get(metric, MP_COLUMN_SELF, id));

        for (guint32 i = writer->lines_written; i < end; i++)
            cost -= (MpCost)mp_metric_get(metric, MP_COLUMN_LINE, writer->lines[i]);
        writer->row[m] = (gint64)CLAMP(cost, (MpCost)-G_MAXINT64, (MpCost)G_MAXINT64);
    }
    if (row_has_cost(writer) || end == writer->lines_written) {
        mp_put_char(writer->out, '0');
        put_row(writer);
    }
}

/* callgrind_annotate fails on a file that has only line 0, so line 1 gets a cost of 0. */
static void put_zero_cost_line(Writer *writer)
{
    if (writer->file == NULL || !g_hash_table_add(writer->files_with_lines, (gpointer)writer->file))
        return;
    mp_put_char(writer->out, '1');
    for (guint m = 0; m < writer->costs->n_metrics; m++)
        mp_put(writer->out, " 0");
    mp_put_char(writer->out, '\n');
}

/* Fills the row with the costs of the line at @index. Returns whether it has any. */
static gboolean load_line(Writer *writer, guint32 index)
{
    for (guint m = 0; m < writer->costs->n_metrics; m++)
        writer->row[m] = mp_metric_get(writer->costs->metrics[m].metric, MP_COLUMN_LINE, index);
    return row_has_cost(writer);
}

static void put_lines(Writer *writer, guint32 end)
{
    for (; writer->lines_written < end; writer->lines_written++) {
        guint32 index = writer->lines[writer->lines_written];
        const MpLine *line = line_at(writer, index);

        if (!load_line(writer, index))
            continue;
        if (line->file != writer->file)
            put_name(writer, "fi", writer->file_ids, writer->file = line->file);
        mp_put_integer(writer->out, line->number);
        put_row(writer);
    }
}

/* callgrind_annotate takes the cost after "calls=0" for self cost, so such a call is given as 1. */
static void put_call(Writer *writer, guint32 index)
{
    MpArc arc = writer->costs->arcs.items[index];
    const MpFunction *callee = function_at(writer, arc.callee);

    if (writer->placeholders != (arc.calls == 0)) {
        writer->placeholders = arc.calls == 0;
        mp_put(writer->out,
               writer->placeholders ? MP_CALLGRIND_UNCOUNTED "\n" : MP_CALLGRIND_COUNTED "\n");
    }
    if (callee->object != writer->object)
        put_name(writer, "cob", writer->object_ids, callee->object);
    if (callee->file != writer->file)
        put_name(writer, "cfi", writer->file_ids, callee->file);
    put_name(writer, "cfn", writer->function_ids, writer->names[arc.callee]);
    for (guint m = 0; m < writer->costs->n_metrics; m++)
        writer->row[m] = mp_column_get(&writer->costs->metrics[m].arc_costs, index);

    gboolean is_static = writer->profile->counts_calls && !row_has_cost(writer);
    mp_put(writer->out, "calls=");
    mp_put_integer(writer->out, is_static ? arc.calls : MAX(arc.calls, 1));
    mp_put(writer->out, " 0\n0");
    put_row(writer);
}

/* States the inclusive costs if mprofc, reading the arcs, would come to others. */
static void put_inclusive(Writer *writer, MpFunctionId id)
{
    const MpArcs *arcs = &writer->costs->arcs;
    const guint32 *component_of = writer->components->of;
    gboolean differs = FALSE;

    for (guint m = 0; m < writer->costs->n_metrics; m++) {
        const MpMetricCosts *costs = &writer->costs->metrics[m];
        MpCost sum = (MpCost)mp_metric_get(costs->metric, MP_COLUMN_SELF, id);

        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++) {
            if (component_of[arcs->items[i].callee] != component_of[id])
                sum += (MpCost)mp_column_get(&costs->arc_costs, i);
        }
        writer->row[m] = costs->inclusive[id];
        differs |= sum != (MpCost)costs->inclusive[id];
    }
    if (differs) {
        mp_put(writer->out, MP_CALLGRIND_INCLUSIVE);
        put_row(writer);
    }
}

/* Calls come before any inlined file, since callgrind_annotate makes a function of each. */
static void put_block(Writer *writer, MpFunctionId id)
{
    const MpFunction *function = function_at(writer, id);
    const MpArcs *arcs = &writer->costs->arcs;
    gboolean is_first = g_hash_table_size(writer->function_ids) == 0;
    guint32 end = writer->lines_written;

    while (end < writer->profile->lines->len && line_at(writer, writer->lines[end])->function == id)
        end++;
    if (id != writer->costs->outside && !writer->costs->active[id]) {
        writer->lines_written = end;
        return;
    }

    mp_put_char(writer->out, '\n');
    if (function->object != writer->object)
        put_name(writer, "ob", writer->object_ids, writer->object = function->object);
    if (is_first || function->file != writer->file || function->file != writer->function_file)
        put_name(writer, "fl", writer->file_ids, function->file);
    writer->file = writer->function_file = function->file;
    put_name(writer, "fn", writer->function_ids, writer->names[id]);
    if (id == writer->costs->outside)
        mp_put(writer->out, MP_CALLGRIND_OUTSIDE "\n");
    else
        put_inclusive(writer, id);
    put_unplaced_cost(writer, id, end);
    put_zero_cost_line(writer);
    for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++)
        put_call(writer, i);
    put_lines(writer, end);
}

static gboolean has_outside(const MpCallCosts *costs)
{
    for (guint m = 0; m < costs->n_metrics; m++) {
        if (costs->metrics[m].metric->unattributed != 0)
            return TRUE;
    }
    return costs->arcs.first[costs->outside] < costs->arcs.count;
}

static void put_blocks(Writer *writer)
{
    const MpProfile *profile = writer->profile;
    g_autofree MpFunctionId *order = mp_profile_sort_functions(profile);
    g_autoptr(GArray) lines = mp_sort_lines(profile, order, profile->n_functions);
    g_autoptr(GHashTable) files_with_lines = g_hash_table_new(NULL, NULL);

    writer->files_with_lines = files_with_lines;
    writer->lines = (guint32 *)(void *)lines->data;
    for (guint32 i = 0; i < profile->lines->len; i++) {
        if (line_at(writer, i)->number != 0 && load_line(writer, i))
            g_hash_table_add(files_with_lines, (gpointer)line_at(writer, i)->file);
    }

    for (guint32 i = 0; i < profile->n_functions; i++)
        put_block(writer, order[i]);
    if (has_outside(writer->costs))
        put_block(writer, writer->costs->outside);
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
    Writer writer = { .report = report,
                      .profile = report->profile,
                      .out = out,
                      .costs = costs,
                      .components = components,
                      .names = names,
                      .object_ids = object_ids,
                      .file_ids = file_ids,
                      .function_ids = function_ids,
                      .row = row };

    choose_names(&writer, pool);
    put_header(&writer);
    put_blocks(&writer);
    mp_put_char(out, '\n');
    put_totals(&writer, "totals:");
    return TRUE;
}

const MpWriter mp_callgrind_writer = { .name = "callgrind",
                                       .extensions = ".callgrind callgrind.out",
                                       .saves = TRUE,
                                       .needs_lines = TRUE,
                                       .write = write_callgrind };
