/* One step of mp_transform: it reads a sealed profile, and builds a new one. */
#pragma once
#include "analyze/mp-analysis.h"

typedef struct MpReshape MpReshape;

/* Says what becomes of reshape->analysis, through the mp_reshape_add_ functions. */
typedef void (*MpReshapeGraphFunc)(MpReshape *reshape);

/* Arrays are by function of @from, unless they say otherwise. */
struct MpReshape {
    const MpProfile *from;

    /* What to do. Each may be NULL. */
    const guint8 *kept_roots; /* by node */
    const guint8 *focus, *ignore, *root, *leaf, *hide;
    const char *const *root_groups; /* by node: one frame of this name replaces each whole stack */
    MpReshapeGraphFunc graph_func;  /* for metrics without stacks; with NULL they are copied */
    gboolean groups;                /* calls within a group vanish, and so do source lines */
    gboolean collapses;             /* recursion */

    /* From mp_reshape_start on. */
    MpProfile *to;
    MpFunctionId *ids; /* each function's place in @to */
    guint8 *trimmed;   /* it lost some of its calls */
    gboolean overflowed;

    /* While @graph_func runs. */
    gboolean gives_calls; /* metrics share their arcs, so calls are taken from one of them */
    const MpAnalysis *analysis;
    MpMetric *metric; /* of @to */
    MpIndex arc_index;
};

/* Makes @to with no functions. Then mp_reshape_map must be called for each one. */
void mp_reshape_start(MpReshape *reshape);

/* Puts the function that @key identifies in the place of @function; with NULL, a copy of it. */
MpFunction *mp_reshape_map(MpReshape *reshape, MpFunctionId function, const MpFunctionKey *key);

/* Returns: (transfer full): @to, filled in and sealed; or NULL if a sum overflows. */
MpProfile *mp_reshape_finish(MpReshape *reshape, GError **error);

/* All three steps, with each function in its own place. */
MpProfile *mp_reshape(MpReshape *reshape, GError **error);

/* Returns: (transfer full): a copy of @profile, with the same function ids. */
static inline MpProfile *mp_reshape_copy(const MpProfile *profile, GError **error)
{
    return mp_reshape(&(MpReshape){ .from = profile }, error);
}

/* @column is by function. With MP_NONE for @function, the cost is in no function. */
void mp_reshape_add_cost(MpReshape *reshape, MpColumnId column, MpFunctionId function, gint64 cost);
void mp_reshape_add_arc(MpReshape *reshape, MpArc arc, MpCost cost);

/* What an arc carries; within a cycle, what was measured on it. Costs in and out then balance. */
MpCost mp_reshape_arc_cost(const MpAnalysis *analysis, guint32 index);

/* @whole times @fraction, rounded, and never beyond @whole. */
gint64 mp_part_of(gint64 whole, double fraction);

/* For mp_reshape_finish. */
void mp_reshape_copy_stacks(MpReshape *reshape);

/* Copies @metric, which has no stacks. */
void mp_reshape_graph_copy(MpReshape *reshape, const MpMetric *metric);

/* Graph functions. They work in proportion. */
void mp_reshape_graph_select(MpReshape *reshape); /* any one filter but @hide */
void mp_reshape_graph_hide(MpReshape *reshape);

/*
 * Returns: (transfer full): @profile with each group as one function. @key is "function",
 * "category", "file", "object" or a label.
 */
MpProfile *mp_group_by(const MpProfile *profile, const char *key, GError **error);

/* Returns: (transfer full): @profile with each function f merged into @into[f]. Ids are kept. */
MpProfile *mp_merge_functions(const MpProfile *profile, const MpFunctionId *into, GError **error);

/* Strings are interned in one pool. */
typedef struct {
    const char *key;    /* functions with one key are merged, if any of them @replaces */
    const char *symbol; /* for the result; of several, the first in strcmp's order */
    gboolean replaces;
} MpNewName;

/* Returns: (transfer full): @profile under @names, by function. @groups is as in MpReshape. */
MpProfile *mp_merge_by_name(const MpProfile *profile, const MpNewName *names, gboolean groups,
                            GError **error);

/* Returns: (transfer full): @profile with each "s/RE/TEXT/" in @texts applied and noted. */
MpProfile *mp_rename(const MpProfile *profile, const GPtrArray *texts, gboolean demangle,
                     GError **error);

/* Takes each metric's overhead off its costs, in place, never below zero, and seals @profile. */
gboolean mp_remove_overhead(MpProfile *profile, GError **error);
