#include "cli/mp-destination.h"

#include "base/mp-error.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    GPid pid; /* 0 for none */
    int fd;
} Pager;

typedef struct {
    const MpWriter *writer;
    MpReport *report;
} ReportJob;

void mp_print_message(const char *format, ...)
{
    g_autoptr(GString) line = g_string_new("mprofc: ");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mp_escape(line, mp_text(message), MP_ESCAPE_TERMINAL);
    (void)fprintf(stderr, "%s\n", line->str);
}

void mp_print_warnings(const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        mp_print_message("warning: %s", ((const MpWarning *)warnings->pdata[i])->message);
}

static gboolean is_set(const char *variable)
{
    const char *value = g_getenv(variable);

    return value != NULL && value[0] != '\0';
}

static gboolean terminal_is_capable(void)
{
    return isatty(STDOUT_FILENO) && is_set("TERM") && strcmp(g_getenv("TERM"), "dumb") != 0;
}

/* A pager that cannot be started is done without. */
static Pager start_pager(void)
{
    const char *command = g_getenv("PAGER") != NULL ? g_getenv("PAGER") : "less";
    g_auto(GStrv) words = NULL;
    Pager pager = { 0, STDOUT_FILENO };

    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return pager;

    g_autofree char *program = g_find_program_in_path(words[0]);
    if (program == NULL && strchr(words[0], '=') == NULL)
        return pager;

    /* Show colour, cut long lines, and get out of the way if it all fits. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRSX", FALSE);
    const char *argv[] = { "/bin/sh", "-c", command, NULL };
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                  NULL, &pager.pid, &pager.fd, NULL, NULL, NULL))
        return (Pager){ 0, STDOUT_FILENO };
    return pager;
}

static void await_pager(Pager pager)
{
    if (pager.pid == 0)
        return;
    close(pager.fd);
    (void)signal(SIGINT, SIG_IGN); /* the pager has the terminal, and Ctrl-C is for it */
    while (waitpid(pager.pid, NULL, 0) < 0 && errno == EINTR) {
    }
}

static gboolean outputs_are_one(void)
{
    struct stat out, err;

    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

/* With @saves_profile, a profile that was named may be replaced, as a running sum is. */
static gboolean is_an_input(const char *path, const GPtrArray *runs, gboolean saves_profile)
{
    for (guint r = 0; r < runs->len; r++) {
        const MpRun *run = runs->pdata[r];

        for (guint i = 0; i < run->files->len; i++) {
            const MpRunFile *file = mp_run_file(run, i);

            if (mp_same_file(path, file->executable) ||
                (!saves_profile && !run->is_folder && mp_same_file(path, file->path)))
                return TRUE;
            for (guint c = 0; c < file->companions->len; c++) {
                if (mp_same_file(path, file->companions->pdata[c]))
                    return TRUE;
            }
        }
    }
    return FALSE;
}

static gboolean fail_is_input(const char *path, GError **error)
{
    return mp_fail(error, MP_ERROR_USAGE, "--output: %s is an input, and would be lost", path);
}

gboolean mp_destination_spares(const MpDestinationOptions *options, const char *input,
                               GError **error)
{
    return !mp_same_file(options->path, input) || !g_file_test(input, G_FILE_TEST_IS_REGULAR) ||
           fail_is_input(options->path, error);
}

gboolean mp_destination_check(const MpDestinationOptions *options, const MpWriter *traits,
                              const GPtrArray *runs, GError **error)
{
    const char *path = options->path;

    if (path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        is_an_input(path, runs, traits->lossless))
        return fail_is_input(path, error);
    if (path == NULL || options->format != NULL || mp_path_has_extension(path, traits->extensions))
        return TRUE;
    if (mp_writer_find(MP_WRITE_REPORT, NULL, path, NULL, NULL) != NULL ||
        mp_path_has_extension(path, ".png .jpg .pdf .xml"))
        return mp_fail(
            error, MP_ERROR_USAGE,
            "--output: %s names a format that is not written here; choose one with --format", path);
    return TRUE;
}

static gboolean emit_to_file(const char *path, MpEmitFunc emit, gpointer data, GError **error)
{
    g_autoptr(MpOutput) out = mp_output_new_file(path, error);

    return out != NULL && emit(out, data, error) && mp_output_close(out, error);
}

static gboolean emit_to_standard_output(const MpDestinationOptions *options, const MpWriter *traits,
                                        MpEmitFunc emit, gpointer data, GError **error)
{
    if (traits->binary && isatty(STDOUT_FILENO))
        return mp_fail(error, MP_ERROR_USAGE, "%s is a binary format; name a file with --output",
                       traits->name);

    gboolean interactive = traits->for_people && terminal_is_capable();
    Pager pager = interactive && !options->no_pager ? start_pager() : (Pager){ 0, STDOUT_FILENO };
    g_autoptr(MpOutput) out = mp_output_new_fd(pager.fd, "standard output");

    mp_output_set_colour(out, interactive && !is_set("NO_COLOR"));

    gboolean done = emit(out, data, error) && mp_output_close(out, error);
    await_pager(pager);
    return done;
}

gboolean mp_destination_emit(const MpDestinationOptions *options, const MpWriter *traits,
                             const GPtrArray *warnings, MpEmitFunc emit, gpointer data,
                             GError **error)
{
    gboolean to_file = options->path != NULL && strcmp(options->path, "-") != 0;

    if (to_file ? !emit_to_file(options->path, emit, data, error)
                : !emit_to_standard_output(options, traits, emit, data, error))
        return FALSE;
    if (to_file || !traits->shows_warnings || !outputs_are_one())
        mp_print_warnings(warnings);
    return TRUE;
}

static gboolean emit_report(MpOutput *out, gpointer data, GError **error)
{
    const ReportJob *job = data;

    return job->writer->write(job->report, out, error);
}

gboolean mp_destination_write_report(const MpDestinationOptions *options, const MpWriter *writer,
                                     MpReport *report, GError **error)
{
    return mp_destination_emit(options, writer, report->warnings, emit_report,
                               &(ReportJob){ writer, report }, error);
}
