/* The parts of a report in text, Markdown or CSV. */
#pragma once
#include "analyze/mp-categories.h"
#include "write/mp-report.h"
#include "write/mp-table.h"

/* What was read, and how far its figures can be trusted. */
void mp_list_summary(MpReport *report, MpDocument *document);

/* The part of that which says what the figures rest on: evidence, overhead and filters. */
void mp_list_method(MpReport *report, MpDocument *document);

/* With @numbered, each name ends in its call-graph entry's number. */
void mp_list_flat(MpReport *report, MpDocument *document, gboolean numbered);

/* The entries of the functions marked in @wanted, or of all if it is NULL. */
void mp_list_call_graph(MpReport *report, MpDocument *document, const guint8 *wanted);

/* The few hottest categories, if there are any. */
void mp_list_categories(MpReport *report, MpDocument *document);

void mp_list_latency(MpReport *report, MpDocument *document);

/* @rows and @lines are from mp_views_prepare. */
void mp_list_tree(MpReport *report, MpDocument *document, const GArray *rows);
void mp_list_source(MpReport *report, MpDocument *document, const GArray *lines);

/* Cells and lines that listings share. */

/* A line for the functions that @selection leaves out, if it leaves out any. */
void mp_list_left_out(const MpReport *report, MpDocument *document, const MpSelection *selection);

/* Three cells: an inclusive cost, marked if it is only an estimate, and its two bounds. */
void mp_cells_inclusive(MpTable *table, const MpReport *report, const MpBounds *bounds,
                        MpFunctionId function);

/* "Flat profile (words)" */
void mp_list_heading(const MpReport *report, MpDocument *document, const char *title);

/* "name <cycle 2> [8]", put together in @scratch. The number is there only with @numbering. */
void mp_cell_function(MpTable *table, const MpReport *report, MpFunctionId function,
                      const MpNumbering *numbering, GString *scratch);

/* "1,355+4,077" with a @joiner of '+'; just the first if the second is 0 or unknown. */
void mp_cell_calls(MpTable *table, gint64 first, char joiner, gint64 second);

/* A share of the total, in a tone that says how large it is. */
void mp_cell_share(MpTable *table, const MpReport *report, MpCost cost);

/* Whether any function's calls are known. */
gboolean mp_report_has_calls(const MpReport *report);
