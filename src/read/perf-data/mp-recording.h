/* A perf.data file, and what its header says. In a pipe, records bring the header bit by bit. */
#pragma once
#include "base/mp-cursor.h"
#include "read/mp-reader.h"
#include "read/perf-data/mp-perf-format.h"
#include "symbols/symbolizer/mp-object-id.h"

/* A stretch of a file that is filled with records. */
typedef struct {
    const char *path; /* for messages */
    int fd;
    guint64 start, end;
} MpRecordingPart;

/* One event, from its perf_event_attr. */
typedef struct {
    guint index;
    const char *name;
    guint64 period; /* of samples that do not give their own */
    guint64 fields, read_fields, branch_fields, registers;
    gboolean is_inherited;
    gboolean marks_all_records; /* records other than samples end with a time and an id too */
    gboolean has_own_clock;
} MpPerfAttr;

/* The kernel gives an event one id for each processor or thread that it counts on. */
typedef struct {
    guint64 id;
    MpPerfAttr *attr;
} MpPerfId;

typedef struct {
    GArray *parts; /* MpRecordingPart; the first has the header */
    gboolean big_endian;
    gboolean is_first_version; /* PERFFILE, of which nothing more is read */
    gboolean is_split;         /* by `perf record --threads` */
    GPtrArray *attrs;

    /* Strings are NULL if the recording does not have them. */
    const char *hostname, *kernel_release, *architecture;
    GPtrArray *command;    /* the words that perf was run with */
    GHashTable *build_ids; /* MpBuildId, by the object's name */
    gboolean has_wall_clock;
    guint64 to_wall_clock; /* added to a record's time, gives nanoseconds since 1970 */

    MpStrings *strings;

    /* Private. */
    GArray *ids;
    MpIndex id_index;
} MpRecording;

gboolean mp_recording_has_magic(MpText head);

/* Reads the header. Input that is compressed or comes from a pipe is copied to a temporary file. */
MpRecording *mp_recording_open(MpReading *reading, GError **error);
void mp_recording_free(MpRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpRecording, mp_recording_free)

/* Returns the descriptor of a file that has no name and so leaves no trace, or -1. */
int mp_open_unnamed_file(GError **error);

/* Takes a string that ends at a NUL or at the end of @cursor, and all that follows it. */
static inline MpText mp_perf_take_string(MpCursor *cursor)
{
    MpText bytes = mp_cursor_bytes(cursor, mp_cursor_left(cursor));

    return mp_text_take_field(&bytes, '\0');
}

/* In mp-recording-events.c. */

/* Takes a perf_event_attr from @cursor. NULL if it is not whole, or there are too many. */
MpPerfAttr *mp_recording_add_attr(MpRecording *recording, MpCursor *cursor);
void mp_recording_add_ids(MpRecording *recording, MpPerfAttr *attr, MpCursor ids);

/* Returns: (nullable). Records that perf made up have the id 0, and go with the first event. */
MpPerfAttr *mp_recording_find_attr(const MpRecording *recording, guint64 id);

/* In mp-recording-features.c. These fail the cursor if it is too short. */

gboolean mp_recording_wants_feature(guint64 feature);
void mp_recording_read_feature(MpRecording *recording, guint64 feature, MpCursor *cursor);
void mp_recording_read_build_id(MpRecording *recording, guint misc, MpCursor *cursor);
