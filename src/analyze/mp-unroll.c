/*
 * A graph is unrolled callers first, one component at a time. By then every path into the component
 * has a place in the tree and a weight, and its members' self costs are split among those places in
 * proportion. Each place then sends its share down the arcs that leave the component. A path whose
 * cost would be too small to earn a node is dropped, and its share goes to the callee's other
 * paths; how small that is, is raised until the tree fits.
 */
#include "analyze/mp-unroll.h"

#include "base/mp-memory.h"

#include <math.h>

/* A path that leads to @function from the node @parent. */
typedef struct {
    MpNodeId parent;
    MpFunctionId function;
    double weight; /* the cost that it carries */
    guint32 next;  /* one more than the index of the component's next path, or 0 */
} Path;

typedef struct {
    const MpAnalysis *analysis;
    MpCallTree *tree;
    double smallest;
    GArray *paths;
    guint32 *first_path; /* by component; as Path.next */
    Path *dearest_small; /* by component: the best of the paths that were dropped */
    double *carried;     /* by component: what all its callers' arcs carry */
    gsize budget;        /* how many more nodes may be planned */
} Unrolling;

static void add_cost(MpColumn *column, MpNodeId node, gint64 cost)
{
    /* These are parts of costs that were already found to fit. */
    if (!mp_column_add(column, node, cost))
        g_assert_not_reached();
}

static void copy_stacks(const MpAnalysis *analysis, MpCallTree *tree)
{
    const MpStacks *stacks = &analysis->profile->stacks;
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, stacks->count);
    g_autofree guint8 *live =
        mp_stacks_live_nodes(stacks, &analysis->metric->columns[MP_COLUMN_NODE]);

    tree->has_calls = analysis->profile->counts_calls;
    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (!live[id])
            continue;
        if (!mp_node_is_root(node))
            copies[id] = mp_stacks_child(&tree->stacks, copies[node.parent], node.item);
        add_cost(&tree->costs, copies[id], mp_metric_get(analysis->metric, MP_COLUMN_NODE, id));
        add_cost(&tree->stacks.calls, copies[id], mp_column_get(&stacks->calls, id));
    }
}

static void copy_table(const MpAnalysis *analysis, MpCallTree *tree)
{
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (analysis->self[id] != 0)
            add_cost(&tree->costs, mp_stacks_child(&tree->stacks, 0, id), analysis->self[id]);
    }
}

static void link_path(Unrolling *unrolling, guint32 component, Path path)
{
    path.next = unrolling->first_path[component];
    g_array_append_val(unrolling->paths, path);
    unrolling->first_path[component] = unrolling->paths->len;
}

/* Returns FALSE if the tree would grow too large. */
static gboolean offer_path(Unrolling *unrolling, Path path)
{
    const MpComponents *components = unrolling->analysis->components;
    guint32 component = components->of[path.function];
    guint32 size = mp_component_size(components, component);

    if (path.weight < unrolling->smallest * size) {
        if (path.weight > unrolling->dearest_small[component].weight)
            unrolling->dearest_small[component] = path;
        return TRUE;
    }
    if (unrolling->first_path[component] != 0) {
        if (unrolling->budget < size)
            return FALSE;
        unrolling->budget -= size;
    }
    link_path(unrolling, component, path);
    return TRUE;
}

/* Cost that no arc carries, as in a root or a callback from unprofiled code, starts at the top. */
static void offer_top_path(Unrolling *unrolling, guint32 component)
{
    const MpAnalysis *analysis = unrolling->analysis;
    const MpComponents *components = analysis->components;
    MpFunctionId head = components->members[components->first[component]];
    guint32 cycle = analysis->cycle_of[head];
    double whole = fabs((double)(cycle != 0 ? analysis->cycles[cycle - 1].inclusive
                                            : mp_analysis_inclusive(analysis, head)));
    double uncarried = whole - unrolling->carried[component];
    Path dearest = unrolling->dearest_small[component];

    for (guint32 m = 0; cycle != 0 && m < analysis->cycles[cycle - 1].n_members; m++) {
        MpFunctionId member = analysis->cycles[cycle - 1].members[m];

        if (mp_function_compare(&analysis->profile->functions[member],
                                &analysis->profile->functions[head]) < 0)
            head = member;
    }
    if (unrolling->first_path[component] == 0 && dearest.weight > 0) {
        dearest.weight = unrolling->carried[component];
        link_path(unrolling, component, dearest);
    }
    if (unrolling->first_path[component] == 0 || uncarried > MAX(whole * 1e-9, 0.5))
        link_path(unrolling, component, (Path){ 0, head, MAX(uncarried, 1e-9), 0 });
}

static gboolean has_cost(const MpAnalysis *analysis, MpFunctionId function)
{
    const MpArcs *arcs = analysis->arcs;
    gboolean any = analysis->self[function] != 0;

    for (guint32 i = arcs->first[function]; i < arcs->first[function + 1] && !any; i++)
        any = mp_analysis_arc_cost(analysis, i) != 0;
    return any;
}

static gboolean unroll_member(Unrolling *unrolling, guint32 component, MpFunctionId member,
                              double all_weight)
{
    const MpAnalysis *analysis = unrolling->analysis;
    const MpArcs *arcs = analysis->arcs;
    MpStacks *stacks = &unrolling->tree->stacks;
    gint64 self = analysis->self[member];
    gint64 given = 0;
    double weight_so_far = 0;

    for (guint32 link = unrolling->first_path[component]; link != 0;) {
        Path path = g_array_index(unrolling->paths, Path, link - 1);
        MpNodeId node = mp_stacks_child(stacks, path.parent, path.function);

        link = path.next;
        weight_so_far += path.weight;
        if (member != path.function)
            node = mp_stacks_child(stacks, node, member);

        /* Rounding the running sum keeps the parts adding up to the whole. */
        MpCost due = roundl((MpCost)self * MIN(weight_so_far / all_weight, 1));
        gint64 so_far = link == 0 || fabsl(due) >= fabsl((MpCost)self) ? self : (gint64)due;
        add_cost(&unrolling->tree->costs, node, so_far - given);
        given = so_far;

        for (guint32 i = arcs->first[member]; i < arcs->first[member + 1]; i++) {
            double weight =
                fabs((double)mp_analysis_arc_cost(analysis, i)) * path.weight / all_weight;

            unrolling->carried[analysis->components->of[arcs->items[i].callee]] += weight;
            if (weight > 0 &&
                !offer_path(unrolling, (Path){ node, arcs->items[i].callee, weight, 0 }))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean unroll_component(Unrolling *unrolling, guint32 component)
{
    const MpComponents *components = unrolling->analysis->components;
    double all_weight = 0;

    offer_top_path(unrolling, component);
    for (guint32 link = unrolling->first_path[component]; link != 0;) {
        all_weight += g_array_index(unrolling->paths, Path, link - 1).weight;
        link = g_array_index(unrolling->paths, Path, link - 1).next;
    }
    for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
        if (has_cost(unrolling->analysis, components->members[m]) &&
            !unroll_member(unrolling, component, components->members[m], all_weight))
            return FALSE;
    }
    return TRUE;
}

static gboolean unroll_graph(const MpAnalysis *analysis, MpCallTree *tree, double smallest,
                             guint32 max_nodes)
{
    guint32 count = analysis->components->count;
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
    g_autofree guint32 *first_path = MP_NEW_ARRAY(guint32, count);
    g_autofree Path *dearest_small = MP_NEW_ARRAY(Path, count);
    g_autofree double *carried = MP_NEW_ARRAY(double, count);
    Unrolling unrolling = { analysis,   tree,          smallest, paths,
                            first_path, dearest_small, carried,  max_nodes };

    while (count-- > 0) {
        if (!unroll_component(&unrolling, count))
            return FALSE;
    }
    return TRUE;
}

static void restart(MpCallTree *tree)
{
    mp_stacks_clear(&tree->stacks);
    mp_column_clear(&tree->costs);
    mp_stacks_root(&tree->stacks, NULL, 0);
}

MpCallTree *mp_call_tree_new(const MpAnalysis *analysis, guint32 max_nodes)
{
    const MpMetric *metric = analysis->metric;
    MpCallTree *tree = g_new0(MpCallTree, 1);
    double smallest = 0;

    restart(tree);
    if (metric->evidence == MP_EVIDENCE_STACKS) {
        copy_stacks(analysis, tree);
        return tree;
    }
    tree->inferred = analysis->arcs->count > 0;
    if (!tree->inferred)
        copy_table(analysis, tree);
    while (tree->inferred && !unroll_graph(analysis, tree, smallest, max_nodes)) {
        restart(tree);
        smallest = MAX(smallest * 4,
                       (double)metric->columns[MP_COLUMN_SELF].magnitude / (max_nodes + 1.0));
        smallest = MAX(smallest, 1e-3);
    }
    add_cost(&tree->costs, 0, metric->unattributed);
    return tree;
}

void mp_call_tree_free(MpCallTree *tree)
{
    mp_stacks_clear(&tree->stacks);
    mp_column_clear(&tree->costs);
    g_free(tree);
}
