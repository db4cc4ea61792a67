/* Texts that were seen before, numbered from 0, for a reader that keeps what it made of each. */
#pragma once
#include "base/mp-index.h"

/* A text's number and length, with its bytes behind, so that one fetch brings all three. */
typedef struct {
    guint32 id;
    guint32 len;
} MpMemoEntry;

/* All zero is an empty memo. */
typedef struct {
    guint32 count;
    gsize bytes; /* about how much memory it takes */

    /* Private. */
    MpMemoEntry *heap;
    gsize used, capacity;
    guint32 *places; /* in the heap, by number */
    MpIndex index;   /* of places */
} MpMemo;

static inline MpText mp_memo_entry_text(const MpMemoEntry *entry)
{
    return (MpText){ (const char *)(entry + 1), entry->len };
}

/* Valid until the next text is added. */
static inline MpText mp_memo_text(const MpMemo *memo, guint32 id)
{
    return mp_memo_entry_text(&memo->heap[memo->places[id]]);
}

/* Returns the number of @text, or MP_NONE. */
static inline guint32 mp_memo_find(const MpMemo *memo, MpText text)
{
    MpProbe probe = mp_index_probe(&memo->index, mp_hash_text(text));
    guint32 place;

    while (mp_index_next(&memo->index, &probe, &place)) {
        if (mp_text_equal(mp_memo_entry_text(&memo->heap[place]), text))
            return memo->heap[place].id;
    }
    return MP_NONE;
}

#define MP_MEMO_BATCH 32

/*
 * As mp_memo_find for up to MP_MEMO_BATCH texts, whose cache misses then overlap. It may give
 * MP_NONE for a text that is there.
 */
void mp_memo_find_batch(const MpMemo *memo, const MpText *texts, guint count, guint32 *out_ids);

/* Copies @text, which is not there yet, and returns its number. */
guint32 mp_memo_add(MpMemo *memo, MpText text);

/* Returns the number of @text, which is added if it is new. */
static inline guint32 mp_memo_intern(MpMemo *memo, MpText text)
{
    guint32 id = mp_memo_find(memo, text);

    return id != MP_NONE ? id : mp_memo_add(memo, text);
}

/* Leaves it empty, and ready for use. */
void mp_memo_clear(MpMemo *memo);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpMemo, mp_memo_clear)
