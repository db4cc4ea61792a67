/*
 * Turns the blocks of a Callgrind file into functions and arcs. A block is what lies between one
 * "fn=" line and the next. Recursion levels and caller contexts are folded into their function,
 * which keeps the exact inclusive cost wherever the producer's way of writing allows.
 */
#pragma once
#include "read/callgrind/mp-call-log.h"
#include "read/callgrind/mp-callgrind-events.h"

typedef enum {
    MP_PRODUCER_UNNAMED, /* the file has no "creator:" line */
    MP_PRODUCER_CALLGRIND,
    MP_PRODUCER_XDEBUG,
    MP_PRODUCER_OTHER,
} MpProducer;

/* A function as the file names it. The strings are interned; only @name is never NULL. */
typedef struct {
    const char *object;
    const char *file;
    const char *name;
    guint32 id; /* the file's for @name, or 0: a hint, and no part of the identity */
} MpRawName;

/* What a raw name stands for. */
typedef struct {
    const char *object, *file, *name;
    MpFunctionId function; /* MP_NONE for what lies outside every function */
    gboolean is_nested;    /* a recursion level below the outermost */
} MpContext;

/* Arrays are by column of @events. */
typedef struct {
    MpProducer producer;
    MpEvents events;
    gint64 self[MP_MAX_METRICS];        /* of the open block; the parser adds to it */
    gint64 part_totals[MP_MAX_METRICS]; /* of closed blocks; the parser resets it */

    /* Private. */
    MpProfile *profile;
    const char *thread;
    GArray *contexts;
    MpIndex context_index, arc_index;
    gboolean has_repeats; /* some function has had a second block */
    MpContext *by_id;     /* the context last found for each id, less its high bits */
    guint32 id_mask;
    GByteArray *marks; /* by function */
    MpContext block;   /* its name is NULL if none is open */
    gint64 called[MP_MAX_METRICS];
    guint32 n_callees, callees_hash;
    gboolean has_levels;
    gboolean lost_inclusive;
    MpCallLog *log;
    guint n_logged_costs;
} MpCallgrindGraph;

void mp_callgrind_graph_init(MpCallgrindGraph *graph, MpProfile *profile);
void mp_callgrind_graph_clear(MpCallgrindGraph *graph);

/* Returns the block's function. The last block must have been closed. */
MpFunctionId mp_callgrind_graph_open(MpCallgrindGraph *graph, const MpRawName *raw);

/* Keeps the functions of later blocks apart, with the interned @thread as their category. */
void mp_callgrind_graph_set_thread(MpCallgrindGraph *graph, const char *thread);

/* Makes the open block hold the cost that is in no function, and calls from nowhere known. */
void mp_callgrind_graph_set_outside(MpCallgrindGraph *graph);

/*
 * The rest return FALSE if a sum overflows. Where they take @costs, those are for the first
 * @n_costs columns, and a block is open.
 */

/* Does nothing if no block is open. Call it before the columns change. */
G_GNUC_WARN_UNUSED_RESULT gboolean mp_callgrind_graph_close(MpCallgrindGraph *graph);

/* @line is the index of the call site in the profile's lines, or MP_NONE. */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_callgrind_graph_call(MpCallgrindGraph *graph, const MpRawName *callee, gint64 calls,
                                 guint32 line, const gint64 *costs, guint n_costs);

G_GNUC_WARN_UNUSED_RESULT
gboolean mp_callgrind_graph_add(MpCallgrindGraph *graph, MpColumnId column, guint32 index,
                                const gint64 *costs, guint n_costs);

/* After the last block is closed: decides who was called, and which inclusive costs are exact. */
gboolean mp_callgrind_graph_finish(MpCallgrindGraph *graph, MpPosition at, GError **error);
