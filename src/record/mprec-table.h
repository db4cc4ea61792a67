/* A hash table with chains, whose items are their own links. */
#pragma once
#include "mprec-memory.h"

/* The first member of an item in a table. */
typedef struct Link {
    struct Link *next;
    uint64_t hash;
} Link;

/* All zero is an empty table. If it grows during a search, that may miss an item but stays safe. */
typedef struct {
    Link **chains;
    size_t size;
    size_t count;
    Arena arena; /* also holds the smaller arrays of chains that it had before */
} Table;

/* Returns the chain that holds every item with @hash, among others. */
MPREC_INLINE Link *mprec_table_chain(const Table *table, uint64_t hash)
{
    size_t size = table->size;

    MPREC_SIGNAL_FENCE();
    return size > 0 ? table->chains[hash & (size - 1)] : NULL;
}

bool mprec_table_add(Table *table, Link *item, uint64_t hash);
void mprec_table_clear(Table *table);

MPREC_INLINE uint64_t mprec_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}

uint64_t mprec_hash_bytes(uint64_t hash, const void *data, size_t size);
