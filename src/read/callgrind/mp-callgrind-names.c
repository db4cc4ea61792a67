#include "read/callgrind/mp-callgrind-names.h"

#include "base/mp-memory.h"

/* Producers count their ids up from 1, so an array holds those of any real file. */
enum {
    MAX_SMALL_ID = (1 << 21) - 1
};

void mp_id_table_set(MpIdTable *table, gint64 id, const char *name)
{
    if (id > MAX_SMALL_ID) {
        if (table->by_large_id == NULL)
            table->by_large_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        g_hash_table_insert(table->by_large_id, g_memdup2(&id, sizeof id), (gpointer)name);
        return;
    }
    if ((gsize)id >= table->capacity) {
        gsize capacity = (gsize)1 << g_bit_storage((gulong)id);

        table->by_small_id =
            mp_array_grow(table->by_small_id, table->capacity, capacity, sizeof(const char *));
        table->capacity = capacity;
    }
    table->by_small_id[id] = name;
}

void mp_id_table_clear(MpIdTable *table)
{
    g_free(table->by_small_id);
    g_clear_pointer(&table->by_large_id, g_hash_table_unref);
    *table = (MpIdTable){ 0 };
}

/* The first quote that is not part of a Rust type, as in "Parser<'a>", "<&'a T>" or "Is<'x'>". */
static const char *find_separator(MpText name)
{
    gssize depth = 0;

    if (memchr(name.data, '\'', name.len) == NULL)
        return NULL;
    for (gsize i = 1; i + 1 < name.len; i++) {
        char before = name.data[i - 1];
        char after = name.data[i + 1];

        if (before == '<')
            depth++;
        else if (before == '>' && (i < 2 || name.data[i - 2] != '-'))
            depth--;
        if (name.data[i] != '\'' || after == '>' || after == ',')
            continue;
        if (depth <= 0 || mp_is_digit(after) || strchr("<& (", before) == NULL)
            return name.data + i;
    }
    return NULL;
}

MpValgrindName mp_valgrind_name_parse(MpText name)
{
    const char *separator = find_separator(name);
    if (separator == NULL)
        return (MpValgrindName){ .function = name };

    MpText rest = mp_text_between(separator + 1, mp_text_end(name));
    gint64 level;
    gboolean is_nested = mp_text_to_count(mp_text_take_field(&rest, '\''), &level);

    return (MpValgrindName){ .function = mp_text_between(name.data, separator),
                             .is_nested = is_nested,
                             .has_callers = !is_nested || rest.len > 0 };
}
