/* The runner's steps as the user is told of them, for every command that has --run. */
#pragma once
#include "run/mp-isolation.h"
#include "run/mp-runner.h"

/* As mp_runner_new, and says which profiler it is. */
MpRunner *mp_run_start(const char *with, MpCommand *const *commands, gsize count,
                       const MpReadOptions *read, GError **error);

/* Fails if @run, the latest, of @command in @tree, used the working tree's code. */
gboolean mp_run_check_tree(const MpRunner *runner, const MpCommand *command, const MpProfile *run,
                           const MpTree *tree, const char *tree_name, GError **error);
