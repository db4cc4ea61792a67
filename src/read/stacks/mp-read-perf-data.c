/*
 * perf.data, by way of `perf script`. Only perf can name its addresses: it knows the build-id
 * cache, the kernel's symbols and the maps of JIT compilers, and unwinds DWARF stacks.
 */
#include "base/mp-cursor.h"
#include "base/mp-output.h"
#include "read/mp-readers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* No field that is not used: perf's printing takes most of the time. */
#define FIELDS "comm,pid,tid,period,event,ip,sym,dso"

/* All that a sample's 64 KiB can hold. By default perf drops what is past 127. */
#define MAX_STACK "8192"

enum {
    MAX_MESSAGE_BYTES = 400
};

static gboolean recognise_perf_data(MpText head)
{
    return mp_text_has_prefix(head, "PERFILE2") || mp_text_has_prefix(head, "2ELIFREP") ||
           mp_text_has_prefix(head, "PERFFILE");
}

/* Returns a file that has no name and so leaves no trace, or -1. */
static int open_scratch(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "mprofc-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    if (fd < 0)
        mp_fail_errno(error, g_get_tmp_dir(), "make a temporary file", errno);
    else
        unlink(path);
    return fd;
}

static gboolean copy_input(MpInput *input, int fd, GError **error)
{
    g_autoptr(MpOutput) out = mp_output_new_fd(fd, g_get_tmp_dir());

    for (MpText bytes; (bytes = mp_source_peek(input->source, 1)).len > 0;) {
        mp_put_text(out, bytes);
        mp_source_consume(input->source, bytes.len);
    }
    return mp_output_close(out, error) && mp_input_check(input, error);
}

/* `perf record --threads` writes a folder: a header in "data", and samples in "data.0" and on. */
static char *path_for_perf(const char *path)
{
    g_autofree char *first_part = g_strconcat(path, ".0", NULL);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(MpInput) part =
        strcmp(name, "data") == 0 ? mp_input_open(first_part, NULL, NULL) : NULL;

    if (part != NULL && !recognise_perf_data(mp_input_head(part)))
        return g_path_get_dirname(path);
    return g_strdup(path);
}

/* perf seeks in its input, so one that was compressed or came down a pipe is copied for it first.
 */
static int open_recording(MpReading *reading, char **out_path, GError **error)
{
    char magic[8];
    int fd = reading->path != NULL ? open(reading->path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0 && pread(fd, magic, sizeof magic, 0) == sizeof magic &&
        recognise_perf_data((MpText){ magic, sizeof magic })) {
        *out_path = path_for_perf(reading->path);
        return fd;
    }
    if (fd >= 0)
        close(fd);

    *out_path = g_strdup("/dev/stdin");
    fd = open_scratch(error);
    if (fd >= 0 && !copy_input(reading->input, fd, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Returns: (transfer full): the start of what perf said, on one line. */
static char *read_messages(int fd)
{
    char bytes[MAX_MESSAGE_BYTES];
    gssize count = pread(fd, bytes, sizeof bytes, 0);
    MpText rest = mp_text_trim((MpText){ bytes, (gsize)MAX(count, 0) });
    GString *line = g_string_new(NULL);

    while (rest.len > 0) {
        mp_escape(line, mp_text_take_word(&rest), MP_ESCAPE_TERMINAL);
        g_string_append(line, rest.len > 0 ? " " : count == sizeof bytes ? "..." : "");
    }
    return g_string_free(line, FALSE);
}

static gboolean check_exit(MpReading *reading, int status, int messages, GError **error)
{
    g_autofree char *said = read_messages(messages);
    const char *path = reading->input->path;
    GError *damage = NULL;

    if (WIFEXITED(status) && WEXITSTATUS(status) == 0) {
        if (said[0] != '\0')
            mp_warn(reading->profile->warnings, "perf-message", "%s: perf says: %s", path, said);
        return TRUE;
    }
    mp_fail(&damage, MP_ERROR_MALFORMED, "%s: perf script failed with %s %d%s%s", path,
            WIFEXITED(status) ? "exit status" : "signal",
            WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), said[0] != '\0' ? ": " : "",
            said);
    if (reading->profile->stacks.count == 0) {
        g_propagate_error(error, damage);
        return FALSE;
    }
    return mp_reading_skip(reading, damage, error);
}

/* Takes @fd. */
static gboolean read_script(MpReading *reading, int fd, GError **error)
{
    g_autofree char *name = g_strdup_printf("%s (perf script)", reading->input->path);
    g_autoptr(MpInput) input = mp_input_new_fd(name, fd, NULL);
    MpReading script = { .options = reading->options, .input = input, .profile = reading->profile };
    GError *failure = NULL;

    mp_perf_reader.read(&script, &failure);
    return mp_reading_finish(&script, failure, error);
}

/* Returns: (transfer full) (nullable): the folder that the user has given perf's build-id cache. */
static char *configured_cache(void)
{
    const char *argv[] = { "perf", "config", "buildid.dir", NULL };
    g_autofree char *answer = NULL;

    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                 NULL, &answer, NULL, NULL, NULL);

    MpText rest = mp_text(answer);
    MpText line = mp_text_take_line(&rest);
    return mp_text_take_prefix(&line, "buildid.dir=") ? mp_text_dup(line) : NULL;
}

/*
 * perf's configuration can turn every stack upside down (call-graph.order), and `perf script` has
 * no option against that. So it runs without one, and is told only where the cache is.
 */
static gboolean start_perf(const char *path, int recording, int messages, GPid *out_pid,
                           int *out_text, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PERF_CONFIG", "/dev/null", TRUE);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *cache = configured_cache();

    g_strv_builder_add(words, "perf");
    if (cache != NULL)
        g_strv_builder_add_many(words, "--buildid-dir", cache, NULL);
    g_strv_builder_add_many(words, "script", "--no-demangle", "--max-stack", MAX_STACK, "-F",
                            FIELDS, "-i", path, NULL);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    return g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, (const char *const *)environment,
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
        recording, -1, messages, NULL, NULL, 0, out_pid, NULL, out_text, NULL, error);
}

static gboolean run_perf(MpReading *reading, const char *path, int recording, int messages,
                         GError **error)
{
    g_autoptr(GError) failure = NULL;
    int text, status = 0;
    GPid pid;

    if (!start_perf(path, recording, messages, &pid, &text, &failure)) {
        return mp_fail(error, MP_ERROR_IO,
                       "%s: cannot run perf, which is needed to read it: %s; install perf, or "
                       "give the output of `perf script` instead",
                       reading->input->path,
                       failure->code == G_SPAWN_ERROR_NOENT ? "not found" : failure->message);
    }

    gboolean done = read_script(reading, text, error);
    if (!done)
        kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return done && check_exit(reading, status, messages, error);
}

/* perf does not report a file that ends early. */
static gboolean check_length(MpReading *reading, int recording, GError **error)
{
    enum {
        PIPE_HEADER_BYTES = 16,
        DATA_SECTION_AT = 40
    };
    char bytes[DATA_SECTION_AT + 16];
    gssize count = pread(recording, bytes, sizeof bytes, 0);
    MpCursor cursor = mp_cursor((MpText){ bytes, (gsize)MAX(count, 0) });
    guint64 length = (guint64)lseek(recording, 0, SEEK_END);
    GError *damage = NULL;

    cursor.big_endian = mp_text_is(mp_cursor_bytes(&cursor, 8), "2ELIFREP");
    if (mp_cursor_uint(&cursor, 8) == PIPE_HEADER_BYTES)
        return TRUE;
    mp_cursor_bytes(&cursor, DATA_SECTION_AT - PIPE_HEADER_BYTES);

    guint64 start = mp_cursor_uint(&cursor, 8);
    guint64 size = mp_cursor_uint(&cursor, 8);
    if (!cursor.failed && start <= length && size <= length - start)
        return TRUE;
    mp_fail_at(&damage, MP_ERROR_MALFORMED, (MpPosition){ reading->input->path, 0, length },
               "expected the rest of the recording, found the end of the file");
    return mp_reading_skip(reading, damage, error);
}

static gboolean read_perf_data(MpReading *reading, GError **error)
{
    g_autofree char *path = NULL;
    int recording = open_recording(reading, &path, error);
    if (recording < 0)
        return FALSE;

    int messages = open_scratch(error);
    gboolean done = messages >= 0 && check_length(reading, recording, error) &&
                    run_perf(reading, path, recording, messages, error);
    if (messages >= 0)
        close(messages);
    close(recording);
    return done;
}

const MpReader mp_perf_data_reader = { "perf-data", recognise_perf_data, read_perf_data };
