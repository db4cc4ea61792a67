/*
 * The child leads a session of its own, so it cannot wait for the terminal, and its descendants can
 * be signalled together. One that leaves that session is found too: while the child runs, this
 * process is a subreaper, and so becomes the parent of every orphan.
 */
#include "run/mp-process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 4096,
    KEPT_LINES = 20,
    POLL_MILLISECONDS = 50,
};

/* In microseconds. */
enum {
    MOMENT = 100000,
    TIME_TO_FINISH = 5000000, /* for processes that outlive the command */
    TIME_TO_DIE = 1000000,    /* after each signal */
};

G_DEFINE_QUARK(mp_process_error, mp_process_error)

typedef struct {
    GPid pid;
    int output; /* -1 after its end */
    GString *tail;
    char **inherited; /* the ids of children from before, such as a shell's process substitution */
    int pause;        /* in milliseconds, once there is no output to wait for */
    gboolean has_ended;
    int status;
    struct rusage usage;
    struct timespec own_time;
} Child;

/* Ignored signals stay ignored across exec, and main ignores these two. */
static void set_up_child(gpointer data G_GNUC_UNUSED)
{
    (void)setsid();
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_DFL);
}

static char **list_children(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    g_autofree char *text = NULL;

    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : "", " ",
                      -1);
}

/* Waits a little, and returns whether there was output. */
static gboolean take_output(Child *child, gboolean waits)
{
    struct pollfd watch = { child->output, POLLIN };
    char bytes[65536];

    if (child->output < 0)
        child->pause = MIN(child->pause + 1, POLL_MILLISECONDS);
    if (poll(&watch, 1, !waits ? 0 : child->output < 0 ? child->pause : POLL_MILLISECONDS) <= 0)
        return FALSE;

    gssize count = read(child->output, bytes, sizeof bytes);
    if (count <= 0) {
        close(child->output);
        child->output = -1;
        return FALSE;
    }
    g_string_append_len(child->tail, bytes, count);
    if (child->tail->len > KEPT_BYTES)
        g_string_erase(child->tail, 0, (gssize)child->tail->len - KEPT_BYTES);
    return TRUE;
}

/* The child's own clock can be read only until it has been reaped. */
static gboolean has_ended(Child *child)
{
    siginfo_t info = { 0 };
    clockid_t clock;

    if (child->has_ended ||
        (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid == 0))
        return child->has_ended;
    if (clock_getcpuclockid(child->pid, &clock) == 0)
        (void)clock_gettime(clock, &child->own_time);
    (void)wait4(child->pid, &child->status, 0, &child->usage);
    child->has_ended = TRUE;
    return TRUE;
}

/* Sends the signal @number, or none for 0, to all that are left. Returns whether any are. */
static gboolean signal_all(Child *child, int number)
{
    gboolean any = !has_ended(child);
    g_auto(GStrv) children = list_children();

    for (char **id = children; *id != NULL; id++) {
        pid_t pid = (pid_t)g_ascii_strtoll(*id, NULL, 10);

        if (pid != child->pid && !g_strv_contains((const char **)child->inherited, *id)) {
            /* One that has just ended may have left orphans of its own. */
            any = TRUE;
            if (waitpid(pid, NULL, WNOHANG) == 0)
                (void)kill(pid, number);
        }
    }
    return kill(-child->pid, number) == 0 || any;
}

/* Returns whether all ended in @time. */
static gboolean await_all(Child *child, int number, gint64 time)
{
    gint64 deadline = g_get_monotonic_time() + time;

    for (int sent = number; signal_all(child, sent); sent = number == SIGKILL ? number : 0) {
        if (g_get_monotonic_time() > deadline || (number == 0 && mp_is_interrupted()))
            return FALSE;
        take_output(child, TRUE);
    }
    return TRUE;
}

static void end_all(Child *child)
{
    if (!await_all(child, SIGTERM, TIME_TO_DIE))
        await_all(child, SIGKILL, TIME_TO_DIE);
}

static MpProcessEnd supervise(Child *child, const MpProcess *process)
{
    MpProcessEnd end = { child->pid };

    while (!mp_is_interrupted() && !has_ended(child)) {
        take_output(child, TRUE);
        if (process->watch != NULL)
            process->watch(process->data);
    }

    /* What the pipe holds by now. A daemon may go on writing to it. */
    take_output(child, FALSE);
    if (mp_is_interrupted() || child->status != 0) {
        end_all(child);
    } else if (!process->may_leave_daemons) {
        end.was_outlived = !await_all(child, 0, MOMENT);
        end.killed_others = end.was_outlived && !await_all(child, 0, TIME_TO_FINISH);
        if (end.killed_others)
            end_all(child);
    }
    end.cpu_seconds = (double)(child->usage.ru_utime.tv_sec + child->usage.ru_stime.tv_sec) +
                      (double)(child->usage.ru_utime.tv_usec + child->usage.ru_stime.tv_usec) / 1e6;
    end.own_cpu_seconds = (double)child->own_time.tv_sec + (double)child->own_time.tv_nsec / 1e9;
    return end;
}

static const char *last_lines(GString *tail)
{
    guint lines = 0;

    for (gsize i = 0; i < tail->len; i++) {
        if (tail->str[i] == '\0')
            tail->str[i] = ' ';
    }

    const char *start = tail->str + strlen(g_strchomp(tail->str));
    while (start > tail->str && (start[-1] != '\n' || ++lines < KEPT_LINES))
        start--;
    return start;
}

static gboolean check_status(const Child *child, const char *name, GError **error)
{
    int status = child->status;

    if (mp_is_interrupted())
        return mp_fail(error, MP_ERROR_IO, "interrupted");
    if (status == 0)
        return TRUE;

    const char *output = last_lines(child->tail);
    g_autofree char *how = WIFSIGNALED(status)
                               ? g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status),
                                                 g_strsignal(WTERMSIG(status)))
                               : g_strdup_printf("failed with exit status %d", WEXITSTATUS(status));
    g_autofree char *one_line = g_strdelimit(g_strdup(name), "\n", ' ');
    g_set_error(error, MP_PROCESS_ERROR, 0, "%s: %s%s%s", one_line, how,
                output[0] != '\0' ? "\n" : "", output);
    return FALSE;
}

static gboolean start(Child *child, const MpProcess *process, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int ends[2];

    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return FALSE;
    child->output = ends[0];
    g_spawn_async_with_fds(process->folder, process->argv, process->environment,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH_FROM_ENVP, set_up_child,
                           NULL, &child->pid, -1, ends[1], ends[1], &failure);
    close(ends[1]);
    return failure == NULL ||
           mp_fail(error, MP_ERROR_IO, "%s: %s", process->name, failure->message);
}

gboolean mp_process_run(const MpProcess *process, MpProcessEnd *out_end, GError **error)
{
    g_autoptr(GString) tail = g_string_new(NULL);
    g_auto(GStrv) inherited = list_children();
    Child child = { .output = -1, .tail = tail, .inherited = inherited };

    if (mp_is_interrupted())
        return mp_fail(error, MP_ERROR_IO, "interrupted");
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1);

    gboolean started = start(&child, process, error);
    MpProcessEnd end = started ? supervise(&child, process) : (MpProcessEnd){ 0 };
    (void)prctl(PR_SET_CHILD_SUBREAPER, 0);
    if (child.output >= 0)
        close(child.output);
    if (out_end != NULL)
        *out_end = end;
    return started && check_status(&child, process->name, error);
}
