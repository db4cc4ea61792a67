/*
 * Chrome's Trace Event format, which clang, CMake, uftrace and Node write too: an array of events,
 * bare or under "traceEvents". "B" begins a span, "E" ends one, and "X" is a whole one. "M" names
 * processes and threads. No other kind of event has a place on a stack.
 *
 * Spans are added up by name. A whole build has millions of different details, such as headers and
 * templates, so those are kept only under --group-by detail, which is applied here.
 */
#include "read/json/mp-json-reader.h"
#include "read/json/mp-spans.h"
#include "read/mp-memo.h"
#include "read/mp-readers.h"

#include <math.h>

#define DETAIL_KEY "detail"

typedef struct {
    MpSpans spans;
    const char *pid, *tid; /* pooled, like the name, or NULL */
    const char *name;
    gboolean has_work; /* it has a span that is not one of clang's totals */
} Thread;

typedef struct {
    MpReading *reading;
    MpSampleBuilder builder;
    gboolean groups_by_detail;

    /* The event that is being parsed. */
    GString *phase, *name, *pid, *tid, *given_name, *location, *detail;
    double time, duration;

    gboolean has_events, is_closed, is_from_clang, has_details;
    double clang_start; /* microseconds since 1970, or 0 */
    MpMemo frame_keys, thread_keys;
    GArray *frames;            /* MpFrame, by key */
    GArray *threads;           /* Thread, by key */
    Thread *last_thread;       /* that of the event before, or NULL */
    GHashTable *process_names; /* by pooled pid */
    guint32 header_frame;      /* of the event before, if that began a header; else MP_NONE */
    gint64 header_start;
} Trace;

/* Returns the number of the three texts in @memo, where they are added if they are new. */
static guint32 number_texts(MpMemo *memo, GString *first, MpText second, MpText third)
{
    gsize len = first->len;

    if (second.len + third.len > 0) {
        mp_append_text(g_string_append_c(first, '\0'), second);
        mp_append_text(g_string_append_c(first, '\0'), third);
    }

    guint32 id = mp_memo_intern(memo, mp_string_text(first));
    first->str[first->len = len] = '\0';
    return id;
}

/* uftrace gives the main thread no tid. */
static Thread *find_thread(Trace *trace)
{
    MpProfile *profile = trace->builder.profile;

    if (trace->tid->len == 0)
        mp_append_text(trace->tid, mp_string_text(trace->pid));

    Thread *last = trace->last_thread;
    if (last != NULL && mp_text_equal(mp_pooled_text(last->tid), mp_string_text(trace->tid)) &&
        mp_text_equal(mp_pooled_text(last->pid), mp_string_text(trace->pid)))
        return last;

    guint32 id =
        number_texts(&trace->thread_keys, trace->pid, mp_string_text(trace->tid), mp_text(NULL));
    if (id == trace->threads->len) {
        g_array_append_val(
            trace->threads,
            ((Thread){ .spans = MP_NO_SPANS,
                       .pid = mp_profile_string(profile, mp_string_text(trace->pid)),
                       .tid = mp_profile_string(profile, mp_string_text(trace->tid)) }));
    }
    return trace->last_thread = &g_array_index(trace->threads, Thread, id);
}

/*
 * "vector<int> (InstantiateClass)". A path, less any line in it, becomes the function's file, so
 * that it is shown by its last component and matches across build folders.
 */
static MpFunctionKey key_with_detail(MpText name, MpText detail)
{
    if (detail.data[0] != '/' && !mp_text_is(name, "Source") &&
        !mp_text_is(name, "ParseDeclarationOrFunctionDefinition"))
        return (MpFunctionKey){ detail, name };

    MpText path = detail;
    for (gsize i = 1; i + 1 < path.len; i++) {
        if (path.data[i] == ':' && mp_is_digit(path.data[i + 1]))
            path.len = i;
    }

    MpText base = mp_path_tail(path, 1);
    return (MpFunctionKey){ base.len > 0 ? base : path, name, path };
}

/* CMake gives each command's "FILE:LINE". */
static guint32 find_frame(Trace *trace)
{
    MpProfile *profile = trace->builder.profile;
    MpText location =
        trace->builder.options->needs_lines ? mp_string_text(trace->location) : mp_text(NULL);
    MpText detail = mp_text(trace->groups_by_detail ? trace->detail->str : NULL);
    guint32 id = number_texts(&trace->frame_keys, trace->name, location, detail);

    if (id == trace->frames->len) {
        MpText name = mp_text(trace->name->str[0] != '\0' ? trace->name->str : MP_UNNAMED_SYMBOL);
        MpFunctionKey key =
            detail.len > 0 ? key_with_detail(name, detail) : (MpFunctionKey){ name };
        MpFrame frame = { mp_profile_intern(profile, &key), MP_NONE };
        const char *colon = location.len > 0 ? mp_text_find_last(location, ':') : NULL;
        gint64 line;

        if (colon != NULL && mp_text_to_count(mp_text(colon + 1), &line) && line < MP_NONE) {
            frame.line = mp_profile_line(
                profile, frame.function,
                mp_profile_string(profile, mp_text_between(location.data, colon)), (guint32)line);
        }
        g_array_append_val(trace->frames, frame);
    }
    return id;
}

/* uftrace starts a name with "[PID] ", which is wrong for the other threads of that process. */
static void take_metadata(Trace *trace)
{
    g_autofree char *prefix = g_strdup_printf("[%s] ", trace->pid->str);
    MpText text = mp_string_text(trace->given_name);

    mp_text_take_prefix(&text, prefix);

    const char *name = mp_profile_string(trace->builder.profile, text);
    if (strcmp(trace->name->str, "thread_name") == 0)
        find_thread(trace)->name = name;
    else if (strcmp(trace->name->str, "process_name") == 0)
        g_hash_table_insert(trace->process_names, (gpointer)find_thread(trace)->pid,
                            (gpointer)name);
}

/* Since version 19, clang gives each header as an asynchronous "b", and its "e" right after it. */
static void take_header(Trace *trace, char phase, gint64 time, MpSpans *spans)
{
    guint32 begun = trace->header_frame;

    trace->header_frame = phase == 'b' ? find_frame(trace) : MP_NONE;
    if (phase == 'b')
        trace->header_start = time;
    else if (phase == 'e' && begun != MP_NONE && time >= trace->header_start)
        mp_spans_add(spans, MP_SPAN_WHOLE, begun, trace->header_start, time);
}

static gboolean fail_figure(const MpJsonReader *json, const char *expected, double value,
                            GError **error)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    return mp_json_fail_expected(
        json, expected, mp_text(isnan(value) ? NULL : g_ascii_dtostr(text, sizeof text, value)),
        error);
}

/* Chrome gives a whole span that had not ended when the trace did no duration, or one of -1. */
static gboolean take_event(const MpJsonReader *json, Trace *trace, GError **error)
{
    const char *phase = trace->phase->len == 1 ? trace->phase->str : "?";
    gboolean is_whole = *phase == 'X' && trace->duration != -1 && !isnan(trace->duration);
    gint64 start = 0, duration = 0;
    gboolean has_time = mp_json_scale(trace->time, MP_NANOSECONDS_PER_US, &start);

    if (trace->phase->len == 0 && !isnan(trace->time))
        return mp_json_fail_expected(json, "an event with a \"ph\"", mp_text(NULL), error);
    if (*phase == 'M') {
        take_metadata(trace);
        return TRUE;
    }
    if (*phase != 'B' && *phase != 'E' && *phase != 'X') {
        if (!has_time)
            return TRUE;

        MpSpans *spans = &find_thread(trace)->spans;
        spans->last_time = MAX(spans->last_time, start);
        if (trace->groups_by_detail && strcmp(trace->name->str, "Source") == 0)
            take_header(trace, *phase, start, spans);
        return TRUE;
    }
    if (!has_time)
        return fail_figure(json, "a \"ts\" in microseconds", trace->time, error);
    if (is_whole &&
        (trace->duration < 0 || !mp_json_scale(trace->duration, MP_NANOSECONDS_PER_US, &duration) ||
         start + duration >= MP_MAX_TIME))
        return fail_figure(json, "a \"dur\" of at least 0 microseconds", trace->duration, error);

    Thread *thread = find_thread(trace);
    MpSpanPart part = *phase == 'B'   ? MP_SPAN_BEGIN
                      : *phase == 'E' ? MP_SPAN_END
                      : is_whole      ? MP_SPAN_WHOLE
                                      : MP_SPAN_ENDLESS;
    trace->has_details |= trace->detail->len > 0;
    thread->has_work |=
        !is_whole || start != 0 || !mp_text_has_prefix(mp_string_text(trace->name), "Total ");

    /* An end does not repeat its span's detail, so its name would not be that of the span. */
    gboolean is_nameless_end =
        part == MP_SPAN_END &&
        (trace->name->len == 0 || (trace->groups_by_detail && trace->has_details));
    mp_spans_add(&thread->spans, part, is_nameless_end ? MP_NONE : find_frame(trace), start,
                 start + duration);
    return TRUE;
}

static void begin_event(gpointer state)
{
    Trace *trace = state;
    GString *strings[] = { trace->phase,      trace->name,     trace->pid,   trace->tid,
                           trace->given_name, trace->location, trace->detail };

    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        strings[i]->str[strings[i]->len = 0] = '\0';
    trace->time = trace->duration = NAN;
}

static gboolean end_event(const MpJsonReader *json, gpointer state, GError **error)
{
    Trace *trace = state;
    GError *damage = NULL;

    return take_event(json, trace, &damage) || mp_reading_skip(trace->reading, damage, error);
}

static void begin_events(gpointer state)
{
    ((Trace *)state)->has_events = TRUE;
}

static gboolean end_events(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                           GError **error G_GNUC_UNUSED)
{
    ((Trace *)state)->is_closed = TRUE;
    return TRUE;
}

static gboolean note_clang_total(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                                 GError **error G_GNUC_UNUSED)
{
    ((Trace *)state)->is_from_clang = TRUE;
    return TRUE;
}

#define AT(member) offsetof(Trace, member)

/* Each writer puts what it likes in "args", so no type is an error there. */
static const MpJsonField ARGUMENTS[] = {
    { "name", MP_JSON_STRING, AT(given_name) },         { "name", MP_JSON_ANY },
    { "location", MP_JSON_STRING, AT(location) },       { "location", MP_JSON_ANY },
    { "detail", MP_JSON_STRING, AT(detail) },           { "detail", MP_JSON_ANY },
    { "functionArgs", MP_JSON_STRING, AT(detail) },     { "functionArgs", MP_JSON_ANY },
    { "avg ms", MP_JSON_ANY, .end = note_clang_total }, { 0 },
};

static const MpJsonField EVENTS[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT, .begin = begin_event, .end = end_event,
      MP_JSON_MEMBERS({ "ts", MP_JSON_NUMBER, AT(time) }, { "ph", MP_JSON_STRING, AT(phase) },
                      { "name", MP_JSON_STRING, AT(name) }, { "pid", MP_JSON_STRING, AT(pid) },
                      { "tid", MP_JSON_STRING, AT(tid) }, { "dur", MP_JSON_NUMBER, AT(duration) },
                      { "args", MP_JSON_OBJECT, .members = ARGUMENTS }, { "args", MP_JSON_ANY }) },
    { 0 },
};

#define EVENT_ARRAY MP_JSON_ARRAY, .members = EVENTS, .begin = begin_events, .end = end_events

static const MpJsonField DOCUMENT[] = {
    { MP_JSON_ITEM, EVENT_ARRAY },
    { MP_JSON_ITEM, MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "traceEvents", EVENT_ARRAY },
                      { "beginningOfTime", MP_JSON_NUMBER, AT(clang_start) }) },
    { 0 },
};

/* clang puts each of its totals on a thread that it invents. They would count all twice. */
static gboolean is_counted(const Trace *trace, const Thread *thread)
{
    return thread->spans.items != NULL && (thread->has_work || !trace->is_from_clang);
}

static void set_time_span(Trace *trace)
{
    gint64 first = G_MAXINT64, last = G_MININT64;

    for (guint i = 0; i < trace->threads->len; i++) {
        const Thread *thread = &g_array_index(trace->threads, Thread, i);

        if (is_counted(trace, thread)) {
            first = MIN(first, thread->spans.first_time);
            last = MAX(last, thread->spans.last_time);
        }
    }
    if (first > last)
        return;
    mp_sample_set_time(&trace->builder, MP_CLOCK_NONE, first);
    mp_sample_set_time(&trace->builder, MP_CLOCK_NONE, last);

    MpOrigin *origin = &trace->builder.profile->origin;
    gint64 date;
    if (trace->clang_start > 0 && mp_json_scale(trace->clang_start, MP_NANOSECONDS_PER_US, &date))
        *origin = (MpOrigin){ MP_CLOCK_WALL, date + first, date + last };
}

static MpNodeId root_of(Trace *trace, const Thread *thread)
{
    const char *name = thread->name != NULL
                           ? thread->name
                           : g_hash_table_lookup(trace->process_names, thread->pid);

    return mp_sample_thread_root(&trace->builder, &(MpThreadLabels){ mp_pooled_text(name),
                                                                     mp_pooled_text(thread->pid),
                                                                     mp_pooled_text(thread->tid) });
}

static void warn_of_faults(const Trace *trace, const MpSpanFaults *faults)
{
    const struct {
        gint64 count;
        const char *code, *what;
    } rows[] = {
        { faults->unclosed, "unclosed-spans",
          "had no end, and got that of the thread's last event" },
        { faults->stray_ends, "stray-ends", "had no beginning, and got no cost" },
        { faults->overlaps, "overlapping-spans",
          "overlapped another without nesting, so that one of the two was cut short" },
    };
    MpProfile *profile = trace->builder.profile;

    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].count > 0) {
            mp_warn(profile->warnings, rows[i].code, "%s: %" G_GINT64_FORMAT " span%s %s",
                    trace->reading->input->path, rows[i].count, mp_plural(rows[i].count),
                    rows[i].what);
        }
    }
    if (faults->unclosed > 0 && !trace->is_closed)
        profile->facts |= MP_FACT_CUT;
    mp_sample_warn_if_no_cost(
        profile, "the trace has no span that takes time; only B, E and X events count");
}

static gboolean read_document(Trace *trace, GError **error)
{
    MpProfile *profile = trace->builder.profile;
    MpPosition at = mp_json_end(trace->reading->input);
    MpSpanFaults faults = { 0 };

    if (!trace->has_events)
        return mp_fail_expected(error, at, "\"traceEvents\"", mp_text(NULL));
    trace->is_from_clang |= trace->clang_start > 0;
    profile->source = mp_profile_string(
        profile, mp_text(trace->is_from_clang ? "clang time trace" : "Trace Event file"));
    profile->counts_calls = TRUE;
    if (trace->groups_by_detail)
        mp_profile_add_filter(profile, MP_FILTER_GROUP_BY, DETAIL_KEY);
    else if (trace->has_details)
        mp_warn(profile->warnings, "details-merged",
                "spans are added up by name; to see each %s, read the trace with --group-by detail",
                trace->is_from_clang ? "header, template and function" : "command or other detail");

    MpMetric *metric =
        mp_profile_add_metric(profile, &(MpMetric){ .name = "time",
                                                    .unit = { MP_NANOSECONDS },
                                                    .kind = MP_KIND_TIMED,
                                                    .evidence = MP_EVIDENCE_STACKS });
    set_time_span(trace);
    for (guint i = 0; i < trace->threads->len; i++) {
        Thread *thread = &g_array_index(trace->threads, Thread, i);
        if (!is_counted(trace, thread))
            continue;

        g_auto(MpEventStack) stack =
            mp_event_stack(&trace->builder, metric, root_of(trace, thread), at);
        if (!mp_spans_replay(&thread->spans, trace->frames, trace->is_from_clang, &stack, &faults,
                             error))
            return FALSE;
        mp_spans_clear(&thread->spans);
    }
    warn_of_faults(trace, &faults);
    return TRUE;
}

static void clear_thread(gpointer thread)
{
    mp_spans_clear(&((Thread *)thread)->spans);
}

static gboolean read_trace(MpReading *reading, GError **error)
{
    const MpTransformOptions *filters = reading->options->filters;
    Trace trace = { reading,
                    mp_sample_builder(reading),
                    .groups_by_detail =
                        filters != NULL && g_strcmp0(filters->group_by, DETAIL_KEY) == 0,
                    .header_frame = MP_NONE,
                    .frames = g_array_new(FALSE, FALSE, sizeof(MpFrame)),
                    .threads = g_array_new(FALSE, FALSE, sizeof(Thread)),
                    .process_names = g_hash_table_new(NULL, NULL) };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED =
        mp_json_new_strings(&trace.phase, &trace.name, &trace.pid, &trace.tid, &trace.given_name,
                            &trace.location, &trace.detail, NULL);

    g_array_set_clear_func(trace.threads, clear_thread);

    gboolean done =
        mp_json_read(reading->input, DOCUMENT, &trace, error) && read_document(&trace, error);
    g_hash_table_unref(trace.process_names);
    g_array_unref(trace.threads);
    g_array_unref(trace.frames);
    mp_memo_clear(&trace.thread_keys);
    mp_memo_clear(&trace.frame_keys);
    mp_sample_builder_clear(&trace.builder);
    return done;
}

const MpReader mp_trace_event_reader = { "trace-event", .read = read_trace,
                                         .supports = MP_SUPPORTS_TIME,
                                         MP_JSON_PATHS("traceEvents", "[].ph") };
