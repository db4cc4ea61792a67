#include "read/json/mp-event-stack.h"

MpEventStack mp_event_stack(MpSampleBuilder *builder, MpMetric *metric, MpNodeId root,
                            MpPosition at)
{
    gboolean has_lines = builder->profile->lines->len > 0;

    return (MpEventStack){ builder,
                           metric,
                           at,
                           .node = root,
                           .line_tree =
                               has_lines ? g_array_new(FALSE, FALSE, sizeof(MpLineNode)) : NULL,
                           .line_node = MP_NONE };
}

void mp_event_stack_clear(MpEventStack *stack)
{
    g_clear_pointer(&stack->line_tree, g_array_unref);
}

MpFunctionId mp_event_stack_innermost(const MpEventStack *stack)
{
    MpNode node = stack->builder->profile->stacks.nodes[stack->node];

    return mp_node_is_root(node) ? MP_NONE : node.item;
}

/* Time in which no frame is open is no cost. */
static gboolean advance(MpEventStack *stack, gint64 time, GError **error)
{
    MpMetric *metric = stack->metric;
    gint64 start = stack->now;

    stack->now = time;
    if (mp_event_stack_innermost(stack) == MP_NONE)
        return TRUE;

    gint64 kept = mp_sample_kept_time(stack->builder, start, time);
    if (!mp_metric_add(metric, MP_COLUMN_NODE, stack->node, kept) ||
        __builtin_add_overflow(metric->filtered_out, time - start - kept, &metric->filtered_out))
        return mp_fail_overflow(error, stack->at);
    if (stack->line_tree != NULL)
        g_array_index(stack->line_tree, MpLineNode, stack->line_node).self += kept;
    return TRUE;
}

gboolean mp_event_stack_open(MpEventStack *stack, MpFrame frame, gint64 time, GError **error)
{
    MpSampleBuilder *builder = stack->builder;

    if (!advance(stack, time, error))
        return FALSE;
    stack->node = mp_sample_child(builder, stack->node, frame.function);
    if (stack->node == MP_NONE)
        return mp_fail_too_deep(error, stack->at);
    if (stack->line_tree != NULL) {
        g_array_append_val(stack->line_tree, ((MpLineNode){ stack->line_node, frame.line }));
        stack->line_node = stack->line_tree->len - 1;
    }
    return !builder->profile->counts_calls || mp_sample_kept_time(builder, time, time + 1) == 0 ||
           mp_profile_add_node_calls(builder->profile, stack->node, 1) ||
           mp_fail_overflow(error, stack->at);
}

gboolean mp_event_stack_close(MpEventStack *stack, gint64 time, GError **error)
{
    if (!advance(stack, time, error))
        return FALSE;
    stack->node = stack->builder->profile->stacks.nodes[stack->node].parent;
    if (stack->line_tree != NULL)
        stack->line_node = g_array_index(stack->line_tree, MpLineNode, stack->line_node).parent;
    return TRUE;
}

gboolean mp_event_stack_finish(MpEventStack *stack, GError **error)
{
    const GArray *tree = stack->line_tree;

    return tree == NULL ||
           mp_sample_add_line_tree(stack->builder, stack->metric, (gconstpointer)tree->data,
                                   tree->len) ||
           mp_fail_overflow(error, stack->at);
}
