#include "read/stacks/mp-perf-frames.h"

#include "read/stacks/mp-perf-line.h"
#include "read/stacks/mp-perf-quality.h"

/* Code that is compiled as it runs can make every line new. */
#define MAX_MEMO_BYTES ((gsize)24 << 20)

#define MIN_REVERSED_RECORDS 3

typedef enum {
    FRAME_COMPLETE,
    FRAME_INLINED, /* its object is that of the containing function, which comes later */
    FRAME_BARE,    /* no brackets: no dso field, a cut line, or "(inlined)" on the next line */
} FrameKind;

typedef struct {
    guint64 address;
    const char *symbol;    /* pooled; unless it is complete */
    MpFunctionId function; /* if it is complete */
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
                           .pending = g_array_new(FALSE, FALSE, sizeof(PendingFrame)),
                           .by_symbol = g_hash_table_new(g_str_hash, g_str_equal) };
}

void mp_perf_frames_clear(MpPerfFrames *frames)
{
    mp_sample_builder_clear(&frames->sample);
    mp_memo_clear(&frames->lines);
    g_array_unref(frames->known);
    g_array_unref(frames->pending);
    g_hash_table_unref(frames->by_symbol);
}

gboolean mp_perf_frames_look_reversed(MpText head)
{
    gboolean first_is_stub = FALSE, last_is_stub = FALSE, last_is_known = FALSE;
    gint depth = 0, votes = 0;

    while (head.len > 0) {
        MpText line = mp_text_take_line(&head);
        MpPerfFrame frame;

        if (mp_text_has_prefix(line, "\t") && mp_perf_parse_frame(line, &frame)) {
            g_autofree char *symbol = mp_text_dup(frame.symbol);

            last_is_stub = mp_perf_is_entry_stub(symbol);
            last_is_known = frame.symbol.len > 0;
            first_is_stub = depth++ == 0 ? last_is_stub : first_is_stub;
        } else if (line.len == 0 && depth > 0) {
            votes += (first_is_stub && last_is_known) - last_is_stub;
            depth = 0;
        }
    }
    return votes >= MIN_REVERSED_RECORDS;
}

void mp_perf_frames_begin(MpPerfFrames *frames)
{
    mp_sample_begin(&frames->sample);
    if (frames->pending->len > 0)
        g_array_set_size(frames->pending, 0);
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

/* The function with @symbol that was seen first, or MP_NONE. */
static MpFunctionId find_by_symbol(const MpPerfFrames *frames, MpText symbol)
{
    g_autofree char *text = mp_text_dup(symbol);

    return GPOINTER_TO_UINT(g_hash_table_lookup(frames->by_symbol, text)) - 1;
}

/* A function whose frames have had no object gets the first object that it is seen in. */
static MpFunctionId intern_function(MpPerfFrames *frames, const MpFunctionKey *key)
{
    MpProfile *profile = frames->sample.profile;
    MpFunctionId id = mp_profile_find_function(profile, key);

    if (id != MP_NONE || mp_text_is(key->symbol, MP_UNKNOWN_SYMBOL))
        return id != MP_NONE ? id : mp_profile_intern(profile, key);

    MpFunctionId first = find_by_symbol(frames, key->symbol);
    if (first != MP_NONE && profile->functions[first].object == NULL) {
        mp_profile_relocate_function(profile, first, NULL, mp_profile_string(profile, key->object));
        return first;
    }
    id = mp_profile_intern(profile, key);
    if (first == MP_NONE)
        g_hash_table_insert(frames->by_symbol, (gpointer)profile->functions[id].symbol,
                            GUINT_TO_POINTER(id + 1));
    return id;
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
        known.function = intern_function(
            frames, &(MpFunctionKey){ .symbol = frame.symbol, .object = frame.object });
        frames->has_objects = TRUE;
    } else {
        known.symbol = mp_profile_string(profile, frame.symbol);
        known.kind = frame.is_inlined ? FRAME_INLINED : FRAME_BARE;
    }
    g_array_append_val(frames->known, known);
    return mp_memo_add(&frames->lines, line);
}

static PendingFrame *defer_last_frame(MpPerfFrames *frames, gsize input_line)
{
    GArray *pending = frames->pending;
    PendingFrame frame = { .position = (guint32)frames->sample.count - 1,
                           .known = frames->last_known,
                           .kind =
                               g_array_index(frames->known, KnownFrame, frames->last_known).kind,
                           .input_line = input_line };

    if (pending->len == 0 ||
        g_array_index(pending, PendingFrame, pending->len - 1).position != frame.position)
        g_array_append_val(pending, frame);
    return &g_array_index(pending, PendingFrame, pending->len - 1);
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
    gboolean follows_pending =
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
    if (known->kind != FRAME_COMPLETE || follows_pending || frames->are_reversed)
        defer_last_frame(frames, at->line);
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

void mp_perf_frames_add_source(MpPerfFrames *frames, MpText line, gsize input_line)
{
    if (frames->sample.count == 0)
        return;

    PendingFrame *frame = defer_last_frame(frames, input_line);
    line = mp_text_trim(line);
    if (mp_text_take_suffix(&line, " (inlined)") && frame->kind == FRAME_BARE)
        frame->kind = FRAME_INLINED;

    const char *colon = mp_text_find_last(line, ':');
    gint64 number;
    if (frames->sample.options->needs_lines && colon != NULL && !mp_text_has_nul(line) &&
        mp_text_to_count(mp_text_between(colon + 1, mp_text_end(line)), &number) && number > 0 &&
        number <= G_MAXUINT32) {
        frame->file = mp_profile_string(frames->sample.profile, mp_text_between(line.data, colon));
        frame->number = (guint32)number;
    }
}

/*
 * perf prints "(inlined)" for the outermost frame at an address too, if the debug information has
 * another name for it than the symbol table, as for a compiler's clone. Then no frame there has an
 * object, and only other frames with the same symbol can tell it.
 */
static MpFunctionId find_without_object(MpPerfFrames *frames, MpText symbol, guint32 position)
{
    const MpSampleBuilder *sample = &frames->sample;
    MpFunctionKey key = { .symbol = symbol };
    MpFunctionId caller =
        position + 1 < sample->count ? sample->frames[position + 1].function : MP_NONE;
    MpFunctionId id = MP_NONE;

    if (caller != MP_NONE) {
        key.object = mp_pooled_text(sample->profile->functions[caller].object);
        id = mp_profile_find_function(sample->profile, &key);
    }
    if (id == MP_NONE)
        id = find_by_symbol(frames, symbol);
    return id != MP_NONE ? id : intern_function(frames, &(MpFunctionKey){ .symbol = symbol });
}

/* All of them are pending, so that the two arrays are alike. */
static void reverse_frames(MpPerfFrames *frames)
{
    PendingFrame *pending = &g_array_index(frames->pending, PendingFrame, 0);

    for (guint32 i = 0, k = frames->pending->len; i < k--; i++) {
        PendingFrame first = pending[i];
        MpFrame frame = frames->sample.frames[i];

        pending[i] = pending[k];
        pending[i].position = i;
        pending[k] = first;
        pending[k].position = k;
        frames->sample.frames[i] = frames->sample.frames[k];
        frames->sample.frames[k] = frame;
    }
}

static void drop_unresolved(MpSampleBuilder *sample)
{
    gsize kept = 0;

    for (gsize i = 0; i < sample->count; i++) {
        if (sample->frames[i].function != MP_NONE)
            sample->frames[kept++] = sample->frames[i];
    }
    sample->count = kept;
}

/* Outermost first. Frames at one address are inlined into the outermost, unless that recurses. */
gboolean mp_perf_frames_close(MpPerfFrames *frames, const char *path, GError **error)
{
    MpProfile *profile = frames->sample.profile;
    gboolean folds = frames->sample.options->inlining == MP_INLINE_FOLD;
    KnownFrame outer = { 0 };
    guint32 outer_id = MP_NONE;

    if (frames->are_reversed && frames->pending->len > 0)
        reverse_frames(frames);
    for (guint i = frames->pending->len; i-- > 0;) {
        const PendingFrame *pending = &g_array_index(frames->pending, PendingFrame, i);
        const KnownFrame *known = &g_array_index(frames->known, KnownFrame, pending->known);
        MpFrame *frame = &frames->sample.frames[pending->position];
        gboolean is_inlined = pending->kind == FRAME_INLINED && outer_id != MP_NONE &&
                              outer_id != pending->known && outer.address == known->address;

        if (pending->kind == FRAME_BARE && frames->has_objects) {
            return mp_fail_expected(error, (MpPosition){ path, pending->input_line, 0 },
                                    "a frame that ends in its object in brackets",
                                    mp_text_trim(mp_memo_text(&frames->lines, pending->known)));
        }
        if (!is_inlined) {
            outer = *known;
            outer_id = pending->known;
        }
        if (is_inlined && folds)
            continue;
        if (pending->kind != FRAME_COMPLETE) {
            MpFunctionKey key = { .symbol = mp_pooled_text(known->symbol) };

            if (outer.function != MP_NONE)
                key.object = mp_pooled_text(profile->functions[outer.function].object);
            frame->function = key.object.len > 0 || pending->kind == FRAME_BARE
                                  ? intern_function(frames, &key)
                                  : find_without_object(frames, key.symbol, pending->position);
            profile->functions[frame->function].inlined |= is_inlined;
        }
        if (pending->file != NULL)
            frame->line = mp_profile_line(profile, frame->function, pending->file, pending->number);
    }
    if (folds && frames->pending->len > 0)
        drop_unresolved(&frames->sample);
    return TRUE;
}
