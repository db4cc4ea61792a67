#include "mprec-memory.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_CHUNK_SIZE = 16 << 10,
    FULL_CHUNK_SIZE = 1 << 20,
    FIRST_TABLE_SIZE = 512,
};

typedef struct Chunk {
    struct Chunk *older;
    size_t size;
} Chunk;

void *mprec_pages_new(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages != MAP_FAILED ? pages : NULL;
}

void *mprec_pages_grow(void *pages, size_t size, size_t used, size_t new_size)
{
    void *grown = mprec_pages_new(new_size);

    if (grown != NULL && pages != NULL) {
        memcpy(grown, pages, used);
        mprec_pages_free(pages, size);
    }
    return grown;
}

void mprec_pages_free(void *pages, size_t size)
{
    if (pages != NULL)
        munmap(pages, size);
}

static bool add_chunk(Arena *arena, size_t room)
{
    size_t size = arena->chunk != NULL ? arena->chunk->size * 2 : FIRST_CHUNK_SIZE;

    if (size > FULL_CHUNK_SIZE)
        size = FULL_CHUNK_SIZE;
    if (size < sizeof(Chunk) + room)
        size = sizeof(Chunk) + room;

    Chunk *chunk = mprec_pages_new(size);
    if (chunk == NULL)
        return false;
    *chunk = (Chunk){ arena->chunk, size };
    *arena = (Arena){ chunk, sizeof(Chunk) };
    return true;
}

void *mprec_arena_alloc(Arena *arena, size_t size)
{
    size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    if ((arena->chunk == NULL || arena->chunk->size - arena->used < size) &&
        !add_chunk(arena, size))
        return NULL;
    arena->used += size;
    return (char *)arena->chunk + arena->used - size;
}

const char *mprec_arena_copy(Arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = mprec_arena_alloc(arena, size);

    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void mprec_arena_clear(Arena *arena)
{
    while (arena->chunk != NULL) {
        Chunk *chunk = arena->chunk;

        arena->chunk = chunk->older;
        mprec_pages_free(chunk, chunk->size);
    }
}

static void chain(Table *table, Link *item)
{
    Link **head = &table->chains[item->hash & (table->size - 1)];

    item->next = *head;
    *head = item;
    table->count++;
}

static bool grow_table(Table *table)
{
    Table grown = { .size = table->size > 0 ? table->size * 2 : FIRST_TABLE_SIZE,
                    .arena = table->arena };

    grown.chains = mprec_arena_alloc(&grown.arena, grown.size * sizeof(Link *));
    if (grown.chains == NULL)
        return false;
    for (size_t i = 0; i < table->size; i++) {
        for (Link *item = table->chains[i], *next; item != NULL; item = next) {
            next = item->next;
            chain(&grown, item);
        }
    }
    *table = grown;
    return true;
}

bool mprec_table_add(Table *table, Link *item, uint64_t hash)
{
    if (table->count >= table->size / 2 && !grow_table(table))
        return false;
    item->hash = hash;
    chain(table, item);
    return true;
}

void mprec_table_clear(Table *table)
{
    mprec_arena_clear(&table->arena);
    *table = (Table){ 0 };
}

uint64_t mprec_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t word;

    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mprec_hash_word(hash, word);
    }
    for (word = 1; size > 0; size--)
        word = word << 8 | *bytes++;
    return mprec_hash_word(hash, word);
}
