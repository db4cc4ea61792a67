#include "analyze/compare/mp-cause.h"

#include "analyze/compare/mp-moved.h"
#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <math.h>

enum {
    MAX_CAUSES = 10
};

/* A cause accounts for at least this part of the total's change. */
static const double MIN_PART_OF_CHANGE = 0.04;

/* Where the total did not move, it must be this part of the total itself. */
static const double MIN_PART_OF_TOTAL = 0.01;

static MpCost recursive_calls(const MpComparison *comparison, const MpRow *row, MpSideId id)
{
    const MpSide *side = comparison->sides[id];

    return mp_row_is_on(row, id)
               ? mp_side_mean(side, (MpCost)MAX(side->analysis->self_calls[row->function[id]], 0))
               : 0;
}

static MpCost site_change(const MpCallSite *site, gboolean by_calls)
{
    const MpCost *figures = by_calls ? site->calls : site->cost;

    return figures[MP_NEW] - figures[MP_BASE];
}

static gboolean is_in_cycle(const MpComparison *comparison, const MpRow *row, MpSideId id)
{
    return mp_row_is_on(row, id) &&
           comparison->sides[id]->analysis->cycle_of[row->function[id]] != 0;
}

static gboolean is_estimated(const MpComparison *comparison)
{
    return comparison->sides[MP_BASE]->metric->evidence == MP_EVIDENCE_ESTIMATED ||
           comparison->sides[MP_NEW]->metric->evidence == MP_EVIDENCE_ESTIMATED;
}

/*
 * Arcs within a cycle carry no cost, so there the calls have to tell. Estimated arcs say who called
 * more, but not whose calls became more expensive.
 */
static void find_caller(const MpComparison *comparison, const MpRow *row, MpBreakdown *breakdown)
{
    g_autoptr(GArray) sites = mp_row_callers(comparison, row);
    gboolean by_calls =
        is_in_cycle(comparison, row, MP_BASE) || is_in_cycle(comparison, row, MP_NEW);
    MpCost direction = mp_row_change(comparison, row) > 0 ? 1 : -1;
    const MpCallSite *best = NULL;
    MpCost most = 0;
    MpCost all = 0;

    if (is_estimated(comparison) && sites->len > 1 &&
        fabsl(breakdown->from_per_call) > fabsl(breakdown->from_calls))
        return;
    for (guint i = 0; i < sites->len; i++) {
        const MpCallSite *site = &g_array_index(sites, MpCallSite, i);
        MpCost change = direction * site_change(site, by_calls);

        all += MAX(change, 0);
        if (change > most) {
            most = change;
            best = site;
        }
    }
    if (!by_calls) {
        all = MAX(all, direction * (mp_row_figures(comparison, row, MP_NEW).inclusive -
                                    mp_row_figures(comparison, row, MP_BASE).inclusive));
    }
    if (best != NULL && most > all / 2) {
        breakdown->caller = best->other;
        breakdown->caller_share = (double)(most / all);
    }
}

MpBreakdown mp_row_breakdown(const MpComparison *comparison, const MpRow *row)
{
    MpBreakdown breakdown = { NAN,
                              NAN,
                              { recursive_calls(comparison, row, MP_BASE),
                                recursive_calls(comparison, row, MP_NEW) },
                              MP_NONE };
    MpCost change = mp_row_change(comparison, row);
    MpCost before =
        mp_row_figures(comparison, row, MP_BASE).calls + breakdown.recursive_calls[MP_BASE];
    MpCost after =
        mp_row_figures(comparison, row, MP_NEW).calls + breakdown.recursive_calls[MP_NEW];

    if (before > 0 && after > 0) {
        breakdown.from_calls =
            (after - before) * mp_row_figures(comparison, row, MP_BASE).self / before;
        breakdown.from_per_call = change - breakdown.from_calls;
        if (fabsl(breakdown.from_per_call) < fabsl(change) * 1e-12L)
            breakdown.from_per_call = 0;
    }
    if (change != 0 && mp_comparison_has_base(comparison))
        find_caller(comparison, row, &breakdown);
    return breakdown;
}

gboolean mp_causes_are_adjusted(const MpComparison *comparison)
{
    const MpNoise *noise = comparison->noise;

    return mp_noise_has_speeds(noise) && fabs(noise->speed_change) > MP_NOTABLE_SPEED_CHANGE &&
           ((noise->fell_by_chance && noise->rose_by_chance) || comparison->moved_together);
}

typedef struct {
    const MpComparison *comparison;
    gboolean adjusts;
    MpSideId gainer; /* the side that has more of the cost in question */
    MpCost least;    /* the smallest gain that is named */
    double margins;  /* how many times its noise a gain must be */
    MpCost *gains;   /* by row */
} Search;

/* How much more of @figure the gainer has. */
static MpCost gain_of(const Search *search, const MpFigure *figure)
{
    MpCost change = figure->mean[MP_NEW] - figure->mean[MP_BASE];

    if (search->adjusts) {
        g_auto(MpChange) adjusted =
            mp_noise_change_at_equal_speed(search->comparison->noise, figure);
        change = mp_change_estimate(&adjusted);
    }
    return search->gainer == MP_NEW ? change : -change;
}

static MpCost gain_of_row(const Search *search, guint32 row)
{
    if (row == MP_NONE)
        return 0;

    MpFigure figure = mp_row_figure(search->comparison, &search->comparison->rows[row]);
    return MAX(gain_of(search, &figure), 0);
}

/* The machine's speed is the same for all functions, so it adds no noise to the choice of one. */
static double noise_of(const MpComparison *comparison, const MpFigure *figure)
{
    const MpNoise *noise = comparison->noise;
    g_auto(MpChange) change = (mp_noise_has_speeds(noise) ? mp_noise_change_at_equal_speed
                                                          : mp_noise_change)(noise, figure);

    return mp_change_margin(&change, comparison->interval_level);
}

/* As noise_of, but one slow run of the gainer does not hide a rise. */
static gboolean is_beyond_noise(const Search *search, const MpFigure *figure, MpCost gain)
{
    const MpComparison *comparison = search->comparison;

    if (gain > search->margins * noise_of(comparison, figure))
        return TRUE;
    if (search->gainer == MP_BASE || search->margins > 1)
        return FALSE;

    g_auto(MpChange) change = (search->adjusts ? mp_noise_change_at_equal_speed
                                               : mp_noise_change)(comparison->noise, figure);
    return gain > mp_change_margin_below(&change, comparison->interval_level);
}

/* The net gain goes to @row as far as its own cost rose; the rest to the hottest new function. */
static void examine(const Search *search, const MpNetCost *net_cost, guint32 row)
{
    const MpComparison *comparison = search->comparison;
    MpFigure figure = mp_net_cost_figure(comparison, net_cost);
    MpCost gain = gain_of(search, &figure);
    gboolean failed = row != MP_NONE && comparison->rows[row].verdict == MP_VERDICT_REGRESSED;

    if (gain <= 0 ||
        (!failed && (gain <= search->least || !is_beyond_noise(search, &figure, gain))))
        return;

    guint32 hottest = net_cost->hottest[search->gainer];
    MpCost own = MIN(gain, gain_of_row(search, row));
    MpCost rest = MIN(gain - own, gain_of_row(search, hottest));
    if (own > gain * MIN_PART_OF_CHANGE)
        search->gains[row] += own;
    if (rest > gain * MIN_PART_OF_CHANGE)
        search->gains[hottest] += rest;
}

/* Among many functions some pass their noise by chance, so more is asked where the total stayed. */
static Search begin_search(const MpComparison *comparison, gboolean rises_only)
{
    Search search = { comparison, mp_causes_are_adjusted(comparison), MP_NEW };
    MpFigure total = mp_noise_total(comparison->noise);
    MpCost change = gain_of(&search, &total);
    gboolean moved =
        (!search.adjusts &&
         (comparison->total_bounds.lower > 0 || comparison->total_bounds.upper < 0)) ||
        (mp_noise_has_speeds(comparison->noise) && fabsl(change) > noise_of(comparison, &total));

    search.gainer = moved && change < 0 && !rises_only ? MP_BASE : MP_NEW;
    search.least =
        moved ? fabsl(change) * MIN_PART_OF_CHANGE : fabsl(total.mean[MP_BASE]) * MIN_PART_OF_TOTAL;
    search.margins = moved ? 1 : 2;
    return search;
}

static int compare_causes(gconstpointer first, gconstpointer second)
{
    MpCost a = fabsl(((const MpCause *)first)->change);
    MpCost b = fabsl(((const MpCause *)second)->change);

    return MP_COMPARE(b, a); /* the sort is stable */
}

static void add_cause(GArray *causes, const Search *search, guint32 row, MpCost gain)
{
    if (gain > 0)
        g_array_append_val(causes, ((MpCause){ row, search->gainer == MP_NEW ? gain : -gain }));
}

GArray *mp_find_causes(const MpComparison *comparison, gboolean rises_only)
{
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(MpCause));
    g_autoptr(MpMoves) moves = mp_moves_new(comparison);
    g_autofree MpCost *gains = MP_NEW_ARRAY(MpCost, comparison->n_rows);
    const GArray *categories = mp_moves_categories(moves);
    Search search = begin_search(comparison, rises_only);

    search.gains = gains;
    for (guint32 row = 0; row < comparison->n_rows; row++) {
        if (mp_row_is_on_both(&comparison->rows[row])) {
            MpNetCost net_cost = mp_moves_net_cost(moves, row);
            examine(&search, &net_cost, row);
        }
    }
    for (guint i = 0; i < categories->len; i++)
        examine(&search, &g_array_index(categories, MpCategoryChange, i).net_cost, MP_NONE);
    for (guint32 row = 0; row < comparison->n_rows; row++)
        add_cause(causes, &search, row, gains[row]);

    MpFigure outside = mp_unattributed_figure(comparison);
    MpCost gain = gain_of(&search, &outside);
    if (gain > search.least && is_beyond_noise(&search, &outside, gain))
        add_cause(causes, &search, MP_NONE, gain);
    g_array_sort(causes, compare_causes);
    return g_array_set_size(causes, MIN(causes->len, MAX_CAUSES));
}
