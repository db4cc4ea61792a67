/*
 * Stacks and costs from frames that open and close at given times. Times are in the metric's unit,
 * within MP_MAX_TIME of 0, and never go back within a thread. For --time, the reader first gives
 * the earliest and the latest to mp_sample_set_time.
 */
#pragma once
#include "read/mp-sample.h"

#define MP_MAX_TIME (G_MAXINT64 / 2)

typedef struct {
    MpSampleBuilder *builder;
    MpMetric *metric;
    MpPosition at; /* for errors */

    /* Private. */
    MpNodeId node;
    gint64 now;
    GArray *line_tree; /* MpLineNode, for each frame that was opened; NULL without lines */
    guint32 line_node;
} MpEventStack;

/* Starts a thread. The profile must have all of its lines by now. */
MpEventStack mp_event_stack(MpSampleBuilder *builder, MpMetric *metric, MpNodeId root,
                            MpPosition at);
void mp_event_stack_clear(MpEventStack *stack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpEventStack, mp_event_stack_clear)

/* That is a call, if the profile counts calls. */
gboolean mp_event_stack_open(MpEventStack *stack, MpFrame frame, gint64 time, GError **error);

/* Closes the innermost frame, which must exist. */
gboolean mp_event_stack_close(MpEventStack *stack, gint64 time, GError **error);

/* Returns the function of the innermost frame, or MP_NONE. */
MpFunctionId mp_event_stack_innermost(const MpEventStack *stack);

/* After the last frame was closed. */
gboolean mp_event_stack_finish(MpEventStack *stack, GError **error);
