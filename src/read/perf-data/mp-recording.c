#include "read/perf-data/mp-recording.h"

#include "base/mp-output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    OLD_HEADER_BYTES = 72, /* without the bitmap of features */
    HEADER_BYTES = 104,
    SECTION_BYTES = 16,
    MAX_SECTION_BYTES = 64 << 20,
};

typedef struct {
    guint64 offset, size;
} Section;

gboolean mp_recording_has_magic(MpText head)
{
    return mp_text_has_prefix(head, "PERFILE2") || mp_text_has_prefix(head, "2ELIFREP") ||
           mp_text_has_prefix(head, "PERFFILE");
}

int mp_open_unnamed_file(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "mprofc-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    if (fd < 0)
        mp_fail_errno(error, g_get_tmp_dir(), "make a temporary file", errno);
    else
        unlink(path);
    return fd;
}

/* Takes @fd. */
static void add_part(MpRecording *recording, const char *path, int fd)
{
    off_t length = lseek(fd, 0, SEEK_END);
    MpRecordingPart part = { path, fd, 0, (guint64)MAX(length, 0) };

    g_array_append_val(recording->parts, part);
}

/* An input that ends early is reported by the caller of the reader. */
static gboolean add_copy(MpRecording *recording, MpInput *input, GError **error)
{
    int fd = mp_open_unnamed_file(error);
    if (fd < 0)
        return FALSE;

    g_autoptr(MpOutput) out = mp_output_new_fd(fd, g_get_tmp_dir());
    for (MpText bytes; (bytes = mp_source_peek(input->source, 1)).len > 0;) {
        mp_put_text(out, bytes);
        mp_source_consume(input->source, bytes.len);
    }

    gboolean copied = mp_output_close(out, error);
    add_part(recording, input->path, fd);
    return copied;
}

static gboolean add_first_part(MpRecording *recording, MpReading *reading, GError **error)
{
    int fd = reading->path != NULL ? open(reading->path, O_RDONLY | O_CLOEXEC) : -1;
    char magic[MAGIC_BYTES];

    if (fd >= 0 && pread(fd, magic, sizeof magic, 0) == sizeof magic &&
        mp_recording_has_magic((MpText){ magic, sizeof magic })) {
        add_part(recording, reading->input->path, fd);
        return TRUE;
    }
    if (fd >= 0)
        close(fd);
    return add_copy(recording, reading->input, error);
}

static gboolean add_other_parts(MpRecording *recording, const MpReading *reading, GError **error)
{
    const GPtrArray *paths = reading->file != NULL ? reading->file->companions : NULL;

    if (paths == NULL || paths->len == 0) {
        return mp_fail(error, MP_ERROR_MALFORMED,
                       "%s: expected the samples in data.0 beside it, found no such file; name the "
                       "folder that `perf record --threads` wrote",
                       reading->input->path);
    }
    for (guint i = 0; i < paths->len; i++) {
        int fd = open(paths->pdata[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);

        if (fd < 0)
            return mp_fail_errno(error, paths->pdata[i], "open", errno);
        add_part(recording, paths->pdata[i], fd);
    }
    return TRUE;
}

/* The file whose header is being read. */
typedef struct {
    MpRecording *recording;
    MpRecordingPart file;
    GPtrArray *buffers;
} Header;

static gboolean fail(const Header *header, guint64 offset, const char *message, GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, (MpPosition){ header->file.path, 0, offset }, "%s",
                      message);
}

static gboolean check_section(const Header *header, Section section, GError **error)
{
    guint64 length = header->file.end;

    return (section.offset <= length && section.size <= length - section.offset) ||
           fail(header, length, "expected the rest of the recording, found the end of the file",
                error);
}

/* @out_cursor is valid as long as @header. */
static gboolean load(Header *header, Section section, MpCursor *out_cursor, GError **error)
{
    *out_cursor = mp_cursor(mp_text(NULL));
    if (!check_section(header, section, error))
        return FALSE;
    if (section.size > MAX_SECTION_BYTES)
        return fail(header, section.offset,
                    "expected a part of the header of at most 64 MiB, found a larger one", error);

    char *bytes = g_malloc(section.size + 1);
    g_ptr_array_add(header->buffers, bytes);
    if (pread(header->file.fd, bytes, section.size, (off_t)section.offset) != (gssize)section.size)
        return mp_fail_errno(error, header->file.path, "read", errno);
    *out_cursor = mp_cursor((MpText){ bytes, section.size });
    out_cursor->big_endian = header->recording->big_endian;
    return TRUE;
}

static Section take_section(MpCursor *cursor)
{
    guint64 offset = mp_cursor_uint(cursor, 8);

    return (Section){ offset, mp_cursor_uint(cursor, 8) };
}

/* Each entry is a perf_event_attr, and then the place of its ids. */
static gboolean read_attrs(Header *header, Section section, guint64 entry_size, GError **error)
{
    MpCursor entries, ids;
    guint64 id_bytes = 0;

    if (!load(header, section, &entries, error))
        return FALSE;
    do {
        guint64 offset = section.offset + mp_cursor_offset(&entries);
        MpCursor entry = mp_cursor_part(&entries, entry_size);
        MpPerfAttr *attr = mp_recording_add_attr(header->recording, &entry);
        Section place = take_section(&entry);

        id_bytes += MIN(place.size, MAX_SECTION_BYTES);
        if (attr == NULL || entry.failed || id_bytes >= MAX_SECTION_BYTES)
            return fail(header, offset, "expected the description of an event, found other data",
                        error);
        if (!load(header, place, &ids, error))
            return FALSE;
        mp_recording_add_ids(header->recording, attr, ids);
    } while (mp_cursor_left(&entries) > 0);
    return TRUE;
}

/* After the records comes a table, with the place of each feature whose bit is set. */
static gboolean read_features(Header *header, guint64 bits, guint64 offset, GError **error)
{
    Section table_section = { offset, (guint64)__builtin_popcountll(bits) * SECTION_BYTES };
    MpCursor table, content;

    if (!load(header, table_section, &table, error))
        return FALSE;
    for (guint feature = 0; feature < 64; feature++) {
        if ((bits >> feature & 1) == 0)
            continue;

        Section section = take_section(&table);
        if (!check_section(header, section, error))
            return FALSE;
        if (!mp_recording_wants_feature(feature))
            continue;
        if (!load(header, section, &content, error))
            return FALSE;
        mp_recording_read_feature(header->recording, feature, &content);
        if (content.failed)
            return fail(header, section.offset,
                        "expected a whole part of the header, found one that ends early", error);
    }
    return TRUE;
}

/* A big-endian machine with 32-bit words has the halves the other way round. */
static guint64 take_feature_bits(MpCursor *cursor)
{
    guint64 bits = mp_cursor_uint(cursor, 8);

    return cursor->big_endian && (bits >> (32 + MP_PERF_FEATURE_HOSTNAME) & 1) != 0 &&
                   (bits >> MP_PERF_FEATURE_HOSTNAME & 1) == 0
               ? bits << 32 | bits >> 32
               : bits;
}

/* perf fills in the size of the data last. Under --keep-going, the records it left are read. */
static gboolean read_sections(Header *header, MpCursor *cursor, MpReading *reading, GError **error)
{
    MpRecording *recording = header->recording;
    MpRecordingPart *part = &g_array_index(recording->parts, MpRecordingPart, 0);
    guint64 entry_size = mp_cursor_uint(cursor, 8);
    Section attrs = take_section(cursor);
    Section data = take_section(cursor);
    GError *damage = NULL;

    take_section(cursor);

    guint64 features = take_feature_bits(cursor);
    if (!read_attrs(header, attrs, entry_size, error))
        return FALSE;
    recording->is_split = (features >> MP_PERF_FEATURE_DIR_FORMAT & 1) != 0;
    part->start = MIN(data.offset, part->end);
    if (data.size == 0) {
        fail(header, data.offset,
             "expected the size of the recording, found 0: perf is still running, or was killed; "
             "--keep-going reads what it wrote",
             &damage);
    } else if (check_section(header, data, &damage)) {
        part->end = data.offset + data.size;
        return read_features(header, features, part->end, &damage) ||
               mp_reading_skip(reading, damage, error);
    }
    reading->profile->facts |= MP_FACT_CUT;
    return mp_reading_skip(reading, damage, error);
}

static gboolean read_header(MpRecording *recording, MpReading *reading, GError **error)
{
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    MpRecordingPart *part = &g_array_index(recording->parts, MpRecordingPart, 0);
    Header header = { recording, *part, buffers };
    MpCursor cursor;

    if (!load(&header, (Section){ 0, PIPE_HEADER_BYTES }, &cursor, error))
        return FALSE;

    MpText magic = mp_cursor_bytes(&cursor, MAGIC_BYTES);
    if (!mp_recording_has_magic(magic))
        return mp_fail_expected(error, (MpPosition){ part->path }, "\"PERFILE2\"", magic);
    recording->is_first_version = mp_text_is(magic, "PERFFILE");
    recording->big_endian = cursor.big_endian = mp_text_is(magic, "2ELIFREP");

    guint64 size = mp_cursor_uint(&cursor, 8);
    part->start = PIPE_HEADER_BYTES;
    if (size == PIPE_HEADER_BYTES || recording->is_first_version)
        return TRUE;
    if (size < OLD_HEADER_BYTES || size > (guint64)2 * HEADER_BYTES)
        return fail(&header, MAGIC_BYTES,
                    "expected the size of a perf.data header, found another number", error);
    return load(&header, (Section){ PIPE_HEADER_BYTES, size - PIPE_HEADER_BYTES }, &cursor,
                error) &&
           read_sections(&header, &cursor, reading, error);
}

MpRecording *mp_recording_open(MpReading *reading, GError **error)
{
    g_autoptr(MpRecording) recording = g_new(MpRecording, 1);

    *recording = (MpRecording){
        .parts = g_array_new(FALSE, FALSE, sizeof(MpRecordingPart)),
        .attrs = g_ptr_array_new_with_free_func(g_free),
        .command = g_ptr_array_new(),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .strings = mp_strings_new(),
        .ids = g_array_new(FALSE, FALSE, sizeof(MpPerfId)),
    };
    if (!add_first_part(recording, reading, error) || !read_header(recording, reading, error) ||
        (recording->is_split && !add_other_parts(recording, reading, error)))
        return NULL;
    return g_steal_pointer(&recording);
}

void mp_recording_free(MpRecording *recording)
{
    for (guint i = 0; i < recording->parts->len; i++)
        close(g_array_index(recording->parts, MpRecordingPart, i).fd);
    g_array_unref(recording->parts);
    g_ptr_array_unref(recording->attrs);
    g_ptr_array_unref(recording->command);
    g_hash_table_unref(recording->build_ids);
    mp_strings_free(recording->strings);
    g_array_unref(recording->ids);
    mp_index_clear(&recording->id_index);
    g_free(recording);
}
