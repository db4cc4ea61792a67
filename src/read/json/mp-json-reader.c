#include "read/json/mp-json-reader.h"

#include "base/mp-number.h"
#include "read/json/mp-yajl.h"

#include <math.h>

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_LEVELS_SHOWN = 8,
    MAX_EXACT_DIGITS = 15, /* a double holds any integer of so many */
};

/* An open array or object that a table describes. */
typedef struct {
    const MpJsonField *field;
    const char *key; /* of the current value, as its table has it; NULL if it is not wanted */
    const MpJsonField *row; /* the first with that key */
    gsize n_items;          /* that have begun */
    GArray *column;         /* that takes the items of an array of numbers or strings */
} Level;

struct MpJsonReader {
    yajl_handle parser;
    MpPosition chunk_start;
    gpointer state;
    GArray *outer_levels;
    Level level;
    gsize skipped_levels; /* open within a value that is not wanted */
    gboolean has_progress;
    GError *error;
};

static const char *const TYPE_NAMES[] = {
    [MP_JSON_BOOLEAN] = "true or false",
    [MP_JSON_NUMBER] = "a number",
    [MP_JSON_COUNT] = "a whole number from 0 to 2^63-1",
    [MP_JSON_STRING] = "a string",
    [MP_JSON_NUMBERS] = "an array of numbers",
    [MP_JSON_INDICES] = "an array of indices",
    [MP_JSON_STRINGS] = "an array of strings",
    [MP_JSON_ARRAY] = "an array",
    [MP_JSON_OBJECT] = "an object",
};

static void free_field(gpointer string)
{
    g_string_free(string, TRUE);
}

GPtrArray *mp_json_new_strings(GString **first, ...)
{
    GPtrArray *strings = g_ptr_array_new_with_free_func(free_field);
    va_list rest;

    va_start(rest, first);
    for (GString **field = first; field != NULL; field = va_arg(rest, GString **))
        g_ptr_array_add(strings, *field = g_string_new(NULL));
    va_end(rest);
    return strings;
}

MpPosition mp_json_position(const MpJsonReader *json)
{
    MpPosition at = json->chunk_start;

    at.offset += yajl_get_bytes_consumed(json->parser);
    return at;
}

gboolean mp_json_fail_expected(const MpJsonReader *json, const char *expected, MpText found,
                               GError **error)
{
    g_autoptr(GString) text = g_string_new(expected);
    guint depth = json->outer_levels->len;
    guint first = depth > MAX_LEVELS_SHOWN ? depth - MAX_LEVELS_SHOWN : 1;

    if (depth > 0)
        g_string_append(text, first > 1 ? " at ..." : " at ");
    for (guint i = first; i <= depth; i++) {
        Level level = i < depth ? g_array_index(json->outer_levels, Level, i) : json->level;

        if (level.field->type == MP_JSON_OBJECT)
            g_string_append_printf(text, "%s%s", i > first ? "." : "", level.key);
        else
            g_string_append_printf(text, "[%zu]", level.n_items - 1);
    }
    return mp_fail_expected(error, mp_json_position(json), text->str, found);
}

static gboolean accepts(MpJsonType wanted, MpJsonType found)
{
    return wanted == found || wanted == MP_JSON_ANY ||
           (found == MP_JSON_NUMBER && (wanted == MP_JSON_STRING || wanted == MP_JSON_COUNT)) ||
           (found == MP_JSON_ARRAY && wanted >= MP_JSON_NUMBERS && wanted < MP_JSON_ARRAY);
}

/* Counts a value that begins, and returns whether a table names it. */
static gboolean is_wanted(MpJsonReader *json)
{
    json->has_progress = TRUE;
    if (json->skipped_levels > 0)
        return FALSE;
    json->level.n_items++;
    return json->level.key != NULL;
}

/* Returns: (nullable): the row for a wanted value of @type. If there is none, sets the error. */
static const MpJsonField *find_field(MpJsonReader *json, MpJsonType type, MpText text)
{
    const char *expected = json->level.field->type == MP_JSON_STRINGS ? "a string" : "a number";

    for (const MpJsonField *field = json->level.row;
         json->level.column == NULL && field->key != NULL; field++) {
        if (field != json->level.row && strcmp(field->key, json->level.key) != 0)
            continue;
        if (accepts(field->type, type))
            return field;
        expected = TYPE_NAMES[field->type];
    }
    mp_json_fail_expected(json, expected, text, &json->error);
    return NULL;
}

static gboolean end_value(MpJsonReader *json, const MpJsonField *field)
{
    return field->end == NULL || field->end(json, json->state, &json->error);
}

/* A short decimal is the quotient of two exact doubles, which is many times faster than strtod. */
static gboolean parse_number(MpText text, double *out_value)
{
    gint64 digits = 0;
    gsize decimals = 0;

    for (gsize i = 0; i < text.len; i++) {
        if (text.data[i] == '.')
            decimals = text.len - i - 1;
        else if (mp_is_digit(text.data[i]) && i < MAX_EXACT_DIGITS)
            digits = digits * 10 + (text.data[i] - '0');
        else
            return mp_text_to_double(text, out_value);
    }
    *out_value = (double)digits;
    if (decimals > 0)
        *out_value /= (double)mp_power_of_ten((guint)decimals);
    return TRUE;
}

static gboolean take_number(MpJsonReader *json, MpText text, double *out_value)
{
    return parse_number(text, out_value) ||
           mp_json_fail_expected(json, "a number that a double holds", text, &json->error);
}

gboolean mp_json_scale(double value, gint64 factor, gint64 *out_value)
{
    /* Just under 2^62, since the product is rounded. */
    if (!(fabs(value) * (double)factor < 0x1.fffffp61))
        return FALSE;

    /* Apart, since a date in nanoseconds has more digits than a double. */
    gint64 whole = (gint64)value;
    double rest = (value - (double)whole) * (double)factor;
    *out_value = whole * factor + (gint64)(rest + copysign(0.5, rest));
    return TRUE;
}

static gboolean take_count(MpJsonReader *json, MpText text, gint64 *out_value)
{
    double value;

    return mp_text_to_count(text, out_value) ||
           (parse_number(text, &value) && value >= 0 && value == floor(value) &&
            mp_json_scale(value, 1, out_value)) ||
           mp_json_fail_expected(json, TYPE_NAMES[MP_JSON_COUNT], text, &json->error);
}

static gboolean append_number(MpJsonReader *json, double value, MpText text)
{
    if (json->level.field->type == MP_JSON_NUMBERS) {
        g_array_append_val(json->level.column, value);
        return TRUE;
    }
    if (json->level.field->type == MP_JSON_STRINGS)
        return mp_json_fail_expected(json, "a string", text, &json->error);

    guint32 index = value >= 0 && value < MP_NONE ? (guint32)value : MP_NONE;
    if (index == MP_NONE ? !isnan(value) && value != -1 : index != value)
        return mp_json_fail_expected(json, "an index", text, &json->error);
    g_array_append_val(json->level.column, index);
    return TRUE;
}

static gboolean store_scalar(MpJsonReader *json, MpJsonType type, MpText text)
{
    const MpJsonField *field = find_field(json, type, text);
    if (field == NULL)
        return FALSE;

    gpointer place = G_STRUCT_MEMBER_P(json->state, field->offset);
    if (field->type == MP_JSON_STRING)
        mp_append_text(g_string_truncate(*(GString **)place, 0), text);
    else if (field->type == MP_JSON_BOOLEAN)
        *(gboolean *)place = mp_text_is(text, "true");
    else if ((field->type == MP_JSON_COUNT && !take_count(json, text, place)) ||
             (field->type == MP_JSON_NUMBER && !take_number(json, text, place)))
        return FALSE;
    return end_value(json, field);
}

static int on_null(void *context)
{
    MpJsonReader *json = context;

    if (!is_wanted(json) || json->level.field->type == MP_JSON_OBJECT)
        return TRUE;
    if (json->level.column != NULL)
        return append_number(json, NAN, mp_text("null"));

    /* To skip an item would move those after it. */
    return mp_json_fail_expected(json, "a value", mp_text("null"), &json->error);
}

static int on_boolean(void *json, int value)
{
    return !is_wanted(json) ||
           store_scalar(json, MP_JSON_BOOLEAN, mp_text(value ? "true" : "false"));
}

static int on_number(void *context, const char *data, size_t len)
{
    MpJsonReader *json = context;
    MpText text = { data, len };
    double value;

    if (!is_wanted(json))
        return TRUE;
    if (json->level.column == NULL)
        return store_scalar(json, MP_JSON_NUMBER, text);
    return take_number(json, text, &value) && append_number(json, value, text);
}

static int on_string(void *context, const unsigned char *data, size_t len)
{
    MpJsonReader *json = context;
    MpText text = { (const char *)data, len };

    if (!is_wanted(json))
        return TRUE;
    if (json->level.field->type != MP_JSON_STRINGS)
        return store_scalar(json, MP_JSON_STRING, text);

    char *copy = mp_text_dup(text);
    g_array_append_val(json->level.column, copy);
    return TRUE;
}

/* Keys are short, and most differ in their first byte. */
static gboolean is_key(const char *key, const unsigned char *data, size_t len)
{
    size_t same = 0;

    while (same < len && key[same] != '\0' && (guchar)key[same] == data[same])
        same++;
    return same == len && key[same] == '\0';
}

static int on_key(void *context, const unsigned char *data, size_t len)
{
    MpJsonReader *json = context;

    json->has_progress = TRUE;
    if (json->skipped_levels > 0)
        return TRUE;

    const MpJsonField *field = json->level.field->members;
    while (field->key != NULL && !is_key(field->key, data, len))
        field++;
    json->level.key = field->key;
    json->level.row = field;
    return TRUE;
}

static void free_string(gpointer item)
{
    g_free(*(char **)item);
}

static GArray *begin_column(const MpJsonField *field, gpointer state)
{
    static const guint SIZES[] = { [MP_JSON_NUMBERS] = sizeof(double),
                                   [MP_JSON_INDICES] = sizeof(guint32),
                                   [MP_JSON_STRINGS] = sizeof(char *) };
    GArray **column = G_STRUCT_MEMBER_P(state, field->offset);

    if (*column == NULL)
        *column = g_array_new(FALSE, FALSE, SIZES[field->type]);
    if (field->type == MP_JSON_STRINGS)
        g_array_set_clear_func(*column, free_string);
    return g_array_set_size(*column, 0);
}

static gboolean open_level(MpJsonReader *json, MpJsonType type, const char *bracket)
{
    if (json->outer_levels->len + json->skipped_levels == MP_MAX_JSON_NESTING) {
        return mp_fail_at(&json->error, MP_ERROR_TOO_LARGE, mp_json_position(json),
                          "expected JSON that is nested at most 100,000 levels deep, found more");
    }
    if (!is_wanted(json)) {
        json->skipped_levels++;
        return TRUE;
    }

    const MpJsonField *field = find_field(json, type, mp_text(bracket));
    if (field == NULL)
        return FALSE;
    if (field->begin != NULL)
        field->begin(json->state);
    if (field->type == MP_JSON_ANY) {
        json->skipped_levels++;
        return end_value(json, field);
    }
    g_array_append_val(json->outer_levels, json->level);
    json->level =
        (Level){ .field = field,
                 .key = MP_JSON_ITEM,
                 .row = field->members,
                 .column = field->type != type ? begin_column(field, json->state) : NULL };
    return TRUE;
}

static int on_object(void *json)
{
    return open_level(json, MP_JSON_OBJECT, "{");
}

static int on_array(void *json)
{
    return open_level(json, MP_JSON_ARRAY, "[");
}

static int on_close(void *context)
{
    MpJsonReader *json = context;
    const MpJsonField *field = json->level.field;

    json->has_progress = TRUE;
    if (json->skipped_levels > 0) {
        json->skipped_levels--;
        return TRUE;
    }
    json->level = g_array_index(json->outer_levels, Level, json->outer_levels->len - 1);
    g_array_set_size(json->outer_levels, json->outer_levels->len - 1);
    return end_value(json, field);
}

/* @whole is a row for an array whose one item is the document. */
static void reader_init(MpJsonReader *json, const char *path, const MpJsonField *whole,
                        gpointer state)
{
    static const yajl_callbacks CALLBACKS = { .yajl_null = on_null,
                                              .yajl_boolean = on_boolean,
                                              .yajl_number = on_number,
                                              .yajl_string = on_string,
                                              .yajl_start_map = on_object,
                                              .yajl_map_key = on_key,
                                              .yajl_end_map = on_close,
                                              .yajl_start_array = on_array,
                                              .yajl_end_array = on_close };

    *json =
        (MpJsonReader){ .parser = mp_yajl_new(&CALLBACKS, json),
                        .chunk_start = { .path = path },
                        .state = state,
                        .outer_levels = g_array_new(FALSE, FALSE, sizeof(Level)),
                        .level = { .field = whole, .key = MP_JSON_ITEM, .row = whole->members } };
}

static void reader_clear(MpJsonReader *json)
{
    yajl_free(json->parser);
    g_array_unref(json->outer_levels);
    g_clear_error(&json->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpJsonReader, reader_clear)

static gboolean fail_parsing(MpJsonReader *json, GError **error)
{
    if (json->error != NULL) {
        g_propagate_error(error, g_steal_pointer(&json->error));
        return FALSE;
    }

    unsigned char *reason = yajl_get_error(json->parser, FALSE, NULL, 0);
    mp_fail_at(error, MP_ERROR_MALFORMED, mp_json_position(json), "expected JSON, found a %s",
               g_strchomp((char *)reason));
    yajl_free_error(json->parser, reason);
    return FALSE;
}

/* Supplies the "]" of a document that may lack it, if the input ended between two items. */
static gboolean complete(MpJsonReader *json, char last)
{
    static const MpJsonField NO_END = { .type = MP_JSON_ARRAY };

    if (json->outer_levels->len == 1 && json->level.field->type == MP_JSON_ARRAY &&
        json->skipped_levels == 0 && last != '\0' && strchr("[},", last) != NULL) {
        const char *rest = last == ',' ? "0]" : "]";

        json->level.key = NULL;
        json->level.field = &NO_END;
        return yajl_parse(json->parser, (const guchar *)rest, strlen(rest)) == yajl_status_ok &&
               yajl_complete_parse(json->parser) == yajl_status_ok;
    }
    return yajl_complete_parse(json->parser) == yajl_status_ok;
}

gboolean mp_json_read(MpInput *input, const MpJsonField *document, gpointer state, GError **error)
{
    const MpJsonField whole = { .type = MP_JSON_ARRAY, .members = document };
    g_auto(MpJsonReader) json;
    gsize pending = 0; /* bytes since the last chunk in which a token ended */
    char last = '\0';  /* that is not a space */

    reader_init(&json, input->path, &whole, state);
    for (;;) {
        /* YAJL scans an unfinished token again for each chunk, so chunks grow with the token. */
        MpText chunk = mp_source_peek(input->source, MAX(pending, CHUNK_BYTES));

        if (chunk.len == 0)
            break;
        json.has_progress = FALSE;
        if (yajl_parse(json.parser, (const guchar *)chunk.data, chunk.len) != yajl_status_ok)
            return fail_parsing(&json, error);
        MpText trimmed = mp_text_trim(chunk);
        if (trimmed.len > 0)
            last = trimmed.data[trimmed.len - 1];
        mp_source_consume(input->source, chunk.len);
        json.chunk_start.offset += chunk.len;
        pending = json.has_progress ? 0 : pending + chunk.len;
        if (pending > MP_MAX_LINE_BYTES) {
            return mp_fail_at(error, MP_ERROR_TOO_LARGE, json.chunk_start,
                              "expected a JSON string of at most 64 MiB, found a longer one");
        }
    }
    if (complete(&json, last))
        return TRUE;
    return mp_fail_at(error, MP_ERROR_MALFORMED, json.chunk_start,
                      "expected JSON that goes on, found the end of the file");
}
