/*
 * The text of `perf script`. A record is a header line, then its frames leaf first, then a blank
 * line; without call chains it is the header alone.
 */
#include "read/mp-readers.h"
#include "read/stacks/mp-perf-events.h"
#include "read/stacks/mp-perf-frames.h"
#include "read/stacks/mp-perf-line.h"
#include "read/stacks/mp-perf-messages.h"
#include "read/stacks/mp-perf-quality.h"

typedef enum {
    BETWEEN_RECORDS,
    IN_RECORD,
    SKIPPING, /* a damaged record, or one that is no sample */
} State;

typedef struct {
    MpReading *reading;
    MpMemo tasks;
    GArray *roots; /* MpNodeId, like tasks */
    MpPerfEvents events;
    MpPerfMessages messages;
    MpPerfQuality quality;

    /* The fields that the file has, as its first records show them. */
    gboolean has_records, has_headers, has_time, has_event;

    State state;
    MpPosition start;
    guint32 event;
    gint64 period;
    MpNodeId root;
    gboolean is_in_range, is_chain, is_tabbed;
    GString *header_rest;
    MpPerfFrames frames;
} Perf;

static MpPosition here(const Perf *perf)
{
    return mp_input_position(perf->reading->input);
}

/* The header's own frame counts only if no call chain follows it. */
static gboolean add_header_frame(Perf *perf, GError **error)
{
    MpText rest = mp_string_text(perf->header_rest);

    return perf->frames.sample.count > 0 || rest.len == 0 ||
           mp_perf_frames_add_from_header(&perf->frames, rest, &perf->start, error);
}

static gboolean read_source_line(Perf *perf, MpText line, GError **error)
{
    if (!add_header_frame(perf, error))
        return FALSE;
    mp_perf_frames_add_source(&perf->frames, line, here(perf).line - 1);
    return TRUE;
}

static gboolean end_record(Perf *perf, GError **error)
{
    State state = perf->state;

    perf->state = BETWEEN_RECORDS;
    if (state != IN_RECORD)
        return TRUE;
    if (!add_header_frame(perf, error) ||
        !mp_perf_frames_close(&perf->frames, perf->start.path, error))
        return FALSE;

    MpSampleBuilder *sample = &perf->frames.sample;
    if (perf->is_in_range) {
        mp_sample_place(sample, perf->root);
        mp_perf_quality_count(&perf->quality, sample->node,
                              perf->is_chain ? MP_STACK_UNCHECKED : MP_STACK_NO_CHAIN);
    } else {
        mp_sample_leave_out(sample);
    }
    return mp_perf_events_add_sample(&perf->events, perf->event, sample, perf->period) ||
           mp_fail_overflow(error, perf->start);
}

/* Damage in the record that ends here is no reason to skip the one that follows. */
static gboolean finish_record(Perf *perf, GError **error)
{
    GError *damage = NULL;
    gboolean done = end_record(perf, &damage);

    mp_perf_frames_begin(&perf->frames);
    return done || mp_reading_skip(perf->reading, damage, error);
}

static gboolean choose_event(Perf *perf, const MpPerfHeader *header, GError **error)
{
    MpText name = header->event.len > 0 ? header->event : mp_text(MP_COUNT);
    gboolean has_period = header->period.len > 0;

    perf->period = 1;
    if (has_period && !mp_text_to_count(header->period, &perf->period))
        return mp_fail_expected(error, here(perf), "a period from 0 to 2^63-1", header->period);
    perf->event = mp_perf_events_find(&perf->events, name, has_period, here(perf), error);
    return perf->event != MP_NONE;
}

static MpNodeId find_root(Perf *perf, const MpPerfHeader *header)
{
    guint32 id = mp_memo_find(&perf->tasks, header->task);

    if (id != MP_NONE)
        return g_array_index(perf->roots, MpNodeId, id);

    MpNodeId root =
        mp_sample_thread_root(&perf->frames.sample, &(MpThreadLabels){ header->comm, header->pid,
                                                                       header->tid, header->cpu });
    g_array_append_val(perf->roots, root);
    mp_memo_add(&perf->tasks, header->task);
    return root;
}

static gboolean begin_record(Perf *perf, const MpPerfHeader *header, GError **error)
{
    MpSampleBuilder *sample = &perf->frames.sample;

    if (!choose_event(perf, header, error) ||
        (!header->has_time && !mp_sample_lacks_time(sample, here(perf), error)))
        return FALSE;
    perf->is_in_range =
        !header->has_time || mp_sample_set_time(sample, MP_CLOCK_BOOT, header->time);
    perf->has_records = TRUE;
    perf->state = IN_RECORD;
    perf->start = here(perf);
    perf->root = find_root(perf, header);
    perf->is_chain = perf->is_tabbed = FALSE;
    g_string_truncate(perf->header_rest, 0);
    if (mp_text_trim_start(header->rest).len > 0)
        g_string_append_len(perf->header_rest, header->rest.data, (gssize)header->rest.len);
    return TRUE;
}

static gboolean fail_header(const Perf *perf, MpText line, GError **error)
{
    return mp_fail_expected(error, here(perf), "the first line of a sample", mp_text_trim(line));
}

static gboolean has_known_fields(const Perf *perf, const MpPerfHeader *header)
{
    return (header->has_time || !perf->has_time) && (header->event.len > 0) == perf->has_event;
}

static gboolean read_header(Perf *perf, const MpPerfHeader *header, MpText line, GError **error)
{
    if (!finish_record(perf, error))
        return FALSE;
    if (mp_perf_is_sideband(header)) {
        gint64 lost = MP_UNKNOWN;

        if (mp_text_find(line, "PERF_RECORD_LOST") != NULL) {
            mp_text_to_count(mp_text_take_last_word(&line), &lost);
            mp_perf_events_add_lost(&perf->events, lost);
        }
        perf->state = SKIPPING;
        return TRUE;
    }
    if (memchr(line.data, '\r', line.len) != NULL)
        return mp_fail_expected(error, here(perf), "lines that end in LF or CRLF, not CR", line);
    if (mp_text_has_nul(header->task) || !has_known_fields(perf, header))
        return fail_header(perf, line, error);
    perf->has_headers |= header->task.len > 0 || header->has_time || header->event.len > 0;
    return begin_record(perf, header, error);
}

static inline gboolean add_frame(Perf *perf, MpText line, guint32 id, GError **error)
{
    MpPosition at = here(perf);

    return mp_perf_frames_add(&perf->frames, line, id, &at, error);
}

/* With only the fields ip, sym and dso, the header is an empty line. */
static gboolean read_chain_frame(Perf *perf, MpText line, GError **error)
{
    if (perf->state == SKIPPING)
        return TRUE;
    if (perf->state == BETWEEN_RECORDS) {
        if (perf->has_headers || perf->has_time || perf->has_event)
            return fail_header(perf, line, error);
        if (!begin_record(perf, &(MpPerfHeader){ .task = { "", 0 } }, error))
            return FALSE;
    }
    if (!perf->is_chain)
        mp_perf_frames_begin(&perf->frames);
    perf->is_chain = TRUE;
    perf->is_tabbed = line.data[0] == '\t';
    return add_frame(perf, line, MP_NONE, error);
}

/* A frame such as "4005 RegExp: x" seems to have an id and an event, but nothing before them. */
static gboolean is_certainly_header(const MpPerfHeader *header)
{
    return header->has_time || (header->event.len > 0 && header->tid.len > 0 &&
                                header->comm.len > 0 && !mp_text_is(header->comm, "ilen:"));
}

/* It has two spaces before it. Without call chains, the sample's later fields follow it. */
static gboolean is_source_line(const Perf *perf, MpText line)
{
    if (perf->state != IN_RECORD || (!perf->is_chain && perf->header_rest->len == 0) ||
        !mp_text_has_prefix(line, "  ") || line.data[2] == ' ')
        return FALSE;

    MpPerfHeader header =
        mp_perf_parse_header(perf->is_chain ? line : mp_perf_drop_later_fields(line));
    return header.event.len + header.rest.len == 0;
}

/* Indentation tells nothing here: headers may be indented, and frames not; "dd" is an address. */
static gboolean read_untabbed_line(Perf *perf, MpText line, GError **error)
{
    MpPerfHeader header = mp_perf_parse_header(line);
    gboolean has_fields = perf->has_time || perf->has_event;
    MpPerfFrame frame;

    if (is_certainly_header(&header) || mp_perf_is_sideband(&header))
        return read_header(perf, &header, line, error);
    if (perf->state != BETWEEN_RECORDS && !perf->is_tabbed && mp_perf_parse_frame(line, &frame) &&
        ((has_fields && !has_known_fields(perf, &header)) ||
         (perf->header_rest->len == 0 && frame.has_brackets)))
        return read_chain_frame(perf, line, error);
    if (is_source_line(perf, line))
        return read_source_line(perf, perf->is_chain ? line : mp_perf_drop_later_fields(line),
                                error);

    /* Registers and instruction bytes take the place of the blank line; source text has a bar. */
    if ((perf->state == IN_RECORD && perf->is_tabbed && line.data[0] == ' ') || line.data[0] == '|')
        return finish_record(perf, error);
    if (line.data[0] == '#' && header.event.len == 0)
        return TRUE;
    if (perf->state == SKIPPING && has_fields && !has_known_fields(perf, &header))
        return TRUE;
    if (perf->state == IN_RECORD && perf->is_chain && !has_known_fields(perf, &header))
        return mp_perf_fail_frame(error, here(perf), line);
    return read_header(perf, &header, line, error);
}

/* A thread's name may start with "#" too. */
static gboolean is_comment(MpText line)
{
    MpPerfHeader header = mp_perf_parse_header(line);

    return line.data[0] == '#' && !(header.has_time && header.tid.len > 0 && header.comm.len < 16);
}

/* @id is that of @line among the frame lines, if it was found there. */
static gboolean read_line(Perf *perf, MpText line, guint32 id, GError **error)
{
    if (id != MP_NONE && perf->state == IN_RECORD && perf->is_chain &&
        perf->messages.held->len == 0)
        return add_frame(perf, line, id, error);
    if (!mp_perf_messages_filter(&perf->messages, &line))
        return TRUE;
    if (mp_text_trim_start(line).len == 0)
        return finish_record(perf, error);
    if (line.data[0] == '\t')
        return read_chain_frame(perf, line, error);
    if (!perf->has_records && is_comment(line)) {
        MpProfile *profile = perf->reading->profile;

        if (mp_text_take_prefix(&line, "# hostname : "))
            profile->origin.machine = mp_profile_string(profile, mp_text_trim(line));
        return TRUE;
    }
    return read_untabbed_line(perf, line, error);
}

/* The fields are those of most of the first headers, so that one bad line decides nothing. */
static void detect_fields(Perf *perf, MpText head)
{
    guint lines = 0, timed = 0, with_event = 0;
    gboolean starts_record = TRUE;

    while (head.len > 0 && lines < 16) {
        MpText line = mp_text_take_line(&head);
        MpPerfHeader header = mp_perf_parse_header(line);

        if (mp_perf_has_message(line))
            continue;
        if (mp_text_trim_start(line).len == 0 || is_comment(line)) {
            starts_record = TRUE;
        } else if (line.data[0] != '\t' && !mp_perf_is_sideband(&header) &&
                   (starts_record || is_certainly_header(&header))) {
            starts_record = FALSE;
            lines++;
            timed += header.has_time ? 1 : 0;
            with_event += header.event.len > 0 ? 1 : 0;
        }
    }
    perf->has_time = timed > 0 && 2 * timed >= lines;
    perf->has_event = with_event > 0 && 2 * with_event >= lines;
}

static gboolean read_batch(Perf *perf, MpText *block, GError **error)
{
    MpText lines[MP_MEMO_BATCH];
    guint32 ids[MP_MEMO_BATCH];
    guint count = mp_perf_frames_take_lines(&perf->frames, block, lines, ids);

    for (guint i = 0; i < count; i++) {
        GError *damage = NULL;

        perf->reading->input->line++;
        if (read_line(perf, lines[i], ids[i], &damage))
            continue;
        if (!mp_reading_skip(perf->reading, damage, error))
            return FALSE;
        perf->state = SKIPPING;
    }
    return TRUE;
}

static gboolean read_lines(Perf *perf, GError **error)
{
    MpInput *input = perf->reading->input;
    MpText block = { 0 };

    detect_fields(perf, mp_input_head(input));
    perf->frames.are_reversed = mp_perf_frames_look_reversed(mp_input_head(input));
    while (block.len > 0 || mp_input_next_block(input, &block)) {
        if (!read_batch(perf, &block, error))
            return FALSE;
    }

    /* The last record may lack its blank line, but not because the input broke off. */
    return !mp_input_check(input, NULL) || finish_record(perf, error);
}

static gboolean read_perf(MpReading *reading, GError **error)
{
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(MpNodeId));
    g_autoptr(GString) header_rest = g_string_new(NULL);
    g_autoptr(GString) held = g_string_new(NULL);
    Perf perf = { .reading = reading,
                  .roots = roots,
                  .events = mp_perf_events(reading),
                  .messages = { .held = held },
                  .header_rest = header_rest,
                  .frames = mp_perf_frames_new(reading) };
    gboolean done = read_lines(&perf, error);

    mp_perf_frames_clear(&perf.frames);
    mp_reading_warn_if_cut(reading);
    mp_perf_quality_warn(&perf.quality, reading->input->path, reading);
    if (perf.messages.reports_loss)
        mp_perf_events_add_lost(&perf.events, MP_UNKNOWN);
    mp_perf_events_finish(&perf.events);

    mp_memo_clear(&perf.tasks);
    mp_perf_events_clear(&perf.events);
    mp_perf_quality_clear(&perf.quality);
    return done;
}

const MpReader mp_perf_reader = { "perf", mp_perf_recognise, read_perf,
                                  .supports = MP_SUPPORTS_TIME | MP_SUPPORTS_INLINE |
                                              MP_SUPPORTS_NO_INLINE };
