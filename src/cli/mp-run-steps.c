#include "cli/mp-run-steps.h"

#include "cli/mp-destination.h"
#include "cli/mp-run-status.h"

MpRunner *mp_run_start(const char *with, MpCommand *const *commands, gsize count,
                       const MpReadOptions *read, GError **error)
{
    MpRunner *runner = mp_runner_new(with, commands, count, read, error);

    if (runner != NULL) {
        mp_status_clear();
        mp_print_message("measuring with %s", mp_runner_describe(runner));
    }
    return runner;
}

gboolean mp_run_check_tree(const MpRunner *runner, const MpCommand *command, const MpProfile *run,
                           const MpTree *tree, const char *tree_name, GError **error)
{
    g_autoptr(GPtrArray) code = mp_runner_list_code(runner, command, run);

    if (mp_isolation_check_base(code, tree, error))
        return TRUE;
    g_prefix_error(error, "in %s: ", tree_name);
    return FALSE;
}
