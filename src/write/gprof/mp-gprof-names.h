/* How gprof's listings refer to a function, and the index of those names. */
#pragma once
#include "write/gprof/mp-gprof-listing.h"

/* How far ahead a loop over sorted rows starts to fetch them. */
enum {
    MP_GPROF_ROWS_AHEAD = 8
};

/* Appends a name, escaped. @scratch is overwritten. */
void mp_gprof_append_name(const MpGprofListing *listing, MpFunctionId function, gboolean for_index,
                          GString *scratch, GString *out);

/* "[7]", or "(7)" for a row that the call graph leaves out. */
void mp_gprof_append_tag(const MpGprofRow *row, guint32 number, GString *out);

/* "<cycle 2>" */
void mp_gprof_append_cycle(guint32 number, GString *out);

/* @numbers are the index numbers, by row. */
void mp_gprof_put_index(const MpGprofListing *listing, const guint32 *numbers, MpOutput *out);
