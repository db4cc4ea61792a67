#include "read/mp-load.h"

#include "model/mp-sum.h"
#include "read/mp-declare.h"
#include "read/mp-readers.h"

/* The reading of one file of a run. */
typedef struct {
    MpRun *run;
    MpRunFile *file;
    gboolean ends_run;
    MpProfile *profile;
    GError *error;
    gboolean done;
} Task;

typedef struct {
    const MpReadOptions *options;
    GArray *tasks;
    GThreadPool *pool; /* NULL if the tasks run on the calling thread */
    guint started;
    guint ahead; /* how many tasks may be started and not yet taken, which bounds memory */
    GMutex lock;
    GCond finished;

    GPtrArray *warnings;
    MpProfile *of_run; /* the sum of the current run's files so far */
    GError *first_skipped;
} Loading;

static void run_task(gpointer item, gpointer data)
{
    Task *task = item;
    Loading *loading = data;
    MpReadOptions options = *loading->options;

    /* Where files are read in parallel, the cores are busy enough. */
    options.jobs = loading->pool != NULL ? 1 : options.jobs;
    task->profile = mp_read_file(task->file, &options, &task->error);
    if (task->profile != NULL && !mp_declare(task->profile, loading->options, &task->error))
        g_clear_pointer(&task->profile, mp_profile_free);

    g_mutex_lock(&loading->lock);
    task->done = TRUE;
    g_cond_signal(&loading->finished);
    g_mutex_unlock(&loading->lock);
}

static Task *await_task(Loading *loading, guint index)
{
    Task *tasks = &g_array_index(loading->tasks, Task, 0);

    if (loading->pool == NULL) {
        run_task(&tasks[index], loading);
        return &tasks[index];
    }
    while (loading->started < MIN(loading->tasks->len, index + loading->ahead))
        g_thread_pool_push(loading->pool, &tasks[loading->started++], NULL);

    g_mutex_lock(&loading->lock);
    while (!tasks[index].done)
        g_cond_wait(&loading->finished, &loading->lock);
    g_mutex_unlock(&loading->lock);
    return &tasks[index];
}

static void clear_task(gpointer data)
{
    Task *task = data;

    g_clear_pointer(&task->profile, mp_profile_free);
    g_clear_error(&task->error);
}

static gboolean fail_no_profile(const MpRun *run, const GError *skipped, GError **error)
{
    return mp_fail(error, MP_ERROR_UNRECOGNISED, "%s: the folder holds no profile%s%s", run->name,
                   skipped != NULL ? "; " : "", skipped != NULL ? skipped->message : "");
}

static GArray *list_tasks(const GPtrArray *runs, GError **error)
{
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(Task));

    g_array_set_clear_func(tasks, clear_task);
    for (guint r = 0; r < runs->len; r++) {
        MpRun *run = runs->pdata[r];
        guint count = run->files->len;

        if (count == 0) {
            fail_no_profile(run, NULL, error);
            return NULL;
        }
        for (guint i = 0; i < count; i++)
            g_array_append_val(tasks, ((Task){ run, mp_run_file(run, i), i + 1 == count }));
    }
    return g_steal_pointer(&tasks);
}

/* A file that is no profile is skipped in a folder. Whatever may hold costs is at least named. */
static gboolean take_failure(Loading *loading, Task *task, GError **error)
{
    MpError code = (MpError)task->error->code;

    if (code == MP_ERROR_EMPTY && !task->file->is_folder) {
        mp_warn(loading->warnings, "file-skipped", "%s is empty; skipped", task->file->path);
    } else if (code == MP_ERROR_UNSUPPORTED && task->run->is_folder) {
        mp_warn(loading->warnings, "file-skipped", "%s; skipped", task->error->message);
    } else if (code == MP_ERROR_UNRECOGNISED && task->run->is_folder) {
        return TRUE;
    } else {
        g_propagate_error(error, g_steal_pointer(&task->error));
        return FALSE;
    }
    if (loading->first_skipped == NULL)
        loading->first_skipped = g_steal_pointer(&task->error);
    return TRUE;
}

/* The files of a folder are parts of one run, as those of a program's processes are. */
static gboolean take_result(Loading *loading, Task *task, GError **error)
{
    g_autoptr(MpProfile) profile = g_steal_pointer(&task->profile);

    if (profile == NULL)
        return take_failure(loading, task, error);
    task->file->is_profile = TRUE;
    task->run->n_read += !task->file->continues;
    if (loading->of_run == NULL) {
        loading->of_run = g_steal_pointer(&profile);
        return TRUE;
    }

    gint64 runs = MAX(loading->of_run->runs, profile->runs);
    if (!mp_profile_sum(loading->of_run, profile, task->file->path, error))
        return FALSE;
    loading->of_run->runs = runs;
    return TRUE;
}

static gboolean load_tasks(Loading *loading, MpRunFunc func, gpointer data, GError **error)
{
    gboolean any = FALSE;

    for (guint i = 0; i < loading->tasks->len; i++) {
        Task *task = await_task(loading, i);
        const MpRun *run = task->run;

        if (!take_result(loading, task, error))
            return FALSE;
        if (!task->ends_run || (loading->of_run == NULL && !run->is_folder))
            continue;
        if (loading->of_run == NULL)
            return fail_no_profile(run, loading->first_skipped, error);
        if ((run->files->len > 1 && !mp_profile_seal(loading->of_run, error)) ||
            !func(g_steal_pointer(&loading->of_run), run, data, error))
            return FALSE;
        any = TRUE;
        g_clear_error(&loading->first_skipped);
    }
    if (!any)
        g_propagate_error(error, g_steal_pointer(&loading->first_skipped));
    return any;
}

/* Returns: (nullable): NULL if not one thread can be started. GLib would give a pool even so. */
static GThreadPool *start_pool(Loading *loading, guint jobs)
{
    GThreadPool *pool = g_thread_pool_new(run_task, loading, (int)jobs, TRUE, NULL);

    if (g_thread_pool_get_num_threads(pool) > 0)
        return pool;
    g_thread_pool_free(pool, TRUE, TRUE);
    return NULL;
}

gboolean mp_load_each(const GPtrArray *runs, const MpReadOptions *options, GPtrArray *warnings,
                      MpRunFunc func, gpointer data, GError **error)
{
    g_autoptr(GArray) tasks = list_tasks(runs, error);
    if (tasks == NULL)
        return FALSE;

    guint jobs = MIN(mp_read_jobs(options), tasks->len);
    Loading loading = {
        .options = options, .tasks = tasks, .ahead = 2 * jobs, .warnings = warnings
    };

    g_mutex_init(&loading.lock);
    g_cond_init(&loading.finished);
    if (jobs > 1)
        loading.pool = start_pool(&loading, jobs);

    gboolean done = load_tasks(&loading, func, data, error);
    if (loading.pool != NULL)
        g_thread_pool_free(loading.pool, TRUE, TRUE);
    g_mutex_clear(&loading.lock);
    g_cond_clear(&loading.finished);
    g_clear_pointer(&loading.of_run, mp_profile_free);
    g_clear_error(&loading.first_skipped);
    return done;
}

static gboolean add_to_sum(MpProfile *profile, const MpRun *run, gpointer data, GError **error)
{
    g_autoptr(MpProfile) part = profile;
    MpProfile **sum = data;

    if (*sum != NULL)
        return mp_profile_sum(*sum, part, run->name, error);
    *sum = g_steal_pointer(&part);
    return TRUE;
}

MpProfile *mp_load_sum(const GPtrArray *runs, const MpReadOptions *options, GError **error)
{
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    g_autoptr(MpProfile) sum = NULL;

    if (!mp_load_each(runs, options, warnings, add_to_sum, &sum, error) || sum == NULL ||
        (runs->len > 1 && !mp_profile_seal(sum, error)))
        return NULL;
    mp_warnings_extend(sum->warnings, warnings);
    return g_steal_pointer(&sum);
}
