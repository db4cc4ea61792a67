/*
 * V8's .cpuprofile: a tree of nodes, the node of each sample, and the time from each sample to the
 * next. The figures follow Chrome's DevTools.
 */
#include "base/mp-sort.h"
#include "read/json/mp-v8-frame.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"

#include <math.h>

enum {
    TIME,
    SAMPLES,
    N_METRICS
};

typedef struct {
    MpFunctionId function; /* MP_NONE for V8's root */
    guint32 parent;        /* an index, or MP_NONE */
    MpNodeId place;        /* MP_NONE until it is known */
    guint32 outermost;     /* the index of its ancestor just under the root */
    gint64 self[N_METRICS];
    gint64 ticks; /* the hits that have a line */
} Node;

/* A child and its parent, by their ids. */
typedef struct {
    gint64 parent, child;
} Link;

typedef struct {
    guint32 node;
    double line;
    gint64 ticks;
} Hits;

typedef struct {
    gint64 time;
    guint32 node;
} Sample;

typedef struct {
    MpV8Frame frame;
    MpSampleBuilder builder;
    MpPosition end;

    /* The node that is being parsed. Ids that it lacks are -1. */
    gint64 id, parent;
    GArray *children;
    gboolean has_frame;
    MpFunctionId function;
    Hits next_hits;

    GArray *nodes, *links, *hits;
    GHashTable *indices; /* by id: one more than the node's index */
    GArray *sample_ids, *deltas;
    double start_time, end_time;
    MpFunctionId program, idle, collector; /* V8's own frames; MP_NONE if there is none */
} Cpu;

static Node *node_at(const Cpu *cpu, guint32 index)
{
    return &g_array_index(cpu->nodes, Node, index);
}

static guint32 index_of(const Cpu *cpu, gint64 id)
{
    return id < MP_NONE
               ? GPOINTER_TO_UINT(g_hash_table_lookup(cpu->indices, GUINT_TO_POINTER(id))) - 1
               : MP_NONE;
}

static void begin_node(gpointer state)
{
    Cpu *cpu = state;

    cpu->id = cpu->parent = -1;
    cpu->has_frame = FALSE;
    g_array_set_size(cpu->children, 0);
}

static gboolean end_frame(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Cpu *cpu = state;
    const char *name = cpu->frame.url->len == 0 ? cpu->frame.name->str : "";

    cpu->has_frame = TRUE;
    cpu->function = mp_v8_frame_is_root(&cpu->frame)
                        ? MP_NONE
                        : mp_v8_frame_intern(&cpu->frame, cpu->builder.profile);
    if (strcmp(name, "(program)") == 0)
        cpu->program = cpu->function;
    else if (strcmp(name, "(idle)") == 0)
        cpu->idle = cpu->function;
    else if (strcmp(name, "(garbage collector)") == 0)
        cpu->collector = cpu->function;
    return TRUE;
}

static gboolean end_hits(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                         GError **error G_GNUC_UNUSED)
{
    Cpu *cpu = state;
    Hits hits = { cpu->nodes->len, cpu->next_hits.line, MIN(cpu->next_hits.ticks, G_MAXINT32) };

    if (hits.line > 0 && hits.line < MP_NONE && hits.ticks > 0)
        g_array_append_val(cpu->hits, hits);
    cpu->next_hits = (Hits){ 0 };
    return TRUE;
}

static gboolean end_node(const MpJsonReader *json, gpointer state, GError **error)
{
    Cpu *cpu = state;
    MpNumberText room;

    if (!cpu->has_frame)
        return mp_json_fail_expected(json, "a node with a \"callFrame\"", mp_text(NULL), error);
    if (cpu->id < 0 || cpu->id >= MP_NONE || index_of(cpu, cpu->id) != MP_NONE) {
        return mp_json_fail_expected(
            json, "a node with an \"id\" of its own",
            cpu->id < 0 ? mp_text(NULL) : mp_format_integer(&room, cpu->id), error);
    }
    g_array_append_val(cpu->nodes, ((Node){ cpu->function, MP_NONE, MP_NONE }));
    g_hash_table_insert(cpu->indices, GUINT_TO_POINTER(cpu->id), GUINT_TO_POINTER(cpu->nodes->len));
    if (cpu->parent >= 0)
        g_array_append_val(cpu->links, ((Link){ cpu->parent, cpu->id }));
    for (guint i = 0; i < cpu->children->len; i++)
        g_array_append_val(cpu->links,
                           ((Link){ cpu->id, g_array_index(cpu->children, guint32, i) }));
    return TRUE;
}

#define AT(member) offsetof(Cpu, member)

static const MpJsonField NODE[] = {
    { "id", MP_JSON_COUNT, AT(id) },
    MP_V8_FRAME_FIELD(end_frame),
    { "children", MP_JSON_INDICES, AT(children) },
    { "parent", MP_JSON_COUNT, AT(parent) },
    { "positionTicks", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .end = end_hits,
                        MP_JSON_MEMBERS({ "line", MP_JSON_NUMBER, AT(next_hits.line) },
                                        { "ticks", MP_JSON_COUNT, AT(next_hits.ticks) }) }) },
    { 0 },
};

static const MpJsonField PROFILE[] = {
    { "nodes", MP_JSON_ARRAY,
      MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .members = NODE, .begin = begin_node,
                        .end = end_node }) },
    { "samples", MP_JSON_INDICES, AT(sample_ids) },
    { "timeDeltas", MP_JSON_NUMBERS, AT(deltas) },
    { "startTime", MP_JSON_NUMBER, AT(start_time) },
    { "endTime", MP_JSON_NUMBER, AT(end_time) },
    { 0 },
};

static gboolean fail_id(const Cpu *cpu, const char *expected, gint64 id, GError **error)
{
    MpNumberText room;

    return mp_fail_expected(error, cpu->end, expected, mp_format_integer(&room, id));
}

static gboolean link_nodes(Cpu *cpu, GError **error)
{
    guint32 n_tops = cpu->nodes->len;

    for (guint i = 0; i < cpu->links->len; i++) {
        Link link = g_array_index(cpu->links, Link, i);
        guint32 parent = index_of(cpu, link.parent), child = index_of(cpu, link.child);

        if (parent == MP_NONE || child == MP_NONE)
            return fail_id(cpu, "the id of a node as a child or parent",
                           child == MP_NONE ? link.child : link.parent, error);
        if (node_at(cpu, child)->parent != MP_NONE && node_at(cpu, child)->parent != parent)
            return fail_id(cpu, "the id of a child that has only one parent", link.child, error);
        n_tops -= node_at(cpu, child)->parent == MP_NONE;
        node_at(cpu, child)->parent = parent;
    }
    return n_tops == 1 || mp_fail_at(error, MP_ERROR_MALFORMED, cpu->end,
                                     "expected one node without a parent, found %u", n_tops);
}

/* A parent may come after its children, so each node's way up is followed to a known one. */
static gboolean place_nodes(Cpu *cpu, MpNodeId root, GError **error)
{
    g_autofree guint32 *path = MP_NEW_ARRAY(guint32, cpu->nodes->len);

    for (guint32 i = 0; i < cpu->nodes->len; i++) {
        guint32 depth = 0;

        for (guint32 at = i; at != MP_NONE && node_at(cpu, at)->place == MP_NONE;
             at = node_at(cpu, at)->parent) {
            if (depth == cpu->nodes->len)
                return mp_fail_at(error, MP_ERROR_MALFORMED, cpu->end,
                                  "expected a tree of nodes, found a cycle");
            path[depth++] = at;
        }
        while (depth-- > 0) {
            Node *node = node_at(cpu, path[depth]);
            const Node *parent = node->parent != MP_NONE ? node_at(cpu, node->parent) : NULL;
            MpNodeId above = parent != NULL ? parent->place : root;

            node->outermost = parent != NULL && above != root ? parent->outermost : path[depth];
            node->place = node->function != MP_NONE
                              ? mp_sample_child(&cpu->builder, above, node->function)
                              : above;
            if (node->place == MP_NONE)
                return mp_fail_too_deep(error, cpu->end);
        }
    }
    return TRUE;
}

static int compare_samples(gconstpointer first, gconstpointer second)
{
    const Sample *a = first, *b = second;

    return MP_COMPARE(a->time, b->time);
}

/* Some deltas are negative, so the samples are sorted. */
static gboolean list_samples(Cpu *cpu, GArray *samples, GError **error)
{
    double time = cpu->start_time;

    if (cpu->sample_ids == NULL || cpu->deltas == NULL)
        return mp_fail_expected(error, cpu->end, "\"samples\" and \"timeDeltas\"", mp_text(NULL));
    if (cpu->sample_ids->len != cpu->deltas->len) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, cpu->end,
                          "expected %u timeDeltas, one for each sample, found %u",
                          cpu->sample_ids->len, cpu->deltas->len);
    }
    for (guint i = 0; i < cpu->deltas->len; i++) {
        guint32 id = g_array_index(cpu->sample_ids, guint32, i);
        Sample sample = { .node = index_of(cpu, id) };

        time += g_array_index(cpu->deltas, double, i);
        if (sample.node == MP_NONE)
            return fail_id(cpu, "the id of a node in \"samples\"", id != MP_NONE ? (gint64)id : -1,
                           error);
        if (!mp_json_scale(time, MP_NANOSECONDS_PER_US, &sample.time))
            return mp_fail_at(
                error, MP_ERROR_MALFORMED, cpu->end,
                "expected a time in microseconds at timeDeltas[%u], found none that fits", i);
        g_array_append_val(samples, sample);
    }
    g_array_sort(samples, compare_samples);
    return TRUE;
}

static gboolean is_script(const Cpu *cpu, const Node *node)
{
    return node->function != cpu->program && node->function != cpu->idle &&
           node->function != cpu->collector;
}

/* V8 says "(program)" when it cannot walk the stack. Amid a script, one such sample joins it. */
static void fill_gaps(const Cpu *cpu, Sample *samples, guint count)
{
    for (guint i = 1; i + 1 < count && cpu->program != MP_NONE; i++) {
        const Node *before = node_at(cpu, samples[i - 1].node);
        const Node *after = node_at(cpu, samples[i + 1].node);

        if (node_at(cpu, samples[i].node)->function == cpu->program && is_script(cpu, before) &&
            is_script(cpu, after) && before->outermost == after->outermost)
            samples[i].node = samples[i - 1].node;
    }
}

/* A sample lasts until the next one, and the last gets the mean. */
static gint64 duration_of(const Cpu *cpu, const Sample *samples, guint count, guint index)
{
    gint64 end;

    if (index + 1 < count)
        return samples[index + 1].time - samples[index].time;
    if (count > 1)
        return (samples[index].time - samples[0].time) / index;
    return mp_json_scale(cpu->end_time, MP_NANOSECONDS_PER_US, &end) ? MAX(end - samples[0].time, 0)
                                                                     : 0;
}

/* The garbage collector's samples have no stack. They go on top of the one before them. */
static gboolean add_samples(Cpu *cpu, const Sample *samples, guint count, MpNodeId root,
                            GError **error)
{
    MpSampleBuilder *builder = &cpu->builder;
    MpClock clock = cpu->start_time > 0 ? MP_CLOCK_BOOT : MP_CLOCK_NONE;
    MpNodeId previous = root;

    for (guint i = 0; i < count; i++) {
        Node *node = node_at(cpu, samples[i].node);
        gint64 duration = duration_of(cpu, samples, count, i);

        if (node->function != MP_NONE && node->function == cpu->collector &&
            node->outermost == samples[i].node)
            mp_sample_place_at(builder, mp_sample_child(builder, previous, node->function));
        else
            mp_sample_place_at(builder, previous = node->place);
        if (builder->node == MP_NONE)
            return mp_fail_too_deep(error, cpu->end);
        if (!mp_sample_set_time(builder, clock, samples[i].time))
            mp_sample_leave_out(builder);
        if (!mp_sample_add_samples(builder, mp_profile_metric(builder->profile, TIME), duration,
                                   1) ||
            !mp_sample_add_cost(builder, mp_profile_metric(builder->profile, SAMPLES), 1))
            return mp_fail_overflow(error, cpu->end);
        node->self[TIME] += builder->node != MP_NONE ? duration : 0;
        node->self[SAMPLES] += builder->node != MP_NONE;
    }
    return TRUE;
}

/* A node counts its hits by line, without their times. So its cost is shared out by those. */
static gboolean add_lines(Cpu *cpu, GError **error)
{
    MpProfile *profile = cpu->builder.profile;

    for (guint i = 0; i < cpu->hits->len; i++)
        node_at(cpu, g_array_index(cpu->hits, Hits, i).node)->ticks +=
            g_array_index(cpu->hits, Hits, i).ticks;
    for (guint i = 0; i < cpu->hits->len; i++) {
        Hits hits = g_array_index(cpu->hits, Hits, i);
        Node *node = node_at(cpu, hits.node);
        if (node->function == MP_NONE || profile->functions[node->function].file == NULL)
            continue;

        guint32 line = mp_profile_line(profile, node->function,
                                       profile->functions[node->function].file, (guint32)hits.line);
        for (guint m = 0; m < N_METRICS; m++) {
            gint64 share = hits.ticks == node->ticks
                               ? node->self[m]
                               : (gint64)((MpCost)node->self[m] * hits.ticks / node->ticks + 0.5L);

            if (!mp_metric_add(mp_profile_metric(profile, m), MP_COLUMN_LINE, line, share))
                return mp_fail_overflow(error, cpu->end);
            node->self[m] -= share;
        }
        node->ticks -= hits.ticks;
    }
    return TRUE;
}

/* Only the name that Node gives a file tells its thread: CPU.DATE.TIME.PID.THREAD.N.cpuprofile. */
static gboolean parse_file_name(const char *path, MpThreadLabels *out_thread)
{
    MpText name = mp_path_tail(mp_text(path), 1);
    MpText fields[5];

    mp_take_compression_suffix(&name);
    if (!mp_text_take_prefix(&name, "CPU."))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        fields[i] = mp_text_take_field(&name, '.');
        if (!mp_text_to_count(fields[i], &(gint64){ 0 }))
            return FALSE;
    }
    *out_thread = (MpThreadLabels){ .pid = fields[2], .tid = fields[3] };
    return mp_text_is(name, "cpuprofile");
}

/* The threads of one process are one run. */
static gboolean inspect(MpRunFile *file, MpText head, const MpReadOptions *options G_GNUC_UNUSED)
{
    MpThreadLabels thread;

    if (head.len == 0 || !parse_file_name(file->path, &thread))
        return FALSE;

    g_autofree char *folder = g_path_get_dirname(file->path);
    file->run_key = g_strdup_printf("node %s %.*s", folder, (int)thread.pid.len, thread.pid.data);
    file->part_key = mp_text_dup(thread.tid);
    return TRUE;
}

static gboolean read_document(Cpu *cpu, MpReading *reading, GError **error)
{
    static const MpJsonField DOCUMENT[] = { { MP_JSON_ITEM, MP_JSON_OBJECT, .members = PROFILE },
                                            { 0 } };
    static const MpMetric METRICS[] = {
        [TIME] = { "time",
                   { MP_NANOSECONDS },
                   MP_KIND_SAMPLED,
                   .evidence = MP_EVIDENCE_STACKS,
                   .samples_metric = "samples" },
        [SAMPLES] = { "samples",
                      { MP_COUNT },
                      MP_KIND_SAMPLED,
                      .evidence = MP_EVIDENCE_STACKS,
                      .period = 1 },
    };
    MpProfile *profile = reading->profile;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    MpThreadLabels thread;

    if (!mp_json_read(reading->input, DOCUMENT, cpu, error))
        return FALSE;
    cpu->end = mp_json_end(reading->input);
    profile->source = mp_profile_string(profile, mp_text("V8 CPU profile"));
    profile->mangling = MP_MANGLING_NONE;
    for (guint m = 0; m < N_METRICS; m++)
        mp_profile_add_metric(profile, &METRICS[m]);
    if (!parse_file_name(reading->input->path, &thread))
        thread = (MpThreadLabels){ 0 };

    MpNodeId root = mp_sample_thread_root(&cpu->builder, &thread);
    if (!link_nodes(cpu, error) || !place_nodes(cpu, root, error) ||
        !list_samples(cpu, samples, error))
        return FALSE;
    fill_gaps(cpu, (gpointer)samples->data, samples->len);
    if (!add_samples(cpu, (gpointer)samples->data, samples->len, root, error))
        return FALSE;
    mp_sample_warn_if_no_cost(profile, "the profile has no samples");
    return !reading->options->needs_lines || add_lines(cpu, error);
}

static gboolean read_cpuprofile(MpReading *reading, GError **error)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Node));
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(Hits));
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    Cpu cpu = { .builder = mp_sample_builder(reading),
                .children = children,
                .nodes = nodes,
                .links = links,
                .hits = hits,
                .indices = indices,
                .program = MP_NONE,
                .idle = MP_NONE,
                .collector = MP_NONE };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED =
        mp_json_new_strings(&cpu.frame.name, &cpu.frame.url, NULL);

    gboolean done = read_document(&cpu, reading, error);
    g_clear_pointer(&cpu.sample_ids, g_array_unref);
    g_clear_pointer(&cpu.deltas, g_array_unref);
    mp_sample_builder_clear(&cpu.builder);
    return done;
}

const MpReader mp_cpuprofile_reader = { "cpuprofile", .read = read_cpuprofile, .inspect = inspect,
                                        .supports = MP_SUPPORTS_TIME,
                                        MP_JSON_PATHS("nodes[].callFrame", "timeDeltas") };
