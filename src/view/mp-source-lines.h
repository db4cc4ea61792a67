/* Costs by source line, with the text of the lines where it can be found. */
#pragma once
#include "view/mp-report.h"

typedef struct {
    MpLine at; /* its number is 0 for cost that is on no known line */
    gint64 self, called;
    char *text; /* without tabs; NULL if the source was not found */
} MpAnnotatedLine;

/* Returns: (transfer full): the indexes of @functions' lines, in that order, own file first. */
GArray *mp_sort_lines(const MpProfile *profile, const MpFunctionId *functions, guint32 count);

/*
 * Returns: (transfer full): MpAnnotatedLine items for @selection, in the order of mp_sort_lines.
 * Moved sources are looked for in @folders, which may be NULL. Warns of those that are missing.
 */
GArray *mp_source_lines_new(MpReport *report, const MpSelection *selection,
                            const GPtrArray *folders);

/* Returns: (transfer full): likewise, the lines for @query, by self cost, without context. */
GArray *mp_hot_lines_new(MpReport *report, const MpQuery *query, const GPtrArray *folders);
