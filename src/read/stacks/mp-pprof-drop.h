/* drop_frames and keep_frames, by which a profiler hides its own functions. */
#pragma once
#include "read/mp-sample.h"

/*
 * Sets @marks to @mark for each function whose whole name, less its parameters, matches @pattern.
 * FALSE if that is no regular expression. An empty one matches nothing.
 */
gboolean mp_pprof_mark_matches(const MpProfile *profile, const char *pattern, guint8 mark,
                               guint8 *marks);

/* A dropped frame goes with all that it calls, unless only dropped frames lead to it. */
void mp_pprof_drop_frames(MpSampleBuilder *sample, const guint8 *dropped);
