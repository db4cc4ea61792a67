/* The statistics of mprofc history. tests/bench/simulate-history.c has many more trials. */
#include "unit/simulated-history.h"
#include "unit/support.h"

#include "analyze/compare/mp-quantile.h"

#define PROGRAM .functions = 30, .machine_noise = 0.05

enum {
    TRIALS = 20,
    POINTS = 60,
};

TEST(test_selection_agrees_with_counting)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint count = 1; count < 200; count++) {
        double values[200], fraction = g_rand_double(random);

        for (guint i = 0; i < count; i++)
            values[i] = g_rand_int_range(random, 0, count % 2 ? 5 : 1000);

        g_autofree double *reordered = g_memdup2(values, count * sizeof *values);
        double quantile = mp_quantile(reordered, count, fraction);
        guint below = 0, equal = 0, rank = (guint)(fraction * (count - 1));
        for (guint i = 0; i < count; i++) {
            below += values[i] < quantile;
            equal += values[i] == quantile;
        }
        assert_true(below <= rank && rank < below + equal);
    }
}

TEST(test_noise_alone_gives_no_finding)
{
    const Plot rough = { { PROGRAM, .own_noise = 0.05, .hiccups = 0.1 } };

    assert_in_range(simulate_histories((Plot){ { PROGRAM } }, TRIALS).quiet, TRIALS - 1, TRIALS);
    assert_in_range(simulate_histories(rough, 100).quiet, 93, 100);
}

TEST(test_planted_changes_are_found_and_named)
{
    static const Plot PLOTS[] = {
        { { PROGRAM, .f0_growth = 0.25 } },
        { { PROGRAM, .share = 0.7, .f0_growth = -0.2 } },
        { { PROGRAM }, .creep = 0.01 },
        { { PROGRAM, .growth = 0.4 } },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(PLOTS); i++) {
        Tally tally = simulate_histories(PLOTS[i], TRIALS);

        assert_in_range(tally.alone, TRIALS - 1, TRIALS);
        assert_in_range(tally.covered, TRIALS - 3, TRIALS);
    }
}

/* "FROM-TO" for each shift of a series that starts at 1000 and has @rises, with 1% of noise. */
static char *describe_shifts(const double rises[POINTS], GRand *random)
{
    double costs[POINTS], weights[POINTS], level = 1000;
    const MpTrendModel model = { POINTS, weights, 0.001,
                                 .critical = mp_trend_critical(POINTS, TRUE, 1e-3),
                                 .stray_points = 2 };
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < POINTS; i++) {
        weights[i] = 1;
        costs[i] = (level *= 1 + rises[i]) * (1 + 0.01 * random_normal(random));
    }

    g_autoptr(MpTrend) trend = mp_trend_new(&model, costs);
    for (guint i = 0; i < trend->shifts->len; i++)
        g_string_append_printf(text, " %u-%u", mp_trend_shift(trend, i)->from,
                               mp_trend_shift(trend, i)->to);
    return g_string_free(text, FALSE);
}

TEST(test_shapes)
{
    static const struct {
        double rises[POINTS];
        const char *shifts;
    } CASES[] = {
        { { [10] = 0.2, [40] = 0.2 }, " 9-10 39-40" },
        { { [30] = 0.2, [34] = -1.0 / 6 }, " 29-30 33-34" },
        { { [30] = 1, [32] = -0.5 }, "" },
        { { [2] = 0.2, [58] = 0.2 }, " 1-2 57-58" },
        { { [20] = 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, [45] = 0.3 }, " 19-25 44-45" },
        { { [20] = 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0, 0, -0.4 }, " 19-25 27-28" },
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *shifts = describe_shifts(CASES[i].rises, random);

        assert_string_equal(shifts, CASES[i].shifts);
    }
}

/* No function keeps one level, so the first estimate of the speed takes in a part of each step. */
TEST(test_a_step_in_every_function_is_not_blamed_on_the_others)
{
    static const MpMetric SAMPLES = { "samples", { MP_COUNT }, MP_KIND_SAMPLED, .period = 1 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    MpTimeline *timeline = mp_timeline_new(&(MpLoadOptions){ 0 });

    for (guint i = 0; i < 140; i++) {
        g_autoptr(MpProfile) run = mp_profile_new();
        MpMetric *metric = mp_profile_add_metric(run, &SAMPLES);
        double slowness = exp(0.05 * random_normal(random));

        for (guint f = 0; f < 6; f++) {
            char name[] = { (char)('a' + f), '\0' };
            double cost = 20000 * slowness * (i >= 20 * (f + 1) ? 1.4 : 1);

            assert_true(mp_metric_add(metric, MP_COLUMN_SELF,
                                      mp_profile_intern(run, &(MpFunctionKey){ mp_text(name) }),
                                      random_poisson(random, cost)));
        }
        g_ptr_array_add(timeline->points, mp_point_new("point"));
        assert_true(mp_profile_seal(run, NULL));
        assert_true(mp_timeline_add(timeline, mp_timeline_point(timeline, i), run, "run", NULL));
    }

    g_autoptr(MpHistory) history =
        mp_history_new(timeline, &(MpHistoryOptions){ MP_DEFAULT_HISTORY_THRESHOLD }, NULL);
    assert_int_equal(history->findings->len, 6);
    for (guint f = 0; f < 6; f++) {
        const MpFinding *finding = &g_array_index(history->findings, MpFinding, f);
        const MpFindingCause *cause = mp_finding_cause(finding, 0);

        assert_int_equal(finding->shift.to, 20 * (f + 1));
        assert_int_equal(finding->causes->len, 1);
        assert_int_equal(mp_history_name(history, cause->track, FALSE)[0], 'a' + f);
        assert_true(fabs(cause->shift.after / cause->shift.before - 1.4) < 0.015);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_selection_agrees_with_counting),
        cmocka_unit_test(test_noise_alone_gives_no_finding),
        cmocka_unit_test(test_planted_changes_are_found_and_named),
        cmocka_unit_test(test_shapes),
        cmocka_unit_test(test_a_step_in_every_function_is_not_blamed_on_the_others),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
