/* The events of a recording, and the ids by which records refer to them. */
#include "read/perf-data/mp-recording.h"

enum {
    FIRST_ATTR_BYTES = 64,
    MAX_ATTRS = 1 << 16,
    TYPE_HARDWARE = 0,
    TYPE_SOFTWARE = 1,

    FLAG_INHERIT = 1,
    FLAG_FREQUENCY = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCKID = 25,
};

/* perf writes the names last, so a recording that was cut short has only these numbers. */
static const char *name_by_number(MpRecording *recording, guint64 type, guint64 config)
{
    static const char *const HARDWARE[] = { "cycles",       "instructions", "cache-references",
                                            "cache-misses", "branches",     "branch-misses" };
    static const char *const SOFTWARE[] = { "cpu-clock",        "task-clock",     "page-faults",
                                            "context-switches", "cpu-migrations", "minor-faults",
                                            "major-faults" };

    if (type == TYPE_HARDWARE && config < G_N_ELEMENTS(HARDWARE))
        return HARDWARE[config];
    if (type == TYPE_SOFTWARE && config < G_N_ELEMENTS(SOFTWARE))
        return SOFTWARE[config];

    g_autofree char *name =
        g_strdup_printf("event-%" G_GUINT64_FORMAT "-0x%" G_GINT64_MODIFIER "x", type, config);
    return mp_strings_copy(recording->strings, mp_text(name));
}

/* The flags are C bit fields, which a big-endian machine fills from the top. */
static gboolean has_flag(const MpRecording *recording, guint64 flags, guint bit)
{
    return (flags >> (recording->big_endian ? 63 - bit : bit) & 1) != 0;
}

/* The structure has grown over time. The fields that an old one lacks are read as 0. */
MpPerfAttr *mp_recording_add_attr(MpRecording *recording, MpCursor *cursor)
{
    guint64 type = mp_cursor_uint(cursor, 4);
    guint64 size = mp_cursor_uint(cursor, 4);
    MpCursor fields = mp_cursor_part(cursor, MAX(size, FIRST_ATTR_BYTES) - 8);

    if (cursor->failed || recording->attrs->len == MAX_ATTRS)
        return NULL;

    MpPerfAttr *attr = g_new(MpPerfAttr, 1);
    attr->index = recording->attrs->len;
    attr->name = name_by_number(recording, type, mp_cursor_uint(&fields, 8));
    attr->period = mp_cursor_uint(&fields, 8);
    attr->fields = mp_cursor_uint(&fields, 8);
    attr->read_fields = mp_cursor_uint(&fields, 8);

    guint64 flags = mp_cursor_uint(&fields, 8);
    attr->is_inherited = has_flag(recording, flags, FLAG_INHERIT);
    attr->marks_all_records = has_flag(recording, flags, FLAG_SAMPLE_ID_ALL);
    attr->has_own_clock = has_flag(recording, flags, FLAG_USE_CLOCKID);
    if (has_flag(recording, flags, FLAG_FREQUENCY))
        attr->period = 1;

    mp_cursor_bytes(&fields, MIN(24, mp_cursor_left(&fields))); /* wakeup, breakpoint, configs */
    attr->branch_fields = mp_cursor_uint(&fields, 8);
    attr->registers = mp_cursor_uint(&fields, 8);
    g_ptr_array_add(recording->attrs, attr);
    return attr;
}

static MpPerfAttr *look_up(const MpRecording *recording, guint64 id)
{
    MpProbe probe = mp_index_probe(&recording->id_index, mp_hash_pair(id, 0));

    for (guint32 index; mp_index_next(&recording->id_index, &probe, &index);) {
        if (g_array_index(recording->ids, MpPerfId, index).id == id)
            return g_array_index(recording->ids, MpPerfId, index).attr;
    }
    return NULL;
}

void mp_recording_add_ids(MpRecording *recording, MpPerfAttr *attr, MpCursor ids)
{
    while (mp_cursor_left(&ids) >= 8) {
        MpPerfId id = { mp_cursor_uint(&ids, 8), attr };

        if (look_up(recording, id.id) != NULL)
            continue;
        mp_index_insert(&recording->id_index, mp_hash_pair(id.id, 0), recording->ids->len);
        g_array_append_val(recording->ids, id);
    }
}

MpPerfAttr *mp_recording_find_attr(const MpRecording *recording, guint64 id)
{
    if (recording->attrs->len == 0)
        return NULL;
    return id == 0 || recording->attrs->len == 1 ? recording->attrs->pdata[0]
                                                 : look_up(recording, id);
}
