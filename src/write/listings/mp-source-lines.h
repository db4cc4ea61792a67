/* The lines of --annotate: those with cost, and the source around them where it can be found. */
#pragma once
#include "write/mp-report.h"

typedef struct {
    MpFunctionId function;
    const char *file; /* or NULL */
    guint32 number;   /* 0 for cost that is on no known line */
    gint64 self, called;
    char *text; /* without tabs; NULL if the source was not found */
} MpAnnotatedLine;

/*
 * Returns: (transfer full): MpAnnotatedLine items for the functions marked in @wanted, hottest
 * function first, then by file and line. Warns of sources that are missing.
 */
GArray *mp_source_lines_new(MpReport *report, const guint8 *wanted);
