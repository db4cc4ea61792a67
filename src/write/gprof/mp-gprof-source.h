/* gprof -A: source files with each function's calls in the margin. */
#pragma once
#include "analyze/gprof/mp-gprof-figures.h"
#include "base/mp-output.h"

typedef struct {
    const MpGprofSymbols *symbols;
    const MpGprofSelection *selection;
    const MpGprofFigures *figures;
    const GPtrArray *folders; /* where to look for sources that have moved */
    gboolean lists_unused;
    guint pages; /* of listings before this one */
} MpGprofSources;

/* A file that cannot be read is left out, and adds to @warnings. */
void mp_gprof_put_sources(const MpGprofSources *sources, MpOutput *out, GPtrArray *warnings);
