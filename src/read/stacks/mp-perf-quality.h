/* Faults of a recording that perf does not report: frames without names, and incomplete stacks. */
#pragma once
#include "read/mp-sample.h"

/* What the reader knows of a sample's stack. */
typedef enum {
    MP_STACK_UNCHECKED,      /* a call chain; its frames' names have to tell whether it is whole */
    MP_STACK_NO_CHAIN,       /* just the place of the sample */
    MP_STACK_WHOLE,          /* unwound to its end */
    MP_STACK_COPY_TOO_SMALL, /* unwinding ran past the bytes that perf had copied */
    MP_STACK_CUT,            /* unwinding stopped for another reason */
    MP_N_STACK_STATES
} MpStackState;

/* All zero is nothing seen. */
typedef struct {
    gboolean is_perf_data; /* and not text, for which the advice differs */

    /* Private. */
    gint64 by_state[MP_N_STACK_STATES];
    MpColumn checked, unchecked; /* samples by node */
} MpPerfQuality;

/* Whether @symbol starts a process or a thread, and does too little to be sampled itself. */
gboolean mp_perf_is_entry_stub(const char *symbol);

/* Counts a sample that was placed at @node. */
void mp_perf_quality_count(MpPerfQuality *quality, MpNodeId node, MpStackState state);

/* Warns of what is common enough to mislead, with the way to record better. */
void mp_perf_quality_warn(const MpPerfQuality *quality, const char *path, const MpReading *reading);

void mp_perf_quality_clear(MpPerfQuality *quality);
