#include "analyze/compare/mp-gate.h"

#include "analyze/compare/mp-quantile.h"
#include "analyze/compare/mp-rules.h"
#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <math.h>

static const MpAmount DEFAULT_MAX_INCREASE = { .value = 5, .is_share = TRUE };

/* A probability of 0.002, which six runs of each build can just reach. */
static const double WAITING_STANDARD_ERRORS = 2.88;

static MpTest *add_test(MpCheckList *checks, MpJudgement judgement, const MpNetCost *net_cost)
{
    MpTest test = mp_test_new(checks->comparison, judgement, net_cost, 0);

    test.slack_below = test.slack_above = mp_filter_slack(checks->comparison, net_cost->kind);
    g_array_append_val(checks->tests, test);
    return &g_array_index(checks->tests, MpTest, checks->tests->len - 1);
}

static void check_total(MpCheckList *checks, const MpLimits *limits)
{
    MpAmount given = limits->max_increase;
    MpNetCost net_cost = mp_net_cost_of_total(checks->comparison);
    MpJudgement judgement = { .subject = MP_SUBJECT_TOTAL,
                              .row = MP_NONE,
                              .quantity = MP_QUANTITY_INCLUSIVE,
                              .allowance = given.is_share ? given : DEFAULT_MAX_INCREASE };

    if (given.is_share || !checks->total_has_own_limit)
        add_test(checks, judgement, &net_cost);
}

static gboolean is_large_enough(const MpCheckList *checks, const MpLimits *limits, MpSideId id,
                                MpCost mean)
{
    return mean > 0 &&
           mean * 100 * MP_PERCENT_PARTS >=
               checks->comparison->total[id] * roundl(limits->min_share * MP_PERCENT_PARTS);
}

static void check_function(MpCheckList *checks, const MpLimits *limits, const MpMoves *moves,
                           guint32 index)
{
    const MpComparison *comparison = checks->comparison;
    const MpRow *row = &comparison->rows[index];
    MpNetCost net_cost = mp_moves_net_cost(moves, index);
    MpJudgement judgement = { .subject = MP_SUBJECT_FUNCTION,
                              .row = index,
                              .allowance = limits->max_function_increase };
    MpFigure net = mp_net_cost_figure(comparison, &net_cost);

    if (!is_large_enough(checks, limits, MP_BASE, net.mean[MP_BASE]) &&
        !is_large_enough(checks, limits, MP_NEW, net.mean[MP_NEW]))
        return;
    judgement.name = mp_row_full_name(comparison, row);

    MpTest *test = add_test(checks, judgement, &net_cost);
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        test->judgement.value[id] = mp_row_figures(comparison, row, id).self;
}

static void check_functions(MpCheckList *checks, const MpLimits *limits, const MpMoves *moves)
{
    const MpComparison *comparison = checks->comparison;
    const GArray *categories = mp_moves_categories(moves);

    for (guint32 i = 0; i < comparison->n_rows; i++) {
        if (mp_row_is_on_both(&comparison->rows[i]) && !checks->has_own_limit[i])
            check_function(checks, limits, moves, i);
    }
    for (guint i = 0; i < categories->len; i++) {
        const MpCategoryChange *category = &g_array_index(categories, MpCategoryChange, i);
        MpJudgement judgement = { .subject = MP_SUBJECT_CATEGORY,
                                  .name = category->name,
                                  .row = MP_NONE,
                                  .allowance = limits->max_function_increase };

        if (is_large_enough(checks, limits, MP_NEW,
                            mp_net_cost_figure(comparison, &category->net_cost).mean[MP_NEW]))
            add_test(checks, judgement, &category->net_cost);
    }
}

static int compare_judgements(gconstpointer first, gconstpointer second)
{
    const MpJudgement *a = first;
    const MpJudgement *b = second;
    MpCost x = a->net[MP_NEW] - a->net[MP_BASE];
    MpCost y = b->net[MP_NEW] - b->net[MP_BASE];

    if (a->verdict != b->verdict)
        return a->verdict > b->verdict ? -1 : 1;
    if (a->subject != b->subject)
        return a->subject < b->subject ? -1 : 1;
    return a->subject == MP_SUBJECT_RULE ? 0 : MP_COMPARE(y, x); /* the sort is stable */
}

static void raise_verdict(MpVerdict *verdict, MpVerdict to)
{
    *verdict = MAX(*verdict, to);
}

/* Returns: (nullable): the first, in order, of the modules that @side has and @other lacks. */
static const char *find_extra_module(const MpSide *side, const MpSide *other)
{
    const char *first = NULL;
    GHashTableIter iter;
    gpointer module;

    g_hash_table_iter_init(&iter, side->files);
    while (g_hash_table_iter_next(&iter, &module, NULL)) {
        if (!g_hash_table_contains(other->files, module) &&
            (first == NULL || strcmp(module, first) < 0))
            first = module;
    }
    return first;
}

/* Warns if a part of @side's cost was not recorded or not read, and returns whether that is so. */
static gboolean check_incomplete(const MpSide *side, MpFacts ignored, GPtrArray *warnings)
{
    MpFacts facts = side->profile->facts &
                    (MP_FACT_MISSING_PROCESSES | MP_FACT_LOST_SAMPLES | MP_FACT_ITEMS_ONLY) &
                    ~ignored;

    if (facts != 0)
        mp_warn(warnings, "incomplete", "%s has only a part of the cost: %s", side->title,
                facts & MP_FACT_MISSING_PROCESSES
                    ? "the profiles of some processes are missing or incomplete"
                : facts & MP_FACT_LOST_SAMPLES ? "samples were lost"
                                               : "it lacks the totals");
    return facts != 0;
}

/* Warns of each sign that the sides did different work. TRUE if an increase then means nothing. */
static gboolean check_workloads(const MpComparison *comparison, GPtrArray *warnings)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = comparison->sides[id];
        const char *module = find_extra_module(side, comparison->sides[MP_NEW - id]);

        if (module != NULL && mp_comparison_has_fact(comparison, MP_FACT_FILES_ARE_MODULES))
            mp_warn(warnings, "modules-differ",
                    "the builds are of different modules: only %s has %s", side->title, module);
    }

    if (comparison->sides[MP_NEW]->profile->facts & MP_FACT_REPLAYED)
        mp_warn(warnings, "nothing-built",
                "the new log built nothing, so it measured nothing; clear Lake's cache");

    /* Items can be compared with items: they can prove growth, though never a pass. */
    check_incomplete(comparison->sides[MP_BASE],
                     comparison->sides[MP_NEW]->profile->facts & MP_FACT_ITEMS_ONLY, warnings);

    gboolean differ = warnings->len > 0;
    if (comparison->total[MP_NEW] * 2 < comparison->total[MP_BASE])
        mp_warn(warnings, "total-halved",
                "the total fell by more than half, as it does when a benchmark crashes; if the "
                "gain is real, renew the baseline");
    return differ;
}

/*
 * CPU time does not see a sleep, a slower disk or threads that now take turns. Warns, and returns
 * TRUE, if Mann and Whitney's test proves that the time on the clock grew by more than @growth.
 */
static gboolean check_waiting(const MpComparison *comparison, GArray *const *elapsed, double growth,
                              GPtrArray *warnings)
{
    if (elapsed[MP_BASE] == NULL)
        return FALSE;

    double m = elapsed[MP_BASE]->len, n = elapsed[MP_NEW]->len, longer = 0;
    for (guint i = 0; i < m; i++) {
        for (guint j = 0; j < n; j++)
            longer += g_array_index(elapsed[MP_NEW], double, j) >
                      g_array_index(elapsed[MP_BASE], double, i) * (1 + growth);
    }
    if (longer - m * n / 2 <= WAITING_STANDARD_ERRORS * sqrt(m * n * (m + n + 1) / 12))
        return FALSE;
    mp_warn(warnings, "waits-longer",
            "a run took %.3g s on the clock and now takes %.3g s, so it waits longer or uses fewer "
            "processors; to judge %s alone, name it with --metric",
            mp_array_quantile(elapsed[MP_BASE], 0.5), mp_array_quantile(elapsed[MP_NEW], 0.5),
            comparison->metric.name);
    return TRUE;
}

/* A report gives one noise for each figure, so the test's replaces the comparison's own. */
static void record_judgement(MpComparison *comparison, MpGate *gate, const MpTest *test)
{
    const MpJudgement *judgement = &test->judgement;

    raise_verdict(&gate->verdict, judgement->verdict);
    if (test->figure.kind == MP_FIGURE_TOTAL)
        raise_verdict(&gate->total_verdict, judgement->verdict);
    if (test->figure.kind == MP_FIGURE_TOTAL && !judgement->is_cap)
        mp_comparison_set_total_bounds(comparison, judgement->bounds);
    if (judgement->row != MP_NONE)
        raise_verdict(&comparison->rows[judgement->row].verdict, judgement->verdict);
    if (judgement->subject == MP_SUBJECT_FUNCTION)
        comparison->rows[judgement->row].noise = judgement->noise;
    g_array_append_vals(gate->judgements, judgement, 1);
}

static MpGate *conclude(const MpCheckList *checks, const MpLimits *limits)
{
    MpComparison *comparison = checks->comparison;
    MpGate *gate = g_new(MpGate, 1);

    *gate = (MpGate){ .verdict = MP_VERDICT_PASS,
                      .judgements = g_array_new(FALSE, FALSE, sizeof(MpJudgement)),
                      .workload_warnings = mp_warnings_new() };

    gboolean differ =
        mp_comparison_has_base(comparison) && check_workloads(comparison, gate->workload_warnings);
    gboolean is_suspect = gate->workload_warnings->len > 0;
    gboolean is_partial = check_incomplete(comparison->sides[MP_NEW], 0, gate->workload_warnings);
    for (guint i = 0; i < checks->tests->len; i++) {
        MpTest *test = &g_array_index(checks->tests, MpTest, i);
        MpJudgement *judgement = &test->judgement;
        gboolean is_total = test->figure.kind == MP_FIGURE_TOTAL;
        gboolean waits_longer =
            judgement->subject == MP_SUBJECT_TOTAL && judgement->verdict == MP_VERDICT_PASS &&
            check_waiting(comparison, limits->elapsed, 2 * judgement->allowance.value / 100,
                          gate->workload_warnings);

        if (waits_longer ||
            (is_partial && judgement->verdict == MP_VERDICT_PASS &&
             (is_total || judgement->subject == MP_SUBJECT_RULE)) ||
            (is_suspect && !judgement->is_cap &&
             (is_total || (differ && judgement->verdict > MP_VERDICT_PASS)))) {
            judgement->verdict = MP_VERDICT_INCONCLUSIVE;
            judgement->reason = MP_REASON_WORKLOAD;
            judgement->runs_needed = judgement->samples_needed = MP_UNKNOWN;
        }
        record_judgement(comparison, gate, test);
    }
    g_array_sort(gate->judgements, compare_judgements);
    mp_warnings_extend(comparison->warnings, gate->workload_warnings);
    return gate;
}

MpGate *mp_gate_new(MpComparison *comparison, const MpLimits *limits, GError **error)
{
    g_autoptr(GArray) tests = g_array_new(FALSE, FALSE, sizeof(MpTest));
    g_autofree guint8 *has_own_limit = MP_NEW_ARRAY(guint8, comparison->n_rows);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(MpMoves) moves = NULL;
    MpCheckList checks = { comparison, tests, runs, has_own_limit };

    for (guint i = 0; limits->budget != NULL && i < limits->budget->rules->len; i++) {
        if (!mp_rule_add_tests(&checks, limits->budget->rules->pdata[i], error))
            return NULL;
    }
    if (mp_comparison_has_base(comparison)) {
        check_total(&checks, limits);
        if (limits->max_function_increase.is_share) {
            moves = mp_moves_new(comparison);
            check_functions(&checks, limits, moves);
        }
    } else if (limits->max_increase.is_share || limits->max_function_increase.is_share) {
        mp_fail(error, MP_ERROR_USAGE, "%s needs a baseline",
                limits->max_increase.is_share ? "--max-increase" : "--max-function-increase");
        return NULL;
    }
    mp_tests_decide(
        comparison, tests,
        (MpErrorRates){ limits->rates.alpha > 0 ? limits->rates.alpha : MP_DEFAULT_ALPHA,
                        limits->rates.beta > 0 ? limits->rates.beta : MP_DEFAULT_BETA });
    return conclude(&checks, limits);
}

void mp_gate_free(MpGate *gate)
{
    g_array_unref(gate->judgements);
    g_ptr_array_unref(gate->workload_warnings);
    g_free(gate);
}
