/*
 * Seeded binary segmentation (Kovács, Bühlmann, Li and Munk, 2023) fits a staircase. Creep shows in
 * it as stairs that go one way, so each such flight is then explained by the steps and ramps that
 * have the least squared error, with a penalty for each.
 *
 * A range is the points from @start up to, but not including, @end. A cut is a step's first point.
 */
#include "analyze/history/mp-segment.h"

#include <math.h>

enum {
    MIN_RAMP = 3, /* points that change */
    MAX_DESCENTS = 8,
    MAX_DEPTH = 64,
};

/* A ramp must fit this much better than a step, in squared standard errors. */
static const double RAMP_PENALTY = 7;

/* The 95% point of the likelihood ratio for the place of a change. */
static const double PLACE_TOLERANCE = 7.35;

/* Weighted sums over the points before one: of 1, the index t, its square, the value z, and tz. */
typedef struct {
    double w, t, tt, z, tz;
} Sums;

typedef struct {
    const double *weights;
    double *values; /* in standard errors */
    Sums *sums;
    double penalty;
} Series;

typedef struct {
    guint start, end;
} Range;

typedef struct {
    guint at;
    double gain; /* the fall in squared error */
} Cut;

static double mean_of(const Series *series, guint start, guint end)
{
    const Sums *sums = series->sums;

    return (sums[end].z - sums[start].z) / (sums[end].w - sums[start].w);
}

static inline double gain_of_cut(const Series *series, Range range, guint at)
{
    const Sums *sums = series->sums;
    double left = sums[at].w - sums[range.start].w;
    double right = sums[range.end].w - sums[at].w;
    double contrast =
        (sums[at].z - sums[range.start].z) * right - (sums[range.end].z - sums[at].z) * left;

    return contrast * contrast / (left * right * (left + right));
}

static void improve_cut(const Series *series, Range range, Cut *best)
{
    for (guint at = range.start + 1; at < range.end; at++) {
        double gain = gain_of_cut(series, range, at);

        if (gain > best->gain)
            *best = (Cut){ at, gain };
    }
}

/* The seeded intervals halve in length, and those of one length overlap by half. */
static Cut find_cut(const Series *series, Range range)
{
    Cut best = { 0 };

    for (guint length = range.end - range.start; length >= 2; length = (length + 1) / 2) {
        guint start = range.start;

        for (; start + length < range.end; start += length / 2)
            improve_cut(series, (Range){ start, start + length }, &best);
        improve_cut(series, (Range){ range.end - length, range.end }, &best);
    }
    return best;
}

/* Returns: (transfer full): the cuts in order, after 0 and before @count, as guint items. */
static GArray *find_stairs(const Series *series, guint count)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(guint));

    g_array_append_val(ranges, ((Range){ 0, count }));
    while (ranges->len > 0) {
        Range range = g_array_index(ranges, Range, ranges->len - 1);
        Cut cut = find_cut(series, range);

        g_array_set_size(ranges, ranges->len - 1);
        if (cut.gain > series->penalty) {
            g_array_append_val(ranges, ((Range){ cut.at, range.end }));
            g_array_append_val(ranges, ((Range){ range.start, cut.at }));
        } else {
            g_array_append_val(cuts, range.start);
        }
    }
    return g_array_append_val(cuts, count);
}

/* A cut was chosen before its neighbours were known. It may now belong elsewhere, or nowhere. */
static void settle_stairs(const Series *series, GArray *cuts)
{
    for (guint i = 1; i + 1 < cuts->len;) {
        guint *cut = &g_array_index(cuts, guint, i);
        Cut best = { 0 };

        improve_cut(series, (Range){ cut[-1], cut[1] }, &best);
        if (best.gain > series->penalty) {
            *cut = best.at;
            i++;
        } else {
            g_array_remove_index(cuts, i);
            i = MAX(i - 1, 1);
        }
    }
}

typedef struct {
    MpShift shift;
    double gain, base, rise;
} Ramp;

/* Replaces @best if the ramp @from..@to fits better. */
static void try_ramp(const Series *series, Range range, guint from, guint to, Ramp *best)
{
    const Sums *a = &series->sums[from], *b = &series->sums[to];
    const Sums *start = &series->sums[range.start], *end = &series->sums[range.end];
    double length = to - from, origin = from;
    double w = b->w - a->w, t = b->t - a->t, all = end->w - start->w;
    double x = (t - origin * w) / length + end->w - b->w;
    double xx =
        (b->tt - a->tt - 2 * origin * t + origin * origin * w) / (length * length) + end->w - b->w;
    double xz = (b->tz - a->tz - origin * (b->z - a->z)) / length + end->z - b->z;
    double mean = mean_of(series, range.start, range.end);
    double rise = (xz - x * mean) / (xx - x * x / all);

    if (rise * (xz - x * mean) > best->gain)
        *best = (Ramp){ { from, to }, rise * (xz - x * mean), mean - rise * x / all, rise };
}

/* Widens @from..@to at both ends, and then moves each end in turn. Its gain is 0 if none fits. */
static Ramp find_ramp(const Series *series, Range range, guint from, guint to)
{
    Ramp best = { 0 };

    for (guint more = 0; more < range.end - range.start; more++) {
        guint a = from - MIN(more, from - range.start), b = MIN(to + more, range.end - 1);

        if (b - a >= MIN_RAMP)
            try_ramp(series, range, a, b, &best);
    }

    double before = 0;
    for (guint round = 0; round < MAX_DESCENTS && best.gain > before; round++) {
        before = best.gain;
        for (guint a = range.start; a + MIN_RAMP <= best.shift.to; a++)
            try_ramp(series, range, a, best.shift.to, &best);
        for (guint b = best.shift.from + MIN_RAMP; b < range.end; b++)
            try_ramp(series, range, best.shift.from, b, &best);
    }
    return best;
}

static double squared_error(const Series *series, Range range, const Ramp *ramp)
{
    double sum = 0;

    for (guint i = range.start; i < range.end; i++) {
        double error =
            series->values[i] - ramp->base - ramp->rise * mp_shift_progress(&ramp->shift, i);

        sum += series->weights[i] * error * error;
    }
    return sum;
}

static double rise_at(const Series *series, const guint *cut)
{
    return mean_of(series, cut[0], cut[1]) - mean_of(series, cut[-1], cut[0]);
}

/*
 * Explains the flight of @count @cuts as one ramp, or as its highest step and whatever explains the
 * two sides of that. Adds the shifts, and returns their squared error and penalties.
 */
/* NOLINTNEXTLINE(misc-no-recursion): past MAX_DEPTH, each flight is halved */
static double explain(const Series *series, const guint *cuts, guint count, guint depth,
                      GArray *shifts)
{
    Range range = { cuts[-1], cuts[count] };
    guint known = shifts->len;
    guint highest = count / 2;

    if (count == 0)
        return squared_error(series, range,
                             &(Ramp){ .base = mean_of(series, range.start, range.end) });
    for (guint i = 0; i < count && depth < MAX_DEPTH; i++) {
        if (fabs(rise_at(series, cuts + i)) > fabs(rise_at(series, cuts + highest)))
            highest = i;
    }

    double as_steps = explain(series, cuts, highest, depth + 1, shifts) + series->penalty;
    g_array_append_val(shifts, ((MpShift){ cuts[highest] - 1, cuts[highest] }));
    as_steps += explain(series, cuts + highest + 1, count - highest - 1, depth + 1, shifts);

    Ramp ramp = find_ramp(series, range, cuts[0] - 1, cuts[count - 1]);
    double as_ramp = squared_error(series, range, &ramp) + series->penalty + RAMP_PENALTY;
    if (ramp.gain == 0 || as_steps <= as_ramp)
        return as_steps;
    g_array_append_val(g_array_set_size(shifts, known), ramp.shift);
    return as_ramp;
}

void mp_shifts_set_windows(GArray *shifts, guint count)
{
    for (guint i = 0; i < shifts->len; i++) {
        MpShift *shift = &g_array_index(shifts, MpShift, i);

        shift->first = i > 0 ? MIN(shift[-1].to, shift->from) : 0;
        shift->last = i + 1 < shifts->len ? MAX(shift[1].from, shift->to) : count - 1;
    }
}

static void bound_place(const Series *series, MpShift *shift)
{
    Range range = { shift->first, shift->last + 1 };
    double least = gain_of_cut(series, range, shift->to) - PLACE_TOLERANCE;

    shift->earliest = shift->latest = shift->to;
    for (guint at = range.start + 1; at < range.end && mp_shift_is_step(shift); at++) {
        if (gain_of_cut(series, range, at) >= least) {
            shift->earliest = MIN(shift->earliest, at);
            shift->latest = MAX(shift->latest, at);
        }
    }
}

GArray *mp_segment(const MpTrendModel *model, const double *values, double sigma)
{
    g_autofree double *standard = g_new0(double, model->count);
    g_autofree Sums *sums = g_new0(Sums, model->count + 1);
    const Series series = { model->weights, standard, sums, model->critical * model->critical };
    GArray *shifts = g_array_new(FALSE, FALSE, sizeof(MpShift));

    for (guint i = 0; i < model->count; i++) {
        double w = model->weights[i], z = standard[i] = (values[i] - values[0]) / sigma;

        sums[i + 1] = (Sums){ sums[i].w + w, sums[i].t + w * i, sums[i].tt + w * i * i,
                              sums[i].z + w * z, sums[i].tz + w * i * z };
    }

    g_autoptr(GArray) stairs = find_stairs(&series, model->count);
    settle_stairs(&series, stairs);

    /* Flights that go opposite ways share the level between them, and a ramp may have taken it. */
    guint *cuts = &g_array_index(stairs, guint, 0);
    for (guint start = 1, end = 1; start + 1 < stairs->len; start = end) {
        gboolean rises = rise_at(&series, cuts + start) > 0;

        for (end = start + 1; end + 1 < stairs->len; end++) {
            if ((rise_at(&series, cuts + end) > 0) != rises)
                break;
        }
        explain(&series, cuts + start, end - start, 0, shifts);
        cuts[end - 1] = g_array_index(shifts, MpShift, shifts->len - 1).to;
    }
    mp_shifts_set_windows(shifts, model->count);
    for (guint i = 0; i < shifts->len; i++)
        bound_place(&series, &g_array_index(shifts, MpShift, i));
    return shifts;
}
