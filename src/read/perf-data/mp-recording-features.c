/* The optional parts of the header, which perf calls features. */
#include "read/perf-data/mp-recording.h"

enum {
    RECORD_HEADER_BYTES = 8,
    BUILD_ID_FIELD_BYTES = 24,
};

/* Returns: (nullable): NULL if it is empty. */
static const char *take_counted_string(MpRecording *recording, MpCursor *cursor)
{
    MpCursor string = mp_cursor_part(cursor, mp_cursor_uint(cursor, 4));

    return mp_strings_intern(recording->strings, mp_perf_take_string(&string));
}

/* The kernel is listed under the path of its vmlinux, if perf found one. */
void mp_recording_read_build_id(MpRecording *recording, guint misc, MpCursor *cursor)
{
    mp_cursor_uint(cursor, 4);

    MpText field = mp_cursor_bytes(cursor, BUILD_ID_FIELD_BYTES);
    MpText name = mp_perf_take_string(cursor);
    guint mode = misc & MP_PERF_MODE_MASK;

    if (cursor->failed || name.len == 0 || mode > MP_PERF_MODE_USER)
        return;
    if ((misc & MP_PERF_MISC_BUILD_ID_SIZE) != 0)
        field.len = (guint8)field.data[MP_MAX_BUILD_ID_BYTES];
    if (mode == MP_PERF_MODE_KERNEL && mp_text_has_prefix(mp_path_tail(name, 1), "vmlinux"))
        name = mp_text(MP_PERF_KERNEL_NAME);

    MpBuildId id = mp_build_id(field);
    g_hash_table_insert(recording->build_ids, (gpointer)mp_strings_intern(recording->strings, name),
                        g_memdup2(&id, sizeof id));
}

static void read_build_ids(MpRecording *recording, MpCursor *cursor)
{
    while (mp_cursor_left(cursor) > 0 && !cursor->failed) {
        mp_cursor_uint(cursor, 4);

        guint misc = (guint)mp_cursor_uint(cursor, 2);
        MpCursor entry = mp_cursor_part(cursor, mp_cursor_uint(cursor, 2) - RECORD_HEADER_BYTES);
        mp_recording_read_build_id(recording, misc, &entry);
        cursor->failed |= entry.failed;
    }
}

static void read_hostname(MpRecording *recording, MpCursor *cursor)
{
    recording->hostname = take_counted_string(recording, cursor);
}

static void read_kernel_release(MpRecording *recording, MpCursor *cursor)
{
    recording->kernel_release = take_counted_string(recording, cursor);
}

static void read_architecture(MpRecording *recording, MpCursor *cursor)
{
    recording->architecture = take_counted_string(recording, cursor);
}

static void read_command(MpRecording *recording, MpCursor *cursor)
{
    for (guint64 count = mp_cursor_uint(cursor, 4); count > 0 && !cursor->failed; count--) {
        const char *word = take_counted_string(recording, cursor);

        g_ptr_array_add(recording->command, (gpointer)(word != NULL ? word : ""));
    }
}

static void read_event_names(MpRecording *recording, MpCursor *cursor)
{
    guint64 count = mp_cursor_uint(cursor, 4);
    guint64 attr_size = mp_cursor_uint(cursor, 4);

    for (guint i = 0; i < count && !cursor->failed; i++) {
        mp_cursor_bytes(cursor, attr_size);

        guint64 n_ids = mp_cursor_uint(cursor, 4);
        const char *name = take_counted_string(recording, cursor);
        MpCursor ids = mp_cursor_part(cursor, n_ids * 8);
        MpPerfAttr *attr = n_ids > 0 ? mp_recording_find_attr(recording, mp_cursor_uint(&ids, 8))
                           : i < recording->attrs->len ? recording->attrs->pdata[i]
                                                       : NULL;
        if (attr != NULL && name != NULL)
            attr->name = name;
    }
}

/* One moment, by the wall clock and by that of the records. */
static void read_clock(MpRecording *recording, MpCursor *cursor)
{
    mp_cursor_bytes(cursor, 8); /* a version, and the clock's id */

    guint64 wall = mp_cursor_uint(cursor, 8);
    recording->to_wall_clock = wall - mp_cursor_uint(cursor, 8);
    recording->has_wall_clock = !cursor->failed;
}

static void (*const FEATURE_READERS[])(MpRecording *, MpCursor *) = {
    [MP_PERF_FEATURE_BUILD_ID] = read_build_ids,
    [MP_PERF_FEATURE_HOSTNAME] = read_hostname,
    [MP_PERF_FEATURE_OSRELEASE] = read_kernel_release,
    [MP_PERF_FEATURE_ARCH] = read_architecture,
    [MP_PERF_FEATURE_CMDLINE] = read_command,
    [MP_PERF_FEATURE_EVENT_DESC] = read_event_names,
    [MP_PERF_FEATURE_CLOCK_DATA] = read_clock,
};

gboolean mp_recording_wants_feature(guint64 feature)
{
    return feature < G_N_ELEMENTS(FEATURE_READERS) && FEATURE_READERS[feature] != NULL;
}

void mp_recording_read_feature(MpRecording *recording, guint64 feature, MpCursor *cursor)
{
    if (mp_recording_wants_feature(feature))
        FEATURE_READERS[feature](recording, cursor);
}
