/*
 * One thread's calling-context tree. Only that thread changes it, and nothing in it moves, so
 * another thread can read the list of nodes, and all that they point to, at any time.
 *
 * Recursion is folded. A node's anchor is the last node on its path whose function is not further
 * up, and under one anchor each pair of caller and callee has one node. So every node's path holds
 * just the functions that were really on the stack: calls between functions, self costs and
 * inclusive costs stay exact however deep the recursion goes.
 */
#pragma once
#include "mprec-clock.h"
#include "mprec-objects.h"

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

/* An instrumented function, or all the scopes that have one name and variant. */
typedef struct {
    Link link;
    const void *address; /* NULL for a scope */
    const Object *object;
    Names names; /* for a scope; an absent one is empty */
    uint64_t finished_calls;
    Counter work;
    const char *_Atomic work_unit;
    struct Identity *identity; /* used only by the writer */
    Bucket *_Atomic octaves[N_OCTAVES];
} Function;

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

typedef struct Node {
    Link link;
    const void *key; /* by ScopeKind: the function's address, the macro's site, or the Function */
    struct Node *recent; /* the callee that was last looked up from here */
    Function *function;  /* NULL for the root */
    Counter calls;
    Counter times[N_CLOCKS];
    struct Node *parent;
    struct Node *anchor;
    Count *_Atomic counts;
    struct Node *_Atomic next;
    uint32_t id; /* used only by the writer */
    ScopeKind kind;
} Node;

/* What could not be recorded. */
typedef enum {
    LOST_TO_MAX_CONTEXTS,
    LOST_TO_MEMORY,
    LOST_TO_SIGNALS,
    LOST_COUNTS,
    N_LOSSES,
} Loss;

typedef struct {
    Node root;         /* its time is that outside every scope, and is not reported */
    Node unattributed; /* takes the cost of outermost scopes that have no node */
    Node *last;
    Arena arena;
    Table nodes;
    Table functions;
    Object *objects;
    CountedMetric *metrics;
    size_t n_metrics;
    bool out_of_memory;
    Counter losses[N_LOSSES];
} Tree;

void mprec_tree_init(Tree *tree);
void mprec_tree_clear(Tree *tree);

/* Whether a node can still be added. */
bool mprec_tree_has_room(const Tree *tree);

MPREC_INLINE uint64_t mprec_node_hash(const Node *caller, const void *key)
{
    return mprec_hash_word(mprec_hash_word((uintptr_t)caller->anchor, (uintptr_t)key),
                           (uintptr_t)caller->function);
}

/* Returns the node for a call of @key from @caller, or NULL if there is none yet. */
MPREC_INLINE Node *mprec_tree_find(const Tree *tree, Node *caller, const void *key)
{
    if (caller->recent != NULL && caller->recent->key == key)
        return caller->recent;
    for (Link *link = mprec_table_chain(&tree->nodes, mprec_node_hash(caller, key)); link != NULL;
         link = link->next) {
        Node *node = (Node *)link;

        if (node->key == key && node->parent->anchor == caller->anchor &&
            node->parent->function == caller->function)
            return caller->recent = node;
    }
    return NULL;
}

/* Returns the function that has these names, or NULL if there is none yet. */
Function *mprec_tree_find_named(const Tree *tree, const Names *names);

/*
 * Adds the node for a call from @caller, and its function if that is new. @what is the function's
 * address for BY_HOOK, and otherwise its Names. Returns NULL if memory runs out.
 */
Node *mprec_tree_add(Tree *tree, Node *caller, ScopeKind kind, const void *what);

void mprec_tree_count(Tree *tree, Node *node, const char *metric, uint64_t amount);
void mprec_tree_add_work(Tree *tree, Function *function, uint64_t amount, const char *unit);

/* For mprec_tree_add_latency alone. */
Bucket *mprec_tree_add_octave(Tree *tree, Function *function, unsigned octave);

/* Buckets 0 to 7 hold one value each. From there, each power of two is cut into four. */
MPREC_INLINE uint64_t mprec_bucket_low(unsigned index)
{
    unsigned octave = index / BUCKETS_PER_OCTAVE;

    if (octave == 0)
        return index;
    return (uint64_t)(BUCKETS_PER_OCTAVE + index % BUCKETS_PER_OCTAVE) << (octave - 1);
}

MPREC_INLINE unsigned mprec_bucket_index(uint64_t nanoseconds)
{
    const unsigned last = N_OCTAVES * BUCKETS_PER_OCTAVE - 1;
    unsigned shift = 61 - (unsigned)__builtin_clzll(nanoseconds | BUCKETS_PER_OCTAVE);
    unsigned index = shift * BUCKETS_PER_OCTAVE + (unsigned)(nanoseconds >> shift);

    return index < last ? index : last;
}

MPREC_INLINE void mprec_tree_add_latency(Tree *tree, Function *function, uint64_t nanoseconds)
{
    unsigned index = mprec_bucket_index(nanoseconds);
    unsigned octave = index / BUCKETS_PER_OCTAVE;
    Bucket *buckets = atomic_load_explicit(&function->octaves[octave], memory_order_relaxed);

    if (MPREC_UNLIKELY(buckets == NULL) &&
        (buckets = mprec_tree_add_octave(tree, function, octave)) == NULL)
        return;

    Bucket *bucket = &buckets[index % BUCKETS_PER_OCTAVE];
    mprec_counter_set(&bucket->last_call, ++function->finished_calls);
    mprec_counter_add(&bucket->time, nanoseconds);
    mprec_counter_add(&bucket->calls, 1);
}
