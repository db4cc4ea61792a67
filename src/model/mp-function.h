/* A function: whatever a profiler charges cost to. */
#pragma once
#include "base/mp-index.h"
#include "base/mp-strings.h"
#include "model/mp-histogram.h"

/* An index into a profile's functions, or MP_NONE. */
typedef guint32 MpFunctionId;

/* The symbol of a frame that has none. Such frames are told apart by their object. */
#define MP_UNKNOWN_SYMBOL "[unknown]"

/* What tells one function from another. Parts that the input does not give are left empty. */
typedef struct {
    MpText symbol; /* as it stands in the input */
    MpText variant;
    MpText file;
    MpText object;
} MpFunctionKey;

/* What few functions have. */
typedef struct {
    GPtrArray *aliases;    /* pooled strings, in the order given; may be empty */
    GArray *latency;       /* see mp-histogram.h; may be empty */
    gint64 work;           /* how much it got done, or MP_UNKNOWN */
    const char *work_unit; /* pooled, or NULL */
} MpDetails;

/* Strings are in the profile's pool. All but @symbol are interned, and may be NULL. */
typedef struct {
    const char *symbol;
    const char *variant;
    const char *file;
    const char *object;
    const char *category;
    gint64 entries;     /* calls that no arc or stack node records, or MP_UNKNOWN */
    MpDetails *details; /* or NULL */
    gboolean inlined;   /* some or all of its frames were inlined into their callers */
} MpFunction;

static inline MpFunctionKey mp_function_key(const MpFunction *function)
{
    return (MpFunctionKey){ mp_pooled_text(function->symbol), mp_pooled_text(function->variant),
                            mp_pooled_text(function->file), mp_pooled_text(function->object) };
}

/*
 * A variant such as ":12" or ":12:3" is the line and column of a definition. It tells functions of
 * one name and file apart within a build. It is shown only for that, and builds do not compare it.
 */
static inline gboolean mp_function_has_position(const MpFunction *function)
{
    return function->variant != NULL && function->variant[0] == ':' &&
           mp_is_digit(function->variant[1]);
}

/* A variant such as "(int, long)" tells overloads apart, and is shown only for that. */
static inline gboolean mp_function_has_parameters(const MpFunction *function)
{
    return function->variant != NULL && function->variant[0] == '(' &&
           g_str_has_suffix(function->variant, ")");
}

/* Orders by identity, so the order is the same however the input was arranged. */
int mp_function_compare(const MpFunction *a, const MpFunction *b);

/* Puts @ids, which are indexes into @functions, in that order. */
void mp_functions_sort(const MpFunction *functions, MpFunctionId *ids, guint32 count);

#define MP_IDENTITY_PARTS 4

/* The part of its identity at @index, in the order that mp_function_compare looks at them. */
static inline const char *mp_function_part(const MpFunction *function, guint index)
{
    return index == 0   ? function->symbol
           : index == 1 ? function->variant
           : index == 2 ? function->file
                        : function->object;
}

/* Returns: (transfer none): the function's details, made if it had none. */
MpDetails *mp_function_details(MpFunction *function);

void mp_function_clear(MpFunction *function);
