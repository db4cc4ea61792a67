/*
 * A tree is a repository of its own, which borrows the user's objects and has a copy of the tags,
 * so that a build can run `git describe`. Its files are written by the user's repository, through
 * another index, so that filters such as LFS and the fetching of a partial clone work as usual.
 */
#include "run/mp-git.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

/* Where git runs. */
typedef struct {
    const char *folder;  /* or NULL */
    const char *git_dir; /* or NULL for the one that git finds */
    char **environment;  /* or NULL */
} Place;

static const char COMMIT_FORMAT[] = "--format=%H%n%P%n%ct%n%s";

char **mp_git_forget_repository(char **environment)
{
    static const char *const NAMES[] = {
        "GIT_DIR",        "GIT_WORK_TREE", "GIT_INDEX_FILE",
        "GIT_COMMON_DIR", "GIT_PREFIX",    "GIT_OBJECT_DIRECTORY"
    };

    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
        environment = g_environ_unsetenv(environment, NAMES[i]);
    return environment;
}

/* Returns: (transfer full): the standard output of git, without its last newline. */
G_GNUC_NULL_TERMINATED static char *git(const Place *place, GError **error, ...)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    va_list words;

    g_strv_builder_add_many(builder, "git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null",
                            "-c", "core.fsmonitor=", NULL);
    if (place->git_dir != NULL)
        g_strv_builder_add_many(builder, "--git-dir", place->git_dir, "--work-tree=.", NULL);
    va_start(words, error);
    for (const char *word; (word = va_arg(words, const char *)) != NULL;)
        g_strv_builder_add(builder, word);
    va_end(words);

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(place->folder, argv, place->environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                      &output, &complaint, &status, error))
        return NULL;
    if (status != 0) {
        mp_fail(error, MP_ERROR_IO, "git: %s", g_strdelimit(g_strstrip(complaint), "\n", ' '));
        return NULL;
    }
    if (g_str_has_suffix(output, "\n"))
        output[strlen(output) - 1] = '\0';
    return g_steal_pointer(&output);
}

/* Takes the @output of git, and returns whether there was any. */
static gboolean succeeded(char *output)
{
    gboolean any = output != NULL;

    g_free(output);
    return any;
}

static const Place HERE = { 0 };

MpRepository *mp_repository_open(GError **error)
{
    g_autofree char *text = git(&HERE, error, "rev-parse", "--show-toplevel", "--show-prefix",
                                "--absolute-git-dir", "--is-shallow-repository", NULL);
    if (text == NULL)
        return NULL;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (g_strv_length(lines) != 4) {
        mp_fail(error, MP_ERROR_USAGE, "the path of the repository has a newline in it");
        return NULL;
    }

    MpRepository *repository = g_new(MpRepository, 1);
    *repository = (MpRepository){ g_strdup(lines[0]), g_strdup(lines[1]), g_strdup(lines[2]),
                                  strcmp(lines[3], "true") == 0 };
    return repository;
}

void mp_repository_free(MpRepository *repository)
{
    g_free(repository->top);
    g_free(repository->prefix);
    g_free(repository->git_dir);
    g_free(repository);
}

void mp_commit_free(MpCommit *commit)
{
    g_free(commit->id);
    g_free(commit->parent);
    g_free(commit->subject);
    g_free(commit);
}

static void fail_unknown(const MpRepository *repository, const char *revision, GError **error)
{
    g_autofree char *remote = g_strconcat("refs/remotes/origin/", revision, NULL);
    g_autofree char *name = g_strndup(revision, strcspn(revision, "^~"));

    if (succeeded(git(&HERE, NULL, "show-ref", "--verify", remote, NULL)))
        mp_fail(error, MP_ERROR_USAGE, "%s: no such commit; did you mean origin/%s?", revision,
                revision);
    else if (!repository->is_shallow)
        mp_fail(error, MP_ERROR_USAGE, "%s: no such commit", revision);
    else if (strcmp(name, revision) != 0 || strstr(revision, "..") != NULL)
        mp_fail(error, MP_ERROR_USAGE,
                "%s: not in this shallow clone; fetch more history, with `git fetch --deepen=N` or "
                "`git fetch --unshallow --tags`, or raise the CI job's fetch-depth or GIT_DEPTH",
                revision);
    else
        mp_fail(error, MP_ERROR_USAGE,
                "%s: not in this shallow clone; run `git fetch --depth=1 origin %s`, and name "
                "FETCH_HEAD",
                revision, revision);
}

/* @limit is an option of git log. */
static GPtrArray *list_commits(const MpRepository *repository, const char *revisions,
                               const char *limit, GError **error)
{
    g_autofree char *text =
        git(&HERE, error, "log", "--no-show-signature", "--encoding=UTF-8", "--first-parent",
            "--reverse", COMMIT_FORMAT, limit, "--end-of-options", revisions, "--", NULL);
    if (text == NULL)
        return NULL;

    GPtrArray *commits = g_ptr_array_new_with_free_func((GDestroyNotify)mp_commit_free);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *count = NULL;
    for (guint i = 0, n_lines = g_strv_length(lines); i + 4 <= n_lines; i += 4) {
        MpCommit *commit = g_new(MpCommit, 1);
        const char *parents = lines[i + 1];

        if (i == 0 && !repository->is_shallow)
            count = git(&HERE, NULL, "rev-list", "--count", "--first-parent", lines[0], "--", NULL);
        *commit = (MpCommit){
            .id = g_strdup(lines[i]),
            .parent = parents[0] != '\0' ? g_strndup(parents, strcspn(parents, " ")) : NULL,
            .time = g_ascii_strtoll(lines[i + 2], NULL, 10),
            .subject = g_utf8_make_valid(lines[i + 3], -1),
            .depth = count != NULL ? g_ascii_strtoll(count, NULL, 10) + commits->len : 0,
        };
        g_ptr_array_add(commits, commit);
    }
    return commits;
}

GPtrArray *mp_repository_list(const MpRepository *repository, const char *range, GError **error)
{
    GPtrArray *commits = list_commits(repository, range, "--max-count=-1", NULL);

    if (commits == NULL)
        fail_unknown(repository, range, error);
    return commits;
}

MpCommit *mp_repository_find(const MpRepository *repository, const char *revision, GError **error)
{
    g_autofree char *object =
        git(&HERE, NULL, "rev-parse", "--verify", "--quiet", "--end-of-options", revision, NULL);
    g_autofree char *peeled = g_strconcat(object != NULL ? object : "", "^{commit}", NULL);
    g_autoptr(GPtrArray) commits =
        object != NULL ? list_commits(repository, peeled, "--max-count=1", NULL) : NULL;

    if (commits != NULL && commits->len == 1)
        return g_ptr_array_steal_index(commits, 0);
    fail_unknown(repository, revision, error);
    return NULL;
}

MpCommit *mp_repository_head(const MpRepository *repository, GError **error)
{
    g_autofree char *changes =
        git(&HERE, error, "status", "--porcelain", "--untracked-files=no", NULL);
    MpCommit *head = changes != NULL ? mp_repository_find(repository, "HEAD", error) : NULL;

    if (head != NULL)
        head->is_modified = changes[0] != '\0';
    return head;
}

/* One repository to check out: the user's, or a submodule. */
typedef struct {
    char *git_dir;
    char *working_tree; /* the user's; it may not exist */
    char *commit;
    char *folder; /* in the temporary tree */
} Checkout;

static void free_checkout(gpointer data)
{
    Checkout *checkout = data;

    g_free(checkout->git_dir);
    g_free(checkout->working_tree);
    g_free(checkout->commit);
    g_free(checkout->folder);
    g_free(checkout);
}

static gboolean write_line(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, ".git", name, NULL);
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    return text[0] == '\0' ||
           g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static gboolean init_repository(const Place *source, const char *commit, GError **error)
{
    const Place own = { source->folder, NULL, source->environment };
    g_autofree char *text = git(source, error, "rev-parse", "--show-object-format", "--git-path",
                                "objects", "--git-path", "shallow", NULL);
    g_auto(GStrv) facts = g_strsplit(text != NULL ? text : "", "\n", 3);
    g_autofree char *tags = text == NULL
                                ? NULL
                                : git(source, error, "for-each-ref",
                                      "--format=%(objectname) %(refname)", "refs/tags", NULL);
    g_autofree char *shallow = NULL;

    if (tags == NULL)
        return FALSE;
    g_file_get_contents(facts[2], &shallow, NULL, NULL);
    return succeeded(git(&own, error, "init", "--quiet", "--template=", "--object-format", facts[0],
                         NULL)) &&
           write_line(own.folder, "objects/info/alternates", facts[1], error) &&
           write_line(own.folder, "shallow", shallow != NULL ? g_strchomp(shallow) : "", error) &&
           write_line(own.folder, "packed-refs", tags, error) &&
           succeeded(git(&own, error, "update-ref", "--no-deref", "HEAD", commit, NULL));
}

static gboolean write_files(const Place *source, const char *commit, GError **error)
{
    g_autofree char *index = g_build_filename(source->folder, ".git", "index", NULL);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(source->environment), "GIT_INDEX_FILE", index, TRUE);

    return succeeded(git(&(Place){ source->folder, source->git_dir, environment }, error, "-c",
                         "core.splitIndex=false", "-c", "core.sparseCheckout=false", "read-tree",
                         "--no-recurse-submodules", "--reset", "-u", commit, NULL));
}

/* Returns: (nullable): where git keeps the submodule @name, which was at @working_tree. */
static char *find_submodule(const Place *parent, const char *name, const char *working_tree)
{
    g_autofree char *link = g_build_filename(working_tree, ".git", NULL);
    g_autofree char *in_modules = g_strconcat("modules/", name, NULL);
    char *found = git(parent, NULL, "rev-parse", "--resolve-git-dir", link, NULL);

    if (found == NULL)
        found = git(parent, NULL, "rev-parse", "--git-path", in_modules, NULL);
    if (found != NULL && !g_file_test(found, G_FILE_TEST_IS_DIR))
        g_clear_pointer(&found, g_free);
    return found;
}

/* A submodule that the user has left empty is left empty here too. */
static gboolean add_submodule(const Place *source, const Checkout *parent, const char *name,
                              const char *path, GPtrArray *checkouts, GError **error)
{
    g_autofree char *entry =
        git(source, NULL, "--literal-pathspecs", "ls-tree", parent->commit, "--", path, NULL);
    MpText rest = mp_text(entry != NULL ? entry : "");
    if (!mp_text_take_prefix(&rest, "160000 commit "))
        return TRUE;

    g_autofree char *commit = mp_text_dup(mp_text_take_field(&rest, '\t'));
    g_autofree char *working_tree = g_build_filename(parent->working_tree, path, NULL);
    g_autofree char *git_dir = find_submodule(source, name, working_tree);
    if (git_dir == NULL)
        return g_file_test(working_tree, G_FILE_TEST_IS_DIR) ||
               mp_fail(error, MP_ERROR_IO,
                       "%s: commit %.12s has this submodule, which was never cloned here; check "
                       "that commit out once, and run `git submodule update --init --recursive`",
                       working_tree, parent->commit);
    if (!succeeded(git(&(Place){ source->folder, git_dir, source->environment }, NULL, "cat-file",
                       "-e", commit, NULL)))
        return mp_fail(error, MP_ERROR_IO,
                       "%s: the submodule lacks a commit; run `git -C %s fetch origin %s`",
                       working_tree, working_tree, commit);

    Checkout *checkout = g_new(Checkout, 1);
    *checkout =
        (Checkout){ g_steal_pointer(&git_dir), g_steal_pointer(&working_tree),
                    g_steal_pointer(&commit), g_build_filename(parent->folder, path, NULL) };
    g_ptr_array_add(checkouts, checkout);
    return TRUE;
}

/* Adds its submodules to @checkouts. */
static gboolean check_out(const Checkout *checkout, GPtrArray *checkouts, GError **error)
{
    g_auto(GStrv) environment = mp_git_forget_repository(g_get_environ());
    const Place source = { checkout->folder, checkout->git_dir, environment };

    if (!init_repository(&source, checkout->commit, error) ||
        !write_files(&source, checkout->commit, error))
        return FALSE;

    g_autofree char *text = git(&source, NULL, "config", "--file", ".gitmodules", "--name-only",
                                "--get-regexp", "^submodule\\..*\\.path$", NULL);
    g_auto(GStrv) keys = g_strsplit(text != NULL ? text : "", "\n", -1);
    for (char **key = keys; *key != NULL; key++) {
        g_autofree char *path = git(&source, error, "config", "--file", ".gitmodules", *key, NULL);

        *strrchr(*key, '.') = '\0';
        if (path == NULL ||
            !add_submodule(&source, checkout, strchr(*key, '.') + 1, path, checkouts, error))
            return FALSE;
    }
    return TRUE;
}

MpTree *mp_tree_new(const MpRepository *repository, const MpCommit *commit, GError **error)
{
    MpTemporary *top = mp_temporary_new(strlen(repository->top), error);
    if (top == NULL)
        return NULL;

    g_autoptr(MpTree) tree = g_new(MpTree, 1);
    g_autofree char *folder = g_build_filename(top->path, repository->prefix, NULL);
    *tree = (MpTree){ repository, top, g_canonicalize_filename(folder, NULL) };

    g_autoptr(GPtrArray) checkouts = g_ptr_array_new_with_free_func(free_checkout);
    Checkout *first = g_new(Checkout, 1);
    *first = (Checkout){ g_strdup(repository->git_dir), g_strdup(repository->top),
                         g_strdup(commit->id), g_strdup(top->path) };
    g_ptr_array_add(checkouts, first);
    for (guint i = 0; i < checkouts->len; i++) {
        if (!check_out(checkouts->pdata[i], checkouts, error))
            return NULL;
    }

    /* The working folder may be a build folder, which is in no commit. */
    if (g_mkdir_with_parents(tree->folder, 0777) == 0)
        return g_steal_pointer(&tree);
    mp_fail_errno(error, tree->folder, "make the folder", errno);
    return NULL;
}

void mp_tree_free(MpTree *tree)
{
    mp_temporary_free(tree->top);
    g_free(tree->folder);
    g_free(tree);
}
