/* The functions that a compiler inlined at an address, from DWARF. A unit is read on first use. */
#pragma once
#include "symbols/mp-dwarf.h"
#include "symbols/symbolizer/mp-ranges.h"

/* One function that is running at an address. Its strings last as long as the symbolizer. */
typedef struct {
    const char *symbol; /* or NULL */
    const char *alias;  /* DWARF's own name for it, if that is different; or NULL */
    const char *file;   /* or NULL */
    guint32 line;
    guint n_table_aliases;
    const MpRange *table_aliases; /* its other names in the symbol table */
} MpCodeFrame;

/* Not for more than one thread at a time. */
typedef struct MpInlines MpInlines;

/* @dwarf must outlive it. */
MpInlines *mp_inlines_new(MpDwarf *dwarf);
void mp_inlines_free(MpInlines *inlines);

/*
 * Appends an MpCodeFrame for each function at @address: the innermost first, and last the one that
 * they were inlined into. With @needs_lines, all but the first get the line of their inlined call.
 */
void mp_inlines_find(MpInlines *inlines, guint64 address, gboolean needs_lines, GArray *frames);
