/* One thing that was measured, such as time or words allocated, with its cost in every place. */
#pragma once
#include "base/mp-unit.h"

/* What the input says about the cost of a function's callees. */
typedef enum {
    MP_EVIDENCE_NONE,      /* nothing: inclusive cost equals self cost */
    MP_EVIDENCE_ESTIMATED, /* call counts, by which cost is shared out */
    MP_EVIDENCE_ARCS,      /* the cost of each arc */
    MP_EVIDENCE_STACKS,    /* whole stacks */
} MpEvidence;

typedef enum {
    MP_KIND_EXACT,   /* counted: the same on every run */
    MP_KIND_SAMPLED, /* has sampling error, and drifts from run to run */
    MP_KIND_TIMED,   /* read from a clock, and drifts */
} MpKind;

/* The places that hold a cost. Each column is indexed like one array of the profile. */
typedef enum {
    MP_COLUMN_SELF,        /* by function; derived from the nodes where there are stacks */
    MP_COLUMN_INCLUSIVE,   /* by function: measured by the profiler; 0 where it was not */
    MP_COLUMN_ARC,         /* by arc: inclusive cost, measured, or estimated before filtering */
    MP_COLUMN_NODE,        /* by stack node: cost of samples that ended there */
    MP_COLUMN_LINE,        /* by line: self cost */
    MP_COLUMN_LINE_CALLED, /* by line: cost of the calls made from it */
    MP_COLUMN_CORRECTION,  /* by function: added to the inclusive cost that merged stacks give */
    MP_N_COLUMNS,
} MpColumnId;

/* Costs from index 0 to @capacity. Those past it are 0. */
typedef struct {
    gint64 *costs;
    gsize capacity;
    gint64 magnitude; /* sum of absolute values: while it fits, so does any sum of these costs */
} MpColumn;

/* Strings are static, or come from the profile's pool. */
typedef struct {
    const char *name;
    MpUnit unit;
    MpKind kind;
    gboolean kind_is_guessed; /* the input does not tell, so no verdict may rest on @kind */
    MpEvidence evidence;
    const char *description;    /* the input's own longer name, or NULL */
    gint64 period;              /* cost of one sample, or 0 */
    const char *samples_metric; /* the metric that counts this one's samples, or NULL */
    gint64 samples;             /* where neither of those gives their number; else 0 */
    double overhead;         /* the profiler's own cost per call, within the callee's self cost */
    double caller_overhead;  /* likewise, within the caller's */
    gint64 overhead_removed; /* what has been taken off for that */
    gint64 filtered_out;     /* what filters took off the total */
    gint64 unattributed;     /* cost in no function; derived where there are stacks */
    gint64 total;            /* derived by mp_profile_seal */
    MpColumn columns[MP_N_COLUMNS];

    /* By node: the sum of its samples' squared weights. NULL if all samples weigh the same. */
    double *squares;
    gsize n_squares;
} MpMetric;

const char *mp_evidence_name(MpEvidence evidence);
const char *mp_kind_name(MpKind kind);
gboolean mp_evidence_parse(MpText name, MpEvidence *out_evidence);
gboolean mp_kind_parse(MpText name, MpKind *out_kind);

void mp_column_reserve(MpColumn *column, gsize count);
void mp_column_clear(MpColumn *column);

static inline gint64 mp_column_get(const MpColumn *column, gsize index)
{
    return index < column->capacity ? column->costs[index] : 0;
}

/* Returns FALSE, and changes nothing, if the column's costs would add up past 2^63-1. */
G_GNUC_WARN_UNUSED_RESULT
static inline gboolean mp_column_add(MpColumn *column, gsize index, gint64 cost)
{
    gint64 magnitude;

    if (cost == G_MININT64 || __builtin_add_overflow(column->magnitude, ABS(cost), &magnitude))
        return FALSE;
    if (index >= column->capacity) {
        if (cost == 0)
            return TRUE;
        mp_column_reserve(column, index + 1);
    }
    column->magnitude = magnitude;
    column->costs[index] += cost;
    return TRUE;
}

static inline void mp_column_erase(MpColumn *column, gsize index)
{
    if (index < column->capacity) {
        column->magnitude -= ABS(column->costs[index]);
        column->costs[index] = 0;
    }
}

static inline gint64 mp_metric_get(const MpMetric *metric, MpColumnId column, gsize index)
{
    return mp_column_get(&metric->columns[column], index);
}

/* See mp_column_add. */
G_GNUC_WARN_UNUSED_RESULT
static inline gboolean mp_metric_add(MpMetric *metric, MpColumnId column, gsize index, gint64 cost)
{
    return mp_column_add(&metric->columns[column], index, cost);
}

/* Whether any cost was put in @column. */
static inline gboolean mp_metric_has(const MpMetric *metric, MpColumnId column)
{
    return metric->columns[column].magnitude != 0;
}

/* Once any node has squares, every node with cost needs them. See mp_metric_node_variance. */
void mp_metric_add_squares(MpMetric *metric, gsize node, double squares);

/* Multiplies every cost by @factor, which is positive. FALSE on overflow. */
G_GNUC_WARN_UNUSED_RESULT gboolean mp_metric_scale(MpMetric *metric, gint64 factor);

/* Moves to @decimals, which is no fewer than it has. FALSE on overflow. */
G_GNUC_WARN_UNUSED_RESULT gboolean mp_metric_set_decimals(MpMetric *metric, guint decimals);

/* The cost of one sample: the stated period, or a divisor that many different costs share, or 1. */
gint64 mp_metric_period(const MpMetric *metric);

void mp_metric_free(MpMetric *metric);
