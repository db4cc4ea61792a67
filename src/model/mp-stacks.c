#include "model/mp-stacks.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <stdlib.h>

/* Room for nodes costs nothing until it is written, so a small tree grows in few, long steps. */
enum {
    SMALL_TREE_NODES = 1 << 18
};

struct MpWalk {
    const MpStacks *stacks;
    MpNodeId *first_child;
    MpNodeId *next_sibling;
    MpNodeId node;
    gboolean entering;
};

static MpNodeId append_node(MpStacks *stacks, MpNode node)
{
    if (stacks->count == stacks->capacity) {
        stacks->capacity = stacks->capacity * (stacks->capacity < SMALL_TREE_NODES ? 8 : 2) + 256;
        stacks->nodes = mp_array_reserve(stacks->nodes, stacks->capacity, sizeof(MpNode));
    }
    stacks->nodes[stacks->count] = node;
    return stacks->count++;
}

MpNodeId mp_stacks_append(MpStacks *stacks, MpNode node, guint32 hash)
{
    if (node.parent + 1 != stacks->count)
        mp_index_insert(&stacks->index, hash, stacks->count);
    return append_node(stacks, node);
}

static int compare_labels(const void *first, const void *second)
{
    const MpLabel *a = first;
    const MpLabel *b = second;
    int order = g_strcmp0(a->key, b->key);

    return order != 0 ? order : g_strcmp0(a->value, b->value);
}

static int compare_label_sets(const GArray *a, const GArray *b)
{
    for (guint i = 0; i < a->len && i < b->len; i++) {
        int order = compare_labels(&g_array_index(a, MpLabel, i), &g_array_index(b, MpLabel, i));

        if (order != 0)
            return order;
    }
    return MP_COMPARE(a->len, b->len);
}

const GArray *mp_stacks_labels(const MpStacks *stacks, MpNodeId root)
{
    return g_ptr_array_index(stacks->label_sets, stacks->nodes[root].item);
}

MpNodeId mp_stacks_root(MpStacks *stacks, const MpLabel *labels, guint count)
{
    g_autoptr(GArray) set = g_array_sized_new(FALSE, FALSE, sizeof(MpLabel), count);
    guint32 hash = 0;
    MpNodeId root;

    g_array_append_vals(set, labels, count);
    g_array_sort(set, compare_labels);
    for (guint i = 0; i < count; i++)
        hash += mp_hash_pair((guintptr)labels[i].key, (guintptr)labels[i].value);

    MpProbe probe = mp_index_probe(&stacks->root_index, hash);
    while (mp_index_next(&stacks->root_index, &probe, &root)) {
        if (compare_label_sets(set, mp_stacks_labels(stacks, root)) == 0)
            return root;
    }

    if (stacks->label_sets == NULL)
        stacks->label_sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    root = append_node(stacks, (MpNode){ MP_NONE, stacks->label_sets->len });
    g_ptr_array_add(stacks->label_sets, g_steal_pointer(&set));
    mp_index_insert(&stacks->root_index, hash, root);
    return root;
}

typedef struct {
    const MpStacks *stacks;
    const guint32 *ranks;
} Order;

static int compare_nodes(const void *first, const void *second, void *data)
{
    const Order *order = data;
    MpNodeId a = *(const MpNodeId *)first;
    MpNodeId b = *(const MpNodeId *)second;
    MpNode x = order->stacks->nodes[a];
    MpNode y = order->stacks->nodes[b];

    if (mp_node_is_root(x) != mp_node_is_root(y))
        return mp_node_is_root(x) ? -1 : 1;
    if (mp_node_is_root(x))
        return compare_label_sets(mp_stacks_labels(order->stacks, a),
                                  mp_stacks_labels(order->stacks, b));
    return MP_COMPARE(order->ranks[x.item], order->ranks[y.item]);
}

MpWalk *mp_walk_new(const MpStacks *stacks, const guint32 *ranks)
{
    MpWalk *walk = g_new(MpWalk, 1);
    g_autofree MpNodeId *sorted = MP_NEW_ARRAY(MpNodeId, stacks->count);

    *walk = (MpWalk){ .stacks = stacks,
                      .first_child = MP_NEW_ARRAY(MpNodeId, stacks->count),
                      .next_sibling = MP_NEW_ARRAY(MpNodeId, stacks->count),
                      .node = MP_NONE,
                      .entering = TRUE };
    for (MpNodeId node = 0; node < stacks->count; node++) {
        sorted[node] = node;
        walk->first_child[node] = MP_NONE;
    }
    if (ranks != NULL)
        qsort_r(sorted, stacks->count, sizeof *sorted, compare_nodes, &(Order){ stacks, ranks });

    for (guint32 i = stacks->count; i-- > 0;) {
        MpNode node = stacks->nodes[sorted[i]];
        MpNodeId *first = mp_node_is_root(node) ? &walk->node : &walk->first_child[node.parent];

        walk->next_sibling[sorted[i]] = *first;
        *first = sorted[i];
    }
    return walk;
}

gboolean mp_walk_next(MpWalk *walk, MpNodeId *out_node, gboolean *out_entering)
{
    MpNodeId node = walk->node;

    if (node == MP_NONE)
        return FALSE;
    *out_node = node;
    *out_entering = walk->entering;

    if (walk->entering) {
        walk->entering = walk->first_child[node] != MP_NONE;
        walk->node = walk->entering ? walk->first_child[node] : node;
    } else {
        walk->entering = walk->next_sibling[node] != MP_NONE;
        walk->node = walk->entering ? walk->next_sibling[node] : walk->stacks->nodes[node].parent;
    }
    return TRUE;
}

void mp_walk_free(MpWalk *walk)
{
    g_free(walk->first_child);
    g_free(walk->next_sibling);
    g_free(walk);
}

gint64 *mp_stacks_subtree_sums(const MpStacks *stacks, const MpColumn *costs)
{
    gint64 *sums = MP_NEW_ARRAY(gint64, stacks->count);

    for (MpNodeId node = stacks->count; node-- > 0;) {
        sums[node] += mp_column_get(costs, node);
        if (!mp_node_is_root(stacks->nodes[node]))
            sums[stacks->nodes[node].parent] += sums[node];
    }
    return sums;
}

guint8 *mp_stacks_live_nodes(const MpStacks *stacks, const MpColumn *costs)
{
    guint8 *live = MP_NEW_ARRAY(guint8, stacks->count);

    for (MpNodeId id = stacks->count; id-- > 0;) {
        live[id] |= mp_column_get(costs, id) != 0 || mp_column_get(&stacks->calls, id) != 0;
        if (!mp_node_is_root(stacks->nodes[id]))
            live[stacks->nodes[id].parent] |= live[id];
    }
    return live;
}

void mp_stacks_clear(MpStacks *stacks)
{
    g_free(stacks->nodes);
    mp_index_clear(&stacks->index);
    mp_index_clear(&stacks->root_index);
    mp_column_clear(&stacks->calls);
    g_clear_pointer(&stacks->label_sets, g_ptr_array_unref);
    *stacks = (MpStacks){ 0 };
}
