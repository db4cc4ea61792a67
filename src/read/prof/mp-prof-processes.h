/* The files that the recording library writes for the processes of one run. */
#pragma once
#include "read/mp-reader.h"

/* The records "run-id" and "process" at the start of a file. */
typedef struct {
    char *run_id;
    char *root_id; /* of the first process, whose descendants share it */
    char *prefix;  /* of the names of the run's other files */
    gint64 number; /* 0 for the first process */
    gint64 n_children;
} MpProfProcess;

/* Returns: (transfer full) (nullable): the process of the file that starts with @head. */
MpProfProcess *mp_prof_process_parse(MpText head);
void mp_prof_process_free(MpProfProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpProfProcess, mp_prof_process_free)

/* MpReader.inspect and MpReader.group. All files of a run become companions of its first. */
gboolean mp_prof_inspect(MpRunFile *file, MpText head, const MpReadOptions *options);
gboolean mp_prof_group(GPtrArray *runs, GError **error);

/* Marks @profile, which was read from @path, if its @processes (MpProfProcess) are not all. */
void mp_prof_check_processes(MpProfile *profile, const char *path, const GPtrArray *processes);
