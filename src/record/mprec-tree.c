#include "mprec-tree.h"

#include "mprec-settings.h"

#include <string.h>

enum {
    RECURSION_SHARE = 32 /* calls from recursive functions may have one in this many contexts */
};

void mprec_tree_init(Tree *tree)
{
    static _Atomic uint64_t n_trees;

    *tree = (Tree){ .root = { .anchor = &tree->root, .group = &tree->root },
                    .last = &tree->root,
                    .id = ++n_trees };
}

void mprec_tree_clear(Tree *tree)
{
    mprec_table_clear(&tree->nodes);
    mprec_table_clear(&tree->functions);
    mprec_arena_clear(&tree->arena);
    mprec_tree_init(tree);
}

/* Returns @item. After one failure nothing more is tried, which spares the host the attempts. */
static void *check_allocation(Tree *tree, void *item)
{
    if (item == NULL)
        tree->has_lost[LOST_TO_MEMORY] = true;
    return item;
}

/* Takes @size bytes, and after them a copy of @text if there is one. */
static void *allocate(Tree *tree, size_t size, const char *text)
{
    size_t text_size = text != NULL ? strlen(text) + 1 : 0;
    char *item =
        tree->has_lost[LOST_TO_MEMORY] ? NULL : mprec_arena_alloc(&tree->arena, size + text_size);

    if (item != NULL && text != NULL)
        memcpy(item + size, text, text_size);
    return check_allocation(tree, item);
}

static Names fill_in(const Names *names)
{
    return (Names){ names->name != NULL && names->name[0] != '\0' ? names->name : "(unnamed)",
                    names->category != NULL ? names->category : "",
                    names->variant != NULL ? names->variant : "" };
}

static uint64_t hash_names(const Names *names)
{
    uint64_t hash = mprec_hash_bytes(0, names->name, strlen(names->name));

    if (names->variant[0] == '\0')
        return hash;
    return mprec_hash_bytes(hash, names->variant, strlen(names->variant));
}

Function *mprec_tree_find_named(const Tree *tree, const Names *names)
{
    Names wanted = fill_in(names);
    uint64_t hash = hash_names(&wanted);

    for (Link *link = mprec_table_chain(&tree->functions, hash); link != NULL; link = link->next) {
        Function *function = (Function *)link;

        if (link->hash == hash && function->address == NULL &&
            strcmp(function->names.name, wanted.name) == 0 &&
            strcmp(function->names.variant, wanted.variant) == 0)
            return function;
    }
    return NULL;
}

static Function *intern_named(Tree *tree, const Names *names)
{
    Function *function = mprec_tree_find_named(tree, names);

    if (function != NULL)
        return function;

    Names given = fill_in(names);
    Names kept = { mprec_arena_copy(&tree->arena, given.name),
                   mprec_arena_copy(&tree->arena, given.category),
                   mprec_arena_copy(&tree->arena, given.variant) };
    function = mprec_arena_alloc(&tree->arena, sizeof *function);
    if (function == NULL || kept.name == NULL || kept.category == NULL || kept.variant == NULL)
        return NULL;
    function->names = kept;
    return mprec_table_add(&tree->functions, &function->link, hash_names(&kept)) ? function : NULL;
}

static Function *intern_address(Tree *tree, const void *address, const Object *object)
{
    uint64_t hash = mprec_hash_word(0, (uintptr_t)address);

    for (Link *link = mprec_table_chain(&tree->functions, hash); link != NULL; link = link->next) {
        if (((Function *)link)->address == address && ((Function *)link)->object == object)
            return (Function *)link;
    }

    Function *function = mprec_arena_alloc(&tree->arena, sizeof *function);
    if (function == NULL)
        return NULL;
    function->address = address;
    function->object = object;
    return mprec_table_add(&tree->functions, &function->link, hash) ? function : NULL;
}

/*
 * Returns whether @function is on the path of @caller, and if so marks the cycle that this shows.
 * Each function on a path has one anchor there, so the other nodes can be skipped.
 */
static bool find_cycle(const Node *caller, Function *function)
{
    const Node *first = caller->anchor;

    while (first->function != NULL && first->function != function)
        first = first->parent->anchor;
    if (first->function == NULL)
        return false;
    for (const Node *node = caller->anchor; node != first; node = node->parent->anchor)
        function->is_recursive = node->function->is_recursive = true;
    return true;
}

static bool is_recursive(const Node *node)
{
    return node->function != NULL && node->function->is_recursive;
}

/* The group of the whole cycle that @caller is in. Its identity is a byte of the node outside. */
static const void *cycle_group(const Node *caller)
{
    const Node *outside = caller->anchor;

    while (is_recursive(outside))
        outside = outside->parent->anchor;
    return &outside->is_merged;
}

/* Unlike mprec_tree_find_in, this also finds nodes of a library while dlclose is running. */
static Node *find_like(const Tree *tree, const Node *like, const void *group)
{
    const Node *caller = like->parent;

    for (Link *link = mprec_table_chain(&tree->nodes, mprec_node_hash(caller, group, like->key));
         link != NULL; link = link->next) {
        Node *node = (Node *)link;

        if (node->key == like->key && node->generation == like->generation &&
            node->caller_group == group && node->parent->function == caller->function)
            return node;
    }
    return NULL;
}

static Node *add_node(Tree *tree, const Node *like)
{
    Node *caller = like->parent;
    bool repeats = find_cycle(caller, like->function);
    bool is_full = tree->nodes.count >= mprec_settings.max_contexts;
    bool merges_cycle = is_recursive(caller) &&
                        tree->n_recursive_nodes++ >= mprec_settings.max_contexts / RECURSION_SHARE;
    const void *group = is_full        ? &tree->unattributed
                        : merges_cycle ? cycle_group(caller)
                                       : caller->group;
    Node *node = NULL;

    if (group != caller->group) {
        tree->has_lost[is_full ? LOST_TO_MAX_CONTEXTS : LOST_TO_RECURSION] = true;
        caller->merged_group = group;
        if ((node = find_like(tree, like, group)) != NULL)
            return node;
    }
    if ((node = mprec_arena_alloc(&tree->arena, sizeof *node)) == NULL)
        return NULL;
    *node = *like;
    node->is_merged = caller->is_merged || group != caller->group;
    node->anchor = repeats ? caller->anchor : node;
    node->caller_group = group;
    node->group = repeats || is_full || (merges_cycle && is_recursive(node)) ? group : node;
    if (!mprec_table_add(&tree->nodes, &node->link, mprec_node_hash(caller, group, node->key)))
        return NULL;
    tree->last->next = node;
    tree->last = node;
    return node;
}

Node *mprec_tree_intern(Tree *tree, Node *caller, ScopeKind kind, const void *what)
{
    const Object *object =
        kind != BY_NAME ? mprec_object_find(&tree->objects, &tree->arena, what) : NULL;
    Function *function =
        kind == BY_HOOK ? intern_address(tree, what, object) : intern_named(tree, what);

    if (function == NULL)
        return check_allocation(tree, NULL);

    const Node like = { .key = kind == BY_NAME ? function : what,
                        .generation = mprec_object_generation(object),
                        .function = function,
                        .kind = (uint8_t)kind,
                        .parent = caller };
    Node *node = find_like(tree, &like, caller->group);
    if (node == NULL && caller->merged_group != NULL)
        node = find_like(tree, &like, caller->merged_group);
    return node != NULL ? node : check_allocation(tree, add_node(tree, &like));
}

void mprec_tree_add_latency(Tree *tree, Function *function, uint64_t nanoseconds)
{
    unsigned index =
        mprec_bucket_index(nanoseconds < MPREC_MAX_LATENCY ? nanoseconds : MPREC_MAX_LATENCY);
    Bucket *_Atomic *octave = &function->octaves[index / BUCKETS_PER_OCTAVE];

    if (*octave == NULL && !tree->has_lost[LOST_TO_MEMORY]) {
        Guard guard;

        mprec_guard_enter(&guard);
        if (*octave == NULL)
            *octave = allocate(tree, BUCKETS_PER_OCTAVE * sizeof(Bucket), NULL);
        mprec_guard_leave(&guard);
    }

    Bucket *buckets = *octave;
    if (buckets != NULL)
        mprec_bucket_add(&buckets[index % BUCKETS_PER_OCTAVE], function, nanoseconds);
}

static const CountedMetric *intern_metric(Tree *tree, const char *name)
{
    CountedMetric *metric = tree->metrics;

    while (metric != NULL && strcmp(metric->name, name) != 0)
        metric = metric->next;
    if (metric != NULL)
        return metric;
    if (tree->n_metrics == MAX_COUNTED_METRICS) {
        tree->has_lost[LOST_COUNTS] = true;
        return NULL;
    }
    metric = allocate(tree, sizeof *metric, name);
    if (metric != NULL) {
        *metric = (CountedMetric){ tree->metrics, (const char *)(metric + 1) };
        tree->metrics = metric;
        tree->n_metrics++;
    }
    return metric;
}

/* The program chooses these amounts, so their sum may not fit the file's figures. */
static void add_saturating(Counter *counter, uint64_t amount)
{
    uint64_t room = INT64_MAX - *counter;

    mprec_counter_add(counter, amount < room ? amount : room);
}

static Count *find_count(Count *count, const char *name)
{
    while (count != NULL && strcmp(count->metric->name, name) != 0)
        count = count->next;
    return count;
}

MPREC_RARE static Count *add_count(Tree *tree, Count *_Atomic *counts, const char *name)
{
    Guard guard;

    mprec_guard_enter(&guard);

    Count *count = find_count(*counts, name);
    const CountedMetric *metric = count == NULL ? intern_metric(tree, name) : NULL;
    if (metric != NULL && (count = allocate(tree, sizeof *count, NULL)) != NULL) {
        count->next = *counts;
        count->metric = metric;
        *counts = count;
    }
    mprec_guard_leave(&guard);
    return count;
}

void mprec_tree_count(Tree *tree, Count *_Atomic *counts, const char *name, uint64_t amount)
{
    Count *count = find_count(*counts, name);

    if (count != NULL || (count = add_count(tree, counts, name)) != NULL)
        add_saturating(&count->amount, amount);
}

void mprec_tree_add_work(Tree *tree, Function *function, uint64_t amount, const char *unit)
{
    if (function->work_unit == NULL) {
        Guard guard;

        mprec_guard_enter(&guard);
        function->work_unit = allocate(tree, 0, unit);
        mprec_guard_leave(&guard);
    }
    add_saturating(&function->work, amount);
}
