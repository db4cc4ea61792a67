/* The strongly connected components of a call graph. One of two or more functions is a cycle. */
#pragma once
#include "model/mp-arcs.h"

/*
 * Components are numbered callees first: an arc never leads to a higher number than it left.
 * Those of component c are members[first[c]] up to members[first[c + 1]], and the first of them
 * is the one that the search reached first.
 */
typedef struct {
    guint32 count;
    guint32 *of; /* by function */
    guint32 *first;
    MpFunctionId *members;
} MpComponents;

/* Searches from each function in turn, and follows a caller's merged @arcs newest first. */
MpComponents *mp_components_find(const MpArcs *arcs, guint32 n_functions);
void mp_components_free(MpComponents *components);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpComponents, mp_components_free)

static inline guint32 mp_component_size(const MpComponents *components, guint32 component)
{
    return components->first[component + 1] - components->first[component];
}
