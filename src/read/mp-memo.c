#include "read/mp-memo.h"

enum {
    BYTES_PER_ENTRY = 48
};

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
