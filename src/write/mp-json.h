/* Writes JSON as a stream, straight into the output, and adds the commas. */
#pragma once
#include "base/mp-output.h"
#include "view/mp-fields.h"

/* Set @out, and leave the rest zero. */
typedef struct {
    MpOutput *out;
    gboolean compact; /* no spaces or line breaks */

    /* Private. */
    guint depth;
    guint64 filled; /* a bit for each depth at which a value has been written */
    guint64 broken; /* and for each at which values go on lines of their own */
} MpJson;

/*
 * Each writes one value. @key is its name within an object, in need of no escape; NULL elsewhere.
 * The outermost object's members, and objects in its arrays, go on lines of their own.
 */
void mp_json_begin_object(MpJson *json, const char *key);
void mp_json_end_object(MpJson *json);
void mp_json_begin_array(MpJson *json, const char *key);
void mp_json_end_array(MpJson *json);
void mp_json_null(MpJson *json, const char *key);
void mp_json_boolean(MpJson *json, const char *key, gboolean value);
void mp_json_string(MpJson *json, const char *key, const char *value); /* NULL is null */
void mp_json_integer(MpJson *json, const char *key, gint64 value);     /* MP_UNKNOWN is null */
void mp_json_cost(MpJson *json, const char *key, MpCost cost, guint decimals); /* NaN is null */

void mp_json_strings(MpJson *json, const char *key, const GPtrArray *values); /* NULL is [] */

void mp_json_field(MpJson *json, const char *key, const MpReport *report, const MpBounds *bounds,
                   MpField field, MpFunctionId function);

/* {"name": ..., "unit": ..., "kind": ...} */
void mp_json_metric(MpJson *json, const char *key, const MpMetric *metric);

/* "warnings": [{"code": ..., "message": ...}] */
void mp_json_warnings(MpJson *json, const GPtrArray *warnings);
