/* Names in a Callgrind file: the ids that stand for them, and the suffixes that valgrind adds. */
#pragma once
#include "base/mp-strings.h"

/* What each id stands for. All zero is an empty table. */
typedef struct {
    const char **by_small_id;
    gsize capacity;
    GHashTable *by_large_id;
} MpIdTable;

/* @name is not NULL, and must outlive the table. An id may be set again. */
void mp_id_table_set(MpIdTable *table, gint64 id, const char *name);

/* Returns: (nullable): the name that @id was last set to. */
static inline const char *mp_id_table_get(const MpIdTable *table, gint64 id)
{
    if ((guint64)id < table->capacity)
        return table->by_small_id[id];
    return table->by_large_id != NULL ? g_hash_table_lookup(table->by_large_id, &id) : NULL;
}

void mp_id_table_clear(MpIdTable *table);

/* A name such as "fib'2'main": a function, its recursion level, and its callers. */
typedef struct {
    MpText function;
    gboolean is_nested; /* it has a level, so this is not the outermost activation */
    gboolean has_callers;
} MpValgrindName;

MpValgrindName mp_valgrind_name_parse(MpText name);
