/* The terminal browser. It lays out the answers of src/view, and has no analysis of its own. */
#pragma once
#include "analyze/compare/mp-comparison.h"
#include "view/mp-report.h"

/* What to browse, and how to show it at first. All of it must outlive the browser. */
typedef struct {
    const char *title;
    const MpProfile *profile;       /* before any filter; NULL for a comparison */
    const MpComparison *comparison; /* whose sides have kept their runs; or NULL */
    MpTransformOptions filters;
    MpReportOptions options;
} MpBrowseInput;

/* Fails if there is no terminal to browse in, or the command line also @names_output. */
gboolean mp_browse_check(gboolean names_output, GError **error);

/* Returns when the user quits. */
gboolean mp_browse(const MpBrowseInput *input, GError **error);
