#include "run/mp-forks.h"

#include "base/mp-sort.h"
#include "model/mp-identity.h"
#include "model/mp-sum.h"
#include "read/mp-load.h"
#include "run/mp-linker-log.h"

#include <stdlib.h>

enum {
    MAX_DOUBT_PERCENT = 1
};

/* A process that started a program. All forks of that program, up to its next start, are its. */
typedef struct {
    MpProfile *profile;
    MpIndex arc_index;
    gint64 largest_child; /* the most that one child counted beyond it */
} Parent;

typedef struct {
    const MpSetup *setup;
    GHashTable *parents; /* by program */
    MpProfile *sum;      /* of the children and the parents so far that are not in that table */
    MpCost doubt;        /* by how much the sum could be wrong, in the terms of count_work */
} Summing;

static const char *pid_of(const MpRunFile *file)
{
    return strrchr(file->path, '.') + 1;
}

/* Every exec starts a log, but that of a static program. */
static gboolean may_be_fork(const MpSetup *setup, const MpRunFile *file)
{
    return !mp_linker_log_exists(setup, pid_of(file)) &&
           (file->executable == NULL ||
            (mp_executable_traits(file->executable) & MP_TRAIT_CANNOT_FORK) == 0);
}

gboolean mp_run_has_forks(const MpSetup *setup, const MpRun *run)
{
    for (guint i = 0; run->files->len > 1 && i < run->files->len; i++) {
        if (may_be_fork(setup, mp_run_file(run, i)))
            return TRUE;
    }
    return FALSE;
}

/* -pg takes no samples in a child, so only its calls can be in doubt. */
static gint64 count_work(const MpProfile *profile)
{
    gint64 calls = 0;

    if (!profile->counts_calls)
        return mp_profile_metric(profile, profile->default_metric)->total;
    for (guint32 i = 0; i < profile->arcs.count; i++)
        calls += profile->arcs.items[i].calls;
    return calls;
}

static void subtract(gint64 *count, gint64 inherited)
{
    *count -= MIN(*count, inherited);
}

/* Takes the costs at @from in a column of @parent off those at @index in that of @child. */
static void subtract_costs(MpProfile *child, const MpProfile *parent, MpColumnId column,
                           guint32 index, guint32 from)
{
    for (guint i = 0; i < MIN(child->metrics->len, parent->metrics->len); i++) {
        MpColumn *costs = &mp_profile_metric(child, i)->columns[column];
        gint64 inherited = MIN(mp_column_get(costs, index),
                               mp_metric_get(mp_profile_metric(parent, i), column, from));

        if (inherited > 0) {
            costs->costs[index] -= inherited;
            costs->magnitude -= inherited;
        }
    }
}

/* @ids has the parent's function for each of the child's. The parent's stacks have one root. */
static void subtract_stacks(MpProfile *child, MpProfile *parent, const MpFunctionId *ids)
{
    g_autofree MpNodeId *nodes = MP_NEW_ARRAY(MpNodeId, child->stacks.count);

    for (MpNodeId id = 0; id < child->stacks.count && parent->stacks.count > 0; id++) {
        MpNode node = child->stacks.nodes[id];

        if (!mp_node_is_root(node))
            nodes[id] = mp_stacks_child(&parent->stacks, nodes[node.parent], ids[node.item]);
        subtract_costs(child, parent, MP_COLUMN_NODE, id, nodes[id]);
    }
}

static void subtract_parent(MpProfile *child, Parent *parent)
{
    MpProfile *from = parent->profile;
    g_autofree MpFunctionId *ids = mp_identify_functions(from, child);

    for (MpFunctionId id = 0; id < child->n_functions; id++) {
        subtract_costs(child, from, MP_COLUMN_SELF, id, ids[id]);
        if (child->functions[id].entries > 0 && from->functions[ids[id]].entries > 0)
            subtract(&child->functions[id].entries, from->functions[ids[id]].entries);
    }
    for (guint32 i = 0, index; i < child->arcs.count; i++) {
        MpArc *arc = &child->arcs.items[i];

        if (mp_profile_intern_arc(from, &parent->arc_index,
                                  (MpArc){ ids[arc->caller], ids[arc->callee] }, &index))
            subtract(&arc->calls, from->arcs.items[index].calls);
    }
    for (guint32 i = 0; i < child->lines->len; i++) {
        MpLine line = g_array_index(child->lines, MpLine, i);
        const char *file = mp_profile_string(from, mp_pooled_text(line.file));
        guint32 index = mp_profile_line(from, ids[line.function], file, line.number);

        subtract_costs(child, from, MP_COLUMN_LINE, i, index);
        subtract_costs(child, from, MP_COLUMN_LINE_CALLED, i, index);
    }
    subtract_stacks(child, from, ids);
    subtract(&mp_profile_metric(child, 0)->unattributed, mp_profile_metric(from, 0)->unattributed);
}

/* Takes @profile. */
static gboolean add_to_sum(Summing *summing, MpProfile *profile, GError **error)
{
    g_autoptr(MpProfile) part = profile;

    if (summing->sum != NULL)
        return mp_profile_seal(part, error) && mp_profile_sum(summing->sum, part, "a fork", error);
    summing->sum = g_steal_pointer(&part);
    return mp_profile_seal(summing->sum, error);
}

static gboolean finish_parent(Summing *summing, Parent *parent, GError **error)
{
    /* One child may have been forked by another, so only one child's own counts are certain. */
    summing->doubt -= (MpCost)parent->largest_child;
    return add_to_sum(summing, g_steal_pointer(&parent->profile), error);
}

static void free_parent(gpointer data)
{
    Parent *parent = data;

    g_clear_pointer(&parent->profile, mp_profile_free);
    mp_index_clear(&parent->arc_index);
    g_free(parent);
}

static gboolean add_process(MpProfile *profile, const MpRun *run, gpointer data, GError **error)
{
    Summing *summing = data;
    const MpRunFile *file = mp_run_file(run, 0);
    g_autoptr(MpProfile) own = profile;
    g_autofree char *program = file->executable != NULL
                                   ? g_canonicalize_filename(file->executable, NULL)
                                   : mp_text_dup(mp_pooled_text(own->origin.command));
    Parent *parent = g_hash_table_lookup(summing->parents, program);

    mp_profile_prefer_metric(own, summing->setup->metric);
    if (parent == NULL || !may_be_fork(summing->setup, file)) {
        if (parent != NULL && !finish_parent(summing, parent, error))
            return FALSE;
        parent = g_new0(Parent, 1);
        parent->profile = g_steal_pointer(&own);
        g_hash_table_insert(summing->parents, g_steal_pointer(&program), parent);
        return TRUE;
    }
    summing->doubt += (MpCost)count_work(own);
    subtract_parent(own, parent);
    if (!mp_profile_seal(own, error))
        return FALSE;
    parent->largest_child = MAX(parent->largest_child, count_work(own));
    return add_to_sum(summing, g_steal_pointer(&own), error);
}

/* Orders processes by when they started. Their ids may have wrapped around since @first_pid. */
static int compare_processes(gconstpointer first, gconstpointer second, gpointer first_pid)
{
    guint32 a = (guint32)strtoul(pid_of(mp_run_file(*(MpRun *const *)first, 0)), NULL, 10);
    guint32 b = (guint32)strtoul(pid_of(mp_run_file(*(MpRun *const *)second, 0)), NULL, 10);

    return MP_COMPARE(a - GPOINTER_TO_UINT(first_pid), b - GPOINTER_TO_UINT(first_pid));
}

static void warn_of_doubt(MpProfile *sum, MpCost doubt)
{
    MpUnit unit = mp_profile_metric(sum, sum->default_metric)->unit;
    g_autofree char *amount = mp_describe_cost(
        doubt, sum->counts_calls ? (MpUnit){ doubt == 1 ? "call" : "calls" } : unit);

    mp_warn(sum->warnings, "forks",
            "a forked child starts with a copy of its parent's counts; what both have is counted "
            "once, which may be wrong by up to %s",
            amount);
    if (doubt * 100 > (MpCost)count_work(sum) * MAX_DOUBT_PERCENT)
        sum->facts |= MP_FACT_MISSING_PROCESSES;
}

MpProfile *mp_load_with_forks(const MpSetup *setup, MpRun *run, GPid first_pid,
                              const MpReadOptions *options, GError **error)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func((GDestroyNotify)mp_run_free);
    g_autoptr(GHashTable) parents =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_parent);
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    Summing summing = { setup, parents };

    while (run->files->len > 0)
        g_ptr_array_add(processes,
                        mp_run_new(run->name, g_ptr_array_steal_index_fast(run->files, 0)));
    g_ptr_array_sort_with_data(processes, compare_processes, GUINT_TO_POINTER(first_pid));

    gboolean done = mp_load_each(processes, options, warnings, add_process, &summing, error);
    g_autoptr(GList) left = g_hash_table_get_values(parents);
    for (const GList *item = left; item != NULL && done; item = item->next)
        done = finish_parent(&summing, item->data, error);

    g_autoptr(MpProfile) sum = summing.sum;
    if (!done || !mp_profile_seal(sum, error))
        return NULL;
    if (summing.doubt > 0)
        warn_of_doubt(sum, summing.doubt);
    return g_steal_pointer(&sum);
}
