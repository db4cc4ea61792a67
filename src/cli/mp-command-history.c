/* mprofc history. */
#include "cli/mp-commands.h"

#include "cli/mp-filter-options.h"
#include "cli/mp-history-run.h"
#include "cli/mp-read-options.h"
#include "run/mp-store.h"
#include "write/history/mp-history-writers.h"

typedef struct {
    MpReadOptions read;
    MpLoadOptions load;
    MpDestinationOptions destination;
    MpHistoryOptions history;
    MpRunOptions run;
    const char *range, *command;
    gint64 top;
    GString *reading; /* the filters and input options, as they were given */
    char **operands;
} Options;

static const char USAGE[] =
    "Usage: mprofc history [OPTION...] RUN...\n"
    "       mprofc history [OPTION...] SAVED-FOLDER\n"
    "       mprofc history [OPTION...] --run --commits RANGE 'COMMAND'\n"
    "\n"
    "Find the steps and the creep in a series of profiles, oldest first, and the\n"
    "functions that caused them. A folder that --save has filled gives its commits.\n";

#define FIELD(name) offsetof(Options, name)

static const MpOption POINT_OPTIONS[] = {
    { "commits", 0, "RANGE", mp_option_string, FIELD(range),
      "the first-parent commits of RANGE: v1.0..HEAD" },
    { "command", 0, "TEXT", mp_option_string, FIELD(command),
      "only the saved runs of this command" },
    { "metric", 'm', "NAME", mp_option_string, FIELD(load.metric), "the metric to follow" },
    { 0 },
};

static const MpOption FINDING_OPTIONS[] = {
    { "top", 'n', "N", mp_option_positive, FIELD(top),
      "only the N largest changes, and N functions" },
    { "threshold", 0, "COST", mp_option_amount, FIELD(history.threshold),
      "only changes of at least COST: 1%, 10ms or 500\n(default: 0.1%)" },
    { "full-names", 0, NULL, mp_option_set, FIELD(history.full_names),
      "C++, Rust and Java names with all their arguments" },
    { "no-demangle", 0, NULL, mp_option_set, FIELD(history.no_demangle),
      "show symbols as they are" },
    { 0 },
};

static const MpOption OUTPUT_OPTIONS[] = {
    { "format", 'f', "NAME", mp_option_string, FIELD(destination.format),
      "text, markdown, json, csv or html" },
    { "output", 'o', "FILE", mp_option_append, FIELD(destination.paths),
      "write to FILE; its extension picks the format.\nMay be repeated" },
    { "no-pager", 0, NULL, mp_option_set, FIELD(destination.no_pager), "do not start a pager" },
    { 0 },
};

static void clear_options(Options *options)
{
    mp_transform_options_clear(&options->load.transform);
    g_clear_pointer(&options->destination.paths, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static gboolean check_operands(const Options *options, GError **error)
{
    guint count = g_strv_length(options->operands);

    if (!options->run.enabled)
        return count > 0 ||
               mp_fail(
                   error, MP_ERROR_USAGE,
                   "expected at least %d runs, or a folder of --save; see mprofc history --help",
                   MP_MIN_POINTS);
    if (options->range == NULL)
        return mp_fail(error, MP_ERROR_USAGE, "--run needs --commits, as in --commits v1.0..HEAD");
    if (options->command != NULL)
        return mp_fail(error, MP_ERROR_USAGE, "--command: with --run, the operand is the command");
    return mp_run_check_one_command(count, error);
}

static gboolean find_points(Options *options, MpPointsRequest *request, GError **error)
{
    g_autoptr(MpRepository) repository = options->range != NULL ? mp_repository_open(error) : NULL;
    g_autoptr(GPtrArray) commits =
        repository != NULL ? mp_repository_list(repository, options->range, error) : NULL;

    if (options->range != NULL && commits == NULL) {
        g_prefix_error(error, "--commits: ");
        return FALSE;
    }
    request->commits = commits;
    request->command = options->run.enabled ? options->operands[0] : options->command;
    return options->run.enabled ? mp_points_measure(request, repository, &options->run, error)
                                : mp_points_load(request, options->operands, error);
}

/* What was left out may be why there are too few points. */
static gboolean check_count(const Options *options, const MpTimeline *timeline, GError **error)
{
    const char *first = options->operands[0];

    if (mp_timeline_check_count(timeline, timeline->points->len, error))
        return TRUE;
    mp_print_warnings(timeline->warnings);
    if (!options->run.enabled && g_file_test(first, G_FILE_TEST_IS_DIR) && !mp_is_store(first) &&
        options->operands[1] == NULL) {
        g_autofree char *files = g_build_filename(first, "*", NULL);

        mp_print_message("%s is one run; if each of its files is a point, give %s", first, files);
    }
    return FALSE;
}

static MpHistory *make_history(Options *options, const GArray *destinations, GError **error)
{
    options->read.needs_lines = g_strcmp0(options->load.transform.group_by, "file") == 0;
    options->read.filters = &options->load.transform;
    options->read.metric = options->load.metric;
    options->load.transform.no_demangle = options->history.no_demangle;

    g_autoptr(MpTimeline) timeline = mp_timeline_new(&options->load);
    MpPointsRequest request = { timeline, &options->read, options->read.keep_going, destinations };
    options->read.keep_going = FALSE;
    if (!find_points(options, &request, error) || !check_count(options, timeline, error))
        return NULL;
    return mp_history_new(g_steal_pointer(&timeline), &options->history, error);
}

static gboolean write_one(const MpWriter *writer, MpOutput *out, gpointer report,
                          GError **error G_GNUC_UNUSED)
{
    writer->write_history(report, out);
    return TRUE;
}

static gboolean run(Options *options, GError **error)
{
    g_autoptr(GArray) destinations = mp_destinations_new(&options->destination, MP_WRITE_HISTORY,
                                                         &mp_history_text_writer, error);
    if (destinations == NULL)
        return FALSE;
    options->run.destinations = destinations;

    g_autoptr(MpHistory) history = make_history(options, destinations, error);
    if (history == NULL)
        return FALSE;

    g_auto(MpHistoryReport) report =
        mp_history_report_new(history, options->top, options->reading->str);
    return mp_destinations_emit(destinations, history->timeline->warnings, write_one, &report,
                                error);
}

int mp_command_history(int argc, char **argv, GError **error)
{
    g_autoptr(GString) reading = g_string_new(NULL);
    g_auto(Options)
        options = { .history.threshold = MP_DEFAULT_HISTORY_THRESHOLD, .reading = reading };
    const MpOptionGroup groups[] = {
        { "Points", POINT_OPTIONS, &options },
        { "Commands as runs; see mprofc-run(7)", mp_run_options, &options.run },
        { "Changes", FINDING_OPTIONS, &options },
        { "Filters (for every point)", mp_transform_options, &options.load.transform, reading },
        { "Input", mp_read_options, &options.read, reading },
        { "Output", OUTPUT_OPTIONS, &options },
        { 0 },
    };
    const MpCommandLine line = { "mprofc history", USAGE, "The manual is mprofc-history(1).\n",
                                 groups };
    int first;
    MpParseResult parsed = mp_options_parse(&line, argc, argv, &first, error);

    if (parsed != MP_PARSE_READY)
        return parsed == MP_PARSE_ANSWERED ? MP_EXIT_OK : MP_EXIT_ERROR;
    options.operands = argv + first;
    return mp_run_options_check(&options.run, error) && check_operands(&options, error) &&
                   run(&options, error)
               ? MP_EXIT_OK
               : MP_EXIT_ERROR;
}
