/*
 * Filters on a graph assume, as estimates do, that every call to a function costs alike. One pass
 * from the callees up finds what part of each call's cost will pass through a match lower down. One
 * from the callers down finds what part has already passed through one. A cycle with a match in it
 * is unrolled into paths, which say the same of the calls between its members.
 */
#include "analyze/filter/mp-reshape.h"

#include "analyze/mp-bounds.h"
#include "analyze/mp-unroll-cycle.h"
#include "base/mp-sort.h"

#include <math.h>

/* Each entry of a cycle takes a path for each member, so a large cycle keeps only its heaviest. */
enum {
    MAX_SPANNING_PATHS = 1 << 11,
    MIN_ENTRIES = 2,
};

typedef struct {
    double entering; /* the cost of the calls to it from other components */
    double under;    /* the part of its own cost that is at or under a match in its component */
    double ahead;    /* the part of an entering call's cost that passes through a match */
    double first;    /* its inclusive cost where it is the first match in its component */
} Function;

typedef struct {
    double cost, cost_through; /* what enters it, and how much of that came through a match */
    double calls, calls_through;
    double inherited; /* the part of its cost that came through a match in another component */
    gboolean has_match, reaches_match;
} Component;

/* The cost of an arc. The last two leave out what is under a match in its caller's component. */
typedef struct {
    double all, unmatched;
    double matched_later; /* of the unmatched */
} Flow;

typedef struct {
    const MpAnalysis *analysis;
    const guint8 *matched;
    Function *functions;
    Component *components;
    Flow *flows; /* by arc */
    MpCycleUnroller *unroller;
} Filter;

static int compare_entries(gconstpointer first, gconstpointer second)
{
    const MpCycleEntry *a = first;
    const MpCycleEntry *b = second;

    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return MP_COMPARE(a->function, b->function);
}

/* Returns: (transfer full): MpCycleEntry items. */
static GArray *list_entries(const Filter *filter, const MpCycle *cycle)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(MpCycleEntry));
    MpFunctionId head = mp_cycle_head(filter->analysis, cycle);
    double uncarried = fabs((double)cycle->inclusive);
    guint kept = MAX(MAX_SPANNING_PATHS / cycle->n_members, MIN_ENTRIES);

    for (guint32 m = 0; m < cycle->n_members; m++)
        uncarried -= filter->functions[cycle->members[m]].entering;
    for (guint32 m = 0; m < cycle->n_members; m++) {
        MpCycleEntry entry = { cycle->members[m], filter->functions[cycle->members[m]].entering };

        entry.weight += entry.function == head ? MAX(uncarried, 1e-9) : 0;
        if (entry.weight > 0)
            g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    for (guint i = kept; i < entries->len; i++)
        g_array_index(entries, MpCycleEntry, i % kept).weight +=
            g_array_index(entries, MpCycleEntry, i).weight;
    return g_array_set_size(entries, MIN(entries->len, kept));
}

/* Sets @out_through to how much of @function's own cost passes through a match lower down. */
static double own_cost(const Filter *filter, MpFunctionId function, double *out_through)
{
    const MpAnalysis *analysis = filter->analysis;
    double cost = fabs((double)analysis->self[function]);

    *out_through = 0;
    for (guint32 i = analysis->arcs->first[function]; i < analysis->arcs->first[function + 1];
         i++) {
        double carried = fabs((double)mp_analysis_arc_cost(analysis, i));

        cost += carried;
        *out_through += carried * filter->functions[analysis->arcs->items[i].callee].ahead;
    }
    return cost;
}

/*
 * The paths only come near a measured inclusive cost. The members that they put under the match
 * make up the difference; the others help only if those cost too little.
 */
static void match_measured_cost(const Filter *filter, const MpCycle *cycle)
{
    MpFunctionId match = MP_NONE;
    double others = 0, reached = 0, under = 0, wanted = 0, through;

    for (guint32 m = 0; m < cycle->n_members; m++) {
        MpFunctionId id = cycle->members[m];
        double own = own_cost(filter, id, &through);

        if (filter->matched[id] &&
            (match != MP_NONE || mp_bounds_member_is_estimate(filter->analysis, id)))
            return;
        if (filter->matched[id]) {
            match = id;
            wanted = (double)mp_analysis_inclusive(filter->analysis, id) - own;
        } else {
            others += own;
            reached += filter->functions[id].under > 0 ? own : 0;
            under += own * filter->functions[id].under;
        }
    }

    gboolean takes_all = wanted > reached;
    double room = takes_all ? others : reached;
    for (guint32 m = 0; m < cycle->n_members && wanted >= 0 && wanted <= others; m++) {
        double *part = &filter->functions[cycle->members[m]].under;

        if (cycle->members[m] != match && wanted != under && (takes_all || *part > 0))
            *part = wanted < under ? *part * wanted / under
                                   : 1 - (1 - *part) * (room - wanted) / (room - under);
    }
}

typedef struct {
    double cost, through; /* of a subtree */
    gboolean is_under;    /* its parent is at or under a match */
} Subtree;

static void follow_paths(const Filter *filter, const MpCycle *cycle, const GArray *found)
{
    const MpCyclePath *paths = &g_array_index(found, MpCyclePath, 0);
    g_autofree Subtree *subtrees = g_new0(Subtree, found->len);

    /* For now, .under is the weight under a match and .ahead the part of the own cost. */
    for (guint32 i = 0; i < found->len; i++) {
        guint32 parent = paths[i].parent;
        Function *function = &filter->functions[paths[i].function];

        subtrees[i].is_under = parent != MP_NONE && (subtrees[parent].is_under ||
                                                     filter->matched[paths[parent].function]);
        subtrees[i].cost = paths[i].weight;
        subtrees[i].through = paths[i].weight * function->ahead;
        function->under += subtrees[i].is_under ? paths[i].weight : 0;
    }
    for (guint32 m = 0; m < cycle->n_members; m++) {
        Function *function = &filter->functions[cycle->members[m]];
        double through, own = own_cost(filter, cycle->members[m], &through);

        function->under = own > 0 ? function->under / own : 0;
    }
    for (guint32 i = found->len; i-- > 0;) {
        Subtree *subtree = &subtrees[i];
        Function *function = &filter->functions[paths[i].function];

        if (filter->matched[paths[i].function]) {
            subtree->through = subtree->cost;
            function->first += subtree->is_under ? 0 : subtree->cost;
        }
        if (paths[i].parent == MP_NONE) {
            function->ahead = subtree->cost > 0 ? subtree->through / subtree->cost : 0;
            continue;
        }
        subtrees[paths[i].parent].cost += subtree->cost;
        subtrees[paths[i].parent].through += subtree->through;
        filter->flows[paths[i].arc].all += subtree->cost;
        filter->flows[paths[i].arc].unmatched += subtree->is_under ? 0 : subtree->cost;
        filter->flows[paths[i].arc].matched_later += subtree->is_under ? 0 : subtree->through;
    }
}

/* A member with no cost of its own has no weight to go by, so its calls decide. */
static void mark_costless_members(const Filter *filter, const MpCycle *cycle)
{
    const MpArcs *arcs = filter->analysis->arcs;

    for (guint32 m = 0; m < cycle->n_members; m++) {
        MpFunctionId id = cycle->members[m];
        double all = 0, unmatched = 0, through;

        for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++) {
            all += filter->flows[i].all;
            unmatched += filter->flows[i].unmatched;
        }
        if (all > 0 && own_cost(filter, id, &through) == 0)
            filter->functions[id].under = 1 - unmatched / all;
    }
}

static void unroll(const Filter *filter, const MpCycle *cycle)
{
    g_autoptr(GArray) entries = list_entries(filter, cycle);

    follow_paths(filter, cycle, mp_unroll_cycle_alone(filter->unroller, entries));
    mark_costless_members(filter, cycle);
    match_measured_cost(filter, cycle);
}

static void look_down_from(const Filter *filter, guint32 index)
{
    const MpAnalysis *analysis = filter->analysis;
    const MpArcs *arcs = analysis->arcs;
    const MpFunctionId *members =
        analysis->components->members + analysis->components->first[index];
    guint32 count = mp_component_size(analysis->components, index);
    Component *component = &filter->components[index];
    double all_cost = 0, all_through = 0;

    for (guint32 m = 0; m < count; m++) {
        double through, cost = own_cost(filter, members[m], &through);

        filter->functions[members[m]].ahead = cost > 0 ? through / cost : 0;
        component->has_match |= filter->matched[members[m]];
        all_cost += cost;
        all_through += through;
    }
    component->reaches_match = component->has_match;
    if (component->has_match && count > 1)
        unroll(filter, &analysis->cycles[analysis->cycle_of[members[0]] - 1]);

    for (guint32 m = 0; m < count; m++) {
        Function *function = &filter->functions[members[m]];

        if (filter->matched[members[m]])
            function->under = function->ahead = 1;
        else if (!component->has_match)
            function->ahead = all_cost > 0 ? all_through / all_cost : 0;
        if (count == 1)
            function->first = all_cost;
    }
    for (guint32 m = 0; m < count; m++) {
        for (guint32 i = arcs->first[members[m]]; i < arcs->first[members[m] + 1]; i++) {
            guint32 other = analysis->components->of[arcs->items[i].callee];
            double cost = (double)mp_reshape_arc_cost(analysis, i);
            double unmatched = cost * (1 - filter->functions[members[m]].under);

            component->reaches_match |= filter->components[other].reaches_match;
            if (other != index || !component->has_match)
                filter->flows[i] =
                    (Flow){ cost, unmatched,
                            unmatched * filter->functions[arcs->items[i].callee].ahead };
        }
    }
}

/* The part of @function's own cost that is at or under a match. */
static double part_through(const Filter *filter, MpFunctionId function)
{
    double inherited = filter->components[filter->analysis->components->of[function]].inherited;

    return inherited + (1 - inherited) * filter->functions[function].under;
}

static void pass_down_from(const Filter *filter, guint32 index)
{
    const MpAnalysis *analysis = filter->analysis;
    const MpComponents *components = analysis->components;
    Component *component = &filter->components[index];
    MpFunctionId any = components->members[components->first[index]];

    if (component->cost > 0)
        component->inherited =
            component->cost_through /
            MAX(component->cost, fabs((double)mp_analysis_component_cost(analysis, any)));
    else if (component->calls > 0)
        component->inherited = component->calls_through / component->calls;
    for (guint32 m = components->first[index]; m < components->first[index + 1]; m++) {
        MpFunctionId id = components->members[m];
        double part = part_through(filter, id);

        for (guint32 i = analysis->arcs->first[id]; i < analysis->arcs->first[id + 1]; i++) {
            MpArc arc = analysis->arcs->items[i];
            Component *callee = &filter->components[components->of[arc.callee]];
            double cost = fabs((double)mp_analysis_arc_cost(analysis, i));
            double calls = analysis->profile->counts_calls ? (double)arc.calls : 1;

            callee->cost += cost;
            callee->cost_through += cost * part;
            callee->calls += calls;
            callee->calls_through += calls * part;
        }
    }
}

static void add_arc(MpReshape *reshape, const Filter *filter, guint32 index)
{
    MpArc arc = filter->analysis->arcs->items[index];
    const Component *caller = &filter->components[filter->analysis->components->of[arc.caller]];
    const Component *callee = &filter->components[filter->analysis->components->of[arc.callee]];
    Flow flow = filter->flows[index];
    double unmatched = 1 - caller->inherited;
    double through = part_through(filter, arc.caller);
    gboolean leads_to_match = callee->reaches_match;

    /* Every member of a cycle can reach a match in it, so the paths have to tell which calls do. */
    if (caller == callee && caller->has_match &&
        !isnan(mp_analysis_inner_arc_cost(filter->analysis, index))) {
        through = part_through(filter, arc.callee) > 1e-12 ? through : 0;
        leads_to_match = filter->matched[arc.callee] || flow.matched_later > 0;
    }

    double never = unmatched * (flow.unmatched - flow.matched_later);
    double cost = unmatched * flow.unmatched, calls = 1 - through; /* for --leaf */
    if (reshape->focus != NULL) {
        cost = flow.all - never;
        calls = leads_to_match ? 1 : through;
    } else if (reshape->ignore != NULL) {
        cost = never;
        calls = filter->matched[arc.callee] ? 0 : 1 - through;
    } else if (reshape->root != NULL) {
        cost = flow.all - cost;
        calls = through;
    }

    gint64 kept = calls > 1e-12 && arc.calls > 0 ? MAX(mp_part_of(arc.calls, calls), 1) : 0;
    if (calls > 1e-12)
        mp_reshape_add_arc(reshape, (MpArc){ arc.caller, arc.callee, kept }, cost);
    if (reshape->root != NULL && filter->matched[arc.callee] && reshape->gives_calls &&
        arc.calls > kept)
        reshape->overflowed |=
            !mp_profile_add_entries(reshape->to, reshape->ids[arc.callee], arc.calls - kept);
}

static double outermost_cost(const Filter *filter, MpFunctionId id)
{
    double inherited = filter->components[filter->analysis->components->of[id]].inherited;

    return filter->matched[id] ? (1 - inherited) * filter->functions[id].first + 1e-9 : 0;
}

/* Shares @folded, the cost at or under a match, among the matches. */
static void fold_into_leaves(MpReshape *reshape, const Filter *filter, gint64 folded)
{
    double all = 0, so_far = 0;
    gint64 given = 0;

    for (MpFunctionId id = 0; id < filter->analysis->n_functions; id++)
        all += outermost_cost(filter, id);
    for (MpFunctionId id = 0; id < filter->analysis->n_functions && all > 0; id++) {
        gint64 due = mp_part_of(folded, (so_far += outermost_cost(filter, id)) / all);

        mp_reshape_add_cost(reshape, MP_COLUMN_SELF, id, due - given);
        given = due;
    }
}

static void add_functions(MpReshape *reshape, const Filter *filter)
{
    const MpAnalysis *analysis = filter->analysis;
    gboolean keeps_through = reshape->focus != NULL || reshape->root != NULL;
    gint64 all_through = 0;

    reshape->metric->unattributed = keeps_through ? 0 : analysis->metric->unattributed;
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        double part = analysis->components != NULL ? part_through(filter, id) : filter->matched[id];
        gint64 through = mp_part_of(analysis->self[id], part);

        all_through += through;
        mp_reshape_add_cost(reshape, MP_COLUMN_SELF, id,
                            keeps_through ? through : analysis->self[id] - through);
        if (keeps_through && filter->matched[id])
            mp_reshape_add_cost(reshape, MP_COLUMN_INCLUSIVE, id,
                                mp_metric_get(analysis->metric, MP_COLUMN_INCLUSIVE, id));
        if (reshape->gives_calls)
            reshape->trimmed[id] |= keeps_through ? part < 1 - 1e-12 : part > 1e-12;
    }
    if (reshape->leaf != NULL && analysis->components != NULL)
        fold_into_leaves(reshape, filter, all_through);
}

void mp_reshape_graph_select(MpReshape *reshape)
{
    const MpAnalysis *analysis = reshape->analysis;
    if (reshape->kept_roots != NULL) { /* a graph has no labels, so nothing is kept */
        memset(reshape->trimmed, TRUE, reshape->gives_calls ? analysis->n_functions : 0);
        return;
    }

    guint32 count = analysis->components != NULL ? analysis->components->count : 0;
    g_autofree Function *functions = MP_NEW_ARRAY(Function, analysis->n_functions);
    g_autofree Component *components = MP_NEW_ARRAY(Component, count);
    g_autofree Flow *flows = MP_NEW_ARRAY(Flow, analysis->arcs->count);
    g_autoptr(MpCycleUnroller) unroller = mp_cycle_unroller_new(analysis);
    const guint8 *matched = reshape->focus != NULL    ? reshape->focus
                            : reshape->ignore != NULL ? reshape->ignore
                            : reshape->root != NULL   ? reshape->root
                                                      : reshape->leaf;
    Filter filter = { analysis, matched, functions, components, flows, unroller };

    g_assert(matched != NULL);
    if (reshape->leaf != NULL && analysis->components == NULL) { /* there are no callees */
        mp_reshape_graph_copy(reshape, analysis->metric);
        return;
    }
    for (guint32 i = 0; i < analysis->arcs->count; i++)
        functions[analysis->arcs->items[i].callee].entering +=
            fabs((double)mp_analysis_arc_cost(analysis, i));
    for (guint32 index = 0; index < count; index++)
        look_down_from(&filter, index);
    for (guint32 index = count; index-- > 0;)
        pass_down_from(&filter, index);
    add_functions(reshape, &filter);
    for (guint32 i = 0; analysis->components != NULL && i < analysis->arcs->count; i++)
        add_arc(reshape, &filter, i);
}
