#include "read/perf-data/mp-perf-sample.h"

/* The size of those @fields that are among @wanted. Each has 8 bytes. */
static inline guint64 size_of(guint64 fields, guint64 wanted)
{
    guint64 size = 0;

    for (fields &= wanted; fields != 0; fields &= fields - 1)
        size += 8;
    return size;
}

static inline guint64 word_at(MpCursor body, guint64 offset)
{
    mp_cursor_bytes(&body, offset);
    return body.failed ? 0 : mp_cursor_uint(&body, 8);
}

/* perf sees to it that the id is at one place in the records of all events. */
static inline const MpPerfAttr *find_attr(const MpRecording *recording, const MpPerfRecord *record)
{
    if (recording->attrs->len <= 1)
        return recording->attrs->len > 0 ? recording->attrs->pdata[0] : NULL;

    const MpPerfAttr *first = recording->attrs->pdata[0];
    gboolean is_fixed = (first->fields & MP_PERF_HAS_IDENTIFIER) != 0;
    guint64 before = size_of(first->fields, MP_PERF_HAS_IP | MP_PERF_HAS_TID | MP_PERF_HAS_TIME |
                                                MP_PERF_HAS_ADDR);
    guint64 after = size_of(first->fields, MP_PERF_HAS_STREAM_ID | MP_PERF_HAS_CPU);

    if (!is_fixed && (first->fields & MP_PERF_HAS_ID) == 0)
        return first;

    guint64 offset = record->type == MP_PERF_SAMPLE
                         ? (is_fixed ? 0 : before)
                         : mp_cursor_left(&record->body) - 8 - (is_fixed ? 0 : after);
    return mp_recording_find_attr(recording, word_at(record->body, offset));
}

/* A sample starts with its time and ids. Other records end with them. */
guint64 mp_perf_record_time(const MpRecording *recording, const MpPerfRecord *record)
{
    const MpPerfAttr *attr = find_attr(recording, record);

    if (attr == NULL || (attr->fields & MP_PERF_HAS_TIME) == 0)
        return 0;
    if (record->type == MP_PERF_SAMPLE) {
        return word_at(record->body, size_of(attr->fields, MP_PERF_HAS_IDENTIFIER | MP_PERF_HAS_IP |
                                                               MP_PERF_HAS_TID));
    }

    guint64 from_end =
        size_of(attr->fields, MP_PERF_HAS_TIME | MP_PERF_HAS_ID | MP_PERF_HAS_STREAM_ID |
                                  MP_PERF_HAS_CPU | MP_PERF_HAS_IDENTIFIER);
    return attr->marks_all_records ? word_at(record->body, mp_cursor_left(&record->body) - from_end)
                                   : 0;
}

static inline guint64 take_if(MpCursor *body, guint64 is_present, gsize size)
{
    return is_present != 0 ? mp_cursor_uint(body, size) : 0;
}

static inline MpText take_array(MpCursor *body, guint64 count, guint64 item_size)
{
    return mp_cursor_bytes(body, MIN(count, G_MAXUINT32) * item_size);
}

static guint64 size_of_times(const MpPerfAttr *attr)
{
    return size_of(attr->read_fields, MP_PERF_READ_TIME_ENABLED | MP_PERF_READ_TIME_RUNNING);
}

/* A group has its times once, before the values. A single event has them after its value. */
static MpText take_counters(const MpPerfAttr *attr, MpCursor *body)
{
    guint64 size = 8 + size_of(attr->read_fields, MP_PERF_READ_ID | MP_PERF_READ_LOST);

    if ((attr->read_fields & MP_PERF_READ_GROUP) == 0)
        return mp_cursor_bytes(body, size + size_of_times(attr));

    guint64 count = mp_cursor_uint(body, 8);
    mp_cursor_bytes(body, size_of_times(attr));
    return take_array(body, count, size);
}

MpPerfCounter mp_perf_take_counter(const MpPerfAttr *attr, MpCursor *counters)
{
    MpPerfCounter counter = { .value = mp_cursor_uint(counters, 8) };

    if ((attr->read_fields & MP_PERF_READ_GROUP) == 0)
        mp_cursor_bytes(counters, size_of_times(attr));
    counter.id = take_if(counters, attr->read_fields & MP_PERF_READ_ID, 8);
    take_if(counters, attr->read_fields & MP_PERF_READ_LOST, 8);
    return counter;
}

static MpText take_branches(const MpPerfAttr *attr, MpCursor *body)
{
    guint64 count = mp_cursor_uint(body, 8);

    take_if(body, attr->branch_fields & MP_PERF_BRANCH_HW_INDEX, 8);

    MpText branches = take_array(body, count, MP_PERF_BRANCH_BYTES);
    if ((attr->branch_fields & MP_PERF_BRANCH_COUNTERS) != 0)
        take_array(body, count, 8);
    return branches;
}

/* The kernel leaves room for all that was asked for, and then says how much it could copy. */
static MpText take_stack(MpCursor *body, gboolean *out_is_full)
{
    MpText stack = mp_cursor_bytes(body, mp_cursor_uint(body, 8));
    guint64 copied = take_if(body, stack.len, 8);

    body->failed |= copied > stack.len;
    *out_is_full = copied == stack.len;
    stack.len = MIN(stack.len, copied);
    return stack;
}

/* The fields after the stack are of no use here. */
static void take_variable_fields(const MpPerfAttr *attr, MpCursor *body, MpPerfSample *sample)
{
    const MpText none = { "", 0 };
    guint64 fields = attr->fields;

    sample->counters = (fields & MP_PERF_HAS_READ) != 0 ? take_counters(attr, body) : none;
    sample->chain = take_array(body, take_if(body, fields & MP_PERF_HAS_CALLCHAIN, 8), 8);
    mp_cursor_bytes(body, take_if(body, fields & MP_PERF_HAS_RAW, 4));
    sample->branches = (fields & MP_PERF_HAS_BRANCH_STACK) != 0 ? take_branches(attr, body) : none;
    sample->register_abi = take_if(body, fields & MP_PERF_HAS_REGS_USER, 8);
    sample->registers = sample->register_abi != MP_PERF_REGS_NONE
                            ? mp_cursor_bytes(body, size_of(attr->registers, G_MAXUINT64))
                            : none;
    sample->stack =
        (fields & MP_PERF_HAS_STACK_USER) != 0 ? take_stack(body, &sample->is_stack_full) : none;
}

gboolean mp_perf_sample_parse(const MpRecording *recording, const MpPerfRecord *record,
                              MpPerfSample *out_sample, GError **error)
{
    const MpPerfAttr *attr = find_attr(recording, record);
    MpCursor body = record->body;

    if (attr == NULL) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, record->at,
                          "expected a sample of one of the recorded events, found an unknown id");
    }

    guint64 fields = attr->fields;
    out_sample->attr = attr;
    out_sample->mode = record->misc & MP_PERF_MODE_MASK;
    take_if(&body, fields & MP_PERF_HAS_IDENTIFIER, 8);
    out_sample->ip = take_if(&body, fields & MP_PERF_HAS_IP, 8);
    out_sample->pid = (guint32)take_if(&body, fields & MP_PERF_HAS_TID, 4);
    out_sample->tid = (guint32)take_if(&body, fields & MP_PERF_HAS_TID, 4);
    out_sample->time = take_if(&body, fields & MP_PERF_HAS_TIME, 8);
    mp_cursor_bytes(&body,
                    size_of(fields, MP_PERF_HAS_ADDR | MP_PERF_HAS_ID | MP_PERF_HAS_STREAM_ID));
    out_sample->cpu = (guint32)take_if(&body, fields & MP_PERF_HAS_CPU, 4);
    take_if(&body, fields & MP_PERF_HAS_CPU, 4);
    out_sample->period =
        (fields & MP_PERF_HAS_PERIOD) != 0 ? mp_cursor_uint(&body, 8) : attr->period;
    take_variable_fields(attr, &body, out_sample);
    if (body.failed)
        return mp_perf_fail_short_record(error, record, "a sample");
    if ((fields & ~(guint64)MP_PERF_PARSED_FIELDS) == 0 && mp_cursor_left(&body) >= 8) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, record->at,
                          "expected the end of a sample, found %zu more bytes",
                          mp_cursor_left(&body));
    }
    return TRUE;
}
