#include "symbols/symbolizer/mp-kernel-symbols.h"

#define PAGE_BYTES 4096

static void finish_module(gpointer name G_GNUC_UNUSED, gpointer table, gpointer data G_GNUC_UNUSED)
{
    mp_symbol_table_finish(table);
}

static void read_kallsyms(MpKernelSymbols *kernel)
{
    g_auto(GStrv) paths = mp_object_files_kallsyms(kernel->files, kernel->id);

    kernel->table = mp_symbol_table_new();
    kernel->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                            (GDestroyNotify)mp_symbol_table_free);
    for (char **path = paths; *path != NULL; path++) {
        if (mp_symbol_table_add_kallsyms(kernel->table, *path, kernel->modules))
            break;
    }
    kernel->has_base =
        kernel->table->symbols->len > 0 &&
        mp_symbol_table_find_anchor(kernel->table, kernel->id->anchor, &kernel->base);
    mp_symbol_table_finish(kernel->table);
    g_hash_table_foreach(kernel->modules, finish_module, NULL);
}

/* Returns: (transfer full): "snd_hda" for "[snd_hda]", and for "/lib/modules/.../snd-hda.ko.xz". */
static char *module_name(const char *recorded)
{
    MpText name = mp_path_tail(mp_text(recorded), 1);

    mp_text_take_prefix(&name, "[");
    name.len = strcspn(name.data, ".]");
    return g_strdelimit(mp_text_dup(name), "-", '_');
}

/* A module may have been at another address when the list was made. Its code starts a page. */
static const MpSymbolTable *find_module(MpKernelSymbols *kernel, const MpObjectId *id,
                                        guint64 *out_base)
{
    g_autofree char *name = module_name(id->name);
    g_autofree char *key = g_strdup_printf("[%s]", name);
    const MpSymbolTable *table = g_hash_table_lookup(kernel->modules, key);

    if (table == NULL || mp_object_files_module_differs(id, name))
        return NULL;
    *out_base = g_array_index(table->symbols, MpRange, 0).start / PAGE_BYTES * PAGE_BYTES;
    return table;
}

const MpSymbolTable *mp_kernel_symbols_find(MpKernelSymbols *kernel, const MpObjectId *id,
                                            guint64 *out_base)
{
    if (kernel->id == NULL)
        return NULL;
    if (kernel->table == NULL)
        read_kallsyms(kernel);
    if (id->kind == MP_OBJECT_MODULE)
        return find_module(kernel, id, out_base);
    *out_base = kernel->base;
    return kernel->has_base && id == kernel->id ? kernel->table : NULL;
}

void mp_kernel_symbols_clear(MpKernelSymbols *kernel)
{
    g_clear_pointer(&kernel->table, mp_symbol_table_free);
    g_clear_pointer(&kernel->modules, g_hash_table_unref);
}
