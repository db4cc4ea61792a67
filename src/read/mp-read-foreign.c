/*
 * Names the files that people mistake for a profile that mprofc reads, and says what to do with
 * each. This is tried before the formats with no magic number, so every sign is one that starts
 * the file, and that none of those could start with.
 */
#include "base/mp-cursor.h"
#include "read/mp-readers.h"

typedef struct {
    MpText start;
    const char *later;             /* what the head must hold as well, or NULL */
    gboolean (*fits)(MpText head); /* in place of those two */
    const char *what;
    const char *advice;
} Foreign;

#define STARTS(bytes) .start = { bytes, sizeof(bytes) - 1 }

/* Five words of either size and byte order: 0, 3, 0, the period, 0. */
static gboolean is_gperftools_cpu(MpText head)
{
    for (int layout = 0; layout < 4; layout++) {
        MpCursor cursor = mp_cursor(head);
        guint64 words[5];

        cursor.big_endian = layout % 2 == 1;
        for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
            words[i] = mp_cursor_uint(&cursor, layout < 2 ? 8 : 4);
        if (!cursor.failed && words[0] == 0 && words[1] == 3 && words[2] == 0 && words[4] == 0)
            return TRUE;
    }
    return FALSE;
}

/* A marshalled dictionary whose first key is a tuple of three. The top bit marks shared objects. */
static gboolean is_pstats(MpText head)
{
    return head.len > 3 && (head.data[0] & 0x7f) == '{' &&
           ((head.data[1] & 0x7f) == ')' || (head.data[1] & 0x7f) == '(') && head.data[2] == 3;
}

static gboolean is_ghc_report(MpText head)
{
    MpText line = mp_text_trim(mp_text_take_line(&head));

    return mp_text_has_suffix(line, "Time and Allocation Profiling Report  (Final)");
}

static gboolean is_pprof_text(MpText head)
{
    MpText line = mp_text_take_line(&head);

    if (mp_text_has_prefix(line, "heap profile: "))
        return mp_text_find(line, "] @ ") != NULL;
    return mp_text_is(line, "--- contention:") || mp_text_is(line, "--- mutex:") ||
           mp_text_is(line, "--- contentionz 1 ---") || mp_text_is(line, "--- threadz 1 ---") ||
           mp_text_has_prefix(line, "goroutine profile: total ") ||
           mp_text_has_prefix(line, "threadcreate profile: total ");
}

/* Whether @head starts a JSON object whose first key is @quoted_key. */
static gboolean starts_with_key(MpText head, const char *quoted_key)
{
    head = mp_text_trim_start(head);
    return mp_text_take_prefix(&head, "{") &&
           mp_text_has_prefix(mp_text_trim_start(head), quoted_key);
}

static gboolean is_json_report(MpText head)
{
    return starts_with_key(head, "\"mprofc\"");
}

static gboolean is_ghc_json(MpText head)
{
    return starts_with_key(head, "\"program\"") && mp_text_find(head, "\"cost_centres\"") != NULL;
}

static gboolean is_v8_profile(MpText head)
{
    return starts_with_key(head, "\"nodes\"") && mp_text_find(head, "\"callFrame\"") != NULL;
}

static gboolean is_trace_events(MpText head)
{
    return starts_with_key(head, "\"traceEvents\"");
}

static gboolean is_speedscope(MpText head)
{
    return (starts_with_key(head, "\"$schema\"") && mp_text_find(head, "speedscope") != NULL) ||
           (starts_with_key(head, "\"shared\"") && mp_text_find(head, "\"frames\"") != NULL);
}

static gboolean is_dhat(MpText head)
{
    return starts_with_key(head, "\"dhatFileVersion\"");
}

static gboolean is_tar(MpText head)
{
    const gsize magic_offset = 257;

    return head.len > magic_offset && head.data[magic_offset - 1] == '\0' &&
           mp_text_has_prefix(mp_text_skip(head, magic_offset), "ustar");
}

#define BY_PPROF "convert it with: pprof -proto PROGRAM FILE > profile.pb.gz"
#define EXTRACT "extract it, and name the profiles in it"
#define PROFILE_IT "name the profile that running it gave"

static const Foreign FOREIGN[] = {
    { .fits = is_gperftools_cpu, .what = "a gperftools CPU profile", .advice = BY_PPROF },
    { .fits = is_pprof_text, .what = "a gperftools or Go profile in text", .advice = BY_PPROF },
    { STARTS("heap_v2/"), .later = "  t*: ", .what = "a jemalloc heap profile",
      .advice = "convert it with: jeprof --collapsed PROGRAM FILE > heap.folded" },
    { .fits = is_pstats,
      .what = "a Python pstats dump (cProfile)",
      .advice = "convert it with: pyprof2calltree -i FILE -o callgrind.out" },
    { .fits = is_ghc_report,
      .what = "a GHC .prof report",
      .advice = "convert it with: stackcollapse-ghc -p FILE > stacks.folded" },
    { .fits = is_ghc_json,
      .what = "a GHC .prof report in JSON",
      .advice = "convert it to folded stacks with ghc-prof-aeson-flamegraph" },
    { STARTS("FLR\0"), .what = "a Java Flight Recorder file",
      .advice = "convert it with async-profiler's: jfrconv -o collapsed FILE stacks.folded" },
    { STARTS("\4\10{"), .later = "interval", .what = "a Ruby stackprof dump",
      .advice = "record it with raw: true, and convert it with: stackprof --stackcollapse FILE" },
    { STARTS("NYTProf "), .later = "\n:basetime=", .what = "a Perl NYTProf profile",
      .advice = "convert it with: nytprofcg --file FILE" },
    { STARTS("v8-version,"), .what = "a V8 log (node --prof)",
      .advice = "record with: perf record -g node --perf-basic-prof" },
    { .fits = is_v8_profile,
      .what = "a V8 .cpuprofile",
      .advice = "record with: perf record -g node --perf-basic-prof" },
    { .fits = is_trace_events, .what = "a Chrome trace", .advice = "Perfetto opens it" },
    { .fits = is_speedscope,
      .what = "a speedscope file",
      .advice = "have the profiler write folded stacks, as py-spy does with --format raw" },
    { STARTS("desc: "), .later = "\ntime_unit: ", .what = "a Massif heap profile",
      .advice = "record with --xtree-memory=full, which writes a Callgrind file" },
    { .fits = is_dhat,
      .what = "a DHAT heap profile",
      .advice = "record with --tool=massif --xtree-memory=full, which writes a Callgrind file" },
    { STARTS("Mercury deep profiler "), .what = "Mercury deep profiling data",
      .advice = "mdprof reads it; for mprofc, build with --profiling or --memory-profiling" },
    { STARTS("\201rforpl\377"), .what = "LLVM's raw execution counts",
      .advice = "they hold no costs; llvm-profdata reads them" },

    { .fits = is_json_report,
      .what = "a JSON report by mprofc",
      .advice = "to save a profile that can be read again, use --output FILE.prof" },
    { STARTS("Flat profile:"), .later = "Each sample counts as", .what = "a listing by gprof",
      .advice = "name the program and its gmon.out" },
    { STARTS("--------"), .later = "\nProfile data file '",
      .what = "a listing by callgrind_annotate", .advice = "name the callgrind.out file" },
    { STARTS("# To display the perf.data header info"), .later = "# Samples: ",
      .what = "a listing by perf report", .advice = "name perf.data, or what perf script prints" },

    { STARTS("\177ELF"), .what = "an ELF executable",
      .advice = "name it as a plain file, not compressed or piped, and then its gmon.out" },
    { STARTS("\317\372\355\376"), .what = "a Mach-O executable", .advice = PROFILE_IT },
    { STARTS("MZ\220\0"), .what = "a Windows executable", .advice = PROFILE_IT },

    { STARTS("\50\265\57\375"), .what = "data compressed with zstd",
      .advice = "use: zstdcat FILE | mprofc -" },
    { STARTS("\3757zXZ\0"), .what = "data compressed with xz",
      .advice = "use: xzcat FILE | mprofc -" },
    { STARTS("BZh"), .later = "1AY&SY", .what = "data compressed with bzip2",
      .advice = "use: bzcat FILE | mprofc -" },
    { STARTS("\4\42\115\30"), .what = "data compressed with lz4",
      .advice = "use: lz4cat FILE | mprofc -" },
    { STARTS("PK\3\4"), .what = "a zip archive", .advice = EXTRACT },
    { .fits = is_tar, .what = "a tar archive", .advice = EXTRACT },
};

static gboolean fits(const Foreign *foreign, MpText head)
{
    if (foreign->fits != NULL)
        return foreign->fits(head);
    return head.len >= foreign->start.len &&
           memcmp(head.data, foreign->start.data, foreign->start.len) == 0 &&
           (foreign->later == NULL || mp_text_find(head, foreign->later) != NULL);
}

static const Foreign *identify(MpText head)
{
    for (gsize i = 0; i < G_N_ELEMENTS(FOREIGN); i++) {
        if (fits(&FOREIGN[i], head))
            return &FOREIGN[i];
    }
    return NULL;
}

static gboolean recognise_foreign(MpText head)
{
    return identify(head) != NULL;
}

static gboolean refuse(MpReading *reading, GError **error)
{
    const Foreign *foreign = identify(mp_input_head(reading->input));

    return mp_fail(error, MP_ERROR_UNRECOGNISED,
                   "%s: expected a profile that mprofc reads, found %s; %s", reading->input->path,
                   foreign->what, foreign->advice);
}

const MpReader mp_foreign_reader = { NULL, recognise_foreign, refuse };
