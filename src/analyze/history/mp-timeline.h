/* The points of a history as they are read: of each run, only its self costs are kept. */
#pragma once
#include "analyze/compare/mp-side.h"

/* How many points it takes to tell a change from noise, and how many where there is none. */
#define MP_MIN_POINTS 6
#define MP_MIN_EXACT_POINTS 3

/* One commit, or one input. Strings are owned, and all but @name may be NULL. */
typedef struct {
    char *name;
    char *commit, *parent, *subject;
    gint64 time;      /* of the commit, in seconds since 1970; or MP_UNKNOWN */
    char *machine;    /* of its first run */
    GPtrArray *paths; /* of its runs, where one operand names each */
    gint64 runs;

    /* Sums over its runs, in whole units of the metric. */
    double total, unattributed;
    double divisor; /* turns a sum into a mean: the iterations, or else the runs */
    double samples; /* 0 if that is not known */
    GArray *costs;  /* MpSelfCost, by the timeline's functions; one may come once for each run */
} MpPoint;

/* Returns: (transfer full): a point with no run. */
MpPoint *mp_point_new(const char *name);
void mp_point_free(MpPoint *point);

typedef struct {
    MpLoadOptions load;
    GPtrArray *points; /* MpPoint, owned: those that have a run, in order. The caller adds them */
    MpProfile *functions; /* of all runs, with their one metric and no costs; NULL with no run */
    GArray *callers;      /* MpFunctionId, by function: its first caller, or MP_NONE */
    GPtrArray *warnings;  /* MpWarning */
} MpTimeline;

/* What @load points to must outlive the timeline. */
MpTimeline *mp_timeline_new(const MpLoadOptions *load);
void mp_timeline_free(MpTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpTimeline, mp_timeline_free)

/* Fails with MP_ERROR_MALFORMED unless @run is whole. @name is for messages. */
gboolean mp_timeline_check_run(const MpProfile *run, const char *name, GError **error);

/*
 * Filters @run, a sealed profile, and adds it to @point. One that is not whole fails
 * as above, and changes nothing.
 */
gboolean mp_timeline_add(MpTimeline *timeline, MpPoint *point, MpProfile *run, const char *name,
                         GError **error);

static inline MpPoint *mp_timeline_point(const MpTimeline *timeline, guint index)
{
    return g_ptr_array_index(timeline->points, index);
}

/* There has been a run. */
static inline MpMetric *mp_timeline_metric(const MpTimeline *timeline)
{
    return mp_profile_metric(timeline->functions, 0);
}

/* Whether the runs so far are known to be counted. */
gboolean mp_timeline_is_exact(const MpTimeline *timeline);

/* Fails, saying how many are needed, if @count points like those so far are too few. */
gboolean mp_timeline_check_count(const MpTimeline *timeline, guint count, GError **error);
