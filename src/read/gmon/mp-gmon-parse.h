/* The first step in reading a gmon.out: from its bytes to bins and arcs. */
#pragma once
#include "model/mp-gmon.h"
#include "symbols/mp-image.h"

/* Whether @head starts a gmon.out of any layout, for any target. */
gboolean mp_gmon_recognise(MpText head);

/*
 * Reads @bytes, the file at @path, as written by a run of @image. @layout is usually MP_GMON_ANY.
 * Returns: (transfer full): the records. If @error is set, those before the damage.
 */
MpGmon *mp_gmon_parse(MpText bytes, const char *path, const MpImage *image, MpGmonLayout layout,
                      GError **error);
