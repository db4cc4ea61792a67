/* What the writers of diff and check share. */
#pragma once
#include "analyze/compare/mp-cause.h"
#include "analyze/compare/mp-gate.h"
#include "analyze/compare/mp-percentile.h"
#include "analyze/mp-bounds.h"
#include "write/mp-table.h"
#include "write/mp-writers.h"

/* What every such writer is given. */
typedef struct MpComparisonReport {
    const MpComparison *comparison;
    const MpGate *gate;   /* NULL for diff */
    const GArray *causes; /* MpCause; see mp_comparison_report_causes */
    gboolean allows_inconclusive;
    gboolean latency; /* list percentiles in the place of costs */
    gint64 top;       /* 0 for as many rows as suit the format */
    MpCost threshold; /* the least change of self cost that gets a row */
    MpSortKey sort;   /* by the change of that figure */
} MpComparisonReport;

gboolean mp_write_comparison_text(const MpComparisonReport *report, MpOutput *out, GError **error);
gboolean mp_write_comparison_markdown(const MpComparisonReport *report, MpOutput *out,
                                      GError **error);
gboolean mp_write_comparison_csv(const MpComparisonReport *report, MpOutput *out, GError **error);
gboolean mp_write_comparison_json(const MpComparisonReport *report, MpOutput *out, GError **error);
gboolean mp_write_comparison_junit(const MpComparisonReport *report, MpOutput *out, GError **error);

/* The rows that a listing shows, and what --top and --threshold left out. */
typedef struct {
    GArray *rows; /* guint32 */
    guint32 left_out;
    MpCost left_out_self[MP_N_SIDES];

    /* Private. */
    MpBounds *bounds[MP_N_SIDES];
} MpRowSelection;

/*
 * The rows that pass --threshold and --top, in the order of --sort. Without --top, there are at
 * most @default_count, unless that is 0, and none is an unchanged function with no cost.
 */
MpRowSelection mp_comparison_select(const MpComparisonReport *report, guint32 default_count);
void mp_row_selection_clear(MpRowSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpRowSelection, mp_row_selection_clear)

/* Whether the true inclusive cost of @row, which is selected, may differ from the listed one. */
gboolean mp_row_is_estimate(const MpRowSelection *selection, const MpRow *row, MpSideId side);

static inline gboolean mp_row_has_estimate(const MpRowSelection *selection, const MpRow *row)
{
    return mp_row_is_estimate(selection, row, MP_BASE) ||
           mp_row_is_estimate(selection, row, MP_NEW);
}

/* "new" or "vanished"; NULL for a function that both sides have. */
const char *mp_row_status(const MpComparison *comparison, const MpRow *row);

/* Returns: (transfer full): the causes for a report. @gate may be NULL. */
GArray *mp_comparison_report_causes(const MpComparison *comparison, const MpGate *gate);

/* Returns: (transfer container): the names of the new side's other metrics that have cost. */
GPtrArray *mp_comparison_other_metrics(const MpComparison *comparison);

static const guint MP_PERCENTILES[] = { 50, 90, 99 };

MpPercentile mp_row_percentile(const MpComparison *comparison, const MpRow *row, MpSideId side,
                               guint percent);
gboolean mp_row_has_latency(const MpComparison *comparison, const MpRow *row);

/* A mean per run, with decimals only if it is small and not whole. NaN is blank. */
void mp_cell_per_run(MpTable *table, MpCost cost);

/* Likewise with its sign, and in colour if it is more than @noise. */
void mp_cell_change(MpTable *table, MpCost change, double noise, gboolean is_estimate);

/* @rows holds guint32 items. */
void mp_write_latency_changes(const MpComparison *comparison, const GArray *rows,
                              MpDocument *document);
