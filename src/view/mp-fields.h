/* The columns of a table of functions. Text, CSV, JSON and HTML take their figures from here. */
#pragma once
#include "view/mp-report.h"

typedef enum {
    MP_FIELD_NAME,
    MP_FIELD_SELF_PERCENT,
    MP_FIELD_SELF,
    MP_FIELD_SELF_ERROR,
    MP_FIELD_INCLUSIVE,
    MP_FIELD_INCLUSIVE_MIN,
    MP_FIELD_INCLUSIVE_MAX,
    MP_FIELD_CALLS,
    MP_FIELD_SELF_CALLS,
    MP_FIELD_SELF_PER_CALL,
    MP_FIELD_CYCLE,
    MP_FIELD_SYMBOL,
    MP_FIELD_VARIANT,
    MP_FIELD_FILE,
    MP_FIELD_OBJECT,
    MP_FIELD_CATEGORY,
    MP_FIELD_IS_ESTIMATE,
    MP_FIELD_SHORT_NAME,
    MP_FIELD_INLINED,
    MP_N_FIELDS
} MpField;

typedef enum {
    MP_TYPE_TEXT,
    MP_TYPE_COST,
    MP_TYPE_MEAN,
    MP_TYPE_PERCENT,
    MP_TYPE_COUNT,
    MP_TYPE_FLAG,
} MpFieldType;

typedef struct {
    const char *title; /* for people, or NULL */
    const char *key;   /* for programs, or NULL */
    MpFieldType type;
    gboolean needs_bounds; /* it exists only if the query asks for bounds */
} MpFieldInfo;

extern const MpFieldInfo mp_fields[MP_N_FIELDS];

/* Returns: (transfer none) (nullable): the value of a field of MP_TYPE_TEXT. */
const char *mp_field_text(const MpReport *report, MpField field, MpFunctionId id);

/* The value of any other field, or NaN if it is unknown. @bounds must cover function @id. */
MpCost mp_field_number(const MpReport *report, const MpBounds *bounds, MpField field,
                       MpFunctionId id);
