/* Grouping and merging. Self costs add up, and so do the arcs between groups. */
#include "analyze/filter/mp-labels.h"
#include "analyze/filter/mp-reshape.h"
#include "base/mp-error.h"
#include "model/mp-normal-name.h"

static const char NO_GROUP[] = "(none)";

typedef struct {
    guint32 n_entry_points; /* members where a run starts, or that another group calls */
    MpFunctionId entry_point;
    gint64 largest; /* measured inclusive cost of any member */
} Group;

/*
 * A group with one entry point costs what that member does. If another member costs more, there is
 * a way in that the graph does not show, such as the start of a thread.
 */
static void keep_measured(MpReshape *reshape)
{
    const MpAnalysis *analysis = reshape->analysis;
    const MpColumn *measured = &analysis->metric->columns[MP_COLUMN_INCLUSIVE];
    g_autofree guint8 *is_entry_point =
        mp_find_roots(analysis->profile, analysis->arcs, analysis->components);
    g_autofree Group *groups = MP_NEW_ARRAY(Group, reshape->to->n_functions);

    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];

        is_entry_point[arc.callee] |= reshape->ids[arc.caller] != reshape->ids[arc.callee];
    }
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        Group *group = &groups[reshape->ids[id]];

        if (!analysis->active[id])
            continue;
        group->n_entry_points += is_entry_point[id];
        group->entry_point = is_entry_point[id] ? id : group->entry_point;
        group->largest = MAX(group->largest, ABS(mp_column_get(measured, id)));
    }
    for (const Group *group = groups; group < groups + reshape->to->n_functions; group++) {
        gint64 cost = mp_column_get(measured, group->entry_point);

        if (group->n_entry_points == 1 && ABS(cost) == group->largest)
            mp_reshape_add_cost(reshape, MP_COLUMN_INCLUSIVE, group->entry_point, cost);
    }
}

static void group_graph(MpReshape *reshape)
{
    const MpAnalysis *analysis = reshape->analysis;

    reshape->metric->unattributed = analysis->metric->unattributed;
    for (MpFunctionId id = 0; id < analysis->n_functions; id++)
        mp_reshape_add_cost(reshape, MP_COLUMN_SELF, id, analysis->self[id]);
    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];
        gboolean leaves = reshape->ids[arc.caller] != reshape->ids[arc.callee];

        mp_reshape_add_arc(reshape, arc, leaves ? mp_reshape_arc_cost(analysis, i) : 0);
    }
    if (analysis->components != NULL && mp_metric_has(analysis->metric, MP_COLUMN_INCLUSIVE))
        keep_measured(reshape);
}

/* What the functions with one key have in common. */
typedef struct {
    MpFunction common;
    guint32 count;
    gboolean replaced;
} Merger;

static void add_to_merger(Merger *merger, const MpFunction *function, MpNewName name)
{
    MpFunction *common = &merger->common;

    if (merger->count++ == 0)
        *common = (MpFunction){ .symbol = name.symbol,
                                .file = function->file,
                                .object = function->object };
    common->symbol = g_strcmp0(name.symbol, common->symbol) < 0 ? name.symbol : common->symbol;
    common->file = common->file == function->file ? common->file : NULL;
    common->object = common->object == function->object ? common->object : NULL;
    merger->replaced |= name.replaces;
}

MpProfile *mp_merge_by_name(const MpProfile *profile, const MpNewName *names, gboolean groups,
                            GError **error)
{
    MpReshape reshape = { .from = profile, .groups = groups };
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    g_autofree Merger *mergers = MP_NEW_ARRAY(Merger, profile->n_functions);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        if (!g_hash_table_contains(by_key, names[id].key))
            g_hash_table_insert(by_key, (gpointer)names[id].key, &mergers[id]);
        if (used[id])
            add_to_merger(g_hash_table_lookup(by_key, names[id].key), &profile->functions[id],
                          names[id]);
    }
    mp_reshape_start(&reshape);
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const Merger *merger = g_hash_table_lookup(by_key, names[id].key);
        MpFunctionKey key = mp_function_key(&merger->common);

        if (!used[id] || !(merger->replaced || (groups && merger->count > 1))) {
            mp_reshape_map(&reshape, id, NULL);
            continue;
        }

        MpFunction *merged = mp_reshape_map(&reshape, id, &key);
        merged->category = mp_profile_string(reshape.to, mp_text(profile->functions[id].category));
        merged->inlined |= profile->functions[id].inlined;
        if (merger->count > 1)
            reshape.graph_func = group_graph;
    }
    return mp_reshape_finish(&reshape, error);
}

/* Joins what a comparison takes for one function, whatever its file, object or variant. */
static MpProfile *group_by_function(const MpProfile *profile, GError **error)
{
    g_autofree MpNewName *names = MP_NEW_ARRAY(MpNewName, profile->n_functions);
    g_autoptr(MpStrings) pool = mp_strings_new();
    g_autoptr(GString) text = g_string_new(NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const MpFunction bare = { .symbol = profile->functions[id].symbol };
        MpNormalName place = mp_normal_name_find(&bare, MP_ACROSS_BUILDS, text);

        /* A script's function has its file in its symbol. */
        mp_append_text(mp_append_text(g_string_append_c(text, '\n'), place.file), place.object);
        names[id].key = mp_strings_intern(pool, mp_text(text->str));
        mp_normal_name_symbol(&bare, text);
        names[id].symbol = mp_strings_intern(pool, mp_text(text->str));
        names[id].replaces = g_strcmp0(names[id].symbol, bare.symbol) != 0;
    }
    return mp_merge_by_name(profile, names, TRUE, error);
}

static int compare_lines(gconstpointer first, gconstpointer second, gpointer lines)
{
    const MpLine *a = &g_array_index((GArray *)lines, MpLine, *(const guint32 *)first);
    const MpLine *b = &g_array_index((GArray *)lines, MpLine, *(const guint32 *)second);

    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return g_strcmp0(a->file, b->file);
}

/* A function with no file of its own gets the one that has most of the cost of its lines. */
static gboolean find_files(const MpProfile *profile, const char **files, GError **error)
{
    const MpMetric *metric = mp_profile_metric(profile, profile->default_metric);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autofree double *most = MP_NEW_ARRAY(double, profile->n_functions);
    MpLine last = { .function = MP_NONE };
    gboolean any = profile->n_functions == 0 || mp_profile_is_narrowed(profile);
    double sum = 0;

    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        any |= (files[id] = profile->functions[id].file) != NULL;
    for (guint32 i = 0; i < profile->lines->len; i++) {
        MpLine line = g_array_index(profile->lines, MpLine, i);

        if (line.file != NULL && files[line.function] == NULL)
            g_array_append_val(order, i);
    }
    g_array_sort_with_data(order, compare_lines, profile->lines);
    for (guint i = 0; i < order->len; i++) {
        guint32 index = g_array_index(order, guint32, i);
        MpLine line = g_array_index(profile->lines, MpLine, index);

        sum = line.function == last.function && line.file == last.file ? sum : 1;
        sum += (double)ABS(mp_metric_get(metric, MP_COLUMN_LINE, index)) +
               (double)ABS(mp_metric_get(metric, MP_COLUMN_LINE_CALLED, index));
        if (sum > most[line.function]) {
            most[line.function] = sum;
            files[line.function] = line.file;
        }
        last = line;
    }
    return any || order->len > 0 ||
           mp_fail(error, MP_ERROR_USAGE,
                   "--group-by file: the profile names no source files; for perf's text, give perf "
                   "script -F +srcline --full-source-path");
}

MpProfile *mp_group_by(const MpProfile *profile, const char *key, GError **error)
{
    if (strcmp(key, "function") == 0)
        return group_by_function(profile, error);

    MpReshape reshape = { .from = profile, .graph_func = group_graph, .groups = TRUE };
    g_autofree const char **names = MP_NEW_ARRAY(const char *, profile->n_functions);
    g_autofree const char **root_names = NULL;
    g_autoptr(MpStrings) pool = mp_strings_new();

    /* A measured call graph has no stacks to label, so its reader gives threads as categories. */
    gboolean by_category = strcmp(key, "category") == 0 ||
                           (strcmp(key, "thread") == 0 && profile->stacks.count == 0 &&
                            mp_profile_metric(profile, 0)->evidence == MP_EVIDENCE_ARCS &&
                            profile->n_functions > 0 && profile->functions[0].category != NULL);
    if (by_category || strcmp(key, "object") == 0) {
        for (MpFunctionId id = 0; id < profile->n_functions; id++)
            names[id] =
                by_category ? profile->functions[id].category : profile->functions[id].object;
    } else if (strcmp(key, "file") == 0) {
        if (!find_files(profile, names, error))
            return NULL;
    } else {
        if (!mp_label_check(profile, "--group-by", key, "function, category, file, object or ",
                            error))
            return NULL;
        reshape.root_groups = root_names = mp_label_values(&profile->stacks, key, pool);
    }

    mp_reshape_start(&reshape);
    reshape.to->mangling = MP_MANGLING_NONE;
    reshape.to->counts_calls &= root_names == NULL;
    for (MpNodeId id = 0; root_names != NULL && id < profile->stacks.count; id++)
        root_names[id] = root_names[id] != NULL ? root_names[id] : NO_GROUP;
    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        mp_reshape_map(
            &reshape, id,
            &(MpFunctionKey){ .symbol = mp_text(names[id] != NULL ? names[id] : NO_GROUP) });
    return mp_reshape_finish(&reshape, error);
}

MpProfile *mp_merge_functions(const MpProfile *profile, const MpFunctionId *into, GError **error)
{
    MpReshape reshape = { .from = profile, .graph_func = group_graph, .groups = TRUE };

    mp_reshape_start(&reshape);
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        mp_reshape_map(&reshape, id, NULL);
        reshape.ids[id] = into[id];
    }
    return mp_reshape_finish(&reshape, error);
}
