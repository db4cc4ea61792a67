/*
 * Functions that come out with the same name form a group. Each distinction in turn (mode, file,
 * object and so on) is added to the names of a group if it differs within it, which splits the
 * group, until every name is its own. Mercury procedures of one name share a module, so
 * there only the modules that are asked about need demangling.
 */
#include "symbols/mp-names.h"

#include "base/mp-sort.h"
#include "symbols/mp-demangle.h"
#include "symbols/mp-mercury-name.h"

typedef enum {
    BY_PRED_OR_FUNC,
    BY_SEQUENCE,
    BY_MODE,
    BY_SUFFIXES,
    BY_FILE,
    BY_OBJECT,
    BY_SYMBOL,
    N_DISTINCTIONS,
} Distinction;

struct MpNames {
    const MpProfile *profile;
    const guint8 *listed;
    MpMangling mangling;
    MpStrings *strings;
    const char **names;      /* by function; NULL until it is asked for */
    GHashTable *scopes;      /* a scope's key to one more than its last function */
    MpFunctionId *previous;  /* by function: one more than the one before it in its scope */
    const char **qualifiers; /* by function, while its group is being split */
    GString *scratch;
};

void mp_plain_name(const MpFunction *function, MpMangling mangling, GString *out)
{
    MpText symbol = mp_pooled_text(function->symbol);
    MpProcedure procedure;

    if (mangling == MP_MANGLING_NATIVE)
        mp_demangle(symbol, out);
    else if (mangling == MP_MANGLING_MERCURY && mp_procedure_parse(symbol, &procedure))
        mp_procedure_short_name(&procedure, out);
    else
        g_string_append_len(out, symbol.data, (gssize)symbol.len);
    if (function->variant != NULL)
        g_string_append_printf(out, " (%s)", function->variant);
}

static gconstpointer scope_key(const MpNames *names, MpFunctionId id)
{
    return names->profile->mangling == MP_MANGLING_MERCURY ? names->profile->functions[id].category
                                                           : NULL;
}

static void link_scopes(MpNames *names)
{
    guint32 count = names->profile->n_functions;

    names->scopes = g_hash_table_new(NULL, NULL);
    names->previous = MP_NEW_ARRAY(MpFunctionId, count);
    names->qualifiers = MP_NEW_ARRAY(const char *, count);
    for (MpFunctionId id = 0; id < count;) {
        gconstpointer key = scope_key(names, id);
        guint32 last = GPOINTER_TO_UINT(g_hash_table_lookup(names->scopes, key));

        for (; id < count && scope_key(names, id) == key; id++) {
            if (names->listed == NULL || names->listed[id]) {
                names->previous[id] = last;
                last = id + 1;
            }
        }
        g_hash_table_insert(names->scopes, (gpointer)key, GUINT_TO_POINTER(last));
    }
}

MpNames *mp_names_new(const MpProfile *profile, const guint8 *listed, gboolean demangle)
{
    MpNames *names = g_new(MpNames, 1);

    *names = (MpNames){ .profile = profile,
                        .listed = listed,
                        .mangling = demangle ? profile->mangling : MP_MANGLING_NONE,
                        .strings = mp_strings_new(),
                        .names = MP_NEW_ARRAY(const char *, profile->n_functions),
                        .scratch = g_string_new(NULL) };
    return names;
}

void mp_names_free(MpNames *names)
{
    g_clear_pointer(&names->scopes, g_hash_table_unref);
    mp_strings_free(names->strings);
    g_free(names->names);
    g_free(names->previous);
    g_free(names->qualifiers);
    g_string_free(names->scratch, TRUE);
    g_free(names);
}

static const char *keep_scratch(MpNames *names)
{
    const char *kept =
        mp_strings_copy(names->strings, (MpText){ names->scratch->str, names->scratch->len });

    g_string_truncate(names->scratch, 0);
    return kept;
}

static const char *plain_name(MpNames *names, MpFunctionId id)
{
    const MpFunction *function = &names->profile->functions[id];
    gboolean as_it_is = names->mangling == MP_MANGLING_NONE ||
                        (names->mangling == MP_MANGLING_NATIVE && function->symbol[0] != '_');

    if (as_it_is && function->variant == NULL)
        return function->symbol;
    mp_plain_name(function, names->mangling, names->scratch);
    return keep_scratch(names);
}

static void append_mercury_qualifier(const MpFunction *function, Distinction by, GString *out)
{
    MpProcedure procedure;

    if (!mp_procedure_parse(mp_pooled_text(function->symbol), &procedure))
        return;
    if (by == BY_PRED_OR_FUNC)
        g_string_append(out, procedure.is_function ? " func" : " pred");
    else if (by == BY_SEQUENCE && procedure.sequence >= 0)
        g_string_append_printf(out, " #%" G_GINT64_FORMAT, procedure.sequence);
    else if (by == BY_MODE)
        g_string_append_printf(out, " mode %" G_GINT64_FORMAT, procedure.mode);
    else if (by == BY_SUFFIXES)
        mp_procedure_suffixes(&procedure, out);
}

/* Paths are cut to their last @depth components. Those and symbols get their brackets later. */
static const char *qualifier(MpNames *names, MpFunctionId id, Distinction by, guint depth)
{
    const MpFunction *function = &names->profile->functions[id];
    const char *path = by == BY_FILE ? function->file : function->object;

    if (by == BY_SYMBOL)
        return function->symbol;
    if (by >= BY_FILE)
        return mp_path_tail(mp_pooled_text(path), depth).data;
    append_mercury_qualifier(function, by, names->scratch);
    return keep_scratch(names);
}

static const char *text_of(guint32 id, guint index G_GNUC_UNUSED, gconstpointer texts)
{
    return ((const char *const *)texts)[id];
}

/* The end of the run of @ids from @start on that have one text. */
static guint32 end_of_run(const char **texts, const MpFunctionId *ids, guint32 start, guint32 count)
{
    guint32 end = start + 1;

    while (end < count && strcmp(texts[ids[start]], texts[ids[end]]) == 0)
        end++;
    return end;
}

/* Sorts @group by its qualifiers. Returns how many different ones there are. */
static guint32 qualify_group(MpNames *names, MpFunctionId *group, guint32 count, Distinction by,
                             guint depth)
{
    guint32 different = 0;

    for (guint32 i = 0; i < count; i++)
        names->qualifiers[group[i]] = qualifier(names, group[i], by, depth);
    mp_sort(group, count, &(MpOrder){ .n_texts = 1, .text = text_of, .data = names->qualifiers });
    for (guint32 i = 0; i < count; i = end_of_run(names->qualifiers, group, i, count))
        different++;
    return different;
}

/* Returns whether that gave every member a name of its own. */
static gboolean split_group(MpNames *names, MpFunctionId *group, guint32 count, Distinction by)
{
    gboolean by_path = by == BY_FILE || by == BY_OBJECT;
    guint32 most = qualify_group(names, group, count, by, 1);

    if (by_path && most < count) {
        most = qualify_group(names, group, count, by, G_MAXUINT);
        for (guint depth = 1; qualify_group(names, group, count, by, depth) < most;)
            depth += 1 + depth / 4;
    }
    if (most == 1)
        return FALSE;
    for (guint32 i = 0; i < count; i++) {
        MpText text = mp_text(names->qualifiers[group[i]]);
        gboolean bracketed = by >= BY_FILE && text.len > 0;

        mp_append_text(names->scratch, mp_pooled_text(names->names[group[i]]));
        mp_append_text(names->scratch, mp_text(!bracketed ? "" : by_path ? " (" : " ["));
        mp_append_text(names->scratch, text);
        mp_append_text(names->scratch, mp_text(!bracketed ? "" : by_path ? ")" : "]"));
        names->names[group[i]] = keep_scratch(names);
    }
    return most == count;
}

static void disambiguate(MpNames *names, MpFunctionId *all, guint32 count)
{
    Distinction first = names->mangling == MP_MANGLING_MERCURY ? BY_PRED_OR_FUNC : BY_FILE;
    gboolean settled = FALSE;

    mp_sort(all, count, &(MpOrder){ .n_texts = 1, .text = text_of, .data = names->names });
    for (Distinction by = first; by < N_DISTINCTIONS && !settled; by++) {
        settled = TRUE;
        for (guint32 start = 0, end; start < count; start = end) {
            end = end_of_run(names->names, all, start, count);
            if (end - start > 1)
                settled &= split_group(names, all + start, end - start, by);
        }
    }
}

static void name_scope(MpNames *names, guint32 last)
{
    g_auto(MpIndex) index = { 0 };
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) duplicates = g_array_new(FALSE, FALSE, sizeof(MpFunctionId));
    gsize count = 0;

    for (guint32 link = last; link != 0; link = names->previous[link - 1])
        count++;
    mp_index_reserve(&index, count);
    for (guint32 link = last; link != 0; link = names->previous[link - 1]) {
        MpFunctionId id = link - 1;
        MpText name = mp_pooled_text(names->names[id] = plain_name(names, id));
        MpProbe probe = mp_index_probe(&index, mp_hash_text(name));
        MpFunctionId other;
        gboolean taken = FALSE;

        while (!taken && mp_index_next(&index, &probe, &other))
            taken = mp_text_equal(name, mp_pooled_text(names->names[other]));
        if (!taken) {
            mp_index_insert(&index, probe.hash, id);
            continue;
        }
        if (g_hash_table_add(shared, (gpointer)names->names[other]))
            g_array_append_val(duplicates, other);
        g_array_append_val(duplicates, id);
    }
    if (duplicates->len > 0)
        disambiguate(names, &g_array_index(duplicates, MpFunctionId, 0), duplicates->len);
}

const char *mp_names_get(MpNames *names, MpFunctionId function)
{
    if (names->names[function] != NULL)
        return names->names[function];
    if (names->listed != NULL && !names->listed[function])
        return names->names[function] = plain_name(names, function);

    if (names->scopes == NULL)
        link_scopes(names);
    name_scope(names,
               GPOINTER_TO_UINT(g_hash_table_lookup(names->scopes, scope_key(names, function))));
    return names->names[function];
}
