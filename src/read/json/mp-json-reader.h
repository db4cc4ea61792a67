/*
 * Streaming JSON, on YAJL. A reader describes the parts of a document that it wants as tables of
 * fields, and their values are stored in its own struct as they pass. Keys may come in any order.
 * Keys that no table names are skipped, and null is the same as no value.
 *
 *     static const MpJsonField EVENTS[] = {
 *         { MP_JSON_ITEM, MP_JSON_OBJECT, .end = add_event,
 *           MP_JSON_MEMBERS({ "name", MP_JSON_STRING, offsetof(Trace, name) },
 *                           { "ts", MP_JSON_NUMBER, offsetof(Trace, time) }) },
 *         { 0 },
 *     };
 *
 * A table may name itself among its members, for a tree. A key may have a row for each of several
 * types; a value of any other type is an error.
 */
#pragma once
#include "base/mp-index.h"
#include "base/mp-input.h"

#define MP_MAX_JSON_NESTING 100000

/* The key of an array's items, and of the document itself. */
#define MP_JSON_ITEM ""

/* What a value must be, and what is at the field's offset. */
typedef enum {
    MP_JSON_ANY,     /* nothing: any value, which is skipped */
    MP_JSON_BOOLEAN, /* gboolean */
    MP_JSON_NUMBER,  /* double */
    MP_JSON_COUNT,   /* gint64, from 0 to 2^63-1 */
    MP_JSON_STRING,  /* GString *, which the reader makes. A number is taken as text */
    MP_JSON_NUMBERS, /* GArray * of double, with NAN for null. Made if it is NULL, else emptied */
    MP_JSON_INDICES, /* likewise, of guint32, with MP_NONE for null and -1 */
    MP_JSON_STRINGS, /* likewise, of char *, which the array owns */
    MP_JSON_ARRAY,   /* nothing: see @members */
    MP_JSON_OBJECT,  /* likewise */
} MpJsonType;

typedef struct MpJsonReader MpJsonReader;

/* To stop the reading, sets @error and returns FALSE. */
typedef gboolean (*MpJsonFunc)(const MpJsonReader *json, gpointer state, GError **error);

typedef struct MpJsonField {
    const char *key; /* NULL ends a table */
    MpJsonType type;
    gsize offset; /* in the reader's state */
    const struct MpJsonField *members;
    void (*begin)(gpointer state); /* called before an array or object; may be NULL */
    MpJsonFunc end;                /* called after any value; may be NULL */
} MpJsonField;

/* The members of a row, written in place. */
#define MP_JSON_MEMBERS(...) .members = ((const MpJsonField[]){ __VA_ARGS__, { 0 } })

/* Makes each field's GString, up to NULL. Returns: (transfer full): an array that owns them. */
GPtrArray *mp_json_new_strings(GString **first, ...) G_GNUC_NULL_TERMINATED;

/*
 * Reads all of @input, which must be one whole value that fits the table @document. After a
 * failure, @state holds what came before it. A document that is an array of objects may lack its
 * "]", as one that is still being written does; its row's @end is then not called.
 */
gboolean mp_json_read(MpInput *input, const MpJsonField *document, gpointer state, GError **error);

/* Rounds @value * @factor, which is positive. FALSE unless that is between -2^62 and 2^62. */
gboolean mp_json_scale(double value, gint64 factor, gint64 *out_value);

/* The byte at which the current value ends. */
MpPosition mp_json_position(const MpJsonReader *json);

/* After mp_json_read: the place for an error in the document as a whole. */
static inline MpPosition mp_json_end(const MpInput *input)
{
    return (MpPosition){ .path = input->path, .offset = input->source->pulled };
}

/* MP_ERROR_MALFORMED, with the current value's place: `expected a name at nodes[3], found ...`. */
gboolean mp_json_fail_expected(const MpJsonReader *json, const char *expected, MpText found,
                               GError **error);
