/*
 * Java Flight Recorder files, a chunk at a time. A chunk's samples are first counted by thread and
 * stack, so that each stack is decoded once and not for every sample.
 */
#include "read/java/mp-jfr-method.h"
#include "read/mp-memo.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"

/* An event that is a sample. jdk.NativeMethodSample is none, since it includes waiting. */
typedef struct {
    const char *event, *thread_field;
    const char *weight_field; /* or NULL if each weighs 1 */
    const char *metric, *unit;
} Kind;

static const Kind KINDS[] = {
    { "jdk.ExecutionSample", "sampledThread", NULL, "samples", MP_COUNT },
    { "jdk.ObjectAllocationSample", "eventThread", "weight", "allocated", MP_BYTES },
};

enum {
    EXECUTION = 0,
    N_KINDS = G_N_ELEMENTS(KINDS),
};

/* What samples that are alike share. It has no padding, so its bytes can be compared. */
typedef struct {
    gint64 weight;
    guint32 kind, is_kept;
    guint32 thread, stack; /* constants, or MP_NONE */
} SampleKey;

typedef struct {
    SampleKey key;
    MpJfrValue event; /* the first of them */
    gint64 count;
} Tally;

typedef struct {
    MpReading *reading;
    MpSampleBuilder builder;
    MpMetric *metrics[N_KINDS]; /* NULL until there is a sample */
    gboolean has_time;
    gint64 n_samples, n_truncated;
    MpMetric *time; /* the execution samples times their period; NULL once that was unknown */
    gint64 period;  /* as it was last set, or 0 */
    GString *text;

    /* Of the current chunk. */
    const MpJfrChunk *chunk;
    const MpJfrType *types[N_KINDS];
    GArray *tallies; /* Tally */
    MpMemo tally_ids;
    guint32 *known; /* by constant: one more than a method's function, or a thread's root */
} Parser;

static gboolean recognise_jfr(MpText head)
{
    return head.len >= sizeof MP_JFR_MAGIC &&
           memcmp(head.data, MP_JFR_MAGIC, sizeof MP_JFR_MAGIC) == 0;
}

static gint64 integer_field(const Parser *parser, MpJfrValue value, const char *name)
{
    return mp_jfr_integer(parser->chunk, mp_jfr_field(parser->chunk, value, name));
}

/* Valid until the next call. */
static MpText text_field(const Parser *parser, MpJfrValue value, const char *name)
{
    return mp_text(mp_jfr_append_string(parser->chunk, mp_jfr_field(parser->chunk, value, name),
                                        g_string_truncate(parser->text, 0))
                       ->str);
}

static gint64 time_of(const Parser *parser, MpJfrValue event)
{
    return mp_jfr_chunk_time(parser->chunk, integer_field(parser, event, "startTime"));
}

/* --time counts from the reported metric's first sample, which may be anywhere in its chunk. */
static void find_first_time(Parser *parser)
{
    const MpJfrType *type = parser->types[EXECUTION];
    gint64 first = G_MAXINT64;
    MpJfrValue event;

    for (guint kind = 0; kind < N_KINDS; kind++) {
        if (g_strcmp0(parser->reading->options->metric, KINDS[kind].metric) == 0)
            type = parser->types[kind];
    }
    for (gsize position = 0; mp_jfr_next_event(parser->chunk, &position, &event);) {
        gint64 time = event.type == type ? time_of(parser, event) : first;

        first = MIN(first, time);
    }
    parser->has_time = first < G_MAXINT64;
    if (parser->has_time)
        mp_sample_set_time(&parser->builder, MP_CLOCK_WALL, first);
}

/* Samples of another kind that come before the first count as being at its time. */
static gboolean is_in_range(Parser *parser, MpJfrValue event)
{
    if (!parser->has_time)
        return parser->reading->options->time.start == 0;
    return mp_sample_set_time(&parser->builder, MP_CLOCK_WALL, time_of(parser, event));
}

static void count_sample(Parser *parser, guint32 kind, MpJfrValue event)
{
    const char *weight_field = KINDS[kind].weight_field;
    SampleKey key = {
        .weight = weight_field != NULL ? integer_field(parser, event, weight_field) : 1,
        .kind = kind,
        .is_kept = (guint32)is_in_range(parser, event),
        .thread = mp_jfr_field(parser->chunk, event, KINDS[kind].thread_field).constant,
        .stack = mp_jfr_field(parser->chunk, event, "stackTrace").constant,
    };
    guint32 id = mp_memo_intern(&parser->tally_ids, (MpText){ (const char *)&key, sizeof key });

    if (id == parser->tallies->len)
        g_array_append_val(parser->tallies, ((Tally){ key, event }));
    g_array_index(parser->tallies, Tally, id).count++;
}

/* A period such as "20 ms". The recorder starts a new chunk when it changes. */
static void note_setting(Parser *parser, MpJfrValue event)
{
    if (parser->types[EXECUTION] == NULL ||
        integer_field(parser, event, "id") != mp_jfr_type_id(parser->types[EXECUTION]) ||
        !mp_text_is(text_field(parser, event, "name"), "period"))
        return;

    MpText value = text_field(parser, event, "value"), unit = value;
    gint64 number, factor;

    while (unit.len > 0 && mp_is_digit(unit.data[0]))
        unit = mp_text_skip(unit, 1);
    if (mp_text_to_count(mp_text_between(value.data, unit.data), &number) &&
        g_strcmp0(mp_unit_base(mp_text_trim(unit), &factor), MP_NANOSECONDS) == 0 &&
        !__builtin_mul_overflow(number, factor, &number))
        parser->period = number;
}

static gboolean count_events(Parser *parser, GError **error)
{
    const MpJfrType *setting = mp_jfr_find_type(parser->chunk, "jdk.ActiveSetting");
    const MpJfrType *loss = mp_jfr_find_type(parser->chunk, "jdk.DataLoss");
    MpJfrValue event;

    for (gsize position = 0; mp_jfr_next_event(parser->chunk, &position, &event);) {
        guint32 kind = 0;
        GError *damage = NULL;

        while (kind < N_KINDS && event.type != parser->types[kind])
            kind++;
        if (kind == N_KINDS && event.type != setting && event.type != loss)
            continue;
        if (!mp_jfr_check_event(parser->chunk, event, position, &damage)) {
            if (!mp_reading_skip(parser->reading, damage, error))
                return FALSE;
        } else if (kind < N_KINDS) {
            count_sample(parser, kind, event);
        } else if (event.type == setting) {
            note_setting(parser, event);
        } else {
            parser->reading->profile->facts |= MP_FACT_LOST_SAMPLES;
        }
    }
    return TRUE;
}

static MpNodeId add_root(Parser *parser, MpJfrValue thread)
{
    gint64 id = integer_field(parser, thread, "osThreadId");
    MpText name = text_field(parser, thread, "javaName");
    MpNumberText room;
    MpThreadLabels labels = { .name = name.len > 0 ? name : text_field(parser, thread, "osName"),
                              .tid = id > 0 ? mp_format_integer(&room, id) : mp_text(NULL) };

    return mp_sample_thread_root(&parser->builder, &labels);
}

static MpFunctionId add_function(Parser *parser, MpJfrValue method)
{
    return mp_jfr_method_intern(parser->chunk, method, parser->reading->profile);
}

/* Calls @add only once for each constant. */
static guint32 look_up(Parser *parser, MpJfrValue value, guint32 (*add)(Parser *, MpJfrValue))
{
    if (value.constant == MP_NONE)
        return add(parser, value);
    if (parser->known[value.constant] == 0)
        parser->known[value.constant] = add(parser, value) + 1;
    return parser->known[value.constant] - 1;
}

static gboolean push_frames(Parser *parser, MpJfrValue stack)
{
    MpProfile *profile = parser->reading->profile;
    MpJfrItems frames = mp_jfr_items(parser->chunk, stack, "frames");

    mp_sample_begin(&parser->builder);
    for (MpJfrValue item; mp_jfr_next_item(parser->chunk, &frames, &item);) {
        if (parser->reading->options->inlining == MP_INLINE_FOLD && frames.left > 0 &&
            mp_text_is(text_field(parser, item, "type"), "Inlined"))
            continue;

        MpFrame frame = {
            look_up(parser, mp_jfr_field(parser->chunk, item, "method"), add_function), MP_NONE
        };
        gint32 line = (gint32)integer_field(parser, item, "lineNumber");
        if (line > 0)
            frame.line = mp_profile_line(profile, frame.function,
                                         profile->functions[frame.function].file, (guint32)line);
        if (!mp_sample_push(&parser->builder, frame))
            return FALSE;
    }
    return TRUE;
}

static MpMetric *metric_of(Parser *parser, guint32 kind)
{
    if (parser->metrics[kind] == NULL)
        parser->metrics[kind] = mp_profile_add_metric(
            parser->reading->profile, &(MpMetric){ .name = KINDS[kind].metric,
                                                   .unit = { KINDS[kind].unit },
                                                   .kind = MP_KIND_SAMPLED,
                                                   .evidence = MP_EVIDENCE_STACKS });
    return parser->metrics[kind];
}

static gboolean add_samples(Parser *parser, MpMetric *metric, gint64 weight, gint64 count)
{
    gint64 cost;

    return !__builtin_mul_overflow(MAX(weight, 0), count, &cost) &&
           mp_sample_add_samples(&parser->builder, metric, cost, count);
}

static gboolean add_time(Parser *parser, gint64 count)
{
    if (parser->period == 0)
        g_ptr_array_remove(parser->reading->profile->metrics, g_steal_pointer(&parser->time));
    return parser->time == NULL || add_samples(parser, parser->time, parser->period, count);
}

static gboolean add_tally(Parser *parser, const Tally *tally, GError **error)
{
    const SampleKey *key = &tally->key;
    MpJfrValue stack = mp_jfr_field(parser->chunk, tally->event, "stackTrace");
    MpJfrValue thread = mp_jfr_field(parser->chunk, tally->event, KINDS[key->kind].thread_field);
    MpPosition at = mp_jfr_position(parser->chunk, tally->event);

    if (!key->is_kept) {
        mp_sample_leave_out(&parser->builder);
    } else if (push_frames(parser, stack)) {
        mp_sample_place(&parser->builder, look_up(parser, thread, add_root));
    } else {
        return mp_fail_too_deep(error, at);
    }
    if (key->is_kept && key->kind != EXECUTION) {
        metric_of(parser, key->kind)->samples += tally->count;
    } else if (key->is_kept) {
        parser->n_samples += tally->count;
        parser->n_truncated += integer_field(parser, stack, "truncated") != 0 ? tally->count : 0;
    }
    return (add_samples(parser, metric_of(parser, key->kind), key->weight, tally->count) &&
            (key->kind != EXECUTION || add_time(parser, tally->count))) ||
           mp_fail_overflow(error, at);
}

static gboolean add_chunk(Parser *parser, const MpJfrChunk *chunk, GError **error)
{
    g_autofree guint32 *known = g_new0(guint32, mp_jfr_chunk_n_constants(chunk));
    g_autoptr(GArray) tallies = g_array_new(FALSE, FALSE, sizeof(Tally));

    parser->chunk = chunk;
    parser->known = known;
    parser->tallies = tallies;
    for (guint kind = 0; kind < N_KINDS; kind++)
        parser->types[kind] = mp_jfr_find_type(chunk, KINDS[kind].event);
    if (!parser->has_time)
        find_first_time(parser);

    gboolean done = count_events(parser, error);
    for (guint i = 0; done && i < tallies->len; i++)
        done = add_tally(parser, &g_array_index(tallies, Tally, i), error);
    mp_memo_clear(&parser->tally_ids);
    return done;
}

/* After damage, nothing says where the next chunk starts. */
static gboolean read_chunks(Parser *parser, GError **error)
{
    MpReading *reading = parser->reading;
    MpSource *source = reading->input->source;
    GError *damage = NULL;
    gboolean is_cut = FALSE;

    for (guint64 offset = 0; damage == NULL && mp_source_peek(source, 1).len > 0;) {
        g_autoptr(MpJfrChunk) chunk = mp_jfr_chunk_read(source, offset, &is_cut, &damage);

        if (chunk == NULL)
            break;
        if (!add_chunk(parser, chunk, error))
            return FALSE;
        offset += mp_jfr_chunk_size(chunk);
        is_cut = !mp_jfr_chunk_is_finished(chunk);
        if (is_cut)
            mp_fail_at(&damage, MP_ERROR_MALFORMED, (MpPosition){ source->name, 0, offset },
                       "expected a finished recording, found one that is cut short; its JVM was "
                       "killed, or is still running");
    }
    if (is_cut) {
        reading->profile->facts |= MP_FACT_CUT;
        mp_source_consume(source, mp_source_buffered(source).len);
    }
    return damage == NULL || mp_reading_skip(reading, damage, error);
}

static void warn_of_gaps(Parser *parser)
{
    MpProfile *profile = parser->reading->profile;
    const char *path = parser->reading->input->path;
    MpNumberText part, whole;

    if (parser->time != NULL && parser->time->squares != NULL)
        mp_warn(profile->warnings, "period-changed",
                "%s: the period of the samples changed on the way; --metric time weighs them by it",
                path);
    if (parser->n_truncated > 0)
        mp_warn(
            profile->warnings, "truncated-stacks",
            "%s: %s of %s samples lost their outermost frames, so inclusive costs are too low; %s",
            path, mp_format_grouped(&part, parser->n_truncated).data,
            mp_format_grouped(&whole, parser->n_samples).data,
            mp_reading_advice(parser->reading,
                              "record with -XX:FlightRecorderOptions=stackdepth=2048",
                              "the JVM keeps at most 2,048 frames"));
    if (profile->facts & MP_FACT_LOST_SAMPLES)
        mp_warn(
            profile->warnings, "lost-samples", "%s: the recorder lost events; %s", path,
            mp_reading_advice(parser->reading,
                              "give it more room with -XX:FlightRecorderOptions=memorysize=100m",
                              "use a machine that is less busy"));
    if (!mp_sample_warn_if_out_of_range(profile) && parser->n_samples == 0)
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "%s: has no jdk.ExecutionSample events; the run was too short, or they were off",
                path);
}

static gboolean read_jfr(MpReading *reading, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Parser parser = { reading, mp_sample_builder(reading), .text = text };

    reading->profile->source =
        mp_profile_string(reading->profile, mp_text("Java flight recording"));
    parser.time = mp_profile_add_metric(
        reading->profile, &(MpMetric){ .name = "time",
                                       .unit = { MP_NANOSECONDS },
                                       .kind = MP_KIND_SAMPLED,
                                       .evidence = MP_EVIDENCE_STACKS,
                                       .samples_metric = metric_of(&parser, EXECUTION)->name });

    gboolean done = read_chunks(&parser, error);
    if (done)
        warn_of_gaps(&parser);
    mp_sample_builder_clear(&parser.builder);
    return done;
}

const MpReader mp_jfr_reader = {
    .name = "jfr",
    .recognise = recognise_jfr,
    .read = read_jfr,
    .supports = MP_SUPPORTS_TIME | MP_SUPPORTS_INLINE | MP_SUPPORTS_NO_INLINE,
};
