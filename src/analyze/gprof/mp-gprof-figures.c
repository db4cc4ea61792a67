/*
 * gprof's rules around the common cycle finder and propagation. Callers first, each function gets
 * a weight, which is the share of its time that the call graph counts, and a flag that says whether
 * it is printed. Sums are taken in gprof's order, since their last bit can decide a printed digit.
 */
#include "analyze/gprof/mp-gprof-figures.h"

#include "base/mp-memory.h"

enum {
    ARCS_AHEAD = 16
};

typedef struct {
    MpGprofFigures *figures;
    const MpGprofSelection *selection;
    const MpComponents *components;
    MpFunctionId *by_address; /* as components->members, with each component's in rising order */
    double *weights;          /* by row */
} Weighing;

static MpGprofFigures *new_figures(const MpArcs *arcs, guint32 n_functions, guint32 n_cycles)
{
    MpGprofFigures *figures = g_new(MpGprofFigures, 1);

    *figures = (MpGprofFigures){ .n_functions = n_functions,
                                 .n_cycles = n_cycles,
                                 .rows = MP_NEW_ARRAY(MpGprofRow, (gsize)n_functions + n_cycles),
                                 .first_member = MP_NEW_ARRAY(guint32, (gsize)n_cycles + 1),
                                 .members = MP_NEW_ARRAY(MpFunctionId, n_functions),
                                 .arcs = arcs,
                                 .callers = mp_callers_new(arcs, n_functions),
                                 .arc_times = MP_NEW_ARRAY(MpGprofTimes, arcs->count) };
    return figures;
}

void mp_gprof_figures_free(MpGprofFigures *figures)
{
    g_free(figures->rows);
    g_free(figures->first_member);
    g_free(figures->members);
    mp_callers_free(figures->callers);
    g_free(figures->arc_times);
    g_free(figures);
}

/* Cycles must come in the order of their numbers. */
static MpGprofRow *add_cycle(MpGprofFigures *figures, guint32 number, const MpFunctionId *members,
                             guint32 count)
{
    MpGprofRow *row = &figures->rows[figures->n_functions + number - 1];
    guint32 first = figures->first_member[number - 1];

    for (guint32 m = 0; m < count; m++) {
        figures->members[first + m] = members[m];
        figures->rows[members[m]].cycle = number;
    }
    figures->first_member[number] = first + count;
    *row = (MpGprofRow){ .cycle = number, .in_index = TRUE };
    return row;
}

static guint32 count_cycles(const MpComponents *components)
{
    guint32 count = 0;

    for (guint32 component = 0; component < components->count; component++)
        count += mp_component_size(components, component) > 1 ? 1 : 0;
    return count;
}

/* By the address of the member that the search reached first. */
static void number_cycles(MpGprofFigures *figures, const MpComponents *components)
{
    for (MpFunctionId id = 0, number = 0; id < figures->n_functions; id++) {
        const MpFunctionId *members = components->members + components->first[components->of[id]];
        guint32 count = mp_component_size(components, components->of[id]);

        if (count > 1 && members[0] == id)
            add_cycle(figures, ++number, members, count);
    }
}

static void sort_callers_by_age(MpGprofFigures *figures, const guint32 *ages)
{
    const MpArcs *arcs = figures->arcs;
    gsize limit = 0;

    for (guint32 i = 0; i < arcs->count; i++)
        limit = MAX(limit, (gsize)ages[i] + 1);

    g_autofree guint32 *by_age = MP_NEW_ARRAY(guint32, limit); /* one more than the arc */
    g_autofree guint32 *next =
        g_memdup2(figures->callers->first, ((gsize)figures->n_functions + 1) * sizeof *next);
    for (guint32 i = 0; i < arcs->count; i++)
        by_age[ages[i]] = i + 1;
    for (gsize age = 0; age < limit; age++) {
        if (by_age[age] != 0)
            figures->callers->indexes[next[arcs->items[by_age[age] - 1].callee]++] =
                by_age[age] - 1;
    }
}

static void count_calls(MpGprofFigures *figures)
{
    for (guint32 i = 0; i < figures->arcs->count; i++) {
        MpArc arc = figures->arcs->items[i];
        MpGprofRow *callee = &figures->rows[arc.callee];
        MpGprofRow *whole = mp_gprof_whole(figures, arc.callee);

        if (i + ARCS_AHEAD < figures->arcs->count)
            mp_prefetch(&figures->rows[figures->arcs->items[i + ARCS_AHEAD].callee].calls);
        if (arc.caller == arc.callee) {
            callee->self_calls += arc.calls;
            continue;
        }
        callee->calls += arc.calls;
        if (whole != callee)
            *(figures->rows[arc.caller].cycle == callee->cycle ? &whole->self_calls
                                                               : &whole->calls) += arc.calls;
    }
}

static MpFunctionId *sort_members(const MpComponents *components, guint32 n_functions)
{
    MpFunctionId *members = MP_NEW_ARRAY(MpFunctionId, n_functions);
    g_autofree guint32 *next =
        g_memdup2(components->first, ((gsize)components->count + 1) * sizeof *next);

    for (MpFunctionId id = 0; id < n_functions; id++)
        members[next[components->of[id]]++] = id;
    return members;
}

/* Gives the component's row, its cycle's or its one function's, what its outside callers have. */
static void inherit(Weighing *weighing, guint32 component, MpGprofRow *whole)
{
    const MpComponents *components = weighing->components;
    const MpGprofFigures *figures = weighing->figures;
    double *weight = &weighing->weights[whole - figures->rows];

    for (guint32 m = components->first[component]; m < components->first[component + 1]; m++) {
        const guint32 *first = &figures->callers->first[components->members[m]];

        for (guint32 i = first[1]; i-- > first[0];) {
            MpArc arc = figures->arcs->items[figures->callers->indexes[i]];

            if (components->of[arc.caller] == component)
                continue;
            if (!whole->in_graph)
                whole->in_graph = figures->rows[arc.caller].in_graph;
            if (whole->calls != 0)
                *weight +=
                    weighing->weights[arc.caller] * ((double)arc.calls / (double)whole->calls);
        }
    }
}

static void weigh_component(Weighing *weighing, guint32 component)
{
    const guint32 *first = &weighing->components->first[component];
    const MpGprofSelection *selection = weighing->selection;
    MpGprofFigures *figures = weighing->figures;
    MpGprofRow *whole = mp_gprof_whole(figures, weighing->by_address[first[0]]);

    inherit(weighing, component, whole);
    for (guint32 m = first[1]; m-- > first[0];) {
        MpFunctionId id = weighing->by_address[m];
        MpGprofRow *row = &figures->rows[id];
        double weight = weighing->weights[whole - figures->rows];

        row->in_graph = (guint8)(whole->in_graph ? !mp_gprof_rejects(selection, MP_GPROF_GRAPH, id)
                                                 : mp_gprof_selects(selection, MP_GPROF_GRAPH, id));
        if (weight == 0)
            weight = mp_gprof_selects(selection, MP_GPROF_TIME, id) ? 1 : 0;
        else if (mp_gprof_rejects(selection, MP_GPROF_TIME, id))
            weight = 0;
        weighing->weights[id] = weight;
        row->graph.self = row->flat.self * weight;
        figures->graph_total += row->graph.self;
    }
}

static void weigh_arcs(const Weighing *weighing, const MpPropagation *propagation,
                       MpFunctionId caller)
{
    const MpGprofFigures *figures = weighing->figures;
    const guint32 *component_of = weighing->components->of;
    MpGprofRow *row = &figures->rows[caller];
    MpGprofRow *whole = mp_gprof_whole(figures, caller);
    double weight = weighing->weights[caller];

    row->flat.children = propagation->children[caller];
    for (guint32 i = figures->arcs->first[caller + 1]; i-- > figures->arcs->first[caller];) {
        MpArc arc = figures->arcs->items[i];

        if (i + ARCS_AHEAD < figures->arcs->count) {
            MpFunctionId later = figures->arcs->items[i + ARCS_AHEAD].callee;

            mp_prefetch(&propagation->components[component_of[later]]);
            mp_prefetch(&weighing->weights[later]);
        }
        if (component_of[arc.callee] == component_of[caller] || weighing->weights[arc.callee] == 0)
            continue;

        const MpComponentCost *callee = &propagation->components[component_of[arc.callee]];
        double share = mp_component_share(callee, arc.calls);
        MpGprofTimes times = { callee->self * share, callee->children * share };
        figures->arc_times[i] = (MpGprofTimes){ times.self * weight, times.children * weight };
        row->graph.children += weight * (times.self + times.children);
        if (whole != row)
            whole->graph.children += weight * (times.self + times.children);
    }
    if (whole != row)
        whole->graph.self = weighing->weights[whole - figures->rows] *
                            propagation->components[component_of[caller]].self;
}

MpGprofFigures *mp_gprof_figures_new(const MpGprofCounts *counts, const MpGprofSymbols *symbols,
                                     const MpGprofSelection *selection)
{
    guint32 count = symbols->count;
    g_autoptr(MpComponents) components = mp_components_find(&counts->arcs, count);
    MpGprofFigures *figures = new_figures(&counts->arcs, count, count_cycles(components));
    g_autofree MpFunctionId *by_address = sort_members(components, count);
    g_autofree double *weights = MP_NEW_ARRAY(double, (gsize)count + figures->n_cycles);
    Weighing weighing = { figures, selection, components, by_address, weights };

    figures->flat_total = counts->total;
    for (guint32 id = 0; id < count; id++) {
        figures->rows[id] =
            (MpGprofRow){ .symbol = symbols->items[id].name,
                          .flat.self = counts->samples[id],
                          .in_flat = (guint8)mp_gprof_selects(selection, MP_GPROF_FLAT, id) };
    }
    number_cycles(figures, components);
    sort_callers_by_age(figures, counts->ages);
    count_calls(figures);
    for (guint32 component = components->count; component-- > 0;)
        weigh_component(&weighing, component);

    g_autoptr(MpPropagation) propagation =
        mp_propagate(&(MpPropagationInput){ .arcs = &counts->arcs,
                                            .components = components,
                                            .self = counts->samples,
                                            .weights = weights,
                                            .summing_order = by_address });
    for (guint32 id = 0; id < count; id++) {
        weigh_arcs(&weighing, propagation, id);
        figures->rows[id].in_index = counts->samples[id] != 0 || figures->rows[id].calls != 0;
    }
    return figures;
}

static MpGprofTimes split(MpCost self, MpCost inclusive)
{
    return (MpGprofTimes){ (double)self, (double)(inclusive - self) };
}

/* An arc's cost is taken to divide as that of its callee does. */
static void split_arc_costs(MpGprofFigures *figures, const MpAnalysis *analysis)
{
    for (guint32 i = 0; i < figures->arcs->count; i++) {
        MpGprofTimes callee = mp_gprof_whole(figures, figures->arcs->items[i].callee)->graph;
        double inclusive = callee.self + callee.children;
        MpCost cost = mp_analysis_arc_cost(analysis, i);
        double own = inclusive != 0 ? CLAMP(callee.self / inclusive, 0, 1) : 1;

        figures->arc_times[i] = split(cost * own, cost);
    }
}

MpGprofFigures *mp_gprof_figures_from_analysis(const MpAnalysis *analysis)
{
    MpGprofFigures *figures =
        new_figures(analysis->arcs, analysis->n_functions, analysis->n_cycles);

    figures->flat_total = figures->graph_total = (double)analysis->metric->total;
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        MpGprofTimes times = split((MpCost)analysis->self[id], mp_analysis_inclusive(analysis, id));

        figures->rows[id] = (MpGprofRow){ .symbol = analysis->profile->functions[id].symbol,
                                          .flat = times,
                                          .graph = times,
                                          .calls = MAX(analysis->calls[id], 0),
                                          .self_calls = MAX(analysis->self_calls[id], 0) };
    }
    for (guint32 i = 0; i < analysis->n_cycles; i++) {
        const MpCycle *cycle = &analysis->cycles[i];
        MpGprofRow *row = add_cycle(figures, i + 1, cycle->members, cycle->n_members);

        row->graph = split((MpCost)cycle->self, cycle->inclusive);
        row->calls = MAX(cycle->calls, 0);
        row->self_calls = MAX(cycle->internal_calls, 0);
    }
    split_arc_costs(figures, analysis);
    return figures;
}
