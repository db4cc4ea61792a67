/* Text, Markdown and CSV: the same listings, in three styles. */
#include "view/mp-request.h"
#include "write/compare/mp-comparison-writers.h"
#include "write/listings/mp-listings.h"

#include "analyze/mp-latency.h"
#include "base/mp-error.h"

enum {
    GROUP_ROWS = 8,
    LATENCY_LINES = 9, /* of one function, at most */
};

static gboolean check_one_table(const MpReportOptions *options, GError **error)
{
    int listings = options->flat + (options->call_graph || options->callers != NULL) +
                   options->tree + options->latency + options->lines + (options->annotate != NULL);

    return listings <= 1 ||
           mp_fail(error, MP_ERROR_USAGE, "a CSV file is one table; choose one listing");
}

static void list_flat(MpReport *report, MpDocument *document, const MpQuery *query,
                      gboolean numbered)
{
    g_autoptr(MpSelection) selection = mp_report_select(report, query, MP_SORT_SELF, NULL);

    mp_list_heading(report, document, "Flat profile");
    mp_list_functions(report, document, selection, numbered);
}

/* Unless the user asked for them, histograms appear only if the report stays short. */
static void list_latency(MpReport *report, MpDocument *document, const MpQuery *query)
{
    gboolean with_buckets =
        report->options->all || report->options->latency ||
        document->n_lines + LATENCY_LINES * (guint64)report->n_active <= MP_OVERVIEW_LINES;

    mp_list_latency(report, document, query, with_buckets);
    if (!with_buckets)
        mp_document_line(document, MP_TONE_FAINT, "Add --latency for each function's histogram.");
}

/* With @all, every listing that the input has data for and that needs no option of its own. */
static void list_whole(MpReport *report, MpDocument *document, const MpRequest *request,
                       gboolean all)
{
    const MpReportOptions *options = report->options;
    gboolean is_csv = document->style == MP_STYLE_CSV;
    gboolean call_graph = options->call_graph || options->callers != NULL ||
                          (all && report->analysis->arcs->count > 0);
    MpQuery query = report->query;

    query.full_names |= is_csv;
    if (all || options->flat || !mp_report_has_chosen_listings(report)) {
        for (MpGroupKind kind = MP_GROUP_BY_CATEGORY;
             kind <= (all ? MP_GROUP_BY_THREAD : MP_GROUP_BY_CATEGORY); kind++)
            mp_list_groups(report, document, kind, GROUP_ROWS);
        list_flat(report, document, &query, call_graph);
    }
    if (call_graph)
        mp_list_call_graph(report, document, &query, request->callers);
    if (request->tree != NULL)
        mp_list_tree(report, document, request->tree);
    if ((options->latency || all) && (is_csv || mp_profile_has_latency(report->profile)))
        list_latency(report, document, &query);
    if (request->hot_lines != NULL)
        mp_list_hot_lines(report, document, request->hot_lines);
    if (request->source != NULL)
        mp_list_source(report, document, request->source);
}

static gboolean write_listings(MpReport *report, MpDocument *document, GError **error)
{
    const MpReportOptions *options = report->options;
    gboolean is_csv = document->style == MP_STYLE_CSV;
    gboolean by_default = !is_csv && !options->all && !mp_report_has_chosen_listings(report);
    g_auto(MpRequest) request = { 0 };

    if ((is_csv && !check_one_table(options, error)) ||
        !mp_request_prepare(&request, report, error))
        return FALSE;
    mp_list_summary(report, document);
    if (by_default && !mp_report_is_small(report))
        mp_list_overview(report, document);
    else
        list_whole(report, document, &request, by_default || (options->all && !is_csv));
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
                                 .is_one_table = TRUE,
                                 .write = write_csv,
                                 .write_comparison = mp_write_comparison_csv };
