#include "base/mp-decode.h"

#include "base/mp-cursor.h"
#include "base/mp-line-prefix.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    MAX_COMPRESSED_LAYERS = 2, /* pprof's files are gzip already, and CI may compress them again */
    ZSTD_MAGIC_BYTES = 4,
};

static const char GZIP_MAGIC[] = "\x1f\x8b";
static const char UTF8_BOM[] = "\xef\xbb\xbf";

typedef struct {
    z_stream stream;
    gboolean in_member;
} Gunzip;

static gssize fail_compressed(const MpSource *source, const char *format, const char *found,
                              GError **error)
{
    const MpSource *compressed = source->upstream;
    MpPosition at = { source->name, 0, compressed->pulled - mp_source_buffered(compressed).len };

    mp_fail_at(error, MP_ERROR_MALFORMED, at, "expected more %s data, found %s", format, found);
    return -1;
}

static gssize pull_gunzip(MpSource *source, char *out, gsize size, GError **error)
{
    Gunzip *gunzip = source->state;
    z_stream *stream = &gunzip->stream;
    uInt room = (uInt)MIN(size, 1U << 30);

    stream->next_out = (Bytef *)out;
    stream->avail_out = room;
    while (stream->avail_out == room) {
        MpText compressed = mp_source_peek(source->upstream, strlen(GZIP_MAGIC));

        /* Files may hold several members, and tape blocking may leave zeros after the last. */
        if (!gunzip->in_member && compressed.len > 0 && compressed.data[0] == '\0') {
            mp_source_consume(source->upstream, 1);
            continue;
        }
        if (compressed.len == 0 && (!gunzip->in_member || source->upstream->error != NULL))
            return mp_source_end(source->upstream, error);
        if (!gunzip->in_member && !mp_text_has_prefix(compressed, GZIP_MAGIC))
            return fail_compressed(source, "gzip", "other bytes after its end", error);

        stream->next_in = (const Bytef *)compressed.data;
        stream->avail_in = (uInt)compressed.len;
        int status = inflate(stream, Z_NO_FLUSH);
        mp_source_consume(source->upstream, compressed.len - stream->avail_in);
        gunzip->in_member = status != Z_STREAM_END;

        /* What came out before a fault is handed on; inflate reports the fault again next time. */
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status == Z_BUF_ERROR)
            return fail_compressed(source, "gzip", "the end of the file", error);
        else if (status != Z_OK && stream->avail_out == room)
            return fail_compressed(source, "gzip", stream->msg != NULL ? stream->msg : "damage",
                                   error);
    }
    return (gssize)(room - stream->avail_out);
}

static void free_gunzip(gpointer state)
{
    inflateEnd(&((Gunzip *)state)->stream);
    g_free(state);
}

static MpSource *gunzip_source(MpSource *compressed)
{
    Gunzip *gunzip = g_new0(Gunzip, 1);

    if (inflateInit2(&gunzip->stream, GZIP_WINDOW_BITS) != Z_OK)
        g_error("cannot allocate a gzip decoder");
    return mp_source_new(compressed->name, pull_gunzip, gunzip, free_gunzip, compressed);
}

typedef struct {
    ZSTD_DStream *stream;
    gboolean in_frame;
} Unzstd;

/* pzstd starts with a frame that is to be skipped. */
static gboolean is_zstd(MpText start)
{
    MpCursor cursor = mp_cursor(start);
    guint64 magic = mp_cursor_uint(&cursor, ZSTD_MAGIC_BYTES);

    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static gssize pull_unzstd(MpSource *source, char *out, gsize size, GError **error)
{
    Unzstd *unzstd = source->state;
    ZSTD_outBuffer to = { out, size, 0 };

    while (to.pos == 0) {
        MpText compressed = mp_source_peek(source->upstream, ZSTD_MAGIC_BYTES);
        ZSTD_inBuffer from = { compressed.data, compressed.len, 0 };

        if (compressed.len == 0 && (!unzstd->in_frame || source->upstream->error != NULL))
            return mp_source_end(source->upstream, error);
        if (!unzstd->in_frame && !is_zstd(compressed))
            return fail_compressed(source, "zstd", "other bytes after its end", error);

        size_t status = ZSTD_decompressStream(unzstd->stream, &to, &from);
        if (ZSTD_isError(status))
            return fail_compressed(source, "zstd", ZSTD_getErrorName(status), error);
        if (compressed.len == 0 && to.pos == 0)
            return fail_compressed(source, "zstd", "the end of the file", error);
        mp_source_consume(source->upstream, from.pos);
        unzstd->in_frame = status != 0;
    }
    return (gssize)to.pos;
}

static void free_unzstd(gpointer state)
{
    ZSTD_freeDStream(((Unzstd *)state)->stream);
    g_free(state);
}

static MpSource *unzstd_source(MpSource *compressed)
{
    Unzstd *unzstd = g_new0(Unzstd, 1);

    unzstd->stream = ZSTD_createDStream();
    if (unzstd->stream == NULL)
        g_error("cannot allocate a zstd decoder");
    return mp_source_new(compressed->name, pull_unzstd, unzstd, free_unzstd, compressed);
}

static gssize pull_utf16(MpSource *source, char *out, gsize size, GError **error)
{
    MpText in = mp_source_peek(source->upstream, 4);
    char *from = (char *)in.data, *to = out;
    gsize left = in.len;

    if (in.len == 1 && source->upstream->error == NULL) {
        MpPosition at = { source->name, 0, source->upstream->pulled - 1 };
        mp_fail_at(error, MP_ERROR_MALFORMED, at, "expected a UTF-16 character, found half of one");
        return -1;
    }
    if (in.len < 2)
        return mp_source_end(source->upstream, error);
    g_iconv(source->state, &from, &left, &to, &size);
    if (to == out) { /* a lone surrogate, which a log may well hold outside its profile */
        to = g_stpcpy(out, "\uFFFD");
        left -= 2;
    }
    mp_source_consume(source->upstream, in.len - left);
    return to - out;
}

static void close_converter(gpointer converter)
{
    g_iconv_close(converter);
}

/* Each CR or CRLF becomes one LF. The state is whether the last byte was a CR. */
static gssize pull_line_feeds(MpSource *source, char *out, gsize size, GError **error)
{
    gboolean *after_return = source->state;
    gsize written = 0;

    while (written == 0) {
        MpText in = mp_source_peek(source->upstream, 1);
        gsize count = MIN(in.len, size);

        if (count == 0)
            return mp_source_end(source->upstream, error);
        for (const char *at = in.data; at < in.data + count; at++) {
            if (*at != '\n' || !*after_return)
                out[written++] = (char)(*at == '\r' ? '\n' : *at);
            *after_return = *at == '\r';
        }
        mp_source_consume(source->upstream, count);
    }
    return (gssize)written;
}

/*
 * Whether the first 64 KiB have a CR, and no other control character but tabs and colour codes.
 * Other text fails at its first LF, and each binary format within its first record.
 */
static gboolean has_bare_returns(MpText head)
{
    gboolean has_return = FALSE;

    for (gsize i = 0; i < MIN(head.len, MP_HEAD_BYTES); i++) {
        char c = head.data[i];

        if ((guchar)c < ' ' && c != '\r' && c != '\t' && c != '\033')
            return FALSE;
        has_return |= c == '\r';
    }
    return has_return;
}

MpSource *mp_decode(MpSource *source)
{
    for (int layer = 0; layer < MAX_COMPRESSED_LAYERS; layer++) {
        MpText magic = mp_source_peek(source, ZSTD_MAGIC_BYTES);

        if (mp_text_has_prefix(magic, GZIP_MAGIC))
            source = gunzip_source(source);
        else if (is_zstd(magic))
            source = unzstd_source(source);
    }

    MpText start = mp_source_peek(source, 2);
    gboolean big_endian = mp_text_has_prefix(start, "\xfe\xff");
    if (big_endian || mp_text_has_prefix(start, "\xff\xfe")) {
        GIConv converter = g_iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");

        if ((gintptr)converter == -1)
            g_error("cannot load the converter from UTF-16");
        source = mp_source_new(source->name, pull_utf16, converter, close_converter, source);
    }

    if (mp_text_has_prefix(mp_source_peek(source, strlen(UTF8_BOM)), UTF8_BOM))
        mp_source_consume(source, strlen(UTF8_BOM));

    if (has_bare_returns(mp_source_peek(source, MP_HEAD_BYTES)))
        source = mp_source_new(source->name, pull_line_feeds, g_new0(gboolean, 1), g_free, source);
    return mp_remove_line_prefixes(source);
}
