/* The entries of a call graph, and the callers, callees and members that each lists. */
#pragma once
#include "view/mp-report.h"

/* A function, or a cycle as a whole. */
typedef struct {
    MpFunctionId function; /* MP_NONE for a cycle */
    guint32 cycle;         /* then an index into the analysis's cycles */
} MpEntry;

typedef enum {
    MP_CALLERS,
    MP_CALLEES,
    MP_CALLEES_AND_SELF, /* with direct recursion */
    MP_MEMBERS,          /* of a cycle */
} MpRelation;

/* The arcs between an entry and one function; or one member of a cycle. */
typedef struct {
    MpFunctionId function;
    gboolean inner;          /* the arc stays within a cycle */
    MpCost cost;             /* NaN for an inner arc that was not measured */
    gboolean is_overcounted; /* recursion counted the same work in that cost more than once */
    gint64 calls;
    gint64 of_calls; /* all the calls that share the callee's cost; 0 for none */

    /* Private. */
    gboolean hidden;
    guint32 number;
    double key;
} MpNeighbour;

typedef struct {
    const MpNeighbour *items; /* hottest first */
    guint count;
    guint shown;        /* how many of the first pass the query's top and threshold */
    MpCost hidden_cost; /* of the others; NaN if that is not known */
} MpNeighbours;

/* Returns: (transfer none): valid until the next call. Does not use the query's sort. */
MpNeighbours mp_report_neighbours(MpReport *report, const MpQuery *query, MpEntry entry,
                                  MpRelation relation);

/* Returns: (transfer full): MpEntry items for @selection, and for cycles if @with_cycles. */
GArray *mp_report_entries(MpReport *report, const MpSelection *selection, gboolean with_cycles);

/* Starts fetching the data of the entries that follow @next, of which there are @left. */
void mp_report_prefetch_entries(MpReport *report, const MpEntry *next, guint left);
