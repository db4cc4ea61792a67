/* perf.data that no perf here could write: each case is read in both byte orders and layouts. */
#include "unit/perf-data-support.h"

#include <glib/gstdio.h>
#include <zstd.h>

#define KERNEL 0xffffffff81000000

static const Event CLOCK[] = { { "cpu-clock", USUAL_FIELDS } };

/* The files of the recorded machine. Its kernel was at another address when it listed symbols. */
static char *symfs;
static const char *const FILES[][2] = {
    { "tmp/perf-1.map", "1000 100 stale\n1000 100 leaf\n0x1100 100 a caller\n1200 100 main\n" },
    { "proc/kallsyms", "ffffffff92000000 T _text\nffffffff92000100 T __do_read\n"
                       "ffffffff92000100 T sys_read\nffffffff92000200 t copy\n"
                       "ffffffff92000280 d data\nffffffffc0500010 t find_block\t[some_fs]\n" },
};

static int make_files(void **state G_GNUC_UNUSED)
{
    symfs = g_dir_make_tmp("mprofc-XXXXXX", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *path = g_build_filename(symfs, FILES[i][0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);

        if (g_mkdir(folder, 0700) != 0 || !g_file_set_contents(path, FILES[i][1], -1, NULL))
            return -1;
    }
    return 0;
}

static int remove_files(void **state G_GNUC_UNUSED)
{
    for (gsize i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autofree char *path = g_build_filename(symfs, FILES[i][0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);

        g_remove(path);
        g_remove(folder);
    }
    g_remove(symfs);
    g_free(symfs);
    return 0;
}

static void check(void (*write)(Writer *), const Event *events, guint n_events,
                  MpReadOptions options, const char *want)
{
    options.symfs = symfs;
    for (int form = 0; form < 4; form++) {
        g_auto(Writer) writer = writer_new(form % 2 == 1, events, n_events);

        write(&writer);

        g_autoptr(GString) bytes = form < 2 ? as_file(&writer) : as_pipe(&writer);
        g_autoptr(GString) got = g_string_new(NULL);
        g_autofree char *described = describe_reading(mp_string_text(bytes), &options);
        g_string_replace(g_string_assign(got, described), "@/tmp/perf-1.map", "", 0);
        g_string_replace(got, "comm=w,pid=1,thread=1|", "|", 0);
        assert_string_equal(got->str, want);
    }
}

static void check_clock(void (*write)(Writer *), const char *want)
{
    check(write, CLOCK, 1, (MpReadOptions){ 0 }, want);
}

static void write_program(Writer *writer)
{
    write_name(writer, 1, 1, "w");
    write_map(writer, 1, 1, 0x1000, 0, "//anon");
    write_map(writer, 0, -1, KERNEL, KERNEL, "[kernel.kallsyms]_text");
}

/* 0x1200 is the return address of a call at the very end of "a caller". */
static void write_chains(Writer *writer)
{
    write_program(writer);
    write_map(writer, 0, -1, 0xffffffffc0000000, 0, "/lib/modules/some-fs.ko.xz");
    write_chain_sample(writer, (Sample){ 0, 5, 10, 0x1000, 1 },
                       WORDS(PERF_CONTEXT_USER, 0x1000, 0x1200, 0x1210));
    write_chain_sample(writer, (Sample){ 0, 6, 20, 0xffffffffc0000020, 1 },
                       WORDS(PERF_CONTEXT_KERNEL, 0xffffffffc0000020, KERNEL + 0x290,
                             KERNEL + 0x110, PERF_CONTEXT_USER, 0x1200, 0x9999));
}

#define CHAINS                                                                                     \
    "cpu-clock nanoseconds\n|main|a caller|leaf 10\n"                                              \
    "|[unknown]|main|sys_read@[kernel.kallsyms]|copy@[kernel.kallsyms]|"                           \
    "find_block@/lib/modules/some-fs.ko.xz 20"

TEST(chains_cross_from_the_kernel_to_the_user)
{
    check_clock(write_chains, CHAINS);
}

/* Each processor's records are written apart, so a sample may come before the mapping it needs. */
static void write_out_of_order(Writer *writer)
{
    write_sample(writer, (Sample){ 0, 50, 1, 0x1000, 1 });
    write_sample(writer, (Sample){ 0, 20, 2, 0x1000, 1 });
    write_sample(writer, (Sample){ 0, 50, 4, 0x1000, 2 });
    write_sample(writer, (Sample){ 0, 70, 8, 0x1000, 2 });
    write_sample(writer, (Sample){ 0, 45, 16, 0x1000, 1, 3 });
    write_sample(writer, (Sample){ 0, 45, 32, 0x1000, 9 });
    write_map(writer, 61, 2, 0x1000, 0, "/child");
    write_name(writer, 60, 2, "child");
    write_map(writer, 40, 1, 0x1000, 0, "/second");
    write_fork(writer, 30, 1, 2, 2);
    write_fork(writer, 30, 1, 1, 3);
    write_map(writer, 10, 1, 0x1000, 0, "/first");
    write_name(writer, 10, 1, "w");
}

TEST(a_sample_sees_the_mappings_and_names_of_its_own_time)
{
    check_clock(write_out_of_order, "cpu-clock nanoseconds\n"
                                    "|[unknown]@/second 1\n"
                                    "|[unknown]@/first 2\n"
                                    "comm=w,pid=2,thread=2|[unknown]@/first 4\n"
                                    "comm=child,pid=2,thread=2|[unknown]@/child 8\n"
                                    "comm=w,pid=1,thread=3|[unknown]@/second 16\n"
                                    "comm=:9,pid=9,thread=9|[unknown] 32");
}

TEST(a_range_of_time_starts_at_the_earliest_sample)
{
    check(write_out_of_order, CLOCK, 1, (MpReadOptions){ .time = { "0..26ns", 0, 26 } },
          "cpu-clock nanoseconds\n|[unknown]@/first 2\n"
          "comm=w,pid=1,thread=3|[unknown]@/second 16\n"
          "comm=:9,pid=9,thread=9|[unknown] 32");
}

static void write_untimed(Writer *writer)
{
    write_program(writer);
    write_sample(writer, (Sample){ .ip = 0x1000, .pid = 1 });
    write_map(writer, 0, 1, 0x1000, 0, "/later");
    write_sample(writer, (Sample){ .ip = 0x1000, .pid = 1 });
}

TEST(without_times_or_periods_the_file_and_the_event_give_them)
{
    const Event events[] = { { "e", USUAL_FIELDS & ~(PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD) } };

    check(write_untimed, events, 1, (MpReadOptions){ 0 }, "e count\n|leaf 7\n|[unknown]@/later 7");
    check(write_untimed, events, 1, (MpReadOptions){ .time = { "0..1ns", 0, 1 } },
          "input: --time needs samples with times, and these have none; record with -T");
}

static void write_two_events(Writer *writer)
{
    write_sample(writer, (Sample){ 0, 5, 10, 0x1000, 1, .cpu = 3 });
    write_sample(writer, (Sample){ 1, 6, 20, 0x1200, 1, .cpu = 4 });
    write_program(writer);
}

TEST(events_are_told_apart_by_either_kind_of_id)
{
    const guint64 all = USUAL_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    const Event by_id[] = { { "a", all | PERF_SAMPLE_ID }, { "b", all | PERF_SAMPLE_ID } };
    const Event by_identifier[] = { { "a", USUAL_FIELDS | PERF_SAMPLE_IDENTIFIER },
                                    { "b", all | PERF_SAMPLE_IDENTIFIER } };
    const char *second = "b count\ncomm=w,cpu=4,pid=1,thread=1|main 20";

    check(write_two_events, by_id, 2, (MpReadOptions){ .metric = "a" },
          "a count\ncomm=w,cpu=3,pid=1,thread=1|leaf 10");
    check(write_two_events, by_id, 2, (MpReadOptions){ .metric = "b" }, second);
    check(write_two_events, by_identifier, 2, (MpReadOptions){ .metric = "a" },
          "a count\n|leaf 10");
    check(write_two_events, by_identifier, 2, (MpReadOptions){ .metric = "b" }, second);
}

static void write_group(Writer *writer)
{
    static const guint64 TOTALS[][3] = { { 0x1000, 10, 3 }, { 0x1100, 20, 3 }, { 0x1200, 30, 9 } };

    write_program(writer);
    for (guint i = 0; i < G_N_ELEMENTS(TOTALS); i++) {
        begin_sample(writer, (Sample){ 0, 5 + i, 10, TOTALS[i][0], 1 });
        put_words(writer, WORDS(2, 777, TOTALS[i][1], 100, 0, TOTALS[i][2], 101, 0, 0));
        end_record(writer);
    }
}

TEST(the_counters_of_a_group_count_since_the_sample_before)
{
    const guint64 fields = USUAL_FIELDS | PERF_SAMPLE_ID | PERF_SAMPLE_READ;
    const guint64 lost = 1 << 4;
    const guint64 read = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED | lost;
    const Event events[] = { { "a", fields, read }, { "b", fields, read } };

    check(write_group, events, 2, (MpReadOptions){ .metric = "b" }, "b count\n|leaf 3\n|main 6");
    check(write_group, events, 2, (MpReadOptions){ .metric = "b", .time = { "2ns..", 2, 9 } },
          "b count\n|main 6");
}

static void write_branches(Writer *writer)
{
    write_program(writer);
    begin_sample(writer, (Sample){ 0, 5, 10, 0x1000, 1 });
    put_words(writer, WORDS(3, PERF_CONTEXT_USER, 0x1000, 0x9999));
    put(writer, 4, 4); /* raw data, as a tracepoint has */
    put(writer, 0, 4);
    put_words(writer, WORDS(2, 77, 0x1100, 0x1000, 0, 0x1200, 0x1100, 0));
    end_record(writer);
}

TEST(last_branch_records_give_the_callers)
{
    const Event events[] = { { "e", USUAL_FIELDS | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK, 0,
                               PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX } };

    check(write_branches, events, 1, (MpReadOptions){ 0 }, "e count\n|main|a caller|leaf 10");
}

static void write_deferred_and_bpf(Writer *writer)
{
    write_program(writer);
    begin_record(writer, PERF_RECORD_KSYMBOL, 0);
    put(writer, KERNEL + 0x5000, 8);
    put(writer, 0x10, 4);
    put(writer, 0, 4);
    append_padded(writer->records, "bpf_prog");
    end_record_at(writer, 2);
    write_chain_sample(writer, (Sample){ 0, 5, 10, KERNEL + 0x5000, 1 },
                       WORDS(PERF_CONTEXT_KERNEL, KERNEL + 0x5000, (guint64)-640, 42));
    begin_record(writer, 22, PERF_RECORD_MISC_USER);
    put_words(writer, WORDS(42, 2, 0x1000, 0x1210));
    end_record_at(writer, 6);
}

TEST(a_deferred_chain_is_joined_to_its_sample)
{
    check_clock(write_deferred_and_bpf, "cpu-clock nanoseconds\n|main|leaf|bpf_prog@bpf_prog 10");
}

/* In pieces of 24 bytes, so that records lie across them, in both types of compressed record. */
static void write_compressed(Writer *writer)
{
    char compressed[4096];

    write_chains(writer);

    gsize size =
        ZSTD_compress(compressed, sizeof compressed, writer->records->str, writer->records->len, 1);
    g_string_truncate(writer->records, 0);
    for (gsize at = 0; at < size; at += 24) {
        gsize len = MIN(24, size - at);
        gboolean is_padded = at % 48 == 0;

        begin_record(writer, is_padded ? 83 : 81, 0);
        put_if(writer, (guint64)is_padded, len, 8);
        g_string_append_len(writer->records, compressed + at, (gssize)len);
        put_if(writer, (guint64)is_padded, G_MAXUINT64, 8);
        end_record(writer);
        begin_record(writer, 68, 0);
        end_record(writer);
    }
}

TEST(compression_changes_nothing)
{
    check_clock(write_compressed, CHAINS);
}

static MpProfile *read_file(const Writer *writer)
{
    g_autoptr(GString) bytes = as_file(writer);
    MpProfile *profile =
        try_reading(mp_string_text(bytes), &(MpReadOptions){ .symfs = symfs }, NULL);

    assert_non_null(profile);
    return profile;
}

TEST(lost_samples_are_counted_once)
{
    g_auto(Writer) writer = writer_new(TRUE, CLOCK, 1);
    guint found = 0;

    write_chains(&writer);
    for (guint64 count = 600; count <= 634; count += 34) {
        begin_record(&writer, PERF_RECORD_LOST, 0);
        put_words(&writer, WORDS(100, count));
        end_record_at(&writer, 9);
    }
    begin_record(&writer, PERF_RECORD_LOST_SAMPLES, 0);
    put(&writer, 1234, 8);
    end_record_at(&writer, 0);

    g_autoptr(MpProfile) profile = read_file(&writer);
    for (guint i = 0; i < profile->warnings->len; i++)
        found += strstr(((MpWarning *)profile->warnings->pdata[i])->message, " 1,234 ") != NULL;
    assert_int_equal(found, 1);
}

TEST(a_record_of_a_later_version_is_skipped_with_a_warning)
{
    g_auto(Writer) writer = writer_new(FALSE, CLOCK, 1);

    begin_record(&writer, 40, 0);
    end_record(&writer);
    write_chains(&writer);

    g_autoptr(MpProfile) profile = read_file(&writer);
    assert_int_equal(mp_profile_metric(profile, profile->default_metric)->total, 30);
    assert_string_equal(((MpWarning *)profile->warnings->pdata[0])->code, "unknown-records");
}

TEST(the_origin_is_what_the_header_says)
{
    static const char *const COMMAND[] = { "perf", "record", "-o", "w", "./w", "in put" };
    g_auto(Writer) writer = writer_new(FALSE, CLOCK, 1);
    GString *command = add_feature(&writer, 11), *clock = add_feature(&writer, 29);

    write_chains(&writer);
    append_counted(&writer, add_feature(&writer, 3), "builder");
    append_number(&writer, command, G_N_ELEMENTS(COMMAND), 4);
    for (gsize i = 0; i < G_N_ELEMENTS(COMMAND); i++)
        append_counted(&writer, command, COMMAND[i]);
    append_number(&writer, clock, 1, 8);
    append_number(&writer, clock, 1000, 8);
    append_number(&writer, clock, 2, 8);

    g_autoptr(MpProfile) profile = read_file(&writer);
    assert_string_equal(profile->origin.machine, "builder");
    assert_string_equal(profile->origin.command, "./w in put");
    assert_int_equal(profile->origin.clock, MP_CLOCK_WALL);
    assert_int_equal(profile->origin.start, 1003);
    assert_int_equal(profile->origin.end, 1004);
}

TEST(every_cut_of_a_file_is_refused_with_an_offset)
{
    g_auto(Writer) writer = writer_new(FALSE, CLOCK, 1);

    write_chains(&writer);

    g_autoptr(GString) bytes = as_file(&writer);
    for (gsize len = 8; len < bytes->len; len++) {
        g_autofree char *got = describe_reading((MpText){ bytes->str, len }, NULL);
        g_autofree char *want = g_strdup_printf(
            "input: byte %zu: expected the rest of the recording, found the end of the file", len);

        assert_string_equal(got, want);
    }
}

/* The records of this file start at byte 224, and its one sample has 64 bytes. */
TEST(damage_is_named_with_its_offset)
{
    static const struct {
        gsize offset;
        guint64 value;
        guint size;
        const char *want;
    } CASES[] = {
        { 8, 3, 8, "8: expected the size of a perf.data header, found another number" },
        { 16, 8, 8, "112: expected the description of an event, found other data" },
        { 48, 0, 8, "224: expected the size of the recording, found 0: perf is still running" },
        { 224, 999, 4, "224: expected the header of a record, found type 999 and size 64" },
        { 230, 0, 2, "224: expected the header of a record, found type 9 and size 0" },
        { 230, 72, 2, "224: expected a whole record, found the end of the recording" },
        { 264, 3, 8, "224: expected the fields of a sample, found a record that is too short" },
        { 264, (guint64)1 << 61, 8, "224: expected the fields of a sample" },
        { 264, 1, 8, "224: expected the end of a sample, found 8 more bytes" },
        { 224, 81, 4, "224: expected compressed records, found damaged data" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(Writer) writer = writer_new(FALSE, CLOCK, 1);

        write_sample(&writer, (Sample){ 0, 5, 10, 0x1000, 1 });

        g_autoptr(GString) bytes = as_file(&writer);
        set_number(&writer, bytes->str + CASES[i].offset, CASES[i].value, CASES[i].size);

        g_autofree char *got = describe_reading(mp_string_text(bytes), NULL);
        g_autofree char *want = g_strconcat("input: byte ", CASES[i].want, NULL);
        assert_string_equal(g_str_has_prefix(got, want) ? want : got, want);
    }
}

TEST(no_damage_does_harm)
{
    g_auto(Writer) writer = writer_new(FALSE, CLOCK, 1);

    write_deferred_and_bpf(&writer);

    g_autoptr(GString) bytes = as_file(&writer);
    check_survives_damage(mp_string_text(bytes), "perf-data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_cross_from_the_kernel_to_the_user),
        cmocka_unit_test(a_sample_sees_the_mappings_and_names_of_its_own_time),
        cmocka_unit_test(a_range_of_time_starts_at_the_earliest_sample),
        cmocka_unit_test(without_times_or_periods_the_file_and_the_event_give_them),
        cmocka_unit_test(events_are_told_apart_by_either_kind_of_id),
        cmocka_unit_test(the_counters_of_a_group_count_since_the_sample_before),
        cmocka_unit_test(last_branch_records_give_the_callers),
        cmocka_unit_test(a_deferred_chain_is_joined_to_its_sample),
        cmocka_unit_test(compression_changes_nothing),
        cmocka_unit_test(lost_samples_are_counted_once),
        cmocka_unit_test(a_record_of_a_later_version_is_skipped_with_a_warning),
        cmocka_unit_test(the_origin_is_what_the_header_says),
        cmocka_unit_test(every_cut_of_a_file_is_refused_with_an_offset),
        cmocka_unit_test(damage_is_named_with_its_offset),
        cmocka_unit_test(no_damage_does_harm),
    };

    return cmocka_run_group_tests(tests, make_files, remove_files);
}
