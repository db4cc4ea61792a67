#include "analyze/mp-recursion.h"

/* What a frame overwrote in the collapsed stack, to be put back when the walk leaves it. */
typedef struct {
    guint32 depth, depth_of_function;
    MpNodeId frame;
} Undo;

MpNodeId *mp_find_recursion(const MpProfile *profile)
{
    const MpStacks *stacks = &profile->stacks;
    g_autoptr(MpWalk) walk = mp_walk_new(stacks, NULL);
    g_autofree Undo *undos = mp_array_reserve(NULL, stacks->count, sizeof(Undo));
    g_autofree MpNodeId *frames = MP_NEW_ARRAY(MpNodeId, (gsize)profile->n_functions + 1);
    g_autofree guint32 *depths = MP_NEW_ARRAY(guint32, profile->n_functions); /* from 1 */
    MpNodeId *earlier = MP_NEW_ARRAY(MpNodeId, stacks->count);
    guint32 depth = 0, n_undos = 0;
    MpNodeId id;
    gboolean entering;

    while (mp_walk_next(walk, &id, &entering)) {
        MpNode node = stacks->nodes[id];

        if (mp_node_is_root(node))
            continue;
        if (!entering) {
            Undo undo = undos[--n_undos];

            frames[depth] = undo.frame;
            depths[node.item] = undo.depth_of_function;
            depth = undo.depth;
            continue;
        }

        guint32 known = depths[node.item];
        if (known != 0 && known <= depth && stacks->nodes[frames[known]].item == node.item) {
            undos[n_undos++] = (Undo){ depth, known, frames[known] };
            earlier[id] = frames[known];
            depth = known;
        } else {
            undos[n_undos++] = (Undo){ depth, known, frames[depth + 1] };
            frames[++depth] = id;
            depths[node.item] = depth;
        }
    }
    return earlier;
}
