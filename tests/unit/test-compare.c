#include "unit/random-profiles.h"

#include "analyze/compare/mp-gate.h"
#include "analyze/compare/mp-set-cost.h"

/* @runs has ";" between runs, "," between functions, and "|" between symbol, file and object. */
static MpSide *side_of(const char *runs)
{
    MpSide *side = mp_side_new("side");

    for (MpText rest = mp_text(runs); rest.len > 0;) {
        MpText functions = mp_text_take_field(&rest, ';');
        g_autoptr(GString) text = g_string_new(NULL);

        g_string_printf(text, "mprofc-profile 1\nmetric\tm\tcount\texact\tnone\n");
        for (int id = 1; functions.len > 0; id++) {
            MpText function = mp_text_take_field(&functions, ',');
            g_autofree char *symbol = mp_text_dup(mp_text_take_field(&function, '|'));
            g_autofree char *home = g_strdelimit(mp_text_dup(function), "|", '\t');

            g_string_append_printf(text, "function\t%d\t%s\t\t%s\nself\t%d\t%d\n", id, symbol, home,
                                   id, id);
        }
        g_string_append(text, "end\n");
        assert_true(mp_side_add(side, must_read(text->str), "run", &(MpLoadOptions){ 0 }, NULL));
    }
    assert_true(mp_side_seal(side, NULL));
    return side;
}

static const struct {
    const char *base, *new_side;
    guint32 rows, changed;
} MATCHES[] = {
    { "f.isra.0", "f.constprop.1.cold", 1 },
    { "f.part.0.lto_priv.0", "f.llvm.4815162342", 1 },
    { "f(int) [clone .isra.0] [clone .cold]", "f(int)", 1 },
    { "_Z1fi.isra.0,_Z1fd", "_Z1fi,_Z1fd", 2 },
    { "_ZN3app4main17h0123456789abcdefE", "_ZN3app4main17hfedcba9876543210E.llvm.7", 1 },
    { "app::main::h0123456789abcdef", "app::main::hfedcba9876543210", 1 },
    { "_RNvCs1234_3app4main", "_RNvCsabcd_3app4main", 1 },
    { "f (app.py:10)", "f (app.py:12)", 1 },
    { "f (app.js:10:3)", "f (app.js:12:5)", 1 },
    { "f (a.py:10)", "f (b.py:10)", 1 },
    { "f (a.py:10),g (a.py:20)", "f (b.py:10),g (a.py:20)", 2 },
    { "log.part,f.1", "log,f.2", 4, 4 },
    { "[libz.so.1.2]", "[libz.so.1.3]", 1 },
    { "f|/one/a.c|/one/old", "f|/two/a.c|/two/new", 1 },
    { "f|a.c", "f", 1 },
    { "f|a.c", "f|b.c", 1 },
    { "f|a.c,g|a.c", "f|b.c,g|a.c", 2 },
    { "f|a.c,g|b.c", "f|b.c,g|b.c", 2 },
    { "f|a.c,f|u.c", "f|b.c,f|u.c", 2 },
    { "f|a.c,g|a.c,h|a.c", "f|b.c,g2|b.c,h2|b.c", 5, 4 },
    { "f|a.c,f|u.c,g|a.c", "f|b.c,f|u.c,g|a.c", 4, 2 },
    { "f|a.c,g|a.c,gone|a.c", "f|b.c,g|b.c", 3, 1 },
    { "f|/one/a.c;f|/two/a.c", "f|/three/b.c", 1 },
    { "f|a.c,f|b.c", "f|y.c,f|x.c", 4, 4 },
    { "f|a.c,f|b.c,g|a.c,h|b.c", "f|y.c,f|x.c,g|y.c,h|x.c", 4 },
    { "g|a.c,h|a.c,f|a.c", "g|x.c,h|y.c,f|x.c,f|y.c", 5, 3 },
    { "f|/one/a.c,f|/one/b.c", "f|/two/a.c,f|/two/b.c", 2 },
    { "f|/z/x/u.c,f|/z/u.c", "f|/a/x/u.c,f|/a/u.c", 2 },
    { "f|x/u.c", "f|x/u.c,f|y/u.c", 2, 1 },
    { "f||/l/libz.so.1.2,f||/l/libc-2.31.so", "f||/m/libz.so.1.3,f||/m/libc-2.36.so", 2 },
    { "f||libz.so.1,f||libz.so.2", "f||libz.so.1,f||libz.so.2", 2 },
    { "f||old,f||libc.so.6", "f||new,f||libc.so.6", 2 },
    { "f|/one/a.c;f|/two/a.c", "f|/three/a.c", 1 },
    { "sha256,sha512", "sha512,sha256", 2, 2 },
    { "sha256", "sha512", 2, 2 },
    { "g,h,f||app", "f|a.c|app,f|b.c|app", 3, 2 },
    { "f,f||app", "g,h,f|a.h|app", 3, 2 },
    { "A.f_[j],A.f_[i]", "g,h,A.f_[0]", 3, 2 },
    { "A.f_[j]", "A.f_[k]", 2, 2 },
    { "JS:*f /a/x.js:3:13||/tmp/perf-1.map", "JS:~f /b/x.js:4:1||/tmp/perf-2.map", 1 },
    { "LazyCompile:*f node:fs:30", "Function:^f node:fs:31", 1 },
    { "JS:*f /a/x.js:3,JS:*f /a/y.js:3", "JS:^f /b/x.js:4,JS:^f /b/y.js:4", 2 },
    { "Function::f", "JS:f", 2, 2 },
    { "[perf-1.map]", "[perf-22.map]", 1 },
    { "py::f:/a/x.py", "py::f:/b/x.py", 1 },
    { "block in f - /a/x.rb:3", "block in f - /b/x.rb:5", 1 },
    { "A$$Lambda$41/0x00007f10000a1200.run", "A$$Lambda/0x00007f22000c9400.run", 1 },
    { "A.lambda$main$0", "A.lambda$main$1", 2, 2 },
    { "LambdaForm$MH.0x0000000800c00400.invoke", "LambdaForm$MH.0x0000000800c00800.invoke", 1 },
    { "jdk/proxy1/$Proxy12.get", "jdk/proxy1/$Proxy7.get", 1 },
    { "process 100:\"python job.py\"", "process 2345:\"python job.py\"", 1 },
    { "[main tid=12]", "[main tid=345]", 1 },
    { "worker-10/11", "worker-20/21", 1 },
    { "{closure:/a/i.php:3-5}", "{closure:/b/i.php:4-6}", 1 },
    { "run<(lambda at /one/a.cc:3:5)>", "run<(lambda at /two/a.cc:4:9)>", 1 },
    { "run<(lambda at /one/a.cc:3:5)>", "run<(lambda at /one/b.cc:3:5)>", 2, 2 },
    { "{closure:A::f():3}", "{closure:A::f():4}", 1 },
    { "m.F[go.shape.int].func1", "m.F[go.shape.struct { X []int }].func1", 1 },
    { "g,h,f", "f,f.cold|a.c", 3, 2 },
    { "_ZN1AC4Ev,_ZN1AD4Ev,_ZN1AD0Ev", "_ZN1AC2Ev,_ZN1AD1Ev.cold,_ZN1AD0Ev", 3 },
    { "_ZN1BCI41AEi", "_ZN1BCI21AEi", 1 },
    { "_Z4hashI3MD4Evv", "_Z4hashI3MD2Evv", 2, 2 },
    { "_ZN3MD4C1Ev,_ZN3MD2C1Ev", "_ZN3MD4C2Ev,_ZN3MD2C4Ev", 2 },
    { "[unknown]||a.so,[unknown]||b.so,[unknown]", "[unknown]||a.so,[unknown]||b.so", 3, 1 },
    { "f,g,[unknown]", "[unknown]||a.so,[unknown]||b.so", 3, 2 },
};

/* A function costs its place in its list, so a row that changed was paired wrongly. */
TEST(test_functions_match_across_builds)
{
    for (gsize i = 0; i < G_N_ELEMENTS(MATCHES); i++) {
        g_autoptr(MpComparison) comparison =
            mp_comparison_new(side_of(MATCHES[i].base), side_of(MATCHES[i].new_side),
                              &(MpComparisonOptions){ 0 }, NULL);
        guint32 changed = 0;

        for (guint32 row = 0; row < comparison->n_rows; row++)
            changed += mp_row_change(comparison, &comparison->rows[row]) != 0 ? 1 : 0;
        if (comparison->n_rows != MATCHES[i].rows || changed != MATCHES[i].changed)
            fail_msg("%s: %u rows, %u changed", MATCHES[i].base, comparison->n_rows, changed);
    }
}

/* perf's text has some frames with no object, and by another of their names. */
TEST(test_aliases_match_the_names_in_a_build_that_has_none)
{
    for (int both_have_aliases = 0; both_have_aliases < 2; both_have_aliases++) {
        MpSide *base = side_of("__libc_malloc,h||app,operator()||app");
        MpSide *new_side = side_of("f||app,g||app,malloc||libc.so.6,h||app");

        mp_profile_add_alias(new_side->profile, 0, mp_text("operator()"));
        mp_profile_add_alias(new_side->profile, 1, mp_text("operator()"));
        mp_profile_add_alias(new_side->profile, 2, mp_text("__libc_malloc"));
        mp_profile_add_alias(new_side->profile, 2, mp_text("in_neither"));
        mp_profile_add_alias(new_side->profile, 3, mp_text("in_neither"));
        if (both_have_aliases)
            mp_profile_add_alias(base->profile, 1, mp_text("other"));

        g_autoptr(MpComparison) comparison =
            mp_comparison_new(base, new_side, &(MpComparisonOptions){ 0 }, NULL);
        assert_int_equal(comparison->n_rows, both_have_aliases ? 6 : 3);
    }
}

TEST(test_budget_is_read_raw)
{
    g_autoptr(MpBudget) budget =
        mp_budget_parse(mp_text("# c\r\n\r\n [rule my parser] \r\nmatch = "
                                "^a\\(b=#;\\s$\r\nmax-self = 1.5ms\r\noptional=true"),
                        "b", NULL);
    const MpRule *rule = budget->rules->pdata[0];

    assert_string_equal(rule->name, "my parser");
    assert_string_equal(g_regex_get_pattern(rule->match), "^a\\(b=#;\\s$");
    assert_close(g_array_index(rule->limits, MpRuleLimit, 0).amount.value, 1500000);
    assert_true(rule->optional);
}

TEST(test_bad_budgets_name_the_line)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        { "# nothing", "b: expected a [rule NAME], found none" },
        { "# c\r[rule a]", "b:1: expected lines that end in LF" },
        { "max-self=1", "b:1: expected [rule NAME]" },
        { "[", "b:1: expected [rule NAME]" },
        { "[rule ]", "b:1: expected [rule NAME]" },
        { "[rules a]", "b:1: expected [rule NAME]" },
        { "[rule a]\nmatch=x", "b:1: rule a sets no limit" },
        { "[rule a]\nmax-self", "b:2: expected KEY=VALUE" },
        { "[rule a]\nmax-slef=1", "b:2: unknown key \"max-slef\"" },
        { "[rule a]\nmax-self=1\nmax-self=2", "b:3: max-self is repeated" },
        { "[rule a]\nmax-self=1\n[rule a]", "b:3: rule a is repeated; it began on line 1" },
        { "[rule a]\nmax-self=-1", "b:2: expected an amount" },
        { "[rule a]\nmax-share=3", "b:2: expected a share" },
        { "[rule a]\nmax-share=3%", "b:2: max-share: a share needs a match" },
        { "[rule a]\nmax-p99=1ms", "b:2: max-p99 needs a match" },
        { "[rule a]\nmax-calls=3ms", "b:2: expected a number of calls" },
        { "[rule a]\nmatch=(", "b:2: expected a regular expression" },
        { "[rule a]\nmatch=", "b:2: expected a regular expression" },
        { "[rule a]\noptional=yes", "b:2: expected true or false" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        assert_null(mp_budget_parse(mp_text(cases[i].text), "b", &error));
        if (!g_str_has_prefix(error->message, cases[i].message))
            fail_msg("%s: %s", cases[i].text, error->message);
    }
}

/* Takes @profile. */
static MpSetCost cover(MpProfile *profile, guint set)
{
    MpSide *side = mp_side_new("side");
    guint8 members[MAX_FUNCTIONS];

    for (guint f = 0; f < MAX_FUNCTIONS; f++)
        members[f] = set >> f & 1;
    assert_true(mp_side_add(side, profile, "run", &(MpLoadOptions){ 0 }, NULL) &&
                mp_side_seal(side, NULL));
    side->analysis = mp_analysis_new(side->profile, side->metric);

    MpSetCost set_cost = mp_set_cost_measure(side, members, MP_QUANTITY_INCLUSIVE, NULL);
    mp_side_free(side);
    return set_cost;
}

TEST(test_a_sets_true_cost_is_within_its_bounds)
{
    for (guint32 seed = 0; seed < 10 * SEEDS; seed++) {
        RandomRun run = random_run(seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(~seed);
        guint set = 0;

        for (guint left = 1 + seed / 2 % 4; left > 0; left--)
            set |= 1U << random_below(random, run.count);

        MpCost truth = (MpCost)true_cost_under(run.stacks, set);
        MpSetCost all[] = { cover(measured_graph(&run, TRUE), set),
                            cover(measured_graph(&run, FALSE), set), cover(run.graph, set) };
        for (gsize i = 0; i < G_N_ELEMENTS(all); i++) {
            assert_true(all[i].least <= all[i].sum && all[i].sum <= all[i].most);
            if (all[i].least > truth || truth > all[i].most)
                fail_msg("seed %u, kind %zu: %Lf is not from %Lf to %Lf", seed, i, truth,
                         all[i].least, all[i].most);
        }
        if ((set & (set - 1)) == 0 && truth != 0)
            assert_close(all[0].most - all[0].least, 0);
        assert_close(cover(run.stacks, set).sum, truth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_functions_match_across_builds),
        cmocka_unit_test(test_aliases_match_the_names_in_a_build_that_has_none),
        cmocka_unit_test(test_a_sets_true_cost_is_within_its_bounds),
        cmocka_unit_test(test_budget_is_read_raw),
        cmocka_unit_test(test_bad_budgets_name_the_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
