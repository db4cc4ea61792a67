#include "symbols/symbolizer/mp-symbolizer.h"

#include "model/mp-warnings.h"

enum {
    MAX_NAMES_SHOWN = 3
};

MpSymbolizer *mp_symbolizer_new(const MpRecordedMachine *machine, MpDetail detail)
{
    MpSymbolizer *symbolizer = g_new0(MpSymbolizer, 1);

    symbolizer->detail = detail;
    symbolizer->spaces = mp_address_spaces_new();
    symbolizer->objects = g_ptr_array_new_with_free_func((GDestroyNotify)mp_object_free);
    symbolizer->kernel.files = symbolizer->files = mp_object_files_new(machine);
    symbolizer->strings = mp_strings_new();
    return symbolizer;
}

void mp_symbolizer_free(MpSymbolizer *symbolizer)
{
    mp_address_spaces_free(symbolizer->spaces);
    g_ptr_array_unref(symbolizer->objects);
    mp_object_files_free(symbolizer->files);
    mp_kernel_symbols_clear(&symbolizer->kernel);
    mp_strings_free(symbolizer->strings);
    mp_index_clear(&symbolizer->index);
    g_free(symbolizer);
}

static gboolean is_same_object(const MpObjectId *a, const MpObjectId *b)
{
    return a->kind == b->kind && a->name == b->name && a->anchor == b->anchor &&
           a->inode == b->inode && a->generation == b->generation &&
           mp_build_id_equal(&a->build_id, &b->build_id);
}

MpObject *mp_symbolizer_object(MpSymbolizer *symbolizer, const MpObjectId *id)
{
    MpObjectId own = *id;
    guint32 index;

    own.name = mp_strings_intern(symbolizer->strings, mp_text(id->name));
    own.anchor = mp_strings_intern(symbolizer->strings, mp_text(id->anchor));

    guint32 hash = mp_hash_pair(GPOINTER_TO_SIZE(own.name), own.inode ^ own.generation);
    for (MpProbe probe = mp_index_probe(&symbolizer->index, hash);
         mp_index_next(&symbolizer->index, &probe, &index);) {
        MpObject *object = symbolizer->objects->pdata[index];

        if (is_same_object(&object->id, &own))
            return object;
    }

    MpObject *object = mp_object_new(&own, symbolizer->detail, &symbolizer->kernel);
    mp_index_insert(&symbolizer->index, hash, symbolizer->objects->len);
    g_ptr_array_add(symbolizer->objects, object);
    if (own.kind == MP_OBJECT_KERNEL)
        symbolizer->kernel.id = &object->id;
    return object;
}

/* Returns: (transfer full) (nullable): a list, for people, of the objects of @kind with @status. */
static char *list_files(const MpSymbolizer *symbolizer, MpObjectKind kind, MpObjectStatus status)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;

    for (guint i = 0; i < symbolizer->objects->len; i++) {
        const MpObject *object = symbolizer->objects->pdata[i];

        if (object->id.kind == kind && object->file.status == status && count++ < MAX_NAMES_SHOWN)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", object->id.name);
    }
    if (count > MAX_NAMES_SHOWN)
        g_string_append_printf(names, " and %u more", count - MAX_NAMES_SHOWN);
    return count > 0 ? g_strdup(names->str) : NULL;
}

void mp_symbolizer_warn(const MpSymbolizer *symbolizer, const char *path, GPtrArray *warnings)
{
    static const struct {
        MpObjectKind kind;
        MpObjectStatus status;
        const char *code, *reason;
    } PROBLEMS[] = {
        { MP_OBJECT_KERNEL, MP_OBJECT_MISSING, "missing-object",
          "this machine runs another kernel, or /proc/kallsyms hides its addresses from this "
          "user" },
        { MP_OBJECT_FILE, MP_OBJECT_MISSING, "missing-object",
          "not found; name a folder with a copy of the recorded files with --symfs" },
        { MP_OBJECT_FILE, MP_OBJECT_OTHER_BUILD, "changed-object",
          "rebuilt since the recording; record again, or name a folder with the recorded build "
          "with --symfs" },
        { MP_OBJECT_FILE, MP_OBJECT_CHANGED, "changed-object",
          "rebuilt or replaced since the recording, which has no build ids; record again, or if "
          "the code is the same, give --symfs /" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(PROBLEMS); i++) {
        g_autofree char *names = list_files(symbolizer, PROBLEMS[i].kind, PROBLEMS[i].status);

        if (names != NULL)
            mp_warn(warnings, PROBLEMS[i].code, "%s: no symbols for %s: %s", path, names,
                    PROBLEMS[i].reason);
    }
}
