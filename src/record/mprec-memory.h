/* Memory straight from the kernel. Whatever allocates may fail. */
#pragma once
#include "mprec-host.h"

/* Returns zeroed memory, or NULL. */
void *mprec_pages_new(size_t size);
void mprec_pages_free(void *pages, size_t size);

/* Items that never move and are freed together. All zero is an empty arena. */
typedef struct {
    struct Chunk *chunk;
    size_t used;
} Arena;

/* Returns zeroed memory, or NULL. */
void *mprec_arena_alloc(Arena *arena, size_t size);
const char *mprec_arena_copy(Arena *arena, const char *text);
void mprec_arena_clear(Arena *arena);
