/* gmon.out, as programs built with -pg write it, with the symbols of the program. */
#include "read/mp-readers.h"

#include "base/mp-memory.h"
#include "read/gmon/mp-gmon-attribute.h"
#include "read/gmon/mp-gmon-pairing.h"
#include "read/gmon/mp-gmon-parse.h"

#include <sys/stat.h>

enum {
    COPYING_SECONDS = 2 /* by which two files that were copied together may differ in age */
};

static MpProgram *open_program(const MpReading *reading, GError **error)
{
    if (reading->options->symbols != NULL)
        return mp_program_open(reading->options->symbols, TRUE, error);
    if (reading->file->executable != NULL)
        return mp_program_open(reading->file->executable, FALSE, error);

    g_autofree char *folder = g_path_get_dirname(reading->path != NULL ? reading->path : ".");
    g_autofree char *beside = g_build_filename(folder, "a.out", NULL);
    if (strcmp(folder, ".") != 0 && g_file_test(beside, G_FILE_TEST_IS_REGULAR))
        return mp_program_open(beside, FALSE, error);
    if (g_file_test("a.out", G_FILE_TEST_IS_REGULAR))
        return mp_program_open("a.out", FALSE, error);
    mp_fail(error, MP_ERROR_USAGE,
            "%s: a gmon.out holds only addresses, and there is no a.out; name the executable "
            "first, as in \"mprofc PROGRAM gmon.out\", or give nm's output with --symbols",
            reading->input->path);
    return NULL;
}

static gboolean verify(MpReading *reading, MpGmon *gmon, const MpImage *image, GError **error)
{
    g_autoptr(GError) mismatch = NULL;

    if (mp_gmon_verify(gmon, reading->input->path, image, &mismatch) ||
        mp_gmon_relocate(gmon, image))
        return TRUE;
    if (!reading->options->no_verify)
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s; run the program again, or read it anyway with --no-verify",
                       mismatch->message);
    mp_warn(reading->profile->warnings, "other-build", "%s", mismatch->message);
    return TRUE;
}

static void explain_what_is_missing(MpReading *reading, const MpGmon *gmon)
{
    GPtrArray *warnings = reading->profile->warnings;
    gboolean has_samples = FALSE;

    for (guint i = 0; i < gmon->histograms->len; i++)
        has_samples |= g_array_index(gmon->histograms, MpGmonHistogram, i).hits->len > 0;
    if (gmon->histograms->len == 0 && gmon->arcs->len == 0) {
        reading->profile->facts |= MP_FACT_CUT;
        mp_warn(warnings, MP_WARNING_NO_COST,
                "%s holds no data after its header; it may have been cut short",
                reading->input->path);
    } else if (gmon->histograms->len == 0) {
        mp_warn(warnings, MP_WARNING_NO_COST,
                "the profile has no histogram, so it counts calls but measures no time");
    } else if (!has_samples) {
        mp_warn(warnings, MP_WARNING_NO_COST,
                "no time accumulated (0 samples): the run may have been too short, or have spent "
                "its time waiting, in the kernel or in shared libraries, which -pg does not "
                "sample; run it for longer, link it with -static, or use %s",
                mp_reading_advice(reading, "perf record", "--with perf"));
    }
    if (gmon->histograms->len > 0 && gmon->arcs->len == 0) {
        mp_warn(warnings, "no-calls",
                "no calls were recorded: the program may have been linked with -pg but not "
                "compiled with it, or every call inlined");
    }
}

/* GMON_OUT_PREFIX gives each process a file that ends in its id. */
static gboolean is_of_one_process(const char *path)
{
    const char *dot = strrchr(path, '.');
    gint64 process;

    return dot != NULL && mp_text_to_count(mp_text(dot + 1), &process);
}

static void warn_of_runtime(MpReading *reading, const MpGmon *gmon, const MpImage *image)
{
    GPtrArray *warnings = reading->profile->warnings;

    if (image->origin == MP_SYMBOLS_DYNAMIC)
        mp_warn(warnings, "stripped",
                "%s is stripped and no debug file was found, so only the functions in .dynsym "
                "have names; the others are shown by address",
                image->path);
    if (image->starts_threads)
        mp_warn(warnings, "threads",
                "%s uses threads, and the -pg runtime drops a call while it records another, so "
                "call counts may be too low",
                image->path);
    if (image->forks && !reading->file->is_implied && is_of_one_process(reading->input->path))
        mp_warn(warnings, "forks",
                "%s forks: a child's file repeats what its parent did before the fork and has no "
                "samples of its own, so a sum of such files counts that twice",
                image->path);
    if (gmon->block_records > 0)
        mp_warn(warnings, "basic-blocks", "counts of basic blocks are not read");
}

/* An edit that moves no code is not detected, and a run that crashes leaves the old file. */
static void warn_if_stale(MpReading *reading)
{
    struct stat profile, executable;

    if (reading->path != NULL && reading->file->executable != NULL &&
        g_str_has_suffix(reading->path, "gmon.out") && stat(reading->path, &profile) == 0 &&
        stat(reading->file->executable, &executable) == 0 &&
        executable.st_mtime - profile.st_mtime > COPYING_SECONDS)
        mp_warn(reading->profile->warnings, "stale-profile",
                "%s is older than %s, so it may be from a run of an earlier build", reading->path,
                reading->file->executable);
}

static gboolean read_gmon(MpReading *reading, GError **error)
{
    g_autoptr(MpProgram) program = open_program(reading, error);
    GError *damage = NULL;
    MpText bytes;

    if (program == NULL || !mp_input_read_whole(reading->input, &bytes, error))
        return FALSE;

    const MpImage *image = program->image;
    g_autoptr(MpGmon) gmon =
        mp_gmon_parse(bytes, reading->input->path, image, MP_GMON_ANY, &damage);
    if ((damage != NULL && !mp_reading_skip(reading, damage, error)) ||
        !verify(reading, gmon, image, error))
        return FALSE;

    MpProfile *profile = reading->profile;
    g_autoptr(MpProgram) completed = mp_gmon_add_missing_functions(reading, gmon, program);
    MpProgram *used = completed != NULL ? completed : program;
    g_autofree MpFunctionId *functions = MP_NEW_ARRAY(MpFunctionId, used->order.count);
    MpGmonAttribution attribution = { reading, gmon, used, functions };
    profile->source = mp_profile_string(
        profile, mp_text(image->is_dynamic ? "-pg profile (shared libraries are not sampled)"
                                           : "-pg profile"));
    profile->mangling = MP_MANGLING_NATIVE;
    profile->counts_calls = TRUE;
    explain_what_is_missing(reading, gmon);
    warn_of_runtime(reading, gmon, image);
    warn_if_stale(reading);
    return mp_gmon_attribute_samples(&attribution, error) &&
           mp_gmon_attribute_calls(&attribution, error);
}

const MpReader mp_gmon_reader = { .name = "gmon",
                                  .recognise = mp_gmon_recognise,
                                  .read = read_gmon,
                                  .inspect = mp_gmon_inspect,
                                  .group = mp_gmon_group,
                                  .supports = MP_SUPPORTS_NO_INLINE };
