/* Numbers, units, escapes, decoding and the map of addresses. */
#include "unit/support.h"

#include "read/mercury/mp-address-map.h"
#include "read/mercury/mp-records.h"

TEST(fixed_point_equals_printf)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 200000; i++) {
        double value = i % 2 == 0
                           ? g_rand_int_range(random, -99999, 99999) / 1000.0
                           : g_rand_double(random) * pow(10, g_rand_int_range(random, -4, 17));
        int decimals = i % 5;
        MpNumberText room;
        char want[64];

        g_snprintf(want, sizeof want, "%.*f", decimals, value);
        assert_string_equal(mp_format_fixed(&room, value, (guint)decimals).data, want);
    }
}

TEST(eight_digits_at_a_time_equals_one_at_a_time)
{
    static const char after[] = " \n/:\xb5";

    for (gsize len = 0; len <= 18; len++) {
        for (gsize i = 0; i < sizeof after; i++) {
            char text[64] = "908172635445362718";
            const char *at = text;
            guint64 value = 0;
            gint64 want = 0;

            text[len] = after[i];
            assert_int_equal(mp_take_digits(&at, &value),
                             mp_text_to_count((MpText){ text, MIN(len, 16) }, &want));
            assert_int_equal(value, want);
            assert_int_equal(at - text, MIN(len, 16));
        }
    }
}

TEST(costs_are_shown_in_readable_units)
{
    static const struct {
        MpCost cost;
        MpUnit unit;
        const char *for_people, *for_programs;
    } cases[] = {
        { 15010, { "words", 0 }, "15,010", "15010" },
        { 18850.5481798, { "words", 0 }, "18,851", "18850.54818" },
        { -1250, { MP_COUNT, 2 }, "-12.50", "-12.5" },
        { 0, { MP_NANOSECONDS, 0 }, "0", "0" },
        { 999, { MP_NANOSECONDS, 0 }, "999 ns", "999" },
        { 999700, { MP_NANOSECONDS, 0 }, "1.00 ms", "999700" },
        { 45e6, { MP_NANOSECONDS, 0 }, "45.0 ms", "45000000" },
        { 7200e9, { MP_NANOSECONDS, 0 }, "7,200 s", "7200000000000" },
        { 3 << 20, { MP_BYTES, 0 }, "3.00 MiB", "3145728" },
        { (MpCost)(1LL << 53), { MP_COUNT, 0 }, "9,007,199,254,740,992", "9007199254740992" },
    };
    MpNumberText room;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(mp_format_cost(&room, cases[i].cost, cases[i].unit).data,
                            cases[i].for_people);
        assert_string_equal(mp_format_plain(&room, cases[i].cost, cases[i].unit.decimals).data,
                            cases[i].for_programs);
    }
}

TEST(amounts_are_read_as_people_write_them)
{
    static const struct {
        const char *text, *unit;
        double cost; /* of a total of 2000; -1 if it is refused */
    } cases[] = {
        { "500", "words", 500 },
        { "2k", MP_COUNT, 2000 },
        { "1.1s", MP_NANOSECONDS, 1.1e9 },
        { "10 µs", MP_NANOSECONDS, 1e4 },
        { "2KiB", MP_BYTES, 2048 },
        { "1.5%", "words", 30 },
        { "10ms", "words", -1 },
        { "-1", "words", -1 },
        { "", "words", -1 },
        { "1.2.3", "words", -1 },
        { "5 parsecs", "words", -1 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        MpAmount amount;
        MpCost cost = 0;
        gboolean valid = mp_amount_parse(cases[i].text, &amount, NULL) &&
                         mp_amount_resolve(amount, (MpUnit){ cases[i].unit, 0 }, 2000, &cost, NULL);

        assert_close(valid ? cost : -1, cases[i].cost);
    }
}

TEST(names_stay_data)
{
    static const struct {
        MpEscape how;
        const char *name, *want;
    } cases[] = {
        { MP_ESCAPE_TERMINAL, "a\033[2J\r\xff\xc2\x9b⍉", "a\\x1b[2J\\x0d\\xff\\u009b⍉" },
        { MP_ESCAPE_JSON, "\"\\\n</script>a<b>\xff", "\\\"\\\\\\u000a\\u003c/script>a<b>\\\\xff" },
        { MP_ESCAPE_CSV, "=cmd(\"x\",1)", "\"'=cmd(\"\"x\"\",1)\"" },
        { MP_ESCAPE_CSV, " @sum", "' @sum" },
        { MP_ESCAPE_MARKDOWN, "_a_b|<i>[x]`", "\\_a_b\\|\\<i\\>\\[x\\]\\`" },
        { MP_ESCAPE_XML, "<a b='&'>\001", "&#60;a b=&#39;&#38;&#39;&#62;\\x01" },
        { MP_ESCAPE_DOT, "\"\\N", "\\\"\\\\N" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) got = g_string_new(NULL);

        mp_escape(got, mp_text(cases[i].name), cases[i].how);
        assert_string_equal(got->str, cases[i].want);
    }
    assert_int_equal(mp_display_width(mp_text("a解析⍉e\xcc\x81")), 7);
}

TEST(every_byte_survives_a_field)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (int i = 0; i < 20000; i++) {
        g_autoptr(GString) escaped = g_string_new(NULL), back = g_string_new(NULL);
        char name[9] = { 0 };

        for (gsize j = 0; j + 1 < sizeof name; j++)
            name[j] = (char)g_rand_int_range(random, 1, 256);
        mp_escape(escaped, mp_text(name), MP_ESCAPE_FIELD);
        assert_true(g_utf8_validate(escaped->str, -1, NULL) &&
                    strpbrk(escaped->str, "\t\r\n") == NULL);
        assert_true(mp_unescape_field(back, mp_text(escaped->str)));
        assert_string_equal(back->str, name);
    }
}

static void assert_lines(MpText bytes, const char *line, gsize count)
{
    g_autoptr(MpInput) input = mp_input_new_bytes("input", bytes);
    MpText got;

    while (mp_input_next_line(input, &got))
        assert_string_equal(got.data, line);
    assert_true(mp_input_check(input, NULL));
    assert_int_equal(input->line, count);
}

/* Enough lines that every kind of character falls across the end of a buffer. */
TEST(decoding_does_not_depend_on_where_buffers_end)
{
    enum {
        LINES = 60000
    };
    static const char *const timestamps[] = { "2026-01-31T12:00:00.1234567Z ",
                                              "2026-01-31T12:00:00+01:00 ",
                                              "[2026-01-31T12:00:00.123Z] ",
                                              "2026-01-31T12:00:00.123456Z 01O " };
    g_autoptr(GString) text = g_string_new("\xef\xbb\xbf");

    for (int i = 0; i < LINES; i++)
        g_string_append_printf(text, "%s  é𝕩⍉%s", i % 23 == 22 ? "" : timestamps[i % 4],
                               i % 7 == 0 ? "\r\n" : "\n");
    g_string_truncate(text, text->len - 1);
    assert_lines(mp_string_text(text), "  é𝕩⍉", LINES);

    for (int big = 0; big < 2; big++) {
        gsize len;
        g_autofree char *wide =
            g_convert(text->str, -1, big ? "UTF-16BE" : "UTF-16LE", "UTF-8", NULL, &len, NULL);

        assert_lines((MpText){ wide, len }, "  é𝕩⍉", LINES);
    }
}

TEST(a_lone_surrogate_is_replaced)
{
    static const char bytes[] = "\xff\xfe"
                                "a\0\x00\xd8"
                                "b\0\n\0"
                                "a\0\x00\xdc"
                                "b\0";

    assert_lines((MpText){ bytes, sizeof bytes - 1 }, "a\uFFFDb", 2);
}

TEST(any_one_odd_byte_makes_text_not_plain)
{
    for (gsize len = 1; len <= 20; len++) {
        for (gsize place = 0; place < len; place++) {
            for (int byte = 0; byte < 256; byte++) {
                char text[] = "~ ~ ~ ~ ~ ~ ~ ~ ~ ~ ";
                gboolean may_start_command =
                    byte == '#' || (place == 0 && (byte == ':' || byte == ' '));

                text[place] = (char)byte;
                assert_int_equal(mp_text_is_plain((MpText){ text, len }),
                                 g_ascii_isprint(byte) && !may_start_command);
            }
        }
    }
}

TEST(an_address_map_outgrows_what_was_expected)
{
    const guint32 count = 20000;
    MpAddressMap map;

    mp_address_map_init(&map, 0);
    assert_int_equal(mp_address_map_find(&map, 0), MP_NONE);
    for (guint32 id = 0; id < count; id++)
        mp_address_map_insert(&map, (guint64)id * 4096, id);
    for (guint32 id = 0; id < count; id++) {
        assert_int_equal(mp_address_map_find(&map, (guint64)id * 4096), id);
        assert_int_equal(mp_address_map_find(&map, (guint64)id * 4096 + 1), MP_NONE);
    }
    mp_address_map_clear(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_point_equals_printf),
        cmocka_unit_test(eight_digits_at_a_time_equals_one_at_a_time),
        cmocka_unit_test(costs_are_shown_in_readable_units),
        cmocka_unit_test(amounts_are_read_as_people_write_them),
        cmocka_unit_test(names_stay_data),
        cmocka_unit_test(any_one_odd_byte_makes_text_not_plain),
        cmocka_unit_test(every_byte_survives_a_field),
        cmocka_unit_test(decoding_does_not_depend_on_where_buffers_end),
        cmocka_unit_test(a_lone_surrogate_is_replaced),
        cmocka_unit_test(an_address_map_outgrows_what_was_expected),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
