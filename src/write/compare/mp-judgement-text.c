#include "write/compare/mp-judgement-text.h"

#include "write/compare/mp-phrases.h"

#include <math.h>

/* A move of less than this part of a function's cost is not mentioned. */
static const double NOTABLE_MOVE = 0.01;

/* Runs that vary by more than this may have done different amounts of work. */
static const double SUSPICIOUS_DRIFT = 0.15;

char *mp_judgement_title(const MpComparison *comparison, const MpJudgement *judgement)
{
    g_autofree char *name = mp_shorten_name(judgement->name != NULL ? judgement->name : "");

    if (judgement->subject == MP_SUBJECT_TOTAL)
        return g_strdup("the total");
    if (judgement->subject == MP_SUBJECT_RULE)
        return g_strdup_printf("rule %s (%s)", name, judgement->key);
    if (judgement->subject == MP_SUBJECT_FUNCTION)
        return mp_shorten_name(mp_row_name(comparison, &comparison->rows[judgement->row]));
    return g_strconcat("new functions with no known caller", judgement->name != NULL ? " in " : "",
                       name, NULL);
}

static gboolean has_moved_cost(const MpJudgement *judgement)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        if (fabsl(judgement->net[id] - judgement->value[id]) >
            fabsl(judgement->net[id]) * NOTABLE_MOVE)
            return TRUE;
    }
    return FALSE;
}

static void append_figures(GString *out, const MpComparison *comparison,
                           const MpJudgement *judgement, MpUnit unit)
{
    const MpCost *net = judgement->net;

    if (judgement->is_cap) {
        mp_append_cost(out, " is at ", net[MP_NEW], unit);
    } else if (judgement->subject == MP_SUBJECT_CATEGORY) {
        if (judgement->new_function != MP_NONE)
            mp_append_row_name(out, ", such as ", comparison, judgement->new_function);
        mp_append_cost(out, judgement->new_function != MP_NONE ? ", cost " : " cost ", net[MP_NEW],
                       unit);
        mp_append_cost(out, ", and can have taken over ", net[MP_BASE], unit);
        g_string_append(out, " from other functions");
    } else {
        mp_append_move(out, " went ", judgement->value, unit);
    }
    if (has_moved_cost(judgement)) {
        if (judgement->new_function != MP_NONE)
            mp_append_row_name(out, "; with the new function ", comparison,
                               judgement->new_function);
        else
            g_string_append(out, "; net of cost that moved");
        mp_append_growth(out, ", that is ", (double)(net[MP_NEW] - net[MP_BASE]), net[MP_BASE],
                         unit);
    }
    if (!isnan(judgement->adjusted.estimate))
        mp_append_growth(out, "; with the machine's speed divided out, that is ",
                         judgement->adjusted.estimate, net[MP_BASE], unit);
}

static void append_limit(GString *out, const MpJudgement *judgement, MpUnit unit)
{
    MpNumberText room;
    gboolean is_share = judgement->allowance.is_share;
    gboolean is_over =
        judgement->verdict == MP_VERDICT_REGRESSED ||
        (judgement->verdict != MP_VERDICT_PASS && judgement->net[MP_NEW] > judgement->limit);

    g_string_append_printf(out, ", %s the %s", is_over ? "over" : "within",
                           judgement->is_cap ? "cap of " : "limit of +");
    if (is_share)
        g_string_append_printf(out, "%s%%",
                               mp_format_plain(&room, judgement->allowance.value, 0).data);
    else
        mp_append_cost(out, "",
                       judgement->limit - (judgement->is_cap ? 0 : judgement->net[MP_BASE]), unit);
    if (is_share && judgement->is_cap)
        mp_append_cost(out, " of the total, ", judgement->limit, unit);
}

static void append_bounds(GString *out, const MpJudgement *judgement, MpUnit unit)
{
    MpInterval bounds = judgement->bounds;

    if (!isnan(judgement->adjusted.estimate)) {
        mp_append_growth(out, "; the true change is at least ", judgement->adjusted.lower,
                         judgement->net[MP_BASE], unit);
    } else if (bounds.lower == bounds.upper) {
        return;
    } else if (!judgement->is_cap) {
        mp_append_change_bounds(out, bounds, judgement->net[MP_BASE], unit);
    } else if (isinf(bounds.upper)) {
        mp_append_cost(out, "; the true figure is at least ", MAX(bounds.lower, 0), unit);
    } else {
        mp_append_cost(out, "; the true figure is between ", MAX(bounds.lower, 0), unit);
        mp_append_cost(out, " and ", bounds.upper, unit);
    }
}

char *mp_judgement_describe(const MpComparison *comparison, const MpJudgement *judgement)
{
    static const char *const REASONS[] = {
        [MP_REASON_OUTLIER] = ". That depends on one run, which was much slower than the others",
        [MP_REASON_NO_BASE] = ". The baseline has nothing that matches",
        [MP_REASON_WORKLOAD] = ". The runs may not have done the same work",
        [MP_REASON_ORDER] =
            ". One build was recorded after the other, and the machine's speed may have changed",
        [MP_REASON_SPEED] =
            ". Some functions grew against the rest, which a faster machine could hide",
        [MP_REASON_TOO_SMALL] = ". That is too small to judge",
    };
    MpUnit unit = mp_quantity_unit(judgement->quantity, comparison->metric.unit);
    g_autofree char *title = mp_judgement_title(comparison, judgement);
    GString *out = g_string_new(title);

    if (judgement->subject != MP_SUBJECT_FUNCTION)
        out->str[0] = g_ascii_toupper(out->str[0]);
    append_figures(out, comparison, judgement, unit);
    append_limit(out, judgement, unit);
    append_bounds(out, judgement, unit);
    if (REASONS[judgement->reason] != NULL)
        g_string_append(out, REASONS[judgement->reason]);
    return mp_end_sentence(out);
}

static GString *next_choice(GString *out)
{
    return g_string_append(out, out->len == 0 ? "To get a verdict, " : "; or ");
}

/* The least whole percentage that these runs would pass. */
static void advise_wider_limit(GString *out, const MpJudgement *judgement)
{
    double base = (double)judgement->net[MP_BASE];
    double growth = (double)judgement->net[MP_NEW] - base;
    double needed = ceil(MAX(growth, judgement->bounds.upper / 2) / base * 100);

    if (!judgement->is_cap && judgement->allowance.is_share &&
        judgement->net[MP_NEW] <= judgement->limit && base > 0 && isfinite(needed) &&
        needed > judgement->allowance.value)
        g_string_append_printf(next_choice(out), "widen the limit to %.0f%%", needed);
}

static void advise_on_noise(GString *out, const MpComparison *comparison,
                            const MpJudgement *judgement)
{
    const MpNoise *noise = comparison->noise;
    const char *whose = judgement->is_cap ? "" : " of each build";
    gboolean of_cost = judgement->quantity <= MP_QUANTITY_INCLUSIVE;

    if (comparison->metric.kind_is_guessed && of_cost)
        g_string_append(
            next_choice(out),
            "say what the figures are, with --exact for counts or --period N for samples");
    if (!noise->is_measured) {
        g_string_append_printf(
            next_choice(out), "give 5 separate runs%s, so that their noise can be measured", whose);
    } else if (judgement->runs_needed != MP_UNKNOWN) {
        mp_append_count(next_choice(out), "record about ", judgement->runs_needed, "run");
        g_string_append(out, whose);
    }
    if (judgement->samples_needed != MP_UNKNOWN) {
        mp_append_count(next_choice(out), "take about ", judgement->samples_needed, "sample");
        g_string_append(out, " in each run");
    }
    if (of_cost && noise->seen_drift > SUSPICIOUS_DRIFT && !comparison->per_iteration)
        g_string_append(next_choice(out),
                        "if the runs did different amounts of work, save each with --iterations");
    if (of_cost && !noise->is_exact &&
        (judgement->runs_needed == MP_UNKNOWN || !noise->is_measured))
        g_string_append(next_choice(out),
                        comparison->metric.kind == MP_KIND_TIMED
                            ? "measure CPU time or instruction counts, which vary less"
                            : "measure instruction counts, which do not vary");
    advise_wider_limit(out, judgement);
}

char *mp_judgement_advise(const MpComparison *comparison, const MpJudgement *judgement)
{
    g_autoptr(GString) out = g_string_new(NULL);

    if (judgement->reason == MP_REASON_NOISE) {
        advise_on_noise(out, comparison, judgement);
    } else if (judgement->reason == MP_REASON_OUTLIER || judgement->reason == MP_REASON_SPEED) {
        g_string_append(next_choice(out), "add more runs");
    } else if (judgement->reason == MP_REASON_ORDER) {
        g_string_append(next_choice(out), "record several runs of the two builds in turn");
    } else if (judgement->reason == MP_REASON_ESTIMATE &&
               judgement->quantity != MP_QUANTITY_LATENCY) {
        g_string_append(next_choice(out),
                        "record stacks; without them this cost is only an estimate");
    } else if (judgement->reason == MP_REASON_ESTIMATE) {
        g_string_append(next_choice(out),
                        "choose a limit that the histogram's buckets are fine enough for");
        advise_wider_limit(out, judgement);
    }
    return out->len > 0 ? mp_end_sentence(g_steal_pointer(&out)) : NULL;
}
