/* What a reader of a report should know before believing it. */
#pragma once
#include <glib.h>

typedef struct {
    char *code;    /* for programs, such as "cut-short" */
    char *message; /* one line for people: lower case first, no full stop */
} MpWarning;

/* The warning that explains why a profile has no cost in it. Sums that have cost drop it. */
#define MP_WARNING_NO_COST "no-cost"

/* Returns: (transfer full): an array that owns its MpWarning items. */
GPtrArray *mp_warnings_new(void);

/* Adds a warning, unless the same one is there. */
void mp_warn(GPtrArray *warnings, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);

void mp_warnings_extend(GPtrArray *warnings, const GPtrArray *more);

/* Returns: (transfer full): the messages, for people. Three or more of one code make one line. */
GPtrArray *mp_warnings_lines(const GPtrArray *warnings);

gboolean mp_warnings_contain(const GPtrArray *warnings, const char *code);
void mp_warnings_remove(GPtrArray *warnings, const char *code);
