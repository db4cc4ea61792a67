#include "read/python/mp-marshal.h"

#include "base/mp-cursor.h"

enum {
    IS_SHARED = 0x80, /* in a type byte: the object takes the next reference slot */
    UNTIL_NULL = -1,
    LONG_DIGIT_BITS = 15,
    CODE_HEADER_BYTES = 20, /* from Python 3.11 on; 3.8 to 3.10 have one more number */
    CODE_ITEMS = 8,         /* before the number of its first line */
};

typedef struct {
    guint32 offset;
    MpObjectId next;
} Object;

struct MpMarshal {
    MpText bytes;
    const char *path;
    GArray *objects; /* Object */
    GArray *slots;   /* MpObjectId */
};

typedef struct {
    MpObjectId object;
    gint64 items_left; /* or UNTIL_NULL */
    gboolean before_first_line;
} Container;

typedef struct {
    MpMarshal *marshal;
    MpCursor cursor;
    GArray *open;      /* Container */
    gsize code_header; /* its size, once a code object has shown it */
} Parser;

/* A module's code comes first. Where newer versions start its bytes, older ones have its flags. */
static void skip_code_header(Parser *parser)
{
    if (parser->code_header == 0) {
        MpCursor ahead = parser->cursor;

        mp_cursor_bytes(&ahead, CODE_HEADER_BYTES);
        parser->code_header =
            CODE_HEADER_BYTES + ((mp_cursor_uint(&ahead, 1) & ~(guint)IS_SHARED) == 's' ? 0 : 4);
    }
    mp_cursor_bytes(&parser->cursor, parser->code_header);
}

/* Takes the text of a string. FALSE if @type is another. */
static gboolean take_string(MpCursor *cursor, int type, MpText *out_text)
{
    gboolean is_short = type == 'z' || type == 'Z';

    if (!is_short && type != 'a' && type != 'A' && type != 'u' && type != 't' && type != 's')
        return FALSE;
    *out_text = mp_cursor_bytes(cursor, mp_cursor_uint(cursor, is_short ? 1 : 4));
    return TRUE;
}

/* Takes what follows the type byte, up to the object's items. FALSE for an unknown type. */
static gboolean take_body(Parser *parser, int type, Container *container)
{
    MpCursor *cursor = &parser->cursor;
    gint64 digits;

    switch (type) {
    case 'N':
    case 'F':
    case 'T':
    case '.':
        return TRUE;
    case 'i':
    case 'g':
    case 'y':
        mp_cursor_bytes(cursor, type == 'i' ? 4 : type == 'g' ? 8 : 16);
        return TRUE;
    case 'l':
        digits = (gint32)mp_cursor_uint(cursor, 4);
        mp_cursor_bytes(cursor, 2 * (guint64)ABS(digits));
        return TRUE;
    case ')':
    case '(':
    case '[':
    case '<':
    case '>':
        container->items_left = (gint64)mp_cursor_uint(cursor, type == ')' ? 1 : 4);
        return TRUE;
    case ':':
        container->items_left = 3;
        return TRUE;
    case '{':
        container->items_left = UNTIL_NULL;
        return TRUE;
    case 'c':
        skip_code_header(parser);
        *container = (Container){ container->object, CODE_ITEMS, .before_first_line = TRUE };
        return TRUE;
    default:
        return take_string(cursor, type, &(MpText){ 0 });
    }
}

static Container *innermost(const Parser *parser)
{
    guint depth = parser->open->len;

    return depth > 0 ? &g_array_index(parser->open, Container, depth - 1) : NULL;
}

static void close_full_containers(Parser *parser)
{
    GArray *objects = parser->marshal->objects;

    for (Container *open; (open = innermost(parser)) != NULL && open->items_left == 0;) {
        if (open->before_first_line) {
            mp_cursor_bytes(&parser->cursor, 4);
            *open = (Container){ open->object, parser->code_header == CODE_HEADER_BYTES ? 2 : 1 };
        } else {
            g_array_index(objects, Object, open->object).next = objects->len;
            g_array_set_size(parser->open, parser->open->len - 1);
        }
    }
}

static gboolean parse_object(Parser *parser, GError **error)
{
    MpMarshal *marshal = parser->marshal;
    MpCursor *cursor = &parser->cursor;
    MpPosition at = { marshal->path, 0, mp_cursor_offset(cursor) };
    int byte = (int)mp_cursor_uint(cursor, 1), type = byte & ~IS_SHARED;
    Container *parent = innermost(parser);
    Container container = { marshal->objects->len };

    if (type == '0' && parent != NULL && parent->items_left == UNTIL_NULL) {
        parent->items_left = 0;
        return TRUE;
    }
    if (parent != NULL && parent->items_left != UNTIL_NULL)
        parent->items_left--;
    g_array_append_val(marshal->objects, ((Object){ (guint32)at.offset, container.object + 1 }));
    if (byte == 'r') {
        return mp_cursor_uint(cursor, 4) < marshal->slots->len || cursor->failed ||
               mp_fail_at(error, MP_ERROR_MALFORMED, at,
                          "expected a reference to an earlier object, found one to none");
    }
    if (byte & IS_SHARED)
        g_array_append_val(marshal->slots, container.object);
    if (!take_body(parser, type, &container) && !cursor->failed)
        return mp_fail_at(error, MP_ERROR_MALFORMED, at,
                          "expected the type of a Python object, found the byte 0x%02x", byte);
    if (container.items_left != 0)
        g_array_append_val(parser->open, container);
    return parser->open->len <= MP_MAX_MARSHAL_DEPTH ||
           mp_fail_at(error, MP_ERROR_TOO_LARGE, at,
                      "expected objects nested at most 2,000 deep, found deeper ones");
}

MpMarshal *mp_marshal_parse(MpText bytes, const char *path, GError **error)
{
    g_autoptr(MpMarshal) marshal = g_new(MpMarshal, 1);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Container));
    Parser parser = { marshal, mp_cursor(bytes), open };

    *marshal = (MpMarshal){ bytes, path, g_array_new(FALSE, FALSE, sizeof(Object)),
                            g_array_new(FALSE, FALSE, sizeof(MpObjectId)) };
    do {
        if (!parse_object(&parser, error))
            return NULL;
        close_full_containers(&parser);
    } while (open->len > 0 && !parser.cursor.failed);

    if (parser.cursor.failed)
        mp_fail_at(error, MP_ERROR_MALFORMED, (MpPosition){ path, 0, bytes.len },
                   "expected the rest of a Python object, found the end of the file; it is cut "
                   "short");
    else if (mp_cursor_left(&parser.cursor) > 0)
        mp_fail_at(error, MP_ERROR_MALFORMED,
                   (MpPosition){ path, 0, mp_cursor_offset(&parser.cursor) },
                   "expected the end of the file, found more data; name each profile by itself");
    else
        return g_steal_pointer(&marshal);
    return NULL;
}

void mp_marshal_free(MpMarshal *marshal)
{
    g_array_unref(marshal->objects);
    g_array_unref(marshal->slots);
    g_free(marshal);
}

MpPosition mp_marshal_position(const MpMarshal *marshal, MpObjectId object)
{
    return (MpPosition){ marshal->path, 0, g_array_index(marshal->objects, Object, object).offset };
}

MpObjectId mp_marshal_next(const MpMarshal *marshal, MpObjectId object)
{
    return g_array_index(marshal->objects, Object, object).next;
}

/* Moves @object past a reference, and returns its type. @out_body gets what follows that. */
static int open_object(const MpMarshal *marshal, MpObjectId *object, MpCursor *out_body)
{
    for (;;) {
        *out_body = mp_cursor(marshal->bytes);
        mp_cursor_bytes(out_body, mp_marshal_position(marshal, *object).offset);

        int type = (int)mp_cursor_uint(out_body, 1) & ~IS_SHARED;
        if (type != 'r')
            return type;
        *object = g_array_index(marshal->slots, MpObjectId, mp_cursor_uint(out_body, 4));
    }
}

gboolean mp_marshal_integer(const MpMarshal *marshal, MpObjectId object, gint64 *out_value)
{
    MpCursor body;
    int type = open_object(marshal, &object, &body);
    gint64 first = (gint32)mp_cursor_uint(&body, 4);
    guint64 magnitude = 0;

    *out_value = first;
    if (type != 'l' || ABS(first) > 63 / LONG_DIGIT_BITS)
        return type == 'i';
    for (gint64 digit = 0; digit < ABS(first); digit++)
        magnitude |= mp_cursor_uint(&body, 2) << LONG_DIGIT_BITS * digit;
    *out_value = first < 0 ? -(gint64)magnitude : (gint64)magnitude;
    return TRUE;
}

gboolean mp_marshal_number(const MpMarshal *marshal, MpObjectId object, double *out_value)
{
    MpCursor body;
    gint64 whole;

    if (open_object(marshal, &object, &body) == 'g') {
        guint64 bits = mp_cursor_uint(&body, sizeof bits);

        memcpy(out_value, &bits, sizeof bits);
        return TRUE;
    }
    if (!mp_marshal_integer(marshal, object, &whole))
        return FALSE;
    *out_value = (double)whole;
    return TRUE;
}

gboolean mp_marshal_string(const MpMarshal *marshal, MpObjectId object, MpText *out_text)
{
    MpCursor body;
    int type = open_object(marshal, &object, &body);

    return take_string(&body, type, out_text);
}

gboolean mp_marshal_is_code(const MpMarshal *marshal, MpObjectId object)
{
    return open_object(marshal, &object, &(MpCursor){ 0 }) == 'c';
}

gboolean mp_marshal_tuple(const MpMarshal *marshal, MpObjectId object, guint count,
                          MpObjectId *out_items)
{
    MpCursor body;
    int type = open_object(marshal, &object, &body);

    if ((type != ')' && type != '(') || mp_cursor_uint(&body, type == ')' ? 1 : 4) != count)
        return FALSE;
    for (guint i = 0; i < count; i++)
        out_items[i] = i == 0 ? object + 1 : mp_marshal_next(marshal, out_items[i - 1]);
    return TRUE;
}

gboolean mp_marshal_dictionary(const MpMarshal *marshal, MpObjectId object, MpObjectId *out_first,
                               MpObjectId *out_end)
{
    gboolean lacks_value = FALSE;

    if (open_object(marshal, &object, &(MpCursor){ 0 }) != '{')
        return FALSE;
    *out_first = object + 1;
    *out_end = mp_marshal_next(marshal, object);
    for (MpObjectId item = *out_first; item < *out_end; item = mp_marshal_next(marshal, item))
        lacks_value = !lacks_value;
    return !lacks_value;
}
