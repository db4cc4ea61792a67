/* The machine's speed at each point of a history: what most functions agree on. */
#pragma once
#include "analyze/history/mp-tracks.h"
#include "analyze/history/mp-trend.h"

/*
 * Returns: (transfer full) (nullable): by point, the factor by which all costs were multiplied,
 * with a geometric mean of 1; NULL if too few functions have enough samples. @total is a typical
 * one. Raises the model's least drift to what a typical hot function shows at equal speed.
 */
double *mp_slowness_estimate(const MpTracks *tracks, double total, MpTrendModel *model);
