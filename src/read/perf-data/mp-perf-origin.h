/* When and where a recording was made, and of what. */
#pragma once
#include "read/perf-data/mp-perf-scan.h"

/* Its strings are those of @recording and of the options. */
MpRecordedMachine mp_perf_recorded_machine(const MpRecording *recording, const MpPerfScan *scan,
                                           const MpReading *reading);

/* Sets the machine and the command of the profile's origin. */
void mp_perf_set_origin(const MpRecording *recording, const MpPerfScan *scan, MpProfile *profile);
