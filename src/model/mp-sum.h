/* Sums profiles. mp-identity.h says which of their functions are the same. */
#pragma once
#include "model/mp-profile.h"

/*
 * Adds @part to @sum; both have been sealed at least once, and @sum needs sealing again.
 * Metrics match by name and unit, and one that either side lacks is dropped with a warning.
 * Fails, with @sum no longer usable, if they share no metric, differ in evidence, filters or in
 * having iterations, or overflow. @part_name is for messages.
 */
gboolean mp_profile_sum(MpProfile *sum, MpProfile *part, const char *part_name, GError **error);

/* As mp_profile_sum. Returns: (transfer full): by function of @part, its id in @sum; or NULL. */
MpFunctionId *mp_profile_sum_mapped(MpProfile *sum, MpProfile *part, const char *part_name,
                                    GError **error);

/* Whether the same options have reshaped both. */
gboolean mp_profile_same_filters(const MpProfile *a, const MpProfile *b);

/*
 * Adds to function @to of @into the calls, work and latency that @from has of its own, which may
 * be in another profile. FALSE on overflow.
 */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_profile_add_tallies(MpProfile *into, MpFunctionId to, const MpFunction *from);
