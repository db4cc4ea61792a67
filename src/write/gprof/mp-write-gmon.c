#include "write/gprof/mp-write-gmon.h"

/* A BSD file may count calls in 64 bits, and the tagged layout needs a record for each 2^32. */
#define MAX_RECORDS_OF_AN_ARC 65536

typedef struct {
    MpOutput *out;
    MpGmonTarget target;
} Sink;

static void put_uint(Sink sink, guint64 value, guint size)
{
    for (guint i = 0; i < size; i++)
        mp_put_char(sink.out, (char)(value >> 8 * (sink.target.big_endian ? size - 1 - i : i)));
}

static void put_addresses(Sink sink, guint64 first, guint64 second)
{
    put_uint(sink, first, sink.target.pointer_size);
    put_uint(sink, second, sink.target.pointer_size);
}

static gint64 fullest_bin(const MpGmonHistogram *histogram)
{
    gint64 most = 0;

    for (guint i = 0; i < histogram->hits->len; i++)
        most = MAX(most, g_array_index(histogram->hits, MpGmonBin, i).samples);
    return most;
}

/* Each bin gets what it has above @written, as far as that fits. */
static void put_bins(Sink sink, const MpGmonHistogram *histogram, gint64 written)
{
    gsize next = 0;

    for (guint i = 0; i < histogram->hits->len; i++) {
        MpGmonBin bin = g_array_index(histogram->hits, MpGmonBin, i);

        mp_put_repeated(sink.out, 0, 2 * (bin.index - next));
        put_uint(sink, (guint64)CLAMP(bin.samples - written, 0, G_MAXUINT16), 2);
        next = (gsize)bin.index + 1;
    }
    mp_put_repeated(sink.out, 0, 2 * (histogram->n_bins - next));
}

static void put_tagged_histogram(Sink sink, const MpGmonHistogram *histogram)
{
    gint64 most = fullest_bin(histogram);

    for (gint64 written = 0; written == 0 || written < most; written += G_MAXUINT16) {
        put_uint(sink, MP_GMON_TAG_HISTOGRAM, 1);
        put_addresses(sink, histogram->low, histogram->high);
        put_uint(sink, histogram->n_bins, 4);
        put_uint(sink, histogram->rate, 4);
        mp_put_text(sink.out, (MpText){ histogram->dimension, MP_GMON_DIMENSION_BYTES });
        mp_put_char(sink.out, histogram->abbreviation);
        put_bins(sink, histogram, written);
    }
}

static gboolean put_arcs(Sink sink, const GArray *arcs, gboolean tagged, GError **error)
{
    guint count_size = tagged ? 4 : sink.target.pointer_size;
    gint64 most = count_size == 4 ? G_MAXUINT32 : G_MAXINT64;

    for (guint i = 0; i < arcs->len; i++) {
        MpGmonArc arc = g_array_index(arcs, MpGmonArc, i);

        if (arc.calls / most > MAX_RECORDS_OF_AN_ARC)
            return mp_fail(error, MP_ERROR_TOO_LARGE,
                           "expected at most 2^48 calls on an arc, found %" G_GINT64_FORMAT,
                           arc.calls);
        do {
            if (tagged)
                put_uint(sink, MP_GMON_TAG_ARC, 1);
            put_addresses(sink, arc.from, arc.self);
            put_uint(sink, (guint64)MIN(arc.calls, most), count_size);
            arc.calls -= most;
        } while (arc.calls > 0);
    }
    return TRUE;
}

static gboolean put_bsd_histogram(Sink sink, const GArray *histograms, MpGmonLayout layout,
                                  GError **error)
{
    const MpGmonHistogram *histogram = (const MpGmonHistogram *)(const void *)histograms->data;

    if (histograms->len != 1 || fullest_bin(histogram) > G_MAXUINT16)
        return mp_fail(error, MP_ERROR_TOO_LARGE,
                       "a BSD file has room for one histogram with up to 65,535 samples in a bin, "
                       "which this sum does not fit; leave out -O");
    if (histogram->rate != MP_GMON_OLD_BSD_RATE)
        layout = MP_GMON_44BSD;
    put_addresses(sink, histogram->low, histogram->high);
    put_uint(sink, mp_gmon_bsd_header_size(layout, sink.target) + 2 * (guint64)histogram->n_bins,
             4);
    if (layout == MP_GMON_44BSD) {
        put_uint(sink, MP_GMON_BSD_MARKER, 4);
        put_uint(sink, histogram->rate, 4);
        mp_put_repeated(sink.out, 0, MP_GMON_SPARE_BYTES);
    }
    put_bins(sink, histogram, 0);
    return TRUE;
}

gboolean mp_gmon_write(const MpGmon *gmon, MpGmonLayout layout, MpOutput *out, GError **error)
{
    Sink sink = { out, gmon->target };

    if (layout == MP_GMON_OLD_BSD || layout == MP_GMON_44BSD)
        return put_bsd_histogram(sink, gmon->histograms, layout, error) &&
               put_arcs(sink, gmon->arcs, FALSE, error);

    mp_put(out, MP_GMON_MAGIC);
    put_uint(sink, MP_GMON_VERSION, 4);
    mp_put_repeated(out, 0, MP_GMON_SPARE_BYTES);
    for (guint i = 0; i < gmon->histograms->len; i++)
        put_tagged_histogram(sink, &g_array_index(gmon->histograms, MpGmonHistogram, i));
    return put_arcs(sink, gmon->arcs, TRUE, error);
}
