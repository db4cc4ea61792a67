/*
 * The tagged layout is "gmon", a version, and then records in any order. BSD's is a header, the
 * bins and then arcs. Neither states its pointer size, has a count of records, or marks its end.
 */
#include "read/gmon/mp-gmon-parse.h"

#include "base/mp-cursor.h"
#include "base/mp-decode.h"

enum {
    TAGGED_HEADER_BYTES = 8 + MP_GMON_SPARE_BYTES,
    MAX_OLD_BSD_BIN_BYTES = 1024,
};

static const MpGmonTarget TARGETS[] = { { 8, FALSE }, { 8, TRUE }, { 4, FALSE }, { 4, TRUE } };

typedef struct {
    MpGmon *gmon;
    MpCursor cursor;
    MpPosition record; /* where the one being read starts */
    gint64 calls;
} Parser;

typedef struct {
    MpGmonLayout layout;
    MpGmonHistogram histogram;
    guint32 size; /* of the header and the bins */
} BsdHeader;

static MpCursor cursor_for(MpText bytes, MpGmonTarget target)
{
    MpCursor cursor = mp_cursor(bytes);

    cursor.big_endian = target.big_endian;
    return cursor;
}

static guint64 take_pointer(Parser *parser)
{
    return mp_cursor_uint(&parser->cursor, parser->gmon->target.pointer_size);
}

static gboolean fail_cut(const Parser *parser, const char *expected, GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record,
                      "expected %s, found the end of the file after %" G_GUINT64_FORMAT " bytes",
                      expected,
                      (guint64)(parser->cursor.end - parser->cursor.start) - parser->record.offset);
}

/* Nearly all bins are empty, so they are skipped four at a time. */
static GArray *list_hits(MpCursor bins)
{
    static const guint8 EMPTY[8] = { 0 };
    GArray *hits = g_array_new(FALSE, FALSE, sizeof(MpGmonBin));
    const guint8 *first = bins.at;

    while (mp_cursor_left(&bins) > 0) {
        while (mp_cursor_left(&bins) > sizeof EMPTY && memcmp(bins.at, EMPTY, sizeof EMPTY) == 0)
            bins.at += sizeof EMPTY;

        MpGmonBin bin = { .index = (guint32)((bins.at - first) / 2) };
        bin.samples = (gint64)mp_cursor_uint(&bins, 2);
        if (bin.samples > 0)
            g_array_append_val(hits, bin);
    }
    return hits;
}

static gboolean read_bins(Parser *parser, MpGmonHistogram histogram, GError **error)
{
    gsize left = mp_cursor_left(&parser->cursor);
    MpCursor bins = mp_cursor_part(&parser->cursor, 2 * (guint64)histogram.n_bins);

    if (bins.failed)
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record,
                          "expected a histogram of %u bins, found the end of the file after %zu",
                          histogram.n_bins, left / 2);
    if (histogram.n_bins == 0)
        return TRUE;
    if (histogram.high <= histogram.low)
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record,
                          "expected a histogram of rising addresses, found 0x%" G_GINT64_MODIFIER
                          "x to 0x%" G_GINT64_MODIFIER "x",
                          histogram.low, histogram.high);
    if (histogram.rate == 0)
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record,
                          "expected a histogram with a sampling rate above 0, found 0");
    histogram.hits = list_hits(bins);
    g_array_append_val(parser->gmon->histograms, histogram);
    return TRUE;
}

static gboolean read_histogram(Parser *parser, GError **error)
{
    MpCursor *cursor = &parser->cursor;
    MpGmonHistogram histogram = { .low = take_pointer(parser) };

    histogram.high = take_pointer(parser);
    histogram.n_bins = (guint32)mp_cursor_uint(cursor, 4);
    histogram.rate = (guint32)mp_cursor_uint(cursor, 4);

    MpText dimension = mp_cursor_bytes(cursor, MP_GMON_DIMENSION_BYTES);
    memcpy(histogram.dimension, dimension.data, dimension.len);
    histogram.abbreviation = (char)mp_cursor_uint(cursor, 1);
    return cursor->failed ? fail_cut(parser, "the header of a histogram", error)
                          : read_bins(parser, histogram, error);
}

static gboolean read_arc(Parser *parser, gsize count_size, GError **error)
{
    MpGmonArc arc = { .from = take_pointer(parser) };

    arc.self = take_pointer(parser);
    arc.calls = (gint64)mp_cursor_uint(&parser->cursor, count_size);
    if (parser->cursor.failed)
        return fail_cut(parser, "a whole call record", error);
    if (arc.calls < 0 || __builtin_add_overflow(parser->calls, arc.calls, &parser->calls))
        return mp_fail_overflow(error, parser->record);
    g_array_append_val(parser->gmon->arcs, arc);
    return TRUE;
}

/* No compiler of today writes these. */
static gboolean skip_blocks(Parser *parser, GError **error)
{
    MpCursor *cursor = &parser->cursor;
    guint64 count = mp_cursor_uint(cursor, 4);
    guint pointer_size = parser->gmon->target.pointer_size;

    if (parser->gmon->version == 0)
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record,
                          "expected a histogram or a call, found basic blocks of version 0, "
                          "which are not read");
    mp_cursor_bytes(cursor, count * 2 * pointer_size);
    if (cursor->failed)
        return fail_cut(parser, "a whole record of basic blocks", error);
    parser->gmon->block_records++;
    return TRUE;
}

static gboolean read_record(Parser *parser, GError **error)
{
    parser->record.offset = mp_cursor_offset(&parser->cursor);

    guint tag = (guint)mp_cursor_uint(&parser->cursor, 1);
    switch (tag) {
    case MP_GMON_TAG_HISTOGRAM:
        return read_histogram(parser, error);
    case MP_GMON_TAG_ARC:
        return read_arc(parser, 4, error);
    case MP_GMON_TAG_BLOCKS:
        return skip_blocks(parser, error);
    default:
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record,
                          "expected a record's tag from 0 to 2, found %u", tag);
    }
}

static gboolean read_tagged(Parser *parser, GError **error)
{
    MpText magic = mp_cursor_bytes(&parser->cursor, strlen(MP_GMON_MAGIC));

    parser->gmon->layout = MP_GMON_TAGGED;
    parser->gmon->version = (guint32)mp_cursor_uint(&parser->cursor, 4);
    mp_cursor_bytes(&parser->cursor, MP_GMON_SPARE_BYTES);
    if (parser->cursor.failed)
        return fail_cut(parser, "a header of 20 bytes", error);
    if (!mp_text_is(magic, MP_GMON_MAGIC))
        return mp_fail_expected(error, parser->record, "\"" MP_GMON_MAGIC "\"", magic);
    if (parser->gmon->version > MP_GMON_VERSION) {
        parser->record.offset = magic.len;
        return mp_fail_at(error, MP_ERROR_MALFORMED, parser->record, "expected version 1, found %u",
                          parser->gmon->version);
    }
    while (mp_cursor_left(&parser->cursor) > 0) {
        if (!read_record(parser, error))
            return FALSE;
    }
    return TRUE;
}

/* Leaves @cursor at the bins. Gives no bins if the size is too small to be one. */
static BsdHeader take_bsd_header(MpCursor *cursor, MpGmonTarget target)
{
    BsdHeader header = {
        .layout = MP_GMON_OLD_BSD,
        .histogram = { .rate = MP_GMON_OLD_BSD_RATE, .dimension = "seconds", .abbreviation = 's' }
    };

    header.histogram.low = mp_cursor_uint(cursor, target.pointer_size);
    header.histogram.high = mp_cursor_uint(cursor, target.pointer_size);
    header.size = (guint32)mp_cursor_uint(cursor, 4);

    MpCursor ahead = *cursor;
    if (mp_cursor_uint(&ahead, 4) == MP_GMON_BSD_MARKER) {
        header.layout = MP_GMON_44BSD;
        header.histogram.rate = (guint32)mp_cursor_uint(&ahead, 4);
        mp_cursor_bytes(&ahead, MP_GMON_SPARE_BYTES);
        *cursor = ahead;
    }
    if (header.size > mp_cursor_offset(cursor))
        header.histogram.n_bins = (guint32)(header.size - mp_cursor_offset(cursor)) / 2;
    return header;
}

static gboolean read_bsd(Parser *parser, GError **error)
{
    MpGmon *gmon = parser->gmon;
    BsdHeader header = take_bsd_header(&parser->cursor, gmon->target);
    guint64 header_size = mp_cursor_offset(&parser->cursor);

    gmon->layout = header.layout;
    if (parser->cursor.failed)
        return fail_cut(parser, "the header of a gmon.out", error);
    if (header.size != header_size + 2 * (guint64)header.histogram.n_bins)
        return mp_fail_at(
            error, MP_ERROR_MALFORMED, parser->record,
            "expected \"gmon\", or a BSD header with an even size of %" G_GUINT64_FORMAT
            " or more, found %u",
            header_size, header.size);
    if (!read_bins(parser, header.histogram, error))
        return FALSE;
    while (mp_cursor_left(&parser->cursor) > 0) {
        parser->record.offset = mp_cursor_offset(&parser->cursor);
        if (!read_arc(parser, gmon->target.pointer_size, error))
            return FALSE;
    }
    return TRUE;
}

/* The old header has no mark at all, so its fields have to make sense together. */
static gboolean looks_like_bsd(MpText head, MpGmonTarget target)
{
    MpCursor cursor = cursor_for(head, target);
    BsdHeader header = take_bsd_header(&cursor, target);
    guint64 span = header.histogram.high - header.histogram.low;
    guint64 bins = header.histogram.n_bins;

    if (header.layout == MP_GMON_44BSD)
        return TRUE;
    return !cursor.failed && memchr(head.data, '\0', mp_cursor_offset(&cursor)) != NULL &&
           header.size % 2 == 0 && header.size < 1U << 28 && bins > 2 &&
           header.histogram.low < header.histogram.high && span >= bins &&
           span <= bins * MAX_OLD_BSD_BIN_BYTES &&
           (header.size <= head.len || head.len >= MP_HEAD_BYTES);
}

static gboolean looks_tagged(MpText head)
{
    return mp_text_has_prefix(head, MP_GMON_MAGIC) &&
           (head.len < 8 || memchr(head.data, '\0', MIN(head.len, TAGGED_HEADER_BYTES)) != NULL);
}

gboolean mp_gmon_recognise(MpText head)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        if (looks_like_bsd(head, TARGETS[i]))
            return TRUE;
    }
    return looks_tagged(head);
}

static MpGmon *parse_for(MpText bytes, const char *path, MpGmonTarget target, gboolean tagged,
                         GError **error)
{
    Parser parser = { .gmon = mp_gmon_new(target),
                      .cursor = cursor_for(bytes, target),
                      .record = { .path = path } };

    if (tagged)
        read_tagged(&parser, error);
    else
        read_bsd(&parser, error);
    return parser.gmon;
}

/* Returns: (transfer full) (nullable): the records as of the first target that they fit. */
static MpGmon *parse_for_any(MpText bytes, const char *path, gboolean tagged)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        if (!tagged && !looks_like_bsd(bytes, TARGETS[i]))
            continue;

        g_autoptr(GError) error = NULL;
        g_autoptr(MpGmon) gmon = parse_for(bytes, path, TARGETS[i], tagged, &error);
        if (error == NULL)
            return g_steal_pointer(&gmon);
    }
    return NULL;
}

static gboolean header_is_big_endian(MpText bytes, guint pointer_size, gboolean tagged)
{
    if (tagged)
        return bytes.len >= 8 && bytes.data[4] == 0 && bytes.data[7] != 0;
    return !looks_like_bsd(bytes, (MpGmonTarget){ pointer_size, FALSE }) &&
           looks_like_bsd(bytes, (MpGmonTarget){ pointer_size, TRUE });
}

static void fail_other_target(const char *path, const MpImage *image, MpGmonTarget expected,
                              MpGmonTarget found, GError **error)
{
    mp_fail_at(error, MP_ERROR_INCOMPATIBLE, (MpPosition){ .path = path },
               "expected the pointer size and byte order of %s, %u-bit %s-endian, found %u-bit "
               "%s-endian; another program wrote it",
               image->path, 8 * expected.pointer_size, expected.big_endian ? "big" : "little",
               8 * found.pointer_size, found.big_endian ? "big" : "little");
}

MpGmon *mp_gmon_parse(MpText bytes, const char *path, const MpImage *image, MpGmonLayout layout,
                      GError **error)
{
    gboolean tagged =
        layout == MP_GMON_ANY ? mp_text_has_prefix(bytes, MP_GMON_MAGIC) : layout == MP_GMON_TAGGED;
    MpGmonTarget target = { image->pointer_size, image->big_endian };
    g_autoptr(GError) damage = NULL;

    if (image->origin == MP_SYMBOLS_LISTED)
        target.big_endian = header_is_big_endian(bytes, target.pointer_size, tagged);

    g_autoptr(MpGmon) gmon = parse_for(bytes, path, target, tagged, &damage);
    if (damage == NULL)
        return g_steal_pointer(&gmon);

    g_autoptr(MpGmon) other = parse_for_any(bytes, path, tagged);
    if (other != NULL)
        fail_other_target(path, image, target, other->target, error);
    else
        g_propagate_error(error, g_steal_pointer(&damage));
    return g_steal_pointer(&gmon);
}
