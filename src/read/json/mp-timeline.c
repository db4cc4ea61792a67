#include "read/json/mp-timeline.h"

MpTimeline mp_timeline(MpSampleBuilder *builder, MpMetric *metric, MpNodeId root, MpPosition at)
{
    gboolean has_lines = builder->profile->lines->len > 0;

    return (MpTimeline){ builder,
                         metric,
                         at,
                         .node = root,
                         .line_tree =
                             has_lines ? g_array_new(FALSE, FALSE, sizeof(MpLineNode)) : NULL,
                         .line_node = MP_NONE };
}

void mp_timeline_clear(MpTimeline *timeline)
{
    g_clear_pointer(&timeline->line_tree, g_array_unref);
}

MpFunctionId mp_timeline_innermost(const MpTimeline *timeline)
{
    MpNode node = timeline->builder->profile->stacks.nodes[timeline->node];

    return mp_node_is_root(node) ? MP_NONE : node.item;
}

/* Time in which no frame is open is no cost. */
static gboolean advance(MpTimeline *timeline, gint64 time, GError **error)
{
    MpMetric *metric = timeline->metric;
    gint64 start = timeline->now;

    timeline->now = time;
    if (mp_timeline_innermost(timeline) == MP_NONE)
        return TRUE;

    gint64 kept = mp_sample_kept_time(timeline->builder, start, time);
    if (!mp_metric_add(metric, MP_COLUMN_NODE, timeline->node, kept) ||
        __builtin_add_overflow(metric->filtered_out, time - start - kept, &metric->filtered_out))
        return mp_fail_overflow(error, timeline->at);
    if (timeline->line_tree != NULL)
        g_array_index(timeline->line_tree, MpLineNode, timeline->line_node).self += kept;
    return TRUE;
}

gboolean mp_timeline_open(MpTimeline *timeline, MpFrame frame, gint64 time, GError **error)
{
    MpSampleBuilder *builder = timeline->builder;

    if (!advance(timeline, time, error))
        return FALSE;
    timeline->node = mp_sample_child(builder, timeline->node, frame.function);
    if (timeline->node == MP_NONE)
        return mp_fail_too_deep(error, timeline->at);
    if (timeline->line_tree != NULL) {
        g_array_append_val(timeline->line_tree, ((MpLineNode){ timeline->line_node, frame.line }));
        timeline->line_node = timeline->line_tree->len - 1;
    }
    return !builder->profile->counts_calls || mp_sample_kept_time(builder, time, time + 1) == 0 ||
           mp_profile_add_node_calls(builder->profile, timeline->node, 1) ||
           mp_fail_overflow(error, timeline->at);
}

gboolean mp_timeline_close(MpTimeline *timeline, gint64 time, GError **error)
{
    if (!advance(timeline, time, error))
        return FALSE;
    timeline->node = timeline->builder->profile->stacks.nodes[timeline->node].parent;
    if (timeline->line_tree != NULL)
        timeline->line_node =
            g_array_index(timeline->line_tree, MpLineNode, timeline->line_node).parent;
    return TRUE;
}

gboolean mp_timeline_finish(MpTimeline *timeline, GError **error)
{
    const GArray *tree = timeline->line_tree;

    return tree == NULL ||
           mp_sample_add_line_tree(timeline->builder, timeline->metric, (gconstpointer)tree->data,
                                   tree->len) ||
           mp_fail_overflow(error, timeline->at);
}
