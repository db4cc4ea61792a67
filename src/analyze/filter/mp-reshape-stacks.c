/* Filters on stacks are exact: the tree is copied, without what is not wanted. */
#include "analyze/filter/mp-reshape.h"

enum {
    IN_FOCUS = 1, /* the stack that ends here has a frame in focus */
    DROPPED = 2,
    NEEDED = 4, /* that stack is kept, or a longer one is */
};

static gboolean is_kept(guint8 state)
{
    return (state & (IN_FOCUS | DROPPED)) == IN_FOCUS;
}

static guint8 *classify_nodes(const MpReshape *how)
{
    const MpStacks *stacks = &how->from->stacks;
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
        if (!is_kept(states[id]))
            how->trimmed[node.item] = TRUE;
    }
    for (MpNodeId id = stacks->count; id-- > 0;) {
        states[id] |= is_kept(states[id]) ? NEEDED : 0;
        if (!mp_node_is_root(stacks->nodes[id]))
            states[stacks->nodes[id].parent] |= states[id] & NEEDED;
    }
    return states;
}

static MpNodeId copy_root(const MpReshape *how, MpNodeId id)
{
    MpProfile *to = how->to;
    MpNodeId root = mp_profile_copy_root(to, mp_stacks_labels(&how->from->stacks, id));

    if (how->root_groups == NULL)
        return root;
    return mp_stacks_child(
        &to->stacks, root,
        mp_profile_intern(to, &(MpFunctionKey){ .symbol = mp_text(how->root_groups[id]) }));
}

/* Returns @parent itself if the frame of @function goes. */
static MpNodeId copy_frame(const MpReshape *how, MpNodeId parent, MpFunctionId function)
{
    MpNode above = how->to->stacks.nodes[parent];

    if (how->root_groups != NULL || (how->hide != NULL && how->hide[function]))
        return parent;

    /* Calls within a group are its self calls, and those need the repeated frame. */
    if (how->groups && !how->to->counts_calls && !mp_node_is_root(above) &&
        above.item == how->ids[function])
        return parent;
    return mp_stacks_child(&how->to->stacks, parent, how->ids[function]);
}

void mp_reshape_copy_stacks(MpReshape *reshape)
{
    const MpStacks *stacks = &reshape->from->stacks;
    g_autofree guint8 *states = classify_nodes(reshape);
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if ((states[id] & NEEDED) == 0)
            continue;
        copies[id] = mp_node_is_root(node) ? copy_root(reshape, id)
                                           : copy_frame(reshape, copies[node.parent], node.item);
        if (!mp_node_is_root(node) && copies[id] != copies[node.parent])
            reshape->overflowed |= !mp_profile_add_node_calls(reshape->to, copies[id],
                                                              mp_column_get(&stacks->calls, id));
        for (guint m = 0; m < reshape->to->metrics->len && is_kept(states[id]); m++) {
            const MpMetric *old = mp_profile_metric(reshape->from, m);
            MpMetric *metric = mp_profile_metric(reshape->to, m);

            reshape->overflowed |= !mp_metric_add(metric, MP_COLUMN_NODE, copies[id],
                                                  mp_metric_get(old, MP_COLUMN_NODE, id));
            if (id < old->n_squares)
                mp_metric_add_squares(metric, copies[id], old->squares[id]);
        }
    }
}
