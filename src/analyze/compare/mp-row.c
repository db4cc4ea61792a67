/* The figures of one row of a comparison, their noise, and the row's callers. */
#include "analyze/compare/mp-comparison.h"

#include "base/mp-sort.h"

#include <math.h>

double mp_figure_noise(const MpComparison *comparison, const MpFigure *figure)
{
    g_auto(MpChange) change = mp_noise_change(comparison->noise, figure);

    return mp_change_margin(&change, comparison->interval_level);
}

MpFigures mp_row_figures(const MpComparison *comparison, const MpRow *row, MpSideId side)
{
    if (!mp_row_is_on(row, side))
        return (MpFigures){ .calls = NAN };

    const MpSide *from = comparison->sides[side];
    MpFunctionId function = row->function[side];
    gint64 calls = from->analysis->calls[function];
    return (MpFigures){ mp_side_mean(from, (MpCost)from->analysis->self[function]),
                        mp_side_mean(from, mp_analysis_inclusive(from->analysis, function)),
                        calls != MP_UNKNOWN ? mp_side_mean(from, (MpCost)calls) : NAN };
}

MpCost mp_row_change(const MpComparison *comparison, const MpRow *row)
{
    return mp_row_figures(comparison, row, MP_NEW).self -
           mp_row_figures(comparison, row, MP_BASE).self;
}

MpCost mp_row_calls_change(const MpComparison *comparison, const MpRow *row)
{
    MpCost before = mp_row_is_on(row, MP_BASE) ? mp_row_figures(comparison, row, MP_BASE).calls : 0;
    MpCost after = mp_row_is_on(row, MP_NEW) ? mp_row_figures(comparison, row, MP_NEW).calls : 0;

    return mp_comparison_has_base(comparison) ? after - before : NAN;
}

MpFigure mp_row_figure(const MpComparison *comparison, const MpRow *row)
{
    MpFigure figure = { MP_FIGURE_PART };

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        if (mp_row_is_on(row, id)) {
            figure.mean[id] = mp_side_mean(side, (MpCost)side->analysis->self[row->function[id]]);
            figure.runs[id] = mp_side_runs(side, row->function[id]);
        }
    }
    return figure;
}

double mp_row_noise(const MpComparison *comparison, const MpRow *row)
{
    if (!mp_comparison_has_base(comparison) || comparison->noise->is_absent)
        return 0;

    MpFigure figure = mp_row_figure(comparison, row);
    return isnan(row->noise) ? mp_figure_noise(comparison, &figure) : row->noise;
}

/* Inclusive costs are not kept for each run, so the callees are taken to vary as the total does. */
double mp_row_inclusive_noise(const MpComparison *comparison, const MpRow *row)
{
    if (!mp_comparison_has_base(comparison) || comparison->noise->is_absent)
        return 0;

    MpFigure figure = mp_row_figure(comparison, row);
    g_autofree double *runs = g_new0(double, mp_side_stride(comparison->sides[MP_BASE]) +
                                                 mp_side_stride(comparison->sides[MP_NEW]));
    double *next = runs;
    gboolean has_callees = FALSE;
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];
        MpCost callees = mp_row_figures(comparison, row, id).inclusive - figure.mean[id];

        if (figure.runs[id] == NULL || callees <= 0 || comparison->total[id] <= 0)
            continue;
        mp_side_add_runs(side, next, figure.runs[id], 1);
        mp_side_add_runs(side, next, mp_side_total_runs(side),
                         (double)(callees / comparison->total[id]));
        figure.mean[id] += callees;
        figure.runs[id] = next;
        next += mp_side_stride(side);
        has_callees = TRUE;
    }
    return has_callees ? mp_figure_noise(comparison, &figure) : mp_row_noise(comparison, row);
}

static int compare_call_sites(gconstpointer first, gconstpointer second)
{
    guint32 a = ((const MpCallSite *)first)->other;
    guint32 b = ((const MpCallSite *)second)->other;

    return MP_COMPARE(a, b);
}

static void list_call_sites(const MpComparison *comparison, MpFunctionId function, MpSideId id,
                            gboolean of_callers, GArray *sites)
{
    const MpSide *side = comparison->sides[id];
    const MpCallers *callers = comparison->callers[id];
    const guint32 *first = of_callers ? callers->first : side->analysis->arcs->first;

    for (guint32 i = first[function]; i < first[function + 1]; i++) {
        guint32 index = of_callers ? callers->indexes[i] : i;
        MpArc arc = side->analysis->arcs->items[index];
        MpCallSite site = { .other = side->row_of[of_callers ? arc.caller : arc.callee] };

        site.cost[id] = mp_side_mean(side, mp_analysis_arc_cost(side->analysis, index));
        site.calls[id] = mp_side_mean(side, (MpCost)arc.calls);
        site.is_on[id] = site.cost[id] != 0 || arc.calls != 0;
        if (site.is_on[id] && site.other != MP_NONE && arc.caller != arc.callee)
            g_array_append_val(sites, site);
    }
}

static GArray *find_call_sites(const MpComparison *comparison, const MpRow *row,
                               gboolean of_callers)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(MpCallSite));
    guint count = 0;

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (mp_row_is_on(row, id))
            list_call_sites(comparison, row->function[id], id, of_callers, sites);
    }
    g_array_sort(sites, compare_call_sites); /* stable, so the base's comes first */
    for (guint i = 0; i < sites->len; i++) {
        MpCallSite site = g_array_index(sites, MpCallSite, i);
        MpCallSite *last = count > 0 ? &g_array_index(sites, MpCallSite, count - 1) : NULL;

        if (last == NULL || last->other != site.other) {
            g_array_index(sites, MpCallSite, count++) = site;
        } else {
            last->is_on[MP_NEW] = TRUE;
            last->cost[MP_NEW] = site.cost[MP_NEW];
            last->calls[MP_NEW] = site.calls[MP_NEW];
        }
    }
    return g_array_set_size(sites, count);
}

GArray *mp_row_callers(const MpComparison *comparison, const MpRow *row)
{
    return find_call_sites(comparison, row, TRUE);
}

GArray *mp_row_callees(const MpComparison *comparison, const MpRow *row)
{
    return find_call_sites(comparison, row, FALSE);
}
