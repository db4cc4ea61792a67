#include "read/perf-data/mp-perf-scan.h"

#include "read/perf-data/mp-perf-sample.h"
#include "symbols/mp-address-order.h"

enum {
    EVENT_UPDATE_NAME = 2
};

typedef struct {
    guint64 cookie;
    guint32 chain;
} Cookie;

/* perf gives samples of time off the processor a time that is later than any real one. */
static void note_sample_time(MpPerfScan *scan, guint64 time)
{
    if (time == 0 || time > G_MAXINT64)
        return;
    scan->first_time = scan->first_time == 0 ? time : MIN(scan->first_time, time);
    scan->last_time = MAX(scan->last_time, time);
}

static void add_lost(guint64 *sum, guint64 count)
{
    *sum = MIN(*sum + MIN(count, G_MAXINT64), G_MAXINT64);
}

static void read_deferred_chain(MpPerfScan *scan, MpCursor *body)
{
    Cookie cookie = { .cookie = mp_cursor_uint(body, 8) };
    guint64 count = mp_cursor_uint(body, 8);
    MpText chain = mp_cursor_bytes(body, MIN(count, G_MAXUINT32) * 8);

    cookie.chain = mp_memo_intern(&scan->deferred_chains, chain);
    g_array_append_val(scan->cookies, cookie);
}

static void read_event_update(MpRecording *recording, MpCursor *body)
{
    guint64 what = mp_cursor_uint(body, 8);
    MpPerfAttr *attr = mp_recording_find_attr(recording, mp_cursor_uint(body, 8));
    MpText name = mp_perf_take_string(body);

    if (what == EVENT_UPDATE_NAME && attr != NULL && name.len > 0)
        attr->name = mp_strings_intern(recording->strings, name);
}

static void read_attr(MpRecording *recording, MpCursor *body)
{
    MpPerfAttr *attr = mp_recording_add_attr(recording, body);

    if (attr != NULL)
        mp_recording_add_ids(recording, attr, *body);
    body->failed |= attr == NULL;
}

static void read_change(MpPerfScan *scan, MpRecording *recording, MpPerfRecord *record,
                        guint64 ordinal)
{
    MpPerfRecord whole = *record;
    MpPerfChange change = mp_perf_change_parse(recording, record);

    if (change.kind == MP_CHANGE_NONE || record->body.failed)
        return;
    change.time = mp_perf_record_time(recording, &whole);
    change.ordinal = ordinal;
    g_array_append_val(scan->changes, change);
}

/* Fails the record's cursor if it is too short. */
static void read_record(MpPerfScan *scan, MpRecording *recording, MpPerfRecord *record,
                        guint64 ordinal)
{
    MpCursor *body = &record->body;

    switch (record->type) {
    case MP_PERF_LOST:
        mp_cursor_uint(body, 8);
        add_lost(&scan->lost_records, mp_cursor_uint(body, 8));
        break;
    case MP_PERF_LOST_SAMPLES:
        if ((record->misc & MP_PERF_MISC_LOST_BY_FILTER) == 0)
            add_lost(&scan->lost_samples, mp_cursor_uint(body, 8));
        break;
    case MP_PERF_CALLCHAIN_DEFERRED:
        read_deferred_chain(scan, body);
        break;
    case MP_PERF_HEADER_ATTR:
        read_attr(recording, body);
        break;
    case MP_PERF_HEADER_BUILD_ID:
        mp_recording_read_build_id(recording, record->misc, body);
        break;
    case MP_PERF_HEADER_FEATURE:
        mp_recording_read_feature(recording, mp_cursor_uint(body, 8), body);
        break;
    case MP_PERF_EVENT_UPDATE:
        read_event_update(recording, body);
        break;
    case MP_PERF_AUXTRACE:
        scan->has_hardware_trace = TRUE;
        break;
    default:
        read_change(scan, recording, record, ordinal);
    }
}

static void warn_if_unknown(MpPerfScan *scan, const MpPerfRecord *record, MpProfile *profile)
{
    if (scan->has_unknown_types || record->type <= MP_PERF_LAST_KERNEL_TYPE ||
        (record->type >= MP_PERF_HEADER_ATTR && record->type <= MP_PERF_LAST_TOOL_TYPE))
        return;
    scan->has_unknown_types = TRUE;
    mp_warn(profile->warnings, "unknown-records",
            "%s: byte %" G_GUINT64_FORMAT ": records of the unknown type %u were skipped; the file "
            "is from a newer perf, or is damaged",
            record->at.path, record->at.offset, record->type);
}

static gboolean scan_part(MpPerfScan *scan, MpRecording *recording, MpReading *reading, guint index,
                          guint64 *ordinal, GError **error)
{
    g_autoptr(MpPerfRecords) records =
        mp_perf_records_new(&g_array_index(recording->parts, MpRecordingPart, index),
                            recording->big_endian, reading->options->progress);
    GError *damage = NULL;

    for (MpPerfRecord record; mp_perf_records_next(records, &record, &damage); ++*ordinal) {
        if (record.type == MP_PERF_SAMPLE) {
            note_sample_time(scan, mp_perf_record_time(recording, &record));
            continue;
        }
        warn_if_unknown(scan, &record, reading->profile);
        read_record(scan, recording, &record, *ordinal);
        if (!record.body.failed)
            continue;
        mp_perf_fail_short_record(&damage, &record, "its type");
        if (!mp_reading_skip(reading, g_steal_pointer(&damage), error))
            return FALSE;
    }
    if (damage != NULL)
        reading->profile->facts |= MP_FACT_CUT;
    return damage == NULL || mp_reading_skip(reading, damage, error);
}

static void order_changes(MpPerfScan *scan, const MpRecording *recording)
{
    scan->is_timed = TRUE;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const MpPerfAttr *attr = recording->attrs->pdata[i];

        scan->is_timed &= (attr->fields & MP_PERF_HAS_TIME) != 0 && attr->marks_all_records;
        scan->has_stacks |= (attr->fields & MP_PERF_HAS_STACK_USER) != 0;
    }
    for (guint i = 0; i < scan->changes->len && !scan->is_timed; i++) {
        MpPerfChange *change = &g_array_index(scan->changes, MpPerfChange, i);

        change->time = change->ordinal;
    }
    mp_sort_by_address(scan->changes);
}

gboolean mp_perf_scan(MpRecording *recording, MpReading *reading, MpPerfScan *out_scan,
                      GError **error)
{
    guint64 ordinal = 0;

    *out_scan = (MpPerfScan){ .changes = g_array_new(FALSE, FALSE, sizeof(MpPerfChange)),
                              .cookies = g_array_new(FALSE, FALSE, sizeof(Cookie)) };
    for (guint i = 0; i < recording->parts->len; i++) {
        if (!scan_part(out_scan, recording, reading, i, &ordinal, error))
            return FALSE;
    }
    if (recording->attrs->len == 0) {
        return mp_fail_at(error, MP_ERROR_MALFORMED,
                          (MpPosition){ reading->input->path, 0,
                                        g_array_index(recording->parts, MpRecordingPart, 0).end },
                          "expected the description of an event, found the end of the file");
    }
    order_changes(out_scan, recording);
    mp_perf_changes_add_build_ids(out_scan->changes, recording);
    mp_sort_by_address(out_scan->cookies);

    /* A newer perf counts the same losses a second time, by event, when it stops. */
    out_scan->lost = MAX(out_scan->lost_records, out_scan->lost_samples);
    return TRUE;
}

void mp_perf_scan_clear(MpPerfScan *scan)
{
    g_clear_pointer(&scan->changes, g_array_unref);
    g_clear_pointer(&scan->cookies, g_array_unref);
    mp_memo_clear(&scan->deferred_chains);
}

MpText mp_perf_scan_deferred_chain(const MpPerfScan *scan, guint64 cookie)
{
    guint index = mp_count_below(scan->cookies, cookie);

    if (index == scan->cookies->len || g_array_index(scan->cookies, Cookie, index).cookie != cookie)
        return mp_text(NULL);
    return mp_memo_text(&scan->deferred_chains, g_array_index(scan->cookies, Cookie, index).chain);
}
