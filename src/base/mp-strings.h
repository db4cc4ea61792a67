/* A pool of strings that live as long as it does. GStringChunk cannot intern a slice. */
#pragma once
#include "base/mp-text.h"

typedef struct MpStrings MpStrings;

MpStrings *mp_strings_new(void);
void mp_strings_free(MpStrings *strings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpStrings, mp_strings_free)

/* Returns: (transfer none): a new NUL-terminated copy. */
const char *mp_strings_copy(MpStrings *strings, MpText text);

/* Returns: (transfer none) (nullable): the same pointer for the same text; NULL for empty text. */
const char *mp_strings_intern(MpStrings *strings, MpText text);

/* The whole of a string from a pool, or empty text for NULL, without a scan for its end. */
static inline MpText mp_pooled_text(const char *string)
{
    guint32 len = 0;

    if (string == NULL)
        return (MpText){ "", 0 };
    memcpy(&len, string - sizeof len, sizeof len);
    return (MpText){ string, len };
}
