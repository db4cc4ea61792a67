/* The writers of diff and check. A new format is one module and one table row. */
#pragma once
#include "analyze/mp-gate.h"
#include "write/mp-json.h"
#include "write/mp-writers.h"

/* What every such writer is given. */
typedef struct {
    const MpComparison *comparison;
    const MpGate *gate; /* NULL for diff */
    gint64 top;         /* 0 for as many rows as suit the format */
    MpCost threshold;   /* the least change of self cost that gets a row */
} MpComparisonReport;

typedef struct {
    MpWriter traits; /* all but its function */
    gboolean needs_gate;
    gboolean (*write)(const MpComparisonReport *report, MpOutput *out, GError **error);
} MpComparisonWriter;

extern const MpComparisonWriter mp_text_comparison_writer;
extern const MpComparisonWriter mp_markdown_comparison_writer;
extern const MpComparisonWriter mp_json_comparison_writer;
extern const MpComparisonWriter mp_csv_comparison_writer;
extern const MpComparisonWriter mp_junit_comparison_writer;
extern const MpComparisonWriter mp_svg_comparison_writer;
extern const MpComparisonWriter mp_html_comparison_writer;

/* Returns: (nullable): the writer at @index in the table; NULL past its end. */
const MpComparisonWriter *mp_comparison_writer_at(gsize index);

/* As mp_writer_choose, with text as the usual one. */
const MpComparisonWriter *mp_comparison_writer_choose(const char *format, const char *path,
                                                      gboolean has_gate, GError **error);

/* How many of the first rows pass --threshold and --top, or without that @usual; 0 is all. */
guint32 mp_comparison_report_rows(const MpComparisonReport *report, guint32 usual);

/* The object that data/comparison.schema.json describes, as one value of @json. */
void mp_json_comparison(MpJson *json, const char *key, const MpComparisonReport *report);
