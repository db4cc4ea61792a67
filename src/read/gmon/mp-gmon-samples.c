/*
 * From bins to costs. A bin's cost is shared among the functions in it by their bytes, and what is
 * in none is unattributed, so the costs add up to the samples exactly.
 */
#include "read/gmon/mp-gmon-attribute.h"

#include "read/gmon/mp-gmon-parse.h"

enum {
    FRACTION_DECIMALS = 6,
    PROFIL_ONE_TO_ONE = 65536,
    MAX_PADDING_BYTES = 16,
    MAX_LINE_PIECES = 16,
    NEARLY_FULL_BIN = 60000,
};

typedef struct {
    MpGmonAttribution *attribution;
    MpMetric *metric;
} Sharing;

/* Hands out @cost in parts that follow @bytes, and that add up to it exactly. */
typedef struct {
    gint64 cost;
    guint64 bytes;
} Remainder;

static gint64 take_share(Remainder *left, guint64 bytes)
{
    gint64 share = bytes >= left->bytes
                       ? left->cost
                       : (gint64)((MpCost)left->cost * (MpCost)bytes / (MpCost)left->bytes);

    left->cost -= share;
    left->bytes -= bytes;
    return share;
}

/* glibc's profil finds a bin with a 16-bit scale, which is not quite the range over the bins. */
static guint64 bin_start(const MpGmonHistogram *histogram, MpGmonTarget target, guint64 index)
{
    guint64 span = histogram->high - histogram->low;
    guint64 bins = histogram->n_bins;

    if (2 * bins < span && mp_gmon_is_glibc_histogram(histogram, target)) {
        guint64 scale = (guint64)((float)(2 * bins) / (float)span * PROFIL_ONE_TO_ONE);

        return histogram->low + 2 * ((index * PROFIL_ONE_TO_ONE + scale - 1) / scale);
    }
    return histogram->low + span / bins * index + (span % bins * index + bins - 1) / bins;
}

static gboolean charge_lines(Sharing *sharing, MpFunctionId function, guint64 start, Remainder left)
{
    MpProfile *profile = sharing->attribution->reading->profile;
    guint64 step = (left.bytes - 1) / MAX_LINE_PIECES + 1;

    for (guint64 address = start; left.bytes > 0; address += step) {
        MpSourceLine line = mp_program_line(sharing->attribution->program, address);
        gint64 cost = take_share(&left, MIN(step, left.bytes));

        if (line.file == NULL || cost == 0)
            continue;

        const char *file = mp_profile_string(profile, mp_text(line.file));
        if (!mp_metric_add(sharing->metric, MP_COLUMN_LINE,
                           mp_profile_line(profile, function, file, line.number), cost))
            return FALSE;
    }
    return TRUE;
}

static guint64 overlap(const MpExtent *extent, guint64 start, guint64 end)
{
    return extent->end > start ? MIN(extent->end, end) - MAX(extent->start, start) : 0;
}

/* The rest of a narrow bin that a function is in is padding, which never runs. */
static gboolean share_bin(Sharing *sharing, guint64 start, guint64 end, gint64 cost)
{
    const MpProgram *program = sharing->attribution->program;
    const MpExtent *extents = program->extents;
    guint32 below = mp_address_order_find(&program->order, start);
    guint32 first = below != MP_NONE ? below : 0;
    guint32 past = first;
    guint64 covered = 0;

    for (; past < program->order.count && extents[past].start < end; past++)
        covered += overlap(&extents[past], start, end);

    Remainder left = { cost, end - start <= MAX_PADDING_BYTES ? covered : end - start };
    for (guint32 i = first; i < past; i++) {
        guint64 bytes = overlap(&extents[i], start, end);
        gint64 share = bytes > 0 ? take_share(&left, bytes) : 0;
        if (share == 0)
            continue;

        MpFunctionId function = mp_gmon_function(sharing->attribution, i);
        if (!mp_metric_add(sharing->metric, MP_COLUMN_SELF, function, share) ||
            (sharing->attribution->reading->options->needs_lines &&
             !charge_lines(sharing, function, MAX(extents[i].start, start),
                           (Remainder){ share, bytes })))
            return FALSE;
    }
    return !__builtin_add_overflow(sharing->metric->unattributed, left.cost,
                                   &sharing->metric->unattributed);
}

static const char *dimension_of(const MpGmonHistogram *histogram)
{
    return histogram->dimension[0] != '\0' ? histogram->dimension : "seconds";
}

/* Adds the metric. @out_whole gets the cost of one of the dimension, such as a second. */
static MpMetric *add_metric(MpProfile *profile, const GArray *histograms, gint64 *out_whole)
{
    const MpGmonHistogram *all = (const MpGmonHistogram *)(const void *)histograms->data;
    const char *dimension = histograms->len > 0 ? dimension_of(all) : "seconds";
    const char *unit = mp_unit_base(mp_text(dimension), out_whole);
    MpMetric like = { .name = g_strcmp0(unit, MP_NANOSECONDS) == 0 ? "time" : dimension,
                      .unit = { unit != NULL ? unit : MP_COUNT },
                      .kind = MP_KIND_SAMPLED,
                      .evidence = MP_EVIDENCE_ESTIMATED };
    guint32 rate = histograms->len > 0 ? all->rate : 0; /* 0 unless there is just one */

    for (guint i = 0; i < histograms->len; i++) {
        rate = all[i].rate == rate ? rate : 0;
        for (guint h = 0; h < all[i].hits->len; h++)
            like.samples += g_array_index(all[i].hits, MpGmonBin, h).samples;
    }
    if (unit == NULL) {
        like.unit.decimals = rate == 1 ? 0 : FRACTION_DECIMALS;
        *out_whole = mp_power_of_ten(like.unit.decimals);
    }
    if (rate > 0 && *out_whole % rate == 0) {
        like.period = *out_whole / rate;
        like.samples = 0;
    }
    return mp_profile_add_metric(profile, &like);
}

static gboolean share_histogram(Sharing *sharing, const MpGmonHistogram *histogram, gint64 whole)
{
    const MpGmon *gmon = sharing->attribution->gmon;
    MpReading *reading = sharing->attribution->reading;
    gint64 samples = 0;
    gint64 charged = 0;

    for (guint i = 0; i < histogram->hits->len; i++) {
        MpGmonBin bin = g_array_index(histogram->hits, MpGmonBin, i);
        guint64 start = bin_start(histogram, gmon->target, bin.index);
        guint64 end = bin_start(histogram, gmon->target, (guint64)bin.index + 1);

        /* Rounding the running sum keeps the total right at a rate such as 60. */
        samples += bin.samples;
        MpCost so_far = (MpCost)samples * (MpCost)whole / histogram->rate + 0.5L;
        if (so_far >= (MpCost)G_MAXINT64 ||
            !share_bin(sharing, start, MAX(end, start + 1), (gint64)so_far - charged))
            return FALSE;
        charged = (gint64)so_far;

        /* A sum fills bins on purpose, and goes on in further histograms. */
        if (bin.samples >= NEARLY_FULL_BIN && gmon->histograms->len == 1)
            mp_warn(reading->profile->warnings, "bin-near-limit",
                    "a bin is near its maximum of 65,535 samples; the runtime starts again from 0 "
                    "after that, so the hottest code may show too little; profile a shorter run");
    }
    return TRUE;
}

gboolean mp_gmon_attribute_samples(MpGmonAttribution *attribution, GError **error)
{
    const GArray *histograms = attribution->gmon->histograms;
    const MpGmonHistogram *all = (const MpGmonHistogram *)(const void *)histograms->data;
    MpPosition at = { .path = attribution->reading->input->path };
    gint64 whole;
    Sharing sharing = { attribution,
                        add_metric(attribution->reading->profile, histograms, &whole) };

    for (guint i = 0; i < histograms->len; i++) {
        if (strcmp(dimension_of(&all[i]), dimension_of(all)) != 0)
            return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                           "%s: expected every histogram to count %s, found one of %s", at.path,
                           dimension_of(all), dimension_of(&all[i]));
        if (!share_histogram(&sharing, &all[i], whole))
            return mp_fail_overflow(error, at);
    }
    return TRUE;
}
