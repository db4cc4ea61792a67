#include "symbols/mp-dwarf.h"

#include "symbols/mp-address-order.h"
#include "symbols/mp-elf-file.h"

#include <dwarf.h>

typedef struct {
    Dwarf_Die die;
    GArray *lines; /* MpSourceLine, by address; NULL until they are read */
} Unit;

typedef struct {
    guint64 start, end;
    guint unit;
} Range;

/* Some of the code of a function, which may be inlined. */
typedef struct {
    guint64 start, end;
    const char *name; /* or NULL */
} Scope;

struct MpDwarf {
    Dwarf *debug; /* or NULL */
    GArray *units;
    GArray *ranges; /* not from .debug_aranges, which Clang leaves out */
    MpAddressOrder order;
    MpStrings *paths;
};

/* Returns: (transfer full): a Range for each section of code, by address. */
static GArray *list_code(Elf *elf)
{
    GArray *code = g_array_new(FALSE, FALSE, sizeof(Range));
    GElf_Shdr header;

    for (Elf_Scn *section = NULL;
         (section = mp_elf_next_code_section(elf, section, &header)) != NULL;) {
        if (header.sh_size > 0)
            g_array_append_vals(code, &(Range){ header.sh_addr, header.sh_addr + header.sh_size },
                                1);
    }
    mp_sort_by_address(code);
    return code;
}

static gboolean is_in_code(const GArray *code, guint64 address)
{
    guint count = mp_count_below(code, address + 1);

    return count > 0 && address < g_array_index(code, Range, count - 1).end;
}

static void list_units(MpDwarf *dwarf)
{
    g_autoptr(GArray) code = list_code(dwarf_getelf(dwarf->debug));
    Unit unit = { 0 };

    for (Dwarf_CU *at = NULL;
         dwarf_get_units(dwarf->debug, at, &at, NULL, NULL, &unit.die, NULL) == 0;) {
        Range range = { .unit = dwarf->units->len };
        Dwarf_Addr base;

        if (unit.die.addr == NULL) /* a version or kind of unit that libdw does not know */
            continue;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&unit.die, next, &base, &range.start, &range.end)) > 0;) {
            /* Code that the linker dropped keeps its ranges, at or near address 0. */
            if (range.start < range.end && is_in_code(code, range.start))
                g_array_append_val(dwarf->ranges, range);
        }
        g_array_append_val(dwarf->units, unit);
    }
    mp_sort_by_address(dwarf->ranges);
}

/* libdw decompresses every section it sees, and a distribution's debug files are compressed. */
MpDwarf *mp_dwarf_open(Elf *elf, gboolean needs_lines)
{
    static const char *const UNUSED[] = { ".debug_aranges", ".debug_loc", ".debug_loclists",
                                          ".debug_macro", ".debug_pubnames" };
    MpDwarf *dwarf = g_new(MpDwarf, 1);

    for (gsize i = 0; i < G_N_ELEMENTS(UNUSED); i++)
        mp_elf_hide_section(elf, UNUSED[i]);
    if (!needs_lines)
        mp_elf_hide_section(elf, ".debug_line");
    *dwarf = (MpDwarf){ .debug = elf != NULL ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL,
                        .units = g_array_new(FALSE, FALSE, sizeof(Unit)),
                        .ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
                        .paths = mp_strings_new() };
    if (dwarf->debug != NULL)
        list_units(dwarf);
    mp_address_order_init(&dwarf->order, dwarf->ranges);
    return dwarf;
}

MpDwarf *mp_dwarf_new(const MpImage *image)
{
    return mp_dwarf_open(image->debug_elf != NULL ? image->debug_elf : image->elf, TRUE);
}

void mp_dwarf_free(MpDwarf *dwarf)
{
    for (guint i = 0; i < dwarf->units->len; i++)
        g_clear_pointer(&g_array_index(dwarf->units, Unit, i).lines, g_array_unref);
    g_array_unref(dwarf->units);
    g_array_unref(dwarf->ranges);
    mp_address_order_clear(&dwarf->order);
    mp_strings_free(dwarf->paths);
    dwarf_end(dwarf->debug);
    g_free(dwarf);
}

static const char *full_path(MpDwarf *dwarf, Unit *unit, const char *path)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));

    if (path == NULL || folder == NULL || g_path_is_absolute(path))
        return mp_strings_intern(dwarf->paths, mp_text(path));

    g_autofree char *joined = g_strconcat(folder, "/", path, NULL);
    return mp_strings_intern(dwarf->paths, mp_text(joined));
}

/* libdw gives the rows by address, with the end of a sequence before the start of the next. */
static GArray *lines_of(MpDwarf *dwarf, Unit *unit)
{
    const char *last_path = NULL;
    const char *file = NULL;
    Dwarf_Lines *rows;
    size_t count;

    if (unit->lines != NULL)
        return unit->lines;
    if (dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        count = 0;
    unit->lines = g_array_sized_new(FALSE, FALSE, sizeof(MpSourceLine), (guint)count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        const char *path = dwarf_linesrc(row, NULL, NULL);
        MpSourceLine line = { 0 };
        bool ends = true;
        int number = 0;

        if (path != last_path)
            file = full_path(dwarf, unit, path);
        last_path = path;
        dwarf_lineaddr(row, &line.address);
        dwarf_lineno(row, &number);
        dwarf_lineendsequence(row, &ends);
        if (!ends && number > 0) {
            line.file = file;
            line.number = (guint32)number;
        }
        g_array_append_val(unit->lines, line);
    }
    return unit->lines;
}

/* Of the units that describe one inline function, the linker has kept the first one's copy. */
static Unit *unit_around(MpDwarf *dwarf, guint64 address)
{
    guint32 index = mp_address_order_find(&dwarf->order, address);
    if (index == MP_NONE)
        return NULL;

    const Range *range = &g_array_index(dwarf->ranges, Range, index);
    for (; index > 0 && range[-1].start == range->start && address < range[-1].end; index--)
        range--;
    return address < range->end ? &g_array_index(dwarf->units, Unit, range->unit) : NULL;
}

static const GArray *lines_around(MpDwarf *dwarf, guint64 address)
{
    Unit *unit = unit_around(dwarf, address);

    return unit != NULL ? lines_of(dwarf, unit) : NULL;
}

/* With -gsplit-dwarf, the unit in the program only points to the real one in a .dwo file. */
gboolean mp_dwarf_find_unit(MpDwarf *dwarf, guint64 address, Dwarf_Die *out_root)
{
    Unit *unit = unit_around(dwarf, address);
    guint8 type;

    if (unit == NULL ||
        dwarf_cu_info(unit->die.cu, NULL, &type, NULL, out_root, NULL, NULL, NULL) != 0)
        return FALSE;
    if (type != DW_UT_skeleton)
        *out_root = unit->die;
    return out_root->addr != NULL;
}

const char *mp_dwarf_file(MpDwarf *dwarf, guint64 address, guint64 number)
{
    Unit *unit = unit_around(dwarf, address);
    Dwarf_Files *files;

    if (unit == NULL || dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return NULL;
    return full_path(dwarf, unit, dwarf_filesrc(files, number, NULL, NULL));
}

Dwarf_CFI *mp_dwarf_frame_rules(MpDwarf *dwarf)
{
    return dwarf_getcfi(dwarf->debug);
}

MpSourceLine mp_dwarf_find_line(MpDwarf *dwarf, guint64 address)
{
    const GArray *lines = lines_around(dwarf, address);
    guint count = lines != NULL ? mp_count_below(lines, address + 1) : 0;

    return count > 0 ? g_array_index(lines, MpSourceLine, count - 1) : (MpSourceLine){ 0 };
}

MpSourceLine mp_dwarf_find_opening_line(MpDwarf *dwarf, guint64 address)
{
    const GArray *lines = lines_around(dwarf, address);

    if (lines == NULL)
        return (MpSourceLine){ 0 };
    for (guint i = mp_count_below(lines, address); i < lines->len; i++) {
        MpSourceLine line = g_array_index(lines, MpSourceLine, i);

        if (line.address != address)
            break;
        if (line.file != NULL)
            return line;
    }
    return mp_dwarf_find_line(dwarf, address);
}

static gboolean is_in_c(Unit *unit)
{
    int language = dwarf_srclang(&unit->die);

    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* A function's name counts only if it is the one that the linker would see. */
static void add_scopes(GArray *scopes, Unit *unit, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Scope scope = { .name = dwarf_formstring(
                        dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)) };
    Dwarf_Addr base;

    if (scope.name == NULL && is_in_c(unit))
        scope.name = dwarf_diename(function);
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(function, next, &base, &scope.start, &scope.end)) > 0;) {
        if (scope.start > 0 && scope.start < scope.end)
            g_array_append_val(scopes, scope);
    }
}

/* Returns: (transfer full): the unit's functions, each before those that are inlined into it. */
static GArray *list_scopes(Unit *unit)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    GArray *scopes = g_array_new(FALSE, FALSE, sizeof(Scope));

    g_array_append_val(pending, unit->die);
    while (pending->len > 0) {
        Dwarf_Die die = g_array_index(pending, Dwarf_Die, pending->len - 1);
        int tag = dwarf_tag(&die);

        g_array_set_size(pending, pending->len - 1);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            add_scopes(scopes, unit, &die);
        for (int more = dwarf_child(&die, &die); more == 0; more = dwarf_siblingof(&die, &die))
            g_array_append_val(pending, die);
    }
    return scopes;
}

static void add_cut(GArray *pieces, const GArray *lines, guint64 address)
{
    guint count = mp_count_below(lines, address + 1);

    if (count > 0) {
        MpSourceLine piece = g_array_index(lines, MpSourceLine, count - 1);

        piece.address = address;
        g_array_append_val(pieces, piece);
    }
}

/* Returns: (transfer full): @lines, cut wherever a function starts or ends, and with its name. */
static GArray *name_lines(Unit *unit, GArray *lines)
{
    g_autoptr(GArray) scopes = list_scopes(unit);
    GArray *pieces = g_array_copy(lines);

    for (guint s = 0; s < scopes->len; s++) {
        add_cut(pieces, lines, g_array_index(scopes, Scope, s).start);
        add_cut(pieces, lines, g_array_index(scopes, Scope, s).end);
    }
    mp_sort_by_address(pieces);
    for (guint s = 0; s < scopes->len; s++) {
        Scope scope = g_array_index(scopes, Scope, s);
        guint past = mp_count_below(pieces, scope.end);

        for (guint i = mp_count_below(pieces, scope.start); i < past; i++)
            g_array_index(pieces, MpSourceLine, i).function = scope.name;
    }
    return pieces;
}

GArray *mp_dwarf_list_lines(MpDwarf *dwarf)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(MpSourceLine));

    for (guint u = 0; u < dwarf->units->len; u++) {
        Unit *unit = &g_array_index(dwarf->units, Unit, u);
        GArray *lines = lines_of(dwarf, unit);
        g_autoptr(GArray) pieces = name_lines(unit, lines);

        for (guint i = 0; i < pieces->len; i++) {
            const MpSourceLine *piece = &g_array_index(pieces, MpSourceLine, i);
            gboolean is_empty = i + 1 < pieces->len && piece[1].address == piece->address;

            if (piece->file != NULL && !is_empty && lines_around(dwarf, piece->address) == lines)
                g_array_append_val(all, *piece);
        }
    }
    mp_sort_by_address(all);
    return all;
}
