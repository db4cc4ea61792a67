#include "read/gmon/mp-gmon-pairing.h"

#include "read/mp-readers.h"

typedef struct {
    char *executable; /* the last one named */
    gboolean is_used;
    const char *other;       /* a run so far that no gmon.out could be summed with; or NULL */
    const char *named_after; /* a folder or a saved profile after the executable; or NULL */
} Pairing;

gboolean mp_gmon_inspect(MpRunFile *file, MpText head, const MpReadOptions *options G_GNUC_UNUSED)
{
    if (mp_text_has_prefix(head, "\177ELF"))
        file->executable = g_strdup(file->path);
    return file->executable != NULL;
}

static gboolean is_executable(const MpRunFile *file)
{
    return g_strcmp0(file->path, file->executable) == 0;
}

static const char *how_to_get_a_profile(void)
{
    if (g_file_test("prog.prof", G_FILE_TEST_EXISTS))
        return "to read the prog.prof that is here, name that alone";
    if (g_file_test("perf.data", G_FILE_TEST_EXISTS))
        return "to read the perf.data that is here, name that alone";
    return "build it with -pg and run it, or record it with perf record -g";
}

/* If no gmon file followed the executable, inserts a run at @index, and moves @index past it. */
static gboolean finish_executable(Pairing *pairing, GPtrArray *runs, guint *index, GError **error)
{
    g_autofree char *executable = g_steal_pointer(&pairing->executable);

    if (executable == NULL || pairing->is_used)
        return TRUE;
    if (pairing->other != NULL || pairing->named_after != NULL) {
        return mp_fail(error, MP_ERROR_USAGE,
                       "%s: is an executable, which only a gmon.out needs, and %s is not one; "
                       "leave the executable out%s",
                       executable, pairing->other != NULL ? pairing->other : pairing->named_after,
                       pairing->other != NULL ? "" : ", or to add its gmon.out, name it last");
    }

    g_autofree char *folder = g_path_get_dirname(executable);
    g_autofree char *beside = mp_path_in_folder(folder, "gmon.out");
    const char *path = g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : "gmon.out";
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return mp_fail(error, MP_ERROR_UNRECOGNISED,
                       "%s: is an executable, and there is no gmon.out beside it or in the working "
                       "folder; %s",
                       executable, how_to_get_a_profile());
    }

    MpRunFile *file = mp_run_file_new(path, &mp_gmon_reader);
    file->executable = g_steal_pointer(&executable);
    file->is_implied = TRUE;
    g_ptr_array_insert(runs, (int)(*index)++, mp_run_new(path, file));
    return TRUE;
}

/* A folder's only executable belongs to its gmon files, unless another was named before. */
static void pair_files(Pairing *pairing, MpRun *run)
{
    g_autofree char *own = NULL;
    guint n_own = 0;

    for (guint i = run->files->len; i-- > 0;) {
        if (is_executable(mp_run_file(run, i))) {
            own = n_own++ == 0 ? g_strdup(mp_run_file(run, i)->path) : own;
            g_ptr_array_remove_index(run->files, i);
        }
    }
    for (guint i = 0; i < run->files->len; i++) {
        MpRunFile *file = mp_run_file(run, i);

        if (file->reader == NULL || file->reader == &mp_gmon_reader) {
            file->executable =
                g_strdup(pairing->executable == NULL && n_own == 1 ? own : pairing->executable);
            pairing->is_used = TRUE;
        } else if (run->is_folder || file->reader == &mp_prof_reader) {
            pairing->named_after = run->name;
        } else {
            pairing->other = run->name;
        }
    }
}

gboolean mp_gmon_group(GPtrArray *runs, GError **error)
{
    Pairing pairing = { 0 };
    guint i = 0;

    while (i < runs->len) {
        MpRun *run = runs->pdata[i];

        if (run->is_folder || !is_executable(mp_run_file(run, 0))) {
            pair_files(&pairing, runs->pdata[i++]);
            continue;
        }
        if (!finish_executable(&pairing, runs, &i, error))
            return FALSE;
        pairing = (Pairing){ .executable = g_strdup(run->name), .other = pairing.other };
        g_ptr_array_remove_index(runs, i);
    }
    return finish_executable(&pairing, runs, &i, error);
}
