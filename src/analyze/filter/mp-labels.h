/* The labels of stacks, as --where and --group-by go by them. */
#pragma once
#include "model/mp-profile.h"

/* Returns: (transfer container): the keys that the stacks have, sorted. */
GPtrArray *mp_label_keys(const MpStacks *stacks);

/*
 * Fails, listing the keys there are, unless some stack has @key. For the message, @others is what
 * else @option takes, as in "file or ".
 */
gboolean mp_label_check(const MpProfile *profile, const char *option, const char *key,
                        const char *others, GError **error);

/*
 * Returns: (transfer full): by root node, its first value for @key, or NULL. A thread's number gets
 * the thread's last name after it, in a string from @pool.
 */
const char **mp_label_values(const MpStacks *stacks, const char *key, MpStrings *pool);

/* Returns: (transfer full): by node, whether a root meets every "LABEL=PATTERN" in @conditions. */
guint8 *mp_match_roots(const MpProfile *profile, const GPtrArray *conditions, GPtrArray *warnings,
                       GError **error);
