#include "read/mp-run.h"

#include <sys/stat.h>

static const char *const COMPRESSION_SUFFIXES[] = { ".gz", ".zst" };

MpRunFile *mp_run_file_new(const char *path, const MpReader *reader)
{
    MpRunFile *file = g_new(MpRunFile, 1);

    *file = (MpRunFile){ .path = g_strdup(path),
                         .reader = reader,
                         .is_folder = g_file_test(path, G_FILE_TEST_IS_DIR),
                         .companions = g_ptr_array_new_with_free_func(g_free) };
    return file;
}

void mp_run_file_free(MpRunFile *file)
{
    g_free(file->path);
    g_ptr_array_unref(file->companions);
    g_free(file->executable);
    g_free(file->run_key);
    g_free(file->part_key);
    g_free(file);
}

MpRun *mp_run_new(const char *name, MpRunFile *file)
{
    MpRun *run = g_new0(MpRun, 1);

    run->name = g_strdup(strcmp(name, "-") == 0 ? "standard input" : name);
    run->files = g_ptr_array_new_with_free_func((GDestroyNotify)mp_run_file_free);
    if (file != NULL)
        g_ptr_array_add(run->files, file);
    return run;
}

void mp_run_free(MpRun *run)
{
    g_free(run->name);
    g_ptr_array_unref(run->files);
    g_free(run);
}

gboolean mp_same_file(const char *first, const char *second)
{
    struct stat a, b;

    return first != NULL && second != NULL && stat(first, &a) == 0 && stat(second, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

char *mp_path_in_folder(const char *folder, const char *name)
{
    g_autofree char *plain =
        strcmp(folder, ".") == 0 ? g_strdup(name) : g_build_filename(folder, name, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(COMPRESSION_SUFFIXES); i++) {
        g_autofree char *compressed = g_strconcat(plain, COMPRESSION_SUFFIXES[i], NULL);

        if (!g_file_test(plain, G_FILE_TEST_EXISTS) && g_file_test(compressed, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&compressed);
    }
    return g_steal_pointer(&plain);
}

void mp_take_compression_suffix(MpText *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMPRESSION_SUFFIXES); i++)
        mp_text_take_suffix(name, COMPRESSION_SUFFIXES[i]);
}
