#include "read/mp-sample.h"

#include "base/mp-memory.h"

MpSampleBuilder mp_sample_builder(MpReading *reading)
{
    return (MpSampleBuilder){ .profile = reading->profile,
                              .options = reading->options,
                              .depths = g_array_new(FALSE, FALSE, sizeof(guint32)) };
}

void mp_sample_builder_clear(MpSampleBuilder *builder)
{
    g_free(builder->frames);
    g_free(builder->path);
    g_free(builder->line_marks);
    g_array_unref(builder->depths);
}

gboolean mp_sample_set_time(MpSampleBuilder *builder, MpClock clock, gint64 time)
{
    const MpTimeRange *range = &builder->options->time;
    MpOrigin *origin = &builder->profile->origin;
    gint64 offset;

    if (!builder->has_time) {
        builder->has_time = TRUE;
        builder->first_time = origin->start = origin->end = time;
        origin->clock = clock;
        if (range->text != NULL)
            mp_profile_add_filter(builder->profile, MP_FILTER_TIME, range->text);
    }
    origin->start = MIN(origin->start, time);
    origin->end = MAX(origin->end, time);
    return range->text == NULL ||
           (!__builtin_sub_overflow(MAX(time, builder->first_time), builder->first_time, &offset) &&
            offset >= range->start && offset < range->end);
}

gint64 mp_sample_kept_time(const MpSampleBuilder *builder, gint64 start, gint64 end)
{
    const MpTimeRange *range = &builder->options->time;

    if (range->text == NULL)
        return end - start;
    start = MAX(start - builder->first_time, range->start);
    end = MIN(end - builder->first_time, range->end);
    return MAX(end - start, 0);
}

MpNodeId mp_sample_root(MpSampleBuilder *builder, const MpLabelText *labels, guint count)
{
    MpProfile *profile = builder->profile;
    g_autofree MpLabel *pooled = g_new(MpLabel, count);
    guint kept = 0;

    for (guint i = 0; i < count; i++) {
        if (labels[i].key.len > 0)
            pooled[kept++] = (MpLabel){ mp_profile_string(profile, labels[i].key),
                                        mp_profile_string(profile, labels[i].value) };
    }
    return mp_stacks_root(&profile->stacks, pooled, kept);
}

static MpLabelText label_if_known(const char *key, MpText value)
{
    return (MpLabelText){ mp_text(value.len > 0 ? key : NULL), value };
}

MpNodeId mp_sample_thread_root(MpSampleBuilder *builder, const MpThreadLabels *thread)
{
    const MpLabelText labels[] = { label_if_known("comm", thread->name),
                                   label_if_known("pid", thread->pid),
                                   label_if_known("thread", thread->tid),
                                   label_if_known("cpu", thread->cpu) };

    return mp_sample_root(builder, labels, G_N_ELEMENTS(labels));
}

gboolean mp_sample_grow(MpSampleBuilder *builder)
{
    if (builder->capacity == MP_MAX_STACK_FRAMES)
        return FALSE;
    builder->capacity = MIN(builder->capacity * 2 + 256, MP_MAX_STACK_FRAMES);
    builder->frames = g_renew(MpFrame, builder->frames, builder->capacity);
    builder->path = g_renew(MpNodeId, builder->path, builder->capacity);
    return TRUE;
}

/* The outer frames are mostly those of the sample before, and then need no lookup. */
void mp_sample_place(MpSampleBuilder *builder, MpNodeId root)
{
    MpStacks *stacks = &builder->profile->stacks;
    gsize count = builder->count;
    MpNodeId node = root;
    gsize depth = 0;

    for (; depth < MIN(count, builder->path_len); depth++) {
        MpNode known = stacks->nodes[builder->path[depth]];

        if (known.parent != node || known.item != builder->frames[count - 1 - depth].function)
            break;
        node = builder->path[depth];
    }
    for (; depth < count; depth++) {
        node = mp_stacks_child(stacks, node, builder->frames[count - 1 - depth].function);
        builder->path[depth] = node;
    }
    builder->path_len = count;
    builder->node = node;
}

gboolean mp_sample_is_too_deep(MpSampleBuilder *builder, MpNodeId node)
{
    const MpStacks *stacks = &builder->profile->stacks;
    guint32 known = builder->depths->len;

    if (node >= known)
        g_array_set_size(builder->depths, node + 1);

    guint32 *depths = &g_array_index(builder->depths, guint32, 0);
    for (MpNodeId id = known; id <= node; id++)
        depths[id] = mp_node_is_root(stacks->nodes[id]) ? 0 : depths[stacks->nodes[id].parent] + 1;
    return depths[node] > MP_MAX_STACK_FRAMES;
}

/* Under recursion a line is on the stack many times; one that is running is not also waiting. */
static gboolean add_to_lines(MpSampleBuilder *builder, MpMetric *metric, gint64 cost)
{
    gsize n_lines = builder->profile->lines->len;

    if (n_lines > builder->n_line_marks) {
        builder->line_marks =
            mp_array_grow(builder->line_marks, builder->n_line_marks, 2 * n_lines, sizeof(guint64));
        builder->n_line_marks = 2 * n_lines;
    }
    builder->n_costs++;
    for (gsize i = 0; i < builder->count; i++) {
        guint32 line = builder->frames[i].line;

        if (line == MP_NONE || builder->line_marks[line] == builder->n_costs)
            continue;
        builder->line_marks[line] = builder->n_costs;
        if (!mp_metric_add(metric, i == 0 ? MP_COLUMN_LINE : MP_COLUMN_LINE_CALLED, line, cost))
            return FALSE;
    }
    return TRUE;
}

gboolean mp_sample_add_cost(MpSampleBuilder *builder, MpMetric *metric, gint64 cost)
{
    if (builder->node == MP_NONE)
        return !__builtin_add_overflow(metric->filtered_out, cost, &metric->filtered_out);
    return mp_metric_add(metric, MP_COLUMN_NODE, builder->node, cost) &&
           (cost == 0 || builder->profile->lines->len == 0 || add_to_lines(builder, metric, cost));
}

/*
 * A line's calls cost what its outermost frames do, less its self cost. Nodes are visited depth
 * first, and @depths counts each line's frames on the way to the current one.
 */
gboolean mp_sample_add_line_tree(MpSampleBuilder *builder, MpMetric *metric, const MpLineNode *tree,
                                 guint32 count)
{
    guint32 n_lines = builder->profile->lines->len;
    if (n_lines == 0)
        return TRUE;

    /* These hold one more than an index. The last item stands for the parent of the roots. */
    g_autofree guint32 *first_child = MP_NEW_ARRAY(guint32, (gsize)count + 1);
    g_autofree guint32 *sibling = MP_NEW_ARRAY(guint32, count);
    g_autofree gint64 *inclusive = MP_NEW_ARRAY(gint64, (gsize)count + 1);
    g_autofree guint32 *depths = MP_NEW_ARRAY(guint32, n_lines);
    g_autofree gint64 *called = MP_NEW_ARRAY(gint64, n_lines);

    for (guint32 i = count; i-- > 0;) {
        guint32 parent = MIN(tree[i].parent, count);

        inclusive[i] += tree[i].self;
        inclusive[parent] += inclusive[i];
        sibling[i] = first_child[parent];
        first_child[parent] = i + 1;
    }
    for (guint32 i = count; i != count || first_child[count] != 0;) {
        if (first_child[i] != 0) {
            guint32 child = first_child[i] - 1, line = tree[child].line;

            first_child[i] = sibling[child];
            i = child;
            if (line == MP_NONE)
                continue;
            called[line] += (depths[line]++ == 0 ? inclusive[i] : 0) - tree[i].self;
            if (!mp_metric_add(metric, MP_COLUMN_LINE, line, tree[i].self))
                return FALSE;
        } else {
            if (tree[i].line != MP_NONE)
                depths[tree[i].line]--;
            i = MIN(tree[i].parent, count);
        }
    }
    for (guint32 line = 0; line < n_lines; line++) {
        if (!mp_metric_add(metric, MP_COLUMN_LINE_CALLED, line, called[line]))
            return FALSE;
    }
    return TRUE;
}

/* Until now every sample weighed one period, so the squares follow from the costs. */
static void start_squares(const MpProfile *profile, MpMetric *metric)
{
    for (MpNodeId node = profile->stacks.count; node-- > 0;) {
        mp_metric_add_squares(metric, node,
                              (double)metric->period *
                                  (double)mp_metric_get(metric, MP_COLUMN_NODE, node));
    }
    metric->period = 0;
}

gboolean mp_sample_add_samples(MpSampleBuilder *builder, MpMetric *metric, gint64 cost,
                               gint64 count)
{
    gint64 weight = count == 1 ? cost : cost / count;
    gboolean is_whole = weight > 0 && weight * count == cost;

    if (cost == 0 || builder->node == MP_NONE)
        return mp_sample_add_cost(builder, metric, cost);
    if (is_whole && !mp_metric_has(metric, MP_COLUMN_NODE))
        metric->period = weight;
    if (metric->squares == NULL && (!is_whole || weight != metric->period))
        start_squares(builder->profile, metric);
    if (metric->squares != NULL)
        mp_metric_add_squares(metric, builder->node, (double)cost * (double)cost / (double)count);
    return mp_sample_add_cost(builder, metric, cost);
}

gboolean mp_sample_lacks_time(const MpSampleBuilder *builder, MpPosition at, GError **error)
{
    return builder->options->time.text == NULL ||
           mp_fail_at(error, MP_ERROR_USAGE, at,
                      "--time: expected a sample with a time, found none");
}

gboolean mp_sample_warn_if_out_of_range(MpProfile *profile)
{
    const MpMetric *metric = mp_profile_metric(profile, profile->default_metric);
    MpCost span = (MpCost)profile->origin.end - (MpCost)profile->origin.start;
    MpNumberText room;

    if (metric->filtered_out == 0 || mp_metric_has(metric, MP_COLUMN_NODE))
        return FALSE;
    mp_warn(profile->warnings, MP_WARNING_NO_COST,
            "no sample is in the range of --time; the last is %s after the first",
            mp_format_cost(&room, span, (MpUnit){ MP_NANOSECONDS }).data);
    return TRUE;
}

void mp_sample_warn_if_no_cost(MpProfile *profile, const char *message)
{
    if (!mp_sample_warn_if_out_of_range(profile) &&
        !mp_metric_has(mp_profile_metric(profile, profile->default_metric), MP_COLUMN_NODE))
        mp_warn(profile->warnings, MP_WARNING_NO_COST, "%s", message);
}

MpText mp_format_position(MpNumberText *room, double line, double column)
{
    if (!(line >= 1 && line < MP_NONE))
        return mp_text(NULL);
    if (column >= 1 && column < MP_NONE)
        g_snprintf(room->bytes, sizeof room->bytes, ":%u:%u", (guint)line, (guint)column);
    else
        g_snprintf(room->bytes, sizeof room->bytes, ":%u", (guint)line);
    return mp_text(room->bytes);
}

gboolean mp_fail_too_deep(GError **error, MpPosition at)
{
    return mp_fail_at(error, MP_ERROR_TOO_LARGE, at,
                      "expected a stack of at most 1,000,000 frames, found a deeper one");
}
