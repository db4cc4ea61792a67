/* What /proc says about processes and threads. */
#pragma once
#include "mprec-host.h"

#include <sys/types.h>

enum {
    THREAD_NAME_SIZE = 32
};

typedef struct {
    bool is_zombie; /* its first thread has ended */
    pid_t parent;
    uint64_t n_threads;
    uint64_t start_ticks;
} ProcessStatus;

bool mprec_procfs_status(pid_t id, ProcessStatus *out);

/* For a thread of this process. The name is empty on failure. */
void mprec_procfs_thread_name(pid_t id, char name[THREAD_NAME_SIZE]);
