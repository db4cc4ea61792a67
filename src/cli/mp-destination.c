#include "cli/mp-destination.h"

#include "base/mp-error.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    GPid pid; /* 0 for none */
    int fd;
} Pager;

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
    g_autoptr(GPtrArray) lines = mp_warnings_lines(warnings);

    for (guint i = 0; i < lines->len; i++)
        mp_print_message("warning: %s", (const char *)lines->pdata[i]);
}

gboolean mp_can_redraw_messages(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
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

static gboolean is_named_twice(const GArray *destinations, const char *path)
{
    g_autofree char *whole = path != NULL ? g_canonicalize_filename(path, NULL) : NULL;

    for (guint i = 0; i < destinations->len; i++) {
        const char *other = g_array_index(destinations, MpDestination, i).path;
        g_autofree char *other_whole = other != NULL ? g_canonicalize_filename(other, NULL) : NULL;

        if (g_strcmp0(whole, other_whole) == 0 || mp_same_file(path, other))
            return TRUE;
    }
    return FALSE;
}

static const MpWriter *choose_writer(const char *path, const char *format, gboolean is_alone,
                                     MpWriterUse use, const MpWriter *fallback, GError **error)
{
    const MpWriter *by_extension = mp_writer_find(use, NULL, path, NULL);

    if (format != NULL) {
        const MpWriter *named = mp_writer_find(use, format, NULL, error);

        return named == NULL || is_alone || by_extension == NULL ? named : by_extension;
    }
    if (by_extension != NULL || path == NULL)
        return by_extension != NULL ? by_extension : fallback;
    if (mp_writer_find(MP_WRITE_REPORT, NULL, path, NULL) == NULL &&
        !mp_path_has_extension(path, ".png .jpg .pdf .xml"))
        return fallback;
    mp_fail(error, MP_ERROR_USAGE,
            "--output: %s names a format that is not written here; choose one with --format", path);
    return NULL;
}

GArray *mp_destinations_new(const MpDestinationOptions *options, MpWriterUse use,
                            const MpWriter *fallback, GError **error)
{
    g_autoptr(GArray) destinations = g_array_new(FALSE, FALSE, sizeof(MpDestination));
    guint count = options->paths != NULL ? options->paths->len : 1;

    for (guint i = 0; i < count; i++) {
        const char *name = options->paths != NULL ? options->paths->pdata[i] : "-";
        const char *path = strcmp(name, "-") != 0 ? name : NULL;
        const MpWriter *writer =
            choose_writer(path, options->format, count == 1, use, fallback, error);

        if (writer == NULL)
            return NULL;
        if (name[0] == '\0')
            mp_fail(error, MP_ERROR_USAGE, "--output: expected a value, found nothing");
        else if (i == MP_MAX_OPEN_FILES)
            mp_fail(error, MP_ERROR_USAGE, "--output: expected at most %u outputs", i);
        else if (is_named_twice(destinations, path))
            mp_fail(error, MP_ERROR_USAGE, "--output: %s is named twice", name);
        else if (path == NULL && writer->binary && isatty(STDOUT_FILENO))
            mp_fail(error, MP_ERROR_USAGE, "%s is a binary format; name a file with --output",
                    writer->name);
        else
            g_array_append_val(destinations, ((MpDestination){ path, writer, options->no_pager }));
        if (destinations->len == i)
            return NULL;
    }
    return g_steal_pointer(&destinations);
}

static gboolean write_standard_output(const MpDestination *destination, MpWriteFunc write,
                                      gpointer data, GError **error)
{
    gboolean interactive = destination->writer->for_people && terminal_is_capable();
    Pager pager =
        interactive && !destination->no_pager ? start_pager() : (Pager){ 0, STDOUT_FILENO };
    g_autoptr(MpOutput) out = mp_output_new_fd(pager.fd, "standard output");

    mp_output_set_colour(out, interactive && !is_set("NO_COLOR"));

    gboolean done = write(destination->writer, out, data, error) && mp_output_close(out, error);
    await_pager(pager);
    return done;
}

gboolean mp_destinations_emit(const GArray *destinations, const GPtrArray *warnings,
                              MpWriteFunc write, gpointer data, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)mp_output_free);
    const MpDestination *standard = NULL;

    for (guint i = 0; i < destinations->len; i++) {
        const MpDestination *destination = &g_array_index(destinations, MpDestination, i);

        if (destination->path == NULL) {
            standard = destination;
            continue;
        }

        MpOutput *out = mp_output_new_file(destination->path, error);
        if (out == NULL)
            return FALSE;
        g_ptr_array_add(files, out);
        if (!write(destination->writer, out, data, error) || !mp_output_sync(out, error))
            return FALSE;
    }
    for (guint i = 0; i < files->len; i++) {
        if (!mp_output_close(files->pdata[i], error))
            return FALSE;
    }
    if (standard != NULL && !write_standard_output(standard, write, data, error))
        return FALSE;
    if (standard == NULL || !standard->writer->shows_warnings)
        mp_print_warnings(warnings);
    return TRUE;
}
