/* Filters on stacks are exact: the tree is copied, without what is not wanted. */
#include "analyze/filter/mp-reshape.h"

#include "base/mp-memory.h"

enum {
    IN_FOCUS = 1, /* the stack that ends here has a frame in focus */
    DROPPED = 2,
    NEEDED = 4, /* that stack is kept, or a longer one is */
};

static gboolean is_kept(guint8 state)
{
    return (state & (IN_FOCUS | DROPPED)) == IN_FOCUS;
}

static guint8 *classify_nodes(const MpStacks *stacks, const MpStackReshaping *how)
{
    guint8 *states = MP_NEW_ARRAY(guint8, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (mp_node_is_root(node)) {
            states[id] = (how->focus == NULL ? IN_FOCUS : 0) |
                         (how->kept_roots != NULL && !how->kept_roots[id] ? DROPPED : 0);
            continue;
        }
        states[id] = (guint8)(states[node.parent] |
                              (how->focus != NULL && how->focus[node.item] ? IN_FOCUS : 0) |
                              (how->ignore != NULL && how->ignore[node.item] ? DROPPED : 0));
        if (how->trimmed != NULL && !is_kept(states[id]))
            how->trimmed[node.item] = TRUE;
    }
    for (MpNodeId id = stacks->count; id-- > 0;) {
        states[id] |= is_kept(states[id]) ? NEEDED : 0;
        if (!mp_node_is_root(stacks->nodes[id]))
            states[stacks->nodes[id].parent] |= states[id] & NEEDED;
    }
    return states;
}

static MpNodeId copy_root(MpProfile *profile, const MpStacks *old, MpNodeId id,
                          const MpStackReshaping *how)
{
    const GArray *labels = mp_stacks_labels(old, id);
    MpNodeId root = mp_stacks_root(&profile->stacks, (MpLabel *)(void *)labels->data, labels->len);

    return how->root_groups != NULL ? mp_stacks_child(&profile->stacks, root, how->root_groups[id])
                                    : root;
}

/* Returns @parent itself if the frame of @function goes. */
static MpNodeId copy_frame(MpProfile *profile, MpNodeId parent, MpFunctionId function,
                           const MpStackReshaping *how)
{
    MpNode above = profile->stacks.nodes[parent];

    if (how->root_groups != NULL || (how->hide != NULL && how->hide[function]))
        return parent;
    if (how->groups == NULL)
        return mp_stacks_child(&profile->stacks, parent, function);

    /* Calls within a group are its self calls, and those need the repeated frame. */
    if (!profile->counts_calls && !mp_node_is_root(above) && above.item == how->groups[function])
        return parent;
    return mp_stacks_child(&profile->stacks, parent, how->groups[function]);
}

gboolean mp_reshape_stacks(MpProfile *profile, const MpStackReshaping *how)
{
    guint n_metrics = profile->metrics->len;
    g_autofree guint8 *states = classify_nodes(&profile->stacks, how);
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, profile->stacks.count);
    g_autofree MpColumn *old_costs = g_new(MpColumn, n_metrics);
    gboolean fits = TRUE;
    MpStacks old;

    mp_profile_take_stacks(profile, &old);
    for (guint m = 0; m < n_metrics; m++) {
        old_costs[m] = mp_profile_metric(profile, m)->columns[MP_COLUMN_NODE];
        mp_profile_metric(profile, m)->columns[MP_COLUMN_NODE] = (MpColumn){ 0 };
    }
    for (MpNodeId id = 0; id < old.count; id++) {
        MpNode node = old.nodes[id];

        if ((states[id] & NEEDED) == 0)
            continue;
        copies[id] = mp_node_is_root(node)
                         ? copy_root(profile, &old, id, how)
                         : copy_frame(profile, copies[node.parent], node.item, how);
        if (!mp_node_is_root(node) && copies[id] != copies[node.parent])
            fits &= mp_profile_add_node_calls(profile, copies[id], mp_column_get(&old.calls, id));
        for (guint m = 0; m < n_metrics && is_kept(states[id]); m++) {
            fits &= mp_metric_add(mp_profile_metric(profile, m), MP_COLUMN_NODE, copies[id],
                                  mp_column_get(&old_costs[m], id));
        }
    }
    for (guint m = 0; m < n_metrics; m++)
        mp_column_clear(&old_costs[m]);
    mp_stacks_clear(&old);
    return fits;
}
