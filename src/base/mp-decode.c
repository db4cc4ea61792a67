#include "base/mp-decode.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    MAX_GZIP_LAYERS = 2, /* pprof's files are gzip already, and CI may compress them again */
    MAX_TIMESTAMP_BYTES = 48,
    STREAM_BYTES = 3,
};

static const char GZIP_MAGIC[] = "\x1f\x8b";
static const char UTF8_BOM[] = "\xef\xbb\xbf";

typedef struct {
    z_stream stream;
    gboolean in_member;
} Gunzip;

static gssize fail_gzip(const MpSource *source, const char *found, GError **error)
{
    const MpSource *compressed = source->upstream;
    MpPosition at = { source->name, 0, compressed->pulled - mp_source_buffered(compressed).len };

    mp_fail_at(error, MP_ERROR_MALFORMED, at, "expected more gzip data, found %s", found);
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
            return fail_gzip(source, "other bytes after its end", error);

        stream->next_in = (const Bytef *)compressed.data;
        stream->avail_in = (uInt)compressed.len;
        int status = inflate(stream, Z_NO_FLUSH);
        mp_source_consume(source->upstream, compressed.len - stream->avail_in);
        gunzip->in_member = status != Z_STREAM_END;

        /* What came out before a fault is handed on; inflate reports the fault again next time. */
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status == Z_BUF_ERROR)
            return fail_gzip(source, "the end of the file", error);
        else if (status != Z_OK && stream->avail_out == room)
            return fail_gzip(source, stream->msg != NULL ? stream->msg : "damage", error);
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

static gboolean take_pattern(MpText *text, const char *pattern)
{
    gsize len = strlen(pattern);

    if (text->len < len)
        return FALSE;
    for (gsize i = 0; i < len; i++) {
        if (pattern[i] == '0' ? !mp_is_digit(text->data[i]) : text->data[i] != pattern[i])
            return FALSE;
    }
    *text = mp_text_skip(*text, len);
    return TRUE;
}

/* GitLab goes on with a stream, as in "01O ", or "01O+" for the rest of a line that it broke. */
static void take_stream(MpText *rest)
{
    const char *at = rest->data;

    if (rest->len >= 4 && g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]) &&
        (at[2] == 'O' || at[2] == 'E') && (at[3] == ' ' || at[3] == '+'))
        *rest = mp_text_skip(*rest, 4);
}

/* The length of "2026-01-31T12:00:00.1234567Z " at the start of @line, or 0. Jenkins adds [ ]. */
static gsize timestamp_length(MpText line)
{
    MpText rest = { line.data, MIN(line.len, MAX_TIMESTAMP_BYTES) };

    mp_text_take_prefix(&rest, UTF8_BOM); /* logs that were joined keep each part's */

    gboolean in_brackets = take_pattern(&rest, "[");
    if (!take_pattern(&rest, "0000-00-00T00:00:00"))
        return 0;
    if (take_pattern(&rest, ".0") || take_pattern(&rest, ",0")) {
        while (take_pattern(&rest, "0")) {
        }
    }
    if (take_pattern(&rest, "+00") || take_pattern(&rest, "-00")) {
        if (!take_pattern(&rest, ":00"))
            take_pattern(&rest, "00");
    } else {
        take_pattern(&rest, "Z");
    }
    if (in_brackets && !take_pattern(&rest, "]"))
        return 0;
    if (take_pattern(&rest, " "))
        take_stream(&rest);
    else if (rest.data != mp_text_end(line) && rest.data[0] != '\n' && rest.data[0] != '\r')
        return 0;
    return (gsize)(rest.data - line.data);
}

typedef struct {
    gboolean in_line;
    gboolean newline_pending;  /* held back, in case the next line is the rest of this one */
    char stream[STREAM_BYTES]; /* GitLab's, of the last line */
} TimestampFilter;

/* Takes the timestamp that @in starts with. Returns whether the line is the rest of the one before.
 */
static gboolean take_timestamp(MpSource *source, TimestampFilter *state, MpText in)
{
    gsize length = timestamp_length(in);
    const char *stream = length > 0 ? in.data + length - STREAM_BYTES - 1 : "   ";
    gboolean is_rest =
        stream[STREAM_BYTES] == '+' && memcmp(stream, state->stream, STREAM_BYTES) == 0;

    memcpy(state->stream, stream, STREAM_BYTES);
    mp_source_consume(source->upstream, length);
    return is_rest;
}

static gssize pull_without_timestamps(MpSource *source, char *out, gsize size, GError **error)
{
    TimestampFilter *state = source->state;
    gsize written = 0;

    while (written < size) {
        MpText in = mp_source_peek(source->upstream, MAX_TIMESTAMP_BYTES + 1);

        if (!state->in_line) {
            if ((in.len == 0 || !take_timestamp(source, state, in)) && state->newline_pending)
                out[written++] = '\n';
            state->in_line = TRUE;
            continue;
        }
        if (in.len == 0)
            return written > 0 ? (gssize)written : mp_source_end(source->upstream, error);

        gsize count = MIN(in.len, size - written);
        const char *newline = memchr(in.data, '\n', count);

        count = newline != NULL ? (gsize)(newline - in.data) : count;
        memcpy(out + written, in.data, count);
        mp_source_consume(source->upstream, count + (newline != NULL ? 1 : 0));
        written += count;
        state->in_line = newline == NULL;
        state->newline_pending = newline != NULL;
    }
    return (gssize)written;
}

static gboolean has_timestamps(MpText head)
{
    if (memchr(head.data, '\0', MIN(head.len, 1024)) != NULL)
        return FALSE;
    for (guint lines = 0; head.len > 0 && lines < 100; lines++) {
        if (timestamp_length(mp_text_take_line(&head)) > 0)
            return TRUE;
    }
    return FALSE;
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
    for (int layer = 0; layer < MAX_GZIP_LAYERS; layer++) {
        if (mp_text_has_prefix(mp_source_peek(source, 2), GZIP_MAGIC))
            source = gunzip_source(source);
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
    if (has_timestamps(mp_source_peek(source, MP_HEAD_BYTES)))
        source = mp_source_new(source->name, pull_without_timestamps, g_new0(TimestampFilter, 1),
                               g_free, source);
    return source;
}
