#include "analyze/mp-bounds.h"

#include "analyze/mp-dominators.h"

#include <math.h>

enum {
    BATCH = 64,       /* one pass over the graph follows a function for each bit of a word */
    MAX_PASSES = 128, /* in all, the time of this many whole passes */
    MAX_STEPS = 400 << 20,
    MIN_SEARCH_STEPS = 1000,
};

/* The calls that were made: arcs from a static call graph are left out. */
typedef struct {
    const MpAnalysis *analysis;
    const MpArcs *arcs;
    const MpComponents *components;
    MpArcs own_arcs;
    MpComponents *own_components;
} Graph;

static void graph_init(Graph *graph, const MpAnalysis *analysis)
{
    const MpArcs *all = analysis->arcs;
    gboolean any_static = FALSE;

    *graph = (Graph){ .analysis = analysis, .arcs = all, .components = analysis->components };
    for (guint32 i = 0; i < all->count && !any_static; i++)
        any_static = all->items[i].calls == 0;
    if (!any_static)
        return;

    for (guint32 i = 0; i < all->count; i++) {
        if (all->items[i].calls > 0)
            mp_arcs_append(&graph->own_arcs, all->items[i]);
    }
    mp_arcs_merge(&graph->own_arcs, analysis->n_functions, NULL, 0);
    graph->arcs = &graph->own_arcs;
    graph->components = graph->own_components =
        mp_components_find(graph->arcs, analysis->n_functions);
}

static void graph_clear(Graph *graph)
{
    mp_arcs_clear(&graph->own_arcs);
    g_clear_pointer(&graph->own_components, mp_components_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

static gint64 *find_dominated(const Graph *graph)
{
    const MpAnalysis *analysis = graph->analysis;
    g_autofree guint8 *is_root = mp_find_roots(analysis->profile, graph->arcs, graph->components);

    return mp_dominated_costs(graph->arcs, analysis->n_functions, is_root, analysis->self);
}

/* Sets @reached for up to BATCH @functions. @masks, by component, is all zero before and after. */
static gsize find_reached(const Graph *graph, const MpFunctionId *functions, guint32 count,
                          guint64 *masks, gint64 *reached)
{
    const MpComponents *components = graph->components;
    const MpArcs *arcs = graph->arcs;
    gint64 by_byte[8][256] = { { 0 } }; /* the cost that lies under each value of a mask's byte */
    guint32 highest = 0;
    gsize steps = 0;

    for (guint32 i = 0; i < count; i++) {
        masks[components->of[functions[i]]] |= G_GUINT64_CONSTANT(1) << i;
        highest = MAX(highest, components->of[functions[i]]);
    }
    for (guint32 component = highest + 1; component-- > 0; steps++) {
        guint64 mask = masks[component];
        gint64 self = 0;

        if (mask == 0)
            continue;
        for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
            MpFunctionId member = components->members[m];

            self += graph->analysis->self[member];
            for (guint32 i = arcs->first[member]; i < arcs->first[member + 1]; i++, steps += 2)
                masks[components->of[arcs->items[i].callee]] |= mask;
        }
        masks[component] = 0;
        for (int byte = 0; byte < 8; byte++)
            by_byte[byte][mask >> 8 * byte & 0xff] += self;
    }
    for (guint32 i = 0; i < count; i++) {
        reached[functions[i]] = 0;
        for (guint value = 0; value < 256; value++)
            reached[functions[i]] += (value >> i % 8 & 1) != 0 ? by_byte[i / 8][value] : 0;
    }
    return steps;
}

/* Counts a callee once for each path to it, which is quick, and never too little. */
static void find_loose_upper_bounds(const Graph *graph, gint64 *most)
{
    const MpComponents *components = graph->components;
    const MpArcs *arcs = graph->arcs;
    MpCost ceiling = (MpCost)graph->analysis->metric->columns[MP_COLUMN_SELF].magnitude;

    for (guint32 component = 0; component < components->count; component++) {
        const MpFunctionId *members = components->members + components->first[component];
        MpCost sum = 0;

        for (guint32 m = 0; m < mp_component_size(components, component); m++) {
            sum += (MpCost)MAX(graph->analysis->self[members[m]], 0);
            for (guint32 i = arcs->first[members[m]]; i < arcs->first[members[m] + 1]; i++) {
                if (components->of[arcs->items[i].callee] != component)
                    sum += (MpCost)most[arcs->items[i].callee];
            }
        }
        for (guint32 m = 0; m < mp_component_size(components, component); m++)
            most[members[m]] = (gint64)MIN(sum, ceiling);
    }
}

/* The members of a cycle all reach the same functions, so the first one listed stands for all. */
static gint64 *find_upper_bounds(const Graph *graph, const MpFunctionId *functions, guint32 count,
                                 const guint8 *is_estimate)
{
    const MpComponents *components = graph->components;
    g_autofree guint64 *masks = MP_NEW_ARRAY(guint64, components->count);
    g_autofree guint32 *first_listed = MP_NEW_ARRAY(guint32, components->count); /* plus 1 */
    g_autofree MpFunctionId *wanted = MP_NEW_ARRAY(MpFunctionId, count);
    gint64 *most = MP_NEW_ARRAY(gint64, graph->analysis->n_functions);
    gsize budget = MIN(MAX_PASSES * (components->count + 2 * (gsize)graph->arcs->count), MAX_STEPS);
    guint32 n_wanted = 0;

    for (guint32 i = 0; i < count; i++) {
        guint32 *first = &first_listed[components->of[functions[i]]];

        if (*first == 0 &&
            (is_estimate[functions[i]] || graph->analysis->cycle_of[functions[i]] != 0))
            *first = (wanted[n_wanted++] = functions[i]) + 1;
    }
    if (n_wanted > BATCH)
        find_loose_upper_bounds(graph, most);
    for (gsize done = 0, steps = 0; done < n_wanted && steps < budget; done += BATCH)
        steps +=
            find_reached(graph, wanted + done, (guint32)MIN(n_wanted - done, BATCH), masks, most);
    for (guint32 i = 0; i < count; i++) {
        if (first_listed[components->of[functions[i]]] != 0)
            most[functions[i]] = most[first_listed[components->of[functions[i]]] - 1];
    }
    return most;
}

static gboolean differs(MpCost estimate, MpCost bound)
{
    return fabsl(estimate - bound) > 1e-6L + fabsl(bound) * 1e-11L;
}

gboolean mp_bounds_member_is_estimate(const MpAnalysis *analysis, MpFunctionId member)
{
    return analysis->cycle_of[member] != 0 &&
           mp_metric_get(analysis->metric, MP_COLUMN_INCLUSIVE, member) == 0 &&
           differs(mp_analysis_own_cost(analysis, member),
                   mp_analysis_component_cost(analysis, member));
}

/*
 * Whether @function reaches more than its listed cost. The search ends as soon as it has found
 * that much, which is usually long before it has found all. It gives up when @steps run out.
 */
static gboolean reaches_more(const Graph *graph, MpFunctionId function, guint32 *seen_by,
                             MpFunctionId *queue, gint64 *steps)
{
    const MpArcs *arcs = graph->arcs;
    MpCost listed = mp_analysis_inclusive(graph->analysis, function);
    gint64 reached = 0;
    guint32 end = 0;

    queue[end++] = function;
    seen_by[function] = function + 1;
    for (guint32 next = 0; *steps > 0 && next < end; next++) {
        reached += graph->analysis->self[queue[next]];
        if ((MpCost)reached > listed && differs(listed, (MpCost)reached))
            return TRUE;
        for (guint32 i = arcs->first[queue[next]]; i < arcs->first[queue[next] + 1];
             i++, --*steps) {
            if (seen_by[arcs->items[i].callee] != function + 1)
                queue[end++] = arcs->items[i].callee;
            seen_by[arcs->items[i].callee] = function + 1;
        }
    }
    return FALSE;
}

/* Returns FALSE if that is no quicker than finding the dominators of the whole graph. */
static gboolean mark_by_searching(const Graph *graph, const MpFunctionId *functions, guint32 count,
                                  MpBounds *bounds)
{
    g_autofree guint32 *seen_by = MP_NEW_ARRAY(guint32, graph->analysis->n_functions);
    g_autofree MpFunctionId *queue = MP_NEW_ARRAY(MpFunctionId, graph->analysis->n_functions);
    gint64 steps = graph->arcs->count / 2 + MIN_SEARCH_STEPS;

    for (guint32 i = 0; i < count && steps > 0; i++) {
        bounds->is_estimate[functions[i]] =
            mp_bounds_member_is_estimate(graph->analysis, functions[i]) ||
            reaches_more(graph, functions[i], seen_by, queue, &steps);
    }
    return steps > 0;
}

/*
 * An estimate lies strictly between its bounds unless they are equal, so either one tells whether
 * it is exact, and the cheaper is used. A member's figure must also be all of its cycle's.
 */
static void bound_estimates(const MpAnalysis *analysis, const MpFunctionId *functions,
                            guint32 count, gboolean with_values, MpBounds *bounds)
{
    g_auto(Graph) graph;

    graph_init(&graph, analysis);
    if (!with_values && count <= BATCH && mark_by_searching(&graph, functions, count, bounds))
        return;

    g_autofree gint64 *least = find_dominated(&graph);
    for (guint32 i = 0; i < count; i++) {
        MpFunctionId id = functions[i];

        bounds->is_estimate[id] = differs(mp_analysis_inclusive(analysis, id), (MpCost)least[id]) ||
                                  mp_bounds_member_is_estimate(analysis, id);
    }

    g_autofree gint64 *most =
        with_values ? find_upper_bounds(&graph, functions, count, bounds->is_estimate) : NULL;
    for (guint32 i = 0; with_values && i < count; i++) {
        MpFunctionId id = functions[i];

        bounds->proven[id] = least[id];
        bounds->most[id] =
            bounds->is_estimate[id] || analysis->cycle_of[id] != 0 ? most[id] : least[id];
    }
}

/* Measured arcs leave only the members of a cycle uncertain. */
static void bound_measurements(const MpAnalysis *analysis, const MpFunctionId *functions,
                               guint32 count, MpBounds *bounds)
{
    for (guint32 i = 0; i < count; i++) {
        MpFunctionId id = functions[i];
        MpCost listed = mp_analysis_inclusive(analysis, id);
        MpCost least = listed, most = listed;

        bounds->is_estimate[id] = (guint8)mp_bounds_member_is_estimate(analysis, id);
        if (bounds->is_estimate[id])
            least = MIN(listed, mp_analysis_own_cost(analysis, id));
        if (bounds->is_estimate[id] &&
            !analysis->cycles[analysis->cycle_of[id] - 1].has_inner_costs)
            most = MAX(listed, mp_analysis_component_cost(analysis, id));
        if (bounds->least != NULL) {
            bounds->proven[id] = (gint64)least;
            bounds->most[id] = (gint64)most;
        }
    }
}

/*
 * A graph that was reshaped in proportion no longer says what dominates or reaches what, so the
 * bounds are only those that hold of any function. Grouping keeps self costs true; filters do not.
 * A measured inclusive cost is kept only where it is still true.
 */
static void bound_reshaped(const MpAnalysis *analysis, const MpFunctionId *functions, guint32 count,
                           MpBounds *bounds)
{
    const MpMetric *metric = analysis->metric;
    gboolean narrowed = mp_profile_is_narrowed(analysis->profile);
    MpCost whole =
        MIN((MpCost)metric->total + (MpCost)MAX(metric->filtered_out, 0), (MpCost)G_MAXINT64);

    for (guint32 i = 0; i < count; i++) {
        MpFunctionId id = functions[i];
        gint64 listed = (gint64)mp_analysis_inclusive(analysis, id);
        gboolean is_measured =
            listed != 0 && listed == mp_metric_get(metric, MP_COLUMN_INCLUSIVE, id);
        gboolean calls_others = FALSE;

        for (guint32 a = analysis->arcs->first[id]; a < analysis->arcs->first[id + 1]; a++)
            calls_others |= analysis->arcs->items[a].callee != id;
        bounds->is_estimate[id] = !is_measured && (narrowed || calls_others);
        if (bounds->least != NULL) {
            bounds->proven[id] =
                is_measured ? listed : MIN(narrowed ? 0 : analysis->self[id], listed);
            bounds->most[id] = bounds->is_estimate[id] ? (gint64)whole : listed;
        }
    }
}

static gboolean was_reshaped(const MpAnalysis *analysis)
{
    return analysis->components != NULL &&
           (mp_profile_is_narrowed(analysis->profile) ||
            (analysis->metric->evidence == MP_EVIDENCE_ESTIMATED && analysis->propagation == NULL));
}

MpBounds *mp_bounds_new(const MpAnalysis *analysis, const MpFunctionId *functions, guint32 count,
                        gboolean with_values)
{
    MpBounds *bounds = g_new0(MpBounds, 1);

    bounds->is_estimate = MP_NEW_ARRAY(guint8, analysis->n_functions);
    if (with_values) {
        bounds->least = MP_NEW_ARRAY(gint64, analysis->n_functions);
        bounds->most = MP_NEW_ARRAY(gint64, analysis->n_functions);
        bounds->proven = MP_NEW_ARRAY(gint64, analysis->n_functions);
    }
    if (was_reshaped(analysis))
        bound_reshaped(analysis, functions, count, bounds);
    else if (analysis->propagation != NULL)
        bound_estimates(analysis, functions, count, with_values, bounds);
    else
        bound_measurements(analysis, functions, count, bounds);

    /* As in gprof, a member is listed without what the other members do for it. */
    for (guint32 i = 0; with_values && i < count; i++) {
        MpFunctionId id = functions[i];
        MpCost listed = mp_analysis_inclusive(analysis, id);

        bounds->least[id] = bounds->proven[id];
        if (listed < (MpCost)bounds->least[id] && differs(listed, (MpCost)bounds->least[id]))
            bounds->least[id] = (gint64)floorl(listed);
        if (listed > (MpCost)bounds->most[id] && differs(listed, (MpCost)bounds->most[id]))
            bounds->most[id] = (gint64)ceill(MIN(listed, (MpCost)G_MAXINT64));
    }
    return bounds;
}

void mp_bounds_free(MpBounds *bounds)
{
    g_free(bounds->is_estimate);
    g_free(bounds->least);
    g_free(bounds->most);
    g_free(bounds->proven);
    g_free(bounds);
}

gboolean mp_bounds_cycle_is_estimate(const MpAnalysis *analysis, guint32 cycle)
{
    return (analysis->components != NULL && mp_profile_is_narrowed(analysis->profile)) ||
           (analysis->metric->evidence == MP_EVIDENCE_ESTIMATED &&
            differs(analysis->cycles[cycle].inclusive, (MpCost)analysis->cycles[cycle].self));
}
