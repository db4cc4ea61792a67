/*
 * Names the files that people mistake for a profile that mprofc reads, and says what to do with
 * each. This is tried before the formats with no magic number, so every sign is one that starts
 * the file, and that none of those could start with.
 */
#include "base/mp-cursor.h"
#include "read/mp-readers.h"

typedef struct {
    const char *what;
    const char *advice;
    MpText start;
    const char *json_key; /* in place of @start: the first key of a JSON object, with its quotes */
    const char *later;    /* what the head must hold as well, or NULL */
    gboolean (*fits)(MpText head); /* in place of all those */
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

static gboolean is_tar(MpText head)
{
    const gsize magic_offset = 257;

    return head.len > magic_offset && head.data[magic_offset - 1] == '\0' &&
           mp_text_has_prefix(mp_text_skip(head, magic_offset), "ustar");
}

#define BY_PPROF "convert it with: pprof -proto PROGRAM FILE > profile.pb.gz"
#define EXTRACT "extract it, and name the profiles in it"
#define PROFILE_IT "name the profile that running it gave"

static const Foreign OTHER_PROFILES[] = {
    { "a gperftools CPU profile", BY_PPROF, .fits = is_gperftools_cpu },
    { "a gperftools or Go profile in text", BY_PPROF, .fits = is_pprof_text },
    { "a jemalloc heap profile", "convert it with: jeprof --collapsed PROGRAM FILE > heap.folded",
      STARTS("heap_v2/"), .later = "  t*: " },
    { "a Ruby stackprof dump",
      "record it with raw: true, and convert it with: stackprof --stackcollapse FILE",
      STARTS("\4\10{"), .later = "interval" },
    { "a Perl NYTProf profile", "convert it with: nytprofcg --file FILE", STARTS("NYTProf "),
      .later = "\n:basetime=" },
    { "a V8 log (node --prof)", "record with: node --cpu-prof", STARTS("v8-version,") },
    { "a V8 heap snapshot", "it has no stacks; record with: node --heap-prof",
      .json_key = "\"snapshot\"", .later = "\"node_fields\"" },
    { "Mercury deep profiling data",
      "mdprof reads it; for mprofc, build with --profiling or --memory-profiling",
      STARTS("Mercury deep profiler ") },
    { "LLVM's raw execution counts", "they hold no costs; llvm-profdata reads them",
      STARTS("\201rforpl\377") },
    { "a zip archive", EXTRACT, STARTS("PK\3\4") },
    { "a tar archive", EXTRACT, .fits = is_tar },
    { 0 },
};

static const Foreign NOT_PROFILES[] = {
    { "a JSON report by mprofc", "to save a profile that can be read again, use --output FILE.prof",
      .json_key = "\"mprofc\"" },
    { "a listing by gprof", "name the program and its gmon.out", STARTS("Flat profile:"),
      .later = "Each sample counts as" },
    { "a listing by callgrind_annotate", "name the callgrind.out file", STARTS("--------"),
      .later = "\nProfile data file '" },
    { "a listing by perf report", "name perf.data, or what perf script prints",
      STARTS("# To display the perf.data header info"), .later = "# Samples: " },

    { "an ELF executable",
      "name it as a plain file, not compressed or piped, and then its gmon.out",
      STARTS("\177ELF") },
    { "a Mach-O executable", PROFILE_IT, STARTS("\317\372\355\376") },
    { "a Windows executable", PROFILE_IT, STARTS("MZ\220\0") },
    { 0 },
};

static const Foreign COMPRESSED[] = {
    { "data compressed with xz", "use: xzcat FILE | mprofc -", STARTS("\3757zXZ\0") },
    { "data compressed with bzip2", "use: bzcat FILE | mprofc -", STARTS("BZh"),
      .later = "1AY&SY" },
    { "data compressed with lz4", "use: lz4cat FILE | mprofc -", STARTS("\4\42\115\30") },
    { 0 },
};

static gboolean fits(const Foreign *foreign, MpText head)
{
    MpText json = mp_text_trim_start(head);

    if (foreign->fits != NULL)
        return foreign->fits(head);
    if (foreign->json_key != NULL
            ? !mp_text_take_prefix(&json, "{") ||
                  !mp_text_has_prefix(mp_text_trim_start(json), foreign->json_key)
            : !mp_text_equal((MpText){ head.data, MIN(head.len, foreign->start.len) },
                             foreign->start))
        return FALSE;
    return foreign->later == NULL || mp_text_find(head, foreign->later) != NULL;
}

static const Foreign *identify(MpText head, MpError *out_code)
{
    static const struct {
        const Foreign *rows;
        MpError code;
    } TABLES[] = { { OTHER_PROFILES, MP_ERROR_UNSUPPORTED },
                   { NOT_PROFILES, MP_ERROR_UNRECOGNISED },
                   { COMPRESSED, MP_ERROR_COMPRESSED } };

    for (gsize i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        *out_code = TABLES[i].code;
        for (const Foreign *foreign = TABLES[i].rows; foreign->what != NULL; foreign++) {
            if (fits(foreign, head))
                return foreign;
        }
    }
    return NULL;
}

static gboolean recognise_foreign(MpText head)
{
    return identify(head, &(MpError){ 0 }) != NULL;
}

static gboolean refuse(MpReading *reading, GError **error)
{
    if (reading->input == NULL)
        return mp_fail(error, MP_ERROR_UNSUPPORTED,
                       "%s: is a run of its own in a subfolder; name it to read it", reading->path);

    MpError code;
    const Foreign *foreign = identify(mp_input_head(reading->input), &code);
    return mp_fail(error, code, "%s: expected a profile that mprofc reads, found %s; %s",
                   reading->input->path, foreign->what, foreign->advice);
}

const MpReader mp_foreign_reader = { NULL, recognise_foreign, refuse };
