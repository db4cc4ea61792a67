#include "read/perf-data/mp-perf-script.h"

#include "base/mp-escape.h"
#include "read/mp-readers.h"
#include "symbols/symbolizer/mp-object-files.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* No field that is not used: perf's printing takes most of the time. */
#define FIELDS "comm,pid,tid,time,period,event,ip,sym,dso"

/* All that a sample's 64 KiB can hold. By default perf drops what is past 127. */
#define MAX_STACK "8192"

enum {
    MAX_MESSAGE_BYTES = 400
};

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

/*
 * perf's configuration can turn every stack upside down (call-graph.order), and `perf script` has
 * no option against that. So it runs without one, and is told only where the cache is.
 */
static gboolean start_perf(const MpReading *reading, const MpRecording *recording, int messages,
                           GPid *out_pid, int *out_text, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PERF_CONFIG", "/dev/null", TRUE);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *cache = mp_find_build_id_cache();
    g_autofree char *folder = recording->is_split ? g_path_get_dirname(reading->path) : NULL;
    int fd = g_array_index(recording->parts, MpRecordingPart, 0).fd;

    g_strv_builder_add_many(words, "perf", "--buildid-dir", cache, "script", "--no-demangle",
                            "--max-stack", MAX_STACK, "-F", FIELDS, "-i",
                            folder != NULL ? folder : "/dev/stdin", NULL);
    if (reading->options->symfs != NULL)
        g_strv_builder_add_many(words, "--symfs", reading->options->symfs, NULL);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    return g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, (const char *const *)environment,
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL, fd, -1,
        messages, NULL, NULL, 0, out_pid, NULL, out_text, NULL, error);
}

static gboolean run_perf(MpReading *reading, const MpRecording *recording, const char *reason,
                         int messages, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int text, status = 0;
    GPid pid;

    if (!start_perf(reading, recording, messages, &pid, &text, &failure)) {
        return mp_fail(error, MP_ERROR_IO,
                       "%s: cannot run perf, which is needed because %s: %s; install perf, or "
                       "give the output of `perf script` instead",
                       reading->input->path, reason,
                       failure->code == G_SPAWN_ERROR_NOENT ? "not found" : failure->message);
    }

    gboolean done = read_script(reading, text, error);
    if (!done)
        kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return done && check_exit(reading, status, messages, error);
}

gboolean mp_perf_script_read(MpReading *reading, const MpRecording *recording, const char *reason,
                             GError **error)
{
    int messages = mp_open_unnamed_file(error);
    if (messages < 0)
        return FALSE;

    gboolean done = run_perf(reading, recording, reason, messages, error);
    close(messages);
    return done;
}
