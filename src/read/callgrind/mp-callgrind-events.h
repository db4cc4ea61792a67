/* The events of a Callgrind file as metrics: their units, and those derived by a formula. */
#pragma once
#include "base/mp-error.h"
#include "model/mp-profile.h"

typedef struct {
    MpMetric *columns[MP_MAX_METRICS]; /* by the latest "events:" line */
    guint n_columns;

    /* Private. */
    MpProfile *profile;
    GPtrArray *definitions;
} MpEvents;

void mp_events_init(MpEvents *events, MpProfile *profile);
void mp_events_clear(MpEvents *events);

/* Each of these takes what follows the colon: of "events:", "event:" and MP_CALLGRIND_METRIC. */
gboolean mp_events_set_columns(MpEvents *events, MpText names, MpPosition at, GError **error);
gboolean mp_events_define(MpEvents *events, MpText text, MpPosition at, GError **error);
gboolean mp_events_declare(MpEvents *events, MpText text, MpPosition at, GError **error);

/*
 * Once all costs are in, adds the derived events and converts every metric to its base unit.
 * @wanted, which may be NULL, is added too if it is one of KCachegrind's built-in events.
 */
gboolean mp_events_finish(MpEvents *events, const char *wanted, MpPosition at, GError **error);
