/*
 * Which function, and which source line, each byte of a program's code belongs to. Every function
 * symbol counts, local or cloned, and reaches as far as its size says. Any thread may ask.
 */
#pragma once
#include "symbols/mp-address-order.h"
#include "symbols/mp-dwarf.h"

/* The code of a function. One that holds another has a second extent after it. */
typedef struct {
    guint64 start, end;
    const MpSymbol *symbol;
    guint32 first_name, n_names; /* the image's symbols at that address, @symbol among them */
    guint32 duplicate_number;    /* how many earlier locals have the same name and unit */
} MpExtent;

typedef struct {
    MpImage *image;
    const MpExtent *extents; /* by address, and never overlapping */
    MpAddressOrder order;    /* of their starts */

    /* Private. */
    GMutex lock;
    MpDwarf *dwarf;
    const char **files; /* by extent: NULL until it is looked up, then "" if there is none */
} MpProgram;

/*
 * Returns: (transfer full): the program in the ELF file at @path, or if @is_listing the one that
 * nm's output there describes. The last few are remembered, so that many runs share one loading.
 */
MpProgram *mp_program_open(const char *path, gboolean is_listing, GError **error);

/*
 * Returns: (transfer full): a copy of @program, which is of a listing and must outlive the copy,
 * with a function named by its address at each of @starts (guint64).
 */
MpProgram *mp_program_with_functions(const MpProgram *program, const GArray *starts);

void mp_program_unref(MpProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpProgram, mp_program_unref)

/* The index of the extent that holds @address, or MP_NONE. */
static inline guint32 mp_program_find(const MpProgram *program, guint64 address)
{
    guint32 index = mp_address_order_find(&program->order, address);

    return index != MP_NONE && address < program->extents[index].end ? index : MP_NONE;
}

/* Whether @symbol, one of the names at an extent's address, is worth keeping as an alias. */
gboolean mp_program_is_alias(const MpProgram *program, const MpExtent *extent,
                             const MpSymbol *symbol);

/* Returns: (transfer none) (nullable): the source file of the extent at @index, by DWARF. */
const char *mp_program_file(MpProgram *program, guint32 index);

MpSourceLine mp_program_line(MpProgram *program, guint64 address);
