/* +RTS -pj: a list of cost centres, and a nested tree that names them by id. */
#include "read/ghc/mp-ghc.h"
#include "read/json/mp-json-reader.h"
#include "read/json/mp-json-tree.h"

/* A node's values. */
enum {
    ID,
    ENTRIES,
    TICKS,
    BYTES,
    N_VALUES
};

typedef struct {
    gint64 id;
    MpFrame frame;
} CostCentre;

typedef struct {
    MpReading *reading;
    double tick_interval;
    GHashTable *centres; /* CostCentre, by its id */
    MpJsonTree tree;

    /* What is being parsed. */
    gint64 values[N_VALUES]; /* -1 unless it was just seen */
    gint64 id;
    GString *label, *module, *source;
} Ghc;

static gboolean end_centre(const MpJsonReader *json, gpointer state, GError **error)
{
    Ghc *ghc = state;
    CostCentre centre = { ghc->id, mp_ghc_cost_centre(ghc->reading, mp_text(ghc->label->str),
                                                      mp_text(ghc->module->str),
                                                      mp_text(ghc->source->str)) };

    if (ghc->id < 0 || !g_hash_table_add(ghc->centres, g_memdup2(&centre, sizeof centre)))
        return mp_json_fail_expected(json, "a cost centre with an \"id\" of its own", mp_text(NULL),
                                     error);
    ghc->id = -1;
    g_string_truncate(ghc->label, 0);
    g_string_truncate(ghc->module, 0);
    g_string_truncate(ghc->source, 0);
    return TRUE;
}

static void begin_node(gpointer state)
{
    mp_json_tree_enter(&((Ghc *)state)->tree);
}

static gboolean end_node(const MpJsonReader *json, gpointer state, GError **error)
{
    return mp_json_tree_leave(&((Ghc *)state)->tree, N_VALUES) ||
           mp_json_fail_expected(json, "a node with \"id\", \"entries\", \"alloc\" and \"ticks\"",
                                 mp_text(NULL), error);
}

static gboolean end_value(const MpJsonReader *json G_GNUC_UNUSED, gpointer state,
                          GError **error G_GNUC_UNUSED)
{
    Ghc *ghc = state;

    for (guint i = 0; i < N_VALUES; i++) {
        if (ghc->values[i] >= 0)
            mp_json_tree_values(&ghc->tree)[i] = ghc->values[i];
        ghc->values[i] = -1;
    }
    return TRUE;
}

#define AT(member) offsetof(Ghc, member)
#define NODE_OBJECT MP_JSON_OBJECT, .members = NODE, .begin = begin_node, .end = end_node

static const MpJsonField NODE[6] = {
    { "id", MP_JSON_COUNT, AT(values[ID]), .end = end_value },
    { "entries", MP_JSON_COUNT, AT(values[ENTRIES]), .end = end_value },
    { "ticks", MP_JSON_COUNT, AT(values[TICKS]), .end = end_value },
    { "alloc", MP_JSON_COUNT, AT(values[BYTES]), .end = end_value },
    { "children", MP_JSON_ARRAY, MP_JSON_MEMBERS({ MP_JSON_ITEM, NODE_OBJECT }) },
};

static const MpJsonField CENTRES[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT, .end = end_centre,
      MP_JSON_MEMBERS({ "id", MP_JSON_COUNT, AT(id) }, { "label", MP_JSON_STRING, AT(label) },
                      { "module", MP_JSON_STRING, AT(module) },
                      { "src_loc", MP_JSON_STRING, AT(source) }) },
    { 0 },
};

static const MpJsonField DOCUMENT[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "tick_interval", MP_JSON_NUMBER, AT(tick_interval) },
                      { "cost_centres", MP_JSON_ARRAY, .members = CENTRES },
                      { "profile", NODE_OBJECT }) },
    { 0 },
};

static gboolean list_rows(const Ghc *ghc, MpGhcTree *tree, GError **error)
{
    tree->end = mp_json_end(ghc->reading->input);
    if (ghc->tree.nodes->len == 0 ||
        !mp_json_scale(ghc->tick_interval, MP_NANOSECONDS_PER_US, &tree->tick_nanoseconds) ||
        tree->tick_nanoseconds < 0)
        return mp_fail_expected(error, tree->end, "\"profile\" and \"tick_interval\"",
                                mp_text(NULL));
    for (guint i = 0; i < ghc->tree.nodes->len; i++) {
        const MpJsonNode *node = &g_array_index(ghc->tree.nodes, MpJsonNode, i);
        const CostCentre *centre = g_hash_table_lookup(ghc->centres, &node->values[ID]);
        MpNumberText room;

        if (centre == NULL)
            return mp_fail_expected(error, tree->end, "the id of a cost centre",
                                    mp_format_integer(&room, node->values[ID]));
        g_array_append_val(tree->rows,
                           ((MpGhcRow){ node->parent, centre->frame, node->values[ENTRIES],
                                        node->values[TICKS], node->values[BYTES] }));
    }
    return TRUE;
}

gboolean mp_ghc_parse_json(MpGhcTree *tree, GError **error)
{
    g_autoptr(GHashTable) centres =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Ghc ghc = { tree->reading, -1, centres, mp_json_tree(), { -1, -1, -1, -1 }, -1 };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED =
        mp_json_new_strings(&ghc.label, &ghc.module, &ghc.source, NULL);

    gboolean done =
        mp_json_read(tree->reading->input, DOCUMENT, &ghc, error) && list_rows(&ghc, tree, error);
    g_array_unref(ghc.tree.nodes);
    return done;
}
