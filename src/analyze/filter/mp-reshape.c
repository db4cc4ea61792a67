#include "analyze/filter/mp-reshape.h"

#include "base/mp-error.h"
#include "model/mp-sum.h"

#include <math.h>

gint64 mp_part_of(gint64 whole, double fraction)
{
    MpCost part = roundl((MpCost)whole * MAX(fraction, 0));

    return fraction > 1 - 1e-12 || fabsl(part) >= fabsl((MpCost)whole) ? whole : (gint64)part;
}

static const char *copy_string(MpProfile *to, const char *string)
{
    return mp_profile_string(to, mp_text(string));
}

void mp_reshape_start(MpReshape *reshape)
{
    const MpProfile *from = reshape->from;
    MpProfile *to = reshape->to = mp_profile_new_like(from);

    /* The greatest common divisor of costs that were shared out says nothing about samples. */
    for (guint i = 0; i < from->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(from, i);

        if (mp_profile_samples(from, metric) != MP_UNKNOWN && metric->samples == 0 &&
            metric->samples_metric == NULL)
            mp_profile_metric(to, i)->period = mp_metric_period(metric);
    }
    reshape->ids = MP_NEW_ARRAY(MpFunctionId, from->n_functions);
    reshape->trimmed = MP_NEW_ARRAY(guint8, from->n_functions);
}

MpFunction *mp_reshape_map(MpReshape *reshape, MpFunctionId function, const MpFunctionKey *key)
{
    const MpFunction *old = &reshape->from->functions[function];
    MpFunctionKey own_key = mp_function_key(old);
    MpProfile *to = reshape->to;
    MpFunctionId id = reshape->ids[function] = mp_profile_intern(to, key != NULL ? key : &own_key);

    if (key == NULL) {
        to->functions[id].category = copy_string(to, old->category);
        to->functions[id].inlined |= old->inlined;
        for (guint i = 0; old->details != NULL && i < old->details->aliases->len; i++)
            mp_profile_add_alias(to, id, mp_text(old->details->aliases->pdata[i]));
    }
    return &to->functions[id];
}

void mp_reshape_add_cost(MpReshape *reshape, MpColumnId column, MpFunctionId function, gint64 cost)
{
    if (function == MP_NONE)
        reshape->metric->unattributed += cost;
    else
        reshape->overflowed |=
            !mp_metric_add(reshape->metric, column, reshape->ids[function], cost);
}

void mp_reshape_add_arc(MpReshape *reshape, MpArc arc, MpCost cost)
{
    MpArc moved = { reshape->ids[arc.caller], reshape->ids[arc.callee],
                    reshape->gives_calls ? arc.calls : 0 };
    guint32 index;

    reshape->overflowed |=
        !(fabsl(cost) <= (MpCost)G_MAXINT64) ||
        !mp_profile_intern_arc(reshape->to, &reshape->arc_index, moved, &index) ||
        !mp_metric_add(reshape->metric, MP_COLUMN_ARC, index, llroundl(cost));
}

MpCost mp_reshape_arc_cost(const MpAnalysis *analysis, guint32 index)
{
    return isnan(mp_analysis_inner_arc_cost(analysis, index))
               ? mp_analysis_arc_cost(analysis, index)
               : (MpCost)mp_metric_get(analysis->metric, MP_COLUMN_ARC, index);
}

void mp_reshape_graph_copy(MpReshape *reshape, const MpMetric *metric)
{
    const MpArcs *arcs = &reshape->from->arcs;

    reshape->metric->unattributed = metric->unattributed;
    for (MpFunctionId id = 0; id < reshape->from->n_functions; id++) {
        for (MpColumnId column = MP_COLUMN_SELF; column <= MP_COLUMN_INCLUSIVE; column++)
            mp_reshape_add_cost(reshape, column, id, mp_metric_get(metric, column, id));
    }
    for (guint32 i = 0; i < arcs->count; i++) {
        MpArc arc = arcs->items[i];

        if (reshape->collapses && arc.caller == arc.callee)
            reshape->trimmed[arc.callee] = TRUE;
        else
            mp_reshape_add_arc(reshape, arc, mp_metric_get(metric, MP_COLUMN_ARC, i));
    }
}

/* The default metric if it has arcs, or else another that has. */
static const MpMetric *metric_for_calls(const MpProfile *profile)
{
    const MpMetric *chosen = mp_profile_metric(profile, profile->default_metric);

    for (guint i = 0; i < profile->metrics->len && chosen->evidence != MP_EVIDENCE_ESTIMATED &&
                      chosen->evidence != MP_EVIDENCE_ARCS;
         i++) {
        if (mp_profile_metric(profile, i)->evidence != MP_EVIDENCE_STACKS)
            chosen = mp_profile_metric(profile, i);
    }
    return chosen;
}

static void reshape_graph(MpReshape *reshape, guint index)
{
    const MpMetric *metric = mp_profile_metric(reshape->from, index);

    reshape->metric = mp_profile_metric(reshape->to, index);
    reshape->gives_calls = metric == metric_for_calls(reshape->from);
    if (reshape->graph_func == NULL) {
        mp_reshape_graph_copy(reshape, metric);
        return;
    }

    g_autoptr(MpAnalysis) analysis = mp_analysis_new(reshape->from, metric);
    reshape->analysis = analysis;
    reshape->graph_func(reshape);
}

/* A correction holds while its function is on the same stacks, and is merged with no other. */
static void copy_corrections(MpReshape *reshape, guint index)
{
    const MpMetric *metric = mp_profile_metric(reshape->from, index);

    if (reshape->kept_roots != NULL || reshape->root_groups != NULL || reshape->collapses ||
        reshape->focus != NULL || reshape->ignore != NULL || reshape->root != NULL ||
        reshape->leaf != NULL || reshape->hide != NULL)
        return;

    g_autofree guint32 *n_merged = MP_NEW_ARRAY(guint32, reshape->to->n_functions);
    reshape->metric = mp_profile_metric(reshape->to, index);
    for (MpFunctionId id = 0; id < reshape->from->n_functions; id++)
        n_merged[reshape->ids[id]]++;
    for (MpFunctionId id = 0; id < reshape->from->n_functions; id++) {
        if (n_merged[reshape->ids[id]] == 1)
            mp_reshape_add_cost(reshape, MP_COLUMN_CORRECTION, id,
                                mp_metric_get(metric, MP_COLUMN_CORRECTION, id));
    }
}

/* What was measured of all of a function's calls is not true of some of them. */
static gboolean keeps_details(const MpReshape *reshape, MpFunctionId id)
{
    return !reshape->trimmed[id] && (reshape->hide == NULL || !reshape->hide[id]) &&
           reshape->root_groups == NULL;
}

static void copy_line(MpReshape *reshape, guint32 index)
{
    MpProfile *to = reshape->to;
    MpLine line = g_array_index(reshape->from->lines, MpLine, index);
    MpColumnId last = reshape->ignore != NULL ? MP_COLUMN_LINE : MP_COLUMN_LINE_CALLED;
    gboolean is_leaf = reshape->leaf != NULL && reshape->leaf[line.function];
    guint32 copy =
        mp_profile_line(to, reshape->ids[line.function], copy_string(to, line.file), line.number);

    /* Without its costs, a line still says which file its function is in. */
    if (!keeps_details(reshape, line.function) && !reshape->collapses)
        return;
    for (guint m = 0; m < to->metrics->len; m++) {
        for (MpColumnId column = MP_COLUMN_LINE; column <= last; column++)
            reshape->overflowed |=
                !mp_metric_add(mp_profile_metric(to, m), is_leaf ? MP_COLUMN_LINE : column, copy,
                               mp_metric_get(mp_profile_metric(reshape->from, m), column, index));
    }
}

static gboolean account_for_dropped_cost(MpMetric *metric, gint64 old_total)
{
    double left = old_total != 0 ? fabs((double)metric->total / (double)old_total) : 1;

    if (metric->samples > 0 && left < 1)
        metric->samples = MAX(llround((double)metric->samples * left), 1);
    return !__builtin_add_overflow(metric->filtered_out, old_total - metric->total,
                                   &metric->filtered_out);
}

MpProfile *mp_reshape_finish(MpReshape *reshape, GError **error)
{
    const MpProfile *from = reshape->from;
    g_autoptr(MpProfile) to = reshape->to;

    mp_reshape_copy_stacks(reshape);
    for (guint m = 0; m < from->metrics->len; m++) {
        if (mp_profile_metric(from, m)->evidence != MP_EVIDENCE_STACKS)
            reshape_graph(reshape, m);
        else if (mp_metric_has(mp_profile_metric(from, m), MP_COLUMN_CORRECTION))
            copy_corrections(reshape, m);
    }
    for (MpFunctionId id = 0; id < from->n_functions; id++) {
        const MpFunction *function = &from->functions[id];

        if (keeps_details(reshape, id))
            reshape->overflowed |= !mp_profile_add_tallies(to, reshape->ids[id], function);
        else if (reshape->collapses && function->entries != MP_UNKNOWN)
            reshape->overflowed |= !mp_profile_add_entries(to, reshape->ids[id], function->entries);
    }
    for (guint32 i = 0; !reshape->groups && i < from->lines->len; i++)
        copy_line(reshape, i);
    mp_index_clear(&reshape->arc_index);
    g_free(reshape->ids);
    g_free(reshape->trimmed);

    gboolean fits = !reshape->overflowed && mp_profile_seal(to, NULL);
    for (guint m = 0; fits && m < from->metrics->len; m++)
        fits =
            account_for_dropped_cost(mp_profile_metric(to, m), mp_profile_metric(from, m)->total);
    if (!fits)
        mp_fail(error, MP_ERROR_TOO_LARGE, "the filtered figures add up past 2^63-1");
    return fits ? g_steal_pointer(&to) : NULL;
}

MpProfile *mp_reshape(MpReshape *reshape, GError **error)
{
    mp_reshape_start(reshape);
    mp_profile_reserve_functions(reshape->to, reshape->from->n_functions);
    for (MpFunctionId id = 0; id < reshape->from->n_functions; id++)
        mp_reshape_map(reshape, id, NULL);
    return mp_reshape_finish(reshape, error);
}
