/* Grouping on a graph: self costs and the arcs between groups add up. */
#include "analyze/filter/mp-reshape.h"

#include "analyze/filter/mp-graph-builder.h"
#include "analyze/mp-roots.h"
#include "base/mp-memory.h"

typedef struct {
    guint32 n_entry_points; /* members by which it is entered */
    gint64 at_entry_point;  /* the measured inclusive cost of the last of those */
    gint64 largest;         /* and the greatest of any member */
} Group;

/* Returns: (transfer full): by function, whether a run starts there or another group calls it. */
static guint8 *find_entry_points(const MpAnalysis *analysis, const MpFunctionId *groups)
{
    guint8 *is_entry_point = mp_find_roots(analysis->profile, analysis->arcs, analysis->components);

    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];

        is_entry_point[arc.callee] |= groups[arc.caller] != groups[arc.callee];
    }
    return is_entry_point;
}

/* A group with one way in, as a function that stays alone has, costs what that member does. */
static void keep_measured(MpGraphBuilder *builder, const MpAnalysis *analysis,
                          const MpFunctionId *groups)
{
    g_autofree guint8 *is_entry_point = find_entry_points(analysis, groups);
    g_autofree Group *all = MP_NEW_ARRAY(Group, analysis->n_functions);

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (!analysis->active[id])
            continue;

        gint64 measured = mp_metric_get(analysis->metric, MP_COLUMN_INCLUSIVE, id);
        Group *group = &all[groups[id]];
        group->n_entry_points += is_entry_point[id];
        group->at_entry_point = is_entry_point[id] ? measured : group->at_entry_point;
        group->largest = MAX(group->largest, ABS(measured));
    }

    /* A more expensive member has another way in, such as the start of a thread. */
    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (all[id].n_entry_points == 1 && ABS(all[id].at_entry_point) == all[id].largest)
            mp_draft_add_inclusive(builder, id, all[id].at_entry_point);
    }
}

static void group_metric(MpGraphBuilder *builder, const MpAnalysis *analysis, gconstpointer data)
{
    const MpFunctionId *groups = data;

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        if (analysis->self[id] != 0)
            mp_draft_add_self(builder, groups[id], analysis->self[id]);
    }
    mp_draft_add_self(builder, MP_NONE, analysis->metric->unattributed);
    for (guint32 i = 0; i < analysis->arcs->count; i++) {
        MpArc arc = analysis->arcs->items[i];
        MpArc grouped = { groups[arc.caller], groups[arc.callee], arc.calls };

        mp_draft_add_arc(builder, grouped,
                         grouped.caller != grouped.callee ? mp_analysis_arc_cost(analysis, i) : 0);
    }
    if (analysis->components != NULL && mp_metric_has(analysis->metric, MP_COLUMN_INCLUSIVE))
        keep_measured(builder, analysis, groups);
}

gboolean mp_reshape_graph_group(MpProfile *profile, const MpFunctionId *groups)
{
    return mp_graph_redraw(profile, group_metric, groups);
}
