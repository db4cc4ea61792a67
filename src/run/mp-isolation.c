#include "run/mp-isolation.h"

#include "read/mp-run.h"

#include <sys/stat.h>

/* What only the working tree has, such as a virtual environment, serves both sides. */
gboolean mp_isolation_check_base(const GPtrArray *paths, const MpTree *tree, GError **error)
{
    g_autofree char *top = g_strconcat(tree->repository->top, "/", NULL);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *own = g_str_has_prefix(path, top)
                                   ? g_build_filename(tree->top->path, path + strlen(top), NULL)
                                   : NULL;

        if (own != NULL && g_file_test(own, G_FILE_TEST_IS_REGULAR) && !mp_same_file(own, path))
            return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                           "the command ran the working tree's %s, and not this commit's; have it "
                           "find that file by a relative path",
                           path + strlen(top));
    }
    return TRUE;
}

static gboolean was_written_in(const char *path, MpTimeSpan span)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return FALSE;

    gint64 time = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
    return time > span.start && time <= span.end;
}

gboolean mp_isolation_check_new(const GPtrArray *paths, MpTimeSpan base_build, GError **error)
{
    for (guint i = 0; i < paths->len; i++) {
        if (was_written_in(paths->pdata[i], base_build))
            return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                           "the command ran %s, which the base's build had replaced; have each "
                           "build write inside its own tree",
                           (const char *)paths->pdata[i]);
    }
    return TRUE;
}
