/*
 * A function's normal name: its symbol without the parts that change while the function stays the
 * same. All rules about such parts are here. mp-identity.h applies them to the runs of one build,
 * and mp-matching.h to two builds.
 */
#pragma once
#include "model/mp-function.h"

typedef enum {
    MP_ACROSS_RUNS,   /* process ids, addresses, serial numbers and folders change */
    MP_ACROSS_BUILDS, /* so do the marks of compilers, such as clone suffixes, and line numbers */
} MpNameScope;

/* Where a function is. The texts lie in its own strings; the file may be a part of its symbol. */
typedef struct {
    MpText file;
    MpText object;
    gboolean is_clone; /* the compiler made it from the function that has the same key */
} MpNormalName;

/* Sets @key to the name under which @function is looked for. */
MpNormalName mp_normal_name_find(const MpFunction *function, MpNameScope scope, GString *key);

/* Sets @symbol to a symbol for people that stands for @function in any build. */
void mp_normal_name_symbol(const MpFunction *function, GString *symbol);

/*
 * Appends @path without the version or process id in its last component: libz.so.1.3 and
 * libz-1.3.so give libz.so, and perf-41.map gives perf.map.
 */
void mp_append_unversioned(GString *out, MpText path);

/* Appends the last component of an object's @path, without what changes within @scope. */
void mp_normal_name_object(GString *out, MpText path, MpNameScope scope);
