/* How gprof's listings refer to a function, and the index of those names. */
#pragma once
#include "write/gprof/mp-gprof-listing.h"

/* A text for an MpOrder over the rows of @figures. */
const char *mp_gprof_symbol_key(guint32 row, guint index, gconstpointer figures);

/* For a loop over sorted rows, of which @left are at @next: starts fetching those to come. */
void mp_gprof_prefetch_rows(const MpGprofFigures *figures, const guint32 *next, gsize left);

/* Appends a name, escaped. */
void mp_gprof_append_name(const MpGprofListing *listing, MpFunctionId function, gboolean for_index,
                          GString *out);

/* "[7]", or "(7)" for a row that the call graph leaves out. */
void mp_gprof_append_tag(const MpGprofRow *row, guint32 number, GString *out);

/* "<cycle 2>" */
void mp_gprof_append_cycle(guint32 number, GString *out);

/* @numbers are the index numbers, by row. */
void mp_gprof_put_index(const MpGprofListing *listing, const guint32 *numbers, MpOutput *out);
