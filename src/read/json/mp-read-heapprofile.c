/*
 * V8's .heapprofile: a nested tree under "head". Each node has an estimate of the bytes that it
 * allocated and that were still live at the end. Of "samples", only their number is of use.
 */
#include "read/json/mp-json-tree.h"
#include "read/json/mp-v8-frame.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"

/* A node's values. */
enum {
    FUNCTION, /* MP_NONE for V8's root */
    BYTES,
    N_VALUES
};

typedef struct {
    MpV8Frame frame;
    MpProfile *profile;
    MpJsonTree tree;
    gint64 bytes, n_samples;
} Heap;

static void begin_node(gpointer state)
{
    mp_json_tree_enter(&((Heap *)state)->tree);
}

static gboolean end_node(const MpJsonReader *json, gpointer state, GError **error)
{
    return mp_json_tree_leave(&((Heap *)state)->tree, N_VALUES) ||
           mp_json_fail_expected(json, "a node with \"callFrame\" and \"selfSize\"", mp_text(NULL),
                                 error);
}

static gboolean end_frame(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Heap *heap = state;

    mp_json_tree_values(&heap->tree)[FUNCTION] =
        mp_v8_frame_is_root(&heap->frame) ? MP_NONE
                                          : mp_v8_frame_intern(&heap->frame, heap->profile);
    return TRUE;
}

static gboolean end_size(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                         GError **error G_GNUC_UNUSED)
{
    Heap *heap = state;

    mp_json_tree_values(&heap->tree)[BYTES] = heap->bytes;
    return TRUE;
}

static gboolean count_sample(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                             GError **error G_GNUC_UNUSED)
{
    ((Heap *)state)->n_samples++;
    return TRUE;
}

#define NODE_OBJECT MP_JSON_OBJECT, .members = NODE, .begin = begin_node, .end = end_node

static const MpJsonField NODE[4] = {
    MP_V8_FRAME_FIELD(end_frame),
    { "selfSize", MP_JSON_COUNT, offsetof(Heap, bytes), .end = end_size },
    { "children", MP_JSON_ARRAY, MP_JSON_MEMBERS({ MP_JSON_ITEM, NODE_OBJECT }) },
};

static const MpJsonField DOCUMENT[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "head", NODE_OBJECT },
                      { "samples", MP_JSON_ARRAY,
                        MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_ANY, .end = count_sample }) }) },
    { 0 },
};

/* JSON's maximum nesting is far below that of stacks. */
static gboolean add_tree(const Heap *heap, MpReading *reading, GError **error)
{
    const GArray *nodes = heap->tree.nodes;
    g_auto(MpSampleBuilder) builder = mp_sample_builder(reading);
    g_autofree MpNodeId *places = MP_NEW_ARRAY(MpNodeId, nodes->len);
    MpNodeId root = mp_sample_root(&builder, NULL, 0);
    MpMetric *metric = mp_profile_add_metric(
        heap->profile,
        &(MpMetric){ "live-bytes", { MP_BYTES }, MP_KIND_SAMPLED, .evidence = MP_EVIDENCE_STACKS });

    if (nodes->len == 0)
        return mp_fail_expected(error, mp_json_end(reading->input), "\"head\"", mp_text(NULL));
    metric->samples = heap->n_samples;
    for (guint i = 0; i < nodes->len; i++) {
        const MpJsonNode *node = &g_array_index(nodes, MpJsonNode, i);

        places[i] = node->parent != MP_NONE ? places[node->parent] : root;
        if (node->values[FUNCTION] != MP_NONE)
            places[i] = mp_sample_child(&builder, places[i], (MpFunctionId)node->values[FUNCTION]);
        /* Older versions list no samples. Each node with bytes had one at least. */
        metric->samples += heap->n_samples == 0 && node->values[BYTES] > 0;
        mp_sample_place_at(&builder, places[i]);
        if (!mp_sample_add_cost(&builder, metric, node->values[BYTES]))
            return mp_fail_overflow(error, mp_json_end(reading->input));
    }
    mp_sample_warn_if_no_cost(heap->profile, "no sampled object was still live at the end");
    return TRUE;
}

static gboolean read_heapprofile(MpReading *reading, GError **error)
{
    Heap heap = { .profile = reading->profile, .tree = mp_json_tree() };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED =
        mp_json_new_strings(&heap.frame.name, &heap.frame.url, NULL);

    heap.profile->source = mp_profile_string(heap.profile, mp_text("V8 heap profile"));
    heap.profile->mangling = MP_MANGLING_NONE;

    gboolean done =
        mp_json_read(reading->input, DOCUMENT, &heap, error) && add_tree(&heap, reading, error);
    g_array_unref(heap.tree.nodes);
    return done;
}

const MpReader mp_heapprofile_reader = { "heapprofile", .read = read_heapprofile,
                                         MP_JSON_PATHS("head.callFrame", "head.selfSize") };
