/*
 * A graph is unrolled callers first, one component at a time. By then every path into the component
 * has a place in the tree and a weight, and its self cost is split among those places in
 * proportion. Each place then sends its share down the arcs that leave the component. A cycle's
 * members first get places of their own, from mp-unroll-cycle.c.
 *
 * Paths that are too light to earn a node each are pooled with their neighbours in the tree, and
 * one of them, drawn by weight, takes the weight of all. Always taking the heaviest would pile the
 * cost of a wide graph under one caller. How light is too light is raised until the tree fits.
 */
#include "analyze/mp-unroll.h"

#include "analyze/mp-unroll-cycle.h"
#include "base/mp-sort.h"

#include <math.h>

/* A path that leads to @function from the node @parent. */
typedef struct {
    MpNodeId parent;
    MpFunctionId function;
    double weight; /* the cost that it carries */
    double left;   /* about where it would start in a flame graph, which orders the paths */
    guint32 next;  /* one more than the index of the component's next path, or 0 */
} Path;

/* A path to the function that is being unrolled. */
typedef struct {
    Path path;
    double until; /* the share of the function that goes to this place and those before it */
    MpNodeId node;
} Place;

typedef struct {
    const MpAnalysis *analysis;
    MpCallTree *tree;
    double lightest;
    gsize budget; /* how many more nodes may be planned */
    GArray *paths;
    guint32 *first_path; /* by component; as Path.next */
    Path *pools;         /* by component: the light paths that have not yet made up a whole one */
    double *carried;     /* by component: what all its callers' arcs carry */
    GArray *places;
    double all_weight; /* of the places */
    double sent;       /* what has gone from them down arcs so far */
    double top_weight; /* of the paths that start at the top */
    guint64 draws;
    MpCycleUnroller *cycles;
} Unrolling;

static void add_cost(MpColumn *column, MpNodeId node, gint64 cost)
{
    /* These are parts of costs that were already found to fit. */
    if (!mp_column_add(column, node, cost))
        g_assert_not_reached();
}

/* Leaves out labels, and nodes with nothing at or under them. */
static void copy_stacks(const MpStacks *stacks, const MpColumn *costs, MpCallTree *tree)
{
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, stacks->count);
    g_autofree guint8 *live = mp_stacks_live_nodes(stacks, costs);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (!live[id])
            continue;
        if (!mp_node_is_root(node))
            copies[id] = mp_stacks_child(&tree->stacks, copies[node.parent], node.item);
        add_cost(&tree->costs, copies[id], mp_column_get(costs, id));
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

static void link_path(Unrolling *unrolling, guint32 *first, Path path)
{
    path.next = *first;
    g_array_append_val(unrolling->paths, path);
    *first = unrolling->paths->len;
}

/* From 0 up to 1, and the same on every run. */
static double draw(Unrolling *unrolling)
{
    return mp_hash_pair(unrolling->draws++, 0) / 0x1p32;
}

/* A path into a cycle makes a node for each member. */
static double lightest_path(const Unrolling *unrolling, MpFunctionId function)
{
    const MpComponents *components = unrolling->analysis->components;

    return unrolling->lightest * mp_component_size(components, components->of[function]);
}

/* Returns FALSE if the tree would grow too large. */
static gboolean offer_path(Unrolling *unrolling, Path path)
{
    const MpComponents *components = unrolling->analysis->components;
    guint32 component = components->of[path.function];
    guint32 size = mp_component_size(components, component);
    double lightest = lightest_path(unrolling, path.function);

    if (path.weight < lightest) {
        Path *pool = &unrolling->pools[component];
        double weight = pool->weight + path.weight;

        if (draw(unrolling) * weight >= pool->weight)
            *pool = path;
        pool->weight = weight;
        if (weight < lightest)
            return TRUE;
        path = *pool;
        pool->weight = 0;
    }
    if (unrolling->first_path[component] != 0) {
        if (unrolling->budget < size)
            return FALSE;
        unrolling->budget -= size;
    }
    link_path(unrolling, &unrolling->first_path[component], path);
    return TRUE;
}

/* Cost that no arc carries, as in a root or a callback from unprofiled code, starts at the top. */
static void add_last_paths(Unrolling *unrolling, guint32 component)
{
    const MpAnalysis *analysis = unrolling->analysis;
    MpFunctionId any = analysis->components->members[analysis->components->first[component]];
    guint32 cycle = analysis->cycle_of[any];
    MpFunctionId head = cycle != 0 ? mp_cycle_head(analysis, &analysis->cycles[cycle - 1]) : any;
    double whole = fabs((double)mp_analysis_component_cost(analysis, head));
    double uncarried = whole - unrolling->carried[component];

    if (unrolling->first_path[component] == 0 && unrolling->pools[component].weight > 0)
        link_path(unrolling, &unrolling->first_path[component], unrolling->pools[component]);
    if (unrolling->first_path[component] == 0 || uncarried > MAX(whole * 1e-9, 1e-6)) {
        Path path = { 0, head, MAX(uncarried, 1e-9), unrolling->top_weight, 0 };

        link_path(unrolling, &unrolling->first_path[component], path);
        unrolling->top_weight += path.weight;
    }
}

static int compare_places(const void *first, const void *second)
{
    const Path *a = &((const Place *)first)->path;
    const Path *b = &((const Place *)second)->path;

    if (a->left != b->left)
        return a->left < b->left ? -1 : 1;
    return MP_COMPARE(a->next, b->next);
}

/* Gives a node to each path of the list that starts at @link, and returns them in order. */
static const Place *list_places(Unrolling *unrolling, guint32 link)
{
    GArray *places = g_array_set_size(unrolling->places, 0);
    double so_far = 0;

    unrolling->all_weight = unrolling->sent = 0;
    while (link != 0) {
        Place place = { .path = g_array_index(unrolling->paths, Path, link - 1) };

        place.node =
            mp_stacks_child(&unrolling->tree->stacks, place.path.parent, place.path.function);
        g_array_append_val(places, place);
        unrolling->all_weight += place.path.weight;
        link = place.path.next;
    }
    if (places->len > 1)
        g_array_sort(places, compare_places);
    for (guint i = 0; i < places->len; i++) {
        Place *place = &g_array_index(places, Place, i);

        so_far += place->path.weight;
        place->until = i + 1 < places->len ? MIN(so_far / unrolling->all_weight, 1) : 1;
    }
    return &g_array_index(places, Place, 0);
}

/* The first place from @first to @last that reaches @share; or else @last. */
static guint find_place(const Place *places, guint first, guint last, double share)
{
    while (first < last && places[first].until < share) {
        guint middle = first + (last - first) / 2;

        if (places[middle].until < share)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

/* Takes time for the paths that it makes, not for the places: there may be many arcs too. */
static gboolean send_down_arc(Unrolling *unrolling, MpFunctionId callee, double cost)
{
    const Place *places = &g_array_index(unrolling->places, Place, 0);
    guint count = unrolling->places->len;
    double least_share = lightest_path(unrolling, callee) / cost;

    unrolling->carried[unrolling->analysis->components->of[callee]] += cost;
    for (guint first = 0; first < count;) {
        double from = first > 0 ? places[first - 1].until : 0;
        guint last = find_place(places, first, count - 1, from + least_share);
        double share = places[last].until - from;
        const Place *place =
            &places[find_place(places, first, last, from + draw(unrolling) * share)];
        double left =
            place->path.left + unrolling->sent * place->path.weight / unrolling->all_weight;

        if (cost * share > 0 &&
            !offer_path(unrolling, (Path){ place->node, callee, cost * share, left, 0 }))
            return FALSE;
        first = last + 1;
    }
    unrolling->sent += cost;
    return TRUE;
}

/* @link starts the list of the paths to @function. */
static gboolean unroll_function(Unrolling *unrolling, MpFunctionId function, guint32 link)
{
    const MpAnalysis *analysis = unrolling->analysis;
    const Place *places = list_places(unrolling, link);
    gint64 self = analysis->self[function], given = 0;

    /* Rounding the running sum keeps the parts adding up to the whole. */
    for (guint i = 0; i < unrolling->places->len; i++) {
        MpCost due = roundl((MpCost)self * places[i].until);
        gint64 so_far = fabsl(due) >= fabsl((MpCost)self) ? self : (gint64)due;

        add_cost(&unrolling->tree->costs, places[i].node, so_far - given);
        given = so_far;
    }
    for (guint32 i = analysis->arcs->first[function]; i < analysis->arcs->first[function + 1];
         i++) {
        double cost = fabs((double)mp_analysis_arc_cost(analysis, i));

        if (cost > 0 && !send_down_arc(unrolling, analysis->arcs->items[i].callee, cost))
            return FALSE;
    }
    return TRUE;
}

/* Turns the paths into a cycle into paths to its members, listed in @first_path, by function. */
static gboolean enter_cycle(Unrolling *unrolling, guint32 component, guint32 *first_path)
{
    const Place *places = list_places(unrolling, unrolling->first_path[component]);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(MpCycleEntry));

    for (guint i = 0; i < unrolling->places->len; i++)
        g_array_append_val(entries,
                           ((MpCycleEntry){ places[i].path.function, places[i].path.weight }));

    const GArray *inner =
        mp_unroll_cycle(unrolling->cycles, entries, unrolling->lightest, &unrolling->budget);
    if (inner == NULL)
        return FALSE;

    g_autofree MpNodeId *nodes = g_new(MpNodeId, inner->len);
    Path next = { 0 };
    for (guint i = 0; i < inner->len; i++) {
        MpCyclePath path = g_array_index(inner, MpCyclePath, i);

        if (path.parent != MP_NONE)
            next = (Path){ .parent = nodes[path.parent], .left = next.left + next.weight };
        else
            next = path.entry != MP_NONE ? places[path.entry].path
                                         : (Path){ .left = unrolling->top_weight };
        next.function = path.function;
        next.weight = path.weight;
        nodes[i] = mp_stacks_child(&unrolling->tree->stacks, next.parent, path.function);
        if (path.weight > 0)
            link_path(unrolling, &first_path[path.function], next);
    }
    return TRUE;
}

static gboolean unroll_graph(const MpAnalysis *analysis, MpCallTree *tree, double lightest,
                             guint32 max_nodes)
{
    const MpComponents *components = analysis->components;
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autofree guint32 *first_path = MP_NEW_ARRAY(guint32, components->count);
    g_autofree Path *pools = MP_NEW_ARRAY(Path, components->count);
    g_autofree double *carried = MP_NEW_ARRAY(double, components->count);
    g_autofree guint32 *member_paths = MP_NEW_ARRAY(guint32, analysis->n_functions);
    g_autoptr(MpCycleUnroller) cycles = mp_cycle_unroller_new(analysis);
    Unrolling unrolling = { .analysis = analysis,
                            .tree = tree,
                            .lightest = lightest,
                            .budget = max_nodes,
                            .paths = paths,
                            .first_path = first_path,
                            .pools = pools,
                            .carried = carried,
                            .places = places,
                            .cycles = cycles };

    for (guint32 component = components->count; component-- > 0;) {
        gboolean is_cycle = mp_component_size(components, component) > 1;

        add_last_paths(&unrolling, component);
        if (is_cycle && !enter_cycle(&unrolling, component, member_paths))
            return FALSE;
        for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
            MpFunctionId id = components->members[m];

            if (!unroll_function(&unrolling, id,
                                 is_cycle ? member_paths[id] : first_path[component]))
                return FALSE;
        }
    }
    return TRUE;
}

static void infer_stacks(const MpAnalysis *analysis, guint32 max_nodes, MpCallTree *tree)
{
    double total = (double)analysis->metric->columns[MP_COLUMN_SELF].magnitude;
    double lightest = 0;

    for (;;) {
        g_autoptr(MpCallTree) attempt = g_new0(MpCallTree, 1);

        mp_stacks_root(&attempt->stacks, NULL, 0);
        if (unroll_graph(analysis, attempt, lightest, max_nodes)) {
            copy_stacks(&attempt->stacks, &attempt->costs, tree);
            return;
        }
        lightest = MAX(lightest * 3, MAX(total, 1) / (max_nodes + 1.0));
    }
}

MpCallTree *mp_call_tree_new(const MpAnalysis *analysis, guint32 max_nodes)
{
    const MpMetric *metric = analysis->metric;
    MpCallTree *tree = g_new0(MpCallTree, 1);

    mp_stacks_root(&tree->stacks, NULL, 0);
    if (metric->evidence == MP_EVIDENCE_STACKS) {
        tree->has_calls = analysis->profile->counts_calls;
        copy_stacks(&analysis->profile->stacks, &metric->columns[MP_COLUMN_NODE], tree);
        return tree;
    }
    tree->inferred = analysis->components != NULL && analysis->arcs->count > 0;
    if (tree->inferred)
        infer_stacks(analysis, max_nodes, tree);
    else
        copy_table(analysis, tree);
    add_cost(&tree->costs, 0, metric->unattributed);
    return tree;
}

void mp_call_tree_free(MpCallTree *tree)
{
    mp_stacks_clear(&tree->stacks);
    mp_column_clear(&tree->costs);
    g_free(tree);
}
