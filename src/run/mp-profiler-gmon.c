/*
 * Programs that were built with -pg. Each process writes gmon.PID, which does not say what program
 * it is of. But the dynamic linker can be asked to log that, in a file named by the same id.
 */
#include "read/mp-readers.h"
#include "run/mp-profiler.h"

static const char LOG_PREFIX[] = ".ld";

static gboolean prepare(MpLaunch *launch, GError **error G_GNUC_UNUSED)
{
    const char *output = launch->setup->output;

    mp_launch_set(launch, "GMON_OUT_PREFIX", NULL, "%s/gmon", output);
    mp_launch_set(launch, "LD_DEBUG", NULL, "files");
    mp_launch_set(launch, "LD_DEBUG_OUTPUT", NULL, "%s/%s", output, LOG_PREFIX);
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
static void add_logged(GPtrArray *programs, const MpCommand *command, const char *log_path)
{
    g_autofree char *log = NULL;
    g_autofree char *wrapper = mp_command_find_program(command, command->argv[0]);
    g_autofree char *beside = g_path_get_dirname(wrapper != NULL ? wrapper : ".");
    g_auto(GStrv) parts = g_strsplit(g_file_get_contents(log_path, &log, NULL, NULL) ? log : "",
                                     "transferring control: ", -1);

    for (guint i = g_strv_length(parts); i-- > 1;) {
        const char *name = g_strdelimit(parts[i], "\n", '\0');

        add_if_instrumented(programs, mp_command_find_program(command, name));
        add_if_instrumented(programs, g_canonicalize_filename(name, beside));
    }
}

/* For a process with no log of its own: a forked child, or a static program. */
static void add_all(GPtrArray *programs, const MpSetup *setup, const MpCommand *command)
{
    g_autoptr(GDir) listing = g_dir_open(setup->output, 0, NULL);

    for (char **word = command->argv; *word != NULL; word++)
        add_if_instrumented(programs, mp_command_find_program(command, *word));
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(setup->output, name, NULL);

        if (g_str_has_prefix(name, LOG_PREFIX))
            add_logged(programs, command, path);
    }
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
        g_autofree char *log_path =
            g_strconcat(setup->output, "/", LOG_PREFIX, strrchr(file->path, '.'), NULL);

        add_logged(programs, command, log_path);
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

const MpProfiler mp_gmon_profiler = {
    .name = "gmon",
    .chosen_by = MP_TRAIT_GMON,
    .advice = "compile and link the program with -pg, and let it end by exit or return",
    .prepare = prepare,
    .complete = complete,
};
