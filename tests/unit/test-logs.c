/* The log scanner and its grammars, on the smallest texts that show each rule. */
#include "read/logs/mp-log.h"
#include "unit/support.h"

#define BLOCK "cumulative profiling times:\n"
#define RULE "=============================\n"
#define BOUNDS "          <32ns    <1us     <32us    <1ms     <32ms    <1s     >1s\n"
#define FIVE_ZEROS "        0        0        0        0        0\n"
#define SHARES "             0        1" FIVE_ZEROS "time:        0        1" FIVE_ZEROS

/* A Jittor block in which all calls, of one digit, are in the second bucket. */
#define SCOPE(name, calls, time)                                                                   \
    RULE "SimpleProfiler [" name "] cnt: " calls " total: " time "\n" BOUNDS                       \
         "cnt:         0        " calls FIVE_ZEROS SHARES                                          \
         "last:        0        " calls FIVE_ZEROS

/* "METRIC/UNIT: SYMBOL(VARIANT)@FILE=SELF ..." per metric; "xRUNS", "cut", and each "!CODE". */
static char *summarise(const MpProfile *profile)
{
    g_autofree MpFunctionId *order = mp_profile_sort_functions(profile);
    GString *out = g_string_new(NULL);

    for (guint m = 0; m < profile->metrics->len; m++) {
        const MpMetric *metric = mp_profile_metric(profile, m);

        g_string_append_printf(out, "%s%s/%s:", m > 0 ? " " : "", metric->name, metric->unit.name);
        for (guint32 i = 0; i < profile->n_functions; i++) {
            const MpFunction *function = &profile->functions[order[i]];
            gint64 self = mp_metric_get(metric, MP_COLUMN_SELF, order[i]);

            if (self == 0)
                continue;
            g_string_append_printf(out, " %s", function->symbol);
            if (function->variant != NULL)
                g_string_append_printf(out, "(%s)", function->variant);
            if (function->file != NULL)
                g_string_append_printf(out, "@%s", function->file);
            g_string_append_printf(out, "=%" G_GINT64_FORMAT, self);
        }
    }
    if (profile->runs > 1)
        g_string_append_printf(out, " x%" G_GINT64_FORMAT, profile->runs);
    if (profile->facts & MP_FACT_CUT)
        g_string_append(out, " cut");
    for (guint i = 0; i < profile->warnings->len; i++)
        g_string_append_printf(out, " !%s", ((const MpWarning *)profile->warnings->pdata[i])->code);
    return g_string_free(out, FALSE);
}

/* A case wants a summary, or the start of an error message. */
static void check_cases(const ReadingCase *cases, gsize count, const MpReadOptions *options)
{
    for (gsize i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(MpProfile) profile = try_reading(mp_text(cases[i].text), options, &error);
        g_autofree char *got =
            profile != NULL ? summarise(profile) : g_strndup(error->message, strlen(cases[i].want));

        assert_string_equal(got, cases[i].want);
    }
}

#define CHECK(cases, ...) check_cases(cases, G_N_ELEMENTS(cases), &(MpReadOptions){ __VA_ARGS__ })

TEST(test_decimals)
{
    static const struct {
        const char *text;
        int scale;
        gint64 value;
    } cases[] = {
        { "149", 6, 149000000 }, { "0.00182", 6, 1820 }, { "1e+03", 3, 1000000 },
        { "4.17e-05", 6, 42 },   { "1e-300", 9, 0 },     { "0.49", 0, 0 },
        { "", 0, -1 },           { "1.", 0, -1 },        { "-1", 0, -1 },
        { "1e", 0, -1 },         { "1e+10", 9, -1 },     { "99999999999999999999", 0, -1 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 value;
        gboolean parsed = mp_log_parse_decimal(mp_text(cases[i].text), cases[i].scale, &value);

        assert_int_equal(parsed ? value : -1, cases[i].value);
    }
}

TEST(test_scanner)
{
    static const ReadingCase cases[] = {
        { "\033[1;31m         2 f(1)\033[m\r\n\r\n\033]0;title\aTotal\033(B 2 \r\n",
          "count/count: f(1)=2" },
        { "\u00A0        2\u00A0¬f(1)\n\033[mTotal\u00A02\n", "count/count: ¬f(1)=2" },
        { "10%\r20%\r         2 f(1)\nTotal 2\n", "count/count: f(1)=2" },
        { "         2 f(1)\nTotal 2\n" SCOPE("a", "1", "50 ns"),
          "count/count: f(1)=2 time/nanoseconds: a=50 !mixed-log" },
        { "Hello.\nBye.\n", "input:1: expected a profile, or a log that holds one by Lean" },
        { "\001\002\003\004 binary", "input: byte 0: expected a profile" },
    };
    static const ReadingCase held_to_one[] = {
        { "         2 f(1)\nTotal 2\n" SCOPE("a", "1", "50 ns"), "time/nanoseconds: a=50" },
        { "         2 f(1)\nTotal 2\n", "input:1: expected a block of Jittor's SimpleProfiler" },
    };

    CHECK(cases, 0);
    CHECK(held_to_one, .format = "jittor");
}

TEST(test_lean_items_divide_their_rows)
{
    static const ReadingCase cases[] = {
        { "simp took 2ms\n" BLOCK "\tsimp 3ms\n",
          "time/nanoseconds: simp=2000000 simp(below threshold)=1000000" },
        { "simp of a took 2ms\nsimp of b took 4ms\n" BLOCK "\tsimp 1e-05ms\n",
          "time/nanoseconds: simp of a=3 simp of b=7" },
        { "warm-up took 2ms\nzeta of x took 1s\n" BLOCK "\tzeta 1s\n",
          "time/nanoseconds: zeta of x=1000000000" },
        { "simp took 2ms\nwarm-up took 2ms\n", "time/nanoseconds: simp=2000000 !no-block" },
        { BLOCK "\tsimp 1ms\nsimp took 2ms\n",
          "time/nanoseconds: simp=2000000 simp(below threshold)=1000000 cut !no-block" },
        { "warm-up took 2ms\n", "input:1: expected a profile" },
        { BLOCK "\tinitialization 1ms\nchatter\n\tjob 5ms\n\tsimp 2ms\n\tgcc -c a.c\n",
          "time/nanoseconds: initialization=1000000 simp(below threshold)=2000000" },
        { BLOCK "\tinitialization 1ms\n",
          "time/nanoseconds: initialization=1000000 cut !cut-short" },
        { "simp took 2ms\n" BLOCK "\timport 1ms\n", "input:3: expected a row for \"simp\"" },
        { BLOCK "\timport 1ms\n\tsimp 1.x\n", "input:3: expected a category and a time" },
        { BLOCK "\timport 1ms\n\tsi", "input:3: expected a category and a time" },
        { BLOCK "\tsimp 1ms\n\tsimp 1ms\n", "input:3: expected each category once" },
        { "done\n" BLOCK, "input:2: expected rows under" },
        { "simp took 9e+09s\nsimp took 9e+09s\n", "input:2: expected figures that add up" },
    };

    CHECK(cases, 0);
}

TEST(test_lean_modules_and_files)
{
#define MODULE(heading)                                                                            \
    "ℹ [1/2] " heading "\ninfo: A.lean:1:0: simp took 1ms\ninfo: stderr:\n" BLOCK "\tsimp 1ms\n"
    static const ReadingCase cases[] = {
        { MODULE("Built A (1s)") MODULE("Building B") "simp took 2ms\n" BLOCK "\tsimp 2ms\n",
          "time/nanoseconds: simp=2000000 simp@A=1000000 simp@B=1000000" },
        { MODULE("Replayed A"), "time/nanoseconds: simp@A=1000000 !replayed !all-replayed" },
        { MODULE("Built A") MODULE("Replayed A"), "time/nanoseconds: simp@A=1000000 !replayed" },
        { MODULE("Built A") MODULE("Built A"), "time/nanoseconds: simp@A=2000000" },
        { "info: ././A.lean:1:0: simp took 1ms\ninfo: B.lean:1:0: simp took 2ms\n",
          "time/nanoseconds: simp@A.lean=1000000 simp@B.lean=2000000 !no-block" },
        { "import took 1ms\n{\"data\":\"simp took 2ms\\n\",\"fileName\":\"A.lean\"}\n" BLOCK
          "\timport 1ms\n\tsimp 2ms\n",
          "time/nanoseconds: import@A.lean=1000000 simp@A.lean=2000000" },
        { "{\"caption\":\"\",\"data\":\"simp to\n", "input:1: expected a whole message" },
    };

    CHECK(cases, 0);
}

TEST(test_lean_trees)
{
    static const ReadingCase cases[] = {
        { "[Elab.a] [0.000010] ✅️ x\n    [Meta.quoted] [0.000009] ✅️ y\n  [b] [0.000004] "
          "❌️\n",
          "trace/nanoseconds: Elab.a=6000 b=4000" },
        { "[Elab.a] [0.000010] x\n  [b] [0.000004] y\n  [untimed] z\n    [c] [0.000003] w\n",
          "trace/nanoseconds: Elab.a=3000 b=4000 c=3000" },
        { "[Elab.a] [5.000000s] x\n", "trace/nanoseconds: Elab.a=5000000000" },
        { "[Elab.a] [50.000000] x\n", "trace/heartbeats: Elab.a=50" },
        { "[Elab.a] [1.000000] x\n[Elab.b] [0.000001] x\n",
          "trace/nanoseconds: Elab.a=1000000000 Elab.b=1000" },
        { "[Elab.a] [5000.000000] x\n[Elab.b] [0.000001] x\n",
          "trace/nanoseconds: Elab.b=1000 trace-heartbeats/heartbeats: Elab.a=5000" },
        { "[Elab.command] [0.000002] ✅️ @[simp, norm_cast] private theorem t (n : Nat) : n = "
          "n\n"
          "[Elab.command] [0.000001] ✅️ instance : Foo\n",
          "trace/nanoseconds: Elab.command=1000 Elab.command: theorem t=2000" },
        { "[Elab.command] [0.000003] x\n  [a] [0.000002] x\n  [b] [0.000002] x\n",
          "trace/nanoseconds: a=2000 b=1000" },
        { "[Meta.a] [0.000003] x\n  [b] [0.000009] x\n",
          "trace/nanoseconds: b=3000 !trace-excess" },
        { "[Elab.command] [0.000003] x\n  [b] [0.000009] x\n", "input:2: expected the children" },
        { "[Elab.a] [0.000003] x\n  [b] [0.0", "trace/nanoseconds: Elab.a=3000 !cut-short" },
        { "[INFO] [1612345678.123456] up\n", "input:1: expected a profile" },
        /* Standard error within a node, and at the very end of one. */
        { "[Elab.a] [0.000003] x\n  [b] [0.00interpretation of f took 1ms\n"
          "interpretation of f took 1ms\n0001] xinterpretation of f took 1ms\n\n  [c] [0.000001] "
          "x\n",
          "time/nanoseconds: interpretation of f=3000000 "
          "trace/nanoseconds: Elab.a=1000 b=1000 c=1000 !no-block" },
    };

    CHECK(cases, 0);
}

TEST(test_polyml)
{
    static const ReadingCase cases[] = {
        { "         9 files\n         1 f(1)\n         2 f(1)\nTotal 3\n", "count/count: f(1)=3" },
        { "> busy         1 f(1)\n         2 g(1)\nTotal 3\n", "count/count: f(1)=1 g(1)=2" },
        { "         9 files         1 f(1)\nTotal 1\n", "count/count: f(1)=1" },
        { "         1 f(1)\n12345678901 g(1)\nTotal 12345678902\n",
          "count/count: f(1)=1 g(1)=12345678901" },
        { "         2 GARBAGE COLLECTION (mark phase)\n         2 GARBAGE COLLECTION (total)\n"
          "Total 4\n",
          "count/count: GARBAGE COLLECTION (mark phase)=2" },
        { "         2 f(1)\n\nTotal: 3; Counted: 2; Uncounted: 1\n",
          "count/count: (not listed)=1 f(1)=2" },
        { "profile_time:\n           8 0.800 f(1)\n          10 1.000 TOTAL\n"
          "time profile (single thread):\n         1 g(1)\ntotal: 1\n",
          "time/count: (not listed)=2 f(1)=8 time-thread/count: g(1)=1" },
        { "profile_allocations:\n         0 TOTAL\n", "memory-words/words: !no-cost" },
        { "         1 f(1)\nTotal 1\n         1 f(1)\nTotal 1\n",
          "count/count: f(1)=2 !untitled-tables" },
        { "         1 f(1)\nTotal 1\n         1 f(1)\n         2 g(1)\n",
          "count/count: f(1)=1 cut !cut-short" },
        { "         1 f(1)\nwarning\n         2 g(1)\nTotal 3\n         4 h(1)\nTotal 4\n",
          "count/count: h(1)=4 cut !cut-short" },
        { "         1 f(1)\nTotal 1\n         2 g(1)\nKilled\nbye\n",
          "count/count: f(1)=1 cut !cut-short" },
        { "         2 g(1)\n         1 f(1)\nTotal 1\n", "count/count: f(1)=1 cut !cut-short" },
        { "         3 files\nTotal 4\n1 apple\n2 pears\nTotal 3\n", "input:1: expected a profile" },
        { "         1 f(1)\n         2 g(1)\n", "input:2: expected a Total after these rows" },
        { "         1 f(1)\n         2 g(1)\nTotal 4\n", "input:3: expected the rows above" },
        { "profile_time:\n         1 f(1)\n         2 g(1)\n         2 TOTAL\n",
          "input:4: expected the rows above to add up to their total of 2, found more" },
        { "profile_time:\n         1 f(1)\n", "input:2: expected a total after this row" },
    };

    CHECK(cases, .format = "log");
}

TEST(test_polyml_modes)
{
#define TICKS_TABLE "         2 UNKNOWN\n        20 f(1)\nTotal 22\n"
    static const ReadingCase cases[] = {
        { TICKS_TABLE TICKS_TABLE, "count/count: UNKNOWN=4 f(1)=40" },
        { "       900 f(1)\nTotal 900\n" TICKS_TABLE,
          "count/count: UNKNOWN=2 f(1)=920 !untitled-tables" },
        { "      9000 f(1)\nTotal 9000\n" TICKS_TABLE,
          "count/count: f(1)=9000 time/count: UNKNOWN=2 f(1)=20" },
        { "         3 f(1)\n         5 Function code\nTotal 8\n" TICKS_TABLE,
          "live-words/count: Function code=5 f(1)=3 count/count: UNKNOWN=2 f(1)=20" },
    };
    g_autoptr(MpProfile) ticks = must_read(TICKS_TABLE);
    g_autoptr(MpProfile) unknown = must_read("         2 UNKNOWN.f(1)\nTotal 2\n");

    CHECK(cases, .format = "log");
    assert_false(mp_profile_metric(ticks, 0)->kind_is_guessed);
    assert_true(mp_profile_metric(unknown, 0)->kind_is_guessed);
}

TEST(test_jittor_runs)
{
#define BANNER "[i 0131 12:00:00.123456 52 compiler.py:956] Jittor(1.3.9.14) src: /jittor\n"
#define A(calls, time) SCOPE("a", calls, time " ns")
#define B(calls, time) SCOPE("b", calls, time " ns")
    static const ReadingCase cases[] = {
        { BANNER A("1", "50") BANNER A("3", "150"), "time/nanoseconds: a=200 x2" },
        { "go\n" A("1", "50") "go\n" A("1", "50"), "time/nanoseconds: a=100 x2" },
        { "go\n" A("2", "90") "go\n" A("1", "50"), "time/nanoseconds: a=140 x2" },
        { A("1", "50") B("2", "90") A("1", "50") B("2", "91"),
          "time/nanoseconds: a=100 b=181 x2 !nested-scopes" },
        /* Two runs, each with a report just before its exit. */
        { A("1", "50") A("1", "50") A("1", "60") A("1", "60"),
          "time/nanoseconds: a=110 x2 !repeated-scopes" },
        /* One run: a report and its exit, running totals, and a reset of one scope. */
        { "go\n" A("1", "50") A("1", "50"), "time/nanoseconds: a=50 !repeated-scopes" },
        { "go\n" A("1", "50") "go\n" A("2", "99"), "time/nanoseconds: a=99 !repeated-scopes" },
        { "go\n" A("1", "50") B("2", "90") "go\n" A("1", "50") B("2", "91") A("1", "50")
              B("1", "40"),
          "time/nanoseconds: a=50 b=221 !nested-scopes !repeated-scopes" },
    };

    CHECK(cases, 0);
}

TEST(test_jittor)
{
    static const ReadingCase cases[] = {
        { SCOPE("a", "1", "50 ns") SCOPE("a", "3", "150 ns") SCOPE("a", "3", "150 ns"),
          "time/nanoseconds: a=150 !repeated-scopes" },
        { SCOPE("a", "3", "150 ns") SCOPE("a", "3", "160 ns") SCOPE("a", "1", "50 ns"),
          "time/nanoseconds: a=360 !repeated-scopes" },
        { SCOPE("a] cnt: 2", "1", "1e+03 us") SCOPE("b", "1", "50 ns"),
          "time/nanoseconds: a] cnt: 2=1000000 b=50 !nested-scopes" },
        { "SimpleProfiler [a] cnt: 1 total: 5 ns\n", "input:1: expected a profile" },
        { RULE "SimpleProfiler [a] cnt: 1 tot\n", "input:2: expected SimpleProfiler [NAME]" },
        { RULE "SimpleProfiler [a] cnt: 1 total: 5 ns\n" BOUNDS,
          "input:3: expected the calls of seven buckets, adding up to cnt after this line" },
        { RULE "SimpleProfiler [a] cnt: 2 total: 5 ns\n" BOUNDS
               "cnt:         0        1" FIVE_ZEROS,
          "input:4: expected the calls of seven buckets" },
    };

    CHECK(cases, 0);
}

TEST(test_jittor_columns_that_touch)
{
    g_autoptr(MpProfile) profile =
        must_read("SimpleProfiler [a] cnt: 1334567890 sum: 7 speed: 1 total: 10 s\n" BOUNDS
                  "cnt: 1000000001234567890" FIVE_ZEROS "another thread speaks\n"
                  "        0.0749    0.925" FIVE_ZEROS "time:     0.25     0.75" FIVE_ZEROS
                  "last:1334567890200000000" FIVE_ZEROS);
    const MpDetails *details = profile->functions[must_find(profile, "a")].details;
    const MpBucket want[] = { { 0, 32, 100000000, 2500000000, 1334567890 },
                              { 32, 1024, 1234567890, 7500000000, 200000000 } };
    const MpBucket last = { 1 << 30, MP_UNKNOWN, 0, 0, MP_UNKNOWN };

    assert_int_equal(details->work, 7);
    assert_int_equal(details->latency->len, 7);
    assert_memory_equal(details->latency->data, want, sizeof want);
    assert_memory_equal(&g_array_index(details->latency, MpBucket, 6), &last, sizeof last);
}

TEST(test_keep_going_uses_what_is_intact)
{
    static const ReadingCase cases[] = {
        { "         1 f(1)\n         2 g(1)\nTotal 4\n         5 h(1)\nTotal 5\n",
          "count/count: h(1)=5 !damaged" },
        { "         1 f(1)\n         2 g(1)\nTotal 4\n", "input:3: expected something that was" },
        { RULE "SimpleProfiler [a] cnt: 1 total: 5 ns\n" SCOPE("b", "1", "50 ns"),
          "time/nanoseconds: b=50 !damaged" },
        { BLOCK "\timport 1.x\n\tsimp 2ms\n",
          "time/nanoseconds: simp(below threshold)=2000000 !damaged" },
        { "[Elab.async] [0.000003] x\n  [b] [0.000009] x\n    [c] [0.000001] x\n",
          "trace/nanoseconds: Elab.async=3000 !damaged" },
        { "'!': m=1 0.001ms | d=0 0.000ms\n'⊔': m=0 0.000ms | d=1 0.002ms\n",
          "time/nanoseconds: !(monadic)=1000 ⊔(dyadic)=2000 !damaged" },
    };

    CHECK(cases, .format = "log", .keep_going = TRUE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decimals),
        cmocka_unit_test(test_scanner),
        cmocka_unit_test(test_lean_items_divide_their_rows),
        cmocka_unit_test(test_lean_modules_and_files),
        cmocka_unit_test(test_lean_trees),
        cmocka_unit_test(test_polyml),
        cmocka_unit_test(test_polyml_modes),
        cmocka_unit_test(test_jittor),
        cmocka_unit_test(test_jittor_runs),
        cmocka_unit_test(test_jittor_columns_that_touch),
        cmocka_unit_test(test_keep_going_uses_what_is_intact),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
