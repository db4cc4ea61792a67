/* --group-by. Self costs add up, and so do the arcs between groups. */
#include "analyze/filter/mp-labels.h"
#include "analyze/filter/mp-reshape.h"
#include "analyze/mp-normal-name.h"

static const char NO_GROUP[] = "(none)";

static const struct {
    const char *key;
    gsize offset;
} PROPERTIES[] = {
    { "category", G_STRUCT_OFFSET(MpFunction, category) },
    { "file", G_STRUCT_OFFSET(MpFunction, file) },
    { "object", G_STRUCT_OFFSET(MpFunction, object) },
};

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

        mp_reshape_add_arc(reshape, arc, leaves ? mp_analysis_arc_cost(analysis, i) : 0);
    }
    if (analysis->components != NULL && mp_metric_has(analysis->metric, MP_COLUMN_INCLUSIVE))
        keep_measured(reshape);
}

static MpFunction *map_to_group(MpReshape *reshape, MpFunctionId id, const char *name)
{
    return mp_reshape_map(reshape, id,
                          &(MpFunctionKey){ .symbol = mp_text(name != NULL ? name : NO_GROUP) });
}

/* A function that has no other to join, and no suffix to lose, stays as it is. */
static void map_by_symbol(MpReshape *reshape)
{
    const MpProfile *from = reshape->from;
    g_autofree guint8 *used = mp_profile_used_functions(from);
    g_autofree const char **symbols = MP_NEW_ARRAY(const char *, from->n_functions);
    g_autoptr(MpStrings) pool = mp_strings_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) symbol = g_string_new(NULL);
    gboolean any = FALSE;

    for (MpFunctionId id = 0; id < from->n_functions; id++) {
        mp_normal_name_symbol(&from->functions[id], symbol);
        symbols[id] = mp_strings_intern(pool, mp_text(symbol->str));
        if (used[id] && !g_hash_table_add(seen, (gpointer)symbols[id]))
            g_hash_table_add(shared, (gpointer)symbols[id]);
    }
    for (MpFunctionId id = 0; id < from->n_functions; id++) {
        if (used[id] && (g_hash_table_contains(shared, symbols[id]) ||
                         g_strcmp0(symbols[id], from->functions[id].symbol) != 0)) {
            map_to_group(reshape, id, symbols[id])->category =
                mp_profile_string(reshape->to, mp_text(from->functions[id].category));
            any = TRUE;
        } else {
            mp_reshape_map(reshape, id, NULL);
        }
    }
    if (!any)
        reshape->graph_func = NULL;
}

MpProfile *mp_group_by(const MpProfile *profile, const char *key, GError **error)
{
    MpReshape reshape = { .from = profile, .graph_func = group_graph, .groups = TRUE };
    g_autofree const char **root_groups = NULL;
    gsize offset = 0;

    if (strcmp(key, "function") == 0) {
        mp_reshape_start(&reshape);
        map_by_symbol(&reshape);
        return mp_reshape_finish(&reshape, error);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(PROPERTIES); i++)
        offset = strcmp(key, PROPERTIES[i].key) == 0 ? PROPERTIES[i].offset : offset;
    if (offset == 0) {
        if (!mp_label_check(profile, "--group-by", key, "function, category, file, object or ",
                            error))
            return NULL;
        reshape.root_groups = root_groups = mp_label_values(&profile->stacks, key, NO_GROUP);
    }
    mp_reshape_start(&reshape);
    reshape.to->mangling = MP_MANGLING_NONE;
    reshape.to->counts_calls &= offset != 0;
    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        map_to_group(&reshape, id,
                     offset != 0 ? G_STRUCT_MEMBER(char *, &profile->functions[id], offset) : NULL);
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
