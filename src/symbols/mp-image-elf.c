/* An image from an ELF file. */
#include "symbols/mp-image.h"

#include "base/mp-cursor.h"
#include "symbols/mp-address-order.h"
#include "symbols/mp-elf-file.h"

typedef struct {
    MpImage *image;
    GByteArray *is_code; /* by section */
    MpText descriptors;  /* ppc64's .opd */
    guint64 descriptors_at;
    const char *unit;
} Loader;

static MpCursor cursor_for(const MpImage *image, MpText bytes)
{
    MpCursor cursor = mp_cursor(bytes);

    cursor.big_endian = image->big_endian;
    return cursor;
}

static Elf_Scn *find_section_of_type(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; elf != NULL && (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) != NULL && header.sh_type == type)
            return section;
    }
    return NULL;
}

static void list_code(MpImage *image)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL;
         (section = mp_elf_next_code_section(image->elf, section, &header)) != NULL;) {
        if (header.sh_addr + header.sh_size <= header.sh_addr)
            continue;

        MpText bytes = mp_elf_section_bytes(section);
        MpCodeSection code = { header.sh_addr, header.sh_addr + header.sh_size,
                               bytes.len == header.sh_size ? (const guint8 *)bytes.data : NULL };
        g_array_append_val(image->code, code);
    }
    mp_sort_by_address(image->code);
}

/* The low bit of a function's value tells its instruction set on ARM and MIPS. */
static void find_code_address(const Loader *loader, MpSymbol *symbol)
{
    const MpImage *image = loader->image;
    guint64 offset = symbol->address - loader->descriptors_at;

    if (image->machine == EM_ARM || image->machine == EM_MIPS)
        symbol->address &= ~(guint64)1;
    if (offset >= loader->descriptors.len)
        return;

    MpCursor cursor = cursor_for(image, mp_text_skip(loader->descriptors, (gsize)offset));
    symbol->address = mp_cursor_uint(&cursor, image->pointer_size);
    symbol->in_code = mp_image_find_code(image, symbol->address) != NULL;
    if (symbol->size == 3 * image->pointer_size)
        symbol->size = 0; /* older compilers give the size of the descriptor */
}

static MpSymbolType type_of(const GElf_Sym *entry)
{
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
        return MP_SYMBOL_FUNCTION;
    case STT_GNU_IFUNC:
        return MP_SYMBOL_RESOLVER;
    case STT_NOTYPE:
        return MP_SYMBOL_LABEL;
    default:
        return MP_SYMBOL_OBJECT;
    }
}

static void add_symbol(Loader *loader, const GElf_Sym *entry, const char *name)
{
    MpImage *image = loader->image;
    int binding = GELF_ST_BIND(entry->st_info);
    MpSymbol symbol = { .address = entry->st_value,
                        .size = entry->st_size,
                        .name = name,
                        .unit = binding == STB_LOCAL ? loader->unit : NULL,
                        .place = image->symbols->len,
                        .binding = binding == STB_LOCAL  ? MP_BINDING_LOCAL
                                   : binding == STB_WEAK ? MP_BINDING_WEAK
                                                         : MP_BINDING_GLOBAL,
                        .type = (guint8)type_of(entry) };

    if (GELF_ST_TYPE(entry->st_info) == STT_FILE) {
        loader->unit = name[0] != '\0' ? name : NULL;
        return;
    }
    if (binding != STB_LOCAL)
        mp_image_note_name(image, mp_text(name), entry->st_value);
    if (entry->st_shndx == SHN_UNDEF || name[0] == '\0' ||
        GELF_ST_TYPE(entry->st_info) == STT_SECTION)
        return;

    if (entry->st_shndx == SHN_XINDEX)
        symbol.in_code = mp_image_find_code(image, symbol.address) != NULL;
    else if (entry->st_shndx < MIN(loader->is_code->len, SHN_LORESERVE))
        symbol.in_code = loader->is_code->data[entry->st_shndx];
    if (symbol.type <= MP_SYMBOL_RESOLVER)
        find_code_address(loader, &symbol);
    if (symbol.in_code || binding == STB_WEAK)
        g_array_append_val(image->symbols, symbol);
}

static gboolean read_symbols(MpImage *image, Elf *elf, Elf_Scn *table, GError **error)
{
    g_autoptr(GByteArray) is_code = mp_elf_mark_code_sections(elf);
    Loader loader = { .image = image, .is_code = is_code };
    Elf_Data *entries = elf_getdata(table, NULL);
    GElf_Shdr header = { 0 };
    GElf_Sym entry;

    if (image->machine == EM_PPC64) {
        loader.descriptors = mp_elf_section_bytes(mp_elf_find_section(image->elf, ".opd", &header));
        loader.descriptors_at = header.sh_addr;
    }
    gelf_getshdr(table, &header);

    MpPosition at = { .path = image->path, .offset = header.sh_offset };
    MpText names = mp_elf_section_bytes(elf_getscn(elf, header.sh_link));
    if (entries == NULL || names.len == 0 || names.data[names.len - 1] != '\0')
        return mp_fail_at(error, MP_ERROR_INCOMPATIBLE, at,
                          "expected a symbol table with its names, found one cut short or damaged");
    image->strings_end = mp_text_end(names);
    for (int i = 1; i < G_MAXINT && gelf_getsym(entries, i, &entry) != NULL; i++) {
        if (entry.st_name >= names.len)
            return mp_fail_at(error, MP_ERROR_INCOMPATIBLE, at,
                              "expected the name of symbol %d within %zu bytes, found offset %u", i,
                              names.len, entry.st_name);
        add_symbol(&loader, &entry, names.data + entry.st_name);
    }
    return TRUE;
}

/* The unwinder's search table outlasts stripping, and says where each function starts. */
static void add_nameless_functions(MpImage *image)
{
    /* Version 1; a 4-byte pointer; a 4-byte count; pairs of 4-byte offsets from the table. */
    static const char USUAL_ENCODINGS[] = "\x01\x1b\x03\x3b";
    GElf_Shdr header = { 0 };
    MpCursor cursor = cursor_for(
        image, mp_elf_section_bytes(mp_elf_find_section(image->elf, ".eh_frame_hdr", &header)));

    if (!mp_text_is(mp_cursor_bytes(&cursor, 4), USUAL_ENCODINGS))
        return;
    mp_cursor_bytes(&cursor, 4);
    for (guint64 left = mp_cursor_uint(&cursor, 4); left > 0 && mp_cursor_left(&cursor) >= 8;
         left--) {
        mp_image_add_nameless_function(image, header.sh_addr +
                                                  (guint64)(gint32)mp_cursor_uint(&cursor, 4));
        mp_cursor_bytes(&cursor, 4);
    }
}

static gboolean choose_and_read_symbols(MpImage *image, GError **error)
{
    Elf_Scn *own = find_section_of_type(image->elf, SHT_SYMTAB);
    Elf_Scn *dynamic = find_section_of_type(image->elf, SHT_DYNSYM);
    GElf_Shdr header;

    if (own == NULL || mp_elf_find_section(image->elf, ".debug_line", &header) == NULL)
        image->debug_elf = mp_elf_open_debug_file(image->elf, image->path, MP_DEBUG_ROOT);

    Elf_Scn *split = find_section_of_type(image->debug_elf, SHT_SYMTAB);
    if (split != NULL)
        return read_symbols(image, image->debug_elf, split, error);
    if (own != NULL)
        return read_symbols(image, image->elf, own, error);

    image->origin = MP_SYMBOLS_DYNAMIC;
    if (dynamic != NULL && !read_symbols(image, image->elf, dynamic, error))
        return FALSE;
    image->strings_end = NULL;
    add_nameless_functions(image);
    return TRUE;
}

static guint64 first_loaded_address(Elf *elf)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++) {
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr;
    }
    return 0;
}

MpImage *mp_image_open_elf(const char *path, GError **error)
{
    g_autoptr(MpImage) image = mp_image_new(path);
    GElf_Ehdr header;
    GElf_Shdr interpreter;

    image->elf = mp_elf_open(path, error);
    if (image->elf == NULL)
        return NULL;
    gelf_getehdr(image->elf, &header);
    image->pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    image->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    image->machine = header.e_machine;
    image->is_dynamic = mp_elf_find_section(image->elf, ".interp", &interpreter) != NULL;
    image->start = first_loaded_address(image->elf);
    list_code(image);
    if (image->code->len == 0) {
        mp_fail_at(error, MP_ERROR_INCOMPATIBLE,
                   (MpPosition){ .path = path, .offset = header.e_shoff },
                   "expected the headers of sections with code, found none; the file may have "
                   "been cut short");
        return NULL;
    }
    if (!choose_and_read_symbols(image, error))
        return NULL;
    mp_sort_by_address(image->symbols);
    return g_steal_pointer(&image);
}
