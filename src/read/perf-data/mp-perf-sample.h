/* The fields of a sample record. Which of them it has depends on its event. */
#pragma once
#include "read/perf-data/mp-perf-records.h"

/* Texts lie in the record, and are in its byte order. Fields that it lacks are 0 or empty. */
typedef struct {
    const MpPerfAttr *attr;
    guint mode; /* such as MP_PERF_MODE_KERNEL */
    guint32 pid, tid, cpu;
    guint64 ip, time, period;
    MpText counters; /* for each event of a group: its value, and the fields of attr->read_fields */
    MpText chain;    /* addresses, innermost first, and values that say whose they are */
    MpText branches;
    guint64 register_abi;
    MpText registers; /* those of attr->registers, lowest bit first */
    MpText stack;
    gboolean is_stack_full; /* a larger copy would have had more of it */
} MpPerfSample;

/* One of a sample's counters: an event's id, and all that it has counted so far. */
typedef struct {
    guint64 id, value;
} MpPerfCounter;

gboolean mp_perf_sample_parse(const MpRecording *recording, const MpPerfRecord *record,
                              MpPerfSample *out_sample, GError **error);

/* Takes the next counter from a cursor over the counters of a sample of @attr. */
MpPerfCounter mp_perf_take_counter(const MpPerfAttr *attr, MpCursor *counters);

/* The time of any record from the kernel, or 0 if it has none. */
guint64 mp_perf_record_time(const MpRecording *recording, const MpPerfRecord *record);

/* A cursor over @bytes, which are part of a record. */
static inline MpCursor mp_perf_cursor(const MpRecording *recording, MpText bytes)
{
    MpCursor cursor = mp_cursor(bytes);

    cursor.big_endian = recording->big_endian;
    return cursor;
}
