/* A user's command, split into words and placed in a tree. No shell ever sees it. */
#pragma once
#include "run/mp-git.h"

typedef struct {
    char *text; /* as it was typed */
    char **argv;
    char **environment;
    char *folder; /* where it runs */
} MpCommand;

/*
 * With a NULL @tree, it runs in the working folder. Otherwise, paths into the working tree lead to
 * the files that @tree has by now, so make the command after the tree has been built.
 */
MpCommand *mp_command_new(const char *text, const MpTree *tree, GError **error);
void mp_command_free(MpCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpCommand, mp_command_free)

/* Finds a mistake in @text, which may be NULL, without waiting for a build. */
gboolean mp_command_check_syntax(const char *text, GError **error);

/* Returns: (transfer full) (nullable): the absolute path of the program that @name would start. */
char *mp_command_find_program(const MpCommand *command, const char *name);

/* Adds slashes to the paths of the programs and folders, so that all @commands have one length. */
void mp_commands_equalise(MpCommand *const *commands, gsize count);

/* Runs @text in @tree, or with NULL in the working folder. An error has the end of its output. */
gboolean mp_build(const char *text, const MpTree *tree, GError **error);
