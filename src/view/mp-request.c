#include "view/mp-request.h"

#include "analyze/mp-latency.h"
#include "analyze/mp-match.h"
#include "view/mp-source-lines.h"
#include "view/mp-tree-view.h"

static guint8 *match(MpReport *report, const char *option, const GPtrArray *patterns,
                     GError **error)
{
    return mp_match_functions(report->profile, option, patterns, !report->options->no_demangle,
                              report->warnings, error);
}

gboolean mp_request_prepare(MpRequest *request, MpReport *report, GError **error)
{
    const MpReportOptions *options = report->options;

    if (options->callers != NULL) {
        request->callers = match(report, "--callers", options->callers, error);
        if (request->callers == NULL)
            return FALSE;
    }
    if (options->annotate != NULL) {
        g_autofree guint8 *wanted = match(report, "--annotate", options->annotate, error);

        if (wanted == NULL)
            return FALSE;

        g_autoptr(MpSelection) selection =
            mp_report_select(report, &report->query, MP_SORT_SELF, wanted);
        request->source = mp_source_lines_new(report, selection, options->source_dirs);
    }
    if (options->lines)
        request->hot_lines = mp_hot_lines_new(report, &report->query, options->source_dirs);
    if (options->tree)
        request->tree = mp_tree_view_new(report, &report->query);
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

void mp_request_clear(MpRequest *request)
{
    g_free(request->callers);
    g_clear_pointer(&request->hot_lines, g_array_unref);
    g_clear_pointer(&request->tree, g_array_unref);
    g_clear_pointer(&request->source, g_array_unref);
}
