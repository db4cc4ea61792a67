/*
 * From each entry, a spanning tree reaches every member by its heaviest calls, and other paths are
 * added where they carry enough. A path's first weight assumes that all calls to a function are
 * alike. Iterative proportional fitting then scales the weights until they agree with all that is
 * known: each member's own cost, what each entry carries, and any measured inclusive cost.
 */
#include "analyze/mp-unroll-cycle.h"

#include <math.h>

enum {
    SPARE_PATHS = 1 << 14,
    MAX_SWEEPS = 100,
    MAX_FITTING_STEPS = 30 << 20,
    MAX_RECURSION_DEPTH = 3, /* how often a member that recurses may be on one path */
    MAX_MEAN_DEPTH = 64,     /* deeper paths make it too slow to fit inclusive costs */
};

/* The least that a path outside the spanning tree must carry. */
#define MIN_MEASURED_SHARE 0.0001 /* of the cycle's cost */
#define MIN_CALL_SHARE 0.01       /* of the calls to its function */

/* Costs that are timed apart may disagree by this factor. */
#define TOLERANCE 1.01

/* Smaller inclusive costs, as a share of the cycle's, are not fitted. */
#define MIN_FITTED_SHARE 0.002

typedef struct {
    double own;
    double inflow, heaviest; /* the sum and the largest of the calls to it */
    double sum;              /* of the weights of its paths */
    guint32 spanning_arc;
    guint32 spanned_by; /* the number of the last spanning tree that reached it */
    guint32 depth;      /* how often it is on the current path */
    guint32 max_depth;
    guint32 last_outermost; /* one more than the last path that ends at its first appearance */
} Member;

/* What fitting and the search need beside an MpCyclePath. */
typedef struct {
    guint32 next_arc;
    guint32 previous_outermost; /* as Member.last_outermost */
    gboolean spans;
    double capacity; /* the least flow of its arcs: if that was measured, it can carry no more */
} PathState;

struct MpCycleUnroller {
    const MpAnalysis *analysis;
    Member *members; /* by function */
    GArray *paths, *states;
    guint32 n_trees;

    /* Of the cycle in hand. */
    const MpCycle *cycle;
    double whole;
};

MpFunctionId mp_cycle_head(const MpAnalysis *analysis, const MpCycle *cycle)
{
    const MpFunction *functions = analysis->profile->functions;
    const MpColumn *measured = &analysis->metric->columns[MP_COLUMN_INCLUSIVE];
    MpFunctionId head = cycle->members[0];

    for (const MpFunctionId *id = cycle->members + 1; id < cycle->members + cycle->n_members;
         id++) {
        gint64 more = MAX(functions[*id].entries, 0) - MAX(functions[head].entries, 0);

        more = more != 0 ? more
                         : ABS(mp_column_get(measured, *id)) - ABS(mp_column_get(measured, head));
        if (more > 0 || (more == 0 && mp_function_compare(&functions[*id], &functions[head]) < 0))
            head = *id;
    }
    return head;
}

MpCycleUnroller *mp_cycle_unroller_new(const MpAnalysis *analysis)
{
    MpCycleUnroller *unroller = g_new(MpCycleUnroller, 1);

    *unroller = (MpCycleUnroller){
        .analysis = analysis,
        .members = MP_NEW_ARRAY(Member, analysis->n_cycles > 0 ? analysis->n_functions : 0),
        .paths = g_array_new(FALSE, FALSE, sizeof(MpCyclePath)),
        .states = g_array_new(FALSE, FALSE, sizeof(PathState)),
    };
    return unroller;
}

void mp_cycle_unroller_free(MpCycleUnroller *unroller)
{
    g_array_unref(unroller->paths);
    g_array_unref(unroller->states);
    g_free(unroller->members);
    g_free(unroller);
}

/* The measured cost of an arc, or else its calls. 0 unless it was taken, between two members. */
static double flow_of(const MpCycleUnroller *unroller, guint32 index)
{
    const MpAnalysis *analysis = unroller->analysis;
    MpArc arc = analysis->arcs->items[index];
    double calls = analysis->profile->counts_calls ? (double)arc.calls : 1;

    if (arc.caller == arc.callee || !mp_analysis_arc_is_inner(analysis, arc))
        return 0;
    if (!unroller->cycle->has_inner_costs)
        return calls;
    return MAX(fabs((double)mp_analysis_inner_arc_cost(analysis, index)), MIN(calls, 1e-3));
}

static void describe_members(MpCycleUnroller *unroller, const GArray *entries)
{
    const MpAnalysis *analysis = unroller->analysis;
    const MpCycle *cycle = unroller->cycle;
    const MpArcs *arcs = analysis->arcs;

    unroller->whole = 0;
    for (const MpFunctionId *id = cycle->members; id < cycle->members + cycle->n_members; id++) {
        Member member = { .own = fabs((double)analysis->self[*id]), .max_depth = 1 };
        double measured = (double)mp_metric_get(analysis->metric, MP_COLUMN_INCLUSIVE, *id);
        double inner = 0;

        for (guint32 i = arcs->first[*id]; i < arcs->first[*id + 1]; i++) {
            member.own += fabs((double)mp_analysis_arc_cost(analysis, i));
            if (flow_of(unroller, i) > 0)
                inner += fabs((double)mp_metric_get(analysis->metric, MP_COLUMN_ARC, i));
        }

        /* Calls that add up to more than the function cost show that it was entered again. */
        if (cycle->has_inner_costs &&
            member.own + inner >
                TOLERANCE * fabs(measured != 0 ? measured : (double)cycle->inclusive))
            member.max_depth = MAX_RECURSION_DEPTH;
        unroller->members[*id] = member;
        unroller->whole += member.own;
    }
    for (const MpFunctionId *id = cycle->members; id < cycle->members + cycle->n_members; id++) {
        for (guint32 i = arcs->first[*id]; i < arcs->first[*id + 1]; i++) {
            Member *callee = &unroller->members[arcs->items[i].callee];

            callee->inflow += flow_of(unroller, i);
            callee->heaviest = fmax(callee->heaviest, flow_of(unroller, i));
        }
    }
    for (guint i = 0; cycle->has_inner_costs && i < entries->len; i++) {
        MpCycleEntry entry = g_array_index(entries, MpCycleEntry, i);

        unroller->members[entry.function].inflow += entry.weight;
    }
}

/* A breadth-first search that follows light arcs only when no heavy one is left. */
static void find_spanning_tree(MpCycleUnroller *unroller, MpFunctionId root,
                               gboolean new_members_only)
{
    const MpArcs *arcs = unroller->analysis->arcs;
    g_autoptr(GArray) heavy = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) light = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint32 tree = ++unroller->n_trees, oldest = new_members_only ? 1 : tree;

    for (guint32 by = MP_NONE, next_heavy = 0, next_light = 0;;) {
        MpFunctionId id = by != MP_NONE ? arcs->items[by].callee : root;
        Member *member = &unroller->members[id];

        if (member->spanned_by < oldest) {
            member->spanned_by = tree;
            member->spanning_arc = by;
            for (guint32 i = arcs->first[id]; i < arcs->first[id + 1]; i++) {
                const Member *callee = &unroller->members[arcs->items[i].callee];
                double flow = callee->spanned_by < oldest ? flow_of(unroller, i) : 0;

                if (flow > 0)
                    g_array_append_val(4 * flow >= callee->heaviest ? heavy : light, i);
            }
        }
        if (next_heavy < heavy->len)
            by = g_array_index(heavy, guint32, next_heavy++);
        else if (next_light < light->len)
            by = g_array_index(light, guint32, next_light++);
        else
            return;
    }
}

/* One call cannot be shared among paths, so it lies only under one that can carry all its cost. */
static gboolean is_too_large(const MpCycleUnroller *unroller, guint32 arc, double capacity)
{
    const MpAnalysis *analysis = unroller->analysis;
    gint64 calls = mp_analysis_arc_calls(analysis, arc);

    return unroller->cycle->has_inner_costs && calls > 0 && calls <= analysis->profile->runs &&
           flow_of(unroller, arc) > TOLERANCE * capacity;
}

static guint32 enter(MpCycleUnroller *unroller, MpCyclePath path, PathState state)
{
    Member *member = &unroller->members[path.function];

    state.next_arc = unroller->analysis->arcs->first[path.function];
    g_array_append_val(unroller->paths, path);
    if (member->depth++ == 0) {
        state.previous_outermost = member->last_outermost;
        member->last_outermost = unroller->paths->len;
    }
    g_array_append_val(unroller->states, state);
    return unroller->paths->len - 1;
}

/* Until fitting, a path's weight is its share of the calls to its function. */
static gboolean add_paths_from(MpCycleUnroller *unroller, MpCyclePath root, double lightest,
                               gsize *budget)
{
    const MpArcs *arcs = unroller->analysis->arcs;

    find_spanning_tree(unroller, root.function, root.entry == MP_NONE);
    for (guint32 at = enter(unroller, root, (PathState){ .spans = TRUE, .capacity = INFINITY });
         at != MP_NONE;) {
        MpCyclePath *path = &g_array_index(unroller->paths, MpCyclePath, at);
        PathState *state = &g_array_index(unroller->states, PathState, at);
        guint32 arc = state->next_arc++;

        if (arc == arcs->first[path->function + 1]) {
            path->end = unroller->paths->len;
            unroller->members[path->function].depth--;
            at = path->parent;
            continue;
        }

        double flow = flow_of(unroller, arc);
        if (flow == 0)
            continue;

        const Member *callee = &unroller->members[arcs->items[arc].callee];
        double share =
            is_too_large(unroller, arc, state->capacity) ? 0 : path->weight * flow / callee->inflow;
        gboolean spans =
            state->spans && callee->spanned_by == unroller->n_trees && callee->spanning_arc == arc;
        gboolean is_heavy =
            unroller->cycle->has_inner_costs
                ? share * callee->inflow > MAX(lightest, unroller->whole * MIN_MEASURED_SHARE)
                : share > MIN_CALL_SHARE && share * unroller->whole > lightest;
        if (!spans && (!is_heavy || callee->depth >= callee->max_depth))
            continue;
        if (!spans && (*budget)-- == 0)
            return FALSE;
        at = enter(unroller,
                   (MpCyclePath){ arcs->items[arc].callee, at, arc, root.entry, 0,
                                  MAX(share, root.weight * 1e-9) },
                   (PathState){ .spans = spans, .capacity = MIN(state->capacity, flow) });
    }
    return TRUE;
}

static double sum_weights(const MpCyclePath *paths, guint32 start, guint32 end)
{
    double sum = 0;

    for (guint32 i = start; i < end; i++)
        sum += paths[i].weight;
    return sum;
}

static void scale_weights(MpCyclePath *paths, guint32 start, guint32 end, double factor)
{
    for (guint32 i = start; i < end; i++)
        paths[i].weight *= factor;
}

/* Scales the paths from @start to @end so that each member's add up to @part of its own cost. */
static void fit_own_costs(MpCycleUnroller *unroller, guint32 start, guint32 end, double part)
{
    MpCyclePath *paths = &g_array_index(unroller->paths, MpCyclePath, 0);

    for (guint32 i = start; i < end; i++) {
        paths[i].weight = fmax(paths[i].weight, 1e-100);
        unroller->members[paths[i].function].sum = 0;
    }
    for (guint32 i = start; i < end; i++)
        unroller->members[paths[i].function].sum += paths[i].weight;
    for (guint32 i = start; i < end; i++) {
        const Member *member = &unroller->members[paths[i].function];

        paths[i].weight = paths[i].weight / member->sum * member->own * part;
    }
}

/* Returns the largest error that it found. */
static double fit_entries(MpCycleUnroller *unroller, const GArray *entries, double scale)
{
    MpCyclePath *paths = &g_array_index(unroller->paths, MpCyclePath, 0);
    double error = 0;

    for (guint32 i = 0; i < unroller->paths->len && paths[i].entry != MP_NONE; i = paths[i].end) {
        double wanted = g_array_index(entries, MpCycleEntry, paths[i].entry).weight * scale;
        double sum = sum_weights(paths, i, paths[i].end);

        error = fmax(error, fabs(sum - wanted));
        scale_weights(paths, i, paths[i].end, sum > 0 ? wanted / sum : 1);
    }
    return error;
}

/* Returns the largest error that it found. @steps counts the paths that it went through. */
static double fit_inclusive_costs(MpCycleUnroller *unroller, gsize *steps)
{
    MpCyclePath *paths = &g_array_index(unroller->paths, MpCyclePath, 0);
    const PathState *states = &g_array_index(unroller->states, PathState, 0);
    gsize max_steps = *steps + (gsize)MAX_MEAN_DEPTH * unroller->paths->len;
    double total = unroller->whole, error = 0;

    for (guint32 m = 0; m < unroller->cycle->n_members && *steps < max_steps && total < 1e100;
         m++) {
        MpFunctionId id = unroller->cycle->members[m];
        double share =
            MIN(fabs((double)mp_analysis_inclusive(unroller->analysis, id)) / unroller->whole,
                1 - 1e-9);
        guint32 last = share >= MIN_FITTED_SHARE ? unroller->members[id].last_outermost : 0;
        double sum = 0;

        for (guint32 link = last; link != 0; link = states[link - 1].previous_outermost) {
            sum += sum_weights(paths, link - 1, paths[link - 1].end);
            *steps += paths[link - 1].end - link + 1;
        }
        if (sum == 0 || total - sum < total * 1e-9)
            continue;

        /* The rest is left as it is, so the total changes. */
        double factor = CLAMP(share / (1 - share) * (total - sum) / sum, 0.25, 4);
        for (guint32 link = last; link != 0; link = states[link - 1].previous_outermost)
            scale_weights(paths, link - 1, paths[link - 1].end, factor);
        error = fmax(error, fabs(sum / total - share) * unroller->whole);
        total += sum * (factor - 1);
    }
    return error;
}

/* Measurements may disagree, so the last sweeps fit only the entries and the own costs. */
static void fit(MpCycleUnroller *unroller, const GArray *entries, double all_weight)
{
    guint32 count = unroller->paths->len;
    gboolean measured = unroller->cycle->has_inner_costs;
    double tolerance = unroller->whole * 1e-9;
    gsize steps = 0;

    fit_own_costs(unroller, 0, count, 1);
    for (guint sweep = 0; measured && sweep < MAX_SWEEPS && steps < MAX_FITTING_STEPS; sweep++) {
        fit_entries(unroller, entries, unroller->whole / all_weight);

        double error = fit_inclusive_costs(unroller, &steps);
        steps += 4 * (gsize)count;
        fit_own_costs(unroller, 0, count, 1);
        if (error < tolerance)
            break;
    }
    for (gsize sweep = 0;
         entries->len > 1 && sweep < MIN(MAX_SWEEPS, 1 + MAX_FITTING_STEPS / 4 / count); sweep++) {
        double error = fit_entries(unroller, entries, unroller->whole / all_weight);

        fit_own_costs(unroller, 0, count, 1);
        if (error < tolerance)
            break;
    }
}

const GArray *mp_unroll_cycle(MpCycleUnroller *unroller, const GArray *entries, double lightest,
                              gsize *budget)
{
    const MpAnalysis *analysis = unroller->analysis;
    const MpCycleEntry *items = &g_array_index(entries, MpCycleEntry, 0);
    const MpCycle *cycle = &analysis->cycles[analysis->cycle_of[items[0].function] - 1];
    double all_weight = 0;

    unroller->cycle = cycle;
    g_array_set_size(unroller->paths, 0);
    g_array_set_size(unroller->states, 0);
    describe_members(unroller, entries);
    for (guint32 i = 0; i < entries->len; i++)
        all_weight += items[i].weight;
    for (guint32 i = 0; i < entries->len; i++) {
        double share =
            items[i].weight /
            (cycle->has_inner_costs ? unroller->members[items[i].function].inflow : all_weight);
        guint32 start = unroller->paths->len;

        if (!add_paths_from(unroller,
                            (MpCyclePath){ items[i].function, MP_NONE, MP_NONE, i, 0, share },
                            lightest, budget))
            return NULL;

        /* With only call counts, each entry is taken to run the same mixture of the members. */
        if (!cycle->has_inner_costs)
            fit_own_costs(unroller, start, unroller->paths->len, share);
    }

    /* The arcs of a static call graph close cycles, but were never taken. */
    for (const MpFunctionId *id = cycle->members; id < cycle->members + cycle->n_members; id++) {
        if (unroller->members[*id].spanned_by == 0 && unroller->members[*id].own > 0)
            add_paths_from(unroller, (MpCyclePath){ *id, MP_NONE, MP_NONE, MP_NONE, 0, 1 },
                           INFINITY, budget);
    }
    fit(unroller, entries, all_weight);
    return unroller->paths;
}

const GArray *mp_unroll_cycle_alone(MpCycleUnroller *unroller, const GArray *entries)
{
    const MpAnalysis *analysis = unroller->analysis;
    MpFunctionId first = g_array_index(entries, MpCycleEntry, 0).function;
    const MpCycle *cycle = &analysis->cycles[analysis->cycle_of[first] - 1];
    const GArray *paths = NULL;
    double lightest = 0;

    while (paths == NULL) {
        gsize budget = SPARE_PATHS + cycle->n_members;

        paths = mp_unroll_cycle(unroller, entries, lightest, &budget);
        lightest = MAX(lightest * 4, (fabs((double)cycle->inclusive) + 1) / 1024);
    }
    return paths;
}
