#include "fuzz/targets.h"

#include "analyze/compare/mp-budget.h"
#include "analyze/filter/mp-transform.h"
#include "cli/mp-commands.h"
#include "model/mp-demangle.h"
#include "read/mercury/mp-read-snapshots.h"
#include "read/mp-readers.h"
#include "symbols/mp-mercury-name.h"
#include "write/mercury/mp-write-snapshots.h"
#include "write/mp-writers.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(MpText bytes, const char *name);
} Target;

static const Target *target;
static char *scratch;
static FuzzWriters writers;

/* Options come from the input itself, so that a saved input brings them back. */
static guint32 choices;

static gboolean choose(void)
{
    choices = choices * 1664525 + 1013904223;
    return choices >> 31 != 0;
}

static void write_file(const char *path, MpText bytes)
{
    if (!g_file_set_contents_full(path, bytes.data, (gssize)bytes.len, G_FILE_SET_CONTENTS_NONE,
                                  0600, NULL))
        g_error("cannot write %s", path);
}

static MpText take_part(MpText *rest)
{
    const char *separator = mp_text_find(*rest, FUZZ_SEPARATOR);
    MpText part = separator != NULL ? mp_text_between(rest->data, separator) : *rest;

    *rest = mp_text_skip(*rest, MIN(rest->len, part.len + strlen(FUZZ_SEPARATOR)));
    return part;
}

static void run_command(int (*command)(int, char **, GError **), const char *arguments)
{
    g_auto(GStrv) argv = g_strsplit(arguments, " ", -1);
    g_autoptr(GError) error = NULL;

    command((int)g_strv_length(argv), argv, &error);
}

static void check_saved(MpText saved, const MpReport *report)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MpInput) input = mp_input_new_bytes("saved", saved);
    g_autoptr(MpProfile) again = mp_read_input(input, NULL, NULL, &(MpReadOptions){ 0 }, &error);

    if (again == NULL)
        g_error("what was saved cannot be read: %s", error->message);
    if (mp_profile_metric(again, again->default_metric)->total != report->metric->total)
        g_error("what was saved has another total");
    write_file("saved.prof", saved);
}

static void write_every_format(const MpProfile *profile, const MpReportOptions *options)
{
    g_autoptr(MpReport) report = mp_report_new(profile, "input", options, NULL);

    for (gsize i = 0; mp_writer_at(i) != NULL; i++) {
        const MpWriter *writer = mp_writer_at(i);
        if (writers == FUZZ_SOME_WRITERS && !writer->lossless && mp_hash_pair(choices, i) % 6 != 0)
            continue;

        g_autoptr(MpOutput) out = mp_output_new_memory();
        gboolean written = writer->write(report, out, NULL);
        MpText text = mp_output_text(out);

        if (!writer->binary && memchr(text.data, '\033', text.len) != NULL)
            g_error("%s wrote an escape character", writer->name);
        if (written && writer->lossless)
            check_saved(text, report);
    }
}

static void exercise(MpProfile *taken)
{
    static const char *const FORMATS[] = {
        "text", "markdown", "json", "csv", "junit", "svg", "html"
    };
    g_autoptr(MpProfile) profile = taken;
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    MpReportOptions options = { 0 };
    MpTransformOptions filters = { 0 };

    if (profile == NULL)
        return;
    g_ptr_array_add(patterns, "[a1]");
    if (choose()) {
        options.flat = options.call_graph = options.tree = options.latency = options.bounds = TRUE;
        options.inverted = choose();
        options.top = choose() ? 3 : 0;
        options.annotate = patterns;
    }
    profile->default_metric = choose() ? profile->default_metric : profile->metrics->len - 1;
    write_every_format(profile, &options);
    if (choose())
        return;

    filters.focus = choose() ? patterns : NULL;
    filters.ignore = filters.focus == NULL && choose() ? patterns : NULL;
    filters.hide = choose() ? patterns : NULL;
    filters.group_by = choose() ? "file" : NULL;
    if (rename("saved.prof", "base.prof") != 0 || !mp_transform(profile, &filters, NULL))
        return;
    write_every_format(profile, &options);

    g_autofree char *arguments = g_strdup_printf(
        "check -j1 --max-function-increase 5%% -o /dev/null -f %s base.prof base.prof --vs %s",
        FORMATS[(choices >> 8) % G_N_ELEMENTS(FORMATS)], choose() ? "saved.prof" : "base.prof");
    run_command(mp_command_check, arguments);
}

static MpReadOptions read_options(const char *format)
{
    return (MpReadOptions){
        .format = format,
        .keep_going = choose(),
        .needs_lines = choose(),
        .jobs = 1,
        .symfs =
            g_strcmp0(format, "perf-data") == 0 ? scratch : NULL /* so no real file is opened */
    };
}

static void read_as(MpText bytes, const char *format)
{
    g_autoptr(MpInput) input = mp_input_new_bytes("input", bytes);
    MpReadOptions options = read_options(format);

    exercise(mp_read_input(input, NULL, NULL, &options, NULL));
}

static void read_by_content(MpText bytes, const char *name G_GNUC_UNUSED)
{
    read_as(bytes, NULL);
}

/* First a perf.data, then the program that it sampled. */
static void read_with_program(MpText bytes, const char *name G_GNUC_UNUSED)
{
    MpText recording = take_part(&bytes);

    write_file("workload", bytes);
    read_as(recording, "perf-data");
}

static void read_mercury(MpText bytes, const char *name G_GNUC_UNUSED)
{
    static const char *const FILES[] = { "Prof.Decl", "Prof.CallPair", "Prof.Counts", "static" };
    g_autoptr(MpRunFile) folder = mp_run_file_new(".", &mp_mercury_reader);
    MpReadOptions options = read_options(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(FILES); i++)
        write_file(FILES[i], take_part(&bytes));
    g_ptr_array_add(folder->companions, g_strdup("static"));
    exercise(mp_read_file(folder, &options, NULL));
}

static void read_snapshots(MpText bytes, const char *name G_GNUC_UNUSED)
{
    g_autoptr(MpInput) input = mp_input_new_bytes("input", bytes);
    g_autoptr(MpOutput) out = mp_output_new_memory();
    g_autoptr(MpSnapshots) snapshots =
        mp_read_snapshots(input, &(MpSnapshotReadOptions){ .include_runtime = TRUE }, NULL);

    if (snapshots != NULL)
        mp_write_snapshots(snapshots, &(MpSnapshotWriteOptions){ .by_type = choose() }, out);
}

/* First the gmon.out, then its symbols: nm's output for the target "gmon", else an executable. */
static void read_gmon(MpText bytes, const char *name)
{
    static guint runs;
    gboolean listed = strcmp(name, "gmon") == 0;
    g_autofree char *symbols = g_strdup_printf("symbols%u", runs++); /* they are cached by path */
    MpText gmon = take_part(&bytes);
    g_autoptr(MpInput) input = mp_input_new_bytes("input", gmon);
    MpReadOptions options = read_options("gmon");

    write_file("gmon.out", gmon);
    write_file(symbols, bytes);
    options.symbols = listed ? symbols : NULL;
    options.no_verify = choose();
    exercise(mp_read_input(input, NULL, listed ? NULL : symbols, &options, NULL));

    g_autofree char *arguments =
        g_strdup_printf("gprof %s %s%s %sgmon.out",
                        choose()   ? "-b"
                        : choose() ? "-l"
                                   : "-z",
                        listed ? "-S" : "", symbols, listed ? "a.out " : "");
    run_command(mp_command_gprof, arguments);
    unlink(symbols);
}

static void demangle(MpText bytes, const char *name G_GNUC_UNUSED)
{
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autoptr(GString) out = g_string_new(NULL);

    mp_demangle(bytes, out);
    mp_mercury_long_name(bytes, out);
    mp_plain_name(&(MpFunction){ .symbol = mp_strings_copy(strings, bytes) }, MP_MANGLING_MERCURY,
                  out);
}

static void read_budget(MpText bytes, const char *name G_GNUC_UNUSED)
{
    g_autoptr(MpBudget) budget = mp_budget_parse(bytes, "input", NULL);

    if (budget == NULL)
        return;
    write_file("budget", bytes);
    write_file("base", mp_text("main;parse 100\nmain;eval;alloc 50\n"));
    write_file("new", mp_text("main;parse 300\nmain;print 5\n"));
    run_command(mp_command_check, choose() ? "check --budget budget --unit ms -f junit base new"
                                           : "check --budget budget --exact new");
}

static const Target TARGETS[] = {
    { "any", read_by_content },  { "prof", read_as },
    { "mercury", read_mercury }, { "snapshots", read_snapshots },
    { "gmon", read_gmon },       { "elf", read_gmon },
    { "callgrind", read_as },    { "perf", read_as },
    { "folded", read_as },       { "pprof", read_as },
    { "firefox", read_as },      { "log", read_as },
    { "demangle", demangle },    { "budget", read_budget },
    { "perf-data", read_as },    { "unwind", read_with_program },
    { "pstats", read_as },       { "jfr", read_as },
    { "massif", read_as },       { "cpuprofile", read_as },
    { "heapprofile", read_as },  { "trace-event", read_as },
    { "speedscope", read_as },   { "dhat", read_as },
    { "ghc", read_as },
};

static void remove_scratch(void)
{
    g_autoptr(GDir) listing = g_dir_open(scratch, 0, NULL);

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(scratch, name, NULL);
        unlink(path);
    }
    rmdir(scratch);
}

void fuzz_choose(const char *name, FuzzWriters which)
{
    writers = which;
    for (gsize i = 0; i < G_N_ELEMENTS(TARGETS); i++)
        target = g_strcmp0(name, TARGETS[i].name) == 0 ? &TARGETS[i] : target;
    scratch = g_dir_make_tmp("mprofc-fuzz-XXXXXX", NULL);
    if (target == NULL || scratch == NULL || chdir(scratch) != 0 || atexit(remove_scratch) != 0)
        g_error("cannot start the target \"%s\"", name);

    /* Some recordings are passed to perf, whose own crashes and hangs would end the search. */
    g_setenv("PATH", scratch, TRUE);
    /* A failed precondition of GLib's is a fault too. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

void fuzz_run(MpText bytes)
{
    choices = mp_hash_text(bytes);
    target->run(bytes, target->name);
}
