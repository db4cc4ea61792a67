#include "analyze/filter/mp-graph-builder.h"

#include <math.h>

typedef struct {
    MpColumn self, inclusive, arcs;
    gint64 unattributed;
} Costs;

struct MpGraphBuilder {
    MpArcs arcs;
    MpIndex index;
    Costs *costs; /* of the metric being drafted */
    gboolean leads;
    gboolean overflowed;
};

gint64 mp_part_of(gint64 whole, double fraction)
{
    MpCost part = roundl((MpCost)whole * MAX(fraction, 0));

    return fraction > 1 - 1e-12 || fabsl(part) >= fabsl((MpCost)whole) ? whole : (gint64)part;
}

gboolean mp_draft_leads(const MpGraphBuilder *builder)
{
    return builder->leads;
}

void mp_draft_add_self(MpGraphBuilder *builder, MpFunctionId function, gint64 cost)
{
    if (function == MP_NONE)
        builder->costs->unattributed += cost;
    else
        builder->overflowed |= !mp_column_add(&builder->costs->self, function, cost);
}

void mp_draft_add_inclusive(MpGraphBuilder *builder, MpFunctionId function, gint64 cost)
{
    builder->overflowed |= !mp_column_add(&builder->costs->inclusive, function, cost);
}

void mp_draft_add_arc(MpGraphBuilder *builder, MpArc arc, MpCost cost)
{
    guint32 index = mp_arcs_intern(&builder->arcs, &builder->index, arc.caller, arc.callee);
    gint64 *calls = &builder->arcs.items[index].calls;

    builder->overflowed |= !(fabsl(cost) < (MpCost)G_MAXINT64) ||
                           !mp_column_add(&builder->costs->arcs, index, llroundl(cost)) ||
                           (builder->leads && __builtin_add_overflow(*calls, arc.calls, calls));
}

static gboolean has_arcs(const MpMetric *metric)
{
    return metric->evidence == MP_EVIDENCE_ESTIMATED || metric->evidence == MP_EVIDENCE_ARCS;
}

static const MpMetric *leading_metric(const MpProfile *profile)
{
    const MpMetric *lead = mp_profile_metric(profile, profile->default_metric);

    for (guint i = 0; i < profile->metrics->len && !has_arcs(lead); i++) {
        if (mp_profile_metric(profile, i)->evidence != MP_EVIDENCE_STACKS)
            lead = mp_profile_metric(profile, i);
    }
    return lead;
}

static void install(MpProfile *profile, MpGraphBuilder *builder, Costs *costs)
{
    mp_profile_clear_arcs(profile);
    for (guint m = 0; m < profile->metrics->len; m++) {
        MpMetric *metric = mp_profile_metric(profile, m);

        if (metric->evidence == MP_EVIDENCE_STACKS)
            continue;
        mp_column_clear(&metric->columns[MP_COLUMN_SELF]);
        mp_column_clear(&metric->columns[MP_COLUMN_INCLUSIVE]);
        metric->columns[MP_COLUMN_SELF] = costs[m].self;
        metric->columns[MP_COLUMN_INCLUSIVE] = costs[m].inclusive;
        metric->unattributed = costs[m].unattributed;
    }
    for (guint32 i = 0; i < builder->arcs.count && !builder->overflowed; i++) {
        guint32 index = 0;

        builder->overflowed = !mp_profile_add_arc(profile, builder->arcs.items[i], &index);
        for (guint m = 0; m < profile->metrics->len; m++) {
            builder->overflowed |= !mp_metric_add(mp_profile_metric(profile, m), MP_COLUMN_ARC,
                                                  index, mp_column_get(&costs[m].arcs, i));
        }
    }
}

gboolean mp_graph_redraw(MpProfile *profile, MpRedrawFunc redraw, gconstpointer data)
{
    g_autofree Costs *costs = g_new0(Costs, profile->metrics->len);
    const MpMetric *lead = leading_metric(profile);
    MpGraphBuilder builder = { 0 };

    for (guint m = 0; m < profile->metrics->len; m++) {
        const MpMetric *metric = mp_profile_metric(profile, m);

        if (metric->evidence != MP_EVIDENCE_STACKS) {
            g_autoptr(MpAnalysis) analysis = mp_analysis_new(profile, metric);

            builder.costs = &costs[m];
            builder.leads = metric == lead;
            redraw(&builder, analysis, data);
        }
    }
    install(profile, &builder, costs);

    for (guint m = 0; m < profile->metrics->len; m++)
        mp_column_clear(&costs[m].arcs);
    mp_arcs_clear(&builder.arcs);
    mp_index_clear(&builder.index);
    return !builder.overflowed;
}
