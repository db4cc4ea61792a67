#include "write/listings/mp-views.h"

#include "analyze/mp-latency.h"
#include "analyze/mp-match.h"
#include "write/listings/mp-source-lines.h"
#include "write/listings/mp-tree-view.h"

static guint8 *match(MpReport *report, const char *option, const GPtrArray *patterns,
                     GError **error)
{
    return mp_match_functions(report->profile, option, patterns, !report->options->no_demangle,
                              report->warnings, error);
}

gboolean mp_views_prepare(MpViews *views, MpReport *report, GError **error)
{
    const MpReportOptions *options = report->options;

    if (options->callers != NULL) {
        views->callers = match(report, "--callers", options->callers, error);
        if (views->callers == NULL)
            return FALSE;
    }
    if (options->annotate != NULL) {
        g_autofree guint8 *wanted = match(report, "--annotate", options->annotate, error);

        if (wanted == NULL)
            return FALSE;
        views->source = mp_source_lines_new(report, wanted);
    }
    if (options->tree)
        views->tree = mp_tree_view_new(report);
    if (options->latency && !mp_profile_has_latency(report->profile)) {
        mp_warn(report->warnings, "no-latency", "%s",
                mp_profile_is_narrowed(report->profile)
                    ? "no latencies are left: a function loses its own when a filter drops any of "
                      "its calls"
                    : "the profile does not say how long calls took; mprofc's recording library "
                      "and Jittor's SimpleProfiler do");
    }
    return TRUE;
}

void mp_views_clear(MpViews *views)
{
    g_free(views->callers);
    g_clear_pointer(&views->tree, g_array_unref);
    g_clear_pointer(&views->source, g_array_unref);
}
