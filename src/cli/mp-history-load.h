/* Reads the points of a history: from files, and from the folders of --save. */
#pragma once
#include "analyze/history/mp-timeline.h"
#include "cli/mp-destination.h"
#include "run/mp-git.h"

typedef struct {
    MpTimeline *timeline;
    MpReadOptions *read;        /* it does not keep going, since a part of a point is no point */
    gboolean keep_going;        /* leave a damaged run out */
    const GArray *destinations; /* MpDestination; none may replace an input */
    const char *command;        /* only the saved runs of this one; or NULL */
    const GPtrArray *commits;   /* MpCommit: only the saved runs of these, in this order; or NULL */
} MpPointsRequest;

/* Adds the points of @operands to the timeline. */
gboolean mp_points_load(const MpPointsRequest *request, char *const *operands, GError **error);

/*
 * Adds the runs in @folder to @points, which has an MpPoint for each of the request's commits. Runs
 * that are known to be of another profiler than *@profiler are left out. If that is NULL, it is set
 * to the first that is known, for the caller to free.
 */
gboolean mp_points_resume(const MpPointsRequest *request, const char *folder, GPtrArray *points,
                          char **profiler, GError **error);

/* Returns: (transfer full): an MpPoint with no run for each of @commits. */
GPtrArray *mp_points_of_commits(const GPtrArray *commits);

/* Moves those of @points that have a run to the timeline. */
void mp_points_move(GPtrArray *points, MpTimeline *timeline);
