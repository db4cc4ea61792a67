#include "unit/stacks-support.h"

#define LEAF "\t            113a leaf+0x11 (/bin/w)\n"
#define MAIN "\t            11e3 main+0xd (/bin/w)\n"
#define HEADER "w 31  2919.555198:        250 cycles: \n"
#define WHO "cycles count\ncomm=w,thread=31"
#define IN_MAIN "|main@/bin/w"

TEST(test_headers_with_any_fields)
{
    static const ReadingCase cases[] = {
        { HEADER, WHO IN_MAIN " 250" },
        { "my worker 7  4966  12.5:          9 cycles:uppp: \n",
          "cycles:uppp count\ncomm=my worker 7,thread=4966" IN_MAIN " 9" },
        { "my worker 7  4966 cycles: \n",
          "cycles count\ncomm=my worker 7,thread=4966" IN_MAIN " 1" },
        { "tmux: server    31        250 cycles: \n",
          "cycles count\ncomm=tmux: server,thread=31" IN_MAIN " 250" },
        { "w        250 cycles: \n", "cycles count\ncomm=w" IN_MAIN " 250" },
        { "dd 30/31    [003] K     1.000000001:       cycles: \n",
          "cycles count\ncomm=dd,cpu=3,pid=30,thread=31" IN_MAIN " 1" },
        { "w 31 [000] U  2026-12-25 15:03:31.337599  2.5:  250 cycles:\n",
          "cycles count\ncomm=w,cpu=0,thread=31" IN_MAIN " 250" },
        { "Web Content\t31 [007] 1.5:\t\t1000 task-clock:u:\n",
          "task-clock:u nanoseconds\ncomm=Web Content,cpu=7,thread=31" IN_MAIN " 1000" },
        { "w 31 [000] 1.5: cpu-clock: \n", "cpu-clock count\ncomm=w,cpu=0,thread=31" IN_MAIN " 1" },
        { "w 31 [001] 1.5: sched:sched_switch: prev_comm=w prev_pid=31 ==> next_comm=a 2.5: b\n",
          "sched:sched_switch count\ncomm=w,cpu=1,thread=31" IN_MAIN " 1" },
        { "w 31  1.5:  250 cycles:     56202c4cf010 data+0x0 (/bin/w)\n", WHO IN_MAIN " 250" },
        { ":-1    -1 [000] 1.5: 7 cycles: \n",
          "cycles count\ncomm=:-1,cpu=0,thread=-1" IN_MAIN " 7" },
        { "w 31  2919.555198: \n", "count count\ncomm=w,thread=31" IN_MAIN " 1" },
        { "w     250000 \n", "count count\ncomm=w" IN_MAIN " 250000" },
        { "job 12 run: x  4100  10.000000:  250 cycles: \n",
          "cycles count\ncomm=job 12 run: x,thread=4100" IN_MAIN " 250" },
        { "job 12 run: x  4100 cycles: \n",
          "cycles count\ncomm=job 12 run: x,thread=4100" IN_MAIN " 1" },
        { "v 1.5: a b: c  4100  10.000000:  250 cycles: \n",
          "cycles count\ncomm=v 1.5: a b: c,thread=4100" IN_MAIN " 250" },
        { "#1 worker  4100  10.000000:  250 cycles: \n",
          "cycles count\ncomm=#1 worker,thread=4100" IN_MAIN " 250" },
        { "w 31  2919,555198:        250 cycles: \n", WHO IN_MAIN " 250" },
        { "w 31 1.5: 250 software/cpu-clock/P: \n",
          "software/cpu-clock/P nanoseconds\ncomm=w,thread=31" IN_MAIN " 250" },
        { "cc1 \n", "count count\ncomm=cc1" IN_MAIN " 1" },
        { "\n", "count count\n" IN_MAIN " 1" },
        { "# ========\n# captured on    : now\n#\nw 31  0.0: PERF_RECORD_COMM exec: w:31/31\n"
          "PERF_RECORD_FINISHED_ROUND\n" HEADER,
          WHO IN_MAIN " 250" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(cases[i].text, MAIN "\n", NULL);

        check_readings(&(ReadingCase){ text, cases[i].want }, 1, NULL);
    }
}

TEST(test_frames_with_any_names)
{
    static const ReadingCase cases[] = {
        { "\t1 std::function<int (int, int)>::operator()+0x1c (/a.so)\n",
          "|std::function<int (int, int)>::operator()@/a.so" },
        { "\t1 f(int) (/a.so)\n\t2 f(double) (/a.so)\n", "|f(double)@/a.so|f(int)@/a.so" },
        { "\t1 RegExp:[&<>;] ([JIT app cache])\n", "|RegExp:[&<>;]@[JIT app cache]" },
        { "\t1 operator+ (/a.so (deleted))\n", "|operator+@/a.so (deleted)" },
        { "\t1 f+0xffff018fd5dce000 (/a:)/b.so+0x10)\n", "|f@/a:)/b.so" },
        { "\t1 f ()\n", "|f" },
        { "\t1 [unknown] (/a.so)\n\t2  (/b.so)\n\t3 [unknown] ([unknown])\n",
          "|[unknown]|[unknown]@/b.so|[unknown]@/a.so" },
        { "\t            113a f(int)\n\t            11e3 main\n", "|main|f(int)" },
        { "ffffffff8103d0ca f ([kernel.kallsyms])\n4005 g: h (/a.map)\n",
          "|g: h@/a.map|f@[kernel.kallsyms]" },
        { "        b3cea6c4\tLock::unlock() (/libc.so)\n", "|Lock::unlock()@/libc.so" },
        { "\t113a in+0x1 (inlined)\n\t113a mid (inlined)\n" LEAF "\t27 lone (inlined)\n" MAIN,
          IN_MAIN "|lone|leaf@/bin/w|mid@/bin/w|in@/bin/w" },
        { "\t113a in+0x1\n  h.h:1 (inlined)\n" LEAF "  w.c:3\n" MAIN "  w[11e3]\n",
          IN_MAIN "|leaf@/bin/w|in@/bin/w" },
        { LEAF " ilen: 3 insn: 48 39 c7\n", "|leaf@/bin/w" },
        { "", "" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strconcat(HEADER, cases[i].text, "\n" HEADER, cases[i].text, NULL);
        g_autofree char *want = g_strconcat(WHO, cases[i].want, " 500", NULL);

        check_readings(&(ReadingCase){ text, want }, 1, NULL);
    }
}

TEST(test_samples_without_call_chains)
{
    static const ReadingCase cases[] = {
        { "              dd 31  1.5:   3 cycles:      7fa68b1f2d84 f+0x4 (/a)\n"
          "  [kernel.kallsyms][ffffffff81636fa5]\n"
          "              dd 31  1.6:   4 cycles:      7fa68b1f2d84 f+0x4 (/a) ilen: 0\n",
          "cycles count\ncomm=dd,thread=31|f@/a 7" },
        { "             cc1  ffffffff816d925b f (/a)\n             cc1  ffffffff816d925b f (/a)\n",
          "count count\ncomm=cc1|f@/a 2" },
        { " ffffffff816d925b f\n ffffffff816d925b f\n             113a g\n",
          "count count\n|f 2\n|g 1" },
        { "    250000  cpu-clock:  ffffffff816d925b\n",
          "cpu-clock nanoseconds\n|[unknown] 250000" },
        { "w 31 1.5: 2 cycles:     7fbe9b071008 [unknown] (//anon)     7fbe9b099608 f (/a)\n",
          WHO "|f@/a 2" },
        { "w 31 1.5: 1 cycles:     7fbe9b099608 f+0x1 (/a) 4K\n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f (/a) ABI:2    AX:0x44    BX:0x7f \n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f (/a)        12f3c4000 2M N/A\n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f (/a) g+0x1(/a)/f+0x0(/a)/P/-/-/0 \n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f (/a)\t IPC: 0.50 (1/2) \n",
          WHO "|f@/a 5" },
        { "w 31 1.5: 1 cycles:     7fbe9b099608 f 4K\n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f       12f3c4000 4K\n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f\n  f.c:7 ABI:2    AX:0x1                0\n"
          "w 31 1.5: 1 cycles:     7fbe9b099608 f ABI:2    AX:0x44 \n",
          WHO "|f 4" },
        { "w 31 [0] 1.5: raw:enter: NR 1 (0, 1)\nw 31 [0] 1.6: raw:enter: NR 2 (0)\n",
          "raw:enter count\ncomm=w,cpu=0,thread=31 2" },
    };

    check_readings(cases, G_N_ELEMENTS(cases), NULL);
}

TEST(test_events_are_never_added_up)
{
    const char *text = HEADER MAIN "\nw 31  2920.1:  7 instructions: \n" MAIN "\n" HEADER MAIN;
    static const ReadingCase metrics[] = {
        { "cycles", WHO IN_MAIN " 500" },
        { "cycles.samples", "cycles.samples count\ncomm=w,thread=31" IN_MAIN " 2" },
        { "instructions", "instructions count\ncomm=w,thread=31" IN_MAIN " 7" },
        { "instructions.samples", "instructions.samples count\ncomm=w,thread=31" IN_MAIN " 1" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(metrics); i++)
        check_readings(&(ReadingCase){ text, metrics[i].want }, 1,
                       &(MpReadOptions){ .metric = metrics[i].text });
}

#define SAMPLE(period, event) "w 31 1.5: " #period " " event ": \n" MAIN "\n"
#define ALL_IN_MAIN(cost) "\ncomm=w,thread=31" IN_MAIN " " #cost

TEST(test_default_event_does_not_depend_on_order)
{
    static const struct {
        const char *first, *second, *want;
    } cases[] = {
        { SAMPLE(1, "page-faults"), SAMPLE(9, "cpu-clock"),
          "cpu-clock nanoseconds" ALL_IN_MAIN(9) },
        { SAMPLE(1, "instructions:u"), SAMPLE(9, "cycles:u"), "cycles:u count" ALL_IN_MAIN(9) },
        { SAMPLE(1, "page-faults"), SAMPLE(9, "cache-misses"),
          "cache-misses count" ALL_IN_MAIN(9) },
        { SAMPLE(1, "cpu_atom/cycles/P"), SAMPLE(9, "cpu_core/cycles/P"),
          "cycles:P count" ALL_IN_MAIN(10) },
        { SAMPLE(1, "cpu_atom/cycles:u/"), SAMPLE(9, "cpu_core/cycles:u/"),
          "cycles:u count" ALL_IN_MAIN(10) },
        { SAMPLE(1, "armv8_cortex_a53/cycles/"), SAMPLE(9, "armv8_cortex_a72/cycles/"),
          "cycles count" ALL_IN_MAIN(10) },
        { SAMPLE(1, "cpu_core/instructions/"), SAMPLE(9, "cpu_core/cycles/"),
          "cycles count" ALL_IN_MAIN(9) },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *forward = g_strconcat(cases[i].first, cases[i].second, NULL);
        g_autofree char *backward = g_strconcat(cases[i].second, cases[i].first, NULL);

        check_readings((ReadingCase[]){ { forward, cases[i].want }, { backward, cases[i].want } },
                       2, NULL);
    }
    check_readings(&(ReadingCase){ SAMPLE(1, "cpu_atom/cycles/") SAMPLE(9, "cpu_core/cycles/"),
                                   "cpu_atom/cycles/ count" ALL_IN_MAIN(1) },
                   1, &(MpReadOptions){ .metric = "cpu_atom/cycles/" });
}

TEST(test_uneven_periods_keep_their_squares)
{
    g_autoptr(MpProfile) even = must_read(SAMPLE(3, "e") SAMPLE(3, "e"));
    g_autoptr(MpProfile) uneven =
        must_read(SAMPLE(3, "e") SAMPLE(3, "e") "w 31 1.5: 10 e: \n" LEAF MAIN "\n" SAMPLE(4, "e"));

    assert_int_equal(mp_profile_metric(even, 0)->period, 3);
    assert_null(mp_profile_metric(even, 0)->squares);
    assert_int_equal(mp_profile_metric(uneven, 0)->period, 0);
    assert_close(mp_metric_node_variance(mp_profile_metric(uneven, 0), 1, 0), 9 + 9 + 16);
    assert_close(mp_metric_node_variance(mp_profile_metric(uneven, 0), 2, 0), 100);
}

TEST(test_times_give_ranges_and_the_origin)
{
    const char *text = "w 31 100.5: 1 e:\n" MAIN "\nw 31 101.499999999: 2 e:\n" MAIN
                       "\nw 31 101,500000: 4 e:\n" MAIN "\nw 31 102.5: 8 e:\n" MAIN "\n";
    const MpReadOptions second = { .time = { "1s..2s", 1000000000, 2000000000 } };
    g_autoptr(MpProfile) profile = must_read(text);

    check_readings(&(ReadingCase){ text, "e count" ALL_IN_MAIN(4) }, 1, &second);
    check_readings(&(ReadingCase){ text, "e count" ALL_IN_MAIN(3) }, 1,
                   &(MpReadOptions){ .time = { "..1s", 0, 1000000000 } });
    check_readings(&(ReadingCase){ "w 31 e:\n" MAIN,
                                   "input:1: --time: expected a sample with a time, found none" },
                   1, &second);
    g_autoptr(MpProfile) part = try_reading(mp_text(text), &second, NULL);
    assert_int_equal(mp_profile_metric(part, 0)->filtered_out, 1 + 2 + 8);
    assert_int_equal(profile->origin.clock, MP_CLOCK_BOOT);
    assert_int_equal(profile->origin.start, 100500000000);
    assert_int_equal(profile->origin.end, 102500000000);
}

#define CLONE "\t20 mix+0xf (inlined)\n\t20 clone+0xf (inlined)\n"
#define PLAIN "\t30 mix+0x1 (inlined)\n\t30 plain+0x1 (/bin/w)\n"

TEST(test_inlined_frames)
{
    const char *text = HEADER CLONE CLONE MAIN "\n" HEADER PLAIN MAIN "\n" HEADER CLONE MAIN;
    g_autoptr(MpProfile) profile = must_read(text);

    check_readings(
        &(ReadingCase){ text, WHO IN_MAIN
                        "|clone|mix@/bin/w 250\ncomm=w,thread=31" IN_MAIN
                        "|clone|mix@/bin/w|clone|mix@/bin/w 250\ncomm=w,thread=31" IN_MAIN
                        "|plain@/bin/w|mix@/bin/w 250" },
        1, NULL);
    check_readings(&(ReadingCase){ text, WHO IN_MAIN "|clone 250\ncomm=w,thread=31" IN_MAIN
                                                     "|clone|clone 250\ncomm=w,thread=31" IN_MAIN
                                                     "|plain@/bin/w 250" },
                   1, &(MpReadOptions){ .inlining = MP_INLINE_FOLD });
    assert_int_equal(profile->n_functions, 4);
    assert_true(profile->functions[must_find(profile, "mix")].inlined);
    assert_false(profile->functions[must_find(profile, "clone")].inlined);
}

/* Standard error is not buffered, so its lines can start at any byte of the output. */
TEST(test_messages_of_perf_change_nothing)
{
    static const char *const messages[] = {
        "Failed to open /tmp/a b, continuing without symbols\n",
        "no symbols found in /bin/ls, maybe install a debug package?\n",
        ("Warning:\nProcessed 9 events and lost 2 chunks!\n\nCheck IO/CPU overload!\n\n"
         "Warning:\nProcessed 9 samples and lost 12,50%!\n\n"),
        "Warning:\n3 out of order events recorded.\n",
    };
    const char *text = HEADER LEAF MAIN "\n" HEADER LEAF MAIN "\n";

    for (gsize i = 0; i < G_N_ELEMENTS(messages); i++) {
        for (gsize at = 0; at <= strlen(text); at++) {
            g_autoptr(GString) mixed = g_string_insert(g_string_new(text), (gssize)at, messages[i]);

            check_readings(&(ReadingCase){ mixed->str, WHO IN_MAIN "|leaf@/bin/w 500" }, 1, NULL);
        }
    }
}

TEST(test_lost_samples_are_reported)
{
    static const struct {
        const char *line, *warning;
        gboolean matters;
    } cases[] = {
        { "w 31 1.5: PERF_RECORD_LOST lost 15\n", "input: perf lost 15 samples and kept 200",
          TRUE },
        { "w 31 1.5: PERF_RECORD_LOST lost 1\n", "input: perf lost 1 sample and kept 200", FALSE },
        { "Warning:\nProcessed 9 events and lost 2 chunks!\n\n", "input: perf lost some", TRUE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(cases[i].line);

        for (int n = 0; n < 200; n++)
            g_string_append(text, HEADER MAIN "\n");

        g_autoptr(MpProfile) profile = must_read(text->str);
        assert_true(g_str_has_prefix(((MpWarning *)profile->warnings->pdata[0])->message,
                                     cases[i].warning));
        assert_int_equal((profile->facts & MP_FACT_LOST_SAMPLES) != 0, cases[i].matters);
    }
}

TEST(test_source_lines_count_once_a_sample)
{
    const char *text = HEADER LEAF "  w.c:3\n" MAIN "  w.c:9\n" MAIN "  w.c:9\n\n";
    g_autoptr(MpProfile) profile =
        try_reading(mp_text(text), &(MpReadOptions){ .needs_lines = TRUE }, NULL);
    const MpMetric *metric = mp_profile_metric(profile, 0);
    const char *file = mp_profile_string(profile, mp_text("w.c"));
    guint32 running = mp_profile_line(profile, must_find(profile, "leaf"), file, 3);
    guint32 waiting = mp_profile_line(profile, must_find(profile, "main"), file, 9);

    assert_int_equal(mp_metric_get(metric, MP_COLUMN_LINE, running), 250);
    assert_int_equal(mp_metric_get(metric, MP_COLUMN_LINE, waiting), 0);
    assert_int_equal(mp_metric_get(metric, MP_COLUMN_LINE_CALLED, waiting), 250);
}

TEST(test_damage_is_refused_or_its_record_skipped)
{
    static const ReadingCase cases[] = {
        { HEADER "\txyz f (/a)\n" MAIN,
          "input:5: expected a frame: an address, a symbol and an object, found \"xyz f (/a)\"" },
        { HEADER LEAF "\t  11e3 ma\n",
          "input:6: expected a frame that ends in its object in brackets, found \"11e3 ma\"" },
        { "w 31  2919.5:  25\n" LEAF,
          "input:4: expected the first line of a sample, found \"w 31  2919.5:  25\"" },
        { MAIN, "input:4: expected the first line of a sample, found \"11e3 main+0xd (/bin/w)\"" },
        { HEADER LEAF "Killed\n" MAIN,
          "input:6: expected a frame: an address, a symbol and an object, found \"Killed\"" },
        { "w 31 1.5: 2 cycles:\r\t1 f\n", "input:4: expected lines that end in LF or CRLF, not CR, "
                                          "found \"w 31 1.5: 2 cycles:\\x0d\\x091 f\"" },
        { "w 31 1.5: cycles:\n" MAIN,
          "input:4: expected a period, as in this event's earlier samples, found nothing" },
        { "w 31 1.5: 99999999999999999999 cycles:\n" MAIN,
          "input:4: expected a period from 0 to 2^63-1, found \"99999999999999999999\"" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strconcat(HEADER MAIN "\n", cases[i].text, "\n" HEADER MAIN, NULL);

        check_readings(&(ReadingCase){ text, cases[i].want }, 1, NULL);
        check_readings(&(ReadingCase){ text, WHO IN_MAIN " 500" }, 1,
                       &(MpReadOptions){ .keep_going = TRUE });
    }
    check_survives_damage(mp_text(HEADER "\t113a in\n  h.h:1 (inlined)\n" LEAF "\n"
                                         "  dd 3/4 [1] 1.5: a:      7fa68b1f2d84 f (/a)\n"),
                          "perf");
}

#define REVERSED HEADER "\t1 _start (/a)\n" LEAF "\t113a in (inlined)\n\n"

TEST(test_reversed_stacks_are_turned_round_or_pointed_out)
{
    g_autoptr(GString) late = g_string_new(NULL);

    check_readings(
        &(ReadingCase){ REVERSED REVERSED REVERSED, WHO "|_start@/a|leaf@/bin/w|in@/bin/w 750" }, 1,
        NULL);
    while (late->len < 100000)
        g_string_append(late, HEADER MAIN "\n");
    while (late->len < 400000)
        g_string_append(late, REVERSED);

    g_autoptr(MpProfile) profile = must_read(late->str);
    assert_string_equal(((MpWarning *)profile->warnings->pdata[0])->code, "upside-down-stacks");
}

TEST(test_poor_recordings_are_pointed_out)
{
    static const struct {
        const char *sample, *warning;
    } cases[] = {
        { HEADER LEAF MAIN "\n", NULL },
        { HEADER LEAF "\t1 [unknown] (/lib/libc.so.6)\n"
                      "\t2 start_thread (/a)\n\t3 clone (/a)\n\n",
          NULL },
        { HEADER LEAF LEAF LEAF LEAF LEAF LEAF
          "\t1 [unknown] (/lib/libstdc++.so.6)\n\t2 [unknown] ([unknown])\n\n",
          NULL },
        { HEADER LEAF "\t1 std::sys::backtrace::__rust_begin_short_backtrace (/a)\n\n", NULL },
        { HEADER MAIN "\t1 boot (/a)\n\n", NULL },
        { HEADER LEAF "\n", "input: 20 of 20 stacks look cut short" },
        { HEADER "\t1 [unknown] (/bin/w)\n" MAIN "\n", "input: 20 of 40 frames have no symbol" },
        { "w 31 1.5: 3 cycles:      7fa68b1f2d84 f (/a)\n",
          "input: 20 of 20 samples have no call chain" },
        { HEADER "\n", "input: 20 of 20 samples have no frame" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(NULL);

        for (int n = 0; n < 20; n++)
            g_string_append(text, cases[i].sample);

        g_autoptr(MpProfile) profile = must_read(text->str);
        assert_int_equal(profile->warnings->len, cases[i].warning != NULL);
        if (cases[i].warning != NULL)
            assert_true(g_str_has_prefix(((MpWarning *)profile->warnings->pdata[0])->message,
                                         cases[i].warning));
    }
}

/* More distinct lines than the reader remembers, with inlined frames that need later lines. */
TEST(test_forgetting_frame_lines_changes_nothing)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < 200000; i++)
        g_string_append_printf(text, HEADER "\t%16x in (inlined)\n\t%16x jit (/a)\n" MAIN "\n", i,
                               i);
    check_readings(&(ReadingCase){ text->str, WHO IN_MAIN "|jit@/a|in@/a 50000000" }, 1, NULL);
}

TEST(test_leaves_other_text_alone)
{
    static const char *const texts[] = {
        "0000000000001139 T main\n0000000000001040 T _start\n",
        "[    1.250000] usb 1-1: new device\n",
        "make 2 error: stop\n",
        "  bash-1234  [000] 123.456: sched_switch: prev_comm=bash\n",
        "face (a.py:1);add (a.py:2) 3\n",
        "dd 1\nadd;beef 2\n",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_false(mp_perf_reader.recognise(mp_text(texts[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_headers_with_any_fields),
        cmocka_unit_test(test_frames_with_any_names),
        cmocka_unit_test(test_samples_without_call_chains),
        cmocka_unit_test(test_events_are_never_added_up),
        cmocka_unit_test(test_default_event_does_not_depend_on_order),
        cmocka_unit_test(test_uneven_periods_keep_their_squares),
        cmocka_unit_test(test_times_give_ranges_and_the_origin),
        cmocka_unit_test(test_inlined_frames),
        cmocka_unit_test(test_messages_of_perf_change_nothing),
        cmocka_unit_test(test_lost_samples_are_reported),
        cmocka_unit_test(test_source_lines_count_once_a_sample),
        cmocka_unit_test(test_damage_is_refused_or_its_record_skipped),
        cmocka_unit_test(test_reversed_stacks_are_turned_round_or_pointed_out),
        cmocka_unit_test(test_poor_recordings_are_pointed_out),
        cmocka_unit_test(test_forgetting_frame_lines_changes_nothing),
        cmocka_unit_test(test_leaves_other_text_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
