#include "write/mp-stack-depth.h"

#include "base/mp-memory.h"

enum {
    MAX_FRAMES = 8000000,
    MIN_DEPTH = 8,
    DEEPEST_REAL_MEAN = 2048, /* measured stacks are left whole unless they average more */
};

guint32 mp_written_stack_depth(const MpStacks *stacks, const guint8 *written, gboolean inferred,
                               GPtrArray *warnings)
{
    g_autofree guint32 *depths = MP_NEW_ARRAY(guint32, stacks->count);
    g_autofree guint32 *at_depth = MP_NEW_ARRAY(guint32, (gsize)stacks->count + 1);
    guint64 frames = 0, count = 0;

    if (inferred)
        mp_warn(warnings, MP_WARNING_INFERRED_STACKS, MP_INFERRED_STACKS_MESSAGE);
    for (MpNodeId id = 0; id < stacks->count; id++) {
        if (mp_node_is_root(stacks->nodes[id]))
            continue;
        depths[id] = depths[stacks->nodes[id].parent] + 1;
        if (written[id]) {
            at_depth[depths[id]]++;
            frames += depths[id];
            count++;
        }
    }

    gboolean fits = frames <= MAX_FRAMES || (!inferred && frames <= count * DEEPEST_REAL_MEAN);
    guint32 max_depth = 0;
    frames = 0;
    while (count > 0 && max_depth < MP_MAX_STACK_FRAMES &&
           (fits || max_depth < MIN_DEPTH || frames + count <= MAX_FRAMES)) {
        frames += count;
        count -= at_depth[++max_depth];
    }
    if (count > 0)
        mp_warn(warnings, "stacks-shortened",
                "to keep the file small, %" G_GUINT64_FORMAT
                " stacks are cut to their first %u frames "
                "and their last; self costs are kept, but deeper callers lose inclusive cost",
                count, max_depth - 1);
    return MAX(max_depth, 1);
}
