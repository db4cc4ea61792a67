/*
 * One thread's calling-context tree. Only that thread changes it, and nothing in it moves, so
 * another thread can read the list of nodes, and all that they point to, at any time.
 *
 * Callers share their callees' nodes if they have the same function and the same group. That keeps
 * the tree small in three steps, none of which loses a call, an arc or any self cost:
 *
 * 1. A node's anchor is the last node on its path whose function is not further up. At first, the
 *    nodes with one anchor are one group. So recursion is folded, but every path still holds just
 *    the functions that were really on the stack.
 * 2. Functions that call each other in any order would still multiply the anchors. Once recursion
 *    has used its share of the tree, a whole cycle is one group for each context that enters it.
 * 3. Once the tree is full, all further nodes are in one group, so there is one for each arc.
 *
 * The nodes of steps 2 and 3, and all below them, are called merged. The path to such a node is
 * only one of the stacks that it stands for. Inclusive costs cannot be summed from such paths,
 * so the thread measures them: see MergedCost.
 */
#pragma once
#include "mprec-clock.h"
#include "mprec-objects.h"
#include "mprec-table.h"

#include <mprofc/record.h>

enum {
    BUCKETS_PER_OCTAVE = 4, /* so that none is wider than a quarter of its lower bound */
    N_OCTAVES = 48,
    MAX_COUNTED_METRICS = 256,
};

typedef struct mprofc_private_site Names;

/* The ways to open a scope, which differ in what they cost. */
typedef enum {
    BY_HOOK,
    BY_MACRO,
    BY_NAME,
    N_SCOPE_KINDS,
} ScopeKind;

typedef struct {
    Counter calls;
    Counter time;
    Counter last_call;
} Bucket;

/* A metric that is counted, not timed. */
typedef struct CountedMetric {
    struct CountedMetric *next;
    const char *name;
} CountedMetric;

typedef struct Count {
    struct Count *next;
    const CountedMetric *metric;
    Counter amount;
} Count;

/* The cost of merged nodes while one function was really on the stack. */
typedef struct {
    const struct Frame *_Atomic outermost; /* NULL while the function is not on the stack */
    Counter at_entry[N_CLOCKS];            /* Thread.merged_time when that frame opened */
    Counter times[N_CLOCKS];
    Count *_Atomic counts;
} MergedCost;

/* An instrumented function, or all the scopes that have one name and variant. */
typedef struct {
    Link link;
    const void *address; /* NULL for a scope */
    const Object *object;
    Names names;       /* for a scope; an absent one is empty */
    bool is_recursive; /* it has been seen in a cycle with other functions */
    Counter work;
    const char *_Atomic work_unit;
    MergedCost merged;
    struct Identity *identity; /* used only by the writer */
    uint64_t *corrections;     /* likewise */
    Counter finished_calls;
    Bucket *_Atomic octaves[N_OCTAVES];
} Function;

typedef struct Node {
    Link link;
    const void *key; /* by ScopeKind: the function's address, the macro's site, or the Function */
    const Counter *generation;      /* @key is valid while this equals mprec_generation */
    struct Node *_Atomic recent[2]; /* the callees that were last looked up from here */
    Function *function;             /* NULL for the root */
    Counter calls;
    Counter times[N_CLOCKS];
    bool is_merged;
    uint8_t kind;             /* a ScopeKind */
    uint32_t id;              /* used only by the writer */
    const void *group;        /* only an identity, which is never dereferenced */
    const void *merged_group; /* of the callees that it gained after merging began, or NULL */
    const void *caller_group;
    struct Node *parent;
    struct Node *anchor;
    Count *_Atomic counts;
    struct Node *_Atomic next;
} Node;

/* What could not be recorded in full. */
typedef enum {
    LOST_TO_RECURSION,
    LOST_TO_MAX_CONTEXTS,
    LOST_TO_MEMORY,
    LOST_COUNTS,
    N_LOSSES,
} Loss;

typedef struct {
    Node root;         /* its time is that outside every scope, and is not reported */
    Node unattributed; /* takes the cost of outermost scopes that there was no memory for */
    Node *last;
    uint64_t id; /* no two trees of a process have the same */
    Arena arena;
    Table nodes;
    Table functions;
    Object *objects;
    CountedMetric *metrics;
    size_t n_metrics;
    size_t n_recursive_nodes;
    atomic_bool has_lost[N_LOSSES];
} Tree;

void mprec_tree_init(Tree *tree);
void mprec_tree_clear(Tree *tree);

MPREC_INLINE uint64_t mprec_node_hash(const Node *caller, const void *group, const void *key)
{
    /* The two products are independent, so the processor computes them side by side. */
    return (((uintptr_t)group + 3 * (uintptr_t)caller->function) * 0x9e3779b97f4a7c15 +
            (uintptr_t)key * 0xd6e8feb86659fd93) >>
           32;
}

MPREC_INLINE bool mprec_node_has_key(const Node *node, const void *key)
{
    return node->key == key && MPREC_LIKELY(*node->generation == mprec_generation);
}

MPREC_INLINE Node *mprec_tree_find_in(const Tree *tree, const Node *caller, const void *group,
                                      const void *key)
{
    for (Link *link = mprec_table_chain(&tree->nodes, mprec_node_hash(caller, group, key));
         link != NULL; link = link->next) {
        Node *node = (Node *)link;

        if (mprec_node_has_key(node, key) && node->caller_group == group &&
            node->parent->function == caller->function)
            return node;
    }
    return NULL;
}

/* Returns the node for a call of @key from @caller, or NULL if mprec_tree_intern must decide. */
MPREC_INLINE Node *mprec_tree_find(const Tree *tree, Node *caller, const void *key)
{
    Node *newest = caller->recent[0], *node = caller->recent[1];

    if (MPREC_LIKELY(newest != NULL && mprec_node_has_key(newest, key)))
        return newest;
    if (node != NULL && mprec_node_has_key(node, key))
        return node;
    node = mprec_tree_find_in(tree, caller, caller->group, key);
    if (MPREC_UNLIKELY(node == NULL) && caller->merged_group != NULL)
        node = mprec_tree_find_in(tree, caller, caller->merged_group, key);
    atomic_store_explicit(&caller->recent[1], newest, memory_order_relaxed);
    atomic_store_explicit(&caller->recent[0], node, memory_order_relaxed);
    return node;
}

/* Returns the function that has these names, or NULL if there is none yet. */
Function *mprec_tree_find_named(const Tree *tree, const Names *names);

/*
 * Finds or adds the node for a call from @caller. @what is the function's address for BY_HOOK, and
 * otherwise its Names. Returns NULL if memory runs out. Call it inside a Guard.
 */
Node *mprec_tree_intern(Tree *tree, Node *caller, ScopeKind kind, const void *what);

/* Adds @amount to the item of the list @counts that is for the metric @name. */
void mprec_tree_count(Tree *tree, Count *_Atomic *counts, const char *name, uint64_t amount);
void mprec_tree_add_work(Tree *tree, Function *function, uint64_t amount, const char *unit);

void mprec_tree_add_latency(Tree *tree, Function *function, uint64_t nanoseconds);

/* Buckets 0 to 7 hold one value each. From there, each power of two is cut into four. */
MPREC_INLINE uint64_t mprec_bucket_low(unsigned index)
{
    unsigned octave = index / BUCKETS_PER_OCTAVE;

    if (octave == 0)
        return index;
    return (uint64_t)(BUCKETS_PER_OCTAVE + index % BUCKETS_PER_OCTAVE) << (octave - 1);
}

/* The last bucket has no upper bound. */
#define MPREC_MAX_LATENCY (((uint64_t)2 << N_OCTAVES) - 1)

/* @nanoseconds is at most MPREC_MAX_LATENCY. */
MPREC_INLINE unsigned mprec_bucket_index(uint64_t nanoseconds)
{
    unsigned shift = 61 - (unsigned)__builtin_clzll(nanoseconds | BUCKETS_PER_OCTAVE);

    return shift * BUCKETS_PER_OCTAVE + (unsigned)(nanoseconds >> shift);
}

MPREC_INLINE void mprec_bucket_add(Bucket *bucket, Function *function, uint64_t nanoseconds)
{
    mprec_counter_set(&bucket->last_call, function->finished_calls + 1);
    mprec_counter_add(&function->finished_calls, 1);
    mprec_counter_add(&bucket->time, nanoseconds);
    mprec_counter_add(&bucket->calls, 1);
}

/* Returns the bucket for a latency, or NULL if that needs mprec_tree_add_latency. */
MPREC_INLINE Bucket *mprec_bucket_find(const Function *function, uint64_t nanoseconds)
{
    if (MPREC_UNLIKELY(nanoseconds < BUCKETS_PER_OCTAVE || nanoseconds > MPREC_MAX_LATENCY))
        return NULL;

    /* The same as mprec_bucket_index, but the octave's address does not wait for the shift. */
    unsigned high_bit = 63 ^ (unsigned)__builtin_clzll(nanoseconds);
    Bucket *buckets = atomic_load_explicit(&function->octaves[high_bit - 1], memory_order_relaxed);
    return buckets != NULL ? &buckets[(nanoseconds >> (high_bit - 2)) % BUCKETS_PER_OCTAVE] : NULL;
}
