/*
 * The names of code, by address. Where one address has several names, the choice is the same as
 * perf's, so that a report can be compared with perf's row by row.
 */
#pragma once
#include "base/mp-strings.h"
#include "symbols/symbolizer/mp-ranges.h"

#include <gelf.h>

typedef struct {
    GArray *symbols; /* MpRange; the tag is an ELF binding, such as STB_GLOBAL */
    GArray *aliases; /* MpRange: the other names by which a programmer may know those symbols */
    MpStrings *names;
    GHashTable *variants; /* private: for mp_symbol_table_name_inlined */
} MpSymbolTable;

MpSymbolTable *mp_symbol_table_new(void);
void mp_symbol_table_free(MpSymbolTable *table);

/* @name must outlive the table. A symbol of @size 0 reaches to the next one. */
void mp_symbol_table_add(MpSymbolTable *table, guint64 start, guint64 size, const char *name,
                         guint binding);

/*
 * The kernel is loaded at another address on each boot, so its offsets count from a symbol: the
 * @anchor. This gives its address, or 0 for NULL. Call it before the table is finished.
 */
gboolean mp_symbol_table_find_anchor(const MpSymbolTable *table, const char *anchor,
                                     guint64 *out_address);

/* Call it once, after the last symbol is added. */
void mp_symbol_table_finish(MpSymbolTable *table);

/* Returns: (transfer none) (nullable) */
const char *mp_symbol_table_find(const MpSymbolTable *table, guint64 address);

/*
 * The aliases of the symbol at @address: "free", where that is "cfree@GLIBC_2.2.5".
 * Returns: (transfer none): the first of @out_count.
 */
const MpRange *mp_symbol_table_find_aliases(const MpSymbolTable *table, guint64 address,
                                            guint *out_count);

/*
 * An inlined constructor or destructor may have another symbol than its code in the table has.
 * Returns: (transfer none): the one name for both. Any other @symbol, which must outlive the table,
 * stays as it is.
 */
const char *mp_symbol_table_name_inlined(MpSymbolTable *table, const char *symbol);

/* Adds the code symbols of @elf and of its @debug file, which may be NULL. Both must outlive it. */
void mp_symbol_table_add_elf(MpSymbolTable *table, Elf *elf, Elf *debug);

/* Adds the lines "START SIZE NAME" of a JIT compiler's perf-PID.map. FALSE if there is no file. */
gboolean mp_symbol_table_add_jit_map(MpSymbolTable *table, const char *path);

/*
 * Adds the lines "ADDRESS TYPE NAME [MODULE]" of the kernel's kallsyms. Those of a module go to its
 * own table in @modules, under a key such as "[ext4]". FALSE if it gives no address.
 */
gboolean mp_symbol_table_add_kallsyms(MpSymbolTable *table, const char *path, GHashTable *modules);
