#include "run/mp-store.h"

#include "base/mp-sort.h"
#include "write/mp-writers.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

static const char GROUP[] = "commit";

MpStore *mp_store_new(const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0 || access(folder, W_OK) != 0) {
        mp_fail_errno(error, folder, "save runs there", errno);
        return NULL;
    }

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *job = g_strdup_printf("%s-%08x", time, g_random_int());
    MpStore *store = g_new(MpStore, 1);
    *store = (MpStore){ g_strdup(folder), g_build_filename(folder, job, NULL) };
    return store;
}

void mp_store_free(MpStore *store)
{
    g_free(store->folder);
    g_free(store->prefix);
    g_free(store->last_path);
    g_free(store);
}

/* A shallow clone knows less about a commit, so it does not replace what another job has saved. */
static gboolean save_commit(const MpStore *store, const MpCommit *commit, GError **error)
{
    g_autofree char *folder = g_build_filename(store->folder, "commits", NULL);
    g_autofree char *path = g_build_filename(folder, commit->id, NULL);
    g_autoptr(MpCommit) known = mp_store_read_commit(store->folder, commit->id, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();

    if (known != NULL && known->depth >= commit->depth &&
        (known->parent != NULL || commit->parent == NULL))
        return TRUE;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return mp_fail_errno(error, folder, "make the folder", errno);
    g_key_file_set_string(file, GROUP, "subject", commit->subject);
    if (commit->parent != NULL)
        g_key_file_set_string(file, GROUP, "parent", commit->parent);
    g_key_file_set_int64(file, GROUP, "time", commit->time);
    g_key_file_set_int64(file, GROUP, "depth", commit->depth);
    return g_key_file_save_to_file(file, path, error);
}

MpCommit *mp_store_read_commit(const char *folder, const char *id, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "commits", id, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    char *subject = g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error)
                        ? g_key_file_get_string(file, GROUP, "subject", error)
                        : NULL;

    if (subject == NULL) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }

    MpCommit *commit = g_new(MpCommit, 1);
    *commit = (MpCommit){ g_strdup(id), g_key_file_get_string(file, GROUP, "parent", NULL), subject,
                          g_key_file_get_int64(file, GROUP, "time", NULL),
                          g_key_file_get_int64(file, GROUP, "depth", NULL) };
    return commit;
}

gboolean mp_store_add(MpStore *store, MpProfile *run, const MpCommit *commit, const char *role,
                      GError **error)
{
    if (commit != NULL) {
        g_autofree char *id =
            g_strconcat(commit->id, commit->is_modified ? MP_MODIFIED_SUFFIX : "", NULL);

        run->origin.commit = mp_profile_string(run, mp_text(id));
        if (!save_commit(store, commit, error))
            return FALSE;
    }

    g_free(store->last_path);
    store->last_path = g_strdup_printf("%s-%s-%03u.prof", store->prefix, role, ++store->count);

    g_autoptr(MpOutput) out = mp_output_new_file(store->last_path, error);
    return out != NULL && mp_prof_writer.write(&(MpReport){ .profile = run }, out, error) &&
           mp_output_close(out, error);
}

GPtrArray *mp_store_list(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (listing == NULL) {
        mp_fail_errno(error, folder, "open", errno);
        return NULL;
    }

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        if (name[0] != '.' && g_str_has_suffix(name, ".prof"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, mp_compare_strings);
    return paths;
}

static gboolean has_saved_name(const char *path)
{
    return fnmatch("????????T??????Z-*-*-*.prof", strrchr(path, '/') + 1, 0) == 0;
}

gboolean mp_is_store(const char *path)
{
    g_autoptr(GPtrArray) runs = mp_store_list(path, NULL);

    for (guint i = 0; runs != NULL && i < runs->len; i++) {
        if (has_saved_name(runs->pdata[i]))
            return TRUE;
    }
    return FALSE;
}

MpText mp_store_series_of(const char *path)
{
    const char *name = strrchr(path, '/') + 1;

    return has_saved_name(path) ? (MpText){ name, (gsize)(strrchr(name, '-') - name) }
                                : mp_text(name);
}

static int compare_commits(gconstpointer first, gconstpointer second, gpointer by_depth)
{
    const MpCommit *a = *(MpCommit *const *)first;
    const MpCommit *b = *(MpCommit *const *)second;

    if (GPOINTER_TO_INT(by_depth) && a->depth != b->depth)
        return a->depth > b->depth ? 1 : -1;
    return MP_COMPARE(a->time, b->time); /* the sort is stable */
}

/* Dates can tie or be wrong, so each commit also waits for its parent. */
static GPtrArray *order_by_parents(const GPtrArray *commits, GHashTable *by_id)
{
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    GPtrArray *order = g_ptr_array_new();

    for (guint i = 0; i < commits->len; i++) {
        gint place = (gint)order->len;

        for (MpCommit *commit = commits->pdata[i];
             commit != NULL && g_hash_table_add(placed, commit);
             commit = commit->parent != NULL ? g_hash_table_lookup(by_id, commit->parent) : NULL)
            g_ptr_array_insert(order, place, commit);
    }
    return order;
}

guint mp_commits_keep_line(GPtrArray *commits)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean by_depth = TRUE;

    for (guint i = 0; i < commits->len; i++) {
        MpCommit *commit = commits->pdata[i];

        g_hash_table_insert(by_id, commit->id, commit);
        by_depth &= commit->depth > 0;
    }
    g_ptr_array_sort_with_data(commits, compare_commits, GINT_TO_POINTER(by_depth));

    g_autoptr(GPtrArray) order = order_by_parents(commits, by_id);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)mp_commit_free);
    const MpCommit *child = NULL;
    for (guint i = 0; i < order->len; i++)
        commits->pdata[i] = order->pdata[i];
    for (guint i = commits->len; i-- > 0;) {
        const MpCommit *commit = commits->pdata[i];
        const MpCommit *parent = child != NULL && child->parent != NULL
                                     ? g_hash_table_lookup(by_id, child->parent)
                                     : NULL;

        if (parent != NULL ? commit == parent
                           : child == NULL || !by_depth || commit->depth < child->depth - 1)
            child = commit;
        else
            g_ptr_array_add(others, g_ptr_array_steal_index(commits, i));
    }
    return others->len;
}
