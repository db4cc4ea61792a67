/* The files that a Mercury program built for profiling leaves in its working folder. */
#pragma once
#include "read/mp-reader.h"

/* Paths that are NULL are the usual ones in @folder, gzipped or not. */
typedef struct {
    const char *folder;
    const char *declarations;
    const char *call_pairs;
    const char *counts;       /* if given, the only count file; else each that is there */
    GPtrArray *static_graphs; /* paths; or NULL */
} MpMercuryFiles;

/* Returns: (transfer full): a sealed profile, with a metric for each count file. */
MpProfile *mp_mercury_read(const MpMercuryFiles *files, const MpReadOptions *options,
                           GError **error);

/* Returns: (transfer full): the path of @name in @folder, or of its .gz if only that is there. */
char *mp_mercury_path(const char *folder, const char *name);

/* The name of the count file that holds @metric, such as "Prof.Counts" for "time"; or NULL. */
const char *mp_mercury_count_file(const char *metric);

/* Whether @path is named like one of a run's files. @out_metric gets a count file's, or NULL. */
gboolean mp_mercury_is_run_file(const char *path, const char **out_metric);

gboolean mp_mercury_folder_has_run(const char *folder);

/* Whether @head is the start of a static call graph. */
gboolean mp_mercury_is_static_graph(MpText head);

/* The size of the files that reading the run in @folder will read. */
gint64 mp_mercury_run_bytes(const char *folder);
