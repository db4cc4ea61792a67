/* Runs, and the files that they are read from. */
#pragma once
#include "base/mp-text.h"

typedef struct MpReader MpReader;

/* A file that is given to a reader, or a folder that a reader takes as a whole. */
typedef struct {
    char *path;
    const MpReader *reader; /* NULL if that is not known before reading, as for a pipe */
    gboolean is_folder;
    GPtrArray *companions; /* paths, owned: the other files that the reader reads with this one */
    char *executable;      /* the program whose addresses it holds, or NULL */
    const char *metric;    /* the default metric, if the name that was given implies one */
    gboolean is_implied;   /* it was not named, but another operand stands for it */
    gboolean is_profile;   /* once it is loaded: it was read, and not skipped */

    /*
     * Files with equal @run_key are one run, wherever they are on the command line. If that run has
     * a file with this @part_key already, another run starts. Either key may be NULL.
     */
    char *run_key, *part_key;
    gboolean read_together; /* it becomes a companion of the first file with its @run_key */
    gboolean continues;     /* an earlier file of its run has its @run_key */
} MpRunFile;

/* One execution of a program. The profiles of its files are summed. */
typedef struct {
    char *name;
    GPtrArray *files;   /* MpRunFile, owned */
    gboolean is_folder; /* they are all of a folder's files, so some may not be profiles */
    guint n_read;       /* once it is loaded: how many files were profiles, and did not continue */
} MpRun;

MpRunFile *mp_run_file_new(const char *path, const MpReader *reader);
void mp_run_file_free(MpRunFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpRunFile, mp_run_file_free)

/* Takes @file, which may be NULL. */
MpRun *mp_run_new(const char *name, MpRunFile *file);
void mp_run_free(MpRun *run);

static inline MpRunFile *mp_run_file(const MpRun *run, guint index)
{
    return g_ptr_array_index(run->files, index);
}

/* Whether two paths, either of which may be NULL, lead to one file or folder. */
gboolean mp_same_file(const char *first, const char *second);

/* Returns: (transfer full): the path of @name in @folder, or else of a compressed copy there. */
char *mp_path_in_folder(const char *folder, const char *name);

/* Drops ".gz" or ".zst" from the end of @name. */
void mp_take_compression_suffix(MpText *name);
