#include "symbols/symbolizer/mp-inlines.h"

#include "symbols/mp-address-order.h"
#include "symbols/symbolizer/mp-ranges.h"

#include <dwarf.h>

enum {
    MAX_NAME_PARTS = 64, /* these two also stop references that go round in a circle */
    MAX_REFERENCES = 8,
};

/* A function, an inlined call, a namespace or a class. */
typedef struct {
    guint64 position; /* where its entry is in memory; scopes are sorted by this */
    guint32 parent;   /* or MP_NONE */
    int tag;
    const char *symbol, *alias; /* once they have been asked for */
} Scope;

typedef struct {
    GArray *scopes;
    GArray *ranges; /* MpRange, tagged with its scope */
} Unit;

struct MpInlines {
    MpDwarf *dwarf;
    GHashTable *units; /* by Dwarf_CU */
    MpStrings *names;
};

static void free_unit(gpointer data)
{
    Unit *unit = data;

    g_array_unref(unit->scopes);
    g_array_unref(unit->ranges);
    g_free(unit);
}

MpInlines *mp_inlines_new(MpDwarf *dwarf)
{
    MpInlines *inlines = g_new(MpInlines, 1);

    *inlines =
        (MpInlines){ dwarf, g_hash_table_new_full(NULL, NULL, NULL, free_unit), mp_strings_new() };
    return inlines;
}

void mp_inlines_free(MpInlines *inlines)
{
    g_hash_table_unref(inlines->units);
    mp_strings_free(inlines->names);
    g_free(inlines);
}

static Scope *scope_at(const Unit *unit, guint32 index)
{
    return &g_array_index(unit->scopes, Scope, index);
}

static Dwarf_Die entry_of(const Scope *scope, Dwarf_CU *cu)
{
    Dwarf_Die die = { 0 };

    dwarf_die_addr_die(dwarf_cu_getdwarf(cu), GSIZE_TO_POINTER(scope->position), &die);
    return die;
}

static gboolean is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Code that the linker dropped keeps its ranges, at address 0. */
static guint32 add_scope(Unit *unit, Dwarf_Die *die, int tag, guint32 parent)
{
    Scope scope = { .position = GPOINTER_TO_SIZE(die->addr), .parent = parent, .tag = tag };
    MpRange range = { .tag = unit->scopes->len };
    Dwarf_Addr base;

    g_array_append_val(unit->scopes, scope);
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return range.tag;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;) {
        if (range.start > 0 && range.start < range.end)
            g_array_append_val(unit->ranges, range);
    }
    return range.tag;
}

static void list_scopes(Unit *unit, Dwarf_Die *root)
{
    typedef struct {
        Dwarf_Die die;
        guint32 parent;
    } Level;
    g_autoptr(GArray) above = g_array_new(FALSE, FALSE, sizeof(Level));
    Level at = { .parent = MP_NONE };

    for (gboolean more = dwarf_child(root, &at.die) == 0; more;) {
        int tag = dwarf_tag(&at.die);
        Level child = { .parent = at.parent };

        if (is_scope(tag))
            child.parent = add_scope(unit, &at.die, tag, at.parent);
        if ((is_scope(tag) || tag == DW_TAG_lexical_block) &&
            !(tag == DW_TAG_subprogram && dwarf_hasattr(&at.die, DW_AT_declaration) &&
              dwarf_hasattr(&at.die, DW_AT_linkage_name)) &&
            dwarf_child(&at.die, &child.die) == 0) {
            g_array_append_val(above, at);
            at = child;
            continue;
        }
        while (!(more = dwarf_siblingof(&at.die, &at.die) == 0) && above->len > 0) {
            at = g_array_index(above, Level, above->len - 1);
            g_array_set_size(above, above->len - 1);
        }
    }
}

static const Unit *unit_of(MpInlines *inlines, Dwarf_Die *die)
{
    Unit *unit = g_hash_table_lookup(inlines->units, die->cu);
    Dwarf_Die root;

    if (unit != NULL)
        return unit;
    unit = g_new(Unit, 1);
    *unit = (Unit){ g_array_new(FALSE, FALSE, sizeof(Scope)), mp_ranges_new() };
    if (dwarf_diecu(die, &root, NULL, NULL) != NULL)
        list_scopes(unit, &root);
    mp_sort_by_address(unit->ranges);
    mp_ranges_link(unit->ranges);
    g_hash_table_insert(inlines->units, die->cu, unit);
    return unit;
}

/* Moves @die to the scope in which it was declared. FALSE if that is the whole file. */
static gboolean move_to_outer_scope(MpInlines *inlines, Dwarf_Die *die)
{
    Dwarf_Attribute link;

    for (int i = 0; i < MAX_REFERENCES; i++) {
        if ((dwarf_attr(die, DW_AT_abstract_origin, &link) == NULL &&
             dwarf_attr(die, DW_AT_specification, &link) == NULL) ||
            dwarf_formref_die(&link, die) == NULL)
            break;
    }

    const Unit *unit = unit_of(inlines, die);
    guint index = mp_count_below(unit->scopes, GPOINTER_TO_SIZE(die->addr));
    if (index == unit->scopes->len ||
        scope_at(unit, index)->position != GPOINTER_TO_SIZE(die->addr) ||
        scope_at(unit, index)->parent == MP_NONE)
        return FALSE;
    *die = entry_of(scope_at(unit, scope_at(unit, index)->parent), die->cu);
    return die->addr != NULL;
}

/* GCC gives lambdas and static functions only a bare name, and many are called "operator()". */
static const char *qualified_name(MpInlines *inlines, Dwarf_Die die, const char *bare_name)
{
    g_autoptr(GString) name = g_string_new(bare_name);

    for (int i = 0; i < MAX_NAME_PARTS && move_to_outer_scope(inlines, &die); i++) {
        const char *part = dwarf_diename(&die);

        if (part == NULL)
            part = dwarf_tag(&die) == DW_TAG_namespace                ? "(anonymous namespace)"
                   : i > 0 || g_str_has_prefix(bare_name, "operator") ? "{lambda}"
                                                                      : "{unnamed type}";
        g_string_prepend(g_string_prepend(name, "::"), part);
    }
    return mp_strings_intern(inlines->names, mp_text(name->str));
}

static void name_scope(MpInlines *inlines, Scope *scope, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;

    if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) != NULL ||
        dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute) != NULL) {
        scope->symbol = dwarf_formstring(&attribute);
        return;
    }

    const char *bare_name = dwarf_diename(die);
    if (bare_name != NULL)
        scope->symbol = qualified_name(inlines, *die, bare_name);
    scope->alias = g_strcmp0(scope->symbol, bare_name) != 0 ? bare_name : NULL;
}

/* A frame with only the file and line of the inlined call @die. */
static MpCodeFrame call_site(MpInlines *inlines, guint64 address, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;

    if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) != 0 || line == 0)
        return (MpCodeFrame){ 0 };
    return (MpCodeFrame){ .file = mp_dwarf_file(inlines->dwarf, address, file),
                          .line = (guint32)line };
}

void mp_inlines_find(MpInlines *inlines, guint64 address, gboolean needs_lines, GArray *frames)
{
    Dwarf_Die root;

    if (!mp_dwarf_find_unit(inlines->dwarf, address, &root))
        return;

    const Unit *unit = unit_of(inlines, &root);
    const MpRange *range = mp_ranges_find(unit->ranges, address);
    MpCodeFrame frame = { 0 };

    for (guint32 index = range != NULL ? range->tag : MP_NONE; index != MP_NONE;) {
        Scope *scope = scope_at(unit, index);
        Dwarf_Die die = entry_of(scope, root.cu);

        if (die.addr == NULL)
            return;
        if (scope->symbol == NULL)
            name_scope(inlines, scope, &die);
        frame.symbol = scope->symbol;
        frame.alias = scope->alias;
        g_array_append_val(frames, frame);
        if (scope->tag != DW_TAG_inlined_subroutine)
            return;
        if (needs_lines)
            frame = call_site(inlines, address, &die);
        index = scope->parent;
    }
}
