/* This uses YAJL's callbacks, because its trees are freed by recursion to any depth. */
#include "read/logs/mp-lean-message.h"

#include <yajl/yajl_parse.h>

typedef struct {
    MpLeanMessage *message;
    gsize depth;
    GString *target; /* for the value of the current member, or NULL */
    gboolean in_position, at_line;
} Parser;

static int on_start(void *state)
{
    ((Parser *)state)->depth++;
    return TRUE;
}

static int on_end(void *state)
{
    ((Parser *)state)->depth--;
    return TRUE;
}

static int on_key(void *state, const unsigned char *bytes, size_t len)
{
    Parser *parser = state;
    MpText key = { (const char *)bytes, len };

    if (parser->depth == 1) {
        parser->in_position = mp_text_is(key, "pos");
        parser->target = mp_text_is(key, "data")       ? parser->message->data
                         : mp_text_is(key, "fileName") ? parser->message->file
                                                       : NULL;
    }
    parser->at_line = parser->depth == 2 && parser->in_position && mp_text_is(key, "line");
    return TRUE;
}

static int on_string(void *state, const unsigned char *bytes, size_t len)
{
    Parser *parser = state;

    if (parser->depth == 1 && parser->target != NULL)
        mp_append_text(parser->target, (MpText){ (const char *)bytes, len });
    return TRUE;
}

static int on_number(void *state, const char *digits, size_t len)
{
    Parser *parser = state;

    if (parser->at_line)
        mp_text_to_count((MpText){ digits, len }, &parser->message->line);
    return TRUE;
}

gboolean mp_lean_parse_message(MpText json, MpLeanMessage *message)
{
    static const yajl_callbacks CALLBACKS = { .yajl_number = on_number,
                                              .yajl_string = on_string,
                                              .yajl_start_map = on_start,
                                              .yajl_map_key = on_key,
                                              .yajl_end_map = on_end,
                                              .yajl_start_array = on_start,
                                              .yajl_end_array = on_end };
    Parser parser = { .message = message };
    yajl_handle handle = yajl_alloc(&CALLBACKS, NULL, &parser);

    g_string_truncate(message->data, 0);
    g_string_truncate(message->file, 0);
    message->line = 0;
    yajl_config(handle, yajl_dont_validate_strings, 1);

    gboolean is_valid =
        yajl_parse(handle, (const unsigned char *)json.data, json.len) == yajl_status_ok &&
        yajl_complete_parse(handle) == yajl_status_ok;
    yajl_free(handle);
    return is_valid;
}
