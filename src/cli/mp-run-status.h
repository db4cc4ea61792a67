/* Tells on standard error how the runs are going. */
#pragma once
#include <glib.h>

/*
 * On a terminal, this is one line that the next replaces. In a log, it is a line of its own, which
 * is left out if it comes soon after the last and is not @notable.
 */
void mp_status_show(gboolean notable, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Call it before anything else is printed. */
void mp_status_clear(void);

/* If @error, which may be NULL, holds the end of a program's output, prints that and removes it. */
void mp_status_show_output(GError *error);
