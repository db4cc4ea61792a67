/* Decides which of the blocks that Jittor printed for a scope are added, and counts the runs. */
#pragma once
#include "read/logs/mp-log.h"

#define MP_JITTOR_BUCKETS 7

/* Three digits of a share of three digits are right to one part in this. */
#define MP_JITTOR_ROUNDING_PARTS 40

/* A scope's counters, as they were printed once. */
typedef struct {
    MpFunctionId scope;
    gint64 calls;
    gint64 work; /* or MP_UNKNOWN */
    gint64 time;
    gint64 bucket_calls[MP_JITTOR_BUCKETS];
    gint64 bucket_times[MP_JITTOR_BUCKETS];
    gint64 last_calls[MP_JITTOR_BUCKETS];
} MpJittorBlock;

typedef struct MpJittorRuns MpJittorRuns;

MpJittorRuns *mp_jittor_runs_new(MpLog *log);
void mp_jittor_runs_free(MpJittorRuns *runs);

void mp_jittor_runs_add_block(MpJittorRuns *runs, const MpJittorBlock *block);

/* The current line shows that the program started again: certainly, or else perhaps. */
void mp_jittor_runs_note_start(MpJittorRuns *runs, gboolean is_certain);

/* Adds what is left to the profile, and sets its number of runs. */
void mp_jittor_runs_finish(MpJittorRuns *runs);
