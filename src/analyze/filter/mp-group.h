/* --group-by and --where: what goes by a function's or a stack's properties, not by its name. */
#pragma once
#include "model/mp-profile.h"

/* Makes each group one function. @key is "function", "category", "file", "object" or a label. */
gboolean mp_group_by(MpProfile *profile, const char *key, GError **error);

/* Returns: (transfer full): by node, whether a root meets every "LABEL=PATTERN" in @conditions. */
guint8 *mp_match_roots(MpProfile *profile, const GPtrArray *conditions, GError **error);
