/* Whatever grows does so inside a Guard: a handler that jumps away must not leave it half done. */
#include "mprec-tree.h"

#include "mprec-settings.h"

#include <string.h>

void mprec_tree_init(Tree *tree)
{
    *tree = (Tree){ .root.anchor = &tree->root, .last = &tree->root };
}

void mprec_tree_clear(Tree *tree)
{
    mprec_table_clear(&tree->nodes);
    mprec_table_clear(&tree->functions);
    mprec_arena_clear(&tree->arena);
    mprec_tree_init(tree);
}

bool mprec_tree_has_room(const Tree *tree)
{
    return !tree->out_of_memory && tree->nodes.count < mprec_settings.max_contexts;
}

/* Returns @item. After one failure nothing more is tried, which spares the host the attempts. */
static void *check_allocation(Tree *tree, void *item)
{
    if (item == NULL) {
        tree->out_of_memory = true;
        mprec_counter_add(&tree->losses[LOST_TO_MEMORY], 1);
    }
    return item;
}

/* Takes @size bytes, and after them a copy of @text if there is one. */
static void *allocate(Tree *tree, size_t size, const char *text)
{
    size_t text_size = text != NULL ? strlen(text) + 1 : 0;
    char *item = NULL;

    if (!tree->out_of_memory) {
        Guard guard;

        mprec_guard_enter(&guard);
        item = mprec_arena_alloc(&tree->arena, size + text_size);
        mprec_guard_leave(&guard);
    }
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

static Function *intern_address(Tree *tree, const void *address)
{
    uint64_t hash = mprec_hash_word(0, (uintptr_t)address);

    for (Link *link = mprec_table_chain(&tree->functions, hash); link != NULL; link = link->next) {
        if (((Function *)link)->address == address)
            return (Function *)link;
    }

    Function *function = mprec_arena_alloc(&tree->arena, sizeof *function);
    if (function == NULL)
        return NULL;
    function->address = address;
    function->object = mprec_object_find(&tree->objects, &tree->arena, address);
    return mprec_table_add(&tree->functions, &function->link, hash) ? function : NULL;
}

/* Each function on a path has one anchor there, so the other nodes can be skipped. */
static bool is_on_path(const Node *node, const Function *function)
{
    for (node = node->anchor; node->function != NULL; node = node->parent->anchor) {
        if (node->function == function)
            return true;
    }
    return false;
}

static Node *add_node(Tree *tree, Node *caller, ScopeKind kind, const void *what)
{
    Function *function = kind == BY_HOOK ? intern_address(tree, what) : intern_named(tree, what);
    Node *node = function != NULL ? mprec_arena_alloc(&tree->arena, sizeof *node) : NULL;

    if (node == NULL)
        return NULL;
    node->key = kind == BY_NAME ? function : what;
    node->kind = kind;
    node->function = function;
    node->parent = caller;
    node->anchor = is_on_path(caller, function) ? caller->anchor : node;
    if (!mprec_table_add(&tree->nodes, &node->link, mprec_node_hash(caller, node->key)))
        return NULL;
    tree->last->next = node;
    tree->last = node;
    return node;
}

Node *mprec_tree_add(Tree *tree, Node *caller, ScopeKind kind, const void *what)
{
    Guard guard;

    mprec_guard_enter(&guard);
    Node *node = check_allocation(tree, add_node(tree, caller, kind, what));
    mprec_guard_leave(&guard);
    return node;
}

Bucket *mprec_tree_add_octave(Tree *tree, Function *function, unsigned octave)
{
    Bucket *buckets = allocate(tree, BUCKETS_PER_OCTAVE * sizeof *buckets, NULL);

    function->octaves[octave] = buckets;
    return buckets;
}

static const CountedMetric *intern_metric(Tree *tree, const char *name)
{
    CountedMetric *metric = tree->metrics;

    while (metric != NULL && strcmp(metric->name, name) != 0)
        metric = metric->next;
    if (metric != NULL)
        return metric;
    if (tree->n_metrics == MAX_COUNTED_METRICS) {
        mprec_counter_add(&tree->losses[LOST_COUNTS], 1);
        return NULL;
    }
    metric = allocate(tree, sizeof *metric, name);
    if (metric != NULL) {
        *metric = (CountedMetric){ tree->metrics, (const char *)(metric + 1) };
        atomic_signal_fence(memory_order_release);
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

void mprec_tree_count(Tree *tree, Node *node, const char *name, uint64_t amount)
{
    Count *first = node->counts;
    Count *count = first;

    while (count != NULL && strcmp(count->metric->name, name) != 0)
        count = count->next;
    if (count == NULL) {
        const CountedMetric *metric = intern_metric(tree, name);

        if (metric == NULL || (count = allocate(tree, sizeof *count, NULL)) == NULL)
            return;
        count->next = first;
        count->metric = metric;
        node->counts = count;
    }
    add_saturating(&count->amount, amount);
}

void mprec_tree_add_work(Tree *tree, Function *function, uint64_t amount, const char *unit)
{
    if (function->work_unit == NULL)
        function->work_unit = allocate(tree, 0, unit);
    add_saturating(&function->work, amount);
}
