/* mprofc mprof: the flags and the listing of Mercury's mprof. */
#include "cli/mp-commands.h"

#include "cli/mp-destination.h"
#include "read/mercury/mp-mercury.h"
#include "read/mercury/mp-read-snapshots.h"
#include "write/mercury/mp-write-snapshots.h"

typedef struct {
    const char *metric; /* NULL if a file is named */
    const char *path;
} Counts;

typedef struct {
    MpMercuryFiles files;
    Counts counts;
    gboolean dynamic, verbose;
    MpReportOptions report;
    MpDestinationOptions destination;
    GArray *outputs; /* MpDestination */
    gboolean snapshots;
    const char *snapshots_path;
    MpSnapshotReadOptions snapshot_reading;
    MpSnapshotWriteOptions snapshot_writing;
} Options;

typedef struct {
    const MpSnapshots *snapshots;
    const MpSnapshotWriteOptions *options;
} SnapshotJob;

static const char USAGE[] = "Usage: mprofc mprof [OPTION...] [FILE...]\n\n"
                            "List the Mercury profile in the working folder, as mprof does.\n"
                            "Each FILE is a module's static call graph, MODULE.prof.\n";

static gboolean apply_profile(gpointer field, const char *value, GError **error)
{
    *(Counts *)field = (Counts){ .metric = value };
    return mp_mercury_count_file(value) != NULL ||
           mp_fail(error, MP_ERROR_USAGE,
                   "expected time, memory-words or memory-cells, found \"%s\"", value);
}

static gboolean apply_time(gpointer field, const char *value G_GNUC_UNUSED, GError **error)
{
    return apply_profile(field, "time", error);
}

static gboolean apply_words(gpointer field, const char *value G_GNUC_UNUSED, GError **error)
{
    return apply_profile(field, "memory-words", error);
}

static gboolean apply_cells(gpointer field, const char *value G_GNUC_UNUSED, GError **error)
{
    return apply_profile(field, "memory-cells", error);
}

static gboolean apply_count_file(gpointer field, const char *value, GError **error)
{
    ((Counts *)field)->metric = NULL;
    return mp_option_string(&((Counts *)field)->path, value, error);
}

#define FIELD(name) offsetof(Options, name)

static const MpOption PROFILE_OPTIONS[] = {
    { "call-graph", 'c', NULL, mp_option_set, FIELD(report.call_graph), "add the call graph" },
    { "use-dynamic", 'd', NULL, mp_option_set, FIELD(dynamic), "ignore static call graphs" },
    { "profile", 'p', "WHAT", apply_profile, FIELD(counts), "time, memory-words or memory-cells" },
    { "profile-time", 't', NULL, apply_time, FIELD(counts), "the same as -p time, the default" },
    { "profile-memory-words", 'm', NULL, apply_words, FIELD(counts),
      "the same as -p memory-words" },
    { "profile-memory-cells", 'M', NULL, apply_cells, FIELD(counts),
      "the same as -p memory-cells" },
    { "count-file", 'C', "FILE", apply_count_file, FIELD(counts), "in place of Prof.Counts" },
    { "declaration-file", 'D', "FILE", mp_option_string, FIELD(files.declarations),
      "in place of Prof.Decl" },
    { "call-pair-file", 'P', "FILE", mp_option_string, FIELD(files.call_pairs),
      "in place of Prof.CallPair" },
    { "library-callgraph", 'L', "FILE", mp_option_append, FIELD(files.static_graphs),
      "one more static call graph" },
    { "demangle", 0, NULL, mp_option_unset, FIELD(report.no_demangle),
      "demangle labels, the default" },
    { "no-demangle", 0, NULL, mp_option_set, FIELD(report.no_demangle), "show labels as they are" },
    { 0 },
};

static const MpOption SNAPSHOT_OPTIONS[] = {
    { "snapshots", 's', NULL, mp_option_set, FIELD(snapshots),
      "list what was live at each snapshot" },
    { "snapshots-file", 0, "FILE", mp_option_string, FIELD(snapshots_path),
      "in place of Prof.Snapshots" },
    { "snapshots-by-type", 'T', NULL, mp_option_set, FIELD(snapshot_writing.by_type),
      "group by type, not by procedure" },
    { "snapshots-brief", 'b', NULL, mp_option_set, FIELD(snapshot_writing.brief),
      "list only the groups" },
    { "snapshots-include-runtime", 'r', NULL, mp_option_set,
      FIELD(snapshot_reading.include_runtime), "count the runtime's own structures" },
    { "snapshots-recalc-size", 0, NULL, mp_option_unset, FIELD(snapshot_reading.no_recalculation),
      "use the collector's sizes, the default" },
    { "no-snapshots-recalc-size", 0, NULL, mp_option_set, FIELD(snapshot_reading.no_recalculation),
      "use the recorded sizes" },
    { 0 },
};

/* mprof takes --no- before any of its switches. */
static const MpOption OTHER_OPTIONS[] = {
    { "format", 'f', "NAME", mp_option_string, FIELD(destination.format),
      "any of mprofc's formats" },
    { "output", 'o', "FILE", mp_option_append, FIELD(destination.paths),
      "write to FILE; its extension picks the format" },
    { "verbose", 'v', NULL, mp_option_set, FIELD(verbose), "say what is being done" },
    { "very-verbose", 'V', NULL, mp_option_set, FIELD(verbose), "the same" },
    { "no-call-graph", 0, NULL, mp_option_unset, FIELD(report.call_graph), NULL },
    { "no-use-dynamic", 0, NULL, mp_option_unset, FIELD(dynamic), NULL },
    { "no-snapshots", 0, NULL, mp_option_unset, FIELD(snapshots), NULL },
    { "no-snapshots-by-type", 0, NULL, mp_option_unset, FIELD(snapshot_writing.by_type), NULL },
    { "no-snapshots-brief", 0, NULL, mp_option_unset, FIELD(snapshot_writing.brief), NULL },
    { "no-snapshots-include-runtime", 0, NULL, mp_option_unset,
      FIELD(snapshot_reading.include_runtime), NULL },
    { "no-verbose", 0, NULL, mp_option_unset, FIELD(verbose), NULL },
    { "no-very-verbose", 0, NULL, mp_option_unset, FIELD(verbose), NULL },
    { 0 },
};

static gboolean write_snapshots(const MpWriter *writer G_GNUC_UNUSED, MpOutput *out, gpointer data,
                                GError **error G_GNUC_UNUSED)
{
    mp_write_snapshots(((SnapshotJob *)data)->snapshots, ((SnapshotJob *)data)->options, out);
    return TRUE;
}

/* Fails if --output names a file that is read, or one of the run's under its usual name. */
static gboolean check_outputs(const Options *options, GError **error)
{
    const MpMercuryFiles *files = &options->files;
    const char *named[] = { files->declarations, files->call_pairs, options->counts.path,
                            options->snapshots_path };
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);

    mp_mercury_find_files(files->folder, inputs);
    for (gsize i = 0; i < G_N_ELEMENTS(named); i++)
        g_ptr_array_add(inputs, g_strdup(named[i]));
    for (guint i = 0; i < files->static_graphs->len; i++)
        g_ptr_array_add(inputs, g_strdup(files->static_graphs->pdata[i]));
    for (guint i = 0; i < inputs->len; i++) {
        if (!mp_destinations_check_input(options->outputs, inputs->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean list_snapshots(Options *options, GError **error)
{
    const char *format = options->destination.format;
    if (format != NULL && strcmp(format, mp_mprof_writer.name) != 0)
        return mp_fail(error, MP_ERROR_USAGE,
                       "--format: snapshots are listed only in mprof's layout");

    g_autofree char *usual = mp_path_in_folder(".", "Prof.Snapshots");
    const char *path = options->snapshots_path != NULL ? options->snapshots_path : usual;
    if (options->verbose)
        mp_print_message("reading %s", path);

    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    g_autoptr(MpInput) input = mp_input_open(path, NULL, error);
    g_autoptr(MpSnapshots) snapshots =
        input != NULL ? mp_read_snapshots(input, &options->snapshot_reading, error) : NULL;
    options->snapshot_writing.no_demangle = options->report.no_demangle;
    return snapshots != NULL &&
           mp_destinations_emit(options->outputs, warnings, write_snapshots,
                                &(SnapshotJob){ snapshots, &options->snapshot_writing }, error);
}

static gboolean read_profile(const Options *options, MpProfile *profile, GError **error)
{
    const char *metric = options->counts.metric;
    g_autofree char *usual =
        metric != NULL ? mp_path_in_folder(".", mp_mercury_count_file(metric)) : NULL;
    MpMercuryFiles files = options->files;

    files.counts = metric != NULL ? usual : options->counts.path;
    if (options->dynamic)
        files.static_graphs = NULL;
    if (options->verbose)
        mp_print_message("reading declarations, call pairs and %s", files.counts);
    return mp_mercury_read(&files, &(MpReadOptions){ .metric = metric }, profile, error) &&
           mp_profile_seal(profile, error);
}

static gboolean write_report(const MpWriter *writer, MpOutput *out, gpointer report, GError **error)
{
    return writer->write(report, out, error);
}

static gboolean list_profile(Options *options, GError **error)
{
    g_autoptr(MpProfile) profile = mp_profile_new();
    if (!read_profile(options, profile, error))
        return FALSE;
    if (options->verbose)
        mp_print_message("analysing %u procedures and %u arcs", profile->n_functions,
                         profile->arcs.count);

    options->report.flat = !options->report.call_graph ||
                           !g_array_index(options->outputs, MpDestination, 0).writer->is_one_table;
    g_autoptr(MpReport) report = mp_report_new(profile, "Prof.*", &options->report, error);
    return report != NULL &&
           mp_destinations_emit(options->outputs, report->warnings, write_report, report, error);
}

int mp_command_mprof(int argc, char **argv, GError **error)
{
    g_autoptr(GPtrArray) static_graphs = g_ptr_array_new();
    Options options = { .files = { .folder = ".", .static_graphs = static_graphs },
                        .counts.metric = "time" };
    const MpOptionGroup groups[] = {
        { "Profile", PROFILE_OPTIONS, &options },
        { "Heap snapshots", SNAPSHOT_OPTIONS, &options },
        { "Output", OTHER_OPTIONS, &options },
        { 0 },
    };
    const MpCommandLine line = { "mprofc mprof", USAGE, "The manual is mprofc-mprof(1).\n",
                                 groups };
    int first;
    MpParseResult parsed = mp_options_parse(&line, argc, argv, &first, error);
    G_GNUC_UNUSED g_autoptr(GPtrArray) paths = options.destination.paths;

    if (parsed != MP_PARSE_READY)
        return parsed == MP_PARSE_ANSWERED ? MP_EXIT_OK : MP_EXIT_ERROR;
    for (int i = first; i < argc; i++)
        g_ptr_array_add(static_graphs, argv[i]);

    g_autoptr(GArray) outputs = options.outputs =
        mp_destinations_new(&options.destination, MP_WRITE_REPORT, &mp_mprof_writer, error);
    if (outputs == NULL)
        return MP_EXIT_ERROR;
    for (guint i = 0; i < outputs->len && options.destination.format == NULL; i++) {
        MpDestination *output = &g_array_index(outputs, MpDestination, i);

        if (output->writer->is_plain_text || options.snapshots)
            output->writer = &mp_mprof_writer;
    }

    gboolean done = check_outputs(&options, error) &&
                    (options.snapshots ? list_snapshots : list_profile)(&options, error);
    return done ? MP_EXIT_OK : MP_EXIT_ERROR;
}
