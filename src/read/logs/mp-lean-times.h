/* Lean's `profiler`: items such as "simp took 5ms", and the cumulative block that ends a run. */
#pragma once
#include "read/logs/mp-log.h"

#define MP_LEAN_BLOCK_HEADING "cumulative profiling times:"

typedef struct MpLeanTimes MpLeanTimes;

MpLeanTimes *mp_lean_times_new(MpLog *log);
void mp_lean_times_free(MpLeanTimes *times);

/* Whether @line has the shape of an item. If so, gives what is before " took " and the time. */
gboolean mp_lean_parse_item(MpText line, MpText *out_label, gint64 *out_time);

/* Whether Lean is known to print @label. Programs print "took" too. */
gboolean mp_lean_times_knows(MpLeanTimes *times, MpText label);

/* As mp_lean_times_knows, without the categories that a log's blocks have added. */
gboolean mp_lean_is_known_item(MpText label);

/* Whether Lean may print @label on standard error. All others go to standard output. */
gboolean mp_lean_is_stderr_item(MpText label);

/* Adds an item to the current run. Returns whether its category is known to be Lean's. */
gboolean mp_lean_times_add_item(MpLeanTimes *times, MpText label, gint64 time, MpLogSource source);

/* The current line is the heading of a block. If the run has several, their rows add up. */
void mp_lean_times_open_block(MpLeanTimes *times);

/* Looks at an indented line after that heading. Returns whether it is a row of the block. */
gboolean mp_lean_times_take_row(MpLeanTimes *times, MpText line);

/* Adds the run, which compiled @file, to the profile, and starts the next. @file may be empty. */
void mp_lean_times_end_run(MpLeanTimes *times, MpText file);

/* Ends the last run, and warns of what the log lacked. */
void mp_lean_times_finish(MpLeanTimes *times, MpText file);
