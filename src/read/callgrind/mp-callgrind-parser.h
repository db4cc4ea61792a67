/* The state of the Callgrind reader, which its header lines and its body lines both change. */
#pragma once
#include "read/callgrind/mp-callgrind-fields.h"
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
    gboolean starts_with_command;
    gboolean writes_exact_totals;
    gboolean awaits_totals;  /* the producer began a part, and always ends one with "totals:" */
    gboolean awaits_summary; /* there was no "summary:" since "events:" */
    gint64 promised;         /* the first event's total, by a header line of this part; or 0 */
    gint64 n_blocks;         /* in this part */
    gboolean skips_thread;   /* --where leaves this part out */
    gboolean has_headers;
    gboolean counts_are_placeholders;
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
    gboolean lost_block; /* its costs are skipped, as after a damaged "fn=" line */
    MpFunctionId function;
    MpRawName callee;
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

/* Reads the costs at @at into parser->costs. Returns the line's LF, or NULL with an error. */
static inline const char *mp_callgrind_read_costs(MpCallgrindParser *parser, const char *at,
                                                  guint *out_count, GError **error)
{
    guint n_columns = parser->graph.events.n_columns;
    guint count = 0;

    for (; *at != '\n'; count++) {
        if (count < n_columns && mp_field_take_cost(&at, &parser->costs[count]))
            continue;
        mp_fail_expected(error, mp_callgrind_position(parser),
                         count < n_columns ? "a cost, a whole number below 2^63"
                                           : "no more costs than there are events",
                         count < n_columns ? mp_field_at(at) : mp_rest_of_line(at));
        return NULL;
    }
    *out_count = count;
    return at;
}

static inline gboolean mp_callgrind_close_block(MpCallgrindParser *parser, GError **error)
{
    parser->in_block = parser->lost_block = FALSE;
    return mp_callgrind_graph_close(&parser->graph) ||
           mp_fail_overflow(error, mp_callgrind_position(parser));
}

/* In mp-callgrind-header.c. @line is a header line or a comment, followed by its line end. */
gboolean mp_callgrind_read_header(MpCallgrindParser *parser, MpText line, GError **error);
gboolean mp_callgrind_recognise(MpText head);
gboolean mp_callgrind_is_cachegrind(const MpCallgrindParser *parser);

/* Fails, or under --keep-going warns, if the part that has just been read is not whole. */
gboolean mp_callgrind_end_part(MpCallgrindParser *parser, GError **error);

/* In mp-callgrind-body.c. Reads the input to its end. */
gboolean mp_callgrind_read_lines(MpCallgrindParser *parser, GError **error);
