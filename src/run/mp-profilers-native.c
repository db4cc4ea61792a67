/* The profilers of machine code, but for -pg. */
#include "run/mp-linker-log.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The rates are primes, so that samples do not keep step with timers. */
enum {
    MAX_FRAME_POINTER_RATE = 19997,
    MAX_DWARF_RATE = 3989,
    PERF_FREE_BYTES = 512 * 1024, /* of locked memory, for each processor */
    PERF_MAX_BUFFER_BYTES = 8 * 1024 * 1024,
};

static gboolean uses_dwarf(const MpSetup *setup)
{
    return (setup->traits & MP_TRAIT_FRAME_POINTERS) == 0;
}

/* The default buffer holds 30 DWARF stacks, and overflows on a busy machine. */
static gsize dwarf_buffer_bytes(void)
{
    struct rlimit locked = { 0 };
    gsize bytes = PERF_FREE_BYTES;

    (void)getrlimit(RLIMIT_MEMLOCK, &locked);
    while (bytes < PERF_MAX_BUFFER_BYTES &&
           2 * bytes * (gsize)sysconf(_SC_NPROCESSORS_CONF) <= locked.rlim_cur / 2)
        bytes *= 2;
    return bytes;
}

/* cpu-clock needs no hardware counters. Without --no-bpf-event, perf takes a second to exit. */
static gboolean prepare_perf(MpLaunch *launch, GError **error G_GNUC_UNUSED)
{
    const MpSetup *setup = launch->setup;
    gboolean names_event = setup->metric != NULL && strcmp(setup->metric, "samples") != 0;

    mp_launch_add(launch, "perf record --no-buildid --no-buildid-cache --no-bpf-event");
    mp_launch_add_format(launch, "--event=%s", names_event ? setup->metric : "cpu-clock");
    mp_launch_add_format(launch, "--freq=%u", setup->rate);
    mp_launch_add(launch, uses_dwarf(setup) ? "--call-graph=dwarf,16384" : "--call-graph=fp");

    /* Some kernels refuse a user the kernel's stacks, even where no sample can be in the kernel. */
    if (setup->is_user_only)
        mp_launch_add(launch, "--user-callchains");
    if (uses_dwarf(setup))
        mp_launch_add_format(launch, "--mmap-pages=%zuK", dwarf_buffer_bytes() / 1024);
    mp_launch_add_format(launch, "--output=%s/perf.data", setup->output);
    mp_launch_add(launch, "--quiet --");
    return TRUE;
}

static guint perf_max_rate(const MpSetup *setup)
{
    return uses_dwarf(setup) ? MAX_DWARF_RATE : MAX_FRAME_POINTER_RATE;
}

static const char *perf_detail(const MpSetup *setup)
{
    return uses_dwarf(setup) ? "DWARF stacks" : "frame pointers";
}

static const char *without_user_modifier(MpProfile *run, const char *name)
{
    g_autoptr(GString) plain = g_string_new(name);

    g_string_replace(plain, ":u", "", 1);
    return mp_profile_string(run, mp_text(plain->str));
}

/* perf adds ":u" to the event where it may not sample the kernel, as for most users but root. */
static const char *perf_blind_spot(const MpSetup *setup, MpProfile *run,
                                   gboolean has_forks G_GNUC_UNUSED)
{
    if (!g_str_has_suffix(mp_profile_metric(run, run->default_metric)->name, ":u") ||
        (setup->metric != NULL && strchr(setup->metric, ':') != NULL))
        return NULL;
    for (guint i = 0; i < run->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(run, i);

        metric->name = without_user_modifier(run, metric->name);
        metric->samples_metric = without_user_modifier(run, metric->samples_metric);
    }
    return "[kernel]";
}

const MpProfiler mp_perf_profiler = {
    .name = "perf",
    .program = "perf",
    .advice = "install perf (the package linux-perf, linux-tools or perf), and see that the sysctl "
              "kernel.perf_event_paranoid is at most 2 and that no container forbids "
              "perf_event_open",
    .ends_with_command = TRUE,
    .can_be_user_only = TRUE,
    .prepare = prepare_perf,
    .max_rate = perf_max_rate,
    .detail = perf_detail,
    .blind_spot = perf_blind_spot,
};

/* In the name of a profile, valgrind and the recording library both expand "%". */
static char *output_pattern(const MpLaunch *launch)
{
    GString *pattern = g_string_new(launch->setup->output);

    g_string_replace(pattern, "%", "%%", 0);
    return g_string_free(pattern, FALSE);
}

static void add_valgrind(MpLaunch *launch, const char *tool)
{
    g_autofree char *output = output_pattern(launch);

    mp_launch_add(launch, "valgrind --quiet --vgdb=no --trace-children=yes");
    mp_launch_add_format(launch, "--tool=%s", tool);
    mp_launch_add_format(launch, "--%s-out-file=%s/%s.%%p", tool, output, tool);
}

/*
 * A child starts with a copy of its parent's counts, and exec discards those of a process. A dump
 * before each of these saves the counts and clears them.
 */
static gboolean prepare_callgrind(MpLaunch *launch, GError **error G_GNUC_UNUSED)
{
    const char *metric = launch->setup->metric;

    add_valgrind(launch, "callgrind");
    mp_launch_add(launch, "--dump-before=fork --dump-before=_Fork --dump-before=vfork "
                          "--dump-before=posix_spawn* --dump-before=execve");
    if (metric != NULL && strcmp(metric, "Ir") != 0)
        mp_launch_add(launch, "--cache-sim=yes --branch-sim=yes");
    mp_launch_add(launch, "--");
    return TRUE;
}

/*
 * After an exec, the dumps of a process are numbered from 1 again, and would replace the earlier
 * ones. Valgrind takes much longer to start than this takes to move those out of the way.
 */
static void rename_dumps(gconstpointer data)
{
    const MpSetup *setup = data;
    g_autoptr(GDir) listing = g_dir_open(setup->output, 0, NULL);

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (strchr(name, '.') == strrchr(name, '.'))
            continue;

        g_autofree char *from = g_build_filename(setup->output, name, NULL);
        g_autofree char *unique = g_uuid_string_random();
        g_autofree char *to = g_build_filename(setup->output, unique, NULL);
        (void)rename(from, to);
    }
}

const MpProfiler mp_callgrind_profiler = {
    .name = "callgrind",
    .program = "valgrind",
    .advice = "install valgrind",
    .is_exact = TRUE,
    .prepare = prepare_callgrind,
    .watch = rename_dumps,
};

/* Valgrind names inlined functions without their class, which merges all that are "allocate". */
static gboolean prepare_dhat(MpLaunch *launch, GError **error G_GNUC_UNUSED)
{
    add_valgrind(launch, "dhat");
    mp_launch_add(launch, "--num-callers=128 --read-inline-info=no --");
    mp_linker_log_start(launch);
    return TRUE;
}

const MpProfiler mp_dhat_profiler = {
    .name = "dhat",
    .program = "valgrind",
    .advice = "install valgrind",
    .is_exact = TRUE,
    .forks_copy_counts = TRUE,
    .prepare = prepare_dhat,
};

static gboolean prepare_recorder(MpLaunch *launch, GError **error G_GNUC_UNUSED)
{
    g_autofree char *output = output_pattern(launch);
    g_autofree char *name = g_uuid_string_random();

    mp_launch_set(launch, "MPROFC_OUTPUT", NULL, "%s/prog.prof", output);
    mp_launch_set(launch, "MPROFC_RUN", NULL, "%s", name);
    mp_linker_log_start(launch);
    if (launch->setup->metric != NULL)
        mp_launch_set(launch, "MPROFC_METRICS", NULL, "%s", launch->setup->metric);
    return TRUE;
}

const MpProfiler mp_recorder_profiler = {
    .name = "recorder",
    .chosen_by = MP_TRAIT_RECORDER,
    .advice = "link the program with the recording library; see mprofc-record(3)",
    .prepare = prepare_recorder,
};
