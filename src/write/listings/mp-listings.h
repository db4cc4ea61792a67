/* The parts of a report in text, Markdown or CSV. */
#pragma once
#include "view/mp-fields.h"
#include "view/mp-groups.h"
#include "write/mp-table.h"

#define MP_OVERVIEW_LINES 100

/* What was read, and how far its figures can be trusted. */
void mp_list_summary(MpReport *report, MpDocument *document);

/* The part of that which says what the figures rest on: evidence, overhead and filters. */
void mp_list_method(MpReport *report, const MpQuery *query, MpDocument *document);

/* Whether the whole flat profile and call graph take about MP_OVERVIEW_LINES lines at most. */
gboolean mp_report_is_small(const MpReport *report);

void mp_list_overview(MpReport *report, MpDocument *document);

/* A table with no heading. With @numbered, each name ends in the number of its entry. */
void mp_list_functions(MpReport *report, MpDocument *document, const MpSelection *selection,
                       gboolean numbered);

/* The entries of the functions marked in @wanted, or of all if it is NULL. */
void mp_list_call_graph(MpReport *report, MpDocument *document, const MpQuery *query,
                        const guint8 *wanted);

/* The entries of @selection alone, with no heading and no numbers. */
void mp_list_entries(MpReport *report, MpDocument *document, const MpSelection *selection);

/* The hottest categories, if there are any; or objects or threads, if there are several. */
void mp_list_groups(MpReport *report, MpDocument *document, MpGroupKind kind, guint max_rows);

void mp_list_latency(MpReport *report, MpDocument *document, const MpQuery *query,
                     gboolean with_buckets);

/* @rows and @lines are from mp_request_prepare. */
void mp_list_tree(MpReport *report, MpDocument *document, const GArray *rows);
void mp_list_source(MpReport *report, MpDocument *document, const GArray *lines);
void mp_list_hot_lines(MpReport *report, MpDocument *document, const GArray *lines);

/* Cells and lines that listings share. */

/* A line for the functions that @selection leaves out, if it leaves out any. */
void mp_list_left_out(const MpReport *report, MpDocument *document, const MpSelection *selection);

/* Returns: (transfer full): "(3 more callers)" */
char *mp_describe_more(gint64 count, const char *noun);

/* The column of @field; it is hidden where the profile or @query gives it nothing to show. */
MpTableColumn mp_field_column(const MpReport *report, const MpQuery *query, MpField field);

/* For people, an estimate gets a "~", and self calls follow the calls. */
void mp_cell_field(MpTable *table, const MpReport *report, const MpBounds *bounds, MpField field,
                   MpFunctionId function);

/* "Flat profile (words)" */
void mp_list_heading(const MpReport *report, MpDocument *document, const char *title);

/* Returns: (transfer none): the name to show people, or the full one for CSV. */
const char *mp_table_name(const MpTable *table, const MpReport *report, MpFunctionId function);

/* A cost, which people see with a "~" if it @is_estimate. */
void mp_cell_estimate(MpTable *table, MpCost cost, gboolean is_estimate);

/* @text, cut to about @columns with an ellipsis for people. */
void mp_cell_cut(MpTable *table, const char *text, glong columns);

/* The short name of @object, which may be NULL, cut likewise. */
void mp_cell_object(MpTable *table, const char *object, glong columns);

/* Appends "name (inlined) <cycle 2>". */
void mp_append_function(GString *text, const MpReport *report, MpFunctionId function);

/* That, and if @numbered the number of its entry: "[8]". */
void mp_cell_function(MpTable *table, MpReport *report, MpFunctionId function, gboolean numbered);

/* "1,355+4,077" with a @joiner of '+'; just the first if the second is 0 or unknown. */
void mp_cell_calls(MpTable *table, gint64 first, char joiner, gint64 second);

/* A share of the total, in a tone that says how large it is. */
void mp_cell_share(MpTable *table, const MpReport *report, MpCost cost);
