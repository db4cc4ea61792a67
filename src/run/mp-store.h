/*
 * The folder of --save. Every file appears whole and at once, and no two jobs choose one name for
 * different content, so any number of them can save at the same time, and folders can be merged.
 *
 *     20261230T070154Z-3fa9c1d2-base-001.prof    a run: the job's start and id, a role, a number
 *     commits/ID                                 a key file with the fields of an MpCommit
 *
 * A run's origin has its commit's id, which ends in MP_MODIFIED_SUFFIX if files had been changed.
 */
#pragma once
#include "model/mp-profile.h"
#include "run/mp-git.h"

#define MP_MODIFIED_SUFFIX "-dirty"

typedef struct {
    char *folder;
    char *prefix; /* of the paths of this job's runs */
    guint count;
    char *last_path; /* of the run that was saved last, or NULL */
} MpStore;

/* Makes @folder if it is not there. */
MpStore *mp_store_new(const char *folder, GError **error);
void mp_store_free(MpStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpStore, mp_store_free)

/* Saves @run, and sets its origin's commit. @commit may be NULL. @role is a word for the name. */
gboolean mp_store_add(MpStore *store, MpProfile *run, const MpCommit *commit, const char *role,
                      GError **error);

/* Returns: (transfer full): what the store in @folder knows of the commit @id. */
MpCommit *mp_store_read_commit(const char *folder, const char *id, GError **error);

/* Whether @path is a folder that runs have been saved in. */
gboolean mp_is_store(const char *path);

/* Returns: (transfer full): the paths of the runs in @folder, in the order of saving. */
GPtrArray *mp_store_list(const char *folder, GError **error);

/* The part of a run's @path that the runs of one job in one role share. */
MpText mp_store_series_of(const char *path);

/*
 * Puts @commits, which owns its MpCommit items, in order, oldest first. Removes those that cannot
 * be first-parent ancestors of the last, and returns how many those were.
 */
guint mp_commits_keep_line(GPtrArray *commits);
