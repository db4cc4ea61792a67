/*
 * Functions with the same normal name form a family.
 *
 * perf's text has no aliases, and calls a function now by its symbol, now by its name in the
 * debugging information: every lambda is "operator()". If only the other build has aliases, all
 * its functions that have such a name as an alias join that name's family.
 *
 * A mangled symbol also joins the name that only the other build has for it: its demangled name,
 * as in a Callgrind file, or that name without its parameters, as in perf's text.
 */
#include "model/mp-families.h"

#include "model/mp-demangle.h"

typedef struct {
    const char *key;   /* pooled */
    guint32 joined_to; /* itself, unless an alias has made it part of another family */
    gboolean is_in[2]; /* by build */
} Family;

typedef struct {
    GArray *families; /* Family */
    MpIndex index;
    MpStrings *strings;
    GString *key;
} Names;

static Family *family_at(const Names *names, guint32 id)
{
    return &g_array_index(names->families, Family, id);
}

/* Returns the family that has @key, or MP_NONE. */
static guint32 look_up(const Names *names, MpText key, guint32 hash)
{
    MpProbe probe = mp_index_probe(&names->index, hash);
    guint32 id;

    while (mp_index_next(&names->index, &probe, &id)) {
        if (mp_text_equal(mp_pooled_text(family_at(names, id)->key), key))
            return id;
    }
    return MP_NONE;
}

/* Finds or adds the family of @function's normal name. */
static guint32 find_family(Names *names, const MpFunction *function, MpNormalName *out_normal)
{
    *out_normal = mp_normal_name_find(function, MP_ACROSS_BUILDS, names->key);

    MpText key = mp_string_text(names->key);
    guint32 hash = mp_hash_text(key);
    guint32 id = look_up(names, key, hash);
    if (id != MP_NONE)
        return id;

    gboolean is_symbol = mp_text_equal(key, mp_pooled_text(function->symbol));
    Family family = { is_symbol ? function->symbol : mp_strings_copy(names->strings, key),
                      names->families->len };
    mp_index_insert(&names->index, hash, family.joined_to);
    g_array_append_val(names->families, family);
    return family.joined_to;
}

/* Union-find, with path halving. */
static guint32 find_joined(const Names *names, guint32 id)
{
    for (Family *family; (family = family_at(names, id))->joined_to != id;)
        id = family->joined_to = family_at(names, family->joined_to)->joined_to;
    return id;
}

static guint count_aliases(const MpFunction *function)
{
    return function->details != NULL ? function->details->aliases->len : 0;
}

/*
 * Until the families are complete, a member's @previous is its family. Returns whether any of the
 * functions has an alias.
 */
static gboolean add_members(Names *names, const MpProfile *profile, guint build, GArray *members)
{
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    gboolean has_aliases = FALSE;

    mp_index_reserve(&names->index, profile->n_functions);
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        MpMember member = { .function = id, .build = build };

        if (!used[id])
            continue;
        member.previous = find_family(names, &profile->functions[id], &member.normal);
        family_at(names, member.previous)->is_in[build] = TRUE;
        g_array_append_val(members, member);
        has_aliases |= count_aliases(&profile->functions[id]) > 0;
    }
    return has_aliases;
}

static void join_by_aliases(Names *names, const MpMember *member, const MpFunction *function)
{
    for (guint i = 0; i < count_aliases(function); i++) {
        MpNormalName unused;
        guint32 id = find_family(
            names, &(MpFunction){ .symbol = function->details->aliases->pdata[i] }, &unused);

        if (family_at(names, id)->is_in[!member->build])
            family_at(names, find_joined(names, id))->joined_to =
                find_joined(names, member->previous);
    }
}

/* Joins family @id with the one called @name, if only the other build than @build has that. */
static gboolean join_by_name(Names *names, guint32 id, guint build, MpText name)
{
    guint32 other = look_up(names, name, mp_hash_text(name));

    if (other == MP_NONE || family_at(names, other)->is_in[build] ||
        !family_at(names, other)->is_in[!build])
        return FALSE;
    family_at(names, find_joined(names, other))->joined_to = find_joined(names, id);
    return TRUE;
}

static gboolean join_by_demangled_names(Names *names, guint32 id, guint build)
{
    const char *symbol = family_at(names, id)->key;

    mp_demangle(mp_pooled_text(symbol), g_string_truncate(names->key, 0));
    if (strcmp(names->key->str, symbol) == 0)
        return FALSE;
    if (join_by_name(names, id, build, mp_string_text(names->key)))
        return TRUE;
    mp_demangle_without_parameters(mp_pooled_text(symbol), g_string_truncate(names->key, 0));
    return join_by_name(names, id, build, mp_string_text(names->key));
}

/* Demangling is slow, so the symbols that both builds have are tried only after another joined. */
static void join_mangled_symbols(Names *names)
{
    gboolean any_joined = FALSE;

    for (guint32 id = 0; id < names->families->len; id++) {
        const gboolean *is_in = family_at(names, id)->is_in;

        if (is_in[0] != is_in[1])
            any_joined |= join_by_demangled_names(names, id, is_in[0] ? 0 : 1);
    }
    for (guint32 id = 0; any_joined && id < names->families->len; id++) {
        const gboolean *is_in = family_at(names, id)->is_in;

        if (is_in[0] && is_in[1] && !join_by_demangled_names(names, id, 0))
            join_by_demangled_names(names, id, 1);
    }
}

GArray *mp_list_families(const MpProfile *const builds[2], GArray *members)
{
    g_autoptr(GArray) families = g_array_new(FALSE, FALSE, sizeof(Family));
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GString) key = g_string_new(NULL);
    Names names = { .families = families, .strings = strings, .key = key };
    gboolean has_aliases[2];

    for (guint build = 0; build < 2; build++)
        has_aliases[build] =
            builds[build] != NULL && add_members(&names, builds[build], build, members);
    if (builds[0] != NULL && builds[1] != NULL)
        join_mangled_symbols(&names);
    for (guint i = 0; i < members->len && has_aliases[0] != has_aliases[1]; i++) {
        const MpMember *member = &g_array_index(members, MpMember, i);

        join_by_aliases(&names, member, &builds[member->build]->functions[member->function]);
    }
    mp_index_clear(&names.index);

    GArray *lasts = g_array_sized_new(FALSE, FALSE, sizeof(guint32), families->len);
    for (guint32 none = MP_NONE; lasts->len < families->len;)
        g_array_append_val(lasts, none);
    for (guint i = 0; i < members->len; i++) {
        MpMember *member = &g_array_index(members, MpMember, i);
        guint32 *last = &g_array_index(lasts, guint32, find_joined(&names, member->previous));

        member->previous = *last;
        *last = i;
    }
    return lasts;
}
