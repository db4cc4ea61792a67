/* Has `perf script` print a recording that only perf can decode, and reads that text. */
#pragma once
#include "read/perf-data/mp-recording.h"

/* @reason, such as "it holds a hardware trace", is shown if perf is not there. */
gboolean mp_perf_script_read(MpReading *reading, const MpRecording *recording, const char *reason,
                             GError **error);
