/* Text, Markdown and CSV: the same listings, in three styles. */
#include "view/mp-request.h"
#include "write/compare/mp-comparison-writers.h"
#include "write/listings/mp-listings.h"

#include "analyze/mp-latency.h"
#include "base/mp-error.h"

static gboolean check_one_table(const MpReportOptions *options, GError **error)
{
    int listings = options->flat + (options->call_graph || options->callers != NULL) +
                   options->tree + options->latency + (options->annotate != NULL);

    return listings <= 1 ||
           mp_fail(error, MP_ERROR_USAGE, "a CSV file is one table; choose one listing");
}

static gboolean write_listings(MpReport *report, MpDocument *document, GError **error)
{
    const MpReportOptions *options = report->options;
    gboolean chosen = mp_report_has_chosen_listings(report);
    gboolean all = !chosen && document->style != MP_STYLE_CSV;
    gboolean call_graph = options->call_graph || options->callers != NULL ||
                          (all && report->analysis->arcs->count > 0);
    gboolean has_latency = (options->latency || all) && mp_profile_has_latency(report->profile);
    g_auto(MpRequest) request = { 0 };

    if ((document->style == MP_STYLE_CSV && !check_one_table(options, error)) ||
        !mp_request_prepare(&request, report, error))
        return FALSE;

    mp_list_summary(report, document);
    if (options->flat || !chosen) {
        mp_list_categories(report, document);
        mp_list_flat(report, document, call_graph);
    }
    if (call_graph)
        mp_list_call_graph(report, document, request.callers);
    if (request.tree != NULL)
        mp_list_tree(report, document, request.tree);
    if (has_latency || (options->latency && document->style == MP_STYLE_CSV))
        mp_list_latency(report, document);
    if (request.source != NULL)
        mp_list_source(report, document, request.source);
    return TRUE;
}

static gboolean write_text(MpReport *report, MpOutput *out, GError **error)
{
    return write_listings(report, &(MpDocument){ .out = out, .style = MP_STYLE_TEXT }, error);
}

static gboolean write_markdown(MpReport *report, MpOutput *out, GError **error)
{
    return write_listings(report, &(MpDocument){ .out = out, .style = MP_STYLE_MARKDOWN }, error);
}

static gboolean write_csv(MpReport *report, MpOutput *out, GError **error)
{
    return write_listings(report, &(MpDocument){ .out = out, .style = MP_STYLE_CSV }, error);
}

const MpWriter mp_text_writer = { .name = "text",
                                  .extensions = ".txt",
                                  .for_people = TRUE,
                                  .is_plain_text = TRUE,
                                  .shows_warnings = TRUE,
                                  .has_listings = TRUE,
                                  .write = write_text,
                                  .write_comparison = mp_write_comparison_text };
const MpWriter mp_markdown_writer = { .name = "markdown",
                                      .extensions = ".md .markdown",
                                      .shows_warnings = TRUE,
                                      .has_listings = TRUE,
                                      .write = write_markdown,
                                      .write_comparison = mp_write_comparison_markdown };
const MpWriter mp_csv_writer = { .name = "csv",
                                 .extensions = ".csv",
                                 .has_listings = TRUE,
                                 .write = write_csv,
                                 .write_comparison = mp_write_comparison_csv };
