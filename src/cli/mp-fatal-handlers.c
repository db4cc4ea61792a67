#include "cli/mp-fatal-handlers.h"

#include "base/mp-output.h"
#include "browse/mp-terminal.h"
#include "cli/mp-commands.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* GLib has no other way to say that an allocation failed, and would abort after this. */
static void end_on_fatal_error(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                               const char *message, gpointer data G_GNUC_UNUSED)
{
    const char *failure = strstr(message, "failed to allocate");

    mp_output_remove_temporary();
    mp_terminal_restore();
    if (failure != NULL)
        (void)fprintf(stderr, "mprofc: out of memory: %s\n", failure);
    else
        (void)fprintf(stderr, "mprofc: %s\n", message);
    _exit(MP_EXIT_ERROR);
}

/* The handler has been reset by now, so the parent sees the signal as usual. */
static void end_on_signal(int number)
{
    mp_output_remove_temporary();
    (void)raise(number);
}

void mp_install_fatal_handlers(void)
{
    static const int SIGNALS[] = { SIGHUP, SIGINT, SIGTERM };
    const struct sigaction action = { .sa_handler = end_on_signal, .sa_flags = (int)SA_RESETHAND };

    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      end_on_fatal_error, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction inherited;

        if (sigaction(SIGNALS[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}
