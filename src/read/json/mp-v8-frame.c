#include "read/json/mp-v8-frame.h"

#include "read/mp-sample.h"

const MpJsonField MP_V8_FRAME_MEMBERS[] = {
    { "functionName", MP_JSON_STRING, offsetof(MpV8Frame, name) },
    { "url", MP_JSON_STRING, offsetof(MpV8Frame, url) },
    { "lineNumber", MP_JSON_NUMBER, offsetof(MpV8Frame, line) },
    { "columnNumber", MP_JSON_NUMBER, offsetof(MpV8Frame, column) },
    { 0 },
};

void mp_v8_frame_begin(gpointer state)
{
    MpV8Frame *frame = state;

    *frame =
        (MpV8Frame){ g_string_truncate(frame->name, 0), g_string_truncate(frame->url, 0), -1, -1 };
}

MpFunctionId mp_v8_frame_intern(const MpV8Frame *frame, MpProfile *profile)
{
    g_autofree char *path = g_filename_from_uri(frame->url->str, NULL, NULL);
    MpNumberText room;
    MpFunctionKey key = { mp_text(frame->name->str[0] != '\0' ? frame->name->str : "(anonymous)"),
                          mp_format_position(&room, frame->line + 1, frame->column + 1),
                          mp_text(path != NULL ? path : frame->url->str) };

    return mp_profile_intern(profile, &key);
}
