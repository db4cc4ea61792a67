#include "read/mp-readers.h"

#include "read/json/mp-json-format.h"

/* In the order of trying: those with a magic number first, and the log scanner last. */
static const MpReader *const READERS[] = {
    &mp_mercury_reader,     &mp_prof_reader,        &mp_perf_data_reader,  &mp_jfr_reader,
    &mp_pstats_reader,      &mp_massif_reader,      &mp_pprof_reader,      &mp_gmon_reader,
    &mp_foreign_reader,     &mp_callgrind_reader,   &mp_firefox_reader,    &mp_cpuprofile_reader,
    &mp_heapprofile_reader, &mp_trace_event_reader, &mp_speedscope_reader, &mp_dhat_reader,
    &mp_ghc_reader,         &mp_perf_reader,        &mp_folded_reader,     &mp_log_reader,
    &mp_lean_reader,        &mp_polyml_reader,      &mp_jittor_reader,     &mp_cbqn_reader,
};

/* With no operand, the first of these that exists is read. */
static const char *const DEFAULT_FILES[] = { "prog.prof", "gmon.out", "perf.data" };

/* The reader called @name, or if that is NULL the one that recognises @head. */
static const MpReader *find_reader(const char *name, MpText head)
{
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++) {
        if (name != NULL ? g_strcmp0(READERS[i]->name, name) == 0
                         : READERS[i]->recognise != NULL && READERS[i]->recognise(head))
            return READERS[i];
    }
    return NULL;
}

/* As find_reader, but JSON is told by its keys. That looks ahead, and so moves the input's head. */
static const MpReader *find_reader_of(MpInput *input, const char *name)
{
    const MpReader *reader =
        name == NULL ? mp_json_find_reader(input, READERS, G_N_ELEMENTS(READERS)) : NULL;

    return reader != NULL ? reader : find_reader(name, mp_input_head(input));
}

gboolean mp_readers_check_name(const char *name, GError **error)
{
    if (find_reader(name, mp_text(NULL)) != NULL)
        return TRUE;

    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++) {
        if (READERS[i]->name != NULL)
            g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", READERS[i]->name);
    }
    return mp_fail(error, MP_ERROR_USAGE, "expected one of %s; found \"%s\"", names->str, name);
}

/* A pipe can be read only once, so it is not looked into. */
static gboolean can_reopen(const char *path)
{
    return strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

MpRunFile *mp_readers_inspect(const char *path, const MpReadOptions *options)
{
    MpRunFile *file = mp_run_file_new(path, NULL);
    g_autoptr(MpInput) input = can_reopen(path) ? mp_input_open(path, NULL, NULL) : NULL;
    MpText head = input != NULL ? mp_input_head(input) : mp_text(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(READERS) && file->reader == NULL; i++) {
        if (READERS[i]->inspect != NULL && READERS[i]->inspect(file, head, options))
            file->reader = READERS[i];
    }
    if (file->reader == NULL && head.len > 0)
        file->reader = find_reader_of(input, options->format);
    return file;
}

gboolean mp_readers_group(GPtrArray *runs, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++) {
        if (READERS[i]->group != NULL && !READERS[i]->group(runs, error))
            return FALSE;
    }
    return TRUE;
}

const char *mp_readers_default_path(const MpReadOptions *options, GError **error)
{
    g_autoptr(MpRunFile) folder = mp_readers_inspect(".", options);

    if (folder->reader != NULL)
        return ".";
    for (gsize i = 0; i < G_N_ELEMENTS(DEFAULT_FILES); i++) {
        if (g_file_test(DEFAULT_FILES[i], G_FILE_TEST_EXISTS))
            return DEFAULT_FILES[i];
    }
    mp_fail(error, MP_ERROR_USAGE,
            "no profile was named, and the working folder has no Prof.*, prog.prof, gmon.out or "
            "perf.data");
    return NULL;
}

static const MpReader *choose_reader(MpInput *input, const char *format, GError **error)
{
    const MpReader *reader = find_reader_of(input, format);
    MpText head = mp_input_head(input);

    if (head.len > 0 && reader != NULL)
        return reader;
    if (!mp_input_check(input, error))
        return NULL;
    if (head.len == 0) {
        mp_fail(error, MP_ERROR_EMPTY, "%s: expected a profile, found an empty file", input->path);
    } else {
        mp_fail_at(error, MP_ERROR_UNRECOGNISED, (MpPosition){ .path = input->path },
                   "expected a profile, found data in no format that mprofc reads");
    }
    return NULL;
}

/* Those of @options that a saved profile is already true to. A baseline is read with them all. */
static MpSupport applied_before_saving(const MpProfile *profile, const MpReadOptions *options)
{
    gboolean has_inlined = FALSE;

    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        has_inlined |= profile->functions[id].inlined;
    return MP_SUPPORTS_SYMFS | (has_inlined ? MP_SUPPORTS_INLINE : MP_SUPPORTS_NO_INLINE) |
           (mp_profile_has_filter(profile, MP_FILTER_TIME, options->time.text) ? MP_SUPPORTS_TIME
                                                                               : 0);
}

static gboolean check_support(const MpReader *reader, const MpReading *reading, const char *path,
                              GError **error)
{
    const MpReadOptions *options = reading->options;
    MpSupport supports = reader == &mp_prof_reader
                             ? applied_before_saving(reading->profile, options)
                             : reader->supports;
    const struct {
        gboolean is_given;
        MpSupport needs;
        const char *option, *reason;
    } rules[] = {
        { options->time.text != NULL, MP_SUPPORTS_TIME, "--time", "has no time for each sample" },
        { options->inlining == MP_INLINE_SHOW, MP_SUPPORTS_INLINE, "--inline",
          "does not record inlined functions" },
        { options->inlining == MP_INLINE_FOLD, MP_SUPPORTS_NO_INLINE, "--no-inline",
          "does not say which frames were inlined" },
        { options->symfs != NULL, MP_SUPPORTS_SYMFS, "--symfs", "names no programs to look for" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].is_given && (supports & rules[i].needs) == 0)
            return mp_fail(error, MP_ERROR_USAGE, "%s: %s is in the %s format, which %s",
                           rules[i].option, path, reader->name, rules[i].reason);
    }
    return TRUE;
}

/* @input is NULL for a folder. */
static MpProfile *read_profile(MpInput *input, const char *path, const MpRunFile *file,
                               const MpReadOptions *options, GError **error)
{
    const MpReader *reader =
        input != NULL ? choose_reader(input, options->format, error) : file->reader;
    if (reader == NULL)
        return NULL;

    g_autoptr(MpProfile) profile = mp_profile_new();
    MpReading reading = { options, input, path, file, profile };
    GError *failure = NULL;
    gboolean done = reader->read(&reading, input != NULL ? &failure : error);

    if (input != NULL ? !mp_reading_finish(&reading, failure, error) : !done)
        return NULL;
    if (input != NULL && profile->metrics->len == 0) {
        mp_fail_at(error, MP_ERROR_MALFORMED, mp_input_position(input),
                   "expected something that was measured, found nothing intact");
        return NULL;
    }
    /* Only now, since a file in a folder may turn out to be no profile at all. */
    if (!check_support(reader, &reading, input != NULL ? input->path : path, error))
        return NULL;
    if (!mp_profile_seal(profile, error)) {
        g_prefix_error(error, "%s: ", input != NULL ? input->path : path);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

MpProfile *mp_read_file(const MpRunFile *file, const MpReadOptions *options, GError **error)
{
    if (file->is_folder)
        return read_profile(NULL, file->path, file, options, error);

    g_autoptr(MpInput) input = mp_open_for_reading(file->path, options, error);
    if (input == NULL)
        return NULL;
    return read_profile(input, can_reopen(file->path) ? file->path : NULL, file, options, error);
}

MpProfile *mp_read_input(MpInput *input, const char *path, const char *executable,
                         const MpReadOptions *options, GError **error)
{
    g_autoptr(MpRunFile) file = mp_run_file_new(input->path, NULL);

    file->executable = g_strdup(executable);
    return read_profile(input, path, file, options, error);
}
