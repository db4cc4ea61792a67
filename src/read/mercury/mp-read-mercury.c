/* Which files are Mercury's. A run is read from its folder, whichever of its files was named. */
#include "read/mercury/mp-mercury.h"
#include "read/mp-readers.h"

#include <stdint.h>
#include <sys/stat.h>

static gboolean is_label(MpText word)
{
    for (gsize i = 0; i < word.len; i++) {
        if (!g_ascii_isalnum(word.data[i]) && word.data[i] != '_')
            return FALSE;
    }
    return word.len > 0 && !mp_is_digit(word.data[0]);
}

static gboolean is_static_graph(MpText head)
{
    MpText rest = mp_text_trim_start(head);
    MpText line = mp_text_take_line(&rest);
    gboolean tabbed = memchr(line.data, '\t', line.len) != NULL;
    MpText caller = mp_text_take_word(&line);
    MpText callee = mp_text_take_word(&line);

    /* Two words are also how a log may start, so they must look like the compiler's. */
    return is_label(caller) && is_label(callee) && mp_text_trim(line).len == 0 &&
           (tabbed || (mp_text_find(caller, "_") != NULL && mp_text_find(callee, "_") != NULL));
}

/* "Prof.*" names one run, however many files that is. A static graph gets no key. */
static gboolean inspect(MpRunFile *file, MpText head, const MpReadOptions *options)
{
    g_autofree char *folder =
        file->is_folder ? g_strdup(file->path) : g_path_get_dirname(file->path);
    struct stat status;

    if (file->is_folder ? mp_mercury_find_files(folder, NULL) == 0
                        : !mp_mercury_is_run_file(file->path, &file->metric) ||
                              !g_file_test(file->path, G_FILE_TEST_EXISTS)) {
        return head.len > 0 &&
               (options->format != NULL ? strcmp(options->format, mp_mercury_reader.name) == 0
                                        : is_static_graph(head));
    }
    if (stat(folder, &status) == 0)
        file->run_key =
            g_strdup_printf("mercury %ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    file->part_key = file->is_folder ? g_strdup("folder") : NULL;
    file->read_together = TRUE;
    return TRUE;
}

/* Makes the only file of @run its folder, with the run's files as companions. */
static void use_folder(MpRun *run)
{
    MpRunFile *file = mp_run_file(run, 0);

    if (!file->is_folder) {
        g_autofree char *named = file->path;

        file->path = g_path_get_dirname(named);
        file->is_folder = TRUE;
    }
    if (file->companions->len > 0 || strcmp(run->name, ".") == 0) {
        g_free(run->name);
        run->name = mp_path_in_folder(file->path, "Prof.*");
        file->metric = NULL;
    }
    g_ptr_array_set_size(file->companions, 0);
    mp_mercury_find_files(file->path, file->companions);
}

/* Static graphs go to the run beside them; else to that in the working folder, or the first. */
static gboolean add_static_graphs(GPtrArray *runs, const GPtrArray *graphs, GError **error)
{
    const char *first = graphs->pdata[0];
    g_autofree char *beside = g_path_get_dirname(first);
    const char *folder = mp_mercury_find_files(beside, NULL) > 0 ? beside : ".";
    MpRunFile *target = NULL;

    for (guint i = 0; i < runs->len; i++) {
        const MpRun *run = runs->pdata[i];
        MpRunFile *file = run->is_folder ? NULL : mp_run_file(run, 0);

        if (file != NULL && file->reader == &mp_mercury_reader &&
            (target == NULL || !mp_same_file(target->path, folder)) &&
            (mp_same_file(file->path, folder) || (target == NULL && folder != beside)))
            target = file;
    }
    if (target == NULL) {
        target = mp_run_file_new(folder, &mp_mercury_reader);
        target->is_implied = TRUE;
        g_ptr_array_add(runs, mp_run_new(first, target));
        if (mp_mercury_find_files(folder, target->companions) == 0)
            return mp_fail(error, MP_ERROR_IO,
                           "%s: is a Mercury static call graph, but there is no Prof.Decl beside "
                           "it or in the working folder; run the program first",
                           first);
    }
    for (guint i = 0; i < graphs->len; i++)
        g_ptr_array_add(target->companions, g_strdup(graphs->pdata[i]));
    return TRUE;
}

static gboolean group(GPtrArray *runs, GError **error)
{
    g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func(g_free);

    for (guint r = runs->len; r-- > 0;) {
        MpRun *run = runs->pdata[r];

        for (guint i = run->files->len; i-- > 0;) {
            if (mp_run_file(run, i)->reader != &mp_mercury_reader)
                continue;
            if (run->is_folder) {
                g_ptr_array_remove_index(run->files, i);
            } else if (mp_run_file(run, i)->run_key != NULL) {
                use_folder(run);
            } else {
                g_ptr_array_insert(graphs, 0, g_strdup(run->name));
                g_ptr_array_remove_index(runs, r);
                break;
            }
        }
    }
    return graphs->len == 0 || add_static_graphs(runs, graphs, error);
}

/* The metric of a file that was named, such as Prof.MemoryWords, becomes the default. */
static gboolean read_mercury(MpReading *reading, GError **error)
{
    const MpRunFile *file = reading->file;
    g_autoptr(GPtrArray) graphs = g_ptr_array_new();
    MpReadOptions options = *reading->options;
    MpProfile *profile = reading->profile;
    const char *metric;

    if (!file->is_folder)
        return mp_fail(error, MP_ERROR_UNRECOGNISED,
                       "%s: a Mercury profile is several files; name their folder", file->path);
    for (guint i = 0; i < file->companions->len; i++) {
        if (!mp_mercury_is_run_file(file->companions->pdata[i], &metric))
            g_ptr_array_add(graphs, file->companions->pdata[i]);
    }
    options.metric = options.metric != NULL ? options.metric : file->metric;
    if (!mp_mercury_read(&(MpMercuryFiles){ .folder = file->path, .static_graphs = graphs },
                         &options, profile, error))
        return FALSE;
    mp_profile_prefer_metric(profile, file->metric);
    return TRUE;
}

const MpReader mp_mercury_reader = { "mercury", NULL,  read_mercury,
                                     inspect,   group, MP_SUPPORTS_NO_INLINE };
