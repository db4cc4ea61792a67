#include "read/mp-readers.h"

/* In the order of trying: those with a magic number first, and the log scanner last. */
static const MpReader *const READERS[] = {
    &mp_prof_reader,    &mp_perf_data_reader, &mp_pprof_reader,   &mp_gmon_reader,
    &mp_foreign_reader, &mp_callgrind_reader, &mp_firefox_reader, &mp_perf_reader,
    &mp_folded_reader,  &mp_log_reader,       &mp_lean_reader,    &mp_polyml_reader,
    &mp_jittor_reader,  &mp_cbqn_reader,
};

static const MpReader *find_by_name(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++) {
        if (g_strcmp0(READERS[i]->name, name) == 0)
            return READERS[i];
    }
    return NULL;
}

static const MpReader *find_by_content(MpText head)
{
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++) {
        if (READERS[i]->recognise != NULL && READERS[i]->recognise(head))
            return READERS[i];
    }
    return NULL;
}

gboolean mp_readers_check_name(const char *name, GError **error)
{
    if (strcmp(name, MP_MERCURY_FORMAT) == 0 || find_by_name(name) != NULL)
        return TRUE;

    g_autoptr(GString) names = g_string_new(MP_MERCURY_FORMAT);
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++) {
        if (READERS[i]->name != NULL)
            g_string_append_printf(names, ", %s", READERS[i]->name);
    }
    return mp_fail(error, MP_ERROR_USAGE, "expected one of %s; found \"%s\"", names->str, name);
}

static const MpReader *choose_reader(MpInput *input, const char *format, GError **error)
{
    MpText head = mp_input_head(input);
    const MpReader *reader = format != NULL ? find_by_name(format) : find_by_content(head);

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

MpProfile *mp_read_input(MpInput *input, const char *path, const char *executable,
                         const MpReadOptions *options, GError **error)
{
    const MpReader *reader = choose_reader(input, options->format, error);
    if (reader == NULL)
        return NULL;

    g_autoptr(MpProfile) profile = mp_profile_new();
    MpReading reading = { .options = options,
                          .input = input,
                          .path = path,
                          .executable = executable,
                          .profile = profile };
    GError *failure = NULL;

    reader->read(&reading, &failure);
    if (!mp_reading_finish(&reading, failure, error))
        return NULL;
    if (profile->metrics->len == 0) {
        mp_fail_at(error, MP_ERROR_MALFORMED, mp_input_position(input),
                   "expected something that was measured, found nothing intact");
        return NULL;
    }
    if (!mp_profile_seal(profile, error)) {
        g_prefix_error(error, "%s: ", input->path);
        return NULL;
    }
    return g_steal_pointer(&profile);
}
