#include "base/mp-memory.h"
#include "cli/mp-commands.h"
#include "cli/mp-destination.h"
#include "cli/mp-fatal-handlers.h"

#include <signal.h>

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    /* As errors from write, these let a temporary file be removed and the verdict stand. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    /* If the parent left this ignored, perf's exit status would be lost. */
    (void)signal(SIGCHLD, SIG_DFL);
    mp_install_fatal_handlers();
    mp_memory_prepare_heap();

    int status = mp_commands_dispatch(argc, argv, &error);
    if (error != NULL)
        mp_print_message("%s", error->message);
    return status;
}
