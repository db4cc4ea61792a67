/*
 * Functions with the same stem form a family, and those of them that share a side, a file and an
 * object form a place. Places that were seen in the same run are namesakes and stay apart. The
 * others are joined by the ends of their paths, since a build folder changes only the start:
 * first by the file's name alone, which settles nearly all, and then from the longest end down.
 * An object only tells namesakes apart, because the two executables often have different names.
 * What is still apart then is joined if its file seems to have been renamed.
 */
#include "analyze/compare/mp-pairing.h"

#include "analyze/mp-normal-name.h"
#include "base/mp-memory.h"

#include <stdlib.h>

enum {
    MAX_DEPTH = 8
};

typedef struct {
    MpFunctionId function;
    guint32 previous; /* in its family, or MP_NONE */
    MpSideId side;
    MpNormalName stem;
} Member;

typedef struct {
    Member *members;
    guint count;
    MpSpan span;        /* the new side's observations are numbered after the base's */
    MpText unversioned; /* the object */
    gboolean joined;
} Place;

/* How many of the last components of each path have to agree. */
typedef struct {
    guint file, object;
} Depths;

typedef struct {
    MpSide *const *sides;
    MpStrings *strings;
    GString *scratch;
    GArray *members; /* Member: of all families */
    GArray *family;  /* Member: of the one in hand */
    GArray *places;  /* Place: those of it that have no row yet */
    guint32 n_rows;
} Pairing;

static int compare_texts(MpText a, MpText b)
{
    int order = memcmp(a.data, b.data, MIN(a.len, b.len));

    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

static int compare_homes(const Member *a, const Member *b)
{
    int order = (int)a->side - (int)b->side;

    if (order == 0)
        order = compare_texts(a->stem.object, b->stem.object);
    return order != 0 ? order : compare_texts(a->stem.file, b->stem.file);
}

static int compare_members(gconstpointer first, gconstpointer second)
{
    const Member *a = first;
    const Member *b = second;
    int order = compare_homes(a, b);

    return order != 0 ? order : a->stem.is_clone - b->stem.is_clone;
}

static int compare_ends(const Place *a, const Place *b, const Depths *depths)
{
    const MpNormalName *x = &a->members->stem;
    const MpNormalName *y = &b->members->stem;
    int order =
        compare_texts(mp_path_tail(x->file, depths->file), mp_path_tail(y->file, depths->file));

    if (order != 0 || depths->object == 0)
        return order;
    if (depths->object == G_MAXUINT)
        return compare_texts(x->object, y->object);
    return compare_texts(mp_path_tail(a->unversioned, depths->object),
                         mp_path_tail(b->unversioned, depths->object));
}

static int compare_places(const void *first, const void *second, void *depths)
{
    const Place *a = first;
    const Place *b = second;
    int order = compare_ends(a, b, depths);

    if (order == 0)
        order = (a->span.first > b->span.first) - (a->span.first < b->span.first);
    return order != 0 ? order : compare_homes(a->members, b->members);
}

static void make_row(Pairing *pairing, Place *places, guint count)
{
    for (Place *place = places; place < places + count; place++) {
        for (const Member *member = place->members; member < place->members + place->count;
             member++)
            pairing->sides[member->side]->row_of[member->function] = pairing->n_rows;
        place->joined = TRUE;
    }
    pairing->n_rows++;
}

/* @places are in the order in which they were first seen. */
static gboolean are_one_function(const Place *places, guint count, Depths depths)
{
    const Member *first = places[0].members;
    const Member *last = places[count - 1].members;

    for (guint i = 1; i < count; i++) {
        if (places[i].span.first <= places[i - 1].span.last)
            return FALSE;
    }
    if (depths.file == 0 && (count > 2 || (first->stem.file.len > 0 && last->stem.file.len > 0)))
        return FALSE;
    return first->side != last->side;
}

static void join_by(Pairing *pairing, Depths depths)
{
    Place *places = &g_array_index(pairing->places, Place, 0);
    guint count = pairing->places->len;
    guint left = 0;

    if (count < 2)
        return;
    qsort_r(places, count, sizeof *places, compare_places, &depths);
    for (guint start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_ends(&places[start], &places[end], &depths) == 0)
            end++;
        if (are_one_function(places + start, end - start, depths))
            make_row(pairing, places + start, end - start);
    }
    for (guint i = 0; i < count; i++) {
        if (!places[i].joined)
            places[left++] = places[i];
    }
    g_array_set_size(pairing->places, left);
}

static void join_namesakes(Pairing *pairing)
{
    for (guint i = 0; i < pairing->places->len; i++) {
        Place *place = &g_array_index(pairing->places, Place, i);

        mp_append_unversioned(g_string_truncate(pairing->scratch, 0), place->members->stem.object);
        place->unversioned =
            mp_pooled_text(mp_strings_intern(pairing->strings, mp_text(pairing->scratch->str)));
    }
    join_by(pairing, (Depths){ 1, 1 });
    join_by(pairing, (Depths){ G_MAXUINT, G_MAXUINT });
    for (guint depth = MAX_DEPTH; depth > 0; depth--) {
        join_by(pairing, (Depths){ depth, depth });
        join_by(pairing, (Depths){ depth, 1 });
    }
    for (guint depth = MAX_DEPTH; depth > 0; depth--)
        join_by(pairing, (Depths){ depth, 0 });

    /* One build may have had no debugging information. */
    join_by(pairing, (Depths){ 0, 1 });
    join_by(pairing, (Depths){ 0, 0 });
}

/*
 * In a symbol table only local symbols have a file, and a global function's clones are local.
 * @members are sorted, so one with no file comes first in its object.
 */
static void return_clones_to_globals(Member *members, guint count)
{
    const Member *global = NULL;

    for (guint start = 0, end = 0; start < count; start = end) {
        const Member *first = &members[start];

        while (end < count && compare_homes(first, &members[end]) == 0)
            end++;
        if (!first->stem.is_clone && first->stem.file.len == 0)
            global = first;
        if (!first->stem.is_clone || global == NULL || global->side != first->side ||
            !mp_text_equal(global->stem.object, first->stem.object))
            continue;
        for (guint i = start; i < end; i++)
            members[i].stem.file = global->stem.file;
    }
}

static MpSpan span_of(const Pairing *pairing, const Member *member)
{
    const MpSide *base = pairing->sides[MP_BASE];
    MpSpan span = g_array_index(pairing->sides[member->side]->spans, MpSpan, member->function);
    guint32 offset = member->side == MP_NEW && base != NULL ? base->observations->len : 0;

    return (MpSpan){ span.first + offset, span.last + offset };
}

/* The base's come first. */
static void list_places(Pairing *pairing)
{
    Member *members = &g_array_index(pairing->family, Member, 0);
    guint count = pairing->family->len;

    g_array_sort(pairing->family, compare_members);
    if (count > 2 || members[0].side == members[count - 1].side) {
        return_clones_to_globals(members, count);
        g_array_sort(pairing->family, compare_members);
    }
    g_array_set_size(pairing->places, 0);
    for (guint start = 0, end = 0; start < count; start = end) {
        Place place = { .members = members + start, .span = { G_MAXUINT32, 0 } };

        for (; end < count && compare_homes(&members[start], &members[end]) == 0; end++) {
            MpSpan span = span_of(pairing, &members[end]);

            place.span =
                (MpSpan){ MIN(place.span.first, span.first), MAX(place.span.last, span.last) };
            place.count++;
        }
        g_array_append_val(pairing->places, place);
    }
}

/* Takes in hand those with no row yet of the family whose @last member is given. */
static void take_family(Pairing *pairing, guint32 last)
{
    g_array_set_size(pairing->family, 0);
    for (guint32 i = last; i != MP_NONE;) {
        Member member = g_array_index(pairing->members, Member, i);

        if (pairing->sides[member.side]->row_of[member.function] == MP_NONE)
            g_array_append_val(pairing->family, member);
        i = member.previous;
    }
    list_places(pairing);
}

static Place *place_at(const Pairing *pairing, guint index)
{
    return &g_array_index(pairing->places, Place, index);
}

static void leave_apart(Pairing *pairing)
{
    for (guint i = 0; i < pairing->places->len; i++)
        make_row(pairing, place_at(pairing, i), 1);
}

/* Returns FALSE if both sides have places left over, which then get no row yet. */
static gboolean pair_family(Pairing *pairing, guint32 last)
{
    take_family(pairing, last);
    join_by(pairing, (Depths){ 1, 0 });
    if (pairing->places->len > 1)
        join_namesakes(pairing);
    for (guint i = 1; i < pairing->places->len; i++) {
        if (place_at(pairing, i)->members->side != place_at(pairing, 0)->members->side)
            return FALSE;
    }
    leave_apart(pairing);
    return TRUE;
}

/* Files go by their interned names, without folders. */
typedef struct {
    GHashTable *files[MP_N_SIDES]; /* the set of those that a side has */
    GHashTable *new_names;         /* by old name; NULL for a file that was split */
    GHashTable
        *survival; /* by old name: its functions that may have moved, less those that did not */
} Renames;

static gpointer name_of_file(Pairing *pairing, MpText path)
{
    return (gpointer)mp_strings_intern(pairing->strings, mp_path_tail(path, 1));
}

/* Returns: (transfer full): the set of @profile's files, whether anything in them ran or not. */
static GHashTable *list_files(Pairing *pairing, const MpProfile *profile)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        MpNormalName stem = mp_normal_name_find(&profile->functions[id], pairing->scratch);

        g_hash_table_add(files, name_of_file(pairing, stem.file));
    }
    return files;
}

static GHashTable *count_survivors(Pairing *pairing)
{
    GHashTable *survival = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < pairing->members->len; i++) {
        const Member *member = &g_array_index(pairing->members, Member, i);
        if (member->side != MP_BASE)
            continue;

        gpointer name = name_of_file(pairing, member->stem.file);
        int step = pairing->sides[MP_BASE]->row_of[member->function] == MP_NONE ? 1 : -1;
        g_hash_table_insert(
            survival, name,
            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(survival, name)) + step));
    }
    return survival;
}

/*
 * A function shows a rename if it alone left a file that is gone for one that is new, and most of
 * that file's functions are still there. One common name, such as init, shows nothing.
 */
static gboolean join_if_renamed(Pairing *pairing, Renames *renames)
{
    gpointer names[MP_N_SIDES] = { NULL };
    gpointer known = NULL;

    for (guint i = 0; i < pairing->places->len; i++) {
        const Member *member = place_at(pairing, i)->members;
        gpointer name = name_of_file(pairing, member->stem.file);

        if (i > 0 && place_at(pairing, i - 1)->members->side == member->side &&
            names[member->side] != name)
            return FALSE;
        names[member->side] = name;
    }

    gpointer before = names[MP_BASE];
    gpointer after = names[MP_NEW];
    if (g_hash_table_contains(renames->files[MP_NEW], before) ||
        g_hash_table_contains(renames->files[MP_BASE], after) ||
        GPOINTER_TO_INT(g_hash_table_lookup(renames->survival, before)) <= 0)
        return FALSE;
    for (guint i = 0; i < pairing->places->len; i++)
        place_at(pairing, i)->members->stem.file = mp_pooled_text(after);
    join_by(pairing, (Depths){ 1, 0 });
    if (pairing->places->len > 0)
        return FALSE;

    gboolean is_known = g_hash_table_lookup_extended(renames->new_names, before, NULL, &known);
    g_hash_table_insert(renames->new_names, before, !is_known || known == after ? after : NULL);
    return TRUE;
}

/* Namesakes in several renamed files go where the other functions of each file went. */
static void follow_renames(Pairing *pairing, const Renames *renames)
{
    for (guint i = 0; i < pairing->places->len; i++) {
        Member *member = place_at(pairing, i)->members;
        const char *new_name =
            g_hash_table_lookup(renames->new_names, name_of_file(pairing, member->stem.file));

        if (new_name != NULL)
            member->stem.file = mp_pooled_text(new_name);
    }
    join_by(pairing, (Depths){ 1, 0 });
}

/* @unsettled holds the last member of each family that pair_family left unfinished. */
static void pair_across_renames(Pairing *pairing, const GArray *unsettled)
{
    g_autoptr(GHashTable) old_files = list_files(pairing, pairing->sides[MP_BASE]->profile);
    g_autoptr(GHashTable) new_files = list_files(pairing, pairing->sides[MP_NEW]->profile);
    g_autoptr(GHashTable) new_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) survival = count_survivors(pairing);
    g_autofree guint8 *joined = MP_NEW_ARRAY(guint8, unsettled->len);
    Renames renames = { { old_files, new_files }, new_names, survival };

    for (guint i = 0; i < unsettled->len; i++) {
        take_family(pairing, g_array_index(unsettled, guint32, i));
        joined[i] = (guint8)join_if_renamed(pairing, &renames);
    }
    for (guint i = 0; i < unsettled->len; i++) {
        if (joined[i])
            continue;
        take_family(pairing, g_array_index(unsettled, guint32, i));
        follow_renames(pairing, &renames);
        leave_apart(pairing);
    }
}

typedef struct {
    const char *key; /* pooled */
    guint32 last;    /* member */
} Family;

typedef struct {
    GArray *families; /* Family */
    MpIndex index;
} Census;

static Family *find_family(Pairing *pairing, Census *census, MpText key, const char *symbol)
{
    MpProbe probe = mp_index_probe(&census->index, mp_hash_text(key));
    guint32 id;

    while (mp_index_next(&census->index, &probe, &id)) {
        if (mp_text_equal(mp_pooled_text(g_array_index(census->families, Family, id).key), key))
            return &g_array_index(census->families, Family, id);
    }

    gboolean is_symbol = mp_text_equal(key, mp_pooled_text(symbol));
    Family family = { is_symbol ? symbol : mp_strings_copy(pairing->strings, key), MP_NONE };
    mp_index_insert(&census->index, probe.hash, census->families->len);
    g_array_append_val(census->families, family);
    return &g_array_index(census->families, Family, census->families->len - 1);
}

static void enrol_side(Pairing *pairing, Census *census, MpSideId id)
{
    MpSide *side = pairing->sides[id];
    const MpProfile *profile = side->profile;
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    GString *key = pairing->scratch;

    side->row_of = MP_NEW_ARRAY(guint32, profile->n_functions);
    mp_index_reserve(&census->index, profile->n_functions);
    for (MpFunctionId function = 0; function < profile->n_functions; function++) {
        side->row_of[function] = MP_NONE;
        if (!used[function])
            continue;

        MpNormalName stem = mp_normal_name_find(&profile->functions[function], key);
        Family *family = find_family(pairing, census, (MpText){ key->str, key->len },
                                     profile->functions[function].symbol);
        g_array_append_val(pairing->members, ((Member){ function, family->last, id, stem }));
        family->last = pairing->members->len - 1;
    }
}

guint32 mp_pair_functions(MpSide *const sides[MP_N_SIDES])
{
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autoptr(GArray) families = g_array_new(FALSE, FALSE, sizeof(Family));
    g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GArray) unsettled = g_array_new(FALSE, FALSE, sizeof(guint32));
    Pairing pairing = { sides, strings, scratch, members, family, places };
    Census census = { families };

    if (sides[MP_BASE] != NULL)
        enrol_side(&pairing, &census, MP_BASE);
    enrol_side(&pairing, &census, MP_NEW);
    mp_index_clear(&census.index);
    for (guint i = 0; i < families->len; i++) {
        guint32 last = g_array_index(families, Family, i).last;

        if (!pair_family(&pairing, last))
            g_array_append_val(unsettled, last);
    }
    if (sides[MP_BASE] != NULL && unsettled->len > 0)
        pair_across_renames(&pairing, unsettled);
    return pairing.n_rows;
}
