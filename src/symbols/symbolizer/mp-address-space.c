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
    Node *lower, *higher;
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

/*
 * The nodes of @tree that start below @address, or with @above, those that start above it. All the
 * nodes along the edge where it was cut are new.
 */
static Node *keep_side(MpAddressSpaces *spaces, const Node *tree, guint64 address, gboolean above)
{
    Node *root = NULL;
    Node **link = &root;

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

/* All of @lower starts below all of @higher. The edges that meet are changed, so must be new. */
static Node *join(guint64 seed, Node *lower, Node *higher)
{
    Node *root = NULL;
    Node **link = &root;

    while (lower != NULL && higher != NULL) {
        if (mp_hash_pair(lower->start, seed) > mp_hash_pair(higher->start, seed)) {
            *link = lower;
            link = &lower->higher;
            lower = *link;
        } else {
            *link = higher;
            link = &higher->lower;
            higher = *link;
        }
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
    Node *first = copy_node(spaces, &(Node){ start, place.offset - start, place.object });
    Node *last = copy_node(spaces, &(Node){ end, after.offset - end, after.object });

    return join(spaces->seed, join(spaces->seed, keep_side(spaces, space, start, FALSE), first),
                join(spaces->seed, last, keep_side(spaces, space, end, TRUE)));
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
