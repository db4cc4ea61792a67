/* The loops in stacks. */
#pragma once
#include "model/mp-profile.h"

/*
 * Returns: (transfer full): by node, the earlier frame of its function that it is folded into, or
 * 0. The frames between the two go, so a;b;a;c becomes a;c, and every call that is left is real.
 */
MpNodeId *mp_find_recursion(const MpProfile *profile);
