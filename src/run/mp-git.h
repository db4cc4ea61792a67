/* Commits, and trees to build them in. The user's files, index and branches are never changed. */
#pragma once
#include "run/mp-temporary.h"

typedef struct {
    char *id;     /* in full */
    char *parent; /* the id of the first parent; NULL for none, or at the end of a shallow clone */
    char *subject;
    gint64 time;  /* of committing, in seconds since 1970 */
    gint64 depth; /* first-parent commits up to and including this one; 0 in a shallow clone */
    gboolean is_modified; /* it is HEAD, and stands for a working tree whose files differ */
} MpCommit;

void mp_commit_free(MpCommit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpCommit, mp_commit_free)

/* The repository that the working folder is in. */
typedef struct {
    char *top;    /* of the working tree */
    char *prefix; /* from there to the working folder: "" or "src/" */
    char *git_dir;
    gboolean is_shallow;
} MpRepository;

MpRepository *mp_repository_open(GError **error);
void mp_repository_free(MpRepository *repository);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpRepository, mp_repository_free)

/* In a shallow clone, the errors of these two say what to fetch. */
MpCommit *mp_repository_find(const MpRepository *repository, const char *revision, GError **error);

/* Returns: (transfer full): an MpCommit for each first-parent commit of @range, oldest first. */
GPtrArray *mp_repository_list(const MpRepository *repository, const char *range, GError **error);

/* HEAD, with is_modified set if a tracked file has changed. */
MpCommit *mp_repository_head(const MpRepository *repository, GError **error);

/* A commit, checked out with its submodules in a temporary folder. */
typedef struct {
    const MpRepository *repository;
    MpTemporary *top; /* its path is as long as that of the working tree, where it can be */
    char *folder;     /* what the working folder is in the working tree */
} MpTree;

/* @repository must outlive the tree. */
MpTree *mp_tree_new(const MpRepository *repository, const MpCommit *commit, GError **error);
void mp_tree_free(MpTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpTree, mp_tree_free)

/* Takes and returns @environment, less the variables that tie git to the user's repository. */
char **mp_git_forget_repository(char **environment);
