/* Cycles, propagation and bounds, held to naive methods on seeded random runs. */
#include "unit/random-profiles.h"

#include "model/mp-sum.h"

typedef gboolean Reach[MAX_FUNCTIONS][MAX_FUNCTIONS];

/* Warshall's closure, with @avoided taken out of the graph. */
static void find_reach(const MpProfile *profile, MpFunctionId avoided, Reach reach)
{
    memset(reach, 0, sizeof(Reach));
    for (guint f = 0; f < profile->n_functions; f++)
        reach[f][f] = f != avoided;
    for (guint32 i = 0; i < profile->arcs.count; i++) {
        MpArc arc = profile->arcs.items[i];
        reach[arc.caller][arc.callee] = arc.caller != avoided && arc.callee != avoided;
    }
    for (guint k = 0; k < profile->n_functions; k++) {
        for (guint a = 0; a < profile->n_functions; a++) {
            for (guint b = 0; b < profile->n_functions; b++)
                reach[a][b] |= reach[a][k] && reach[k][b];
        }
    }
}

TEST(cycles_equal_mutual_reachability)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpAnalysis) analysis = analyse(run.graph);
        Reach reach;

        find_reach(run.graph, MP_NONE, reach);
        for (guint a = 0; a < run.count; a++) {
            for (guint b = 0; b < a; b++)
                assert_int_equal(analysis->cycle_of[a] != 0 &&
                                     analysis->cycle_of[a] == analysis->cycle_of[b],
                                 reach[a][b] && reach[b][a]);
        }
    }
}

static double naive_share(const MpProfile *profile, Reach reach, const double *inclusive, MpArc arc)
{
    double whole = 0, calls = 0;

    for (guint f = 0; f < profile->n_functions; f++)
        whole += reach[f][arc.callee] && reach[arc.callee][f] ? inclusive[f] : 0;
    for (guint32 i = 0; i < profile->arcs.count; i++) {
        MpArc other = profile->arcs.items[i];

        if (reach[other.callee][arc.callee] && reach[arc.callee][other.callee] &&
            !reach[other.callee][other.caller])
            calls += (double)other.calls;
    }
    return whole * (double)arc.calls / calls;
}

TEST(propagation_equals_iteration_to_a_fixed_point)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpAnalysis) analysis = analyse(run.graph);
        double inclusive[MAX_FUNCTIONS] = { 0 };
        Reach reach;

        find_reach(run.graph, MP_NONE, reach);
        for (guint step = 0; step < run.count * (run.count + 1); step++) {
            guint f = step % run.count;
            double cost = (double)analysis->self[f];

            for (guint32 i = 0; i < run.graph->arcs.count; i++) {
                MpArc arc = run.graph->arcs.items[i];
                cost += arc.caller == f && !reach[arc.callee][f]
                            ? naive_share(run.graph, reach, inclusive, arc)
                            : 0;
            }
            inclusive[f] = cost;
        }
        for (guint f = 0; f < run.count; f++)
            assert_close(mp_analysis_inclusive(analysis, f), inclusive[f]);
    }
}

TEST(cost_is_conserved)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpAnalysis) analysis = analyse(run.graph);
        guint32 cycle = analysis->cycle_of[0];

        assert_close(cycle != 0 ? analysis->cycles[cycle - 1].inclusive
                                : mp_analysis_inclusive(analysis, 0),
                     mp_profile_metric(run.stacks, 0)->total);
    }
}

TEST(stacks_count_once_for_each_function)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpAnalysis) of_stacks = analyse(run.stacks);
        g_autoptr(MpAnalysis) of_graph = analyse(run.graph);

        assert_int_equal(of_stacks->arcs->count, of_graph->arcs->count);
        for (guint f = 0; f < run.count; f++) {
            assert_close(mp_analysis_inclusive(of_stacks, f), true_inclusive(run.stacks, f));
            assert_int_equal(of_stacks->self[f], of_graph->self[f]);
            assert_int_equal(of_stacks->self_calls[f], of_graph->self_calls[f]);
            assert_true(f == 0 || of_stacks->calls[f] == of_graph->calls[f]);
        }
    }
}

static MpBounds *bound_all(const MpAnalysis *analysis, guint repeats, gboolean with_values)
{
    g_autofree MpFunctionId *all = g_new(MpFunctionId, repeats * analysis->n_functions);

    for (guint i = 0; i < repeats * analysis->n_functions; i++)
        all[i] = i % analysis->n_functions;
    return mp_bounds_new(analysis, all, repeats * analysis->n_functions, with_values);
}

TEST(the_truth_is_within_the_bounds)
{
    guint wrong_estimates = 0;

    for (guint32 seed = 0; seed < 5 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpAnalysis) analysis = analyse(run.graph);
        g_autoptr(MpBounds) bounds = bound_all(analysis, 1, TRUE);
        g_autoptr(MpBounds) marks_of_few = bound_all(analysis, 1, FALSE);
        g_autoptr(MpBounds) marks_of_many = bound_all(analysis, 40, FALSE);

        for (guint f = 0; f < run.count; f++) {
            gint64 truth = true_inclusive(run.stacks, f);
            gboolean wrong = fabsl(mp_analysis_inclusive(analysis, f) - (MpCost)truth) > 0.01L;

            assert_in_range(truth, bounds->proven[f], bounds->most[f]);
            assert_true(bounds->least[f] <= bounds->proven[f]);
            assert_in_range(llroundl(mp_analysis_inclusive(analysis, f)), bounds->least[f],
                            bounds->most[f]);
            assert_true(!wrong || (bounds->is_estimate[f] && marks_of_few->is_estimate[f]));
            assert_int_equal(marks_of_many->is_estimate[f], bounds->is_estimate[f]);
            if (analysis->cycle_of[f] == 0) {
                assert_int_equal(bounds->is_estimate[f], bounds->least[f] != bounds->most[f]);
                assert_int_equal(marks_of_few->is_estimate[f], bounds->is_estimate[f]);
            }
            wrong_estimates += wrong ? 1 : 0;
        }
    }
    assert_true(wrong_estimates > SEEDS);
}

TEST(bounds_are_what_is_dominated_and_what_is_reached)
{
    for (guint32 seed = 0; seed < 5 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);

        assert_true(mp_profile_add_entries(run.graph, 0, 1));

        g_autoptr(MpAnalysis) analysis = analyse(run.graph);
        g_autoptr(MpBounds) bounds = bound_all(analysis, 40, TRUE);
        Reach reach, reach_without;

        find_reach(run.graph, MP_NONE, reach);
        for (guint f = 0; f < run.count; f++) {
            gint64 reached = 0, dominated = 0;

            find_reach(run.graph, f, reach_without);
            for (guint other = 0; other < run.count; other++) {
                reached += reach[f][other] ? analysis->self[other] : 0;
                dominated += !reach_without[0][other] ? analysis->self[other] : 0;
            }
            assert_int_equal(bounds->proven[f], dominated);
            assert_int_equal(bounds->most[f], reached);
        }
    }
}

TEST(measured_calls_bound_the_members_of_a_cycle)
{
    guint exact_members = 0;

    for (guint32 seed = 0; seed < 5 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) profile = measured_graph(&run, FALSE);
        g_autoptr(MpAnalysis) analysis = analyse(profile);
        g_autoptr(MpBounds) bounds = bound_all(analysis, 1, TRUE);

        for (guint f = 0; f < run.count; f++) {
            gint64 truth = true_inclusive(run.stacks, f);
            gint64 listed = (gint64)mp_analysis_inclusive(analysis, f);

            assert_in_range(truth, bounds->least[f], bounds->most[f]);
            assert_in_range(listed, bounds->least[f], bounds->most[f]);
            assert_true(listed == truth || bounds->is_estimate[f]);
            exact_members += bounds->is_estimate[f] && listed == truth && truth > bounds->least[f];
        }
    }
    assert_true(exact_members > SEEDS);
}

/* The same profile, with its functions interned and its arcs added in the other order. */
static MpProfile *reversed(const MpProfile *profile)
{
    MpProfile *copy = start_profile(0, MP_EVIDENCE_ESTIMATED);
    guint32 last = profile->n_functions - 1;

    for (MpFunctionId id = 0; id <= last; id++) {
        MpFunctionKey key = mp_function_key(&profile->functions[last - id]);

        assert_int_equal(mp_profile_intern(copy, &key), id);
        copy->functions[id].category =
            mp_profile_string(copy, mp_text(profile->functions[last - id].category));
        assert_true(
            mp_metric_add(mp_profile_metric(copy, 0), MP_COLUMN_SELF, id,
                          mp_metric_get(mp_profile_metric(profile, 0), MP_COLUMN_SELF, last - id)));
    }
    for (guint32 i = profile->arcs.count; i-- > 0;) {
        MpArc arc = profile->arcs.items[i];
        assert_true(mp_profile_add_arc(
            copy, (MpArc){ last - arc.caller, last - arc.callee, arc.calls }, NULL));
    }
    assert_true(mp_profile_seal(copy, NULL));
    return copy;
}

static void assert_same_output(const MpProfile *a, const MpProfile *b)
{
    const MpWriter *writers[] = { &mp_prof_writer, &mp_json_writer, &mp_text_writer,
                                  &mp_mprof_writer };

    for (gsize i = 0; i < G_N_ELEMENTS(writers); i++) {
        g_autoptr(GString) first = must_write(a, writers[i]);
        g_autoptr(GString) second = must_write(b, writers[i]);

        assert_string_equal(first->str, second->str);
    }
}

TEST(input_order_does_not_matter)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) other = reversed(run.graph);

        assert_same_output(run.graph, other);
    }
}

static MpProfile *saved_and_read(const MpProfile *profile)
{
    g_autoptr(GString) saved = must_write(profile, &mp_prof_writer);

    return must_read(saved->str);
}

TEST(write_then_read_changes_nothing)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) graph = saved_and_read(run.graph);
        g_autoptr(MpProfile) stacks = saved_and_read(run.stacks);

        assert_same_output(run.graph, graph);
        assert_same_output(run.stacks, stacks);
    }
}

static MpProfile *sum_of(const MpProfile *first, const MpProfile *second)
{
    MpProfile *sum = saved_and_read(first);
    g_autoptr(MpProfile) part = saved_and_read(second);

    assert_true(mp_profile_sum(sum, part, "part", NULL) && mp_profile_seal(sum, NULL));
    assert_int_equal(mp_profile_metric(sum, 0)->total,
                     mp_profile_metric(first, 0)->total + mp_profile_metric(second, 0)->total);
    return sum;
}

TEST(summing_is_associative_and_commutative)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) a = random_run(seed), b = random_run(seed + 1), c = random_run(seed + 2);
        gboolean stacks = seed % 4 < 2;
        g_autoptr(MpProfile) ab = sum_of(stacks ? a.stacks : a.graph, stacks ? b.stacks : b.graph);
        g_autoptr(MpProfile) cb = sum_of(stacks ? c.stacks : c.graph, stacks ? b.stacks : b.graph);
        g_autoptr(MpProfile) ab_c = sum_of(ab, stacks ? c.stacks : c.graph);
        g_autoptr(MpProfile) a_cb = sum_of(stacks ? a.stacks : a.graph, cb);

        assert_int_equal(ab_c->runs, 3);
        assert_same_output(ab_c, a_cb);
    }
}

TEST(repeated_arcs_take_no_memory)
{
    enum {
        CALLEES = 100,
        ROUNDS = 5000
    };
    g_autoptr(MpProfile) profile = start_profile(CALLEES, MP_EVIDENCE_ARCS);
    MpMetric *metric = mp_profile_metric(profile, 0);

    for (guint32 i = 0; i < CALLEES * ROUNDS; i++) {
        guint32 index;

        assert_true(mp_profile_add_arc(profile, (MpArc){ 0, i % CALLEES, 2 }, &index));
        assert_true(mp_metric_add(metric, MP_COLUMN_ARC, index, i % CALLEES));
        assert_true(profile->arcs.count < CALLEES * ROUNDS / 10);
    }
    assert_true(mp_profile_seal(profile, NULL));
    assert_int_equal(profile->arcs.count, CALLEES);
    for (guint32 i = 0; i < CALLEES; i++) {
        assert_int_equal(profile->arcs.items[i].calls, 2 * ROUNDS);
        assert_int_equal(mp_metric_get(metric, MP_COLUMN_ARC, i), i * ROUNDS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycles_equal_mutual_reachability),
        cmocka_unit_test(propagation_equals_iteration_to_a_fixed_point),
        cmocka_unit_test(cost_is_conserved),
        cmocka_unit_test(stacks_count_once_for_each_function),
        cmocka_unit_test(the_truth_is_within_the_bounds),
        cmocka_unit_test(bounds_are_what_is_dominated_and_what_is_reached),
        cmocka_unit_test(measured_calls_bound_the_members_of_a_cycle),
        cmocka_unit_test(input_order_does_not_matter),
        cmocka_unit_test(write_then_read_changes_nothing),
        cmocka_unit_test(summing_is_associative_and_commutative),
        cmocka_unit_test(repeated_arcs_take_no_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
