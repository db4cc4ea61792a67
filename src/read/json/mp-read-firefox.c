/*
 * The Firefox Profiler's processed format, which Lean writes for trace.profiler.output. Each thread
 * has tables of parallel arrays: a sample names a stack, a stack its parent and a frame, a frame a
 * function, and a function a string. Lean's samples are weighted with self time.
 */
#include "read/json/mp-json-reader.h"
#include "read/logs/mp-lean-trace.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"

#include <math.h>

/* Lean's frame around all of the main thread. It is timed by the clock even among heartbeats. */
#define FRONTEND "runFrontend"

#define NANOSECONDS_PER_MS 1e6
#define MIN_DATE_MS 1e12 /* in 2001 */
#define WEIGHT_PER_HEARTBEAT 1e3

typedef enum {
    SAMPLE_STACK, /* once the thread is resolved, it holds the samples' nodes */
    SAMPLE_WEIGHT,
    SAMPLE_TIME,
    STACK_PREFIX,
    STACK_FRAME,
    FRAME_FUNCTION,
    FUNCTION_NAME,
    STRINGS,
    N_COLUMNS
} Column;

static const char *const COLUMN_NAMES[] = {
    "samples.stack",    "samples.weight",  "samples.time",   "stackTable.prefix",
    "stackTable.frame", "frameTable.func", "funcTable.name", "stringArray",
};

typedef struct {
    GArray *columns[N_COLUMNS]; /* NULL if the file lacks it */
    double lengths[N_COLUMNS];  /* as a table states it, for its first column; or 0 */
    GString *name, *weight_type;
    double first_time, last_time; /* or NAN */
    gboolean is_main;
    guint number;
    MpPosition end;
} Thread;

typedef struct {
    MpSampleBuilder builder;
    GString *product;
    double start_time; /* milliseconds, like all times here */
    GArray *threads;
    Thread next;            /* the one that is being parsed */
    GArray *shared_strings; /* for threads that have none of their own */
    gboolean is_lean;
    MpText module;
} Firefox;

static gboolean recognise(MpText head)
{
    return mp_text_has_prefix(head, "{\"libs\":[],\"meta\"") ||
           mp_json_head_has(head, "meta.preprocessedProfileVersion") ||
           mp_json_head_has(head, "threads[].frameTable") ||
           mp_json_head_has(head, "threads[].stringArray");
}

static Thread new_thread(guint number)
{
    return (Thread){ .name = g_string_new(NULL),
                     .weight_type = g_string_new("samples"),
                     .first_time = NAN,
                     .last_time = NAN,
                     .number = number };
}

static void clear_thread(gpointer data)
{
    Thread *thread = data;

    for (Column column = 0; column < N_COLUMNS; column++)
        g_clear_pointer(&thread->columns[column], g_array_unref);
    g_string_free(thread->name, TRUE);
    g_string_free(thread->weight_type, TRUE);
}

static gboolean end_thread(const MpJsonReader *json, gpointer state, GError **error G_GNUC_UNUSED)
{
    Firefox *firefox = state;

    firefox->next.end = mp_json_position(json);
    g_array_append_val(firefox->threads, firefox->next);
    firefox->next = new_thread(firefox->threads->len);
    return TRUE;
}

/* Without --time, only the first and the last time are of use. */
static gboolean end_times(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Firefox *firefox = state;
    GArray **times = &firefox->next.columns[SAMPLE_TIME];

    if ((*times)->len > 0) {
        firefox->next.first_time = g_array_index(*times, double, 0);
        firefox->next.last_time = g_array_index(*times, double, (*times)->len - 1);
    }
    if (firefox->builder.options->time.text == NULL)
        g_clear_pointer(times, g_array_unref);
    return TRUE;
}

static gboolean end_time_deltas(const MpJsonReader *json, gpointer state, GError **error)
{
    GArray *times = ((Firefox *)state)->next.columns[SAMPLE_TIME];

    for (guint i = 1; i < times->len; i++)
        g_array_index(times, double, i) += g_array_index(times, double, i - 1);
    return end_times(json, state, error);
}

#define AT(member) offsetof(Firefox, member)

static const MpJsonField THREAD[] = {
    { "name", MP_JSON_STRING, AT(next.name) },
    { "isMainThread", MP_JSON_BOOLEAN, AT(next.is_main) },
    { "stringArray", MP_JSON_STRINGS, AT(next.columns[STRINGS]) },
    { "samples", MP_JSON_OBJECT,
      MP_JSON_MEMBERS(
          { "stack", MP_JSON_INDICES, AT(next.columns[SAMPLE_STACK]) },
          { "weight", MP_JSON_NUMBERS, AT(next.columns[SAMPLE_WEIGHT]) },
          { "time", MP_JSON_NUMBERS, AT(next.columns[SAMPLE_TIME]), .end = end_times },
          { "timeDeltas", MP_JSON_NUMBERS, AT(next.columns[SAMPLE_TIME]), .end = end_time_deltas },
          { "weightType", MP_JSON_STRING, AT(next.weight_type) },
          { "length", MP_JSON_NUMBER, AT(next.lengths[SAMPLE_STACK]) }) },
    { "stackTable", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "prefix", MP_JSON_INDICES, AT(next.columns[STACK_PREFIX]) },
                      { "frame", MP_JSON_INDICES, AT(next.columns[STACK_FRAME]) },
                      { "length", MP_JSON_NUMBER, AT(next.lengths[STACK_PREFIX]) }) },
    { "frameTable", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "func", MP_JSON_INDICES, AT(next.columns[FRAME_FUNCTION]) },
                      { "length", MP_JSON_NUMBER, AT(next.lengths[FRAME_FUNCTION]) }) },
    { "funcTable", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "name", MP_JSON_INDICES, AT(next.columns[FUNCTION_NAME]) },
                      { "length", MP_JSON_NUMBER, AT(next.lengths[FUNCTION_NAME]) }) },
    { 0 },
};

static const MpJsonField PROFILE[] = {
    { "meta", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "product", MP_JSON_STRING, AT(product) },
                      { "startTime", MP_JSON_NUMBER, AT(start_time) }) },
    { "shared", MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "stringArray", MP_JSON_STRINGS, AT(shared_strings) }) },
    { "threads", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .members = THREAD, .end = end_thread }) },
    { 0 },
};

static guint length_of(const Thread *thread, Column column)
{
    return thread->columns[column] != NULL ? thread->columns[column]->len : 0;
}

static guint32 *indices(const Thread *thread, Column column)
{
    return &g_array_index(thread->columns[column], guint32, 0);
}

static double weight_of(const Thread *thread, guint sample)
{
    const GArray *weights = thread->columns[SAMPLE_WEIGHT];

    return weights != NULL ? g_array_index(weights, double, sample) : 1;
}

static gboolean fail_item(const Thread *thread, Column column, guint index, const char *expected,
                          MpText found, GError **error)
{
    g_autofree char *text = g_strdup_printf("%s at threads[%u].%s[%u]", expected, thread->number,
                                            COLUMN_NAMES[column], index);

    return mp_fail_expected(error, thread->end, text, found);
}

/* Except in Lean's files, samples need no weights, and then count 1 each. */
static gboolean check_columns(const Firefox *firefox, const Thread *thread, GError **error)
{
    for (Column column = 0; column < N_COLUMNS; column++) {
        const GArray *items = thread->columns[column];
        guint count = length_of(thread, column);
        Column first = column <= SAMPLE_TIME   ? SAMPLE_STACK
                       : column == STACK_FRAME ? STACK_PREFIX
                                               : column;
        double length = first != column ? length_of(thread, first) : thread->lengths[column];
        gboolean is_optional =
            column == SAMPLE_TIME || (column == SAMPLE_WEIGHT && !firefox->is_lean);

        if (items == NULL ? is_optional : length == count || (length == 0 && first == column))
            continue;
        return mp_fail_at(
            error, MP_ERROR_MALFORMED, thread->end,
            "expected an array as long as its table at threads[%u].%s, found %u item%s",
            thread->number, COLUMN_NAMES[column], count, mp_plural(count));
    }
    return TRUE;
}

/* Replaces @index with the one that @column holds there, which must be below @count. */
static gboolean follow(const Thread *thread, Column column, guint count, guint32 *index,
                       GError **error)
{
    guint32 next = indices(thread, column)[*index];

    if (next >= count) {
        g_autofree char *expected = g_strdup_printf("an index below %u", count);
        MpNumberText room;

        return fail_item(thread, column, *index, expected,
                         next != MP_NONE ? mp_format_integer(&room, next) : mp_text(NULL), error);
    }
    *index = next;
    return TRUE;
}

/* Lean's names are "CLASS", "CLASS: TAG" or "CLASS: MESSAGE". */
static MpFunctionId intern_function(const Firefox *firefox, MpText name)
{
    MpProfile *profile = firefox->builder.profile;
    MpFunctionKey key = { .symbol = name.len > 0 ? name : mp_text("(unnamed)"),
                          .file = firefox->module };
    MpFunctionId id = mp_profile_intern(profile, &key);

    if (firefox->is_lean) {
        const char *colon = mp_text_find(name, ": ");

        profile->functions[id].category =
            mp_profile_string(profile, colon != NULL ? mp_text_between(name.data, colon) : name);
    }
    return id;
}

/* Fills @nodes with the node of each stack. A parent comes before its children. */
static gboolean resolve_stacks(Firefox *firefox, const Thread *thread, MpNodeId root,
                               MpNodeId *nodes, GError **error)
{
    g_autofree guint32 *ids_plus_one = MP_NEW_ARRAY(guint32, length_of(thread, STRINGS));

    for (guint32 i = 0; i < length_of(thread, STACK_PREFIX); i++) {
        gboolean is_top = indices(thread, STACK_PREFIX)[i] == MP_NONE;
        guint32 parent = i, name = i;

        if ((!is_top && !follow(thread, STACK_PREFIX, i, &parent, error)) ||
            !follow(thread, STACK_FRAME, length_of(thread, FRAME_FUNCTION), &name, error) ||
            !follow(thread, FRAME_FUNCTION, length_of(thread, FUNCTION_NAME), &name, error) ||
            !follow(thread, FUNCTION_NAME, length_of(thread, STRINGS), &name, error))
            return FALSE;
        if (ids_plus_one[name] == 0) {
            ids_plus_one[name] =
                intern_function(firefox,
                                mp_text(g_array_index(thread->columns[STRINGS], char *, name))) +
                1;
        }
        nodes[i] = mp_sample_child(&firefox->builder, is_top ? root : nodes[parent],
                                   ids_plus_one[name] - 1);
        if (nodes[i] == MP_NONE)
            return mp_fail_too_deep(error, thread->end);
    }
    return TRUE;
}

static const char *weight_type(const Firefox *firefox)
{
    return g_array_index(firefox->threads, Thread, 0).weight_type->str;
}

static gboolean resolve_thread(Firefox *firefox, Thread *thread, GError **error)
{
    if (thread->columns[STRINGS] == NULL && firefox->shared_strings != NULL)
        thread->columns[STRINGS] = g_array_ref(firefox->shared_strings);
    if (!check_columns(firefox, thread, error))
        return FALSE;
    if (strcmp(thread->weight_type->str, weight_type(firefox)) != 0) {
        return mp_fail_expected(error, thread->end, "the same weightType as in the first thread",
                                mp_text(thread->weight_type->str));
    }

    guint n_stacks = length_of(thread, STACK_PREFIX);
    g_autofree MpNodeId *nodes = MP_NEW_ARRAY(MpNodeId, n_stacks);
    MpLabelText label = { mp_text("thread"), mp_text(thread->name->str) };
    MpNodeId root = mp_sample_root(&firefox->builder, &label, 1);
    if (!resolve_stacks(firefox, thread, root, nodes, error))
        return FALSE;

    for (guint32 i = 0; i < length_of(thread, SAMPLE_STACK); i++) {
        guint32 *place = &indices(thread, SAMPLE_STACK)[i], stack = i;
        gboolean has_stack = *place != MP_NONE && weight_of(thread, i) != 0;

        if (isnan(weight_of(thread, i)))
            return fail_item(thread, SAMPLE_WEIGHT, i, "a number", mp_text(NULL), error);
        if (has_stack && !follow(thread, SAMPLE_STACK, n_stacks, &stack, error))
            return FALSE;
        *place = has_stack ? nodes[stack] : root;
    }
    return TRUE;
}

/* Lean names its main thread after the module. A thread that is skipped loses its samples. */
static gboolean resolve_threads(Firefox *firefox, MpReading *reading, GError **error)
{
    Thread *threads = &g_array_index(firefox->threads, Thread, 0);

    for (guint i = firefox->threads->len; firefox->is_lean && i-- > 0;) {
        if (threads[i].is_main)
            firefox->module = mp_text(threads[i].name->str);
    }
    for (guint i = 0; i < firefox->threads->len; i++) {
        GError *damage = NULL;

        if (resolve_thread(firefox, &threads[i], &damage))
            continue;
        if (!mp_reading_skip(reading, damage, error))
            return FALSE;
        g_clear_pointer(&threads[i].columns[SAMPLE_STACK], g_array_unref);
    }
    return TRUE;
}

static gboolean is_frontend(const MpProfile *profile, MpNodeId id)
{
    MpNode node = profile->stacks.nodes[id];

    return !mp_node_is_root(node) &&
           g_strcmp0(profile->functions[node.item].category, FRONTEND) == 0;
}

/*
 * The file says "ms" for heartbeats too. They show in weights that are all whole heartbeats, and
 * in negative weights of the frontend, for which Lean subtracts heartbeats from a time.
 */
static gboolean is_in_heartbeats(const Firefox *firefox)
{
    gboolean has_sign = FALSE;

    for (guint t = 0; t < firefox->threads->len; t++) {
        const Thread *thread = &g_array_index(firefox->threads, Thread, t);

        for (guint i = 0; i < length_of(thread, SAMPLE_STACK); i++) {
            double weight = weight_of(thread, i);

            if (is_frontend(firefox->builder.profile, indices(thread, SAMPLE_STACK)[i]))
                has_sign |= weight < 0;
            else if (fmod(weight, WEIGHT_PER_HEARTBEAT) == 0)
                has_sign |= weight != 0;
            else
                return FALSE;
        }
    }
    return has_sign;
}

static gint64 to_nanoseconds(double milliseconds)
{
    return llround(fmax(-0x1p61, fmin(milliseconds * NANOSECONDS_PER_MS, 0x1p61)));
}

/* Lean's times are since the machine started. Other files count from their start time. */
static gboolean set_time(Firefox *firefox, double time)
{
    double start = firefox->is_lean ? 0 : firefox->start_time;
    MpClock clock = firefox->is_lean      ? MP_CLOCK_BOOT
                    : start > MIN_DATE_MS ? MP_CLOCK_WALL
                                          : MP_CLOCK_NONE;

    return mp_sample_set_time(&firefox->builder, clock,
                              to_nanoseconds(start) + to_nanoseconds(time));
}

static void set_time_span(Firefox *firefox)
{
    double first = NAN, last = NAN;

    for (guint t = 0; t < firefox->threads->len; t++) {
        first = fmin(first, g_array_index(firefox->threads, Thread, t).first_time);
        last = fmax(last, g_array_index(firefox->threads, Thread, t).last_time);
    }
    if (!isnan(first) && !isnan(last)) {
        set_time(firefox, first);
        set_time(firefox, last);
    }
}

/* Weights in bytes are those of single allocations. Others are times, or numbers of samples. */
static gboolean add_thread(Firefox *firefox, const Thread *thread, MpMetric *metric, double factor,
                           GError **error)
{
    MpSampleBuilder *builder = &firefox->builder;
    gboolean has_times = thread->columns[SAMPLE_TIME] != NULL;
    gboolean in_bytes = strcmp(metric->unit.name, MP_BYTES) == 0;
    gboolean in_heartbeats = strcmp(metric->unit.name, MP_HEARTBEATS) == 0;

    if (!has_times && length_of(thread, SAMPLE_STACK) > 0 &&
        !mp_sample_lacks_time(builder, thread->end, error))
        return FALSE;
    for (guint i = 0; i < length_of(thread, SAMPLE_STACK); i++) {
        double cost = round(weight_of(thread, i) * factor);

        mp_sample_place_at(builder, indices(thread, SAMPLE_STACK)[i]);
        if (in_heartbeats && is_frontend(builder->profile, builder->node))
            continue;
        if (has_times && !set_time(firefox, g_array_index(thread->columns[SAMPLE_TIME], double, i)))
            mp_sample_leave_out(builder);
        if (!(fabs(cost) < (double)G_MAXINT64) ||
            !(in_bytes ? mp_sample_add_samples(builder, metric, (gint64)cost, 1)
                       : mp_sample_add_cost(builder, metric, (gint64)cost)))
            return mp_fail_overflow(error, thread->end);
        metric->samples += in_bytes && builder->node != MP_NONE && cost != 0;
    }
    return TRUE;
}

static gboolean add_samples(Firefox *firefox, GError **error)
{
    MpProfile *profile = firefox->builder.profile;
    gboolean in_heartbeats = firefox->is_lean && is_in_heartbeats(firefox);
    MpMetric like = mp_lean_trace_metric(in_heartbeats);
    double factor = in_heartbeats ? 1 / WEIGHT_PER_HEARTBEAT : NANOSECONDS_PER_MS;

    if (strcmp(weight_type(firefox), "tracing-ms") != 0) {
        gboolean in_bytes = strcmp(weight_type(firefox), MP_BYTES) == 0;

        like.name = in_bytes ? MP_BYTES : "samples";
        like.unit.name = in_bytes ? MP_BYTES : MP_COUNT;
        like.kind = MP_KIND_SAMPLED;
        like.period = in_bytes ? 0 : 1;
        factor = 1;
    }

    MpMetric *metric = mp_profile_add_metric(profile, &like);
    set_time_span(firefox);
    for (guint t = 0; t < firefox->threads->len; t++) {
        if (!add_thread(firefox, &g_array_index(firefox->threads, Thread, t), metric, factor,
                        error))
            return FALSE;
    }
    if (mp_sample_warn_if_out_of_range(profile))
        return TRUE;
    if (!mp_metric_has(metric, MP_COLUMN_NODE)) {
        mp_warn(profile->warnings, MP_WARNING_NO_COST, "no sample has any weight%s",
                firefox->is_lean ? "; lower trace.profiler.threshold" : "");
    } else if (firefox->is_lean && profile->n_functions == 1) {
        mp_warn(profile->warnings, "no-trace",
                "nothing was traced: set trace.profiler=true, or lower trace.profiler.threshold");
    }
    return TRUE;
}

static gboolean read_document(Firefox *firefox, MpReading *reading, GError **error)
{
    static const MpJsonField DOCUMENT[] = { { MP_JSON_ITEM, MP_JSON_OBJECT, .members = PROFILE },
                                            { 0 } };
    MpProfile *profile = reading->profile;

    if (!mp_json_read(reading->input, DOCUMENT, firefox, error))
        return FALSE;
    if (firefox->threads->len == 0)
        return mp_fail_expected(error, mp_input_position(reading->input), "threads", mp_text(NULL));
    firefox->is_lean = strcmp(firefox->product->str, "lean") == 0;
    profile->source = mp_profile_string(
        profile, mp_text(firefox->is_lean ? "Lean profile" : "Firefox Profiler profile"));
    profile->facts |= firefox->is_lean ? MP_FACT_FILES_ARE_MODULES : 0;
    profile->mangling = MP_MANGLING_NONE;
    return resolve_threads(firefox, reading, error) && add_samples(firefox, error);
}

static gboolean read_firefox(MpReading *reading, GError **error)
{
    g_autoptr(GString) product = g_string_new(NULL);
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(Thread));
    Firefox firefox = { .builder = mp_sample_builder(reading),
                        .product = product,
                        .threads = threads,
                        .next = new_thread(0),
                        .module = mp_text(NULL) };

    g_array_set_clear_func(threads, clear_thread);

    gboolean done = read_document(&firefox, reading, error);
    clear_thread(&firefox.next);
    g_clear_pointer(&firefox.shared_strings, g_array_unref);
    mp_sample_builder_clear(&firefox.builder);
    return done;
}

const MpReader mp_firefox_reader = { "firefox", recognise, read_firefox,
                                     .supports = MP_SUPPORTS_TIME };
