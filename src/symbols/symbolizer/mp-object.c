#include "symbols/symbolizer/mp-object.h"

#include "symbols/mp-elf-file.h"

MpObject *mp_object_new(const MpObjectId *id, MpDetail detail, MpKernelSymbols *kernel)
{
    MpObject *object = g_new(MpObject, 1);

    *object = (MpObject){ .id = *id, .detail = detail, .files = kernel->files, .kernel = kernel };
    g_mutex_init(&object->lock);
    return object;
}

void mp_object_free(MpObject *object)
{
    g_clear_pointer(&object->rules, g_hash_table_unref);
    g_clear_pointer(&object->cfi, dwarf_cfi_end);
    g_clear_pointer(&object->inlines, mp_inlines_free);
    g_clear_pointer(&object->dwarf, mp_dwarf_free);
    g_clear_pointer(&object->own_symbols, mp_symbol_table_free);
    g_clear_pointer(&object->segments, g_array_unref);
    elf_end(object->debug);
    elf_end(object->file.elf);
    g_free(object->file.path);
    g_mutex_clear(&object->lock);
    g_free(object);
}

static gboolean has_section(Elf *elf, const char *name)
{
    GElf_Shdr header;

    return mp_elf_find_section(elf, name, &header) != NULL;
}

/* The object's own file if it has the section @name; else its debug file, or NULL. */
static Elf *file_with(MpObject *object, const char *name)
{
    if (object->file.elf == NULL || has_section(object->file.elf, name))
        return object->file.elf;
    if (!object->has_sought_debug)
        object->debug = mp_object_files_open_debug(object->files, &object->file);
    object->has_sought_debug = TRUE;
    return object->debug;
}

static void list_segments(MpObject *object)
{
    GElf_Phdr segment;

    object->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    for (int i = 0; gelf_getphdr(object->file.elf, i, &segment) != NULL; i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(object->segments, segment);
    }
}

static void open_file(MpObject *object)
{
    MpObjectKind kind = object->id.kind;

    if (object->is_open)
        return;
    object->is_open = TRUE;
    if (kind == MP_OBJECT_FILE || kind == MP_OBJECT_VDSO || kind == MP_OBJECT_KERNEL)
        object->file = mp_object_files_open(object->files, &object->id);
    if (object->file.elf != NULL && kind != MP_OBJECT_KERNEL)
        list_segments(object);
}

/* The address that the symbols and DWARF use for @offset. FALSE if it is in no segment. */
static gboolean find_address(const MpObject *object, guint64 offset, guint64 *out_address)
{
    *out_address = object->base + offset;
    for (guint i = 0; object->segments != NULL && i < object->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(object->segments, GElf_Phdr, i);

        if (offset - segment->p_offset < segment->p_filesz) {
            *out_address = segment->p_vaddr + offset - segment->p_offset;
            return TRUE;
        }
    }
    return object->segments == NULL;
}

static gboolean add_jit_symbols(MpObject *object)
{
    g_autofree char *copy = mp_object_files_path(object->files, object->id.name);

    return mp_symbol_table_add_jit_map(object->own_symbols, copy);
}

/* Fills the object's own table, or points to one that it shares. FALSE if there are no symbols. */
static gboolean add_symbols(MpObject *object)
{
    MpSymbolTable *table = object->own_symbols;

    if (object->file.elf != NULL) {
        mp_symbol_table_add_elf(table, object->file.elf, file_with(object, ".symtab"));
        return mp_symbol_table_find_anchor(table, object->id.anchor, &object->base);
    }
    switch (object->id.kind) {
    case MP_OBJECT_JIT:
        return add_jit_symbols(object);
    case MP_OBJECT_KERNEL:
    case MP_OBJECT_MODULE:
        object->symbols = mp_kernel_symbols_find(object->kernel, &object->id, &object->base);
        return object->symbols != NULL;
    case MP_OBJECT_SYMBOL:
        mp_symbol_table_add(table, 0, G_MAXUINT64, object->id.name, STB_GLOBAL);
        return TRUE;
    default:
        return FALSE;
    }
}

static void read_symbols(MpObject *object)
{
    open_file(object);
    object->own_symbols = mp_symbol_table_new();
    if (add_symbols(object)) {
        mp_symbol_table_finish(object->own_symbols);
        object->symbols = object->symbols != NULL ? object->symbols : object->own_symbols;
        object->file.status = MP_OBJECT_FOUND;
    } else if (object->file.status == MP_OBJECT_FOUND) {
        object->file.status = MP_OBJECT_MISSING;
    }
}

static MpDwarf *dwarf_of(MpObject *object)
{
    if (object->dwarf == NULL) {
        object->dwarf = mp_dwarf_open(file_with(object, ".debug_info"),
                                      (object->detail & MP_DETAIL_LINES) != 0);
        object->inlines = mp_inlines_new(object->dwarf);
    }
    return object->dwarf;
}

/* The symbol table names the outermost function, so that it has one name with or without DWARF. */
static void add_frames(MpObject *object, guint64 address, GArray *frames)
{
    MpDetail detail = object->detail;
    const char *symbol = mp_symbol_table_find(object->symbols, address);
    MpDwarf *dwarf = detail != 0 && object->file.elf != NULL ? dwarf_of(object) : NULL;

    if (dwarf != NULL && (detail & MP_DETAIL_INLINES) != 0)
        mp_inlines_find(object->inlines, address, (detail & MP_DETAIL_LINES) != 0, frames);
    if (frames->len == 0)
        g_array_append_vals(frames, &(MpCodeFrame){ 0 }, 1);

    MpCodeFrame *innermost = &g_array_index(frames, MpCodeFrame, 0);
    MpCodeFrame *outermost = &innermost[frames->len - 1];
    if (symbol != NULL) {
        outermost->alias = outermost->alias != NULL ? outermost->alias : outermost->symbol;
        outermost->symbol = symbol;
        outermost->table_aliases =
            mp_symbol_table_find_aliases(object->symbols, address, &outermost->n_table_aliases);
    }
    for (MpCodeFrame *frame = innermost; frame < outermost; frame++)
        frame->symbol = mp_symbol_table_name_inlined(object->own_symbols, frame->symbol);
    if (dwarf != NULL && (detail & MP_DETAIL_LINES) != 0) {
        MpSourceLine line = mp_dwarf_find_line(dwarf, address);

        innermost->file = line.file;
        innermost->line = line.number;
    }
}

void mp_object_find_frames(MpObject *object, guint64 offset, GArray *frames)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&object->lock);
    guint64 address;

    g_array_set_size(frames, 0);
    if (object->own_symbols == NULL)
        read_symbols(object);
    if (object->symbols != NULL && find_address(object, offset, &address))
        add_frames(object, address, frames);
    else
        g_array_append_vals(frames, &(MpCodeFrame){ 0 }, 1);
}

guint64 mp_object_relative_offset(MpObject *object, guint64 address)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&object->lock);

    open_file(object);
    for (guint i = 0; object->segments != NULL && i < object->segments->len; i++) {
        const GElf_Phdr *segments = &g_array_index(object->segments, GElf_Phdr, 0);
        guint64 within = segments[0].p_vaddr + address - segments[i].p_vaddr;

        if (within < segments[i].p_filesz)
            return segments[i].p_offset + within;
    }
    return G_MAXUINT64;
}

static void free_rule(gpointer rule)
{
    if (rule != NULL)
        mp_unwind_rule_free(rule);
}

/* Go, and C that is built without unwind tables, have their rules only in .debug_frame. */
static MpUnwindRule *read_rule(MpObject *object, guint64 address)
{
    MpUnwindRule *rule = mp_unwind_rule_new(object->cfi, address);

    if (rule == NULL && has_section(file_with(object, ".debug_frame"), ".debug_frame"))
        rule = mp_unwind_rule_new(mp_dwarf_frame_rules(dwarf_of(object)), address);
    return rule;
}

const MpUnwindRule *mp_object_unwind_rule(MpObject *object, guint64 offset)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&object->lock);
    gpointer rule = NULL;
    guint64 address;

    open_file(object);
    if (object->segments == NULL || !find_address(object, offset, &address))
        return NULL;
    if (object->rules == NULL) {
        object->rules = g_hash_table_new_full(NULL, NULL, NULL, free_rule);
        object->cfi = dwarf_getcfi_elf(object->file.elf);
    }
    if (!g_hash_table_lookup_extended(object->rules, GSIZE_TO_POINTER(offset), NULL, &rule)) {
        rule = read_rule(object, address);
        g_hash_table_insert(object->rules, GSIZE_TO_POINTER(offset), rule);
    }
    return rule;
}
