/* The content of each of the files of a Mercury run. */
#pragma once
#include "read/mercury/mp-address-map.h"
#include "read/mercury/mp-records.h"

/* What one file leaves for the next. */
typedef struct {
    const MpReadOptions *options;
    MpProfile *profile;
    MpAddressMap addresses;
    gboolean hexadecimal;
    GHashTable *aliases; /* label to one more than its function */
    gsize undeclared;
    GString *last_module; /* as the label has it */
    const char *last_category;
    guint8 *ran; /* by function; set it before a static graph is read */
} MpMercuryRun;

/* Prof.Decl, which must be the first. */
gboolean mp_mercury_parse_declarations(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                       GError **error);

gboolean mp_mercury_parse_call_pairs(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                     GError **error);

/* Adds a metric. MP_ERROR_EMPTY and MP_ERROR_INCOMPATIBLE leave the profile as it was. */
gboolean mp_mercury_parse_counts(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                 GError **error);

/* Static arcs carry nothing, but they can close a cycle among the procedures that ran. */
gboolean mp_mercury_parse_static_graph(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                       GError **error);
