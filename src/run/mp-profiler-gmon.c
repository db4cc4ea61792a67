/*
 * Programs that were built with -pg. Each process writes gmon.PID, which does not say what program
 * it is of. But the dynamic linker can be asked to log that, in a file named by the same id.
 */
#include "read/mp-readers.h"
#include "run/mp-linker-log.h"

static gboolean prepare(MpLaunch *launch, GError **error G_GNUC_UNUSED)
{
    mp_launch_set(launch, "GMON_OUT_PREFIX", NULL, "%s/gmon", launch->setup->output);
    mp_linker_log_start(launch);
    return TRUE;
}

/* Takes @path, which may be NULL. */
static void add_if_instrumented(GPtrArray *programs, char *path)
{
    if (path != NULL && !g_ptr_array_find_with_equal_func(programs, path, g_str_equal, NULL) &&
        (mp_executable_traits(path) & MP_TRAIT_GMON) != 0)
        g_ptr_array_add(programs, path);
    else
        g_free(path);
}

/* A wrapper script may have changed to its own folder before it started the program. */
static void add_logged(GPtrArray *programs, const MpSetup *setup, const MpCommand *command,
                       const char *pid)
{
    g_autofree char *wrapper = mp_command_find_program(command, command->argv[0]);
    g_autofree char *beside = g_path_get_dirname(wrapper != NULL ? wrapper : ".");
    g_autoptr(GPtrArray) names = mp_linker_log_read(setup, pid);

    for (guint i = 0; i < names->len; i++) {
        add_if_instrumented(programs, mp_command_find_program(command, names->pdata[i]));
        add_if_instrumented(programs, g_canonicalize_filename(names->pdata[i], beside));
    }
}

/* For a process with no log of its own: a forked child, or a static program. */
static void add_all(GPtrArray *programs, const MpSetup *setup, const MpCommand *command)
{
    for (char **word = command->argv; *word != NULL; word++)
        add_if_instrumented(programs, mp_command_find_program(command, *word));
    add_logged(programs, setup, command, NULL);
}

/* The reader refuses a file that is of another program. */
static gboolean choose_program(MpRunFile *file, const GPtrArray *programs,
                               const MpReadOptions *read)
{
    for (guint i = 0; i < programs->len; i++) {
        g_free(file->executable);
        file->executable = g_strdup(programs->pdata[i]);

        g_autoptr(MpProfile) profile = programs->len > 1 ? mp_read_file(file, read, NULL) : NULL;
        if (programs->len == 1 || profile != NULL)
            return TRUE;
    }
    return FALSE;
}

static gboolean complete(const MpSetup *setup, const MpCommand *command, const MpReadOptions *read,
                         MpRun *run, GError **error)
{
    for (guint i = 0; i < run->files->len; i++) {
        MpRunFile *file = mp_run_file(run, i);
        g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(g_free);
        const char *dot = strrchr(file->path, '.');

        file->is_implied = TRUE;
        add_logged(programs, setup, command, dot != NULL ? dot + 1 : "");
        if (programs->len == 0)
            add_all(programs, setup, command);
        if (!choose_program(file, programs, read))
            return mp_fail(error, MP_ERROR_UNRECOGNISED,
                           "%s: cannot tell which program wrote a gmon.out; have the script start "
                           "it by an absolute path",
                           command->text);
    }
    return TRUE;
}

/* A child does not inherit the timer. */
static const char *blind_spot(const MpSetup *setup G_GNUC_UNUSED, MpProfile *run G_GNUC_UNUSED,
                              gboolean has_forks)
{
    return has_forks ? "[forked children, shared libraries and kernel]"
                     : "[shared libraries and kernel]";
}

const MpProfiler mp_gmon_profiler = {
    .name = "gmon",
    .chosen_by = MP_TRAIT_GMON,
    .advice = "compile and link the program with -pg, and let it end by exit or return",
    .forks_copy_counts = TRUE,
    .prepare = prepare,
    .blind_spot = blind_spot,
    .complete = complete,
};
