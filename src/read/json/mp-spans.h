/* Nests the spans of one thread of a trace, which may come in any order, by their times. */
#pragma once
#include "read/json/mp-event-stack.h"

typedef enum {
    MP_SPAN_WHOLE,
    MP_SPAN_ENDLESS, /* lasts until the thread's last event */
    MP_SPAN_BEGIN,
    MP_SPAN_END,
} MpSpanPart;

typedef struct {
    GArray *items;     /* NULL if there are none */
    gint64 first_time; /* of the spans */
    gint64 last_time;  /* of any event; the reader may raise it */
    guint32 n_begins, n_ends;
} MpSpans;

#define MP_NO_SPANS ((MpSpans){ .first_time = G_MAXINT64, .last_time = G_MININT64 })

/* What was wrong with the spans, added up over all threads. */
typedef struct {
    gint64 unclosed, stray_ends, overlaps;
} MpSpanFaults;

/* @frame is an index into the reader's frames; for an end with no name, MP_NONE. */
void mp_spans_add(MpSpans *spans, MpSpanPart part, guint32 frame, gint64 start, gint64 end);

/*
 * Opens and closes every span on @stack. @frames holds MpFrame. Of two whole spans with equal
 * times, the later is the parent if the writer is known, or seen, to put @children_first.
 */
gboolean mp_spans_replay(MpSpans *spans, const GArray *frames, gboolean children_first,
                         MpEventStack *stack, MpSpanFaults *faults, GError **error);

void mp_spans_clear(MpSpans *spans);
