/*
 * Under DHAT and -pg, a forked child starts with a copy of its parent's counts. No file says what
 * those were at the fork, so a child is taken to have inherited all that it shares with its parent.
 * That leaves out what the child did again after the fork in a place where the parent did it too.
 */
#pragma once
#include "run/mp-profiler.h"

/*
 * Whether some file of @run may be of a forked child. The files' names end in their process ids,
 * and the dynamic linker's logs were turned on.
 */
gboolean mp_run_has_forks(const MpSetup *setup, const MpRun *run);

/*
 * Takes the files of @run.
 * Returns: (transfer full): their sealed sum, less what children inherited. If that
 * could be wrong by over 1%, it has MP_FACT_MISSING_PROCESSES. @first_pid is the command's.
 */
MpProfile *mp_load_with_forks(const MpSetup *setup, MpRun *run, GPid first_pid,
                              const MpReadOptions *options, GError **error);
