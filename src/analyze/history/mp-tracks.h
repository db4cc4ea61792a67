/* A track is one function through all points of a history, whatever it was called at each. */
#pragma once
#include "analyze/history/mp-timeline.h"

/* The hottest tracks show the machine's speed one by one, and the others in a few pools. */
#define MP_LEADING_TRACKS 48
#define MP_POOLS 16

typedef struct {
    double *costs;      /* by point: the mean self cost, in whole units of the metric */
    MpFunctionId label; /* in the labels; MP_NONE for the cost that is in no function */
    guint32 caller;     /* a track, or MP_NONE */
} MpTrack;

typedef struct {
    MpTrack *items; /* the hottest first */
    guint32 count;
    double *pools[MP_POOLS]; /* by point: sums of all but the leading tracks, listed or not */
    MpProfile *labels;       /* functions that say what to call the tracks */
} MpTracks;

/*
 * Lists the tracks that ever cost @threshold, and the hottest of the others. A cost under @faint
 * may be missing from a point by chance.
 */
MpTracks *mp_tracks_new(const MpTimeline *timeline, double threshold, double faint);
void mp_tracks_free(MpTracks *tracks);
