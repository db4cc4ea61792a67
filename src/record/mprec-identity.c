#include "mprec-identity.h"

#include "mprec-file.h"
#include "mprec-symbols.h"

#include <string.h>

typedef struct {
    Identities *identities;
    const Object *object;
    Table by_name;
} Search;

uintptr_t mprec_function_offset(const Function *function)
{
    return (uintptr_t)function->address - (function->object != NULL ? function->object->bias : 0);
}

const char *mprec_function_object(const Function *function)
{
    return function->object != NULL ? mprec_base_name(function->object->path) : "";
}

static Identity *find_at(const Identities *identities, const Object *object, uintptr_t offset)
{
    for (Link *link = mprec_table_chain(&identities->table, mprec_hash_word(0, offset));
         link != NULL; link = link->next) {
        const Function *function = ((Identity *)link)->function;

        if (function->address != NULL && mprec_function_offset(function) == offset &&
            mprec_object_same_file(function->object, object))
            return (Identity *)link;
    }
    return NULL;
}

static Identity *find_named(const Identities *identities, const Function *wanted)
{
    for (Link *link = mprec_table_chain(&identities->table, wanted->link.hash); link != NULL;
         link = link->next) {
        const Function *function = ((Identity *)link)->function;

        if (function->address == NULL && strcmp(function->names.name, wanted->names.name) == 0 &&
            strcmp(function->names.variant, wanted->names.variant) == 0)
            return (Identity *)link;
    }
    return NULL;
}

void mprec_identities_add(Identities *identities, Function *function)
{
    bool named = function->address == NULL;
    uintptr_t offset = mprec_function_offset(function);
    Identity *identity =
        named ? find_named(identities, function) : find_at(identities, function->object, offset);

    if (identity != NULL) {
        identity->is_in_many_trees = true;
        function->identity = identity;
        return;
    }
    identity = mprec_arena_alloc(&identities->arena, sizeof *identity);
    if (identity == NULL ||
        !mprec_table_add(&identities->table, &identity->link,
                         named ? function->link.hash : mprec_hash_word(0, offset))) {
        identities->failed = true;
        return;
    }
    identity->function = function;
    identity->symbol = function->names.name;
    identity->file = "";
    identity->id = (uint32_t)identities->table.count;
    *(identities->last != NULL ? &identities->last->next : &identities->first) = identity;
    identities->last = identity;
    function->identity = identity;
}

/* Leaves off a version, and the suffixes such as .lto_priv.0 that differ from build to build. */
static size_t plain_length(const char *name)
{
    return 1 + strcspn(name + 1, ".@");
}

static const char *copy_plain_name(Arena *arena, const char *name)
{
    size_t length = plain_length(name);
    char *copy = mprec_arena_alloc(arena, length + 1);

    return copy != NULL ? memcpy(copy, name, length) : NULL;
}

static void consider_symbol(const Symbol *symbol, void *data)
{
    const Search *search = data;
    Identities *identities = search->identities;
    Identity *identity = find_at(identities, search->object, symbol->value);

    if (identity == NULL || identities->failed)
        return;
    if (identity->symbol != NULL &&
        (symbol->rank != identity->rank ? symbol->rank < identity->rank
                                        : strcmp(symbol->name, identity->symbol) >= 0))
        return;
    identity->rank = symbol->rank;
    identity->symbol = copy_plain_name(&identities->arena, symbol->name);
    identity->file = mprec_arena_copy(&identities->arena, mprec_base_name(symbol->file));
    identities->failed = identity->symbol == NULL || identity->file == NULL;
}

/* False for a clone such as f.part.0. Link-time optimisation only renames whole functions. */
static bool is_whole_function(const char *suffix)
{
    static const char RENAMED[] = ".lto_priv.";

    return suffix[0] == '\0' || (strncmp(suffix, RENAMED, strlen(RENAMED)) == 0 &&
                                 strchr(suffix + strlen(RENAMED), '.') == NULL);
}

/* Those that were never called count too, so that a function's number is the same in every run. */
static void count_same_name(const Symbol *symbol, void *data)
{
    const Search *search = data;
    size_t length = plain_length(symbol->name);

    if (!is_whole_function(symbol->name + length))
        return;
    for (Link *link =
             mprec_table_chain(&search->by_name, mprec_hash_bytes(0, symbol->name, length));
         link != NULL; link = link->next) {
        Identity *identity = (Identity *)((char *)link - offsetof(Identity, name_link));

        identity->n_same_name += symbol->value < mprec_function_offset(identity->function) &&
                                 strncmp(identity->symbol, symbol->name, length) == 0 &&
                                 identity->symbol[length] == '\0' &&
                                 strcmp(identity->file, mprec_base_name(symbol->file)) == 0;
    }
}

/* Names @first, and the later identities that are in its object. */
static void look_up_object(Identities *identities, Identity *first)
{
    Search search = { .identities = identities, .object = first->function->object };

    mprec_symbols_walk(search.object, consider_symbol, &search);
    for (Identity *identity = first; identity != NULL; identity = identity->next) {
        if (!mprec_object_same_file(identity->function->object, search.object))
            continue;
        identity->was_looked_up = true;
        if (identity->function->address != NULL && identity->symbol != NULL && !identities->failed)
            identities->failed =
                !mprec_table_add(&search.by_name, &identity->name_link,
                                 mprec_hash_bytes(0, identity->symbol, strlen(identity->symbol)));
    }
    if (search.by_name.count > 0 && !identities->failed)
        mprec_symbols_walk(search.object, count_same_name, &search);
    mprec_table_clear(&search.by_name);
}

void mprec_identities_look_up(Identities *identities)
{
    for (Identity *identity = identities->first; identity != NULL; identity = identity->next) {
        if (identity->function->object != NULL && !identity->was_looked_up)
            look_up_object(identities, identity);
    }
}

void mprec_identities_clear(Identities *identities)
{
    mprec_table_clear(&identities->table);
    mprec_arena_clear(&identities->arena);
}
