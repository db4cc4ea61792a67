/*
 * One chunk of a Java Flight Recorder file. Each describes its own types and has its own pools of
 * constants, so no number or layout of a type is assumed. Values are decoded when they are asked
 * for.
 */
#pragma once
#include "base/mp-cursor.h"
#include "base/mp-index.h"
#include "base/mp-source.h"

#define MP_JFR_MAGIC "FLR" /* and a NUL */
#define MP_MAX_JFR_DEPTH 32

typedef struct MpJfrChunk MpJfrChunk;
typedef struct MpJfrType MpJfrType;

/* Reading a value that is null or not there gives 0, empty text or another such value. */
typedef struct {
    const MpJfrType *type; /* NULL if there is no value */
    const guint8 *at;
    guint32 constant; /* its number among the chunk's constants, or MP_NONE */
} MpJfrValue;

/* The items of an array that are left. */
typedef struct {
    const struct MpJfrField *field;
    const guint8 *at;
    guint64 left;
} MpJfrItems;

/*
 * Takes the chunk at the start of @source, which is at @offset in the file. It is valid until
 * @source is used again. @out_is_cut is set if the error is that the recording ends early.
 */
MpJfrChunk *mp_jfr_chunk_read(MpSource *source, guint64 offset, gboolean *out_is_cut,
                              GError **error);
void mp_jfr_chunk_free(MpJfrChunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpJfrChunk, mp_jfr_chunk_free)

gsize mp_jfr_chunk_size(const MpJfrChunk *chunk);
guint32 mp_jfr_chunk_n_constants(const MpJfrChunk *chunk);

/* FALSE for the last chunk of a JVM that was killed, or is still running. */
gboolean mp_jfr_chunk_is_finished(const MpJfrChunk *chunk);

/* Nanoseconds since 1970. */
gint64 mp_jfr_chunk_time(const MpJfrChunk *chunk, gint64 ticks);

/* Returns: (nullable): the type called @name. */
const MpJfrType *mp_jfr_find_type(const MpJfrChunk *chunk, const char *name);
gint64 mp_jfr_type_id(const MpJfrType *type);

/* Gives the next event. @position is 0 at first. Events are not in the order of their times. */
gboolean mp_jfr_next_event(const MpJfrChunk *chunk, gsize *position, MpJfrValue *out_event);

/* Fails unless all the fields of @event lie within it. */
gboolean mp_jfr_check_event(const MpJfrChunk *chunk, MpJfrValue event, gsize end, GError **error);

MpPosition mp_jfr_position(const MpJfrChunk *chunk, MpJfrValue value);

MpJfrValue mp_jfr_field(const MpJfrChunk *chunk, MpJfrValue value, const char *name);
MpJfrItems mp_jfr_items(const MpJfrChunk *chunk, MpJfrValue value, const char *name);
gboolean mp_jfr_next_item(const MpJfrChunk *chunk, MpJfrItems *items, MpJfrValue *out_item);

/* Of a number or a boolean. */
gint64 mp_jfr_integer(const MpJfrChunk *chunk, MpJfrValue value);

/* Appends a string, or the one field of a wrapper such as a symbol, as UTF-8. Returns @out. */
GString *mp_jfr_append_string(const MpJfrChunk *chunk, MpJfrValue value, GString *out);
