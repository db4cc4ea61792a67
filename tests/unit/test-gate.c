/* The gate's statistics: against textbook values, as properties, and as simulated error rates. */
#include "unit/support.h"

#include "analyze/compare/mp-speed.h"
#include "unit/simulated-runs.h"

enum {
    MAX_RUNS = 32
};

/* Against published tables of t, to their three decimals. */
TEST(test_critical_values)
{
    static const struct {
        double alpha, df, want;
    } cases[] = {
        { 0.05, 1, 6.314 },     { 0.05, 2, 2.920 },        { 0.05, 8.9, 1.860 },
        { 0.025, 3, 3.182 },    { 0.025, 30, 2.042 },      { 0.001, 5, 5.893 },
        { 0.0005, 120, 3.373 }, { 0.05, INFINITY, 1.645 }, { 0.001, INFINITY, 3.090 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        double got = mp_critical_value(&(MpCritical){ cases[i].alpha }, cases[i].df);
        assert_close(round(got * 1000) / 1000, cases[i].want);
    }
}

static MpSeries series_of(const double *values, guint count)
{
    MpSeries series = { .items = g_new(MpMeasurement, count), .count = count };

    for (guint i = 0; i < count; i++)
        series.mean += values[i] / count;
    for (guint i = 0; i < count; i++)
        series.items[i] = (MpMeasurement){ values[i] - series.mean, 1.0 / count, 1 };
    return series;
}

/* Both have a variance of 100, so the margin is t(2) sqrt(200 / 3). */
TEST(test_the_plain_margin_is_banerjees)
{
    static const double VALUES[] = { 990, 1000, 1010 };
    g_auto(MpChange) change = { series_of(VALUES, 3), series_of(VALUES, 3) };

    assert_true(fabs(mp_change_margin(&change, &(MpCritical){ 0.025 }) - 4.3027 * sqrt(200.0 / 3)) <
                0.001);
}

static void fill_with_noise(double *values, guint count, GRand *random)
{
    for (guint i = 0; i < count; i++)
        values[i] = 1000 + 10 * random_normal(random);
}

/* With no true change, each bound must exclude 0 at most alpha of the time, within two errors. */
TEST(test_bounds_keep_their_error_rates)
{
    static const struct {
        guint before, after;
        gboolean paired;
    } cases[] = { { 3, 3 },   { 5, 5 },       { 3, 12 },       { 20, 3 },
                  { 12, 12 }, { 9, 9, TRUE }, { 16, 16, TRUE } };
    const guint trials = 1500;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    MpCritical level = { 0.025 };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        guint too_high = 0, too_low = 0;

        for (guint trial = 0; trial < trials; trial++) {
            double before[MAX_RUNS], after[MAX_RUNS];

            fill_with_noise(before, cases[i].before, random);
            fill_with_noise(after, cases[i].after, random);

            g_auto(MpChange)
                change = { series_of(before, cases[i].before), series_of(after, cases[i].after),
                           .paired = cases[i].paired };
            double estimate = mp_change_estimate(&change);
            if (estimate > 0)
                too_high += estimate > mp_change_margin_below(&change, &level) ? 1 : 0;
            else
                too_low += -estimate > mp_change_margin_above(&change, &level) ? 1 : 0;
        }
        if (MAX(too_high, too_low) > trials * level.alpha + 2 * sqrt(trials * level.alpha))
            fail_msg("case %zu: wrong %u and %u times in %u", i, too_high, too_low, trials);
    }
}

static MpSide *side_of(const double *totals, guint count)
{
    MpSide *side = mp_side_new("side");

    for (guint i = 0; i < count; i++) {
        g_autofree char *text =
            g_strdup_printf("mprofc-profile 1\nmetric\tt\tnanoseconds\ttimed\tnone\n"
                            "function\t1\tf\nself\t1\t%.0f\nend\n",
                            totals[i] * 1000);
        must_add(side, must_read(text));
    }
    return side;
}

/* Takes both sides. */
static MpVerdict judge_sides(MpSide *base, MpSide *new_side, MpErrorRates rates)
{
    g_autoptr(MpComparison) comparison =
        mp_comparison_new(base, new_side, &(MpComparisonOptions){ .drift = 0.1 }, NULL);
    g_autoptr(MpGate) gate = mp_gate_new(comparison, &(MpLimits){ .rates = rates }, NULL);

    return gate->verdict;
}

static MpVerdict judge(const double *before, const double *after, guint count)
{
    return judge_sides(side_of(before, count), side_of(after, count), (MpErrorRates){ 0 });
}

TEST(test_verdicts)
{
    static const struct {
        double before[5], after[5];
        MpVerdict want;
    } cases[] = {
        { { 100, 101, 99, 100, 100 }, { 104, 105, 103, 104, 104 }, MP_VERDICT_PASS },
        { { 100, 101, 99, 100, 100 }, { 106, 107, 105, 106, 106 }, MP_VERDICT_REGRESSED },
        { { 100, 120, 80, 110, 90 }, { 100, 120, 80, 110, 90 }, MP_VERDICT_INCONCLUSIVE },
        { { 100, 101, 99, 100, 100 }, { 130, 131, 129, 130, 900 }, MP_VERDICT_REGRESSED },
        { { 100, 101, 99, 100, 100 }, { 102, 103, 101, 102, 200 }, MP_VERDICT_INCONCLUSIVE },
        { { 100, 101, 99, 100, 110 }, { 106, 107, 105, 106, 106 }, MP_VERDICT_INCONCLUSIVE },
        { { 100, 101, 99, 100, 200 }, { 115, 116, 114, 115, 115 }, MP_VERDICT_INCONCLUSIVE },
        { { 100, 101, 99, 100, 200 }, { 100, 101, 99, 100, 100 }, MP_VERDICT_PASS },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (judge(cases[i].before, cases[i].after, 5) != cases[i].want)
            fail_msg("case %zu is not %s", i, mp_verdict_name(cases[i].want));
    }
}

TEST(test_a_slower_new_run_never_softens_the_verdict)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    guint seen[MP_VERDICT_REGRESSED + 1] = { 0 };

    for (guint trial = 0; trial < 150; trial++) {
        guint count = 1 + trial % 6;
        double before[MAX_RUNS], after[MAX_RUNS];
        MpVerdict last = MP_VERDICT_PASS;

        fill_with_noise(before, count, random);
        for (guint i = 0; i < count; i++)
            after[i] = 900 + trial + 30 * random_normal(random);
        for (guint step = 0; step < 8; step++) {
            MpVerdict verdict = judge(before, after, count);

            assert_true(verdict >= last);
            seen[last = verdict]++;
            after[g_rand_int_range(random, 0, (gint32)count)] *= step % 4 == 3 ? 2 : 1.06;
        }
    }
    assert_true(seen[MP_VERDICT_PASS] > 50 && seen[MP_VERDICT_INCONCLUSIVE] > 50 &&
                seen[MP_VERDICT_REGRESSED] > 50);
}

TEST(test_a_hiccup_in_the_base_never_makes_a_pass)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (guint trial = 0; trial < 300; trial++) {
        guint count = 3 + trial % 4;
        double before[MAX_RUNS], after[MAX_RUNS];

        fill_with_noise(before, count, random);
        for (guint i = 0; i < count; i++)
            after[i] = 1100 + 10 * random_normal(random);
        before[0] *= g_rand_double_range(random, 1, 1.2 + trial % 3);
        assert_int_not_equal(judge(before, after, count), MP_VERDICT_PASS);
    }
}

TEST(test_runs_can_be_added_after_a_verdict)
{
    static const double BEFORE[] = { 100, 102, 98, 101, 99, 100, 100, 102, 98 };
    g_autoptr(MpSide) base = mp_side_new("base");
    g_autoptr(MpSide) new_side = mp_side_new("new");
    guint decided[2] = { 0 };

    for (guint run = 0; run < G_N_ELEMENTS(BEFORE); run++) {
        double after = BEFORE[run] + 8;
        g_autoptr(MpSide) one = side_of(&BEFORE[run], 1);
        g_autoptr(MpSide) other = side_of(&after, 1);

        must_add(base, g_steal_pointer(&one->profile));
        must_add(new_side, g_steal_pointer(&other->profile));
        for (guint strict = 0; strict < 2; strict++) {
            MpVerdict verdict = judge_sides(mp_side_copy(base, NULL), mp_side_copy(new_side, NULL),
                                            (MpErrorRates){ strict ? 1e-4 : 0 });

            if (verdict == MP_VERDICT_REGRESSED && decided[strict] == 0)
                decided[strict] = run + 1;
        }
    }
    assert_true(decided[0] > MP_RUNS_TO_MEASURE && decided[1] > decided[0]);
}

/* The hottest function doubles in the last two runs, and must not be taken for the machine. */
TEST(test_speeds_are_what_most_functions_agree_on)
{
    static const double SLOWNESS[] = { 1, 1.3, 0.9, 1.1 };
    g_autoptr(MpSpeeds) speeds = mp_speeds_new(4);

    for (guint function = 0; function < 5; function++) {
        double costs[4];

        for (guint run = 0; run < 4; run++)
            costs[run] = SLOWNESS[run] * (function > 0 ? 100 * function : run < 2 ? 9000 : 18000);
        if (function == 3)
            assert_null(mp_speeds_estimate(speeds));
        assert_true(mp_speeds_add(speeds, costs, INFINITY, 0.1));
    }

    g_autofree double *slowness = mp_speeds_estimate(speeds);
    for (guint run = 0; run < 4; run++)
        assert_true(fabs(slowness[run] / slowness[0] - SLOWNESS[run]) < 1e-6);
}

/* make bench has more scenarios, with ten times the trials. */
TEST(test_simulated_verdicts)
{
    assert_true(
        simulate((Scenario){ 5, 30, .machine_noise = 0.02 }, 100).verdicts[MP_VERDICT_PASS] >= 95);
    assert_true(simulate((Scenario){ 5, 30, .machine_noise = 0.3, .own_noise = 0.2 }, 100)
                    .verdicts[MP_VERDICT_REGRESSED] <= 2);
    assert_true(simulate((Scenario){ 5, 30, .machine_noise = 0.1, .f0_growth = 1 }, 100).named >=
                95);
    assert_true(
        simulate((Scenario){ .share = 0.7, .machine_noise = 0.1, .f0_growth = 1.0 / 7 }, 100)
            .named >= 97);
    assert_true(simulate((Scenario){ 5, 30, .machine_noise = 0.1, .growth = 0.12 }, 100)
                    .verdicts[MP_VERDICT_PASS] <= 5);
    assert_true(simulate((Scenario){ 5, 30, .machine_noise = 0.1, .most_growth = -0.15 }, 100)
                    .verdicts[MP_VERDICT_REGRESSED] <= 2);
    assert_true(
        simulate((Scenario){ 12, 10, .machine_noise = 0.02, .pair_noise = 0.2, .paired = TRUE },
                 100)
            .verdicts[MP_VERDICT_PASS] >= 95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_critical_values),
        cmocka_unit_test(test_the_plain_margin_is_banerjees),
        cmocka_unit_test(test_bounds_keep_their_error_rates),
        cmocka_unit_test(test_verdicts),
        cmocka_unit_test(test_a_slower_new_run_never_softens_the_verdict),
        cmocka_unit_test(test_a_hiccup_in_the_base_never_makes_a_pass),
        cmocka_unit_test(test_runs_can_be_added_after_a_verdict),
        cmocka_unit_test(test_speeds_are_what_most_functions_agree_on),
        cmocka_unit_test(test_simulated_verdicts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
