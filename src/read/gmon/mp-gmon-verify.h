/* Nothing in a gmon.out names the program that wrote it, so its addresses have to show that. */
#pragma once
#include "model/mp-gmon.h"
#include "symbols/mp-image.h"

/* Fails, with MP_ERROR_INCOMPATIBLE, if @gmon, read from @path, is clearly not of @image. */
gboolean mp_gmon_verify(const MpGmon *gmon, const char *path, const MpImage *image, GError **error);

/* Whether @histogram has just the bins that glibc makes for its range. */
gboolean mp_gmon_is_glibc_histogram(const MpGmonHistogram *histogram, MpGmonTarget target);
