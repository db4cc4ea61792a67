/*
 * Temporary folders that Ctrl-C does not leave behind. While one exists, a signal that would end
 * the process is only noted: the running child is ended, no other starts, and so every caller
 * returns with an error. When the last folder has been removed, the signal takes effect.
 */
#pragma once
#include "base/mp-error.h"

typedef struct {
    char *path; /* absolute, with no symbolic link in it */
} MpTemporary;

/* A new folder in $TMPDIR. Its path has @length bytes, if that is possible and not 0. */
MpTemporary *mp_temporary_new(gsize length, GError **error);

/* Removes the folder. After a signal, the call for the last folder does not return. */
void mp_temporary_free(MpTemporary *temporary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpTemporary, mp_temporary_free)

/* Whether a signal has come. A caller that goes on after failures must then stop. */
gboolean mp_is_interrupted(void);

/* Removes @path and all that is under it, even if read-only. Links are not followed. */
void mp_remove_tree(const char *path);
