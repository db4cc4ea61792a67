#include "analyze/compare/mp-side.h"

#include "analyze/filter/mp-reshape.h"
#include "base/mp-error.h"
#include "model/mp-sum.h"

static void clear_observation(gpointer data)
{
    g_array_unref(((MpObservation *)data)->costs);
}

MpSide *mp_side_new(const char *title)
{
    MpSide *side = g_new0(MpSide, 1);

    side->title = g_strdup(title);
    side->observations = g_array_new(FALSE, FALSE, sizeof(MpObservation));
    side->spans = g_array_new(FALSE, FALSE, sizeof(MpSpan));
    side->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_set_clear_func(side->observations, clear_observation);
    return side;
}

void mp_side_free(MpSide *side)
{
    g_clear_pointer(&side->analysis, mp_analysis_free);
    g_clear_pointer(&side->profile, mp_profile_free);
    g_array_unref(side->observations);
    g_array_unref(side->spans);
    g_hash_table_unref(side->files);
    g_free(side->row_of);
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
    g_autoptr(GString) why =
        g_string_new(metric->filtered_out != 0 ? ": the filters leave none" : "");

    for (guint i = 0; i < MIN(run->warnings->len, 3); i++)
        g_string_append_printf(why, "%s %s", why->len > 0 ? ";" : ":",
                               ((MpWarning *)run->warnings->pdata[i])->message);
    if (run->facts & MP_FACT_DAMAGED)
        return mp_fail(error, MP_ERROR_MALFORMED, "%s: a damaged profile cannot be judged%s", name,
                       why->str);
    return metric->total > 0 ||
           mp_fail(error, MP_ERROR_EMPTY, "%s: a profile with no cost in %s cannot be judged%s",
                   name, metric->name, why->str);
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

/* Where the function @id of @run, which has been added, is in the sum. */
static MpFunctionId find_in_sum(const MpSide *side, const MpProfile *run, MpFunctionId id)
{
    MpFunctionKey key = mp_function_key(&run->functions[id]);

    return run == side->profile ? id : mp_profile_find_function(side->profile, &key);
}

static void observe(MpSide *side, const MpProfile *run, const MpMetric *metric)
{
    double scale = (double)mp_power_of_ten(metric->unit.decimals);
    guint32 number = side->observations->len;
    MpObservation observation = {
        .runs = (double)MAX(run->runs, 1),
        .divisor = (double)MAX(run->iterations > 0 ? run->iterations : run->runs, 1),
        .total = (double)metric->total / scale,
        .costs = g_array_new(FALSE, FALSE, sizeof(MpSelfCost)),
    };

    while (side->spans->len < side->profile->n_functions)
        g_array_append_val(side->spans, ((MpSpan){ number, number }));
    for (MpFunctionId id = 0; id < run->n_functions; id++) {
        MpSelfCost self = { find_in_sum(side, run, id),
                            (double)mp_metric_get(metric, MP_COLUMN_SELF, id) / scale };

        g_array_index(side->spans, MpSpan, self.function).last = number;
        if (self.cost != 0)
            g_array_append_val(observation.costs, self);
    }
    g_array_append_val(side->observations, observation);
}

gboolean mp_side_add(MpSide *side, MpProfile *run, const char *name, const MpLoadOptions *load,
                     GError **error)
{
    g_autoptr(MpProfile) owned = run;

    note_files(side, run);
    if (!mp_transform(run, &load->transform, error))
        return FALSE;

    const MpMetric *metric = mp_profile_choose_metric(run, load->metric, error);
    if (metric == NULL) {
        g_prefix_error(error, "%s: ", name);
        return FALSE;
    }
    if (!check_metric(side, metric, name, error) ||
        (load->wants_intact && !check_intact(run, metric, name, error)))
        return FALSE;

    side->samples += (double)MAX(mp_profile_samples(run, metric), 0);
    if (side->profile == NULL) {
        side->metric_name = g_strdup(metric->name);
        side->profile = g_steal_pointer(&owned);
    } else if (!mp_profile_sum(side->profile, run, name, error)) {
        return FALSE;
    }
    observe(side, run, metric);
    return TRUE;
}

gboolean mp_side_seal(MpSide *side, GError **error)
{
    const MpProfile *profile = side->profile;

    side->metric = mp_profile_find_metric(profile, side->metric_name);
    side->divisor = MAX(profile->iterations > 0 ? profile->iterations : profile->runs, 1);
    return side->observations->len == 1 || mp_profile_seal(side->profile, error);
}

gboolean mp_side_merge(MpSide *side, const MpFunctionId *leaders, GError **error)
{
    MpProfile *merged = mp_merge_functions(side->profile, leaders, error);
    gboolean by_calls = side->metric->evidence == MP_EVIDENCE_ESTIMATED &&
                        !mp_metric_has(side->metric, MP_COLUMN_ARC);

    if (merged == NULL)
        return FALSE;
    mp_profile_free(side->profile);
    side->profile = merged;
    side->metric = mp_profile_find_metric(merged, side->metric_name);

    /* Estimates are made again, so that both sides share out a function's cost by the same rule. */
    if (by_calls)
        mp_column_clear(&side->metric->columns[MP_COLUMN_ARC]);
    for (guint o = 0; o < side->observations->len; o++) {
        GArray *costs = g_array_index(side->observations, MpObservation, o).costs;

        for (guint i = 0; i < costs->len; i++) {
            MpSelfCost *self = &g_array_index(costs, MpSelfCost, i);
            self->function = leaders[self->function];
        }
    }
    return TRUE;
}
