/* Lean's `trace.profiler`: indented trees of "[CLASS] [VALUE] MESSAGE", with inclusive values. */
#pragma once
#include "read/logs/mp-log.h"

#define MP_HEARTBEATS "heartbeats"

typedef struct MpLeanTrace MpLeanTrace;

/* The metric of Lean's trees, whether they come as text or as JSON. */
MpMetric mp_lean_trace_metric(gboolean in_heartbeats);

MpLeanTrace *mp_lean_trace_new(MpLog *log);
void mp_lean_trace_free(MpLeanTrace *trace);

/* A line that has "[" after its indentation. */
typedef struct {
    gsize indent;
    MpText trace_class;
    gint64 value; /* in millionths, or MP_UNKNOWN if the node is not timed */
    gboolean has_unit;
    MpText message;     /* its first line */
    MpLogSource source; /* of the message that the tree is in */
} MpLeanNode;

/* Whether @text, which came after @indent spaces, has the shape of a node. */
gboolean mp_lean_parse_node(MpText text, gsize indent, MpLeanNode *out_node);

/* Adds the node on the current line. @file, which may be empty, is what Lean was compiling. */
void mp_lean_trace_add(MpLeanTrace *trace, const MpLeanNode *node, MpText file);

/* No later node belongs to the current tree. */
void mp_lean_trace_end_tree(MpLeanTrace *trace);

/* Decides the unit, which only the whole log can tell, and adds the costs to the profile. */
void mp_lean_trace_finish(MpLeanTrace *trace);
