/*
 * The text of `perf script`. A record is a header line, then its frames leaf first, then a blank
 * line; without call chains it is the header alone.
 */
#include "read/mp-readers.h"
#include "read/stacks/mp-perf-frames.h"
#include "read/stacks/mp-perf-line.h"
#include "read/stacks/mp-perf-quality.h"

typedef struct {
    MpMetric *period, *samples;
    gboolean has_period;
} Event;

typedef enum {
    BETWEEN_RECORDS,
    IN_RECORD,
    SKIPPING, /* a damaged record, or one that is no sample */
} State;

typedef struct {
    MpReading *reading;
    MpProfile *profile;
    MpMemo tasks, event_names;
    GArray *roots;  /* MpNodeId, like tasks */
    GArray *events; /* Event, like event_names */
    MpPerfQuality quality;

    /* The fields that the file has, as its first records show them. */
    gboolean has_records, has_headers, has_time, has_event;

    State state;
    MpPosition start;
    guint32 event;
    gint64 period;
    MpNodeId root;
    gboolean is_chain, is_tabbed;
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
    MpText rest = { perf->header_rest->str, perf->header_rest->len };

    return perf->frames.sample.count > 0 || rest.len == 0 ||
           mp_perf_frames_add_from_header(&perf->frames, rest, &perf->start, error);
}

static gboolean read_source_line(Perf *perf, MpText line, GError **error)
{
    if (!add_header_frame(perf, error))
        return FALSE;
    mp_perf_frames_add_source(&perf->frames, line, here(perf).line - 1,
                              perf->reading->options->needs_lines);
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

    const Event *event = &g_array_index(perf->events, Event, perf->event);
    MpSampleBuilder *sample = &perf->frames.sample;
    mp_sample_place(sample, perf->root);
    mp_perf_quality_count(&perf->quality, sample, perf->is_chain);
    if (!mp_sample_add_cost(sample, event->period, perf->period) ||
        !mp_sample_add_cost(sample, event->samples, 1))
        return mp_fail_overflow(error, perf->start);
    return TRUE;
}

/* Damage in the record that ends here is no reason to skip the one that follows. */
static gboolean finish_record(Perf *perf, GError **error)
{
    GError *damage = NULL;
    gboolean done = end_record(perf, &damage);

    mp_perf_frames_begin(&perf->frames);
    return done || mp_reading_skip(perf->reading, damage, error);
}

static gboolean counts_time(MpText event)
{
    return (mp_text_take_prefix(&event, "cpu-clock") ||
            mp_text_take_prefix(&event, "task-clock")) &&
           (event.len == 0 || event.data[0] == ':' || event.data[0] == '/');
}

static guint32 add_event(Perf *perf, MpText name, gboolean has_period)
{
    g_autofree char *own_name = mp_text_dup(name);
    g_autofree char *samples_name = g_strconcat(own_name, ".samples", NULL);
    MpMetric like = { .name = own_name,
                      .unit = { has_period && counts_time(name) ? MP_NANOSECONDS : MP_COUNT, 0 },
                      .kind = MP_KIND_SAMPLED,
                      .evidence = MP_EVIDENCE_STACKS,
                      .samples_metric = samples_name };
    Event event = { .period = mp_profile_add_metric(perf->profile, &like),
                    .has_period = has_period };

    like.name = samples_name;
    like.unit.name = MP_COUNT;
    like.period = 1;
    like.samples_metric = NULL;
    event.samples = mp_profile_add_metric(perf->profile, &like);
    g_array_append_val(perf->events, event);
    return mp_memo_add(&perf->event_names, name);
}

static gboolean choose_event(Perf *perf, const MpPerfHeader *header, GError **error)
{
    MpText name = header->event.len > 0 ? header->event : mp_text(MP_COUNT);
    gboolean has_period = header->period.len > 0;

    perf->period = 1;
    if (has_period && !mp_text_to_count(header->period, &perf->period))
        return mp_fail_expected(error, here(perf), "a period from 0 to 2^63-1", header->period);

    perf->event = mp_memo_find(&perf->event_names, name);
    if (perf->event == MP_NONE) {
        g_autofree char *own_name = mp_text_dup(name);
        g_autofree char *samples_name = g_strconcat(own_name, ".samples", NULL);

        if (perf->profile->metrics->len + 2 > MP_MAX_METRICS) {
            return mp_fail_at(error, MP_ERROR_TOO_LARGE, here(perf),
                              "expected at most %d events, found more", MP_MAX_METRICS / 2);
        }
        if (mp_text_has_nul(name) || mp_profile_find_metric(perf->profile, own_name) != NULL ||
            mp_profile_find_metric(perf->profile, samples_name) != NULL)
            return mp_fail_expected(error, here(perf), "an event with a name of its own", name);
        perf->event = add_event(perf, name, has_period);
    }
    if (g_array_index(perf->events, Event, perf->event).has_period == has_period)
        return TRUE;
    return mp_fail_expected(error, here(perf),
                            has_period ? "no period, as in this event's earlier samples"
                                       : "a period, as in this event's earlier samples",
                            header->period);
}

static MpNodeId find_root(Perf *perf, const MpPerfHeader *header)
{
    guint32 id = mp_memo_find(&perf->tasks, header->task);

    if (id != MP_NONE)
        return g_array_index(perf->roots, MpNodeId, id);

    MpNodeId root = mp_sample_thread_root(
        &perf->frames.sample,
        &(MpThreadLabels){ .name = header->comm, .pid = header->pid, .tid = header->tid });
    g_array_append_val(perf->roots, root);
    mp_memo_add(&perf->tasks, header->task);
    return root;
}

static gboolean begin_record(Perf *perf, const MpPerfHeader *header, GError **error)
{
    if (!choose_event(perf, header, error))
        return FALSE;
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
    if (perf->state == IN_RECORD && header.event.len + header.rest.len == 0 &&
        (perf->is_chain || perf->header_rest->len > 0) && mp_text_has_prefix(line, "  ") &&
        line.data[2] != ' ')
        return read_source_line(perf, line, error);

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

/* @id is that of @line among the frame lines, if it was found there. */
static gboolean read_line(Perf *perf, MpText line, guint32 id, GError **error)
{
    if (id != MP_NONE && perf->state == IN_RECORD && perf->is_chain)
        return add_frame(perf, line, id, error);
    if (mp_text_trim_start(line).len == 0)
        return finish_record(perf, error);
    if (line.data[0] == '\t')
        return read_chain_frame(perf, line, error);
    if (line.data[0] == '#' && !perf->has_records)
        return TRUE;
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

        if (mp_text_trim_start(line).len == 0 || line.data[0] == '#') {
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
    while (block.len > 0 || mp_input_next_block(input, &block)) {
        if (!read_batch(perf, &block, error))
            return FALSE;
    }

    /* The last record may lack its blank line, but not because the input broke off. */
    return !mp_input_check(input, NULL) || finish_record(perf, error);
}

static gboolean read_perf(MpReading *reading, GError **error)
{
    MpProfile *profile = reading->profile;
    Perf perf = { .reading = reading,
                  .profile = profile,
                  .roots = g_array_new(FALSE, FALSE, sizeof(MpNodeId)),
                  .events = g_array_new(FALSE, FALSE, sizeof(Event)),
                  .header_rest = g_string_new(NULL),
                  .frames = mp_perf_frames_new(reading) };
    gboolean done = read_lines(&perf, error);

    profile->source = mp_profile_string(profile, mp_text("perf recording"));
    mp_reading_warn_if_cut(reading);
    mp_perf_quality_warn(&perf.quality, reading->input->path, profile->warnings);
    if (perf.events->len == 0 && reading->damaged == 0)
        add_event(&perf, mp_text(MP_COUNT), FALSE);
    if (perf.quality.samples == 0)
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "perf took no samples; the run was too short, or the event never happened");

    mp_memo_clear(&perf.tasks);
    mp_memo_clear(&perf.event_names);
    g_array_unref(perf.roots);
    g_array_unref(perf.events);
    g_string_free(perf.header_rest, TRUE);
    mp_perf_frames_clear(&perf.frames);
    mp_perf_quality_clear(&perf.quality);
    return done;
}

const MpReader mp_perf_reader = { "perf", mp_perf_recognise, read_perf };
