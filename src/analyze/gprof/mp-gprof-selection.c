#include "analyze/gprof/mp-gprof-selection.h"

#include "base/mp-memory.h"
#include "model/mp-demangle.h"
#include "model/mp-warnings.h"

/* Sets of uses, a bit for each. */
typedef struct {
    guint8 included, excluded;
} Marks;

typedef struct {
    guint8 *callers, *callees; /* by symbol */
    gboolean excludes;
} ArcRule;

struct MpGprofSelection {
    Marks *marks; /* by symbol */
    Marks any;
    GArray *arc_rules;
};

/* An empty part matches everything. */
typedef struct {
    MpText file, name;
    gint64 line;
} Pattern;

static const char *const PROFILER_FUNCTIONS[] = {
    "mcount", "_mcount", "__mcount", "__mcount_internal", "_gprof_mcount", "__mcleanup", NULL,
};

static Pattern parse_pattern(MpText text)
{
    const char *colon = mp_text_find_last(text, ':');
    Pattern pattern = { .name = text };

    if (colon != NULL)
        pattern = (Pattern){ mp_text_between(text.data, colon),
                             mp_text_between(colon + 1, mp_text_end(text)) };
    else if (mp_text_find_last(text, '.') != NULL)
        pattern = (Pattern){ .file = text };
    if (pattern.name.len > 0 && mp_text_to_count(pattern.name, &pattern.line))
        pattern.name.len = 0;
    else
        pattern.line = 0;
    return pattern;
}

static gboolean matches(Pattern pattern, const MpGprofSymbol *symbol)
{
    if (pattern.file.len > 0 &&
        (symbol->file == NULL || !(mp_text_is(pattern.file, mp_gprof_symbol_base_name(symbol)) ||
                                   mp_text_is(pattern.file, symbol->file))))
        return FALSE;
    return (pattern.line == 0 || pattern.line == symbol->line) &&
           (pattern.name.len == 0 || mp_text_is(pattern.name, symbol->name));
}

/* The parameters may be left out. */
static gboolean matches_demangled(MpText text, const MpGprofSymbol *symbol, GString *scratch)
{
    mp_demangle(mp_text(symbol->name), g_string_truncate(scratch, 0));
    return scratch->len >= text.len && memcmp(scratch->str, text.data, text.len) == 0 &&
           (scratch->len == text.len || scratch->str[text.len] == '(');
}

/* Returns: (transfer full) (nullable): for each symbol, whether it matches; NULL if none does. */
static guint8 *find_matches(const MpGprofSymbols *symbols, MpText text)
{
    g_autofree guint8 *found = MP_NEW_ARRAY(guint8, symbols->count);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Pattern pattern = parse_pattern(text);
    gboolean any = FALSE;

    for (guint32 i = 0; i < symbols->count; i++)
        any |= found[i] = (guint8)matches(pattern, &symbols->items[i]);
    if (any)
        return g_steal_pointer(&found);
    for (guint32 i = 0; i < symbols->count; i++)
        any |= found[i] = (guint8)matches_demangled(text, &symbols->items[i], scratch);
    return any ? g_steal_pointer(&found) : NULL;
}

static void mark(Marks *marks, MpGprofUse use, gboolean excludes)
{
    *(excludes ? &marks->excluded : &marks->included) |= (guint8)(1U << use);
}

static gboolean apply_to_symbols(MpGprofSelection *selection, const MpGprofSymbols *symbols,
                                 const MpGprofSymspec *symspec)
{
    g_autofree guint8 *found = find_matches(symbols, mp_text(symspec->text));

    for (guint32 i = 0; found != NULL && i < symbols->count; i++) {
        if (found[i])
            mark(&selection->marks[i], symspec->use, symspec->excludes);
    }
    return found != NULL;
}

static gboolean apply_to_arcs(MpGprofSelection *selection, const MpGprofSymbols *symbols,
                              const MpGprofSymspec *symspec)
{
    MpText to = mp_text(symspec->text);
    g_autofree guint8 *callers = find_matches(symbols, mp_text_take_field(&to, '/'));
    g_autofree guint8 *callees = find_matches(symbols, to);

    if (callers == NULL || callees == NULL || strchr(symspec->text, '/') == NULL)
        return FALSE;

    ArcRule rule = { g_steal_pointer(&callers), g_steal_pointer(&callees), symspec->excludes };
    g_array_append_val(selection->arc_rules, rule);
    return TRUE;
}

static void clear_arc_rule(gpointer data)
{
    g_free(((ArcRule *)data)->callers);
    g_free(((ArcRule *)data)->callees);
}

MpGprofSelection *mp_gprof_selection_new(const MpGprofSymbols *symbols, const GArray *symspecs,
                                         GPtrArray *warnings)
{
    MpGprofSelection *selection = g_new0(MpGprofSelection, 1);

    selection->marks = MP_NEW_ARRAY(Marks, symbols->count);
    selection->arc_rules = g_array_new(FALSE, FALSE, sizeof(ArcRule));
    g_array_set_clear_func(selection->arc_rules, clear_arc_rule);
    for (guint32 i = 0; i < symbols->count; i++) {
        const char *name = symbols->items[i].name;

        if ((name[0] == '_' || name[0] == 'm') && g_strv_contains(PROFILER_FUNCTIONS, name))
            selection->marks[i].excluded =
                1U << MP_GPROF_FLAT | 1U << MP_GPROF_GRAPH | 1U << MP_GPROF_TIME;
    }
    for (guint i = 0; i < symspecs->len; i++) {
        const MpGprofSymspec *symspec = &g_array_index(symspecs, MpGprofSymspec, i);

        if (symspec->use == MP_GPROF_ARCS ? apply_to_arcs(selection, symbols, symspec)
                                          : apply_to_symbols(selection, symbols, symspec))
            mark(&selection->any, symspec->use, symspec->excludes);
        else
            mp_warn(warnings, "no-match", "\"%s\" matches no %s, and so has no effect",
                    symspec->text, symspec->use == MP_GPROF_ARCS ? "FROM/TO" : "symbol");
    }
    return selection;
}

void mp_gprof_selection_free(MpGprofSelection *selection)
{
    g_array_unref(selection->arc_rules);
    g_free(selection->marks);
    g_free(selection);
}

gboolean mp_gprof_selects(const MpGprofSelection *selection, MpGprofUse use, guint32 symbol)
{
    Marks marks = selection->marks[symbol];

    return ((marks.included | ~(selection->any.included | marks.excluded)) >> use & 1) != 0;
}

gboolean mp_gprof_rejects(const MpGprofSelection *selection, MpGprofUse use, guint32 symbol)
{
    Marks marks = selection->marks[symbol];

    return ((marks.excluded & ~marks.included) >> use & 1) != 0;
}

gboolean mp_gprof_selects_arc(const MpGprofSelection *selection, guint32 caller, guint32 callee)
{
    gboolean selected = (selection->any.included >> MP_GPROF_ARCS & 1) == 0;

    for (guint i = 0; i < selection->arc_rules->len; i++) {
        const ArcRule *rule = &g_array_index(selection->arc_rules, ArcRule, i);

        if (!rule->callers[caller] || !rule->callees[callee])
            continue;
        if (!rule->excludes)
            return TRUE;
        selected = FALSE;
    }
    return selected;
}
