/*
 * The calls from one function to another. Arcs are appended as they come, and repeats are merged
 * in bulk by one counting sort, which costs a fraction of a hash lookup for each arc.
 */
#pragma once
#include "model/mp-function.h"
#include "model/mp-metric.h"

typedef struct {
    MpFunctionId caller;
    MpFunctionId callee;
    gint64 calls; /* 0 where calls are not counted, and for an arc of a static call graph */
} MpArc;

/*
 * All zero is no arcs. Once merged, each pair occurs once, and the arcs from function f are
 * items[first[f]] up to items[first[f + 1]], in the order in which they first came.
 */
typedef struct {
    MpArc *items;
    guint32 count;
    gsize capacity;
    guint32 *first;
    guint32 merged_count;
} MpArcs;

void mp_arcs_grow(MpArcs *arcs);

/* The caller must see to it that all the calls together fit a gint64. Returns the arc's index. */
static inline guint32 mp_arcs_append(MpArcs *arcs, MpArc arc)
{
    if (arcs->count == arcs->capacity)
        mp_arcs_grow(arcs);
    arcs->items[arcs->count] = arc;
    return arcs->count++;
}

/* Finds or appends an arc, for a user that keeps an @index of them. Merging makes that stale. */
guint32 mp_arcs_intern(MpArcs *arcs, MpIndex *index, MpFunctionId caller, MpFunctionId callee);

/* Sorts and merges the arcs, and with them @costs, @n_costs columns that are indexed by arc. */
void mp_arcs_merge(MpArcs *arcs, guint32 n_functions, MpColumn *const *costs, guint n_costs);

void mp_arcs_clear(MpArcs *arcs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpArcs, mp_arcs_clear)

/* Merged arcs by callee: those into f are at indexes[first[f]] up to indexes[first[f + 1]]. */
typedef struct {
    guint32 *first;
    guint32 *indexes;
} MpCallers;

MpCallers *mp_callers_new(const MpArcs *arcs, guint32 n_functions);
void mp_callers_free(MpCallers *callers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpCallers, mp_callers_free)
