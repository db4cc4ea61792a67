/* Text, Markdown and CSV: the same listings, in three styles. */
#include "write/mp-listings.h"
#include "write/mp-writers.h"

static gboolean write_listings(MpReport *report, MpDocument *document, GError **error G_GNUC_UNUSED)
{
    const MpReportOptions *options = report->options;
    gboolean chosen = mp_report_has_chosen_listings(report);
    gboolean all = !chosen && document->style != MP_STYLE_CSV;
    gboolean call_graph = options->call_graph || (all && report->analysis->arcs->count > 0);

    mp_list_summary(report, document);
    if (options->flat || !chosen)
        mp_list_flat(report, document, call_graph);
    if (call_graph)
        mp_list_call_graph(report, document, NULL);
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
                                  .shows_warnings = TRUE,
                                  .write = write_text };
const MpWriter mp_markdown_writer = { .name = "markdown",
                                      .extensions = ".md .markdown",
                                      .shows_warnings = TRUE,
                                      .write = write_markdown };
const MpWriter mp_csv_writer = { .name = "csv", .extensions = ".csv", .write = write_csv };
