#include "analyze/compare/mp-cause.h"

#include "analyze/compare/mp-moved.h"

#include <math.h>

enum {
    MIN_FUNCTIONS = 3,
    MAX_CAUSES = 3,
};

/* A cause accounts for this part of the total's change, and of the worst one's. */
static const double MIN_PART_OF_TOTAL = 0.04;
static const double MIN_PART_OF_WORST = 0.2;

static const double MIN_COMMON_CHANGE = 0.03;
static const double NOTABLE_SHARE = 0.01;
static const double SAMPLING_ERRORS = 3;

/* No machine is this many times slower from one run to the next. */
static const MpCost MAX_MACHINE_FACTOR = 20;

static MpCost all_calls(const MpComparison *comparison, const MpRow *row, MpSideId id)
{
    MpCost calls = mp_row_figures(comparison, row, id).calls;

    if (isnan(calls))
        return calls;

    const MpSide *side = comparison->sides[id];
    return calls +
           mp_side_mean(side, (MpCost)MAX(side->analysis->self_calls[row->function[id]], 0));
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
static void find_caller(const MpComparison *comparison, const MpRow *row, MpCause *cause)
{
    g_autoptr(GArray) sites = mp_row_callers(comparison, row);
    gboolean by_calls =
        is_in_cycle(comparison, row, MP_BASE) || is_in_cycle(comparison, row, MP_NEW);
    MpCost direction = mp_row_change(comparison, row) > 0 ? 1 : -1;
    const MpCallSite *best = NULL;
    MpCost most = 0;
    MpCost all = 0;

    if (is_estimated(comparison) && sites->len > 1 &&
        fabsl(cause->from_per_call) > fabsl(cause->from_calls))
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
        cause->caller = best->caller;
        cause->caller_share = (double)(most / all);
    }
}

MpCause mp_cause_find(const MpComparison *comparison, const MpRow *row)
{
    MpCost change = mp_row_change(comparison, row);
    MpCost before = all_calls(comparison, row, MP_BASE);
    MpCost after = all_calls(comparison, row, MP_NEW);
    MpCause cause = { NAN, NAN, { before, after }, MP_NONE };

    if (before > 0 && after > 0) {
        cause.from_calls =
            (after - before) * mp_row_figures(comparison, row, MP_BASE).self / before;
        cause.from_per_call = change - cause.from_calls;
        if (fabsl(cause.from_per_call) < fabsl(change) * 1e-12L)
            cause.from_per_call = 0;
    }
    if (change != 0 && mp_comparison_has_base(comparison))
        find_caller(comparison, row, &cause);
    return cause;
}

typedef struct {
    guint32 row;
    MpCost growth;
} Candidate;

typedef struct {
    const MpComparison *comparison;
    MpSideId gainer; /* the side that has more of the cost in question */
    gboolean total_moved;
    GArray *candidates;
} Search;

static MpCost gain(const Search *search, MpCost change)
{
    return search->gainer == MP_NEW ? change : -change;
}

/*
 * @net is the most that is not explained by moves. Among many functions some pass their noise by
 * chance, so it takes more to be named where nothing else says that there was a change.
 */
static void add_candidate(Search *search, guint32 index, MpCost net, gboolean failed)
{
    const MpComparison *comparison = search->comparison;
    const MpCost *total = comparison->total;

    if (index == MP_NONE)
        return;

    const MpRow *row = &comparison->rows[index];
    MpCost growth = MIN(net, gain(search, mp_row_change(comparison, row)));
    MpCost least = MAX(2 * row->noise, fabsl(total[MP_BASE]) * NOTABLE_SHARE);
    if (failed)
        least = 0;
    else if (search->total_moved)
        least = MAX(row->noise, fabsl(total[MP_NEW] - total[MP_BASE]) * MIN_PART_OF_TOTAL);
    if (growth > least)
        g_array_append_val(search->candidates, ((Candidate){ index, growth }));
}

static void examine(Search *search, const MpNetCost *net_cost, guint32 row)
{
    MpSide *const *sides = search->comparison->sides;
    MpCost net = gain(search, mp_side_mean(sides[MP_NEW], net_cost->sum[MP_NEW]) -
                                  mp_side_mean(sides[MP_BASE], net_cost->sum[MP_BASE]));
    gboolean failed =
        row != MP_NONE && search->comparison->rows[row].verdict == MP_VERDICT_REGRESSED;

    add_candidate(search, row, net, failed);
    add_candidate(search, net_cost->hottest[search->gainer], net, failed);
}

static int compare_candidates(gconstpointer first, gconstpointer second)
{
    const Candidate *a = first;
    const Candidate *b = second;

    if (a->growth != b->growth)
        return a->growth > b->growth ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static GArray *choose_causes(GArray *candidates)
{
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(guint32));

    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len && causes->len < MAX_CAUSES; i++) {
        const Candidate *next = &g_array_index(candidates, Candidate, i);
        gboolean named = FALSE;

        for (guint c = 0; c < causes->len; c++)
            named |= g_array_index(causes, guint32, c) == next->row;
        if (!named &&
            next->growth >= g_array_index(candidates, Candidate, 0).growth * MIN_PART_OF_WORST)
            g_array_append_val(causes, next->row);
    }
    return causes;
}

GArray *mp_find_causes(const MpComparison *comparison, gboolean rises_only)
{
    MpCost change = comparison->total[MP_NEW] - comparison->total[MP_BASE];
    gboolean moved = fabsl(change) > comparison->total_noise;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(MpMoves) moves = mp_moves_new(comparison);
    const GArray *categories = mp_moves_categories(moves);
    Search search = { comparison, moved && change < 0 && !rises_only ? MP_BASE : MP_NEW, moved,
                      candidates };

    for (guint32 row = 0; row < comparison->n_rows; row++) {
        if (mp_row_is_on_both(&comparison->rows[row])) {
            MpNetCost net_cost = mp_moves_net_cost(moves, row);
            examine(&search, &net_cost, row);
        }
    }
    for (guint i = 0; i < categories->len; i++)
        examine(&search, &g_array_index(categories, MpCategoryChange, i).net_cost, MP_NONE);
    return choose_causes(candidates);
}

gboolean mp_unattributed_is_cause(const MpComparison *comparison, gboolean rises_only)
{
    MpCost all = comparison->total[MP_NEW] - comparison->total[MP_BASE];
    MpCost part = comparison->unattributed[MP_NEW] - comparison->unattributed[MP_BASE];

    return fabsl(all) > comparison->total_noise && fabsl(part) > comparison->unattributed_noise &&
           part / all > 0.5L && (part > 0 || !rises_only);
}

static double sampling_error(const MpComparison *comparison, MpCost before, MpCost after)
{
    const MpSideNoise *sides = comparison->noise->sides;

    return sqrt(sides[MP_BASE].sample_cost * fabs((double)before) +
                sides[MP_NEW].sample_cost * fabs((double)after));
}

/*
 * Each function is expected to change as the total did. It strays if it misses that by more than
 * half, and by more than sampling explains. More calls are never the machine's doing.
 */
gboolean mp_moved_together(const MpComparison *comparison)
{
    const MpCost *total = comparison->total;
    MpCost change = total[MP_NEW] - total[MP_BASE];
    MpCost strayed = 0;
    guint in_proportion = 0;

    if (comparison->noise->is_exact || total[MP_BASE] <= 0 ||
        MAX(total[MP_BASE], total[MP_NEW]) >
            MAX_MACHINE_FACTOR * MIN(total[MP_BASE], total[MP_NEW]) ||
        fabsl(change) < total[MP_BASE] * MIN_COMMON_CHANGE ||
        fabsl(change) < SAMPLING_ERRORS * sampling_error(comparison, total[MP_BASE], total[MP_NEW]))
        return FALSE;

    for (const MpRow *row = comparison->rows; row < comparison->rows + comparison->n_rows; row++) {
        MpFigures before = mp_row_figures(comparison, row, MP_BASE);
        MpFigures after = mp_row_figures(comparison, row, MP_NEW);
        MpCost expected = before.self * change / total[MP_BASE];
        MpCost miss = fabsl(after.self - before.self - expected);
        MpCost by_calls = before.calls > 0 && after.calls > 0
                              ? before.self * (after.calls / before.calls - 1)
                              : 0;

        if (miss > fabsl(expected) / 2 &&
            miss > SAMPLING_ERRORS * sampling_error(comparison, before.self, after.self))
            strayed += miss;
        else if (by_calls * expected > expected * expected / 2)
            strayed += fabsl(expected);
        else if (before.self >= total[MP_BASE] * NOTABLE_SHARE)
            in_proportion++;
    }
    return in_proportion >= MIN_FUNCTIONS && strayed < fabsl(change) / 4;
}
