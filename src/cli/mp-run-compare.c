#include "cli/mp-run-compare.h"

#include "cli/mp-destination.h"
#include "cli/mp-read-options.h"
#include "cli/mp-run-session.h"
#include "cli/mp-run-status.h"
#include "run/mp-sequential.h"

enum {
    DIFF_ROUNDS = 10,
    ROUNDS_TO_REPEAT = 2, /* they show whether counts are the same in every run */
};

typedef struct {
    const MpRunRequest *request;
    MpSession *session;
    MpSide *sides[MP_N_SIDES];   /* the base may be NULL */
    GArray *elapsed[MP_N_SIDES]; /* double: the seconds of each run */
    guint rounds, last_look;
    MpSequence sequence;
    MpComparison *comparison; /* of the latest look */
    MpGate *gate;
} Rounds;

static void clear_rounds(Rounds *rounds)
{
    g_clear_pointer(&rounds->gate, mp_gate_free);
    g_clear_pointer(&rounds->comparison, mp_comparison_free);
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        g_clear_pointer(&rounds->sides[id], mp_side_free);
        g_array_unref(rounds->elapsed[id]);
    }
    g_clear_pointer(&rounds->session, mp_session_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rounds, clear_rounds)

static gboolean assign_commands(const MpRunRequest *request, const char *texts[MP_N_SIDES],
                                GError **error)
{
    guint count = g_strv_length((char **)request->operands);
    gboolean has_tree = request->run->base != NULL;
    gboolean has_budget = request->limits != NULL && request->limits->budget != NULL;

    if (count != 2 && !(count == 1 && (has_tree || has_budget)))
        return mp_fail(error, MP_ERROR_USAGE,
                       "--run: expected two commands, or --base and one, each in one word such as "
                       "'./prog input'; found %u word%s",
                       count, mp_plural(count));
    if (count == 2 && has_tree)
        return mp_fail(error, MP_ERROR_USAGE,
                       "--base: expected one command in one word, such as './prog input'; found 2");
    texts[MP_BASE] = count == 2 || has_tree ? request->operands[0] : NULL;
    texts[MP_NEW] = request->operands[count - 1];
    return TRUE;
}

static gboolean add_run(Rounds *rounds, MpSideId id, GError **error)
{
    const MpLoadOptions *load = rounds->request->load;
    MpSide *side = rounds->sides[id];

    if (side == NULL)
        return TRUE;

    g_autoptr(MpProfile) run = mp_session_measure(rounds->session, id, error);
    if (run == NULL)
        return FALSE;

    double seconds = (double)(run->origin.end - run->origin.start) / 1e9;
    g_array_append_val(rounds->elapsed[id], seconds);
    return mp_check_metric_option(run, load->metric, error) &&
           mp_side_add(side, g_steal_pointer(&run), side->title, load, error);
}

static double sum_of_totals(const MpSide *side)
{
    double sum = 0;

    for (guint i = 0; side != NULL && i < side->observations->len; i++)
        sum += mp_side_observation(side, i)->total;
    return sum;
}

static void show_progress(const Rounds *rounds, gboolean notable)
{
    g_autoptr(GString) estimate = g_string_new(NULL);
    double base = sum_of_totals(rounds->sides[MP_BASE]);
    const MpComparison *last = rounds->comparison;

    if (base > 0)
        g_string_printf(estimate, ": %+.1f%% so far",
                        (sum_of_totals(rounds->sides[MP_NEW]) / base - 1) * 100);
    if (base > 0 && last != NULL && last->total[MP_BASE] > 0)
        g_string_append_printf(estimate, "; between %+.1f%% and %+.1f%% after round %u",
                               last->total_bounds.lower / (double)last->total[MP_BASE] * 100,
                               last->total_bounds.upper / (double)last->total[MP_BASE] * 100,
                               rounds->last_look);
    mp_status_show(notable, "round %u, %.0f s%s", rounds->rounds,
                   (double)(g_get_monotonic_time() - rounds->session->start) / G_USEC_PER_SEC,
                   estimate->str);
}

static gboolean counts_repeat(const Rounds *rounds)
{
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        const MpSide *side = rounds->sides[id];
        const MpMetric *metric =
            side != NULL ? mp_profile_find_metric(side->profile, side->metric_name) : NULL;

        if (side != NULL &&
            (metric->kind != MP_KIND_EXACT ||
             sum_of_totals(side) != mp_side_observation(side, 0)->total * side->observations->len))
            return FALSE;
    }
    return TRUE;
}

static gboolean look(Rounds *rounds, gboolean is_last, GError **error)
{
    const MpRunRequest *request = rounds->request;
    MpComparisonOptions options = request->comparison;
    g_autoptr(MpSide) base = NULL;

    g_clear_pointer(&rounds->gate, mp_gate_free);
    g_clear_pointer(&rounds->comparison, mp_comparison_free);
    if (rounds->sides[MP_BASE] != NULL &&
        (base = mp_side_copy(rounds->sides[MP_BASE], error)) == NULL)
        return FALSE;

    MpSide *new_side = mp_side_copy(rounds->sides[MP_NEW], error);
    if (new_side == NULL)
        return FALSE;
    options.paired = base != NULL;
    rounds->last_look = rounds->rounds;
    rounds->comparison = mp_comparison_new(g_steal_pointer(&base), new_side, &options, error);
    if (rounds->comparison == NULL || request->limits == NULL)
        return rounds->comparison != NULL;

    MpLimits limits = *request->limits;
    limits.rates = mp_sequence_spend(&rounds->sequence, rounds->rounds, is_last);

    /* Somebody who names a metric, or filters the profile, asks about only that. */
    if (options.paired && request->load->metric == NULL &&
        !mp_profile_is_narrowed(rounds->sides[MP_NEW]->profile))
        memcpy(limits.elapsed, rounds->elapsed, sizeof limits.elapsed);
    rounds->gate = mp_gate_new(rounds->comparison, &limits, error);
    return rounds->gate != NULL;
}

/* Whether the round that has just ended is the last, whatever a look at it shows. */
static gboolean is_last_round(const Rounds *rounds, gboolean is_out_of_time)
{
    gint64 wanted = rounds->request->run->runs;

    if (wanted > 0)
        return rounds->rounds >= wanted || is_out_of_time;
    if (rounds->rounds < ROUNDS_TO_REPEAT)
        return is_out_of_time && !counts_repeat(rounds);
    return is_out_of_time || counts_repeat(rounds) ||
           (rounds->request->limits == NULL && rounds->rounds >= DIFF_ROUNDS);
}

static gboolean run_rounds(Rounds *rounds, GError **error)
{
    gboolean is_sequential = rounds->request->limits != NULL && rounds->request->run->runs == 0;

    for (;;) {
        MpSideId first = mp_sequence_first(rounds->rounds++);
        if (!add_run(rounds, first, error) || !add_run(rounds, MP_NEW - first, error))
            return FALSE;

        gboolean is_out_of_time = mp_session_is_out_of_time(rounds->session, rounds->rounds);
        gboolean is_last = is_last_round(rounds, is_out_of_time);
        gboolean looks =
            is_last || (is_sequential && mp_sequence_is_due(&rounds->sequence, rounds->rounds));
        if (looks && !look(rounds, is_last, error))
            return FALSE;
        show_progress(rounds, looks);
        if (looks && (rounds->gate == NULL || mp_gate_is_settled(rounds->gate)))
            return TRUE;
        if (is_last && is_out_of_time)
            mp_warn(rounds->comparison->warnings, "out-of-time",
                    "the time was up after %u round%s; --max-time allows more", rounds->rounds,
                    mp_plural(rounds->rounds));
        if (is_last)
            return TRUE;
    }
}

static MpComparison *compare(const MpRunRequest *request, MpGate **out_gate, GError **error)
{
    g_auto(Rounds) rounds = { request, .elapsed = { g_array_new(FALSE, FALSE, sizeof(double)),
                                                    g_array_new(FALSE, FALSE, sizeof(double)) } };
    const char *texts[MP_N_SIDES] = { NULL };

    if (!assign_commands(request, texts, error) ||
        (rounds.session = mp_session_new(request->run, texts, request->read, error)) == NULL)
        return NULL;
    for (MpSideId id = 0; id < MP_N_SIDES; id++)
        rounds.sides[id] = texts[id] != NULL ? mp_side_new(rounds.session->titles[id]) : NULL;
    if (!run_rounds(&rounds, error))
        return NULL;

    const MpStore *store = rounds.session->store;
    mp_status_clear();
    if (store != NULL && texts[MP_BASE] != NULL)
        mp_print_message("saved; to look again: mprofc diff %s-base-* --vs %s-new-*", store->prefix,
                         store->prefix);
    *out_gate = g_steal_pointer(&rounds.gate);
    return g_steal_pointer(&rounds.comparison);
}

MpComparison *mp_run_compare(const MpRunRequest *request, MpGate **out_gate, GError **error)
{
    MpComparison *comparison = compare(request, out_gate, error);

    mp_status_show_output(*error);
    return comparison;
}
