/* What the writers rely on: escapes, and the hottest call path. */
#include "unit/support.h"

#include "view/mp-hot-path.h"

enum {
    TRIALS = 300,
    N_FUNCTIONS = 6,
    N_STACKS = 12,
    MAX_DEPTH = 9,
};

TEST(test_escapes_of_workflow_commands)
{
    static const struct {
        MpEscape how;
        const char *text, *want;
    } cases[] = {
        { MP_ESCAPE_TERMINAL, "::error::x", "\\x3a:error::x" },
        { MP_ESCAPE_TERMINAL, " \u3000::x", " \u3000\\x3a:x" },
        { MP_ESCAPE_TERMINAL, "a::b #[c] :d", "a::b #[c] :d" },
        { MP_ESCAPE_TERMINAL, "a###[error]", "a###\\x5berror]" },
        { MP_ESCAPE_MIDLINE, "::a##[", "::a##\\x5b" },
        { MP_ESCAPE_JSON, "::a##[", "::a##\\u005b" },
        { MP_ESCAPE_CSV, "::a##[", "\"::a##\\x5b\"" },
        { MP_ESCAPE_MARKDOWN, "::a##[", "\\::a\\#\\#\\[" },
        { MP_ESCAPE_XML, "::a##[", "&#58;:a##&#91;" },
        { MP_ESCAPE_DOT, "::a##[", "::a##&#91;" },
        { MP_ESCAPE_FIELD, "::a##[", "::a##\\x5b" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = mp_escaped(cases[i].text, cases[i].how);

        assert_string_equal(got, cases[i].want);
        assert_false(strcmp(got, cases[i].text) != 0 && mp_text_is_plain(mp_text(cases[i].text)));
    }
}

/* Appends a random stack to @folded. Returns: (transfer full): its frames, less its loops. */
static char *add_stack(GRand *random, GString *folded, int cost)
{
    GString *frames = g_string_new("m");

    g_string_append_c(folded, 'm');
    for (int depth = g_rand_int_range(random, 1, MAX_DEPTH); depth > 0; depth--) {
        char function = (char)('a' + g_rand_int_range(random, 0, N_FUNCTIONS));
        const char *earlier = strchr(frames->str, function);

        g_string_append_printf(folded, ";%c", function);
        g_string_truncate(frames, earlier != NULL ? (gsize)(earlier - frames->str) : frames->len);
        g_string_append_c(frames, function);
    }
    g_string_append_printf(folded, " %d\n", cost);
    return g_string_free(frames, FALSE);
}

static int cost_under(const GPtrArray *stacks, const int *costs, const char *prefix)
{
    int sum = 0;

    for (guint i = 0; i < stacks->len; i++)
        sum += g_str_has_prefix(stacks->pdata[i], prefix) ? costs[i] : 0;
    return sum;
}

TEST(test_the_hottest_path_equals_a_naive_one)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(GString) folded = g_string_new(NULL);
        g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(g_free);
        int costs[N_STACKS];

        for (int i = 0; i < N_STACKS; i++) {
            costs[i] = g_rand_int_range(random, 1, 100);
            g_ptr_array_add(stacks, add_stack(random, folded, costs[i]));
        }

        const MpReportOptions options = { 0 };
        g_autoptr(MpProfile) profile = must_read(folded->str);
        g_autoptr(MpReport) report = mp_report_new(profile, "input", &options, NULL);
        g_autoptr(GArray) rows = mp_report_hot_path(report, N_FUNCTIONS + 1);
        char prefix[N_FUNCTIONS + 2] = "";

        assert_true(rows->len >= 2);
        for (guint i = 0; i < rows->len; i++) {
            const MpPathRow *row = &g_array_index(rows, MpPathRow, i);

            for (prefix[i] = 'a'; prefix[i] < 'a' + N_FUNCTIONS; prefix[i]++)
                assert_true(cost_under(stacks, costs, prefix) <= row->cost);
            prefix[i] = mp_report_name(report, row->function)[0];
            assert_int_equal((int)row->cost, cost_under(stacks, costs, prefix));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_escapes_of_workflow_commands),
        cmocka_unit_test(test_the_hottest_path_equals_a_naive_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
