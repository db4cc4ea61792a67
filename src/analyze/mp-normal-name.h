/* What is left of a function's identity when all that changes from build to build is taken off. */
#pragma once
#include "model/mp-function.h"

/* The texts lie in the function's own strings. */
typedef struct {
    MpText file;
    MpText object;
    gboolean is_clone; /* the compiler made it from the function that has the same key */
} MpNormalName;

/* Sets @key to the name under which @function is looked for in another build. */
MpNormalName mp_normal_name_find(const MpFunction *function, GString *key);

/* Sets @symbol to that of @function without clone suffixes, a spelt-out hash or a line number. */
void mp_normal_name_symbol(const MpFunction *function, GString *symbol);

/* Appends @path without the version in its last component: libz.so.1.3 and libz-1.3.so give
 * libz.so. */
void mp_append_unversioned(GString *out, MpText path);
