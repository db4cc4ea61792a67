/* Runs one program to its end, with no input, and keeps only the end of its output. */
#pragma once
#include "run/mp-temporary.h"

/* The program failed. The lines of the message after the first are the end of its output. */
#define MP_PROCESS_ERROR (mp_process_error_quark())
GQuark mp_process_error_quark(void);

typedef struct {
    const char *name; /* for messages */
    char **argv;      /* the first is looked for in the PATH of @environment */
    char **environment;
    const char *folder;
    gboolean may_leave_daemons; /* else processes that outlive it are awaited briefly, and ended */

    /* Optional: called with @data several times a second while it runs. */
    void (*watch)(gconstpointer data);
    gconstpointer data;
} MpProcess;

typedef struct {
    GPid pid;
    double cpu_seconds;     /* of the process and the children that it waited for */
    double own_cpu_seconds; /* of the process alone */
    gboolean was_outlived;  /* by more than a moment, by a process that it had started */
    gboolean killed_others; /* such a process had to be killed */
} MpProcessEnd;

/* Fails unless it exits with 0. @out_end may be NULL. An MpTemporary must exist, for signals. */
gboolean mp_process_run(const MpProcess *process, MpProcessEnd *out_end, GError **error);
