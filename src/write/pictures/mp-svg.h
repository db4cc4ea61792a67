/* A flame graph as SVG. It has no script, so it also works as an image in a page or a README. */
#pragma once
#include "view/mp-flame.h"
#include "write/mp-writers.h"

typedef struct {
    const MpFlame *flame;
    const GPtrArray *caption; /* lines; the first is the title */
    MpUnit unit;
    gboolean compared; /* frames have base costs, and are coloured by change */
    const char *(*name)(guint32 item, gpointer data);
    const MpFunction *(*function)(guint32 item, gpointer data);
    gpointer data;
} MpSvg;

/* Options that keep the frames that can be seen, and are at least @smallest. */
MpFlameOptions mp_svg_flame_options(MpCost smallest);

void mp_svg_write(const MpSvg *svg, MpOutput *out);
gboolean mp_write_comparison_svg(const MpComparisonReport *report, MpOutput *out, GError **error);
