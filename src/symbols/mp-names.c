/*
 * Functions that come out with the same name form a group. Each distinction in turn (mode, file,
 * object and so on) is added to the names of a group if it differs within it, which splits the
 * group, until every name is its own. Mercury procedures of one name share a module, so there only
 * the modules that are asked about need demangling. Likewise, functions with one short name share
 * its words, so a search of the symbols finds the few that need demangling.
 */
#include "symbols/mp-names.h"

#include "base/mp-sort.h"
#include "model/mp-demangle.h"
#include "symbols/mp-mercury-name.h"
#include "symbols/mp-short-name.h"

#include <stdlib.h>

enum {
    MAX_SEARCHES = 64,    /* of all symbols: about as slow as to shorten them all */
    MAX_ADDED_BYTES = 72, /* to a short name; past that, a number tells it from the others */
    MAX_EXPANSIONS = 48,
};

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
    const char **names;       /* by function; NULL until it is asked for */
    const char **short_names; /* likewise; NULL until one is */
    const char **demangled;   /* by function: the plain name, if that is not just the symbol */
    const char **shortest;    /* by function: before it is told from the others */
    guint searches_left;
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
    if (function->variant != NULL && !mp_function_has_position(function) &&
        !mp_function_has_parameters(function))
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

/* Searches pay only where names take long to shorten, as mangled ones and templates do. */
static guint count_worthwhile_searches(const MpProfile *profile)
{
    guint32 step = profile->n_functions / MAX_SEARCHES + 1;
    guint count = 0;

    for (gsize id = 0; id < profile->n_functions; id += step) {
        const char *symbol = profile->functions[id].symbol;

        count += (symbol[0] == '_' && g_ascii_isupper(symbol[1])) || strchr(symbol, '<') != NULL;
    }
    return count;
}

MpNames *mp_names_new(const MpProfile *profile, const guint8 *listed, gboolean demangle)
{
    MpNames *names = g_new(MpNames, 1);

    *names = (MpNames){ .profile = profile,
                        .listed = listed,
                        .mangling = demangle ? profile->mangling : MP_MANGLING_NONE,
                        .strings = mp_strings_new(),
                        .names = MP_NEW_ARRAY(const char *, profile->n_functions),
                        .demangled = MP_NEW_ARRAY(const char *, profile->n_functions),
                        .qualifiers = MP_NEW_ARRAY(const char *, profile->n_functions),
                        .searches_left = count_worthwhile_searches(profile),
                        .scratch = g_string_new(NULL) };
    return names;
}

void mp_names_free(MpNames *names)
{
    g_clear_pointer(&names->scopes, g_hash_table_unref);
    mp_strings_free(names->strings);
    g_free(names->names);
    g_free(names->short_names);
    g_free(names->demangled);
    g_free(names->shortest);
    g_free(names->previous);
    g_free(names->qualifiers);
    g_string_free(names->scratch, TRUE);
    g_free(names);
}

static const char *keep_scratch(MpNames *names)
{
    const char *kept = mp_strings_copy(names->strings, mp_string_text(names->scratch));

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
    if (names->demangled[id] == NULL) {
        mp_plain_name(function, names->mangling, names->scratch);
        names->demangled[id] = keep_scratch(names);
    }
    return names->demangled[id];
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
    if (by == BY_FILE && mp_function_has_position(function)) {
        mp_append_text(names->scratch, mp_path_tail(mp_pooled_text(path), depth));
        g_string_append(names->scratch, function->variant);
        return keep_scratch(names);
    }
    if (by == BY_FILE && mp_function_has_parameters(function)) {
        MpText parameters = mp_pooled_text(function->variant);

        mp_append_text(names->scratch, (MpText){ parameters.data + 1, parameters.len - 2 });
        return keep_scratch(names);
    }
    if (by >= BY_FILE)
        return mp_path_tail(mp_pooled_text(path), depth).data;
    append_mercury_qualifier(function, by, names->scratch);
    return keep_scratch(names);
}

static const char *text_of(guint32 id, guint index G_GNUC_UNUSED, gconstpointer texts)
{
    return ((const char *const *)texts)[id];
}

static void sort_by_text(MpFunctionId *ids, guint32 count, const char **texts)
{
    mp_sort(ids, count, &(MpOrder){ .n_texts = 1, .text = text_of, .data = texts });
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
    sort_by_text(group, count, names->qualifiers);
    for (guint32 i = 0; i < count; i = end_of_run(names->qualifiers, group, i, count))
        different++;
    return different;
}

/* Returns whether that gave every member a name of its own. */
static gboolean split_group(MpNames *names, const char **texts, MpFunctionId *group, guint32 count,
                            Distinction by)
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

        mp_append_text(names->scratch, mp_pooled_text(texts[group[i]]));
        mp_append_text(names->scratch, mp_text(!bracketed ? "" : by_path ? " (" : " ["));
        mp_append_text(names->scratch, text);
        mp_append_text(names->scratch, mp_text(!bracketed ? "" : by_path ? ")" : "]"));
        texts[group[i]] = keep_scratch(names);
    }
    return most == count;
}

/* Adds the distinctions before @last to @texts. @all is sorted by those, and stays grouped. */
static void disambiguate(MpNames *names, const char **texts, MpFunctionId *all, guint32 count,
                         Distinction last)
{
    Distinction first = names->mangling == MP_MANGLING_MERCURY ? BY_PRED_OR_FUNC : BY_FILE;
    gboolean settled = FALSE;

    for (Distinction by = first; by < last && !settled; by++) {
        settled = TRUE;
        for (guint32 start = 0, end; start < count; start = end) {
            end = end_of_run(texts, all, start, count);
            if (end - start > 1)
                settled &= split_group(names, texts, all + start, end - start, by);
        }
    }
}

typedef const char *(*NameFunc)(MpNames *names, MpFunctionId id);

/*
 * Fills in @texts for the functions of a scope that have none.
 * Returns: (transfer full): those of them that got the same text as another, sorted by it.
 */
static GArray *name_scope(MpNames *names, MpFunctionId member, const char **texts, NameFunc name_of)
{
    g_auto(MpIndex) index = { 0 };
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    GArray *duplicates = g_array_sized_new(FALSE, FALSE, sizeof(MpFunctionId), 1);
    gsize count = 0;

    if (names->scopes == NULL)
        link_scopes(names);

    guint32 last = GPOINTER_TO_UINT(g_hash_table_lookup(names->scopes, scope_key(names, member)));
    for (guint32 link = last; link != 0; link = names->previous[link - 1])
        count++;
    mp_index_reserve(&index, count);
    for (guint32 link = last; link != 0; link = names->previous[link - 1]) {
        MpFunctionId id = link - 1, other;
        if (texts[id] != NULL)
            continue;

        MpText name = mp_pooled_text(texts[id] = name_of(names, id));
        MpProbe probe = mp_index_probe(&index, mp_hash_text(name));
        gboolean taken = FALSE;
        while (!taken && mp_index_next(&index, &probe, &other))
            taken = mp_text_equal(name, mp_pooled_text(texts[other]));
        if (!taken) {
            mp_index_insert(&index, probe.hash, id);
            continue;
        }
        if (g_hash_table_add(shared, (gpointer)texts[other]))
            g_array_append_val(duplicates, other);
        g_array_append_val(duplicates, id);
    }
    sort_by_text((MpFunctionId *)(void *)duplicates->data, duplicates->len, texts);
    return duplicates;
}

const char *mp_names_get(MpNames *names, MpFunctionId function)
{
    if (names->names[function] != NULL)
        return names->names[function];
    if (names->listed != NULL && !names->listed[function])
        return names->names[function] = plain_name(names, function);

    g_autoptr(GArray) duplicates = name_scope(names, function, names->names, plain_name);
    disambiguate(names, names->names, (MpFunctionId *)(void *)duplicates->data, duplicates->len,
                 N_DISTINCTIONS);
    return names->names[function];
}

static const char *shorten(MpNames *names, MpFunctionId id)
{
    const char *plain = plain_name(names, id);
    MpText full = mp_pooled_text(plain), simple;

    if (mp_shorten_simple_name(full, &simple))
        return simple.len == full.len ? plain : mp_strings_copy(names->strings, simple);

    g_auto(MpShortName) name = mp_short_name_parse(full);
    if (name.parts == NULL)
        return plain;
    mp_short_name_append(&name, FALSE, names->scratch);
    return keep_scratch(names);
}

static const char *shortest_name(MpNames *names, MpFunctionId id)
{
    if (names->shortest[id] == NULL)
        names->shortest[id] = shorten(names, id);
    return names->shortest[id];
}

/* A function of a group with one short name. */
typedef struct {
    MpShortName name;
    const char **text;
} Member;

static int compare_members(const void *first, const void *second)
{
    return strcmp(*(*(Member *const *)first)->text, *(*(Member *const *)second)->text);
}

/* @members have one text. One that would pass @max_bytes keeps the text that it has. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_EXPANSIONS bounds it */
static void expand(MpNames *names, Member **members, guint32 count, gsize max_bytes, guint depth)
{
    guint32 kept = 0;

    if (count < 2 || depth == MAX_EXPANSIONS ||
        !mp_short_names_expand((MpShortName *const *)members, count))
        return;
    for (guint32 i = 0; i < count; i++) {
        mp_short_name_append(&members[i]->name, FALSE, names->scratch);
        if (names->scratch->len <= max_bytes) {
            *members[i]->text = keep_scratch(names);
            members[kept++] = members[i];
        }
        g_string_truncate(names->scratch, 0);
    }
    qsort(members, kept, sizeof(Member *), compare_members);
    for (guint32 start = 0, end = 0; start < kept; start = end) {
        while (end < kept && compare_members(&members[start], &members[end]) == 0)
            end++;
        expand(names, members + start, end - start, max_bytes, depth + 1);
    }
}

/* Gives each of @group, which have one short name, its own. */
static void split_short_group(MpNames *names, MpFunctionId *group, guint32 count)
{
    const char **texts = names->short_names;
    g_autofree Member *members = g_new(Member, count);
    g_autofree Member **order = g_new(Member *, count);

    mp_functions_sort(names->profile->functions, group, count);
    for (guint32 i = 0; i < count; i++) {
        members[i] = (Member){ mp_short_name_parse(mp_pooled_text(plain_name(names, group[i]))),
                               &texts[group[i]] };
        order[i] = &members[i];
        mp_short_name_append(&members[i].name, FALSE, names->scratch);
        g_string_truncate(names->scratch, 0);
    }
    expand(names, order, count, strlen(texts[group[0]]) + MAX_ADDED_BYTES, 0);
    for (guint32 i = 0; i < count; i++)
        mp_short_name_clear(&members[i].name);

    sort_by_text(group, count, texts);
    disambiguate(names, texts, group, count, BY_SYMBOL);
    for (guint32 start = 0, end; start < count; start = end) {
        end = end_of_run(texts, group, start, count);
        for (guint32 i = start; i < end && end - start > 1; i++) {
            g_string_printf(names->scratch, "%s #%u", texts[group[i]], i - start + 1);
            texts[group[i]] = keep_scratch(names);
        }
    }
}

/* Returns: (transfer full) (nullable): a word of @name that all symbols with that name contain. */
static char *find_keyword(const char *name, const char *symbol)
{
    /* Mangling abbreviates these words, and their parts. */
    static const char ABBREVIATED[] = "operator allocator basic_string basic_istream basic_ostream "
                                      "basic_iostream lambda closure unsigned double float";
    char *best = NULL;

    for (const char *at = name; *at != '\0';) {
        gsize length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        g_autofree char *word = g_strndup(at, length);

        if (length > (best != NULL ? strlen(best) : 3) && strstr(ABBREVIATED, word) == NULL &&
            strstr(symbol, word) != NULL) {
            g_free(best);
            best = g_steal_pointer(&word);
        }
        at += MAX(length, 1);
    }
    return best;
}

/* Names the functions that have the short name of @function. FALSE if no search can find them. */
static gboolean name_by_searching(MpNames *names, MpFunctionId function)
{
    const MpProfile *profile = names->profile;
    const char *name = shortest_name(names, function);
    g_autofree char *keyword = find_keyword(name, profile->functions[function].symbol);
    g_autoptr(GArray) group = g_array_new(FALSE, FALSE, sizeof(MpFunctionId));

    for (MpFunctionId id = 0; keyword != NULL && id < profile->n_functions; id++) {
        if (names->short_names[id] == NULL && (names->listed == NULL || names->listed[id]) &&
            strstr(profile->functions[id].symbol, keyword) != NULL &&
            strcmp(shortest_name(names, id), name) == 0) {
            names->short_names[id] = name;
            g_array_append_val(group, id);
        }
    }
    if (group->len > 1)
        split_short_group(names, (MpFunctionId *)(void *)group->data, group->len);
    return keyword != NULL;
}

void mp_names_expect(MpNames *names, guint32 count)
{
    if (count > names->searches_left)
        names->searches_left = 0;
}

const char *mp_names_short(MpNames *names, MpFunctionId function)
{
    if (names->mangling != MP_MANGLING_NATIVE)
        return mp_names_get(names, function);
    if (names->short_names == NULL) {
        names->short_names = MP_NEW_ARRAY(const char *, names->profile->n_functions);
        names->shortest = MP_NEW_ARRAY(const char *, names->profile->n_functions);
    }

    const char **texts = names->short_names;
    if (texts[function] == NULL && names->listed != NULL && !names->listed[function])
        texts[function] = shortest_name(names, function);
    if (texts[function] == NULL && names->searches_left > 0 && name_by_searching(names, function))
        names->searches_left--;
    if (texts[function] != NULL)
        return texts[function];

    g_autoptr(GArray) duplicates = name_scope(names, function, texts, shortest_name);
    MpFunctionId *ids = (MpFunctionId *)(void *)duplicates->data;
    for (guint32 start = 0, end; start < duplicates->len; start = end) {
        end = end_of_run(texts, ids, start, duplicates->len);
        split_short_group(names, ids + start, end - start);
    }
    return texts[function];
}
