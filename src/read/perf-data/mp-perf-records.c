/*
 * Compressed records together hold one zstd stream of more records, which may start in one and end
 * in the next. The file is read through a buffer that fits the processor's cache. Mapping it would
 * make memory follow its size, and would crash if it were cut meanwhile.
 */
#include "read/perf-data/mp-perf-records.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

enum {
    HEADER_BYTES = 8,
    BUFFER_BYTES = 256 << 10, /* a record has at most 64 KiB */
};

typedef struct {
    guint8 *bytes;
    gsize start, end;
} Buffer;

struct MpPerfRecords {
    MpRecordingPart part; /* its start moves on as the buffer is filled */
    gboolean big_endian;
    const MpProgress *progress;
    Buffer raw, expanded;
    guint64 offset; /* of the last record taken from the file */

    ZSTD_DStream *zstd;
    ZSTD_inBuffer compressed; /* lies in @raw */
    gboolean may_expand;      /* the decompressor may have more to give */
};

MpPerfRecords *mp_perf_records_new(const MpRecordingPart *part, gboolean big_endian,
                                   const MpProgress *progress)
{
    MpPerfRecords *records = g_new(MpPerfRecords, 1);

    *records = (MpPerfRecords){ .part = *part,
                                .big_endian = big_endian,
                                .progress = progress,
                                .raw.bytes = g_malloc(BUFFER_BYTES),
                                .expanded.bytes = g_malloc(BUFFER_BYTES) };
    return records;
}

void mp_perf_records_free(MpPerfRecords *records)
{
    g_free(records->raw.bytes);
    g_free(records->expanded.bytes);
    ZSTD_freeDStream(records->zstd);
    g_free(records);
}

static MpPosition here(const MpPerfRecords *records)
{
    return (MpPosition){ records->part.path, 0, records->offset };
}

gboolean mp_perf_fail_short_record(GError **error, const MpPerfRecord *record, const char *what)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, record->at,
                      "expected the fields of %s, found a record that is too short for them", what);
}

static void move_to_front(Buffer *buffer)
{
    memmove(buffer->bytes, buffer->bytes + buffer->start, buffer->end - buffer->start);
    *buffer = (Buffer){ buffer->bytes, 0, buffer->end - buffer->start };
}

typedef enum {
    TAKEN,
    INCOMPLETE,
    DAMAGED
} Outcome;

static inline Outcome take(const MpPerfRecords *records, Buffer *buffer, MpPerfRecord *record,
                           GError **error)
{
    const char *start = (const char *)buffer->bytes + buffer->start;
    MpCursor cursor = mp_cursor((MpText){ start, buffer->end - buffer->start });

    if (mp_cursor_left(&cursor) < HEADER_BYTES)
        return INCOMPLETE;
    cursor.big_endian = records->big_endian;
    record->type = (guint)mp_cursor_uint(&cursor, 4);
    record->misc = (guint)mp_cursor_uint(&cursor, 2);
    record->at = here(records);

    gsize size = mp_cursor_uint(&cursor, 2);
    if (size < HEADER_BYTES || record->type == 0 || record->type >= MP_PERF_TYPE_END) {
        mp_fail_at(error, MP_ERROR_MALFORMED, record->at,
                   "expected the header of a record, found type %u and size %zu", record->type,
                   size);
        return DAMAGED;
    }
    record->body = mp_cursor_part(&cursor, size - HEADER_BYTES);
    buffer->start += cursor.failed ? 0 : size;
    return cursor.failed ? INCOMPLETE : TAKEN;
}

static gboolean fail_cut(const MpPerfRecords *records, GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, here(records),
                      "expected a whole record, found the end of the recording");
}

/* FALSE at the end of the part, which is an error if that is inside a record. */
static gboolean read_more(MpPerfRecords *records, GError **error)
{
    MpRecordingPart *part = &records->part;
    Buffer *raw = &records->raw;

    move_to_front(raw);
    if (part->start == part->end) {
        return (raw->end > 0 || records->expanded.start < records->expanded.end) &&
               fail_cut(records, error);
    }

    gssize count = pread(part->fd, raw->bytes + raw->end,
                         MIN(BUFFER_BYTES - raw->end, part->end - part->start), (off_t)part->start);
    if (count <= 0)
        return count < 0 ? mp_fail_errno(error, part->path, "read", errno)
                         : fail_cut(records, error);
    raw->end += (gsize)count;
    part->start += (gsize)count;
    if (records->progress != NULL)
        records->progress->advance((gsize)count / 2, records->progress->data);
    return TRUE;
}

static gboolean expand_more(MpPerfRecords *records, GError **error)
{
    move_to_front(&records->expanded);

    ZSTD_outBuffer out = { records->expanded.bytes, BUFFER_BYTES, records->expanded.end };
    size_t status = ZSTD_decompressStream(records->zstd, &out, &records->compressed);
    if (ZSTD_isError(status)) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, here(records),
                          "expected compressed records, found damaged data: %s",
                          ZSTD_getErrorName(status));
    }
    records->expanded.end = out.pos;
    records->may_expand = out.pos == out.size || records->compressed.pos < records->compressed.size;
    return TRUE;
}

static gboolean start_expanding(MpPerfRecords *records, MpPerfRecord *record, GError **error)
{
    guint64 size = record->type == MP_PERF_COMPRESSED2 ? mp_cursor_uint(&record->body, 8)
                                                       : mp_cursor_left(&record->body);
    MpText bytes = mp_cursor_bytes(&record->body, size);

    if (record->body.failed)
        return mp_perf_fail_short_record(error, record, "compressed data");
    if (records->zstd == NULL)
        records->zstd = ZSTD_createDStream();
    records->compressed = (ZSTD_inBuffer){ bytes.data, bytes.len, 0 };
    records->may_expand = bytes.len > 0;
    return TRUE;
}

/* Two types of record are followed by data that their size does not count. */
static gboolean skip_attachment(MpPerfRecords *records, MpPerfRecord record, GError **error)
{
    guint64 size = mp_cursor_uint(&record.body, record.type == MP_PERF_AUXTRACE ? 8 : 4);
    gsize buffered = MIN(size, records->raw.end - records->raw.start);

    if (size - buffered > records->part.end - records->part.start)
        return fail_cut(records, error);
    records->raw.start += buffered;
    records->part.start += size - buffered;
    return TRUE;
}

gboolean mp_perf_records_next(MpPerfRecords *records, MpPerfRecord *out_record, GError **error)
{
    for (gboolean more = TRUE; more;) {
        Outcome outcome = take(records, &records->expanded, out_record, error);

        if (outcome != INCOMPLETE)
            return outcome == TAKEN;
        if (records->may_expand) {
            more = expand_more(records, error);
            continue;
        }
        records->offset = records->part.start - (records->raw.end - records->raw.start);
        outcome = take(records, &records->raw, out_record, error);
        if (outcome != TAKEN)
            more = outcome == INCOMPLETE && read_more(records, error);
        else if (out_record->type == MP_PERF_COMPRESSED || out_record->type == MP_PERF_COMPRESSED2)
            more = start_expanding(records, out_record, error);
        else if (out_record->type == MP_PERF_AUXTRACE ||
                 out_record->type == MP_PERF_HEADER_TRACING_DATA)
            return skip_attachment(records, *out_record, error);
        else
            return TRUE;
    }
    return FALSE;
}
