/* V8's profiles, Trace Event, speedscope, Firefox in general, DHAT and GHC. */
#include "unit/stacks-support.h"

/* As check_readings, with ' for ". A @want that starts with "!" is a part of an error. */
static void check(const ReadingCase *cases, gsize count, const MpReadOptions *options)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *text = g_strdelimit(g_strdup(cases[i].text), "'", '"');
        g_autofree char *got = describe_reading(mp_text(text), options);

        if (cases[i].want[0] != '!' || strstr(got, cases[i].want + 1) == NULL)
            assert_string_equal(got, cases[i].want);
    }
}

#define CHECK(options, ...)                                                                        \
    check((const ReadingCase[]){ __VA_ARGS__ },                                                    \
          G_N_ELEMENTS(((const ReadingCase[]){ __VA_ARGS__ })), options)

#define FROM_TO(start, end) (&(MpReadOptions){ .time = { "range", start, end } })

/* No cut of @whole is read, and no damage to it does harm. */
static void check_damage(const char *whole, const char *format)
{
    g_autofree char *text = g_strdelimit(g_strdup(whole), "'", '"');

    for (gsize len = 1; len <= strlen(text); len++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(MpProfile) profile = try_reading((MpText){ text, len }, NULL, &error);

        assert_int_equal(profile != NULL, len == strlen(text));
    }
    check_survives_damage(mp_text(text), format);
}

#define NODE(id, name, rest) "{'id':" #id ",'callFrame':{'functionName':'" name "'}" rest "}"
#define CPU(samples, deltas)                                                                       \
    "{'samples':[" samples "],'timeDeltas':[" deltas                                               \
    "],'nodes':[" NODE(3, "g", ",'parent':2") "," NODE(                                            \
        1, "(root)",                                                                               \
        ",'children':[2,4,5,6]") "," NODE(2, "",                                                   \
                                          "") "," NODE(4, "(program)",                             \
                                                       "") "," NODE(5, "(garbage collector)",      \
                                                                    "") "," NODE(6, "h", "") "]}"

TEST(test_cpuprofile)
{
    CHECK(NULL,
          { CPU("2,3,6", "5,30,-20"),
            "time nanoseconds\n|(anonymous) 10000\n|(anonymous)|g 15000\n|h 20000" },
          { CPU("3,4,2", "1,1,1"), "time nanoseconds\n|(anonymous) 1000\n|(anonymous)|g 2000" },
          { CPU("3,4,6", "1,1,1"),
            "time nanoseconds\n|(anonymous)|g 1000\n|(program) 1000\n|h 1000" },
          { CPU("5,6,5,5", "1,1,1,1"),
            "time nanoseconds\n|(garbage collector) 1000\n|h 1000\n|h|(garbage collector) 2000" },
          { CPU("2,7", "1,1"), "!expected the id of a node in \"samples\", found \"7\"" },
          { CPU("2,3", "1"), "!expected 2 timeDeltas, one for each sample, found 1" },
          { "{'nodes':[" NODE(1, "(root)", "") "]}", "!expected \"samples\" and \"timeDeltas\"" },
          { "{'nodes':[" NODE(1, "a", "") "," NODE(1, "b", "") "]}",
            "!\"id\" of its own at nodes[1]" },
          { "{'nodes':[" NODE(1, "a", "") "," NODE(2, "b", ",'children':[2]") "]}",
            "!found a cycle" });
    CHECK(FROM_TO(1000, 2000), { CPU("2,6,2", "9,1,1"), "time nanoseconds\n|h 1000" });
    check_damage(CPU("3,4,2,5", "1,1,1,2"), "cpuprofile");
}

#define HEAP                                                                                       \
    "{'samples':[{'size':1}],'head':{'children':[{'children':[{'selfSize':5,'callFrame':{'url':"   \
    "'file:///a%20b.js','functionName':'g'}}],'callFrame':{'functionName':'f'},'selfSize':2}],"    \
    "'selfSize':1,'callFrame':{'functionName':'(root)'}}}"

TEST(test_heapprofile)
{
    CHECK(NULL, { HEAP, "live-bytes bytes\n 1\n|f 2\n|f|g#/a b.js 5" },
          { "{'head':{'callFrame':{},'hitCount':3}}", "!\"selfSize\" at head" },
          { "{'head':{'selfSize':-1}}",
            "!expected a whole number from 0 to 2^63-1 at head.selfSize" });
    check_damage(HEAP, "heapprofile");
}

#define X(name, start, duration) "{'ph':'X','name':'" name "','ts':" #start ",'dur':" #duration "}"
#define B(name, time) "{'ph':'B','name':'" name "','ts':" #time "}"
#define E(name, time) "{'ph':'E','name':'" name "','ts':" #time "}"
#define TIME "time nanoseconds"
#define CLANG                                                                                      \
    "{'traceEvents':[" X("in", 1, 2) "," X(                                                        \
        "out", 1, 2) ","                                                                           \
                     "{'ph':'X','name':'Total in','ts':0,'dur':2,'tid':9}],'beginningOfTime':1}"

TEST(test_trace_event)
{
    CHECK(
        NULL, { "[" B("a", 0) "," X("b", 1, 0.5) "," E("", 3) "]", TIME "\n|a 2500\n|a|b 500" },
        { "[" E("a", 3) "," B("a", 1) "]", TIME "\n|a 2000" },
        { "[" X("out", 1, 2) "," X("in", 1, 2) "]", TIME "\n|out|in 2000" },
        { "[{'ph':'i','ts':7}," B("a", 1) "]", TIME "\n|a 6000" }, { CLANG, TIME "\n|out|in 2000" },
        { "[" X("c", 1, 1) "," X("b", 0, 3) "," X("a", 0, 3) "]", TIME "\n|a|b 2000\n|a|b|c 1000" },
        { "[" X("a", 1798609208973613.25, 0.001) "]", TIME "\n|a 1" },

        /* uftrace writes no beginning for the time in which a thread is pre-empted. */
        { "[" B("a", 0) "," E("linux:schedule", 1) "," E("a", 3) "]", TIME "\n|a 3000" },
        { "[" B("a", 0) "," E("another name", 3) "]", TIME "\n|a 3000" },
        { "[" B("a", 0) ",{'ph':'X','name':'b','ts':1},{'ph':'i','ts':4}]",
          TIME "\n|a 1000\n|a|b 3000" },
        { "[" X("a", 0, 10) "," X("b", 9, 10) "]", TIME "\n|a 9000\n|b 10000" },
        { "[" X("a", 0, 10) "," X("b", 1, 10) "]", TIME "\n|a 1000\n|a|b 9000" },

        { "[" X("a", 0, 1), TIME "\n|a 1000" }, { "[" X("a", 0, 1) ",\n", TIME "\n|a 1000" },
        { "[" X("a", 0, 1) ",{'args':{}", "!found the end of the file" },
        { "[" X("a", 0, 1) ",'}", "!found the end of the file" },
        { "{'traceEvents':[" X("a", 0, 1), "!found the end of the file" },
        { "[" X("a", 0, -2) "]",
          "!expected a \"dur\" of at least 0 microseconds at [0], found \"-2\"" },
        { "[{'ph':'B','args':[1]}]", "!expected a \"ts\" in microseconds at [0], found nothing" },
        { "[{'ph':'X','pid':1,'ts':0,'dur':1,'name':'a'},{'ph':'X','pid':1,'tid':2,'ts':0,'dur':2,'"
          "name':'a'},"
          "{'ph':'M','pid':1,'name':'process_name','args':{'name':'[1] p'}},"
          "{'ph':'M','pid':1,'tid':2,'name':'thread_name','args':{'name':'t'}}]",
          TIME "\ncomm=p,pid=1,thread=1|a 1000\ncomm=t,pid=1,thread=2|a 2000" });
    CHECK(FROM_TO(1000, 4000),
          { "[" X("a", 7, 9) "," X("b", 9, 5) "]", TIME "\n|a 1000\n|a|b 2000" });
    check_damage(CLANG, "trace-event");
}

/* Appends random spans that fill the time from *@now on, and adds up what each name should get. */
/* NOLINTNEXTLINE(misc-no-recursion): five levels at most */
static void add_spans(GRand *random, GPtrArray *events, guint depth, gint64 *now, gint64 *self)
{
    gint64 start = *now;
    int name = g_rand_int_range(random, 0, 4);

    for (int i = depth < 5 ? g_rand_int_range(random, 0, 4) : 0; i >= 0; i--) {
        int gap = g_rand_int_range(random, 1, 9);

        *now += gap;
        self[name] += gap;
        if (i > 0)
            add_spans(random, events, depth + 1, now, self);
    }

    const char *format = "{\"name\":\"%d\",\"ph\":\"%s\",\"ts\":%d,\"dur\":%d},";
    gboolean is_whole = g_rand_boolean(random);
    g_ptr_array_insert(
        events, g_rand_int_range(random, 0, (gint32)events->len + 1),
        g_strdup_printf(format, name, is_whole ? "X" : "B", (int)start, (int)(*now - start)));
    if (!is_whole)
        g_ptr_array_insert(events, g_rand_int_range(random, 0, (gint32)events->len + 1),
                           g_strdup_printf(format, name, "E", (int)*now, 0));
}

TEST(test_spans_nest_in_any_order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 50; round++) {
        g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GString) text = g_string_new("[");
        gint64 now = 0, self[4] = { 0 };

        add_spans(random, events, 0, &now, self);
        for (guint i = 0; i < events->len; i++)
            g_string_append(text, events->pdata[i]);

        g_autoptr(MpProfile) profile = try_reading(mp_text(text->str), NULL, NULL);
        const MpMetric *metric = mp_profile_metric(profile, 0);
        assert_int_equal(metric->total, 1000 * now);
        for (MpFunctionId id = 0; id < profile->n_functions; id++)
            assert_int_equal(mp_metric_get(metric, MP_COLUMN_SELF, id),
                             1000 * self[profile->functions[id].symbol[0] - '0']);
    }
}

#define SPEEDSCOPE(profile)                                                                        \
    "{'profiles':[{" profile                                                                       \
    "}],'shared':{'frames':[{'name':'a','file':'x','line':3},{'name':'b'}]}}"
#define SAMPLED(unit, weights)                                                                     \
    SPEEDSCOPE("'samples':[[0,1],[]],'weights':[" weights "],'unit':'" unit                        \
               "','type':'sampled','name':'T'")
#define EVENT(type, frame, at) "{'type':'" type "','frame':" #frame ",'at':" #at "}"
#define EVENTED(events) SPEEDSCOPE("'events':[" events "],'type':'evented','unit':'nanoseconds'")
#define NESTED                                                                                     \
    EVENTED(EVENT("O", 0, 5) "," EVENT("O", 1, 6) "," EVENT("C", 1, 8) "," EVENT("C", 0, 12))

TEST(test_speedscope)
{
    CHECK(NULL,
          { SAMPLED("milliseconds", "1.5,2"), TIME "\nthread=T 2000000\nthread=T|a#x|b 1500000" },
          { SAMPLED("none", "0.25,2"), "samples count\nthread=T 2\nthread=T|a#x|b 0.25" },
          { SAMPLED("bytes", "7,0"), "bytes bytes\nthread=T|a#x|b 7" },
          { SAMPLED("none", "1"), "!expected 2 weights" },
          { SAMPLED("none", "1,-1"), "!at weights[1]" },
          { SAMPLED("feet", "1,1"), "!found \"feet\"" }, { NESTED, TIME "\n|a#x 5\n|a#x|b 2" },
          { EVENTED(EVENT("O", 0, 5)), "!found one still open" },
          { EVENTED(EVENT("O", 2, 5)), "!one of the 2 shared frames, found 2" },
          { EVENTED(EVENT("O", 0, 5) "," EVENT("C", 1, 6)),
            "!innermost open frame to close at events[1]" },
          { EVENTED(EVENT("O", 0, 5) "," EVENT("C", 0, 4)), "!no earlier than the last" });
    CHECK(FROM_TO(2, 4), { NESTED, TIME "\n|a#x 1\n|a#x|b 1" },
          { SAMPLED("seconds", "1,1"), "!--time: expected a sample with a time" });
    check_damage(NESTED, "speedscope");
    check_damage(SAMPLED("none", "0.25,2"), "speedscope");
}

/* The keys that tell the product and the strings come last. */
#define FIREFOX(product, samples, prefixes)                                                        \
    "{\"threads\":[{\"name\":\"T\",\"samples\":{" samples "},\"funcTable\":{\"name\":[0,1]},"      \
    "\"frameTable\":{\"func\":[0,1]},\"stackTable\":{\"frame\":[0,1],\"prefix\":" prefixes "}}],"  \
    "\"shared\":{\"stringArray\":[\"runFrontend\",\"Kernel\"]},"                                   \
    "\"meta\":{\"product\":\"" product "\"}}"
#define WEIGHTS(list) "\"weightType\":\"tracing-ms\",\"stack\":[0,1],\"weight\":" list

TEST(test_firefox_weights)
{
    static const ReadingCase cases[] = {
        { FIREFOX("lean", WEIGHTS("[2.5,1000]"), "[null,0]"),
          "trace heartbeats\nthread=T|runFrontend|Kernel 1" },
        { FIREFOX("lean", WEIGHTS("[-2.5,0]"), "[null,0]"), "trace heartbeats" },
        { FIREFOX("lean", WEIGHTS("[2,0.5]"), "[null,0]"),
          "trace nanoseconds\nthread=T|runFrontend 2000000\nthread=T|runFrontend|Kernel 500000" },
        { FIREFOX("Firefox", "\"stack\":[1,null,1,0],\"weight\":null", "[null,0]"),
          "samples count\nthread=T 1\nthread=T|runFrontend 1\nthread=T|runFrontend|Kernel 2" },
        { FIREFOX("lean", WEIGHTS("[1,1]"), "[null,1]"),
          "input: byte 193: expected an index below 1 at threads[0].stackTable.prefix[1], "
          "found \"1\"" },
        { FIREFOX("lean", WEIGHTS("[1,1]"), "[null,0.5]"),
          "input: byte 192: expected an index at threads[0].stackTable.prefix[1], found \"0.5\"" },
        { FIREFOX("lean", WEIGHTS("[1]"), "[null,0]"),
          "input: byte 191: expected an array as long as its table at threads[0].samples.weight, "
          "found 1 item" },
        { FIREFOX("lean", WEIGHTS("[1,1],\"length\":3"), "[null,0]"),
          "input: byte 204: expected an array as long as its table at threads[0].samples.stack, "
          "found 2 items" },
        { FIREFOX("lean", WEIGHTS("[1e300,0.5]"), "[null,0]"),
          "input: byte 199: expected figures that add up to at most 2^63-1, found a sum that "
          "overflows" },
        { "{\"libs\":[],\"meta\":{\"cat",
          "input: byte 23: expected JSON that goes on, found the end of the file" },
    };

    check_readings(cases, G_N_ELEMENTS(cases), NULL);
    check_readings(
        &(ReadingCase){
            FIREFOX("Firefox", "\"stack\":[0,1,1,0],\"timeDeltas\":[7,1,1,1]", "[null,0]"),
            "samples count\nthread=T|runFrontend|Kernel 2" },
        1, &(MpReadOptions){ .time = { "1ms..3ms", 1000000, 3000000 } });
    check_survives_damage(mp_text(cases[2].text), "firefox");
}

#define OWN_TABLES                                                                                 \
    "{'libs':[{'name':'libz'}],'threads':[{'name':'T','pid':1,'tid':'2','samples':{'stack':[0,1,"  \
    "2]},"                                                                                         \
    "'stringArray':['f','a.c','b.c'],'resourceTable':{'lib':[0]},'frameTable':{'func':[0,1,2]},"   \
    "'funcTable':{'name':[0,0,0],'fileName':[1,2,null],'resource':[-1,-1,0]},"                     \
    "'stackTable':{'frame':[0,1,2],'prefix':[null,0,0]}}]}"
#define SHARED_TABLES(offsets)                                                                     \
    "{'threads':[{'name':'A','samples':{'stack':[1]}},{'name':'B','samples':{'stack':[1,0]}}],"    \
    "'shared':{'stringArray':['f','g','a.js'],'sources':{'filename':[2]},"                         \
    "'funcTable':{'name':[0,1],'source':[0,0],'flags':[8,0]},'frameTable':{'func':[0,1]},"         \
    "'stackTable':{'frame':[0,1],'prefixOffset':[" offsets "]}}}"

TEST(test_firefox_layouts)
{
    CHECK(
        NULL,
        { OWN_TABLES,
          "samples count\ncomm=T,pid=1,thread=2|f#a.c 1\ncomm=T,pid=1,thread=2|f#a.c|f#b.c 1\n"
          "comm=T,pid=1,thread=2|f#a.c|f@libz 1" },
        { SHARED_TABLES("0,1"),
          "samples count\nthread=A|f#a.js|g 1\nthread=B|f#a.js 1\nthread=B|f#a.js|g 1" },
        { SHARED_TABLES("0,2"),
          "!expected distances to earlier stacks at shared.stackTable.prefixOffset" },
        { "{'threads':[{'frameTable':{},'samples':{'schema':{}}}]}", "!found Gecko's own format" });
    check_damage(OWN_TABLES, "firefox");
    check_damage(SHARED_TABLES("0,1"), "firefox");
}

#define DHAT(mode, point)                                                                          \
    "{'pps':[{" point "}],'ftbl':['[root]','0x1: malloc (in /v.so)','0x2: f(int) (a.c:3)'],"       \
    "'mode':'" mode "','dhatFileVersion':2}"
#define HEAP_POINT "'tb':9,'tbk':2,'mb':8,'gb':5,'eb':1,'fs':[1,2]"

TEST(test_dhat)
{
    CHECK(NULL, { DHAT("heap", HEAP_POINT), "bytes bytes\n|f(int)#a.c|malloc@/v.so 9" },
          { DHAT("copy", "'tb':9,'tbk':2,'fs':[2]"), "copied-bytes bytes\n|f(int)#a.c 9" },
          { DHAT("rust-ad-hoc", "'tb':9,'tbk':2,'fs':[]"), "units count\n 9" },
          { DHAT("heap", "'tb':9,'tbk':2,'fs':[2]"), "!expected \"gb\" at pps[0]" },
          { DHAT("heap", "'fs':[3]"), "!expected an index below 3 at pps[0].fs, found 3" });
    CHECK(&(MpReadOptions){ .metric = "peak-bytes" },
          { DHAT("heap", HEAP_POINT), "peak-bytes bytes\n|f(int)#a.c|malloc@/v.so 5" });
    check_damage(DHAT("heap", HEAP_POINT), "dhat");
}

#define GHC_JSON                                                                                   \
    "{'profile':{'children':[{'id':2,'entries':1,'alloc':8,'ticks':3}],'id':1,'entries':0,"        \
    "'alloc':0,'ticks':1},'tick_interval':10,'cost_centres':[{'id':1,'label':'MAIN','module':"     \
    "'MAIN','src_loc':'<built-in>'},{'id':2,'label':'f','module':'M','src_loc':'M.hs:(9,1)-(10,5)" \
    "'}]}"
#define GHC(columns, rows)                                                                         \
    "\tWed Dec 30 05:40 2026 Time and Allocation Profiling Report  (Final)\n"                      \
    "\ttotal time  = 0.20 secs   (10 ticks @ 20 ms)\n\ttotal alloc = 1,000 bytes\n"                \
    "COST CENTRE MODULE no. entries %time %alloc %time %alloc" columns "\n" rows
#define MAIN_ROW "MAIN MAIN 1 0 0.0 0.0 100.0 100.0"

TEST(test_ghc)
{
    CHECK(NULL, { GHC_JSON, TIME "\n|MAIN@MAIN 10000\n|MAIN@MAIN|f#M.hs@M 30000" });
    CHECK(
        &(MpReadOptions){ .metric = "alloc" },
        { GHC("", MAIN_ROW "\n f M my dir/M.hs:5:1-7 2 1 100.0 99.9 100.0 99.9\n"),
          "alloc bytes\n 1\n|MAIN@MAIN|f#my dir/M.hs@M 999" },
        { GHC("", MAIN_ROW
              "\n f M 2 1 50.0 50.1 50.0 50.1\n f N <no location info> 3 1 50.0 50.0 50.0 50.0\n"),
          "alloc bytes\n|MAIN@MAIN|f@M 500\n|MAIN@MAIN|f@N 500" },
        { GHC("", MAIN_ROW "\n f M 2 1 50.0 50.0 50.0 50.0\n"), "!input:6: expected more rows" },
        { GHC("", MAIN_ROW "\n  f M 2 1 50.0 50.0 50.0 50.0\n"),
          "!input:6: expected a row that is indented" },
        { GHC(" ticks bytes", MAIN_ROW " 10 999\n"),
          "!add up to the total of 1000 bytes, found 999" });
    check_damage(GHC_JSON, "ghc");
    check_damage(GHC(" ticks bytes", MAIN_ROW " 0 0\n f M 2 1 100.0 100.0 100.0 100.0 10 1000"),
                 "ghc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cpuprofile),
        cmocka_unit_test(test_heapprofile),
        cmocka_unit_test(test_trace_event),
        cmocka_unit_test(test_spans_nest_in_any_order),
        cmocka_unit_test(test_speedscope),
        cmocka_unit_test(test_firefox_weights),
        cmocka_unit_test(test_firefox_layouts),
        cmocka_unit_test(test_dhat),
        cmocka_unit_test(test_ghc),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
