/* mprofc [OPTION...] [RUN...] */
#include "cli/mp-commands.h"

#include "browse/mp-browse.h"
#include "cli/mp-destination.h"
#include "cli/mp-filter-options.h"
#include "cli/mp-progress-bar.h"
#include "cli/mp-read-options.h"
#include "cli/mp-row-options.h"
#include "cli/mp-run-session.h"
#include "read/mp-load.h"

typedef struct {
    MpRunOptions run;
    MpReadOptions read;
    MpTransformOptions transform;
    MpReportOptions report;
    MpDestinationOptions destination;
    gint64 iterations;
    gboolean browse;
} Options;

/* What is written. A saved profile keeps the profiler's overhead in, and other formats do not. */
typedef struct {
    const Options *options;
    char *title;
    MpProfile *read;
    MpProfile *filtered[2]; /* by MpWriter.lossless; NULL where it would equal @read */
    GPtrArray *warnings;    /* of all outputs */
} Job;

static const char USAGE[] =
    "Usage: mprofc [OPTION...] [RUN...]           report; several runs are summed\n"
    "       mprofc --run [OPTION...] COMMAND      record a command, and report\n"
    "       mprofc diff  [OPTION...] BASE NEW     show what changed\n"
    "       mprofc check [OPTION...] BASE NEW     fail if it really got worse\n"
    "       mprofc history [OPTION...] RUN...     find which commit changed the cost\n"
    "       mprofc mprof [OPTION...] [FILE...]    work like Mercury's mprof\n"
    "       mprofc gprof [OPTION...] [EXE [GMON...]]  work like GNU gprof\n"
    "\n"
    "Read a profile, find its cycles, and show where the cost lies.\n"
    "A RUN is a file, a folder, or - for standard input; the format is recognised\n"
    "by content. With no RUN, read Prof.*, prog.prof, gmon.out or perf.data.\n";

static const char CLOSING[] = "Each subcommand has its own --help. The manual is mprofc(1).\n";

#define FIELD(name) offsetof(Options, name)

static const MpOption LISTING_OPTIONS[] = {
    { "all", 0, NULL, mp_option_set, FIELD(report.all),
      "the whole flat profile, call graph and latencies" },
    { "flat", 0, NULL, mp_option_set, FIELD(report.flat), "each function's own cost" },
    { "call-graph", 'c', NULL, mp_option_set, FIELD(report.call_graph),
      "each function with its callers and callees" },
    { "callers", 0, "RE", mp_option_append, FIELD(report.callers),
      "the call-graph entries of matching functions" },
    { "tree", 0, NULL, mp_option_set, FIELD(report.tree), "a call tree, from the top down" },
    { "inverted", 0, NULL, mp_option_set, FIELD(report.inverted),
      "a call tree, from the bottom up" },
    { "latency", 0, NULL, mp_option_set, FIELD(report.latency), "how long calls took" },
    { "lines", 0, NULL, mp_option_set, FIELD(report.lines), "the hottest source lines" },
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
    { "full-names", 0, NULL, mp_option_set, FIELD(report.full_names),
      "show C++, Rust and Java names in full" },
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
    { "output", 'o', "FILE", mp_option_append, FIELD(destination.paths),
      "write to FILE; its extension picks the format;\nmay be repeated" },
    { "browse", 0, NULL, mp_option_set, FIELD(browse), "browse the profile in the terminal" },
    { "no-pager", 0, NULL, mp_option_set, FIELD(destination.no_pager), "do not start a pager" },
    { 0 },
};

static void clear_options(Options *options)
{
    mp_transform_options_clear(&options->transform);
    g_clear_pointer(&options->destination.paths, g_ptr_array_unref);
    g_clear_pointer(&options->report.callers, g_ptr_array_unref);
    g_clear_pointer(&options->report.annotate, g_ptr_array_unref);
    g_clear_pointer(&options->report.source_dirs, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static void clear_job(Job *job)
{
    g_free(job->title);
    g_clear_pointer(&job->read, mp_profile_free);
    for (gsize i = 0; i < G_N_ELEMENTS(job->filtered); i++)
        g_clear_pointer(&job->filtered[i], mp_profile_free);
    g_ptr_array_unref(job->warnings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, clear_job)

static void settle_options(Options *options, const GArray *outputs)
{
    options->report.tree |= options->report.inverted;
    options->transform.no_demangle = options->report.no_demangle;
    options->read.metric = options->report.metric;
    options->read.filters = &options->transform;
    options->read.needs_lines = options->browse || options->report.lines ||
                                options->report.annotate != NULL ||
                                g_strcmp0(options->transform.group_by, "file") == 0;
    for (guint i = 0; i < outputs->len; i++)
        options->read.needs_lines |= g_array_index(outputs, MpDestination, i).writer->needs_lines;
}

static MpProfile *read_runs(const GPtrArray *runs, MpReadOptions *options, GError **error)
{
    G_GNUC_UNUSED g_autoptr(MpProgressBar) bar = mp_progress_bar_new(runs, options);

    return mp_load_sum(runs, options, error);
}

/* Takes @read, which may be NULL, and applies the options that describe it. */
static MpProfile *describe(MpProfile *read, const Options *options, GError **error)
{
    g_autoptr(MpProfile) profile = read;

    if (profile == NULL || !mp_check_metric_option(profile, options->report.metric, error))
        return NULL;
    if (options->iterations > 0)
        profile->iterations = options->iterations;

    /* A saved profile opens on the metric that it was saved for. */
    mp_profile_prefer_metric(profile, options->report.metric);
    return g_steal_pointer(&profile);
}

static gboolean filter(Job *job, const GArray *outputs, GError **error)
{
    MpTransformOptions transform = job->options->transform;
    gboolean needs_read = FALSE;

    for (guint i = 0; i < outputs->len; i++) {
        transform.keeps_overhead = g_array_index(outputs, MpDestination, i).writer->lossless;

        MpProfile **filtered = &job->filtered[transform.keeps_overhead];
        if (*filtered == NULL && !mp_transform_new(job->read, &transform, filtered, error))
            return FALSE;
        needs_read |= *filtered == NULL;
    }
    if (!needs_read)
        g_clear_pointer(&job->read, mp_profile_free);
    return TRUE;
}

static const MpProfile *profile_for(const Job *job, gboolean lossless)
{
    return job->filtered[lossless] != NULL ? job->filtered[lossless] : job->read;
}

/* Each output gets a report of its own, so that it is the same as if it were the only one. */
static gboolean write_report(const MpWriter *writer, MpOutput *out, gpointer data, GError **error)
{
    const Job *job = data;
    MpReportOptions options = job->options->report;

    options.flat_only = writer->has_listings && options.flat && !options.all &&
                        !options.call_graph && options.callers == NULL;
    if (writer->saves) {
        options.top = 0;
        options.threshold = (MpAmount){ 0 };
    }

    g_autoptr(MpReport) report =
        mp_report_new(profile_for(job, writer->lossless), job->title, &options, error);
    if (report == NULL || !writer->write(report, out, error))
        return FALSE;
    mp_warnings_extend(job->warnings, report->warnings);
    return TRUE;
}

static gboolean report_on(char *const *paths, gsize count, Options *options, GError **error)
{
    g_autoptr(GArray) outputs =
        mp_destinations_new(&options->destination, MP_WRITE_REPORT, &mp_text_writer, error);
    if (outputs == NULL || !mp_run_options_check(&options->run, error) ||
        (options->browse &&
         !mp_browse_check(options->destination.paths != NULL || options->destination.format != NULL,
                          error)))
        return FALSE;

    settle_options(options, outputs);
    options->run.destinations = outputs;

    g_autoptr(GPtrArray) runs = options->run.enabled
                                    ? g_ptr_array_new()
                                    : mp_runs_find(paths, count, &options->read, error);
    if (runs == NULL || !mp_destinations_check(outputs, runs, &options->read, NULL, error))
        return FALSE;

    MpProfile *read = options->run.enabled
                          ? mp_run_for_report(&options->run, paths, count, &options->read, error)
                          : read_runs(runs, &options->read, error);
    g_auto(Job) job = { options, options->run.enabled ? g_strdup(paths[0]) : mp_runs_title(runs),
                        describe(read, options, error), .warnings = mp_warnings_new() };
    if (job.read != NULL && options->browse)
        return mp_browse(&(MpBrowseInput){ job.title, job.read, .filters = options->transform,
                                           .options = options->report },
                         error);
    return job.read != NULL && filter(&job, outputs, error) &&
           mp_destinations_check(outputs, runs, &options->read, profile_for(&job, TRUE), error) &&
           mp_destinations_emit(outputs, job.warnings, write_report, &job, error);
}

int mp_command_report(int argc, char **argv, GError **error)
{
    g_auto(Options) options = { 0 };
    const MpOptionGroup groups[] = {
        { "Listings (with none, an overview)", LISTING_OPTIONS, &options },
        { "Rows", ROW_OPTIONS, &options },
        { "Filters", mp_transform_options, &options.transform },
        { "Commands as runs", mp_run_options, &options.run },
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
