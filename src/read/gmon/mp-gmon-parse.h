/* The first step in reading a gmon.out: from its bytes to bins and arcs that fit the program. */
#pragma once
#include "model/mp-gmon.h"
#include "symbols/mp-image.h"

/* The most bytes that a function has before its call to mcount. */
#define MP_GMON_MAX_PROLOGUE_BYTES 128

/* Whether @head starts a gmon.out of any layout, for any target. */
gboolean mp_gmon_recognise(MpText head);

/*
 * Reads @bytes, the file at @path, as written by a run of @image. @layout is usually MP_GMON_ANY.
 * Returns: (transfer full): the records. If @error is set, those before the damage.
 */
MpGmon *mp_gmon_parse(MpText bytes, const char *path, const MpImage *image, MpGmonLayout layout,
                      GError **error);

/* Fails, with MP_ERROR_INCOMPATIBLE, if the addresses in @gmon are clearly not those of @image. */
gboolean mp_gmon_verify(const MpGmon *gmon, const char *path, const MpImage *image, GError **error);

/* Whether @histogram has just the bins that glibc makes for its range. */
gboolean mp_gmon_is_glibc_histogram(const MpGmonHistogram *histogram, MpGmonTarget target);

/* If @gmon fits @image loaded at another address, moves its addresses to those of @image. */
gboolean mp_gmon_relocate(MpGmon *gmon, const MpImage *image);

/* Whether the callee at @address is in a shared library that was built with -pg. */
gboolean mp_gmon_is_in_library(const MpGmon *gmon, const MpImage *image, guint64 address);
