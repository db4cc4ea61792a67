#include "run/mp-temporary.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char TEMPLATE[] = "XXXXXX";
static const char NAME[] = "mprofc-";
static const int SIGNALS[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static struct sigaction former_actions[G_N_ELEMENTS(SIGNALS)];
static volatile sig_atomic_t pending_signal;
static guint n_folders;

static void note_signal(int number)
{
    pending_signal = number;
}

gboolean mp_is_interrupted(void)
{
    return pending_signal != 0;
}

static void defer_signals(void)
{
    const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        sigaction(SIGNALS[i], NULL, &former_actions[i]);
        if (former_actions[i].sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

static void resume_signals(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        sigaction(SIGNALS[i], &former_actions[i], NULL);
    if (pending_signal != 0)
        (void)raise(pending_signal);
}

MpTemporary *mp_temporary_new(gsize length, GError **error)
{
    g_autofree char *parent = realpath(g_get_tmp_dir(), NULL);
    if (parent == NULL) {
        mp_fail_errno(error, g_get_tmp_dir(), "make a temporary folder", errno);
        return NULL;
    }

    gsize shortest = strlen(parent) + 1 + strlen(TEMPLATE);
    gsize room = length >= shortest && length - shortest + strlen(TEMPLATE) <= NAME_MAX
                     ? length - shortest
                     : strlen(NAME);
    g_autofree char *name = g_strnfill(room, '-');
    for (gsize i = 0; i < room && NAME[i] != '\0'; i++)
        name[i] = NAME[i];

    MpTemporary *temporary = g_new(MpTemporary, 1);
    temporary->path = g_strconcat(parent, "/", name, TEMPLATE, NULL);
    if (n_folders++ == 0)
        defer_signals();
    if (g_mkdtemp(temporary->path) != NULL)
        return temporary;
    mp_fail_errno(error, parent, "make a temporary folder", errno);
    temporary->path[0] = '\0';
    mp_temporary_free(temporary);
    return NULL;
}

void mp_temporary_free(MpTemporary *temporary)
{
    mp_remove_tree(temporary->path);
    g_free(temporary->path);
    g_free(temporary);
    if (--n_folders == 0)
        resume_signals();
}

/* Not nftw, which opens a folder before it can be made readable. */
void mp_remove_tree(const char *path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(paths, g_strdup(path));
    for (guint i = 0; i < paths->len; i++) {
        const char *next = paths->pdata[i];
        struct stat status;

        if (lstat(next, &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        (void)chmod(next, S_IRWXU);

        g_autoptr(GDir) listing = g_dir_open(next, 0, NULL);
        for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;)
            g_ptr_array_add(paths, g_build_filename(next, name, NULL));
    }
    for (guint i = paths->len; i-- > 0;)
        (void)remove(paths->pdata[i]);
}
