/* From a sample's addresses to frames of the profile. Each place in an object is named once. */
#pragma once
#include "read/mp-sample.h"
#include "symbols/symbolizer/mp-object.h"

typedef struct MpPerfLocations MpPerfLocations;

MpPerfLocations *mp_perf_locations_new(MpProfile *profile);
void mp_perf_locations_free(MpPerfLocations *locations);

/* Pushes the frames at each of @count @addresses. FALSE if the stack gets too deep. */
gboolean mp_perf_locations_push(MpPerfLocations *locations, const MpAddressSpace *space,
                                const guint64 *addresses, guint count, MpSampleBuilder *builder);
