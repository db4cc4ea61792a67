/* Collects the columns of every version of the format. Nothing is checked but their types. */
#include "read/firefox/mp-firefox.h"
#include "read/json/mp-json-reader.h"

#include <math.h>

typedef struct {
    MpFirefox *file;
    MpFirefoxThread next;
    GString *product, *name, *pid, *tid, *weight_type, *path, *code_id;
    double start_time;
    gboolean is_symbolicated;
} Parser;

void mp_firefox_thread_clear(gpointer data)
{
    MpFirefoxThread *thread = data;

    for (MpFirefoxColumn column = 0; column < MP_FIREFOX_N_COLUMNS; column++)
        g_clear_pointer(&thread->columns[column], g_array_unref);
    g_clear_pointer(&thread->frames, g_free);
}

static const char *take_string(const Parser *parser, GString *field)
{
    const char *string = mp_profile_string(parser->file->builder.profile, mp_text(field->str));

    g_string_truncate(field, 0);
    return string;
}

static MpFirefoxThread take_thread(Parser *parser, const MpJsonReader *json, guint32 number)
{
    MpFirefoxThread thread = parser->next;

    thread.name = take_string(parser, parser->name);
    thread.pid = take_string(parser, parser->pid);
    thread.tid = take_string(parser, parser->tid);
    thread.weight_type = take_string(parser, parser->weight_type);
    thread.number = number;
    thread.end = mp_json_position(json);
    parser->next = (MpFirefoxThread){ .first_time = NAN, .last_time = NAN };
    return thread;
}

static gboolean end_thread(const MpJsonReader *json, gpointer state, GError **error G_GNUC_UNUSED)
{
    GArray *threads = ((Parser *)state)->file->threads;
    MpFirefoxThread thread = take_thread(state, json, threads->len);

    g_array_append_val(threads, thread);
    return TRUE;
}

static gboolean end_shared(const MpJsonReader *json, gpointer state, GError **error G_GNUC_UNUSED)
{
    MpFirefox *file = ((Parser *)state)->file;

    mp_firefox_thread_clear(&file->shared);
    file->shared = take_thread(state, json, MP_NONE);
    return TRUE;
}

static gboolean end_library(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                            GError **error G_GNUC_UNUSED)
{
    Parser *parser = state;
    MpFirefoxLibrary library = { take_string(parser, parser->path),
                                 take_string(parser, parser->name),
                                 take_string(parser, parser->code_id) };

    g_array_append_val(parser->file->libraries, library);
    return TRUE;
}

/* Without --time, only the first and the last time are of use. */
static gboolean end_times(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Parser *parser = state;
    GArray **times = &parser->next.columns[MP_FIREFOX_SAMPLE_TIME];

    if ((*times)->len > 0) {
        parser->next.first_time = g_array_index(*times, double, 0);
        parser->next.last_time = g_array_index(*times, double, (*times)->len - 1);
    }
    if (parser->file->builder.options->time.text == NULL)
        g_clear_pointer(times, g_array_unref);
    return TRUE;
}

static gboolean end_time_deltas(const MpJsonReader *json, gpointer state, GError **error)
{
    GArray *times = ((Parser *)state)->next.columns[MP_FIREFOX_SAMPLE_TIME];

    for (guint i = 1; i < times->len; i++)
        g_array_index(times, double, i) += g_array_index(times, double, i - 1);
    return end_times(json, state, error);
}

/* Each is the distance back to the parent, or 0 for a root. */
static gboolean end_prefix_offsets(const MpJsonReader *json, gpointer state, GError **error)
{
    GArray *prefixes = ((Parser *)state)->next.columns[MP_FIREFOX_STACK_PREFIX];

    for (guint i = 0; i < prefixes->len; i++) {
        guint32 *prefix = &g_array_index(prefixes, guint32, i);
        MpNumberText room;

        if (*prefix > i)
            return mp_json_fail_expected(json, "distances to earlier stacks",
                                         mp_format_integer(&room, (gint32)*prefix), error);
        *prefix = *prefix > 0 ? i - *prefix : MP_NONE;
    }
    return TRUE;
}

static gboolean refuse_gecko(const MpJsonReader *json, gpointer state G_GNUC_UNUSED, GError **error)
{
    return mp_fail_at(error, MP_ERROR_UNSUPPORTED, mp_json_position(json),
                      "expected a processed Firefox profile, found Gecko's own format; open it in "
                      "the Firefox Profiler, and save it from there");
}

#define AT(member) offsetof(Parser, member)
#define COLUMN(name) AT(next.columns[MP_FIREFOX_##name])
#define LENGTH(name) "length", MP_JSON_NUMBER, AT(next.lengths[MP_FIREFOX_##name])

static const MpJsonField SAMPLES[] = {
    { "stack", MP_JSON_INDICES, COLUMN(SAMPLE_STACK) },
    { "weight", MP_JSON_NUMBERS, COLUMN(SAMPLE_WEIGHT) },
    { "time", MP_JSON_NUMBERS, COLUMN(SAMPLE_TIME), .end = end_times },
    { "timeDeltas", MP_JSON_NUMBERS, COLUMN(SAMPLE_TIME), .end = end_time_deltas },
    { "weightType", MP_JSON_STRING, AT(weight_type) },
    { "schema", MP_JSON_ANY, .end = refuse_gecko },
    { LENGTH(SAMPLE_STACK) },
    { 0 },
};

static const MpJsonField STACKS[] = {
    { "frame", MP_JSON_INDICES, COLUMN(STACK_FRAME) },
    { "prefix", MP_JSON_INDICES, COLUMN(STACK_PREFIX) },
    { "prefixOffset", MP_JSON_INDICES, COLUMN(STACK_PREFIX), .end = end_prefix_offsets },
    { LENGTH(STACK_FRAME) },
    { 0 },
};

static const MpJsonField FRAMES[] = {
    { "func", MP_JSON_INDICES, COLUMN(FRAME_FUNCTION) },
    { "flags", MP_JSON_INDICES, COLUMN(FRAME_FLAGS) },
    { "line", MP_JSON_INDICES, COLUMN(FRAME_LINE) },
    { "address", MP_JSON_NUMBERS, COLUMN(FRAME_ADDRESS) },
    { "lib", MP_JSON_INDICES, COLUMN(FRAME_LIBRARY) },
    { LENGTH(FRAME_FUNCTION) },
    { 0 },
};

static const MpJsonField FUNCTIONS[] = {
    { "name", MP_JSON_INDICES, COLUMN(FUNCTION_NAME) },
    { "flags", MP_JSON_INDICES, COLUMN(FUNCTION_FLAGS) },
    { "fileName", MP_JSON_INDICES, COLUMN(FUNCTION_FILE) },
    { "source", MP_JSON_INDICES, COLUMN(FUNCTION_SOURCE) },
    { "resource", MP_JSON_INDICES, COLUMN(FUNCTION_RESOURCE) },
    { "lineNumber", MP_JSON_INDICES, COLUMN(FUNCTION_LINE) },
    { "columnNumber", MP_JSON_INDICES, COLUMN(FUNCTION_COLUMN) },
    { LENGTH(FUNCTION_NAME) },
    { 0 },
};

static const MpJsonField THREAD[] = {
    { "name", MP_JSON_STRING, AT(name) },
    { "pid", MP_JSON_STRING, AT(pid) },
    { "tid", MP_JSON_STRING, AT(tid) },
    { "isMainThread", MP_JSON_BOOLEAN, AT(next.is_main) },
    { "stringArray", MP_JSON_STRINGS, COLUMN(STRINGS) },
    { "samples", MP_JSON_OBJECT, .members = SAMPLES },
    { "stackTable", MP_JSON_OBJECT, .members = STACKS },
    { "frameTable", MP_JSON_OBJECT, .members = FRAMES },
    { "funcTable", MP_JSON_OBJECT, .members = FUNCTIONS },
    { "resourceTable", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "lib", MP_JSON_INDICES, COLUMN(RESOURCE_LIBRARY) }) },
    { "sources", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "filename", MP_JSON_INDICES, COLUMN(SOURCE_FILE) }) },
    { 0 },
};

static const MpJsonField PROFILE[] = {
    { "meta", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "product", MP_JSON_STRING, AT(product) },
                      { "startTime", MP_JSON_NUMBER, AT(start_time) },
                      { "symbolicated", MP_JSON_BOOLEAN, AT(is_symbolicated) }) },
    { "libs", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .end = end_library,
                        MP_JSON_MEMBERS({ "path", MP_JSON_STRING, AT(path) },
                                        { "name", MP_JSON_STRING, AT(name) },
                                        { "codeId", MP_JSON_STRING, AT(code_id) }) }) },
    { "shared", MP_JSON_OBJECT, .members = THREAD, .end = end_shared },
    { "threads", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .members = THREAD, .end = end_thread }) },
    { 0 },
};

gboolean mp_firefox_parse(MpFirefox *file, GError **error)
{
    static const MpJsonField DOCUMENT[] = { { MP_JSON_ITEM, MP_JSON_OBJECT, .members = PROFILE },
                                            { 0 } };
    MpInput *input = file->reading->input;
    Parser parser = { file, { .first_time = NAN, .last_time = NAN }, .is_symbolicated = TRUE };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED =
        mp_json_new_strings(&parser.product, &parser.name, &parser.pid, &parser.tid,
                            &parser.weight_type, &parser.path, &parser.code_id, NULL);

    gboolean done = mp_json_read(input, DOCUMENT, &parser, error);
    mp_firefox_thread_clear(&parser.next);
    file->product = take_string(&parser, parser.product);
    file->start_time = parser.start_time;
    file->is_symbolicated = parser.is_symbolicated;
    return done && (file->threads->len > 0 ||
                    mp_fail_expected(error, mp_json_end(input), "threads", mp_text(NULL)));
}
