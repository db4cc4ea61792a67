#include "write/compare/mp-comparison-summary.h"

#include "analyze/compare/mp-cause.h"

#include <math.h>

enum {
    MAX_NAME_BYTES = 160,
    MAX_REGRESSIONS = 10,
    MAX_INCONCLUSIVE = 3,
    MAX_PASSES = 10,
};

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

char *mp_shorten_name(const char *name)
{
    int len = MAX_NAME_BYTES;

    if (strlen(name) <= MAX_NAME_BYTES)
        return g_strdup(name);
    while (len > 0 && ((guchar)name[len] & 0xc0) == 0x80)
        len--;
    return g_strdup_printf("%.*s...", len, name);
}

MpText mp_format_growth(MpNumberText *room, MpCost before, MpCost after)
{
    MpNumberText figure;

    if (before == 0)
        return mp_text(NULL);

    double percent = (double)((after - before) / fabsl(before) * 100);
    const char *sign = percent > 0 ? "+" : percent < 0 ? "-" : "";
    g_snprintf(room->bytes, sizeof room->bytes, "%s%.90s%%", sign,
               mp_format_grouped_fixed(&figure, fabs(percent), 1).data);
    return mp_text(room->bytes);
}

gboolean mp_mean_wants_decimals(MpCost mean)
{
    return mean != roundl(mean) && fabsl(mean) < 100;
}

static const MpUnit CALLS = { MP_COUNT, 0 };

static void append_cost(GString *out, MpCost cost, MpUnit unit)
{
    MpNumberText room;
    MpText figure =
        (mp_mean_wants_decimals(cost) ? mp_format_mean : mp_format_cost)(&room, cost, unit);

    g_string_append(out, figure.data);
    if (mp_unit_base(mp_text(unit.name), &(gint64){ 0 }) == NULL &&
        strcmp(unit.name, MP_COUNT) != 0)
        g_string_append_printf(out, " %s", unit.name);
}

static void append_change(GString *out, MpCost change, MpUnit unit)
{
    g_string_append(out, change > 0 ? "+" : "");
    append_cost(out, change, unit);
}

static void append_name(GString *out, const MpComparison *comparison, guint32 row)
{
    g_autofree char *name = mp_shorten_name(mp_row_name(comparison, &comparison->rows[row]));

    g_string_append(out, name);
}

/* "from 1.00 s to 1.20 s (+20.0%)" */
static void append_move(GString *out, const MpCost values[MP_N_SIDES], MpUnit unit)
{
    MpNumberText room;
    MpText growth = mp_format_growth(&room, values[MP_BASE], values[MP_NEW]);

    append_cost(g_string_append(out, "from "), values[MP_BASE], unit);
    append_cost(g_string_append(out, " to "), values[MP_NEW], unit);
    if (growth.len > 0)
        g_string_append_printf(out, " (%s)", growth.data);
}

char *mp_judgement_title(const MpJudgement *judgement)
{
    g_autofree char *name = mp_shorten_name(judgement->name != NULL ? judgement->name : "");

    if (judgement->subject == MP_SUBJECT_TOTAL)
        return g_strdup("the total");
    if (judgement->subject == MP_SUBJECT_RULE)
        return g_strdup_printf("rule %s (%s)", name, judgement->key);
    if (judgement->subject == MP_SUBJECT_FUNCTION)
        return g_steal_pointer(&name);
    return judgement->name != NULL ? g_strconcat("category ", name, NULL)
                                   : g_strdup("the cost in no category");
}

static void append_limit(GString *out, const MpJudgement *judgement, MpUnit unit)
{
    MpNumberText room;
    gboolean is_share = judgement->allowance.is_share;

    g_string_append(out, judgement->verdict == MP_VERDICT_PASS ||
                                 (judgement->verdict == MP_VERDICT_INCONCLUSIVE &&
                                  judgement->value[MP_NEW] <= judgement->limit)
                             ? ", within the "
                             : ", over the ");
    g_string_append(out, judgement->is_cap ? "cap of " : "limit of +");
    if (is_share)
        g_string_append_printf(out, "%s%%",
                               mp_format_plain(&room, judgement->allowance.value, 0).data);
    else
        append_cost(out, judgement->limit - (judgement->is_cap ? 0 : judgement->value[MP_BASE]),
                    unit);
    if (is_share && judgement->is_cap)
        append_cost(g_string_append(out, " of the total, "), judgement->limit, unit);
}

static void append_advice(GString *out, const MpJudgement *judgement, MpUnit unit)
{
    append_cost(g_string_append(out, " but within noise of "), judgement->noise, unit);
    mp_append_count(out, "; about ", judgement->runs_needed, "run");
    g_string_append(out, judgement->is_cap ? "" : " of each build");
    if (judgement->samples_needed != MP_UNKNOWN) {
        mp_append_count(out, ", or ", judgement->samples_needed, "sample");
        g_string_append(out, " in each run,");
    }
    g_string_append(out, " would settle it");
}

char *mp_judgement_describe(const MpComparison *comparison, const MpJudgement *judgement)
{
    MpUnit unit = judgement->quantity == MP_QUANTITY_CALLS ? CALLS : comparison->metric.unit;
    g_autofree char *title = mp_judgement_title(judgement);
    GString *out = g_string_new(title);

    if (judgement->subject != MP_SUBJECT_FUNCTION)
        out->str[0] = g_ascii_toupper(out->str[0]);
    if (judgement->new_function != MP_NONE) {
        append_name(g_string_append(out, ", with the new function "), comparison,
                    judgement->new_function);
        g_string_append_c(out, ',');
    } else if (judgement->has_moved_cost) {
        g_string_append(out, ", with cost that moved,");
    }
    if (judgement->is_cap)
        append_cost(g_string_append(out, " is at "), judgement->value[MP_NEW], unit);
    else
        append_move(g_string_append(out, " went "), judgement->value, unit);
    append_limit(out, judgement, unit);
    if (judgement->is_within_bounds) {
        append_cost(g_string_append(out, ", but that is an estimate, and the truth may be from "),
                    judgement->least, unit);
        append_cost(g_string_append(out, " to "), judgement->most, unit);
    } else if (judgement->lacks_base && judgement->verdict == MP_VERDICT_INCONCLUSIVE) {
        g_string_append(out, ", but the baseline has nothing that matches");
    } else if (judgement->runs_needed != MP_UNKNOWN) {
        append_advice(out, judgement, unit);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

static char *describe_verdict(const MpGate *gate)
{
    const MpJudgement *worst = &g_array_index(gate->judgements, MpJudgement, 0);
    guint others = 0;

    if (gate->verdict == MP_VERDICT_PASS)
        return g_strdup("Verdict: pass. Nothing is over its limit.");
    if (gate->verdict == MP_VERDICT_INCONCLUSIVE && gate->workload_warnings->len > 0)
        return g_strdup("Verdict: inconclusive. The two sides may not have done the same work.");
    for (guint i = 1; i < gate->judgements->len; i++)
        others += worst[i].verdict == worst->verdict ? 1 : 0;

    g_autofree char *title = mp_judgement_title(worst);
    g_autofree char *more = others > 0 ? g_strdup_printf(" and %u more", others) : g_strdup("");
    return g_strdup_printf("Verdict: %s. %s: %s%s.", mp_verdict_name(gate->verdict),
                           gate->verdict == MP_VERDICT_REGRESSED ? "Over the limit" : "Not settled",
                           title, more);
}

static char *describe_total(const MpComparison *comparison)
{
    MpUnit unit = comparison->metric.unit;
    MpCost change = comparison->total[MP_NEW] - comparison->total[MP_BASE];
    GString *out = g_string_new("The total ");

    if (!mp_comparison_has_base(comparison) || change == 0) {
        g_string_append(out, mp_comparison_has_base(comparison) ? "is unchanged at " : "is ");
        append_cost(out, comparison->total[MP_NEW], unit);
        return g_string_free(g_string_append_c(out, '.'), FALSE);
    }
    append_move(g_string_append(out, "went "), comparison->total, unit);
    append_change(g_string_append(out, ": "), change, unit);
    if (!comparison->noise->is_exact) {
        g_string_append(out, fabsl(change) > comparison->total_noise ? ", beyond" : ", within");
        append_cost(g_string_append(out, " noise of "), comparison->total_noise, unit);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

/* Of what passes, only rules are told of: the table has the total and the functions. */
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
    if (count > most)
        say(sentences, mp_verdict_tone(verdict),
            g_strdup_printf("Also %s: %u more.",
                            verdict == MP_VERDICT_PASS ? "within their limits"
                                                       : mp_verdict_name(verdict),
                            count - most));
}

static void append_split(GString *out, const MpCause *cause, MpUnit unit)
{
    if (cause->from_calls != 0) {
        g_string_append(out, cause->calls[MP_NEW] > cause->calls[MP_BASE] ? ", called more ("
                                                                          : ", called less (");
        append_cost(out, cause->calls[MP_BASE], CALLS);
        append_cost(g_string_append(out, " to "), cause->calls[MP_NEW], CALLS);
        g_string_append(out, " calls");
        if (cause->from_per_call != 0)
            append_change(g_string_append(out, ", "), cause->from_calls, unit);
        g_string_append_c(out, ')');
    }
    if (cause->from_per_call != 0) {
        g_string_append_printf(out, "%s %s per call", cause->from_calls != 0 ? " and" : ",",
                               cause->from_per_call > 0 ? "more expensive" : "cheaper");
        if (cause->from_calls != 0) {
            append_change(g_string_append(out, " ("), cause->from_per_call, unit);
            g_string_append_c(out, ')');
        }
    }
}

static char *describe_cause(const MpComparison *comparison, guint32 index, gboolean is_first)
{
    const MpRow *row = &comparison->rows[index];
    MpCause cause = mp_cause_find(comparison, row);
    const char *status = mp_row_status(comparison, row);
    GString *out = g_string_new(is_first ? "Cause: " : "Also: ");

    append_name(out, comparison, index);
    if (status != NULL)
        g_string_append_printf(out, " (%s)", status);
    append_change(g_string_append(out, ", "), mp_row_change(comparison, row),
                  comparison->metric.unit);
    if (!isnan(cause.from_calls))
        append_split(out, &cause, comparison->metric.unit);
    /* The group that a program starts in calls all the others, and is not to blame for that. */
    if (cause.caller != MP_NONE &&
        !(comparison->sides[MP_NEW]->profile->filter_kinds & MP_FILTER_GROUP_BY)) {
        if (cause.caller_share > 0.995)
            g_string_append(out, "; all of it through ");
        else
            g_string_append_printf(out, "; %.0f%% of it through ", cause.caller_share * 100);
        append_name(out, comparison, cause.caller);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

static char *describe_unattributed(const MpComparison *comparison)
{
    GString *out = g_string_new("Cause: cost in no function, ");

    append_change(out, comparison->unattributed[MP_NEW] - comparison->unattributed[MP_BASE],
                  comparison->metric.unit);
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

static void say_causes(const MpComparisonReport *report, GArray *sentences)
{
    const MpComparison *comparison = report->comparison;
    gboolean regressed = report->gate != NULL && report->gate->verdict == MP_VERDICT_REGRESSED;

    if (mp_moved_together(comparison)) {
        say(sentences, MP_TONE_WARNING,
            g_strdup("Every function moved together, so the machine may be the cause, and not the "
                     "code. Record both sides in turn on one machine."));
        return;
    }

    g_autoptr(GArray) causes = mp_find_causes(comparison, regressed);
    gboolean is_outside = mp_unattributed_is_cause(comparison, regressed);
    if (is_outside)
        say(sentences, MP_TONE_PLAIN, describe_unattributed(comparison));
    for (guint i = 0; i < causes->len; i++)
        say(sentences, MP_TONE_PLAIN,
            describe_cause(comparison, g_array_index(causes, guint32, i), i == 0 && !is_outside));
}

GArray *mp_comparison_findings(const MpComparisonReport *report)
{
    const MpGate *gate = report->gate;
    GArray *sentences = new_sentences();
    gboolean tells_total = FALSE;

    for (guint i = 0; gate != NULL && i < gate->judgements->len; i++) {
        const MpJudgement *judgement = &g_array_index(gate->judgements, MpJudgement, i);
        tells_total |=
            judgement->subject == MP_SUBJECT_TOTAL && judgement->verdict > MP_VERDICT_PASS;
    }
    if (gate != NULL)
        say(sentences, mp_verdict_tone(gate->verdict), describe_verdict(gate));
    if (!tells_total)
        say(sentences, gate != NULL ? MP_TONE_PLAIN : MP_TONE_STRONG,
            describe_total(report->comparison));
    if (gate != NULL) {
        say_judgements(report, MP_VERDICT_REGRESSED, MAX_REGRESSIONS, sentences);
        say_judgements(report, MP_VERDICT_INCONCLUSIVE, MAX_INCONCLUSIVE, sentences);
    }
    if (mp_comparison_has_base(report->comparison))
        say_causes(report, sentences);
    if (gate != NULL)
        say_judgements(report, MP_VERDICT_PASS, MAX_PASSES, sentences);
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
    return g_string_free(g_string_append_c(out, '.'), FALSE);
}

static void append_percent(GString *out, double fraction)
{
    MpNumberText room;

    g_string_append_printf(out, "%s%%", mp_format_fixed(&room, fraction * 100, 1).data);
}

/* Says which side has too few inputs for drift to be measured. */
static void append_runs_wanted(GString *out, const MpComparison *comparison)
{
    gboolean is_short[MP_N_SIDES] = { FALSE };
    gboolean is_summed = FALSE;

    for (MpSideId id = mp_comparison_has_base(comparison) ? MP_BASE : MP_NEW; id < MP_N_SIDES;
         id++) {
        is_short[id] = comparison->noise->sides[id].inputs < MP_RUNS_TO_MEASURE;
        is_summed |= is_short[id] && comparison->sides[id]->profile->runs >= MP_RUNS_TO_MEASURE;
    }
    g_string_append_printf(out, "; give %d or more runs", MP_RUNS_TO_MEASURE);
    if (is_short[MP_BASE])
        g_string_append(out, is_short[MP_NEW] ? " of each build" : " of the base");
    else if (mp_comparison_has_base(comparison))
        g_string_append(out, " of the new side");
    g_string_append(out, is_summed ? ", not saved as one sum, to measure it" : " to measure it");
}

static char *describe_noise(const MpComparison *comparison)
{
    const MpNoise *noise = comparison->noise;
    gboolean is_assumed = !noise->is_measured && noise->seen <= noise->assumed;
    guint most_inputs = MAX(noise->sides[MP_BASE].inputs, noise->sides[MP_NEW].inputs);

    if (noise->is_exact)
        return g_strdup("The counts are exact, so there is no noise.");

    GString *out = g_string_new("Noise is ");
    if (comparison->metric.kind == MP_KIND_SAMPLED)
        g_string_append(out, "sampling error and ");
    g_string_append(out, is_assumed           ? "drift, assumed to be "
                         : noise->is_measured ? "drift, measured at "
                                              : "drift, seen to be ");
    append_percent(out, noise->drift);
    g_string_append(out, " from run to run");
    if (!noise->is_measured) {
        if (!is_assumed)
            append_percent(g_string_append(out, ", which is more than the assumed "),
                           noise->assumed);
        else if (most_inputs >= MP_RUNS_TO_MEASURE)
            append_percent(g_string_append(out, ", though the runs so far show "), noise->seen);
        append_runs_wanted(out, comparison);
    }
    return g_string_free(g_string_append_c(out, '.'), FALSE);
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
    say(sentences, MP_TONE_FAINT, g_string_free(g_string_append_c(figures, '.'), FALSE));
    say(sentences, MP_TONE_FAINT, describe_noise(comparison));
    return sentences;
}
