/* Works out which runs the files and folders on a command line stand for. */
#pragma once
#include "read/mp-reader.h"

/*
 * Returns: (transfer full): at least one MpRun. With no @paths, it is what the working folder has.
 * Only the first bytes of regular files are looked at.
 */
GPtrArray *mp_runs_find(char *const *paths, gsize count, const MpReadOptions *options,
                        GError **error);

/* Returns: (transfer full): "a.prof", "a.prof and b.prof", or "a.prof and 4 more". */
char *mp_runs_title(const GPtrArray *runs);
