#include "read/stacks/mp-perf-frames.h"

#include "read/stacks/mp-perf-line.h"

/* Code that is compiled as it runs can make every line new. */
#define MAX_MEMO_BYTES ((gsize)24 << 20)

typedef enum {
    FRAME_COMPLETE,
    FRAME_INLINED, /* its object is that of the containing function, which comes later */
    FRAME_BARE,    /* no brackets: no dso field, a cut line, or "(inlined)" on the next line */
} FrameKind;

typedef struct {
    guint64 address;
    const char *symbol;    /* pooled; unless it is whole */
    MpFunctionId function; /* if it is whole */
    FrameKind kind;
} KnownFrame;

/* A frame of this record that needs the lines after it to be understood. */
typedef struct {
    guint32 position;
    guint32 known;
    FrameKind kind;
    gsize input_line;
    const char *file; /* from the srcline field, or NULL */
    guint32 number;
} PendingFrame;

MpPerfFrames mp_perf_frames_new(MpReading *reading)
{
    return (MpPerfFrames){ .sample = mp_sample_builder(reading),
                           .known = g_array_new(FALSE, FALSE, sizeof(KnownFrame)),
                           .open = g_array_new(FALSE, FALSE, sizeof(PendingFrame)) };
}

void mp_perf_frames_clear(MpPerfFrames *frames)
{
    mp_sample_builder_clear(&frames->sample);
    mp_memo_clear(&frames->lines);
    g_array_unref(frames->known);
    g_array_unref(frames->open);
}

void mp_perf_frames_begin(MpPerfFrames *frames)
{
    mp_sample_begin(&frames->sample);
    if (frames->open->len > 0)
        g_array_set_size(frames->open, 0);
}

/* Lines can be forgotten only while no frame refers to them, so a full memo goes line by line. */
guint mp_perf_frames_take_lines(MpPerfFrames *frames, MpText *block, MpText *out_lines,
                                guint32 *out_ids)
{
    gboolean is_full = frames->lines.bytes > MAX_MEMO_BYTES;
    guint count = 0;

    if (is_full && frames->sample.count == 0) {
        mp_memo_clear(&frames->lines);
        g_array_set_size(frames->known, 0);
    }
    while (count < (is_full ? 1 : MP_MEMO_BATCH) && block->len > 0)
        out_lines[count++] = mp_text_take_line(block);
    mp_memo_find_batch(&frames->lines, out_lines, count, out_ids);
    for (guint i = 0; i < count; i++) {
        if (out_ids[i] != MP_NONE)
            mp_prefetch(&g_array_index(frames->known, KnownFrame, out_ids[i]));
    }
    return count;
}

/* Returns an index into the known frames, or MP_NONE if @line is no frame. */
static guint32 parse_new_frame(MpPerfFrames *frames, MpText line)
{
    MpPerfFrame frame;

    if (mp_text_has_nul(line) || !mp_perf_parse_frame(line, &frame))
        return MP_NONE;

    MpProfile *profile = frames->sample.profile;
    KnownFrame known = { .address = frame.address, .function = MP_NONE };
    if (frame.symbol.len == 0)
        frame.symbol = mp_text(MP_UNKNOWN_SYMBOL);
    if (frame.has_brackets && !frame.is_inlined) {
        known.function = mp_profile_intern(
            profile, &(MpFunctionKey){ .symbol = frame.symbol, .object = frame.object });
        frames->has_objects = TRUE;
    } else {
        known.symbol = mp_profile_string(profile, frame.symbol);
        known.kind = frame.is_inlined ? FRAME_INLINED : FRAME_BARE;
    }
    g_array_append_val(frames->known, known);
    return mp_memo_add(&frames->lines, line);
}

static PendingFrame *open_last_frame(MpPerfFrames *frames, gsize input_line)
{
    GArray *open = frames->open;
    PendingFrame frame = { .position = (guint32)frames->sample.count - 1,
                           .known = frames->last_known,
                           .kind =
                               g_array_index(frames->known, KnownFrame, frames->last_known).kind,
                           .input_line = input_line };

    if (open->len == 0 ||
        g_array_index(open, PendingFrame, open->len - 1).position != frame.position)
        g_array_append_val(open, frame);
    return &g_array_index(open, PendingFrame, open->len - 1);
}

gboolean mp_perf_fail_frame(GError **error, MpPosition at, MpText line)
{
    return mp_fail_expected(error, at, "a frame: an address, a symbol and an object",
                            mp_text_trim(line));
}

gboolean mp_perf_frames_add(MpPerfFrames *frames, MpText line, guint32 id, const MpPosition *at,
                            GError **error)
{
    MpSampleBuilder *sample = &frames->sample;
    gboolean follows_open =
        sample->count > 0 && sample->frames[sample->count - 1].function == MP_NONE;

    if (id == MP_NONE)
        id = mp_memo_find(&frames->lines, line);
    if (id == MP_NONE)
        id = parse_new_frame(frames, line);
    if (id == MP_NONE)
        return mp_perf_fail_frame(error, *at, line);

    const KnownFrame *known = &g_array_index(frames->known, KnownFrame, id);
    if (!mp_sample_push(sample, (MpFrame){ known->function, MP_NONE }))
        return mp_fail_too_deep(error, *at);
    frames->last_known = id;
    if (known->kind != FRAME_COMPLETE || follows_open)
        open_last_frame(frames, at->line);
    return TRUE;
}

/* The usual rest is a frame and no more, which is then known without a search. */
gboolean mp_perf_frames_add_from_header(MpPerfFrames *frames, MpText rest, const MpPosition *at,
                                        GError **error)
{
    guint32 id = mp_memo_find(&frames->lines, rest);
    MpText frame = id != MP_NONE ? rest : mp_perf_find_frame(rest);

    return frame.len == 0 || mp_perf_frames_add(frames, frame, id, at, error);
}

void mp_perf_frames_add_source(MpPerfFrames *frames, MpText line, gsize input_line,
                               gboolean needs_lines)
{
    if (frames->sample.count == 0)
        return;

    PendingFrame *frame = open_last_frame(frames, input_line);
    line = mp_text_trim(line);
    if (mp_text_take_suffix(&line, " (inlined)") && frame->kind == FRAME_BARE)
        frame->kind = FRAME_INLINED;

    const char *colon = mp_text_find_last(line, ':');
    gint64 number;
    if (needs_lines && colon != NULL && !mp_text_has_nul(line) &&
        mp_text_to_count(mp_text_between(colon + 1, mp_text_end(line)), &number) && number > 0 &&
        number <= G_MAXUINT32) {
        frame->file = mp_profile_string(frames->sample.profile, mp_text_between(line.data, colon));
        frame->number = (guint32)number;
    }
}

/* Outermost first: an inlined frame is in the function of the next frame, at the same address. */
gboolean mp_perf_frames_close(MpPerfFrames *frames, const char *path, GError **error)
{
    MpProfile *profile = frames->sample.profile;
    const char *outer_object = NULL;
    guint64 outer_address = 0;

    for (guint i = frames->open->len; i-- > 0;) {
        const PendingFrame *open = &g_array_index(frames->open, PendingFrame, i);
        const KnownFrame *known = &g_array_index(frames->known, KnownFrame, open->known);
        MpFrame *frame = &frames->sample.frames[open->position];

        if (open->kind == FRAME_BARE && frames->has_objects) {
            return mp_fail_expected(error, (MpPosition){ path, open->input_line, 0 },
                                    "a frame that ends in its object in brackets",
                                    mp_text_trim(mp_memo_text(&frames->lines, open->known)));
        }
        if (open->kind == FRAME_COMPLETE) {
            outer_object = profile->functions[known->function].object;
            outer_address = known->address;
        } else {
            outer_object = known->address == outer_address ? outer_object : NULL;
            frame->function = mp_profile_intern(
                profile, &(MpFunctionKey){ .symbol = mp_pooled_text(known->symbol),
                                           .object = mp_pooled_text(outer_object) });
        }
        if (open->file != NULL)
            frame->line = mp_profile_line(profile, frame->function, open->file, open->number);
    }
    return TRUE;
}
