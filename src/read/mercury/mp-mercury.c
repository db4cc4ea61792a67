/* Which of a run's files are read, and what their absence or emptiness means. */
#include "read/mercury/mp-mercury.h"

#include "read/mercury/mp-mercury-parse.h"

#include <sys/stat.h>

enum {
    TYPICAL_DECLARATION_BYTES = 48,
    MAX_EXPECTED_DECLARATIONS = 1 << 22,
};

static const struct {
    const char *name, *metric;
} RUN_FILES[] = {
    { "Prof.Decl", NULL },
    { "Prof.CallPair", NULL },
    { "Prof.Counts", "time" },
    { "Prof.MemoryWords", "memory-words" },
    { "Prof.MemoryCells", "memory-cells" },
    { "Prof.Snapshots", NULL },
};

const char *mp_mercury_count_file(const char *metric)
{
    for (gsize i = 0; metric != NULL && i < G_N_ELEMENTS(RUN_FILES); i++) {
        if (g_strcmp0(RUN_FILES[i].metric, metric) == 0)
            return RUN_FILES[i].name;
    }
    return NULL;
}

gboolean mp_mercury_is_run_file(const char *path, const char **out_metric)
{
    g_autofree char *base = g_path_get_basename(path);
    MpText name = mp_text(base);

    mp_take_compression_suffix(&name);
    for (gsize i = 0; i < G_N_ELEMENTS(RUN_FILES); i++) {
        if (mp_text_is(name, RUN_FILES[i].name)) {
            *out_metric = RUN_FILES[i].metric;
            return TRUE;
        }
    }
    return FALSE;
}

guint mp_mercury_find_files(const char *folder, GPtrArray *paths)
{
    guint count = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(RUN_FILES); i++) {
        g_autofree char *path = mp_path_in_folder(folder, RUN_FILES[i].name);

        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        count++;
        if (paths != NULL)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return count;
}

typedef gboolean (*FileReader)(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                               GError **error);

static gboolean read_file(MpMercuryRun *run, const char *path, FileReader read, GError **error)
{
    g_autoptr(MpInput) input = mp_open_for_reading(path, run->options, error);
    MpReading reading = { .options = run->options, .input = input, .profile = run->profile };
    GError *failure = NULL;
    MpRecords records;

    if (input == NULL)
        return FALSE;
    mp_records_init(&records, input);

    gboolean done = read(run, &reading, &records, &failure);
    mp_records_clear(&records);
    if (done)
        mp_reading_warn_if_cut(&reading);
    return mp_reading_finish(&reading, failure, error);
}

static gboolean read_static_graphs(MpMercuryRun *run, const GPtrArray *paths, GError **error)
{
    if (paths == NULL || paths->len == 0)
        return TRUE;

    run->ran = mp_profile_used_functions(run->profile);
    for (guint i = 0; i < paths->len; i++) {
        if (!read_file(run, paths->pdata[i], mp_mercury_parse_static_graph, error))
            return FALSE;
    }
    return TRUE;
}

/* A file that is empty or of another build is skipped, if it was not asked for. */
static gboolean read_count_files(MpMercuryRun *run, const char *folder, GError **error)
{
    g_autoptr(GError) empty = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(RUN_FILES); i++) {
        g_autofree char *path = mp_path_in_folder(folder, RUN_FILES[i].name);
        g_autoptr(GError) failure = NULL;

        if (RUN_FILES[i].metric == NULL || !g_file_test(path, G_FILE_TEST_EXISTS) ||
            read_file(run, path, mp_mercury_parse_counts, &failure))
            continue;
        if (g_strcmp0(run->options->metric, RUN_FILES[i].metric) == 0 ||
            (failure->code != MP_ERROR_EMPTY && failure->code != MP_ERROR_INCOMPATIBLE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        mp_warn(run->profile->warnings, "file-skipped", "%s; skipped", failure->message);
        if (failure->code == MP_ERROR_EMPTY && empty == NULL)
            empty = g_steal_pointer(&failure);
    }
    if (empty != NULL && run->profile->metrics->len == 0 && !run->options->keep_going)
        return mp_fail(error, MP_ERROR_MALFORMED, "%s", empty->message);
    return TRUE;
}

/* mprof lists calls alone when the usual file of the metric that was asked for is not there. */
static gboolean read_named_counts(MpMercuryRun *run, const char *path, GError **error)
{
    if (run->options->metric != NULL && !g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    return read_file(run, path, mp_mercury_parse_counts, error);
}

static void describe(const MpMercuryRun *run, const MpMercuryFiles *files)
{
    MpProfile *profile = run->profile;

    if (profile->metrics->len == 0) {
        const char *asked = run->options->metric;
        gboolean memory = asked != NULL && g_str_has_prefix(asked, "memory-") &&
                          mp_mercury_count_file(asked) != NULL;

        mp_profile_add_metric(
            profile, &(MpMetric){ .name = memory ? asked : "time",
                                  .unit.name = memory ? asked + strlen("memory-") : MP_NANOSECONDS,
                                  .kind = memory ? MP_KIND_EXACT : MP_KIND_SAMPLED,
                                  .evidence = MP_EVIDENCE_ESTIMATED });
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "%s has no %s for this run, so only calls are listed; Prof.Counts comes from "
                "mmc --profiling, and the memory files from mmc --memory-profiling",
                strcmp(files->folder, ".") == 0 ? "the working folder" : files->folder,
                mp_mercury_count_file(memory ? asked : "time"));
    } else {
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "nothing was counted: the run may have ended before the timer's first tick");
    }
    if (run->undeclared > 0) {
        mp_warn(profile->warnings, "undeclared-address",
                "%zu address%s not declared, and shown as unknown__ADDRESS", run->undeclared,
                run->undeclared == 1 ? " is" : "es are");
    }

    gboolean timed = mp_profile_metric(profile, 0)->kind == MP_KIND_SAMPLED;
    profile->source = mp_profile_string(
        profile, mp_text(timed ? "Mercury time profile" : "Mercury memory profile"));
    profile->mangling = MP_MANGLING_MERCURY;
    profile->counts_calls = TRUE;
}

static gboolean read_run(MpMercuryRun *run, const MpMercuryFiles *files, GError **error)
{
    g_autofree char *usual_declarations = mp_path_in_folder(files->folder, "Prof.Decl");
    g_autofree char *usual_call_pairs = mp_path_in_folder(files->folder, "Prof.CallPair");
    const char *declarations = files->declarations ? files->declarations : usual_declarations;
    const char *call_pairs = files->call_pairs ? files->call_pairs : usual_call_pairs;
    struct stat status;
    gsize expected =
        stat(declarations, &status) == 0 ? (gsize)status.st_size / TYPICAL_DECLARATION_BYTES : 0;

    expected = MIN(expected, MAX_EXPECTED_DECLARATIONS);
    mp_address_map_init(&run->addresses, expected);
    mp_profile_reserve_functions(run->profile, expected);
    if (!read_file(run, declarations, mp_mercury_parse_declarations, error) ||
        !read_file(run, call_pairs, mp_mercury_parse_call_pairs, error) ||
        !(files->counts != NULL ? read_named_counts(run, files->counts, error)
                                : read_count_files(run, files->folder, error)))
        return FALSE;
    mp_address_map_clear(&run->addresses);
    describe(run, files);
    return read_static_graphs(run, files->static_graphs, error);
}

gboolean mp_mercury_read(const MpMercuryFiles *files, const MpReadOptions *options,
                         MpProfile *profile, GError **error)
{
    g_autoptr(GHashTable) aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) last_module = g_string_new(NULL);
    MpMercuryRun run = {
        .options = options, .profile = profile, .aliases = aliases, .last_module = last_module
    };
    gboolean done = read_run(&run, files, error);

    mp_address_map_clear(&run.addresses);
    g_free(run.ran);
    return done;
}
