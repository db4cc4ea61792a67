/*
 * A tree of nested objects, flattened as it is parsed. Keys come in any order, so a node's own
 * values may follow its children: each is stored as soon as it is seen.
 */
#pragma once
#include "base/mp-index.h"

#define MP_JSON_TREE_VALUES 4

typedef struct {
    guint32 parent;                     /* an earlier node, or MP_NONE */
    gint64 values[MP_JSON_TREE_VALUES]; /* -1 until they are seen */
} MpJsonNode;

typedef struct {
    GArray *nodes; /* MpJsonNode */
    guint32 current;
} MpJsonTree;

static inline MpJsonTree mp_json_tree(void)
{
    return (MpJsonTree){ g_array_new(FALSE, FALSE, sizeof(MpJsonNode)), MP_NONE };
}

static inline gint64 *mp_json_tree_values(const MpJsonTree *tree)
{
    return g_array_index(tree->nodes, MpJsonNode, tree->current).values;
}

static inline void mp_json_tree_enter(MpJsonTree *tree)
{
    g_array_append_val(tree->nodes, ((MpJsonNode){ tree->current, { -1, -1, -1, -1 } }));
    tree->current = tree->nodes->len - 1;
}

/* Returns whether the node had its first @count values. */
static inline gboolean mp_json_tree_leave(MpJsonTree *tree, guint count)
{
    MpJsonNode node = g_array_index(tree->nodes, MpJsonNode, tree->current);

    tree->current = node.parent;
    while (count > 0 && node.values[count - 1] >= 0)
        count--;
    return count == 0;
}
