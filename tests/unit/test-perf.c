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
          "cycles count\ncomm=dd,pid=30,thread=31" IN_MAIN " 1" },
        { "w 31 [000] U  2026-12-25 15:03:31.337599  2.5:  250 cycles:\n", WHO IN_MAIN " 250" },
        { "Web Content\t31 [007] 1.5:\t\t1000 task-clock:u:\n",
          "task-clock:u nanoseconds\ncomm=Web Content,thread=31" IN_MAIN " 1000" },
        { "w 31 [000] 1.5: cpu-clock: \n", "cpu-clock count\ncomm=w,thread=31" IN_MAIN " 1" },
        { "w 31 [001] 1.5: sched:sched_switch: prev_comm=w prev_pid=31 ==> next_comm=a 2.5: b\n",
          "sched:sched_switch count\ncomm=w,thread=31" IN_MAIN " 1" },
        { "w 31  1.5:  250 cycles:     56202c4cf010 data+0x0 (/bin/w)\n", WHO IN_MAIN " 250" },
        { ":-1    -1 [000] 1.5: 7 cycles: \n", "cycles count\ncomm=:-1,thread=-1" IN_MAIN " 7" },
        { "w 31  2919.555198: \n", "count count\ncomm=w,thread=31" IN_MAIN " 1" },
        { "w     250000 \n", "count count\ncomm=w" IN_MAIN " 250000" },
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
        { "w 31 [0] 1.5: raw:enter: NR 1 (0, 1)\nw 31 [0] 1.6: raw:enter: NR 2 (0)\n",
          "raw:enter count\ncomm=w,thread=31 2" },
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

TEST(test_poor_recordings_are_pointed_out)
{
    static const struct {
        const char *sample, *warning;
    } cases[] = {
        { HEADER LEAF MAIN "\n", NULL },
        { HEADER LEAF "\t1 [unknown] (/lib/libc.so.6)\n"
                      "\t2 start_thread (/a)\n\t3 clone (/a)\n\n",
          NULL },
        { HEADER MAIN "\t1 boot (/a)\n\n", NULL },
        { HEADER "\t1 _start (/a)\n" MAIN LEAF "\n",
          "input: 20 of 20 stacks seem to have their outermost frame first" },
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

/* More distinct lines than the reader remembers, with inlined frames that depend on the lines after
 * them. */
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
        cmocka_unit_test(test_source_lines_count_once_a_sample),
        cmocka_unit_test(test_damage_is_refused_or_its_record_skipped),
        cmocka_unit_test(test_poor_recordings_are_pointed_out),
        cmocka_unit_test(test_forgetting_frame_lines_changes_nothing),
        cmocka_unit_test(test_leaves_other_text_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
