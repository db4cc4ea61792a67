#include "read/stacks/mp-pprof-scan.h"

enum {
    MAX_FIELD_HEAD_BYTES = 20, /* a tag and a length */
    BYTES_PER_ENTRY = 128,     /* what a table's entry comes to take in memory, at most */
};

typedef struct {
    MpReading *reading;
    MpPprofFile *file;
    MpPosition at; /* of the field being read */
    gsize table_bytes;
    GString *fields;                   /* of the sample being read */
    guint64 first_number, last_number; /* of the fields so far */
} Scan;

gboolean mp_field_to_message(const MpField *field, MpMessage *out_message)
{
    MpCursor bytes = field->bytes;
    MpField inner;

    *out_message = (MpMessage){ 0 };
    while (mp_field_next(&bytes, &inner)) {
        if (inner.type == MP_WIRE_VARINT && inner.number < G_N_ELEMENTS(out_message->at))
            out_message->at[inner.number] = inner.value;
    }
    return field->type == MP_WIRE_BYTES && !bytes.failed;
}

/* Plain text may decode as protobuf. But these tags are control characters, which text lacks. */
static gboolean is_binary_message(MpField field)
{
    gboolean is_binary = FALSE;
    MpField inner;

    while (mp_field_next(&field.bytes, &inner)) {
        is_binary |= (inner.number == 1 && inner.type == MP_WIRE_VARINT) ||
                     (inner.number == 2 && inner.type != MP_WIRE_FIXED32);
    }
    return is_binary && !field.bytes.failed;
}

gboolean mp_pprof_recognise(MpText head)
{
    MpCursor cursor = mp_cursor(head);
    gsize strings = 0;
    MpField field;

    while (mp_field_next(&cursor, &field)) {
        if ((field.number <= MP_PPROF_FUNCTION || field.number == MP_PPROF_PERIOD_TYPE) &&
            is_binary_message(field))
            return TRUE;

        /* The string table may come first and fill the head. Its first string is empty. */
        if (field.number == MP_PPROF_STRING && field.type == MP_WIRE_BYTES &&
            (strings > 0 || field.value == 0) && ++strings > 8)
            return TRUE;
    }
    return FALSE;
}

static gboolean fail_broken(const Scan *scan, const char *what, GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, scan->at,
                      "expected %s, found bytes that do not decode as one", what);
}

static gboolean scan_message(const Scan *scan, MpField field, const char *what, MpMessage *out,
                             GError **error)
{
    if (!mp_field_to_message(&field, out))
        return fail_broken(scan, what, error);
    out->offset = scan->at.offset;
    return TRUE;
}

static gboolean scan_lines(Scan *scan, MpCursor bytes, MpMessage *location, GError **error)
{
    GArray *lines = scan->file->lines;
    MpMessage message;
    MpField field;

    location->first_line = lines->len;
    while (mp_field_next(&bytes, &field)) {
        if (field.number != MP_PPROF_LOCATION_LINE)
            continue;
        if (!scan_message(scan, field, "a location's line", &message, error))
            return FALSE;

        MpPprofLine line = { message.at[MP_PPROF_LINE_FUNCTION], message.at[MP_PPROF_LINE_NUMBER] };
        g_array_append_val(lines, line);
        location->n_lines++;
        scan->table_bytes += BYTES_PER_ENTRY;
    }
    return TRUE;
}

static gboolean scan_entry(Scan *scan, MpField field, const char *what, MpPprofTable *table,
                           GError **error)
{
    MpMessage message;

    if (!scan_message(scan, field, what, &message, error) ||
        (field.number == MP_PPROF_LOCATION && !scan_lines(scan, field.bytes, &message, error)))
        return FALSE;

    guint64 id = message.at[MP_PPROF_ID];
    if (id == 0 || mp_pprof_find(table, id) != MP_NONE) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, scan->at,
                          "expected %s with an id of its own, found id %" G_GUINT64_FORMAT "%s",
                          what, id, id != 0 ? " again" : "");
    }
    if (id != table->messages->len + 1)
        mp_index_insert(&table->index, mp_hash_pair(id, 0), table->messages->len);
    g_array_append_val(table->messages, message);
    scan->table_bytes += BYTES_PER_ENTRY;
    return TRUE;
}

static gboolean scan_type(Scan *scan, MpField field, GError **error)
{
    MpMessage type;

    if (!scan_message(scan, field, "a sample type", &type, error))
        return FALSE;
    if (scan->file->types->len == MP_MAX_METRICS) {
        return mp_fail_at(error, MP_ERROR_TOO_LARGE, scan->at,
                          "expected at most %d sample types, found more", MP_MAX_METRICS);
    }
    g_array_append_val(scan->file->types, type);
    return TRUE;
}

/* Values come packed or one to a tag. FALSE if they are broken, or more than can have a type. */
static gboolean take_values(MpField field, gint64 *values, guint32 *count)
{
    if (field.type == MP_WIRE_VARINT && *count < MP_MAX_METRICS) {
        values[(*count)++] = (gint64)field.value;
        return TRUE;
    }
    while (mp_cursor_left(&field.bytes) > 0 && *count < MP_MAX_METRICS)
        values[(*count)++] = (gint64)mp_cursor_varint(&field.bytes);
    return field.type == MP_WIRE_BYTES && !field.bytes.failed && mp_cursor_left(&field.bytes) == 0;
}

static gboolean keep_sample(Scan *scan, const gint64 *values, guint32 count, GError **error)
{
    MpPprofFile *file = scan->file;

    /* Only samples with the same number of values may be added, so the key includes it. */
    const char count_field[] = { 15 << 3 | MP_WIRE_FIXED32, (char)count, (char)(count >> 8), 0, 0 };
    mp_append_text(scan->fields, (MpText){ count_field, sizeof count_field });

    MpText fields = mp_string_text(scan->fields);
    guint32 id = mp_memo_find(&file->sample_fields, fields);
    if (id == MP_NONE) {
        MpPprofSample sample = { scan->at.offset, 1, file->values->len, count };

        mp_memo_add(&file->sample_fields, fields);
        g_array_append_val(file->samples, sample);
        g_array_append_vals(file->values, values, count);
        scan->table_bytes += 2 * (sizeof sample + count * sizeof *values);
        return TRUE;
    }

    MpPprofSample *known = &g_array_index(file->samples, MpPprofSample, id);
    known->count++;
    for (guint32 i = 0; i < count; i++) {
        gint64 *sum = &g_array_index(file->values, gint64, known->first_value + i);

        if (__builtin_add_overflow(*sum, values[i], sum))
            return mp_fail_overflow(error, scan->at);
    }
    return TRUE;
}

static gboolean scan_sample(Scan *scan, MpField sample, GError **error)
{
    gint64 values[MP_MAX_METRICS];
    guint32 count = 0;
    const char *start = (const char *)sample.bytes.at;
    MpField field;

    g_string_truncate(scan->fields, 0);
    for (; mp_field_next(&sample.bytes, &field); start = (const char *)sample.bytes.at) {
        if (field.number != MP_PPROF_SAMPLE_VALUE)
            mp_append_text(scan->fields, mp_text_between(start, (const char *)sample.bytes.at));
        else if (!take_values(field, values, &count))
            return fail_broken(scan, "a sample", error);
    }
    if (sample.type != MP_WIRE_BYTES || sample.bytes.failed)
        return fail_broken(scan, "a sample", error);
    return keep_sample(scan, values, count, error);
}

static void scan_string(Scan *scan, MpField field)
{
    MpText text = mp_cursor_bytes(&field.bytes, field.value);

    g_ptr_array_add(scan->file->strings, (gpointer)mp_strings_copy(scan->file->pool, text));
    scan->table_bytes += text.len + BYTES_PER_ENTRY;
}

static gboolean scan_integer(const Scan *scan, MpField field, guint64 *out, GError **error)
{
    if (field.type != MP_WIRE_VARINT)
        return fail_broken(scan, "an integer", error);
    *out = field.value;
    return TRUE;
}

static void scan_comments(Scan *scan, MpField field)
{
    if (field.type == MP_WIRE_VARINT)
        g_array_append_val(scan->file->comments, field.value);
    while (mp_cursor_left(&field.bytes) > 0 && !field.bytes.failed) {
        guint64 index = mp_cursor_varint(&field.bytes);

        g_array_append_val(scan->file->comments, index);
    }
    scan->table_bytes += 2 * sizeof(guint64) * (field.type == MP_WIRE_BYTES ? field.value : 1);
}

/* Nothing marks the end of a profile, so an appended one shows by repeating what comes once. */
static gboolean starts_next_profile(const Scan *scan, MpField field)
{
    const MpPprofFile *file = scan->file;

    if (file->strings->len == 0 || file->samples->len == 0 || file->types->len == 0)
        return FALSE;
    switch (field.number) {
    case MP_PPROF_SAMPLE_TYPE:
        return file->types->len == g_array_index(file->samples, MpPprofSample, 0).n_values;
    case MP_PPROF_STRING:
        return field.value == 0 && scan->first_number == MP_PPROF_STRING &&
               scan->last_number != MP_PPROF_STRING;
    case MP_PPROF_TIME:
        return file->time != 0;
    case MP_PPROF_PERIOD_TYPE:
        return file->period_type.at[MP_PPROF_TYPE_UNIT] != 0;
    default:
        return FALSE;
    }
}

static gboolean scan_field(Scan *scan, MpField field, GError **error)
{
    MpPprofFile *file = scan->file;

    switch (field.number) {
    case MP_PPROF_SAMPLE_TYPE:
        return scan_type(scan, field, error);
    case MP_PPROF_SAMPLE:
        return scan_sample(scan, field, error);
    case MP_PPROF_MAPPING:
        return scan_entry(scan, field, "a mapping", &file->mappings, error);
    case MP_PPROF_LOCATION:
        return scan_entry(scan, field, "a location", &file->locations, error);
    case MP_PPROF_FUNCTION:
        return scan_entry(scan, field, "a function", &file->functions, error);
    case MP_PPROF_STRING:
        scan_string(scan, field);
        return TRUE;
    case MP_PPROF_DROP_FRAMES:
        return scan_integer(scan, field, &file->drop_frames, error);
    case MP_PPROF_KEEP_FRAMES:
        return scan_integer(scan, field, &file->keep_frames, error);
    case MP_PPROF_PERIOD_TYPE:
        return scan_message(scan, field, "the period's type", &file->period_type, error);
    case MP_PPROF_PERIOD:
        return scan_integer(scan, field, &file->period, error);
    case MP_PPROF_TIME:
        return scan_integer(scan, field, &file->time, error);
    case MP_PPROF_DURATION:
        return scan_integer(scan, field, &file->duration, error);
    case MP_PPROF_COMMENT:
        scan_comments(scan, field);
        return TRUE;
    case MP_PPROF_DEFAULT_SAMPLE_TYPE:
        return scan_integer(scan, field, &file->default_type, error);
    default:
        return TRUE;
    }
}

/* The field's bytes stay valid until the next call. */
static gboolean pull_field(Scan *scan, MpField *out_field, GError **error)
{
    MpSource *source = scan->reading->input->source;
    MpCursor cursor = mp_cursor(mp_source_buffered(source));

    if (!mp_field_take_head(&cursor, out_field))
        return fail_broken(scan, "a field of a pprof profile", error);
    if (out_field->number == MP_PPROF_STRING && out_field->type != MP_WIRE_BYTES)
        return fail_broken(scan, "a string", error);

    gsize head = (gsize)mp_cursor_offset(&cursor);
    guint64 size = out_field->type == MP_WIRE_BYTES ? out_field->value : 0;
    if (size > MP_MAX_LINE_BYTES) {
        return mp_fail_at(
            error, MP_ERROR_MALFORMED, scan->at,
            "expected a field of at most 64 MiB, found one of %" G_GUINT64_FORMAT " bytes", size);
    }

    MpText body = mp_text_skip(mp_source_peek(source, head + size), head);
    if (body.len < size) {
        mp_source_consume(source, head + body.len);
        scan->reading->profile->facts |= MP_FACT_CUT;
        return mp_fail_at(error, MP_ERROR_MALFORMED, scan->at,
                          "expected a field of %" G_GUINT64_FORMAT
                          " bytes, found the end of the file after %zu",
                          size, body.len);
    }
    out_field->bytes = mp_cursor((MpText){ body.data, size });
    mp_source_consume(source, head + size);
    scan->file->end += head + size;
    return TRUE;
}

static gboolean scan_fields(Scan *scan, GError **error)
{
    while (mp_source_peek(scan->reading->input->source, MAX_FIELD_HEAD_BYTES).len > 0) {
        GError *damage = NULL;
        MpField field;

        /* After a field whose length is not known, there is no finding the next. */
        scan->at.offset = scan->file->end;
        if (!pull_field(scan, &field, &damage))
            return mp_reading_skip(scan->reading, damage, error);
        if (starts_next_profile(scan, field)) {
            mp_fail_at(&damage, MP_ERROR_MALFORMED, scan->at,
                       "expected the end of the profile, found another one appended to it; give "
                       "each as a file of its own");
            return mp_reading_skip(scan->reading, damage, error);
        }
        scan->first_number = scan->at.offset == 0 ? field.number : scan->first_number;
        scan->last_number = field.number;
        if (!scan_field(scan, field, &damage) && !mp_reading_skip(scan->reading, damage, error))
            return FALSE;
        if (scan->table_bytes + scan->file->sample_fields.bytes > MP_MAX_WHOLE_BYTES) {
            return mp_fail_at(error, MP_ERROR_TOO_LARGE, scan->at,
                              "expected at most 2 GiB of tables and distinct samples, found more");
        }
    }
    return TRUE;
}

static GArray *new_array(guint item_size)
{
    return g_array_new(FALSE, FALSE, item_size);
}

MpPprofFile *mp_pprof_scan(MpReading *reading, GError **error)
{
    MpPprofFile *file = g_new(MpPprofFile, 1);
    g_autoptr(GString) fields = g_string_new(NULL);
    Scan scan = { reading, file, { .path = reading->input->path }, 0, fields };

    *file = (MpPprofFile){ .path = reading->input->path,
                           .pool = mp_strings_new(),
                           .strings = g_ptr_array_new(),
                           .types = new_array(sizeof(MpMessage)),
                           .mappings.messages = new_array(sizeof(MpMessage)),
                           .locations.messages = new_array(sizeof(MpMessage)),
                           .functions.messages = new_array(sizeof(MpMessage)),
                           .lines = new_array(sizeof(MpPprofLine)),
                           .samples = new_array(sizeof(MpPprofSample)),
                           .comments = new_array(sizeof(guint64)),
                           .values = new_array(sizeof(gint64)) };
    if (scan_fields(&scan, error))
        return file;
    mp_pprof_file_free(file);
    return NULL;
}

void mp_pprof_file_free(MpPprofFile *file)
{
    MpPprofTable *tables[] = { &file->mappings, &file->locations, &file->functions };

    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_array_unref(tables[i]->messages);
        mp_index_clear(&tables[i]->index);
    }
    mp_strings_free(file->pool);
    g_ptr_array_unref(file->strings);
    g_array_unref(file->types);
    g_array_unref(file->lines);
    g_array_unref(file->samples);
    g_array_unref(file->values);
    g_array_unref(file->comments);
    mp_memo_clear(&file->sample_fields);
    g_free(file);
}

gboolean mp_pprof_string(const MpPprofFile *file, guint64 index, guint64 offset, MpText *out,
                         GError **error)
{
    const GPtrArray *strings = file->strings;

    *out = mp_pooled_text(index < strings->len ? strings->pdata[index] : NULL);
    if (index >= strings->len) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, mp_pprof_position(file, offset),
                          "expected an index into the file's %u strings, found %" G_GUINT64_FORMAT,
                          strings->len, index);
    }
    return !mp_text_has_nul(*out) || mp_fail_expected(error, mp_pprof_position(file, offset),
                                                      "a name without NUL bytes", *out);
}
