/* Costs in the units that people read and write. */
#pragma once
#include "base/mp-number.h"

#define MP_NANOSECONDS "nanoseconds"
#define MP_BYTES "bytes"
#define MP_COUNT "count"

#define MP_NANOSECONDS_PER_US 1000
#define MP_NANOSECONDS_PER_MS 1000000

/* What a stored cost of 1 stands for: one @name, divided by 10^@decimals. */
typedef struct {
    const char *name;
    guint decimals;
} MpUnit;

/* An amount as typed: "500", "10ms", "1.5MiB", "2k" or "3%". All zero is no amount. */
typedef struct {
    double value;     /* in @unit, or in percent */
    const char *unit; /* MP_NANOSECONDS, MP_BYTES, or NULL for the metric's own */
    gboolean is_share;
} MpAmount;

/*
 * The base unit for a unit's @name, such as MP_NANOSECONDS for "ms" or "seconds", and how many of
 * it make one. Returns NULL if @name is neither a time nor a size.
 */
const char *mp_unit_base(MpText name, gint64 *out_factor);

/* Fails with MP_ERROR_USAGE unless @text is an amount of at least 0. */
gboolean mp_amount_parse(const char *text, MpAmount *out_amount, GError **error);

/* @amount as a stored cost; a share is one of @total. Fails if it is in another kind of unit. */
gboolean mp_amount_resolve(MpAmount amount, MpUnit unit, MpCost total, MpCost *out_cost,
                           GError **error);

/* "1.25 s", "310 µs", "4.00 MiB"; in other units the bare figure, "15,010". */
MpText mp_format_cost(MpNumberText *room, MpCost cost, MpUnit unit);

/* As mp_format_cost, for a mean: a small bare figure keeps two decimals, "2.76". */
MpText mp_format_mean(MpNumberText *room, MpCost cost, MpUnit unit);

/* Returns: (transfer full): a cost for a sentence, with its unit: "1.25 s", "15,010 words". */
char *mp_describe_cost(MpCost cost, MpUnit unit);
