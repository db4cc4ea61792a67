/*
 * Finds runs that did not use their own tree's code, as when a script has an absolute path, or both
 * builds write to one folder. Such a comparison is of one program with itself, and always passes.
 */
#pragma once
#include "run/mp-git.h"

/* Times of day, as from g_get_real_time. */
typedef struct {
    gint64 start, end;
} MpTimeSpan;

/* Fails if @paths, the code of a run in @tree, has the working tree's copy of a file of @tree. */
gboolean mp_isolation_check_base(const GPtrArray *paths, const MpTree *tree, GError **error);

/* Fails if @paths, the code of a run in the working tree, has a file from the base's build. */
gboolean mp_isolation_check_new(const GPtrArray *paths, MpTimeSpan base_build, GError **error);
