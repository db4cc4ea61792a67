#include "view/mp-report.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "view/mp-call-graph.h"

enum {
    BATCH_ROWS = 1 << 13
};

typedef enum {
    MOST_SELF,
    LEAST_SELF,
    MOST_INCLUSIVE,
    MOST_CALLS,
    FEWEST_CALLS,
} Criterion;

/* Of functions with one inclusive cost, the caller is the one with less of its own. */
static const Criterion CRITERIA[][3] = {
    [MP_SORT_SELF] = { MOST_SELF, MOST_INCLUSIVE, MOST_CALLS },
    [MP_SORT_INCLUSIVE] = { MOST_INCLUSIVE, LEAST_SELF, FEWEST_CALLS },
    [MP_SORT_CALLS] = { MOST_CALLS, MOST_SELF, MOST_INCLUSIVE },
};

typedef struct {
    const MpAnalysis *analysis;
    const Criterion *criteria;
} Ranking;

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
                          .query = { options->top, threshold, options->sort, options->inverted,
                                     options->bounds, .full_names = options->full_names },
                          .samples = mp_profile_samples(profile, metric),
                          .neighbours = g_array_new(FALSE, FALSE, sizeof(MpNeighbour)),
                          .warnings = mp_warnings_new() };
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        report->n_active += analysis->active[id];
        report->has_inlined |= profile->functions[id].inlined;
        report->has_calls |= analysis->active[id] && analysis->calls[id] != MP_UNKNOWN;
    }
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
    g_clear_pointer(&report->callers, mp_callers_free);
    g_array_unref(report->neighbours);
    g_free(report->places);
    g_free(report->self_errors);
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
           options->lines || options->callers != NULL || options->annotate != NULL;
}

double mp_report_percent(const MpReport *report, MpCost cost)
{
    return report->metric->total != 0 ? 100 * (double)cost / fabs((double)report->metric->total)
                                      : 0;
}

static guint64 criterion_key(guint32 id, guint index, gconstpointer data)
{
    const Ranking *ranking = data;
    const MpAnalysis *analysis = ranking->analysis;
    Criterion criterion = ranking->criteria[index];

    if (criterion == MOST_INCLUSIVE)
        return mp_descending_double(fabs(mp_cost_sort_key(mp_analysis_inclusive(analysis, id))));

    gint64 size = criterion == MOST_SELF || criterion == LEAST_SELF ? ABS(analysis->self[id])
                                                                    : mp_all_calls(analysis, id);
    return mp_descending_integer(criterion == MOST_SELF || criterion == MOST_CALLS ? size : -size);
}

static const char *identity_key(guint32 id, guint index, gconstpointer data)
{
    const Ranking *ranking = data;

    return mp_function_part(&ranking->analysis->profile->functions[id], index);
}

static const char *name_key(guint32 id, guint index G_GNUC_UNUSED, gconstpointer report)
{
    return mp_report_name(report, id);
}

static const char *short_name_key(guint32 id, guint index G_GNUC_UNUSED, gconstpointer report)
{
    return mp_names_short(((const MpReport *)report)->names, id);
}

/* With a small @top, the best so far are sorted with one batch at a time, to save memory. */
static void select_best(const MpReport *report, MpSortKey sort, const guint8 *eligible, guint32 top,
                        MpSelection *selection)
{
    Ranking ranking = { report->analysis, CRITERIA[sort] };
    MpOrder order = { G_N_ELEMENTS(CRITERIA[sort]), criterion_key, MP_IDENTITY_PARTS, identity_key,
                      &ranking };
    guint32 count = 0;

    selection->functions = MP_NEW_ARRAY(MpFunctionId, report->analysis->n_functions);
    for (MpFunctionId id = 0; id < report->analysis->n_functions; id++) {
        if (eligible[id])
            selection->functions[count++] = id;
        if (count == 2 * (gsize)top + BATCH_ROWS) {
            mp_sort_first(selection->functions, count, top, &order);
            count = top;
        }
    }
    selection->count = MIN(count, top);
    mp_sort_first(selection->functions, count, selection->count, &order);
}

MpSelection *mp_report_select(MpReport *report, const MpQuery *query, MpSortKey default_sort,
                              const guint8 *wanted)
{
    const MpAnalysis *analysis = report->analysis;
    MpSortKey sort = query->sort;
    MpSortKey ranking = sort == MP_SORT_DEFAULT || sort == MP_SORT_NAME ? default_sort : sort;
    gboolean by_inclusive = ranking == MP_SORT_INCLUSIVE || default_sort == MP_SORT_INCLUSIVE;
    gint64 top = query->top > 0 ? query->top : G_MAXINT64;
    g_autofree guint8 *eligible = MP_NEW_ARRAY(guint8, analysis->n_functions);
    MpSelection *selection = g_new0(MpSelection, 1);

    selection->query = *query;
    if ((query->bounds || query->errors) && report->self_errors == NULL)
        report->self_errors = mp_analysis_self_errors(analysis);
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (analysis->active[id] && (wanted == NULL || wanted[id])) {
            eligible[id] = query->threshold == 0 ||
                           mp_query_passes(query, by_inclusive ? mp_analysis_inclusive(analysis, id)
                                                               : (MpCost)analysis->self[id]);
            selection->left_out++;
            selection->left_out_self += analysis->self[id];
        }
    }
    select_best(report, ranking, eligible, (guint32)MIN(top, analysis->n_functions), selection);
    selection->left_out -= selection->count;
    for (guint32 i = 0; i < selection->count; i++)
        selection->left_out_self -= analysis->self[selection->functions[i]];
    if (sort == MP_SORT_NAME)
        mp_sort(selection->functions, selection->count,
                &(MpOrder){ .n_texts = 1,
                            .text = query->full_names ? name_key : short_name_key,
                            .data = report });
    return selection;
}

void mp_selection_free(MpSelection *selection)
{
    g_free(selection->functions);
    g_free(selection);
}

guint8 *mp_selection_marks(const MpSelection *selection, const MpReport *report)
{
    guint8 *marks = MP_NEW_ARRAY(guint8, report->profile->n_functions);

    for (guint32 i = 0; i < selection->count; i++)
        marks[selection->functions[i]] = TRUE;
    return marks;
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
    if (!report->bounds_cover_all || selection->query.bounds != (report->bounds->least != NULL)) {
        g_clear_pointer(&report->bounds, mp_bounds_free);
        report->bounds = mp_bounds_new(report->analysis, selection->functions, selection->count,
                                       selection->query.bounds);
        report->bounds_cover_all = selection->count == report->n_active;
    }
    return report->bounds;
}

static guint64 weight_key(guint32 item, guint index G_GNUC_UNUSED, gconstpointer weights)
{
    return mp_descending_double(((const double *)weights)[item]);
}

GArray *mp_rank_weights(const double *weights, guint32 count, double smallest)
{
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(guint32));

    for (guint32 i = 0; i < count; i++) {
        if (weights[i] >= smallest)
            g_array_append_val(ranked, i);
    }
    mp_sort((guint32 *)(void *)ranked->data, ranked->len,
            &(MpOrder){ .n_numbers = 1, .number = weight_key, .data = weights });
    return ranked;
}

double mp_arc_weight(const MpAnalysis *analysis, guint32 index)
{
    MpArc arc = analysis->arcs->items[index];

    if (!mp_analysis_arc_is_inner(analysis, arc))
        return fabs((double)mp_analysis_arc_cost(analysis, index));
    return MIN(fabs((double)mp_analysis_inclusive(analysis, arc.caller)),
               fabs((double)mp_analysis_inclusive(analysis, arc.callee)));
}
