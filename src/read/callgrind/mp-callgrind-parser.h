/* The state that the two halves of the Callgrind reader share: the header's, and the body's. */
#pragma once
#include "read/callgrind/mp-callgrind-graph.h"
#include "read/callgrind/mp-callgrind-names.h"
#include "read/mp-reader.h"

enum {
    MP_MAX_POSITIONS = 3 /* instr, bb and line */
};

/* What the next cost line holds. */
typedef enum {
    MP_NEXT_SELF,
    MP_NEXT_CALL,
    MP_NEXT_LOST_CALL, /* the cost of a call whose other lines were damaged */
} MpNextCost;

typedef struct {
    MpReading *reading;
    gboolean needs_lines; /* else @positions are not kept up */
    MpCallgrindGraph graph;

    /* From header lines. */
    guint n_positions;
    guint line_position; /* which of them is the line; MP_MAX_POSITIONS if none is */
    gboolean in_command; /* lines that are nothing else are more of "cmd:" */
    gboolean simulates_cache;
    gboolean awaits_totals;  /* Callgrind began a part, and always ends one with "totals:" */
    gboolean awaits_summary; /* there was no "summary:" since "events:" */
    gboolean counts_are_placeholders;
    gboolean totals_differ;
    gsize totals_line; /* where the last part ended */

    /* From body lines. Strings are interned, and NULL where unknown. */
    MpStrings *names;    /* the pool of function names, suffixes and all */
    const char *unknown; /* MP_CALLGRIND_UNKNOWN, in the pool of files and objects */
    MpIdTable object_ids, file_ids, function_ids;
    guint32 last_id; /* of the name just read, or 0 */
    const char *object;
    const char *function_file; /* by "fl=" */
    const char *file;          /* of the cost lines: the function's, or one inlined into it */
    gboolean has_function_file;
    gboolean in_block;
    gboolean lost_block; /* its "fn=" line was damaged, so its costs are nobody's */
    MpFunctionId function;
    MpSpelling callee;
    gboolean has_callee_object, has_callee_file;
    gboolean lost_callee;
    MpNextCost next;
    gint64 calls;
    guint64 positions[MP_MAX_POSITIONS];
    gint64 costs[MP_MAX_METRICS]; /* of the line being read */
} MpCallgrindParser;

static inline MpPosition mp_callgrind_position(const MpCallgrindParser *parser)
{
    return mp_input_position(parser->reading->input);
}

/* Reads the input to its end, and hands each line that is not of the body to the header's half. */
gboolean mp_callgrind_read_lines(MpCallgrindParser *parser, GError **error);

/* Reads the costs from @at to the next LF into parser->costs. */
gboolean mp_callgrind_read_costs(MpCallgrindParser *parser, const char *at, guint *out_count,
                                 GError **error);

gboolean mp_callgrind_close_block(MpCallgrindParser *parser, GError **error);

/* Reads a header line or a comment. @line is followed by its line end. */
gboolean mp_callgrind_read_header(MpCallgrindParser *parser, MpText line, GError **error);
