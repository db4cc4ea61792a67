/*
 * The processes of one run, and their files. The first process is the root. Its descendants save
 * beside it, and each adds itself to a count in the root's file. So that file alone shows that
 * there are others, even if they started after it was written.
 *
 * From its start until it saves, a process has a placeholder: an empty profile that is marked as
 * unfinished. So a process that is killed never leaves an older profile in its place.
 *
 * The session's lock must be held for all of this.
 */
#pragma once
#include "mprec-text.h"

#include <limits.h>
#include <sys/types.h>

enum {
    MPREC_ID_SIZE = 80
};

typedef struct {
    pid_t id;
    bool is_root;
    atomic_bool has_forked;
    bool is_announced;       /* it has a number and a path */
    bool is_stream;          /* the output is no file, so none of the above applies */
    unsigned number;         /* 0 for the root */
    uint64_t start;          /* nanoseconds since 1970 */
    char name[48];           /* the value of the label "process" */
    char path[PATH_MAX + 1]; /* one that was cut to fit is too long to open */

    /* What mprec-output.c has done in this process. */
    bool has_written;
    bool holds_requested_profile;
    bool has_ended;
    bool has_saved_for_signal;
    atomic_bool is_dying; /* a thread has caught a fatal signal; this needs no lock */
} Process;

extern MPREC_HIDDEN Process mprec_process;

/* Joins the run of an ancestor, or starts one. */
void mprec_run_start(void);
void mprec_run_restart_in_child(void);

/* Lets the programs that this one starts join its run. It calls malloc, and needs no lock. */
void mprec_run_export(void);

/* What a warning calls this process. */
const char *mprec_run_describe_process(void);

/* Gives the process its file, unless it has one. A child does this once it records something. */
void mprec_run_announce(void);
void mprec_run_save_placeholder(void);

/* Replaces this process's file with @body, which lacks the first line. Returns an error number. */
int mprec_run_save(const Text *body);

/* Removes the root's file, unless the run may have other processes. Returns whether it did. */
bool mprec_run_withdraw(void);
