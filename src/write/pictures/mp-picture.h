/* What the pictures share: captions, and fitting text into a given width. */
#pragma once
#include "view/mp-report.h"
#include "write/mp-document.h"

/*
 * Sets @out to @name as a terminal would show it, cut to @columns with an ellipsis if need be.
 * It has still to be escaped for its format.
 */
void mp_fit_name(GString *out, const char *name, gsize columns);

/* Breaks @text, which is UTF-8, at spaces where it can. Returns: (transfer full): the lines. */
GPtrArray *mp_wrap_text(const char *text, gsize columns);

/* Returns: (transfer full): the lines of the summary that opens the text report. */
GPtrArray *mp_caption_of_report(MpReport *report);

/* Returns: (transfer full): "1.25 s (38.4%)" */
char *mp_describe_share(MpCost cost, MpCost whole, MpUnit unit);
