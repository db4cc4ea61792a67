#include "read/callgrind/mp-callgrind-graph.h"

#include "analyze/mp-components.h"
#include "base/mp-memory.h"
#include "read/callgrind/mp-callgrind-names.h"

enum {
    MAX_CACHED_IDS = 1 << 19
};

enum {
    HAS_BLOCK = 1 << 0,
    REENTERED = 1 << 1, /* it called itself with no change of level, so its levels say nothing */
};

void mp_callgrind_graph_init(MpCallgrindGraph *graph, MpProfile *profile)
{
    *graph = (MpCallgrindGraph){ .profile = profile,
                                 .contexts = g_array_new(FALSE, FALSE, sizeof(MpContext)),
                                 .by_id = MP_NEW_ARRAY(MpContext, 1),
                                 .marks = g_byte_array_new() };
    mp_events_init(&graph->events, profile);
}

void mp_callgrind_graph_clear(MpCallgrindGraph *graph)
{
    mp_events_clear(&graph->events);
    g_array_unref(graph->contexts);
    mp_index_clear(&graph->context_index);
    mp_index_clear(&graph->arc_index);
    g_free(graph->by_id);
    g_byte_array_unref(graph->marks);
    g_clear_pointer(&graph->log, mp_call_log_free);
}

/* Other producers' names hold quotes of their own, as in "<method 'read' of 'file' objects>". */
static MpValgrindName parse_name(MpProducer producer, MpText name)
{
    MpValgrindName parsed = mp_valgrind_name_parse(name);

    if (producer == MP_PRODUCER_CALLGRIND ||
        (producer == MP_PRODUCER_UNNAMED && !parsed.has_callers))
        return parsed;
    return (MpValgrindName){ .function = name };
}

static MpContext add_context(MpCallgrindGraph *graph, const MpRawName *raw, guint32 hash)
{
    MpValgrindName name = parse_name(graph->producer, mp_pooled_text(raw->name));
    MpFunctionKey key = { .symbol = name.function,
                          .variant = mp_pooled_text(graph->thread),
                          .file = mp_pooled_text(raw->file),
                          .object = mp_pooled_text(raw->object) };
    MpContext context = { raw->object, raw->file, raw->name,
                          mp_profile_intern(graph->profile, &key), name.is_nested };

    if (context.function == graph->marks->len)
        g_byte_array_append(graph->marks, &(guint8){ 0 }, 1);
    graph->profile->functions[context.function].category = graph->thread;
    graph->has_levels |= name.is_nested;
    mp_index_insert(&graph->context_index, hash, graph->contexts->len);
    g_array_append_val(graph->contexts, context);
    return context;
}

static inline gboolean matches(const MpContext *context, const MpRawName *raw)
{
    return context->name == raw->name && context->file == raw->file &&
           context->object == raw->object;
}

static MpContext intern_context(MpCallgrindGraph *graph, const MpRawName *raw)
{
    guint32 hash =
        mp_hash_pair((guintptr)raw->name, mp_hash_mix((guintptr)raw->file, (guintptr)raw->object));
    MpProbe probe = mp_index_probe(&graph->context_index, hash);
    guint32 id;

    while (mp_index_next(&graph->context_index, &probe, &id)) {
        if (matches(&g_array_index(graph->contexts, MpContext, id), raw))
            return g_array_index(graph->contexts, MpContext, id);
    }
    return add_context(graph, raw, hash);
}

G_GNUC_NO_INLINE
static const MpContext *cache_context(MpCallgrindGraph *graph, const MpRawName *raw)
{
    if (raw->id > graph->id_mask && raw->id < MAX_CACHED_IDS) {
        gsize count = (gsize)1 << g_bit_storage(raw->id);

        graph->by_id = mp_array_grow(graph->by_id, graph->id_mask + 1, count, sizeof(MpContext));
        graph->id_mask = (guint32)count - 1;
    }

    MpContext *cached = &graph->by_id[raw->id & graph->id_mask];
    *cached = intern_context(graph, raw);
    return cached;
}

/* Returns: (transfer none): valid until the next call. */
static inline const MpContext *find_context(MpCallgrindGraph *graph, const MpRawName *raw)
{
    const MpContext *cached = &graph->by_id[raw->id & graph->id_mask];

    return matches(cached, raw) ? cached : cache_context(graph, raw);
}

static guint32 hash_name(const MpContext *context)
{
    return mp_hash_pair((guintptr)context->name, 0);
}

MpFunctionId mp_callgrind_graph_open(MpCallgrindGraph *graph, const MpRawName *raw)
{
    graph->block = *find_context(graph, raw);
    graph->has_repeats |= (graph->marks->data[graph->block.function] & HAS_BLOCK) != 0;
    graph->marks->data[graph->block.function] |= HAS_BLOCK;
    graph->n_callees = graph->callees_hash = 0;
    return graph->block.function;
}

void mp_callgrind_graph_set_thread(MpCallgrindGraph *graph, const char *thread)
{
    graph->thread = thread;
    g_array_set_size(graph->contexts, 0);
    mp_index_clear(&graph->context_index);
    memset(graph->by_id, 0, ((gsize)graph->id_mask + 1) * sizeof *graph->by_id);
}

void mp_callgrind_graph_set_outside(MpCallgrindGraph *graph)
{
    graph->block.function = MP_NONE;
}

gboolean mp_callgrind_graph_add(MpCallgrindGraph *graph, MpColumnId column, guint32 index,
                                const gint64 *costs, guint n_costs)
{
    for (guint i = 0; i < n_costs; i++) {
        if (!mp_metric_add(graph->events.columns[i], column, index, costs[i]))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_row(gint64 *sums, const gint64 *costs, guint n_costs)
{
    gboolean overflowed = FALSE;

    for (guint i = 0; i < n_costs; i++)
        overflowed |= __builtin_add_overflow(sums[i], costs[i], &sums[i]);
    return !overflowed;
}

/* Looking an arc up costs a cache miss, and pays only once functions come round again. */
static gboolean add_arc(MpCallgrindGraph *graph, MpArc arc, guint32 *out_index)
{
    if (graph->has_repeats)
        return mp_profile_intern_arc(graph->profile, &graph->arc_index, arc, out_index);
    return mp_profile_add_arc(graph->profile, arc, out_index);
}

gboolean mp_callgrind_graph_call(MpCallgrindGraph *graph, const MpRawName *callee, gint64 calls,
                                 guint32 line, const gint64 *costs, guint n_costs)
{
    const MpContext *context = find_context(graph, callee);
    MpArc arc = { graph->block.function, context->function, calls };
    guint32 index;

    if (arc.caller == MP_NONE)
        return calls == 0 || mp_profile_add_entries(graph->profile, arc.callee, calls);
    graph->n_callees++;
    graph->callees_hash += hash_name(context);
    if (arc.caller == arc.callee && !context->is_nested)
        graph->marks->data[arc.caller] |= REENTERED;
    if (!add_arc(graph, arc, &index) || !add_row(graph->called, costs, n_costs))
        return FALSE;

    /* Nested calls count the same work once for each level. */
    gboolean is_repeat = context->is_nested ? graph->block.is_nested : arc.caller == arc.callee;
    if (line != MP_NONE && !is_repeat &&
        !mp_callgrind_graph_add(graph, MP_COLUMN_LINE_CALLED, line, costs, n_costs))
        return FALSE;
    return arc.caller == arc.callee ||
           mp_callgrind_graph_add(graph, MP_COLUMN_ARC, index, costs, n_costs);
}

/* Logged costs are in the order of the profile's metrics, so all parts must list those. */
static gboolean log_block(MpCallgrindGraph *graph, const gint64 *inclusive)
{
    guint n_costs = graph->events.n_columns;

    if (graph->log == NULL) {
        graph->log = mp_call_log_new(n_costs);
        graph->n_logged_costs = n_costs;
    }
    if (n_costs != graph->n_logged_costs)
        return FALSE;

    MpLoggedCall *call = mp_call_log_append(graph->log);
    *call = (MpLoggedCall){ graph->block.function, graph->n_callees, hash_name(&graph->block),
                            graph->callees_hash };
    for (guint i = 0; i < n_costs; i++) {
        if (graph->events.columns[i] != mp_profile_metric(graph->profile, i))
            return FALSE;
        call->costs[i] = inclusive[i];
    }
    return TRUE;
}

/* FALSE if that cannot be done, which leaves the arcs to go by. */
static gboolean keep_inclusive(MpCallgrindGraph *graph)
{
    guint n_costs = graph->events.n_columns;

    if (graph->producer == MP_PRODUCER_OTHER || graph->block.is_nested)
        return TRUE;
    if (!add_row(graph->called, graph->self, n_costs))
        return FALSE;
    if (graph->producer == MP_PRODUCER_XDEBUG)
        return log_block(graph, graph->called);
    return mp_callgrind_graph_add(graph, MP_COLUMN_INCLUSIVE, graph->block.function, graph->called,
                                  n_costs);
}

static gboolean keep_self(MpCallgrindGraph *graph)
{
    guint n_costs = graph->events.n_columns;

    if (graph->block.function != MP_NONE) {
        graph->lost_inclusive = graph->lost_inclusive || !keep_inclusive(graph);
        return mp_callgrind_graph_add(graph, MP_COLUMN_SELF, graph->block.function, graph->self,
                                      n_costs);
    }
    for (guint i = 0; i < n_costs; i++) {
        if (!add_row(&graph->events.columns[i]->unattributed, &graph->self[i], 1))
            return FALSE;
    }
    return TRUE;
}

gboolean mp_callgrind_graph_close(MpCallgrindGraph *graph)
{
    guint n_costs = graph->events.n_columns;

    if (graph->block.name == NULL)
        return TRUE;

    gboolean fits = keep_self(graph) && add_row(graph->part_totals, graph->self, n_costs);
    for (guint i = 0; i < n_costs; i++)
        graph->self[i] = graph->called[i] = 0;
    graph->block.name = NULL;
    return fits;
}

/* What a callee is looked for by: its thread, its name, and its object if it has one. */
static char *lookup_key(const MpFunction *function, gboolean in_object)
{
    return g_strdup_printf("%p %p %s", (const void *)function->variant,
                           in_object ? (const void *)function->object : NULL, function->symbol);
}

/* Returns: (transfer full): each key to the one function with a block that has it, or MP_NONE. */
static GHashTable *index_by_name(const MpCallgrindGraph *graph)
{
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (MpFunctionId id = 0; id < graph->profile->n_functions; id++) {
        const MpFunction *function = &graph->profile->functions[id];
        int n_keys = function->object != NULL ? 2 : 1;

        for (int i = 0; i < n_keys && (graph->marks->data[id] & HAS_BLOCK) != 0; i++) {
            char *key = lookup_key(function, i == 1);
            gboolean taken = g_hash_table_contains(by_name, key);

            g_hash_table_insert(by_name, key, GUINT_TO_POINTER(taken ? MP_NONE : id));
        }
    }
    return by_name;
}

/* Xdebug 2.0 does not give a callee's file, and old valgrinds at times give the wrong one. */
static void redirect_unmatched_calls(MpCallgrindGraph *graph)
{
    MpProfile *profile = graph->profile;
    g_autoptr(GHashTable) by_name = NULL;
    g_autofree MpFunctionId *target = MP_NEW_ARRAY(MpFunctionId, profile->n_functions);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        target[id] = id;
        if ((graph->marks->data[id] & HAS_BLOCK) != 0)
            continue;
        if (by_name == NULL)
            by_name = index_by_name(graph);

        g_autofree char *key = lookup_key(&profile->functions[id], TRUE);
        gpointer found;
        if (g_hash_table_lookup_extended(by_name, key, NULL, &found) &&
            GPOINTER_TO_UINT(found) != MP_NONE)
            target[id] = GPOINTER_TO_UINT(found);
    }
    for (guint32 i = 0; i < profile->arcs.count; i++)
        profile->arcs.items[i].callee = target[profile->arcs.items[i].callee];
}

static gboolean add_outermost_call(const MpLoggedCall *call, gpointer data)
{
    const MpCallgrindGraph *graph = data;

    for (guint i = 0; i < graph->n_logged_costs; i++) {
        if (!mp_metric_add(mp_profile_metric(graph->profile, i), MP_COLUMN_INCLUSIVE,
                           call->function, call->costs[i]))
            return FALSE;
    }
    return TRUE;
}

static void forget_inclusive(MpProfile *profile, MpFunctionId function)
{
    for (guint i = 0; i < profile->metrics->len; i++)
        mp_column_erase(&mp_profile_metric(profile, i)->columns[MP_COLUMN_INCLUSIVE], function);
}

/*
 * Valgrind's blocks without a level hold each function's outermost activations, unless levels were
 * turned off, which the file does not say. With none to be seen, only a graph without cycles is
 * safe. Its figures are kept, so that a dump with no recursion does not spoil a sum of dumps.
 */
static gboolean levels_can_be_trusted(const MpCallgrindGraph *graph)
{
    const MpProfile *profile = graph->profile;

    if (graph->has_levels || graph->producer != MP_PRODUCER_CALLGRIND)
        return graph->has_levels;

    g_autoptr(MpComponents) components = mp_components_find(&profile->arcs, profile->n_functions);
    return components->count == profile->n_functions;
}

gboolean mp_callgrind_graph_finish(MpCallgrindGraph *graph, MpPosition at, GError **error)
{
    MpProfile *profile = graph->profile;
    gboolean is_exact = !graph->lost_inclusive;

    mp_index_clear(&graph->arc_index);
    redirect_unmatched_calls(graph);
    if (!mp_profile_seal(profile, NULL))
        return mp_fail_overflow(error, at);

    if (graph->log != NULL) {
        is_exact = is_exact && mp_call_log_visit_outermost(graph->log, profile->n_functions,
                                                           add_outermost_call, graph);
    } else if (graph->producer != MP_PRODUCER_OTHER) {
        is_exact = is_exact && levels_can_be_trusted(graph);
        for (MpFunctionId id = 0; id < profile->n_functions; id++) {
            if ((graph->marks->data[id] & REENTERED) != 0)
                forget_inclusive(profile, id);
        }
    }
    for (guint i = 0; i < profile->metrics->len && !is_exact; i++)
        mp_column_clear(&mp_profile_metric(profile, i)->columns[MP_COLUMN_INCLUSIVE]);
    return TRUE;
}
