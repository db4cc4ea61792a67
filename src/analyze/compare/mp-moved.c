#include "analyze/compare/mp-moved.h"

#include "analyze/compare/mp-transfers.h"
#include "base/mp-memory.h"

#include <math.h>

/* One side's figures, by slot as in MpTransfer. */
typedef struct {
    MpCost *sums;
    GPtrArray *runs;   /* by slot: like mp_side_runs; NULL where nothing was added */
    guint32 *hottest;  /* the function that gave each slot most, or MP_NONE */
    GArray *transfers; /* MpTransfer */
} SideCosts;

struct MpMoves {
    const MpComparison *comparison;
    gboolean has_threshold;
    GArray *categories;   /* MpCategoryChange */
    guint32 *category_of; /* by row */
    MpCost *credits;      /* by row: mean cost that may have come to it from other rows */
    SideCosts sides[MP_N_SIDES];
};

static const double *runs_at(const MpSide *side, const SideCosts *costs, guint32 slot)
{
    if (costs->runs->pdata[slot] == NULL && slot < side->profile->n_functions)
        return mp_side_runs(side, slot);
    return costs->runs->pdata[slot];
}

static void transfer_runs(const MpSide *side, SideCosts *costs, MpTransfer step)
{
    const double *own = runs_at(side, costs, step.to);
    gsize size = mp_side_stride(side) * sizeof *own;

    if (costs->runs->pdata[step.to] == NULL)
        costs->runs->pdata[step.to] = own != NULL ? g_memdup2(own, size) : g_malloc0(size);
    mp_side_add_runs(side, costs->runs->pdata[step.to], runs_at(side, costs, step.from),
                     (double)step.fraction);
}

static void make_transfers(MpMoves *moves, MpSideId id)
{
    const MpSide *side = moves->comparison->sides[id];
    const gint64 *self = side->analysis->self;
    guint32 n_slots = side->profile->n_functions + moves->categories->len;
    GArray *transfers = mp_find_transfers(moves->comparison, id, moves->category_of);
    g_autofree MpCost *most = MP_NEW_ARRAY(MpCost, n_slots);
    SideCosts *costs = &moves->sides[id];

    *costs = (SideCosts){ MP_NEW_ARRAY(MpCost, n_slots), g_ptr_array_new_full(n_slots, g_free),
                          MP_NEW_ARRAY(guint32, n_slots), transfers };
    g_ptr_array_set_size(costs->runs, (int)n_slots);
    for (guint32 slot = 0; slot < n_slots; slot++) {
        costs->sums[slot] = slot < side->profile->n_functions ? (MpCost)self[slot] : 0;
        costs->hottest[slot] = MP_NONE;
    }
    for (guint i = 0; i < transfers->len; i++) {
        MpTransfer step = g_array_index(transfers, MpTransfer, i);
        MpCost cost = step.fraction * costs->sums[step.from];

        costs->sums[step.to] += cost;
        transfer_runs(side, costs, step);
        if (cost > most[step.to]) {
            most[step.to] = cost;
            costs->hottest[step.to] =
                most[step.from] > (MpCost)self[step.from] ? costs->hottest[step.from] : step.from;
        }
    }
}

/* Returns: (transfer full): the set of categories that both sides have. */
static GHashTable *list_shared_categories(const MpComparison *comparison)
{
    g_autoptr(GHashTable) old = g_hash_table_new(NULL, NULL);
    GHashTable *shared = g_hash_table_new(NULL, NULL);

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        for (const MpRow *row = comparison->rows; row < comparison->rows + comparison->n_rows;
             row++) {
            gpointer category = (gpointer)comparison->labels->functions[row->label].category;

            if (category != NULL && mp_row_is_on(row, id) &&
                (id == MP_BASE || g_hash_table_contains(old, category)))
                g_hash_table_add(id == MP_BASE ? old : shared, category);
        }
    }
    return shared;
}

/*
 * A category that only one side has may have been renamed, so it counts as no category. Lean sums
 * each category for each module, so there each module has categories of its own.
 */
static void find_categories(MpMoves *moves)
{
    const MpComparison *comparison = moves->comparison;
    g_autoptr(GHashTable) shared = list_shared_categories(comparison);
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    g_auto(MpIndex) index = { 0 };

    for (guint32 row = 0; row < comparison->n_rows; row++) {
        const MpFunction *label = &comparison->labels->functions[comparison->rows[row].label];
        const char *name = g_hash_table_contains(shared, label->category) ? label->category : NULL;
        const char *module = moves->has_threshold ? label->file : NULL;
        MpProbe probe = mp_index_probe(&index, mp_hash_pair((guintptr)name, (guintptr)module));
        guint32 *id = &moves->category_of[row];
        gboolean found = FALSE;

        while (!found && mp_index_next(&index, &probe, id))
            found = g_array_index(moves->categories, MpCategoryChange, *id).name == name &&
                    modules->pdata[*id] == module;
        if (found)
            continue;
        *id = modules->len;
        mp_index_insert(&index, probe.hash, *id);
        g_ptr_array_add(modules, (gpointer)module);
        g_array_append_val(moves->categories, ((MpCategoryChange){ .name = name }));
    }
}

static MpCost mean_at(const MpMoves *moves, MpSideId id, guint32 slot)
{
    return mp_side_mean(moves->comparison->sides[id], moves->sides[id].sums[slot]);
}

static MpCost decrease_of(const MpMoves *moves, const MpRow *row)
{
    return MAX(mean_at(moves, MP_BASE, row->function[MP_BASE]) -
                   mean_at(moves, MP_NEW, row->function[MP_NEW]),
               0);
}

/*
 * A call that is gone may have been inlined there, though the callee lives on; and a call that is
 * new may have replaced the caller's own code. Neither can have moved more than the giver lost.
 */
static void credit_changed_arcs(MpMoves *moves)
{
    const MpComparison *comparison = moves->comparison;

    for (guint32 callee = 0; callee < comparison->n_rows; callee++) {
        const MpRow *row = &comparison->rows[callee];
        g_autoptr(GArray) sites = mp_row_is_on_both(row) ? mp_row_callers(comparison, row) : NULL;

        for (guint i = 0; sites != NULL && i < sites->len; i++) {
            const MpCallSite *site = &g_array_index(sites, MpCallSite, i);
            const MpRow *caller = &comparison->rows[site->caller];
            MpCost change = site->cost[MP_NEW] - site->cost[MP_BASE];

            if (!mp_row_is_on_both(caller))
                continue;
            if (!site->is_on[MP_NEW])
                moves->credits[site->caller] += CLAMP(-change, 0, decrease_of(moves, row));
            else if (!site->is_on[MP_BASE])
                moves->credits[callee] += CLAMP(change, 0, decrease_of(moves, caller));
        }
    }
}

/* Returns: (nullable): the row that @step goes to, if both sides have it. */
static const MpRow *recipient_of(const MpMoves *moves, MpSideId id, MpTransfer step)
{
    const MpSide *side = moves->comparison->sides[id];
    guint32 row = step.to < side->profile->n_functions ? side->row_of[step.to] : MP_NONE;

    return row != MP_NONE && mp_row_is_on_both(&moves->comparison->rows[row])
               ? &moves->comparison->rows[row]
               : NULL;
}

/*
 * The mean cost by which @step may be wrong. With measured arcs, only the cost of the callees that
 * both sides have is uncertain. A @caller that gets such a share on both sides gets it by one rule.
 */
static MpCost uncertainty_of(const MpMoves *moves, MpSideId id, MpTransfer step,
                             const MpRow *caller)
{
    const MpSide *side = moves->comparison->sides[id];
    MpSideId other = id == MP_BASE ? MP_NEW : MP_BASE;
    MpCost moved = moves->sides[id].sums[step.from];
    MpCost uncertainty = moved * (id == MP_BASE ? 1 - step.fraction : step.fraction);

    if (side->metric->evidence == MP_EVIDENCE_ARCS && side->analysis->cycle_of[step.from] == 0)
        uncertainty = MIN(uncertainty, mp_analysis_inclusive(side->analysis, step.from) - moved);
    if (caller == NULL)
        return mp_side_mean(side, uncertainty);

    MpFunctionId there = caller->function[other];
    MpCost given_there = moves->sides[other].sums[there] -
                         (MpCost)moves->comparison->sides[other]->analysis->self[there];
    return mp_side_mean(side, uncertainty) -
           mp_side_mean(moves->comparison->sides[other], given_there);
}

/*
 * Without stacks, a function's self cost went to its callers by a guess. A caller that got too
 * little of it before, or too much after, seems to have gained what the others seem to have lost.
 * Where that caller is on one side alone too, its credit goes on to its own callers.
 */
static void credit_guessed_shares(MpMoves *moves, MpSideId id)
{
    const MpSide *side = moves->comparison->sides[id];
    const GArray *transfers = moves->sides[id].transfers;
    g_autofree MpCost *lost = MP_NEW_ARRAY(MpCost, moves->sides[id].runs->len);
    g_autofree MpCost *passed_on = MP_NEW_ARRAY(MpCost, moves->sides[id].runs->len);

    for (guint i = transfers->len; i-- > 0;) {
        MpTransfer step = g_array_index(transfers, MpTransfer, i);
        const MpRow *caller = recipient_of(moves, id, step);

        if (caller != NULL)
            lost[step.to] = decrease_of(moves, caller);
        lost[step.from] = MIN(lost[step.from] + lost[step.to], moves->comparison->total[MP_BASE]);
    }
    for (guint i = 0; i < transfers->len; i++) {
        MpTransfer step = g_array_index(transfers, MpTransfer, i);
        const MpRow *caller = recipient_of(moves, id, step);
        MpCost credit = passed_on[step.from] + CLAMP(uncertainty_of(moves, id, step, caller), 0,
                                                     MAX(lost[step.from] - lost[step.to], 0));

        *(caller != NULL ? &moves->credits[side->row_of[step.to]] : &passed_on[step.to]) +=
            MIN(credit, moves->comparison->total[MP_BASE]);
    }
}

static MpNetCost begin_net_cost(const MpMoves *moves, const guint32 slots[MP_N_SIDES])
{
    MpNetCost net_cost = { MP_FIGURE_PART };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        MpFunctionId hottest = moves->sides[id].hottest[slots[id]];

        net_cost.hottest[id] =
            hottest != MP_NONE ? moves->comparison->sides[id]->row_of[hottest] : MP_NONE;
        net_cost.sum[id] = moves->sides[id].sums[slots[id]];
        net_cost.runs[id] = runs_at(moves->comparison->sides[id], &moves->sides[id], slots[id]);
    }
    return net_cost;
}

/* Costs are whole numbers, so rounding undoes the error of the fractions. */
static void add_credit(const MpMoves *moves, MpNetCost *net_cost, MpCost credit)
{
    net_cost->sum[MP_BASE] = roundl(net_cost->sum[MP_BASE] +
                                    credit * (MpCost)moves->comparison->sides[MP_BASE]->divisor);
    net_cost->sum[MP_NEW] = roundl(net_cost->sum[MP_NEW]);
}

static void total_categories(MpMoves *moves)
{
    const MpComparison *comparison = moves->comparison;

    for (guint32 i = 0; i < comparison->n_rows; i++) {
        const MpRow *row = &comparison->rows[i];
        MpCategoryChange *category =
            &g_array_index(moves->categories, MpCategoryChange, moves->category_of[i]);

        if (mp_row_is_on_both(row))
            category->decreases += decrease_of(moves, row);
    }
    for (guint32 i = 0; i < moves->categories->len; i++) {
        MpCategoryChange *category = &g_array_index(moves->categories, MpCategoryChange, i);
        const guint32 slots[] = { comparison->sides[MP_BASE]->profile->n_functions + i,
                                  comparison->sides[MP_NEW]->profile->n_functions + i };

        category->vanished = mean_at(moves, MP_BASE, slots[MP_BASE]);
        category->appeared = mean_at(moves, MP_NEW, slots[MP_NEW]);
        category->net_cost = begin_net_cost(moves, slots);
        add_credit(moves, &category->net_cost,
                   MIN(category->decreases, MAX(category->appeared - category->vanished, 0)));
    }
}

MpMoves *mp_moves_new(const MpComparison *comparison)
{
    MpMoves *moves = g_new(MpMoves, 1);

    *moves =
        (MpMoves){ .comparison = comparison,
                   .has_threshold = mp_comparison_has_fact(comparison, MP_FACT_FILES_ARE_MODULES) &&
                                    comparison->metric.evidence == MP_EVIDENCE_NONE,
                   .categories = g_array_new(FALSE, FALSE, sizeof(MpCategoryChange)),
                   .category_of = MP_NEW_ARRAY(guint32, comparison->n_rows),
                   .credits = MP_NEW_ARRAY(MpCost, comparison->n_rows) };
    find_categories(moves);
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        make_transfers(moves, id);
    credit_changed_arcs(moves);
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (comparison->sides[id]->metric->evidence != MP_EVIDENCE_STACKS)
            credit_guessed_shares(moves, id);
    }
    total_categories(moves);
    return moves;
}

void mp_moves_free(MpMoves *moves)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        g_free(moves->sides[id].sums);
        g_ptr_array_unref(moves->sides[id].runs);
        g_free(moves->sides[id].hottest);
        g_array_unref(moves->sides[id].transfers);
    }
    g_array_unref(moves->categories);
    g_free(moves->category_of);
    g_free(moves->credits);
    g_free(moves);
}

/*
 * Cost that vanished from a category may be in any of its functions, except what reappeared under
 * a new name. Under a threshold, cost also moves between functions that both sides have.
 */
static MpCost category_credit(const MpMoves *moves, guint32 row)
{
    const MpCategoryChange *category =
        &g_array_index(moves->categories, MpCategoryChange, moves->category_of[row]);
    MpCost unexplained = category->appeared - category->decreases;

    if (moves->has_threshold && category->name != NULL)
        return MAX(category->vanished - unexplained, 0);
    return MAX(category->vanished - MAX(unexplained, 0), 0);
}

MpNetCost mp_moves_net_cost(const MpMoves *moves, guint32 row)
{
    const MpRow *subject = &moves->comparison->rows[row];
    MpNetCost net_cost = begin_net_cost(moves, subject->function);
    MpCost increase = mean_at(moves, MP_NEW, subject->function[MP_NEW]) -
                      mean_at(moves, MP_BASE, subject->function[MP_BASE]);

    add_credit(moves, &net_cost,
               MIN(moves->credits[row] + category_credit(moves, row), MAX(increase, 0)));
    return net_cost;
}

const GArray *mp_moves_categories(const MpMoves *moves)
{
    return moves->categories;
}

MpFigure mp_net_cost_figure(const MpComparison *comparison, const MpNetCost *cost)
{
    MpFigure figure = { cost->kind, .runs = { cost->runs[MP_BASE], cost->runs[MP_NEW] } };

    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        figure.mean[id] =
            comparison->sides[id] != NULL ? mp_side_mean(comparison->sides[id], cost->sum[id]) : 0;
    return figure;
}
