#include "write/compare/mp-comparison-summary.h"

#include "write/compare/mp-judgement-text.h"
#include "write/compare/mp-phrases.h"

#include <math.h>

enum {
    MAX_CAUSES = 3,
    MAX_REGRESSIONS = 10,
    MAX_INCONCLUSIVE = 3,
    MAX_PASSES = 10,
};

/* A lesser cause is named in words only if it is this part of the largest. */
static const double MIN_PART_OF_LARGEST = 0.2;

static const MpUnit CALLS = { MP_COUNT, 0 };

static void clear_sentence(gpointer data)
{
    g_free(((MpSentence *)data)->text);
}

static GArray *new_sentences(void)
{
    GArray *sentences = g_array_new(FALSE, FALSE, sizeof(MpSentence));

    g_array_set_clear_func(sentences, clear_sentence);
    return sentences;
}

/* Takes @text. */
static void say(GArray *sentences, MpTone tone, char *text)
{
    g_array_append_val(sentences, ((MpSentence){ tone, text }));
}

MpTone mp_verdict_tone(MpVerdict verdict)
{
    static const MpTone TONES[] = { MP_TONE_PLAIN, MP_TONE_GOOD, MP_TONE_WARNING, MP_TONE_BAD };

    return TONES[verdict];
}

static char *describe_verdict(const MpComparison *comparison, const MpGate *gate)
{
    const MpJudgement *worst = &g_array_index(gate->judgements, MpJudgement, 0);
    GString *out = g_string_new(NULL);
    guint others = 0;

    g_string_printf(out, "Verdict: %s. ", mp_verdict_name(gate->verdict));
    if (gate->verdict == MP_VERDICT_PASS) {
        g_string_append(out, "Nothing is over its limit");
        if (mp_comparison_has_base(comparison) && !comparison->noise->is_absent) {
            if (comparison->total_bounds.upper > 0)
                mp_append_percent(out, ", and growth of more than ",
                                  comparison->total_bounds.upper /
                                      (double)comparison->total[MP_BASE]);
            else
                g_string_append(out, ", and any growth");
            g_string_append(out, " in the total is ruled out");
        }
        return mp_end_sentence(out);
    }
    if (worst->reason == MP_REASON_WORKLOAD)
        return mp_end_sentence(g_string_append(out, "The runs may not have done the same work"));
    for (guint i = 1; i < gate->judgements->len; i++)
        others += worst[i].verdict == worst->verdict ? 1 : 0;

    g_autofree char *title = mp_judgement_title(comparison, worst);
    g_string_append_printf(
        out, "%s: %s",
        gate->verdict == MP_VERDICT_REGRESSED ? "Over the limit" : "Not proven either way", title);
    if (others > 0)
        g_string_append_printf(out, " and %u more", others);
    return mp_end_sentence(out);
}

static char *describe_total(const MpComparison *comparison)
{
    MpUnit unit = comparison->metric.unit;
    MpCost change = comparison->total[MP_NEW] - comparison->total[MP_BASE];
    GString *out = g_string_new("The total ");

    if (!mp_comparison_has_base(comparison) || change == 0) {
        mp_append_cost(out, mp_comparison_has_base(comparison) ? "is unchanged at " : "is ",
                       comparison->total[MP_NEW], unit);
    } else {
        mp_append_move(out, "went ", comparison->total, unit);
        mp_append_change(out, ": ", change, unit);
    }
    if (comparison->total_bounds.lower < comparison->total_bounds.upper)
        mp_append_change_bounds(out, comparison->total_bounds, comparison->total[MP_BASE], unit);
    return mp_end_sentence(out);
}

/* Of what passes, only rules are mentioned: the table has the total and the functions. */
static void say_judgements(const MpComparisonReport *report, MpVerdict verdict, guint most,
                           GArray *sentences)
{
    guint count = 0;

    for (guint i = 0; i < report->gate->judgements->len; i++) {
        const MpJudgement *judgement = &g_array_index(report->gate->judgements, MpJudgement, i);

        if (verdict == MP_VERDICT_PASS && judgement->subject != MP_SUBJECT_RULE)
            continue;
        if (judgement->verdict == verdict && count++ < most)
            say(sentences, mp_verdict_tone(verdict),
                mp_judgement_describe(report->comparison, judgement));
    }
    if (count > most && verdict == MP_VERDICT_NONE)
        say(sentences, MP_TONE_FAINT,
            g_strdup_printf("Too small to judge: %u function%s.", count, mp_plural(count)));
    else if (count > most)
        say(sentences, mp_verdict_tone(verdict),
            g_strdup_printf("Also %s: %u more.",
                            verdict == MP_VERDICT_PASS ? "within their limits"
                                                       : mp_verdict_name(verdict),
                            count - most));
}

/* The amounts add up to the function's own change, so they are given only if that is the cause's.
 */
static void append_breakdown(GString *out, const MpComparison *comparison, const MpRow *row,
                             const MpBreakdown *breakdown, gboolean with_amounts)
{
    const MpCost *recursive = breakdown->recursive_calls;
    MpUnit unit = comparison->metric.unit;

    with_amounts &= breakdown->from_calls != 0 && breakdown->from_per_call != 0;
    if (breakdown->from_calls != 0) {
        mp_append_cost(out, breakdown->from_calls > 0 ? ", called more (" : ", called less (",
                       mp_row_figures(comparison, row, MP_BASE).calls, CALLS);
        mp_append_cost(out, " to ", mp_row_figures(comparison, row, MP_NEW).calls, CALLS);
        g_string_append(out, " calls");
        if (recursive[MP_BASE] + recursive[MP_NEW] > 0) {
            mp_append_cost(out, ", and ", recursive[MP_BASE], CALLS);
            mp_append_cost(out, " to ", recursive[MP_NEW], CALLS);
            g_string_append(out, " from itself");
        }
        if (with_amounts)
            mp_append_change(out, ", ", breakdown->from_calls, unit);
        g_string_append_c(out, ')');
    }
    if (breakdown->from_per_call != 0)
        g_string_append_printf(out, "%s %s per call", breakdown->from_calls != 0 ? " and" : ",",
                               breakdown->from_per_call > 0 ? "more expensive" : "cheaper");
    if (with_amounts) {
        mp_append_change(out, " (", breakdown->from_per_call, unit);
        g_string_append_c(out, ')');
    }
}

static char *describe_cause(const MpComparison *comparison, MpCause cause, gboolean is_first)
{
    GString *out = g_string_new(is_first ? "Cause: " : "Also: ");

    if (cause.row == MP_NONE) {
        mp_append_change(out, "cost in no function, ", cause.change, comparison->metric.unit);
        return mp_end_sentence(out);
    }

    const MpRow *row = &comparison->rows[cause.row];
    MpBreakdown breakdown = mp_row_breakdown(comparison, row);
    gboolean is_own =
        fabsl(cause.change - mp_row_change(comparison, row)) <= fabsl(cause.change) * 1e-3L;
    mp_append_row_name(out, "", comparison, cause.row);
    if (mp_row_status(comparison, row) != NULL)
        g_string_append_printf(out, " (%s)", mp_row_status(comparison, row));
    mp_append_change(out, ", ", cause.change, comparison->metric.unit);
    if (!is_own)
        g_string_append(out, mp_causes_are_adjusted(comparison)
                                 ? " with the machine's speed divided out"
                                 : " net of cost that moved");
    if (!isnan(breakdown.from_calls))
        append_breakdown(out, comparison, row, &breakdown, is_own);

    /* The group that a program starts in calls all the others, and is not to blame for that. */
    if (breakdown.caller != MP_NONE &&
        !(comparison->sides[MP_NEW]->profile->filter_kinds & MP_FILTER_GROUP_BY)) {
        if (breakdown.caller_share > 0.995)
            g_string_append(out, "; all");
        else
            g_string_append_printf(out, "; %.0f%%", breakdown.caller_share * 100);
        mp_append_row_name(out, " of it through ", comparison, breakdown.caller);
    }
    return mp_end_sentence(out);
}

static void say_causes(const MpComparisonReport *report, GArray *sentences)
{
    const MpComparison *comparison = report->comparison;
    const MpCause *causes = (const MpCause *)report->causes->data;

    for (guint i = 0; i < MIN(report->causes->len, MAX_CAUSES); i++) {
        if (causes[i].change / causes[0].change >= MIN_PART_OF_LARGEST)
            say(sentences, MP_TONE_PLAIN, describe_cause(comparison, causes[i], i == 0));
    }
    if (comparison->moved_together && report->causes->len == 0)
        say(sentences, MP_TONE_WARNING,
            g_strdup(
                comparison->is_interleaved
                    ? "Every function moved together, as after a change of compiler flags or of "
                      "the amount of work."
                    : "Every function moved together, so the machine may be the cause, and not the "
                      "code. Record both builds in turn on one machine."));
}

GArray *mp_comparison_causes(const MpComparisonReport *report)
{
    GArray *sentences = new_sentences();

    say_causes(report, sentences);
    return sentences;
}

static void say_unjudged_metrics(const MpComparison *comparison, GArray *sentences)
{
    g_autoptr(GPtrArray) names = mp_comparison_other_metrics(comparison);
    g_autoptr(GString) out = g_string_new(NULL);

    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", (char *)names->pdata[i]);
    if (names->len > 0)
        say(sentences, MP_TONE_PLAIN,
            g_strdup_printf("Only %s was judged. Also recorded, for --metric: %s.",
                            comparison->metric.name, out->str));
}

GArray *mp_comparison_findings(const MpComparisonReport *report)
{
    const MpComparison *comparison = report->comparison;
    const MpGate *gate = report->gate;
    GArray *sentences = new_sentences();
    gboolean total_is_told = FALSE;

    say(sentences, gate != NULL ? mp_verdict_tone(gate->verdict) : MP_TONE_STRONG,
        gate != NULL ? describe_verdict(comparison, gate) : describe_total(comparison));
    say_causes(report, sentences);
    if (gate == NULL)
        return sentences;

    const MpJudgement *judgements = (const MpJudgement *)gate->judgements->data;
    for (guint i = 0; i < gate->judgements->len; i++)
        total_is_told |=
            judgements[i].subject == MP_SUBJECT_TOTAL && judgements[i].verdict > MP_VERDICT_PASS;
    if (!total_is_told)
        say(sentences, MP_TONE_PLAIN, describe_total(comparison));
    say_judgements(report, MP_VERDICT_REGRESSED, MAX_REGRESSIONS, sentences);
    say_judgements(report, MP_VERDICT_INCONCLUSIVE, MAX_INCONCLUSIVE, sentences);

    char *advice = mp_judgement_advise(comparison, &judgements[0]);
    if (advice != NULL)
        say(sentences, MP_TONE_STRONG, advice);
    say_judgements(report, MP_VERDICT_PASS, MAX_PASSES, sentences);
    say_judgements(report, MP_VERDICT_NONE, 0, sentences);
    say_unjudged_metrics(comparison, sentences);
    return sentences;
}

static char *describe_side(const MpSide *side, const char *role)
{
    GString *out = g_string_new(NULL);

    g_string_printf(out, "%s: %s, ", role, side->title);
    mp_append_count(out, "", side->profile->runs, "run");
    if (side->profile->iterations > 0)
        mp_append_count(out, ", ", side->profile->iterations, "iteration");
    if (side->samples > 0)
        mp_append_count(out, ", ", (gint64)fmin(side->samples, 9e18), "sample");
    return mp_end_sentence(out);
}

/* Says which side has too few inputs for drift to be measured. */
static void append_runs_wanted(GString *out, const MpComparison *comparison)
{
    gboolean is_short[MP_N_SIDES] = { FALSE };
    gboolean is_summed = FALSE;

    for (MpSideId id = mp_comparison_has_base(comparison) ? MP_BASE : MP_NEW; id < MP_N_SIDES;
         id++) {
        is_short[id] = comparison->sides[id]->observations->len < MP_RUNS_TO_MEASURE;
        is_summed |= is_short[id] && comparison->sides[id]->profile->runs >= MP_RUNS_TO_MEASURE;
    }
    g_string_append_printf(out, "; give %d or more runs", MP_RUNS_TO_MEASURE);
    if (is_short[MP_BASE])
        g_string_append(out, is_short[MP_NEW] ? " of each build" : " of the base");
    else if (mp_comparison_has_base(comparison))
        g_string_append(out, " of the new build");
    g_string_append(out, is_summed ? ", not saved as one sum, to measure it" : " to measure it");
}

static char *describe_noise(const MpComparison *comparison)
{
    const MpNoise *noise = comparison->noise;
    gboolean is_assumed = !noise->is_measured && noise->seen_drift <= noise->assumed_drift;

    if (noise->is_exact)
        return g_strdup(
            noise->is_absent
                ? "The counts are exact, so there is no noise."
                : "The counts differ from run to run, and that is allowed for as noise.");

    GString *out =
        g_string_new(comparison->sides[MP_NEW]->samples > 0 ? "Noise is sampling error and drift, "
                                                            : "Noise is drift, ");
    mp_append_percent(out,
                      is_assumed           ? "assumed to be "
                      : noise->is_measured ? "measured at "
                                           : "seen to be ",
                      mp_noise_drift(noise));
    g_string_append(out, " from run to run");
    if (!noise->is_measured) {
        if (!is_assumed)
            mp_append_percent(out, ", which is more than the assumed ", noise->assumed_drift);
        append_runs_wanted(out, comparison);
    }
    return mp_end_sentence(out);
}

GArray *mp_comparison_basis(const MpComparison *comparison)
{
    const GPtrArray *filters = comparison->sides[MP_NEW]->profile->filters;
    GArray *sentences = new_sentences();
    GString *figures = g_string_new(NULL);

    if (mp_comparison_has_base(comparison))
        say(sentences, MP_TONE_FAINT, describe_side(comparison->sides[MP_BASE], "Base"));
    say(sentences, MP_TONE_FAINT, describe_side(comparison->sides[MP_NEW], "New"));

    g_string_printf(figures, "Figures are %s per %s", comparison->metric.name,
                    comparison->per_iteration ? "iteration" : "run");
    for (guint i = 0; i < filters->len; i++)
        g_string_append_printf(figures, "%s %s", i == 0 ? ", after" : "",
                               (char *)filters->pdata[i]);
    if (comparison->metric.evidence == MP_EVIDENCE_ESTIMATED)
        g_string_append(figures, "; inclusive costs are estimated from call counts");
    say(sentences, MP_TONE_FAINT, mp_end_sentence(figures));
    say(sentences, MP_TONE_FAINT, describe_noise(comparison));
    return sentences;
}
