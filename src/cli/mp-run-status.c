#include "cli/mp-run-status.h"

#include "cli/mp-destination.h"
#include "run/mp-process.h"

#include <stdio.h>

enum {
    LOG_INTERVAL_MICROSECONDS = 15000000
};

static gboolean is_drawn;
static gint64 last_logged;

void mp_status_show(gboolean notable, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (mp_can_redraw_messages()) {
        g_autofree char *escaped = mp_escaped(text, MP_ESCAPE_TERMINAL);

        /* With wrapping off, a long line is cut, and so can still be replaced. */
        (void)fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h\r", escaped);
        is_drawn = TRUE;
    } else if (notable || g_get_monotonic_time() > last_logged + LOG_INTERVAL_MICROSECONDS) {
        mp_print_message("%s", text);
        last_logged = g_get_monotonic_time();
    }
}

void mp_status_clear(void)
{
    if (is_drawn)
        (void)fputs("\r\033[K", stderr);
    is_drawn = FALSE;
    last_logged = g_get_monotonic_time();
}

void mp_status_show_output(GError *error)
{
    char *end =
        error != NULL && error->domain == MP_PROCESS_ERROR ? strchr(error->message, '\n') : NULL;

    mp_status_clear();
    if (end == NULL)
        return;
    *end = '\0';

    g_auto(GStrv) lines = g_strsplit(end + 1, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        mp_print_message("| %s", g_strdelimit(g_strchomp(*line), "\t", ' '));
}
