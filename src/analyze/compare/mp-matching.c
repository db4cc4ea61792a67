/*
 * Functions with the same normal name form a family, and those of them that share a side, a file
 * and an object form a place. Places that were seen in the same run are different functions with
 * one name, and stay apart. The others are joined by the ends of their paths, since a build folder
 * changes only the start: first by the file's name alone, which settles nearly all, and then from
 * the longest end down. An object only tells those apart, because the two executables often have
 * different names. What is still apart then is joined if its file seems to have been renamed.
 */
#include "analyze/compare/mp-matching.h"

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
    MpNormalName normal;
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
} Matching;

static int compare_texts(MpText a, MpText b)
{
    int order = memcmp(a.data, b.data, MIN(a.len, b.len));

    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

static int compare_locations(const Member *a, const Member *b)
{
    int order = (int)a->side - (int)b->side;

    if (order == 0)
        order = compare_texts(a->normal.object, b->normal.object);
    return order != 0 ? order : compare_texts(a->normal.file, b->normal.file);
}

static int compare_members(gconstpointer first, gconstpointer second)
{
    const Member *a = first;
    const Member *b = second;
    int order = compare_locations(a, b);

    return order != 0 ? order : a->normal.is_clone - b->normal.is_clone;
}

static int compare_ends(const Place *a, const Place *b, const Depths *depths)
{
    const MpNormalName *x = &a->members->normal;
    const MpNormalName *y = &b->members->normal;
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
    return order != 0 ? order : compare_locations(a->members, b->members);
}

static void make_row(Matching *matching, Place *places, guint count)
{
    for (Place *place = places; place < places + count; place++) {
        for (const Member *member = place->members; member < place->members + place->count;
             member++)
            matching->sides[member->side]->row_of[member->function] = matching->n_rows;
        place->joined = TRUE;
    }
    matching->n_rows++;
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
    if (depths.file == 0 &&
        (count > 2 || (first->normal.file.len > 0 && last->normal.file.len > 0)))
        return FALSE;
    return first->side != last->side;
}

static void join_by(Matching *matching, Depths depths)
{
    Place *places = &g_array_index(matching->places, Place, 0);
    guint count = matching->places->len;
    guint left = 0;

    if (count < 2)
        return;
    qsort_r(places, count, sizeof *places, compare_places, &depths);
    for (guint start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_ends(&places[start], &places[end], &depths) == 0)
            end++;
        if (are_one_function(places + start, end - start, depths))
            make_row(matching, places + start, end - start);
    }
    for (guint i = 0; i < count; i++) {
        if (!places[i].joined)
            places[left++] = places[i];
    }
    g_array_set_size(matching->places, left);
}

static void join_by_paths(Matching *matching)
{
    for (guint i = 0; i < matching->places->len; i++) {
        Place *place = &g_array_index(matching->places, Place, i);

        mp_append_unversioned(g_string_truncate(matching->scratch, 0),
                              place->members->normal.object);
        place->unversioned =
            mp_pooled_text(mp_strings_intern(matching->strings, mp_text(matching->scratch->str)));
    }
    join_by(matching, (Depths){ 1, 1 });
    join_by(matching, (Depths){ G_MAXUINT, G_MAXUINT });
    for (guint depth = MAX_DEPTH; depth > 0; depth--) {
        join_by(matching, (Depths){ depth, depth });
        join_by(matching, (Depths){ depth, 1 });
    }
    for (guint depth = MAX_DEPTH; depth > 0; depth--)
        join_by(matching, (Depths){ depth, 0 });

    /* One build may have had no debugging information. */
    join_by(matching, (Depths){ 0, 1 });
    join_by(matching, (Depths){ 0, 0 });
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

        while (end < count && compare_locations(first, &members[end]) == 0)
            end++;
        if (!first->normal.is_clone && first->normal.file.len == 0)
            global = first;
        if (!first->normal.is_clone || global == NULL || global->side != first->side ||
            !mp_text_equal(global->normal.object, first->normal.object))
            continue;
        for (guint i = start; i < end; i++)
            members[i].normal.file = global->normal.file;
    }
}

static MpSpan span_of(const Matching *matching, const Member *member)
{
    const MpSide *base = matching->sides[MP_BASE];
    MpSpan span = g_array_index(matching->sides[member->side]->spans, MpSpan, member->function);
    guint32 offset = member->side == MP_NEW && base != NULL ? base->observations->len : 0;

    return (MpSpan){ span.first + offset, span.last + offset };
}

/* The base's come first. */
static void list_places(Matching *matching)
{
    Member *members = &g_array_index(matching->family, Member, 0);
    guint count = matching->family->len;

    g_array_sort(matching->family, compare_members);
    if (count > 2 || members[0].side == members[count - 1].side) {
        return_clones_to_globals(members, count);
        g_array_sort(matching->family, compare_members);
    }
    g_array_set_size(matching->places, 0);
    for (guint start = 0, end = 0; start < count; start = end) {
        Place place = { .members = members + start, .span = { G_MAXUINT32, 0 } };

        for (; end < count && compare_locations(&members[start], &members[end]) == 0; end++) {
            MpSpan span = span_of(matching, &members[end]);

            place.span =
                (MpSpan){ MIN(place.span.first, span.first), MAX(place.span.last, span.last) };
            place.count++;
        }
        g_array_append_val(matching->places, place);
    }
}

/* Takes in hand those with no row yet of the family whose @last member is given. */
static void take_family(Matching *matching, guint32 last)
{
    g_array_set_size(matching->family, 0);
    for (guint32 i = last; i != MP_NONE;) {
        Member member = g_array_index(matching->members, Member, i);

        if (matching->sides[member.side]->row_of[member.function] == MP_NONE)
            g_array_append_val(matching->family, member);
        i = member.previous;
    }
    list_places(matching);
}

static Place *place_at(const Matching *matching, guint index)
{
    return &g_array_index(matching->places, Place, index);
}

static void leave_apart(Matching *matching)
{
    for (guint i = 0; i < matching->places->len; i++)
        make_row(matching, place_at(matching, i), 1);
}

/* Returns FALSE if both sides have places left over, which then get no row yet. */
static gboolean match_family(Matching *matching, guint32 last)
{
    take_family(matching, last);
    join_by(matching, (Depths){ 1, 0 });
    if (matching->places->len > 1)
        join_by_paths(matching);
    for (guint i = 1; i < matching->places->len; i++) {
        if (place_at(matching, i)->members->side != place_at(matching, 0)->members->side)
            return FALSE;
    }
    leave_apart(matching);
    return TRUE;
}

/* Files go by their interned names, without folders. */
typedef struct {
    GHashTable *files[MP_N_SIDES]; /* the set of those that a side has */
    GHashTable *new_names;         /* by old name; NULL for a file that was split */
    GHashTable
        *survival; /* by old name: its functions that may have moved, less those that did not */
} Renames;

static gpointer name_of_file(Matching *matching, MpText path)
{
    return (gpointer)mp_strings_intern(matching->strings, mp_path_tail(path, 1));
}

/* Returns: (transfer full): the set of @profile's files, whether anything in them ran or not. */
static GHashTable *list_files(Matching *matching, const MpProfile *profile)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        MpNormalName normal = mp_normal_name_find(&profile->functions[id], matching->scratch);

        g_hash_table_add(files, name_of_file(matching, normal.file));
    }
    return files;
}

static GHashTable *count_survivors(Matching *matching)
{
    GHashTable *survival = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < matching->members->len; i++) {
        const Member *member = &g_array_index(matching->members, Member, i);
        if (member->side != MP_BASE)
            continue;

        gpointer name = name_of_file(matching, member->normal.file);
        int step = matching->sides[MP_BASE]->row_of[member->function] == MP_NONE ? 1 : -1;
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
static gboolean join_if_renamed(Matching *matching, Renames *renames)
{
    gpointer names[MP_N_SIDES] = { NULL };
    gpointer known = NULL;

    for (guint i = 0; i < matching->places->len; i++) {
        const Member *member = place_at(matching, i)->members;
        gpointer name = name_of_file(matching, member->normal.file);

        if (i > 0 && place_at(matching, i - 1)->members->side == member->side &&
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
    for (guint i = 0; i < matching->places->len; i++)
        place_at(matching, i)->members->normal.file = mp_pooled_text(after);
    join_by(matching, (Depths){ 1, 0 });
    if (matching->places->len > 0)
        return FALSE;

    gboolean is_known = g_hash_table_lookup_extended(renames->new_names, before, NULL, &known);
    g_hash_table_insert(renames->new_names, before, !is_known || known == after ? after : NULL);
    return TRUE;
}

/* Functions of one name in several renamed files go where the other functions of each file went. */
static void follow_renames(Matching *matching, const Renames *renames)
{
    for (guint i = 0; i < matching->places->len; i++) {
        Member *member = place_at(matching, i)->members;
        const char *new_name =
            g_hash_table_lookup(renames->new_names, name_of_file(matching, member->normal.file));

        if (new_name != NULL)
            member->normal.file = mp_pooled_text(new_name);
    }
    join_by(matching, (Depths){ 1, 0 });
}

/* @unsettled holds the last member of each family that match_family left unfinished. */
static void match_across_renames(Matching *matching, const GArray *unsettled)
{
    g_autoptr(GHashTable) old_files = list_files(matching, matching->sides[MP_BASE]->profile);
    g_autoptr(GHashTable) new_files = list_files(matching, matching->sides[MP_NEW]->profile);
    g_autoptr(GHashTable) new_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) survival = count_survivors(matching);
    g_autofree guint8 *joined = MP_NEW_ARRAY(guint8, unsettled->len);
    Renames renames = { { old_files, new_files }, new_names, survival };

    for (guint i = 0; i < unsettled->len; i++) {
        take_family(matching, g_array_index(unsettled, guint32, i));
        joined[i] = (guint8)join_if_renamed(matching, &renames);
    }
    for (guint i = 0; i < unsettled->len; i++) {
        if (joined[i])
            continue;
        take_family(matching, g_array_index(unsettled, guint32, i));
        follow_renames(matching, &renames);
        leave_apart(matching);
    }
}

typedef struct {
    const char *key; /* pooled */
    guint32 last;    /* member */
} Family;

typedef struct {
    GArray *families; /* Family */
    MpIndex index;
} FamilyIndex;

static Family *find_family(Matching *matching, FamilyIndex *index, MpText key, const char *symbol)
{
    MpProbe probe = mp_index_probe(&index->index, mp_hash_text(key));
    guint32 id;

    while (mp_index_next(&index->index, &probe, &id)) {
        if (mp_text_equal(mp_pooled_text(g_array_index(index->families, Family, id).key), key))
            return &g_array_index(index->families, Family, id);
    }

    gboolean is_symbol = mp_text_equal(key, mp_pooled_text(symbol));
    Family family = { is_symbol ? symbol : mp_strings_copy(matching->strings, key), MP_NONE };
    mp_index_insert(&index->index, probe.hash, index->families->len);
    g_array_append_val(index->families, family);
    return &g_array_index(index->families, Family, index->families->len - 1);
}

static void add_side(Matching *matching, FamilyIndex *index, MpSideId id)
{
    MpSide *side = matching->sides[id];
    const MpProfile *profile = side->profile;
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    GString *key = matching->scratch;

    side->row_of = MP_NEW_ARRAY(guint32, profile->n_functions);
    mp_index_reserve(&index->index, profile->n_functions);
    for (MpFunctionId function = 0; function < profile->n_functions; function++) {
        side->row_of[function] = MP_NONE;
        if (!used[function])
            continue;

        MpNormalName normal = mp_normal_name_find(&profile->functions[function], key);
        Family *family = find_family(matching, index, (MpText){ key->str, key->len },
                                     profile->functions[function].symbol);
        g_array_append_val(matching->members, ((Member){ function, family->last, id, normal }));
        family->last = matching->members->len - 1;
    }
}

guint32 mp_match_builds(MpSide *const sides[MP_N_SIDES])
{
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autoptr(GArray) families = g_array_new(FALSE, FALSE, sizeof(Family));
    g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GArray) unsettled = g_array_new(FALSE, FALSE, sizeof(guint32));
    Matching matching = { sides, strings, scratch, members, family, places };
    FamilyIndex index = { families };

    if (sides[MP_BASE] != NULL)
        add_side(&matching, &index, MP_BASE);
    add_side(&matching, &index, MP_NEW);
    mp_index_clear(&index.index);
    for (guint i = 0; i < families->len; i++) {
        guint32 last = g_array_index(families, Family, i).last;

        if (!match_family(&matching, last))
            g_array_append_val(unsettled, last);
    }
    if (sides[MP_BASE] != NULL && unsettled->len > 0)
        match_across_renames(&matching, unsettled);
    return matching.n_rows;
}
