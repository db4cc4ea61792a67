#include "run/mp-store.h"

#include "write/mp-writers.h"

#include <errno.h>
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

    g_autofree char *path = g_strdup_printf("%s-%s-%03u.prof", store->prefix, role, ++store->count);
    g_autoptr(MpOutput) out = mp_output_new_file(path, error);
    return out != NULL && mp_prof_writer.write(&(MpReport){ .profile = run }, out, error) &&
           mp_output_close(out, error);
}
