/* The records of one part of a recording, in file order, with `perf record -z` undone. */
#pragma once
#include "read/perf-data/mp-recording.h"

typedef struct {
    guint type, misc;
    MpCursor body; /* what follows the header; valid until the next record is read */
    MpPosition at; /* for one that was compressed, of the record that held it */
} MpPerfRecord;

typedef struct MpPerfRecords MpPerfRecords;

/* @progress, which may be NULL, is told of half of the bytes, since a recording is read twice. */
MpPerfRecords *mp_perf_records_new(const MpRecordingPart *part, gboolean big_endian,
                                   const MpProgress *progress);
void mp_perf_records_free(MpPerfRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpPerfRecords, mp_perf_records_free)

/* FALSE at the end. If that is early, because no next record can be found, @error is set. */
gboolean mp_perf_records_next(MpPerfRecords *records, MpPerfRecord *out_record, GError **error);

/* MP_ERROR_MALFORMED: @record is too short for the fields of @what, such as "a sample". */
gboolean mp_perf_fail_short_record(GError **error, const MpPerfRecord *record, const char *what);
