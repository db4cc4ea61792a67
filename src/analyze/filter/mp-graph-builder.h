/* New self costs and arcs for a profile, collected while its old ones are still being read. */
#pragma once
#include "analyze/mp-analysis.h"

typedef struct MpGraphBuilder MpGraphBuilder;

/* Says what becomes of the metric that @analysis is of, through the functions below. */
typedef void (*MpRedrawFunc)(MpGraphBuilder *builder, const MpAnalysis *analysis,
                             gconstpointer data);

/*
 * Has @redraw builder each metric without stacks, and puts the result in the profile. Measured
 * inclusive costs become unknown, unless drafted again. FALSE if a sum overflows.
 */
gboolean mp_graph_redraw(MpProfile *profile, MpRedrawFunc redraw, gconstpointer data);

/* With MP_NONE for @function, the cost is in no function. */
void mp_draft_add_self(MpGraphBuilder *builder, MpFunctionId function, gint64 cost);

void mp_draft_add_inclusive(MpGraphBuilder *builder, MpFunctionId function, gint64 cost);

/* Metrics share their arcs, so calls are taken from one alone: the default, if it has arcs. */
void mp_draft_add_arc(MpGraphBuilder *builder, MpArc arc, MpCost cost);

/* Whether this metric is that one. */
gboolean mp_draft_leads(const MpGraphBuilder *builder);

/* @whole times @fraction, rounded, and never beyond @whole. */
gint64 mp_part_of(gint64 whole, double fraction);
