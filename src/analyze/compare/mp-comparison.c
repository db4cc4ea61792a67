#include "analyze/compare/mp-comparison.h"

#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-sum.h"

#include <math.h>
#include <stdlib.h>

/* Counts that differ by more than this from run to run get a warning. */
static const double EXACT_TOLERANCE = 0.005;

const char *mp_verdict_name(MpVerdict verdict)
{
    static const char *const NAMES[] = { NULL, "pass", "inconclusive", "regressed" };

    return NAMES[verdict];
}

static char *describe_filters(const MpProfile *profile)
{
    GString *text = g_string_new(profile->filters->len == 0 ? "none" : NULL);

    for (guint i = 0; i < profile->filters->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? " " : "", (char *)profile->filters->pdata[i]);
    return g_string_free(text, FALSE);
}

/* Counts of samples that were taken at different rates say nothing about which side costs more. */
static gboolean check_same_period(const MpSide *base, const MpSide *new_side, GError **error)
{
    for (guint i = 0; i < base->profile->metrics->len; i++) {
        const MpMetric *ours = mp_profile_metric(base->profile, i);
        const MpMetric *theirs = mp_profile_find_metric(new_side->profile, ours->name);

        if (theirs != NULL && g_strcmp0(ours->samples_metric, base->metric->name) == 0 &&
            ours->period > 0 && theirs->period > 0 && ours->period != theirs->period)
            return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                           "the sides differ in the period of their samples, so %s of %s and %s "
                           "cannot be compared; use --metric %s",
                           base->metric->name, base->title, new_side->title, ours->name);
    }
    return TRUE;
}

static gboolean check_comparable(const MpSide *base, const MpSide *new_side, GError **error)
{
    const MpMetric *before = base->metric;
    const MpMetric *after = new_side->metric;
    gboolean same_name = strcmp(before->name, after->name) == 0;

    if (!same_name || strcmp(before->unit.name, after->unit.name) != 0) {
        gboolean shared = !same_name && mp_profile_find_metric(new_side->profile, before->name);

        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "the sides differ in %s: %s measures %s (%s), and %s measures %s (%s)%s",
                       same_name ? "unit" : "metric", base->title, before->name, before->unit.name,
                       new_side->title, after->name, after->unit.name,
                       shared ? "; choose one with --metric" : "");
    }
    if (!mp_profile_same_filters(base->profile, new_side->profile)) {
        g_autofree char *ours = describe_filters(base->profile);
        g_autofree char *theirs = describe_filters(new_side->profile);

        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "the sides differ in their filters: %s has %s, and %s has %s", base->title,
                       ours, new_side->title, theirs);
    }
    if ((base->profile->iterations > 0) != (new_side->profile->iterations > 0)) {
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "only %s was saved with --iterations; save both sides with it, or neither",
                       base->profile->iterations > 0 ? base->title : new_side->title);
    }
    return check_same_period(base, new_side, error);
}

static gboolean reconcile_metrics(MpComparison *comparison, GError **error)
{
    MpMetric *after = comparison->sides[MP_NEW]->metric;
    MpMetric *before =
        mp_comparison_has_base(comparison) ? comparison->sides[MP_BASE]->metric : after;
    guint decimals = MAX(before->unit.decimals, after->unit.decimals);

    if (!mp_metric_set_decimals(before, decimals) || !mp_metric_set_decimals(after, decimals))
        return mp_fail(error, MP_ERROR_TOO_LARGE, "the total of %s is past 2^63-1", after->name);
    comparison->metric = (MpMetric){
        .kind = after->kind == MP_KIND_EXACT || before->kind == MP_KIND_SAMPLED ? before->kind
                                                                                : after->kind,
        .kind_is_guessed = before->kind_is_guessed || after->kind_is_guessed,
        .evidence = after->evidence,
    };
    if (before->evidence != after->evidence) {
        mp_warn(
            comparison->warnings, "evidence-differs",
            "inclusive costs may not compare: the evidence for them is \"%s\" before and \"%s\" "
            "after",
            mp_evidence_name(before->evidence), mp_evidence_name(after->evidence));
    }
    return TRUE;
}

static void add_aliases(MpProfile *labels, MpFunctionId label, const MpFunction *function)
{
    mp_profile_add_alias(labels, label, mp_pooled_text(function->symbol));
    for (guint i = 0; function->details != NULL && i < function->details->aliases->len; i++)
        mp_profile_add_alias(labels, label, mp_text(function->details->aliases->pdata[i]));
}

MpFunctionId mp_intern_label(MpProfile *labels, const MpFunction *function, gboolean varies,
                             GString *scratch)
{
    MpFunctionKey key = mp_function_key(function);

    /* The label stands for all functions of that name in the file. */
    if (mp_function_has_position(function))
        key.variant = mp_text(NULL);

    /* Alone, "cache.cold" may be a method's real name. */
    if (varies || !mp_text_has_suffix(key.symbol, ".cold")) {
        mp_normal_name_symbol(function, scratch);
        key.symbol = mp_string_text(scratch);
    }

    MpFunctionId label = mp_profile_intern(labels, &key);
    labels->functions[label].category = mp_profile_string(labels, mp_text(function->category));
    labels->functions[label].entries = 1; /* so that patterns are tried on it */
    return label;
}

/* Chooses the function that stands for each row on the side. Returns whether any has several. */
static gboolean choose_leaders(MpComparison *comparison, MpSideId id)
{
    const MpSide *side = comparison->sides[id];
    const MpFunction *functions = side->profile->functions;
    gboolean shared = FALSE;

    for (MpFunctionId function = 0; function < side->profile->n_functions; function++) {
        if (side->row_of[function] == MP_NONE)
            continue;

        MpFunctionId *leader = &comparison->rows[side->row_of[function]].function[id];
        shared |= *leader != MP_NONE;
        if (*leader == MP_NONE ||
            mp_function_compare(&functions[function], &functions[*leader]) < 0)
            *leader = function;
    }
    return shared;
}

static gboolean analyse_side(MpComparison *comparison, MpSideId id, GError **error)
{
    MpSide *side = comparison->sides[id];

    if (choose_leaders(comparison, id)) {
        MpFunctionId *leaders = MP_NEW_ARRAY(MpFunctionId, side->profile->n_functions);

        for (MpFunctionId function = 0; function < side->profile->n_functions; function++) {
            guint32 row = side->row_of[function];
            leaders[function] = row != MP_NONE ? comparison->rows[row].function[id] : function;
        }
        if (!mp_side_merge(side, leaders, error))
            return FALSE;
    }
    mp_side_tabulate(side);
    side->analysis = mp_analysis_new(side->profile, side->metric);
    comparison->callers[id] = mp_callers_new(side->analysis->arcs, side->profile->n_functions);
    comparison->total[id] = mp_side_mean(side, (MpCost)side->metric->total);
    comparison->unattributed[id] = mp_side_mean(side, (MpCost)side->metric->unattributed);
    mp_warnings_extend(comparison->warnings, side->profile->warnings);
    return TRUE;
}

static const MpFunction *leader_on(const MpComparison *comparison, const MpRow *row, MpSideId id)
{
    return mp_row_is_on(row, id) ? &comparison->sides[id]->profile->functions[row->function[id]]
                                 : NULL;
}

static gboolean ran(const MpAnalysis *analysis, MpFunctionId function)
{
    return analysis->self[function] != 0 || analysis->calls[function] > 0 ||
           mp_analysis_inclusive(analysis, function) != 0;
}

/* Returns: (transfer full): by row, whether the new build has several functions in it. */
static guint8 *find_shared_rows(const MpComparison *comparison)
{
    const MpSide *side = comparison->sides[MP_NEW];
    guint8 *is_shared = g_new0(guint8, comparison->n_rows);

    for (MpFunctionId function = 0; function < side->profile->n_functions; function++) {
        guint32 row = side->row_of[function];

        if (row != MP_NONE && comparison->rows[row].function[MP_NEW] != function)
            is_shared[row] = TRUE;
    }
    return is_shared;
}

/* The new build names a row, unless it has several functions for what the base calls one. */
static const MpFunction *choose_name(const MpFunction *before, const MpFunction *after,
                                     gboolean is_shared)
{
    if (after == NULL || (is_shared && before != NULL && after->details != NULL &&
                          g_ptr_array_find_with_equal_func(after->details->aliases, before->symbol,
                                                           g_str_equal, NULL)))
        return before;
    return after;
}

/* A row whose function ran on neither side gets no label. */
static void label_rows(MpComparison *comparison, MpSideId first)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autofree guint8 *is_shared = find_shared_rows(comparison);

    mp_profile_reserve_functions(comparison->labels, comparison->n_rows);
    for (MpRow *row = comparison->rows; row < comparison->rows + comparison->n_rows; row++) {
        const MpFunction *before = leader_on(comparison, row, MP_BASE);
        const MpFunction *after = leader_on(comparison, row, MP_NEW);
        gboolean varies =
            before != NULL && after != NULL && strcmp(before->symbol, after->symbol) != 0;

        for (MpSideId id = first; id < MP_N_SIDES; id++) {
            if (mp_row_is_on(row, id) && !ran(comparison->sides[id]->analysis, row->function[id]))
                row->function[id] = MP_NONE;
        }
        if (mp_row_is_on(row, MP_BASE) || mp_row_is_on(row, MP_NEW))
            row->label = mp_intern_label(
                comparison->labels, choose_name(before, after, is_shared[row - comparison->rows]),
                varies, scratch);
    }
    for (MpSideId id = first; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        for (MpFunctionId function = 0; function < side->profile->n_functions; function++) {
            guint32 row = side->row_of[function];

            if (row != MP_NONE && comparison->rows[row].label != MP_NONE)
                add_aliases(comparison->labels, comparison->rows[row].label,
                            &side->profile->functions[function]);
        }
    }
}

typedef struct {
    double self, inclusive, size;
    MpRow row;
} Ranked;

static int compare_ranked(const void *first, const void *second, void *labels)
{
    const MpFunction *functions = ((const MpProfile *)labels)->functions;
    const Ranked *a = first;
    const Ranked *b = second;

    /* Of a rise and a fall of the same size, the rise comes first. */
    if (a->self != b->self)
        return (fabs(a->self) != fabs(b->self) ? fabs(a->self) > fabs(b->self) : a->self > 0) ? -1
                                                                                              : 1;
    if (a->inclusive != b->inclusive)
        return a->inclusive > b->inclusive ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;

    int order = mp_function_compare(&functions[a->row.label], &functions[b->row.label]);
    return order != 0 ? order : memcmp(a->row.function, b->row.function, sizeof a->row.function);
}

static void sort_rows(MpComparison *comparison)
{
    g_autofree Ranked *ranked = MP_NEW_ARRAY(Ranked, comparison->n_rows);
    guint32 count = 0;

    for (const MpRow *row = comparison->rows; row < comparison->rows + comparison->n_rows; row++) {
        MpFigures before = mp_row_figures(comparison, row, MP_BASE);
        MpFigures after = mp_row_figures(comparison, row, MP_NEW);
        double inclusive = mp_cost_sort_key(after.inclusive) - mp_cost_sort_key(before.inclusive);

        if (row->label != MP_NONE)
            ranked[count++] = (Ranked){ (double)(after.self - before.self), fabs(inclusive),
                                        (double)after.self, *row };
    }
    qsort_r(ranked, count, sizeof *ranked, compare_ranked, comparison->labels);
    comparison->n_rows = count;
    for (guint32 i = 0; i < count; i++)
        comparison->rows[i] = ranked[i].row;
}

static void index_rows(MpComparison *comparison, MpSideId id)
{
    MpSide *side = comparison->sides[id];

    for (MpFunctionId function = 0; function < side->profile->n_functions; function++)
        side->row_of[function] = MP_NONE;
    for (guint32 i = 0; i < comparison->n_rows; i++) {
        if (mp_row_is_on(&comparison->rows[i], id))
            side->row_of[comparison->rows[i].function[id]] = i;
    }
}

static gboolean make_rows(MpComparison *comparison, GError **error)
{
    MpSideId first = mp_comparison_has_base(comparison) ? MP_BASE : MP_NEW;
    MpBuild builds[MP_N_SIDES] = { { 0 } };

    for (MpSideId id = first; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];

        builds[id] =
            (MpBuild){ side->profile, (const MpSpan *)side->spans->data, side->observations->len };
    }
    comparison->n_rows = mp_match_builds(builds);
    for (MpSideId id = first; id < MP_N_SIDES; id++)
        comparison->sides[id]->row_of = builds[id].row_of;
    comparison->rows = MP_NEW_ARRAY(MpRow, comparison->n_rows);
    for (guint32 i = 0; i < comparison->n_rows; i++)
        comparison->rows[i] =
            (MpRow){ .function = { MP_NONE, MP_NONE }, .label = MP_NONE, .noise = NAN };
    for (MpSideId id = first; id < MP_N_SIDES; id++) {
        if (!analyse_side(comparison, id, error))
            return FALSE;
    }
    label_rows(comparison, first);
    sort_rows(comparison);
    for (MpSideId id = first; id < MP_N_SIDES; id++)
        index_rows(comparison, id);

    /* Merging may have replaced the profile that these were in. */
    comparison->metric.name = comparison->sides[MP_NEW]->metric->name;
    comparison->metric.unit = comparison->sides[MP_NEW]->metric->unit;
    return mp_profile_seal(comparison->labels, error);
}

void mp_comparison_set_total_bounds(MpComparison *comparison, MpInterval bounds)
{
    double change = (double)(comparison->total[MP_NEW] - comparison->total[MP_BASE]);

    comparison->total_bounds = bounds;
    comparison->total_noise = change < 0 ? bounds.upper - change : change - bounds.lower;
}

MpFigure mp_unattributed_figure(const MpComparison *comparison)
{
    return (MpFigure){ MP_FIGURE_PART,
                       { comparison->unattributed[MP_BASE], comparison->unattributed[MP_NEW] },
                       { mp_side_unattributed_runs(comparison->sides[MP_BASE]),
                         mp_side_unattributed_runs(comparison->sides[MP_NEW]) } };
}

static void bound_totals(MpComparison *comparison)
{
    MpFigure total = mp_noise_total(comparison->noise);
    MpFigure unattributed = mp_unattributed_figure(comparison);
    g_auto(MpChange) change = mp_noise_change(comparison->noise, &total);
    double estimate = (double)(total.mean[MP_NEW] - total.mean[MP_BASE]);

    mp_comparison_set_total_bounds(
        comparison,
        (MpInterval){ estimate - mp_change_margin_below(&change, comparison->interval_level),
                      estimate + mp_change_margin_above(&change, comparison->interval_level) });
    comparison->unattributed_noise = mp_figure_noise(comparison, &unattributed);
}

static void study_functions(MpComparison *comparison)
{
    g_autoptr(GArray) functions =
        g_array_sized_new(FALSE, FALSE, sizeof(MpFunctionChange), comparison->n_rows);

    for (const MpRow *row = comparison->rows; row < comparison->rows + comparison->n_rows; row++) {
        MpCost before = mp_row_figures(comparison, row, MP_BASE).calls;
        MpCost after = mp_row_figures(comparison, row, MP_NEW).calls;
        MpFunctionChange function = { mp_row_figure(comparison, row),
                                      before > 0 && after > 0 ? (double)(after / before) : 1 };

        g_array_append_val(functions, function);
    }
    if (comparison->noise->is_measured)
        mp_noise_estimate_speeds(comparison->noise, functions);

    /* For recordings in sequence, a wrong "no" is a wrong verdict, so two functions will do. */
    comparison->moved_together =
        mp_noise_moved_together(comparison->noise, functions, comparison->is_sequential ? 2 : 3);
}

static void find_order(MpComparison *comparison)
{
    const MpOrigin *base = &comparison->sides[MP_BASE]->profile->origin;
    const MpOrigin *new_side = &comparison->sides[MP_NEW]->profile->origin;

    if (base->clock == MP_CLOCK_NONE || base->clock != new_side->clock)
        return;
    comparison->is_sequential = base->end < new_side->start || new_side->end < base->start;
    comparison->is_interleaved = !comparison->is_sequential;
}

MpComparison *mp_comparison_new(MpSide *base, MpSide *new_side, const MpComparisonOptions *options,
                                GError **error)
{
    g_autoptr(MpComparison) comparison = MP_NEW_ARRAY(MpComparison, 1);

    *comparison = (MpComparison){ .sides = { base, new_side },
                                  .per_iteration = new_side->profile->iterations > 0,
                                  .full_names = options->full_names,
                                  .labels = mp_profile_new(),
                                  .warnings = mp_warnings_new(),
                                  .interval_level = g_new0(MpCritical, 1) };
    comparison->interval_level->alpha = MP_INTERVAL_ALPHA;
    comparison->labels->mangling = new_side->profile->mangling;
    if ((base != NULL && !check_comparable(base, new_side, error)) ||
        !reconcile_metrics(comparison, error) || !make_rows(comparison, error))
        return NULL;

    comparison->names = mp_names_new(comparison->labels, NULL, !options->no_demangle);
    comparison->noise = mp_noise_new(comparison->sides, options->drift, options->paired);
    if (base != NULL) {
        find_order(comparison);
        bound_totals(comparison);
        if (!comparison->noise->is_exact)
            study_functions(comparison);
    }
    if (mp_side_is_filtered_graph(new_side) || (base != NULL && mp_side_is_filtered_graph(base))) {
        mp_warn(comparison->warnings, "filters-estimate",
                "without stacks, filters work in proportion: every figure is an estimate, and a "
                "change in what was filtered out can show in what is left");
    }
    if (comparison->noise->is_exact && comparison->noise->seen_drift > EXACT_TOLERANCE) {
        mp_warn(comparison->warnings, "exact-varies",
                "%s is a count, but its total varies by %.1f%% between runs of one build",
                comparison->metric.name, comparison->noise->seen_drift * 100);
    }
    return g_steal_pointer(&comparison);
}

void mp_comparison_free(MpComparison *comparison)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        g_clear_pointer(&comparison->callers[id], mp_callers_free);
        g_clear_pointer(&comparison->sides[id], mp_side_free);
    }
    g_clear_pointer(&comparison->names, mp_names_free);
    g_clear_pointer(&comparison->noise, mp_noise_free);
    mp_profile_free(comparison->labels);
    g_ptr_array_unref(comparison->warnings);
    g_free(comparison->interval_level);
    g_free(comparison->rows);
    g_free(comparison);
}
