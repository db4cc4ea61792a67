/*
 * The semi-NCA algorithm of Georgiadis, without recursion. Vertices are numbered in the order of a
 * depth-first search from an added root, 0, that calls every real root. Going from the last to the
 * first, each gets its semidominator: the earliest vertex from which a path of later ones leads to
 * it. Its immediate dominator is then the nearest ancestor that is no later than that.
 */
#include "analyze/mp-dominators.h"

typedef struct {
    guint32 ancestor; /* the parent at first; shortened as the search goes on */
    guint32 best;     /* the earliest semidominator on the way up to @ancestor */
} Link;

/* Arrays are by vertex. */
typedef struct {
    guint32 count;
    MpFunctionId *functions;
    guint32 *parents;
    guint32 *earliest; /* the earliest caller that was reached before it; later the semidominator */
    guint32 *last_late; /* one more than the index in @late of a caller that was reached after it */
    Link *late;         /* a list: the next index in .ancestor, and the caller in .best */
    guint32 n_late;
    guint32 *stack;
} Search;

static guint32 reach(Search *search, MpFunctionId function, guint32 parent)
{
    guint32 vertex = search->count++;

    search->functions[vertex] = function;
    search->parents[vertex] = search->earliest[vertex] = parent;
    return vertex;
}

static void note_caller(Search *search, guint32 caller, guint32 callee)
{
    if (caller < callee) {
        search->earliest[callee] = MIN(search->earliest[callee], caller);
    } else if (caller > callee) {
        search->late[search->n_late++] = (Link){ search->last_late[callee], caller };
        search->last_late[callee] = search->n_late;
    }
}

static void search_from(Search *search, const MpArcs *arcs, MpFunctionId root, guint32 *vertices)
{
    guint32 *next_arcs = search->stack;
    guint32 vertex = vertices[root] = reach(search, root, 0);

    next_arcs[vertex] = arcs->first[root];
    while (vertex != 0) {
        if (next_arcs[vertex] == arcs->first[search->functions[vertex] + 1]) {
            vertex = search->parents[vertex];
            continue;
        }

        MpFunctionId callee = arcs->items[next_arcs[vertex]++].callee;
        if (vertices[callee] != 0) {
            note_caller(search, vertex, vertices[callee]);
            continue;
        }
        vertex = vertices[callee] = reach(search, callee, vertex);
        next_arcs[vertex] = arcs->first[callee];
        for (guint32 i = arcs->first[callee]; i < arcs->first[callee + 1]; i++) {
            mp_prefetch(&vertices[arcs->items[i].callee]);
            mp_prefetch(&arcs->first[arcs->items[i].callee]);
        }
    }
}

/* The earliest semidominator among @vertex and those of its ancestors that are after @last. */
static guint32 best_above(Link *links, guint32 *stack, guint32 vertex, guint32 last)
{
    guint32 depth = 0;

    for (guint32 at = vertex; links[at].ancestor > last; at = links[at].ancestor)
        stack[depth++] = at;
    while (depth > 0) {
        Link *link = &links[stack[--depth]];
        Link above = links[link->ancestor];

        *link = (Link){ above.ancestor, MIN(link->best, above.best) };
    }
    return links[vertex].best;
}

static void find_semidominators(Search *search)
{
    g_autofree Link *links = MP_NEW_ARRAY(Link, search->count);

    for (guint32 vertex = search->count; vertex-- > 1;) {
        guint32 best = search->earliest[vertex];

        for (guint32 i = search->last_late[vertex]; i != 0 && best != 0;) {
            best = MIN(best, best_above(links, search->stack, search->late[i - 1].best, vertex));
            i = search->late[i - 1].ancestor;
        }
        search->earliest[vertex] = best;
        links[vertex] = (Link){ search->parents[vertex], best };
    }
}

/* Each vertex keeps a second, longer link up the tree, so that no climb is linear in its depth. */
static void turn_parents_into_dominators(Search *search)
{
    guint32 *dominators = search->parents;
    guint32 *jumps = search->stack;
    guint32 *depths = search->last_late;

    jumps[0] = depths[0] = 0;
    for (guint32 vertex = 1; vertex < search->count; vertex++) {
        guint32 last = search->earliest[vertex];
        guint32 at = last == 0 ? 0 : dominators[vertex];

        while (at > last)
            at = jumps[at] > last ? jumps[at] : dominators[at];

        guint32 far = jumps[at];
        dominators[vertex] = at;
        depths[vertex] = depths[at] + 1;
        jumps[vertex] =
            depths[at] - depths[far] == depths[far] - depths[jumps[far]] ? jumps[far] : at;
    }
}

gint64 *mp_dominated_costs(const MpArcs *arcs, guint32 n_functions, const guint8 *is_root,
                           const gint64 *self)
{
    gsize size = (gsize)n_functions + 1;
    g_autofree guint32 *vertices = MP_NEW_ARRAY(guint32, size);
    g_autofree guint32 *columns = MP_NEW_ARRAY(guint32, 5 * size);
    g_autofree Link *late = MP_NEW_ARRAY(Link, arcs->count);
    g_autofree gint64 *sums = MP_NEW_ARRAY(gint64, size);
    gint64 *dominated = MP_NEW_ARRAY(gint64, n_functions);
    Search search = { .count = 1,
                      .functions = columns,
                      .parents = columns + size,
                      .earliest = columns + 2 * size,
                      .last_late = columns + 3 * size,
                      .stack = columns + 4 * size,
                      .late = late };

    for (MpFunctionId id = 0; id < n_functions; id++) {
        if (is_root[id] && vertices[id] == 0)
            search_from(&search, arcs, id, vertices);
        else if (is_root[id])
            search.earliest[vertices[id]] = 0;
    }
    find_semidominators(&search);
    turn_parents_into_dominators(&search);
    for (guint32 vertex = search.count; vertex-- > 1;) {
        sums[vertex] += self[search.functions[vertex]];
        sums[search.parents[vertex]] += sums[vertex];
        dominated[search.functions[vertex]] = sums[vertex];
    }
    return dominated;
}
