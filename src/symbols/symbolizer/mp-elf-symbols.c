/* The code symbols of an ELF file, and names such as "memcpy@plt" for its linkage stubs. */
#include "base/mp-cursor.h"
#include "symbols/mp-elf-file.h"
#include "symbols/symbolizer/mp-symbol-table.h"

enum {
    PLT_ENTRY_BYTES = 16,
    AARCH64_PLT_HEADER_BYTES = 32,
};

static void mark_ends_of_sections(MpSymbolTable *table, Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *code = NULL; (code = mp_elf_next_code_section(elf, code, &header)) != NULL;) {
        if (header.sh_size > 0)
            g_array_prepend_vals(table->symbols,
                                 &(MpRange){ .start = header.sh_addr + header.sh_size }, 1);
    }
}

static gboolean names_code(const GElf_Sym *symbol, const char *name)
{
    guint type = GELF_ST_TYPE(symbol->st_info);
    guint visibility = GELF_ST_VISIBILITY(symbol->st_other);

    if (name == NULL || name[0] == '\0')
        return FALSE;
    if (type == STT_NOTYPE)
        return name[0] != '$' && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

/* Returns whether @elf has the section called @section_name. */
static gboolean add_symbols(MpSymbolTable *table, Elf *elf, const char *section_name)
{
    GElf_Shdr header;
    GElf_Ehdr file;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(mp_elf_find_section(elf, section_name, &header), NULL);

    if (data == NULL || gelf_getehdr(elf, &file) == NULL)
        return FALSE;

    g_autoptr(GByteArray) is_code = mp_elf_mark_code_sections(elf);
    guint64 thumb_bit = file.e_machine == EM_ARM ? 1 : 0;
    mark_ends_of_sections(table, elf);
    for (int i = 0; gelf_getsym(data, i, &symbol) != NULL; i++) {
        if (symbol.st_shndx >= is_code->len || !is_code->data[symbol.st_shndx])
            continue;

        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (names_code(&symbol, name))
            mp_symbol_table_add(table, symbol.st_value & ~thumb_bit, symbol.st_size, name,
                                GELF_ST_BIND(symbol.st_info));
    }
    return TRUE;
}

/* Appends an MpRange for each slot that the loader fills: its address, and the function's name. */
static void list_slots(Elf *elf, const char *section_name, GArray *slots)
{
    GElf_Shdr header, symbols_header;
    Elf_Data *data = elf_getdata(mp_elf_find_section(elf, section_name, &header), NULL);
    Elf_Data *symbols = elf_getdata(mp_elf_find_section(elf, ".dynsym", &symbols_header), NULL);
    GElf_Rela relocation;
    GElf_Sym symbol;

    for (int i = 0; symbols != NULL && gelf_getrela(data, i, &relocation) != NULL; i++) {
        MpRange slot = { .start = relocation.r_offset, .end = relocation.r_offset + 1 };

        if (GELF_R_SYM(relocation.r_info) == 0 && strcmp(section_name, ".rela.plt") != 0)
            continue;
        if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) != NULL)
            slot.name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        g_array_append_val(slots, slot);
    }
}

static void add_stub(MpSymbolTable *table, guint64 start, guint64 size, const MpRange *slot)
{
    if (slot == NULL || slot->name == NULL)
        return;

    g_autofree char *name = g_strconcat(slot->name, "@plt", NULL);
    mp_symbol_table_add(table, start, size, mp_strings_copy(table->names, mp_text(name)),
                        STB_GLOBAL);
}

/* Linkers order the stubs in several ways, but each jumps through its slot: jmp *SLOT(%rip). */
static void add_x86_stubs(MpSymbolTable *table, Elf *elf, const char *section_name,
                          const GArray *slots)
{
    GElf_Shdr header = { 0 };
    MpCursor code =
        mp_cursor(mp_elf_section_bytes(mp_elf_find_section(elf, section_name, &header)));
    guint64 size = header.sh_entsize == 8 ? 8 : PLT_ENTRY_BYTES;

    while (mp_cursor_left(&code) >= size) {
        guint64 start = header.sh_addr + mp_cursor_offset(&code);
        MpCursor stub = mp_cursor_part(&code, size);
        const guint8 *jump = memmem(stub.at, size, "\xff\x25", 2);

        if (jump == NULL)
            continue;
        stub.at = jump + 2;

        gint64 distance = (gint32)mp_cursor_uint(&stub, 4);
        guint64 slot = header.sh_addr + mp_cursor_offset(&stub) + (guint64)distance;
        add_stub(table, start, size, mp_ranges_find(slots, slot));
    }
}

static void add_stubs(MpSymbolTable *table, Elf *elf)
{
    g_autoptr(GArray) slots = mp_ranges_new();
    GElf_Ehdr file;
    GElf_Shdr plt;

    if (gelf_getehdr(elf, &file) == NULL)
        return;
    list_slots(elf, ".rela.plt", slots);
    if (file.e_machine == EM_X86_64) {
        if (mp_elf_find_section(elf, ".plt.got", &plt) != NULL)
            list_slots(elf, ".rela.dyn", slots);
        mp_sort_by_address(slots);
        mp_ranges_link(slots);
        add_x86_stubs(table, elf, ".plt", slots);
        add_x86_stubs(table, elf, ".plt.sec", slots);
        add_x86_stubs(table, elf, ".plt.got", slots);
    } else if (file.e_machine == EM_AARCH64 && mp_elf_find_section(elf, ".plt", &plt) != NULL &&
               plt.sh_size == AARCH64_PLT_HEADER_BYTES + (guint64)slots->len * PLT_ENTRY_BYTES) {
        for (guint i = 0; i < slots->len; i++)
            add_stub(table, plt.sh_addr + AARCH64_PLT_HEADER_BYTES + (guint64)i * PLT_ENTRY_BYTES,
                     PLT_ENTRY_BYTES, &g_array_index(slots, MpRange, i));
    }
}

void mp_symbol_table_add_elf(MpSymbolTable *table, Elf *elf, Elf *debug)
{
    if (!add_symbols(table, debug, ".symtab"))
        add_symbols(table, elf, ".symtab");
    add_symbols(table, elf, ".dynsym");
    add_stubs(table, elf);
}
