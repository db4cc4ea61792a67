/* The "callFrame" of V8's CPU and heap profiles. */
#pragma once
#include "model/mp-profile.h"
#include "read/json/mp-json-reader.h"

/* It must be the first member of a reader's state, where MP_V8_FRAME_FIELD stores it. */
typedef struct {
    GString *name, *url;
    double line, column; /* from 0; -1 if there is none */
} MpV8Frame;

extern const MpJsonField MP_V8_FRAME_MEMBERS[];

/* @done calls mp_v8_frame_intern. */
#define MP_V8_FRAME_FIELD(done)                                                                    \
    {                                                                                              \
        "callFrame", MP_JSON_OBJECT, .members = MP_V8_FRAME_MEMBERS, .begin = mp_v8_frame_begin,   \
                                     .end = (done)                                                 \
    }

void mp_v8_frame_begin(gpointer state);

/* The frame that V8 puts at the top of its tree. It is no function. */
static inline gboolean mp_v8_frame_is_root(const MpV8Frame *frame)
{
    return strcmp(frame->name->str, "(root)") == 0 && frame->url->len == 0;
}

MpFunctionId mp_v8_frame_intern(const MpV8Frame *frame, MpProfile *profile);
