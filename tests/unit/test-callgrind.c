/* The Callgrind reader, on small files in each producer's dialect. */
#include "read/callgrind/mp-callgrind-names.h"
#include "unit/support.h"

#define VALGRIND "creator: callgrind-3.19.0\nevents: Ir\n"
#define XDEBUG "version: 1\ncreator: xdebug 3.2.0\nevents: Ticks\n"

/* "OBJECT:FILE:NAME self/inclusive/calls" for each function, by name, with "; " between. */
static char *describe(const MpProfile *profile, const char *metric)
{
    g_autoptr(MpAnalysis) analysis =
        mp_analysis_new(profile, mp_profile_choose_metric(profile, metric, NULL));
    g_autofree MpFunctionId *order = mp_profile_sort_functions(profile);
    GString *text = g_string_new(NULL);

    for (guint32 i = 0; i < profile->n_functions; i++) {
        MpFunctionId id = order[i];
        const MpFunction *function = &profile->functions[id];

        if (!analysis->active[id])
            continue;
        g_string_append(text, text->len > 0 ? "; " : "");
        if (function->object != NULL)
            g_string_append_printf(text, "%s:", function->object);
        if (function->file != NULL)
            g_string_append_printf(text, "%s:", function->file);
        g_string_append_printf(text, "%s %" G_GINT64_FORMAT "/%.0Lf", function->symbol,
                               analysis->self[id], mp_analysis_inclusive(analysis, id));
        if (analysis->calls[id] != MP_UNKNOWN)
            g_string_append_printf(text, "/%" G_GINT64_FORMAT, analysis->calls[id]);
        if (analysis->self_calls[id] > 0)
            g_string_append_printf(text, "+%" G_GINT64_FORMAT, analysis->self_calls[id]);
    }
    return g_string_free(text, FALSE);
}

static void check_cases(const ReadingCase *cases, gsize count, MpReadOptions options)
{
    options.format = "callgrind";
    for (gsize i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(MpProfile) profile = try_reading(mp_text(cases[i].text), &options, &error);
        g_autofree char *got =
            profile != NULL ? describe(profile, options.metric) : g_strdup(error->message);

        assert_string_equal(got, cases[i].want);
    }
}

#define CHECK(cases, ...) check_cases(cases, G_N_ELEMENTS(cases), (MpReadOptions){ __VA_ARGS__ })

TEST(cost_lines_take_every_form)
{
    static const ReadingCase cases[] = {
        { "events: A B \nfn=f\n1 2 3\n+1 4\n*\n-1 8 .\n0x1f 0x10\n", "f 30/30" },
        { "events: A\r\n\r\n# note\r\nfn=f \r\n1 \t 2 \r\n", "f 2/2" },
        { "events: A\nfn=f\n10-12 1\n10:12 2\n10+2 4\n", "f 7/7" },
        { "events: A\nfn=f\n1 -5\nfn=g\n1 9223372036854775800\n",
          "f -5/-5; g 9223372036854775800/9223372036854775800" },
        { "positions: instr line\nevents: A\nfn=f\n0xffffffffffffffff 3 5\n+2 * 6\n", "f 11/11" },
        { "events: A\nfn=f\n1 1\nfn=g\n1 2\nfn=f\n1 4\n", "f 5/5; g 2/2" },
        { "events: A\nfn=f\n1 1\njump=3 +4\n*\njcnd=1/2 7 \n*\njcnd=2 1 7\n*\n2 2\n", "f 3/3" },
    };
    CHECK(cases, 0);
}

/* Costs by line take the general path. Every short line must get the same answer from both. */
TEST(the_fast_path_agrees_with_the_general_one)
{
    static const char *const pieces[] = {
        " ", " ", " ", "7", "90", "12345678", "+", "-", "*", "x"
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted = 0;

    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) text = g_string_new(i % 2 == 0 ? "positions: instr line\n" : "");
        char *results[2];

        g_string_append(text, "events: A B\nfn=f\n");
        for (int n = g_rand_int_range(random, 1, 11); n > 0; n--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_string_append_c(text, '\n');
        for (int path = 0; path < 2; path++) {
            g_autoptr(GError) error = NULL;
            g_autoptr(MpProfile) profile =
                try_reading(mp_text(text->str), &(MpReadOptions){ .needs_lines = path }, &error);

            accepted += profile != NULL ? 1 : 0;
            results[path] = profile != NULL ? describe(profile, i % 4 < 2 ? "A" : "B")
                                            : g_strdup(error->message);
        }
        assert_string_equal(results[0], results[1]);
        g_free(results[0]);
        g_free(results[1]);
    }
    assert_true(accepted > 2000);
}

TEST(ids_stand_for_names)
{
    static const ReadingCase cases[] = {
        { "events: A\nfn=(below main)\n1 1\nfn=(7) (1) x: y\n1 2\nfn=(7)\n1 4\n",
          "(1) x: y 6/6; (below main) 1/1" },
        { "events: A\nob=(1) o\nfl=(1) a\nfn=(1) f\n1 1\nfn=(2) f\n1 2\nfn=(1) g\n1 4\nfn=(1)\n1 "
          "8\n",
          "o:a:f 3/3; o:a:g 12/12" },
        { "events: A\nfn=(1) f\njfi=(5) b\njfn=(9) g\njump=1 1\n1\nfl=(5)\nfn=(9)\n1 3\n",
          "b:g 3/3" },
        { "events: A\nfrfn=(4) f\nfn=(4)\n1 1\n", "f 1/1" },
        { "events: A\nfn=(123456789012) f\n1 1\nfn=(1) g\nfn=(123456789012)\n1 2\n", "f 3/3" },
    };
    CHECK(cases, 0);
}

TEST(names_have_their_scope)
{
    static const ReadingCase cases[] = {
        /* Inlined code stays in its function, and "fn=" ends it. */
        { "events: A\nfl=a.c\nfn=f\n1 1\nfi=h.h\n2 2\nfn=g\n3 4\n", "a.c:f 3/3; a.c:g 4/4" },
        /* A callee is in the inlined file; "cfi" and "cob" hold for one call. */
        { "events: A\nob=o\nfl=a\nfn=f\nfi=h\ncob=p\ncfi=b\ncfn=g\ncalls=1 1\n1 5\ncalls=2 1\n1 7\n"
          "fl=h\nfn=g\n1 7\nfl=a\nfn=g\n1 1\nob=p\nfl=b\nfn=g\n1 5\n",
          "o:a:f 0/12/0; o:a:g 1/1/0; p:b:g 5/5/1; o:h:g 7/7/2" },
        /* lsprof */
        { "events: Ticks\nfi=a\nfn=f\n1 1\ncfn=g\ncfi=b\ncalls=3 1\n1 2\n\nfi=b\nfn=g\n1  2\n",
          "a:f 1/3/0; b:g 2/2/3" },
        /* A callee with no block is the one function with its name, if there is just one. */
        { "events: A\nfl=b\nfn=g\n1 2\nfl=a\nfn=f\ncfn=g\nrcalls=1 0 0\n1 2\n",
          "a:f 0/2/0; b:g 2/2/1" },
        { "events: A\nfl=b\nfn=g\n1 2\nfl=c\nfn=g\n1 2\nfl=a\nfn=f\ncfn=g\ncalls=1 0\n1 2\n",
          "a:f 0/2/0; a:g 0/0/1; b:g 2/2/0; c:g 2/2/0" },
        { "events: A\nob=???\nfl=???\nfn=f\n1 1\nob=o\nfn=f\n1 2\n", "f 1/1; o:f 2/2" },
        /* pprof counts no calls, and the cost after "calls=0" is still not self cost. */
        { "events: A\nfn=f\n1 1\ncfn=g\ncalls=0 * 3\n* 5\nfn=g\n1 5\n", "f 1/6; g 5/5" },
    };
    CHECK(cases, 0);
}

TEST(recursion_counts_nothing_twice)
{
    static const ReadingCase cases[] = {
        /* main > even > odd > even > odd, each of which costs twice what the last did. */
        { VALGRIND
          "fn=main\n1 1\ncfn=even\ncalls=1 1\n1 30\nfn=even\n1 2\ncfn=odd\ncalls=1 1\n1 28\n"
          "fn=odd\n1 4\ncfn=even'2\ncalls=1 1\n1 24\nfn=even'2\n1 8\ncfn=odd'2\ncalls=1 1\n"
          "1 16\nfn=odd'2\n1 16\n",
          "even 10/30/2; main 1/31/0; odd 20/28/2" },
        { VALGRIND "fn=f'a\n1 1\ncfn=f'2'f\ncalls=2 1\n1 2\nfn=f'2'f\n1 2\nfn=f'b\n1 4\n",
          "f 7/7/0+2" },
        /* With no levels, a member has the cost of its calls, up to its cycle's. */
        { VALGRIND "fn=a\n1 1\ncfn=b\ncalls=5 1\n1 90\nfn=b\n1 2\ncfn=a\ncalls=4 1\n1 80\ncfn=c\n"
                   "calls=1 1\n1 4\nfn=c\n1 4\n",
          "a 1/7/4; b 2/7/5; c 4/4/1" },
        /* pyprof2calltree's self calls carry cost. */
        { "events: A\nfn=f\n1 5\ncfn=f\ncalls=9 1\n1 6\ncfn=g\ncalls=1 1\n1 2\nfn=g\n1 2\nfn=h\n1 "
          "50\n",
          "f 5/7/0+9; g 2/2/1; h 50/50/0" },
        { "events: A\nfn=<method 'read' of 'file' objects>\n1 1\n",
          "<method 'read' of 'file' objects> 1/1" },
        { "creator: other\nevents: A\nfn=f'2\n1 1\n", "f'2 1/1" },
        /* {main} > a > b > a, and then b alone. */
        { XDEBUG
          "fn=a\n1 1\nfn=b\n1 2\ncfn=a\ncalls=1 0 0\n1 1\nfn=a\n1 4\ncfn=b\ncalls=1 0 0\n1 3\n"
          "fn=b\n1 8\nfn={main}\n\nsummary: 31\n\n1 16\ncfn=a\ncalls=1 0 0\n1 7\ncfn=b\n"
          "calls=1 0 0\n1 8\n",
          "a 5/7/2; b 10/11/2; {main} 16/31/0" },
        /* Blocks that form no tree leave the arcs to go by. */
        { XDEBUG
          "fn=c\n1 8\nfn=b\n1 2\ncfn=a\ncalls=1 0 0\n1 1\nfn=a\n1 5\ncfn=b\ncalls=1 0 0\n1 3\n",
          "a 5/7/1; b 2/3/1; c 8/8/0" },
    };
    CHECK(cases, 0);
}

TEST(valgrind_suffixes_are_told_from_lifetimes)
{
    static const struct {
        const char *name, *function;
        gboolean is_nested;
    } cases[] = {
        { "fib'2'main'(below main)", "fib", TRUE },
        { "f'0x0000000000001050", "f", FALSE },
        { "<P<'a> as T<&'b X>>::next", "<P<'a> as T<&'b X>>::next", FALSE },
        { "<for<'a, 'b> fn() -> &'a u8>::call'12", "<for<'a, 'b> fn() -> &'a u8>::call", TRUE },
        { "Is<'x'>::f'main", "Is<'x'>::f", FALSE },
        { "operator<(A const&, A const&)'main", "operator<(A const&, A const&)", FALSE },
        { "A::get() const &'main", "A::get() const &", FALSE },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        MpValgrindName name = mp_valgrind_name_parse(mp_text(cases[i].name));
        g_autofree char *function = mp_text_dup(name.function);

        assert_string_equal(function, cases[i].function);
        assert_int_equal(name.is_nested, cases[i].is_nested);
    }
}

/* Random call trees, long enough for the log to go to disk, beside figures kept while walking. */
TEST(xdebug_trees_give_exact_costs)
{
    enum {
        FUNCTIONS = 12,
        MAX_DEPTH = 30,
        STEPS = 300000
    };
    struct {
        int function;
        gint64 callees;
        GString *calls;
    } stack[MAX_DEPTH];
    gint64 want[FUNCTIONS] = { 0 };
    int open[FUNCTIONS] = { 0 };
    int depth = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(XDEBUG);

    for (int step = 0; step < STEPS || depth > 0; step++) {
        if (step < STEPS && depth < MAX_DEPTH && (depth == 0 || g_rand_boolean(random))) {
            stack[depth].function = g_rand_int_range(random, 0, FUNCTIONS);
            stack[depth].callees = 0;
            stack[depth].calls = g_string_new(NULL);
            open[stack[depth++].function]++;
            continue;
        }

        int function = stack[--depth].function;
        gint64 self = g_rand_int_range(random, 1, 100);
        for (int f = 0; f < FUNCTIONS; f++)
            want[f] += open[f] > 0 ? self : 0;
        open[function]--;
        g_string_append_printf(text, "fn=f%d\n1 %" G_GINT64_FORMAT "\n%s\n", function, self,
                               stack[depth].calls->str);
        g_string_free(stack[depth].calls, TRUE);
        if (depth > 0) {
            stack[depth - 1].callees += self + stack[depth].callees;
            g_string_append_printf(stack[depth - 1].calls,
                                   "cfn=f%d\ncalls=1 0 0\n1 %" G_GINT64_FORMAT "\n", function,
                                   self + stack[depth].callees);
        }
    }

    g_autoptr(MpProfile) profile = must_read(text->str);
    g_autoptr(MpAnalysis) analysis = mp_analysis_new(profile, mp_profile_metric(profile, 0));
    for (int f = 0; f < FUNCTIONS; f++) {
        g_autofree char *name = g_strdup_printf("f%d", f);

        assert_int_equal(mp_analysis_inclusive(analysis, must_find(profile, name)), want[f]);
    }
}

TEST(parts_add_up_by_event_name)
{
    static const ReadingCase cases[] = {
        { "events: A B\nfn=(1) f\n1 1 2\ntotals: 1 2\n\npart: 2\nthread: 1\nversion: 1\n"
          "events: B C\nsummary: 0\nfn=(1) g\n1 4 8\nfn=(2) f\n1 16\ntotals: 20 8\n",
          "f 18/18; g 4/4" },
        { "==== NEW PROFILING FILE ======\ncreator: xdebug 2.6\nevents: B\nfn=(1) f\n1 1\n\n"
          "==== NEW PROFILING FILE ======\ncreator: xdebug 2.6\nevents: B\nfn=(1) g\n1 2\n",
          "f 1/1/0; g 2/2/0" },
    };
    CHECK(cases, .metric = "B");
}

TEST(events_are_derived)
{
    static const ReadingCase cases[] = {
        { "event: CEst = A + 10 B + 100 * S : long: name\nevent: S=A+B\nevents: A B\n"
          "fn=f\n1 1 2\ncfn=g\ncalls=1 1\n1 3\nfn=g\n1 3\n",
          "f 321/624/0; g 303/303/1" },
        { "events: Ir Dr I1mr D1mw DLmr Bcm\nfn=f\n1 1 7 2 3 4 5\n", "f 501/501" },
        { "event: CEst = 2 L1m\nevents: I1mr D1mr D1mw\nfn=f\n1 1 2 4\n", "f 14/14" },
    };
    CHECK(cases, .metric = "CEst");
}

TEST(events_have_units)
{
    static const struct {
        const char *header, *unit;
        gint64 total;
        MpKind kind;
    } cases[] = {
        { "events: Ir", "count", 3, MP_KIND_EXACT },
        { "events: B", "count", 3, MP_KIND_TIMED },
        { "events: Ticks", "count", 3, MP_KIND_TIMED },
        { "events: Time", "nanoseconds", 3000, MP_KIND_TIMED },
        { "events: ns", "nanoseconds", 3, MP_KIND_TIMED },
        { "events: Time_(10ns)", "nanoseconds", 30, MP_KIND_TIMED },
        { "events: Memory_(bytes)", "bytes", 3, MP_KIND_EXACT },
        { "events: cpu(ms)", "nanoseconds", 3000000, MP_KIND_SAMPLED },
        { "events: inuse_space(kB)", "bytes", 3072, MP_KIND_TIMED },
        { "event: sysTime : sysTime (elapsed us)\nevents: sysTime", "nanoseconds", 3000,
          MP_KIND_TIMED },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(cases[i].header, "\nfn=f\n1 3\n", NULL);
        g_autoptr(MpProfile) profile = must_read(text);
        const MpMetric *metric = mp_profile_metric(profile, 0);

        assert_string_equal(metric->unit.name, cases[i].unit);
        assert_int_equal(metric->total, cases[i].total);
        assert_int_equal(metric->kind, cases[i].kind);
    }
}

/* The target of a call is relative to the last position, but does not move it. */
TEST(costs_are_kept_by_line)
{
    const char *text = "positions: instr line\nevents: A\nfl=a\nfn=f\n0x10 10 1\n+1 +2 2\ncfn=g\n"
                       "calls=1 +9 +50\n* +1 4\nfi=h\n+1 -10 8\nfe=a\n+1 12 16\nfn=g\n* * 4\n";
    g_autoptr(MpProfile) profile =
        try_reading(mp_text(text), &(MpReadOptions){ .needs_lines = TRUE }, NULL);
    const MpMetric *metric = mp_profile_metric(profile, 0);
    g_autoptr(GString) got = g_string_new(NULL);

    for (guint i = 0; i < profile->lines->len; i++) {
        MpLine line = g_array_index(profile->lines, MpLine, i);

        g_string_append_printf(got, "%s %s:%u %d+%d; ", profile->functions[line.function].symbol,
                               line.file, line.number,
                               (int)mp_metric_get(metric, MP_COLUMN_LINE, i),
                               (int)mp_metric_get(metric, MP_COLUMN_LINE_CALLED, i));
    }
    assert_string_equal(got->str, "f a:10 1+0; f a:12 18+0; f a:13 0+4; f h:3 8+0; g a:12 4+0; ");
}

TEST(damage_is_named)
{
    static const ReadingCase cases[] = {
        { "fn=f\n1 1\n", "input:2: expected \"events:\" before any cost, found \"1 1\"" },
        { "events: A\n1 1\n", "input:2: expected \"fn=\" before any cost, found \"1 1\"" },
        { "events: A\nfn=(3)\n",
          "input:2: expected an id that has been given a name, found \"(3)\"" },
        { "events: A\n# mprofc metric: A exact 10 0 count\n",
          "input:2: expected an event with its kind, decimals, period and unit, found "
          "\"A exact 10 0 count\"" },
        { "events: A\nfn=(3 f\n", "input:2: expected an id such as \"(12)\", found \"(3 f\"" },
        { "events: A\nfn=f\n1 1 2\n",
          "input:3: expected no more costs than there are events, found \"2\"" },
        { "events: A\nfn=f\n1 1x\n",
          "input:3: expected a cost, a whole number below 2^63, found \"1x\"" },
        { "events: A\nfn=f\n1 9223372036854775808\n",
          "input:3: expected a cost, a whole number below 2^63, found \"9223372036854775808\"" },
        { "events: A\nfn=f\n1 9223372036854775807\n1 1\n",
          "input:4: expected figures that add up to at most 2^63-1, found a sum that overflows" },
        { "events: Time\nfn=f\n1 9223372036854776\n",
          "input:3: expected figures that add up to at most 2^63-1, found a sum that overflows" },
        { "events: A\nfn=f\n*3 1\n",
          "input:3: expected a line number or an address, found \"*3\"" },
        { "events: A\nfn=f\ncalls=1 1\n1 1\n",
          "input:3: expected \"cfn=\" before a call, found \"calls=1 1\"" },
        { "events: A\nfn=f\ncfn=g\ncalls=-1 1\n",
          "input:4: expected a number of calls, found \"-1\"" },
        { "events: A\nfn=f\ncfn=g\ncalls=1 1\n",
          "input:4: expected the cost of the call on the line before, found nothing" },
        { "events: A\nfn=f\ncfn=g\ncalls=1 1\nfn=g\n",
          "input:5: expected the cost of the call on the line before, found \"fn=g\"" },
        { "events: A\nfn=f\nfx=g\n",
          "input:3: expected costs, \"key=value\" or \"key: value\", found \"fx=g\"" },
        { "events: A A\n", "input:1: expected each event once, found \"A A\"" },
        { "version: 2\n", "input:1: expected version 1 of the Callgrind format, found \"2\"" },
        { "event: X = A +\n",
          "input:1: expected a formula such as \"Ir + 10 L1m\", found \"A +\"" },
        { "version: 1\n", "input:1: expected a line with \"events:\", found the end of the file" },
        { "creator: callgrind-3\ndesc: Trigger: x\nevents: A\nfn=f\n1 1\n",
          "input:5: expected a line with \"totals:\", found the end of the file" },
        { "desc: I1 cache: x\ncmd: a\nb\nevents: A\nfn=f\n1 1\n",
          "input:6: expected a line with \"summary:\", found the end of the file" },
    };
    CHECK(cases, 0);
}

TEST(keeping_going_gives_no_cost_to_the_wrong_function)
{
    static const ReadingCase cases[] = {
        { "events: A\nfn=f\n1 1\n1 x\nnoise\n1 2\n", "f 3/3" },
        { "events: A\nfn=f\n1 1\nfn=(9)\n1 2\nfn=g\n1 4\n", "f 1/1; g 4/4" },
        { "events: A\nfn=f\n1 1\nfx=g\n1 2\nfn=h\n1 4\n", "f 1/1; h 4/4" },
        { "events: A\nfn=f\ncfn=(9)\ncalls=1 1\n1 50\n1 2\n", "f 2/2/0" },
        { "events: A\nfn=f\ncfn=g\ncalls=x\n1 50\n1 2\n", "f 2/2" },
        { "events: A\nfn=f\n1 1\ncfn=g\ncalls=0 1\nfn=h\n1 2\n", "f 1/1; h 2/2" },
    };
    CHECK(cases, .keep_going = TRUE);
}

TEST(only_known_events_are_exact)
{
    static const struct {
        const char *name;
        MpKind kind;
        gboolean is_guessed;
    } cases[] = {
        { "Ir", MP_KIND_EXACT },           { "totB", MP_KIND_EXACT },
        { "Counted", MP_KIND_EXACT },      { "Samples", MP_KIND_SAMPLED },
        { "wall_time", MP_KIND_TIMED },    { "Time", MP_KIND_TIMED },
        { "cycles", MP_KIND_TIMED, TRUE }, { "space(kB)", MP_KIND_TIMED, TRUE },
        { "Mixed", MP_KIND_TIMED, TRUE },
    };
    g_autoptr(MpProfile) profile =
        must_read("event: Counted = Ir + 2 totB\nevent: Mixed = Ir + cycles\n"
                  "events: Ir totB Samples wall_time Time cycles space(kB)\nfn=f\n1 1\n");

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const MpMetric *metric = mp_profile_find_metric(profile, cases[i].name);

        assert_int_equal(metric->kind, cases[i].kind);
        assert_int_equal(metric->kind_is_guessed, cases[i].is_guessed);
    }
}

/* Each text is cut after each of its lines from the first cost on. */
TEST(a_cut_file_never_passes_as_whole)
{
    static const char *const texts[] = {
        "creator: callgrind-3.19.0\ndesc: Trigger: Program termination\nevents: Ir\nsummary: 0\n"
        "fn=f\n1 500\nfn=g\n1 400\ntotals: 900\n",
        "creator: mprofc\nevents: A\nsummary: 501\nfn=f\n1 500\nfn=g\n1 1\ntotals: 501\n",
        "creator: xtree-1\nevents: curB\nfn=f\n1 500\nfn=g\n1 400\ntotals: 900\n",
        "events: ns\nsummary: 900\nfn=f\n1 500\nfn=g\n1 400\n",
        "events: A\ntotals: 900\nfn=f\n1 500\nfn=g\n1 400\n",
        "cmd: ./app\nevents: Ir\nfl=a.c\nfn=f\n1 500\nfn=g\n1 400\nsummary: 900\n",
        "desc: I1 cache: 32768 B\ncmd: ./app\nevents: Ir\nfn=f\n1 500\nsummary: 500\n",
        XDEBUG "fn=f\n1 500\nfn={main}\n1 400\nsummary: 900\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        for (const char *end = strstr(texts[i], "1 500\n"); (end = strchr(end, '\n')) != NULL;) {
            MpText text = mp_text_between(texts[i], ++end);
            g_autoptr(MpProfile) strict = try_reading(text, NULL, NULL);
            g_autoptr(MpProfile) kept =
                try_reading(text, &(MpReadOptions){ .keep_going = TRUE }, NULL);

            assert_int_equal((kept->facts & MP_FACT_CUT) != 0, *end != '\0');
            assert_int_equal(strict == NULL, *end != '\0' && !g_str_has_prefix(texts[i], XDEBUG));
        }
    }
}

TEST(costs_that_miss_their_total_are_refused)
{
    static const ReadingCase cases[] = {
        { "events: A\nfn=f\n1 1\ntotals: 2\n",
          "input:4: expected costs of A that add up to this total, 2, found 1" },
        { "cmd: a\nevents: Ir\nfn=f\n1 1900\nsummary: 19",
          "input:5: expected costs of Ir that add up to this total, 19, found 1900" },
        /* The first of two files that were joined is cut. */
        { "events: A\nsummary: 900\nfn=f\n1 500\nevents: A\nsummary: 7\nfn=f\n1 7\n",
          "input:5: expected costs that add up to 900, as the header says, found only 500; the "
          "file seems to be cut short" },
        /* Rounding each function's cost down is no cut. */
        { "events: A\nsummary: 11\nfn=f\n1 5\nfn=g\n1 4\n", "f 5/5; g 4/4" },
    };
    CHECK(cases, 0);
}

TEST(suspect_files_get_warnings)
{
    static const ReadingCase cases[] = {
        { "events: A\nsummary: 99\nfn=f\n1 1\ntotals: 1", "" },
        { "events: A\nfn=f\n1 3\ntotals: 2\n", "totals-differ" },
        { "events: A\nfn=f\n1 1", "cut-short" },
        { XDEBUG "fn=f\n1 1\n", "cut-short" },
        { "event: X = Y\nevent: Y = X\nevents: A\nfn=f\n1 1\n", "event-left-out" },
        { VALGRIND "totals: 0\n", MP_WARNING_NO_COST },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpProfile) profile = must_read(cases[i].text);
        const GPtrArray *warnings = profile->warnings;

        assert_string_equal(warnings->len > 0 ? ((MpWarning *)warnings->pdata[0])->code : "",
                            cases[i].want);
    }
}

/* Each function calls all later ones twice: enough for arcs to merge before any block repeats. */
TEST(repeated_blocks_add_to_the_same_arcs)
{
    const int functions = 300, rounds = 3;
    g_autoptr(GString) text = g_string_new("events: A\n");

    for (int block = 0; block < rounds * functions; block++) {
        int caller = block % functions;

        g_string_append_printf(text, "fn=f%d\n1 1\n", caller);
        for (int call = 2 * (caller + 1); call < 2 * functions; call++)
            g_string_append_printf(text, "cfn=f%d\ncalls=%d 1\n1 %d\n", call / 2, caller + 1,
                                   call / 2);
    }

    g_autoptr(MpProfile) profile = must_read(text->str);
    assert_int_equal(profile->arcs.count, functions * (functions - 1) / 2);
    for (guint32 i = 0; i < profile->arcs.count; i++) {
        MpArc arc = profile->arcs.items[i];
        gint64 caller = g_ascii_strtoll(profile->functions[arc.caller].symbol + 1, NULL, 10);
        gint64 callee = g_ascii_strtoll(profile->functions[arc.callee].symbol + 1, NULL, 10);

        assert_int_equal(arc.calls, (caller + 1) * 2 * rounds);
        assert_int_equal(mp_metric_get(mp_profile_metric(profile, 0), MP_COLUMN_ARC, i),
                         callee * 2 * rounds);
    }
}

TEST(other_text_is_not_recognised)
{
    static const char *const texts[] = {
        "events: 12 handled\n", "version: 1\nevents:\n  - push\n",
        "fn=main;f 12\n",       "building\nevents: A\n",
        "# note\nmain;f 3\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_false(mp_callgrind_reader.recognise(mp_text(texts[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cost_lines_take_every_form),
        cmocka_unit_test(the_fast_path_agrees_with_the_general_one),
        cmocka_unit_test(ids_stand_for_names),
        cmocka_unit_test(names_have_their_scope),
        cmocka_unit_test(recursion_counts_nothing_twice),
        cmocka_unit_test(valgrind_suffixes_are_told_from_lifetimes),
        cmocka_unit_test(xdebug_trees_give_exact_costs),
        cmocka_unit_test(parts_add_up_by_event_name),
        cmocka_unit_test(events_are_derived),
        cmocka_unit_test(events_have_units),
        cmocka_unit_test(costs_are_kept_by_line),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(keeping_going_gives_no_cost_to_the_wrong_function),
        cmocka_unit_test(only_known_events_are_exact),
        cmocka_unit_test(a_cut_file_never_passes_as_whole),
        cmocka_unit_test(costs_that_miss_their_total_are_refused),
        cmocka_unit_test(suspect_files_get_warnings),
        cmocka_unit_test(repeated_blocks_add_to_the_same_arcs),
        cmocka_unit_test(other_text_is_not_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
