/* Works out which functions of two builds are the same. */
#pragma once
#include "analyze/compare/mp-side.h"

/*
 * Sets each side's row_of, for every function that its profile says anything of. Clones, and the
 * lines of one Python function, share a row at this stage. The base may be NULL.
 * Returns the number of rows.
 */
guint32 mp_match_builds(MpSide *const sides[MP_N_SIDES]);
