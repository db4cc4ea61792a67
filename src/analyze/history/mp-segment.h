/* Finds where the level of a series changes, given its noise. */
#pragma once
#include "analyze/history/mp-trend.h"

/*
 * Returns: (transfer full): an MpShift for each change in @values, in order, with all but its
 * levels and variance. The noise of a point is @sigma over the square root of its weight.
 */
GArray *mp_segment(const MpTrendModel *model, const double *values, double sigma);

/* Gives each of @shifts, in a series of @count points, the points up to its neighbours. */
void mp_shifts_set_windows(GArray *shifts, guint count);

/* How much of @shift has happened at @point, from 0 to 1. */
static inline double mp_shift_progress(const MpShift *shift, guint point)
{
    return point <= shift->from ? 0
           : point >= shift->to ? 1
                                : (double)(point - shift->from) / (shift->to - shift->from);
}
