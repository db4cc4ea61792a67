#include "run/mp-runner.h"

#include "read/mp-load.h"
#include "run/mp-forks.h"
#include "run/mp-linker-log.h"
#include "run/mp-process.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>

enum {
    WANTED_SAMPLES = 10000, /* in a run */
    MIN_RATE = 97,
    MAX_RETRIES = 3,
    MAX_TO_FIRST_RATE = 4, /* while the length of a run is unknown */
    FEW_SAMPLES = 100,     /* a profiler's buffer holds so many, however fast they come */
    SHORT_RUN_RATE = 19997,
};

/* In the order in which a program's traits choose them. */
static const MpProfiler *const PROFILERS[] = {
    &mp_recorder_profiler, &mp_gmon_profiler, &mp_node_profiler,      &mp_python_profiler,
    &mp_java_profiler,     &mp_perf_profiler, &mp_callgrind_profiler, &mp_dhat_profiler,
};

struct MpRunner {
    const MpProfiler *profiler;
    MpReadOptions read;
    MpTemporary *temporary;
    char *output, *description, *machine;
    MpSetup setup;
    gboolean is_warm;
};

static const MpProfiler *find_profiler(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(PROFILERS); i++) {
        if (strcmp(PROFILERS[i]->name, name) == 0)
            return PROFILERS[i];
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", PROFILERS[i]->name);
    }
    mp_fail(error, MP_ERROR_USAGE, "expected one of %s; found \"%s\"", names->str, name);
    return NULL;
}

gboolean mp_profiler_check_name(const char *name, GError **error)
{
    return find_profiler(name, error) != NULL;
}

/* Leaves the profiles in the output folder. */
static gboolean launch(const MpRunner *runner, const MpCommand *command, gboolean is_profiled,
                       MpProcessEnd *out_end, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    MpLaunch launch = { &runner->setup, words, g_strdupv(command->environment) };

    mp_remove_tree(runner->output);

    gboolean is_ready = (g_mkdir(runner->output, 0700) == 0 ||
                         mp_fail_errno(error, runner->output, "make the folder", errno)) &&
                        (!is_profiled || runner->profiler->prepare(&launch, error));
    g_auto(GStrv) environment = launch.environment;
    for (char **word = command->argv; *word != NULL; word++)
        g_ptr_array_add(words, g_strdup(*word));
    g_ptr_array_add(words, NULL);

    const MpProcess process = { command->text,
                                (char **)words->pdata,
                                environment,
                                command->folder,
                                .watch = runner->profiler->watch,
                                .data = &runner->setup };
    return is_ready && mp_process_run(&process, out_end, error);
}

/* Makes @profiler the runner's. The error says why it does not work, and what to do. */
static gboolean try_profiler(MpRunner *runner, const MpProfiler *profiler, GError **error)
{
    g_autoptr(MpCommand) probe = mp_command_new("true", NULL, NULL);
    g_autoptr(GError) failure = NULL;

    runner->profiler = profiler;
    if (profiler->max_rate != NULL)
        runner->setup.rate = profiler->max_rate(&runner->setup) / MAX_TO_FIRST_RATE;
    if (profiler->program == NULL || launch(runner, probe, TRUE, NULL, &failure))
        return TRUE;
    runner->setup.is_user_only = profiler->can_be_user_only;
    if (runner->setup.is_user_only && launch(runner, probe, TRUE, NULL, NULL))
        return TRUE;

    g_autofree char *path = mp_command_find_program(probe, profiler->program);
    const char *metric = runner->setup.metric;
    const char *output = strchr(failure->message, '\n');
    g_set_error(error, MP_PROCESS_ERROR, 0, "%s %s%s%s; %s%s", profiler->program,
                path == NULL ? "is not installed" : "cannot record here",
                path != NULL && metric != NULL ? ", or does not know " : "",
                path != NULL && metric != NULL ? metric : "", profiler->advice,
                output != NULL ? output : "");
    return FALSE;
}

/* @note gets the reason for a second choice. */
static gboolean choose(MpRunner *runner, GString *note, GError **error)
{
    g_autoptr(GError) of_perf = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(PROFILERS); i++) {
        if ((PROFILERS[i]->chosen_by & runner->setup.traits) != 0)
            return try_profiler(runner, PROFILERS[i], error);
    }
    if (try_profiler(runner, &mp_perf_profiler, &of_perf))
        return TRUE;
    g_strdelimit(of_perf->message, "\n", '\0');
    if (!try_profiler(runner, &mp_callgrind_profiler, error)) {
        g_prefix_error(error, "no profiler can be used. Either: %s. Or: ", of_perf->message);
        return FALSE;
    }
    g_string_printf(note, ", since %s", g_strdelimit(of_perf->message, ";", '\0'));
    return TRUE;
}

static char *describe_machine(void)
{
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex =
        g_regex_new("^model name\\s*: *(.+)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(
        regex, g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) ? text : "", 0);
    const char *model = g_strv_length(parts) > 1 ? parts[1] : "unknown processor";

    return g_strdup_printf("%s (%s, %u CPUs)", g_get_host_name(), model, g_get_num_processors());
}

MpRunner *mp_runner_new(const char *with, MpCommand *const *commands, gsize count,
                        const MpReadOptions *read, GError **error)
{
    g_autoptr(MpRunner) runner = g_new0(MpRunner, 1);
    g_autoptr(GString) note = g_string_new(NULL);
    MpTraits shared = (MpTraits)~0U, traits;

    for (gsize i = 0; i < count; i++) {
        if (!mp_command_traits(commands[i], &traits, error))
            return NULL;
        shared &= traits;
    }
    runner->temporary = mp_temporary_new(0, error);
    if (runner->temporary == NULL)
        return NULL;
    runner->read = *read;
    runner->read.is_own_run = TRUE;
    runner->machine = describe_machine();
    runner->output = g_build_filename(runner->temporary->path, "run", NULL);
    runner->setup =
        (MpSetup){ runner->temporary->path, runner->output, read->metric, shared, count > 1 };

    const MpProfiler *named = with != NULL ? find_profiler(with, error) : NULL;
    if (with != NULL ? named == NULL || !try_profiler(runner, named, error)
                     : !choose(runner, note, error))
        return NULL;
    if (runner->profiler->detail != NULL)
        g_string_append_printf(note, " and %s", runner->profiler->detail(&runner->setup));
    if (runner->profiler->is_exact)
        mp_commands_equalise(commands, count);
    runner->description = g_strconcat(runner->profiler->name, note->str, NULL);
    return g_steal_pointer(&runner);
}

void mp_runner_free(MpRunner *runner)
{
    g_clear_pointer(&runner->temporary, mp_temporary_free);
    g_free(runner->output);
    g_free(runner->description);
    g_free(runner->machine);
    g_free(runner);
}

const char *mp_runner_describe(const MpRunner *runner)
{
    return runner->description;
}

static guint choose_rate(guint max_rate, double seconds)
{
    double ceiling = MAX(max_rate, MIN(FEW_SAMPLES / seconds, SHORT_RUN_RATE));

    return (guint)CLAMP(WANTED_SAMPLES / seconds, MIN_RATE, ceiling);
}

gboolean mp_runner_warm_up(MpRunner *runner, const MpCommand *command, GError **error)
{
    const MpProfiler *profiler = runner->profiler;
    MpProcessEnd end;

    /* A profiler that is in the program runs in any case, and must be told where to write. */
    if (!launch(runner, command, profiler->program == NULL, &end, error))
        return FALSE;
    if (!runner->is_warm && profiler->max_rate != NULL)
        runner->setup.rate =
            choose_rate(profiler->max_rate(&runner->setup), MAX(end.cpu_seconds, 1e-3));
    runner->is_warm = TRUE;
    return TRUE;
}

/* A process that is killed leaves its file empty. Returns how many there were. */
static guint drop_empty_files(MpRun *run)
{
    guint count = run->files->len;

    for (guint i = count; i-- > 0;) {
        GStatBuf status;

        if (g_stat(mp_run_file(run, i)->path, &status) == 0 && status.st_size == 0)
            g_ptr_array_remove_index(run->files, i);
    }
    return count - run->files->len;
}

static void warn_of_missing(MpProfile *profile, const char *why)
{
    profile->facts |= MP_FACT_MISSING_PROCESSES;
    mp_warn(profile->warnings, "missing-processes", "a part of the work was not measured: %s", why);
}

static MpProfile *read_output(const MpRunner *runner, const MpCommand *command, GPid pid,
                              gboolean *out_has_forks, GError **error)
{
    const MpProfiler *profiler = runner->profiler;
    g_autoptr(GPtrArray) runs = mp_runs_find(&runner->output, 1, &runner->read, error);
    if (runs == NULL)
        return NULL;

    MpRun *run = runs->pdata[0];
    guint n_empty = drop_empty_files(run);
    if (run->files->len == 0) {
        mp_fail(error, MP_ERROR_EMPTY, "%s: left no profile for %s; %s", command->text,
                profiler->name, profiler->program == NULL ? profiler->advice : "is $TMPDIR full?");
        return NULL;
    }
    if (profiler->complete != NULL &&
        !profiler->complete(&runner->setup, command, &runner->read, run, error))
        return NULL;
    *out_has_forks = profiler->forks_copy_counts && mp_run_has_forks(&runner->setup, run);

    MpProfile *profile = *out_has_forks
                             ? mp_load_with_forks(&runner->setup, run, pid, &runner->read, error)
                             : mp_load_sum(runs, &runner->read, error);
    if (profile != NULL && n_empty > 0)
        warn_of_missing(profile, "a process or thread was killed before it wrote its profile");
    return profile;
}

/* The folder is gone by the time that anybody reads a warning. */
static void hide_output_folder(const MpRunner *runner, MpProfile *profile)
{
    g_autofree char *prefix = g_strconcat(runner->output, "/", NULL);

    for (guint i = 0; i < profile->warnings->len; i++) {
        MpWarning *warning = profile->warnings->pdata[i];
        GString *message = g_string_new(warning->message);

        g_string_replace(message, prefix, "", 0);
        g_free(warning->message);
        warning->message = g_string_free(message, FALSE);
    }
}

/*
 * Without this, a regression in what the profiler cannot see would pass. The CPU time that has no
 * samples goes to one function, as the samples that it would have had.
 */
static gboolean add_unsampled_time(const MpRunner *runner, MpProcessEnd end, gboolean has_forks,
                                   MpProfile *profile, GError **error)
{
    const MpProfiler *profiler = runner->profiler;
    MpMetric *metric = mp_profile_metric(profile, profile->default_metric);

    if (profiler->blind_spot == NULL || strcmp(metric->unit.name, MP_NANOSECONDS) != 0)
        return TRUE;

    const char *name = profiler->blind_spot(&runner->setup, profile, has_forks);
    if (name == NULL || metric->period == 0)
        return TRUE;

    double seconds = end.cpu_seconds - (profiler->program != NULL ? end.own_cpu_seconds : 0);
    double used = seconds * 1e9 * (double)mp_power_of_ten(metric->unit.decimals);
    gint64 samples = llround((used - (double)metric->total) / (double)metric->period);
    if (samples <= 0)
        return TRUE;

    MpMetric *counter = mp_profile_find_metric(profile, metric->samples_metric);
    MpColumnId column = metric->evidence == MP_EVIDENCE_STACKS ? MP_COLUMN_NODE : MP_COLUMN_SELF;
    guint32 place = mp_profile_intern(profile, &(MpFunctionKey){ mp_text(name) });
    if (column == MP_COLUMN_NODE)
        place = mp_stacks_child(&profile->stacks, mp_stacks_root(&profile->stacks, NULL, 0), place);
    if (!mp_metric_add(metric, column, place, samples * metric->period) ||
        (counter != NULL && !mp_metric_add(counter, column, place, samples)))
        return mp_fail(error, MP_ERROR_TOO_LARGE, "the CPU time of the run is too large");
    return mp_profile_seal(profile, error);
}

static MpProfile *measure_once(const MpRunner *runner, const MpCommand *command, GError **error)
{
    gint64 start = g_get_real_time();
    MpProcessEnd end;

    if (!launch(runner, command, TRUE, &end, error))
        return NULL;

    gint64 finish = g_get_real_time();
    gboolean has_forks = FALSE;
    g_autoptr(MpProfile) profile = read_output(runner, command, end.pid, &has_forks, error);
    if (profile == NULL || !add_unsampled_time(runner, end, has_forks, profile, error))
        return NULL;
    if (end.killed_others || (end.was_outlived && runner->profiler->ends_with_command))
        warn_of_missing(profile, "the command left processes running; have it wait for them");
    hide_output_folder(runner, profile);
    profile->runs = 1;
    mp_profile_prefer_metric(profile, runner->setup.metric); /* so that a saved run opens on it */
    profile->origin =
        (MpOrigin){ MP_CLOCK_WALL,
                    start * 1000,
                    finish * 1000,
                    .command = mp_profile_string(profile, mp_text(command->text)),
                    .machine = mp_profile_string(profile, mp_text(runner->machine)),
                    .profiler = mp_profile_string(profile, mp_text(runner->profiler->name)) };
    return g_steal_pointer(&profile);
}

/* Lost samples would prevent a pass. Only a command that is being repeated anyway is run again. */
MpProfile *mp_runner_measure(MpRunner *runner, const MpCommand *command, GError **error)
{
    for (guint retries = 0;; retries++) {
        MpProfile *profile = measure_once(runner, command, error);

        if (profile == NULL || (profile->facts & MP_FACT_LOST_SAMPLES) == 0 || !runner->is_warm ||
            retries == MAX_RETRIES)
            return profile;
        mp_profile_free(profile);
        runner->setup.rate = MAX(runner->setup.rate / 2, MIN_RATE);
    }
}

static void add_real_path(GPtrArray *paths, GHashTable *seen, const char *path)
{
    char *real = path != NULL && path[0] == '/' && g_hash_table_add(seen, (gpointer)path)
                     ? realpath(path, NULL)
                     : NULL;

    if (real != NULL)
        g_ptr_array_add(paths, real);
}

GPtrArray *mp_runner_list_code(const MpRunner *runner, const MpCommand *command,
                               const MpProfile *run)
{
    g_autofree char *program = mp_command_find_program(command, command->argv[0]);
    g_autoptr(GPtrArray) logged = mp_linker_log_read(&runner->setup, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *paths = g_ptr_array_new_with_free_func(free);

    add_real_path(paths, seen, program);
    for (guint i = 0; i < logged->len; i++)
        add_real_path(paths, seen, logged->pdata[i]);
    for (const MpFunction *next = run->functions; next < run->functions + run->n_functions; next++)
        add_real_path(paths, seen, next->object != NULL ? next->object : next->file);
    return paths;
}
