#include "read/mp-memo.h"

enum {
    BYTES_PER_ENTRY = 48
};

void mp_memo_find_batch(const MpMemo *memo, const MpText *texts, guint count, guint32 *out_ids)
{
    guint32 hashes[MP_MEMO_BATCH];

    for (guint i = 0; i < count; i++) {
        hashes[i] = mp_hash_text(texts[i]);
        mp_index_prefetch(&memo->index, hashes[i]);
    }
    for (guint i = 0; i < count; i++) {
        MpProbe probe = mp_index_probe(&memo->index, hashes[i]);

        out_ids[i] = MP_NONE;
        if (mp_index_next(&memo->index, &probe, &out_ids[i]))
            __builtin_prefetch(&memo->texts->pdata[out_ids[i]]);
    }
    for (guint i = 0; i < count; i++) {
        if (out_ids[i] != MP_NONE) {
            const char *known = memo->texts->pdata[out_ids[i]];

            __builtin_prefetch(known - 1);
            __builtin_prefetch(known + texts[i].len);
        }
    }
    for (guint i = 0; i < count; i++) {
        if (out_ids[i] != MP_NONE && !mp_text_equal(mp_memo_text(memo, out_ids[i]), texts[i]))
            out_ids[i] = MP_NONE;
    }
}

guint32 mp_memo_add(MpMemo *memo, MpText text)
{
    if (memo->strings == NULL) {
        memo->strings = mp_strings_new();
        memo->texts = g_ptr_array_new();
    }
    mp_index_insert(&memo->index, mp_hash_text(text), memo->texts->len);
    g_ptr_array_add(memo->texts, (gpointer)mp_strings_copy(memo->strings, text));
    memo->bytes += text.len + BYTES_PER_ENTRY;
    return memo->texts->len - 1;
}

void mp_memo_clear(MpMemo *memo)
{
    g_clear_pointer(&memo->strings, mp_strings_free);
    g_clear_pointer(&memo->texts, g_ptr_array_unref);
    mp_index_clear(&memo->index);
    memo->bytes = 0;
}
