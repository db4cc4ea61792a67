#include "run/mp-linker-log.h"

static const char PREFIX[] = ".ld";

void mp_linker_log_start(MpLaunch *launch)
{
    mp_launch_set(launch, "LD_DEBUG", NULL, "files");
    mp_launch_set(launch, "LD_DEBUG_OUTPUT", NULL, "%s/%s", launch->setup->output, PREFIX);
}

gboolean mp_linker_log_exists(const MpSetup *setup, const char *pid)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", setup->output, PREFIX, pid);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void read_log(const char *path, GPtrArray *names)
{
    g_autofree char *log = NULL;
    g_auto(GStrv) parts = g_regex_split_simple(
        "\t(?:transferring control|calling init): ",
        g_file_get_contents(path, &log, NULL, NULL) ? log : "", G_REGEX_RAW, 0);

    for (guint i = g_strv_length(parts); i-- > 1;)
        g_ptr_array_add(names, g_strndup(parts[i], strcspn(parts[i], "\n")));
}

GPtrArray *mp_linker_log_read(const MpSetup *setup, const char *pid)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(setup->output, 0, NULL);

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(setup->output, name, NULL);

        if (g_str_has_prefix(name, PREFIX) &&
            (pid == NULL || strcmp(strrchr(name, '.') + 1, pid) == 0))
            read_log(path, names);
    }
    return names;
}
