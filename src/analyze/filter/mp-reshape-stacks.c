/* Filters on stacks are exact: the tree is copied, without what is not wanted. */
#include "analyze/filter/mp-reshape.h"

#include "analyze/mp-recursion.h"

/* What holds of the stack that ends at a node. */
enum {
    IN_FOCUS = 1,
    DROPPED = 2,
    ROOTED = 4,     /* it has reached a match of --root */
    AT_LEAF = 8,    /* and then one of --leaf */
    PAST_LEAF = 16, /* before its last frame */
    NEEDED = 32,    /* it is kept, or a longer one is */
};

static gboolean is_kept(guint8 state)
{
    return (state & (IN_FOCUS | DROPPED | ROOTED)) == (IN_FOCUS | ROOTED);
}

static gboolean keeps_frame(guint8 state)
{
    return (state & (ROOTED | PAST_LEAF)) == ROOTED;
}

static guint flag_if_in(const guint8 *set, MpFunctionId function, guint flag)
{
    return set != NULL && set[function] ? flag : 0;
}

static guint8 *classify_nodes(const MpReshape *how)
{
    const MpStacks *stacks = &how->from->stacks;
    guint8 *states = MP_NEW_ARRAY(guint8, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (mp_node_is_root(node)) {
            states[id] = (how->focus == NULL ? IN_FOCUS : 0) | (how->root == NULL ? ROOTED : 0) |
                         (how->kept_roots != NULL && !how->kept_roots[id] ? DROPPED : 0);
            continue;
        }

        guint state = states[node.parent] | ((states[node.parent] & AT_LEAF) != 0 ? PAST_LEAF : 0) |
                      flag_if_in(how->focus, node.item, IN_FOCUS) |
                      flag_if_in(how->ignore, node.item, DROPPED) |
                      flag_if_in(how->root, node.item, ROOTED);
        states[id] =
            (guint8)(state | flag_if_in(how->leaf, node.item, (state & ROOTED) != 0 ? AT_LEAF : 0));
        if (!is_kept(states[id]) || !keeps_frame(states[id]))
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
    g_autofree MpNodeId *earlier = reshape->collapses ? mp_find_recursion(reshape->from) : NULL;
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, stacks->count);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if ((states[id] & NEEDED) == 0)
            continue;
        if (mp_node_is_root(node)) {
            copies[id] = copy_root(reshape, id);
        } else if (earlier != NULL && earlier[id] != 0) {
            copies[id] = copies[earlier[id]];
            reshape->trimmed[node.item] = TRUE;
        } else {
            copies[id] = keeps_frame(states[id])
                             ? copy_frame(reshape, copies[node.parent], node.item)
                             : copies[node.parent];
            if (copies[id] != copies[node.parent])
                reshape->overflowed |= !mp_profile_add_node_calls(
                    reshape->to, copies[id], mp_column_get(&stacks->calls, id));
        }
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
