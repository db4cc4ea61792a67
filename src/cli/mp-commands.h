/* The subcommands. Each takes its own name as argv[0], and returns the exit status. */
#pragma once
#include <glib.h>

enum {
    MP_EXIT_OK = 0,
    MP_EXIT_REGRESSED = 1,
    MP_EXIT_ERROR = 2,
    MP_EXIT_INCONCLUSIVE = 3,
};

/* Runs the command that the program's name or its first argument chooses. */
int mp_commands_dispatch(int argc, char **argv, GError **error);

/* Where one sets @error, main prints it. */
int mp_command_report(int argc, char **argv, GError **error);
int mp_command_diff(int argc, char **argv, GError **error);
int mp_command_check(int argc, char **argv, GError **error);
int mp_command_history(int argc, char **argv, GError **error);
int mp_command_mprof(int argc, char **argv, GError **error);
int mp_command_gprof(int argc, char **argv, GError **error);
