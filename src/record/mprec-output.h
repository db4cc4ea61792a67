/* When and where the profile is written. All of these may be called from a signal handler. */
#pragma once
#include "mprec-host.h"

typedef enum {
    ON_REQUEST, /* by mprofc_write */
    ON_WRITE_SIGNAL,
    ON_PERIOD,
    ON_EXIT, /* this and the later ones end the process, so nothing is written after them */
    ON_QUICK_EXIT,
    ON_EXEC,
    ON_TERMINATION,
    ON_CRASH,
} Occasion;

/* Writes this process's own file. @signal_name is for the last two. Returns an error number. */
int mprec_output_save(Occasion occasion, const char *signal_name);

/* As mprofc_write. */
int mprec_output_write(const char *path);

/* The process goes on after all, since exec failed or a signal did not end it. */
void mprec_output_continue(bool after_exec);
