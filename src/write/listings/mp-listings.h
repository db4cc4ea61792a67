/* The parts of a report in text, Markdown or CSV. */
#pragma once
#include "view/mp-fields.h"
#include "write/mp-table.h"

/* What was read, and how far its figures can be trusted. */
void mp_list_summary(MpReport *report, MpDocument *document);

/* The part of that which says what the figures rest on: evidence, overhead and filters. */
void mp_list_method(MpReport *report, const MpQuery *query, MpDocument *document);

/* With @numbered, each name ends in its call-graph entry's number. */
void mp_list_flat(MpReport *report, MpDocument *document, gboolean numbered);

/* The entries of the functions marked in @wanted, or of all if it is NULL. */
void mp_list_call_graph(MpReport *report, MpDocument *document, const guint8 *wanted);

/* The few hottest categories, if there are any. */
void mp_list_categories(MpReport *report, MpDocument *document);

void mp_list_latency(MpReport *report, MpDocument *document);

/* @rows and @lines are from mp_request_prepare. */
void mp_list_tree(MpReport *report, MpDocument *document, const GArray *rows);
void mp_list_source(MpReport *report, MpDocument *document, const GArray *lines);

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

/* "name <cycle 2> [8]", with the number of its entry only if @numbered. */
void mp_cell_function(MpTable *table, MpReport *report, MpFunctionId function, gboolean numbered);

/* "1,355+4,077" with a @joiner of '+'; just the first if the second is 0 or unknown. */
void mp_cell_calls(MpTable *table, gint64 first, char joiner, gint64 second);

/* A share of the total, in a tone that says how large it is. */
void mp_cell_share(MpTable *table, const MpReport *report, MpCost cost);
