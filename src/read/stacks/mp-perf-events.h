/*
 * The events of a perf recording as metrics, for the readers of its text and of perf.data. Each
 * event gives the metrics NAME, its summed period, and NAME.samples.
 */
#pragma once
#include "read/mp-memo.h"
#include "read/mp-sample.h"

typedef struct {
    /* Private. */
    MpReading *reading;
    MpMemo names;
    GArray *events;       /* like the names */
    gint64 samples, lost; /* in the whole recording */
    gboolean has_loss;
} MpPerfEvents;

MpPerfEvents mp_perf_events(MpReading *reading);
void mp_perf_events_clear(MpPerfEvents *events);

/*
 * Finds or adds the event called @name. Unless it @has_period, each sample must be given a period
 * of 1. Returns its index; or MP_NONE, with an error at @at.
 */
guint32 mp_perf_events_find(MpPerfEvents *events, MpText name, gboolean has_period, MpPosition at,
                            GError **error);

/* Adds a sample of @event to the stack that @builder has placed. FALSE on overflow. */
G_GNUC_WARN_UNUSED_RESULT
gboolean mp_perf_events_add_sample(MpPerfEvents *events, guint32 event, MpSampleBuilder *builder,
                                   gint64 period);

/* Notes that perf lost @count samples, which may be MP_UNKNOWN. */
void mp_perf_events_add_lost(MpPerfEvents *events, gint64 count);

/* Describes the profile, chooses its default metric, and warns if samples are lost or lacking. */
void mp_perf_events_finish(MpPerfEvents *events);
