#include "write/listings/mp-listings.h"

static void list_what_was_read(const MpReport *report, MpDocument *document)
{
    const MpProfile *profile = report->profile;
    const MpMetric *metric = report->metric;
    g_autofree char *total = mp_describe_cost((MpCost)metric->total, metric->unit);
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean is_count = strcmp(metric->unit.name, MP_COUNT) == 0;
    /* A time in plain counts is a number of ticks. */
    gboolean has_name =
        strcmp(metric->name, MP_COUNT) != 0 &&
        !(g_str_has_prefix(metric->name, "time") && report->samples == metric->total);
    gboolean counts_samples = is_count && metric->unit.decimals == 0 &&
                              report->samples == metric->total &&
                              (!has_name || strcmp(metric->name, "samples") == 0);

    /* Stacks are nearly always samples, but a flat table can count anything. */
    gboolean is_unknown =
        counts_samples && metric->kind_is_guessed && metric->evidence == MP_EVIDENCE_NONE;

    g_string_printf(text, "%s: %s, %s", report->title,
                    profile->source != NULL ? profile->source : "profile", total);
    if (is_count && has_name)
        g_string_append_printf(text, " %s", metric->name);
    else if (counts_samples && !is_unknown)
        g_string_append_printf(text, " sample%s", mp_plural(report->samples));
    mp_append_count(text, " in ", report->n_active, "function");
    if (report->analysis->n_cycles > 0)
        mp_append_count(text, ", ", report->analysis->n_cycles, "cycle");
    if (report->samples != MP_UNKNOWN && !counts_samples)
        mp_append_count(text, ", ", report->samples, "sample");
    if (profile->runs > 1)
        mp_append_count(text, ", ", profile->runs, "run");
    if (profile->iterations > 0)
        mp_append_count(text, ", ", profile->iterations, "iteration");
    mp_document_line(document, MP_TONE_STRONG, "%s", text->str);
    if (is_unknown)
        mp_document_line(document, MP_TONE_FAINT,
                         "The input does not say what it counts; --unit names that.");
}

static gboolean has_estimated_member(const MpAnalysis *analysis)
{
    for (guint32 c = 0; c < analysis->n_cycles; c++) {
        for (guint32 m = 0; m < analysis->cycles[c].n_members; m++) {
            if (mp_bounds_member_is_estimate(analysis, analysis->cycles[c].members[m]))
                return TRUE;
        }
    }
    return FALSE;
}

static void list_evidence(const MpReport *report, const MpQuery *query, MpDocument *document)
{
    static const char *const SENTENCES[] = {
        [MP_EVIDENCE_NONE] =
            "The input does not say who calls whom, so inclusive cost equals self cost.",
        [MP_EVIDENCE_ESTIMATED] = "Inclusive costs are estimated from call counts.",
        [MP_EVIDENCE_ARCS] = "Inclusive costs are measured on the arcs between functions.",
        [MP_EVIDENCE_STACKS] = "Inclusive costs are measured from whole stacks.",
    };

    mp_document_line(document, MP_TONE_PLAIN, "%s", SENTENCES[report->metric->evidence]);
    if (report->metric->evidence == MP_EVIDENCE_ESTIMATED) {
        mp_document_line(document, MP_TONE_FAINT, "If every call was recorded, %s.",
                         query->bounds
                             ? "the truth is within the bounds given"
                             : "a function with no ~ is exact; --bounds gives bounds for the rest");
    } else if (has_estimated_member(report->analysis)) {
        mp_document_line(
            document, MP_TONE_FAINT,
            "A cycle is measured only as a whole: ~ marks a member whose cost is an estimate.");
    }
    if (query->bounds && report->metric->kind == MP_KIND_SAMPLED)
        mp_document_line(document, MP_TONE_FAINT, "Errors are one standard error of sampling.");
}

static void list_overhead(const MpReport *report, MpDocument *document)
{
    const MpMetric *metric = report->metric;
    g_autofree char *removed = mp_describe_cost((MpCost)metric->overhead_removed, metric->unit);

    if (metric->overhead_removed > 0)
        mp_document_line(document, MP_TONE_PLAIN,
                         "The profiler's overhead, %s, has been taken off.", removed);
}

static void list_other_metrics(const MpReport *report, MpDocument *document)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < report->profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(report->profile, i);

        if (metric != report->metric)
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", metric->name);
    }
    if (names->len > 0)
        mp_document_line(document, MP_TONE_FAINT, "Other metrics (--metric): %s.", names->str);
}

static void list_filters(const MpReport *report, MpDocument *document)
{
    const MpMetric *metric = report->metric;
    const GPtrArray *filters = report->profile->filters;
    g_autoptr(GString) text = g_string_new("With");
    gboolean narrowed = mp_profile_is_narrowed(report->profile);

    for (guint i = 0; i < filters->len; i++)
        g_string_append_printf(text, " %s", (const char *)filters->pdata[i]);

    /* Callgrind's other threads are not read, so the whole is unknown. */
    if (narrowed && (report->profile->stacks.count > 0 ||
                     (report->profile->filter_kinds & MP_FILTER_WHERE) == 0)) {
        MpCost whole = (MpCost)metric->total + (MpCost)metric->filtered_out;
        g_autofree char *whole_text = mp_describe_cost(whole, metric->unit);
        double percent = whole != 0 ? (double)(100 * (MpCost)metric->total / whole) : 100;
        MpNumberText room;

        g_string_append_printf(text, ", %s%% of the whole %s is left",
                               mp_format_grouped_fixed(&room, percent, 1).data, whole_text);
    }
    if (filters->len > 0)
        mp_document_line(document, MP_TONE_PLAIN, "%s.", text->str);
    if (narrowed && report->analysis->components != NULL)
        mp_document_line(
            document, MP_TONE_PLAIN,
            "Without stacks, filters work in proportion, so what is left is an estimate.");
}

void mp_list_method(MpReport *report, const MpQuery *query, MpDocument *document)
{
    list_evidence(report, query, document);
    list_overhead(report, document);
    list_filters(report, document);
}

void mp_list_summary(MpReport *report, MpDocument *document)
{
    if (document->style == MP_STYLE_CSV)
        return;
    list_what_was_read(report, document);
    mp_list_method(report, &report->query, document);
    list_other_metrics(report, document);
    mp_document_warnings(document, report->warnings);
}
