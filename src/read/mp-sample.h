/*
 * The one way from samples to a profile's stack tree. For each sample, a reader gives:
 *
 *   1. its time, if it has one:  mp_sample_set_time, which may say that its stack is not needed;
 *   2. its labels:               mp_sample_root or mp_sample_thread_root;
 *   3. its stack:                mp_sample_begin, mp_sample_push for each frame, mp_sample_place;
 *                                or mp_sample_child for each node of a tree, and then
 *                                mp_sample_place_at;
 *   4. its values:               mp_sample_add_samples or mp_sample_add_cost, for each metric.
 *
 * Roots and nodes stay valid, so a reader may keep them for threads and stacks that come again.
 */
#pragma once
#include "read/mp-reader.h"

/* The symbol of a frame or span whose name is empty. */
#define MP_UNNAMED_SYMBOL "(unnamed)"

typedef struct {
    MpFunctionId function;
    guint32 line; /* an index into the profile's lines, or MP_NONE */
} MpFrame;

typedef struct {
    MpText key, value;
} MpLabelText;

/* The labels of a thread, in the order of their keys: comm, pid, thread and cpu. */
typedef struct {
    MpText name, pid, tid, cpu;
} MpThreadLabels;

typedef struct {
    MpProfile *profile;
    const MpReadOptions *options;
    MpFrame *frames; /* leaf first; a reader may change them before it places the sample */
    gsize count;
    MpNodeId node; /* where the sample was placed */

    /* Private. */
    gsize capacity;
    MpNodeId *path; /* the nodes of the frames that were placed last, root first */
    gsize path_len;
    GArray *depths;      /* guint32, by node; only for a tree that is large enough to be too deep */
    guint64 *line_marks; /* by line: the number of the last cost that it had a part in */
    gsize n_line_marks;
    guint64 n_costs;
    gboolean has_time;
    gint64 first_time;
} MpSampleBuilder;

MpSampleBuilder mp_sample_builder(MpReading *reading);
void mp_sample_builder_clear(MpSampleBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpSampleBuilder, mp_sample_builder_clear)

/*
 * Notes a sample's @time, in nanoseconds, and returns whether --time keeps it. That counts from
 * the first time given, so a reader whose samples are out of order gives the earliest first.
 * With MP_CLOCK_NONE, times only have a meaning within the file.
 */
gboolean mp_sample_set_time(MpSampleBuilder *builder, MpClock clock, gint64 time);

/* After the first time was set: how much of the time from @start to @end --time keeps. */
gint64 mp_sample_kept_time(const MpSampleBuilder *builder, gint64 start, gint64 end);

/* Finds or adds the root for @labels, in any order. Those with an empty key are left out. */
MpNodeId mp_sample_root(MpSampleBuilder *builder, const MpLabelText *labels, guint count);

/* As mp_sample_root. Empty fields are left out. */
MpNodeId mp_sample_thread_root(MpSampleBuilder *builder, const MpThreadLabels *thread);

static inline void mp_sample_begin(MpSampleBuilder *builder)
{
    builder->count = 0;
}

/* For mp_sample_push alone. */
gboolean mp_sample_grow(MpSampleBuilder *builder);

/* Adds the caller of the frames so far. FALSE if that is more than MP_MAX_STACK_FRAMES. */
G_GNUC_WARN_UNUSED_RESULT
static inline gboolean mp_sample_push(MpSampleBuilder *builder, MpFrame frame)
{
    if (builder->count == builder->capacity && !mp_sample_grow(builder))
        return FALSE;
    builder->frames[builder->count++] = frame;
    return TRUE;
}

/* Finds or adds the stack of the pushed frames under @root. */
void mp_sample_place(MpSampleBuilder *builder, MpNodeId root);

/* For mp_sample_child alone. */
gboolean mp_sample_is_too_deep(MpSampleBuilder *builder, MpNodeId node);

/* Finds or adds @function under @parent. MP_NONE if that is more than MP_MAX_STACK_FRAMES deep. */
static inline MpNodeId mp_sample_child(MpSampleBuilder *builder, MpNodeId parent,
                                       MpFunctionId function)
{
    MpNodeId node = mp_stacks_child(&builder->profile->stacks, parent, function);

    return node > MP_MAX_STACK_FRAMES && mp_sample_is_too_deep(builder, node) ? MP_NONE : node;
}

/* Places a sample that has no frames of its own, and so no lines, at @node. */
static inline void mp_sample_place_at(MpSampleBuilder *builder, MpNodeId node)
{
    builder->count = 0;
    builder->node = node;
}

/* In place of a stack, for a sample that --time does not keep: its values count as filtered out. */
static inline void mp_sample_leave_out(MpSampleBuilder *builder)
{
    mp_sample_place_at(builder, MP_NONE);
}

/*
 * Adds @cost to the placed stack, and once to each of its lines. This is for measured costs, and
 * for sums of an unknown number of samples. FALSE on overflow.
 */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_sample_add_cost(MpSampleBuilder *builder, MpMetric *metric, gint64 cost);

/*
 * As mp_sample_add_cost, for @count samples, at least one, that weigh @cost together. The metric's
 * period is their weight as long as all weigh the same; after that it has sums of squared weights.
 * Use it for all of a metric's costs, or for none.
 */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_sample_add_samples(MpSampleBuilder *builder, MpMetric *metric, gint64 cost,
                               gint64 count);

/* A frame in a tree. Its @parent is an earlier one, or MP_NONE, and so may its @line be. */
typedef struct {
    guint32 parent, line;
    gint64 self;
} MpLineNode;

/* For samples that were placed at nodes: gives lines the costs of @tree. FALSE on overflow. */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_sample_add_line_tree(MpSampleBuilder *builder, MpMetric *metric, const MpLineNode *tree,
                                 guint32 count);

/* For a sample without a time: fails with MP_ERROR_USAGE if --time was given. */
gboolean mp_sample_lacks_time(const MpSampleBuilder *builder, MpPosition at, GError **error);

/* After the last sample: warns, and returns TRUE, if --time has left the default metric no cost. */
gboolean mp_sample_warn_if_out_of_range(MpProfile *profile);

/* As that, but a default metric that has no cost for another reason gets the warning @message. */
void mp_sample_warn_if_no_cost(MpProfile *profile, const char *message);

/* The variant for a definition at @line and @column, which count from 1. Either may be 0. */
MpText mp_format_position(MpNumberText *room, double line, double column);

/* MP_ERROR_TOO_LARGE: a stack of more than MP_MAX_STACK_FRAMES at @at. Returns FALSE. */
gboolean mp_fail_too_deep(GError **error, MpPosition at);
