#include "analyze/gprof/mp-gprof-counts.h"

#include "base/mp-memory.h"

enum {
    ARCS_AHEAD = 8
};

/*
 * gprof counts in units of 2 bytes, and divides a symbol's overlap by the mean width of a bin in
 * place of that bin's own, which is why its percentages do not add up to 100.
 */
static void charge_bin(MpGprofCounts *counts, const MpGprofSymbols *symbols,
                       const MpGprofSelection *selection, const MpGmonHistogram *histogram,
                       MpGmonBin bin)
{
    double scale = mp_gmon_scale(histogram);
    guint64 low = histogram->low / 2 + (guint64)(scale * bin.index);
    guint64 high = histogram->low / 2 + (guint64)(scale * ((double)bin.index + 1));
    guint32 below = mp_address_order_find(&symbols->order, 2 * low);

    counts->total += (double)bin.samples;
    for (guint32 i = below != MP_NONE ? below : 0;
         i + 1 < symbols->count && symbols->items[i].address / 2 < high; i++) {
        guint64 start = MAX(symbols->items[i].address / 2, low);
        guint64 end = MIN(symbols->items[i + 1].address / 2, high);
        double credit = end > start ? (double)(end - start) * (double)bin.samples / scale : 0;

        if (mp_gprof_selects(selection, MP_GPROF_FLAT, i))
            counts->samples[i] += credit;
        else
            counts->total -= credit;
    }
}

/* A pair's first arc is the one that its caller's merged arcs have next. */
static guint32 *find_ages(const MpArcs *merged, const MpArc *unmerged, guint32 count,
                          guint32 n_symbols)
{
    guint32 *ages = MP_NEW_ARRAY(guint32, merged->count);
    g_autofree guint32 *next = g_memdup2(merged->first, ((gsize)n_symbols + 1) * sizeof *next);

    for (guint32 i = 0; i < count; i++) {
        guint32 caller = unmerged[i].caller;

        if (next[caller] < merged->first[caller + 1] &&
            merged->items[next[caller]].callee == unmerged[i].callee)
            ages[next[caller]++] = i;
    }
    return ages;
}

/* Returns: (transfer full): for each symbol, the nearest function at or before it. */
static guint32 *find_functions(const MpGprofSymbols *symbols)
{
    guint32 *functions = MP_NEW_ARRAY(guint32, symbols->count);

    for (guint32 i = 0, last = MP_NONE; i < symbols->count; i++)
        functions[i] = last = symbols->items[i].is_function ? i : last;
    return functions;
}

static inline void prefetch_ends(const MpGprofSymbols *symbols, const guint32 *functions,
                                 const MpGmonArc *next)
{
    MpGmonArc later = next[2 * ARCS_AHEAD];
    MpGmonArc sooner = next[ARCS_AHEAD];

    mp_address_order_prefetch(&symbols->order, later.from, sooner.from);
    mp_prefetch(&functions[mp_address_order_prefetch(&symbols->order, later.self, sooner.self)]);
}

static gboolean charge_arcs(MpGprofCounts *counts, GArray *raw, const MpGprofSymbols *symbols,
                            const MpGprofSelection *selection)
{
    g_autofree guint32 *functions = find_functions(symbols);
    g_autofree MpArc *unmerged = MP_NEW_ARRAY(MpArc, raw->len);
    guint32 count = 0;
    guint kept = 0;
    gint64 calls = 0;

    for (guint i = 0; i < raw->len; i++) {
        MpGmonArc ends = g_array_index(raw, MpGmonArc, i);
        guint32 entry = mp_gprof_symbols_find(symbols, ends.self);
        MpArc arc = { mp_gprof_symbols_find(symbols, ends.from),
                      entry != MP_NONE ? functions[entry] : MP_NONE, ends.calls };

        if (raw->len - i > 2 * ARCS_AHEAD)
            prefetch_ends(symbols, functions, &g_array_index(raw, MpGmonArc, i));
        if (arc.caller != MP_NONE && arc.callee != MP_NONE) {
            if (!mp_gprof_selects_arc(selection, arc.caller, arc.callee))
                continue;
            if (__builtin_add_overflow(calls, arc.calls, &calls))
                return FALSE;
            unmerged[count++] = arc;
            mp_arcs_append(&counts->arcs, arc);
        }
        g_array_index(raw, MpGmonArc, kept++) = ends;
    }
    g_array_set_size(raw, kept);
    mp_arcs_merge(&counts->arcs, symbols->count, NULL, 0);
    counts->ages = find_ages(&counts->arcs, unmerged, count, symbols->count);
    return TRUE;
}

MpGprofCounts *mp_gprof_counts_new(MpGmon *gmon, const MpGprofSymbols *symbols,
                                   const MpGprofSelection *selection, GError **error)
{
    MpGprofCounts *counts = g_new0(MpGprofCounts, 1);

    counts->samples = MP_NEW_ARRAY(double, symbols->count);
    for (guint h = 0; h < gmon->histograms->len; h++) {
        const MpGmonHistogram *histogram = &g_array_index(gmon->histograms, MpGmonHistogram, h);

        for (guint i = 0; i < histogram->hits->len; i++)
            charge_bin(counts, symbols, selection, histogram,
                       g_array_index(histogram->hits, MpGmonBin, i));
    }
    if (charge_arcs(counts, gmon->arcs, symbols, selection))
        return counts;
    mp_gprof_counts_free(counts);
    mp_fail(error, MP_ERROR_TOO_LARGE, "the calls add up past 2^63-1");
    return NULL;
}

void mp_gprof_counts_free(MpGprofCounts *counts)
{
    mp_arcs_clear(&counts->arcs);
    g_free(counts->samples);
    g_free(counts->ages);
    g_free(counts);
}
