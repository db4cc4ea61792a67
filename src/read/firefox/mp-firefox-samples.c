/* Adds the samples of threads whose tables are resolved. */
#include "read/firefox/mp-firefox.h"

#include <math.h>

/* What is known of one table's stacks. Threads may share the table, but not its nodes. */
typedef struct {
    const MpFirefoxThread *tables;
    MpNodeId *nodes;
    guint32 *owners;   /* one more than the number of the thread that each node is for */
    guint32 *path;     /* scratch */
    MpLineNode *lines; /* NULL if the profile has none */
} Stacks;

static Stacks stacks_of(const MpFirefox *file, const MpFirefoxThread *tables)
{
    guint count = tables->frames != NULL ? mp_firefox_length(tables, MP_FIREFOX_STACK_FRAME) : 0;
    Stacks stacks = { tables, MP_NEW_ARRAY(MpNodeId, count), MP_NEW_ARRAY(guint32, count),
                      MP_NEW_ARRAY(guint32, count) };

    if (file->builder.profile->lines->len > 0 && count > 0)
        stacks.lines = MP_NEW_ARRAY(MpLineNode, count);
    for (guint i = 0; stacks.lines != NULL && i < count; i++)
        stacks.lines[i] = (MpLineNode){ mp_firefox_index(tables, MP_FIREFOX_STACK_PREFIX, i),
                                        tables->frames[i].line };
    return stacks;
}

static void stacks_clear(Stacks *stacks)
{
    g_free(stacks->nodes);
    g_free(stacks->owners);
    g_free(stacks->path);
    g_free(stacks->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stacks, stacks_clear)

static gboolean add_lines(MpFirefox *file, const Stacks *stacks, MpMetric *metric, GError **error)
{
    return stacks->lines == NULL ||
           mp_sample_add_line_tree(&file->builder, metric, stacks->lines,
                                   mp_firefox_length(stacks->tables, MP_FIREFOX_STACK_FRAME)) ||
           mp_fail_overflow(error, stacks->tables->end);
}

/* Returns the node of @stack under @root, the root of the thread @owner; MP_NONE if too deep. */
static MpNodeId find_node(MpSampleBuilder *builder, Stacks *stacks, guint32 stack, guint32 owner,
                          MpNodeId root)
{
    guint32 depth = 0;

    for (; stack != MP_NONE && stacks->owners[stack] != owner;
         stack = mp_firefox_index(stacks->tables, MP_FIREFOX_STACK_PREFIX, stack))
        stacks->path[depth++] = stack;

    MpNodeId node = stack != MP_NONE ? stacks->nodes[stack] : root;
    while (depth > 0 && node != MP_NONE) {
        stack = stacks->path[--depth];
        stacks->nodes[stack] = node =
            mp_sample_child(builder, node, stacks->tables->frames[stack].function);
        stacks->owners[stack] = owner;
    }
    return node;
}

static gint64 to_nanoseconds(double milliseconds)
{
    return llround(fmax(-0x1p61, fmin(milliseconds * MP_NANOSECONDS_PER_MS, 0x1p61)));
}

static gboolean set_time(MpFirefox *file, double time)
{
    return mp_sample_set_time(&file->builder, file->clock,
                              to_nanoseconds(file->start_time) + to_nanoseconds(time));
}

static void set_time_span(MpFirefox *file)
{
    double first = NAN, last = NAN;

    for (guint t = 0; t < file->threads->len; t++) {
        first = fmin(first, mp_firefox_thread(file, t)->first_time);
        last = fmax(last, mp_firefox_thread(file, t)->last_time);
    }
    if (!isnan(first) && !isnan(last)) {
        set_time(file, first);
        set_time(file, last);
    }
}

static MpNodeId root_of(MpFirefox *file, const MpFirefoxThread *thread)
{
    MpThreadLabels labels = { .pid = mp_pooled_text(thread->pid),
                              .tid = mp_pooled_text(thread->name) };

    if (thread->tid != NULL) {
        labels.name = labels.tid;
        labels.tid = mp_pooled_text(thread->tid);
    }
    return mp_sample_thread_root(&file->builder, &labels);
}

/* Weights in bytes are those of single allocations. Others are times, or numbers of samples. */
static gboolean add_thread(MpFirefox *file, const MpFirefoxThread *thread, Stacks *stacks,
                           MpMetric *metric, double factor, GError **error)
{
    MpSampleBuilder *builder = &file->builder;
    const GArray *times = thread->columns[MP_FIREFOX_SAMPLE_TIME];
    gboolean in_bytes = strcmp(metric->unit.name, MP_BYTES) == 0;
    MpNodeId root = root_of(file, thread);

    if (times == NULL && !mp_sample_lacks_time(builder, thread->end, error))
        return FALSE;
    for (guint i = 0; i < mp_firefox_length(thread, MP_FIREFOX_SAMPLE_STACK); i++) {
        guint32 stack = mp_firefox_index(thread, MP_FIREFOX_SAMPLE_STACK, i);
        double cost = round(mp_firefox_weight(thread, i) * factor);

        if (cost == 0)
            continue;
        mp_sample_place_at(builder, find_node(builder, stacks, stack, thread->number + 1, root));
        if (builder->node == MP_NONE)
            return mp_fail_too_deep(error, thread->end);
        if (times != NULL && !set_time(file, g_array_index(times, double, i)))
            mp_sample_leave_out(builder);
        if (!(fabs(cost) < (double)G_MAXINT64) ||
            !(in_bytes ? mp_sample_add_samples(builder, metric, (gint64)cost, 1)
                       : mp_sample_add_cost(builder, metric, (gint64)cost)))
            return mp_fail_overflow(error, thread->end);
        metric->samples += in_bytes && builder->node != MP_NONE;
        if (stacks->lines != NULL && stack != MP_NONE && builder->node != MP_NONE)
            stacks->lines[stack].self += (gint64)cost;
    }
    return TRUE;
}

gboolean mp_firefox_add_samples(MpFirefox *file, const MpMetric *like, double factor,
                                GError **error)
{
    MpMetric *metric = mp_profile_add_metric(file->builder.profile, like);
    g_auto(Stacks) shared = stacks_of(file, &file->shared);

    set_time_span(file);
    for (guint t = 0; t < file->threads->len; t++) {
        MpFirefoxThread *thread = mp_firefox_thread(file, t);
        if (mp_firefox_length(thread, MP_FIREFOX_SAMPLE_STACK) == 0)
            continue;

        g_auto(Stacks) own = stacks_of(file, thread);
        if (!add_thread(file, thread, thread->frames != NULL ? &own : &shared, metric, factor,
                        error) ||
            !add_lines(file, &own, metric, error))
            return FALSE;
    }
    return add_lines(file, &shared, metric, error);
}
