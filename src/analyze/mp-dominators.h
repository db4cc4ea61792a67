/* A function dominates another if every path of calls to the other leads through it. */
#pragma once
#include "model/mp-arcs.h"

/*
 * Returns: (transfer full): for each function, the sum of @self over the functions that it
 * dominates, itself included. Paths start at those marked in @is_root, and must reach them all.
 */
gint64 *mp_dominated_costs(const MpArcs *arcs, guint32 n_functions, const guint8 *is_root,
                           const gint64 *self);
