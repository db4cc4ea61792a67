/* mprofc history --run: builds and measures each commit of a range. */
#pragma once
#include "cli/mp-history-load.h"
#include "cli/mp-run-options.h"

/* Adds a point to the timeline for each of the request's commits at which its command works. */
gboolean mp_points_measure(const MpPointsRequest *request, const MpRepository *repository,
                           const MpRunOptions *options, GError **error);
