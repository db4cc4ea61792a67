#include "read/java/mp-jfr-chunk.h"

#include "base/mp-input.h"
#include "read/java/mp-jfr-types.h"

enum {
    HEADER_BYTES = 68,
    METADATA_EVENT = 0,
    CHECKPOINT_EVENT = 1,
};

typedef struct {
    const MpJfrType *type;
    gint64 key;
    const guint8 *at;
} Constant;

struct MpJfrChunk {
    const char *path;
    guint64 offset; /* in the file */
    MpText bytes;
    gint64 start, start_ticks, ticks_per_second;
    gboolean is_finished;
    MpJfrTypes types;
    GArray *constants; /* Constant */
    MpIndex index;     /* of those */
};

static const MpJfrValue NO_VALUE = { .constant = MP_NONE };

static MpCursor cursor_at(const MpJfrChunk *chunk, const guint8 *at)
{
    MpCursor cursor = mp_cursor(chunk->bytes);

    cursor.at = at;
    return cursor;
}

static const guint8 *byte_at(const MpJfrChunk *chunk, gsize position)
{
    return (const guint8 *)chunk->bytes.data + position;
}

MpPosition mp_jfr_position(const MpJfrChunk *chunk, MpJfrValue value)
{
    return (MpPosition){ chunk->path, 0, chunk->offset + (guint64)(value.at - byte_at(chunk, 0)) };
}

static gboolean fail_damaged(const MpJfrChunk *chunk, const guint8 *at, const char *what,
                             GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, mp_jfr_position(chunk, (MpJfrValue){ .at = at }),
                      "expected %s, found damaged data", what);
}

/* Returns the fields of the event at @position, and moves that past it. */
static MpCursor take_event(const MpJfrChunk *chunk, gsize *position, gint64 *out_type)
{
    MpCursor rest = cursor_at(chunk, byte_at(chunk, *position)), ahead = rest;
    MpCursor event = mp_cursor_part(&rest, (guint64)mp_jfr_take_integer(&ahead));

    mp_jfr_take_integer(&event);
    *out_type = mp_jfr_take_integer(&event);
    *position = (gsize)mp_cursor_offset(&rest);
    return event;
}

/* Metadata and checkpoints start with a time, a duration and a number, none of which is needed. */
static void skip_preamble(MpCursor *event)
{
    for (int i = 0; i < 3; i++)
        mp_jfr_take_integer(event);
}

static MpJfrValue find_constant(const MpJfrChunk *chunk, const MpJfrType *type, gint64 key)
{
    MpProbe probe = mp_index_probe(&chunk->index, mp_hash_pair((guint64)type->id, (guint64)key));

    for (guint32 id; mp_index_next(&chunk->index, &probe, &id);) {
        const Constant *constant = &g_array_index(chunk->constants, Constant, id);

        if (constant->type == type && constant->key == key)
            return (MpJfrValue){ type, constant->at, id };
    }
    return NO_VALUE;
}

static void read_pools(MpJfrChunk *chunk, MpCursor *event)
{
    skip_preamble(event);
    mp_cursor_bytes(event, 1);
    for (guint64 pools = mp_jfr_take_count(event); pools > 0 && !event->failed; pools--) {
        const MpJfrType *type = mp_jfr_types_get(&chunk->types, mp_jfr_take_integer(event));

        event->failed |= type == NULL;
        for (guint64 left = mp_jfr_take_count(event); type != NULL && left > 0 && !event->failed;
             left--) {
            gint64 key = mp_jfr_take_integer(event);

            if (find_constant(chunk, type, key).type == NULL) {
                mp_index_insert(&chunk->index, mp_hash_pair((guint64)type->id, (guint64)key),
                                chunk->constants->len);
                g_array_append_val(chunk->constants, ((Constant){ type, key, event->at }));
            }
            mp_jfr_skip_value(event, type, 0);
        }
    }
    event->failed |= mp_cursor_left(event) > 0;
}

/* A key may be used before it is defined, so all pools are read before any other event. */
static gboolean read_constants(MpJfrChunk *chunk, GError **error)
{
    for (gsize position = HEADER_BYTES; position < chunk->bytes.len;) {
        const guint8 *start = byte_at(chunk, position);
        gint64 type;
        MpCursor event = take_event(chunk, &position, &type);

        if (event.failed)
            return fail_damaged(chunk, start, "an event's size and type", error);
        if (type == CHECKPOINT_EVENT)
            read_pools(chunk, &event);
        if (event.failed)
            return fail_damaged(chunk, start, "constants nested at most 32 deep", error);
    }
    return TRUE;
}

static gboolean read_types(MpJfrChunk *chunk, guint64 offset, GError **error)
{
    if (offset < HEADER_BYTES || offset >= chunk->bytes.len)
        return fail_damaged(chunk, byte_at(chunk, 0), "the offset of the chunk's metadata", error);

    gint64 type;
    MpCursor event = take_event(chunk, &(gsize){ (gsize)offset }, &type);

    skip_preamble(&event);
    chunk->types = mp_jfr_types_read(&event);
    return (type == METADATA_EVENT && !event.failed) ||
           fail_damaged(chunk, byte_at(chunk, (gsize)offset), "metadata nested at most 32 deep",
                        error);
}

static gboolean read_header(MpJfrChunk *chunk, MpSource *source, guint64 *out_metadata,
                            gboolean *out_is_cut, GError **error)
{
    MpPosition at = { chunk->path, 0, chunk->offset };
    MpText head = mp_source_peek(source, HEADER_BYTES);
    MpCursor header = mp_cursor(head);
    header.big_endian = TRUE;

    MpText magic = mp_cursor_bytes(&header, MIN(head.len, sizeof MP_JFR_MAGIC));
    guint major = (guint)mp_cursor_uint(&header, 2), minor = (guint)mp_cursor_uint(&header, 2);
    guint64 size = mp_cursor_uint(&header, 8);

    mp_cursor_uint(&header, 8); /* the last checkpoint */
    *out_metadata = mp_cursor_uint(&header, 8);
    chunk->start = (gint64)mp_cursor_uint(&header, 8);
    mp_cursor_uint(&header, 8); /* the duration */
    chunk->start_ticks = (gint64)mp_cursor_uint(&header, 8);
    chunk->ticks_per_second = (gint64)mp_cursor_uint(&header, 8);
    chunk->is_finished = mp_cursor_uint(&header, 4) >> 24 == 0;

    if (!mp_text_equal(magic, (MpText){ MP_JFR_MAGIC, magic.len }))
        return mp_fail_expected(error, at, "a chunk that starts with FLR", magic);
    if (!header.failed && major != 1 && major != 2)
        return mp_fail_at(error, MP_ERROR_UNSUPPORTED, at,
                          "expected version 1 or 2 of the Flight Recorder's format, found %u.%u",
                          major, minor);
    if (size > MP_MAX_WHOLE_BYTES)
        return mp_fail_at(error, MP_ERROR_TOO_LARGE, at,
                          "expected a chunk of at most 2 GiB, found a larger one");

    chunk->bytes = mp_source_peek(source, (gsize)size);
    at.offset += chunk->bytes.len;
    *out_is_cut = header.failed || chunk->bytes.len < size || *out_metadata == 0;
    if (*out_is_cut)
        return mp_fail_at(error, MP_ERROR_MALFORMED, at,
                          "expected the rest of a chunk, found the end of the recording; it is cut "
                          "short");
    chunk->bytes.len = (gsize)size;
    return chunk->ticks_per_second > 0 ||
           fail_damaged(chunk, byte_at(chunk, 0), "the rate of the chunk's clock", error);
}

MpJfrChunk *mp_jfr_chunk_read(MpSource *source, guint64 offset, gboolean *out_is_cut,
                              GError **error)
{
    g_autoptr(MpJfrChunk) chunk = g_new(MpJfrChunk, 1);
    guint64 metadata;

    *chunk = (MpJfrChunk){ source->name, offset,
                           .constants = g_array_new(FALSE, FALSE, sizeof(Constant)) };
    if (!read_header(chunk, source, &metadata, out_is_cut, error) ||
        !read_types(chunk, metadata, error) || !read_constants(chunk, error))
        return NULL;
    mp_source_consume(source, chunk->bytes.len);
    return g_steal_pointer(&chunk);
}

void mp_jfr_chunk_free(MpJfrChunk *chunk)
{
    mp_jfr_types_clear(&chunk->types);
    g_array_unref(chunk->constants);
    mp_index_clear(&chunk->index);
    g_free(chunk);
}

gsize mp_jfr_chunk_size(const MpJfrChunk *chunk)
{
    return chunk->bytes.len;
}

guint32 mp_jfr_chunk_n_constants(const MpJfrChunk *chunk)
{
    return chunk->constants->len;
}

gboolean mp_jfr_chunk_is_finished(const MpJfrChunk *chunk)
{
    return chunk->is_finished;
}

gint64 mp_jfr_chunk_time(const MpJfrChunk *chunk, gint64 ticks)
{
    long double seconds = ((long double)ticks - (long double)chunk->start_ticks) /
                          (long double)chunk->ticks_per_second;
    long double time = (long double)chunk->start + seconds * 1e9L + 0.5L;

    return (gint64)CLAMP(time, 0, 9e18L);
}

const MpJfrType *mp_jfr_find_type(const MpJfrChunk *chunk, const char *name)
{
    GHashTableIter iterator;
    gpointer type;

    g_hash_table_iter_init(&iterator, chunk->types.by_id);
    while (g_hash_table_iter_next(&iterator, NULL, &type)) {
        if (strcmp(((MpJfrType *)type)->name, name) == 0)
            return type;
    }
    return NULL;
}

gint64 mp_jfr_type_id(const MpJfrType *type)
{
    return type->id;
}

gboolean mp_jfr_next_event(const MpJfrChunk *chunk, gsize *position, MpJfrValue *out_event)
{
    *position = MAX(*position, HEADER_BYTES);
    while (*position < chunk->bytes.len) {
        gint64 id;
        MpCursor event = take_event(chunk, position, &id);

        *out_event = (MpJfrValue){ mp_jfr_types_get(&chunk->types, id), event.at, MP_NONE };
        if (id > CHECKPOINT_EVENT && out_event->type != NULL)
            return TRUE;
    }
    return FALSE;
}

gboolean mp_jfr_check_event(const MpJfrChunk *chunk, MpJfrValue event, gsize end, GError **error)
{
    MpCursor cursor = cursor_at(chunk, event.at);

    cursor.end = byte_at(chunk, end);
    mp_jfr_skip_value(&cursor, event.type, 0);
    return !cursor.failed || fail_damaged(chunk, event.at, "the fields of an event", error);
}

MpJfrItems mp_jfr_items(const MpJfrChunk *chunk, MpJfrValue value, const char *name)
{
    MpCursor cursor = cursor_at(chunk, value.at);

    for (guint i = 0; value.type != NULL && i < value.type->fields->len && !cursor.failed; i++) {
        const MpJfrField *field = &g_array_index(value.type->fields, MpJfrField, i);

        if (strcmp(field->name, name) == 0) {
            guint64 count = field->is_array ? mp_jfr_take_count(&cursor) : 1;

            return (MpJfrItems){ field, cursor.at, count };
        }
        mp_jfr_skip_field(&cursor, field, 1);
    }
    return (MpJfrItems){ 0 };
}

gboolean mp_jfr_next_item(const MpJfrChunk *chunk, MpJfrItems *items, MpJfrValue *out_item)
{
    MpCursor cursor = cursor_at(chunk, items->at);

    *out_item = NO_VALUE;
    if (items->left == 0)
        return FALSE;
    items->left--;
    if (items->field->is_key) {
        *out_item = find_constant(chunk, items->field->type, mp_jfr_take_integer(&cursor));
    } else {
        *out_item = (MpJfrValue){ items->field->type, items->at, MP_NONE };
        if (items->left > 0)
            mp_jfr_skip_value(&cursor, items->field->type, 1);
    }
    items->at = cursor.at;
    return TRUE;
}

MpJfrValue mp_jfr_field(const MpJfrChunk *chunk, MpJfrValue value, const char *name)
{
    MpJfrItems items = mp_jfr_items(chunk, value, name);

    mp_jfr_next_item(chunk, &items, &value);
    return value;
}

gint64 mp_jfr_integer(const MpJfrChunk *chunk, MpJfrValue value)
{
    MpCursor cursor = cursor_at(chunk, value.at);
    MpJfrEncoding encoding = value.type != NULL ? value.type->encoding : MP_JFR_RECORD;

    return encoding == MP_JFR_INTEGER ? mp_jfr_take_integer(&cursor)
           : encoding == MP_JFR_BYTE  ? (gint64)mp_cursor_uint(&cursor, 1)
                                      : 0;
}

GString *mp_jfr_append_string(const MpJfrChunk *chunk, MpJfrValue value, GString *out)
{
    gsize start = out->len;

    for (guint depth = 0; value.type != NULL && depth < MP_MAX_JFR_DEPTH; depth++) {
        const GArray *fields = value.type->fields;
        MpCursor cursor = cursor_at(chunk, value.at);
        gint64 key;

        if (value.type->encoding == MP_JFR_RECORD && fields->len == 1)
            value = mp_jfr_field(chunk, value, g_array_index(fields, MpJfrField, 0).name);
        else if (value.type->encoding == MP_JFR_STRING && mp_jfr_take_string(&cursor, out, &key))
            value = find_constant(chunk, value.type, key);
        else
            break;
    }
    return g_string_truncate(out, start + strlen(out->str + start));
}
