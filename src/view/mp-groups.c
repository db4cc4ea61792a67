#include "view/mp-groups.h"

#include "analyze/filter/mp-labels.h"
#include "analyze/mp-match.h"

typedef struct {
    GArray *groups;
    GHashTable *places; /* from a key to an index into @groups, plus 1 */
} Groups;

/* perf puts brackets round the name of a kernel module, but also round these. */
static gboolean is_kernel_module(const char *name)
{
    static const char *const USER_MAPPINGS[] = {
        "[unknown]",  "[vdso]", "[vdso32]", "[vdsox32]", "[vvar]",    "[vectors]", "[sigpage]",
        "[vsyscall]", "[heap]", "[stack]",  "[anon]",    "[uprobes]", NULL
    };

    if (name[0] != '[')
        return g_str_has_suffix(name, ".ko") || strstr(name, ".ko.") != NULL;
    return strcmp(name + 1 + strspn(name + 1, G_CSET_a_2_z G_CSET_DIGITS "_"), "]") == 0 &&
           !g_strv_contains(USER_MAPPINGS, name);
}

void mp_append_object_name(GString *out, const char *object)
{
    const char *name = object[0] != '[' ? mp_base_name(object) : object;

    if (g_str_has_prefix(name, "[kernel.") || g_str_has_prefix(name, "vmlinux"))
        g_string_append(out, "[kernel]");
    else
        g_string_append_printf(out, "%s%s", name, is_kernel_module(name) ? " [kernel]" : "");
}

/* @key is interned, or NULL. A new group has no name yet. */
static MpGroup *find_group(const Groups *groups, const char *key)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(groups->places, key));

    if (place == 0) {
        place = g_array_set_size(groups->groups, groups->groups->len + 1)->len;
        g_hash_table_insert(groups->places, (gpointer)key, GUINT_TO_POINTER(place));
    }
    return &g_array_index(groups->groups, MpGroup, place - 1);
}

static void add_functions(const Groups *groups, const MpAnalysis *analysis, MpGroupKind kind)
{
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        const MpFunction *function = &analysis->profile->functions[id];
        const char *key = kind == MP_GROUP_BY_OBJECT ? function->object : function->category;

        if (!analysis->active[id])
            continue;

        MpGroup *group = find_group(groups, key);
        if (group->name == NULL && key != NULL) {
            GString *name = g_string_new(kind == MP_GROUP_BY_OBJECT ? NULL : key);

            if (kind == MP_GROUP_BY_OBJECT)
                mp_append_object_name(name, key);
            group->name = g_string_free(name, FALSE);
        }
        group->self += analysis->self[id];
        group->functions++;
    }
}

static char *condition_of(const GArray *labels, const char *key)
{
    guint index = 0;

    while (g_strcmp0(g_array_index(labels, MpLabel, index).key, key) != 0)
        index++;

    g_autofree char *pattern = mp_exact_pattern(g_array_index(labels, MpLabel, index).value);
    return g_strconcat(key, "=", pattern, NULL);
}

static void add_threads(const Groups *groups, const MpStacks *stacks, const MpColumn *costs)
{
    if (stacks->label_sets == NULL || stacks->label_sets->len < 2)
        return;

    g_autoptr(MpStrings) pool = mp_strings_new();
    g_autofree const char **threads = mp_label_values(stacks, "thread", pool);
    g_autofree const char **commands = mp_label_values(stacks, "comm", pool);
    g_autofree gint64 *sums = mp_stacks_subtree_sums(stacks, costs);
    for (MpNodeId id = 0; id < stacks->count; id++) {
        if (!mp_node_is_root(stacks->nodes[id]) || sums[id] == 0)
            continue;

        const char *name = threads[id] != NULL ? threads[id] : commands[id];
        MpGroup *group = find_group(groups, name);
        if (group->name == NULL && name != NULL) {
            group->name = g_strdup(name);
            group->condition =
                condition_of(mp_stacks_labels(stacks, id), threads[id] != NULL ? "thread" : "comm");
        }
        group->self += sums[id];
        group->functions = MP_UNKNOWN;
    }
}

static int compare_groups(gconstpointer first, gconstpointer second)
{
    const MpGroup *a = first;
    const MpGroup *b = second;

    if (ABS(a->self) != ABS(b->self))
        return ABS(a->self) > ABS(b->self) ? -1 : 1;
    return g_strcmp0(a->name, b->name);
}

static void clear_group(gpointer group)
{
    g_free(((MpGroup *)group)->name);
    g_free(((MpGroup *)group)->condition);
}

/* For threads, @analysis may be NULL. */
static GArray *list_groups(const MpProfile *profile, const MpMetric *metric,
                           const MpAnalysis *analysis, MpGroupKind kind)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    GArray *found = g_array_new(FALSE, TRUE, sizeof(MpGroup));
    Groups groups = { found, places };

    g_array_set_clear_func(found, clear_group);
    if (kind != MP_GROUP_BY_THREAD)
        add_functions(&groups, analysis, kind);
    else if (metric->evidence == MP_EVIDENCE_STACKS)
        add_threads(&groups, &profile->stacks, &metric->columns[MP_COLUMN_NODE]);
    if (found->len == 1 && g_array_index(found, MpGroup, 0).name == NULL)
        g_array_set_size(found, 0);
    g_array_sort(found, compare_groups);
    return found;
}

GArray *mp_report_groups(const MpReport *report, MpGroupKind kind)
{
    return list_groups(report->profile, report->metric, report->analysis, kind);
}

GArray *mp_profile_threads(const MpProfile *profile, const MpMetric *metric)
{
    return list_groups(profile, metric, NULL, MP_GROUP_BY_THREAD);
}

gboolean mp_report_has_several_objects(const MpReport *report)
{
    const char *first = NULL;

    for (MpFunctionId id = 0; id < report->profile->n_functions; id++) {
        const char *object =
            report->analysis->active[id] ? report->profile->functions[id].object : NULL;

        if (object != NULL && first != NULL && object != first)
            return TRUE;
        first = first != NULL ? first : object;
    }
    return FALSE;
}
