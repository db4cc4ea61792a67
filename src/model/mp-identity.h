/* Which functions of one run are the same as those of other runs of the same build. */
#pragma once
#include "model/mp-profile.h"

/*
 * Returns: (transfer full): for each function of @part, the same function in @sum, which is added
 * if it is not there. Addresses play no part.
 */
MpFunctionId *mp_identify_functions(MpProfile *sum, const MpProfile *part);
