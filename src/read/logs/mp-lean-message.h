/* A line of `lean --json`. */
#pragma once
#include "base/mp-text.h"

/* The caller makes the strings, and may use them for one message after another. */
typedef struct {
    GString *data;
    GString *file;
    gint64 line; /* or 0 */
} MpLeanMessage;

/* Returns whether @json is valid. Members that it lacks are left empty. */
gboolean mp_lean_parse_message(MpText json, MpLeanMessage *message);
