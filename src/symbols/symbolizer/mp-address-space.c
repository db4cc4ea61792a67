/*
 * A space is a treap of the addresses at which the mapping changes. A change copies the nodes on
 * its path, and leaves the old tree whole.
 */
#include "symbols/symbolizer/mp-address-space.h"

#include "base/mp-index.h"

enum {
    NODES_PER_BLOCK = 1024
};

typedef MpAddressSpace Node;

/* From @start up to the next node's start, an address plus @bias is an offset in @object. */
struct MpAddressSpace {
    guint64 start, bias;
    MpObject *object;
    const Node *lower, *higher;
};

struct MpAddressSpaces {
    GPtrArray *blocks;
    guint used;   /* nodes of the last block */
    guint64 seed; /* random, so that no input can make a tree deep */
};

MpAddressSpaces *mp_address_spaces_new(void)
{
    MpAddressSpaces *spaces = g_new(MpAddressSpaces, 1);

    *spaces = (MpAddressSpaces){ g_ptr_array_new_with_free_func(g_free), NODES_PER_BLOCK,
                                 g_random_int() };
    return spaces;
}

void mp_address_spaces_free(MpAddressSpaces *spaces)
{
    g_ptr_array_unref(spaces->blocks);
    g_free(spaces);
}

static Node *copy_node(MpAddressSpaces *spaces, const Node *node)
{
    if (spaces->used == NODES_PER_BLOCK) {
        g_ptr_array_add(spaces->blocks, g_new(Node, NODES_PER_BLOCK));
        spaces->used = 0;
    }

    Node *copy = (Node *)spaces->blocks->pdata[spaces->blocks->len - 1] + spaces->used++;
    *copy = *node;
    return copy;
}

/* The nodes of @tree that start below @address, or with @above, those that start above it. */
static const Node *keep_side(MpAddressSpaces *spaces, const Node *tree, guint64 address,
                             gboolean above)
{
    const Node *root = NULL;
    const Node **link = &root;

    while (tree != NULL) {
        if (above ? tree->start <= address : tree->start >= address) {
            tree = above ? tree->higher : tree->lower;
            continue;
        }

        Node *copy = copy_node(spaces, tree);
        *link = copy;
        link = above ? &copy->lower : &copy->higher;
        tree = *link;
    }
    *link = NULL;
    return root;
}

/* All of @lower starts below all of @higher. */
static const Node *join(MpAddressSpaces *spaces, const Node *lower, const Node *higher)
{
    const Node *root = NULL;
    const Node **link = &root;

    while (lower != NULL && higher != NULL) {
        gboolean lower_wins =
            mp_hash_pair(lower->start, spaces->seed) > mp_hash_pair(higher->start, spaces->seed);
        Node *copy = copy_node(spaces, lower_wins ? lower : higher);

        *link = copy;
        link = lower_wins ? &copy->higher : &copy->lower;
        *(lower_wins ? &lower : &higher) = *link;
    }
    *link = lower != NULL ? lower : higher;
    return root;
}

const MpAddressSpace *mp_address_space_map(MpAddressSpaces *spaces, const MpAddressSpace *space,
                                           guint64 start, guint64 end, MpPlace place)
{
    if (start >= end)
        return space;

    MpPlace after = mp_address_space_find(space, end);
    const Node *first = copy_node(spaces, &(Node){ start, place.offset - start, place.object });
    const Node *last = copy_node(spaces, &(Node){ end, after.offset - end, after.object });

    return join(spaces, join(spaces, keep_side(spaces, space, start, FALSE), first),
                join(spaces, last, keep_side(spaces, space, end, TRUE)));
}

MpPlace mp_address_space_find(const MpAddressSpace *space, guint64 address)
{
    MpPlace place = { 0 };

    while (space != NULL) {
        if (space->start <= address)
            place = (MpPlace){ space->object, space->object != NULL ? address + space->bias : 0 };
        space = space->start <= address ? space->higher : space->lower;
    }
    return place;
}
