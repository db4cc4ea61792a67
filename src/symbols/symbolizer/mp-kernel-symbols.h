/* The symbols of a kernel and of its modules, from one reading of its kallsyms. */
#pragma once
#include "symbols/symbolizer/mp-object-files.h"
#include "symbols/symbolizer/mp-symbol-table.h"

/* All zero but @files is ready for use. */
typedef struct {
    const MpObjectFiles *files;
    const MpObjectId *id; /* of the kernel; NULL if the recording does not map it */

    /* Private. */
    MpSymbolTable *table;
    GHashTable *modules;
    gboolean has_base;
    guint64 base;
} MpKernelSymbols;

/*
 * Returns: (transfer none) (nullable): the table of @id, which is the kernel or a module.
 * @out_base gets the address that the object's offset 0 has in that table.
 */
const MpSymbolTable *mp_kernel_symbols_find(MpKernelSymbols *kernel, const MpObjectId *id,
                                            guint64 *out_base);

void mp_kernel_symbols_clear(MpKernelSymbols *kernel);
