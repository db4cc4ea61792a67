/*
 * Where a point has a function that no earlier point had, it is matched with the earlier ones as in
 * a comparison of two builds. Only functions with the same normal name can match, so only those are
 * put to the test. Afterwards, a track that ends is joined to one that starts at the next point
 * with the same caller and about the same cost: that function got a new name.
 */
#include "analyze/history/mp-tracks.h"

#include "analyze/compare/mp-comparison.h"
#include "base/mp-sort.h"

#include <math.h>

enum {
    MIN_LISTED = 500
};

/* A function with a new name costs no more than this many times as much, or as little. */
static const double MAX_RENAMED_RATIO = 1.5;

typedef struct {
    guint32 family; /* the first function with its normal name */
    guint32 track;
    guint32 seen;      /* the last point that had it, from 1 */
    guint32 next;      /* in its family's list */
    guint32 head;      /* of a family: the first in the list of its members that have a track */
    guint32 contested; /* of a family: the last point, from 1, at which it had a new member */
} Member;

typedef struct {
    MpFunctionId function; /* the newest */
    guint32 first, last;   /* points, from 1 */
    double first_cost, last_cost, peak, sum;
    guint32 joined;  /* the earlier track that it goes on from, or itself */
    guint32 place;   /* among the listed tracks, or MP_NONE */
    gboolean varies; /* it has had several symbols */
} Span;

typedef struct {
    const MpTimeline *timeline;
    Member *members; /* by function */
    GArray *spans;   /* Span, by track */
} Tracker;

static Span *span_of(const Tracker *tracker, guint32 track)
{
    return &g_array_index(tracker->spans, Span, track);
}

static MpSelfCost cost_at(const MpPoint *point, guint index)
{
    return g_array_index(point->costs, MpSelfCost, index);
}

static void find_families(Tracker *tracker)
{
    const MpProfile *profile = tracker->timeline->functions;
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) key = g_string_new(NULL);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        gpointer first = GUINT_TO_POINTER(id);

        mp_normal_name_find(&profile->functions[id], MP_ACROSS_BUILDS, key);
        if (!g_hash_table_lookup_extended(firsts, key->str, NULL, &first))
            g_hash_table_insert(firsts, g_strdup(key->str), first);
        tracker->members[id] = (Member){ GPOINTER_TO_UINT(first), MP_NONE, .head = MP_NONE };
    }
}

/* Some of the timeline's functions, as a profile for mp_match_builds. */
typedef struct {
    MpProfile *profile;
    GArray *ids; /* MpFunctionId: the timeline's, by function */
} Subset;

static void add_to_subset(const Tracker *tracker, Subset *subset, MpFunctionId id)
{
    MpFunctionKey key = mp_function_key(&tracker->timeline->functions->functions[id]);
    MpFunctionId added = mp_profile_intern(subset->profile, &key);

    subset->profile->functions[added].entries = 1; /* so that it counts as used */
    if (added == subset->ids->len)
        g_array_append_val(subset->ids, id);
}

/* Adds the latest functions of each of the family's tracks, and forgets the others. */
static void add_earlier(Tracker *tracker, Member *family, Subset *subset)
{
    for (guint32 *link = &family->head; *link != MP_NONE;) {
        Member *member = &tracker->members[*link];

        if (member->seen < span_of(tracker, member->track)->last) {
            *link = member->next;
        } else {
            add_to_subset(tracker, subset, *link);
            link = &member->next;
        }
    }
}

/* @track may be MP_NONE, for a new one. */
static void assign(Tracker *tracker, MpFunctionId id, guint32 *track)
{
    const MpFunction *functions = tracker->timeline->functions->functions;
    Member *member = &tracker->members[id];

    if (*track == MP_NONE) {
        *track = tracker->spans->len;
        g_array_append_val(tracker->spans, ((Span){ id, .joined = *track, .place = MP_NONE }));
    }

    Span *span = span_of(tracker, *track);
    span->varies |= strcmp(functions[span->function].symbol, functions[id].symbol) != 0;
    span->function = id;
    member->track = *track;
    member->next = tracker->members[member->family].head;
    tracker->members[member->family].head = id;
}

static void match_subsets(Tracker *tracker, const Subset subsets[MP_N_SIDES])
{
    MpBuild builds[] = { { subsets[MP_BASE].profile }, { subsets[MP_NEW].profile } };
    guint32 n_rows = mp_match_builds(builds);
    g_autofree guint32 *tracks = MP_NEW_ARRAY(guint32, n_rows);

    memset(tracks, 0xff, n_rows * sizeof *tracks);
    for (MpSideId side = 0; side < MP_N_SIDES; side++) {
        for (guint i = 0; i < subsets[side].ids->len; i++) {
            MpFunctionId id = g_array_index(subsets[side].ids, MpFunctionId, i);
            guint32 *track = &tracks[builds[side].row_of[i]];

            if (tracker->members[id].track != MP_NONE)
                *track = tracker->members[id].track;
            else
                assign(tracker, id, track);
        }
        g_free(builds[side].row_of);
    }
}

/* Gives a track to each function of @point, whose @number is from 1, that has none. */
static void match_new_functions(Tracker *tracker, const MpPoint *point, guint32 number)
{
    Member *members = tracker->members;
    Subset subsets[MP_N_SIDES];

    for (MpSideId side = 0; side < MP_N_SIDES; side++)
        subsets[side] = (Subset){ mp_profile_new(), g_array_new(FALSE, FALSE, sizeof(guint32)) };
    for (guint i = 0; i < point->costs->len; i++) {
        const Member *member = &members[cost_at(point, i).function];

        if (member->track == MP_NONE && members[member->family].contested != number) {
            members[member->family].contested = number;
            add_earlier(tracker, &members[member->family], &subsets[MP_BASE]);
        }
    }
    for (guint i = 0; i < point->costs->len; i++) {
        MpFunctionId id = cost_at(point, i).function;

        if (members[members[id].family].contested == number)
            add_to_subset(tracker, &subsets[MP_NEW], id);
    }
    if (subsets[MP_NEW].ids->len > 0)
        match_subsets(tracker, subsets);
    for (MpSideId side = 0; side < MP_N_SIDES; side++) {
        mp_profile_free(subsets[side].profile);
        g_array_unref(subsets[side].ids);
    }
}

static void follow_point(Tracker *tracker, const MpPoint *point, guint32 number)
{
    for (guint i = 0; i < point->costs->len; i++) {
        MpSelfCost self = cost_at(point, i);
        Member *member = &tracker->members[self.function];

        if (member->track == MP_NONE)
            match_new_functions(tracker, point, number);

        Span *span = span_of(tracker, member->track);
        double cost = self.cost / point->divisor;
        span->last_cost = (span->last == number ? span->last_cost : 0) + cost;
        span->first = span->first == 0 ? number : span->first;
        span->first_cost = span->first == number ? span->last_cost : span->first_cost;
        span->peak = MAX(span->peak, span->last_cost);
        span->sum += cost;
        member->seen = span->last = number;
    }
}

/* The track that @function is on once renames are joined; MP_NONE if it never had a cost. */
static guint32 track_of(const Tracker *tracker, MpFunctionId function)
{
    guint32 track = tracker->members[function].track;

    return track != MP_NONE ? span_of(tracker, track)->joined : MP_NONE;
}

static MpFunctionId caller_of(const Tracker *tracker, const Span *span)
{
    return g_array_index(tracker->timeline->callers, MpFunctionId, span->function);
}

static gboolean have_one_caller(const Tracker *tracker, const Span *a, const Span *b)
{
    MpFunctionId x = caller_of(tracker, a), y = caller_of(tracker, b);

    return x == y || (x != MP_NONE && y != MP_NONE && track_of(tracker, x) != MP_NONE &&
                      track_of(tracker, x) == track_of(tracker, y));
}

/* Tracks are ordered by their first points, so a track's own past is joined before its turn. */
static void join_renamed(Tracker *tracker, double least)
{
    guint n_points = tracker->timeline->points->len;
    g_autoptr(GPtrArray) ended = g_ptr_array_new(); /* Span */

    for (guint32 track = 0; track < tracker->spans->len; track++) {
        Span *span = span_of(tracker, track);
        double nearest = log(MAX_RENAMED_RATIO);
        guint found = G_MAXUINT;

        for (guint i = 0; i < ended->len && span->first_cost >= least; i++) {
            const Span *old = ended->pdata[i];

            if (old->last + 1 == span->first && have_one_caller(tracker, old, span) &&
                fabs(log(span->first_cost / old->last_cost)) < nearest) {
                nearest = fabs(log(span->first_cost / old->last_cost));
                found = i;
            }
        }
        if (found != G_MAXUINT) {
            Span *old = span_of(tracker, ((Span *)g_ptr_array_remove_index(ended, found))->joined);

            *old = (Span){ span->function,       old->first,      span->last,
                           old->first_cost,      span->last_cost, MAX(old->peak, span->peak),
                           old->sum + span->sum, old->joined,     MP_NONE,
                           span->varies };
            span->joined = old->joined;
        }
        if (span->last < n_points && span->last_cost >= least)
            g_ptr_array_add(ended, span);
    }
}

static guint64 hottest_first(guint32 track, guint index G_GNUC_UNUSED, gconstpointer tracker)
{
    return mp_descending_double(span_of(tracker, track)->sum);
}

static void list_tracks(const Tracker *tracker, double threshold, MpTracks *tracks)
{
    const MpTimeline *timeline = tracker->timeline;
    g_autofree guint32 *order = MP_NEW_ARRAY(guint32, tracker->spans->len);
    g_autoptr(GString) scratch = g_string_new(NULL);
    guint32 count = 0;

    for (guint32 track = 0; track < tracker->spans->len; track++) {
        if (span_of(tracker, track)->joined == track)
            order[count++] = track;
    }
    mp_sort(order, count, &(MpOrder){ 1, hottest_first, .data = tracker });
    tracks->items = MP_NEW_ARRAY(MpTrack, count + 1);
    for (guint32 i = 0; i < count; i++) {
        Span *span = span_of(tracker, order[i]);

        if (i >= MIN_LISTED && span->peak < threshold)
            continue;
        span->place = tracks->count++;
        tracks->items[span->place] =
            (MpTrack){ g_new0(double, timeline->points->len),
                       mp_intern_label(tracks->labels,
                                       &timeline->functions->functions[span->function],
                                       span->varies, scratch) };
    }
    for (guint32 i = 0; i < count; i++) {
        const Span *span = span_of(tracker, order[i]);
        MpFunctionId caller = caller_of(tracker, span);
        guint32 track = caller != MP_NONE ? track_of(tracker, caller) : MP_NONE;

        if (span->place != MP_NONE)
            tracks->items[span->place].caller =
                track != MP_NONE ? span_of(tracker, track)->place : MP_NONE;
    }
}

static void fill_in_costs(const Tracker *tracker, MpTracks *tracks)
{
    const MpTimeline *timeline = tracker->timeline;
    g_autofree double *unattributed = g_new(double, timeline->points->len);
    gboolean has_unattributed = FALSE;

    for (guint p = 0; p < timeline->points->len; p++) {
        const MpPoint *point = mp_timeline_point(timeline, p);

        for (guint i = 0; i < point->costs->len; i++) {
            guint32 track = track_of(tracker, cost_at(point, i).function);
            guint32 place = span_of(tracker, track)->place;
            double cost = cost_at(point, i).cost / point->divisor;

            if (place != MP_NONE)
                tracks->items[place].costs[p] += cost;
            if (place >= MP_LEADING_TRACKS)
                tracks->pools[track % MP_POOLS][p] += cost;
        }
        unattributed[p] = point->unattributed / point->divisor;
        has_unattributed |= point->unattributed != 0;
    }
    if (has_unattributed)
        tracks->items[tracks->count++] =
            (MpTrack){ g_steal_pointer(&unattributed), MP_NONE, MP_NONE };
}

MpTracks *mp_tracks_new(const MpTimeline *timeline, double threshold, double faint)
{
    g_autofree Member *members = MP_NEW_ARRAY(Member, timeline->functions->n_functions);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    Tracker tracker = { timeline, members, spans };
    MpTracks *tracks = g_new0(MpTracks, 1);

    tracks->labels = mp_profile_new();
    tracks->labels->mangling = timeline->functions->mangling;
    for (guint i = 0; i < MP_POOLS; i++)
        tracks->pools[i] = g_new0(double, timeline->points->len);
    find_families(&tracker);
    for (guint i = 0; i < timeline->points->len; i++)
        follow_point(&tracker, mp_timeline_point(timeline, i), i + 1);
    join_renamed(&tracker, MAX(threshold, faint));
    list_tracks(&tracker, threshold, tracks);
    fill_in_costs(&tracker, tracks);
    return tracks;
}

void mp_tracks_free(MpTracks *tracks)
{
    for (guint32 i = 0; i < tracks->count; i++)
        g_free(tracks->items[i].costs);
    for (guint i = 0; i < MP_POOLS; i++)
        g_free(tracks->pools[i]);
    mp_profile_free(tracks->labels);
    g_free(tracks->items);
    g_free(tracks);
}
