/* The types that a chunk of a Java Flight Recorder file describes, and their encodings. */
#pragma once
#include "read/java/mp-jfr-chunk.h"

typedef enum {
    MP_JFR_RECORD,
    MP_JFR_BYTE,
    MP_JFR_INTEGER,
    MP_JFR_FLOAT,
    MP_JFR_DOUBLE,
    MP_JFR_STRING,
} MpJfrEncoding;

typedef struct MpJfrField {
    const char *name;
    gint64 type_id;
    const MpJfrType *type;
    gboolean is_key; /* to a constant of its type */
    gboolean is_array;
} MpJfrField;

struct MpJfrType {
    const char *name;
    gint64 id;
    MpJfrEncoding encoding;
    GArray *fields; /* MpJfrField */
};

typedef struct {
    GPtrArray *strings; /* owned */
    GHashTable *by_id;  /* MpJfrType, owned */
} MpJfrTypes;

/* Reads the body of a metadata event. Damage leaves @cursor failed. */
MpJfrTypes mp_jfr_types_read(MpCursor *cursor);
void mp_jfr_types_clear(MpJfrTypes *types);

/* Returns: (nullable) */
const MpJfrType *mp_jfr_types_get(const MpJfrTypes *types, gint64 id);

/* Base 128, but a ninth byte has eight bits. */
static inline gint64 mp_jfr_take_integer(MpCursor *cursor)
{
    guint64 value = 0;

    for (guint shift = 0; cursor->at < cursor->end; shift += 7) {
        guint64 byte = *cursor->at++;

        if (byte < 0x80 || shift == 56)
            return (gint64)(value | byte << shift);
        value |= (byte & 0x7f) << shift;
    }
    cursor->failed = TRUE;
    return 0;
}

/* A number of things that follow, each of which takes a byte at least. */
static inline guint64 mp_jfr_take_count(MpCursor *cursor)
{
    guint64 count = (guint64)mp_jfr_take_integer(cursor);

    cursor->failed |= count > mp_cursor_left(cursor);
    return cursor->failed ? 0 : count;
}

/* Appends a string to @out, unless that is NULL. TRUE for a constant, with the key @out_key. */
gboolean mp_jfr_take_string(MpCursor *cursor, GString *out, gint64 *out_key);

/* Each leaves @cursor failed if the value is damaged, or nested past MP_MAX_JFR_DEPTH. */
void mp_jfr_skip_value(MpCursor *cursor, const MpJfrType *type, guint depth);
void mp_jfr_skip_field(MpCursor *cursor, const MpJfrField *field, guint depth);
