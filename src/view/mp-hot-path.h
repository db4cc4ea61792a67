/* The hottest call path: from the hottest root, always on to the hottest callee, without loops. */
#pragma once
#include "view/mp-report.h"

typedef struct {
    MpFunctionId function; /* MP_NONE for a row that stands for frames which are left out */
    guint32 left_out;      /* how many those are */
    MpCost cost;           /* of all that runs under the path up to here */
    MpCost self;
    gboolean is_estimate, self_is_estimate;
} MpPathRow;

/*
 * Returns: (transfer full): at most @max_rows MpPathRow items, outermost first. The path ends where
 * a function's own code costs more than any callee, or little cost is left. Of a longer path, the
 * frames at which most cost leaves it are kept.
 */
GArray *mp_report_hot_path(MpReport *report, guint max_rows);
