#include "read/stacks/mp-sample.h"

#include "base/mp-memory.h"

gboolean mp_sample_grow(MpSample *sample)
{
    if (sample->capacity == MP_MAX_STACK_FRAMES)
        return FALSE;
    sample->capacity = MIN(sample->capacity * 2 + 256, MP_MAX_STACK_FRAMES);
    sample->frames = g_renew(MpFrame, sample->frames, sample->capacity);
    sample->path = g_renew(MpNodeId, sample->path, sample->capacity);
    return TRUE;
}

/* The outer frames are mostly those of the sample before, and then need no lookup. */
void mp_sample_place(MpSample *sample, MpNodeId root)
{
    MpStacks *stacks = &sample->profile->stacks;
    gsize count = sample->count;
    MpNodeId node = root;
    gsize depth = 0;

    for (; depth < MIN(count, sample->path_len); depth++) {
        MpNode known = stacks->nodes[sample->path[depth]];

        if (known.parent != node || known.item != sample->frames[count - 1 - depth].function)
            break;
        node = sample->path[depth];
    }
    for (; depth < count; depth++) {
        node = mp_stacks_child(stacks, node, sample->frames[count - 1 - depth].function);
        sample->path[depth] = node;
    }
    sample->path_len = count;
    sample->node = node;
}

/* Under recursion a line is on the stack many times; one that is running is not also waiting. */
static gboolean charge_lines(MpSample *sample, MpMetric *metric, gint64 cost)
{
    gsize n_lines = sample->profile->lines->len;

    if (n_lines > sample->n_line_marks) {
        sample->line_marks =
            mp_array_grow(sample->line_marks, sample->n_line_marks, 2 * n_lines, sizeof(guint64));
        sample->n_line_marks = 2 * n_lines;
    }
    sample->charges++;
    for (gsize i = 0; i < sample->count; i++) {
        guint32 line = sample->frames[i].line;

        if (line == MP_NONE || sample->line_marks[line] == sample->charges)
            continue;
        sample->line_marks[line] = sample->charges;
        if (!mp_metric_add(metric, i == 0 ? MP_COLUMN_LINE : MP_COLUMN_LINE_CALLED, line, cost))
            return FALSE;
    }
    return TRUE;
}

gboolean mp_sample_charge(MpSample *sample, MpMetric *metric, gint64 cost)
{
    return mp_metric_add(metric, MP_COLUMN_NODE, sample->node, cost) &&
           (cost == 0 || sample->profile->lines->len == 0 || charge_lines(sample, metric, cost));
}

void mp_sample_clear(MpSample *sample)
{
    g_free(sample->frames);
    g_free(sample->path);
    g_free(sample->line_marks);
}

gboolean mp_fail_too_deep(GError **error, MpPosition at)
{
    return mp_fail_at(error, MP_ERROR_TOO_LARGE, at,
                      "expected a stack of at most 1,000,000 frames, found a deeper one");
}
