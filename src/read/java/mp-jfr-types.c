#include "read/java/mp-jfr-types.h"

typedef enum {
    STRING_NULL,
    STRING_EMPTY,
    STRING_KEY,
    STRING_UTF8,
    STRING_UTF16,
    STRING_LATIN1,
} StringEncoding;

/* The attributes of a metadata element that matter here. */
typedef struct {
    const char *tag, *name, *id, *class, *constant_pool, *dimension;
} Element;

/*
 * The JVM writes a character past U+FFFF as two surrogates, even in UTF-8. This joins each pair
 * from @start on, which takes three bytes for each half.
 */
static void join_surrogates(GString *text, gsize start)
{
    const guchar *in = (const guchar *)text->str + start, *end = in + (text->len - start);
    char *out = text->str + start;

    while (in < end) {
        if (end - in >= 6 && in[0] == 0xed && in[1] >> 4 == 0xa && in[3] == 0xed &&
            in[4] >> 4 == 0xb) {
            gunichar high = (in[1] & 0xfU) << 6 | (in[2] & 0x3fU);
            gunichar low = (in[4] & 0xfU) << 6 | (in[5] & 0x3fU);

            out += g_unichar_to_utf8(0x10000 + (high << 10 | low), out);
            in += 6;
        } else {
            *out++ = (char)*in++;
        }
    }
    g_string_truncate(text, (gsize)(out - text->str));
}

gboolean mp_jfr_take_string(MpCursor *cursor, GString *out, gint64 *out_key)
{
    guint64 encoding = mp_cursor_uint(cursor, 1);
    gsize start = out != NULL ? out->len : 0;

    if (encoding == STRING_KEY) {
        *out_key = mp_jfr_take_integer(cursor);
    } else if (encoding == STRING_UTF8) {
        MpText text = mp_cursor_bytes(cursor, mp_jfr_take_count(cursor));

        if (out != NULL)
            mp_append_text(out, text);
    } else if (encoding == STRING_UTF16 || encoding == STRING_LATIN1) {
        for (guint64 left = mp_jfr_take_count(cursor); left > 0; left--) {
            gunichar unit = encoding == STRING_UTF16 ? (guint16)mp_jfr_take_integer(cursor)
                                                     : (guint8)mp_cursor_uint(cursor, 1);

            if (out != NULL)
                g_string_append_unichar(out, unit);
        }
    } else if (encoding > STRING_LATIN1) {
        cursor->failed = TRUE;
    }
    if (out != NULL)
        join_surrogates(out, start);
    return encoding == STRING_KEY;
}

/* NOLINTBEGIN(misc-no-recursion): MP_MAX_JFR_DEPTH bounds it */

/* A record with no fields is refused, so every value takes a byte, and time follows the size. */
void mp_jfr_skip_value(MpCursor *cursor, const MpJfrType *type, guint depth)
{
    switch (type->encoding) {
    case MP_JFR_RECORD:
        cursor->failed |= type->fields->len == 0 || depth == MP_MAX_JFR_DEPTH;
        for (guint i = 0; i < type->fields->len && !cursor->failed; i++)
            mp_jfr_skip_field(cursor, &g_array_index(type->fields, MpJfrField, i), depth + 1);
        break;
    case MP_JFR_INTEGER:
        mp_jfr_take_integer(cursor);
        break;
    case MP_JFR_STRING:
        mp_jfr_take_string(cursor, NULL, &(gint64){ 0 });
        break;
    default:
        mp_cursor_bytes(cursor, type->encoding == MP_JFR_BYTE    ? 1
                                : type->encoding == MP_JFR_FLOAT ? 4
                                                                 : 8);
    }
}

void mp_jfr_skip_field(MpCursor *cursor, const MpJfrField *field, guint depth)
{
    for (guint64 left = field->is_array ? mp_jfr_take_count(cursor) : 1;
         left > 0 && !cursor->failed; left--) {
        if (field->is_key)
            mp_jfr_take_integer(cursor);
        else
            mp_jfr_skip_value(cursor, field->type, depth);
    }
}

static const char *take_text(const MpJfrTypes *types, MpCursor *cursor)
{
    guint64 index = (guint64)mp_jfr_take_integer(cursor);

    cursor->failed |= index >= types->strings->len;
    return cursor->failed ? "" : types->strings->pdata[index];
}

static Element take_element(const MpJfrTypes *types, MpCursor *cursor)
{
    Element element = { take_text(types, cursor), "", "", "", "", "" };

    for (guint64 left = mp_jfr_take_count(cursor); left > 0; left--) {
        const char *key = take_text(types, cursor);
        const char *value = take_text(types, cursor);

        if (strcmp(key, "name") == 0)
            element.name = value;
        else if (strcmp(key, "id") == 0)
            element.id = value;
        else if (strcmp(key, "class") == 0)
            element.class = value;
        else if (strcmp(key, "constantPool") == 0)
            element.constant_pool = value;
        else if (strcmp(key, "dimension") == 0)
            element.dimension = value;
    }
    return element;
}

static MpJfrEncoding encoding_of(const char *name)
{
    static const struct {
        const char *name;
        MpJfrEncoding encoding;
    } PRIMITIVES[] = {
        { "boolean", MP_JFR_BYTE },
        { "byte", MP_JFR_BYTE },
        { "char", MP_JFR_INTEGER },
        { "short", MP_JFR_INTEGER },
        { "int", MP_JFR_INTEGER },
        { "long", MP_JFR_INTEGER },
        { "float", MP_JFR_FLOAT },
        { "double", MP_JFR_DOUBLE },
        { "java.lang.String", MP_JFR_STRING },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(PRIMITIVES); i++) {
        if (strcmp(name, PRIMITIVES[i].name) == 0)
            return PRIMITIVES[i].encoding;
    }
    return MP_JFR_RECORD;
}

static gint64 parse_id(const char *text, MpCursor *cursor)
{
    gint64 id = 0;

    cursor->failed |= !mp_text_to_integer((MpText){ text, strnlen(text, 32) }, &id);
    return id;
}

static void read_element(MpJfrTypes *types, MpCursor *cursor, MpJfrType *parent, guint depth)
{
    Element element = take_element(types, cursor);
    MpJfrType *type = NULL;

    if (parent == NULL && strcmp(element.tag, "class") == 0) {
        type = g_new(MpJfrType, 1);
        *type = (MpJfrType){ element.name, parse_id(element.id, cursor), encoding_of(element.name),
                             g_array_new(FALSE, FALSE, sizeof(MpJfrField)) };
        cursor->failed |= !g_hash_table_replace(types->by_id, &type->id, type);
    } else if (parent != NULL && strcmp(element.tag, "field") == 0) {
        MpJfrField field = { element.name, parse_id(element.class, cursor),
                             .is_key = strcmp(element.constant_pool, "true") == 0,
                             .is_array = strcmp(element.dimension, "1") == 0 };

        g_array_append_val(parent->fields, field);
    }
    cursor->failed |= depth == MP_MAX_JFR_DEPTH;
    for (guint64 left = mp_jfr_take_count(cursor); left > 0 && !cursor->failed; left--)
        read_element(types, cursor, type, depth + 1);
}

/* NOLINTEND(misc-no-recursion) */

static void free_type(gpointer type)
{
    g_array_unref(((MpJfrType *)type)->fields);
    g_free(type);
}

static gboolean link_fields(const MpJfrTypes *types)
{
    GHashTableIter iterator;
    gpointer type;

    g_hash_table_iter_init(&iterator, types->by_id);
    while (g_hash_table_iter_next(&iterator, NULL, &type)) {
        GArray *fields = ((MpJfrType *)type)->fields;

        for (guint i = 0; i < fields->len; i++) {
            MpJfrField *field = &g_array_index(fields, MpJfrField, i);

            field->type = mp_jfr_types_get(types, field->type_id);
            if (field->type == NULL)
                return FALSE;
        }
    }
    return TRUE;
}

MpJfrTypes mp_jfr_types_read(MpCursor *cursor)
{
    MpJfrTypes types = { g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_type) };
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint64 left = mp_jfr_take_count(cursor); left > 0 && !cursor->failed; left--) {
        mp_jfr_take_string(cursor, g_string_truncate(text, 0), &(gint64){ 0 });
        g_ptr_array_add(types.strings, g_strdup(text->str));
    }
    read_element(&types, cursor, NULL, 0);
    cursor->failed |= !link_fields(&types);
    return types;
}

void mp_jfr_types_clear(MpJfrTypes *types)
{
    g_clear_pointer(&types->by_id, g_hash_table_unref);
    g_clear_pointer(&types->strings, g_ptr_array_unref);
}

const MpJfrType *mp_jfr_types_get(const MpJfrTypes *types, gint64 id)
{
    return g_hash_table_lookup(types->by_id, &id);
}
