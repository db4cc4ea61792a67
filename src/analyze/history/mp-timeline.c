#include "analyze/history/mp-timeline.h"

#include "base/mp-error.h"
#include "model/mp-identity.h"
#include "model/mp-sum.h"

MpPoint *mp_point_new(const char *name)
{
    MpPoint *point = g_new(MpPoint, 1);

    *point = (MpPoint){ .name = g_strdup(name),
                        .time = MP_UNKNOWN,
                        .paths = g_ptr_array_new_with_free_func(g_free),
                        .costs = g_array_new(FALSE, FALSE, sizeof(MpSelfCost)) };
    return point;
}

void mp_point_free(MpPoint *point)
{
    g_free(point->name);
    g_free(point->commit);
    g_free(point->parent);
    g_free(point->subject);
    g_free(point->machine);
    g_ptr_array_unref(point->paths);
    g_array_unref(point->costs);
    g_free(point);
}

MpTimeline *mp_timeline_new(const MpLoadOptions *load)
{
    MpTimeline *timeline = g_new(MpTimeline, 1);

    *timeline =
        (MpTimeline){ *load, g_ptr_array_new_with_free_func((GDestroyNotify)mp_point_free), NULL,
                      g_array_new(FALSE, FALSE, sizeof(MpFunctionId)), mp_warnings_new() };
    return timeline;
}

void mp_timeline_free(MpTimeline *timeline)
{
    g_ptr_array_unref(timeline->points);
    g_clear_pointer(&timeline->functions, mp_profile_free);
    g_array_unref(timeline->callers);
    g_ptr_array_unref(timeline->warnings);
    g_free(timeline);
}

/* Filters may leave nothing of a point, as where the function in focus did not yet exist. */
gboolean mp_timeline_check_run(const MpProfile *run, const char *name, GError **error)
{
    gboolean has_cost = mp_profile_is_narrowed(run);

    for (guint i = 0; i < run->metrics->len; i++)
        has_cost |= mp_profile_metric(run, i)->total != 0;

    const char *fault = run->facts & MP_FACT_CRASHED        ? "is of a program that crashed"
                        : run->facts & MP_FACT_CUT          ? "is cut short"
                        : run->facts & MP_FACT_DAMAGED      ? "is damaged"
                        : run->facts & MP_FACT_LOST_SAMPLES ? "has lost many of its samples"
                        : !has_cost                         ? "has no cost"
                                                            : NULL;

    return fault == NULL || mp_fail(error, MP_ERROR_MALFORMED, "%s: the profile %s", name, fault);
}

static gboolean check_alike(const MpTimeline *timeline, const MpProfile *run,
                            const MpMetric *metric, const char *name, GError **error)
{
    const MpMetric *ours = mp_timeline_metric(timeline);

    if (strcmp(ours->name, metric->name) != 0 || strcmp(ours->unit.name, metric->unit.name) != 0)
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: measures %s (%s), and the runs before it measure %s (%s); choose one "
                       "with --metric",
                       name, metric->name, metric->unit.name, ours->name, ours->unit.name);
    if (!mp_profile_same_filters(timeline->functions, run))
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: was saved with other filters than the runs before it", name);
    return (timeline->functions->iterations > 0) == (run->iterations > 0) ||
           mp_fail(error, MP_ERROR_INCOMPATIBLE,
                   "%s: either all runs must be saved with --iterations, or none", name);
}

static MpProfile *describe(const MpProfile *run, const MpMetric *metric)
{
    MpProfile *functions = mp_profile_new_like(run);

    g_ptr_array_set_size(functions->metrics, 0);
    functions->default_metric = 0;
    mp_profile_add_metric(functions, metric);
    return functions;
}

static void note_caller(MpTimeline *timeline, MpFunctionId callee, MpFunctionId caller)
{
    MpFunctionId *known = &g_array_index(timeline->callers, MpFunctionId, callee);

    if (*known == MP_NONE && caller != callee)
        *known = caller;
}

static void note_callers(MpTimeline *timeline, const MpProfile *run, const MpFunctionId *ids)
{
    const MpNode *nodes = run->stacks.nodes;

    while (timeline->callers->len < timeline->functions->n_functions)
        g_array_append_val(timeline->callers, (MpFunctionId){ MP_NONE });
    for (guint32 i = 0; i < run->arcs.count; i++)
        note_caller(timeline, ids[run->arcs.items[i].callee], ids[run->arcs.items[i].caller]);
    for (MpNodeId i = 0; i < run->stacks.count; i++) {
        if (!mp_node_is_root(nodes[i]) && !mp_node_is_root(nodes[nodes[i].parent]))
            note_caller(timeline, ids[nodes[i].item], ids[nodes[nodes[i].parent].item]);
    }
}

static void add_costs(MpTimeline *timeline, MpPoint *point, const MpProfile *run,
                      const MpMetric *metric)
{
    g_autofree MpFunctionId *ids = mp_identify_functions(timeline->functions, run);
    double scale = (double)mp_power_of_ten(metric->unit.decimals);
    g_autofree MpSelfCost *costs = g_new(MpSelfCost, run->n_functions);
    guint count = 0;

    if (timeline->callers->len < timeline->functions->n_functions)
        note_callers(timeline, run, ids);
    for (MpFunctionId id = 0; id < run->n_functions; id++) {
        gint64 cost = mp_metric_get(metric, MP_COLUMN_SELF, id);

        if (cost != 0)
            costs[count++] = (MpSelfCost){ ids[id], (double)cost / scale };
    }
    g_array_append_vals(point->costs, costs, count);
    point->total += (double)metric->total / scale;
    point->unattributed += (double)metric->unattributed / scale;

    /* As in a comparison, a count that may be of samples is given their noise. */
    point->samples += metric->kind == MP_KIND_EXACT && metric->kind_is_guessed
                          ? (double)metric->total / scale
                          : (double)MAX(mp_profile_samples(run, metric), 0);
}

gboolean mp_timeline_add(MpTimeline *timeline, MpPoint *point, MpProfile *run, const char *name,
                         GError **error)
{
    const MpMetric *metric = mp_transform(run, &timeline->load.transform, error)
                                 ? mp_profile_choose_metric(run, timeline->load.metric, error)
                                 : NULL;

    if (metric == NULL) {
        g_prefix_error(error, "%s: ", name);
        return FALSE;
    }
    if (!mp_timeline_check_run(run, name, error))
        return FALSE;
    if (timeline->functions == NULL)
        timeline->functions = describe(run, metric);
    if (!check_alike(timeline, run, metric, name, error))
        return FALSE;

    MpMetric *ours = mp_timeline_metric(timeline);
    ours->kind_is_guessed |= metric->kind_is_guessed;
    ours->unit.decimals = MAX(ours->unit.decimals, metric->unit.decimals);
    if (metric->kind == MP_KIND_SAMPLED || ours->kind == MP_KIND_EXACT)
        ours->kind = metric->kind;
    add_costs(timeline, point, run, metric);
    if (point->runs == 0)
        point->machine = g_strdup(run->origin.machine);
    point->runs += MAX(run->runs, 1);
    point->divisor += (double)MAX(run->iterations > 0 ? run->iterations : run->runs, 1);
    mp_warnings_extend(timeline->warnings, run->warnings);
    return TRUE;
}

gboolean mp_timeline_is_exact(const MpTimeline *timeline)
{
    const MpMetric *metric = timeline->functions != NULL ? mp_timeline_metric(timeline) : NULL;

    return metric == NULL || (metric->kind == MP_KIND_EXACT && !metric->kind_is_guessed);
}

gboolean mp_timeline_check_count(const MpTimeline *timeline, guint count, GError **error)
{
    if (count >= (mp_timeline_is_exact(timeline) ? MP_MIN_EXACT_POINTS : MP_MIN_POINTS))
        return TRUE;
    return mp_fail(error, MP_ERROR_USAGE,
                   "too few points: a history needs at least %d, or %d of exact counts, and this "
                   "has %u; mprofc diff compares two",
                   MP_MIN_POINTS, MP_MIN_EXACT_POINTS, count);
}
