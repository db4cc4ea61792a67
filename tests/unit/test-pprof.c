#include "unit/stacks-support.h"

static void put_varint(GString *out, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

/*
 * Encodes words: "N=V" is an integer field, "N'text" a string, "N{" opens a length-delimited field
 * and "}" closes it, and a bare number is a varint with no tag, as in a packed list.
 */
static GString *encode(const char *notation)
{
    GString *levels[4] = { g_string_new(NULL) };
    gsize depth = 0;
    g_auto(GStrv) words = g_strsplit(notation, " ", -1);

    for (char **word = words; *word != NULL; word++) {
        char *rest;
        guint64 number = (guint64)g_ascii_strtoll(*word, &rest, 10);

        if (*rest == '=') {
            put_varint(levels[depth], number << 3);
            put_varint(levels[depth], (guint64)g_ascii_strtoll(rest + 1, NULL, 10));
        } else if (*rest == '{' || *rest == '\'') {
            put_varint(levels[depth], number << 3 | 2);
            levels[++depth] = g_string_new(rest + 1);
        } else if (rest != *word) {
            put_varint(levels[depth], number);
        }
        if (depth > 0 && (*rest == '}' || *rest == '\'')) {
            g_autoptr(GString) inner = levels[depth--];

            put_varint(levels[depth], inner->len);
            g_string_append_len(levels[depth], inner->str, (gssize)inner->len);
        }
    }
    return levels[0];
}

/* Strings by number: 1 cpu, 2 count, 3 main, 4 f, 5 g, 6 a.c, 7 b.c, 8 /bin/w, 9 ms, 10 on. */
#define STRINGS " 6' 6'cpu 6'count 6'main 6'f 6'g 6'a.c 6'b.c 6'/bin/w 6'ms "
#define TYPE "1{ 1=1 2=2 } "
#define TABLES                                                                                     \
    " 5{ 1=1 2=3 } 5{ 1=2 2=4 } 5{ 1=3 2=5 } 4{ 1=1 4{ 1=1 2=10 } } 4{ 1=2 4{ 1=2 2=20 } } "       \
    "4{ 1=3 4{ 1=3 } } "
#define CPU "cpu count\n"

static void check_encoded(const ReadingCase *cases, gsize count, const MpReadOptions *options)
{
    for (gsize i = 0; i < count; i++) {
        g_autoptr(GString) bytes = encode(cases[i].text);
        g_autofree char *got = describe_reading(mp_string_text(bytes), options);

        assert_string_equal(got, cases[i].want);
    }
}

static MpProfile *read_encoded(const char *notation)
{
    g_autoptr(GString) bytes = encode(notation);

    return try_reading(mp_string_text(bytes), &(MpReadOptions){ .needs_lines = TRUE }, NULL);
}

TEST(test_reads_what_producers_write)
{
    static const ReadingCase cases[] = {
        { TYPE "2{ 1{ 2 1 } 2{ 5 } } 2{ 2=1 1=2 1{ 1 } } 2{ 1{ 2 1 } 2{ 5 } }" TABLES STRINGS,
          CPU "|main|f 11" },
        { STRINGS TABLES "2{ 1=1 2=-7 } 2{ 2=3 } 99=1 98'unknown " TYPE, CPU " 3\n|main -7" },
        { TYPE "2{ 1=900 2=1 } 4{ 1=900 4{ 1=3 } 4{ 1=2 } 4{ 1=1 } }" TABLES STRINGS,
          CPU "|main|f|g 1" },
        { TYPE "2{ 1{ 1 2 } 2=1 } 5{ 1=2 2=4 4=6 } 5{ 1=1 2=4 4=7 } 4{ 1=1 4{ 1=1 } } 4{ 1=2 4{ "
               "1=2 } }" STRINGS,
          CPU "|f#a.c|f#b.c 1" },
        { TYPE "2{ 1{ 4 5 } 2=1 } 3{ 1=7 5=8 } 4{ 1=4 2=7 3=4096 } 4{ 1=5 }" STRINGS,
          CPU "|[unknown]|[unknown]@/bin/w 1" },
        { TYPE "2{ 1=1 2=1 } 3{ 1=1 5=10 } 4{ 1=1 2=1 4{ 1=1 } } 5{ 1=1 3=4 }" STRINGS
               "6'/tmp/go-build12/b001/x.test",
          CPU "|f@x.test 1" },
        { TYPE "2{ 1=1 2=1 3{ 1=4 2=5 } } 2{ 1=1 2=2 3{ 1=4 3=64 } }" TABLES STRINGS,
          CPU "f=g|main 1\nf=64|main 2" },
        { TYPE "2{ 1=1 2=1 3{ 1=4 4=9 } } 2{ 1=1 2=2 3{ 1=4 3=64 4=2 } }" TABLES STRINGS,
          CPU "f=0|main 1\nf=64 count|main 2" },
        { "1{ 1=1 2=10 } 2{ 1=1 2=3 }" TABLES STRINGS "6'kilobytes", "cpu bytes\n|main 3072" },
        { "1{ 1=1 2=10 } 2{ 1=1 2=1 }" TABLES STRINGS "6'MB", "cpu bytes\n|main 1048576" },
        { "1{ 1=1 2=9 } 2{ 1=1 2=3 }" TABLES STRINGS, "cpu nanoseconds\n|main 3000000" },
        { TYPE "1{ 1=4 2=2 } 2{ 1=1 2{ 1 2 } }" TABLES STRINGS, "f count\n|main 2" },
        { TYPE "1{ 1=4 2=2 } 2{ 1=1 2{ 1 2 } } 14=1" TABLES STRINGS, CPU "|main 1" },
        { TYPE "1{ 1=4 2=2 } 2{ 1=1 2{ 1 0 } }" TABLES STRINGS, CPU "|main 1" },
        { TYPE TYPE "2{ 1=1 2{ 1 2 } }" TABLES STRINGS, "cpu.2 count\n|main 2" },
        { TYPE "2{ 1{ 3 2 1 } 2=1 } 2{ 1{ 3 2 } 2=2 } 7=4" TABLES STRINGS, CPU "|main 1\n|f|g 2" },
        { TYPE "2{ 1{ 3 2 1 } 2=1 } 7=10 8=4" TABLES STRINGS "6'f|g", CPU "|main|f 1" },
        { TYPE STRINGS, "cpu count" },
    };

    check_encoded(cases, G_N_ELEMENTS(cases), NULL);
}

#define GOOD TYPE "2{ 1=1 2=1 } "
#define AT_12 "input: byte 12: expected "

TEST(test_damage_is_refused_or_its_part_skipped)
{
    static const ReadingCase cases[] = {
        { "2{ 1=9 2=1 }", AT_12 "the id of a location in the file, found 9" },
        { "2{ 1=1 2{ 1 2 } }", AT_12 "a sample with 1 value, one for each type, found 2" },
        { "2{ 1=1 }", AT_12 "a sample with 1 value, one for each type, found 0" },
        { "2{ 1=1 2=1 3{ 1=77 } }", AT_12 "an index into the file's 10 strings, found 77" },
        { "2{ 7 }", AT_12 "a sample, found bytes that do not decode as one" },
        { "4{ 1=8 4{ 1=9 } }", AT_12 "the id of a function in the file, found 9" },
        { "5{ 2=4 }", AT_12 "a function with an id of its own, found id 0" },
        { "4{ 1=8 } 4{ 1=8 }",
          "input: byte 16: expected a location with an id of its own, found id 8 again" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(GOOD, cases[i].text, TABLES STRINGS, NULL);

        check_encoded(&(ReadingCase){ text, cases[i].want }, 1, NULL);
        check_encoded(&(ReadingCase){ text, CPU "|main 1" }, 1,
                      &(MpReadOptions){ .keep_going = TRUE });
    }
}

TEST(test_cuts_and_maximums)
{
    static const ReadingCase cases[] = {
        { GOOD, AT_12 "a string table, found the end of the file" },
        { GOOD "18 9 1", AT_12 "a field of 9 bytes, found the end of the file after 1" },
        { GOOD "18 4000000000", AT_12 "a field of at most 64 MiB, found one of 4000000000 bytes" },
        { GOOD "2{ 1=2 2=9223372036854775807 }" TABLES STRINGS,
          AT_12 "figures that add up to at most 2^63-1, found a sum that overflows" },
        { GOOD "2{ 1=1 2=9223372036854775807 }" TABLES STRINGS,
          AT_12 "figures that add up to at most 2^63-1, found a sum that overflows" },
    };
    g_autoptr(GString) bytes = encode(GOOD "2{ 1{ 3 2 1 } 2{ 5 } 3{ 1=4 2=5 } } 3{ 1=1 5=8 } 4{ "
                                           "1=4 2=1 } 7=5 11{ 1=1 2=2 } 12=1" TABLES STRINGS);

    check_encoded(cases, G_N_ELEMENTS(cases), NULL);
    check_encoded(&(ReadingCase){ STRINGS TABLES GOOD "18 9 1", CPU "|main 1" }, 1,
                  &(MpReadOptions){ .keep_going = TRUE });
    check_survives_damage(mp_string_text(bytes), "pprof");
}

static double variance_of(const MpProfile *profile, const char *name)
{
    const MpMetric *metric = mp_profile_choose_metric(profile, name, NULL);
    double sum = 0;

    for (MpNodeId node = 0; node < profile->stacks.count; node++)
        sum += mp_metric_node_variance(metric, node, mp_profile_mean_weight(profile, metric));
    return sum;
}

/* 4,000 bytes are 4 samples at a period of 1,000, of 10 objects each; 1,000 more are one of 960. */
TEST(test_objects_have_the_samples_of_their_bytes)
{
    g_autoptr(MpProfile) profile =
        read_encoded("1{ 1=10 2=2 } 1{ 1=11 2=12 } 11{ 1=11 2=12 } 12=1000 2{ 1=1 2{ 40 4000 } } "
                     "2{ 1=2 2{ 960 1000 } }" TABLES STRINGS "6'objects 6'space 6'bytes");

    assert_int_equal(mp_profile_samples(profile, mp_profile_find_metric(profile, "space")), 5);
    assert_int_equal(mp_profile_samples(profile, mp_profile_find_metric(profile, "objects")), 5);
    assert_close(variance_of(profile, "objects"), 4 * 10 * 10 + 960 * 960);
}

/* As from pprof -diff_base: 101 samples less 100, of 10 each. */
TEST(test_a_difference_has_the_error_of_both_profiles)
{
    static const char *const notations[] = {
        "1{ 1=10 2=2 } " TYPE
        "2{ 1=1 2{ 101 1010 } } 2{ 1=1 2{ -100 -1000 } 3{ 1=4 2=5 } }" TABLES STRINGS "6'samples",
        TYPE "11{ 1=1 2=2 } 12=10 2{ 1=1 2=1010 } 2{ 1=1 2=-1000 3{ 1=4 2=5 } }" TABLES STRINGS,
    };

    for (gsize i = 0; i < G_N_ELEMENTS(notations); i++) {
        g_autoptr(MpProfile) profile = read_encoded(notations[i]);

        assert_int_equal(mp_profile_samples(profile, mp_profile_find_metric(profile, "cpu")), 201);
        assert_close(variance_of(profile, "cpu"), 201 * 10 * 10);
    }
}

TEST(test_inlined_frames_are_marked_or_folded)
{
    const char *notation = TYPE "2{ 1{ 9 1 } 2=1 } 4{ 1=9 4{ 1=3 } 4{ 1=2 } }" TABLES STRINGS;
    g_autoptr(MpProfile) profile = read_encoded(notation);

    assert_true(profile->functions[must_find(profile, "g")].inlined);
    assert_false(profile->functions[must_find(profile, "f")].inlined);
    check_encoded(&(ReadingCase){ notation, CPU "|main|f 1" }, 1,
                  &(MpReadOptions){ .inlining = MP_INLINE_FOLD });
}

TEST(test_an_appended_profile_is_refused_or_skipped)
{
    static const char *const notations[] = { GOOD TABLES STRINGS, STRINGS TABLES GOOD,
                                             "9=5 " TABLES GOOD STRINGS };

    for (gsize i = 0; i < G_N_ELEMENTS(notations); i++) {
        g_autoptr(GString) one = encode(notations[i]);
        g_autofree char *twice = g_strconcat(notations[i], notations[i], NULL);
        g_autofree char *want = g_strdup_printf(
            "input: byte %zu: expected the end of the profile, found another one appended to it; "
            "give each as a file of its own",
            one->len);

        check_encoded(&(ReadingCase){ twice, want }, 1, NULL);
        check_encoded(&(ReadingCase){ twice, CPU "|main 1" }, 1,
                      &(MpReadOptions){ .keep_going = TRUE });
    }
}

static MpProfile *export_and_read(const MpProfile *profile)
{
    g_autoptr(GString) written = must_write(profile, &mp_pprof_writer);

    return try_reading(mp_string_text(written), NULL, NULL);
}

TEST(test_an_export_keeps_what_the_figures_mean)
{
    g_autoptr(MpProfile) profile = read_encoded(
        TYPE "1{ 1=4 2=9 } 9=1000 10=50 2{ 1=1 2{ 1 2 } 3{ 1=5 3=64 4=9 } }" TABLES STRINGS);
    g_autoptr(MpProfile) guessed = export_and_read(profile);

    mp_profile_metric(profile, 0)->kind = MP_KIND_EXACT;
    mp_profile_metric(profile, 0)->kind_is_guessed = FALSE;
    mp_profile_metric(profile, 1)->kind = MP_KIND_TIMED;
    profile->facts = MP_FACT_CUT;

    g_autoptr(MpProfile) again = export_and_read(profile);
    assert_true(mp_profile_metric(guessed, 0)->kind_is_guessed);
    assert_false(mp_profile_metric(again, 0)->kind_is_guessed);
    assert_int_equal(mp_profile_metric(again, 0)->kind, MP_KIND_EXACT);
    assert_int_equal(mp_profile_metric(again, 1)->kind, MP_KIND_TIMED);
    assert_int_equal(again->facts, MP_FACT_CUT);
    assert_int_equal(again->origin.end, 1050);
    assert_string_equal(mp_profile_label_unit(again, mp_text("g"))->value, "ms");
}

TEST(test_number_of_samples)
{
    static const struct {
        const char *notation;
        gint64 samples;
    } cases[] = {
        { "1{ 1=10 2=2 } 1{ 1=1 2=9 } 2{ 1=1 2{ 7 100 } }" TABLES STRINGS "6'samples", 7 },
        { "1{ 1=1 2=9 } 11{ 1=1 2=9 } 12=10 2{ 1=1 2=100 }" TABLES STRINGS, 10 },
        { "1{ 1=1 2=10 } 2{ 1=1 2=1001 } 2{ 1=1 2=998 } 2{ 1=2 2=1000 }" TABLES STRINGS "6'ns", 3 },
        { TYPE "1{ 1=4 2=10 } 11{ 2=10 } 12=512 14=1 2{ 1=1 2{ 999 2048 } }" TABLES STRINGS
               "6'bytes",
          4 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpProfile) profile = read_encoded(cases[i].notation);

        assert_int_equal(mp_profile_samples(profile, mp_profile_choose_metric(profile, NULL, NULL)),
                         cases[i].samples);
    }
}

TEST(test_warnings)
{
    static const ReadingCase cases[] = {
        { TYPE "1{ 1=4 2=2 } 2{ 1=1 2{ 1 0 } }" TABLES STRINGS, "default-metric" },
        { TYPE "2{ 1=1 2=-1 }" TABLES STRINGS, "negative-costs" },
        { GOOD "4{ 1=1 }" STRINGS, "unknown-frames" },
        { TYPE STRINGS, MP_WARNING_NO_COST },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpProfile) profile = read_encoded(cases[i].text);

        assert_int_equal(profile->warnings->len, 1);
        assert_true(mp_warnings_contain(profile->warnings, cases[i].want));
    }
}

TEST(test_lines_count_once_a_sample)
{
    g_autoptr(MpProfile) profile =
        read_encoded(TYPE "2{ 1{ 2 1 1 } 2=5 } 2{ 1=1 2=2 }" TABLES STRINGS);
    const MpMetric *metric = mp_profile_metric(profile, 0);
    guint32 in_main = mp_profile_line(profile, must_find(profile, "main"), NULL, 10);
    guint32 in_f = mp_profile_line(profile, must_find(profile, "f"), NULL, 20);

    assert_int_equal(mp_metric_get(metric, MP_COLUMN_LINE, in_f), 5);
    assert_int_equal(mp_metric_get(metric, MP_COLUMN_LINE, in_main), 2);
    assert_int_equal(mp_metric_get(metric, MP_COLUMN_LINE_CALLED, in_main), 5);
}

TEST(test_what_is_written_reads_back)
{
    static const ReadingCase cases[] = {
        { "a;b 1.25\n 3\na;b;a 2\n", "count count\n 3\n|a|b 1.25\n|a|b|a 2" },
        { "w 3/4 1.5: 9 cpu-clock:\n\t1 _Z1fi (/a)\n\t2 \033x\xff (/b)\n",
          "cpu-clock nanoseconds\ncomm=w,pid=3,thread=4|\033x\xff@/b|_Z1fi@/a 9" },
        { "mprofc-profile "
          "1\nmetric\ta\tcount\texact\tnone\nmetric\tb\twords\texact\tnone\tdefault=1\n"
          "function\t1\tf\t\tf.c\nself\t1\t1\t-2\nend\n",
          "b words\n|f#f.c -2" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpProfile) profile = must_read(cases[i].text);
        g_autoptr(GString) written = must_write(profile, &mp_pprof_writer);
        g_autofree char *got = describe_reading(mp_string_text(written), NULL);

        assert_string_equal(got, cases[i].want);
    }
}

TEST(test_leaves_text_alone)
{
    static const char *const texts[] = { "\n\n          indented\n", "2024-01-01 started\n",
                                         "\nmain;f 1\n", "\"a\",1\n" };

    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_false(mp_pprof_reader.recognise(mp_text(texts[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_what_producers_write),
        cmocka_unit_test(test_damage_is_refused_or_its_part_skipped),
        cmocka_unit_test(test_cuts_and_maximums),
        cmocka_unit_test(test_number_of_samples),
        cmocka_unit_test(test_objects_have_the_samples_of_their_bytes),
        cmocka_unit_test(test_a_difference_has_the_error_of_both_profiles),
        cmocka_unit_test(test_inlined_frames_are_marked_or_folded),
        cmocka_unit_test(test_an_appended_profile_is_refused_or_skipped),
        cmocka_unit_test(test_an_export_keeps_what_the_figures_mean),
        cmocka_unit_test(test_warnings),
        cmocka_unit_test(test_lines_count_once_a_sample),
        cmocka_unit_test(test_what_is_written_reads_back),
        cmocka_unit_test(test_leaves_text_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
