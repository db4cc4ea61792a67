/* The listings of GNU gprof, in its layout to the byte, so that tools which parse them work. */
#pragma once
#include "analyze/gprof/mp-gprof-figures.h"
#include "base/mp-output.h"

enum {
    MP_GPROF_USUAL_WIDTH = 80
};

/* Appends the name of @function, not yet escaped. The index adds the file of a local function. */
typedef void (*MpGprofNameFunc)(MpFunctionId function, gboolean for_index, GString *out,
                                gpointer data);

typedef struct {
    const MpGprofFigures *figures;
    MpGprofNameFunc name;
    gpointer name_data;

    const char *dimension; /* "seconds" */
    char abbreviation;
    double rate;   /* how much of the figures' unit makes one of the dimension */
    double sample; /* and how much of it makes one sample */
    gint64 bin_bytes;

    gboolean explains;
    gboolean lists_unused;
    gint64 width; /* of the index */
} MpGprofListing;

void mp_gprof_put_flat(const MpGprofListing *listing, MpOutput *out);

/* With its index. */
void mp_gprof_put_graph(const MpGprofListing *listing, MpOutput *out);

#define MP_GPROF_PAGE_BREAK "\f\n"

/* Counts a listing in @pages, and parts it from any before. Returns @out. */
static inline MpOutput *mp_gprof_start_page(MpOutput *out, guint *pages)
{
    if ((*pages)++ > 0)
        mp_put(out, MP_GPROF_PAGE_BREAK);
    return out;
}
