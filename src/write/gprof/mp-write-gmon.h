/* gmon.sum: bins and arcs, written back as a runtime writes them. */
#pragma once
#include "base/mp-output.h"
#include "model/mp-gmon.h"

/*
 * A count that is too large for its field goes on in further records, which readers add up.
 * Fails if @layout is BSD's, which has just one histogram, and that will not do.
 */
gboolean mp_gmon_write(const MpGmon *gmon, MpGmonLayout layout, MpOutput *out, GError **error);
