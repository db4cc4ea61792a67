/* A bar on standard error, if that is a terminal, once reading has taken a second. */
#pragma once
#include "read/mp-runs.h"

typedef struct MpProgressBar MpProgressBar;

/* Shows the reading of @runs with @options, whose progress it sets until it is freed. */
MpProgressBar *mp_progress_bar_new(const GPtrArray *runs, MpReadOptions *options);

/* Wipes the bar. */
void mp_progress_bar_free(MpProgressBar *bar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpProgressBar, mp_progress_bar_free)
