/*
 * Tarjan's algorithm. A depth-first search numbers functions as it reaches them, and keeps for each
 * the lowest number that it can get back to. A function that can get no lower than itself heads a
 * component, whose members are those reached since. The path is an array, so depth costs no stack.
 */
#include "analyze/mp-components.h"

/* Above every visit number, so that a finished function never lowers a caller's. */
#define FINISHED G_MAXUINT32

typedef struct {
    guint32 first_arc;
    guint32 next_arc; /* counts down */
    guint32 visit;    /* one more than its place among the pending */
    guint32 lowest;
} Frame;

typedef struct {
    const MpArcs *arcs;
    MpComponents *found;
    guint32 *visits; /* by function; 0 until it is reached */
    MpFunctionId *pending;
    guint32 n_pending;
    Frame *path;
    guint32 depth;
} Search;

static void enter(Search *search, MpFunctionId function)
{
    const MpArcs *arcs = search->arcs;
    guint32 visit = search->n_pending + 1;
    Frame frame = { arcs->first[function], arcs->first[function + 1], visit, visit };

    search->visits[function] = visit;
    search->pending[search->n_pending++] = function;
    search->path[search->depth++] = frame;
    for (guint32 i = frame.first_arc; i < frame.next_arc; i++) {
        mp_prefetch(&search->visits[arcs->items[i].callee]);
        mp_prefetch(&arcs->first[arcs->items[i].callee]);
    }
}

static void finish_component(Search *search, guint32 head)
{
    MpComponents *found = search->found;
    guint32 place = found->first[found->count];

    for (guint32 i = head; i < search->n_pending; i++) {
        MpFunctionId member = search->pending[i];

        search->visits[member] = FINISHED;
        found->of[member] = found->count;
        found->members[place++] = member;
    }
    search->n_pending = head;
    found->first[++found->count] = place;
}

static void search_from(Search *search, MpFunctionId start)
{
    enter(search, start);
    while (search->depth > 0) {
        Frame *frame = &search->path[search->depth - 1];

        if (frame->next_arc > frame->first_arc) {
            MpFunctionId callee = search->arcs->items[--frame->next_arc].callee;

            if (search->visits[callee] == 0)
                enter(search, callee);
            else
                frame->lowest = MIN(frame->lowest, search->visits[callee]);
            continue;
        }

        search->depth--;
        if (frame->lowest == frame->visit)
            finish_component(search, frame->visit - 1);
        else
            frame[-1].lowest = MIN(frame[-1].lowest, frame->lowest);
    }
}

MpComponents *mp_components_find(const MpArcs *arcs, guint32 n_functions)
{
    MpComponents *found = g_new0(MpComponents, 1);
    g_autofree guint32 *visits = MP_NEW_ARRAY(guint32, n_functions);
    g_autofree MpFunctionId *pending = MP_NEW_ARRAY(MpFunctionId, n_functions);
    g_autofree Frame *path = MP_NEW_ARRAY(Frame, n_functions);
    Search search = { arcs, found, visits, pending, 0, path, 0 };

    found->of = MP_NEW_ARRAY(guint32, n_functions);
    found->first = MP_NEW_ARRAY(guint32, (gsize)n_functions + 1);
    found->members = MP_NEW_ARRAY(MpFunctionId, n_functions);
    for (MpFunctionId function = 0; function < n_functions; function++) {
        if (visits[function] == 0)
            search_from(&search, function);
    }
    return found;
}

void mp_components_free(MpComponents *components)
{
    g_free(components->of);
    g_free(components->first);
    g_free(components->members);
    g_free(components);
}
