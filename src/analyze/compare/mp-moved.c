#include "analyze/compare/mp-moved.h"

#include "analyze/compare/mp-transfers.h"
#include "base/mp-memory.h"
#include "model/mp-demangle.h"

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
            const MpRow *caller = &comparison->rows[site->other];
            MpCost change = site->cost[MP_NEW] - site->cost[MP_BASE];

            if (!mp_row_is_on_both(caller))
                continue;
            if (!site->is_on[MP_NEW])
                moves->credits[site->other] += CLAMP(-change, 0, decrease_of(moves, row));
            else if (!site->is_on[MP_BASE])
                moves->credits[callee] += CLAMP(change, 0, decrease_of(moves, caller));
        }
    }
}

/* The mean cost that @row, which is on both sides, was given by functions on side @id alone. */
static MpCost given_to(const MpMoves *moves, MpSideId id, const MpRow *row)
{
    return mean_at(moves, id, row->function[id]) - mp_row_figures(moves->comparison, row, id).self;
}

/*
 * A leaf with no frame pointer, or the target of a tail call, seems to be called by its caller's
 * caller. So code that was extracted or inlined there moves between a row and its callees.
 */
static void credit_skipped_callers(MpMoves *moves, guint32 index)
{
    const MpComparison *comparison = moves->comparison;
    const MpRow *row = &comparison->rows[index];
    g_autoptr(GArray) sites = mp_row_callees(comparison, row);
    MpCost vanished = CLAMP(given_to(moves, MP_BASE, row), 0, decrease_of(moves, row));
    MpCost decreases = 0;

    for (guint i = 0; i < sites->len; i++) {
        const MpCallSite *site = &g_array_index(sites, MpCallSite, i);
        const MpRow *callee = &comparison->rows[site->other];

        if (!mp_row_is_on_both(callee))
            continue;

        MpCost lost =
            CLAMP(site->cost[MP_BASE] - site->cost[MP_NEW], 0, decrease_of(moves, callee));
        decreases += lost;
        vanished += site->is_on[MP_NEW] ? 0 : lost;
    }
    for (guint i = 0; i < sites->len; i++) {
        const MpCallSite *site = &g_array_index(sites, MpCallSite, i);

        moves->credits[site->other] +=
            CLAMP(site->cost[MP_NEW] - site->cost[MP_BASE], 0,
                  site->is_on[MP_BASE] ? vanished : MAX(vanished, decreases));
    }
    moves->credits[index] += CLAMP(given_to(moves, MP_NEW, row), 0, decreases);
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

/* Functions whose names differ only in the numbers of lambdas. The changes are of self cost. */
typedef struct {
    MpCost change;
    MpCost shared_change; /* of those that both sides have */
} Lambdas;

/* Puts @symbol's name in @out, less the numbers in "#1" and "$_1". Returns whether it had any. */
static gboolean drop_lambda_numbers(const char *symbol, GString *out)
{
    gsize len = 0;

    if (strpbrk(symbol, "#$") == NULL && strstr(symbol, "Ul") == NULL)
        return FALSE;
    mp_demangle(mp_pooled_text(symbol), g_string_truncate(out, 0));
    for (const char *at = out->str; *at != '\0'; at++) {
        MpText kept = { out->str, len };

        if (!mp_is_digit(*at) || !(mp_text_has_suffix(kept, "#") || mp_text_has_suffix(kept, "$_")))
            out->str[len++] = *at;
    }

    gboolean had_numbers = len < out->len;
    g_string_truncate(out, len);
    return had_numbers;
}

/*
 * Fills @group_of, by row, with the groups in which a function is on one side alone.
 * Returns: (transfer full): a table that owns them.
 */
static GHashTable *group_lambdas(const MpComparison *comparison, Lambdas **group_of)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) name = g_string_new(NULL);

    for (guint shared = 0; shared <= (g_hash_table_size(groups) > 0); shared++) {
        for (guint32 i = 0; i < comparison->n_rows; i++) {
            const MpRow *row = &comparison->rows[i];

            if (mp_row_is_on_both(row) != (gboolean)shared ||
                !drop_lambda_numbers(comparison->labels->functions[row->label].symbol, name))
                continue;
            if (!shared && !g_hash_table_contains(groups, name->str))
                g_hash_table_insert(groups, g_strdup(name->str), g_new0(Lambdas, 1));
            if ((group_of[i] = g_hash_table_lookup(groups, name->str)) == NULL)
                continue;
            group_of[i]->change += mp_row_change(comparison, row);
            group_of[i]->shared_change += shared ? mp_row_change(comparison, row) : 0;
        }
    }
    return groups;
}

/*
 * A lambda that is added or removed renumbers the later ones, so that each takes another's name.
 * None of them has then grown by more than all together, and what those that both sides have lost
 * is credited to the callers of the new ones.
 */
static void credit_renumbered_lambdas(MpMoves *moves)
{
    const MpComparison *comparison = moves->comparison;
    const GArray *transfers = moves->sides[MP_NEW].transfers;
    g_autofree Lambdas **group_of = MP_NEW_ARRAY(Lambdas *, comparison->n_rows);
    g_autoptr(GHashTable) groups = group_lambdas(comparison, group_of);
    g_autofree MpCost *passed_on = MP_NEW_ARRAY(MpCost, moves->sides[MP_NEW].runs->len);

    if (g_hash_table_size(groups) == 0)
        return;
    for (guint32 i = 0; i < comparison->n_rows; i++) {
        const MpRow *row = &comparison->rows[i];
        const Lambdas *group = group_of[i];

        if (group == NULL || !mp_row_is_on(row, MP_NEW))
            continue;

        MpCost moved = MAX(mp_row_change(comparison, row) - MAX(group->change, 0), 0);
        if (mp_row_is_on(row, MP_BASE))
            moves->credits[i] += moved;
        else
            passed_on[row->function[MP_NEW]] =
                CLAMP(-group->shared_change, 0, mp_row_change(comparison, row));
    }
    for (guint i = 0; i < transfers->len; i++) {
        MpTransfer step = g_array_index(transfers, MpTransfer, i);
        const MpRow *caller = recipient_of(moves, MP_NEW, step);

        *(caller != NULL ? &moves->credits[caller - comparison->rows] : &passed_on[step.to]) +=
            step.fraction * passed_on[step.from];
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
    credit_renumbered_lambdas(moves);
    if (mp_comparison_has_fact(comparison, MP_FACT_SKIPS_CALLERS)) {
        for (guint32 row = 0; row < comparison->n_rows; row++) {
            if (mp_row_is_on_both(&comparison->rows[row]))
                credit_skipped_callers(moves, row);
        }
    }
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
