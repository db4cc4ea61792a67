/* Which files are Mercury's. */
#include "read/mercury/mp-mercury.h"

#include <sys/stat.h>

static const struct {
    const char *name, *metric;
} RUN_FILES[] = {
    { "Prof.Decl", NULL },
    { "Prof.CallPair", NULL },
    { "Prof.Counts", "time" },
    { "Prof.MemoryWords", "memory-words" },
    { "Prof.MemoryCells", "memory-cells" },
    { "Prof.Snapshots", NULL },
};

char *mp_mercury_path(const char *folder, const char *name)
{
    g_autofree char *plain =
        strcmp(folder, ".") == 0 ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *packed = g_strconcat(plain, ".gz", NULL);

    if (!g_file_test(plain, G_FILE_TEST_EXISTS) && g_file_test(packed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&packed);
    return g_steal_pointer(&plain);
}

const char *mp_mercury_count_file(const char *metric)
{
    for (gsize i = 0; metric != NULL && i < G_N_ELEMENTS(RUN_FILES); i++) {
        if (g_strcmp0(RUN_FILES[i].metric, metric) == 0)
            return RUN_FILES[i].name;
    }
    return NULL;
}

gboolean mp_mercury_is_run_file(const char *path, const char **out_metric)
{
    g_autofree char *base = g_path_get_basename(path);
    MpText name = mp_text(base);

    mp_text_take_suffix(&name, ".gz");
    for (gsize i = 0; i < G_N_ELEMENTS(RUN_FILES); i++) {
        *out_metric = RUN_FILES[i].metric;
        if (mp_text_is(name, RUN_FILES[i].name))
            return TRUE;
    }
    return FALSE;
}

gboolean mp_mercury_folder_has_run(const char *folder)
{
    for (gsize i = 0; i < G_N_ELEMENTS(RUN_FILES); i++) {
        g_autofree char *path = mp_mercury_path(folder, RUN_FILES[i].name);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

gint64 mp_mercury_run_bytes(const char *folder)
{
    gint64 bytes = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(RUN_FILES); i++) {
        g_autofree char *path = mp_mercury_path(folder, RUN_FILES[i].name);
        struct stat status;

        if (!g_str_has_prefix(RUN_FILES[i].name, "Prof.Snapshots") && stat(path, &status) == 0)
            bytes += status.st_size;
    }
    return bytes;
}

static gboolean is_label(MpText word)
{
    for (gsize i = 0; i < word.len; i++) {
        if (!g_ascii_isalnum(word.data[i]) && word.data[i] != '_')
            return FALSE;
    }
    return word.len > 0 && !mp_is_digit(word.data[0]);
}

gboolean mp_mercury_is_static_graph(MpText head)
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
