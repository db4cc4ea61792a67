/*
 * A verdict as a JUnit report, with a test case for each limit. Some CI services show nothing but
 * the cases, so each has its figures, and those that did not pass have the causes and warnings too.
 */
#include "write/compare/mp-comparison-summary.h"

#include "write/compare/mp-judgement-text.h"

static void put_attribute(MpOutput *out, const char *name, const char *value)
{
    mp_put_format(out, " %s=\"", name);
    mp_put_escaped(out, value, MP_ESCAPE_XML);
    mp_put_char(out, '"');
}

/* Returns: (nullable): the element for a case that did not pass. What fails the job fails here. */
static const char *outcome_of(const MpComparisonReport *report, const MpJudgement *judgement)
{
    if (judgement->verdict == MP_VERDICT_REGRESSED)
        return "failure";
    if (judgement->verdict == MP_VERDICT_INCONCLUSIVE && !report->allows_inconclusive)
        return "error";
    return judgement->verdict == MP_VERDICT_PASS ? NULL : "skipped";
}

static void put_counts(MpOutput *out, const MpComparisonReport *report)
{
    const GArray *judgements = report->gate->judgements;
    guint counts[MP_VERDICT_REGRESSED + 1] = { 0 };

    for (guint i = 0; i < judgements->len; i++)
        counts[g_array_index(judgements, MpJudgement, i).verdict]++;

    guint errors = report->allows_inconclusive ? 0 : counts[MP_VERDICT_INCONCLUSIVE];
    mp_put_format(out, " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n",
                  judgements->len, counts[MP_VERDICT_REGRESSED], errors,
                  counts[MP_VERDICT_NONE] + counts[MP_VERDICT_INCONCLUSIVE] - errors);
}

static void put_line(MpOutput *out, const char *text)
{
    if (text == NULL)
        return;
    mp_put_escaped(out, text, MP_ESCAPE_XML);
    mp_put_char(out, '\n');
}

static void put_sentences(MpOutput *out, const GArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        put_line(out, g_array_index(sentences, MpSentence, i).text);
}

static void put_warnings(MpOutput *out, const GPtrArray *warnings)
{
    g_autoptr(GPtrArray) lines = mp_warnings_lines(warnings);

    for (guint i = 0; i < lines->len; i++) {
        mp_put(out, "Warning: ");
        mp_put_escaped(out, lines->pdata[i], MP_ESCAPE_XML);
        mp_put(out, ".\n");
    }
}

static void put_case(MpOutput *out, const MpComparisonReport *report, const MpJudgement *judgement,
                     const GArray *causes)
{
    const MpComparison *comparison = report->comparison;
    const char *outcome = outcome_of(report, judgement);
    const char *element = outcome != NULL ? outcome : "system-out";
    g_autofree char *title = mp_judgement_title(comparison, judgement);
    g_autofree char *message = mp_judgement_describe(comparison, judgement);
    g_autofree char *advice = mp_judgement_advise(comparison, judgement);
    g_autofree char *group = g_strconcat("mprofc.", comparison->metric.name, NULL);

    mp_put(out, "    <testcase");
    put_attribute(out, "classname", group);

    /* CI services tell cases apart by name, so a function's is given whole. */
    put_attribute(out, "name", judgement->subject == MP_SUBJECT_FUNCTION ? judgement->name : title);
    mp_put_format(out, ">\n      <%s", element);
    if (outcome != NULL)
        put_attribute(out, "message", message);
    mp_put_char(out, '>');
    put_line(out, message);
    if (judgement->verdict > MP_VERDICT_PASS)
        put_sentences(out, causes);
    put_line(out, advice);
    if (judgement->verdict > MP_VERDICT_PASS ||
        judgement == (const MpJudgement *)report->gate->judgements->data)
        put_warnings(out, comparison->warnings);
    mp_put_format(out, "</%s>\n    </testcase>\n", element);
}

gboolean mp_write_comparison_junit(const MpComparisonReport *report, MpOutput *out,
                                   GError **error G_GNUC_UNUSED)
{
    const MpComparison *comparison = report->comparison;
    const GArray *judgements = report->gate->judgements;
    g_autoptr(GArray) findings = mp_comparison_findings(report);
    g_autoptr(GArray) causes = mp_comparison_causes(report);
    g_autoptr(GArray) basis = mp_comparison_basis(comparison);

    mp_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"mprofc\"");
    put_counts(out, report);
    mp_put(out, "  <testsuite name=\"mprofc check\"");
    put_counts(out, report);
    for (guint i = 0; i < judgements->len; i++)
        put_case(out, report, &g_array_index(judgements, MpJudgement, i), causes);
    mp_put(out, "    <system-out>");
    put_sentences(out, findings);
    put_sentences(out, basis);
    put_warnings(out, comparison->warnings);
    mp_put(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
    return TRUE;
}
