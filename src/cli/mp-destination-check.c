/* Keeps --output from destroying an input, or from becoming one. */
#include "cli/mp-destination.h"

#include "model/mp-sum.h"
#include "read/mp-readers.h"

static gboolean fail_is_input(const char *path, const char *why, GError **error)
{
    return mp_fail(error, MP_ERROR_USAGE, "--output: %s is an input, and would be lost%s", path,
                   why);
}

/* A device or a pipe is written in place, and loses nothing. */
static gboolean replaces(const MpDestination *destination, const char *input)
{
    return mp_same_file(destination->path, g_strcmp0(input, "-") == 0 ? "/dev/stdin" : input) &&
           g_file_test(destination->path, G_FILE_TEST_IS_REGULAR);
}

gboolean mp_destinations_check_input(const GArray *destinations, const char *input, GError **error)
{
    for (guint i = 0; i < destinations->len; i++) {
        const MpDestination *destination = &g_array_index(destinations, MpDestination, i);

        if (replaces(destination, input))
            return fail_is_input(destination->path, "", error);
    }
    return TRUE;
}

/* Runs may be added to a saved profile in place, as long as all of it is in the result. */
static gboolean check_sum_in_place(const char *path, const MpRunFile *file, const MpProfile *result,
                                   GError **error)
{
    g_autoptr(MpProfile) saved = mp_read_file(file, &(MpReadOptions){ 0 }, NULL);

    if (saved == NULL)
        return fail_is_input(path, ": its damaged parts are not in the result", error);
    if (!mp_profile_same_filters(saved, result))
        return fail_is_input(path, ": the result is filtered; save it under another name", error);
    for (guint i = 0; i < saved->metrics->len; i++) {
        if (mp_profile_find_metric(result, mp_profile_metric(saved, i)->name) == NULL)
            return fail_is_input(path, ": the other inputs lack some of its metrics", error);
    }
    return TRUE;
}

static gboolean check_file(const MpDestination *destination, const MpRun *run,
                           const MpRunFile *file, const MpProfile *result, GError **error)
{
    for (guint i = 0; i < file->companions->len; i++) {
        if (replaces(destination, file->companions->pdata[i]))
            return fail_is_input(destination->path, "", error);
    }
    if (!replaces(destination, file->path))
        return TRUE;

    /* Only reading tells a folder's profiles from the reports that were written there before. */
    if (run->is_folder)
        return !file->is_profile || fail_is_input(destination->path, "", error);
    if (!destination->writer->lossless || file->reader != &mp_prof_reader ||
        file->companions->len > 0)
        return fail_is_input(destination->path, "", error);
    return result == NULL || check_sum_in_place(destination->path, file, result, error);
}

static gboolean check_run(const MpDestination *destination, const MpRun *run,
                          const MpProfile *result, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(destination->path);
    g_autofree char *name = g_path_get_basename(destination->path);

    if (run->is_folder && destination->writer->saves && name[0] != '.' &&
        mp_same_file(folder, run->name))
        return mp_fail(
            error, MP_ERROR_USAGE,
            "--output: %s is in the folder %s, whose profiles are all summed as one run, so "
            "it would be counted with them next time; save it elsewhere",
            destination->path, run->name);
    for (guint i = 0; i < run->files->len; i++) {
        if (!check_file(destination, run, mp_run_file(run, i), result, error))
            return FALSE;
    }
    return TRUE;
}

/* Readers open programs, libraries and debug files that no operand names. No report is one. */
static gboolean is_program(const char *path, const MpReadOptions *read)
{
    g_autoptr(MpRunFile) file = mp_readers_inspect(path, read);

    return file->executable != NULL;
}

gboolean mp_destinations_check(const GArray *destinations, const GPtrArray *runs,
                               const MpReadOptions *read, const MpProfile *result, GError **error)
{
    for (guint i = 0; i < destinations->len; i++) {
        const MpDestination *destination = &g_array_index(destinations, MpDestination, i);

        for (guint r = 0; destination->path != NULL && r < runs->len; r++) {
            if (!check_run(destination, runs->pdata[r], result, error))
                return FALSE;
        }
        if (destination->path != NULL && is_program(destination->path, read))
            return mp_fail(error, MP_ERROR_USAGE, "--output: %s is a program, and would be lost",
                           destination->path);
    }
    return mp_destinations_check_input(destinations, read->symbols, error);
}

/* A pipe or a device must be opened only once, so files that exist are not tried. */
gboolean mp_destinations_check_before_run(const GArray *destinations, const MpReadOptions *read,
                                          GError **error)
{
    g_autoptr(GPtrArray) no_runs = g_ptr_array_new();

    for (guint i = 0; i < destinations->len; i++) {
        const char *path = g_array_index(destinations, MpDestination, i).path;

        if (path == NULL ||
            (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)))
            continue;

        g_autoptr(MpOutput) trial = mp_output_new_file(path, error);
        if (trial == NULL)
            return FALSE;
    }
    return mp_destinations_check(destinations, no_runs, read, NULL, error);
}
