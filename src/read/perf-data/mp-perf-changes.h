/* The records that change what a thread is called, or what a process or the kernel has mapped. */
#pragma once
#include "read/perf-data/mp-perf-records.h"

/* The pid under which the kernel's own mappings are kept. */
#define MP_PERF_KERNEL_PID G_MAXUINT32

typedef enum {
    MP_CHANGE_NONE,
    MP_CHANGE_MAP,
    MP_CHANGE_NAME,
    MP_CHANGE_FORK,
} MpChangeKind;

/* Strings are in the recording's pool. */
typedef struct {
    guint64 time;
    guint64 ordinal; /* of its record in the file */
    MpChangeKind kind;
    guint32 pid, tid;
    gboolean is_exec; /* a name that came with a new program, or a fork that copies no mappings */
    union {
        struct {
            guint64 start, end, offset;
            MpObjectId object;
        } map;
        const char *name;
        struct {
            guint32 pid, tid;
        } parent;
    };
} MpPerfChange;

/* Reads a record of any type; most are MP_CHANGE_NONE. Fails its cursor if it is too short. */
MpPerfChange mp_perf_change_parse(MpRecording *recording, MpPerfRecord *record);

/* Gives the mappings among @changes the build ids that the header has for their files. */
void mp_perf_changes_add_build_ids(GArray *changes, const MpRecording *recording);
