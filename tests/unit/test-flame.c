#include "unit/support.h"

#include "view/mp-flame.h"
#include "write/pictures/mp-picture.h"

enum {
    N_NODES = 300
};

typedef struct {
    MpStacks stacks;
    double costs[N_NODES];
    double base_costs[N_NODES];
} Tree;

/* A node's item is its index, so a frame tells which node it is. */
static void grow_tree(Tree *tree, GRand *random, gint32 least_cost)
{
    mp_stacks_root(&tree->stacks, NULL, 0);
    for (gint32 id = 1; id < N_NODES; id++) {
        MpNodeId parent = (MpNodeId)g_rand_int_range(random, MAX(id - 30, 0), id);

        mp_stacks_child(&tree->stacks, parent, (MpFunctionId)id);
        tree->costs[id] = g_rand_int_range(random, least_cost, 5);
        tree->base_costs[id] = g_rand_int_range(random, 0, 3);
    }
}

static double naive_total(const Tree *tree, const double *costs, MpNodeId top)
{
    double total = 0;

    for (MpNodeId id = 0; id < N_NODES; id++) {
        for (MpNodeId at = id; at != MP_NONE; at = tree->stacks.nodes[at].parent)
            total += at == top ? costs[id] : 0;
    }
    return total;
}

static gboolean accept_most(guint32 item, gpointer data G_GNUC_UNUSED)
{
    return item % 11 != 10;
}

static void check_flame(const Tree *tree, const MpFlame *flame, const MpFlameOptions *options)
{
    MpFlameNode path[N_NODES + 1] = { flame->frames[0] };
    double next_left[N_NODES + 2] = { 0 };
    double self = flame->frames[0].self;
    double pruned_width = 0;
    guint32 kept = 1;

    assert_close(path[0].total, naive_total(tree, tree->costs, 0));
    for (guint32 i = 1; i < flame->count; i++) {
        MpFlameNode frame = path[flame->frames[i].depth] = flame->frames[i];
        MpFlameNode parent = path[frame.depth - 1];

        assert_in_range(frame.depth, 1, flame->frames[i - 1].depth + 1);
        assert_close(frame.left, next_left[frame.depth]);
        assert_true(frame.left + frame.width <= parent.left + parent.width);
        next_left[frame.depth] += frame.width;
        next_left[frame.depth + 1] = frame.left;
        self += frame.self;
        if (frame.item == MP_NONE) {
            pruned_width += frame.width;
            continue;
        }
        kept++;
        assert_int_equal(tree->stacks.nodes[frame.item].parent, frame.depth > 1 ? parent.item : 0);
        assert_close(frame.total, naive_total(tree, tree->costs, frame.item));
        assert_close(frame.base_total, naive_total(tree, tree->base_costs, frame.item));
        assert_true(frame.width >= options->smallest && frame.depth <= options->max_depth);
        assert_true(options->accept == NULL || options->accept(frame.item, NULL));
    }
    assert_in_range(kept, 2, options->max_frames);
    assert_close(self, path[0].total);
    assert_close(pruned_width, flame->pruned_width);
}

TEST(test_pruning_keeps_every_total_and_frames_nest)
{
    static const MpFlameOptions cases[] = {
        { .max_frames = N_NODES, .max_depth = N_NODES },
        { .max_frames = 20, .max_depth = N_NODES },
        { .max_frames = N_NODES, .max_depth = 4 },
        { .max_frames = N_NODES, .max_depth = N_NODES, .smallest = 12 },
        { .max_frames = N_NODES, .max_depth = N_NODES, .accept = accept_most },
    };

    for (guint32 seed = 0; seed < 10; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Tree tree = { 0 };

        grow_tree(&tree, random, seed % 2 == 0 ? 0 : -3);
        for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
            g_autoptr(MpFlame) flame =
                mp_flame_new(&tree.stacks, tree.costs, tree.base_costs, &cases[i]);

            check_flame(&tree, flame, &cases[i]);
            assert_int_equal(flame->pruned > 0, i > 0);
        }
        mp_stacks_clear(&tree.stacks);
    }
}

TEST(test_names_are_cut_between_characters)
{
    static const struct {
        const char *name;
        gsize columns;
        const char *want;
    } cases[] = {
        { "parse", 5, "parse" },  { "parser", 5, "pars…" }, { "ééééé", 5, "ééééé" },
        { "日本語", 5, "日本…" }, { "a\x1b", 5, "a\\x1b" }, { "\xff\xff", 6, "\\xff\\…" },
    };
    g_autoptr(GString) got = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        mp_fit_name(got, cases[i].name, cases[i].columns);
        assert_string_equal(got->str, cases[i].want);
    }
}

TEST(test_labels_lose_their_scope_first)
{
    static const struct {
        const char *name;
        gsize columns;
        const char *want;
    } cases[] = {
        { "lexer<…>::scan", 14, "lexer<…>::scan" }, { "lexer<…>::scan", 8, "…scan" },
        { "lexer<…>::scan_string", 8, "scan_st…" }, { "a::sort<b::c>", 11, "…sort<b::c>" },
        { "example.org/db.Open", 9, "…db.Open" },   { "run (lib/job.py)", 6, "run (…" },
        { "Vec::operator/", 11, "…operator/" },
    };
    g_autoptr(GString) got = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        mp_fit_label(got, cases[i].name, cases[i].columns);
        assert_string_equal(got->str, cases[i].want);
    }
}

TEST(test_lines_break_at_spaces_where_they_can)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        { "short", "short" },
        { "one two three", "one two|three" },
        { "eight_ch next", "eight_ch|next" },
        { "a long_unbroken_name", "a long_u|nbroken_|name" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) lines = mp_wrap_text(cases[i].text, 8);

        g_ptr_array_add(lines, NULL);

        g_autofree char *got = g_strjoinv("|", (char **)lines->pdata);
        assert_string_equal(got, cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pruning_keeps_every_total_and_frames_nest),
        cmocka_unit_test(test_names_are_cut_between_characters),
        cmocka_unit_test(test_labels_lose_their_scope_first),
        cmocka_unit_test(test_lines_break_at_spaces_where_they_can),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
