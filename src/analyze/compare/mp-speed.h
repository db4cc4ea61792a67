/*
 * Estimates how fast the machine was in each run. A busy machine slows every function alike, and a
 * change in the code rarely does, so the speed is what most functions agree on.
 */
#pragma once
#include <glib.h>

typedef struct MpSpeeds MpSpeeds;

/* The runs may be of any number of builds. The estimate does not know which run is of which. */
MpSpeeds *mp_speeds_new(guint n_runs);
void mp_speeds_free(MpSpeeds *speeds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpSpeeds, mp_speeds_free)

/*
 * Offers a function's self cost in each run. @samples is their usual number in one run, or
 * INFINITY, and @share its part of the total. Returns whether it is large and steady enough to be
 * used.
 */
gboolean mp_speeds_add(MpSpeeds *speeds, const double *costs, double samples, double share);

/*
 * Returns: (transfer full) (nullable): for each run, the factor by which the machine multiplied its
 * costs; only their ratios mean anything. NULL if there are too few functions.
 */
double *mp_speeds_estimate(const MpSpeeds *speeds);
