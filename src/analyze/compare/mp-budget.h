/* A budget file: rules that cap a cost or its increase. mprofc-budget(5) describes it. */
#pragma once
#include "base/mp-error.h"
#include "base/mp-unit.h"

typedef enum {
    MP_QUANTITY_SELF,
    MP_QUANTITY_INCLUSIVE,
    MP_QUANTITY_CALLS,
    MP_QUANTITY_LATENCY, /* a percentile of the time that calls took */
} MpQuantity;

/* @of_cost is the metric's unit. */
static inline MpUnit mp_quantity_unit(MpQuantity quantity, MpUnit of_cost)
{
    if (quantity == MP_QUANTITY_LATENCY)
        return (MpUnit){ MP_NANOSECONDS };
    return quantity == MP_QUANTITY_CALLS ? (MpUnit){ MP_COUNT } : of_cost;
}

typedef struct {
    const char *key; /* static */
    MpQuantity quantity;
    gboolean is_cap;  /* else it limits the increase */
    guint percentile; /* for latency */
    MpAmount amount;
    MpPosition at;
} MpRuleLimit;

typedef struct {
    char *name;
    GRegex *match; /* NULL for the total */
    gboolean optional;
    GArray *limits; /* MpRuleLimit; at least one */
    MpPosition at;
} MpRule;

typedef struct {
    char *path;
    GPtrArray *rules; /* MpRule; at least one */
} MpBudget;

/* @path is for messages. */
MpBudget *mp_budget_parse(MpText bytes, const char *path, GError **error);
void mp_budget_free(MpBudget *budget);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpBudget, mp_budget_free)
