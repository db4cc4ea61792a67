#include "analyze/compare/mp-side.h"

#include "analyze/filter/mp-reshape.h"
#include "analyze/mp-latency.h"
#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-sum.h"

enum {
    MAX_QUOTED_WARNINGS = 3
};

/* What tells two processes of one run from one profile that was named twice. */
typedef struct {
    gint64 start, end, total;
    char name[];
} FirstInput;

static void clear_observation(gpointer data)
{
    g_array_unref(((MpObservation *)data)->costs);
    g_array_unref(((MpObservation *)data)->calls);
    g_array_unref(((MpObservation *)data)->latencies);
}

static void clear_latency(gpointer data)
{
    g_array_unref(((MpFunctionLatency *)data)->buckets);
}

MpSide *mp_side_new(const char *title)
{
    MpSide *side = g_new0(MpSide, 1);

    side->title = g_strdup(title);
    side->observations = g_array_new(FALSE, FALSE, sizeof(MpObservation));
    side->spans = g_array_new(FALSE, FALSE, sizeof(MpSpan));
    side->runs = g_ptr_array_new_with_free_func((GDestroyNotify)mp_profile_free);
    side->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    side->run_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_array_set_clear_func(side->observations, clear_observation);
    return side;
}

void mp_side_free(MpSide *side)
{
    g_clear_pointer(&side->analysis, mp_analysis_free);
    g_clear_pointer(&side->profile, mp_profile_free);
    g_array_unref(side->observations);
    g_array_unref(side->spans);
    g_ptr_array_unref(side->runs);
    g_hash_table_unref(side->files);
    g_hash_table_unref(side->run_ids);
    g_free(side->row_of);
    g_free(side->leaders);
    g_free(side->table);
    g_free(side->metric_name);
    g_free(side->title);
    g_free(side);
}

gboolean mp_side_is_filtered_graph(const MpSide *side)
{
    return side->analysis->components != NULL && mp_profile_is_narrowed(side->profile);
}

static void note_files(MpSide *side, const MpProfile *run)
{
    const char *previous = NULL;

    for (MpFunctionId id = 0; id < run->n_functions; id++) {
        const char *file = run->functions[id].file;

        if (file != NULL && file != previous && !g_hash_table_contains(side->files, file))
            g_hash_table_add(side->files, g_strdup(file));
        previous = file;
    }
}

static gboolean check_intact(const MpProfile *run, const MpMetric *metric, const char *name,
                             GError **error)
{
    g_autoptr(GString) why = g_string_new(
        metric->filtered_out != 0 && metric->total <= 0 ? ": the filters leave none" : "");
    const char *fault = run->facts & MP_FACT_CRASHED   ? "the profile of a program that crashed"
                        : run->facts & MP_FACT_CUT     ? "a profile that is cut short"
                        : run->facts & MP_FACT_DAMAGED ? "a damaged profile"
                                                       : NULL;

    for (guint i = 0; i < MIN(run->warnings->len, MAX_QUOTED_WARNINGS); i++)
        g_string_append_printf(why, "%s %s", why->len > 0 ? ";" : ":",
                               ((MpWarning *)run->warnings->pdata[i])->message);
    if (fault != NULL)
        return mp_fail(error, MP_ERROR_MALFORMED, "%s: %s cannot be judged%s", name, fault,
                       why->str);
    return metric->total > 0 ||
           mp_fail(error, MP_ERROR_EMPTY, "%s: a profile with no cost in %s cannot be judged%s",
                   name, metric->name, why->str);
}

static gboolean check_own_run(MpSide *side, const MpProfile *run, const MpMetric *metric,
                              const char *name, GError **error)
{
    const MpOrigin *origin = &run->origin;
    if (origin->run_id == NULL)
        return TRUE;

    FirstInput *first = g_hash_table_lookup(side->run_ids, origin->run_id);
    if (first == NULL) {
        first = g_malloc(sizeof *first + strlen(name) + 1);
        *first = (FirstInput){ origin->start, origin->end, metric->total };
        memcpy(first->name, name, strlen(name) + 1);
        g_hash_table_insert(side->run_ids, g_strdup(origin->run_id), first);
    }
    return (first->start == origin->start && first->end == origin->end &&
            first->total == metric->total) ||
           mp_fail(
               error, MP_ERROR_INCOMPATIBLE,
               "%s and %s are parts of one run, not repeated runs; save them as one first, as in "
               "\"mprofc %s %s -o run.prof\"",
               first->name, name, first->name, name);
}

static gboolean check_metric(const MpSide *side, const MpMetric *metric, const char *name,
                             GError **error)
{
    if (side->profile == NULL)
        return TRUE;

    const MpMetric *ours = mp_profile_find_metric(side->profile, side->metric_name);
    if (strcmp(ours->name, metric->name) == 0 && strcmp(ours->unit.name, metric->unit.name) == 0)
        return TRUE;
    return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                   "%s: measures %s (%s), and the inputs before it measure %s (%s)", name,
                   metric->name, metric->unit.name, ours->name, ours->unit.name);
}

/* @ids is for each function of @run its id in the sum, or NULL if @run is the sum. */
static void observe(MpSide *side, const MpProfile *run, const MpMetric *metric,
                    const MpFunctionId *ids)
{
    double scale = (double)mp_power_of_ten(metric->unit.decimals);
    guint32 number = side->observations->len;
    MpObservation observation = {
        .runs = (double)MAX(run->runs, 1),
        .divisor = (double)MAX(run->iterations > 0 ? run->iterations : run->runs, 1),
        .total = (double)metric->total / scale,
        .unattributed = (double)metric->unattributed / scale,
        .costs = g_array_new(FALSE, FALSE, sizeof(MpSelfCost)),
        .calls = g_array_new(FALSE, FALSE, sizeof(MpSelfCost)),
        .latencies = g_array_new(FALSE, FALSE, sizeof(MpFunctionLatency)),
    };

    g_array_set_clear_func(observation.latencies, clear_latency);
    while (side->spans->len < side->profile->n_functions)
        g_array_append_val(side->spans, ((MpSpan){ number, number }));
    for (MpFunctionId id = 0; id < run->n_functions; id++) {
        const GArray *buckets = mp_function_latency(&run->functions[id]);
        MpSelfCost self = { ids != NULL ? ids[id] : id,
                            (double)mp_metric_get(metric, MP_COLUMN_SELF, id) / scale };

        g_array_index(side->spans, MpSpan, self.function).last = number;
        if (self.cost != 0)
            g_array_append_val(observation.costs, self);
        if (buckets != NULL)
            g_array_append_val(
                observation.latencies,
                ((MpFunctionLatency){ self.function, g_array_copy((GArray *)buckets) }));
    }
    g_array_append_val(side->observations, observation);
}

static void observe_calls(const MpSide *side, const MpProfile *run, const MpMetric *metric,
                          const MpFunctionId *ids)
{
    g_autoptr(MpAnalysis) analysis = mp_analysis_new_flat(run, metric);
    GArray *calls = mp_side_observation(side, side->observations->len - 1)->calls;

    for (MpFunctionId id = 0; id < run->n_functions; id++) {
        if (analysis->calls[id] > 0)
            g_array_append_val(
                calls, ((MpSelfCost){ ids != NULL ? ids[id] : id, (double)analysis->calls[id] }));
    }
}

gboolean mp_side_add(MpSide *side, MpProfile *run, const char *name, const MpLoadOptions *load,
                     GError **error)
{
    g_autoptr(MpProfile) owned = run;
    g_autofree MpFunctionId *ids = NULL;

    note_files(side, run);
    if (load->keeps_runs) {
        MpProfile *copy = mp_reshape_copy(run, error);

        if (copy == NULL)
            return FALSE;
        g_ptr_array_add(side->runs, copy);
    }
    if (!mp_transform(run, &load->transform, error))
        return FALSE;

    const MpMetric *metric = mp_profile_choose_metric(run, load->metric, error);
    if (metric == NULL) {
        g_prefix_error(error, "%s: ", name);
        return FALSE;
    }
    if (!check_metric(side, metric, name, error) ||
        (load->wants_intact && !(check_intact(run, metric, name, error) &&
                                 check_own_run(side, run, metric, name, error))))
        return FALSE;

    side->samples += (double)MAX(mp_profile_samples(run, metric), 0);
    if (side->profile == NULL) {
        side->metric_name = g_strdup(metric->name);
        side->profile = g_steal_pointer(&owned);
    } else {
        ids = mp_profile_sum_mapped(side->profile, run, name, error);
        if (ids == NULL)
            return FALSE;
    }
    observe(side, run, metric, ids);
    if (load->keeps_calls && run->counts_calls)
        observe_calls(side, run, metric, ids);
    return TRUE;
}

gboolean mp_side_seal(MpSide *side, GError **error)
{
    const MpProfile *profile = side->profile;

    side->metric = mp_profile_find_metric(profile, side->metric_name);
    side->divisor = MAX(profile->iterations > 0 ? profile->iterations : profile->runs, 1);
    return side->observations->len == 1 || mp_profile_seal(side->profile, error);
}

MpSide *mp_side_copy(MpSide *side, GError **error)
{
    g_autoptr(MpSide) copy = mp_side_new(side->title);
    GHashTableIter iter;
    gpointer file;

    if (!mp_side_seal(side, error))
        return NULL;
    copy->profile = mp_reshape_copy(side->profile, error);
    copy->metric_name = g_strdup(side->metric_name);
    copy->samples = side->samples;
    g_ptr_array_unref(copy->runs);
    copy->runs = g_ptr_array_ref(side->runs);
    g_array_append_vals(copy->spans, side->spans->data, side->spans->len);
    for (guint i = 0; i < side->observations->len; i++) {
        MpObservation observation = *mp_side_observation(side, i);

        g_array_ref(observation.costs);
        g_array_ref(observation.calls);
        g_array_ref(observation.latencies);
        g_array_append_val(copy->observations, observation);
    }
    for (g_hash_table_iter_init(&iter, side->files); g_hash_table_iter_next(&iter, &file, NULL);)
        g_hash_table_add(copy->files, g_strdup(file));
    return copy->profile != NULL && mp_side_seal(copy, error) ? g_steal_pointer(&copy) : NULL;
}

gboolean mp_side_merge(MpSide *side, MpFunctionId *leaders, GError **error)
{
    MpProfile *merged = mp_merge_functions(side->profile, leaders, error);
    gboolean by_calls = side->metric->evidence == MP_EVIDENCE_ESTIMATED &&
                        !mp_metric_has(side->metric, MP_COLUMN_ARC);

    side->leaders = leaders;
    if (merged == NULL)
        return FALSE;
    mp_profile_free(side->profile);
    side->profile = merged;
    side->metric = mp_profile_find_metric(merged, side->metric_name);

    /* Estimates are made again, so that both sides share out a function's cost by the same rule. */
    if (by_calls)
        mp_column_clear(&side->metric->columns[MP_COLUMN_ARC]);
    return TRUE;
}

/* A count that may or may not be of samples is given the noise that samples would have. */
static double sample_weight(const MpSide *side)
{
    const MpMetric *metric = side->metric;

    if (metric->kind == MP_KIND_EXACT && metric->kind_is_guessed)
        return (double)mp_power_of_ten(metric->unit.decimals);
    return side->samples > 0 ? (double)ABS(metric->total) / side->samples : 0;
}

static void tabulate_sampling(MpSide *side)
{
    const MpMetric *metric = side->metric;
    const MpStacks *stacks = &side->profile->stacks;
    guint32 count = side->profile->n_functions;
    gsize stride = mp_side_stride(side);
    double *variances = side->table + stride - 1;
    double scale = 1 / ((double)side->divisor * (double)side->divisor);
    double weight = sample_weight(side);

    if (metric->kind == MP_KIND_SAMPLED && metric->squares != NULL) {
        for (MpNodeId id = 0; id < stacks->count; id++) {
            guint32 row = mp_node_is_root(stacks->nodes[id]) ? count + 1 : stacks->nodes[id].item;

            variances[row * stride] += mp_metric_node_variance(metric, id, weight) * scale;
        }
    } else {
        for (MpFunctionId id = 0; id < count; id++)
            variances[id * stride] =
                (double)ABS(mp_metric_get(metric, MP_COLUMN_SELF, id)) * weight * scale;
        variances[(count + 1) * stride] = (double)ABS(metric->unattributed) * weight * scale;
    }
    for (MpFunctionId id = 0; id < count; id++)
        variances[count * stride] += variances[id * stride];
    variances[count * stride] += variances[(count + 1) * stride];
}

void mp_side_tabulate(MpSide *side)
{
    guint32 count = side->profile->n_functions;
    gsize stride = mp_side_stride(side);
    double scale = (double)mp_power_of_ten(side->metric->unit.decimals);

    side->table = MP_NEW_ARRAY(double, (count + 2) * stride);
    for (guint input = 0; input < side->observations->len; input++) {
        const MpObservation *observation = mp_side_observation(side, input);
        double *column = side->table + input;

        for (guint i = 0; i < observation->costs->len; i++) {
            MpSelfCost self = g_array_index(observation->costs, MpSelfCost, i);

            column[mp_side_leader(side, self.function) * stride] +=
                self.cost * scale / observation->divisor;
        }
        column[count * stride] = observation->total * scale / observation->divisor;
        column[(count + 1) * stride] = observation->unattributed * scale / observation->divisor;
    }
    tabulate_sampling(side);
}

void mp_side_count_calls(const MpSide *side, const guint8 *members, double *runs)
{
    for (guint input = 0; input < side->observations->len; input++) {
        const MpObservation *observation = mp_side_observation(side, input);

        for (guint i = 0; i < observation->calls->len; i++) {
            MpSelfCost calls = g_array_index(observation->calls, MpSelfCost, i);

            runs[input] += members[mp_side_leader(side, calls.function)] ? calls.cost : 0;
        }
        runs[input] /= observation->divisor;
    }
}

gboolean mp_side_runs_agree(const MpSide *side)
{
    for (MpFunctionId id = 0; id <= side->profile->n_functions; id++) {
        const double *runs = mp_side_runs(side, id);

        for (guint input = 1; input < side->observations->len; input++) {
            if (runs[input] != runs[0])
                return FALSE;
        }
    }
    return TRUE;
}
