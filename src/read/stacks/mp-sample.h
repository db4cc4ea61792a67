/* One sample on its way into a profile's stack tree, for formats that give frames leaf first. */
#pragma once
#include "base/mp-error.h"
#include "model/mp-profile.h"

/* The symbol of a frame that has none. Such frames are told apart by their object. */
#define MP_UNKNOWN_SYMBOL "[unknown]"

typedef struct {
    MpFunctionId function;
    guint32 line; /* an index into the profile's lines, or MP_NONE */
} MpFrame;

/* All zero but @profile is an empty sample. Set @count to 0 to begin the next one. */
typedef struct {
    MpProfile *profile;
    MpFrame *frames; /* leaf first */
    gsize count;

    /* Private. */
    gsize capacity;
    MpNodeId node;
    MpNodeId *path; /* the nodes of the sample placed last, root first */
    gsize path_len;
    guint64 *line_marks; /* by line: the charge that it last had a part in */
    gsize n_line_marks;
    guint64 charges;
} MpSample;

/* For mp_sample_push alone. */
gboolean mp_sample_grow(MpSample *sample);

/* Adds the caller of the frames so far. FALSE if that is more than MP_MAX_STACK_FRAMES. */
G_GNUC_WARN_UNUSED_RESULT static inline gboolean mp_sample_push(MpSample *sample, MpFrame frame)
{
    if (sample->count == sample->capacity && !mp_sample_grow(sample))
        return FALSE;
    sample->frames[sample->count++] = frame;
    return TRUE;
}

/* Finds or adds the sample's stack under @root. */
void mp_sample_place(MpSample *sample, MpNodeId root);

/* Adds @cost to the stack that was placed, and once to each of its lines. FALSE on overflow. */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_sample_charge(MpSample *sample, MpMetric *metric, gint64 cost);

void mp_sample_clear(MpSample *sample);

/* MP_ERROR_TOO_LARGE: a stack of more than MP_MAX_STACK_FRAMES at @at. Returns FALSE. */
gboolean mp_fail_too_deep(GError **error, MpPosition at);
