#include "model/mp-gmon.h"

#include "base/mp-sort.h"

#include <math.h>

static void clear_histogram(gpointer data)
{
    g_array_unref(((MpGmonHistogram *)data)->hits);
}

MpGmon *mp_gmon_new(MpGmonTarget target)
{
    MpGmon *gmon = g_new(MpGmon, 1);

    *gmon = (MpGmon){ .target = target,
                      .histograms = g_array_new(FALSE, FALSE, sizeof(MpGmonHistogram)),
                      .arcs = g_array_new(FALSE, FALSE, sizeof(MpGmonArc)) };
    g_array_set_clear_func(gmon->histograms, clear_histogram);
    return gmon;
}

void mp_gmon_free(MpGmon *gmon)
{
    g_array_unref(gmon->histograms);
    g_array_unref(gmon->arcs);
    mp_index_clear(&gmon->histogram_index);
    mp_index_clear(&gmon->arc_index);
    g_free(gmon);
}

double mp_gmon_scale(const MpGmonHistogram *histogram)
{
    guint64 units = (histogram->high - histogram->low) / 2;

    return (double)units / histogram->n_bins;
}

/* A bin adds at most 65,535 for every 2 bytes that were read, so these sums cannot overflow. */
static GArray *merge_hits(const GArray *first, const GArray *second)
{
    GArray *merged = g_array_sized_new(FALSE, FALSE, sizeof(MpGmonBin), first->len);
    guint next = 0;

    for (guint i = 0; i < first->len; i++) {
        MpGmonBin bin = g_array_index(first, MpGmonBin, i);

        for (; next < second->len; next++) {
            MpGmonBin other = g_array_index(second, MpGmonBin, next);

            if (other.index > bin.index)
                break;
            if (other.index == bin.index)
                bin.samples += other.samples;
            else
                g_array_append_val(merged, other);
        }
        g_array_append_val(merged, bin);
    }
    if (next < second->len)
        g_array_append_vals(merged, &g_array_index(second, MpGmonBin, next), second->len - next);
    return merged;
}

static gboolean check_like(const MpGmonHistogram *first, const MpGmonHistogram *histogram,
                           const char *path, GError **error)
{
    if (strcmp(first->dimension, histogram->dimension) != 0 || first->rate != histogram->rate) {
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: expected samples of 1/%u %s as before, found 1/%u %s", path,
                       first->rate, first->dimension, histogram->rate, histogram->dimension);
    }
    if (fabs(mp_gmon_scale(first) - mp_gmon_scale(histogram)) > 1e-6) {
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: expected bins of %g bytes as before, found %g", path,
                       2 * mp_gmon_scale(first), 2 * mp_gmon_scale(histogram));
    }
    return TRUE;
}

static void add_histogram(MpGmon *sum, MpGmonHistogram histogram)
{
    guint32 hash = mp_hash_pair(histogram.low, histogram.high);
    MpProbe probe = mp_index_probe(&sum->histogram_index, hash);

    for (guint32 id; mp_index_next(&sum->histogram_index, &probe, &id);) {
        MpGmonHistogram *known = &g_array_index(sum->histograms, MpGmonHistogram, id);

        if (known->low == histogram.low && known->high == histogram.high &&
            known->n_bins == histogram.n_bins) {
            g_autoptr(GArray) before = known->hits;

            known->hits = merge_hits(before, histogram.hits);
            return;
        }
    }
    mp_index_insert(&sum->histogram_index, hash, sum->histograms->len);
    g_array_ref(histogram.hits);
    g_array_append_val(sum->histograms, histogram);
}

static gboolean add_arc(MpGmon *sum, MpGmonArc arc)
{
    guint32 hash = mp_hash_pair(arc.from, arc.self);
    MpProbe probe = mp_index_probe(&sum->arc_index, hash);

    for (guint32 id; mp_index_next(&sum->arc_index, &probe, &id);) {
        MpGmonArc *known = &g_array_index(sum->arcs, MpGmonArc, id);

        if (known->from == arc.from && known->self == arc.self)
            return !__builtin_add_overflow(known->calls, arc.calls, &known->calls);
    }
    g_array_append_val(sum->arcs, arc);
    return TRUE;
}

/* Arcs are indexed only when more come, so that a single file costs no hashing. */
static gboolean add_arcs(MpGmon *sum, const GArray *arcs)
{
    if (sum->arcs->len == 0) {
        g_array_append_vals(sum->arcs, arcs->data, arcs->len);
        return TRUE;
    }
    for (; sum->indexed_arcs < sum->arcs->len; sum->indexed_arcs++) {
        MpGmonArc arc = g_array_index(sum->arcs, MpGmonArc, sum->indexed_arcs);

        mp_index_insert(&sum->arc_index, mp_hash_pair(arc.from, arc.self), sum->indexed_arcs);
    }
    for (guint i = 0; i < arcs->len; i++) {
        if (!add_arc(sum, g_array_index(arcs, MpGmonArc, i)))
            return FALSE;
    }
    return TRUE;
}

gboolean mp_gmon_add(MpGmon *sum, const MpGmon *part, const char *path, GError **error)
{
    for (guint i = 0; i < part->histograms->len; i++) {
        const MpGmonHistogram *histogram = &g_array_index(part->histograms, MpGmonHistogram, i);

        if (sum->histograms->len > 0 &&
            !check_like(&g_array_index(sum->histograms, MpGmonHistogram, 0), histogram, path,
                        error))
            return FALSE;
        add_histogram(sum, *histogram);
    }
    sum->block_records += part->block_records;
    return add_arcs(sum, part->arcs) || mp_fail_overflow(error, (MpPosition){ .path = path });
}

static int compare_ranges(gconstpointer first, gconstpointer second)
{
    const MpGmonHistogram *a = first;
    const MpGmonHistogram *b = second;

    return MP_COMPARE(a->low, b->low);
}

gboolean mp_gmon_check_ranges(const MpGmon *sum, GError **error)
{
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(MpGmonHistogram));

    g_array_append_vals(sorted, sum->histograms->data, sum->histograms->len);
    g_array_sort(sorted, compare_ranges);
    for (guint i = 1; i < sorted->len; i++) {
        const MpGmonHistogram *histogram = &g_array_index(sorted, MpGmonHistogram, i);

        if (histogram->low < histogram[-1].high) {
            return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                           "expected histograms of the same or of separate addresses, found two "
                           "that overlap from 0x%" G_GINT64_MODIFIER "x",
                           histogram->low);
        }
    }
    return TRUE;
}
