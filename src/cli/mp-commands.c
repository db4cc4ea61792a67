#include "cli/mp-commands.h"

#include "base/mp-error.h"

#include <getopt.h>
#include <string.h>

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv, GError **error);
    gboolean is_compatibility_mode; /* a link with this name runs it */
} Command;

static const Command COMMANDS[] = {
    { "diff", mp_command_diff, FALSE },       { "check", mp_command_check, FALSE },
    { "history", mp_command_history, FALSE }, { "mprof", mp_command_mprof, TRUE },
    { "gprof", mp_command_gprof, TRUE },
};

/* Cross toolchains put their target first, as in arm-none-eabi-gprof. */
static gboolean is_called(const char *program, const char *name)
{
    g_autofree char *base = g_path_get_basename(program);
    const char *dash = strrchr(base, '-');

    return strcmp(dash != NULL ? dash + 1 : base, name) == 0;
}

static const Command *find_command(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    }
    return NULL;
}

/* After options are parsed, argv[optind] is the first operand. */
static void explain_late_subcommand(int argc, char **argv, GError **error)
{
    const char *operand = optind < argc ? argv[optind] : "";

    if (find_command(operand) == NULL || g_file_test(operand, G_FILE_TEST_EXISTS))
        return;
    g_clear_error(error);
    mp_fail(error, MP_ERROR_USAGE,
            "a subcommand goes before the options, as in \"mprofc %s OPTION...\"", operand);
}

int mp_commands_dispatch(int argc, char **argv, GError **error)
{
    const Command *named = argc > 1 ? find_command(argv[1]) : NULL;

    for (gsize i = 0; argc > 0 && i < G_N_ELEMENTS(COMMANDS); i++) {
        if (COMMANDS[i].is_compatibility_mode && is_called(argv[0], COMMANDS[i].name))
            return COMMANDS[i].run(argc, argv, error);
    }
    if (named != NULL)
        return named->run(argc - 1, argv + 1, error);

    int status = mp_command_report(argc, argv, error);
    if (status == MP_EXIT_ERROR)
        explain_late_subcommand(argc, argv, error);
    return status;
}
