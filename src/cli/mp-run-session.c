#include "cli/mp-run-session.h"

#include "cli/mp-destination.h"
#include "cli/mp-run-status.h"
#include "cli/mp-run-steps.h"
#include "model/mp-sum.h"
#include "run/mp-executable.h"

static const gint64 DEFAULT_MAX_TIME = 5 * G_TIME_SPAN_MINUTE;

/* Outside a repository, runs are saved without a commit. */
static gboolean find_commits(MpSession *session, GError **error)
{
    const MpRunOptions *options = session->options;

    if (options->base != NULL || options->save != NULL)
        session->repository = mp_repository_open(options->base != NULL ? error : NULL);
    if (session->repository != NULL && options->save != NULL)
        session->commits[MP_NEW] = mp_repository_head(session->repository, NULL);
    if (session->repository != NULL && options->base != NULL)
        session->commits[MP_BASE] = mp_repository_find(session->repository, options->base, error);
    if (options->base == NULL || session->commits[MP_BASE] != NULL)
        return TRUE;
    g_prefix_error(error, "--base: ");
    return FALSE;
}

/* Says in which tree a command failed. Returns FALSE. */
static gboolean blame(const MpSession *session, MpSideId id, GError **error)
{
    if (session->tree != NULL && id == MP_BASE)
        g_prefix_error(error, "in %s, which has only committed files%s: ", session->options->base,
                       session->options->n_builds == 0 ? " and no --build" : "");
    else if (session->tree != NULL)
        g_prefix_error(error, "in the working tree: ");
    return FALSE;
}

static gboolean build(MpSession *session, MpSideId id, GError **error)
{
    const MpRunOptions *options = session->options;

    if (options->n_builds == 0 || (id == MP_BASE && session->tree == NULL))
        return TRUE;
    mp_status_show(TRUE, "building %s", id == MP_BASE ? options->base : "the working tree");
    session->builds[id].start = g_get_real_time();
    if (!mp_run_options_build(options, id == MP_BASE ? session->tree : NULL, error))
        return blame(session, id, error);
    session->builds[id].end = g_get_real_time();
    return TRUE;
}

static gboolean prepare_command(MpSession *session, MpSideId id, const char *text, GError **error)
{
    const MpTree *tree = id == MP_BASE ? session->tree : NULL;
    MpTraits traits;

    if (!build(session, id, error))
        return FALSE;
    session->commands[id] = mp_command_new(text, tree, error);
    session->titles[id] = tree != NULL
                              ? g_strdup_printf("%s at %s (%.12s)", text, session->options->base,
                                                session->commits[id]->id)
                              : g_strdup(text);
    return mp_command_traits(session->commands[id], &traits, error) || blame(session, id, error);
}

static gint64 time_left(const MpSession *session)
{
    const MpRunOptions *options = session->options;
    gint64 allowed = options->max_time > 0 ? options->max_time
                     : options->runs > 0   ? G_MAXINT64
                                           : DEFAULT_MAX_TIME;

    return allowed - (g_get_monotonic_time() - session->start);
}

gboolean mp_session_is_out_of_time(const MpSession *session, guint rounds)
{
    return time_left(session) < (g_get_monotonic_time() - session->end_of_warm_up) / rounds;
}

static gboolean warm_up(MpSession *session, MpSideId first, GError **error)
{
    gint64 rounds = session->options->has_warmup ? session->options->warmup : 1;

    session->start = g_get_monotonic_time();
    for (gint64 round = 0; round < rounds && time_left(session) > 0; round++) {
        mp_status_show(FALSE, "warming up");
        for (MpSideId id = first; id < MP_N_SIDES; id++) {
            if (!mp_runner_warm_up(session->runner, session->commands[id], error))
                return blame(session, id, error);
        }
    }
    session->end_of_warm_up = g_get_monotonic_time();
    return TRUE;
}

MpSession *mp_session_new(const MpRunOptions *options, const char *const texts[MP_N_SIDES],
                          const MpReadOptions *read, GError **error)
{
    g_autoptr(MpSession) session = g_new(MpSession, 1);
    MpSideId first = texts[MP_BASE] != NULL ? MP_BASE : MP_NEW;

    *session = (MpSession){ options, *read };
    session->read.needs_lines |= options->save != NULL;
    if (!mp_command_check_syntax(texts[MP_BASE], error) ||
        !mp_command_check_syntax(texts[MP_NEW], error) || !find_commits(session, error))
        return NULL;
    if (options->save != NULL && (session->store = mp_store_new(options->save, error)) == NULL)
        return NULL;
    if (options->base != NULL) {
        session->tree = mp_tree_new(session->repository, session->commits[MP_BASE], error);
        if (session->tree == NULL)
            return NULL;
    }

    /* The working tree is the likelier to fail. Without --base, its build makes both programs. */
    if (!prepare_command(session, MP_NEW, texts[MP_NEW], error) ||
        (first == MP_BASE && !prepare_command(session, MP_BASE, texts[MP_BASE], error)))
        return NULL;
    session->runner = mp_run_start(options->with, session->commands + first, MP_N_SIDES - first,
                                   &session->read, error);
    if (session->runner == NULL || !warm_up(session, first, error) ||
        !mp_destinations_check_before_run(options->destinations, read, error))
        return NULL;
    return g_steal_pointer(&session);
}

void mp_session_free(MpSession *session)
{
    mp_status_clear();
    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        g_clear_pointer(&session->commands[id], mp_command_free);
        g_clear_pointer(&session->commits[id], mp_commit_free);
        g_free(session->titles[id]);
    }
    g_clear_pointer(&session->runner, mp_runner_free);
    g_clear_pointer(&session->store, mp_store_free);
    g_clear_pointer(&session->tree, mp_tree_free);
    g_clear_pointer(&session->repository, mp_repository_free);
    g_free(session);
}

static gboolean check_isolation(const MpSession *session, MpSideId id, const MpProfile *run,
                                GError **error)
{
    if (session->tree == NULL)
        return TRUE;
    if (id == MP_BASE)
        return mp_run_check_tree(session->runner, session->commands[id], run, session->tree,
                                 session->options->base, error);

    g_autoptr(GPtrArray) code = mp_runner_list_code(session->runner, session->commands[id], run);
    return mp_isolation_check_new(code, session->builds[MP_BASE], error);
}

MpProfile *mp_session_measure(MpSession *session, MpSideId id, GError **error)
{
    g_autoptr(MpProfile) run = mp_runner_measure(session->runner, session->commands[id], error);
    const char *role = session->commands[MP_BASE] == NULL ? "run" : id == MP_BASE ? "base" : "new";

    if (run == NULL) {
        blame(session, id, error);
        return NULL;
    }
    if (!check_isolation(session, id, run, error))
        return NULL;
    if (session->store != NULL &&
        !mp_store_add(session->store, run, session->commits[session->tree != NULL ? id : MP_NEW],
                      role, error))
        return NULL;
    return g_steal_pointer(&run);
}

static MpProfile *sum_runs(const MpRunOptions *options, const char *text, const MpReadOptions *read,
                           GError **error)
{
    g_autoptr(MpSession) session =
        mp_session_new(options, (const char *[]){ NULL, text }, read, error);
    g_autoptr(MpProfile) sum = session != NULL ? mp_session_measure(session, MP_NEW, error) : NULL;

    for (guint done = 1;
         sum != NULL && done < options->runs && !mp_session_is_out_of_time(session, done); done++) {
        mp_status_show(FALSE, "run %u of %" G_GINT64_FORMAT, done + 1, options->runs);

        g_autoptr(MpProfile) run = mp_session_measure(session, MP_NEW, error);
        if (run == NULL || !mp_profile_sum(sum, run, text, error) || !mp_profile_seal(sum, error))
            return NULL;
    }
    return g_steal_pointer(&sum);
}

MpProfile *mp_run_for_report(const MpRunOptions *options, char *const *operands, gsize count,
                             const MpReadOptions *read, GError **error)
{
    MpRunOptions settled = *options;

    if (!mp_run_check_one_command(count, error))
        return NULL;

    /* Somebody who asks for one run does not expect the program's effects twice. */
    settled.has_warmup |= options->runs <= 1;

    MpProfile *sum = sum_runs(&settled, operands[0], read, error);
    mp_status_show_output(*error);
    if (sum != NULL && options->with == NULL)
        mp_warn_of_interpreter(sum);
    return sum;
}
