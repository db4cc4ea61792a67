/* A verdict as a JUnit report: a test case for each limit. What is inconclusive is skipped. */
#include "write/compare/mp-comparison-summary.h"

static void put_attribute(MpOutput *out, const char *name, const char *value)
{
    mp_put_format(out, " %s=\"", name);
    mp_put_escaped(out, value, MP_ESCAPE_XML);
    mp_put_char(out, '"');
}

static void put_counts(MpOutput *out, const GArray *judgements)
{
    guint counts[MP_VERDICT_REGRESSED + 1] = { 0 };

    for (guint i = 0; i < judgements->len; i++)
        counts[g_array_index(judgements, MpJudgement, i).verdict]++;
    mp_put_format(out, " tests=\"%u\" failures=\"%u\" errors=\"0\" skipped=\"%u\">\n",
                  judgements->len, counts[MP_VERDICT_REGRESSED], counts[MP_VERDICT_INCONCLUSIVE]);
}

static void put_case(MpOutput *out, const MpComparison *comparison, const MpJudgement *judgement)
{
    g_autofree char *title = mp_judgement_title(judgement);
    g_autofree char *message = mp_judgement_describe(comparison, judgement);
    g_autofree char *group = g_strconcat("mprofc.", comparison->metric.name, NULL);

    mp_put(out, "    <testcase");
    put_attribute(out, "classname", group);

    /* CI services tell cases apart by name, so a function's is given whole. */
    put_attribute(out, "name", judgement->subject == MP_SUBJECT_FUNCTION ? judgement->name : title);
    if (judgement->verdict == MP_VERDICT_PASS) {
        mp_put(out, "/>\n");
        return;
    }

    const char *element = judgement->verdict == MP_VERDICT_REGRESSED ? "failure" : "skipped";
    mp_put_format(out, ">\n      <%s", element);
    put_attribute(out, "message", message);
    mp_put_char(out, '>');
    mp_put_escaped(out, message, MP_ESCAPE_XML);
    mp_put_format(out, "</%s>\n    </testcase>\n", element);
}

static void put_sentences(MpOutput *out, const GArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++) {
        mp_put_escaped(out, g_array_index(sentences, MpSentence, i).text, MP_ESCAPE_XML);
        mp_put_char(out, '\n');
    }
}

gboolean mp_write_comparison_junit(const MpComparisonReport *report, MpOutput *out,
                                   GError **error G_GNUC_UNUSED)
{
    const MpComparison *comparison = report->comparison;
    const GArray *judgements = report->gate->judgements;
    g_autoptr(GArray) findings = mp_comparison_findings(report);
    g_autoptr(GArray) basis = mp_comparison_basis(comparison);

    mp_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"mprofc\"");
    put_counts(out, judgements);
    mp_put(out, "  <testsuite name=\"mprofc check\"");
    put_counts(out, judgements);
    for (guint i = 0; i < judgements->len; i++)
        put_case(out, comparison, &g_array_index(judgements, MpJudgement, i));
    mp_put(out, "    <system-out>");
    put_sentences(out, findings);
    put_sentences(out, basis);
    for (guint i = 0; i < comparison->warnings->len; i++) {
        mp_put(out, "Warning: ");
        mp_put_escaped(out, ((const MpWarning *)comparison->warnings->pdata[i])->message,
                       MP_ESCAPE_XML);
        mp_put(out, ".\n");
    }
    mp_put(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
    return TRUE;
}
