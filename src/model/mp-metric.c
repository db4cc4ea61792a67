#include "model/mp-metric.h"

#include "base/mp-memory.h"

/* Fewer weights than this may well share a divisor by chance, or by being round numbers. */
enum {
    MIN_WEIGHTS_FOR_PERIOD = 8
};

static const char *const EVIDENCE_NAMES[] = { "none", "estimated", "arcs", "stacks" };
static const char *const KIND_NAMES[] = { "exact", "sampled", "timed" };

const char *mp_evidence_name(MpEvidence evidence)
{
    return EVIDENCE_NAMES[evidence];
}

const char *mp_kind_name(MpKind kind)
{
    return KIND_NAMES[kind];
}

gboolean mp_evidence_parse(MpText name, MpEvidence *out_evidence)
{
    for (gsize i = 0; i < G_N_ELEMENTS(EVIDENCE_NAMES); i++) {
        *out_evidence = (MpEvidence)i;
        if (mp_text_is(name, EVIDENCE_NAMES[i]))
            return TRUE;
    }
    return FALSE;
}

gboolean mp_kind_parse(MpText name, MpKind *out_kind)
{
    for (gsize i = 0; i < G_N_ELEMENTS(KIND_NAMES); i++) {
        *out_kind = (MpKind)i;
        if (mp_text_is(name, KIND_NAMES[i]))
            return TRUE;
    }
    return FALSE;
}

void mp_column_reserve(MpColumn *column, gsize count)
{
    if (count <= column->capacity)
        return;

    gsize capacity = MAX(count, column->capacity + column->capacity / 2 + 64);
    column->costs = mp_array_grow(column->costs, column->capacity, capacity, sizeof(gint64));
    column->capacity = capacity;
}

void mp_column_clear(MpColumn *column)
{
    g_free(column->costs);
    *column = (MpColumn){ 0 };
}

void mp_metric_add_squares(MpMetric *metric, gsize node, double squares)
{
    if (node >= metric->n_squares) {
        gsize count = MAX(node + 1, metric->n_squares + metric->n_squares / 2 + 64);

        metric->squares = mp_array_grow(metric->squares, metric->n_squares, count, sizeof(double));
        metric->n_squares = count;
    }
    metric->squares[node] += squares;
}

gboolean mp_metric_scale(MpMetric *metric, gint64 factor)
{
    gint64 *figures[] = { &metric->period, &metric->filtered_out, &metric->unattributed,
                          &metric->overhead_removed, &metric->total };

    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++) {
        if (__builtin_mul_overflow(*figures[i], factor, figures[i]))
            return FALSE;
    }
    for (MpColumn *column = metric->columns; column < metric->columns + MP_N_COLUMNS; column++) {
        if (__builtin_mul_overflow(column->magnitude, factor, &column->magnitude))
            return FALSE;
        for (gsize i = 0; i < column->capacity; i++)
            column->costs[i] *= factor;
    }
    for (gsize i = 0; i < metric->n_squares; i++)
        metric->squares[i] *= (double)factor * (double)factor;
    metric->overhead *= (double)factor;
    metric->caller_overhead *= (double)factor;
    return TRUE;
}

gboolean mp_metric_set_decimals(MpMetric *metric, guint decimals)
{
    guint more = decimals - metric->unit.decimals;

    metric->unit.decimals = decimals;
    return more == 0 || mp_metric_scale(metric, mp_power_of_ten(more));
}

gint64 mp_metric_period(const MpMetric *metric)
{
    const MpColumn *column =
        &metric->columns[metric->evidence == MP_EVIDENCE_STACKS ? MP_COLUMN_NODE : MP_COLUMN_SELF];
    gint64 divisor = 0;
    gint64 largest = 0;
    gsize weights = 0;

    if (metric->period > 0)
        return metric->period;
    for (gsize i = 0; i < column->capacity && divisor != 1; i++) {
        weights += column->costs[i] != 0 ? 1 : 0;
        largest = MAX(largest, ABS(column->costs[i]));
        for (gint64 other = ABS(column->costs[i]); other != 0;) {
            gint64 remainder = divisor % other;

            divisor = other;
            other = remainder;
        }
    }
    return weights >= MIN_WEIGHTS_FOR_PERIOD && divisor < largest ? divisor : 1;
}

void mp_metric_free(MpMetric *metric)
{
    for (int i = 0; i < MP_N_COLUMNS; i++)
        mp_column_clear(&metric->columns[i]);
    g_free(metric->squares);
    g_free(metric);
}
