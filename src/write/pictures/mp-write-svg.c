/* A profile as a flame graph that stands alone. */
#include "write/mp-writers.h"
#include "write/pictures/mp-picture.h"
#include "write/pictures/mp-svg.h"

static const char *function_name(guint32 function, gpointer report)
{
    return mp_report_name(report, function);
}

static gboolean write_svg(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    MpFlameOptions options = mp_svg_flame_options(report->threshold);
    g_autoptr(MpFlame) flame = report->options->inverted
                                   ? mp_flame_of_inverted_report(report, &options)
                                   : mp_flame_of_report(report, &options);
    g_autoptr(GPtrArray) caption = mp_caption_of_report(report);

    if (report->options->inverted)
        g_ptr_array_add(caption, g_strdup("Inverted: functions by self cost, over their callers."));
    mp_svg_write(&(MpSvg){ flame, caption, report->metric->unit, FALSE, function_name, report },
                 out);
    return TRUE;
}

const MpWriter mp_svg_writer = { .name = "svg", .extensions = ".svg", .write = write_svg };
