/*
 * How sure an inclusive figure is. Sharing cost by call counts can be far out, but if every call
 * was recorded, a function costs at least what it dominates and at most what it reaches.
 */
#pragma once
#include "analyze/mp-analysis.h"

/* Arrays are by function, and mean something only for those that were asked about. */
typedef struct {
    guint8 *is_estimate; /* the true inclusive cost may differ from the listed one */

    /* These are NULL unless @with_values. */
    gint64 *least, *most; /* both the true and the listed cost lie between them */
    gint64 *proven;       /* a lower bound of the true cost alone; it may be higher, in a cycle */
} MpBounds;

/*
 * Looks at @count different @functions. The bounds take longer than telling estimates from exact
 * figures. If there are more than several thousand, the later ones may get
 * a looser upper bound, which still holds.
 */
MpBounds *mp_bounds_new(const MpAnalysis *analysis, const MpFunctionId *functions, guint32 count,
                        gboolean with_values);
void mp_bounds_free(MpBounds *bounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpBounds, mp_bounds_free)

/* Whether any of the inclusive cost of a cycle as a whole, by index, was shared out by calls. */
gboolean mp_bounds_cycle_is_estimate(const MpAnalysis *analysis, guint32 cycle);

/* Whether a member of a cycle has no measured inclusive cost, though other members work for it. */
gboolean mp_bounds_member_is_estimate(const MpAnalysis *analysis, MpFunctionId member);
