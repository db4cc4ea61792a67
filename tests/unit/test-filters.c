/* Filters and grouping, on seeded random runs. */
#include "unit/random-profiles.h"

#include "analyze/filter/mp-transform.h"
#include "analyze/mp-bounds.h"
#include "analyze/mp-match.h"

/* The function that the filters pick: not 0, where the run starts. */
#define CHOSEN 1

static gint64 total_of(const MpProfile *profile)
{
    return mp_profile_metric(profile, 0)->total;
}

static void filter(MpProfile *profile, gsize option)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    MpTransformOptions options = { 0 };
    gint64 whole = total_of(profile);

    g_ptr_array_add(patterns, "^f1$");
    G_STRUCT_MEMBER(GPtrArray *, &options, option) = patterns;
    assert_true(mp_transform(profile, &options, NULL));
    assert_int_equal(total_of(profile) + mp_profile_metric(profile, 0)->filtered_out, whole);
}

/* Each self cost and arc is rounded once. */
static void assert_nearly(MpCost got, MpCost want)
{
    if (fabsl(got - want) > 2 * MAX_FUNCTIONS)
        fail_msg("%Lf is not %Lf", got, want);
}

TEST(focus_and_ignore_split_the_cost)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) whole = random_run(seed), kept = random_run(seed),
                          rest = random_run(seed);
        g_autoptr(MpAnalysis) before = analyse(whole.graph);

        filter(kept.stacks, offsetof(MpTransformOptions, focus));
        filter(rest.stacks, offsetof(MpTransformOptions, ignore));
        assert_int_equal(total_of(kept.stacks), true_inclusive(whole.stacks, CHOSEN));
        assert_int_equal(total_of(kept.stacks) + total_of(rest.stacks), total_of(whole.stacks));
        assert_int_equal(true_inclusive(rest.stacks, CHOSEN), 0);

        filter(kept.graph, offsetof(MpTransformOptions, focus));
        filter(rest.graph, offsetof(MpTransformOptions, ignore));
        assert_int_equal(total_of(kept.graph) + total_of(rest.graph), total_of(whole.graph));
        if (before->n_cycles == 0) {
            g_autoptr(MpAnalysis) of_kept = analyse(kept.graph), of_rest = analyse(rest.graph);

            assert_nearly((MpCost)total_of(kept.graph), mp_analysis_inclusive(before, CHOSEN));
            assert_nearly(mp_analysis_inclusive(of_kept, 0), (MpCost)total_of(kept.graph));
            for (guint f = 0; f < whole.count; f++)
                assert_nearly(mp_analysis_inclusive(of_kept, f) + mp_analysis_inclusive(of_rest, f),
                              mp_analysis_inclusive(before, f));
        }
    }
}

TEST(focus_keeps_a_measured_inclusive_cost_even_in_a_cycle)
{
    for (guint32 seed = 0; seed < 3 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) kept = measured_graph(&run, TRUE), rooted = measured_graph(&run, TRUE),
                             ended = measured_graph(&run, TRUE);
        MpCost truth = (MpCost)true_inclusive(run.stacks, CHOSEN);

        filter(kept, offsetof(MpTransformOptions, focus));
        filter(rooted, offsetof(MpTransformOptions, root));
        filter(ended, offsetof(MpTransformOptions, leaf));
        assert_nearly((MpCost)total_of(kept), truth);
        assert_nearly((MpCost)total_of(rooted), truth);
        assert_nearly((MpCost)mp_metric_get(mp_profile_metric(ended, 0), MP_COLUMN_SELF, CHOSEN),
                      truth);
        assert_int_equal(total_of(ended), total_of(run.stacks));
    }
}

/* Returns: (transfer full): the cost of each stack, as "adb", after @edit has changed it. */
static GHashTable *list_stacks(const MpProfile *profile, gboolean (*edit)(GArray *frames))
{
    GHashTable *costs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const MpNode *nodes = profile->stacks.nodes;

    for (MpNodeId id = 0; id < profile->stacks.count; id++) {
        g_autoptr(GArray) frames = g_array_new(TRUE, FALSE, 1);
        gsize cost = (gsize)mp_metric_get(mp_profile_metric(profile, 0), MP_COLUMN_NODE, id);

        for (MpNodeId at = id; !mp_node_is_root(nodes[at]); at = nodes[at].parent)
            g_array_prepend_vals(frames, &(char){ (char)('a' + nodes[at].item) }, 1);
        if (cost != 0 && (edit == NULL || edit(frames))) {
            cost += GPOINTER_TO_SIZE(g_hash_table_lookup(costs, frames->data));
            g_hash_table_insert(costs, g_strdup(frames->data), GSIZE_TO_POINTER(cost));
        }
    }
    return costs;
}

static gboolean start_at_chosen(GArray *frames)
{
    g_array_remove_range(frames, 0, (guint)strcspn(frames->data, "b"));
    return frames->len > 0;
}

static gboolean end_at_chosen(GArray *frames)
{
    g_array_set_size(frames, MIN(frames->len, (guint)strcspn(frames->data, "b") + 1));
    return TRUE;
}

static gboolean cut_out_loops(GArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        guint first = (guint)(strchr(frames->data, frames->data[i]) - frames->data);

        g_array_remove_range(frames, first, i - first);
        i = first;
    }
    return TRUE;
}

TEST(stacks_are_cut_as_if_one_at_a_time)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    const struct {
        MpTransformOptions options;
        gboolean (*edit)(GArray *frames);
    } cases[] = { { { .root = patterns }, start_at_chosen },
                  { { .leaf = patterns }, end_at_chosen },
                  { { .collapse_recursion = TRUE }, cut_out_loops } };

    g_ptr_array_add(patterns, "^f1$");
    for (guint32 seed = 0; seed < 6 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(GHashTable) want = list_stacks(run.stacks, cases[seed % 3].edit);

        assert_true(mp_transform(run.stacks, &cases[seed % 3].options, NULL));

        g_autoptr(GHashTable) got = list_stacks(run.stacks, NULL);
        g_autoptr(GList) stacks = g_hash_table_get_keys(want);
        assert_int_equal(g_hash_table_size(got), g_hash_table_size(want));
        for (const GList *stack = stacks; stack != NULL; stack = stack->next)
            assert_ptr_equal(g_hash_table_lookup(got, stack->data),
                             g_hash_table_lookup(want, stack->data));
    }
}

/* A filter may break a cycle, and the calls that were inside it must then carry their costs. */
TEST(the_calls_of_a_filtered_graph_carry_its_cost)
{
    const gsize options[] = { offsetof(MpTransformOptions, ignore),
                              offsetof(MpTransformOptions, leaf),
                              offsetof(MpTransformOptions, focus) };

    for (guint32 seed = 0; seed < 6 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);

        assert_true(mp_profile_add_entries(run.graph, 0, 1));
        filter(run.graph, options[seed % 3]);

        g_autoptr(MpAnalysis) after = analyse(run.graph);
        assert_nearly(mp_analysis_component_cost(after, 0), (MpCost)total_of(run.graph));
    }
}

/* Every caller reaches every callee through the hidden function, by 4,000,000 pairs in all. */
TEST(hiding_a_hub_makes_few_arcs)
{
    enum {
        SIDE = 2000
    };
    g_autoptr(MpProfile) profile = start_profile(2 * SIDE + 2, MP_EVIDENCE_ESTIMATED);

    assert_true(mp_metric_add(mp_profile_metric(profile, 0), MP_COLUMN_SELF, CHOSEN, 7 * SIDE));
    for (guint32 i = 2; i < SIDE + 2; i++) {
        assert_true(
            mp_profile_add_arc(profile, (MpArc){ i, CHOSEN, 5 }, NULL) &&
            mp_profile_add_arc(profile, (MpArc){ CHOSEN, SIDE + i, 9 }, NULL) &&
            mp_metric_add(mp_profile_metric(profile, 0), MP_COLUMN_SELF, SIDE + i, 2000000));
    }
    assert_true(mp_profile_seal(profile, NULL));
    filter(profile, offsetof(MpTransformOptions, hide));

    g_autoptr(MpAnalysis) after = analyse(profile);
    assert_in_range(profile->arcs.count, SIDE, 50 * SIDE);
    for (guint32 i = 2; i < SIDE + 2; i++) {
        assert_int_equal(after->self[i], 7);
        assert_int_equal(after->calls[SIDE + i], 9);
        assert_true(fabsl(mp_analysis_inclusive(after, i) - 2000007) <
                    (MpCost)total_of(profile) / 4000);
    }
}

static void assert_hidden(const MpProfile *whole, const MpProfile *rest)
{
    g_autoptr(MpAnalysis) before = analyse(whole), after = analyse(rest);

    assert_int_equal(total_of(rest), total_of(whole));
    assert_int_equal(mp_profile_metric(rest, 0)->unattributed, 0);
    assert_false(after->active[CHOSEN]);
    for (guint f = 0; f < whole->n_functions; f++) {
        if (f != CHOSEN && before->cycle_of[f] == 0)
            assert_nearly(mp_analysis_inclusive(after, f), mp_analysis_inclusive(before, f));
    }
}

TEST(hiding_keeps_every_other_inclusive_cost)
{
    for (guint32 seed = 0; seed < 3 * SEEDS; seed++) {
        g_auto(RandomRun) whole = random_run(seed), rest = random_run(seed);

        filter(rest.stacks, offsetof(MpTransformOptions, hide));
        filter(rest.graph, offsetof(MpTransformOptions, hide));
        assert_hidden(whole.stacks, rest.stacks);
        assert_hidden(whole.graph, rest.graph);
    }
}

TEST(what_is_exact_after_filters_on_a_measured_graph_is_true)
{
    const gsize options[] = { offsetof(MpTransformOptions, hide),
                              offsetof(MpTransformOptions, focus),
                              offsetof(MpTransformOptions, ignore),
                              offsetof(MpTransformOptions, root),
                              offsetof(MpTransformOptions, leaf) };
    guint exact = 0;

    for (guint32 seed = 0; seed < 5 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) graph = measured_graph(&run, TRUE);

        filter(graph, options[seed % 5]);
        filter(run.stacks, options[seed % 5]);

        g_autoptr(MpAnalysis) after = analyse(graph);
        for (MpFunctionId f = 0; f < run.count; f++) {
            g_autoptr(MpBounds) bounds = mp_bounds_new(after, &f, 1, TRUE);

            assert_in_range(true_inclusive(run.stacks, f), bounds->least[f], bounds->most[f]);
            exact += !bounds->is_estimate[f];
        }
    }
    assert_true(exact > SEEDS);
}

TEST(grouping_keeps_totals_and_with_stacks_inclusive_costs)
{
    const MpTransformOptions options = { .group_by = "category" };

    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_auto(RandomRun) whole = random_run(seed), grouped = random_run(seed);
        const MpStacks *stacks = &whole.stacks->stacks;
        gint64 self = 0, inclusive = true_cost_under(whole.stacks, 0x2492); /* 1, 4, 7, 10, 13 */

        for (MpNodeId node = 1; node < stacks->count; node++) {
            gint64 cost = mp_metric_get(mp_profile_metric(whole.stacks, 0), MP_COLUMN_NODE, node);

            self += stacks->nodes[node].item % 3 == 1 ? cost : 0;
        }
        assert_true(mp_transform(grouped.stacks, &options, NULL) &&
                    mp_transform(grouped.graph, &options, NULL));

        g_autoptr(MpAnalysis) of_stacks = analyse(grouped.stacks),
                              of_graph = analyse(grouped.graph);
        assert_int_equal(total_of(grouped.stacks), total_of(whole.stacks));
        assert_int_equal(total_of(grouped.graph), total_of(whole.graph));
        assert_close(mp_analysis_inclusive(of_stacks, must_find(grouped.stacks, "c1")), inclusive);
        assert_int_equal(of_graph->self[must_find(grouped.graph, "c1")], self);
    }
}

/* Functions 1 and 2 are one group, and each of the others is one by itself. */
TEST(grouping_keeps_what_was_measured)
{
    const MpTransformOptions options = { .group_by = "category" };

    for (guint32 seed = 0; seed < 3 * SEEDS; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        g_autoptr(MpProfile) grouped = measured_graph(&run, TRUE);

        for (guint f = 0; f < run.count; f++)
            grouped->functions[f].category =
                f == 1 || f == 2 ? "pair" : grouped->functions[f].symbol;
        assert_true(mp_transform(grouped, &options, NULL));

        g_autoptr(MpAnalysis) after = analyse(grouped);
        MpFunctionId pair = must_find(grouped, "pair");
        for (guint f = 0; f < run.count; f++) {
            if (f != 1 && f != 2)
                assert_close(mp_analysis_inclusive(
                                 after, must_find(grouped, run.stacks->functions[f].symbol)),
                             true_inclusive(run.stacks, f));
        }
        if (!mp_bounds_member_is_estimate(after, pair))
            assert_close(mp_analysis_inclusive(after, pair), true_cost_under(run.stacks, 6));
    }
}

TEST(the_input_is_left_intact_and_is_not_copied_for_nothing)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    MpTransformOptions options = { .focus = patterns, .hide = patterns, .group_by = "category" };

    g_ptr_array_add(patterns, "^f[12]$");
    for (guint32 seed = 0; seed < SEEDS / 4; seed++) {
        g_auto(RandomRun) run = random_run(seed);
        const MpProfile *profile = seed % 4 < 2 ? run.stacks : run.graph;
        g_autoptr(GString) before = must_write(profile, &mp_prof_writer);
        g_autoptr(MpProfile) filtered = NULL, again = NULL;

        assert_true(mp_transform_new(profile, &options, &filtered, NULL));
        assert_true(mp_transform_new(filtered, &options, &again, NULL));
        assert_null(again);

        g_autoptr(GString) after = must_write(profile, &mp_prof_writer);
        assert_string_equal(after->str, before->str);
    }
}

TEST(an_exact_pattern_matches_one_name)
{
    const char *const names[] = { "f", "f(int)", "a.b", "axb", "|", "x[\xff]", "operator+" };
    g_autoptr(MpProfile) profile = start_profile(0, MP_EVIDENCE_NONE);
    g_autoptr(GPtrArray) warnings = mp_warnings_new();

    profile->mangling = MP_MANGLING_NONE;
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        assert_true(mp_profile_add_entries(
            profile, mp_profile_intern(profile, &(MpFunctionKey){ .symbol = mp_text(names[i]) }),
            1));
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);

        g_ptr_array_add(patterns, mp_exact_pattern(names[i]));

        g_autofree guint8 *matched =
            mp_match_functions(profile, "--focus", patterns, TRUE, warnings, NULL);
        for (guint other = 0; other < G_N_ELEMENTS(names); other++)
            assert_int_equal(matched[other], other == i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(focus_and_ignore_split_the_cost),
        cmocka_unit_test(focus_keeps_a_measured_inclusive_cost_even_in_a_cycle),
        cmocka_unit_test(stacks_are_cut_as_if_one_at_a_time),
        cmocka_unit_test(the_calls_of_a_filtered_graph_carry_its_cost),
        cmocka_unit_test(hiding_a_hub_makes_few_arcs),
        cmocka_unit_test(hiding_keeps_every_other_inclusive_cost),
        cmocka_unit_test(what_is_exact_after_filters_on_a_measured_graph_is_true),
        cmocka_unit_test(an_exact_pattern_matches_one_name),
        cmocka_unit_test(grouping_keeps_totals_and_with_stacks_inclusive_costs),
        cmocka_unit_test(grouping_keeps_what_was_measured),
        cmocka_unit_test(the_input_is_left_intact_and_is_not_copied_for_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
