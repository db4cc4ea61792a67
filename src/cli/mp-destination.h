/* Where a command's result goes: a file, a pager or standard output. */
#pragma once
#include "cli/mp-options.h"
#include "read/mp-runs.h"
#include "write/mp-writers.h"

typedef struct {
    const char *format; /* or NULL */
    GPtrArray *paths;   /* of each --output, where "-" is standard output; or NULL */
    const char *path;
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

/* Writes the result to @out. */
typedef gboolean (*MpWriteFunc)(const MpWriter *writer, MpOutput *out, gpointer data,
                                GError **error);

/*
 * Calls @write for each destination. No file is replaced until all have been written. Afterwards
 * @warnings go to standard error, unless the result has shown them on standard output.
 */
gboolean mp_destinations_emit(const GArray *destinations, const GPtrArray *warnings,
                              MpWriteFunc write, gpointer data, GError **error);

/* OLD */
/*
 * Fails if --output names a file of @runs, unless a profile is being saved over its own kind; or
 * has the extension of a format that @traits, the writer chosen, is not.
 */
gboolean mp_destination_check(const MpDestinationOptions *options, const MpWriter *traits,
                              const GPtrArray *runs, GError **error);

/* Fails if --output names @input, a file other than a run that is read; it may be NULL. */
gboolean mp_destination_spares(const MpDestinationOptions *options, const char *input,
                               GError **error);

/* Writes the result to @out. */
typedef gboolean (*MpEmitFunc)(MpOutput *out, gpointer data, GError **error);

/*
 * Has @emit write to the destination, whole or not at all. Only the flags of @traits are looked
 * at. Afterwards @warnings go to standard error, unless the result has just shown them there.
 */
gboolean mp_destination_emit(const MpDestinationOptions *options, const MpWriter *traits,
                             const GPtrArray *warnings, MpEmitFunc emit, gpointer data,
                             GError **error);

/* As mp_destination_emit, for a report. */
gboolean mp_destination_write_report(const MpDestinationOptions *options, const MpWriter *writer,
                                     MpReport *report, GError **error);

/* "mprofc: ..." on standard error. */
void mp_print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
