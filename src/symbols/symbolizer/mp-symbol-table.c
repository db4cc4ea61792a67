#include "symbols/symbolizer/mp-symbol-table.h"

#include "base/mp-input.h"
#include "model/mp-demangle.h"
#include "symbols/mp-address-order.h"

/* How far the last symbol reaches, if it has no size. */
#define LAST_SYMBOL_BYTES 4096

/* A linker that folds identical code can give one address thousands of names. */
#define MAX_ALIASES 16

MpSymbolTable *mp_symbol_table_new(void)
{
    MpSymbolTable *table = g_new(MpSymbolTable, 1);

    *table = (MpSymbolTable){ mp_ranges_new(), mp_ranges_new(), mp_strings_new() };
    return table;
}

void mp_symbol_table_free(MpSymbolTable *table)
{
    g_array_unref(table->symbols);
    g_array_unref(table->aliases);
    g_clear_pointer(&table->variants, g_hash_table_unref);
    mp_strings_free(table->names);
    g_free(table);
}

void mp_symbol_table_add(MpSymbolTable *table, guint64 start, guint64 size, const char *name,
                         guint binding)
{
    MpRange symbol = { .start = start, .end = start + size, .name = name, .tag = binding };

    g_array_append_val(table->symbols, symbol);
}

gboolean mp_symbol_table_find_anchor(const MpSymbolTable *table, const char *anchor,
                                     guint64 *out_address)
{
    *out_address = 0;
    for (guint i = 0; anchor != NULL && i < table->symbols->len; i++) {
        const MpRange *symbol = &g_array_index(table->symbols, MpRange, i);

        if (g_strcmp0(symbol->name, anchor) == 0) {
            *out_address = symbol->start;
            return TRUE;
        }
    }
    return anchor == NULL;
}

/* Whether @a is a better name than @b for their address. A tie goes to @a. */
static gboolean is_better_name(const MpRange *a, const MpRange *b)
{
    if ((a->end == a->start) != (b->end == b->start))
        return b->end == b->start;
    if ((a->tag == STB_WEAK) != (b->tag == STB_WEAK))
        return b->tag == STB_WEAK;
    if ((a->tag == STB_GLOBAL) != (b->tag == STB_GLOBAL))
        return a->tag == STB_GLOBAL;
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return strspn(a->name, "_") < strspn(b->name, "_");
    return strlen(a->name) >= strlen(b->name);
}

/* Internal names are left out, or a filter such as "^__" would match most of the C library. */
static void add_alias(MpSymbolTable *table, const MpRange *symbol)
{
    if (symbol->name[0] != '_')
        g_array_append_vals(table->aliases, symbol, 1);
}

/* A symbol with no name only marks where those before it end. */
void mp_symbol_table_finish(MpSymbolTable *table)
{
    guint count = table->symbols->len, kept = 0;

    mp_sort_by_address(table->symbols);

    MpRange *symbols = (MpRange *)table->symbols->data;
    for (guint i = 0; i < count; i++) {
        MpRange symbol = symbols[i];

        if (symbol.name == NULL)
            continue;
        if (symbol.end == symbol.start)
            symbol.end = i + 1 < count ? symbols[i + 1].start : symbol.start + LAST_SYMBOL_BYTES;
        if (kept == 0 || symbols[kept - 1].start != symbol.start) {
            symbols[kept++] = symbol;
        } else if (is_better_name(&symbols[kept - 1], &symbol)) {
            add_alias(table, &symbol);
        } else {
            add_alias(table, &symbols[kept - 1]);
            symbols[kept - 1] = symbol;
        }
    }
    g_array_set_size(table->symbols, kept);
    mp_ranges_link(table->symbols);
}

const char *mp_symbol_table_find(const MpSymbolTable *table, guint64 address)
{
    const MpRange *symbol = mp_ranges_find(table->symbols, address);

    return symbol != NULL ? symbol->name : NULL;
}

const MpRange *mp_symbol_table_find_aliases(const MpSymbolTable *table, guint64 address,
                                            guint *out_count)
{
    const MpRange *symbol = mp_ranges_find(table->symbols, address);
    guint first = symbol != NULL ? mp_count_below(table->aliases, symbol->start) : 0;
    guint end = symbol != NULL ? mp_count_below(table->aliases, symbol->start + 1) : 0;

    *out_count = end > first ? MIN(end - first, MAX_ALIASES) : 0;
    return end > first ? &g_array_index(table->aliases, MpRange, first) : NULL;
}

/* Starts with the table's own symbols that may be constructors or destructors, as themselves. */
static GHashTable *list_variants(const MpSymbolTable *table)
{
    GHashTable *variants = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < table->symbols->len; i++) {
        const char *name = g_array_index(table->symbols, MpRange, i).name;

        if (strstr(name, "C1") != NULL || strstr(name, "C2") != NULL ||
            strstr(name, "D1") != NULL || strstr(name, "D2") != NULL)
            g_hash_table_add(variants, (gpointer)name);
    }
    return variants;
}

/* Variant 1 is for a complete object, 2 for a base class, and 4 is GCC's name for both. */
const char *mp_symbol_table_name_inlined(MpSymbolTable *table, const char *symbol)
{
    if (symbol == NULL || !g_str_has_prefix(symbol, "_Z"))
        return symbol;
    if (table->variants == NULL)
        table->variants = list_variants(table);

    const char *name = g_hash_table_lookup(table->variants, symbol);
    if (name != NULL)
        return name;

    gsize digit = mp_find_constructor_variant(symbol);
    name = symbol;
    if (digit > 0) {
        g_autofree char *other = g_strdup(symbol);

        other[digit] = '1';
        name = g_hash_table_lookup(table->variants, other);
        other[digit] = '2';
        name = name != NULL ? name : mp_strings_intern(table->names, mp_text(other));
    }
    g_hash_table_insert(table->variants, (gpointer)symbol, (gpointer)name);
    return name;
}

/* A compiler reuses the memory of code that it has dropped, so the last name is the best guess. */
static void drop_replaced_code(GArray *ranges)
{
    MpRange *symbols = (MpRange *)ranges->data;
    guint kept = 0;

    for (guint i = 0; i < ranges->len; i++) {
        kept -= kept > 0 && symbols[kept - 1].start == symbols[i].start ? 1 : 0;
        symbols[kept++] = symbols[i];
    }
    g_array_set_size(ranges, kept);
}

gboolean mp_symbol_table_add_jit_map(MpSymbolTable *table, const char *path)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);
    guint64 start, size;

    if (input == NULL)
        return FALSE;
    for (MpText line; mp_input_next_line(input, &line);) {
        if (mp_text_to_hex(mp_text_take_word(&line), &start) &&
            mp_text_to_hex(mp_text_take_word(&line), &size) && size > 0 &&
            mp_text_trim(line).len > 0) {
            mp_symbol_table_add(table, start, size,
                                mp_strings_copy(table->names, mp_text_trim(line)), STB_GLOBAL);
        }
    }
    mp_sort_by_address(table->symbols);
    drop_replaced_code(table->symbols);
    return TRUE;
}

static MpSymbolTable *table_of_module(GHashTable *modules, MpText name)
{
    g_autofree char *key = mp_text_dup(name);
    MpSymbolTable *table = g_hash_table_lookup(modules, key);

    if (table == NULL) {
        table = mp_symbol_table_new();
        g_hash_table_insert(modules, g_steal_pointer(&key), table);
    }
    return table;
}

/* The list has over 100,000 lines, and a parser that checks each digit takes most of its time. */
static guint64 unchecked_hex(MpText digits)
{
    guint64 value = 0;

    for (gsize i = 0; i < digits.len; i++)
        value = value << 4 | (((guchar)digits.data[i] & 15U) + 9U * ((guchar)digits.data[i] >> 6));
    return value;
}

/* A user who may not see the kernel's addresses gets zeros. Names with "$" mark code on Arm. */
gboolean mp_symbol_table_add_kallsyms(MpSymbolTable *table, const char *path, GHashTable *modules)
{
    g_autoptr(MpInput) input = mp_input_open_if_regular(path);

    for (MpText line; input != NULL && mp_input_next_line(input, &line);) {
        guint64 start = unchecked_hex(mp_text_take_field(&line, ' '));
        if (start == 0 || line.len < 3)
            continue;

        char type = line.data[0];
        MpText module = mp_text_skip(line, 2);
        MpText name = mp_text_take_field(&module, '\t');
        if ((g_ascii_tolower(type) != 't' && g_ascii_tolower(type) != 'w') || name.data[0] == '$')
            continue;

        MpSymbolTable *owner = module.len > 0 ? table_of_module(modules, module) : table;
        mp_symbol_table_add(owner, start, 0, mp_strings_copy(owner->names, name),
                            type == 'T'   ? STB_GLOBAL
                            : type == 't' ? STB_LOCAL
                                          : STB_WEAK);
    }
    return table->symbols->len > 0;
}
