#include "write/mp-report.h"

#include "base/mp-memory.h"

#include <math.h>
#include <stdlib.h>

/* Higher keys come first; the function's identity breaks ties. */
typedef struct {
    double keys[3];
    MpFunctionId function;
} Candidate;

MpReport *mp_report_new(const MpProfile *profile, const char *title, const MpReportOptions *options,
                        GError **error)
{
    const MpMetric *metric = mp_profile_choose_metric(profile, options->metric, error);
    MpCost threshold;

    if (metric == NULL)
        return NULL;
    if (!mp_amount_resolve(options->threshold, metric->unit, (MpCost)metric->total, &threshold,
                           error)) {
        g_prefix_error(error, "--threshold: ");
        return NULL;
    }

    MpReport *report = g_new(MpReport, 1);
    MpAnalysis *analysis =
        (options->flat_only ? mp_analysis_new_flat : mp_analysis_new)(profile, metric);
    *report = (MpReport){ .title = title,
                          .profile = profile,
                          .metric = metric,
                          .options = options,
                          .analysis = analysis,
                          .names = mp_names_new(profile, analysis->active, !options->no_demangle),
                          .threshold = threshold,
                          .warnings = mp_warnings_new() };
    mp_warnings_extend(report->warnings, profile->warnings);
    if (metric->total == 0 && !mp_metric_has(metric, MP_COLUMN_SELF) && metric->filtered_out == 0 &&
        !mp_warnings_contain(report->warnings, MP_WARNING_NO_COST)) {
        mp_warn(report->warnings, MP_WARNING_NO_COST,
                "the profile has no cost in %s: the run may have been too short to be measured, "
                "or have ended before the profiler wrote its figures",
                metric->name);
    }
    return report;
}

void mp_report_free(MpReport *report)
{
    g_clear_pointer(&report->bounds, mp_bounds_free);
    g_free(report->numbering.of_function);
    g_free(report->numbering.of_cycle);
    g_ptr_array_unref(report->warnings);
    mp_names_free(report->names);
    mp_analysis_free(report->analysis);
    g_free(report);
}

gboolean mp_report_has_chosen_listings(const MpReport *report)
{
    const MpReportOptions *options = report->options;

    return options->flat || options->call_graph || options->latency || options->tree ||
           options->callers != NULL || options->annotate != NULL;
}

double mp_report_percent(const MpReport *report, MpCost cost)
{
    return report->metric->total != 0 ? 100 * (double)cost / fabs((double)report->metric->total)
                                      : 0;
}

static Candidate candidate(const MpAnalysis *analysis, MpFunctionId id, MpSortKey sort)
{
    double self = fabs((double)analysis->self[id]);
    double inclusive = fabs(mp_cost_sort_key(mp_analysis_inclusive(analysis, id)));
    double calls = (double)MAX(analysis->calls[id], 0) + (double)MAX(analysis->self_calls[id], 0);

    if (sort == MP_SORT_CALLS)
        return (Candidate){ { calls, self, inclusive }, id };
    if (sort == MP_SORT_INCLUSIVE) /* of equals, the caller is the one with less of its own */
        return (Candidate){ { inclusive, -self, -calls }, id };
    return (Candidate){ { self, inclusive, calls }, id };
}

static int compare_candidates(const void *first, const void *second, void *functions)
{
    const Candidate *a = first;
    const Candidate *b = second;

    for (gsize i = 0; i < G_N_ELEMENTS(a->keys); i++) {
        if (a->keys[i] != b->keys[i])
            return a->keys[i] > b->keys[i] ? -1 : 1;
    }
    return mp_function_compare((MpFunction *)functions + a->function,
                               (MpFunction *)functions + b->function);
}

static gboolean passes_threshold(const MpReport *report, MpFunctionId id, gboolean by_inclusive)
{
    if (report->threshold == 0)
        return TRUE;

    MpCost cost = by_inclusive ? mp_analysis_inclusive(report->analysis, id)
                               : (MpCost)report->analysis->self[id];
    return mp_cost_sort_key(fabsl(cost)) >= mp_cost_sort_key(report->threshold);
}

/* Keeps the best @top in an array of twice that, which is sorted and halved whenever it fills. */
static void select_best(const MpReport *report, MpSortKey sort, const guint8 *eligible, gsize top,
                        MpSelection *selection)
{
    const MpAnalysis *analysis = report->analysis;
    MpFunction *functions = report->profile->functions;
    gsize capacity = MIN(2 * top + 64, (gsize)analysis->n_functions + 1);
    g_autofree Candidate *best = MP_NEW_ARRAY(Candidate, capacity);
    gboolean halved = FALSE;
    gsize count = 0;

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (!eligible[id])
            continue;
        best[count] = candidate(analysis, id, sort);
        if (halved && compare_candidates(&best[count], &best[top - 1], functions) > 0)
            continue;
        if (++count == capacity) {
            qsort_r(best, count, sizeof *best, compare_candidates, functions);
            count = top;
            halved = TRUE;
        }
    }
    qsort_r(best, count, sizeof *best, compare_candidates, functions);
    selection->count = (guint32)MIN(count, top);
    selection->functions = MP_NEW_ARRAY(MpFunctionId, selection->count);
    for (guint32 i = 0; i < selection->count; i++)
        selection->functions[i] = best[i].function;
}

static int compare_names(const void *a, const void *b, void *report)
{
    return strcmp(mp_report_name(report, *(const MpFunctionId *)a),
                  mp_report_name(report, *(const MpFunctionId *)b));
}

MpSelection *mp_report_select(MpReport *report, MpSortKey usual, const guint8 *wanted)
{
    const MpAnalysis *analysis = report->analysis;
    MpSortKey sort = report->options->sort;
    MpSortKey ranking = sort == MP_SORT_DEFAULT || sort == MP_SORT_NAME ? usual : sort;
    gboolean by_inclusive = ranking == MP_SORT_INCLUSIVE || usual == MP_SORT_INCLUSIVE;
    gint64 top = report->options->top > 0 ? report->options->top : G_MAXINT64;
    g_autofree guint8 *eligible = MP_NEW_ARRAY(guint8, analysis->n_functions);
    MpSelection *selection = g_new0(MpSelection, 1);

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (analysis->active[id] && (wanted == NULL || wanted[id])) {
            eligible[id] = (guint8)passes_threshold(report, id, by_inclusive);
            selection->left_out++;
            selection->left_out_self += analysis->self[id];
        }
    }
    select_best(report, ranking, eligible, (gsize)MIN(top, analysis->n_functions), selection);
    selection->left_out -= selection->count;
    for (guint32 i = 0; i < selection->count; i++)
        selection->left_out_self -= analysis->self[selection->functions[i]];
    if (sort == MP_SORT_NAME)
        qsort_r(selection->functions, selection->count, sizeof(MpFunctionId), compare_names,
                report);
    return selection;
}

void mp_selection_free(MpSelection *selection)
{
    g_free(selection->functions);
    g_free(selection);
}

const MpNumbering *mp_report_numbering(MpReport *report)
{
    const MpAnalysis *analysis = report->analysis;
    MpNumbering *numbering = &report->numbering;
    MpSelection all;
    guint32 cycle = 0;
    guint32 number = 0;

    if (numbering->of_function != NULL)
        return numbering;
    numbering->of_function = MP_NEW_ARRAY(guint32, analysis->n_functions);
    numbering->of_cycle = MP_NEW_ARRAY(guint32, analysis->n_cycles);
    select_best(report, MP_SORT_INCLUSIVE, analysis->active, analysis->n_functions, &all);

    for (guint32 i = 0; i < all.count; i++) {
        MpFunctionId id = all.functions[i];
        double key = mp_cost_sort_key(mp_analysis_inclusive(analysis, id));

        while (cycle < analysis->n_cycles &&
               (analysis->cycle_of[id] > cycle ||
                mp_cost_sort_key(analysis->cycles[cycle].inclusive) > key))
            numbering->of_cycle[cycle++] = ++number;
        numbering->of_function[id] = ++number;
    }
    g_free(all.functions);
    return numbering;
}

const MpBounds *mp_report_bounds(MpReport *report, const MpSelection *selection)
{
    if (!report->bounds_cover_all) {
        g_clear_pointer(&report->bounds, mp_bounds_free);
        report->bounds = mp_bounds_new(report->analysis, selection->functions, selection->count,
                                       report->options->bounds);
        report->bounds_cover_all = selection->left_out == 0 && report->options->callers == NULL;
    }
    return report->bounds;
}
