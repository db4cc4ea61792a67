/* --format gprof: any profile in gprof's layout, with mprofc's own figures. */
#include "write/mp-writers.h"

#include "write/gprof/mp-gprof-listing.h"

static void append_name(MpFunctionId function, gboolean for_index G_GNUC_UNUSED, GString *out,
                        gpointer report)
{
    g_string_append(out, mp_report_name(report, function));
}

static void select_rows(MpReport *report, MpGprofFigures *figures)
{
    g_autoptr(MpSelection) flat = mp_report_select(report, &report->query, MP_SORT_SELF, NULL);
    g_autoptr(MpSelection) graph =
        mp_report_select(report, &report->query, MP_SORT_INCLUSIVE, NULL);

    for (guint32 i = 0; i < flat->count; i++)
        figures->rows[flat->functions[i]].in_flat = TRUE;
    for (guint32 i = 0; i < graph->count; i++) {
        MpGprofRow *row = &figures->rows[graph->functions[i]];

        row->in_graph = row->in_index = TRUE;
        mp_gprof_whole(figures, graph->functions[i])->in_graph = TRUE;
    }
}

/* Time is in seconds, as tools that parse the layout expect; all else is in its own unit. */
static void describe_metric(const MpMetric *metric, MpGprofListing *listing)
{
    listing->rate = (double)mp_power_of_ten(metric->unit.decimals);
    listing->sample =
        metric->kind == MP_KIND_SAMPLED ? (double)MAX(mp_metric_period(metric), 1) : 1;
    listing->dimension = metric->unit.name;
    if (strcmp(metric->unit.name, MP_NANOSECONDS) == 0) {
        listing->dimension = "seconds";
        listing->rate *= 1e9;
    } else if (strcmp(metric->unit.name, MP_COUNT) == 0) {
        listing->dimension = metric->name;
    }
    listing->abbreviation = listing->dimension[0];
}

static gboolean write_gprof(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    const MpReportOptions *options = report->options;
    g_autoptr(MpGprofFigures) figures = mp_gprof_figures_from_analysis(report->analysis);
    MpGprofListing listing = {
        .figures = figures, .name = append_name, .name_data = report, .width = MP_GPROF_USUAL_WIDTH
    };
    guint pages = 0;

    select_rows(report, figures);
    describe_metric(report->metric, &listing);
    if (options->flat || !options->call_graph)
        mp_gprof_put_flat(&listing, mp_gprof_start_page(out, &pages));
    if (options->call_graph || !options->flat)
        mp_gprof_put_graph(&listing, mp_gprof_start_page(out, &pages));
    return TRUE;
}

const MpWriter mp_gprof_writer = { .name = "gprof", .for_people = TRUE, .write = write_gprof };
