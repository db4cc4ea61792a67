#include "mprec-table.h"

#include <string.h>

enum {
    FIRST_TABLE_SIZE = 512
};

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
