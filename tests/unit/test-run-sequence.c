/* The sequential rule of check --run, on simulated runs. */
#include "unit/support.h"

#include "run/mp-sequential.h"
#include "unit/simulated-runs.h"

TEST(test_the_order_is_balanced)
{
    guint base_first = 0;

    for (guint round = 0; round < 100; round++) {
        base_first += mp_sequence_first(round) == MP_BASE;
        if (round % 2 == 1)
            assert_int_equal(2 * base_first, round + 1);
    }
}

TEST(test_the_looks_spend_just_the_error_rates)
{
    for (guint last = 1; last < 300; last++) {
        MpSequence sequence = { 0 };
        MpErrorRates sum = { 0 };

        for (guint rounds = 1; rounds <= last; rounds++) {
            if (rounds < last && !mp_sequence_is_due(&sequence, rounds))
                continue;

            MpErrorRates rates = mp_sequence_spend(&sequence, rounds, rounds == last);
            assert_true(rates.alpha > 0 && rates.beta > 0);
            sum.alpha += rates.alpha;
            sum.beta += rates.beta;
        }
        assert_float_equal(sum.alpha, MP_DEFAULT_ALPHA, 1e-8);
        assert_float_equal(sum.beta, MP_DEFAULT_BETA, 1e-8);
    }
}

typedef struct {
    Scenario scenario; /* its runs are the most that the time allows */
    double limit;      /* in percent */
    gboolean is_naive; /* it looks after every round, at the whole error rates */
    double waiting;    /* what the new build's time on the clock grows by */
} Trial;

static MpVerdict run_trial(const Trial *trial, GRand *random)
{
    const Scenario *scenario = &trial->scenario;
    g_autoptr(MpSide) base = mp_side_new("base");
    g_autoptr(MpSide) new_side = mp_side_new("new");
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(double));
    MpLimits limits = { .max_increase = { .value = trial->limit, .is_share = TRUE },
                        .elapsed = { before, after } };
    MpSequence sequence = { 0 };

    for (guint rounds = 1;; rounds++) {
        double slowness = exp(scenario->pair_noise * random_normal(random));
        gboolean is_last = rounds == scenario->runs;

        must_add(base, simulate_run(scenario, MP_BASE, slowness, random, NULL));
        must_add(new_side, simulate_run(scenario, MP_NEW, slowness, random, NULL));
        for (MpSideId id = 0; id < MP_N_SIDES; id++) {
            double seconds = (id == MP_NEW ? 1 + trial->waiting : 1) *
                             exp(scenario->machine_noise * random_normal(random));

            g_array_append_val(limits.elapsed[id], seconds);
        }
        if (!trial->is_naive && !is_last && !mp_sequence_is_due(&sequence, rounds))
            continue;
        if (!trial->is_naive)
            limits.rates = mp_sequence_spend(&sequence, rounds, is_last);

        g_autoptr(MpComparison) comparison =
            mp_comparison_new(mp_side_copy(base, NULL), mp_side_copy(new_side, NULL),
                              &(MpComparisonOptions){ .drift = 0.1, .paired = TRUE }, NULL);
        g_autoptr(MpGate) gate = mp_gate_new(comparison, &limits, NULL);
        if (is_last || mp_gate_is_settled(gate))
            return gate->verdict;
    }
}

static guint count_verdicts(Trial trial, MpVerdict verdict, guint trials)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1983);
    guint count = 0;

    trial.scenario.samples = 20000;
    trial.scenario.share = 0.1;
    for (guint i = 0; i < trials; i++)
        count += run_trial(&trial, random) == verdict;
    print_message("# %s in %u of %u trials\n", mp_verdict_name(verdict), count, trials);
    return count;
}

/* The worst case: with a limit far below the noise, no pass ends a trial early. */
TEST(test_looking_again_does_not_raise_false_alarms)
{
    Trial trial = { { 30, 2, .machine_noise = 0.1 }, .limit = 0.01 };

    assert_true(count_verdicts(trial, MP_VERDICT_REGRESSED, 600) <= 600 * MP_DEFAULT_ALPHA);

    /* The simulation can see the fault. */
    trial.is_naive = TRUE;
    assert_true(count_verdicts(trial, MP_VERDICT_REGRESSED, 100) > 100 * MP_DEFAULT_ALPHA);
}

TEST(test_looking_again_does_not_pass_twice_the_limit)
{
    const Trial trial = { { 30, 2, .machine_noise = 0.1, .growth = 0.1 }, .limit = 5 };

    assert_true(count_verdicts(trial, MP_VERDICT_PASS, 500) <= 500 * MP_DEFAULT_BETA);
}

TEST(test_enough_rounds_give_the_right_verdict)
{
    Trial trial = { { 100, 8, .machine_noise = 0.05, .pair_noise = 0.2 }, .limit = 5 };

    assert_true(count_verdicts(trial, MP_VERDICT_PASS, 100) >= 95);
    trial.scenario.f0_growth = 1;
    assert_true(count_verdicts(trial, MP_VERDICT_REGRESSED, 100) >= 95);
}

TEST(test_waiting_longer_is_no_pass)
{
    Trial trial = { { 30, 8, .machine_noise = 0.02 }, .limit = 5, .waiting = 0.3 };

    assert_int_equal(count_verdicts(trial, MP_VERDICT_INCONCLUSIVE, 20), 20);
    trial.waiting = 0.05;
    assert_int_equal(count_verdicts(trial, MP_VERDICT_PASS, 20), 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_order_is_balanced),
        cmocka_unit_test(test_the_looks_spend_just_the_error_rates),
        cmocka_unit_test(test_looking_again_does_not_raise_false_alarms),
        cmocka_unit_test(test_looking_again_does_not_pass_twice_the_limit),
        cmocka_unit_test(test_enough_rounds_give_the_right_verdict),
        cmocka_unit_test(test_waiting_longer_is_no_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
