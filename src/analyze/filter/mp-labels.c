#include "analyze/filter/mp-labels.h"

#include "analyze/mp-match.h"
#include "base/mp-error.h"
#include "base/mp-sort.h"

GPtrArray *mp_label_keys(const MpStacks *stacks)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *keys = g_ptr_array_new();

    for (guint s = 0; stacks->label_sets != NULL && s < stacks->label_sets->len; s++) {
        const GArray *labels = stacks->label_sets->pdata[s];

        for (guint i = 0; i < labels->len; i++) {
            gpointer key = (gpointer)g_array_index(labels, MpLabel, i).key;

            if (key != NULL && g_hash_table_add(seen, key))
                g_ptr_array_add(keys, key);
        }
    }
    g_ptr_array_sort(keys, mp_compare_strings);
    return keys;
}

/* Then nothing is left to tell which keys there were. */
static gboolean lost_all_stacks(const MpProfile *profile)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        if (mp_profile_metric(profile, i)->evidence == MP_EVIDENCE_STACKS)
            return profile->stacks.count == 0 && mp_profile_is_narrowed(profile);
    }
    return FALSE;
}

gboolean mp_label_check(const MpProfile *profile, const char *option, const char *key,
                        const char *others, GError **error)
{
    g_autoptr(GPtrArray) keys = mp_label_keys(&profile->stacks);

    if (g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL) || lost_all_stacks(profile))
        return TRUE;

    g_ptr_array_add(keys, NULL);

    g_autofree char *list = g_strjoinv(", ", (char **)keys->pdata);
    return mp_fail(error, MP_ERROR_USAGE,
                   "%s: expected %sa label (the profile has %s), found \"%s\"", option, others,
                   keys->len > 1 ? list : "none", key);
}

static const char *label_value(const MpStacks *stacks, MpNodeId id, const char *key)
{
    const GArray *labels = mp_node_is_root(stacks->nodes[id]) ? mp_stacks_labels(stacks, id) : NULL;

    for (guint i = 0; labels != NULL && i < labels->len; i++) {
        if (g_strcmp0(g_array_index(labels, MpLabel, i).key, key) == 0)
            return g_array_index(labels, MpLabel, i).value;
    }
    return NULL;
}

const char **mp_label_values(const MpStacks *stacks, const char *key, MpStrings *pool)
{
    const char **values = MP_NEW_ARRAY(const char *, stacks->count);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    gboolean by_thread = strcmp(key, "thread") == 0;

    for (MpNodeId id = stacks->count; id-- > 0;) {
        const char *value = label_value(stacks, id, key);
        const char *name = by_thread && value != NULL ? label_value(stacks, id, "comm") : NULL;

        if (name != NULL && !g_hash_table_contains(names, value)) {
            g_autofree char *both = g_strdup_printf("%s (%s)", value, name);
            g_hash_table_insert(names, (gpointer)value,
                                (gpointer)mp_strings_intern(pool, mp_text(both)));
        }
        values[id] = value;
    }
    for (MpNodeId id = 0; by_thread && id < stacks->count; id++) {
        if (values[id] != NULL && g_hash_table_contains(names, values[id]))
            values[id] = g_hash_table_lookup(names, values[id]);
    }
    return values;
}

static gboolean root_matches(const MpStacks *stacks, MpNodeId root, const char *key,
                             const GRegex *regex, GPtrArray *tried)
{
    const GArray *labels = mp_stacks_labels(stacks, root);

    for (guint i = 0; i < labels->len; i++) {
        MpLabel label = g_array_index(labels, MpLabel, i);

        if (g_strcmp0(label.key, key) != 0 &&
            (strcmp(key, "thread") != 0 || g_strcmp0(label.key, "comm") != 0))
            continue;
        if (mp_pattern_matches(regex, label.value))
            return TRUE;
        g_ptr_array_add(tried, (gpointer)(label.value != NULL ? label.value : ""));
    }
    return FALSE;
}

static gboolean apply_condition(const MpProfile *profile, const char *condition, guint8 *kept,
                                GPtrArray *warnings, GError **error)
{
    const MpStacks *stacks = &profile->stacks;
    const char *pattern = strchr(condition, '=');
    if (pattern == NULL)
        return mp_fail(error, MP_ERROR_USAGE, "--where: expected LABEL=RE, found \"%s\"",
                       condition);

    g_autofree char *key = g_strndup(condition, (gsize)(pattern++ - condition));
    g_autoptr(GRegex) regex = mp_pattern_new("--where", pattern, error);
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    gboolean any = FALSE;
    if (regex == NULL || !mp_label_check(profile, "--where", key, "", error))
        return FALSE;

    for (MpNodeId id = 0; id < stacks->count; id++) {
        if (mp_node_is_root(stacks->nodes[id]) && root_matches(stacks, id, key, regex, tried))
            any = TRUE;
        else
            kept[id] = FALSE;
    }
    if (!any) {
        g_autofree char *option = g_strconcat("--where ", key, NULL);
        mp_warn_of_no_match(warnings, option, pattern, tried);
    }
    return TRUE;
}

guint8 *mp_match_roots(const MpProfile *profile, const GPtrArray *conditions, GPtrArray *warnings,
                       GError **error)
{
    g_autofree guint8 *kept = MP_NEW_ARRAY(guint8, profile->stacks.count);

    memset(kept, TRUE, profile->stacks.count);
    for (guint i = 0; i < conditions->len; i++) {
        if (!apply_condition(profile, conditions->pdata[i], kept, warnings, error))
            return NULL;
    }
    return g_steal_pointer(&kept);
}
