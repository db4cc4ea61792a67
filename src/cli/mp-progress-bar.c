#include "cli/mp-progress-bar.h"

#include "cli/mp-destination.h"

#include <stdio.h>
#include <sys/stat.h>

enum {
    FIRST_DRAW_MICROSECONDS = 1000000,
    REDRAW_MICROSECONDS = 100000,
    BAR_COLUMNS = 30,
};

struct MpProgressBar {
    MpProgress progress;
    MpReadOptions *options;
    const GPtrArray *runs;
    GMutex lock;
    gint64 done, total; /* bytes; the total is 0 if any input is a pipe */
    gint64 next_draw;
    gboolean drawn;
};

/* Returns FALSE if @path is there but has no size. */
static gboolean add_size(const char *path, gint64 *total)
{
    struct stat status;

    if (strcmp(path, "-") == 0)
        return FALSE;
    if (stat(path, &status) != 0)
        return TRUE;
    *total += status.st_size;
    return S_ISREG(status.st_mode);
}

static gint64 total_size(const GPtrArray *runs)
{
    gint64 total = 0;

    for (guint r = 0; r < runs->len; r++) {
        const MpRun *run = runs->pdata[r];

        for (guint i = 0; i < run->files->len; i++) {
            const MpRunFile *file = mp_run_file(run, i);

            if (!file->is_folder && !add_size(file->path, &total))
                return 0;
            for (guint c = 0; c < file->companions->len; c++)
                add_size(file->companions->pdata[c], &total);
        }
    }
    return total;
}

static void draw(MpProgressBar *bar)
{
    g_autofree char *done = mp_describe_cost((MpCost)bar->done, (MpUnit){ MP_BYTES, 0 });

    if (!bar->drawn)
        bar->total = total_size(bar->runs);
    bar->drawn = TRUE;
    if (bar->done > bar->total) {
        (void)fprintf(stderr, "\rreading %s\033[K", done);
        return;
    }

    double part = (double)bar->done / (double)MAX(bar->total, 1);
    g_autofree char *filled = g_strnfill((gsize)(part * BAR_COLUMNS), '#');
    (void)fprintf(stderr, "\rreading [%-*s] %3.0f%% %s\033[K", BAR_COLUMNS, filled, 100 * part,
                  done);
}

static void advance(gsize count, gpointer data)
{
    MpProgressBar *bar = data;
    gint64 now = g_get_monotonic_time();

    g_mutex_lock(&bar->lock);
    bar->done += (gint64)count;
    if (now >= bar->next_draw) {
        bar->next_draw = now + REDRAW_MICROSECONDS;
        draw(bar);
    }
    g_mutex_unlock(&bar->lock);
}

MpProgressBar *mp_progress_bar_new(const GPtrArray *runs, MpReadOptions *options)
{
    MpProgressBar *bar = g_new0(MpProgressBar, 1);

    bar->progress = (MpProgress){ advance, bar };
    bar->options = options;
    bar->runs = runs;
    bar->next_draw = g_get_monotonic_time() + FIRST_DRAW_MICROSECONDS;
    g_mutex_init(&bar->lock);
    if (mp_can_redraw_messages())
        options->progress = &bar->progress;
    return bar;
}

void mp_progress_bar_free(MpProgressBar *bar)
{
    if (bar->drawn)
        (void)fputs("\r\033[K", stderr);
    bar->options->progress = NULL;
    g_mutex_clear(&bar->lock);
    g_free(bar);
}
