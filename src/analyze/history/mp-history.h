/* What changed over a series of points, when, and in which functions. */
#pragma once
#include "analyze/history/mp-tracks.h"
#include "analyze/history/mp-trend.h"
#include "symbols/mp-names.h"

typedef enum {
    MP_FINDING_STEP,
    MP_FINDING_CREEP,
    MP_FINDING_UNIFORM, /* every function moved together, or the machine changed */
} MpFindingKind;

/* A function's part in a finding. */
typedef struct {
    guint32 track;
    MpShift shift; /* of its own self cost */
    double change; /* net of cost that only moved */
} MpFindingCause;

typedef struct {
    MpFindingKind kind;
    MpShift shift;  /* of the total, had nothing else changed meanwhile */
    GArray *causes; /* MpFindingCause, the largest first */
    gboolean is_new_machine;
} MpFinding;

#define MP_DEFAULT_HISTORY_THRESHOLD ((MpAmount){ .value = 0.1, .is_share = TRUE })

typedef struct {
    MpAmount threshold; /* the smallest change that is reported; a share is of the median total */
    gboolean no_demangle, full_names;
} MpHistoryOptions;

/* Costs are means, in whole units of the metric. */
typedef struct {
    MpTimeline *timeline;
    guint n_points;
    double *totals;   /* by point, as they were measured */
    double *slowness; /* by point: what a cost was divided by, for equal speed; or NULL */
    MpTracks *tracks; /* at equal speed: that of the points around, up to a uniform change */
    GArray *findings; /* MpFinding, in the order of their points */
    double threshold;
    double noise;      /* of the total from point to point, as a fraction */
    gboolean is_exact; /* the costs are counts, and vary too little to be treated as times */
    guint n_tested;    /* tracks */

    /* Private. */
    MpNames *names;
    gboolean full_names;
    double critical; /* for a 95% interval */
} MpHistory;

/* Takes @timeline. Fails if it has too few points. */
MpHistory *mp_history_new(MpTimeline *timeline, const MpHistoryOptions *options, GError **error);
void mp_history_free(MpHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpHistory, mp_history_free)

static inline const MpPoint *mp_history_point(const MpHistory *history, guint index)
{
    return mp_timeline_point(history->timeline, index);
}

/* At equal speed, as the tracks are. */
static inline double mp_history_total(const MpHistory *history, guint point)
{
    return history->totals[point] / (history->slowness != NULL ? history->slowness[point] : 1);
}

static inline MpFindingCause *mp_finding_cause(const MpFinding *finding, guint index)
{
    return &g_array_index(finding->causes, MpFindingCause, index);
}

/* Returns: (transfer none): the name of @track, for people or for programs, not yet escaped. */
const char *mp_history_name(const MpHistory *history, guint32 track, gboolean for_people);

/* Half the width of a 95% confidence interval for the change in @shift. */
double mp_history_margin(const MpHistory *history, const MpShift *shift);

/* "step", "creep" or "uniform". */
const char *mp_finding_kind_name(MpFindingKind kind);
