/* The files that a Mercury program built for profiling leaves in its working folder. */
#pragma once
#include "read/mp-reader.h"

/* Paths that are NULL are the usual ones in @folder, compressed or not. */
typedef struct {
    const char *folder;
    const char *declarations;
    const char *call_pairs;
    const char *counts;       /* if given, the only count file; else each that is there */
    GPtrArray *static_graphs; /* paths; or NULL */
} MpMercuryFiles;

/* Fills @profile, which is empty, with a metric for each count file. The caller seals it. */
gboolean mp_mercury_read(const MpMercuryFiles *files, const MpReadOptions *options,
                         MpProfile *profile, GError **error);

/* The name of the count file that holds @metric, such as "Prof.Counts" for "time"; or NULL. */
const char *mp_mercury_count_file(const char *metric);

/* Whether @path is named like one of a run's files. @out_metric gets a count file's, or NULL. */
gboolean mp_mercury_is_run_file(const char *path, const char **out_metric);

/* Returns how many of a run's files are in @folder. Adds them to @paths, if that is not NULL. */
guint mp_mercury_find_files(const char *folder, GPtrArray *paths);
