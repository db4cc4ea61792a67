/*
 * The members of a family (mp-families.h) that share a build, a file and an object form a place.
 * Two places that occur in one run are different functions, such as two static functions of one
 * name, and stay apart.
 *
 * A family with one place in each build is one function, wherever it moved. In a larger family,
 * places are joined by the ends of their paths, since a build folder changes only the start: first
 * by the file's name, then by shorter and shorter suffixes. An object's name only breaks ties,
 * because the two executables often have different names. Places that are still apart are joined
 * if their file was renamed.
 */
#include "model/mp-matching.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "model/mp-families.h"

#include <stdlib.h>

enum {
    MAX_DEPTH = 8
};

enum {
    OLD,
    NEW
};

typedef struct {
    MpMember *members;
    guint count;
    MpSpan span;        /* the new build's runs are numbered after the old one's */
    MpText unversioned; /* the object */
    gboolean joined;
} Place;

/* How many of the last components of each path have to agree. */
typedef struct {
    guint file, object;
} Depths;

typedef struct {
    MpBuild *builds;
    MpStrings *strings;
    GString *scratch;
    GArray *members;       /* MpMember: of all families */
    GArray *family;        /* MpMember: of the current family */
    GArray *places;        /* Place: those of it that have no row yet */
    GHashTable *new_names; /* by a file's interned old name: where its functions went, or NULL */
    guint32 n_rows;
} Matching;

static int compare_texts(MpText a, MpText b)
{
    int order = memcmp(a.data, b.data, MIN(a.len, b.len));

    return order != 0 ? order : MP_COMPARE(a.len, b.len);
}

static int compare_locations(const MpMember *a, const MpMember *b)
{
    int order = (int)a->build - (int)b->build;

    if (order == 0)
        order = compare_texts(a->normal.object, b->normal.object);
    return order != 0 ? order : compare_texts(a->normal.file, b->normal.file);
}

static int compare_members(gconstpointer first, gconstpointer second)
{
    const MpMember *a = first;
    const MpMember *b = second;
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
        order = MP_COMPARE(a->span.first, b->span.first);
    return order != 0 ? order : compare_locations(a->members, b->members);
}

static void make_row(Matching *matching, Place *places, guint count)
{
    for (Place *place = places; place < places + count; place++) {
        for (const MpMember *member = place->members; member < place->members + place->count;
             member++)
            matching->builds[member->build].row_of[member->function] = matching->n_rows;
        place->joined = TRUE;
    }
    matching->n_rows++;
}

/* @places are in the order in which they were first seen. */
static gboolean are_one_function(const Place *places, guint count)
{
    for (guint i = 1; i < count; i++) {
        if (places[i].span.first <= places[i - 1].span.last)
            return FALSE;
    }
    return places[0].members->build != places[count - 1].members->build;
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
        if (are_one_function(places + start, end - start))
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
}

/*
 * In a symbol table only local symbols have a file, and a global function's clones are local.
 * @members are sorted, so one with no file comes first in its object.
 */
static void return_clones_to_globals(MpMember *members, guint count)
{
    const MpMember *global = NULL;

    for (guint start = 0, end = 0; start < count; start = end) {
        const MpMember *first = &members[start];

        while (end < count && compare_locations(first, &members[end]) == 0)
            end++;
        if (!first->normal.is_clone && first->normal.file.len == 0)
            global = first;
        if (!first->normal.is_clone || global == NULL || global->build != first->build ||
            !mp_text_equal(global->normal.object, first->normal.object))
            continue;
        for (guint i = start; i < end; i++)
            members[i].normal.file = global->normal.file;
    }
}

/*
 * One build may have been read without source files, or without the objects of inlined frames. What
 * it cannot tell apart must not be told apart in the other build either. But code that has neither
 * a name nor an object is in none of the known objects.
 */
static void drop_what_one_build_lacks(const MpBuild *builds, MpMember *members, guint count)
{
    const MpFunction *function = &builds[members->build].profile->functions[members->function];
    gboolean is_unnamed = strcmp(function->symbol, MP_UNKNOWN_SYMBOL) == 0;
    gboolean has_file[2] = { FALSE }, has_object[2] = { FALSE }, lacks_object[2] = { FALSE };

    for (const MpMember *member = members; member < members + count; member++) {
        has_file[member->build] |= member->normal.file.len > 0;
        has_object[member->build] |= member->normal.object.len > 0;
        lacks_object[member->build] |= member->normal.object.len == 0;
    }
    if (members[0].build == members[count - 1].build)
        return;
    for (MpMember *member = members; member < members + count; member++) {
        if (has_file[OLD] != has_file[NEW])
            member->normal.file = mp_text(NULL);
        if (is_unnamed ? has_object[OLD] != has_object[NEW]
                       : lacks_object[OLD] != lacks_object[NEW])
            member->normal.object = mp_text(NULL);
    }
}

static MpSpan span_of(const Matching *matching, const MpMember *member)
{
    const MpSpan *spans = matching->builds[member->build].spans;
    MpSpan span = spans != NULL ? spans[member->function] : (MpSpan){ 0 };
    guint32 offset = member->build == NEW ? MAX(matching->builds[OLD].n_runs, 1) : 0;

    return (MpSpan){ span.first + offset, span.last + offset };
}

/* The old build's come first. */
static void list_places(Matching *matching)
{
    MpMember *members = &g_array_index(matching->family, MpMember, 0);
    guint count = matching->family->len;

    drop_what_one_build_lacks(matching->builds, members, count);
    g_array_sort(matching->family, compare_members);
    if (count > 2 || members[0].build == members[count - 1].build) {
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

/* Lists the places, of the family whose @last member is given, that have no row yet. */
static void take_family(Matching *matching, guint32 last)
{
    g_array_set_size(matching->family, 0);
    for (guint32 i = last; i != MP_NONE;) {
        MpMember member = g_array_index(matching->members, MpMember, i);

        if (matching->builds[member.build].row_of[member.function] == MP_NONE)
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

static gpointer name_of_file(Matching *matching, MpText path)
{
    return (gpointer)mp_strings_intern(matching->strings, mp_path_tail(path, 1));
}

static gpointer file_of_place(Matching *matching, guint index)
{
    return name_of_file(matching, place_at(matching, index)->members->normal.file);
}

/* Notes where a uniquely named function went. A file was split if they went several ways. */
static void note_move(Matching *matching)
{
    MpText from = place_at(matching, 0)->members->normal.file;
    MpText to = place_at(matching, 1)->members->normal.file;
    gpointer known;

    if (mp_text_equal(mp_path_tail(from, 1), mp_path_tail(to, 1)))
        return;

    gpointer before = name_of_file(matching, from);
    gpointer after = name_of_file(matching, to);
    gboolean is_known = g_hash_table_lookup_extended(matching->new_names, before, NULL, &known);
    g_hash_table_insert(matching->new_names, before, !is_known || known == after ? after : NULL);
}

/* Returns FALSE if both builds have places left over, which then get no row yet. */
static gboolean match_family(Matching *matching, guint32 last)
{
    take_family(matching, last);
    if (are_one_function(place_at(matching, 0), matching->places->len) &&
        matching->places->len == 2) {
        note_move(matching);
        make_row(matching, place_at(matching, 0), 2);
        return TRUE;
    }
    join_by(matching, (Depths){ 1, 0 });
    if (matching->places->len > 1)
        join_by_paths(matching);
    for (guint i = 1; i < matching->places->len; i++) {
        if (place_at(matching, i)->members->build != place_at(matching, 0)->members->build)
            return FALSE;
    }
    leave_apart(matching);
    return TRUE;
}

/*
 * A file that is gone was renamed to the one where its other functions went. Without those, it was
 * renamed only if there is just one candidate, and that file is new. @files are each build's.
 */
static void follow_renames(Matching *matching, GHashTable *const files[2])
{
    for (guint i = 0; i < matching->places->len; i++) {
        MpMember *member = place_at(matching, i)->members;
        gpointer name = file_of_place(matching, i);
        const char *new_name = g_hash_table_lookup(matching->new_names, name);

        if (member->build == OLD && new_name != NULL && !g_hash_table_contains(files[NEW], name))
            member->normal.file = mp_pooled_text(new_name);
    }
    join_by(matching, (Depths){ 1, 0 });
    if (matching->places->len != 2)
        return;
    for (guint i = 0; i < 2; i++) {
        gpointer name = file_of_place(matching, i);

        if (name != NULL &&
            g_hash_table_contains(files[NEW - place_at(matching, i)->members->build], name))
            return;
    }
    join_by(matching, (Depths){ 0, 0 });
}

/* @unmatched holds the last member of each family that match_family left unfinished. */
static void match_across_renames(Matching *matching, const GArray *unmatched)
{
    g_autoptr(GHashTable) old_files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) new_files = g_hash_table_new(NULL, NULL);
    GHashTable *const files[2] = { old_files, new_files };

    for (guint i = 0; i < matching->members->len; i++) {
        const MpMember *member = &g_array_index(matching->members, MpMember, i);

        g_hash_table_add(files[member->build], name_of_file(matching, member->normal.file));
    }
    for (guint i = 0; i < unmatched->len; i++) {
        take_family(matching, g_array_index(unmatched, guint32, i));
        follow_renames(matching, files);
        leave_apart(matching);
    }
}

guint32 mp_match_builds(MpBuild builds[2])
{
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(MpMember));
    g_autoptr(GArray) families = mp_list_families(
        (const MpProfile *[]){ builds[OLD].profile, builds[NEW].profile }, members);
    g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(MpMember));
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GArray) unmatched = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) new_names = g_hash_table_new(NULL, NULL);
    Matching matching = { builds, strings, scratch, members, family, places, new_names };

    for (MpBuild *build = builds; build < builds + 2; build++) {
        if (build->profile == NULL)
            continue;
        build->row_of = MP_NEW_ARRAY(guint32, build->profile->n_functions);
        for (MpFunctionId function = 0; function < build->profile->n_functions; function++)
            build->row_of[function] = MP_NONE;
    }
    for (guint i = 0; i < families->len; i++) {
        guint32 last = g_array_index(families, guint32, i);

        if (last != MP_NONE && !match_family(&matching, last))
            g_array_append_val(unmatched, last);
    }
    if (unmatched->len > 0)
        match_across_renames(&matching, unmatched);
    return matching.n_rows;
}
