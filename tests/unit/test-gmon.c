/* The gmon.out reader on made-up files, with symbols from made-up output of nm. */
#include "unit/support.h"

#include "model/mp-gmon.h"
#include "symbols/mp-address-order.h"
#include "write/gprof/mp-gprof-line.h"
#include "write/gprof/mp-write-gmon.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define MILLISECONDS G_GINT64_CONSTANT(1000000)

/* b starts in the middle of a slot, c has padding before it, and inner lies within outer. */
static const struct {
    guint address, size;
    const char *rest;
} SYMBOLS[] = {
    { 0x1000, 0x41, "T a" },    { 0x1041, 0x3d, "t b" },     { 0x1080, 0x40, "T c" },
    { 0x1080, 0x40, "W __c" },  { 0x1100, 0x80, "T outer" }, { 0x1120, 0x20, "t inner" },
    { 0x1150, 0, "t label" },   { 0x100000, 0x10, "T far" }, { 0x100010, 0x10, "T farther" },
    { 0x200000, 4, "D datum" },
};

static MpGmon *new_gmon(void)
{
    return mp_gmon_new((MpGmonTarget){ 8, FALSE });
}

static MpGmonHistogram *add_histogram(MpGmon *gmon, guint64 high, guint32 bins, guint32 rate,
                                      MpGmonBin hit)
{
    MpGmonHistogram histogram = {
        0x1000, high, bins, rate, "seconds", 's', g_array_new(FALSE, FALSE, sizeof hit)
    };

    g_array_append_val(histogram.hits, hit);
    g_array_append_val(gmon->histograms, histogram);
    return &g_array_index(gmon->histograms, MpGmonHistogram, gmon->histograms->len - 1);
}

static void add_arc(MpGmon *gmon, MpGmonArc arc)
{
    g_array_append_val(gmon->arcs, arc);
}

static GString *encode(const MpGmon *gmon, MpGmonLayout layout)
{
    g_autoptr(MpOutput) out = mp_output_new_memory();

    assert_true(mp_gmon_write(gmon, layout, out, NULL));
    return g_string_new_len(mp_output_text(out).data, (gssize)mp_output_text(out).len);
}

static MpProfile *try_bytes(const GString *bytes, guint pointer_size, GError **error)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    g_autofree char *path = NULL;
    int digits = 2 * (int)pointer_size;

    for (gsize i = 0; i < G_N_ELEMENTS(SYMBOLS); i++)
        g_string_append_printf(listing, "%0*x %0*x %s\n", digits, SYMBOLS[i].address, digits,
                               SYMBOLS[i].size, SYMBOLS[i].rest);

    int fd = g_file_open_tmp(NULL, &path, NULL);
    assert_int_equal(write(fd, listing->str, listing->len), listing->len);
    close(fd);

    MpProfile *profile =
        try_reading(mp_string_text(bytes), &(MpReadOptions){ .symbols = path }, error);
    g_unlink(path);
    return profile;
}

static MpProfile *read_as(const MpGmon *gmon, MpGmonLayout layout)
{
    g_autoptr(GString) bytes = encode(gmon, layout);
    g_autoptr(GError) error = NULL;
    MpProfile *profile = try_bytes(bytes, gmon->target.pointer_size, &error);

    if (profile == NULL)
        g_error("%s", error->message);
    return profile;
}

static gint64 self_of(const MpProfile *profile, const char *symbol)
{
    MpFunctionId id =
        mp_profile_find_function(profile, &(MpFunctionKey){ .symbol = mp_text(symbol) });

    return mp_metric_get(mp_profile_metric(profile, 0), MP_COLUMN_SELF, id);
}

TEST(test_every_layout_size_and_order)
{
    for (guint variant = 0; variant < 12; variant++) {
        g_autoptr(MpGmon) gmon =
            mp_gmon_new((MpGmonTarget){ variant % 2 == 0 ? 4 : 8, variant % 4 >= 2 });

        add_histogram(gmon, 0x1200, 128, 100, (MpGmonBin){ 33, 300 });
        add_arc(gmon, (MpGmonArc){ 0x1010, 0x1088, 70000 });

        g_autoptr(MpProfile) profile = read_as(gmon, MP_GMON_TAGGED + variant / 4);
        assert_int_equal(self_of(profile, "c"), 3000 * MILLISECONDS);
        assert_int_equal(profile->arcs.count, 1);
        assert_int_equal(profile->arcs.items[0].caller, must_find(profile, "a"));
        assert_int_equal(profile->arcs.items[0].calls, 70000);
        assert_string_equal(profile->functions[must_find(profile, "c")].details->aliases->pdata[0],
                            "__c");
    }
}

TEST(test_bins_are_shared_by_bytes)
{
    static const struct {
        guint64 high;
        guint32 bins, index;
        const char *symbol;
        gint64 self, unattributed; /* in milliseconds, of one second */
    } cases[] = {
        { 0x1200, 128, 16, "a", 250, 0 },    /* 0x1040 is a's last byte */
        { 0x1200, 128, 16, "b", 750, 0 },    /* and the other three are b's */
        { 0x1200, 128, 31, "b", 1000, 0 },   /* two bytes of padding never ran */
        { 0x1200, 128, 50, "c", 0, 1000 },   /* past c's size */
        { 0x1200, 4, 1, "c", 500, 500 },     /* a wide bin may hold unknown code */
        { 0x1200, 512, 0x41, "b", 1000, 0 }, /* bins of one byte */
        { 0x11c0, 128, 18, "a", 500, 0 },    /* of 3.5 bytes: 0x103f to 0x1042 */
        { 0x1200, 128, 0x49, "inner", 1000, 0 },
        { 0x1200, 128, 0x55, "outer", 1000, 0 }, /* after inner, and after a label */
        /* glibc rounds its array up, and its bins stay 4 bytes wide all the way. */
        { 0x100014, 261128, 261123, "far", 1000, 0 },
        { 0x100014, 261128, 261124, "farther", 1000, 0 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpGmon) gmon = new_gmon();

        add_histogram(gmon, cases[i].high, cases[i].bins, 100, (MpGmonBin){ cases[i].index, 100 });

        g_autoptr(MpProfile) profile = read_as(gmon, MP_GMON_TAGGED);
        const MpMetric *metric = mp_profile_metric(profile, 0);
        assert_int_equal(self_of(profile, cases[i].symbol), cases[i].self * MILLISECONDS);
        assert_int_equal(metric->unattributed, cases[i].unattributed * MILLISECONDS);
        assert_int_equal(metric->total, 1000 * MILLISECONDS);
    }
}

TEST(test_each_histogram_has_its_own_rate)
{
    g_autoptr(MpGmon) gmon = new_gmon();

    add_histogram(gmon, 0x1200, 128, 100, (MpGmonBin){ 1, 40 });
    add_histogram(gmon, 0x1200, 128, 1000, (MpGmonBin){ 1, 40 });
    add_histogram(gmon, 0x1200, 64, 60, (MpGmonBin){ 1, 60 });

    g_autoptr(MpProfile) profile = read_as(gmon, MP_GMON_TAGGED);
    assert_int_equal(self_of(profile, "a"), 1440 * MILLISECONDS);
    assert_int_equal(mp_profile_samples(profile, mp_profile_metric(profile, 0)), 140);
}

TEST(test_other_dimension_is_its_own_metric)
{
    g_autoptr(MpGmon) gmon = new_gmon();
    MpGmonHistogram *histogram = add_histogram(gmon, 0x1200, 128, 1, (MpGmonBin){ 1, 65000 });

    g_strlcpy(histogram->dimension, "cache misses", sizeof histogram->dimension);

    g_autoptr(MpProfile) profile = read_as(gmon, MP_GMON_TAGGED);
    assert_string_equal(mp_profile_metric(profile, 0)->name, "cache misses");
    assert_int_equal(self_of(profile, "a"), 65000);
    assert_true(mp_warnings_contain(profile->warnings, "bin-near-limit"));
    assert_true(mp_warnings_contain(profile->warnings, "no-calls"));
}

TEST(test_caller_of_a_slot)
{
    static const struct {
        guint64 from;
        const char *caller;
    } cases[] = {
        { 0x1030, "a" },
        { 0x1040, "b" }, /* a has one byte there, and b has room for a call after its prologue */
        { 0x1070, "b" },
        { 0x1045, "b" }, /* not rounded, so exact */
        { 0x10d0, NULL },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MpGmon) gmon = new_gmon();

        add_arc(gmon, (MpGmonArc){ cases[i].from, 0x1089, 3 });

        g_autoptr(MpProfile) profile = read_as(gmon, MP_GMON_TAGGED);
        assert_true(mp_warnings_contain(profile->warnings, MP_WARNING_NO_COST));
        if (cases[i].caller != NULL)
            assert_int_equal(profile->arcs.items[0].caller, must_find(profile, cases[i].caller));
        else
            assert_int_equal(profile->functions[must_find(profile, "c")].entries, 3);
    }
}

TEST(test_damage_is_named_with_its_place)
{
    static const struct {
        gsize offset;
        char byte;
        const char *message;
    } cases[] = {
        { 4, 9, "input: byte 4: expected version 1, found 9" },
        { 20, 7, "input: byte 20: expected a record's tag from 0 to 2, found 7" },
        { 30, 0, "input: byte 20: expected a histogram of rising addresses, found 0x1000 to 0x0" },
        { 40, 0x20,
          "input: byte 20: expected a histogram of 536871040 bins, found the end of "
          "the file after 138" },
        { 41, 0, "input: byte 20: expected a histogram with a sampling rate above 0, found 0" },
        { 317, 2,
          "input: byte 317: expected a whole record of basic blocks, found the end of "
          "the file after 21 bytes" },
    };
    g_autoptr(MpGmon) gmon = new_gmon();

    add_histogram(gmon, 0x1200, 128, 100, (MpGmonBin){ 1, 40 });
    add_arc(gmon, (MpGmonArc){ 0x1010, 0x1088, 1 });
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) bytes = encode(gmon, MP_GMON_TAGGED);
        g_autoptr(GError) error = NULL;

        bytes->str[cases[i].offset] = cases[i].byte;
        assert_null(try_bytes(bytes, 8, &error));
        assert_string_equal(error->message, cases[i].message);
    }
}

TEST(test_only_a_cut_between_records_reads)
{
    g_autoptr(MpGmon) gmon = new_gmon();

    add_histogram(gmon, 0x1200, 16, 100, (MpGmonBin){ 1, 40 });
    add_arc(gmon, (MpGmonArc){ 0x1010, 0x1088, 1 });

    g_autoptr(GString) bytes = encode(gmon, MP_GMON_TAGGED);
    while (g_string_truncate(bytes, bytes->len - 1)->len >= 4) {
        g_autoptr(MpProfile) profile = try_bytes(bytes, 8, NULL);

        assert_int_equal(profile != NULL, bytes->len == 20 || bytes->len == 20 + 41 + 32);
    }
}

TEST(test_address_order_agrees_with_a_scan)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint count = 0; count < 60; count++) {
        g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(guint64));
        MpAddressOrder order;
        guint64 address = 5;

        for (guint i = 0; i < count; i++) {
            address += (guint64)g_rand_int_range(random, 0, i % 9 == 0 ? 300 : 4);
            g_array_append_val(addresses, address);
        }
        mp_address_order_init(&order, addresses);
        for (guint64 probe = 0, below = 0; probe < address + 3; probe++) {
            while (below < count && g_array_index(addresses, guint64, below) <= probe)
                below++;
            assert_int_equal(mp_address_order_find(&order, probe), (guint32)(below - 1));
        }
        mp_address_order_clear(&order);
    }
}

TEST(test_line_figures_are_printf_s)
{
    for (int i = -300; i < 40000; i++) {
        gint64 count = i < 20000 ? i : (gint64)1 << i % 40;
        double value = i < 20000 ? i * 0.005 : (i % 2 == 0 ? 999.9 : 9999.9) + i % 200 * 0.001;
        g_autofree char *want = g_strdup_printf("%6.2f %7.2f %8.2f %9.2f %7" G_GINT64_FORMAT
                                                "%8" G_GINT64_FORMAT "%-7" G_GINT64_FORMAT,
                                                value, value, value, value, count, count, count);
        g_autoptr(MpOutput) out = mp_output_new_memory();
        char *at = mp_gprof_line_start(out);

        for (int width = 6; width <= 9; width++)
            at = mp_gprof_line_figure(at, value, width);
        at = mp_gprof_line_count(at, count, 7);
        at = mp_gprof_line_count(at, count, 8);
        mp_gprof_line_end(out, mp_gprof_line_count(at, count, -7), mp_text(NULL));
        assert_string_equal(mp_output_text(out).data, want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_layout_size_and_order),
        cmocka_unit_test(test_bins_are_shared_by_bytes),
        cmocka_unit_test(test_each_histogram_has_its_own_rate),
        cmocka_unit_test(test_other_dimension_is_its_own_metric),
        cmocka_unit_test(test_caller_of_a_slot),
        cmocka_unit_test(test_damage_is_named_with_its_place),
        cmocka_unit_test(test_only_a_cut_between_records_reads),
        cmocka_unit_test(test_address_order_agrees_with_a_scan),
        cmocka_unit_test(test_line_figures_are_printf_s),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
