/* Self cost by category. */
#pragma once
#include "analyze/mp-analysis.h"

typedef struct {
    const char *name; /* NULL for the functions that have none */
    gint64 self;
    gint64 functions;
} MpCategory;

/* Returns: (transfer full): MpCategory items, hottest first; none if no function has a category. */
GArray *mp_analysis_categories(const MpAnalysis *analysis);
