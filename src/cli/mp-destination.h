/* Where a command's result goes: a file, a pager or standard output. */
#pragma once
#include "cli/mp-options.h"
#include "read/mp-runs.h"
#include "write/mp-writers.h"

typedef struct {
    const char *format; /* or NULL */
    GPtrArray *paths;   /* of each --output, where "-" is standard output; or NULL */
    gboolean no_pager;
} MpDestinationOptions;

typedef struct {
    const char *path; /* NULL for standard output */
    const MpWriter *writer;
    gboolean no_pager;
} MpDestination;

/*
 * Returns: (transfer full): an MpDestination for each --output, or one for standard output.
 * --format chooses the writer of a single output; of several, only of those with no known
 * extension.
 */
GArray *mp_destinations_new(const MpDestinationOptions *options, MpWriterUse use,
                            const MpWriter *fallback, GError **error);

/*
 * Fails if an output would replace a file that @runs or @read name, or would be read as a part of
 * one of their folders. Only a saved profile may be replaced, by a sum that loses nothing of it.
 * Call it before reading with NULL for @result, and afterwards with the profile that is reported.
 */
gboolean mp_destinations_check(const GArray *destinations, const GPtrArray *runs,
                               const MpReadOptions *read, const MpProfile *result, GError **error);

/* Fails if an output would replace @input, which may be NULL. */
gboolean mp_destinations_check_input(const GArray *destinations, const char *input, GError **error);

/* For --run. It also fails if a new file cannot be made, which would waste a long measurement. */
gboolean mp_destinations_check_before_run(const GArray *destinations, const MpReadOptions *read,
                                          GError **error);

/* Writes the result to @out. */
typedef gboolean (*MpWriteFunc)(const MpWriter *writer, MpOutput *out, gpointer data,
                                GError **error);

/*
 * Calls @write for each destination. No file is replaced until all have been written. Afterwards
 * @warnings go to standard error, unless the result has shown them on standard output.
 */
gboolean mp_destinations_emit(const GArray *destinations, const GPtrArray *warnings,
                              MpWriteFunc write, gpointer data, GError **error);

/* "mprofc: ..." on standard error. */
void mp_print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
void mp_print_warnings(const GPtrArray *warnings);

/* Whether standard error is a terminal on which a line can be replaced. */
gboolean mp_can_redraw_messages(void);
