/* What a gmon.out holds: samples and calls by address, before any symbol is looked at. */
#pragma once
#include "base/mp-error.h"
#include "base/mp-index.h"

#define MP_GMON_MAGIC "gmon"

enum {
    MP_GMON_VERSION = 1,
    MP_GMON_SPARE_BYTES = 12,
    MP_GMON_DIMENSION_BYTES = 15,
    MP_GMON_BSD_MARKER = 0x00051879,
    MP_GMON_OLD_BSD_RATE = 100,
};

typedef enum {
    MP_GMON_TAG_HISTOGRAM,
    MP_GMON_TAG_ARC,
    MP_GMON_TAG_BLOCKS,
} MpGmonTag;

typedef enum {
    MP_GMON_ANY,
    MP_GMON_TAGGED,
    MP_GMON_OLD_BSD,
    MP_GMON_44BSD,
} MpGmonLayout;

/* What the file does not say of itself. */
typedef struct {
    guint pointer_size;
    gboolean big_endian;
} MpGmonTarget;

typedef struct {
    guint32 index;
    gint64 samples;
} MpGmonBin;

typedef struct {
    guint64 low, high; /* @high is above @low, and not included */
    guint32 n_bins;
    guint32 rate; /* samples to one of the dimension; never 0 */
    char dimension[MP_GMON_DIMENSION_BYTES + 1];
    char abbreviation;
    GArray *hits; /* MpGmonBin: those that have samples, by index */
} MpGmonHistogram;

typedef struct {
    guint64 from; /* a return address in the caller, perhaps rounded down */
    guint64 self; /* a little way into the callee */
    gint64 calls;
} MpGmonArc;

typedef struct {
    MpGmonTarget target;
    MpGmonLayout layout;
    guint32 version;
    GArray *histograms; /* MpGmonHistogram */
    GArray *arcs;       /* MpGmonArc, as they came */
    guint block_records;

    /* Private. */
    MpIndex histogram_index, arc_index;
    guint indexed_arcs;
} MpGmon;

MpGmon *mp_gmon_new(MpGmonTarget target);
void mp_gmon_free(MpGmon *gmon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpGmon, mp_gmon_free)

/*
 * Adds @part, read from @path, to @sum, which was empty before the first. Histograms of one range
 * become one; fails unless all agree in dimension, rate and width of bin.
 */
gboolean mp_gmon_add(MpGmon *sum, const MpGmon *part, const char *path, GError **error);

/* Fails if two of the histograms of @sum overlap. */
gboolean mp_gmon_check_ranges(const MpGmon *sum, GError **error);

/* The width of a bin as gprof has it, in units of 2 bytes. */
double mp_gmon_scale(const MpGmonHistogram *histogram);

/* The size of a BSD header. */
static inline guint mp_gmon_bsd_header_size(MpGmonLayout layout, MpGmonTarget target)
{
    return 2 * target.pointer_size + 4 + (layout == MP_GMON_44BSD ? 8 + MP_GMON_SPARE_BYTES : 0);
}
