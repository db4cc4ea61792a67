/*
 * Gathers the frames of one record of `perf script`. The same lines come again and again, so each
 * is parsed once and then known by its text.
 */
#pragma once
#include "read/mp-memo.h"
#include "read/mp-sample.h"

typedef struct {
    MpSampleBuilder sample; /* whole after mp_perf_frames_close */
    gboolean are_reversed;  /* they come outermost first */

    /* Private. */
    MpMemo lines;
    GArray *known; /* like the lines */
    GArray *pending;
    GHashTable *by_symbol; /* one function for each symbol, plus 1 */
    guint32 last_known;
    gboolean has_objects;
} MpPerfFrames;

MpPerfFrames mp_perf_frames_new(MpReading *reading);
void mp_perf_frames_clear(MpPerfFrames *frames);

/* Whether the records in @head have their outermost frame first, as a configuration can ask. */
gboolean mp_perf_frames_look_reversed(MpText head);

/* Drops the frames so far. */
void mp_perf_frames_begin(MpPerfFrames *frames);

/*
 * Takes lines from @block, at least one and at most MP_MEMO_BATCH, and returns how many. Their ids
 * are MP_NONE unless they are known to be frames, and hold until the next call.
 */
guint mp_perf_frames_take_lines(MpPerfFrames *frames, MpText *block, MpText *out_lines,
                                guint32 *out_ids);

/* Adds the caller of the frames so far. @id is that of @line, or MP_NONE. */
gboolean mp_perf_frames_add(MpPerfFrames *frames, MpText line, guint32 id, const MpPosition *at,
                            GError **error);

/* Adds the frame in a header's @rest, if there is one. */
gboolean mp_perf_frames_add_from_header(MpPerfFrames *frames, MpText rest, const MpPosition *at,
                                        GError **error);

/*
 * Takes the srcline field of the last frame: "file.c:8", perhaps with " (inlined)"; or
 * "object[address]" where the line is not known.
 */
void mp_perf_frames_add_source(MpPerfFrames *frames, MpText line, gsize input_line);

/* Resolves inlined frames, or drops them under --no-inline. */
gboolean mp_perf_frames_close(MpPerfFrames *frames, const char *path, GError **error);

/* MP_ERROR_MALFORMED: @line is no frame. Returns FALSE. */
gboolean mp_perf_fail_frame(GError **error, MpPosition at, MpText line);
