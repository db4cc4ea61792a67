/* The dynamic linker's log of each process, which shows what program it started, if any. */
#pragma once
#include "run/mp-profiler.h"

/* Has the logs written to the output folder, under names that readers pass over. */
void mp_linker_log_start(MpLaunch *launch);

/* Whether the process @pid started a dynamic program. A child that was only forked did not. */
gboolean mp_linker_log_exists(const MpSetup *setup, const char *pid);

/*
 * Returns: (transfer full): the programs and libraries that the process @pid loaded, or with NULL
 * any process, the latest first. Each is named as it was when it was loaded.
 */
GPtrArray *mp_linker_log_read(const MpSetup *setup, const char *pid);
