/*
 * The first step of reading pprof's protobuf: one pass that keeps the tables and adds up equal
 * samples. Nothing can be resolved before the end, since fields come in any order.
 */
#pragma once
#include "read/mp-memo.h"
#include "read/mp-reader.h"
#include "read/stacks/mp-protobuf.h"

/* The integer fields of a small message, by their numbers. Absent ones are 0. */
typedef struct {
    guint64 at[6];
    guint64 offset;              /* in the file */
    guint32 first_line, n_lines; /* of a location, innermost first */
} MpMessage;

/* Messages that have an id. */
typedef struct {
    GArray *messages; /* MpMessage */
    MpIndex index;    /* only of those whose id is not their position plus 1, as it mostly is */
} MpPprofTable;

typedef struct {
    guint64 function, number;
} MpPprofLine;

/* All the samples that differ only in their values. */
typedef struct {
    guint64 offset; /* of the first */
    gint64 count;
    guint32 first_value, n_values;
} MpPprofSample;

typedef struct {
    const char *path; /* for messages */
    MpStrings *pool;
    GPtrArray *strings; /* pooled */
    GArray *types;      /* MpMessage */
    MpPprofTable mappings, locations, functions;
    GArray *lines;        /* MpPprofLine */
    GArray *samples;      /* MpPprofSample */
    MpMemo sample_fields; /* like samples: the well-formed fields of each, but for its values */
    GArray *values;       /* gint64 */
    MpMessage period_type;
    GArray *comments; /* guint64: indices of strings */
    guint64 time, duration, period, default_type, drop_frames, keep_frames;
    guint64 end; /* the offset at which the scan stopped */
} MpPprofFile;

gboolean mp_pprof_recognise(MpText head);

/* Returns: (transfer full): what the input holds, or NULL. */
MpPprofFile *mp_pprof_scan(MpReading *reading, GError **error);
void mp_pprof_file_free(MpPprofFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpPprofFile, mp_pprof_file_free)

/* FALSE if @field is not a well-formed message. */
gboolean mp_field_to_message(const MpField *field, MpMessage *out_message);

static inline MpPosition mp_pprof_position(const MpPprofFile *file, guint64 offset)
{
    return (MpPosition){ file->path, 0, offset };
}

static inline const MpMessage *mp_pprof_message(const GArray *messages, guint32 position)
{
    return &g_array_index(messages, MpMessage, position);
}

/* Finds the string at @index, which a message at @offset refers to. It is NUL-terminated. */
gboolean mp_pprof_string(const MpPprofFile *file, guint64 index, guint64 offset, MpText *out,
                         GError **error);

/* Returns the position of the message with @id, or MP_NONE. */
static inline guint32 mp_pprof_find(const MpPprofTable *table, guint64 id)
{
    const MpMessage *messages = (const MpMessage *)(gconstpointer)table->messages->data;
    guint32 position;

    if (id - 1 < table->messages->len &&
        (table->index.count == 0 || messages[id - 1].at[MP_PPROF_ID] == id))
        return (guint32)(id - 1);
    for (MpProbe probe = mp_index_probe(&table->index, mp_hash_pair(id, 0));
         mp_index_next(&table->index, &probe, &position);) {
        if (messages[position].at[MP_PPROF_ID] == id)
            return position;
    }
    return MP_NONE;
}
