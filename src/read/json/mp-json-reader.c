#include "read/json/mp-json-reader.h"

#include "base/mp-number.h"

#include <math.h>
#include <yajl/yajl_parse.h>

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_LEVELS_SHOWN = 8,
    MAX_EXACT_DIGITS = 15, /* a double holds any integer of so many */
};

/* An open array or object that a table describes. */
typedef struct {
    const MpJsonField *field;
    const char *key; /* of the current value, as its table has it; NULL if it is not wanted */
    gsize n_items;   /* that have begun */
    GArray *column;  /* that takes the items of an array of numbers or strings */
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
    [MP_JSON_STRING] = "a string",
    [MP_JSON_NUMBERS] = "an array of numbers",
    [MP_JSON_INDICES] = "an array of indices",
    [MP_JSON_STRINGS] = "an array of strings",
    [MP_JSON_ARRAY] = "an array",
    [MP_JSON_OBJECT] = "an object",
};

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
           (found == MP_JSON_NUMBER && wanted == MP_JSON_STRING) ||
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

    for (const MpJsonField *field = json->level.field->members;
         json->level.column == NULL && field->key != NULL; field++) {
        if (field->key[0] != json->level.key[0] || strcmp(field->key, json->level.key) != 0)
            continue;
        if (accepts(field->type, type))
            return field;
        expected = TYPE_NAMES[field->type];
    }
    mp_json_fail_expected(json, expected, text, &json->error);
    return NULL;
}

static gboolean call(MpJsonReader *json, MpJsonFunc func)
{
    return func == NULL || func(json, json->state, &json->error);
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
    else if (field->type != MP_JSON_NUMBER)
        *(gboolean *)place = field->type == MP_JSON_ANY || mp_text_is(text, "true");
    else if (!take_number(json, text, place))
        return FALSE;
    return call(json, field->end);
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

static int on_key(void *context, const unsigned char *data, size_t len)
{
    MpJsonReader *json = context;

    json->has_progress = TRUE;
    if (json->skipped_levels > 0)
        return TRUE;

    const MpJsonField *field = json->level.field->members;
    while (field->key != NULL && !(len > 0 && (guchar)field->key[0] == data[0] &&
                                   mp_text_is((MpText){ (const char *)data, len }, field->key)))
        field++;
    json->level.key = field->key;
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
    if (field == NULL || !call(json, field->begin))
        return FALSE;
    if (field->type == MP_JSON_ANY) {
        G_STRUCT_MEMBER(gboolean, json->state, field->offset) = TRUE;
        json->skipped_levels++;
        return call(json, field->end);
    }
    g_array_append_val(json->outer_levels, json->level);
    json->level =
        (Level){ .field = field,
                 .key = MP_JSON_ITEM,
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
    return call(json, field->end);
}

/* YAJL does not check its allocations, and GLib's end the program cleanly. */
static void *allocate(void *context G_GNUC_UNUSED, size_t size)
{
    return g_malloc(size);
}

static void *reallocate(void *context G_GNUC_UNUSED, void *block, size_t size)
{
    return g_realloc(block, size);
}

static void release(void *context G_GNUC_UNUSED, void *block)
{
    g_free(block);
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
    yajl_alloc_funcs memory = { allocate, reallocate, release, NULL };

    *json = (MpJsonReader){ .parser = yajl_alloc(&CALLBACKS, &memory, json),
                            .chunk_start = { .path = path },
                            .state = state,
                            .outer_levels = g_array_new(FALSE, FALSE, sizeof(Level)),
                            .level = { .field = whole, .key = MP_JSON_ITEM } };
    yajl_config(json->parser, yajl_dont_validate_strings, 1);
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

gboolean mp_json_read(MpInput *input, const MpJsonField *document, gpointer state, GError **error)
{
    const MpJsonField whole = { .type = MP_JSON_ARRAY, .members = document };
    g_auto(MpJsonReader) json;
    gsize pending = 0; /* bytes since the last chunk in which a token ended */

    reader_init(&json, input->path, &whole, state);
    for (;;) {
        /* YAJL scans an unfinished token again for each chunk, so chunks grow with the token. */
        MpText chunk = mp_source_peek(input->source, MAX(pending, CHUNK_BYTES));

        if (chunk.len == 0)
            break;
        json.has_progress = FALSE;
        if (yajl_parse(json.parser, (const guchar *)chunk.data, chunk.len) != yajl_status_ok)
            return fail_parsing(&json, error);
        mp_source_consume(input->source, chunk.len);
        json.chunk_start.offset += chunk.len;
        pending = json.has_progress ? 0 : pending + chunk.len;
        if (pending > MP_MAX_LINE_BYTES) {
            return mp_fail_at(error, MP_ERROR_TOO_LARGE, json.chunk_start,
                              "expected a JSON string of at most 64 MiB, found a longer one");
        }
    }
    if (yajl_complete_parse(json.parser) == yajl_status_ok)
        return TRUE;
    return mp_fail_at(error, MP_ERROR_MALFORMED, json.chunk_start,
                      "expected JSON that goes on, found the end of the file");
}

gboolean mp_json_head_has(MpText head, const char *path)
{
    g_autoptr(GString) dotted = g_string_new(path[0] == '[' ? "" : ".");
    g_string_replace(g_string_append(dotted, path), "[]", ".", 0);

    /* For each step of the path, a table of one row. Steps into arrays have empty keys. */
    g_auto(GStrv) keys = g_strsplit(dotted->str, ".", -1);
    g_autofree MpJsonField *tables = g_new0(MpJsonField, 2 * (gsize)g_strv_length(keys));
    for (gsize i = 0; keys[i] != NULL; i++) {
        tables[2 * i] = (MpJsonField){ keys[i], MP_JSON_ANY, .members = &tables[2 * i + 2] };
        if (i > 0)
            tables[2 * i - 2].type = keys[i][0] == '\0' ? MP_JSON_ARRAY : MP_JSON_OBJECT;
    }

    const MpJsonField whole = { .type = MP_JSON_ARRAY, .members = tables };
    g_auto(MpJsonReader) json;
    gboolean found = FALSE;
    reader_init(&json, "", &whole, &found);
    (void)yajl_parse(json.parser, (const guchar *)head.data, MIN(head.len, CHUNK_BYTES));
    return found;
}
