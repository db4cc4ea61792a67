/* The table of profilers. Each only makes files, which the readers then read. */
#pragma once
#include "read/mp-runs.h"
#include "run/mp-executable.h"

/* How a profiler is set up for all runs. */
typedef struct {
    const char *folder;    /* for files of its own */
    const char *output;    /* the folder for a run's profiles; empty when that starts */
    const char *metric;    /* that the user asked for, or NULL */
    MpTraits traits;       /* that all the commands have */
    gboolean compares;     /* there are two commands */
    gboolean is_user_only; /* it must not ask for the kernel's stacks */
    guint rate;            /* samples in a second of CPU time, where that can be chosen */
} MpSetup;

/* One run that is about to start. */
typedef struct {
    const MpSetup *setup;
    GPtrArray *words; /* owned strings, which go before the command's own */
    char **environment;
} MpLaunch;

typedef struct {
    const char *name;    /* for --with */
    MpTraits chosen_by;  /* or 0 */
    const char *program; /* that it needs, which is tried first; or NULL */
    const char *advice;  /* for when that fails, or else when a run leaves no profile */
    gboolean is_exact;   /* it counts under emulation, so it is slow, and needs no warm-up itself */
    gboolean ends_with_command; /* it does not see processes that outlive the command */
    gboolean can_be_user_only;  /* if it fails, it is tried again with MpSetup.is_user_only */
    gboolean forks_copy_counts; /* see mp-forks.h */

    gboolean (*prepare)(MpLaunch *launch, GError **error);

    /* Optional: called with the MpSetup while the command runs. */
    void (*watch)(gconstpointer setup);

    /* Optional: the highest sampling rate that it should be given. */
    guint (*max_rate)(const MpSetup *setup);

    /* Optional: words for people, to follow its name. */
    const char *(*detail)(const MpSetup *setup);

    /*
     * Optional: a name for the CPU time that the samples of @run miss, which is then added to it;
     * or NULL. It may rename the metrics to suit. @has_forks is as by mp_run_has_forks.
     */
    const char *(*blind_spot)(const MpSetup *setup, MpProfile *run, gboolean has_forks);

    /* Optional: completes the files of @run, which is the output folder. */
    gboolean (*complete)(const MpSetup *setup, const MpCommand *command, const MpReadOptions *read,
                         MpRun *run, GError **error);
} MpProfiler;

extern const MpProfiler mp_recorder_profiler;
extern const MpProfiler mp_gmon_profiler;
extern const MpProfiler mp_node_profiler;
extern const MpProfiler mp_python_profiler;
extern const MpProfiler mp_java_profiler;
extern const MpProfiler mp_perf_profiler;
extern const MpProfiler mp_callgrind_profiler;
extern const MpProfiler mp_dhat_profiler;

/* Adds @words, which are split at spaces. */
void mp_launch_add(MpLaunch *launch, const char *words);

/* Adds one word. */
void mp_launch_add_format(MpLaunch *launch, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets @variable. With a @separator, its former value is kept after the new one. */
void mp_launch_set(MpLaunch *launch, const char *variable, const char *separator,
                   const char *format, ...) G_GNUC_PRINTF(4, 5);
