/* Gathers the shifts of single functions into findings. */
#pragma once
#include "analyze/history/mp-history.h"

/*
 * Fills the findings of @history. @trends are by track, and NULL for one that was not tested; after
 * those comes the trend of all the cost that is in no track with a change. @uniform has an MpShift
 * for each change of speed, with factors for levels.
 */
void mp_findings_gather(MpHistory *history, MpTrend *const *trends, const GArray *uniform);

/* Whether @trend, which may be NULL, has a shift that is large enough to report. */
gboolean mp_trend_matters(const MpTrend *trend, double threshold);
