/*
 * Nearly every function is found by its exact key. One that is not may still be in the sum, under
 * another process id or build folder. It is taken for a function of the sum if they have the same
 * normal name, file name and object name, and nothing else could be meant.
 */
#include "model/mp-identity.h"

#include "base/mp-memory.h"
#include "model/mp-normal-name.h"

/* More functions than this under one key are taken to be ambiguous without a look at them. */
enum {
    MAX_CANDIDATES = 64
};

typedef struct {
    MpProfile *sum;
    const MpProfile *part;
    MpFunctionId *ids;          /* by function of the part */
    GHashTable *shared_folders; /* see list_shared_folders; made when needed */
    GString *key, *other_key;
} Search;

static MpNormalName make_key(const MpFunction *function, GString *key)
{
    MpNormalName name = mp_normal_name_find(function, MP_ACROSS_RUNS, key);

    mp_append_text(g_string_append_c(key, '\n'), mp_path_tail(name.file, 1));
    mp_normal_name_object(g_string_append_c(key, '\n'), name.object, MP_ACROSS_RUNS);
    return name;
}

static guint32 hash_of(const GString *key)
{
    return mp_hash_text(mp_string_text(key));
}

/* The index stays with the sum, so that each function is entered once however many parts come. */
static void update_index(MpProfile *sum, GString *key)
{
    for (; sum->n_identified < sum->n_functions; sum->n_identified++) {
        make_key(&sum->functions[sum->n_identified], key);

        MpProbe probe = mp_index_probe(&sum->identity_index, hash_of(key));
        guint count = 0;
        for (guint32 id; mp_index_next(&sum->identity_index, &probe, &id);)
            count++;
        if (count < MAX_CANDIDATES)
            mp_index_insert(&sum->identity_index, probe.hash, sum->n_identified);
    }
}

/* The folder of @path with its slash: "/a/" for "/a/b" and for "/a/b/", and "" for "b". */
static MpText parent_of(MpText path)
{
    const char *slash =
        path.len > 0 ? mp_text_find_last((MpText){ path.data, path.len - 1 }, '/') : NULL;

    return (MpText){ path.data, slash != NULL ? (gsize)(slash + 1 - path.data) : 0 };
}

/* Maps each folder that leads to files that both have to the only subfolder that does, or to "". */
static void list_shared_folders(Search *search)
{
    search->shared_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (MpFunctionId id = 0; id < search->part->n_functions; id++) {
        if (search->ids[id] == MP_NONE)
            continue;

        MpText path =
            mp_normal_name_find(&search->part->functions[id], MP_ACROSS_RUNS, search->other_key)
                .file;
        MpText below = mp_text("");
        for (path = parent_of(path); path.len > 1; below = path, path = parent_of(path)) {
            char *folder = mp_text_dup(path);
            const char *known = g_hash_table_lookup(search->shared_folders, folder);
            gboolean is_only = known == NULL || mp_text_is(below, known);

            g_hash_table_insert(search->shared_folders, folder,
                                is_only ? mp_text_dup(below) : g_strdup(""));
            if (known != NULL)
                break;
        }
    }
}

/* A plain relative path is the same in every build folder. */
static gboolean can_be_in_build_folder(MpText path)
{
    return mp_text_has_prefix(path, "/") || mp_text_has_prefix(path, "..") ||
           mp_text_find(path, ":") != NULL;
}

/*
 * Whether two files of one name are in one source tree, as /src/net/util.c and /src/db/util.c are
 * if both profiles also have /src/main.c. Otherwise they are one file in two build folders.
 * Shared files on the side of the part's file @a prove nothing: an earlier run in that same build
 * folder may have brought them.
 */
static gboolean are_in_one_tree(Search *search, MpText a, MpText b)
{
    gsize common = 0;

    if (mp_text_equal(a, b))
        return FALSE;
    if (!can_be_in_build_folder(a) || !can_be_in_build_folder(b) ||
        (search->part->facts & MP_FACT_FILES_ARE_MODULES))
        return TRUE;
    while (common < MIN(a.len, b.len) && a.data[common] == b.data[common])
        common++;
    if (search->shared_folders == NULL)
        list_shared_folders(search);

    g_autofree char *folder = mp_text_dup(parent_of((MpText){ a.data, MIN(common + 1, a.len) }));
    const char *only = g_hash_table_lookup(search->shared_folders, folder);
    return only != NULL && (only[0] == '\0' || !mp_text_has_prefix(a, only));
}

/* Compiled code of a JIT: its object is perf-PID.map, which only names the process. */
static gboolean is_same_jit_code(const MpFunction *a, const MpFunction *b)
{
    return mp_text_has_suffix(mp_pooled_text(a->object), ".map") &&
           strcmp(a->symbol, b->symbol) == 0;
}

/* Of several lambdas in one class, the one with the same serial number is meant. */
static gboolean agree_up_to_address(const char *a, const char *b)
{
    const char *address = strstr(a, "0x");

    return address != NULL && strncmp(a, b, (gsize)(address + 2 - a)) == 0;
}

static gboolean part_has(const Search *search, const MpFunction *function)
{
    MpFunctionKey key = mp_function_key(function);

    return mp_profile_find_function(search->part, &key) != MP_NONE;
}

/* Returns the only function of the sum that @function can be, or MP_NONE. */
static MpFunctionId find_equivalent(Search *search, const MpFunction *function)
{
    const MpProfile *sum = search->sum;
    MpNormalName name = make_key(function, search->key);
    MpProbe probe = mp_index_probe(&sum->identity_index, hash_of(search->key));
    MpFunctionId found[2] = { MP_NONE, MP_NONE }; /* by whether they agree up to an address */
    guint counts[2] = { 0 };

    for (guint32 id; mp_index_next(&sum->identity_index, &probe, &id);) {
        const MpFunction *other = &sum->functions[id];
        MpNormalName other_name = make_key(other, search->other_key);

        if (!g_string_equal(search->key, search->other_key))
            continue;
        if (is_same_jit_code(function, other))
            return id;
        if (!part_has(search, other) && !are_in_one_tree(search, name.file, other_name.file)) {
            gboolean is_close = agree_up_to_address(function->symbol, other->symbol);

            found[is_close] = id;
            counts[is_close]++;
        }
    }
    if (counts[TRUE] > 0)
        return counts[TRUE] == 1 ? found[TRUE] : MP_NONE;
    return counts[FALSE] == 1 ? found[FALSE] : MP_NONE;
}

static void find_equivalents(Search *search)
{
    const MpProfile *part = search->part;
    g_autofree MpFunctionId *found = MP_NEW_ARRAY(MpFunctionId, part->n_functions);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL); /* counts, by function of the sum */

    update_index(search->sum, search->key);
    for (MpFunctionId id = 0; id < part->n_functions; id++) {
        found[id] =
            search->ids[id] == MP_NONE ? find_equivalent(search, &part->functions[id]) : MP_NONE;
        if (found[id] != MP_NONE) {
            gpointer key = GUINT_TO_POINTER(found[id]);

            g_hash_table_insert(
                users, key,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(users, key)) + 1));
        }
    }
    for (MpFunctionId id = 0; id < part->n_functions; id++) {
        if (found[id] != MP_NONE &&
            (GPOINTER_TO_UINT(g_hash_table_lookup(users, GUINT_TO_POINTER(found[id]))) == 1 ||
             is_same_jit_code(&part->functions[id], &search->sum->functions[found[id]])))
            search->ids[id] = found[id];
    }
}

/* Runs of one program list the same functions, mostly in the same order. */
static MpFunctionId find_exactly(const MpProfile *sum, const MpFunction *function,
                                 MpFunctionId guess)
{
    if (guess < sum->n_functions && mp_function_compare(&sum->functions[guess], function) == 0)
        return guess;

    MpFunctionKey key = mp_function_key(function);
    return mp_profile_find_function(sum, &key);
}

MpFunctionId *mp_identify_functions(MpProfile *sum, const MpProfile *part)
{
    MpFunctionId *ids = MP_NEW_ARRAY(MpFunctionId, part->n_functions + 1); /* never NULL */
    MpFunctionId last = MP_NONE;
    gboolean all_found = TRUE;

    for (MpFunctionId id = 0; id < part->n_functions; id++) {
        last = ids[id] = find_exactly(sum, &part->functions[id], last + 1);
        all_found &= last != MP_NONE;
    }
    if (all_found)
        return ids;

    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) other_key = g_string_new(NULL);
    Search search = { sum, part, ids, NULL, key, other_key };

    find_equivalents(&search);
    g_clear_pointer(&search.shared_folders, g_hash_table_unref);
    for (MpFunctionId id = 0; id < part->n_functions; id++) {
        MpFunctionKey exact = mp_function_key(&part->functions[id]);

        if (ids[id] == MP_NONE)
            ids[id] = mp_profile_intern(sum, &exact);
    }
    return ids;
}
