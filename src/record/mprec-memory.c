#include "mprec-memory.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_CHUNK_SIZE = 16 << 10,
    FULL_CHUNK_SIZE = 1 << 20,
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
