/* mprofc [OPTION...] [RUN...] */
#include "cli/mp-commands.h"

#include "cli/mp-destination.h"
#include "cli/mp-filter-options.h"
#include "cli/mp-progress-bar.h"
#include "cli/mp-read-options.h"
#include "cli/mp-row-options.h"
#include "read/mp-load.h"

typedef struct {
    MpReadOptions read;
    MpTransformOptions transform;
    MpReportOptions report;
    MpDestinationOptions destination;
    gint64 iterations;
} Options;

static const char USAGE[] =
    "Usage: mprofc [OPTION...] [RUN...]           report; several runs are summed\n"
    "       mprofc diff  [OPTION...] BASE NEW     show what changed\n"
    "       mprofc check [OPTION...] BASE NEW     fail if it really got worse\n"
    "       mprofc mprof [OPTION...] [FILE...]    work like Mercury's mprof\n"
    "       mprofc gprof [OPTION...] [EXE [GMON...]]  work like GNU gprof\n"
    "\n"
    "Read a profile, find its cycles, and print a flat profile and a call graph.\n"
    "A RUN is a file, a folder, or - for standard input; the format is recognised\n"
    "by content. With no RUN, read Prof.*, prog.prof, gmon.out or perf.data.\n";

static const char CLOSING[] = "Each subcommand has its own --help. The manual is mprofc(1).\n";

#define FIELD(name) offsetof(Options, name)

static const MpOption LISTING_OPTIONS[] = {
    { "flat", 0, NULL, mp_option_set, FIELD(report.flat), "each function's own cost" },
    { "call-graph", 'c', NULL, mp_option_set, FIELD(report.call_graph),
      "each function with its callers and callees" },
    { "callers", 0, "RE", mp_option_append, FIELD(report.callers),
      "the call-graph entries of matching functions" },
    { "tree", 0, NULL, mp_option_set, FIELD(report.tree), "a call tree, from the top down" },
    { "inverted", 0, NULL, mp_option_set, FIELD(report.inverted),
      "a call tree, from the bottom up" },
    { "latency", 0, NULL, mp_option_set, FIELD(report.latency), "how long calls took" },
    { "annotate", 0, "RE", mp_option_append, FIELD(report.annotate),
      "the source of matching functions, with costs" },
    { "source-dir", 0, "DIR", mp_option_append, FIELD(report.source_dirs),
      "look for moved sources in DIR" },
    { 0 },
};

static const MpOption ROW_OPTIONS[] = {
    { "metric", 'm', "NAME", mp_option_string, FIELD(report.metric), "the metric to report" },
    { "top", 'n', "N", mp_option_positive, FIELD(report.top), "only the first N functions" },
    { "threshold", 0, "COST", mp_option_amount, FIELD(report.threshold),
      "only rows of at least COST: 1%, 10ms or 500" },
    { "sort", 0, "KEY", mp_option_sort, FIELD(report.sort), "self, inclusive, calls or name" },
    { "bounds", 0, NULL, mp_option_set, FIELD(report.bounds),
      "add the bounds of estimates, and sampling error" },
    { "no-demangle", 0, NULL, mp_option_set, FIELD(report.no_demangle),
      "show symbols as they are" },
    { 0 },
};

static const MpOption ITERATION_OPTIONS[] = {
    { "iterations", 0, "N", mp_option_positive, FIELD(iterations),
      "say how much work the runs did, for diff" },
    { 0 },
};

static const MpOption OUTPUT_OPTIONS[] = {
    { "format", 'f', "NAME", mp_option_string, FIELD(destination.format),
      "text, mprof, gprof, json, csv, markdown, prof,\n"
      "callgrind, pprof, folded, dot, svg or html" },
    { "output", 'o', "FILE", mp_option_string, FIELD(destination.path),
      "write to FILE; its extension picks the format" },
    { "no-pager", 0, NULL, mp_option_set, FIELD(destination.no_pager), "do not start a pager" },
    { 0 },
};

static void clear_options(Options *options)
{
    mp_transform_options_clear(&options->transform);
    g_clear_pointer(&options->report.callers, g_ptr_array_unref);
    g_clear_pointer(&options->report.annotate, g_ptr_array_unref);
    g_clear_pointer(&options->report.source_dirs, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static void settle_options(Options *options, const MpWriter *writer)
{
    MpReportOptions *report = &options->report;

    report->tree |= report->inverted;
    report->flat_only =
        writer->has_listings && report->flat && !report->call_graph && report->callers == NULL;
    options->read.metric = options->report.metric;
    options->read.needs_lines = writer->needs_lines || options->report.annotate != NULL;
    options->transform.no_demangle = options->report.no_demangle;
    options->transform.keeps_overhead = writer == &mp_prof_writer;
    if (writer->saves) {
        options->report.top = 0;
        options->report.threshold = (MpAmount){ 0 };
    }
}

static MpProfile *load(const GPtrArray *runs, Options *options, GError **error)
{
    G_GNUC_UNUSED g_autoptr(MpProgressBar) bar = mp_progress_bar_new(runs, &options->read);
    g_autoptr(MpProfile) profile = mp_load_sum(runs, &options->read, error);

    if (profile == NULL || !mp_check_metric_option(profile, options->report.metric, error))
        return NULL;
    if (options->iterations > 0)
        profile->iterations = options->iterations;

    /* A saved profile opens on the metric that it was saved for. */
    g_ptr_array_find(profile->metrics, mp_profile_find_metric(profile, options->report.metric),
                     &profile->default_metric);
    return mp_transform(profile, &options->transform, error) ? g_steal_pointer(&profile) : NULL;
}

static gboolean report_on(char *const *paths, gsize count, Options *options, GError **error)
{
    const MpDestinationOptions *destination = &options->destination;
    const MpWriter *writer = mp_writer_find(MP_WRITE_REPORT, destination->format, destination->path,
                                            &mp_text_writer, error);
    if (writer == NULL || !mp_destination_spares(destination, options->read.symbols, error))
        return FALSE;

    settle_options(options, writer);

    g_autoptr(GPtrArray) runs = mp_runs_find(paths, count, &options->read, error);
    if (runs == NULL || !mp_destination_check(destination, writer, runs, error))
        return FALSE;

    g_autoptr(MpProfile) profile = load(runs, options, error);
    if (profile == NULL)
        return FALSE;

    g_autofree char *title = mp_runs_title(runs);
    g_autoptr(MpReport) report = mp_report_new(profile, title, &options->report, error);
    return report != NULL && mp_destination_write_report(destination, writer, report, error);
}

int mp_command_report(int argc, char **argv, GError **error)
{
    g_auto(Options) options = { 0 };
    const MpOptionGroup groups[] = {
        { "Listings (with none, all that the input has data for)", LISTING_OPTIONS, &options },
        { "Rows", ROW_OPTIONS, &options },
        { "Filters", mp_transform_options, &options.transform },
        { "Input", mp_read_options, &options.read },
        { NULL, ITERATION_OPTIONS, &options },
        { "Output", OUTPUT_OPTIONS, &options },
        { 0 },
    };
    int first;
    MpParseResult parsed = mp_options_parse(&(MpCommandLine){ "mprofc", USAGE, CLOSING, groups },
                                            argc, argv, &first, error);

    if (parsed != MP_PARSE_READY)
        return parsed == MP_PARSE_ANSWERED ? MP_EXIT_OK : MP_EXIT_ERROR;
    return report_on(argv + first, (gsize)(argc - first), &options, error) ? MP_EXIT_OK
                                                                           : MP_EXIT_ERROR;
}
