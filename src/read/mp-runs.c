#include "read/mp-runs.h"

#include "base/mp-sort.h"
#include "read/mp-readers.h"

#include <errno.h>
#include <sys/stat.h>

typedef struct {
    const MpReadOptions *options;
    GPtrArray *runs;
    GHashTable *groups; /* by run key: the latest Group */
} Plan;

/* The files of one run that have one run key. */
typedef struct {
    MpRun *run;
    MpRunFile *first;
    GHashTable *part_keys;
} Group;

static void free_group(gpointer data)
{
    g_hash_table_unref(((Group *)data)->part_keys);
    g_free(data);
}

/* Takes @file. It goes to @folder, unless that is NULL; else to its group's run, or a new one. */
static void add_file(Plan *plan, MpRunFile *file, MpRun *folder)
{
    Group *group = file->run_key != NULL ? g_hash_table_lookup(plan->groups, file->run_key) : NULL;

    file->continues =
        group != NULL && (folder == NULL || group->run == folder) &&
        (file->part_key == NULL || !g_hash_table_contains(group->part_keys, file->part_key));

    MpRun *run = file->continues ? group->run : folder;
    if (run == NULL)
        g_ptr_array_add(plan->runs, run = mp_run_new(file->path, NULL));
    if (file->run_key != NULL && !file->continues) {
        group = g_new(Group, 1);
        *group = (Group){ run, file, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
        g_hash_table_insert(plan->groups, g_strdup(file->run_key), group);
    }
    if (group != NULL && file->part_key != NULL)
        g_hash_table_add(group->part_keys, g_steal_pointer(&file->part_key));
    if (file->continues && file->read_together) {
        g_ptr_array_add(group->first->companions, g_steal_pointer(&file->path));
        mp_run_file_free(file);
    } else {
        g_ptr_array_add(run->files, file);
    }
}

static gboolean add_folder_entry(Plan *plan, const char *path, MpRun *run, GError **error)
{
    struct stat status;
    gboolean is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);

    if (stat(path, &status) != 0)
        return mp_fail_errno(error, path, is_link ? "follow the link" : "open", errno);

    MpRunFile *file = mp_readers_inspect(path, plan->options);
    if (S_ISREG(status.st_mode)) {
        add_file(plan, file, run);
        return TRUE;
    }
    /* A subfolder is not read. One that holds a run is named in a warning. */
    if (S_ISDIR(status.st_mode) && file->reader != NULL)
        g_ptr_array_add(run->files, mp_run_file_new(path, &mp_foreign_reader));
    mp_run_file_free(file);
    return TRUE;
}

static gboolean add_folder(Plan *plan, const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (listing == NULL)
        return mp_fail_errno(error, folder, "open", errno);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        if (name[0] != '.')
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, mp_compare_strings);

    MpRun *run = mp_run_new(folder, NULL);
    run->is_folder = TRUE;
    g_ptr_array_add(plan->runs, run);
    for (guint i = 0; i < paths->len; i++) {
        if (!add_folder_entry(plan, paths->pdata[i], run, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_path(Plan *plan, const char *path, GError **error)
{
    MpRunFile *file = mp_readers_inspect(path, plan->options);

    if (file->is_folder && file->reader == NULL) {
        mp_run_file_free(file);
        return add_folder(plan, path, error);
    }
    add_file(plan, file, NULL);
    return TRUE;
}

GPtrArray *mp_runs_find(char *const *paths, gsize count, const MpReadOptions *options,
                        GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)mp_run_free);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_group);
    Plan plan = { options, runs, groups };

    for (gsize i = 0; i < MAX(count, 1); i++) {
        const char *path = count > 0 ? paths[i] : mp_readers_default_path(options, error);

        if (path == NULL || !add_path(&plan, path, error))
            return NULL;
    }
    return mp_readers_group(runs, error) ? g_steal_pointer(&runs) : NULL;
}

char *mp_runs_title(const GPtrArray *runs)
{
    const MpRun *run = runs->pdata[0];
    const char *first = run->name;

    if (runs->len == 1 && !run->is_folder && run->files->len > 1)
        return g_strdup_printf("%s and %u more of its run", first, run->files->len - 1);
    if (runs->len == 1)
        return g_strdup(first);
    if (runs->len == 2)
        return g_strconcat(first, " and ", ((const MpRun *)runs->pdata[1])->name, NULL);
    return g_strdup_printf("%s and %u more", first, runs->len - 1);
}
