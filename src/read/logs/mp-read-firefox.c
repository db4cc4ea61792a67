/*
 * The Firefox Profiler's processed format, which Lean writes for trace.profiler.output. Each thread
 * has tables of parallel arrays: a sample names a stack, a stack its parent and a frame, a frame a
 * function, and a function a string. Lean's samples are weighted with self time.
 */
#include "base/mp-escape.h"
#include "base/mp-memory.h"
#include "read/logs/mp-lean-trace.h"
#include "read/mp-readers.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Lean's frame around all of the main thread. It is timed by the clock even among heartbeats. */
#define FRONTEND "runFrontend"

#define NANOSECONDS_PER_WEIGHT 1e6
#define WEIGHT_PER_HEARTBEAT 1e3

typedef struct {
    MpReading *reading;
    const json_t *root;
    gboolean is_lean;
    MpText module;
    const char *weight_type;
} Document;

typedef struct {
    const json_t *values;
    const char *table;
    const char *name;
} Column;

typedef struct {
    const Document *document;
    gsize number;
    const json_t *json;
    const json_t *strings;
    Column sample_stack, sample_weight, stack_prefix, stack_frame, frame_function, function_name;
} Thread;

typedef struct {
    MpNodeId node;
    double weight;
} Sample;

static gboolean recognise(MpText head)
{
    head = mp_text_trim_start(head);
    if (!mp_text_take_prefix(&head, "{"))
        return FALSE;
    head = mp_text_trim_start(head);
    if (mp_text_has_prefix(head, "\"libs\":[],\"meta\""))
        return TRUE;
    if (mp_text_has_prefix(head, "\"threads\""))
        return mp_text_find(head, "\"stringArray\"") != NULL ||
               mp_text_find(head, "\"frameTable\"") != NULL;
    return (mp_text_has_prefix(head, "\"libs\"") || mp_text_has_prefix(head, "\"meta\"")) &&
           mp_text_find(head, "\"preprocessedProfileVersion\"") != NULL;
}

static const json_t *member_of(const json_t *object, const char *outer, const char *inner)
{
    return json_object_get(json_object_get(object, outer), inner);
}

/* Jansson keeps no positions, so @place is a path within the document. */
static gboolean fail_value(const Document *document, const char *place, const char *expected,
                           const json_t *found, GError **error)
{
    g_autofree char *whole = g_strdup_printf("%s at %s", expected, place);
    char *shown = json_dumps(found, JSON_ENCODE_ANY | JSON_COMPACT);

    mp_fail_expected(error, mp_input_position(document->reading->input), whole, mp_text(shown));
    free(shown);
    return FALSE;
}

static gboolean fail_item(const Thread *thread, const Column *column, gsize index,
                          const char *expected, GError **error)
{
    g_autofree char *place = g_strdup_printf("threads[%zu].%s.%s[%zu]", thread->number,
                                             column->table, column->name, index);

    return fail_value(thread->document, place, expected, json_array_get(column->values, index),
                      error);
}

static gboolean find_column(const Thread *thread, const char *table, const char *name,
                            Column *out_column, GError **error)
{
    const json_t *length = member_of(thread->json, table, "length");

    *out_column = (Column){ member_of(thread->json, table, name), table, name };
    if (json_is_array(out_column->values) &&
        (length == NULL ||
         json_number_value(length) == (double)json_array_size(out_column->values)))
        return TRUE;

    g_autofree char *place = g_strdup_printf("threads[%zu].%s.%s", thread->number, table, name);
    return fail_value(thread->document, place, "an array as long as its table", out_column->values,
                      error);
}

static gboolean find_columns(Thread *thread, GError **error)
{
    thread->strings = json_object_get(thread->json, "stringArray");
    if (thread->strings == NULL)
        thread->strings = member_of(thread->document->root, "shared", "stringArray");

    /* Elsewhere than in Lean's files, samples without weights count 1 each. */
    gboolean weighted =
        thread->document->is_lean || json_is_array(member_of(thread->json, "samples", "weight"));
    return find_column(thread, "samples", "stack", &thread->sample_stack, error) &&
           (!weighted || find_column(thread, "samples", "weight", &thread->sample_weight, error)) &&
           find_column(thread, "stackTable", "prefix", &thread->stack_prefix, error) &&
           find_column(thread, "stackTable", "frame", &thread->stack_frame, error) &&
           find_column(thread, "frameTable", "func", &thread->frame_function, error) &&
           find_column(thread, "funcTable", "name", &thread->function_name, error);
}

/* Moves @index on to the one that @column holds there, which must be below @limit. */
static gboolean follow(const Thread *thread, const Column *column, gsize limit, gsize *index,
                       GError **error)
{
    const json_t *item = json_array_get(column->values, *index);
    double value = json_number_value(item);

    if (!json_is_number(item) || value < 0 || value >= (double)limit || value != floor(value)) {
        g_autofree char *expected = g_strdup_printf("an index below %zu", limit);

        return fail_item(thread, column, *index, expected, error);
    }
    *index = (gsize)value;
    return TRUE;
}

/* Lean's names are "CLASS", "CLASS: TAG" or "CLASS: MESSAGE". */
static MpFunctionId intern_function(const Document *document, MpText name)
{
    MpProfile *profile = document->reading->profile;
    MpFunctionKey key = { .symbol = name.len > 0 ? name : mp_text("(unnamed)"),
                          .file = document->module };
    MpFunctionId id = mp_profile_intern(profile, &key);

    if (document->is_lean) {
        const char *colon = mp_text_find(name, ": ");

        profile->functions[id].category =
            mp_profile_string(profile, colon != NULL ? mp_text_between(name.data, colon) : name);
    }
    return id;
}

static gboolean find_function(const Thread *thread, gsize stack, MpFunctionId *out_function,
                              GError **error)
{
    gsize index = stack;

    if (!follow(thread, &thread->stack_frame, json_array_size(thread->frame_function.values),
                &index, error) ||
        !follow(thread, &thread->frame_function, json_array_size(thread->function_name.values),
                &index, error))
        return FALSE;

    gsize function = index;
    if (!follow(thread, &thread->function_name, json_array_size(thread->strings), &index, error))
        return FALSE;

    const char *name = json_string_value(json_array_get(thread->strings, index));
    if (name == NULL)
        return fail_item(thread, &thread->function_name, function, "the index of a string", error);
    *out_function = intern_function(thread->document, mp_text(name));
    return TRUE;
}

static MpNodeId thread_root(const Thread *thread)
{
    MpProfile *profile = thread->document->reading->profile;
    const char *name = json_string_value(json_object_get(thread->json, "name"));
    MpLabel label = { mp_profile_string(profile, mp_text("thread")),
                      mp_profile_string(profile, mp_text(name)) };

    return mp_stacks_root(&profile->stacks, &label, 1);
}

/* Fills @nodes with the node of each stack. A parent comes before its children. */
static gboolean read_stacks(const Thread *thread, MpNodeId root, MpNodeId *nodes, GError **error)
{
    const Column *prefixes = &thread->stack_prefix;
    gsize count = json_array_size(prefixes->values);
    g_autofree guint32 *depths = MP_NEW_ARRAY(guint32, count);

    for (gsize i = 0; i < count; i++) {
        gboolean is_top = json_is_null(json_array_get(prefixes->values, i));
        MpFunctionId function = MP_NONE;
        gsize parent = i;

        if ((!is_top && !follow(thread, prefixes, i, &parent, error)) ||
            !find_function(thread, i, &function, error))
            return FALSE;
        depths[i] = is_top ? 1 : depths[parent] + 1;
        if (depths[i] > MP_MAX_STACK_FRAMES) {
            return mp_fail_at(error, MP_ERROR_TOO_LARGE,
                              mp_input_position(thread->document->reading->input),
                              "expected a stack of at most 1,000,000 frames, found a deeper one");
        }
        nodes[i] = mp_stacks_child(&thread->document->reading->profile->stacks,
                                   is_top ? root : nodes[parent], function);
    }
    return TRUE;
}

static gboolean is_frontend(const MpProfile *profile, MpNodeId id)
{
    MpNode node = profile->stacks.nodes[id];

    return !mp_node_is_root(node) &&
           g_strcmp0(profile->functions[node.item].category, FRONTEND) == 0;
}

static const char *weight_type_of(const json_t *thread)
{
    const char *type = json_string_value(member_of(thread, "samples", "weightType"));

    return type != NULL ? type : "samples";
}

static gboolean read_thread(Thread *thread, GArray *samples, GError **error)
{
    const Document *document = thread->document;

    if (!find_columns(thread, error))
        return FALSE;
    if (strcmp(weight_type_of(thread->json), document->weight_type) != 0) {
        g_autofree char *place = g_strdup_printf("threads[%zu].samples.weightType", thread->number);

        return fail_value(document, place, "the same as in the first thread",
                          member_of(thread->json, "samples", "weightType"), error);
    }

    gsize n_stacks = json_array_size(thread->stack_prefix.values);
    g_autofree MpNodeId *nodes = MP_NEW_ARRAY(MpNodeId, n_stacks);
    MpNodeId root = thread_root(thread);
    if (!read_stacks(thread, root, nodes, error))
        return FALSE;

    for (gsize i = 0; i < json_array_size(thread->sample_stack.values); i++) {
        const json_t *weight = json_array_get(thread->sample_weight.values, i);
        gboolean has_stack = !json_is_null(json_array_get(thread->sample_stack.values, i));
        Sample sample = { root, weight != NULL ? json_number_value(weight) : 1 };
        gsize stack = i;

        if (thread->sample_weight.values != NULL && !json_is_number(weight))
            return fail_item(thread, &thread->sample_weight, i, "a number", error);
        if (sample.weight == 0)
            continue;
        if (has_stack && !follow(thread, &thread->sample_stack, n_stacks, &stack, error))
            return FALSE;
        sample.node = has_stack ? nodes[stack] : root;
        g_array_append_val(samples, sample);
    }
    return TRUE;
}

/*
 * The file says "ms" for heartbeats too. They show in weights that are all whole heartbeats, and
 * in those of the frontend, which subtract one clock from the other.
 */
static gboolean is_in_heartbeats(const MpProfile *profile, const GArray *samples)
{
    gboolean has_sign = FALSE;

    for (guint i = 0; i < samples->len; i++) {
        Sample sample = g_array_index(samples, Sample, i);

        if (is_frontend(profile, sample.node))
            has_sign |= sample.weight < 0;
        else if (fmod(sample.weight, WEIGHT_PER_HEARTBEAT) == 0)
            has_sign = TRUE;
        else
            return FALSE;
    }
    return has_sign;
}

static gboolean add_samples(const Document *document, const GArray *samples, GError **error)
{
    MpProfile *profile = document->reading->profile;
    gboolean in_heartbeats = document->is_lean && is_in_heartbeats(profile, samples);
    MpMetric like = mp_lean_trace_metric(in_heartbeats);
    double factor = in_heartbeats ? 1 / WEIGHT_PER_HEARTBEAT : NANOSECONDS_PER_WEIGHT;

    if (strcmp(document->weight_type, "tracing-ms") != 0) {
        gboolean in_bytes = strcmp(document->weight_type, MP_BYTES) == 0;

        like.name = in_bytes ? MP_BYTES : "samples";
        like.unit.name = in_bytes ? MP_BYTES : MP_COUNT;
        like.kind = MP_KIND_SAMPLED;
        like.period = in_bytes ? 0 : 1;
        factor = 1;
    }

    MpMetric *metric = mp_profile_add_metric(profile, &like);
    for (guint i = 0; i < samples->len; i++) {
        Sample sample = g_array_index(samples, Sample, i);
        double cost = round(sample.weight * factor);

        if (in_heartbeats && is_frontend(profile, sample.node))
            continue;
        if (!(fabs(cost) < (double)G_MAXINT64) ||
            !mp_metric_add(metric, MP_COLUMN_NODE, sample.node, (gint64)cost))
            return mp_fail_overflow(error, mp_input_position(document->reading->input));
    }
    if (!mp_metric_has(metric, MP_COLUMN_NODE)) {
        mp_warn(profile->warnings, MP_WARNING_NO_COST, "no sample has any weight%s",
                document->is_lean ? "; lower trace.profiler.threshold" : "");
    } else if (document->is_lean && profile->n_functions == 1) {
        mp_warn(profile->warnings, "no-trace",
                "nothing was traced: set trace.profiler=true, or lower trace.profiler.threshold");
    }
    return TRUE;
}

/* Lean names its main thread after the module. */
static MpText find_module(const json_t *threads)
{
    for (gsize i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);

        if (json_is_true(json_object_get(thread, "isMainThread")))
            return mp_text(json_string_value(json_object_get(thread, "name")));
    }
    return mp_text("");
}

static gboolean read_document(MpReading *reading, const json_t *root, GError **error)
{
    const json_t *threads = json_object_get(root, "threads");
    gboolean is_lean =
        g_strcmp0(json_string_value(member_of(root, "meta", "product")), "lean") == 0;
    Document document = { reading, root, is_lean, is_lean ? find_module(threads) : mp_text(""),
                          weight_type_of(json_array_get(threads, 0)) };
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));

    if (!json_is_array(threads))
        return fail_value(&document, "threads", "an array", threads, error);
    for (gsize i = 0; i < json_array_size(threads); i++) {
        Thread thread = { .document = &document, .number = i, .json = json_array_get(threads, i) };
        guint intact = samples->len;
        GError *damage = NULL;

        if (read_thread(&thread, samples, &damage))
            continue;
        if (!mp_reading_skip(reading, damage, error))
            return FALSE;
        g_array_set_size(samples, intact);
    }
    reading->profile->source = mp_profile_string(
        reading->profile, mp_text(is_lean ? "Lean profile" : "Firefox Profiler profile"));
    reading->profile->mangling = MP_MANGLING_NONE;
    return add_samples(&document, samples, error);
}

static gboolean read_firefox(MpReading *reading, GError **error)
{
    json_error_t problem;
    MpText bytes;

    if (!mp_input_read_whole(reading->input, &bytes, error))
        return FALSE;

    /* Jansson refuses nesting past 2,048 levels, and takes a lack of memory for bad syntax. */
    errno = 0;
    g_autoptr(json_t) root =
        json_loadb(bytes.data, bytes.len, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (root != NULL)
        return read_document(reading, root, error);
    if (errno == ENOMEM)
        return mp_fail_errno(error, reading->input->path, "hold its JSON", ENOMEM);

    g_autoptr(GString) reason = g_string_new(NULL);
    MpPosition at = { .path = reading->input->path, .offset = (guint)problem.position };
    mp_escape(reason, mp_text(problem.text), MP_ESCAPE_TERMINAL);
    return mp_fail_at(error, MP_ERROR_MALFORMED, at, "expected JSON, found an error in it: %s",
                      reason->str);
}

const MpReader mp_firefox_reader = { "firefox", recognise, read_firefox };
