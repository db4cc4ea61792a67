#include "cli/mp-run-steps.h"

#include "cli/mp-destination.h"
#include "cli/mp-run-status.h"

/* Readers end these warnings with options for the profiler, which --run sets itself. */
static const struct {
    const char *profiler, *code, *advice;
} ADVICE[] = {
    { "perf", "no-frames", "try another --metric, or --with callgrind" },
    { "perf", "no-call-chains", "try another --metric, or --with callgrind" },
    { "perf", "short-stacks",
      "use --with callgrind, or build with -fno-omit-frame-pointer, and for very deep stacks raise "
      "the sysctl kernel.perf_event_max_stack" },
    { "perf", "lost-samples",
      "use a machine that is less busy, and --warmup 1, after which mprofc lowers the rate to "
      "suit" },
    { "java", "truncated-stacks", "the JVM keeps at most 2,048 frames" },
    { "java", "lost-samples", "use a machine that is less busy" },
};

static void replace_advice(MpWarning *warning, const char *profiler)
{
    char *end = g_strrstr(warning->message, "; ");

    for (gsize i = 0; end != NULL && i < G_N_ELEMENTS(ADVICE); i++) {
        if (strcmp(ADVICE[i].profiler, profiler) == 0 &&
            strcmp(ADVICE[i].code, warning->code) == 0) {
            g_autofree char *finding = warning->message;

            *end = '\0';
            warning->message = g_strconcat(finding, "; ", ADVICE[i].advice, NULL);
            return;
        }
    }
}

MpRunner *mp_run_start(const char *with, MpCommand *const *commands, gsize count,
                       const MpReadOptions *read, GError **error)
{
    MpRunner *runner = mp_runner_new(with, commands, count, read, error);

    if (runner != NULL) {
        mp_status_clear();
        mp_print_message("measuring with %s", mp_runner_describe(runner));
    }
    return runner;
}

MpProfile *mp_run_measure(MpRunner *runner, const MpCommand *command, GError **error)
{
    MpProfile *run = mp_runner_measure(runner, command, error);

    for (guint i = 0; run != NULL && i < run->warnings->len; i++)
        replace_advice(run->warnings->pdata[i], run->origin.profiler);
    return run;
}

gboolean mp_run_check_tree(const MpRunner *runner, const MpCommand *command, const MpProfile *run,
                           const MpTree *tree, const char *tree_name, GError **error)
{
    g_autoptr(GPtrArray) code = mp_runner_list_code(runner, command, run);

    if (mp_isolation_check_base(code, tree, error))
        return TRUE;
    g_prefix_error(error, "in %s: ", tree_name);
    return FALSE;
}
