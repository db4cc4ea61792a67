#include "cli/mp-history-run.h"

#include "cli/mp-run-status.h"
#include "cli/mp-run-steps.h"
#include "run/mp-executable.h"
#include "run/mp-store.h"

enum {
    NOISY_RUNS = 3
};

typedef struct {
    const MpPointsRequest *request;
    const MpRepository *repository;
    const MpRunOptions *options;
    MpReadOptions read;
    GPtrArray *points; /* MpPoint, by commit */
    char *profiler;    /* that was asked for, or else of the saved runs; or NULL */
    MpRunner *runner;
    MpStore *store;
    GError *last_failure; /* of a commit that was skipped */
} Survey;

static void clear_survey(Survey *survey)
{
    mp_status_clear();
    g_ptr_array_unref(survey->points);
    g_free(survey->profiler);
    g_clear_pointer(&survey->store, mp_store_free);
    g_clear_error(&survey->last_failure);
    g_clear_pointer(&survey->runner, mp_runner_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, clear_survey)

/*
 * Van der Corput's order: 0, 4, 2, 6, 1, 5, 3, 7. Neighbours are measured far apart in time, so a
 * machine that slows down shows as noise, and a survey that is cut short covers the whole range.
 */
static GArray *scatter(guint count)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(guint));
    guint bits = g_bit_storage(count);

    for (guint i = 0; order->len < count; i++) {
        guint reversed = 0;

        for (guint bit = 0; bit < bits; bit++)
            reversed = reversed << 1 | (i >> bit & 1);
        if (reversed < count)
            g_array_append_val(order, reversed);
    }
    return order;
}

/* Takes @failure. An interruption is no fault of the commit. */
static gboolean skip(Survey *survey, const MpPoint *point, const char *why, GError *failure,
                     GError **error)
{
    if (mp_is_interrupted()) {
        g_propagate_error(error, failure);
        return FALSE;
    }

    const char *what = point->runs > 0 ? "the other runs of " : "";
    int length = (int)strcspn(failure->message, "\n");
    mp_warn(survey->request->timeline->warnings, "commit-skipped",
            "skipped %s%s (%s), which %s: %.*s", what, point->name, point->subject, why, length,
            failure->message);
    mp_status_show(TRUE, "skipped %s%s, which %s", what, point->name, why);
    g_clear_error(&survey->last_failure);
    g_propagate_prefixed_error(&survey->last_failure, failure, "%s: ", point->name);
    return TRUE;
}

/* Without --runs, a commit that has been saved is done, however many runs it has. */
static gboolean wants_runs(const Survey *survey, const MpPoint *point, gboolean is_under_way)
{
    if (survey->options->runs > 0)
        return point->runs < survey->options->runs;
    return point->runs == 0 || (is_under_way && point->runs < NOISY_RUNS &&
                                !mp_timeline_is_exact(survey->request->timeline));
}

static gboolean run_command(Survey *survey, guint index, const MpTree *tree,
                            const MpCommand *command, GError **error)
{
    const MpRunOptions *options = survey->options;
    MpPoint *point = survey->points->pdata[index];
    GError *failure = NULL;

    for (gint64 i = options->has_warmup ? options->warmup : 1; i > 0; i--) {
        if (!mp_runner_warm_up(survey->runner, command, &failure))
            return skip(survey, point, "does not run", failure, error);
    }
    while (wants_runs(survey, point, TRUE)) {
        g_autoptr(MpProfile) run = mp_runner_measure(survey->runner, command, &failure);

        if (run == NULL || !mp_timeline_check_run(run, command->text, &failure))
            return skip(survey, point, "does not run", failure, error);
        if (!mp_run_check_tree(survey->runner, command, run, tree, point->name, error))
            return FALSE;
        if ((survey->store != NULL &&
             !mp_store_add(survey->store, run, survey->request->commits->pdata[index], "run",
                           error)) ||
            !mp_timeline_add(survey->request->timeline, point, run, point->name, error))
            return FALSE;
        if (survey->store != NULL)
            g_ptr_array_add(point->paths, g_strdup(survey->store->last_path));
    }
    return TRUE;
}

static gboolean measure_commit(Survey *survey, guint index, GError **error)
{
    const MpPoint *point = survey->points->pdata[index];
    gboolean builds = survey->options->n_builds > 0;
    g_autoptr(MpTree) tree =
        mp_tree_new(survey->repository, survey->request->commits->pdata[index], error);
    GError *failure = NULL;
    MpTraits traits;

    if (tree == NULL)
        return FALSE;
    if (!mp_run_options_build(survey->options, tree, &failure))
        return skip(survey, point, "does not build", failure, error);

    g_autoptr(MpCommand) command = mp_command_new(survey->request->command, tree, error);
    if (command == NULL)
        return FALSE;
    if (!mp_command_traits(command, &traits, &failure))
        return skip(survey, point, builds ? "does not run" : "does not run without --build",
                    failure, error);
    if (survey->runner == NULL)
        survey->runner = mp_run_start(survey->profiler, &command, 1, &survey->read, error);
    return survey->runner != NULL && run_command(survey, index, tree, command, error);
}

static gboolean measure_commits(Survey *survey, GError **error)
{
    g_autoptr(GArray) order = scatter(survey->points->len);
    gint64 start = g_get_monotonic_time(), max_time = survey->options->max_time;
    guint count = survey->points->len;

    for (guint i = order->len; i-- > 0;) {
        if (!wants_runs(survey, survey->points->pdata[g_array_index(order, guint, i)], FALSE))
            g_array_remove_index(order, i);
    }
    if (order->len < count)
        mp_print_message("%s already has %u of the %u commits", survey->options->save,
                         count - order->len, count);
    for (guint i = 0; i < order->len; i++) {
        const MpPoint *point = survey->points->pdata[g_array_index(order, guint, i)];
        gint64 spent = g_get_monotonic_time() - start;

        if (max_time > 0 && i > 0 && spent + spent / i > max_time) {
            mp_warn(survey->request->timeline->warnings, "out-of-time",
                    "the time was up with %u commit%s still to measure", order->len - i,
                    mp_plural(order->len - i));
            break;
        }
        mp_status_show(FALSE, "commit %u of %u, %.0f s: %s %s", i + 1, order->len,
                       (double)spent / G_USEC_PER_SEC, point->name, point->subject);
        if (!measure_commit(survey, g_array_index(order, guint, i), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run_survey(Survey *survey, GError **error)
{
    const MpPointsRequest *request = survey->request;
    const MpRunOptions *options = survey->options;

    if (!mp_command_check_syntax(request->command, error))
        return FALSE;
    if (options->save != NULL
            ? (survey->store = mp_store_new(options->save, error)) == NULL ||
                  !mp_points_resume(request, options->save, survey->points, &survey->profiler,
                                    error)
            : !mp_timeline_check_count(request->timeline, request->commits->len, error))
        return FALSE;
    if (!mp_destinations_check_before_run(options->destinations, request->read, error) ||
        !measure_commits(survey, error))
        return FALSE;
    mp_points_move(survey->points, request->timeline);
    if (request->timeline->points->len > 0 || survey->last_failure == NULL)
        return TRUE;
    g_propagate_prefixed_error(error, g_steal_pointer(&survey->last_failure),
                               "no commit could be measured; the last was ");
    return FALSE;
}

gboolean mp_points_measure(const MpPointsRequest *request, const MpRepository *repository,
                           const MpRunOptions *options, GError **error)
{
    g_auto(Survey) survey = { request,
                              repository,
                              options,
                              *request->read,
                              mp_points_of_commits(request->commits),
                              g_strdup(options->with) };

    survey.read.needs_lines |= options->save != NULL;

    gboolean done = run_survey(&survey, error);
    mp_status_show_output(*error);
    return done;
}
