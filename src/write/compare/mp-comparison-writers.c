#include "write/compare/mp-comparison-writers.h"

#include "analyze/mp-latency.h"
#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <math.h>

const char *mp_row_status(const MpComparison *comparison, const MpRow *row)
{
    if (mp_row_is_on_both(row) || !mp_comparison_has_base(comparison))
        return NULL;
    return mp_row_is_on(row, MP_NEW) ? "new" : "vanished";
}

/* Where all functions moved together, the largest ones are no more the cause than the rest. */
GArray *mp_comparison_report_causes(const MpComparison *comparison, const MpGate *gate)
{
    if (!mp_comparison_has_base(comparison) ||
        (comparison->moved_together && !mp_causes_are_adjusted(comparison)))
        return g_array_new(FALSE, FALSE, sizeof(MpCause));
    return mp_find_causes(comparison, gate != NULL && gate->verdict == MP_VERDICT_REGRESSED);
}

GPtrArray *mp_comparison_other_metrics(const MpComparison *comparison)
{
    const MpSide *side = comparison->sides[MP_NEW];
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0; i < side->profile->metrics->len; i++) {
        const MpMetric *other = mp_profile_metric(side->profile, i);

        if (other != side->metric && other->total != 0 &&
            g_strcmp0(other->name, side->metric->samples_metric) != 0)
            g_ptr_array_add(names, (gpointer)other->name);
    }
    return names;
}

static const GArray *latency_of(const MpComparison *comparison, const MpRow *row, MpSideId side)
{
    return mp_row_is_on(row, side)
               ? mp_function_latency(
                     &comparison->sides[side]->profile->functions[row->function[side]])
               : NULL;
}

MpPercentile mp_row_percentile(const MpComparison *comparison, const MpRow *row, MpSideId side,
                               guint percent)
{
    return mp_percentile_of(latency_of(comparison, row, side), percent);
}

gboolean mp_row_has_latency(const MpComparison *comparison, const MpRow *row)
{
    return latency_of(comparison, row, MP_BASE) != NULL ||
           latency_of(comparison, row, MP_NEW) != NULL;
}

static double size_of_change(const MpComparisonReport *report, const MpRow *row)
{
    MpFigures before = mp_row_figures(report->comparison, row, MP_BASE);
    MpFigures after = mp_row_figures(report->comparison, row, MP_NEW);

    if (report->sort == MP_SORT_CALLS)
        return fabs(fmax((double)after.calls, 0) - fmax((double)before.calls, 0));
    return fabs(mp_cost_sort_key(after.inclusive) - mp_cost_sort_key(before.inclusive));
}

/* The sort is stable, so ties stay in the order of self cost. */
static int compare_rows(gconstpointer first, gconstpointer second, gpointer data)
{
    const MpComparisonReport *report = data;
    const MpRow *a = &report->comparison->rows[*(const guint32 *)first];
    const MpRow *b = &report->comparison->rows[*(const guint32 *)second];

    if (report->sort == MP_SORT_NAME)
        return strcmp(mp_row_name(report->comparison, a), mp_row_name(report->comparison, b));

    double x = size_of_change(report, a);
    double y = size_of_change(report, b);
    return MP_COMPARE(y, x);
}

static guint32 count_over_threshold(const MpComparisonReport *report)
{
    const MpComparison *comparison = report->comparison;
    guint32 count = 0;

    while (count < comparison->n_rows &&
           fabsl(mp_row_change(comparison, &comparison->rows[count])) >= report->threshold)
        count++;
    return count;
}

static gboolean is_idle(const MpComparison *comparison, const MpRow *row)
{
    MpFigures before = mp_row_figures(comparison, row, MP_BASE);
    MpFigures after = mp_row_figures(comparison, row, MP_NEW);
    MpCost calls = mp_row_calls_change(comparison, row);

    return before.self == 0 && after.self == 0 &&
           mp_cost_sort_key(before.inclusive) == mp_cost_sort_key(after.inclusive) &&
           (calls == 0 || isnan(calls)) && row->verdict <= MP_VERDICT_PASS;
}

static MpBounds *bound_rows(const MpComparison *comparison, const GArray *rows, MpSideId id)
{
    g_autofree MpFunctionId *functions = MP_NEW_ARRAY(MpFunctionId, rows->len);
    guint32 count = 0;

    for (guint i = 0; i < rows->len; i++) {
        const MpRow *row = &comparison->rows[g_array_index(rows, guint32, i)];

        if (mp_row_is_on(row, id))
            functions[count++] = row->function[id];
    }
    return count > 0 ? mp_bounds_new(comparison->sides[id]->analysis, functions, count, FALSE)
                     : NULL;
}

MpRowSelection mp_comparison_select(const MpComparisonReport *report, guint32 default_count)
{
    const MpComparison *comparison = report->comparison;
    MpRowSelection selection = { .rows = g_array_new(FALSE, FALSE, sizeof(guint32)) };
    g_autofree guint8 *shown = MP_NEW_ARRAY(guint8, comparison->n_rows);
    gint64 top = report->top > 0 ? report->top : default_count;
    gboolean omits_idle = report->top == 0 && default_count > 0;

    for (guint32 i = 0, count = count_over_threshold(report); i < count; i++) {
        const MpRow *row = &comparison->rows[i];

        if (report->latency ? mp_row_has_latency(comparison, row)
                            : !omits_idle || !is_idle(comparison, row))
            g_array_append_val(selection.rows, i);
    }
    if (report->sort > MP_SORT_SELF)
        g_array_sort_with_data(selection.rows, compare_rows, (gpointer)report);
    if (top > 0 && top < selection.rows->len)
        g_array_set_size(selection.rows, (guint)top);
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        selection.bounds[id] = bound_rows(comparison, selection.rows, id);

    selection.left_out = comparison->n_rows - selection.rows->len;
    for (guint i = 0; i < selection.rows->len; i++)
        shown[g_array_index(selection.rows, guint32, i)] = TRUE;
    for (guint32 i = 0; i < comparison->n_rows; i++) {
        for (MpSideId id = 0; id < MP_N_SIDES && !shown[i]; id++)
            selection.left_out_self[id] +=
                mp_row_figures(comparison, &comparison->rows[i], id).self;
    }
    return selection;
}

void mp_row_selection_clear(MpRowSelection *selection)
{
    g_array_unref(selection->rows);
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        g_clear_pointer(&selection->bounds[id], mp_bounds_free);
}

gboolean mp_row_is_estimate(const MpRowSelection *selection, const MpRow *row, MpSideId side)
{
    return mp_row_is_on(row, side) && selection->bounds[side]->is_estimate[row->function[side]];
}
