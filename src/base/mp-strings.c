#include "base/mp-strings.h"

#include "base/mp-index.h"
#include "base/mp-memory.h"

enum {
    FIRST_BLOCK_BYTES = 16 << 10,
    MAX_BLOCK_BYTES = 16 << 20
};

struct MpStrings {
    GPtrArray *blocks;
    char *free_space;
    gsize free_bytes;
    gsize block_bytes;
    GPtrArray *interned;
    MpIndex index;
};

MpStrings *mp_strings_new(void)
{
    MpStrings *strings = g_new0(MpStrings, 1);

    strings->blocks = g_ptr_array_new_with_free_func(g_free);
    strings->interned = g_ptr_array_new();
    strings->block_bytes = FIRST_BLOCK_BYTES;
    return strings;
}

void mp_strings_free(MpStrings *strings)
{
    g_ptr_array_unref(strings->blocks);
    g_ptr_array_unref(strings->interned);
    mp_index_clear(&strings->index);
    g_free(strings);
}

const char *mp_strings_copy(MpStrings *strings, MpText text)
{
    guint32 len = (guint32)text.len;
    gsize needed = sizeof len + len + 1;

    if (needed > strings->free_bytes) {
        strings->free_bytes = MAX(needed, strings->block_bytes);
        strings->free_space = mp_array_reserve(NULL, strings->free_bytes, 1);
        strings->block_bytes = MIN(strings->block_bytes * 4, MAX_BLOCK_BYTES);
        g_ptr_array_add(strings->blocks, strings->free_space);
    }

    char *copy = strings->free_space + sizeof len;
    memcpy(strings->free_space, &len, sizeof len);
    if (len > 0)
        memcpy(copy, text.data, len);
    copy[len] = '\0';
    strings->free_space += needed;
    strings->free_bytes -= needed;
    return copy;
}

const char *mp_strings_intern(MpStrings *strings, MpText text)
{
    if (text.len == 0)
        return NULL;

    guint32 hash = mp_hash_text(text);
    MpProbe probe = mp_index_probe(&strings->index, hash);
    guint32 id;

    while (mp_index_next(&strings->index, &probe, &id)) {
        const char *known = g_ptr_array_index(strings->interned, id);

        if (mp_text_equal(mp_pooled_text(known), text))
            return known;
    }

    const char *copy = mp_strings_copy(strings, text);
    mp_index_insert(&strings->index, hash, strings->interned->len);
    g_ptr_array_add(strings->interned, (gpointer)copy);
    return copy;
}
