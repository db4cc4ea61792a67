/*
 * speedscope's own format. Profiles name frames by their index in "shared", which often comes last.
 * A "sampled" profile has a stack and a weight for each sample; an "evented" one opens and closes
 * frames. Neither tells calls: some samplers write their samples as events.
 */
#include "read/json/mp-event-stack.h"
#include "read/json/mp-json-reader.h"
#include "read/mp-memo.h"
#include "read/mp-readers.h"

#include <math.h>

enum {
    COUNT_DECIMALS = 6 /* for plain numbers that are not whole */
};

typedef struct {
    double at;
    guint32 frame;
    gboolean opens;
} Event;

typedef struct {
    const char *name; /* pooled, or NULL */
    const char *unit; /* static */
    gint64 factor;
    GArray *stacks; /* guint32: numbers in the memo. NULL if it is evented */
    GArray *weights, *events;
    MpPosition end;
} Thread;

/* Strings are pooled, or NULL. */
typedef struct {
    const char *name, *file;
    double line, column;
} Frame;

typedef struct {
    MpSampleBuilder builder;
    GString *exporter;
    MpMemo stacks;   /* each the bytes of its frames' indices, root first */
    GArray *threads; /* Thread */
    GArray *listed;  /* Frame */
    MpFrame *frames; /* for those */
    gboolean has_fractions;

    /* What is being parsed. */
    Thread thread;
    GString *name, *type, *unit, *event_type, *file;
    GArray *stack;
    double at, line, column;
    gint64 frame;
} Speedscope;

static gboolean end_stack(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Speedscope *file = state;
    MpText bytes = file->stack->len > 0
                       ? (MpText){ file->stack->data, file->stack->len * sizeof(guint32) }
                       : mp_text(NULL);
    guint32 id = mp_memo_intern(&file->stacks, bytes);

    g_array_append_val(file->thread.stacks, id);
    return TRUE;
}

static gboolean end_event(const MpJsonReader *json, gpointer state, GError **error)
{
    Speedscope *file = state;
    GArray *events = file->thread.events;
    Event event = { file->at, (guint32)MIN(file->frame, MP_NONE),
                    strcmp(file->event_type->str, "O") == 0 };

    if (!event.opens && strcmp(file->event_type->str, "C") != 0)
        return mp_json_fail_expected(json, "an event of type O or C",
                                     mp_text(file->event_type->str), error);
    if (isnan(event.at) || file->frame < 0)
        return mp_json_fail_expected(json, "an event with \"at\" and \"frame\"", mp_text(NULL),
                                     error);
    if (events->len > 0 && event.at < g_array_index(events, Event, events->len - 1).at)
        return mp_json_fail_expected(json, "an event no earlier than the last",
                                     mp_text("an earlier one"), error);
    g_array_append_val(events, event);
    g_string_truncate(file->event_type, 0);
    file->at = NAN;
    file->frame = -1;
    return TRUE;
}

static void begin_thread(gpointer state)
{
    Speedscope *file = state;

    file->thread = (Thread){ .stacks = g_array_new(FALSE, FALSE, sizeof(guint32)),
                             .weights = g_array_new(FALSE, FALSE, sizeof(double)),
                             .events = g_array_new(FALSE, FALSE, sizeof(Event)) };
    g_string_truncate(file->name, 0);
    g_string_truncate(file->type, 0);
    g_string_assign(file->unit, "none");
}

static void clear_thread(gpointer data)
{
    Thread *thread = data;

    g_clear_pointer(&thread->stacks, g_array_unref);
    g_clear_pointer(&thread->weights, g_array_unref);
    g_clear_pointer(&thread->events, g_array_unref);
}

static gboolean has_fractions(const Thread *thread)
{
    gboolean any = FALSE;

    for (guint i = 0; i < thread->weights->len; i++)
        any |= fmod(g_array_index(thread->weights, double, i), 1) != 0;
    for (guint i = 0; i < thread->events->len; i++)
        any |= fmod(g_array_index(thread->events, Event, i).at, 1) != 0;
    return any;
}

static gboolean end_thread(const MpJsonReader *json, gpointer state, GError **error)
{
    Speedscope *file = state;
    Thread *thread = &file->thread;
    gboolean is_evented = strcmp(file->type->str, "evented") == 0;
    gboolean is_count = strcmp(file->unit->str, "none") == 0;

    thread->name = mp_profile_string(file->builder.profile, mp_text(file->name->str));
    thread->unit = is_count ? MP_COUNT : mp_unit_base(mp_text(file->unit->str), &thread->factor);
    thread->end = mp_json_position(json);
    if (!is_evented && strcmp(file->type->str, "sampled") != 0)
        return mp_json_fail_expected(json, "a profile of type sampled or evented",
                                     mp_text(file->type->str), error);
    if (thread->unit == NULL)
        return mp_json_fail_expected(json, "a unit of time, \"bytes\" or \"none\"",
                                     mp_text(file->unit->str), error);
    if (thread->stacks->len != thread->weights->len) {
        g_autofree char *expected =
            g_strdup_printf("%u weights, one for each sample,", thread->stacks->len);
        MpNumberText room;

        return mp_json_fail_expected(json, expected, mp_format_integer(&room, thread->weights->len),
                                     error);
    }
    if ((is_evented ? thread->stacks : thread->events)->len > 0)
        return mp_json_fail_expected(json, "the type that fits the profile's content",
                                     mp_text(file->type->str), error);
    file->has_fractions |= is_count && has_fractions(thread);
    if (is_evented)
        g_clear_pointer(&thread->stacks, g_array_unref);
    g_array_append_val(file->threads, *thread);
    *thread = (Thread){ 0 };
    return TRUE;
}

static void begin_frame(gpointer state)
{
    Speedscope *file = state;

    g_string_truncate(file->name, 0);
    g_string_truncate(file->file, 0);
    file->line = file->column = 0;
}

static gboolean end_frame(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Speedscope *file = state;
    MpProfile *profile = file->builder.profile;
    Frame frame = { mp_profile_string(profile, mp_text(file->name->str)),
                    mp_profile_string(profile, mp_text(file->file->str)), file->line,
                    file->column };

    g_array_append_val(file->listed, frame);
    return TRUE;
}

#define AT(member) offsetof(Speedscope, member)

static const MpJsonField THREAD[] = {
    { "type", MP_JSON_STRING, AT(type) },
    { "name", MP_JSON_STRING, AT(name) },
    { "unit", MP_JSON_STRING, AT(unit) },
    { "weights", MP_JSON_NUMBERS, AT(thread.weights) },
    { "samples", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_INDICES, AT(stack), .end = end_stack }) },
    { "events", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .end = end_event,
                        MP_JSON_MEMBERS({ "type", MP_JSON_STRING, AT(event_type) },
                                        { "at", MP_JSON_NUMBER, AT(at) },
                                        { "frame", MP_JSON_COUNT, AT(frame) }) }) },
    { 0 },
};

static const MpJsonField FRAMES[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT, .begin = begin_frame, .end = end_frame,
      MP_JSON_MEMBERS({ "name", MP_JSON_STRING, AT(name) }, { "file", MP_JSON_STRING, AT(file) },
                      { "line", MP_JSON_NUMBER, AT(line) },
                      { "col", MP_JSON_NUMBER, AT(column) }) },
    { 0 },
};

static const MpJsonField DOCUMENT[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "exporter", MP_JSON_STRING, AT(exporter) },
                      { "shared", MP_JSON_OBJECT,
                        MP_JSON_MEMBERS({ "frames", MP_JSON_ARRAY, .members = FRAMES }) },
                      { "profiles", MP_JSON_ARRAY,
                        MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .members = THREAD,
                                          .begin = begin_thread, .end = end_thread }) }) },
    { 0 },
};

/* py-spy and rbspy give the line that was running. Others give that of the definition. */
static void intern_frames(Speedscope *file)
{
    MpProfile *profile = file->builder.profile;
    gboolean are_running = g_str_has_prefix(file->exporter->str, "py-spy") ||
                           g_str_has_prefix(file->exporter->str, "rbspy");

    file->frames = MP_NEW_ARRAY(MpFrame, file->listed->len);
    for (guint i = 0; i < file->listed->len; i++) {
        Frame frame = g_array_index(file->listed, Frame, i);
        MpNumberText room;
        MpFunctionKey key = { mp_text(frame.name != NULL ? frame.name : MP_UNNAMED_SYMBOL),
                              mp_format_position(&room, are_running ? 0 : frame.line, frame.column),
                              mp_pooled_text(frame.file) };

        file->frames[i] = (MpFrame){ mp_profile_intern(profile, &key), MP_NONE };
        if (file->builder.options->needs_lines && frame.file != NULL && frame.line >= 1 &&
            frame.line < MP_NONE)
            file->frames[i].line =
                mp_profile_line(profile, file->frames[i].function, frame.file, (guint32)frame.line);
    }
}

static gboolean check_frame(const Speedscope *file, const Thread *thread, guint32 frame,
                            GError **error)
{
    return frame < file->listed->len ||
           mp_fail_at(error, MP_ERROR_MALFORMED, thread->end,
                      "expected the index of one of the %u shared frames, found %d",
                      file->listed->len, (int)frame);
}

/* A plain whole number is a number of samples. Any other weight is that of one. */
static gboolean add_samples(Speedscope *file, const Thread *thread, MpMetric *metric, MpNodeId root,
                            GError **error)
{
    MpSampleBuilder *builder = &file->builder;
    gboolean is_count = strcmp(thread->unit, MP_COUNT) == 0 && !file->has_fractions;

    for (guint i = 0; i < thread->stacks->len; i++) {
        MpText stack = mp_memo_text(&file->stacks, g_array_index(thread->stacks, guint32, i));
        gint64 cost;

        mp_sample_begin(builder);
        for (guint32 frame; stack.len > 0;) {
            stack.len -= sizeof frame;
            memcpy(&frame, mp_text_end(stack), sizeof frame);
            if (!check_frame(file, thread, frame, error))
                return FALSE;
            if (!mp_sample_push(builder, file->frames[frame]))
                return mp_fail_too_deep(error, thread->end);
        }
        mp_sample_place(builder, root);
        if (!mp_json_scale(g_array_index(thread->weights, double, i), thread->factor, &cost) ||
            cost < 0)
            return mp_fail_at(error, MP_ERROR_MALFORMED, thread->end,
                              "expected a weight from 0 to 2^62 at weights[%u], found another", i);
        if (cost > 0 && !mp_sample_add_samples(builder, metric, cost, is_count ? cost : 1))
            return mp_fail_overflow(error, thread->end);
        metric->samples += !is_count && cost > 0;
    }
    return TRUE;
}

static gboolean scale_event(const Thread *thread, guint index, gint64 *out_time, GError **error)
{
    return mp_json_scale(g_array_index(thread->events, Event, index).at, thread->factor,
                         out_time) ||
           mp_fail_overflow(error, thread->end);
}

static gboolean add_events(Speedscope *file, const Thread *thread, MpMetric *metric, MpNodeId root,
                           GError **error)
{
    g_auto(MpEventStack) stack = mp_event_stack(&file->builder, metric, root, thread->end);

    for (guint i = 0; i < thread->events->len; i++) {
        Event event = g_array_index(thread->events, Event, i);
        gint64 time = 0;

        if (!check_frame(file, thread, event.frame, error) || !scale_event(thread, i, &time, error))
            return FALSE;
        if (!event.opens &&
            mp_event_stack_innermost(&stack) != file->frames[event.frame].function) {
            return mp_fail_at(
                error, MP_ERROR_MALFORMED, thread->end,
                "expected the innermost open frame to close at events[%u], found frame %u", i,
                event.frame);
        }
        if (event.opens ? !mp_event_stack_open(&stack, file->frames[event.frame], time, error)
                        : !mp_event_stack_close(&stack, time, error))
            return FALSE;
    }
    if (mp_event_stack_innermost(&stack) != MP_NONE)
        return mp_fail_at(error, MP_ERROR_MALFORMED, thread->end,
                          "expected every frame to close, found one still open");
    return mp_event_stack_finish(&stack, error);
}

/* Samples have weights but no times: a sampler leaves out those in which a thread waits. */
static gboolean set_time_span(Speedscope *file, GError **error)
{
    gint64 first = G_MAXINT64, last = G_MININT64;

    for (guint i = 0; i < file->threads->len; i++) {
        const Thread *thread = &g_array_index(file->threads, Thread, i);
        gint64 start = 0, end = 0;

        if (thread->stacks != NULL || strcmp(thread->unit, MP_NANOSECONDS) != 0) {
            if (!mp_sample_lacks_time(&file->builder, thread->end, error))
                return FALSE;
        } else if (thread->events->len > 0) {
            if (!scale_event(thread, 0, &start, error) ||
                !scale_event(thread, thread->events->len - 1, &end, error))
                return FALSE;
            first = MIN(first, start);
            last = MAX(last, end);
        }
    }
    if (first <= last) {
        mp_sample_set_time(&file->builder, MP_CLOCK_NONE, first);
        mp_sample_set_time(&file->builder, MP_CLOCK_NONE, last);
    }
    return TRUE;
}

/* Profiles in one unit add up. Events that are not times may be counted or sampled. */
static MpMetric *find_metric(const Speedscope *file, const Thread *thread)
{
    gboolean is_time = strcmp(thread->unit, MP_NANOSECONDS) == 0;
    gboolean is_count = strcmp(thread->unit, MP_COUNT) == 0;
    gboolean is_sampled =
        thread->stacks != NULL || strcmp(file->exporter->str, "pyinstrument") == 0;
    MpMetric like = { is_time    ? "time"
                      : is_count ? "samples"
                                 : MP_BYTES,
                      { thread->unit, is_count && file->has_fractions ? COUNT_DECIMALS : 0 },
                      is_time && !is_sampled ? MP_KIND_TIMED : MP_KIND_SAMPLED,
                      .kind_is_guessed = !is_time && !is_sampled,
                      .evidence = MP_EVIDENCE_STACKS };
    MpMetric *known = mp_profile_find_metric(file->builder.profile, like.name);

    return known != NULL ? known : mp_profile_add_metric(file->builder.profile, &like);
}

static gboolean read_document(Speedscope *file, MpReading *reading, GError **error)
{
    if (!mp_json_read(reading->input, DOCUMENT, file, error) || !set_time_span(file, error))
        return FALSE;
    if (file->threads->len == 0)
        return mp_fail_expected(error, mp_json_end(reading->input), "\"profiles\"", mp_text(NULL));
    reading->profile->source = mp_profile_string(reading->profile, mp_text("speedscope profile"));
    intern_frames(file);
    for (guint i = 0; i < file->threads->len; i++) {
        Thread *thread = &g_array_index(file->threads, Thread, i);
        MpMetric *metric = find_metric(file, thread);
        MpNodeId root = mp_sample_thread_root(
            &file->builder, &(MpThreadLabels){ .tid = mp_pooled_text(thread->name) });

        if (strcmp(thread->unit, MP_COUNT) == 0)
            thread->factor = mp_power_of_ten(metric->unit.decimals);
        if (!(thread->stacks != NULL ? add_samples : add_events)(file, thread, metric, root, error))
            return FALSE;
    }
    mp_sample_warn_if_no_cost(reading->profile, "no sample has any weight");
    return TRUE;
}

static gboolean read_speedscope(MpReading *reading, GError **error)
{
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(Thread));
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(Frame));
    Speedscope file = { mp_sample_builder(reading), .threads = threads, .listed = listed, .at = NAN,
                        .frame = -1 };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED = mp_json_new_strings(
        &file.exporter, &file.name, &file.type, &file.unit, &file.event_type, &file.file, NULL);

    g_array_set_clear_func(threads, clear_thread);

    gboolean done = read_document(&file, reading, error);
    clear_thread(&file.thread);
    g_clear_pointer(&file.stack, g_array_unref);
    g_free(file.frames);
    mp_memo_clear(&file.stacks);
    mp_sample_builder_clear(&file.builder);
    return done;
}

const MpReader mp_speedscope_reader = {
    "speedscope", .read = read_speedscope, .supports = MP_SUPPORTS_TIME,
    MP_JSON_PATHS("shared.frames", "activeProfileIndex", "profiles[].startValue",
                  "profiles[].endValue", "profiles[].weights")
};
