#include "analyze/filter/mp-group.h"

#include "analyze/filter/mp-labels.h"
#include "analyze/filter/mp-reshape.h"
#include "analyze/mp-normal-name.h"
#include "base/mp-memory.h"
#include "model/mp-sum.h"

static const char NO_GROUP[] = "(none)";

static const struct {
    const char *key;
    gsize offset;
} PROPERTIES[] = {
    { "category", G_STRUCT_OFFSET(MpFunction, category) },
    { "file", G_STRUCT_OFFSET(MpFunction, file) },
    { "object", G_STRUCT_OFFSET(MpFunction, object) },
};

static MpFunctionId intern_group(MpProfile *profile, const char *name)
{
    return mp_profile_intern(profile,
                             &(MpFunctionKey){ .symbol = mp_text(name != NULL ? name : NO_GROUP) });
}

/* Moves what functions have of their own to their groups, which may be among them. */
static gboolean move_tallies(MpProfile *profile, const MpFunctionId *groups, guint32 count)
{
    g_autofree MpFunction *members = g_memdup2(profile->functions, count * sizeof(MpFunction));
    gboolean fits = TRUE;

    for (MpFunctionId id = 0; id < count; id++) {
        profile->functions[id].entries = MP_UNKNOWN;
        profile->functions[id].details = NULL;
    }
    for (MpFunctionId id = 0; id < count; id++) {
        fits =
            fits && (groups == NULL || mp_profile_add_tallies(profile, groups[id], &members[id]));
        mp_function_clear(&members[id]);
    }
    return fits;
}

static gboolean merge_groups(MpProfile *profile, const MpFunctionId *groups, guint32 count,
                             GError **error)
{
    return mp_profile_seal(profile, error) && mp_reshape_graph_group(profile, groups) &&
           mp_reshape_stacks(profile, &(MpStackReshaping){ .groups = groups }) &&
           move_tallies(profile, groups, count);
}

/* Returns: (transfer full): by function, the symbol of its group, or NULL if it stays as it is. */
static const char **find_origins(MpProfile *profile)
{
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) stem = g_string_new(NULL);
    const char **origins = MP_NEW_ARRAY(const char *, profile->n_functions);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        if (!used[id])
            continue;
        mp_normal_name_symbol(&profile->functions[id], stem);

        const char *origin = mp_profile_string(profile, mp_text(stem->str));
        guint first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, origin));
        if (first != 0)
            origins[first - 1] = origin;
        else
            g_hash_table_insert(firsts, (gpointer)origin, GUINT_TO_POINTER(id + 1));
        if (first != 0 || g_strcmp0(origin, profile->functions[id].symbol) != 0)
            origins[id] = origin;
    }
    return origins;
}

static gboolean group_by_symbol(MpProfile *profile, GError **error)
{
    guint32 count = profile->n_functions;
    g_autofree const char **origins = find_origins(profile);
    g_autofree MpFunctionId *groups = MP_NEW_ARRAY(MpFunctionId, count);
    gboolean any = FALSE;

    for (MpFunctionId id = 0; id < count; id++) {
        groups[id] = origins[id] != NULL ? intern_group(profile, origins[id]) : id;
        profile->functions[groups[id]].category = profile->functions[id].category;
        any |= groups[id] != id;
    }
    return !any || merge_groups(profile, groups, count, error);
}

static gboolean group_by_property(MpProfile *profile, gsize offset, GError **error)
{
    guint32 count = profile->n_functions;
    g_autofree MpFunctionId *groups = MP_NEW_ARRAY(MpFunctionId, count);

    for (MpFunctionId id = 0; id < count; id++) {
        groups[id] =
            intern_group(profile, G_STRUCT_MEMBER(char *, &profile->functions[id], offset));
        profile->functions[id].category = NULL;
    }
    return merge_groups(profile, groups, count, error);
}

static gboolean group_by_label(MpProfile *profile, const char *key, GError **error)
{
    const MpStacks *stacks = &profile->stacks;
    guint32 count = profile->n_functions;
    g_autofree MpFunctionId *groups = MP_NEW_ARRAY(MpFunctionId, count);
    g_autofree MpFunctionId *root_groups = MP_NEW_ARRAY(MpFunctionId, stacks->count);
    MpFunctionId none = intern_group(profile, NULL);

    for (MpFunctionId id = 0; id < count; id++) {
        groups[id] = none;
        profile->functions[id].category = NULL;
    }
    for (MpNodeId id = 0; id < stacks->count; id++) {
        if (mp_node_is_root(stacks->nodes[id]))
            root_groups[id] = intern_group(profile, mp_label_value(stacks, id, key));
    }
    profile->counts_calls = FALSE;
    return mp_profile_seal(profile, error) && mp_reshape_graph_group(profile, groups) &&
           mp_reshape_stacks(profile, &(MpStackReshaping){ .root_groups = root_groups }) &&
           move_tallies(profile, NULL, count);
}

gboolean mp_group_by(MpProfile *profile, const char *key, GError **error)
{
    if (strcmp(key, "function") == 0)
        return group_by_symbol(profile, error);

    profile->mangling = MP_MANGLING_NONE;
    for (gsize i = 0; i < G_N_ELEMENTS(PROPERTIES); i++) {
        if (strcmp(key, PROPERTIES[i].key) == 0)
            return group_by_property(profile, PROPERTIES[i].offset, error);
    }
    return mp_label_check(profile, "--group-by", key, "function, category, file, object or ",
                          error) &&
           group_by_label(profile, key, error);
}
