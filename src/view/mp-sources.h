/* Finds the source files that a profile names, and never another file with the same base name. */
#pragma once
#include "view/mp-report.h"

typedef struct MpSources MpSources;

/* Moved sources are looked for in @folders, which may be NULL. */
MpSources *mp_sources_new(const MpReport *report, const GPtrArray *folders);
void mp_sources_free(MpSources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSources, mp_sources_free)

/*
 * Returns: (transfer none) (nullable): the lines, without tabs, of the file that @line is in.
 * If that cannot be shown, says why in @warnings, which may be NULL.
 */
const GPtrArray *mp_sources_get(MpSources *sources, const MpLine *line, GPtrArray *warnings);
