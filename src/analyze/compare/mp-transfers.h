/* Where the self cost of a function that only one side has goes: to its callers, or its category.
 */
#pragma once
#include "analyze/compare/mp-comparison.h"

/* Slots are the side's functions, and then the categories. */
typedef struct {
    guint32 from, to; /* slots */
    MpCost fraction;  /* of @from's figure, which is added to @to's */
} MpTransfer;

/* Returns: (transfer full): MpTransfer items, to be made in order. @category_of is by row. */
GArray *mp_find_transfers(const MpComparison *comparison, MpSideId id, const guint32 *category_of);
