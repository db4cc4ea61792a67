/*
 * The first of two passes over a recording. It gathers all that is not a sample, so that the second
 * can take samples in any order, and keep none of them.
 */
#pragma once
#include "read/mp-memo.h"
#include "read/perf-data/mp-perf-changes.h"

typedef struct {
    GArray *changes;     /* MpPerfChange, by time */
    gboolean is_timed;   /* if not, a record's ordinal in the file stands for its time */
    guint64 first_time;  /* of a sample; 0 if samples have no times */
    guint64 last_time;   /* likewise */
    guint64 lost;        /* samples that perf could not keep up with */
    gboolean has_stacks; /* copies of the user's stack, to be unwound */
    gboolean has_hardware_trace;

    /* Private. */
    guint64 lost_records, lost_samples;
    gboolean has_unknown_types;
    MpMemo deferred_chains;
    GArray *cookies;
} MpPerfScan;

/* Completes the header of a @recording from a pipe. Clear @out_scan even if it fails. */
gboolean mp_perf_scan(MpRecording *recording, MpReading *reading, MpPerfScan *out_scan,
                      GError **error);
void mp_perf_scan_clear(MpPerfScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpPerfScan, mp_perf_scan_clear)

/*
 * The kernel may put off the user's part of a call chain until the thread leaves the kernel. This
 * gives the addresses that it wrote later for @cookie; empty if they were lost.
 */
MpText mp_perf_scan_deferred_chain(const MpPerfScan *scan, guint64 cookie);
