#include "cli/mp-commands.h"

#include "base/mp-error.h"

int mp_command_check(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    mp_fail(error, MP_ERROR_USAGE, "%s is not implemented", argv[0]);
    return MP_EXIT_ERROR;
}
