#include "run/mp-command.h"

#include "run/mp-executable.h"
#include "run/mp-process.h"

#include <stdlib.h>
#include <unistd.h>

/* A word that starts with an operator. Quoted text is matched first, so that it is passed over. */
static const char SHELL_OPERATOR[] =
    "(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\.)(*SKIP)(*FAIL)|(?<=\\s)[0-9]?[|&;<>]";

static gboolean is_assignment(const char *word)
{
    return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", word, G_REGEX_RAW, 0);
}

/* Whether @path, which starts at a folder, leaves that folder. */
static gboolean leads_out(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    int depth = 0;

    for (char **part = parts; *part != NULL && depth >= 0; part++) {
        if (**part != '\0' && strcmp(*part, ".") != 0)
            depth += strcmp(*part, "..") == 0 ? -1 : 1;
    }
    return depth < 0;
}

/*
 * Returns: (nullable): the place in @tree of @path, if that is absolute and in the working tree.
 * The shell's name for the working tree may have symbolic links in it, and ".." may lead out again.
 */
static char *path_in_tree(const MpTree *tree, const char *path)
{
    g_autofree char *start = g_strdup(path);

    for (gsize end = 1; path[0] == '/' && end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        start[end] = '\0';

        g_autofree char *real = realpath(start, NULL);
        if (g_strcmp0(real, tree->repository->top) == 0 && !leads_out(path + end))
            return g_strconcat(tree->top->path, path + end, NULL);
        start[end] = path[end];
    }
    return NULL;
}

/* Moves the paths in @word, which may be a list such as PATH=a:b, to @tree if that has them. */
static void relocate(char **word, const MpTree *tree, gboolean even_if_missing)
{
    GString *result = g_string_new(NULL);

    for (const char *rest = *word;; rest++) {
        g_autofree char *part = g_strndup(rest, strcspn(rest, "=: "));
        g_autofree char *whole = g_strndup(rest, strcspn(rest, ":"));
        g_autofree char *moved = path_in_tree(tree, whole);
        const char *taken = moved != NULL ? whole : part;

        if (moved == NULL)
            moved = path_in_tree(tree, part);
        g_string_append(
            result, moved != NULL && (even_if_missing || access(moved, F_OK) == 0) ? moved : taken);
        rest += strlen(taken);
        if (*rest == '\0')
            break;
        g_string_append_c(result, *rest);
    }
    g_free(*word);
    *word = g_string_free(result, FALSE);
}

/* Otherwise "$PWD/prog" would measure the working tree twice, and always pass. */
static void place_in_tree(MpCommand *command, const MpTree *tree)
{
    g_autofree char *program = g_strdup(command->argv[0]);

    command->environment = mp_git_forget_repository(command->environment);
    relocate(command->argv, tree, TRUE);
    for (char **word = command->argv + 1; *word != NULL; word++)
        relocate(word, tree, FALSE);
    for (char **variable = command->environment; *variable != NULL; variable++)
        relocate(variable, tree, FALSE);

    /* An interpreter, as in ".venv/bin/python", is no part of the code that is compared. */
    g_autofree char *own = mp_command_find_program(command, command->argv[0]);
    g_autofree char *shared = g_canonicalize_filename(program, NULL);
    if (own == NULL && strchr(program, '/') != NULL && mp_is_interpreter(shared)) {
        g_free(command->argv[0]);
        command->argv[0] = g_steal_pointer(&shared);
    }
}

/* Sets the words of @command, unless it fails. */
static gboolean split(MpCommand *command, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(command->text, NULL, &words, &failure))
        return mp_fail(error, MP_ERROR_USAGE, "expected a command, found \"%s\": %s", command->text,
                       failure->code == G_SHELL_ERROR_EMPTY_STRING ? "it is empty"
                                                                   : "a quote is not closed");
    if (g_regex_match_simple(SHELL_OPERATOR, command->text, G_REGEX_RAW | G_REGEX_DOTALL, 0)) {
        g_autofree char *quoted = g_shell_quote(command->text);

        return mp_fail(error, MP_ERROR_USAGE,
                       "%s: no shell runs the command, so it cannot have a pipe, a list or a "
                       "redirection; give \"sh -c %s\"",
                       command->text, quoted);
    }

    char **word = words;
    for (; word[1] != NULL && is_assignment(*word); word++) {
        g_auto(GStrv) halves = g_strsplit(*word, "=", 2);

        command->environment = g_environ_setenv(command->environment, halves[0], halves[1], TRUE);
    }
    command->argv = g_strdupv(word);
    return TRUE;
}

MpCommand *mp_command_new(const char *text, const MpTree *tree, GError **error)
{
    g_autoptr(MpCommand) command = g_new(MpCommand, 1);
    g_autofree char *here = g_get_current_dir();

    *command = (MpCommand){ .text = g_strdup(text),
                            .environment = g_get_environ(),
                            .folder = g_strdup(tree != NULL ? tree->folder : here) };
    split(command, error);
    if (command->argv == NULL)
        return NULL;
    if (tree != NULL)
        place_in_tree(command, tree);
    command->environment = g_environ_setenv(command->environment, "PWD", command->folder, TRUE);
    return g_steal_pointer(&command);
}

void mp_command_free(MpCommand *command)
{
    g_free(command->text);
    g_strfreev(command->argv);
    g_strfreev(command->environment);
    g_free(command->folder);
    g_free(command);
}

gboolean mp_command_check_syntax(const char *text, GError **error)
{
    g_autoptr(MpCommand) command = text != NULL ? mp_command_new(text, NULL, error) : NULL;

    return text == NULL || command != NULL;
}

/* Not g_find_program_in_path, which knows only this process's folder and PATH. */
char *mp_command_find_program(const MpCommand *command, const char *name)
{
    const char *list = g_environ_getenv(command->environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(strchr(name, '/') != NULL ? "."
                                       : list != NULL            ? list
                                                                 : "/bin:/usr/bin",
                                       ":", -1);

    for (char **folder = folders; *folder != NULL; folder++) {
        g_autofree char *absolute = g_canonicalize_filename(*folder, command->folder);
        g_autofree char *path = g_build_filename(name[0] == '/' ? "/" : absolute, name, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Returns: (transfer full): @path with its last slash repeated, until it has @length bytes. */
static char *lengthen(const char *path, gsize length)
{
    GString *longer = g_string_new(path);
    const char *slash = strrchr(path, '/');

    while (slash != NULL && longer->len < length)
        g_string_insert_c(longer, slash - path, '/');
    return g_string_free(longer, FALSE);
}

/* These lengths decide how the stack is aligned, and so how many instructions strlen takes. */
void mp_commands_equalise(MpCommand *const *commands, gsize count)
{
    gsize longest_program = 0, longest_folder = 0;

    for (gsize i = 0; i < count; i++) {
        longest_program = MAX(longest_program, strlen(commands[i]->argv[0]));
        longest_folder = MAX(longest_folder, strlen(commands[i]->folder));
    }
    for (gsize i = 0; i < count; i++) {
        MpCommand *command = commands[i];
        g_autofree char *program = command->argv[0];
        g_autofree char *folder = lengthen(command->folder, longest_folder);

        command->argv[0] = lengthen(program, longest_program);
        command->environment = g_environ_setenv(command->environment, "PWD", folder, TRUE);
    }
}

gboolean mp_build(const char *text, const MpTree *tree, GError **error)
{
    G_GNUC_UNUSED g_autoptr(MpTemporary) signal_guard = mp_temporary_new(0, error);
    g_autoptr(MpCommand) command = signal_guard != NULL ? mp_command_new(text, tree, error) : NULL;

    /* What the tree lacks may be what the build makes, as in "cmake -B $PWD/build". */
    for (guint i = 0; command != NULL && tree != NULL && command->argv[i] != NULL; i++)
        relocate(&command->argv[i], tree, TRUE);
    return command != NULL &&
           mp_process_run(&(MpProcess){ text, command->argv, command->environment, command->folder,
                                        .may_leave_daemons = TRUE },
                          NULL, error);
}
