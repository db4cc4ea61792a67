#include "cli/mp-history-load.h"

#include "cli/mp-progress-bar.h"
#include "read/mp-load.h"
#include "read/mp-readers.h"
#include "run/mp-store.h"

enum {
    SHORT_ID = 10
};

typedef struct Loading Loading;

/* Sets @out_point to the one that @profile is a run of, or to NULL to leave it out. */
typedef gboolean (*PlaceFunc)(Loading *loading, const MpProfile *profile, const MpRun *run,
                              MpPoint **out_point, GError **error);

struct Loading {
    const MpPointsRequest *request;
    PlaceFunc place;
    GPtrArray *points; /* MpPoint */
    const GPtrArray *runs;
    guint next; /* the first run that has been neither taken nor left out */

    /* For a store. */
    const char *folder;
    GHashTable *by_key; /* MpPoint, by its commit, or without one by its job and role */
    GPtrArray *commits; /* MpCommit, one for each point; its id is that key */
    char *command;      /* of the runs so far */
    char **profiler;    /* see mp_points_resume; or NULL */
    guint n_modified, n_other_metric;
};

static void describe_commit(MpPoint *point, const MpCommit *commit)
{
    point->commit = g_strdup(commit->id);
    point->parent = g_strdup(commit->parent);
    point->subject = g_strdup(commit->subject);
    point->time = commit->time;
}

static MpPoint *new_commit_point(const MpCommit *commit)
{
    g_autofree char *name = g_strndup(commit->id, SHORT_ID);
    MpPoint *point = mp_point_new(name);

    describe_commit(point, commit);
    return point;
}

static GPtrArray *new_points(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)mp_point_free);
}

GPtrArray *mp_points_of_commits(const GPtrArray *commits)
{
    GPtrArray *points = new_points();

    for (guint i = 0; i < commits->len; i++)
        g_ptr_array_add(points, new_commit_point(commits->pdata[i]));
    return points;
}

void mp_points_move(GPtrArray *points, MpTimeline *timeline)
{
    for (guint i = 0; i < points->len;) {
        if (((MpPoint *)points->pdata[i])->runs > 0)
            g_ptr_array_add(timeline->points, g_ptr_array_steal_index(points, i));
        else
            i++;
    }
}

/* Takes @damage, which is about the next run. */
static gboolean leave_out(Loading *loading, GError *damage, GError **error)
{
    gboolean is_damage = damage->domain == MP_ERROR && damage->code != MP_ERROR_USAGE &&
                         damage->code != MP_ERROR_INCOMPATIBLE && damage->code != MP_ERROR_IO;

    loading->next++;
    if (!is_damage || !loading->request->keep_going) {
        g_propagate_error(error, damage);
        return FALSE;
    }
    mp_warn(loading->request->timeline->warnings, "run-left-out", "left out: %s", damage->message);
    g_error_free(damage);
    return TRUE;
}

/* The loader passes over an empty file. Here that would be a point that is missing. */
static gboolean pass_empty_runs(Loading *loading, const MpRun *until, GError **error)
{
    while (loading->next < loading->runs->len && loading->runs->pdata[loading->next] != until) {
        const MpRun *run = loading->runs->pdata[loading->next];

        if (!leave_out(loading,
                       g_error_new(MP_ERROR, MP_ERROR_EMPTY, "%s: the file is empty", run->name),
                       error))
            return FALSE;
    }
    return TRUE;
}

static gboolean take_run(MpProfile *profile, const MpRun *run, gpointer data, GError **error)
{
    g_autoptr(MpProfile) owned = profile;
    Loading *loading = data;
    MpPoint *point = NULL;

    if (!pass_empty_runs(loading, run, error) ||
        !loading->place(loading, owned, run, &point, error) ||
        (point != NULL &&
         !mp_timeline_add(loading->request->timeline, point, owned, run->name, error)))
        return FALSE;
    if (point != NULL &&
        (run->is_folder || (run->files->len == 1 && mp_run_file(run, 0)->executable == NULL)))
        g_ptr_array_add(point->paths, g_strdup(run->name));
    loading->next++;
    return TRUE;
}

/* Loading ends at a damaged run, so it starts again after one that is left out. */
static gboolean load_runs(Loading *loading, const GPtrArray *runs, GError **error)
{
    const MpPointsRequest *request = loading->request;

    if (!mp_destinations_check(request->destinations, runs, request->read, NULL, error))
        return FALSE;

    G_GNUC_UNUSED g_autoptr(MpProgressBar) bar = mp_progress_bar_new(runs, request->read);
    loading->runs = runs;
    loading->next = 0;
    while (loading->next < runs->len) {
        const GPtrArray rest = { runs->pdata + loading->next, runs->len - loading->next };
        GError *damage = NULL;

        if (mp_load_each(&rest, request->read, request->timeline->warnings, take_run, loading,
                         &damage)
                ? !pass_empty_runs(loading, NULL, error)
                : !leave_out(loading, damage, error))
            return FALSE;
    }
    return mp_destinations_check(request->destinations, runs, request->read, NULL, error);
}

/* The id comes from a file, and is to become a part of a path. */
static gboolean is_commit_id(const char *id)
{
    return id != NULL && id[strspn(id, "0123456789abcdef")] == '\0';
}

static gboolean place_file(Loading *loading, const MpProfile *profile, const MpRun *run,
                           MpPoint **out_point, GError **error G_GNUC_UNUSED)
{
    const char *id = profile->origin.commit;
    g_autofree char *folder = g_path_get_dirname(run->name);
    g_autoptr(MpCommit) commit = is_commit_id(id) ? mp_store_read_commit(folder, id, NULL) : NULL;

    g_ptr_array_add(loading->points, *out_point = mp_point_new(run->name));
    if (commit != NULL)
        describe_commit(*out_point, commit);
    else
        (*out_point)->commit = g_strdup(id);
    return TRUE;
}

static gboolean load_files(const MpPointsRequest *request, char *const *paths, gsize count,
                           GError **error)
{
    g_autoptr(GPtrArray) runs = mp_runs_find(paths, count, request->read, error);
    g_autoptr(GPtrArray) points = new_points();

    if (runs == NULL)
        return FALSE;
    if (request->command != NULL || request->commits != NULL)
        return mp_fail(error, MP_ERROR_USAGE, "--%s: expected a folder of --save, found %s",
                       request->command != NULL ? "command" : "commits", paths[0]);
    if (!load_runs(&(Loading){ request, place_file, points }, runs, error))
        return FALSE;
    mp_points_move(points, request->timeline);
    return TRUE;
}

/* A store that has lost its notes on a commit still knows when the commit was measured. */
static MpPoint *add_saved_point(Loading *loading, const MpProfile *profile, const char *key,
                                GError **error)
{
    g_autoptr(GError) failure = NULL;
    gboolean has_commit = is_commit_id(profile->origin.commit);
    MpCommit *commit = has_commit ? mp_store_read_commit(loading->folder, key, &failure) : NULL;

    if (failure != NULL && !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
        mp_fail(error, MP_ERROR_MALFORMED, "%s", failure->message);
        return NULL;
    }
    if (commit == NULL) {
        commit = g_new(MpCommit, 1);
        *commit = (MpCommit){ g_strdup(key), .time = profile->origin.start / 1000000000 };
    }

    MpPoint *point = has_commit ? new_commit_point(commit) : mp_point_new(key);
    g_ptr_array_add(loading->commits, commit);
    g_ptr_array_add(loading->points, point);
    g_hash_table_insert(loading->by_key, commit->id, point);
    return point;
}

static gboolean is_of_profiler(const MpOrigin *origin, char **profiler)
{
    if (profiler == NULL || origin->profiler == NULL)
        return TRUE;
    if (*profiler == NULL)
        *profiler = g_strdup(origin->profiler);
    return strcmp(origin->profiler, *profiler) == 0;
}

static gboolean place_saved(Loading *loading, const MpProfile *profile, const MpRun *run,
                            MpPoint **out_point, GError **error)
{
    const MpPointsRequest *request = loading->request;
    const MpOrigin *origin = &profile->origin;
    const char *metric = request->timeline->load.metric;
    g_autofree char *key = is_commit_id(origin->commit)
                               ? g_strdup(origin->commit)
                               : mp_text_dup(mp_store_series_of(run->name));
    MpPoint *point = g_hash_table_lookup(loading->by_key, key);

    if ((request->command != NULL && g_strcmp0(origin->command, request->command) != 0) ||
        (request->commits != NULL && point == NULL))
        return TRUE;
    if (origin->commit != NULL && g_str_has_suffix(origin->commit, MP_MODIFIED_SUFFIX)) {
        loading->n_modified++;
        return TRUE;
    }
    if (metric != NULL && mp_profile_find_metric(profile, metric) == NULL) {
        loading->n_other_metric++;
        return TRUE;
    }
    if (!is_of_profiler(origin, loading->profiler))
        return TRUE;
    if (loading->command == NULL)
        loading->command = g_strdup(origin->command);
    if (origin->command != NULL && strcmp(origin->command, loading->command) != 0)
        return mp_fail(error, MP_ERROR_USAGE,
                       "%s has runs of '%s' and of '%s'; choose one with --command",
                       loading->folder, loading->command, origin->command);
    *out_point = point != NULL ? point : add_saved_point(loading, profile, key, error);
    return *out_point != NULL;
}

static GPtrArray *list_saved_runs(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = mp_store_list(folder, error);
    if (paths == NULL)
        return NULL;

    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)mp_run_free);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];

        g_ptr_array_add(runs, mp_run_new(path, mp_run_file_new(path, &mp_prof_reader)));
    }
    return runs;
}

static void warn_of_left_out(const Loading *loading, const char *code, guint count,
                             const char *what, const char *why)
{
    if (count > 0)
        mp_warn(loading->request->timeline->warnings, code, "%s: left out %u %s%s %s",
                loading->folder, count, what, mp_plural(count), why);
}

static void put_in_order(Loading *loading)
{
    guint n_others = mp_commits_keep_line(loading->commits);

    for (guint i = 0; i < loading->commits->len; i++) {
        const MpCommit *commit = loading->commits->pdata[i];
        guint index = 0;

        g_ptr_array_find(loading->points, g_hash_table_lookup(loading->by_key, commit->id), &index);
        loading->points->pdata[index] = loading->points->pdata[i];
        loading->points->pdata[i] = g_hash_table_lookup(loading->by_key, commit->id);
    }
    g_ptr_array_set_size(loading->points, (gint)loading->commits->len);
    warn_of_left_out(loading, "other-branches", n_others, "commit",
                     "of other branches; --commits chooses the branch");
}

gboolean mp_points_resume(const MpPointsRequest *request, const char *folder, GPtrArray *points,
                          char **profiler, GError **error)
{
    g_autoptr(GPtrArray) runs = list_saved_runs(folder, error);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func((GDestroyNotify)mp_commit_free);
    Loading loading = { request,
                        place_saved,
                        points,
                        .folder = folder,
                        .by_key = by_key,
                        .commits = commits,
                        .profiler = profiler };

    for (guint i = 0; i < points->len; i++)
        g_hash_table_insert(by_key, ((MpPoint *)points->pdata[i])->commit, points->pdata[i]);

    gboolean done = runs != NULL && load_runs(&loading, runs, error);
    g_free(loading.command);
    if (done && request->commits == NULL)
        put_in_order(&loading);
    warn_of_left_out(&loading, "uncommitted", loading.n_modified, "run", "of uncommitted changes");
    warn_of_left_out(&loading, "other-metric", loading.n_other_metric, "run",
                     "without that metric");
    return done;
}

static gboolean load_store(const MpPointsRequest *request, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) points =
        request->commits != NULL ? mp_points_of_commits(request->commits) : new_points();

    if (!mp_points_resume(request, folder, points, NULL, error))
        return FALSE;
    mp_points_move(points, request->timeline);
    return TRUE;
}

gboolean mp_points_load(const MpPointsRequest *request, char *const *operands, GError **error)
{
    while (*operands != NULL) {
        gsize count = 0;

        while (operands[count] != NULL && !mp_is_store(operands[count]))
            count++;
        if (count > 0 ? !load_files(request, operands, count, error)
                      : !load_store(request, *operands, error))
            return FALSE;
        operands += MAX(count, 1);
    }
    return TRUE;
}
