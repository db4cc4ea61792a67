/* From addresses to source lines, through libdw. A unit's lines are read when first asked for. */
#pragma once
#include "symbols/mp-image.h"

#include <elfutils/libdw.h>

/* Not for more than one thread at a time, nor are two of these for one image. */
typedef struct MpDwarf MpDwarf;

/* The code from @address on comes from one line. Strings last as long as the MpDwarf. */
typedef struct {
    guint64 address;
    const char *file; /* interned; NULL if the code has no line */
    guint32 number;
    const char *function; /* the innermost, inlined or not; only mp_dwarf_list_lines may know it */
} MpSourceLine;

/* Never fails: without debug information, no address has a line. @image must outlive it. */
MpDwarf *mp_dwarf_new(const MpImage *image);

/* Likewise for @elf, which may be NULL. Unless it @needs_lines, @elf loses them for good. */
MpDwarf *mp_dwarf_open(Elf *elf, gboolean needs_lines);
void mp_dwarf_free(MpDwarf *dwarf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpDwarf, mp_dwarf_free)

MpSourceLine mp_dwarf_find_line(MpDwarf *dwarf, guint64 address);

/* Where a function opens with inlined code, this gives its own line and not that code's. */
MpSourceLine mp_dwarf_find_opening_line(MpDwarf *dwarf, guint64 address);

/* Returns: (transfer full): an MpSourceLine for each piece of code that has one, by address. */
GArray *mp_dwarf_list_lines(MpDwarf *dwarf);

/* Gives the entry of the compilation unit that has the code at @address. */
gboolean mp_dwarf_find_unit(MpDwarf *dwarf, guint64 address, Dwarf_Die *out_root);

/* Returns: (nullable): the path of the source file that has @number in that unit. */
const char *mp_dwarf_file(MpDwarf *dwarf, guint64 address, guint64 number);

/* Returns: (transfer none) (nullable): the content of .debug_frame. */
Dwarf_CFI *mp_dwarf_frame_rules(MpDwarf *dwarf);
