/* What the pictures share: fitting text into a given width, captions, and the costs of arcs. */
#pragma once
#include "view/mp-report.h"
#include "write/mp-document.h"

/*
 * Sets @out to @name as a terminal would show it, cut to @columns with an ellipsis if need be.
 * It has still to be escaped for its format.
 */
void mp_fit_name(GString *out, const char *name, gsize columns);

/* Likewise, but first drops the class or the path before the name: "…scan", and not "lexer<…". */
void mp_fit_label(GString *out, const char *name, gsize columns);

/* Breaks @text, which is UTF-8, at spaces where it can. Returns: (transfer full): the lines. */
GPtrArray *mp_wrap_text(const char *text, gsize columns);

/* Returns: (transfer full): the lines of the summary that opens the text report. */
GPtrArray *mp_caption_of_report(MpReport *report);

/* Returns: (transfer full): a line for each MpSentence, and then @warnings, which may be NULL. */
GPtrArray *mp_caption_of_sentences(const GArray *sentences, const GPtrArray *warnings);

/* The cost to show on an arc; NaN for one within a recursion that was not measured. */
MpCost mp_shown_arc_cost(const MpAnalysis *analysis, guint32 index);

/* How much an arc matters, where there is not room for all. */
double mp_shown_arc_weight(const MpAnalysis *analysis, guint32 index);

/* Whether arcs carry shares of their callee's cost, as opposed to what was measured on them. */
gboolean mp_arcs_are_shares(const MpAnalysis *analysis);

/* Returns: (transfer full): "1.25 s (38.4%)" */
char *mp_describe_share(MpCost cost, MpCost whole, MpUnit unit);
