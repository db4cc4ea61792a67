/*
 * Beginnings are paired with ends first, which makes whole spans of them. Then all are sorted by
 * their start, longer first, and one sweep nests them. A thread that has only pairs needs no such
 * sorting: their order gives their depth, even for those that last no time.
 */
#include "read/json/mp-spans.h"

#include "base/mp-sort.h"

/* In place of an end, until pairs are made. */
#define BEGINS G_MAXINT64
#define ENDLESS (G_MAXINT64 - 1)
#define ENDS G_MININT64

/* Writers round a start and a duration to microseconds separately. */
#define ROUNDING_NS 2000

typedef struct {
    gint64 start, end;
    guint32 frame;
    guint32 rank; /* of spans with equal times, the lower is the parent. For a pair, its depth */
} Span;

void mp_spans_add(MpSpans *spans, MpSpanPart part, guint32 frame, gint64 start, gint64 end)
{
    const gint64 ends[] = { [MP_SPAN_WHOLE] = end,
                            [MP_SPAN_ENDLESS] = ENDLESS,
                            [MP_SPAN_BEGIN] = BEGINS,
                            [MP_SPAN_END] = ENDS };
    Span span = { start, ends[part], frame };

    if (spans->items == NULL)
        spans->items = g_array_new(FALSE, FALSE, sizeof(Span));
    g_array_append_val(spans->items, span);
    spans->first_time = MIN(spans->first_time, start);
    spans->last_time = MAX(spans->last_time, end);
    spans->n_begins += part == MP_SPAN_BEGIN;
    spans->n_ends += part == MP_SPAN_END;
}

void mp_spans_clear(MpSpans *spans)
{
    g_clear_pointer(&spans->items, g_array_unref);
}

static gboolean is_whole(const Span *span)
{
    return span->end != BEGINS && span->end != ENDS;
}

static gboolean encloses(const Span *outer, const Span *inner)
{
    return outer->start <= inner->start && inner->end <= outer->end;
}

static void rank_whole_spans(GArray *items, gboolean children_first)
{
    Span *spans = &g_array_index(items, Span, 0);
    const Span *previous = NULL;
    gint64 votes = 0;

    for (const Span *span = spans; span < spans + items->len; span++) {
        if (is_whole(span) && previous != NULL)
            votes += encloses(span, previous) - encloses(previous, span);
        previous = is_whole(span) ? span : previous;
    }
    for (guint i = 0; i < items->len; i++)
        spans[i].rank = children_first || votes > 0 ? G_MAXUINT32 - i : G_MAXUINT32 / 2 + i;
}

static int compare_starts(gconstpointer first, gconstpointer second)
{
    const Span *a = first, *b = second;

    return MP_COMPARE(a->start, b->start);
}

static int compare_spans(gconstpointer first, gconstpointer second)
{
    const Span *a = first, *b = second;

    if (a->start != b->start)
        return compare_starts(a, b);
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return MP_COMPARE(a->rank, b->rank);
}

/* Sorting takes as much memory again, and many writers keep the order. */
static void sort_if_needed(GArray *items, GCompareFunc compare)
{
    for (guint i = 1; i < items->len; i++) {
        if (compare(&g_array_index(items, Span, i - 1), &g_array_index(items, Span, i)) > 0) {
            g_array_sort(items, compare);
            return;
        }
    }
}

static guint count_open(GHashTable *counts, const GArray *frames, guint32 frame, int change)
{
    gpointer key = GUINT_TO_POINTER(g_array_index(frames, MpFrame, frame).function);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + (guint)change;

    g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
    return count;
}

/*
 * An end closes the innermost span. Where some have no beginning, as after a fork or in a trace
 * that was started late, their names tell which.
 */
static void make_pairs(MpSpans *thread, const GArray *frames, MpSpanFaults *faults)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) counts =
        thread->n_begins != thread->n_ends ? g_hash_table_new(NULL, NULL) : NULL;
    Span *spans = &g_array_index(thread->items, Span, 0);
    guint32 kept = 0;

    for (guint i = 0; i < thread->items->len; i++) {
        Span span = spans[i];

        if (span.end == BEGINS) {
            span.end = thread->last_time;
            span.rank = open->len;
            g_array_append_val(open, kept);
            if (counts != NULL)
                count_open(counts, frames, span.frame, 1);
        }
        if (span.end != ENDS) {
            spans[kept++] = span;
        } else if (open->len == 0 || (counts != NULL && span.frame != MP_NONE &&
                                      count_open(counts, frames, span.frame, 0) == 0)) {
            faults->stray_ends++;
        } else {
            Span *begun = &spans[g_array_index(open, guint32, open->len - 1)];

            begun->end = span.start;
            g_array_set_size(open, open->len - 1);
            if (counts != NULL)
                count_open(counts, frames, begun->frame, -1);
        }
    }
    faults->unclosed += open->len;
    g_array_set_size(thread->items, kept);
}

/*
 * Returns whether @span goes under the one that is open until @end. If they overlap without
 * nesting, one of them is cut short, whichever loses less.
 */
static gboolean fit_under(Span *span, gint64 *end, MpSpanFaults *faults)
{
    if (*end <= span->start || span->end <= *end)
        return *end > span->start;

    gint64 inside = *end - span->start, outside = span->end - *end;
    faults->overlaps += MIN(inside, outside) > ROUNDING_NS;
    if (inside < outside)
        *end = span->start;
    else
        span->end = *end;
    return inside >= outside;
}

static gboolean sweep(const GArray *items, const GArray *frames, gboolean by_depth,
                      MpEventStack *stack, MpSpanFaults *faults, GError **error)
{
    g_autofree gint64 *ends =
        mp_array_reserve(NULL, MIN(items->len, MP_MAX_STACK_FRAMES), sizeof *ends);
    guint32 depth = 0;

    for (guint i = 0; i < items->len; i++) {
        Span span = g_array_index(items, Span, i);

        while (depth > 0 &&
               (by_depth ? depth > span.rank : !fit_under(&span, &ends[depth - 1], faults))) {
            if (!mp_event_stack_close(stack, ends[--depth], error))
                return FALSE;
        }
        if (!mp_event_stack_open(stack, g_array_index(frames, MpFrame, span.frame), span.start,
                                 error))
            return FALSE;
        ends[depth++] = span.end;
    }
    while (depth > 0) {
        if (!mp_event_stack_close(stack, ends[--depth], error))
            return FALSE;
    }
    return mp_event_stack_finish(stack, error);
}

gboolean mp_spans_replay(MpSpans *spans, const GArray *frames, gboolean children_first,
                         MpEventStack *stack, MpSpanFaults *faults, GError **error)
{
    guint n_whole = spans->items->len - spans->n_begins - spans->n_ends;

    for (guint i = 0; i < spans->items->len && n_whole > 0; i++) {
        Span *span = &g_array_index(spans->items, Span, i);

        faults->unclosed += span->end == ENDLESS;
        span->end = span->end == ENDLESS ? spans->last_time : span->end;
    }
    if (n_whole > 0)
        rank_whole_spans(spans->items, children_first);
    if (n_whole < spans->items->len) {
        sort_if_needed(spans->items, compare_starts);
        make_pairs(spans, frames, faults);
    }
    if (n_whole > 0)
        sort_if_needed(spans->items, compare_spans);
    return sweep(spans->items, frames, n_whole == 0, stack, faults, error);
}
