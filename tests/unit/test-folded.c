#include "unit/stacks-support.h"

#define COUNT "count count\n"
#define BAD_COST(line, found)                                                                      \
    "input:" line ": expected a cost from 0 to 2^63-1 at the end of the line, found \"" found "\""

TEST(test_reads_what_producers_write)
{
    static const ReadingCase cases[] = {
        { "a;b 1\na 2\na;b 4\n", COUNT "|a 2\n|a|b 5" },
        { "a;f(int, char) \t 3\r\n", COUNT "|a|f(int, char) 3" },
        { "a;worker 7 3\na 1\n", COUNT "|a 1\n|a|worker 7 3" },
        { "a;worker 1 5\na;worker 2 5\na;worker 3 5\n",
          COUNT "|a|worker 1 5\n|a|worker 2 5\n|a|worker 3 5" },
        { "# mode: wall\n# duration: 12\n\na;b 1\n", COUNT "|a|b 1" },
        { "#<Class:File>#read;b 1\n", COUNT "|#<Class:File>#read|b 1" },
        { " 4\na;b 1\n", COUNT " 4\n|a|b 1" },
        { "a;;b; 1\n;a 2\n", COUNT "|a 2\n|a|b 1" },
        { "a;b 0\na;c 9223372036854775807\n", COUNT "|a|c 9223372036854775807" },
        { "a;b 3\na;c 14.23\na;d .5\n", COUNT "|a|b 3\n|a|c 14.23\n|a|d 0.5" },
        { "a;b 1e+06\na;c 2.5e-1\n", COUNT "|a|b 1000000\n|a|c 0.25" },
        { "a;b 0.30000000000000004\na;c 0.9999999999\n", COUNT "|a|b 0.3\n|a|c 1" },
        { "a;b 1\na;bc 2\na;b;c 4\na;b 8\nab 16\n", COUNT "|a|b 9\n|a|bc 2\n|a|b|c 4\n|ab 16" },
        { "m;f<[u8; 32]> 1\nm;f<[u8;x 2\nm;f<[[u8; 4]; N]>;g 4\nm;[a]; b 8\n",
          COUNT "|m|f<[u8; 32]> 1\n|m|f<[u8|x 2\n|m|f<[[u8; 4]; N]>|g 4\n|m|[a]| b 8" },
        { "m;f<[u8;x 2\nm;f<[u8; 32]> 1\n", COUNT "|m|f<[u8|x 2\n|m|f<[u8; 32]> 1" },
        { "a;b 31 56\na;c 0 2\na 5 0\n", COUNT "|a|b 56\n|a|c 2" },
    };

    check_readings(cases, G_N_ELEMENTS(cases), NULL);
}

TEST(test_two_weights_are_two_metrics_unless_the_format_is_named)
{
    const char *text = "a;b 31 56\na;c 0 2\na 5 0\n";

    check_readings(&(ReadingCase){ text, "before count\n|a 5\n|a|b 31" }, 1,
                   &(MpReadOptions){ .metric = "before" });
    check_readings(&(ReadingCase){ text, COUNT "|a|b 31 56\n|a|c 0 2" }, 1,
                   &(MpReadOptions){ .format = "folded" });
}

TEST(test_damage_names_line_and_field)
{
    static const ReadingCase cases[] = {
        { "a;b 1\na;c\n", BAD_COST("2", "a;c") },
        { "a;b 1\ra 2\r\n",
          "input:1: expected frames without NUL or CR bytes, found \"a;b 1\\x0da\"" },
        { "a;b -3\n", BAD_COST("1", "-3") },
        { "a;b 12x\na;c 1\n", BAD_COST("1", "12x") },
        { "[mprofc];timed;period=x 0\na;b 1\n", "input:1: expected the description of a metric "
                                                "after [mprofc], found \"timed;period=x\"" },
        { "[mprofc];exact;unit=bytes 0\na;b 1\n[mprofc];exact 0\n",
          "input:3: expected the same metric and unit as in earlier lines, found \"exact\"" },
        { "a;b 1\nKilled\n", BAD_COST("2", "Killed") },
        { "a;b 9223372036854775808\n", BAD_COST("1", "9223372036854775808") },
        { "a;b 9223372036854775807\na;c 1\n",
          "input:2: expected figures that add up to at most 2^63-1, found a sum that overflows" },
        { "a;b 9223372036854775807\na;c 0.5\n",
          "input:2: expected figures that add up to at most 2^63-1, found a sum that overflows" },
    };

    check_readings(cases, G_N_ELEMENTS(cases), NULL);
    check_readings(&(ReadingCase){ "a;b 1\na;b;c x\na;b;c 2\n", COUNT "|a|b 1\n|a|b|c 2" }, 1,
                   &(MpReadOptions){ .keep_going = TRUE });
    check_survives_damage(mp_text("# c\na;b 1\na;b;c d 2.5\n 3\n"), "folded");
}

TEST(test_leaves_logs_alone)
{
    static const char *const logs[] = {
        "epoch 0\nepoch 1\n",
        "      9000 Sort.sort(1)\nTotal 9000\n",
        "building\nlinking\nPATH=a;b 3\ndone\n",
        "val x = 1; val y = 2\nval it = (): unit\n",
        "\033[1;32mjobs\033[0m 4\nok\n",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_false(mp_folded_reader.recognise(mp_text(logs[i])));
}

TEST(test_stack_depth_has_a_maximum)
{
    g_autoptr(GString) text = g_string_new("f 1\n");

    for (int i = 1; i < MP_MAX_STACK_FRAMES; i++)
        g_string_insert(text, (gssize)text->len - 4, "f;");

    g_autoptr(MpProfile) profile = must_read(text->str);
    g_autoptr(GString) written = must_write(profile, &mp_folded_writer);
    assert_true(g_string_equal(written, text));
    check_readings(
        &(ReadingCase){
            g_string_prepend(text, "f;")->str,
            "input:1: expected a stack of at most 1,000,000 frames, found a deeper one" },
        1, NULL);
}

#define PROF "mprofc-profile 1\nmetric\tt\tcount\texact\t"

TEST(test_writes_sorted_lines_that_keep_their_names)
{
    static const ReadingCase cases[] = {
        { "b;z 1\na;y 2.5\n 4\nb 8\na;x 0\n", "a;y 2.5\nb 8\nb;z 1\n 4\n" },
        { "a 1\nb 2\n", "a;a 0\na 1\nb 2\n" },
        { "a;b 1\n[mprofc];timed 0\n", "[mprofc];timed 0\na;b 1\n" },
        { "::a;::a 1\n::a 2\n", ";::a 2\n;::a;::a 1\n" },
        { "main;_Z1fi 1\nmain;_Z1fd 2\n", "main;f(double) 2\nmain;f(int) 1\n" },
        { PROF
          "none\nfunction\t1\t[u8; 4]\nfunction\t2\t# a\\x0ab\\x20\nself\t1\t1\nself\t2\t2\nend\n",
          "[mprofc];exact;metric=t 0\n[u8: 4] 1\n\\x23 a\\x0ab\\x20 2\n" },
        { PROF
          "stacks\nfunction\t1\tf\t\ta.c\nfunction\t2\tf\t\tb.c\nroot\t1\nnode\t2\t1\t1\t0\t1\n"
          "node\t3\t2\t2\t0\t2\nend\n",
          "[mprofc];exact;metric=t 0\nf (a.c) 1\nf (a.c);f (b.c) 2\n" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpProfile) profile = must_read(cases[i].text);
        g_autoptr(GString) written = must_write(profile, &mp_folded_writer);
        g_autoptr(MpProfile) again = must_read(written->str);

        assert_string_equal(written->str, cases[i].want);
        assert_int_equal(mp_profile_metric(again, 0)->total, mp_profile_metric(profile, 0)->total);
        assert_int_equal(mp_profile_metric(again, 0)->kind, mp_profile_metric(profile, 0)->kind);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_what_producers_write),
        cmocka_unit_test(test_two_weights_are_two_metrics_unless_the_format_is_named),
        cmocka_unit_test(test_damage_names_line_and_field),
        cmocka_unit_test(test_leaves_logs_alone),
        cmocka_unit_test(test_stack_depth_has_a_maximum),
        cmocka_unit_test(test_writes_sorted_lines_that_keep_their_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
