/* The error domain, and messages that say where in an input something went wrong. */
#pragma once
#include "base/mp-text.h"

#define MP_ERROR (mp_error_quark())
GQuark mp_error_quark(void);

typedef enum {
    MP_ERROR_IO,           /* the system refused */
    MP_ERROR_MALFORMED,    /* a known format, but damaged: --keep-going may skip it */
    MP_ERROR_UNRECOGNISED, /* not a profile */
    MP_ERROR_UNSUPPORTED,  /* a profile, or an archive, in a format that is not read */
    MP_ERROR_COMPRESSED,   /* data compressed in a way that is not read */
    MP_ERROR_EMPTY,        /* an input of no bytes */
    MP_ERROR_TOO_LARGE,    /* past a stated maximum, or a sum past 2^63-1 */
    MP_ERROR_INCOMPATIBLE, /* inputs that do not go together */
    MP_ERROR_USAGE,        /* the command line */
} MpError;

/* A place in an input: a line counted from 1, or where @line is 0, a byte offset. */
typedef struct {
    const char *path;
    gsize line;
    guint64 offset;
} MpPosition;

/* Every function here returns FALSE, so that a caller can set and return in one statement. */
gboolean mp_fail(GError **error, MpError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "PATH:LINE: MESSAGE", or "PATH: byte OFFSET: MESSAGE". */
gboolean mp_fail_at(GError **error, MpError code, MpPosition at, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* MP_ERROR_MALFORMED: `run.folded:7: expected a cost, found "-3"`. @found is cut to fit. */
gboolean mp_fail_expected(GError **error, MpPosition at, const char *expected, MpText found);

/* MP_ERROR_TOO_LARGE: costs or calls that add up past 2^63-1 at @at. */
gboolean mp_fail_overflow(GError **error, MpPosition at);

/* MP_ERROR_IO: "PATH: cannot ACTION: REASON", with the reason for @number, an errno. */
gboolean mp_fail_errno(GError **error, const char *path, const char *action, int number);
