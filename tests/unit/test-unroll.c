#include "analyze/mp-unroll.h"
#include "unit/random-profiles.h"

static MpProfile *new_graph(MpEvidence evidence, guint32 n_functions)
{
    MpProfile *profile = mp_profile_new();

    profile->counts_calls = TRUE;
    mp_profile_add_metric(
        profile, &(MpMetric){ .name = "t", .unit = { MP_COUNT, 0 }, .evidence = evidence });
    for (guint32 i = 0; i < n_functions; i++) {
        MpNumberText room;

        mp_profile_intern(profile, &(MpFunctionKey){ .symbol = mp_format_integer(&room, i) });
    }
    return profile;
}

static void add_self(MpProfile *profile, MpFunctionId function, gint64 cost)
{
    assert_true(mp_metric_add(mp_profile_metric(profile, 0), MP_COLUMN_SELF, function, cost));
}

static void add_arc(MpProfile *profile, MpArc arc, gint64 cost)
{
    guint32 index;

    assert_true(mp_profile_add_arc(profile, arc, &index));
    assert_true(mp_metric_add(mp_profile_metric(profile, 0), MP_COLUMN_ARC, index, cost));
}

static gboolean was_called(const MpAnalysis *analysis, MpFunctionId caller, MpFunctionId callee)
{
    const MpArcs *arcs = analysis->arcs;

    for (guint32 i = arcs->first[caller]; i < arcs->first[caller + 1]; i++) {
        if (arcs->items[i].callee == callee)
            return arcs->items[i].calls > 0 ||
                   mp_metric_get(analysis->metric, MP_COLUMN_ARC, i) != 0;
    }
    return FALSE;
}

/*
 * Checks the size, that every step is a real call, the self costs and, unless @tolerance is
 * negative, that each inclusive cost is within that much, and one unit of rounding for each
 * function.
 */
static void check_tree(MpProfile *profile, guint32 max_nodes, double tolerance)
{
    assert_true(mp_profile_seal(profile, NULL));

    const MpMetric *metric = mp_profile_metric(profile, 0);
    g_autoptr(MpAnalysis) analysis = mp_analysis_new(profile, metric);
    g_autoptr(MpCallTree) tree = mp_call_tree_new(analysis, max_nodes);
    g_autofree gint64 *sums = mp_stacks_subtree_sums(&tree->stacks, &tree->costs);
    g_autofree gint64 *self = g_new0(gint64, profile->n_functions);
    g_autofree double *inclusive = g_new0(double, profile->n_functions);

    assert_in_range(tree->stacks.count, 1, 1 + max_nodes + 2 * profile->n_functions);
    assert_int_equal(sums[0], metric->total);
    for (MpNodeId id = 1; id < tree->stacks.count; id++) {
        MpNode node = tree->stacks.nodes[id];

        if (node.parent != 0 && profile->n_functions < 100)
            assert_true(was_called(analysis, tree->stacks.nodes[node.parent].item, node.item));
        self[tree->stacks.nodes[id].item] += mp_column_get(&tree->costs, id);
        inclusive[tree->stacks.nodes[id].item] += (double)sums[id];
    }
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        double want = (double)mp_analysis_inclusive(analysis, id);

        assert_int_equal(self[id], analysis->self[id]);
        if (tolerance >= 0 && fabs(inclusive[id] - want) > tolerance + profile->n_functions)
            fail_msg("function %u has %.0f, not %.0f", id, inclusive[id], want);
    }
}

/* Measured arcs get any costs at all, as a damaged file's may have. */
static MpProfile *random_graph(guint32 seed, MpEvidence evidence, gboolean acyclic)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int count = g_rand_int_range(random, 1, 16);
    MpProfile *profile = new_graph(evidence, (guint32)count);

    for (int i = 0; i < count; i++) {
        gint64 cost = g_rand_int_range(random, acyclic ? 0 : -2, 8);

        add_self(profile, (guint32)i,
                 cost * ((gint64)1 << g_rand_int_range(random, 0, acyclic ? 30 : 55)));
        if (g_rand_int_range(random, 0, 5) == 0)
            assert_true(mp_profile_add_entries(profile, (guint32)i, 3));
    }
    for (int i = g_rand_int_range(random, 0, 4 * count); i > 0; i--) {
        guint32 a = (guint32)g_rand_int_range(random, 0, count);
        guint32 b = (guint32)g_rand_int_range(random, 0, count);

        add_arc(profile,
                (MpArc){ acyclic ? MIN(a, b) : a, acyclic ? MAX(a, b) : b,
                         g_rand_int_range(random, 0, 9) },
                evidence == MP_EVIDENCE_ARCS ? g_rand_int_range(random, -9, 1 << 30) : 0);
    }
    return profile;
}

TEST(test_self_costs_are_kept_in_any_graph_at_any_size)
{
    static const MpEvidence kinds[] = { MP_EVIDENCE_NONE, MP_EVIDENCE_ESTIMATED, MP_EVIDENCE_ARCS };

    for (guint32 seed = 0; seed < 3000; seed++) {
        g_autoptr(MpProfile) profile = random_graph(seed, kinds[seed % 3], seed % 2 == 1);

        mp_profile_metric(profile, 0)->unattributed = seed % 5;
        check_tree(profile, seed % 40, -1);
    }
}

TEST(test_inclusive_costs_are_kept_without_cycles)
{
    for (guint32 seed = 0; seed < 1000; seed++) {
        g_autoptr(MpProfile) profile = random_graph(seed, MP_EVIDENCE_ESTIMATED, TRUE);

        check_tree(profile, 100000, 1000);
    }
}

/* The graph does not hold enough to find the true stacks, but its figures must agree. */
TEST(test_measured_inclusive_costs_are_kept_in_cycles)
{
    guint members = 0, far_out = 0;

    for (guint32 seed = 1; seed < 4 * SEEDS; seed += 2) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) profile = measured_graph(&run, TRUE);

        assert_true(mp_profile_add_entries(profile, 0, 1));

        g_autoptr(MpAnalysis) analysis = analyse(profile);
        g_autoptr(MpCallTree) tree = mp_call_tree_new(analysis, 100000);
        for (guint f = 0; f < run.count; f++) {
            gint64 error = -true_inclusive(run.stacks, f);

            for (MpNodeId id = 1; id < tree->stacks.count; id++)
                error += stack_has(&tree->stacks, id, f) ? mp_column_get(&tree->costs, id) : 0;
            members += analysis->cycle_of[f] != 0;
            far_out += ABS(error) > analysis->metric->total / 100;
        }
    }
    assert_true(members > 4 * SEEDS);
    assert_in_range(far_out, 0, members / 100);
}

TEST(test_measured_arcs_decide_the_shares)
{
    g_autoptr(MpProfile) profile = new_graph(MP_EVIDENCE_ARCS, 4);

    add_self(profile, 3, 100);
    add_arc(profile, (MpArc){ 0, 1, 1 }, 10);
    add_arc(profile, (MpArc){ 0, 2, 1 }, 90);
    add_arc(profile, (MpArc){ 1, 3, 99 }, 10);
    add_arc(profile, (MpArc){ 2, 3, 1 }, 90);
    assert_true(mp_profile_seal(profile, NULL));

    g_autoptr(GString) written = must_write(profile, &mp_folded_writer);
    assert_true(g_str_has_suffix(written->str, "\n0;1;3 10\n0;2;3 90\n"));
}

/* Each of two functions calls both of the next two, which makes 2^40 paths to all the cost. */
TEST(test_pooling_favours_no_caller)
{
    enum {
        COUNT = 80,
        COST = 1000000000
    };
    g_autoptr(MpProfile) profile = new_graph(MP_EVIDENCE_ESTIMATED, COUNT);

    for (guint32 i = 0; i + 2 < COUNT; i++) {
        add_arc(profile, (MpArc){ i, (i | 1) + 1, 1 }, 0);
        add_arc(profile, (MpArc){ i, (i | 1) + 2, 1 }, 0);
    }
    add_self(profile, COUNT - 1, COST / 2);
    add_self(profile, COUNT - 2, COST / 2);
    check_tree(profile, 50000, COST * 0.1);
}

/* Going through every pair of a caller and a callee would take minutes. */
TEST(test_function_with_many_callers_and_callees)
{
    enum {
        SIDE = 100000
    };
    g_autoptr(MpProfile) profile = new_graph(MP_EVIDENCE_ESTIMATED, 2 * SIDE + 1);

    for (guint32 i = 1; i <= SIDE; i++) {
        add_arc(profile, (MpArc){ i, 0, 1 }, 0);
        add_arc(profile, (MpArc){ 0, SIDE + i, 1 }, 0);
        add_self(profile, SIDE + i, 1000);
    }
    check_tree(profile, 200000, -1);
}

static MpProfile *new_chain(guint32 length)
{
    MpProfile *profile = new_graph(MP_EVIDENCE_ESTIMATED, length);

    for (guint32 i = 0; i < length; i++) {
        add_self(profile, i, 3);
        if (i > 0)
            add_arc(profile, (MpArc){ i - 1, i, 1 }, 0);
    }
    return profile;
}

TEST(test_chain_and_cycle_of_a_million)
{
    enum {
        LENGTH = 1000000
    };
    g_autoptr(MpProfile) profile = new_chain(LENGTH);

    check_tree(profile, 1000, 0);
    add_arc(profile, (MpArc){ LENGTH - 1, 0, 1 }, 0);
    check_tree(profile, 1000, -1);
}

/* In full, these stacks would have 5,000,000,000 frames. */
TEST(test_deep_chain_is_written_in_bounded_size)
{
    enum {
        LENGTH = 100000
    };
    const MpWriter *writers[] = { &mp_folded_writer, &mp_pprof_writer };
    g_autoptr(MpProfile) profile = new_chain(LENGTH);

    assert_true(mp_profile_seal(profile, NULL));
    for (gsize i = 0; i < G_N_ELEMENTS(writers); i++) {
        g_autoptr(GString) written = must_write(profile, writers[i]);
        g_autoptr(MpProfile) again = try_reading(mp_string_text(written), NULL, NULL);

        assert_in_range(written->len, 1, 32 << 20);
        assert_int_equal(again->n_functions, LENGTH);
        for (MpFunctionId id = 0; id < LENGTH; id++)
            assert_int_equal(mp_metric_get(mp_profile_metric(again, 0), MP_COLUMN_SELF, id), 3);
    }
}

TEST(test_stacks_are_copied_with_labels_merged)
{
    g_autoptr(MpProfile) profile =
        must_read("a 1 1.0: 2 e:\n\t1 f (/x)\n\nb 2 2.0: 3 e:\n\t1 f (/x)\n\n"
                  "b 2 3.0: 9 other:\n\t2 g (/x)\n");
    g_autoptr(MpAnalysis) analysis = mp_analysis_new(profile, mp_profile_metric(profile, 0));
    g_autoptr(MpCallTree) tree = mp_call_tree_new(analysis, 0);

    assert_false(tree->inferred);
    assert_int_equal(tree->stacks.count, 2);
    assert_int_equal(mp_column_get(&tree->costs, 1), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_self_costs_are_kept_in_any_graph_at_any_size),
        cmocka_unit_test(test_inclusive_costs_are_kept_without_cycles),
        cmocka_unit_test(test_measured_inclusive_costs_are_kept_in_cycles),
        cmocka_unit_test(test_measured_arcs_decide_the_shares),
        cmocka_unit_test(test_pooling_favours_no_caller),
        cmocka_unit_test(test_function_with_many_callers_and_callees),
        cmocka_unit_test(test_chain_and_cycle_of_a_million),
        cmocka_unit_test(test_deep_chain_is_written_in_bounded_size),
        cmocka_unit_test(test_stacks_are_copied_with_labels_merged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
